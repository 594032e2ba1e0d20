//! Adding URLs to a frontier, and claiming them.

use std::collections::HashSet;

use ring::digest::{SHA256, digest};

use super::crawls::{COLUMNS, NewSiteCrawl, SiteCrawlRow};
use crate::db::{Row, Statement, sql};
use crate::error::Error;
use crate::leases::IS_HELD;
use crate::store::Store;

/// The most URLs in one statement, which keeps it well within the timeout.
pub(super) const BATCH: usize = 2000;

/// A URL to add to a frontier.
#[derive(Clone, Debug, PartialEq)]
pub struct QueuedUrl {
    /// The URL, in the form that all URLs of its page share.
    pub url: String,
    /// The number of links between the start page and it.
    pub depth: u32,
    /// URLs with a lower value are claimed first. Equal values are claimed in the order in which they were added.
    pub priority: u32,
}

/// A URL that a worker should fetch.
#[derive(Clone, Debug, PartialEq)]
pub struct ClaimedUrl {
    /// The id of its row.
    pub id: i64,
    /// The URL.
    pub url: String,
    /// The number of links between the start page and it.
    pub depth: u32,
    /// How often it has been claimed, including this time.
    pub claims: u32,
}

/// The result of [`Store::claim_urls`].
pub struct Claim {
    /// The crawl's state.
    pub crawl: SiteCrawlRow,
    /// The URLs that now belong to the worker.
    pub urls: Vec<ClaimedUrl>,
    /// Whether running crawls hold nine tenths of the size limit. The rest is left for single pages.
    pub is_store_full: bool,
}

/// A 63-bit hash of `text` that differs between crawls.
pub(super) fn key(site_id: &str, text: &str) -> i64 {
    let hash = digest(&SHA256, format!("{site_id} {text}").as_bytes());
    hash.as_ref()[..8].iter().fold(0i64, |key, &byte| key << 8 | i64::from(byte)) & i64::MAX
}

/// Returns the statements that count and insert new URLs. A URL that is already queued keeps its better priority.
pub(super) fn enqueue(site_id: &str, urls: &[QueuedUrl]) -> Vec<Statement> {
    // One list carries four columns: the key in 19 digits, the depth and the priority in 10 each, and the URL.
    const KEY: &str = "CAST(substr(value, 1, 19) AS bigint)";
    let (mut seen, mut rows) = (HashSet::new(), Vec::new());
    for QueuedUrl { url, depth, priority } in urls {
        let key = key(site_id, url);
        if seen.insert(key) {
            rows.push(format!("{key:019}{depth:010}{priority:010}{url}"));
        }
    }
    let count = format!(
        "UPDATE site_crawls SET pages_queued = pages_queued + (SELECT count(*) FROM unnest($2) AS value \
            WHERE (SELECT 1 FROM site_pages WHERE url_key = {KEY}) IS NULL) \
         WHERE site_id = $1 AND status = 'RUNNING'"
    );
    let insert = format!(
        "INSERT INTO site_pages (crawl, url_key, depth, priority, url) \
         SELECT number, {KEY}, CAST(substr(value, 20, 10) AS bigint), CAST(substr(value, 30, 10) AS bigint), \
            substr(value, 40) \
         FROM site_crawls, unnest($2) AS value WHERE site_id = $1 AND status = 'RUNNING' \
         ON CONFLICT (url_key) DO UPDATE SET \
            depth = CASE WHEN excluded.depth < site_pages.depth THEN excluded.depth ELSE site_pages.depth END, \
            priority = CASE WHEN excluded.priority < site_pages.priority THEN excluded.priority ELSE site_pages.priority END \
         WHERE site_pages.state = 'queued' AND (excluded.depth < site_pages.depth OR excluded.priority < site_pages.priority)"
    );
    let statements = [count, insert].into_iter().filter(|_| !rows.is_empty());
    statements.map(|statement| sql(statement).text(site_id).texts(rows.iter().map(String::as_str))).collect()
}

impl Store {
    /// Starts a crawl, or returns the equal one that is running or fresh. Returns `None` if the caller has too many.
    pub async fn open_site_crawl(&self, new: &NewSiteCrawl<'_>) -> Result<Option<SiteCrawlRow>, Error> {
        let urls: Vec<_> = new.urls.iter().map(|url| QueuedUrl { url: url.clone(), depth: 0, priority: 0 }).collect();
        let [insert, select] = self.insert_or_select(new);
        let mut statements = vec![self.end_idle_crawls(), insert];
        statements.extend(enqueue(new.site_id, &urls));
        statements.push(select);
        let rows = self.database.transaction(&format!("site crawls of {}", new.caller), statements).await?.pop();
        Ok(self.database.decode(rows.unwrap_or_default(), SiteCrawlRow::from_row)?.pop())
    }

    /// Adds the URLs that the frontier does not have yet.
    pub async fn queue_urls(&self, crawl: &SiteCrawlRow, urls: &[QueuedUrl]) -> Result<(), Error> {
        for urls in urls.chunks(BATCH) {
            let statements = [vec![self.advance(crawl.number)], enqueue(&crawl.site_id, urls)].concat();
            self.database.transaction_transient(statements).await?;
        }
        Ok(())
    }

    /// Claims up to `count` more URLs for the worker that holds the lease `holder` and is fetching `in_flight`.
    /// Returns `None` if the crawl no longer exists.
    ///
    /// All workers together claim no more URLs than the crawl may still read. With `exact_depths`, a URL waits while a
    /// page that could show a shorter path to it is being fetched.
    pub async fn claim_urls(
        &self,
        crawl: i64,
        holder: &str,
        in_flight: &[i64],
        count: usize,
        exact_depths: bool,
    ) -> Result<Option<Claim>, Error> {
        const CLAIMED: &str = "site_pages WHERE crawl = $1 AND state = 'claimed'";
        let lock = sql(format!(
            "UPDATE site_crawls SET max_pages = max_pages WHERE number = $1 RETURNING {COLUMNS}, \
             (SELECT CAST(coalesce(sum(result_bytes + index_bytes), 0) AS bigint) FROM site_crawls \
                WHERE status = 'RUNNING') AS running_bytes"
        ));
        // A worker's own claim is lost if its connection broke before the reply.
        let release = sql(format!(
            "UPDATE site_pages SET state = 'queued' WHERE crawl = $1 AND state = 'claimed' AND CASE WHEN holder = $2 \
                THEN CAST(id AS text) NOT IN (SELECT value FROM unnest($3) AS value) \
                ELSE NOT EXISTS (SELECT 1 FROM leases WHERE name = site_pages.holder AND {IS_HELD}) END"
        ));
        let claim = sql(format!(
            "UPDATE site_pages SET state = 'claimed', holder = $2, claims = claims + 1 WHERE id IN (SELECT id FROM \
                (SELECT id, depth, row_number() OVER (ORDER BY priority, id) AS place, min(depth) OVER () AS least_depth \
                 FROM (SELECT id, depth, priority FROM site_pages WHERE crawl = $1 AND state = 'queued' \
                    ORDER BY priority, id LIMIT $3) AS head) AS ranked \
             WHERE place + (SELECT count(*) FROM {CLAIMED}) \
                <= (SELECT max_pages - pages_read FROM site_crawls WHERE number = $1 AND status = 'RUNNING') \
             AND ($4 = 0 OR depth <= least_depth + 1 AND NOT EXISTS (SELECT 1 FROM {CLAIMED} AND depth + 1 < ranked.depth))) \
             RETURNING id, url, depth, claims"
        ));
        let in_flight: Vec<String> = in_flight.iter().map(i64::to_string).collect();
        let statements = vec![
            lock.integer(crawl),
            release.integer(crawl).text(holder).texts(in_flight.iter().map(String::as_str)),
            claim.integer(crawl).text(holder).integer(count as i64).integer(i64::from(exact_depths)),
        ];
        let mut rows = self.database.transaction_transient(statements).await?;
        let mut urls = self.database.decode(rows.remove(2), |row| {
            let (depth, claims) =
                (row.integer("depth")?.unwrap_or_default(), row.integer("claims")?.unwrap_or_default());
            Ok(ClaimedUrl { id: row.get("id")?, url: row.get("url")?, depth, claims })
        })?;
        urls.sort_by_key(|url| url.id);
        let read = |row: &Row| Ok((SiteCrawlRow::from_row(row)?, row.get::<i64>("running_bytes")?));
        let state = self.database.decode(rows.remove(0), read)?.pop();
        Ok(state.map(|(crawl, bytes)| Claim { crawl, urls, is_store_full: bytes >= self.max_bytes / 10 * 9 }))
    }
}
