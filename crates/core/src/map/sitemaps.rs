//! Reads a site's sitemaps one at a time, within limits on requests and bytes.

use std::collections::{HashSet, VecDeque};

use hermes_fetch::Purpose;
use hermes_markdown::search;
use url::Url;

use super::location::in_parents;
use super::reader::{Reader, Response, stops_discovery};
use super::retries::Retries;
use super::sitemap;
use crate::hosts::{Fetched, Rules};
use crate::scrape::links::MAX_LINK_BYTES;
use crate::types::{Failure, FailureKind, echo};

/// The limit for one sitemap after decompression. It also limits the size of the entries that it expands to.
const MAX_FILE_BYTES: usize = 16 << 20;
/// The bytes that each allowed request adds to the limit for all sitemaps.
const BYTES_PER_REQUEST: usize = (64 << 20) / 40;
/// Twice the protocol's limit.
const MAX_ENTRIES: usize = 100_000;
const MAX_QUEUED: usize = 10_000;
const MAX_WARNINGS: usize = 5;

/// A page that a sitemap lists.
pub(crate) struct Listed {
    pub url: Url,
    pub title: String,
    pub last_modified: String,
}

/// A sitemap or another list of pages to fetch.
pub(super) struct ListUrl {
    pub url: Url,
    /// Whether this is only a usual location, which the site did not name.
    pub is_guess: bool,
}

pub(crate) struct Sitemaps {
    reader: Reader,
    query: String,
    /// Whether a site crawl reads them. Unlike a map, it has the time to wait and try again.
    is_for_crawl: bool,
    queue: VecDeque<ListUrl>,
    known: HashSet<Url>,
    requests_left: usize,
    bytes_left: usize,
    /// Whether the host is in cooldown or the time is up.
    pub(super) must_stop: bool,
    /// Whether a list that exists was not read to its end.
    missed_list: bool,
    /// Whether a usual location failed in a way that could hide a list.
    pub(super) missed_guess: bool,
    pub warnings: Vec<String>,
}

impl Sitemaps {
    /// Sitemaps whose names match `query` are read first.
    pub fn new(reader: Reader, query: &str, max_requests: usize) -> Self {
        Self {
            reader,
            query: query.to_owned(),
            is_for_crawl: false,
            queue: VecDeque::new(),
            known: HashSet::new(),
            requests_left: max_requests,
            bytes_left: max_requests * BYTES_PER_REQUEST,
            must_stop: false,
            missed_list: false,
            missed_guess: false,
            warnings: Vec::new(),
        }
    }

    /// Returns the sitemaps of a site crawl, which waits out short cooldowns for them as it does for pages.
    pub async fn for_crawl(reader: Reader, root: &Url, folder: &str, linked: &[String], max_requests: usize) -> Self {
        let mut sitemaps = Self { is_for_crawl: true, ..Self::new(reader, folder, max_requests) };
        let mut retries = Retries::default();
        let rules = loop {
            match sitemaps.reader.rules(root).await {
                Ok(rules) => break rules,
                Err(failure) if retries.wait(&failure).await => {}
                Err(failure) => {
                    sitemaps.missed_list = true;
                    sitemaps.warnings.push(format!("The sitemaps in robots.txt were not read: {}", failure.cause));
                    break Default::default();
                }
            }
        };
        sitemaps.queue_for(root, folder, &rules, linked);
        sitemaps
    }

    /// Queues the sitemaps that a page links to, the usual locations from `folder` up, and those that robots.txt names.
    pub fn queue_for(&mut self, site: &Url, folder: &str, rules: &Rules, linked: &[String]) {
        let resolve = |urls: &[String]| urls.iter().filter_map(|url| site.join(url).ok()).collect::<Vec<_>>();
        let (linked, declared) = (resolve(linked), resolve(&rules.sitemaps));
        let mut guesses = in_parents(site, folder, "sitemap.xml");
        guesses.retain(|guess| !declared.contains(guess) && (declared.is_empty() || guess.path() != "/sitemap.xml"));
        self.enqueue(linked, false);
        self.enqueue(guesses, true);
        self.enqueue(declared, false);
    }

    /// Whether a sitemap that is known to exist was left unread, or was not read to its end.
    pub fn is_incomplete(&self) -> bool {
        self.missed_list || self.queue.iter().any(|list| !list.is_guess)
    }

    pub(super) fn has_more(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Returns the pages of the next sitemap, or `None` when there is none or a limit has been reached.
    pub async fn next_pages(&mut self) -> Option<Vec<Listed>> {
        if self.must_stop || self.requests_left == 0 || self.bytes_left == 0 {
            return None;
        }
        let list = self.queue.pop_front()?;
        self.requests_left -= 1;
        match self.fetch(&list, MAX_FILE_BYTES.min(self.bytes_left)).await {
            Some(fetched) => Some(self.parse(fetched).await),
            None => Some(Vec::new()),
        }
    }

    /// Fetches a list, or records why that failed.
    pub(super) async fn fetch(&mut self, list: &ListUrl, limit: usize) -> Option<Fetched> {
        if self.must_stop {
            return None;
        }
        let mut retries = Retries::default();
        let failure = loop {
            let response = self.reader.get(&list.url, Purpose::Resource, limit).await;
            self.must_stop = self.reader.is_out_of_time() || response.as_ref().is_err_and(stops_discovery);
            let failure = match response {
                Ok((Response::Blocked(failure), _)) | Err(failure) => failure,
                Ok((_, fetched)) if fetched.is_success() => return Some(fetched),
                Ok((_, fetched)) => Failure::http_error(fetched.status),
            };
            // Some servers fail or hang on every file that they lack, so a usual location is retried only after a cooldown.
            let may_exist = !list.is_guess || failure.retry_after_seconds.is_some();
            if !(self.is_for_crawl && may_exist && retries.wait(&failure).await) {
                break failure;
            }
        };
        // A crawl that a cooldown kept from looking for sitemaps has not tried every page.
        self.missed_list |= self.is_for_crawl && self.must_stop && failure.retry_after_seconds.is_some();
        let may_hide_pages = match failure.kind {
            // Many servers answer a request for a file that they lack with 403 or their sign-in page.
            FailureKind::ClientError | FailureKind::LoginWall | FailureKind::BrokenSite => {
                !list.is_guess && !matches!(failure.status_code, Some(404 | 410))
            }
            FailureKind::RobotsDisallowed => failure.retry_after_seconds.is_some(),
            FailureKind::BlockedAddress | FailureKind::AlwaysBlockedAddress | FailureKind::InvalidUrl => false,
            _ => true,
        };
        *(if list.is_guess { &mut self.missed_guess } else { &mut self.missed_list }) |= may_hide_pages;
        if may_hide_pages || !list.is_guess {
            self.warn(&list.url, &failure.cause);
        }
        None
    }

    /// Returns the pages of a sitemap, and queues the sitemaps that it names.
    pub(super) async fn parse(&mut self, fetched: Fetched) -> Vec<Listed> {
        let (url, limit) = (fetched.url.clone(), MAX_FILE_BYTES.min(self.bytes_left));
        self.known.insert(url.clone());
        let parsed = self
            .reader
            .extractor
            .run_sized(fetched.body.len(), move || Parsed::of(&fetched, limit))
            .await
            .unwrap_or_default();
        self.bytes_left = self.bytes_left.saturating_sub(parsed.bytes);
        self.enqueue(parsed.sitemaps, false);
        if !parsed.is_whole {
            self.report_truncated(&url);
        }
        parsed.pages
    }

    pub(super) fn report_truncated(&mut self, list: &Url) {
        self.missed_list = true;
        self.warn(list, "it is too long, truncated or damaged");
    }

    fn enqueue(&mut self, mut urls: Vec<Url>, is_guess: bool) {
        self.missed_list |= self.known.len() + urls.len() > MAX_QUEUED;
        urls.retain(|url| self.known.len() < MAX_QUEUED && self.known.insert(url.clone()));
        let scores = search::relevance(urls.iter().map(Url::path), &self.query);
        for (url, score) in urls.into_iter().zip(scores) {
            self.queue.insert(if score > 0.0 { 0 } else { self.queue.len() }, ListUrl { url, is_guess });
        }
    }

    fn warn(&mut self, list: &Url, cause: &str) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(format!("The list {:.200} was not read in full: {cause}", echo(list.as_str())));
        }
    }
}

#[derive(Default)]
struct Parsed {
    pages: Vec<Listed>,
    sitemaps: Vec<Url>,
    /// The file's size after decompression.
    bytes: usize,
    is_whole: bool,
}

impl Parsed {
    fn of(fetched: &Fetched, limit: usize) -> Self {
        let (text, is_whole) = sitemap::decompress(&fetched.body, limit);
        let mut parsed = Self { bytes: text.len(), is_whole: is_whole && !fetched.truncated, ..Self::default() };
        // The last line of a truncated list may be half of a URL.
        let lines = if parsed.is_whole { &text } else { &text[..text.rfind(['\n', '>']).map_or(0, |end| end + 1)] };
        // A relative URL grows by the length of the sitemap's own URL, so the entries need a limit of their own.
        let (mut entries, mut expanded_bytes) = (0, 0);
        let is_valid = sitemap::read(lines, |sitemap::Entry { is_sitemap, url, title, last_modified }| {
            entries += 1;
            if entries > MAX_ENTRIES || expanded_bytes > MAX_FILE_BYTES {
                parsed.is_whole = false;
            } else if let Ok(url) = fetched.url.join(&url) {
                expanded_bytes += url.as_str().len();
                match is_sitemap {
                    _ if url.as_str().len() > MAX_LINK_BYTES => {}
                    true => parsed.sitemaps.push(url),
                    false => parsed.pages.push(Listed { url, title, last_modified }),
                }
            }
        });
        Self { is_whole: parsed.is_whole && is_valid, ..parsed }
    }
}
