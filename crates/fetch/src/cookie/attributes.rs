//! One cookie and the rules for when it is sent.

use secrecy::{ExposeSecret, SecretString};
use url::{Host, Url};

use crate::origin::{is_trustworthy, is_within};

/// One cookie.
#[derive(Clone, Debug)]
pub struct Cookie {
    /// Its name, which may be empty.
    pub name: String,
    /// Its value.
    pub value: SecretString,
    /// Its host or domain, in lower case and with no leading dot.
    pub domain: String,
    /// Whether it is sent only to that host, and not to its subdomains.
    pub host_only: bool,
    /// The path under which it is sent.
    pub path: String,
    /// Whether it needs HTTPS.
    pub secure: bool,
    /// Whether it is hidden from scripts.
    pub http_only: bool,
    /// Whether cross-site requests carry it.
    pub same_site: Option<SameSite>,
    /// When it expires, in Unix seconds. `None` is a session cookie.
    pub expires: Option<i64>,
}

/// A cookie's `SameSite` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SameSite {
    /// Only on requests from its own site.
    Strict,
    /// Also on navigations from other sites.
    Lax,
    /// On every request.
    None,
}

impl Cookie {
    pub(super) fn is_expired(&self, now: i64) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }

    pub(super) fn applies_to(&self, url: &Url) -> bool {
        let in_domain = match url.host() {
            Some(Host::Domain(name)) if !self.host_only => is_within(name, &self.domain),
            _ => url.host_str() == Some(&self.domain),
        };
        let under = |rest: &str| rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/');
        in_domain && url.path().strip_prefix(&self.path).is_some_and(under) && (!self.secure || is_trustworthy(url))
    }

    /// Returns `name=value`, or `None` if that would inject another cookie or header, as an imported cookie could.
    pub(super) fn pair(&self) -> Option<String> {
        let value = self.value.expose_secret();
        let pair = if self.name.is_empty() { value.to_owned() } else { format!("{}={value}", self.name) };
        (!pair.bytes().any(|byte| byte == b';' || byte.is_ascii_control())).then_some(pair)
    }
}
