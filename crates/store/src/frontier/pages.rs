//! Finishing a claimed URL, and listing a crawl's pages in the order in which they finished.

use super::crawls::SiteCrawlRow;
use super::queue::{BATCH, QueuedUrl, enqueue, key};
use crate::db::{Row, Statement, sql};
use crate::error::Error;
use crate::search::{encode_parts, part_ids};
use crate::store::Store;

/// The size of a page's row with its index entries, apart from its search terms.
const ROW_BYTES: usize = 1000;
const COLUMNS: &str = "position, url, title, job_id, status, error_code";

/// A page that was read, or a URL that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SitePage {
    /// The URL after redirects.
    pub url: String,
    /// The page's title.
    pub title: Option<String>,
    /// The id of its result.
    pub job_id: String,
    /// The status of its result.
    pub status: String,
    /// The code of its failure.
    pub error_code: Option<String>,
}

impl SitePage {
    fn from_row(row: &Row) -> sqlx::Result<SitePage> {
        Ok(SitePage {
            url: row.get("url")?,
            title: row.get("title")?,
            job_id: row.get("job_id")?,
            status: row.get("status")?,
            error_code: row.get("error_code")?,
        })
    }
}

/// What identifies a page when it is compared with others.
#[derive(Clone, Debug)]
pub struct PageKeys {
    /// Its URL after redirects.
    pub url: String,
    /// A hash of its content.
    pub content: String,
    /// The URL of its canonical link, or else its own URL.
    pub canonical: String,
    /// A sample of its text, which the store does not read.
    pub sketch: Vec<u8>,
}

/// A page of the crawl that may be the same as a new one.
#[derive(Debug)]
pub struct SimilarPage {
    /// Its position in the list.
    pub position: u64,
    /// The page.
    pub page: SitePage,
    /// Whether it has the same URL or the same content. Otherwise a canonical link relates the two.
    pub is_equal: bool,
    /// The sample of its text.
    pub sketch: Vec<u8>,
}

/// A page that was read for the first time.
pub struct ReadPage<'a> {
    /// Its entry in the list.
    pub page: &'a SitePage,
    /// What later pages are compared with.
    pub keys: Option<&'a PageKeys>,
    /// The search terms of each of its parts.
    pub parts: &'a [Vec<String>],
    /// For the start page, the values of [`SiteCrawlRow::root`] and [`SiteCrawlRow::sitemaps`].
    pub start: Option<(&'a str, Option<&'a [String]>)>,
}

/// What became of a claimed URL.
pub enum Finish<'a> {
    /// It is a new page.
    Read(ReadPage<'a>),
    /// It failed.
    Failed(&'a SitePage),
    /// It is the canonical form of the page at this position, and takes that page's place in the list.
    Replaces(u64, ReadPage<'a>),
    /// It is a duplicate, or it redirected out of scope.
    Merged,
    /// It is not a page.
    Skipped,
}

/// Binds the URL, content and canonical keys.
fn bind_keys(statement: Statement, crawl: &SiteCrawlRow, keys: Option<&PageKeys>) -> Statement {
    let texts = [keys.map(|keys| &keys.url), keys.map(|keys| &keys.content), keys.map(|keys| &keys.canonical)];
    texts.into_iter().fold(statement, |statement, text| statement.integer(text.map(|text| key(&crawl.site_id, text))))
}

fn bind_page(statement: Statement, page: &SitePage) -> Statement {
    let statement = statement.text(&*page.url).text(page.title.as_deref()).text(&*page.job_id).text(&*page.status);
    statement.text(page.error_code.as_deref())
}

/// The SQL condition that the row `$2` of the running crawl `$1` is claimed by `$3`, and that no page with one of the
/// keys `$5` to `$7` has been listed from position `$4` on.
const MAY_FINISH: &str = "EXISTS (SELECT 1 FROM site_pages WHERE id = $2 AND holder = $3 AND state = 'claimed') \
    AND EXISTS (SELECT 1 FROM site_crawls WHERE number = $1 AND status = 'RUNNING') \
    AND NOT EXISTS (SELECT 1 FROM site_pages WHERE crawl = $1 AND position >= $4 \
        AND (page_key IN ($5, $7) OR content_key = $6 OR canonical_key IN ($5, $7)))";

impl Store {
    /// Returns up to `limit` entries of a crawl's list from `offset`.
    pub async fn site_pages(&self, crawl: i64, offset: u64, limit: u32) -> Result<Vec<SitePage>, Error> {
        let select = sql(format!(
            "SELECT {COLUMNS} FROM site_pages WHERE crawl = $1 AND position >= $2 ORDER BY position LIMIT $3"
        ));
        let select = select.integer(crawl).integer(offset as i64).integer(i64::from(limit));
        self.database.all(select, SitePage::from_row).await
    }

    /// Returns the pages that share a key with a new one. Thousands may share a canonical URL, so it returns few of those.
    pub async fn similar_pages(&self, crawl: &SiteCrawlRow, keys: &PageKeys) -> Result<Vec<SimilarPage>, Error> {
        let select = sql(format!(
            "SELECT {COLUMNS}, sketch, page_key = $1 OR content_key = $2 AS is_equal FROM site_pages WHERE id IN ( \
                SELECT id FROM site_pages WHERE page_key IN ($1, $3) \
                UNION ALL SELECT id FROM site_pages WHERE content_key = $2 \
                UNION ALL SELECT id FROM (SELECT id FROM site_pages WHERE canonical_key = $3 \
                    ORDER BY position LIMIT 8) AS siblings) ORDER BY position"
        ));
        let read = |row: &Row| {
            let (position, page) = (row.integer("position")?.unwrap_or_default(), SitePage::from_row(row)?);
            Ok(SimilarPage { position, page, is_equal: row.get("is_equal")?, sketch: row.get("sketch")? })
        };
        self.database.all(bind_keys(select, crawl, Some(keys)), read).await
    }

    /// Finishes the claimed row `id`, queues the page's `links` and indexes its terms, all in one transaction.
    ///
    /// Returns `false`, and only queues the links, if `holder` has lost the claim or if a page with one of the same
    /// keys has been listed since `crawl` was read. In the second case, compare the pages again.
    pub async fn finish_url(
        &self,
        crawl: &SiteCrawlRow,
        holder: &str,
        id: i64,
        finish: &Finish<'_>,
        links: &[QueuedUrl],
    ) -> Result<bool, Error> {
        let (earlier_links, links) = links.split_at(links.len().saturating_sub(BATCH));
        self.queue_urls(crawl, earlier_links).await?;
        let keys = if let Finish::Read(read) = finish { read.keys } else { None };
        // Every statement has the same condition, so the one that makes it false must come last.
        let guarded = |text: String| {
            let statement = sql(text).integer(crawl.number).integer(id).text(holder);
            bind_keys(statement.integer((crawl.pages_read + crawl.pages_failed) as i64), crawl, keys)
        };
        let count = |changes: &str| {
            guarded(format!(
                "UPDATE site_crawls SET pages_queued = pages_queued - 1{changes} WHERE number = $1 AND {MAY_FINISH}"
            ))
        };
        let end = |changes: &str| {
            guarded(format!(
                "UPDATE site_pages SET state = 'finished'{changes} WHERE id = $2 AND {MAY_FINISH} RETURNING 1"
            ))
        };
        const MERGED: &str = ", pages_merged = pages_merged + 1";
        const ENTRY: &str = "url = $8, title = $9, job_id = $10, status = $11, error_code = $12";
        let list = |page: &SitePage| {
            let position = "(SELECT pages_read + pages_failed - 1 FROM site_crawls WHERE number = $1)";
            let keys_columns = "page_key = $5, content_key = $6, canonical_key = $7, sketch = $13";
            bind_page(end(&format!(", position = {position}, {ENTRY}, {keys_columns}")), page)
                .bytes(keys.map(|keys| &keys.sketch[..]))
        };
        let count_listed = |counter: &str, page: &SitePage, index_bytes: usize| {
            let result_bytes = "coalesce((SELECT stored_bytes FROM crawl_results WHERE job_id = $8), 0)";
            let changes = format!(
                ", {counter} = {counter} + 1, result_bytes = result_bytes + {result_bytes}, index_bytes = index_bytes + $9"
            );
            count(&changes).text(&*page.job_id).integer((ROW_BYTES + index_bytes) as i64)
        };

        let mut statements = [vec![self.advance(crawl.number)], enqueue(&crawl.site_id, links)].concat();
        match finish {
            Finish::Read(ReadPage { page, parts, start, .. }) => {
                if let Some((root, sitemaps)) = start {
                    let update =
                        format!("UPDATE site_crawls SET root = $8, sitemaps = $9 WHERE number = $1 AND {MAY_FINISH}");
                    statements.push(guarded(update).text(*root).text(sitemaps.map(|urls| urls.join("\n")).as_deref()));
                }
                if keys.is_some() {
                    // If the page redirected to a URL that is still queued, that URL need not be fetched.
                    let target = "url_key = $5 AND state = 'queued'";
                    statements.push(guarded(format!(
                        "UPDATE site_crawls SET pages_queued = pages_queued - 1 \
                         WHERE number = $1 AND EXISTS (SELECT 1 FROM site_pages WHERE {target}) AND {MAY_FINISH}"
                    )));
                    statements.push(guarded(format!(
                        "UPDATE site_pages SET state = 'finished' WHERE {target} AND {MAY_FINISH}"
                    )));
                }
                let parts = encode_parts(crawl.number, parts);
                statements.push(
                    guarded(self.index_sql("$8", "pages_read + pages_failed", MAY_FINISH))
                        .texts(parts.iter().map(String::as_str)),
                );
                // SQLite stores each term once and then a few bytes for each use. PostgreSQL also stores each part's terms.
                let term_bytes = parts.iter().map(String::len).sum::<usize>();
                let index_bytes = if self.is_sqlite() { term_bytes / 3 } else { term_bytes * 2 };
                statements.extend([count_listed("pages_read", page, index_bytes), list(page)]);
            }
            Finish::Failed(page) => statements.extend([count_listed("pages_failed", page, 0), list(page)]),
            Finish::Replaces(position, ReadPage { page, keys, parts, .. }) => {
                let (ids, parts) = (part_ids(crawl.number, *position), encode_parts(crawl.number, parts));
                let remove = format!("DELETE FROM site_search WHERE rowid >= $8 AND rowid < $9 AND {MAY_FINISH}");
                let index = guarded(self.index_sql("$8", "CAST($9 AS bigint)", MAY_FINISH));
                statements.push(guarded(remove).integer(ids.start).integer(ids.end));
                statements.push(index.texts(parts.iter().map(String::as_str)).integer(*position as i64));
                let replace = format!(
                    "UPDATE site_pages SET {ENTRY}, page_key = $13, content_key = $14, canonical_key = $15 \
                     WHERE crawl = $1 AND position = $16 AND {MAY_FINISH}"
                );
                let replace = bind_keys(bind_page(guarded(replace), page), crawl, *keys).integer(*position as i64);
                statements.extend([replace, count(MERGED), end("")]);
            }
            Finish::Merged => statements.extend([count(MERGED), end("")]),
            Finish::Skipped => statements.extend([count(""), end("")]),
        }
        Ok(self.database.transaction_transient(statements).await?.pop().is_some_and(|rows| !rows.is_empty()))
    }
}
