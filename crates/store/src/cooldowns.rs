//! Cooldowns: periods in which no request is sent to a host.

use chrono::{DateTime, Utc};
use ring::digest::{SHA256, digest};

use crate::db::{Row, Statement, sql};
use crate::error::Error;
use crate::store::{Store, latest_write_time};

/// A pause in requests. There is at most one for each host, session, URL and tier.
#[derive(Clone, Debug, PartialEq)]
pub struct Cooldown {
    /// The host that refused.
    pub host: String,
    /// The session that was refused, or `None` for anonymous requests.
    pub session_id: Option<String>,
    /// If set, only this URL is paused.
    pub url: Option<String>,
    /// If set, only this tier and those below it are paused.
    pub tier: Option<String>,
    /// When requests may resume.
    pub until: DateTime<Utc>,
    /// Why it started.
    pub reason: String,
}

impl Cooldown {
    /// `host|session_id` as in the Python service, then the tier and a hash of the URL, which is too long for an index.
    fn key(&self) -> String {
        let mut key = format!("{}|{}", self.host, self.session_id.as_deref().unwrap_or_default());
        if self.url.is_some() || self.tier.is_some() {
            key.extend(["|", self.tier.as_deref().unwrap_or_default(), "|"]);
        }
        if let Some(url) = &self.url {
            key.extend(digest(&SHA256, url.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")));
        }
        key
    }

    fn from_row(row: &Row) -> sqlx::Result<Cooldown> {
        Ok(Cooldown {
            host: row.get("host")?,
            session_id: row.get("session_id")?,
            url: row.get("url")?,
            tier: row.get("tier")?,
            until: row.time("next_allowed_at")?,
            reason: row.text("reason")?,
        })
    }
}

/// Selects the active cooldowns that meet `condition`, whose parameters start at `$3`. A cooldown that seems to start
/// in the future is not active, because it would otherwise last until the clock has caught up.
fn select_active(condition: &str) -> Statement {
    let select = format!(
        "SELECT host, session_id, url, tier, next_allowed_at, reason FROM challenge_cooldowns \
         WHERE next_allowed_at > $1 AND (created_at IS NULL OR created_at <= $2) AND {condition}"
    );
    sql(select).time(Utc::now()).time(latest_write_time())
}

impl Store {
    /// Starts or extends a cooldown. An active one is never shortened.
    pub async fn start_cooldown(&self, cooldown: &Cooldown) -> Result<(), Error> {
        let upsert = sql("INSERT INTO challenge_cooldowns (domain_key, host, session_id, url, tier, next_allowed_at, \
                reason, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) \
            ON CONFLICT (domain_key) DO UPDATE SET host = $2, session_id = $3, next_allowed_at = $6, reason = $7, \
                created_at = $8 \
            WHERE challenge_cooldowns.next_allowed_at < $6 OR challenge_cooldowns.created_at > $9")
        .text(&*cooldown.key())
        .text(&*cooldown.host)
        .text(cooldown.session_id.as_deref())
        .text(cooldown.url.as_deref())
        .text(cooldown.tier.as_deref())
        .time(cooldown.until)
        .text(&*cooldown.reason)
        .time(Utc::now())
        .time(latest_write_time());
        self.database.write(upsert).await.map(drop)
    }

    /// Returns the active cooldowns of exactly this host and session.
    pub async fn cooldowns_for(&self, host: &str, session_id: Option<&str>) -> Result<Vec<Cooldown>, Error> {
        let select = select_active("host = $3 AND session_id IS NOT DISTINCT FROM $4");
        self.database.all(select.text(host).text(session_id), Cooldown::from_row).await
    }

    /// Returns every active cooldown, ordered by host.
    pub async fn cooldowns(&self) -> Result<Vec<Cooldown>, Error> {
        self.database.all(select_active("host IS NOT NULL ORDER BY host, next_allowed_at"), Cooldown::from_row).await
    }

    /// Ends this cooldown, unless it has been extended since it was read.
    pub async fn end_cooldown(&self, cooldown: &Cooldown) -> Result<(), Error> {
        let delete = sql("DELETE FROM challenge_cooldowns WHERE host = $1 AND session_id IS NOT DISTINCT FROM $2 \
            AND url IS NOT DISTINCT FROM $3 AND tier IS NOT DISTINCT FROM $4 AND next_allowed_at <= $5")
        .text(&*cooldown.host)
        .text(cooldown.session_id.as_deref())
        .text(cooldown.url.as_deref())
        .text(cooldown.tier.as_deref())
        .time(cooldown.until);
        self.database.write(delete).await.map(drop)
    }

    /// Ends the host's active cooldowns for every session, and returns how many there were.
    pub async fn clear_cooldowns(&self, host: &str) -> Result<u64, Error> {
        let delete = sql("DELETE FROM challenge_cooldowns WHERE host = $1 AND next_allowed_at > $2 RETURNING 1");
        Ok(self.database.write(delete.text(host).time(Utc::now())).await?.len() as u64)
    }
}
