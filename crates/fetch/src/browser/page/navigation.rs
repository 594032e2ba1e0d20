//! Tracks the main frame's navigations from the browser's events. Nothing here does I/O.

use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use tokio::time::Instant;
use url::Url;

use crate::error::Error;

const MAX_REDIRECTS: usize = 10;
const REMEMBERED_HOPS: usize = 64;

/// Chromium allows URLs of 2 MB, which no result could hold.
pub(super) const MAX_URL_BYTES: usize = 8192;

/// How long a navigation that the page has started may take to become a request. The page may have cancelled it.
const ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_secs(1);

/// A top-level response without its body.
#[derive(Clone)]
pub(super) struct Head {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
}

/// A top-level request that has not been committed yet.
pub(super) struct Pending {
    pub request: String,
    pub url: Url,
    pub head: Option<Head>,
    redirects: usize,
}

/// The current document.
pub(super) struct Committed {
    pub head: Head,
    request: String,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Navigation {
    pub pending: Option<Pending>,
    pub current: Option<Committed>,
    /// A response that came after the current document and was not rendered: a file, or a response with no body.
    pub file: Option<Result<(Head, Bytes), Error>>,
    pub failure: Option<Error>,
    /// Whether a response that is not a redirect has begun.
    pub answered: bool,
    /// The status of the last response, even if that was a redirect.
    pub last_status: u16,
    /// Every top-level URL requested, oldest first.
    pub hops: Vec<Url>,
    /// Incremented for every new document.
    pub generation: u64,
    /// Whether the next response is read as a file whatever its content type.
    pub force_download: bool,
    /// Whether the current document has fired `DOMContentLoaded`.
    pub is_parsed: bool,
    /// When the page started a navigation whose request has not been seen yet.
    pub announced: Option<Instant>,
}

impl Navigation {
    /// Whether the current document is about to be replaced.
    pub fn is_leaving(&self) -> bool {
        self.pending.is_some() || self.announced.is_some_and(|time| time.elapsed() < ANNOUNCEMENT_TIMEOUT)
    }

    /// Records a request, and returns whether it may be sent. A redirect has the same id as the original request.
    pub fn requested(&mut self, request: &str, url: &Url) -> bool {
        let redirects = self.take_pending(request).map_or(0, |pending| pending.redirects + 1);
        if redirects > MAX_REDIRECTS {
            self.failure = Some(Error::Protocol(format!("more than {MAX_REDIRECTS} redirects, up to {}", host(url))));
            return false;
        }
        if url.as_str().len() > MAX_URL_BYTES {
            let cause = format!("the site redirected to a URL that is longer than {MAX_URL_BYTES} bytes");
            self.failure = Some(Error::Protocol(cause));
            return false;
        }
        (self.failure, self.announced) = (None, None);
        if self.hops.len() == REMEMBERED_HOPS {
            self.hops.remove(1);
        }
        self.hops.push(url.clone());
        self.pending = Some(Pending { request: request.into(), url: url.clone(), head: None, redirects });
        true
    }

    pub fn responded(&mut self, request: &str, head: Head) {
        if let Some(pending) = self.pending.as_mut().filter(|pending| pending.request == request) {
            pending.head = Some(head);
            self.answered = true;
        }
    }

    /// Records a new document. `url` is `None` if it is not from the web, as for Chromium's error page.
    pub fn committed(&mut self, request: &str, url: Option<Url>) {
        self.generation += 1;
        (self.current, self.is_parsed, self.announced) = (None, false, None);
        if let Some(url) = url
            && let Some(Pending { request, head: Some(head), .. }) = self.take_pending(request)
        {
            let url = if url.as_str().len() <= MAX_URL_BYTES { url } else { head.url.clone() };
            self.current = Some(Committed { head: Head { url, ..head }, request, bytes: 0 });
            self.file = None;
        }
    }

    pub fn downloaded(&mut self, request: &str, file: Result<(Head, Bytes), Error>) {
        if self.take_pending(request).is_some() {
            self.file = Some(file);
        }
    }

    /// Counts decompressed bytes, and says whether the current document has just passed `limit`.
    pub fn received(&mut self, request: &str, bytes: usize, limit: usize) -> bool {
        let Some(current) = self.current.as_mut().filter(|current| current.request == request) else { return false };
        current.bytes += bytes;
        let passed = current.bytes > limit && self.failure.is_none();
        if passed {
            self.failure = Some(too_large(&current.head.url, limit));
        }
        passed
    }

    /// Records that a request failed with Chromium's error `code`. `refusal` asks the proxy for the real cause.
    pub fn failed(&mut self, request: &str, code: &str, refusal: impl FnOnce(&Url) -> Option<Error>) {
        let code = code.trim_start_matches("net::");
        let pending = self.take_pending(request);
        // The request was cancelled by another navigation, or by us.
        if code == "ERR_ABORTED" {
            return;
        }
        match pending {
            // Chromium shows its own page for an error status with no body.
            Some(Pending { head: Some(head), .. }) if head.status >= 400 => self.file = Some(Ok((head, Bytes::new()))),
            Some(Pending { url, .. }) => self.failure = Some(refusal(&url).unwrap_or_else(|| explain(code, &url))),
            None => {
                if let Some(current) = self.current.as_ref().filter(|current| current.request == request) {
                    self.failure.get_or_insert(broken_body(code, &current.head.url));
                }
            }
        }
    }

    fn take_pending(&mut self, request: &str) -> Option<Pending> {
        self.pending.take_if(|pending| pending.request == request)
    }
}

pub(super) fn too_large(url: &Url, limit: usize) -> Error {
    Error::TooLarge(format!("the response from {} is larger than {limit} bytes", host(url)))
}

pub(super) fn broken_body(cause: &str, url: &Url) -> Error {
    Error::Body(format!("the response from {} was truncated or damaged ({cause})", host(url)))
}

/// Our error for one of Chromium's network error codes.
pub(super) fn explain(code: &str, url: &Url) -> Error {
    let host = host(url);
    let has = |words: &[&str]| words.iter().any(|word| code.contains(word));
    if has(&["_CERT", "_SSL"]) {
        Error::Tls(format!("no secure connection to {host} ({code})"))
    } else if has(&["EMPTY_RESPONSE", "CONNECTION_RESET", "CONNECTION_CLOSED", "CONNECTION_ABORTED", "_HTTP2_"]) {
        Error::HungUp(format!("{host} closed the connection without answering ({code})"))
    } else if has(&["CONTENT_LENGTH_MISMATCH", "CHUNKED", "DECODING"]) {
        broken_body(code, url)
    } else if has(&["CONNECTION", "TIMED_OUT", "NETWORK_CHANGED", "DISCONNECTED"]) {
        Error::Connect(format!("the browser could not connect to {host} ({code})"))
    } else {
        Error::Protocol(format!("the browser could not load the page from {host} ({code})"))
    }
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or("the site")
}
