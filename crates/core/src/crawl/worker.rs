//! Advances one site crawl in this process: claims URLs, fetches them concurrently, and commits each result.
//!
//! The worker keeps nothing that the store does not have. If it stops for any reason, its lease expires and its claimed
//! URLs are queued again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hermes_store::{Claim, ClaimedUrl, CrawlEnd, Error, Finish, ReadPage, SiteCrawlRow, SitePage, Store};
use tokio::task::{self, JoinSet};
use url::Url;

use super::duplicates::{self, Verdict};
use super::page::{Fetch, FetchedPage, PageFetcher};
use super::priority::{self, Priorities};
use super::request::SiteRequest;
use super::scope::Scope;
use crate::detect::is_action_url;
use crate::map::{Guess, Sitemaps, guess_kind};
use crate::types::{Failure, host_of, new_id};

/// How often a waiting worker looks for new URLs from other replicas, and for a cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(400);
/// After this many retriable failures in a row, the site is taken to be down.
const MAX_FAILURES_IN_A_ROW: u32 = 20;
const MAX_SITEMAPS: usize = 200;
const PARTIAL_PAGES: &str =
    "Some pages were read only in part. Each has the status PARTIAL, and its own result says why";
const ACTION_LINKS: &str = "The crawl is signed in, so it did not follow links that may act on the account, such as those \
    that say cancel, delete or buy. Harmless pages with such names are missing too";

pub(super) struct Worker {
    store: Store,
    fetcher: Arc<PageFetcher>,
    /// The name of the lease that its claims refer to.
    holder: String,
    /// The crawl's state at the last claim.
    crawl: SiteCrawlRow,
    scope: Option<Arc<Scope>>,
    priorities: Priorities,
    failures_in_a_row: u32,
}

impl Worker {
    pub fn new(fetcher: PageFetcher, crawl: SiteCrawlRow) -> Self {
        let (store, priorities) = (fetcher.store.clone(), Priorities::new(&fetcher.request));
        Self {
            store,
            fetcher: Arc::new(fetcher),
            holder: new_id("worker"),
            crawl,
            scope: None,
            priorities,
            failures_in_a_row: 0,
        }
    }

    /// Runs until the crawl ends or the store fails, with at most `concurrency` URLs claimed.
    pub async fn run(mut self, concurrency: usize) -> Result<(), Error> {
        let _lease = self.store.lease(&self.holder, 1).await?;
        let (mut fetches, mut sitemaps) = (JoinSet::new(), JoinSet::new());
        let mut in_flight: HashMap<task::Id, ClaimedUrl> = HashMap::new();
        loop {
            let ids: Vec<i64> = in_flight.values().map(|url| url.id).collect();
            let exact_depths = self.fetcher.request.max_depth.is_some();
            let claim =
                self.store.claim_urls(self.crawl.number, &self.holder, &ids, concurrency - ids.len(), exact_depths);
            let Some(Claim { crawl, urls, is_store_full }) = claim.await?.filter(|claim| claim.crawl.is_running())
            else {
                return Ok(());
            };
            self.crawl = crawl;
            if let Some(end) = ending(&self.crawl, &self.fetcher.request, is_store_full) {
                return self.store.end_site_crawl(self.crawl.number, &end).await;
            }
            if let (None, Some(Ok(root))) = (&self.scope, self.crawl.root.as_deref().map(Url::parse)) {
                let scope = Arc::new(Scope::new(root, &self.fetcher.request));
                sitemaps.spawn(read_sitemaps(self.fetcher.clone(), self.crawl.clone(), scope.clone()));
                self.scope = Some(scope);
            }
            for url in urls {
                let (fetcher, scope, claimed) = (self.fetcher.clone(), self.scope.clone(), url.clone());
                in_flight.insert(fetches.spawn(async move { fetcher.fetch(&claimed, scope).await }).id(), url);
            }
            let mut done = tokio::select! {
                Some(done) = fetches.join_next_with_id() => Some(done),
                Some(read) = sitemaps.join_next() => {
                    read.map_err(|error| Error::Unavailable(error.to_string()))??;
                    None
                }
                () = tokio::time::sleep(POLL_INTERVAL) => None,
            };
            while let Some(result) = done {
                // After a panic the URL is no longer in flight, so the next claim queues it again.
                let id = result.as_ref().map_or_else(task::JoinError::id, |(id, _)| *id);
                if let (Some(url), Ok((_, fetch))) = (in_flight.remove(&id), result) {
                    self.commit(&url, fetch).await?;
                }
                done = fetches.try_join_next_with_id();
            }
        }
    }

    async fn commit(&mut self, url: &ClaimedUrl, fetch: Fetch) -> Result<(), Error> {
        let finish = match &fetch {
            Fetch::Page(page) => return self.commit_page(url, page).await,
            Fetch::Failed(page, failure) => return self.commit_failure(url, page, failure).await,
            Fetch::OutOfScope => Finish::Merged,
            Fetch::NotAPage => Finish::Skipped,
        };
        self.store.finish_url(&self.crawl, &self.holder, url.id, &finish, &[]).await.map(drop)
    }

    async fn commit_page(&mut self, url: &ClaimedUrl, page: &FetchedPage) -> Result<(), Error> {
        let (request, depth) = (&self.fetcher.request, url.depth + 1);
        self.failures_in_a_row = 0;
        let follows_links = request.max_depth.is_none_or(|max_depth| depth <= max_depth);
        let mut links = match follows_links {
            true => self.priorities.for_links(&page.links, depth, self.crawl.pages_queued),
            false => Vec::new(),
        };
        if follows_links && page.has_more_links {
            let warning = format!("{:.200} has too many links, so some were not followed", page.entry.url);
            self.store.mark_site_crawl_incomplete(self.crawl.number, warning).await?;
        }
        let is_partial = page.entry.status == "PARTIAL";
        for (applies, warning) in [(is_partial, PARTIAL_PAGES), (follows_links && page.has_action_links, ACTION_LINKS)]
        {
            if applies && !self.crawl.warnings.iter().any(|known| known == warning) {
                self.store.warn_site_crawl(self.crawl.number, warning.to_owned()).await?;
            }
        }
        let uses_sitemaps = request.use_sitemaps && request.max_depth.is_none();
        let start = page.start.as_ref().map(|(root, sitemaps)| (root.as_str(), uses_sitemaps.then_some(&sitemaps[..])));
        loop {
            let read = ReadPage { page: &page.entry, keys: page.keys.as_ref(), parts: &page.terms, start };
            let finish = match &page.keys {
                None => Finish::Read(read),
                Some(keys) => {
                    match duplicates::compare(&page.entry, keys, &self.store.similar_pages(&self.crawl, keys).await?) {
                        Verdict::New => Finish::Read(read),
                        Verdict::Duplicate => Finish::Merged,
                        Verdict::Replaces(position) => Finish::Replaces(position, read),
                    }
                }
            };
            if self.store.finish_url(&self.crawl, &self.holder, url.id, &finish, &std::mem::take(&mut links)).await? {
                return Ok(());
            }
            // Either a related page was listed meanwhile, or the claim is lost and nothing is left to do.
            match self.store.site_crawl(&self.crawl.site_id, &self.crawl.caller).await? {
                Some(crawl) if crawl.pages_read > self.crawl.pages_read => self.crawl = crawl,
                _ => return Ok(()),
            }
        }
    }

    async fn commit_failure(&mut self, url: &ClaimedUrl, page: &SitePage, failure: &Failure) -> Result<(), Error> {
        if !self.store.finish_url(&self.crawl, &self.holder, url.id, &Finish::Failed(page), &[]).await? {
            return Ok(());
        }
        let is_site = !self.fetcher.request.is_list();
        self.failures_in_a_row = if is_site && failure.retriable() { self.failures_in_a_row + 1 } else { 0 };
        let end = if is_site && self.scope.is_none() {
            START_PAGE_FAILED
        } else if self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
            stopped_early(format!("{MAX_FAILURES_IN_A_ROW} pages in a row failed. The last error: {failure}"), false)
        } else if self.fetcher.is_fatal(page, failure).await {
            stopped_early(format!("of {} at {:.200}: {failure}", failure.kind.code(), page.url), false)
        } else {
            return Ok(());
        };
        self.store.end_site_crawl(self.crawl.number, &end).await
    }
}

const START_PAGE_FAILED: CrawlEnd = CrawlEnd { status: "FAILED", warning: None, is_reusable: false };

fn stopped_early(reason: String, is_reusable: bool) -> CrawlEnd {
    CrawlEnd { status: "PARTIAL", warning: Some(format!("The crawl stopped early because {reason}")), is_reusable }
}

/// Returns how the crawl ends, if it has nothing left to do or has reached a limit.
fn ending(crawl: &SiteCrawlRow, request: &SiteRequest, is_store_full: bool) -> Option<CrawlEnd> {
    let fetches = crawl.pages_read + crawl.pages_failed + crawl.pages_merged;
    if crawl.pages_queued == 0 {
        let status = if crawl.is_incomplete { "PARTIAL" } else { "SUCCESS" };
        // The start page's failure is committed before the crawl is ended, and the process may have stopped in between.
        let end = match crawl.root.is_none() && !request.is_list() {
            true => START_PAGE_FAILED,
            false => CrawlEnd { status, warning: None, is_reusable: !crawl.is_incomplete },
        };
        crawl.sitemaps.is_none().then_some(end)
    } else if crawl.pages_read >= request.max_pages as u64 {
        let reason = "it reached max_pages. Raise that, or narrow the crawl with include and exclude";
        Some(stopped_early(reason.to_owned(), true))
    } else if fetches >= request.max_fetches() {
        Some(stopped_early(format!("most of the {fetches} URLs that it fetched were errors or duplicates"), true))
    } else if is_store_full {
        Some(stopped_early("the store is full. The operator can raise MAX_STORE_BYTES".to_owned(), false))
    } else {
        None
    }
}

/// Queues the pages of the site's sitemaps, unless another worker does so first.
async fn read_sitemaps(fetcher: Arc<PageFetcher>, crawl: SiteCrawlRow, scope: Arc<Scope>) -> Result<(), Error> {
    let PageFetcher { store, request, reader, .. } = &*fetcher;
    let _lease = store.lease(&format!("sitemaps:{}", crawl.site_id), 1).await?;
    let Some(linked) = store.site_crawl(&crawl.site_id, &crawl.caller).await?.and_then(|crawl| crawl.sitemaps) else {
        return Ok(());
    };
    let rule = store.rule_for(host_of(&scope.root)).await?;
    let is_signed_in = request.page.session_id.is_some() || rule.is_some_and(|rule| rule.default_session_id.is_some());
    let mut sitemaps = Sitemaps::for_crawl(reader.clone(), &scope.root, scope.folder(), &linked, MAX_SITEMAPS).await;
    let mut room = request.max_fetches() as usize + 1;
    while room > 0
        && let Some(listed) = sitemaps.next_pages().await
    {
        let scope = scope.clone();
        let choose = move || {
            let is_wanted = |url: &Url| guess_kind(url) != Guess::File && !(is_signed_in && is_action_url(url));
            let urls = listed.into_iter().filter_map(|page| scope.admit(&page.url)).filter(is_wanted);
            let mut urls: Vec<_> = urls.map(priority::for_sitemap).collect();
            urls.sort_by_key(|url| url.priority);
            urls.truncate(room);
            urls
        };
        let urls = reader.extractor.run(choose).await.map_err(|failure| Error::Unavailable(failure.cause))?;
        room -= urls.len();
        store.queue_urls(&crawl, &urls).await?;
    }
    let is_incomplete = room == 0 || sitemaps.is_incomplete();
    if is_incomplete && sitemaps.warnings.is_empty() {
        sitemaps.warnings.push("The site's sitemaps are too large, so some were not read".to_owned());
    }
    store.finish_sitemaps(crawl.number, &sitemaps.warnings, is_incomplete).await
}
