//! The domains that a session covers. Everything that enters a session is filtered here, so it holds nothing of another site.

use std::collections::BTreeMap;

use hermes_fetch::Cookie;
use hermes_fetch::browser::SiteState;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::sites::is_within;
use crate::types::host_of;

/// Domains with their subdomains. The first is the one that a session is listed under.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scope(Vec<String>);

impl Scope {
    pub fn new(domains: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(domains.into_iter().map(Into::into).collect())
    }

    pub fn main_domain(&self) -> &str {
        self.0.first().map_or("", String::as_str)
    }

    pub fn covers(&self, host: &str) -> bool {
        self.0.iter().any(|domain| is_within(host, domain))
    }

    /// Whether a browser would send `cookie` to some host of this scope.
    pub fn receives(&self, cookie: &Cookie) -> bool {
        self.covers(&cookie.domain) || self.domains_under(cookie).next().is_some()
    }

    /// Keeps what belongs to these domains, in a fixed order. A cookie of a wider domain, as `example.com` is to a
    /// session for `shop.example.com`, is narrowed, so that no redirect carries it to a sibling.
    pub fn confine(&self, state: SiteState) -> SiteState {
        let (own, wider): (Vec<_>, Vec<_>) = state.cookies.into_iter().partition(|cookie| self.covers(&cookie.domain));
        let narrowed = wider.iter().flat_map(|cookie| {
            self.domains_under(cookie).map(|domain| Cookie { domain: domain.clone(), ..cookie.clone() })
        });
        // A wider cookie comes last, since it is the site's renewal of the copy that was narrowed before.
        let by_identity: BTreeMap<_, _> =
            own.into_iter().chain(narrowed).map(|cookie| (key_of(&cookie), cookie)).collect();

        let mut local_storage = state.local_storage;
        local_storage.retain(|kept| {
            !kept.items.is_empty() && Url::parse(&kept.origin).is_ok_and(|url| self.covers(host_of(&url)))
        });
        local_storage.sort_by(|one, other| one.origin.cmp(&other.origin));
        SiteState { cookies: by_identity.into_values().collect(), local_storage, identity: state.identity }
    }

    fn domains_under(&self, cookie: &Cookie) -> impl Iterator<Item = &String> {
        let spreads = !cookie.host_only && !is_public_suffix(&cookie.domain);
        self.0.iter().filter(move |domain| spreads && is_within(domain, &cookie.domain))
    }
}

/// What makes two cookies the same one: domain, whether it is for that host alone, path and name.
pub(super) type CookieKey = (String, bool, String, String);

pub(super) fn key_of(cookie: &Cookie) -> CookieKey {
    (cookie.domain.clone(), cookie.host_only, cookie.path.clone(), cookie.name.clone())
}

/// Whether unrelated owners share the names under `domain`, as under `com` or `github.io`.
pub(super) fn is_public_suffix(domain: &str) -> bool {
    psl::suffix(domain.as_bytes()).is_some_and(|suffix| suffix.is_known() && suffix.as_bytes() == domain.as_bytes())
}
