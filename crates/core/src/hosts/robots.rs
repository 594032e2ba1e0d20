//! Fetching and caching robots.txt, by RFC 9309.

mod rules;

use std::sync::Arc;
use std::time::Duration;

use hermes_fetch::{CookieJar, Purpose};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;
use url::{Origin, Url};

pub(crate) use self::rules::Rules;
use super::subrequest::{Hop, MAX_REDIRECTS, Subrequest, SubrequestClient};
use crate::types::{Failure, FailureKind, check_url, host_of};

/// The RFC asks crawlers to read at least 500 KiB.
const MAX_FILE_BYTES: usize = 512 * 1024;
const FRESH_FOR: Duration = Duration::from_secs(3600);
/// How long after a failure the file is requested again.
const RETRY_AFTER: Duration = Duration::from_secs(30);
/// The file is unreachable after this long, or after the HTTP tier's timeout if that is shorter.
const TIMEOUT: Duration = Duration::from_secs(10);
const CACHE_ENTRIES: usize = 1000;
const CACHE_BYTES: u64 = 16 << 20;

pub(super) struct Robots {
    cache: Cache<Origin, CacheEntry, BySize>,
    timeout: Duration,
}

#[derive(Clone)]
struct CacheEntry {
    rules: Result<Arc<Rules>, Failure>,
    fresh_until: Instant,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Origin, CacheEntry> for BySize {
    /// The least weight limits the number of entries as well as their size.
    fn weight(&self, _: &Origin, entry: &CacheEntry) -> u64 {
        (entry.rules.as_ref().map_or(0, |rules| rules.size()) as u64).max(CACHE_BYTES / CACHE_ENTRIES as u64)
    }
}

impl Robots {
    pub fn new(http_timeout: Duration) -> Self {
        Self { cache: Cache::with_weighter(CACHE_ENTRIES, CACHE_BYTES, BySize), timeout: TIMEOUT.min(http_timeout) }
    }

    pub fn cached(&self, url: &Url) -> Option<Arc<Rules>> {
        self.cache.get(&url.origin()).filter(|entry| entry.fresh_until > Instant::now())?.rules.ok()
    }

    /// The rules for `url`'s scheme, host and port.
    pub async fn rules(
        &self,
        client: &SubrequestClient,
        request: &Subrequest<'_>,
        url: &Url,
    ) -> Result<Arc<Rules>, Failure> {
        check_url(url)?;
        let (origin, host) = (url.origin(), host_of(url));
        let stale = match self.cache.get(&origin) {
            Some(entry) if entry.fresh_until > Instant::now() => return entry.rules,
            entry => entry.and_then(|entry| entry.rules.ok()),
        };
        let allowed = self.timeout.min(request.deadline.left() / 2);
        let (rules, lifetime) = match fetch(client, request, url, allowed).await? {
            Ok(rules) => (Ok(Arc::new(rules)), FRESH_FOR),
            // A timeout that was caused by this call's short deadline says nothing about the site, so it is not cached.
            Err(failure) if failure.kind == FailureKind::Timeout && allowed < self.timeout => {
                let cause = format!("the time ran out while waiting for the robots.txt of {host}");
                return stale.ok_or_else(|| Failure::new(FailureKind::Timeout, cause));
            }
            // An older copy may be used while the file is unreachable (section 2.4). Without one, all is forbidden.
            Err(Failure { cause, .. }) => {
                let cause =
                    format!("the robots.txt of {host} cannot be read, which forbids the whole site for now: {cause}");
                (stale.ok_or(Failure::new(FailureKind::RobotsDisallowed, cause).retry_after(RETRY_AFTER)), RETRY_AFTER)
            }
        };
        self.cache.insert(origin, CacheEntry { rules: rules.clone(), fresh_until: Instant::now() + lifetime });
        rules
    }
}

/// Returns the rules, or why the file is what the RFC calls unreachable.
///
/// The outer error is one that a request for the page would get too, such as a blocked address or a name that does not
/// resolve. It is more useful under its own error code.
async fn fetch(
    client: &SubrequestClient,
    request: &Subrequest<'_>,
    page: &Url,
    allowed: Duration,
) -> Result<Result<Rules, Failure>, Failure> {
    // The rules are cached for every caller, so they are requested without cookies.
    let deadline = request.deadline.within(allowed);
    let mut request = Subrequest { deadline, referer: None, jar: CookieJar::default(), ..request.clone() };
    let mut url = page.join("/robots.txt").expect("an http URL takes a path");
    for hop in 0..=MAX_REDIRECTS {
        let fetched = match client.send(&mut request, &url, Purpose::Resource, MAX_FILE_BYTES).await {
            Ok(Hop::Done(fetched)) => fetched,
            Ok(Hop::Redirect(next)) => {
                url = next;
                continue;
            }
            Err(failure) if matches!(failure.kind, FailureKind::Cooldown | FailureKind::Busy) || hop == 0 => {
                return Err(failure);
            }
            Ok(Hop::NoResponse(failure)) | Err(failure) => return Ok(Err(failure)),
        };
        if fetched.status == 429 {
            return Err(client.rate_limited(&request, &fetched).await.noting("The request was for its robots.txt"));
        }
        if fetched.status >= 500 {
            return Ok(Err(Failure::http_error(fetched.status)));
        }
        // The last line of a truncated file may be half of a rule.
        let last_line_end = || fetched.body.iter().rposition(|byte| b"\r\n".contains(byte)).unwrap_or(0);
        let length = if fetched.truncated { last_line_end() } else { fetched.body.len() };
        return Ok(Ok(Rules::parse(&fetched.body[..length])));
    }
    // Endless redirects count as a missing file (section 2.3.1.2).
    Ok(Ok(Rules::default()))
}
