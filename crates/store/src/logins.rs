//! QR logins. One replica holds the browser page and records its state here. Any replica can read or cancel a login.
//!
//! The replica that watches the page holds a lease. If it dies, the login fails and no longer counts toward the limit.

use chrono::{DateTime, TimeDelta, Utc};

use crate::db::{Row, Statement, sql};
use crate::error::Error;
use crate::leases::{IS_HELD, Lease};
use crate::sessions::SessionRow;
use crate::store::{Store, latest_write_time};

/// The longest that a login stays open. A later expiry time means that the clock has been set back.
const MAX_LIFETIME: TimeDelta = TimeDelta::minutes(5);
/// How long an ended login can still be polled.
pub(crate) const RETENTION: TimeDelta = TimeDelta::minutes(10);
pub(crate) const LOCK: &str = "logins";

/// The state of a login.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoginStatus {
    /// The page has shown no code yet.
    #[default]
    Starting,
    /// The code is ready to be scanned.
    QrReady,
    /// The code was scanned, and the user has yet to confirm.
    Scanned,
    /// The login produced a session.
    Success,
    /// The code or the login ran out of time.
    Expired,
    /// It cannot succeed, and the message says why.
    Failed,
    /// The caller cancelled it.
    Cancelled,
}

impl LoginStatus {
    /// Whether it may still change.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Starting | Self::QrReady | Self::Scanned)
    }

    /// The name that callers see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Starting => "STARTING",
            Self::QrReady => "QR_READY",
            Self::Scanned => "SCANNED",
            Self::Success => "SUCCESS",
            Self::Expired => "EXPIRED",
            Self::Failed => "FAILED",
            Self::Cancelled => "CANCELLED",
        }
    }

    fn named(name: &str) -> Option<LoginStatus> {
        [Self::Starting, Self::QrReady, Self::Scanned, Self::Success, Self::Expired, Self::Failed, Self::Cancelled]
            .into_iter()
            .find(|status| status.as_str() == name)
    }
}

/// What the watcher last saw. An ended login keeps no code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoginProgress {
    /// Its state.
    pub status: LoginStatus,
    /// The code's text, if it could be decoded.
    pub qr_payload: Option<String>,
    /// The code as an image.
    pub qr_png: Option<Vec<u8>>,
    /// Whether the code points outside the site's domains.
    pub domain_mismatch: bool,
    /// A message for the user.
    pub message: Option<String>,
}

/// One login.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoginRow {
    /// Its id.
    pub login_id: String,
    /// Who began it.
    pub caller: String,
    /// The site's name.
    pub site: String,
    /// The site's main domain.
    pub domain: String,
    /// When it expires.
    pub expires_at: DateTime<Utc>,
    /// What the watcher last saw.
    pub progress: LoginProgress,
    /// The session, after a success.
    pub session_id: Option<String>,
}

/// The result of [`Store::open_login`].
#[derive(Debug)]
pub enum Opened {
    /// The login is stored. Its watcher must hold this lease until it has ended the login.
    New(Lease),
    /// The caller already has this one open for the site.
    Existing(Box<LoginRow>),
    /// The limit on open logins has been reached.
    Full,
}

const COLUMNS: &str =
    "login_id, caller, site, domain, expires_at, status, qr_payload, qr_png, domain_mismatch, message, session_id";

impl LoginRow {
    fn from_row(row: &Row) -> sqlx::Result<LoginRow> {
        Ok(LoginRow {
            login_id: row.get("login_id")?,
            caller: row.get("caller")?,
            site: row.get("site")?,
            domain: row.get("domain")?,
            expires_at: row.time("expires_at")?,
            progress: LoginProgress {
                status: LoginStatus::named(row.get("status")?).unwrap_or(LoginStatus::Failed),
                qr_payload: row.get("qr_payload")?,
                qr_png: row.get("qr_png")?,
                domain_mismatch: row.integer::<u8>("domain_mismatch")? == Some(1),
                message: row.get("message")?,
            },
            session_id: row.get("session_id")?,
        })
    }
}

/// The SQL condition that a login has expired or has lost its watcher. [`bind_now`] binds its parameters.
fn is_abandoned() -> String {
    format!(
        "ended_at IS NULL AND (expires_at <= $1 OR expires_at > $2 \
         OR NOT EXISTS (SELECT 1 FROM leases WHERE name = 'login:' || login_id AND {IS_HELD}))"
    )
}

fn bind_now(statement: Statement) -> Statement {
    statement.time(Utc::now()).time(latest_write_time() + MAX_LIFETIME)
}

/// Ends the logins that have expired or have lost their watcher.
pub(crate) fn end_abandoned() -> Statement {
    let update = format!(
        "UPDATE logins SET qr_payload = NULL, qr_png = NULL, \
            status = CASE WHEN expires_at <= $1 OR expires_at > $2 THEN 'EXPIRED' ELSE 'FAILED' END, \
            message = CASE WHEN expires_at <= $1 OR expires_at > $2 THEN NULL ELSE $3 END, \
            ended_at = CASE WHEN expires_at <= $1 THEN expires_at ELSE $1 END \
         WHERE {}",
        is_abandoned()
    );
    bind_now(sql(update)).text("The server that held this login's page has stopped. Begin a new login.")
}

impl Store {
    /// Stores `login` as [`LoginStatus::Starting`], unless `max_open` are open already across all replicas.
    ///
    /// With `reuse`, a caller has one open login for each site: a repeat gets that one, or replaces it if its code
    /// pointed outside the site. Pass `false` where different people share a caller's name.
    pub async fn open_login(&self, login: &LoginRow, reuse: bool, max_open: u32) -> Result<Opened, Error> {
        let Some(lease) = self.try_lease(&format!("login:{}", login.login_id), 1).await? else {
            return Ok(Opened::Full);
        };
        // A null caller matches no row.
        let reusing_caller = reuse.then_some(&*login.caller);
        let statements = vec![
            end_abandoned(),
            sql("UPDATE logins SET status = 'CANCELLED', qr_payload = NULL, qr_png = NULL, ended_at = $3 \
                WHERE ended_at IS NULL AND caller = $1 AND site = $2 AND domain_mismatch = 1 AND status = 'QR_READY'")
            .text(reusing_caller)
            .text(&*login.site)
            .time(Utc::now()),
            sql("INSERT INTO logins (login_id, caller, site, domain, expires_at, status) \
                SELECT $1, $2, $3, $4, $5, 'STARTING' WHERE (SELECT count(*) FROM logins WHERE ended_at IS NULL) < $6 \
                AND NOT EXISTS (SELECT 1 FROM logins WHERE ended_at IS NULL AND caller = $7 AND site = $3) \
                ON CONFLICT (login_id) DO NOTHING")
            .text(&*login.login_id)
            .text(&*login.caller)
            .text(&*login.site)
            .text(&*login.domain)
            .time(login.expires_at)
            .integer(i64::from(max_open))
            .text(reusing_caller),
            sql(format!(
                "SELECT {COLUMNS} FROM logins WHERE ended_at IS NULL AND (login_id = $1 OR caller = $2 AND site = $3)"
            ))
            .text(&*login.login_id)
            .text(reusing_caller)
            .text(&*login.site),
        ];
        let open = self.database.transaction(LOCK, statements).await?.remove(3);
        Ok(match self.database.decode(open, LoginRow::from_row)?.pop() {
            Some(open) if open.login_id == login.login_id => Opened::New(lease),
            Some(open) => Opened::Existing(Box::new(open)),
            None => Opened::Full,
        })
    }

    /// Returns the login with this id, until ten minutes after its end. Check access with [`LoginRow::caller`].
    pub async fn login(&self, login_id: &str) -> Result<Option<LoginRow>, Error> {
        let select = format!(
            "SELECT {COLUMNS}, {} AS abandoned FROM logins WHERE login_id = $3 AND (ended_at IS NULL OR ended_at > $4)",
            is_abandoned()
        );
        let select = bind_now(sql(select)).text(login_id).time(Utc::now() - RETENTION);
        let read = |row: &Row| Ok((LoginRow::from_row(row)?, row.get::<bool>("abandoned")?));
        match self.database.first(select.clone(), read).await? {
            Some((_, true)) => {
                self.database.transaction(LOCK, vec![end_abandoned()]).await?;
                self.database.first(select, LoginRow::from_row).await
            }
            found => Ok(found.map(|(login, _)| login)),
        }
    }

    /// Records the watcher's progress. A status that is not open ends the login, which is how any replica cancels one.
    /// Returns `false`, and changes nothing, if the login had already ended.
    pub async fn update_login(&self, login_id: &str, progress: &LoginProgress) -> Result<bool, Error> {
        let open = progress.status.is_open();
        let update = sql("UPDATE logins SET status = $2, qr_payload = $3, qr_png = $4, domain_mismatch = $5, \
                message = $6, ended_at = CASE WHEN $7 = 0 THEN $8 END \
            WHERE login_id = $1 AND ended_at IS NULL AND expires_at > $8 RETURNING 1")
        .text(login_id)
        .text(progress.status.as_str())
        .text(progress.qr_payload.as_deref().filter(|_| open))
        .bytes(progress.qr_png.as_deref().filter(|_| open))
        .integer(i64::from(progress.domain_mismatch))
        .text(progress.message.as_deref())
        .integer(i64::from(open))
        .time(Utc::now());
        Ok(!self.database.write(update).await?.is_empty())
    }

    /// Ends the login as a success and stores its session, atomically. Returns `false`, and stores nothing, if the
    /// login had already ended.
    pub async fn complete_login(&self, login_id: &str, session: &SessionRow) -> Result<bool, Error> {
        let end = sql("UPDATE logins SET status = 'SUCCESS', session_id = $2, qr_payload = NULL, qr_png = NULL, \
                message = NULL, ended_at = $3 \
            WHERE login_id = $1 AND (ended_at IS NULL AND expires_at > $3 OR session_id = $2) RETURNING 1");
        let end = end.text(login_id).text(&*session.session_id).time(Utc::now());
        let insert = sql("INSERT INTO account_profiles (session_id, caller, domain, sealed, revision, created_at, \
                last_used_at, expires_at, status) SELECT $1, $2, $3, $4, $5, $6, $7, $8, 'ACTIVE' \
            WHERE EXISTS (SELECT 1 FROM logins WHERE session_id = $1) ON CONFLICT (session_id) DO NOTHING");
        Ok(!self.database.transaction(LOCK, vec![end, session.bind(insert)]).await?[0].is_empty())
    }
}
