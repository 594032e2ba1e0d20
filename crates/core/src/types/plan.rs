//! A request after its URL, domain rule and session have been resolved.

use url::Url;

use super::request::{ScrapeOptions, Tier};
use super::verdict::Policy;

/// Everything that the pipeline needs to know about one request. It holds no handle to a service.
#[derive(Clone)]
pub(crate) struct Plan {
    pub url: Url,
    /// The URL as results show it.
    pub source_url: String,
    pub options: ScrapeOptions,
    pub policy: Policy,
    /// The lowest tier that may answer, from the cache too.
    pub lowest_tier: Tier,
    pub wait: WaitPolicy,
    pub key: ResultKey,
    /// Set when the domain rule's session cannot be used. It says why, and makes the result `PARTIAL`.
    pub missing_session: Option<String>,
}

impl Plan {
    pub fn session_id(&self) -> Option<&str> {
        self.key.session_id.as_deref()
    }

    pub fn highest_tier(&self) -> Tier {
        self.options.pinned.unwrap_or(Tier::Stealth)
    }

    /// Concurrent requests with the same value share one fetch.
    pub fn single_flight_key(&self) -> String {
        let suffix = if self.missing_session.is_some() { ":missing-session" } else { "" };
        // The shared fetch looks in the cache again, and must not give a stricter request an older result.
        let max_age = self.options.max_age.map(|age| format!(":{}", age.as_millis())).unwrap_or_default();
        format!("{}:{}{suffix}{max_age}", self.key.cache_key, self.options.pinned.map_or("auto", Tier::name))
    }
}

/// The owner of a stored result, and the requests that it answers.
#[derive(Clone, Default)]
pub(crate) struct ResultKey {
    pub caller: String,
    pub session_id: Option<String>,
    /// Empty for a result that answers no later request.
    pub cache_key: String,
    pub pinned: Option<Tier>,
}

/// How long a request waits for its slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WaitPolicy {
    /// For `DOMAIN_WAIT_SECONDS`.
    Limited,
    /// Until the call's deadline. The items of a batch are expected to queue behind each other.
    UntilDeadline,
    /// Until the deadline, in the slots of site crawls. Single calls are served first.
    Background,
}
