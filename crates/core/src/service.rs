//! The crawler: builds its parts from the settings, and delegates each operation to one of them.

mod config;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hermes_fetch::browser::Browsers;
use hermes_fetch::{Guard, HttpClient};
use hermes_markdown::search::Piece;
use hermes_store::{LoginRow, SessionRow, SitePage, Store};
use tokio::time::Instant;

pub use self::config::Config;
use crate::crawl::{SiteCrawl, SiteCrawls, SiteCrawlsConfig, SiteRequest, SiteSearch};
use crate::extract::Extractor;
use crate::fetcher::{Fetcher, StyleSheets};
use crate::hosts::{Hosts, HostsConfig};
use crate::login::{LoginWindow, Logins, Repeat};
use crate::map::{MapOptions, Mapper, SiteMap};
use crate::results::{NamedSection, ResultFile, Results, ResultsConfig, Text, View, Viewer};
use crate::scrape::{Planner, Scraper, SingleFlight, concurrently};
use crate::sessions::{Export, Sessions};
use crate::types::{Failure, Observer, Outcome, ScrapeOptions, ScrapedPage, WaitPolicy};

/// How busy the crawler is now.
pub struct Load {
    /// The number of requests that are waiting for a slot.
    pub queued: usize,
    /// The number of open browser pages.
    pub pages: usize,
    /// How often a browser has been replaced.
    pub browser_restarts: u64,
}

/// The service behind the tools and the commands. Clones share everything.
#[derive(Clone)]
pub struct Crawler(Arc<Parts>);

struct Parts {
    guard: Guard,
    browsers: Browsers,
    store: Store,
    hosts: Arc<Hosts>,
    results: Arc<Results>,
    sessions: Arc<Sessions>,
    scraper: Arc<Scraper>,
    viewer: Viewer,
    logins: Logins,
    mapper: Arc<Mapper>,
    site_crawls: SiteCrawls,
    sweep_period: Duration,
}

impl Crawler {
    /// Makes a crawler. This is quick: the store, the root certificates and the browser start when they are first needed.
    pub fn new(config: Config, observer: Observer) -> Result<Self, hermes_store::Error> {
        let Config { slots, cooldowns, timeouts, limits, cache_ttl, max_inline_bytes, .. } = config;
        let (observer, sites, result_ttl) = (Arc::new(observer), Arc::new(config.sites), config.store.result_ttl);
        let locale = config.browser.locale.clone();
        let guard = Guard::new(config.guard);
        let store = Store::new(config.store.clone())?;
        let http = HttpClient::new(guard.clone(), locale.clone());
        let browsers = Browsers::new(config.browser, guard.clone());

        let extractor = Arc::new(Extractor::new(limits, config.worker, Extractor::default_jobs()));
        let hosts_config = HostsConfig { slots, cooldowns, http_timeout: timeouts.http };
        let hosts = Arc::new(Hosts::new(hosts_config, store.clone(), http.clone(), sites.clone(), observer.clone()));
        let results =
            Arc::new(Results::new(ResultsConfig { cache_ttl, result_ttl, max_inline_bytes, limits }, store.clone()));
        let sessions = Arc::new(Sessions::new(&config.sessions, store.clone(), &config.store.data_dir));
        let scraper = Arc::new(Scraper {
            planner: Planner {
                store: store.clone(),
                sessions: sessions.clone(),
                locale,
                allows_session_actions: config.sessions.allows_actions,
                signed_in_domains: Default::default(),
            },
            single_flight: SingleFlight::default(),
            hosts: hosts.clone(),
            fetcher: Fetcher {
                http,
                browsers: browsers.clone(),
                hosts: hosts.clone(),
                sessions: sessions.clone(),
                extractor: extractor.clone(),
                sites: sites.clone(),
                observer: observer.clone(),
                timeouts,
                style_sheets: StyleSheets::default(),
                ignores_shell_proxy: config.ignores_shell_proxy,
            },
            extractor: extractor.clone(),
            results: results.clone(),
            store: store.clone(),
            observer,
            respects_robots: config.respect_robots,
            max_wait: slots.wait,
        });
        let logins = Logins {
            store: store.clone(),
            browsers: browsers.clone(),
            sessions: sessions.clone(),
            sites: sites.clone(),
            max_open: config.sessions.max_open_logins,
        };
        let mapper =
            Arc::new(Mapper { hosts: hosts.clone(), extractor: extractor.clone(), scraper: scraper.clone(), sites });
        let crawls_config = SiteCrawlsConfig { slots, max_pages: config.max_site_pages, cache_ttl, result_ttl };
        let site_crawls = SiteCrawls::new(crawls_config, store.clone(), mapper.clone());
        let viewer = Viewer { extractor, max_inline_bytes };
        let sweep_period = result_ttl.min(Duration::from_secs(60));
        let parts = Parts {
            guard,
            browsers,
            store,
            hosts,
            results,
            sessions,
            scraper,
            viewer,
            logins,
            mapper,
            site_crawls,
            sweep_period,
        };
        Ok(Self(Arc::new(parts)))
    }

    /// Turns a URL into a document within `options.timeout`. Dropping the future cancels the call.
    pub async fn crawl(&self, url: &str, options: &ScrapeOptions) -> Outcome {
        self.0.scraper.scrape(url, options, Instant::now() + options.timeout, WaitPolicy::Limited).await
    }

    /// Scrapes `urls` concurrently within one `options.timeout`, and returns their outcomes in order. `progress` is called
    /// with the number that are done.
    pub async fn crawl_all(&self, urls: &[String], options: &ScrapeOptions, progress: impl Fn(usize)) -> Vec<Outcome> {
        let deadline = Instant::now() + options.timeout;
        let mut calls = Vec::new();
        for url in urls {
            calls.push(self.0.scraper.scrape(url, options, deadline, WaitPolicy::UntilDeadline));
        }
        concurrently(calls, progress).await
    }

    /// Scrapes one of many URLs that the caller submits a few at a time. Like an item of a batch, it waits for its slots
    /// until its deadline.
    pub async fn crawl_queued(&self, url: &str, options: &ScrapeOptions) -> Outcome {
        self.0.scraper.scrape(url, options, Instant::now() + options.timeout, WaitPolicy::UntilDeadline).await
    }

    /// Lists the pages of `url`'s site that its robots.txt allows. Dropping the future cancels the call.
    pub async fn map_site(&self, url: &str, options: &MapOptions) -> Result<SiteMap, Failure> {
        self.0.mapper.map_site(url, options).await
    }

    /// Starts a site crawl in the background, or returns the caller's equal one that is running or fresh.
    pub async fn start_site_crawl(&self, request: SiteRequest) -> Result<SiteCrawl, Failure> {
        self.0.site_crawls.start(request).await
    }

    /// The current state of one of the caller's site crawls.
    pub async fn site_crawl(&self, site_id: &str, caller: &str) -> Result<SiteCrawl, Failure> {
        self.0.site_crawls.get(site_id, caller).await
    }

    /// Waits at most `wait` for a site crawl to end, and calls `progress` whenever it has finished more pages.
    pub async fn wait_for_site_crawl(
        &self,
        crawl: SiteCrawl,
        wait: Duration,
        progress: impl Fn(&SiteCrawl),
    ) -> Result<SiteCrawl, Failure> {
        self.0.site_crawls.wait(crawl, wait, progress).await
    }

    /// Up to `limit` of a site crawl's pages and failures from `offset`, in the order in which they finished.
    pub async fn site_pages(&self, crawl: &SiteCrawl, offset: usize, limit: usize) -> Result<Vec<SitePage>, Failure> {
        self.0.site_crawls.pages(crawl, offset, limit).await
    }

    /// The passages of a site crawl's pages that best answer `query`.
    pub async fn search_site(&self, crawl: &SiteCrawl, query: &str, max_chars: usize) -> Result<SiteSearch, Failure> {
        self.0.site_crawls.search(crawl, query, max_chars).await
    }

    /// Cancels a site crawl, and returns its state. A crawl that had already ended keeps its status.
    pub async fn cancel_site_crawl(&self, site_id: &str, caller: &str) -> Result<SiteCrawl, Failure> {
        self.0.site_crawls.cancel(site_id, caller).await
    }

    /// The most pages in one site crawl.
    pub fn max_site_pages(&self) -> usize {
        self.0.site_crawls.max_pages()
    }

    /// Works on every running site crawl in the store, for as long as this is polled.
    pub async fn resume_site_crawls(&self) -> Infallible {
        self.0.site_crawls.resume_periodically().await
    }

    /// One of the caller's jobs.
    pub async fn job(&self, job_id: &str, caller: &str) -> Result<Outcome, Failure> {
        self.0.results.job(job_id, caller).await
    }

    /// A job's document, or one of its saved images.
    pub async fn job_file(&self, job_id: &str, name: &str, caller: &str) -> Result<ResultFile, Failure> {
        self.0.results.job_file(job_id, name, caller).await
    }

    /// The part of a document that an answer shows.
    pub async fn show(&self, document: &Arc<str>, view: &View) -> Result<Text, Failure> {
        self.0.viewer.show(document, view).await
    }

    /// The same for a page, together with the section that the fragment of `url` names.
    pub async fn show_page(
        &self,
        page: &ScrapedPage,
        url: &str,
        view: &View,
    ) -> Result<(Text, Option<NamedSection>), Failure> {
        self.0.viewer.show_page(page, url, view).await
    }

    /// The section that the fragment of `url` names, without its text.
    pub async fn section(&self, page: &ScrapedPage, url: &str) -> Result<Option<NamedSection>, Failure> {
        self.0.viewer.section(page, url).await
    }

    /// The best passages of all the documents within one budget, with one `Text` for each document.
    pub async fn search(&self, documents: Vec<Arc<str>>, query: &str, max_chars: usize) -> Result<Vec<Text>, Failure> {
        self.0.viewer.search(documents, query, max_chars).await
    }

    /// The part of a document from `offset`, as much as one answer may hold.
    pub fn piece<'a>(&self, document: &'a str, offset: usize, max_chars: usize) -> Piece<'a> {
        self.0.viewer.piece(document, offset, max_chars)
    }

    /// Stores exported cookies as a session of `caller`.
    pub async fn import_session(&self, export: &Export, caller: &str) -> Result<SessionRow, Failure> {
        self.0.sessions.import(export, caller).await
    }

    /// The caller's sessions that have not expired, oldest first.
    pub async fn sessions(&self, caller: &str) -> Result<Vec<SessionRow>, Failure> {
        Ok(self.0.store.sessions(caller).await?)
    }

    /// Deletes a session, and the results that were fetched with it. This needs no key.
    pub async fn end_session(&self, session_id: &str, caller: &str) -> Result<(), Failure> {
        self.0.sessions.end(session_id, caller).await
    }

    /// Begins a login to the site of `url`, and waits for its QR code.
    pub async fn begin_login(&self, url: &str, caller: &str, repeat: Repeat) -> Result<LoginRow, Failure> {
        self.0.logins.begin(url, caller, repeat).await
    }

    /// Opens `url` in a visible browser, in which the user can sign in or solve a captcha.
    pub async fn open_login_window(&self, url: &str) -> Result<LoginWindow, Failure> {
        self.0.logins.open_window(url).await
    }

    /// The current state of one of the caller's logins.
    pub async fn login(&self, login_id: &str, caller: &str) -> Result<LoginRow, Failure> {
        self.0.logins.get(login_id, caller).await
    }

    /// Waits at most `wait` until the login differs from `known`. A login that has ended is returned at once.
    pub async fn next_change(&self, known: LoginRow, wait: Duration) -> Result<LoginRow, Failure> {
        self.0.logins.next_change(known, wait).await
    }

    /// Cancels a login, and returns its state. A login that had already ended keeps its state.
    pub async fn cancel_login(&self, login_id: &str, caller: &str) -> Result<LoginRow, Failure> {
        self.0.logins.cancel(login_id, caller).await
    }

    /// The PNG of an open login's QR code, for anyone who knows its id.
    pub async fn login_qr_png(&self, login_id: &str) -> Result<Option<Vec<u8>>, Failure> {
        self.0.logins.qr_png(login_id).await
    }

    /// The store, for the commands that manage what is in it.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    /// The browser pool, for checking that a browser starts.
    pub fn browsers(&self) -> &Browsers {
        &self.0.browsers
    }

    /// The guard, for blocking the server's own port and for checking DNS.
    pub fn guard(&self) -> &Guard {
        &self.0.guard
    }

    /// How busy the crawler is now.
    pub fn load(&self) -> Load {
        let browsers = self.0.browsers.stats();
        Load { queued: self.0.hosts.queued(), pages: browsers.open_pages, browser_restarts: browsers.restarts }
    }

    /// Sweeps the store for as long as this is polled. It starts at once, since a stdio server may live only seconds.
    pub async fn sweep_periodically(&self) -> Infallible {
        loop {
            self.sweep().await;
            tokio::time::sleep(self.0.sweep_period).await;
        }
    }

    /// Removes what has expired from the store. A failure is only logged, since the next sweep does the same work.
    pub async fn sweep(&self) {
        if let Err(error) = self.0.store.sweep().await {
            tracing::warn!(%error, "the cleanup of the store failed");
        }
    }

    /// Stops the site crawls, ends the browser and closes the store.
    pub async fn shut_down(&self) {
        self.0.site_crawls.shut_down().await;
        tokio::join!(self.0.browsers.shut_down(), self.0.store.close());
    }
}
