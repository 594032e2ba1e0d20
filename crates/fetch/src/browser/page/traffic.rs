//! Tracks a document's requests: those that may still bring content, those that brought data, and those that failed.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use super::navigation::MAX_URL_BYTES;
use super::request_kinds::{carries_token, is_tracker, looks_like_api, may_be_tracker};
use crate::origin::site_of;

const MAX_TRACKED: usize = 2048;

/// The same request made more often than this is a poll.
const MAX_REPEATS: u32 = 2;

/// A number this long is a timestamp or a cache buster, so it does not make a request different.
const NONCE_DIGITS: usize = 10;

const MAX_DATA_URLS: usize = 10;
const MAX_DATA_URL_BYTES: usize = 2048;

/// A request for the page's own data that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedRequest {
    /// The host that was asked.
    pub host: String,
    /// The status of the response, or `None` if there was no complete response.
    pub status: Option<u16>,
}

/// What the browser reports when a request starts.
pub(super) struct Started<'a> {
    pub kind: &'a str,
    pub method: &'a str,
    pub url: &'a str,
    pub body: &'a str,
    pub has_authorization: bool,
}

/// A request for data or for a script.
struct Exchange {
    id: String,
    url: Url,
    fingerprint: u64,
    is_script: bool,
    is_get: bool,
    has_authorization: bool,
    status: Option<u16>,
    is_json: bool,
    bytes: usize,
    is_broken: bool,
}

impl Exchange {
    fn succeeded(&self) -> bool {
        !self.is_broken && self.status.is_some_and(|status| status < 400)
    }

    /// Whether this failure probably left content out of a page. The less text a page has, the more failures count.
    fn is_missed(&self, page: &Url, page_is_full: bool) -> bool {
        let is_server_error = matches!(self.status, Some(408 | 429 | 500..));
        let is_outage = is_server_error || self.is_broken;
        // Full pages often get a 401 or a 404 for something optional, such as the visitor's account.
        let has_failed = is_outage || !page_is_full && self.status.is_some_and(|status| status >= 400);
        let is_tracking = is_tracker(&self.url)
            || may_be_tracker(&self.url) && (!self.is_get || page_is_full && !looks_like_api(&self.url));
        let is_own = site_of(&self.url) == site_of(page);
        let is_needed = match self.is_script {
            true => is_own && is_outage && !page_is_full,
            false => is_own || !page_is_full && looks_like_api(&self.url) && !may_be_tracker(&self.url),
        };
        has_failed && is_needed && !is_tracking
    }
}

#[derive(Default)]
pub(super) struct Traffic {
    /// The requests that are waited for. Waiting for all of them would never end on a page that polls.
    in_flight: HashMap<String, Instant>,
    repeats: HashMap<u64, u32>,
    last_end: Option<Instant>,
    exchanges: Vec<Exchange>,
    /// Whether the page has a worker, a WebSocket or an event stream, which can bring content at any time.
    pub has_background_work: bool,
}

impl Traffic {
    pub fn began(&mut self, id: String, request: &Started) {
        self.has_background_work |= request.kind == "EventSource";
        if !matches!(request.kind, "XHR" | "Fetch" | "Script" | "Stylesheet" | "Document" | "Image" | "Font")
            || !request.url.starts_with("http")
        {
            return;
        }
        if self.repeats.len() >= MAX_TRACKED {
            self.repeats.clear();
        }
        let fingerprint = fingerprint(request.url, request.body);
        let repeats = self.repeats.entry(fingerprint).or_default();
        *repeats = repeats.saturating_add(1);
        // A request that has only failed so far is being retried, and is not a poll.
        let mut earlier = self.exchanges.iter().filter(|exchange| exchange.fingerprint == fingerprint);
        let is_retry = *repeats <= 2 * MAX_REPEATS && earlier.next_back().is_some_and(|last| last.status >= Some(500));
        if (*repeats <= MAX_REPEATS || is_retry) && self.in_flight.len() < MAX_TRACKED {
            self.in_flight.insert(id.clone(), Instant::now());
        }

        // A redirect continues its request, which keeps the URL that the page asked for.
        if matches!(request.kind, "XHR" | "Fetch" | "Script")
            && request.url.len() <= MAX_URL_BYTES
            && self.exchange(&id).is_none()
            && let Ok(url) = Url::parse(request.url)
        {
            if self.exchanges.len() == MAX_TRACKED {
                self.exchanges.remove(MAX_TRACKED / 2);
            }
            self.exchanges.push(Exchange {
                id,
                url,
                fingerprint,
                is_script: request.kind == "Script",
                is_get: request.method == "GET",
                has_authorization: request.has_authorization,
                status: None,
                is_json: false,
                bytes: 0,
                is_broken: false,
            });
        }
    }

    pub fn responded(&mut self, id: &str, status: u16, mime_type: &str) {
        if let Some(exchange) = self.exchange(id) {
            exchange.status = Some(status);
            exchange.is_json = mime_type.ends_with("/json") || mime_type.ends_with("+json");
        }
        // A page that gets an error often never reads its body, and the browser then never reports the end.
        if status >= 400 {
            self.ended(id);
        }
    }

    pub fn received(&mut self, id: &str, bytes: usize) {
        if let Some(exchange) = self.exchange(id) {
            exchange.bytes += bytes;
        }
    }

    /// Records a request that ended without a whole response, and that the page did not cancel.
    pub fn broke(&mut self, id: &str) {
        if let Some(exchange) = self.exchange(id) {
            exchange.is_broken = exchange.status.is_none_or(|status| status < 400);
        }
    }

    pub fn ended(&mut self, id: &str) {
        if self.in_flight.remove(id).is_some() {
            self.last_end = Some(Instant::now());
        }
    }

    /// Called before input to the page. A request that the input causes is not a poll, however often it was made.
    pub fn forget_repeats(&mut self) {
        self.repeats.clear();
    }

    pub fn is_open(&self) -> bool {
        !self.in_flight.is_empty()
    }

    /// When a request was last open, leaving out those that have been open for longer than `timeout`.
    pub fn last_busy(&self, timeout: Duration) -> Option<Instant> {
        self.in_flight.values().any(|began| began.elapsed() < timeout).then(Instant::now).or(self.last_end)
    }

    /// The first request that `page` needed and that never succeeded, not even when it was repeated.
    pub fn failed_request(&self, page: &Url, page_is_full: bool) -> Option<FailedRequest> {
        let succeeded: HashSet<u64> = self
            .exchanges
            .iter()
            .filter(|exchange| exchange.succeeded())
            .map(|exchange| exchange.fingerprint)
            .collect();
        let mut failed = self.exchanges.iter().filter(|exchange| !succeeded.contains(&exchange.fingerprint));
        failed.find(|exchange| exchange.is_missed(page, page_is_full)).map(|exchange| FailedRequest {
            host: exchange.url.host_str().unwrap_or_default().into(),
            status: exchange.status.filter(|_| !exchange.is_broken),
        })
    }

    /// The URLs of the JSON that `page` loaded from its own site and that a plain GET can load again, largest first.
    pub fn data_urls(&self, page: &Url) -> Vec<Url> {
        let mut loaded: Vec<_> = (self.exchanges.iter())
            .filter(|exchange| exchange.is_json && exchange.is_get && exchange.succeeded())
            .filter(|exchange| !exchange.has_authorization && exchange.url.as_str().len() <= MAX_DATA_URL_BYTES)
            .filter(|Exchange { url, .. }| site_of(url) == site_of(page) && !is_tracker(url) && !carries_token(url))
            .collect();
        loaded.sort_by_key(|exchange| std::cmp::Reverse(exchange.bytes));
        let mut seen = HashSet::new();
        loaded.retain(|exchange| seen.insert(without_cache_busters(&exchange.url)));
        loaded.into_iter().take(MAX_DATA_URLS).map(|exchange| exchange.url.clone()).collect()
    }

    /// The ids and URLs of the successful requests whose URL contains one of `patterns`, oldest first.
    pub fn matching(&self, patterns: &[String]) -> Vec<(String, Url)> {
        (self.exchanges.iter())
            .filter(|exchange| exchange.succeeded() && patterns.iter().any(|part| exchange.url.as_str().contains(part)))
            .map(|exchange| (exchange.id.clone(), exchange.url.clone()))
            .collect()
    }

    fn exchange(&mut self, id: &str) -> Option<&mut Exchange> {
        self.exchanges.iter_mut().rfind(|exchange| exchange.id == id)
    }
}

/// Only these parameters are ignored, because a long number elsewhere may be the id of a record.
fn without_cache_busters(url: &Url) -> (&str, Vec<&str>) {
    let is_cache_buster =
        |pair: &&str| ["_=", "t=", "_t=", "ts=", "timestamp="].iter().any(|name| pair.starts_with(name));
    let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !is_cache_buster(pair));
    (&url[..url::Position::AfterPath], pairs.collect())
}

fn fingerprint(url: &str, body: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    for text in [url, body] {
        let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.filter(|run| !run[0].is_ascii_digit() || run.len() < NONCE_DIGITS).for_each(|run| run.hash(&mut hasher));
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the last of these requests is waited for, once the others have ended.
    fn waits_for_last(requests: &[(&str, &str)]) -> bool {
        let mut traffic = Traffic::default();
        for (path, body) in requests {
            traffic.ended("1");
            let url = &format!("http://shop.test{path}");
            traffic.began("1".into(), &Started { kind: "Fetch", method: "GET", url, body, has_authorization: false });
        }
        traffic.is_open()
    }

    /// Whether a page counts as incomplete after these requests, each of which is a method, a URL and a status.
    fn is_incomplete(page_is_full: bool, requests: &[(&str, &str, u16)]) -> bool {
        let (mut traffic, page) = (Traffic::default(), Url::parse("http://www.shop.test/").unwrap());
        for (id, &(method, url, status)) in requests.iter().enumerate() {
            let (id, url) = (id.to_string(), page.join(url).unwrap());
            let request = Started { kind: "Fetch", method, url: url.as_str(), body: "", has_authorization: false };
            traffic.began(id.clone(), &request);
            if status == 0 { traffic.broke(&id) } else { traffic.responded(&id, status, "text/plain") }
        }
        traffic.failed_request(&page, page_is_full).is_some()
    }

    #[test]
    fn failed_data_requests_count_and_failed_trackers_do_not() {
        for (request, on_a_short_page, on_a_full_page) in [
            (("GET", "/boats", 503), true, true),
            (("POST", "http://api.shop.test/graphql", 429), true, true),
            (("GET", "/boats", 0), true, true),
            (("GET", "/api/events", 500), true, true),
            (("GET", "/api/me", 401), true, false),
            (("GET", "http://backend.test/api/boats", 503), true, false),
            (("GET", "/track?id=7", 503), true, false),
            (("POST", "/api/log", 503), false, false),
            (("GET", "/analytics/view", 503), false, false),
            (("GET", "http://other.test/slot", 503), false, false),
            (("GET", "/boats", 200), false, false),
        ] {
            let counts = [false, true].map(|page_is_full| is_incomplete(page_is_full, &[request]));
            assert_eq!(counts, [on_a_short_page, on_a_full_page], "{request:?}");
        }
        assert!(!is_incomplete(false, &[("GET", "/boats", 503), ("GET", "/boats", 200)]));
    }

    #[test]
    fn polls_are_told_from_a_series_of_real_requests() {
        assert!(!waits_for_last(&[("/ping", ""); 3]));
        assert!(!waits_for_last(&[("/p?_=1767225600001", ""), ("/p?_=1767225600202", ""), ("/p?_=1767225600403", "")]));
        assert!(waits_for_last(&[("/list?page=1", ""), ("/list?page=2", ""), ("/list?page=3", "")]));
        assert!(waits_for_last(&[("/graphql", "{user}"), ("/graphql", "{cart}"), ("/graphql", "{price}")]));
    }
}
