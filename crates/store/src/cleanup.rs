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
use crate::frontier::MAX_IDLE;
use crate::leases::IS_HELD;
use crate::logins;
use crate::results::LISTING_CRAWLS;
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

/// The results that have expired by `$1`, and that no unexpired site crawl lists.
fn expired_results() -> String {
    format!("crawl_results WHERE expires_at <= $1 AND NOT EXISTS ({LISTING_CRAWLS} AND site_crawls.expires_at > $1)")
}

/// What one sweep removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Swept {
    /// Results that had expired.
    pub expired: u64,
    /// Results removed early, to keep to the size limit.
    pub evicted: u64,
    /// Results that had files but no row.
    pub orphans: u64,
    /// Cooldowns, remembered tiers, leases, logins, sessions and the rows of site crawls.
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
        let other_rows = self.remove_other_rows(deadline).await? + self.remove_site_crawls(deadline).await?;
        let expired = self.remove_expired(deadline).await?;
        let evicted = self.evict(deadline).await?;
        lease.release().await;
        Ok(Swept { expired, evicted, other_rows, orphans: 0 })
    }

    /// Frees space on a full disk, because even deleting a row needs space in SQLite's log.
    async fn remove_expired_files(&self) -> Result<(), Error> {
        let select =
            sql(format!("SELECT job_id, file_names FROM {} ORDER BY expires_at DESC LIMIT $2", expired_results()));
        self.files.remove(self.database.all(select.time(Utc::now()).integer(BATCH as i64), Job::from_row).await?).await
    }

    async fn remove_expired(&self, deadline: Instant) -> Result<u64, Error> {
        let mut count = 0;
        loop {
            let delete = sql(format!(
                "DELETE FROM crawl_results WHERE expires_at <= $1 AND job_id IN \
                    (SELECT job_id FROM {} ORDER BY expires_at LIMIT $2) RETURNING job_id, file_names",
                expired_results()
            ));
            let removed = self.remove_results(delete.time(Utc::now()).integer(BATCH as i64)).await?;
            count += removed as u64;
            if removed < BATCH || Instant::now() > deadline {
                return Ok(count);
            }
        }
    }

    async fn evict(&self, deadline: Instant) -> Result<u64, Error> {
        let total = sql("SELECT CAST((SELECT coalesce(sum(stored_bytes), 0) FROM crawl_results) \
            + (SELECT coalesce(sum(index_bytes), 0) FROM site_crawls) AS bigint) AS bytes");
        let total: i64 = self.database.first(total, |row| row.get("bytes")).await?.unwrap_or_default();
        let mut excess = total - self.max_bytes;
        let mut count = 0;
        while excess > 0 && Instant::now() <= deadline {
            let oldest = sql(format!(
                "SELECT job_id, stored_bytes FROM crawl_results \
                 WHERE NOT EXISTS ({LISTING_CRAWLS} AND site_crawls.status = 'RUNNING') ORDER BY expires_at LIMIT $1"
            ));
            let read = |row: &Row| Ok((row.text("job_id")?, row.get::<i64>("stored_bytes")?));
            let oldest = self.database.all(oldest.integer(BATCH as i64), read).await?;
            let needed = oldest.iter().take_while(|(_, bytes)| {
                let over = excess > 0;
                excess -= bytes;
                over
            });
            let delete = sql(format!("DELETE FROM {LISTED_RESULTS} RETURNING job_id, file_names"));
            let ids: Vec<&str> = needed.map(|(id, _)| id.as_str()).collect();
            // A site crawl that lacks some of its pages would give incomplete answers, so it expires with them.
            let expire = sql("UPDATE site_crawls SET expires_at = $2 WHERE status <> 'RUNNING' \
                AND number IN (SELECT crawl FROM site_pages WHERE job_id IN (SELECT value FROM unnest($1) AS value))");
            self.database.write_transient(expire.texts(ids.clone()).time(DateTime::UNIX_EPOCH)).await?;
            match self.remove_results(delete.texts(ids)).await? {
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
        self.run_steps(self.clock_repairs().into_iter().chain(steps).collect(), deadline).await
    }

    async fn remove_site_crawls(&self, deadline: Instant) -> Result<u64, Error> {
        self.database.write_transient(self.end_idle_crawls()).await?;
        let expired = sql("SELECT number FROM site_crawls WHERE expires_at <= $1 LIMIT $2");
        let mut count = 0;
        for crawl in self.database.all(expired.time(Utc::now()).integer(BATCH as i64), |row| row.get("number")).await? {
            while Instant::now() <= deadline && self.remove_search_terms(crawl, BATCH).await? {}
            let delete_pages = sql(
                "DELETE FROM site_pages WHERE id IN (SELECT id FROM site_pages WHERE crawl = $1 LIMIT $2) RETURNING 1",
            );
            count += self.run_steps(vec![delete_pages.integer(crawl).integer(BATCH as i64)], deadline).await?;
            if Instant::now() > deadline {
                break;
            }
            self.database.write_transient(sql("DELETE FROM site_crawls WHERE number = $1").integer(crawl)).await?;
        }
        Ok(count)
    }

    /// Repeats each statement while it returns a full batch of rows, and returns the number of rows.
    async fn run_steps(&self, steps: Vec<Statement>, deadline: Instant) -> Result<u64, Error> {
        let mut count = 0;
        for step in steps {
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
    fn clock_repairs(&self) -> [Statement; 6] {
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
            sql("UPDATE site_crawls SET updated_at = $1, is_reusable = 0, \
                expires_at = CASE WHEN expires_at > $3 THEN $3 ELSE expires_at END WHERE updated_at > $2")
            .time(now)
            .time(latest)
            .time(latest_expiry + MAX_IDLE),
        ]
    }
}
