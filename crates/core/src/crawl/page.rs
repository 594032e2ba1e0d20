//! Fetches one URL of a site crawl at the host's pace, and prepares what the worker commits.

use std::sync::Arc;

use hermes_markdown::search;
use hermes_store::{ClaimedUrl, PageKeys, SitePage, Store};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use super::duplicates;
use super::request::SiteRequest;
use super::scope::Scope;
use crate::map::{Guess, MAX_COOLDOWN_WAIT, Reader, Retries, guess_kind};
use crate::scrape::Scraper;
use crate::types::{
    Deadline, Failure, FailureKind, Outcome, ResultKey, ScrapedPage, WaitPolicy, host_of, is_same_site, parse_url,
};

/// A URL that has been claimed more often may be what crashes the process, so it is not fetched again.
const MAX_CLAIMS: u32 = 5;

/// The result of fetching one URL.
pub(super) enum Fetch {
    Page(Box<FetchedPage>),
    Failed(SitePage, Box<Failure>),
    /// It redirected out of scope.
    OutOfScope,
    /// It is a file with no text.
    NotAPage,
}

pub(super) struct FetchedPage {
    pub entry: SitePage,
    /// `None` in a list, whose pages are never merged.
    pub keys: Option<PageKeys>,
    pub terms: Vec<Vec<String>>,
    /// Its links that are in scope.
    pub links: Vec<Url>,
    pub has_more_links: bool,
    /// Whether it has links that are not followed because they may act on the account.
    pub has_action_links: bool,
    /// For the start page, the crawl's root and the sitemaps that the page links to.
    pub start: Option<(Url, Vec<String>)>,
}

/// Fetches the pages of one crawl.
pub(super) struct PageFetcher {
    pub request: SiteRequest,
    pub scraper: Arc<Scraper>,
    pub store: Store,
    pub reader: Reader,
    /// Limits the requests of all site crawls in this process, so that a global slot stays free for single calls.
    pub background_slots: Arc<Semaphore>,
}

impl PageFetcher {
    /// `scope` is `None` for the start page and in a list.
    pub async fn fetch(self: Arc<Self>, claimed: &ClaimedUrl, scope: Option<Arc<Scope>>) -> Fetch {
        let url = parse_url(&claimed.url).ok();
        let file = url.as_ref().filter(|url| scope.is_some() && guess_kind(url) == Guess::Unsure);
        if let Some(url) = file
            && self.reader.is_file(url).await
        {
            return Fetch::NotAPage;
        }
        let outcome = match claimed.claims {
            ..=MAX_CLAIMS => self.scrape_with_retries(&claimed.url, url.as_ref()).await,
            _ => {
                self.fail(
                    &claimed.url,
                    Failure::new(FailureKind::Internal, "every process that fetched this page stopped"),
                )
                .await
            }
        };
        let entry = SitePage {
            url: outcome.source_url.clone(),
            title: None,
            job_id: outcome.job_id.clone(),
            status: outcome.status().to_owned(),
            error_code: None,
        };
        // A page that could not be stored is still returned, with a warning.
        let may_be_unstored = outcome.result.is_ok() && !outcome.warnings.is_empty();
        let prepared = match outcome.result {
            Ok(_)
                if may_be_unstored
                    && !matches!(self.store.result(&entry.job_id, &self.request.page.caller).await, Ok(Some(_))) =>
            {
                Err(Failure::new(FailureKind::StoreUnavailable, "a page could not be stored"))
            }
            Ok(page) => {
                let (fetcher, entry) = (self.clone(), entry.clone());
                self.reader.extractor.run_sized(page.document.len(), move || fetcher.prepare(entry, &page, scope)).await
            }
            Err(failure) if failure.kind == FailureKind::Unsupported && scope.is_some() => Ok(Fetch::NotAPage),
            Err(failure) => Err(failure),
        };
        prepared.unwrap_or_else(|failure| {
            let (status, error_code) = (failure.kind.status().to_owned(), Some(failure.kind.code().to_owned()));
            Fetch::Failed(SitePage { status, error_code, ..entry }, Box::new(failure))
        })
    }

    async fn scrape_with_retries(&self, text: &str, url: Option<&Url>) -> Outcome {
        let mut retries = Retries::default();
        loop {
            let outcome = self.scrape(text, url).await;
            let Err(failure) = &outcome.result else { return outcome };
            if !retries.wait(failure).await {
                return outcome;
            }
        }
    }

    async fn scrape(&self, text: &str, url: Option<&Url>) -> Outcome {
        let mut _turn = None;
        if let Some(url) = url {
            // If robots.txt cannot be read, the scrape fails with the cause.
            let rules = if self.request.is_list() { None } else { self.reader.rules(url).await.ok() };
            let delay = rules.filter(|rules| rules.allow(url)).map(|rules| rules.crawl_delay);
            _turn = Some(self.reader.hosts.wait_turn(url, delay.unwrap_or_default()).await);
        }
        let _slot = self.background_slots.acquire().await;
        let options = &self.request.page;
        Box::pin(self.scraper.scrape(text, options, Instant::now() + options.timeout, WaitPolicy::Background)).await
    }

    async fn fail(&self, url: &str, failure: Failure) -> Outcome {
        let key = ResultKey { caller: self.request.page.caller.clone(), ..ResultKey::default() };
        let deadline = Deadline::fixed(Instant::now() + self.request.page.timeout);
        self.scraper.results.save_failure(url, &key, failure, &deadline).await
    }

    fn prepare(&self, mut entry: SitePage, page: &ScrapedPage, scope: Option<Arc<Scope>>) -> Fetch {
        entry.title = page.title.clone();
        let terms = search::index_terms(&page.document);
        let (Some(found), Ok(asked), Ok(landed)) =
            (&page.data.site_links, parse_url(&entry.url), Url::parse(&page.final_url))
        else {
            let page = FetchedPage {
                entry,
                keys: None,
                terms,
                links: Vec::new(),
                has_more_links: false,
                has_action_links: false,
                start: None,
            };
            return Fetch::Page(Box::new(page));
        };
        let links: Vec<Url> = found.urls.iter().filter_map(|link| link.parse().ok()).collect();
        let is_start = scope.is_none();
        let scope =
            scope.unwrap_or_else(|| Arc::new(Scope::new(Scope::root_for(&asked, &landed, &links), &self.request)));
        let Some(url) = (if is_start { scope.on_site(&landed) } else { scope.admit(&landed) }) else {
            return Fetch::OutOfScope;
        };
        let canonical = found.canonical.as_deref().and_then(|canonical| scope.on_site(&Url::parse(canonical).ok()?));
        entry.url = url.to_string();
        let keys = duplicates::keys(
            &page.document,
            &page.final_url,
            page.title.as_deref(),
            url.into(),
            canonical.map(String::from),
        );
        Fetch::Page(Box::new(FetchedPage {
            entry,
            keys: Some(keys),
            terms,
            links: links
                .iter()
                .filter(|link| guess_kind(link) != Guess::File)
                .filter_map(|link| scope.admit(link))
                .collect(),
            has_more_links: found.is_truncated,
            has_action_links: found.has_actions,
            start: is_start.then(|| (scope.root.clone(), found.sitemaps.clone())),
        }))
    }

    /// Whether a failure on this page would be repeated on all others, so that the crawl should stop.
    ///
    /// A link may redirect to another site, whose challenge or robots.txt says nothing about this one.
    pub async fn is_fatal(&self, page: &SitePage, failure: &Failure) -> bool {
        use FailureKind::*;
        let is_long = failure.retry_after_seconds > Some(MAX_COOLDOWN_WAIT.as_secs());
        match failure.kind {
            StoreUnavailable => true,
            _ if self.request.is_list() => false,
            SessionExpired | SessionNotFound | DecryptFailed => true,
            // This is a robots.txt that cannot be read, which forbids the whole site.
            RobotsDisallowed if failure.retry_after_seconds.is_some() => {
                let Ok(url) = parse_url(&page.url) else { return true };
                self.reader.rules(&url).await.is_err()
            }
            // A cooldown may apply to this URL only.
            Challenge | Cooldown | Refused | QrLoginWall if is_long => {
                let (Ok(url), Ok(active)) = (parse_url(&page.url), self.store.cooldowns().await) else { return true };
                // A site may show its challenge on another of its hosts.
                let is_ours = |host: &str| match failure.kind {
                    Challenge => parse_url(host).is_ok_and(|other| is_same_site(&other, &url)),
                    _ => host == host_of(&url),
                };
                active.iter().any(|cooldown| is_ours(&cooldown.host) && cooldown.url.is_none())
            }
            Challenge => true,
            _ => false,
        }
    }
}
