//! The cookie jar.

use url::Url;

use super::attributes::{Cookie, SameSite};
use super::set_cookie;
use crate::origin::{is_trustworthy, is_within};

/// Chrome's limits.
const MAX_COOKIES: usize = 3300;
const MAX_COOKIES_PER_DOMAIN: usize = 180;

/// The cookies of one crawl. When the jar is full, the oldest cookie is evicted.
#[derive(Clone, Debug, Default)]
pub struct CookieJar(Vec<Cookie>);

impl CookieJar {
    /// Every cookie, oldest first.
    pub fn cookies(&self) -> &[Cookie] {
        &self.0
    }

    /// Stores one `Set-Cookie` header of a response from `url`. A cookie that a browser would reject is ignored.
    pub(crate) fn store(&mut self, header: &[u8], url: &Url, now: i64) {
        let Some(cookie) = str::from_utf8(header).ok().and_then(|text| set_cookie::parse(text, url, now)) else {
            return;
        };
        let overlaps = |old: &Cookie| is_within(&old.domain, &cookie.domain) || is_within(&cookie.domain, &old.domain);
        // A plain HTTP response must not replace a secure cookie, because anyone on the network could forge it.
        if !is_trustworthy(url) && self.0.iter().any(|old| old.secure && old.name == cookie.name && overlaps(old)) {
            return;
        }
        self.insert(cookie, now);
    }

    fn insert(&mut self, cookie: Cookie, now: i64) {
        let same = |old: &Cookie| {
            (&old.name, &old.domain, old.host_only, &old.path)
                == (&cookie.name, &cookie.domain, cookie.host_only, &cookie.path)
        };
        match (self.0.iter().position(same), cookie.is_expired(now)) {
            (Some(position), true) => drop(self.0.remove(position)),
            (Some(position), false) => self.0[position] = cookie,
            (None, true) => {}
            (None, false) => {
                let mut siblings = (0..self.0.len()).filter(|&position| self.0[position].domain == cookie.domain);
                match (siblings.next(), siblings.count() + 1) {
                    (Some(oldest), MAX_COOKIES_PER_DOMAIN..) => drop(self.0.remove(oldest)),
                    _ if self.0.len() >= MAX_COOKIES => drop(self.0.remove(0)),
                    _ => {}
                }
                self.0.push(cookie);
            }
        }
    }

    /// The `name=value` pairs for a request to `url`, longest path first.
    pub(crate) fn pairs(&self, url: &Url, embedded_in_other_site: bool, now: i64) -> Vec<String> {
        let mut sent: Vec<&Cookie> = (self.0.iter())
            .filter(|cookie| cookie.applies_to(url) && !cookie.is_expired(now))
            .filter(|cookie| !embedded_in_other_site || cookie.same_site == Some(SameSite::None))
            .collect();
        sent.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        sent.into_iter().filter_map(Cookie::pair).collect()
    }
}

impl FromIterator<Cookie> for CookieJar {
    fn from_iter<I: IntoIterator<Item = Cookie>>(cookies: I) -> Self {
        let (mut jar, now) = (Self::default(), chrono::Utc::now().timestamp());
        for cookie in cookies {
            jar.insert(cookie, now);
        }
        jar
    }
}
