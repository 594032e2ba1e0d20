//! Signed-in sessions. The store sees only their encrypted state.

use chrono::{DateTime, Utc};

use crate::db::{Row, Statement, sql};
use crate::error::Error;
use crate::files::Job;
use crate::store::Store;

/// One caller's session on one site.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionRow {
    /// Its id.
    pub session_id: String,
    /// Who may use it.
    pub caller: String,
    /// The site's main domain.
    pub domain: String,
    /// The encrypted state. `None` once it has expired or been signed out, and for the Python service's sessions.
    pub sealed: Option<Vec<u8>>,
    /// Starts at 0, and changes whenever `sealed` does.
    pub revision: i64,
    /// When it was made.
    pub created_at: DateTime<Utc>,
    /// When a crawl last used it.
    pub last_used_at: DateTime<Utc>,
    /// When it stops working.
    pub expires_at: DateTime<Utc>,
}

impl SessionRow {
    /// Whether its user must sign in again.
    pub fn is_expired(&self) -> bool {
        self.sealed.is_none() || self.expires_at <= Utc::now()
    }

    fn from_row(row: &Row) -> sqlx::Result<SessionRow> {
        Ok(SessionRow {
            session_id: row.get("session_id")?,
            caller: row.get("caller")?,
            domain: row.text("domain")?,
            sealed: row.get("sealed")?,
            revision: row.get("revision")?,
            created_at: row.time("created_at")?,
            last_used_at: row.time("last_used_at")?,
            expires_at: row.time("expires_at")?,
        })
    }

    /// Binds `$1` to `$8` in the order of the fields.
    pub(crate) fn bind(&self, statement: Statement) -> Statement {
        statement
            .text(&*self.session_id)
            .text(&*self.caller)
            .text(&*self.domain)
            .bytes(self.sealed.as_deref())
            .integer(self.revision)
            .time(self.created_at)
            .time(self.last_used_at)
            .time(self.expires_at)
    }
}

/// The Python service had no callers, so any caller who knows the id of one of its sessions may see it.
const SELECT: &str = "SELECT session_id, coalesce(caller, $1) AS caller, domain, sealed, revision, created_at, \
    last_used_at, expires_at FROM account_profiles WHERE coalesce(caller, $1) = $1";

impl Store {
    /// Adds a session that did not come from a login. [`Self::complete_login`] adds those that do.
    pub async fn put_session(&self, session: &SessionRow) -> Result<(), Error> {
        let insert = sql("INSERT INTO account_profiles (session_id, caller, domain, sealed, revision, created_at, \
                last_used_at, expires_at, status) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'ACTIVE') \
            ON CONFLICT (session_id) DO NOTHING");
        self.database.write(session.bind(insert)).await.map(drop)
    }

    /// Returns the caller's session with this id, even if it [has expired](SessionRow::is_expired).
    pub async fn session(&self, session_id: &str, caller: &str) -> Result<Option<SessionRow>, Error> {
        let select = sql(format!("{SELECT} AND session_id = $2"));
        self.database.first(select.text(caller).text(session_id), SessionRow::from_row).await
    }

    /// Whether any caller has a session with this id.
    pub async fn session_exists(&self, session_id: &str) -> Result<bool, Error> {
        let select = sql("SELECT 1 FROM account_profiles WHERE session_id = $1").text(session_id);
        Ok(self.database.first(select, |_| Ok(())).await?.is_some())
    }

    /// Returns the caller's sessions that have not expired, oldest first.
    pub async fn sessions(&self, caller: &str) -> Result<Vec<SessionRow>, Error> {
        let select = sql(format!("{SELECT} AND sealed IS NOT NULL AND expires_at > $2 ORDER BY created_at"));
        self.database.all(select.text(caller).time(Utc::now()), SessionRow::from_row).await
    }

    /// Records that a crawl used the session now.
    pub async fn touch_session(&self, session_id: &str) -> Result<(), Error> {
        let update = sql("UPDATE account_profiles SET last_used_at = $2 WHERE session_id = $1");
        self.database.write_transient(update.text(session_id).time(Utc::now())).await.map(drop)
    }

    /// Replaces the encrypted state and records a use, if the session is still at `revision`. Returns whether it was.
    pub async fn update_session(&self, session_id: &str, revision: i64, sealed: &[u8]) -> Result<bool, Error> {
        let update = sql("UPDATE account_profiles SET sealed = $3, revision = revision + 1, last_used_at = $4 \
            WHERE session_id = $1 AND revision = $2 AND sealed IS NOT NULL RETURNING 1");
        let update = update.text(session_id).integer(revision).bytes(sealed).time(Utc::now());
        Ok(!self.database.write(update).await?.is_empty())
    }

    /// Discards the state of a session that its site has signed out, unless another crawl has stored newer cookies
    /// since `revision`. Returns whether it did.
    pub async fn expire_session(&self, session_id: &str, revision: i64) -> Result<bool, Error> {
        let update = sql("UPDATE account_profiles SET sealed = NULL, status = 'EXPIRED', revision = revision + 1 \
            WHERE session_id = $1 AND revision = $2 RETURNING 1");
        Ok(!self.database.write(update.text(session_id).integer(revision)).await?.is_empty())
    }

    /// Deletes the caller's session with its results, its cooldowns and the site crawls that used it. Returns whether there was one.
    pub async fn remove_session(&self, session_id: &str, caller: &str) -> Result<bool, Error> {
        let expire_crawls = sql("UPDATE site_crawls SET status = 'CANCELLED', expires_at = $3 WHERE caller = $2 \
            AND number IN (SELECT crawl FROM site_pages JOIN crawl_results USING (job_id) WHERE session_id = $1)");
        let expire_crawls = expire_crawls.text(session_id).text(caller).time(DateTime::UNIX_EPOCH);
        let statements = [
            "DELETE FROM crawl_results WHERE session_id = $1 AND EXISTS (SELECT 1 FROM account_profiles \
                WHERE session_id = $1 AND coalesce(caller, $2) = $2) RETURNING job_id, file_names",
            "DELETE FROM challenge_cooldowns WHERE session_id = $1 AND EXISTS (SELECT 1 FROM account_profiles \
                WHERE session_id = $1 AND coalesce(caller, $2) = $2)",
            "DELETE FROM account_profiles WHERE session_id = $1 AND coalesce(caller, $2) = $2 RETURNING 1",
        ];
        let statements = statements.map(|statement| sql(statement).text(session_id).text(caller));
        let statements = [&[expire_crawls][..], &statements].concat();
        let (store, session_id) = (self.clone(), session_id.to_owned());
        // This runs in its own task, so that a cancelled call cannot leave signed-in pages on the disk.
        let removal = tokio::spawn(async move {
            let mut rows = store.database.transaction(&session_id, statements).await?;
            let existed = !rows[3].is_empty();
            let jobs = store.database.decode(rows.remove(1), Job::from_row)?;
            if let Err(error) = store.files.remove(jobs).await {
                tracing::warn!(%error, "the files of an ended session could not be removed; cleanup will remove them");
            }
            Ok(existed)
        });
        removal.await.map_err(|error| Error::unavailable(self.database.name(), error))?
    }
}
