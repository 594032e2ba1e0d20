//! The result of each crawl: a row, and files that are written before the row.

use bytes::Bytes;
use chrono::{DateTime, Utc};

use crate::db::{Row, sql};
use crate::error::Error;
use crate::files::Job;
use crate::store::{Store, latest_write_time};

const DOCUMENT: &str = "content.md";
/// The size of a row and its index entries, apart from its text. A failure has no file, but counts toward the limit.
const ROW_OVERHEAD: usize = 400;

/// One crawl's outcome.
#[derive(Clone, Debug, PartialEq)]
pub struct ResultRow {
    /// `cr_` and letters or digits. It also names the folder of the files.
    pub job_id: String,
    /// Who may read it.
    pub caller: String,
    /// The session that fetched it. Ending the session deletes the result.
    pub session_id: Option<String>,
    /// Identical requests have the same key.
    pub cache_key: String,
    /// The URL that was asked for.
    pub source_url: String,
    /// The URL after redirects.
    pub final_url: Option<String>,
    /// The page's title.
    pub title: Option<String>,
    /// `SUCCESS`, or another of the statuses that a crawl reports.
    pub status: String,
    /// The tier that fetched it.
    pub fetch_mode: Option<String>,
    /// The document's size in bytes.
    pub content_length: u64,
    /// The site's HTTP status.
    pub status_code: Option<u16>,
    /// A failure's code.
    pub error_code: Option<String>,
    /// A failure's cause and advice.
    pub error_message: Option<String>,
    /// JSON that the store does not read. It is `{}` in rows that the Python service wrote.
    pub details: String,
    /// When it was fetched.
    pub created_at: DateTime<Utc>,
    /// When the site last confirmed it. Of two results, the newer is the one that was confirmed later.
    pub fresh_at: DateTime<Utc>,
    /// When it stops being readable.
    pub expires_at: DateTime<Utc>,
    /// What its files must match. [`Store::put_result`] computes this, and ignores the value that it is given.
    pub checksums: Checksums,
}

/// The length and CRC-32 of each file of a result. Rows from before these were stored have none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checksums(Vec<(String, String)>);

impl Checksums {
    fn from_row(row: &Row) -> sqlx::Result<Checksums> {
        let list = |column| Ok::<_, sqlx::Error>(row.get::<&str>(column)?.split_terminator('/').map(str::to_owned));
        Ok(Checksums(list("file_names")?.zip(list("checksums")?).collect()))
    }

    fn accept(&self, name: &str, bytes: &[u8]) -> bool {
        self.0.iter().all(|(known, expected)| known != name || *expected == checksum(bytes))
    }
}

fn checksum(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{}:{:08x}", bytes.len(), crc.sum())
}

/// The SQL that selects the site crawls which list a row of `crawl_results`. A result lives as long as they do.
pub(crate) const LISTING_CRAWLS: &str = "SELECT 1 FROM site_pages JOIN site_crawls ON number = crawl \
    WHERE site_pages.job_id = crawl_results.job_id";

const SELECT: &str = "SELECT job_id, caller, session_id, cache_key, source_url, final_url, title, status, fetch_mode, \
    content_length, status_code, error_code, error_message, details, created_at, fresh_at, expires_at, \
    file_names, checksums FROM crawl_results";

impl ResultRow {
    fn from_row(row: &Row) -> sqlx::Result<ResultRow> {
        Ok(ResultRow {
            job_id: row.get("job_id")?,
            caller: row.get("caller")?,
            session_id: row.get("session_id")?,
            cache_key: row.text("cache_key")?,
            source_url: row.get("source_url")?,
            final_url: row.get("final_url")?,
            title: row.get("title")?,
            status: row.get("status")?,
            fetch_mode: row.get("fetch_mode")?,
            content_length: row.integer("content_length")?.unwrap_or_default(),
            status_code: row.integer("status_code")?,
            error_code: row.get("error_code")?,
            error_message: row.get("error_message")?,
            details: row.get("details")?,
            created_at: row.time("created_at")?,
            fresh_at: row.time("fresh_at")?,
            expires_at: row.time("expires_at")?,
            checksums: Checksums::from_row(row)?,
        })
    }
}

impl Store {
    /// Writes the files and then the row, so that a row always has whole files. A result whose session has ended is
    /// dropped. File names are letters, digits, `.`, `_` and `-`.
    pub async fn put_result(&self, row: &ResultRow, files: Vec<(String, Bytes)>) -> Result<(), Error> {
        let job = Job { id: row.job_id.clone(), names: files.iter().map(|(name, _)| name.clone()).collect() };
        let file_bytes = files.iter().map(|(_, bytes)| bytes.len()).sum();
        let checksums: Vec<String> = files.iter().map(|(_, bytes)| checksum(bytes)).collect();
        self.files.put(&row.job_id, files).await?;
        let inserted = self.insert_result(row, &job.names, &checksums, file_bytes).await;
        if inserted != Ok(true) && !job.names.is_empty() {
            // Files without rows do not count toward the size limit, so an outage could fill the disk with them.
            // If this fails too, cleanup removes them later.
            let _ = self.files.remove(vec![job]).await;
        }
        inserted.map(drop)
    }

    async fn insert_result(
        &self,
        row: &ResultRow,
        names: &[String],
        checksums: &[String],
        file_bytes: usize,
    ) -> Result<bool, Error> {
        let optional = [&row.final_url, &row.title, &row.error_message].into_iter().flatten();
        let text_bytes: usize = optional.chain([&row.source_url, &row.details]).map(String::len).sum();
        let path = names.iter().any(|name| name == DOCUMENT).then(|| format!("results/{}/{DOCUMENT}", row.job_id));
        // The conflict arises when a statement is sent again after a broken connection.
        let insert =
            sql("INSERT INTO crawl_results (job_id, caller, session_id, cache_key, source_url, final_url, title, \
                status, fetch_mode, content_length, status_code, error_code, error_message, details, created_at, \
                fresh_at, expires_at, markdown_path, file_names, stored_bytes, checksums) \
            SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21 \
            WHERE $3 IS NULL OR EXISTS (SELECT 1 FROM account_profiles WHERE session_id = $3) \
            ON CONFLICT (job_id) DO UPDATE SET details = excluded.details \
            RETURNING (SELECT count(*) FROM crawl_results WHERE cache_key = $4 AND fresh_at > $16) AS newer")
            .text(&*row.job_id)
            .text(&*row.caller)
            .text(row.session_id.as_deref())
            .text(&*row.cache_key)
            .text(&*row.source_url)
            .text(row.final_url.as_deref())
            .text(row.title.as_deref())
            .text(&*row.status)
            .text(row.fetch_mode.as_deref())
            .integer(row.content_length as i64)
            .integer(row.status_code.map(i64::from))
            .text(row.error_code.as_deref())
            .text(row.error_message.as_deref())
            .text(&*row.details)
            .time(row.created_at)
            .time(row.fresh_at)
            .time(row.expires_at)
            .text(path.as_deref())
            .text(&*names.join("/"))
            .integer((file_bytes + text_bytes + ROW_OVERHEAD) as i64)
            .text(&*checksums.join("/"));
        let inserted = match &row.session_id {
            // The session's lock prevents an insert while the session and its results are being removed.
            Some(session_id) => self.database.transaction(session_id, vec![insert]).await?.remove(0),
            None => self.database.write_transient(insert).await?,
        };
        let newer = self.database.decode(inserted, |row| row.get::<i64>("newer"))?.pop();
        if newer > Some(0) {
            // The clock has been set back, and an earlier result would replace this one when the clock catches up.
            self.mark_stale(&row.cache_key, &row.job_id).await?;
        }
        Ok(newer.is_some())
    }

    /// Takes every result with this key out of the cache, except `keep`. Their jobs stay readable.
    async fn mark_stale(&self, cache_key: &str, keep: &str) -> Result<(), Error> {
        let update = sql("UPDATE crawl_results SET fresh_at = $3, \
                expires_at = CASE WHEN fresh_at > $4 THEN $5 ELSE expires_at END \
            WHERE cache_key = $1 AND job_id <> $2");
        let update = update.text(cache_key).text(keep).time(DateTime::UNIX_EPOCH).time(latest_write_time());
        self.database.write_transient(update.time(Utc::now() + self.result_ttl)).await.map(drop)
    }

    /// Returns the caller's unexpired result with this id.
    pub async fn result(&self, job_id: &str, caller: &str) -> Result<Option<ResultRow>, Error> {
        let select = sql(format!(
            "{SELECT} WHERE job_id = $1 AND caller = $2 \
             AND (expires_at > $3 OR EXISTS ({LISTING_CRAWLS} AND site_crawls.expires_at > $3))"
        ));
        self.database.first(select.text(job_id).text(caller).time(Utc::now()), ResultRow::from_row).await
    }

    /// Returns the newest unexpired result with this key, whatever its status.
    pub async fn latest_result(&self, cache_key: &str) -> Result<Option<ResultRow>, Error> {
        self.latest(cache_key, "").await
    }

    /// Returns the newest unexpired `SUCCESS` with this key, fresh or stale.
    pub async fn latest_success(&self, cache_key: &str) -> Result<Option<ResultRow>, Error> {
        self.latest(cache_key, "AND status = 'SUCCESS'").await
    }

    async fn latest(&self, cache_key: &str, condition: &str) -> Result<Option<ResultRow>, Error> {
        let select = sql(format!(
            "{SELECT} WHERE cache_key = $1 {condition} AND expires_at > $2 ORDER BY fresh_at DESC LIMIT 1"
        ));
        match self.database.first(select.text(cache_key).time(Utc::now()), ResultRow::from_row).await? {
            // The clock has been set back, so the age of this key's results is unknown.
            Some(row) if row.fresh_at > latest_write_time() => self.mark_stale(cache_key, "").await.map(|()| None),
            row => Ok(row),
        }
    }

    /// Returns one of a result's files, or `None` if it is missing or damaged.
    pub async fn result_file(&self, row: &ResultRow, name: &str) -> Result<Option<Bytes>, Error> {
        Ok(self.files.get(&row.job_id, name).await?.filter(|bytes| row.checksums.accept(name, bytes)))
    }

    /// Like [`Self::result_file`], but reads the row too. Check access with [`Self::result`] first.
    pub async fn file(&self, job_id: &str, name: &str) -> Result<Option<Bytes>, Error> {
        let Some(bytes) = self.files.get(job_id, name).await? else { return Ok(None) };
        let select = sql("SELECT file_names, checksums FROM crawl_results WHERE job_id = $1").text(job_id);
        let checksums = self.database.first(select, Checksums::from_row).await?;
        Ok(checksums.is_some_and(|checksums| checksums.accept(name, &bytes)).then_some(bytes))
    }

    /// Records that the site confirmed a result as unchanged.
    pub async fn renew_result(
        &self,
        job_id: &str,
        fresh_at: DateTime<Utc>,
        expires_at: DateTime<Utc>,
    ) -> Result<(), Error> {
        let update = sql("UPDATE crawl_results SET fresh_at = $2, expires_at = $3 WHERE job_id = $1");
        self.database.write_transient(update.text(job_id).time(fresh_at).time(expires_at)).await.map(drop)
    }
}
