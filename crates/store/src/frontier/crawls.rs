//! The row of each site crawl.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};

use crate::db::{Row, Statement, sql};
use crate::error::Error;
use crate::store::{Store, latest_write_time};

/// A running crawl ends when nobody has advanced it for this long.
pub(crate) const MAX_IDLE: TimeDelta = TimeDelta::hours(1);
const IDLE_WARNING: &str = "The crawl stopped early, because no process advanced it for an hour\n";
pub(super) const COLUMNS: &str = "number, site_id, caller, status, warnings, is_reusable, is_incomplete, root, sitemaps, \
    pages_read, pages_failed, pages_queued, pages_merged, updated_at, expires_at";

/// A site crawl to start, unless an equal one exists.
pub struct NewSiteCrawl<'a> {
    /// Its id, if it is new.
    pub site_id: &'a str,
    /// Who may read it.
    pub caller: &'a str,
    /// Equal requests of one caller have the same key.
    pub request_key: &'a str,
    /// JSON that the store does not read.
    pub request: &'a str,
    /// Whether a command runs it. Servers do not resume such a crawl, and it does not count toward `max_running`.
    pub is_command: bool,
    /// Whether it skips the cache. It then joins only a running crawl that does so too.
    pub is_forced: bool,
    /// The most pages to read.
    pub max_pages: u64,
    /// The first URLs.
    pub urls: &'a [String],
    /// An equal crawl that was completed within this time is returned instead.
    pub max_age: Duration,
    /// The most crawls that one caller may have running.
    pub max_running: u32,
}

/// The state of a site crawl.
#[derive(Clone, Debug, PartialEq)]
pub struct SiteCrawlRow {
    /// The key that its pages refer to.
    pub number: i64,
    /// The id that callers use.
    pub site_id: String,
    /// Who may read it.
    pub caller: String,
    /// `RUNNING`, or the status that it ended with.
    pub status: String,
    /// What the caller should know.
    pub warnings: Vec<String>,
    /// The value of [`CrawlEnd::is_reusable`] that it ended with.
    pub is_reusable: bool,
    /// Whether some of the site's URLs could not be discovered.
    pub is_incomplete: bool,
    /// The URL of the folder that it stays in. This is known once the start page has been read.
    pub root: Option<String>,
    /// While the sitemaps are still to be read, those that the start page links to.
    pub sitemaps: Option<Vec<String>>,
    /// The number of distinct pages that were read.
    pub pages_read: u64,
    /// The number of URLs that failed.
    pub pages_failed: u64,
    /// The number of URLs that are queued or being fetched.
    pub pages_queued: u64,
    /// The number of URLs that were fetched and turned out to be duplicates or out of scope.
    pub pages_merged: u64,
    /// When it last advanced, or when it ended.
    pub updated_at: DateTime<Utc>,
    /// When it and its pages stop being readable.
    pub expires_at: DateTime<Utc>,
}

impl SiteCrawlRow {
    /// Whether it has not ended yet.
    pub fn is_running(&self) -> bool {
        self.status == "RUNNING"
    }

    pub(super) fn from_row(row: &Row) -> sqlx::Result<SiteCrawlRow> {
        let lines = |text: &str| text.lines().map(str::to_owned).collect();
        let count = |column| row.integer(column).map(Option::unwrap_or_default);
        Ok(SiteCrawlRow {
            number: row.get("number")?,
            site_id: row.get("site_id")?,
            caller: row.get("caller")?,
            status: row.get("status")?,
            warnings: lines(row.get("warnings")?),
            is_reusable: count("is_reusable")? == 1,
            is_incomplete: count("is_incomplete")? == 1,
            root: row.get("root")?,
            sitemaps: row.get::<Option<&str>>("sitemaps")?.map(lines),
            pages_read: count("pages_read")?,
            pages_failed: count("pages_failed")?,
            pages_queued: count("pages_queued")?,
            pages_merged: count("pages_merged")?,
            updated_at: row.time("updated_at")?,
            expires_at: row.time("expires_at")?,
        })
    }
}

/// How a site crawl ends.
pub struct CrawlEnd {
    /// Its final status.
    pub status: &'static str,
    /// Why it stopped early.
    pub warning: Option<String>,
    /// Whether repeating the crawl would give the same pages.
    pub is_reusable: bool,
}

/// Warnings are stored one to a line.
fn warning_lines<'a>(warnings: impl IntoIterator<Item = &'a String>) -> String {
    warnings.into_iter().map(|warning| warning.replace('\n', " ") + "\n").collect()
}

impl Store {
    /// Returns the caller's unexpired crawl with this id.
    pub async fn site_crawl(&self, site_id: &str, caller: &str) -> Result<Option<SiteCrawlRow>, Error> {
        let select =
            sql(format!("SELECT {COLUMNS} FROM site_crawls WHERE site_id = $1 AND caller = $2 AND expires_at > $3"));
        let select = select.text(site_id).text(caller).time(Utc::now());
        match self.database.first(select.clone(), SiteCrawlRow::from_row).await? {
            Some(crawl) if crawl.is_running() && crawl.updated_at < Utc::now() - MAX_IDLE => {
                self.database.write_transient(self.end_idle_crawls()).await?;
                self.database.first(select, SiteCrawlRow::from_row).await
            }
            crawl => Ok(crawl),
        }
    }

    /// Returns the JSON that the crawl was started with.
    pub async fn site_crawl_request(&self, crawl: i64) -> Result<Option<String>, Error> {
        let select = sql("SELECT request FROM site_crawls WHERE number = $1").integer(crawl);
        self.database.first(select, |row| row.get("request")).await
    }

    /// Returns the running crawls that a server should work on.
    pub async fn running_site_crawls(&self) -> Result<Vec<SiteCrawlRow>, Error> {
        let select = sql(format!(
            "SELECT {COLUMNS} FROM site_crawls WHERE status = 'RUNNING' AND is_command = 0 AND updated_at >= $1"
        ));
        self.database.all(select.time(Utc::now() - MAX_IDLE), SiteCrawlRow::from_row).await
    }

    /// Ends the crawl, unless it has already ended.
    pub async fn end_site_crawl(&self, crawl: i64, end: &CrawlEnd) -> Result<(), Error> {
        let update = sql("UPDATE site_crawls SET status = $2, warnings = $3 || warnings, is_reusable = $4, \
            updated_at = $5, expires_at = $6 WHERE number = $1 AND status = 'RUNNING'");
        let update = update.integer(crawl).text(end.status).text(&*warning_lines(&end.warning));
        let update = update.integer(i64::from(end.is_reusable)).time(Utc::now()).time(Utc::now() + self.result_ttl);
        self.database.write(update).await.map(drop)
    }

    /// Records that the sitemaps have been read, and whether any of their URLs were missed.
    pub async fn finish_sitemaps(&self, crawl: i64, warnings: &[String], is_incomplete: bool) -> Result<(), Error> {
        let update = sql("UPDATE site_crawls SET sitemaps = NULL, warnings = warnings || $2, \
            is_incomplete = is_incomplete | $3 WHERE number = $1 AND sitemaps IS NOT NULL");
        let update = update.integer(crawl).text(&*warning_lines(warnings)).integer(i64::from(is_incomplete));
        self.database.write_transient(update).await.map(drop)
    }

    /// Records that some URLs could not be discovered. Only the first such warning of a crawl is kept.
    pub async fn mark_site_crawl_incomplete(&self, crawl: i64, warning: String) -> Result<(), Error> {
        let update = sql("UPDATE site_crawls SET warnings = warnings || $2, is_incomplete = 1 \
            WHERE number = $1 AND is_incomplete = 0");
        self.database.write_transient(update.integer(crawl).text(&*warning_lines([&warning]))).await.map(drop)
    }

    /// Adds a warning that does not change the crawl's status, unless the crawl already has it.
    pub async fn warn_site_crawl(&self, crawl: i64, warning: String) -> Result<(), Error> {
        let update = sql("UPDATE site_crawls SET warnings = warnings || $2 \
            WHERE number = $1 AND replace(warnings, $2, '') = warnings");
        self.database.write_transient(update.integer(crawl).text(&*warning_lines([&warning]))).await.map(drop)
    }

    pub(crate) fn end_idle_crawls(&self) -> Statement {
        let update = sql("UPDATE site_crawls SET status = 'PARTIAL', warnings = $1 || warnings \
            WHERE status = 'RUNNING' AND updated_at < $2");
        update.text(IDLE_WARNING).time(Utc::now() - MAX_IDLE)
    }

    /// Starts a crawl's expiry time again, and locks its row until the transaction ends.
    pub(super) fn advance(&self, crawl: i64) -> Statement {
        let update =
            sql("UPDATE site_crawls SET updated_at = $2, expires_at = $3 WHERE number = $1 AND status = 'RUNNING'");
        update.integer(crawl).time(Utc::now()).time(self.running_expiry())
    }

    fn running_expiry(&self) -> DateTime<Utc> {
        Utc::now() + MAX_IDLE + self.result_ttl
    }

    /// Returns the statements that insert a crawl unless an equal one exists, and that select whichever there is.
    pub(super) fn insert_or_select(&self, new: &NewSiteCrawl<'_>) -> [Statement; 2] {
        const EQUAL: &str = "request_key = $1 AND expires_at > $2 AND (status = 'RUNNING' AND is_forced >= $3 \
            OR is_reusable = 1 AND $3 = 0 AND updated_at BETWEEN $4 AND $5)";
        let bind = |statement: Statement| {
            let statement = statement.text(new.request_key).time(Utc::now()).integer(i64::from(new.is_forced));
            statement.time(Utc::now() - new.max_age).time(latest_write_time())
        };
        let insert = sql(format!(
            "INSERT INTO site_crawls (request_key, updated_at, is_forced, site_id, caller, request, is_command, \
                max_pages, expires_at) SELECT $1, $2, $3, $6, $7, $8, $9, $10, $11 \
             WHERE NOT EXISTS (SELECT 1 FROM site_crawls WHERE {EQUAL}) AND ($9 = 1 OR $12 > \
                (SELECT count(*) FROM site_crawls WHERE status = 'RUNNING' AND caller = $7 AND is_command = 0))"
        ));
        let insert =
            bind(insert).text(new.site_id).text(new.caller).text(new.request).integer(i64::from(new.is_command));
        let insert =
            insert.integer(new.max_pages as i64).time(self.running_expiry()).integer(i64::from(new.max_running));
        [insert, bind(sql(format!("SELECT {COLUMNS} FROM site_crawls WHERE {EQUAL} ORDER BY number DESC LIMIT 1")))]
    }
}
