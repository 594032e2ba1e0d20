//! Starts, resumes, reads and cancels site crawls.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::{DateTime, Utc};
use hermes_store::{CrawlEnd, NewSiteCrawl, SiteCrawlRow, SitePage, Store};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::page::PageFetcher;
use super::request::{SiteRequest, Start, path_regex};
use super::search::{SiteSearch, search};
use super::worker::Worker;
use crate::hosts::SlotLimits;
use crate::map::Mapper;
use crate::types::{
    Failure, FailureKind, ScrapeOptions, WaitPolicy, echo, is_id, new_id, normalised, parse_url, sha256_hex,
};

const MAX_RUNNING_PER_CALLER: u32 = 5;
/// How often a server looks for running crawls that it has no worker for. A worker retries the store this often too.
const RESUME_INTERVAL: Duration = Duration::from_secs(2);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// The status of a site crawl.
#[derive(Clone, Debug)]
pub enum SiteStatus {
    /// It has not ended yet.
    Running,
    /// Every page in scope was tried.
    Success,
    /// It stopped early, and a warning says why.
    Partial,
    /// Its caller cancelled it.
    Cancelled,
    /// Its start page failed.
    Failed(Failure),
}

impl SiteStatus {
    /// Returns the `status` of a result.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Running => "RUNNING",
            Self::Success => "SUCCESS",
            Self::Partial => "PARTIAL",
            Self::Cancelled => "CANCELLED",
            Self::Failed(failure) => failure.kind.status(),
        }
    }
}

/// The state of a site crawl at one moment.
#[derive(Clone, Debug)]
pub struct SiteCrawl {
    /// Its id.
    pub site_id: String,
    /// Its status.
    pub status: SiteStatus,
    /// The number of distinct pages that were read.
    pub pages_read: usize,
    /// The number of URLs that failed.
    pub pages_failed: usize,
    /// The number of URLs that were found and have not been tried yet.
    pub pages_queued: usize,
    /// Why it stopped early, and what it could not read.
    pub warnings: Vec<String>,
    /// Whether it ended by running out of pages or by reaching `max_pages`, and not by an error.
    pub is_complete: bool,
    /// The label of its request.
    pub label: String,
    /// The URL of the folder that it stays in, once its start page has been read.
    pub root: Option<String>,
    /// When it and its pages stop being readable.
    pub expires_at: DateTime<Utc>,
    row: SiteCrawlRow,
}

pub(crate) struct SiteCrawlsConfig {
    pub slots: SlotLimits,
    pub max_pages: usize,
    pub cache_ttl: Duration,
    pub result_ttl: Duration,
}

pub(crate) struct SiteCrawls {
    config: SiteCrawlsConfig,
    store: Store,
    mapper: Arc<Mapper>,
    background_slots: Arc<Semaphore>,
    /// This process's worker for each crawl. It is `None` after shutdown.
    workers: Mutex<Option<HashMap<i64, JoinHandle<()>>>>,
}

impl SiteCrawls {
    pub fn new(config: SiteCrawlsConfig, store: Store, mapper: Arc<Mapper>) -> Self {
        let background_slots = Arc::new(Semaphore::new(background_slots(config.slots)));
        Self { config, store, mapper, background_slots, workers: Mutex::new(Some(HashMap::new())) }
    }

    pub fn max_pages(&self) -> usize {
        self.config.max_pages
    }

    /// Starts a crawl, or returns the caller's equal one that is running or fresh.
    pub async fn start(&self, mut request: SiteRequest) -> Result<SiteCrawl, Failure> {
        let invalid = |cause: String| Failure::new(FailureKind::InvalidUrl, cause);
        if let Some(error) =
            request.include.iter().chain(&request.exclude).find_map(|pattern| path_regex(pattern).err())
        {
            return Err(invalid(format!("a path pattern is not valid: {error}")));
        }
        let urls = match &mut request.start {
            Start::Site(url) => {
                *url = normalised(&parse_url(url)?);
                request.max_pages = request.max_pages.clamp(1, self.config.max_pages);
                vec![url.clone()]
            }
            Start::List(urls) if urls.len() > self.config.max_pages => {
                return Err(invalid(format!("the list has more than {} URLs (MAX_SITE_PAGES)", self.config.max_pages)));
            }
            // The frontier holds the list, so the stored request does not. An invalid URL may contain a password.
            Start::List(urls) => {
                request.max_pages = urls.len().max(1);
                let storable = |url: String| match parse_url(&url) {
                    Ok(_) => url,
                    Err(_) if parse_url(&echo(&url)).is_ok() => format!("invalid:{}", echo(&url)),
                    Err(_) => echo(&url),
                };
                std::mem::take(urls).into_iter().map(storable).collect()
            }
        };
        let is_site = !request.is_list();
        request.page = ScrapeOptions { is_site_page: is_site, ..request.page };
        let max_age = if request.accepts_stale { self.config.result_ttl } else { self.config.cache_ttl };
        let to_json = |request: &SiteRequest| serde_json::to_string(request).expect("a request is plain data");
        let unforced =
            SiteRequest { page: ScrapeOptions { force_refresh: false, ..request.page.clone() }, ..request.clone() };
        let request_key = sha256_hex(&format!("{}\n{}", to_json(&unforced), urls.join("\n")));
        let new = NewSiteCrawl {
            site_id: &new_id("site"),
            caller: &request.page.caller,
            request_key: &request_key,
            request: &to_json(&request),
            is_command: request.is_command,
            is_forced: request.page.force_refresh,
            max_pages: request.max_pages as u64,
            urls: &urls,
            max_age: request.page.max_age.map_or(max_age, |limit| limit.min(max_age)),
            max_running: MAX_RUNNING_PER_CALLER,
        };
        let Some(row) = self.store.open_site_crawl(&new).await? else {
            let cause =
                format!("{MAX_RUNNING_PER_CALLER} site crawls of this caller are running. Wait for one, or cancel one");
            return Err(Failure::new(FailureKind::Busy, cause));
        };
        self.ensure_worker(&row);
        self.describe(row, request.label).await
    }

    pub async fn get(&self, site_id: &str, caller: &str) -> Result<SiteCrawl, Failure> {
        let row = self.row(site_id, caller).await?;
        let label = load_request(&self.store, row.number).await?.map(|request| request.label);
        self.describe(row, label.unwrap_or_default()).await
    }

    /// Waits at most `wait` for the crawl to end, and calls `progress` whenever it has finished more pages.
    pub async fn wait(
        &self,
        mut crawl: SiteCrawl,
        wait: Duration,
        progress: impl Fn(&SiteCrawl),
    ) -> Result<SiteCrawl, Failure> {
        let deadline = Instant::now() + wait;
        while crawl.row.is_running() && Instant::now() < deadline {
            sleep(PROGRESS_INTERVAL).await;
            let finished = crawl.pages_read + crawl.pages_failed;
            let row = self.row(&crawl.site_id, &crawl.row.caller).await?;
            crawl = self.describe(row, crawl.label).await?;
            if crawl.pages_read + crawl.pages_failed > finished {
                progress(&crawl);
            }
        }
        Ok(crawl)
    }

    pub async fn pages(&self, crawl: &SiteCrawl, offset: usize, limit: usize) -> Result<Vec<SitePage>, Failure> {
        // Pages that finished after `crawl` was read are left out, so that the list agrees with the counts.
        let limit = limit.min((crawl.pages_read + crawl.pages_failed).saturating_sub(offset));
        Ok(self.store.site_pages(crawl.row.number, offset as u64, limit as u32).await?)
    }

    pub async fn search(&self, crawl: &SiteCrawl, query: &str, max_chars: usize) -> Result<SiteSearch, Failure> {
        search(&self.store, &self.mapper.scraper.results, &self.mapper.extractor, &crawl.row, query, max_chars).await
    }

    /// Cancels a crawl. One that has already ended keeps its status.
    pub async fn cancel(&self, site_id: &str, caller: &str) -> Result<SiteCrawl, Failure> {
        let number = self.row(site_id, caller).await?.number;
        self.store.end_site_crawl(number, &CrawlEnd { status: "CANCELLED", warning: None, is_reusable: false }).await?;
        if let Some(worker) = self.workers.lock().unwrap().as_mut().and_then(|workers| workers.remove(&number)) {
            worker.abort();
        }
        self.get(site_id, caller).await
    }

    /// Works on every running crawl in the store, including those that other processes began.
    pub async fn resume_periodically(&self) -> Infallible {
        loop {
            // The store logs its own failures, and the next round tries again.
            self.store.running_site_crawls().await.unwrap_or_default().iter().for_each(|row| self.ensure_worker(row));
            sleep(RESUME_INTERVAL).await;
        }
    }

    /// Stops this process's workers. Their crawls stay running, for the next process.
    pub async fn shut_down(&self) {
        let workers = self.workers.lock().unwrap().take().unwrap_or_default();
        workers.values().for_each(JoinHandle::abort);
        futures_util::future::join_all(workers.into_values()).await;
    }

    fn ensure_worker(&self, row: &SiteCrawlRow) {
        let mut workers = self.workers.lock().unwrap();
        let Some(workers) = workers.as_mut().filter(|_| row.is_running()) else { return };
        workers.retain(|_, worker| !worker.is_finished());
        workers.entry(row.number).or_insert_with(|| {
            let (store, mapper, slots) = (self.store.clone(), self.mapper.clone(), self.background_slots.clone());
            let (row, limits) = (row.clone(), self.config.slots);
            tokio::spawn(async move {
                while let Err(error) = Box::pin(work(&store, &mapper, &slots, &row, limits)).await {
                    tracing::debug!(%error, "a site crawl is waiting for the store");
                    sleep(RESUME_INTERVAL).await;
                }
            })
        });
    }

    async fn row(&self, site_id: &str, caller: &str) -> Result<SiteCrawlRow, Failure> {
        let row = if is_id(site_id) { self.store.site_crawl(site_id, caller).await? } else { None };
        row.ok_or_else(|| Failure::new(FailureKind::SiteNotFound, "no stored site crawl has this id"))
    }

    async fn describe(&self, row: SiteCrawlRow, label: String) -> Result<SiteCrawl, Failure> {
        let status = match row.status.as_str() {
            "RUNNING" => SiteStatus::Running,
            "SUCCESS" => SiteStatus::Success,
            "CANCELLED" => SiteStatus::Cancelled,
            "FAILED" => SiteStatus::Failed(self.start_page_failure(&row).await?),
            _ => SiteStatus::Partial,
        };
        Ok(SiteCrawl {
            site_id: row.site_id.clone(),
            status,
            pages_read: row.pages_read as usize,
            pages_failed: row.pages_failed as usize,
            pages_queued: row.pages_queued as usize,
            warnings: row.warnings.clone(),
            is_complete: row.is_reusable,
            label,
            root: row.root.clone(),
            expires_at: row.expires_at,
            row,
        })
    }

    async fn start_page_failure(&self, row: &SiteCrawlRow) -> Result<Failure, Failure> {
        let job_id = self.store.site_pages(row.number, 0, 1).await?.pop().map(|page| page.job_id).unwrap_or_default();
        let failure = self.mapper.scraper.results.job(&job_id, &row.caller).await.ok().and_then(|job| job.result.err());
        Ok(failure.unwrap_or_else(|| Failure::new(FailureKind::StoreUnavailable, "the start page could not be stored")))
    }
}

/// One global slot is left for single calls.
fn background_slots(limits: SlotLimits) -> usize {
    (limits.global - 1).max(1)
}

/// Returns `None` if the crawl is gone, or if a newer release wrote a request that this one cannot read.
async fn load_request(store: &Store, crawl: i64) -> Result<Option<SiteRequest>, hermes_store::Error> {
    Ok(store.site_crawl_request(crawl).await?.and_then(|json| serde_json::from_str(&json).ok()))
}

async fn work(
    store: &Store,
    mapper: &Mapper,
    slots: &Arc<Semaphore>,
    row: &SiteCrawlRow,
    limits: SlotLimits,
) -> Result<(), hermes_store::Error> {
    let Some(request) = load_request(store, row.number).await? else { return Ok(()) };
    let per_crawl = if request.is_list() { usize::MAX } else { limits.crawl_per_host() };
    let fetcher = PageFetcher {
        reader: mapper.reader(row.caller.clone(), WaitPolicy::Background),
        scraper: mapper.scraper.clone(),
        store: store.clone(),
        background_slots: slots.clone(),
        request,
    };
    Worker::new(fetcher, row.clone()).run(per_crawl.min(background_slots(limits))).await
}
