//! The cookies that a host set when its interstitial cleared, so that the caller's next page is not challenged again.
//!
//! They are kept only in this process's memory, and never come from or go to a fetch with a session.

use std::time::Duration;

use hermes_fetch::Cookie;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use crate::sites::is_within;

const LIFETIME: Duration = Duration::from_secs(30 * 60);
const MAX_HOSTS: usize = 256;
const MAX_COOKIES: usize = 50;

/// The cookies and their time of expiry, by caller and host.
pub(crate) struct Clearances(Cache<(String, String), (Vec<Cookie>, Instant)>);

impl Clearances {
    pub fn new() -> Self {
        Self(Cache::new(MAX_HOSTS))
    }

    /// Keeps those of `cookies` that `host` receives, for `caller`'s next requests to `asked_host` or `host`. The two
    /// differ if the first redirected to the second.
    pub fn keep(&self, caller: &str, asked_host: &str, host: &str, cookies: Vec<Cookie>) {
        let is_sent = |cookie: &Cookie| cookie.domain == host || !cookie.host_only && is_within(host, &cookie.domain);
        // Each is narrowed to the one host, so that no redirect carries it to another.
        let narrow = |cookie| Cookie { domain: host.to_owned(), host_only: true, ..cookie };
        let cookies: Vec<_> = cookies.into_iter().filter(is_sent).take(MAX_COOKIES).map(narrow).collect();
        for host in [asked_host, host] {
            self.0.insert((caller.to_owned(), host.to_owned()), (cookies.clone(), Instant::now() + LIFETIME));
        }
    }

    pub fn cookies(&self, caller: &str, host: &str) -> Vec<Cookie> {
        let entry = self.0.get(&(caller.to_owned(), host.to_owned()));
        entry.filter(|(_, expires)| Instant::now() < *expires).map(|(cookies, _)| cookies).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn cookies_serve_one_caller_and_host_for_thirty_minutes() {
        let cookie = |domain: &str| Cookie {
            name: "pass".into(),
            value: "1".into(),
            domain: domain.into(),
            host_only: false,
            path: "/".into(),
            secure: false,
            http_only: false,
            same_site: None,
            expires: None,
        };
        let clearances = Clearances::new();
        clearances.keep("ann", "shop.test", "www.shop.test", vec![cookie("shop.test"), cookie("adverts.test")]);
        let domains = |caller, host| -> Vec<String> {
            clearances.cookies(caller, host).into_iter().map(|cookie| cookie.domain).collect()
        };
        assert_eq!([domains("ann", "shop.test"), domains("ann", "www.shop.test")], [["www.shop.test"]; 2]);
        assert!(domains("bob", "www.shop.test").is_empty() && domains("ann", "m.shop.test").is_empty());
        tokio::time::advance(LIFETIME).await;
        assert!(domains("ann", "www.shop.test").is_empty());
    }
}
