//! Compares host names and origins as browsers do.

use url::{Host, Url};

/// Whether browsers treat `url` as secure: HTTPS, or this machine.
pub(crate) fn is_trustworthy(url: &Url) -> bool {
    url.scheme() == "https"
        || match url.host() {
            Some(Host::Domain(name)) => is_localhost(name),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
}

/// Whether two URLs share a scheme and a registrable domain.
pub(crate) fn is_same_site(one: &Url, other: &Url) -> bool {
    one.scheme() == other.scheme() && site_of(one) == site_of(other)
}

/// The registrable domain of `url`, or its host if it has none.
pub(crate) fn site_of(url: &Url) -> Option<&str> {
    url.domain().and_then(psl::domain_str).or(url.host_str())
}

/// Whether `name` is `domain` or one of its subdomains.
pub(crate) fn is_within(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Whether RFC 6761 reserves `name` for the loopback address, whatever DNS says.
pub(crate) fn is_localhost(name: &str) -> bool {
    is_within(name, "localhost")
}
