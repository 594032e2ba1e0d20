//! Removes expired data and enforces the size limit, in small batches that never hold the write lock for long.
//!
//! A row is deleted before its files. A crash between the two leaves files without a row, which a later sweep removes.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, TimeDelta, Utc};
use tokio::time::Instant;

use crate::db::{Row, Statement, sql};
use crate::error::Error;
use crate::files::Job;
use crate::leases::IS_HELD;
use crate::logins;
use crate::rules::MAX_TIER_LIFETIME;
use crate::store::{Store, latest_write_time};

const BATCH: usize = 250;
/// A sweep starts no new batch after this long. The next sweep continues the work.
const MAX_SWEEP_TIME: Duration = Duration::from_secs(30);
/// Files without rows are rare, so each sweep checks only this many pages of the listing of all files.
const ORPHAN_PAGES: usize = 5;
const ORPHAN_PAGE_SIZE: usize = 1000;
/// How long an expired session is reported as expired, and not as unknown.
const EXPIRED_SESSION_RETENTION: TimeDelta = TimeDelta::days(30);
const LISTED_RESULTS: &str = "crawl_results WHERE job_id IN (SELECT value FROM unnest($1) AS value)";

/// What one sweep removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Swept {
    /// Results that had expired.
    pub expired: u64,
    /// Results removed early, to keep to the size limit.
    pub evicted: u64,
    /// Results that had files but no row.
    pub orphans: u64,
    /// Cooldowns, remembered tiers, leases, logins and sessions.
    pub other_rows: u64,
}

impl Store {
    /// Does a bounded amount of cleanup. Processes that share the store may each call it at any time.
    pub async fn sweep(&self) -> Result<Swept, Error> {
        // This comes first because it does not write to the database, and so frees space even on a full disk.
        let orphans = self.remove_orphans().await;
        let swept = match self.sweep_rows().await {
            Err(_) if self.remove_expired_files().await.is_ok() => self.sweep_rows().await,
            swept => swept,
        }?;
        Ok(Swept { orphans: orphans?, ..swept })
    }

    async fn sweep_rows(&self) -> Result<Swept, Error> {
        // Two processes that both saw the same excess would remove it twice. Released versions use this name.
        let Some(lease) = self.try_lease("housekeeping", 1).await? else { return Ok(Swept::default()) };
        let deadline = Instant::now() + MAX_SWEEP_TIME;
        let other_rows = self.remove_other_rows(deadline).await?;
        let expired = self.remove_expired(deadline).await?;
        let evicted = self.evict(deadline).await?;
        lease.release().await;
        Ok(Swept { expired, evicted, other_rows, orphans: 0 })
    }

    /// Frees space on a full disk, because even deleting a row needs space in SQLite's log.
    async fn remove_expired_files(&self) -> Result<(), Error> {
        let select = sql("SELECT job_id, file_names FROM crawl_results WHERE expires_at <= $1 \
            ORDER BY expires_at DESC LIMIT $2");
        self.files.remove(self.database.all(select.time(Utc::now()).integer(BATCH as i64), Job::from_row).await?).await
    }

    async fn remove_expired(&self, deadline: Instant) -> Result<u64, Error> {
        let mut count = 0;
        loop {
            let delete = sql("DELETE FROM crawl_results WHERE expires_at <= $1 AND job_id IN \
                    (SELECT job_id FROM crawl_results WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2) \
                RETURNING job_id, file_names");
            let removed = self.remove_results(delete.time(Utc::now()).integer(BATCH as i64)).await?;
            count += removed as u64;
            if removed < BATCH || Instant::now() > deadline {
                return Ok(count);
            }
        }
    }

    async fn evict(&self, deadline: Instant) -> Result<u64, Error> {
        let total = sql("SELECT CAST(coalesce(sum(stored_bytes), 0) AS bigint) AS bytes FROM crawl_results");
        let total: i64 = self.database.first(total, |row| row.get("bytes")).await?.unwrap_or_default();
        let mut excess = total - self.max_bytes;
        let mut count = 0;
        while excess > 0 && Instant::now() <= deadline {
            let oldest = sql("SELECT job_id, stored_bytes FROM crawl_results ORDER BY expires_at LIMIT $1");
            let read = |row: &Row| Ok((row.text("job_id")?, row.get::<i64>("stored_bytes")?));
            let oldest = self.database.all(oldest.integer(BATCH as i64), read).await?;
            let needed = oldest.iter().take_while(|(_, bytes)| {
                let over = excess > 0;
                excess -= bytes;
                over
            });
            let delete = sql(format!("DELETE FROM {LISTED_RESULTS} RETURNING job_id, file_names"));
            let delete = delete.texts(needed.map(|(id, _)| id.as_str()));
            match self.remove_results(delete).await? {
                0 => break,
                removed => count += removed as u64,
            }
        }
        Ok(count)
    }

    async fn remove_results(&self, delete: Statement) -> Result<usize, Error> {
        let jobs = self.database.decode(self.database.write_transient(delete).await?, Job::from_row)?;
        let count = jobs.len();
        self.files.remove(jobs).await?;
        Ok(count)
    }

    /// Removes old files that have no row. A recent one may belong to a result that is being stored now.
    async fn remove_orphans(&self) -> Result<u64, Error> {
        let Some(cutoff) = SystemTime::now().checked_sub(self.result_ttl) else { return Ok(0) };
        let mut removed = HashSet::new();
        for _ in 0..ORPHAN_PAGES {
            let (old, more) = self.files.next_older(cutoff, ORPHAN_PAGE_SIZE).await?;
            for jobs in old.chunks(BATCH) {
                let select = sql(format!("SELECT job_id FROM {LISTED_RESULTS}")).texts(jobs.iter().map(|job| &*job.id));
                let known: HashSet<String> =
                    self.database.all(select, |row| row.get("job_id")).await?.into_iter().collect();
                let orphans: Vec<Job> = jobs.iter().filter(|job| !known.contains(&job.id)).cloned().collect();
                removed.extend(orphans.iter().map(|job| job.id.clone()));
                self.files.remove(orphans).await?;
            }
            if !more {
                break;
            }
        }
        Ok(removed.len() as u64)
    }

    async fn remove_other_rows(&self, deadline: Instant) -> Result<u64, Error> {
        self.database.transaction(logins::LOCK, vec![logins::end_abandoned()]).await?;
        let now = Utc::now();
        let before = |statement: &'static str, time: DateTime<Utc>| sql(statement).integer(BATCH as i64).time(time);
        let steps = [
            before(
                "DELETE FROM challenge_cooldowns WHERE next_allowed_at <= $2 AND domain_key IN \
                    (SELECT domain_key FROM challenge_cooldowns WHERE next_allowed_at <= $2 LIMIT $1) RETURNING 1",
                now,
            ),
            before(
                "DELETE FROM remembered_tiers WHERE expires_at <= $2 AND host IN \
                    (SELECT host FROM remembered_tiers WHERE expires_at <= $2 LIMIT $1) RETURNING 1",
                now,
            ),
            before(
                "DELETE FROM logins WHERE login_id IN (SELECT login_id FROM logins WHERE ended_at <= $2 LIMIT $1) \
                    RETURNING 1",
                now - logins::RETENTION,
            ),
            before(
                "UPDATE account_profiles SET sealed = NULL, status = 'EXPIRED', revision = revision + 1 WHERE session_id IN \
                    (SELECT session_id FROM account_profiles WHERE sealed IS NOT NULL AND expires_at <= $2 LIMIT $1) \
                    RETURNING 1",
                now,
            ),
            // The Python service's sessions stay, so that an id in an old prompt or rule is always told to sign in again.
            before(
                "DELETE FROM account_profiles WHERE session_id IN \
                    (SELECT session_id FROM account_profiles WHERE caller IS NOT NULL AND expires_at <= $2 LIMIT $1) \
                    RETURNING 1",
                now - EXPIRED_SESSION_RETENTION,
            ),
            sql(format!("DELETE FROM leases WHERE NOT ({IS_HELD}) RETURNING 1")),
        ];
        let mut count = 0;
        for step in self.clock_repairs().into_iter().chain(steps) {
            loop {
                let removed = self.database.write_transient(step.clone()).await?.len();
                count += removed as u64;
                if removed < BATCH || Instant::now() > deadline {
                    break;
                }
            }
        }
        Ok(count)
    }

    /// Statements for rows that were written before the clock was set back. Without them, such a row would be kept too
    /// long, and would come into force again when the clock catches up.
    fn clock_repairs(&self) -> [Statement; 5] {
        let (now, latest) = (Utc::now(), latest_write_time());
        let latest_expiry = now + self.result_ttl;
        // Only the expiry time has an index, so that condition spares a scan of the table.
        let future_results = "expires_at > $1 AND fresh_at > $2";
        let results = |update: String| sql(update).time(latest_expiry).time(latest).time(DateTime::UNIX_EPOCH);
        [
            results(format!(
                "UPDATE crawl_results SET fresh_at = $3 WHERE fresh_at <= $2 \
                     AND cache_key IN (SELECT cache_key FROM crawl_results WHERE {future_results})"
            )),
            results(format!("UPDATE crawl_results SET fresh_at = $3, expires_at = $1 WHERE {future_results}")),
            sql("DELETE FROM challenge_cooldowns WHERE created_at > $1").time(latest),
            sql("DELETE FROM remembered_tiers WHERE expires_at > $1").time(latest + MAX_TIER_LIFETIME),
            sql("UPDATE logins SET ended_at = $1 WHERE ended_at > $2").time(now).time(latest),
        ]
    }
}
