//! The order in which a site's URLs are fetched.
//!
//! Linked pages come first, nearest first, and then the pages that only a sitemap lists. Calendars and filters produce
//! endless URLs of one pattern, so each pattern has an allowance. Its further URLs come last, in turn with those of
//! other patterns. They are still fetched if nothing else is left.

use std::hash::{BuildHasher, RandomState};

use hermes_store::QueuedUrl;
use quick_cache::unsync::Cache;
use url::Url;

use super::request::SiteRequest;

const FROM_SITEMAP: u32 = 1_000_000;
const OVER_ALLOWANCE: u32 = 2_000_000;
/// The depth that is assumed for a page in a sitemap.
const SITEMAP_DEPTH: u32 = 2;
/// The sizes of the two caches. A URL that has been forgotten is only sent to the store again.
const REMEMBERED_URLS: usize = 50_000;
const REMEMBERED_PATTERNS: usize = 10_000;

pub(super) struct Priorities {
    hasher: RandomState,
    /// The least depth at which each recent URL was queued, and its rank within its pattern.
    seen: Cache<u64, (u32, u32)>,
    pattern_counts: Cache<u64, u32>,
    allowance: u32,
    /// With this many URLs queued, the crawl reaches its limits before it could fetch any further one.
    enough: u64,
}

impl Priorities {
    pub fn new(request: &SiteRequest) -> Self {
        Self {
            hasher: RandomState::new(),
            seen: Cache::new(REMEMBERED_URLS.min(request.max_pages * 50)),
            pattern_counts: Cache::new(REMEMBERED_PATTERNS.min(request.max_pages * 50)),
            allowance: (request.max_pages / 10).max(5) as u32,
            enough: request.max_fetches() + 1,
        }
    }

    /// Returns the links that are new or are now nearer. `queued` is the size of the frontier, which this keeps bounded.
    pub fn for_links(&mut self, links: &[Url], depth: u32, mut queued: u64) -> Vec<QueuedUrl> {
        let mut urls = Vec::new();
        for link in links {
            let key = self.hasher.hash_one(link.as_str());
            let rank = match self.seen.get(&key).copied() {
                Some((known, _)) if known <= depth => continue,
                Some((_, rank)) => rank,
                None => self.count(link),
            };
            // The start page's own plain links are the site's table of contents, however many there are.
            let is_allowed = rank < self.allowance || depth == 1 && link.query().is_none();
            let max_queued = if is_allowed { 2 * self.enough + 10_000 } else { self.enough };
            if queued < max_queued {
                self.seen.insert(key, (depth, rank));
                let priority = if is_allowed { depth } else { OVER_ALLOWANCE + rank };
                urls.push(QueuedUrl { url: link.to_string(), depth, priority });
                queued += 1;
            }
        }
        urls
    }

    /// Returns the number of earlier URLs with this URL's pattern.
    fn count(&mut self, url: &Url) -> u32 {
        let numbered = |segment: &str| segment.bytes().any(|byte| byte.is_ascii_digit()) && !segment.contains('%');
        let path: Vec<&str> =
            url.path().split('/').map(|segment| if numbered(segment) { "0" } else { segment }).collect();
        let pattern = self.hasher.hash_one((path, url.query().is_some()));
        let count = self.pattern_counts.get(&pattern).copied().unwrap_or(0);
        self.pattern_counts.insert(pattern, count + 1);
        count
    }
}

/// Of the pages in sitemaps, those with short paths come first.
pub(super) fn for_sitemap(url: Url) -> QueuedUrl {
    let segments = url.path().trim_end_matches('/').matches('/').count() as u32;
    QueuedUrl { url: url.into(), depth: SITEMAP_DEPTH, priority: FROM_SITEMAP + segments }
}
