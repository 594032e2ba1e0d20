//! Decides whether a response may set a cookie, and fills in the defaults (RFC 6265, section 5.3).

use url::{Host, Url};

use super::attributes::{Cookie, SameSite};
use crate::origin::{is_trustworthy, is_within};

const MAX_PAIR_BYTES: usize = 4096;
const MAX_PATH_BYTES: usize = 1024;
const MAX_AGE_SECONDS: i64 = 400 * 24 * 3600;

/// Parses a `Set-Cookie` header. Returns `None` if it is malformed or `url` may not set it.
pub(super) fn parse(header: &str, url: &Url, now: i64) -> Option<Cookie> {
    let parsed = ::cookie::Cookie::parse(header).ok()?;
    if parsed.name().len() + parsed.value().len() > MAX_PAIR_BYTES {
        return None;
    }
    let path = parsed.path().filter(|path| path.starts_with('/') && path.len() <= MAX_PATH_BYTES);
    let by_age = parsed.max_age().map(|age| now.saturating_add(age.whole_seconds()));
    let expires = by_age.or(parsed.expires_datetime().map(|date| date.unix_timestamp()));
    let mut cookie = Cookie {
        name: parsed.name().into(),
        value: parsed.value().into(),
        domain: url.host_str()?.into(),
        host_only: true,
        path: path.unwrap_or(default_path(url)).into(),
        secure: parsed.secure() == Some(true),
        http_only: parsed.http_only() == Some(true),
        same_site: parsed.same_site().map(|same_site| match same_site {
            ::cookie::SameSite::Strict => SameSite::Strict,
            ::cookie::SameSite::Lax => SameSite::Lax,
            ::cookie::SameSite::None => SameSite::None,
        }),
        expires: expires.map(|expires| expires.min(now + MAX_AGE_SECONDS)),
    };

    if let Some(domain) = parsed.domain() {
        match (Host::parse(domain).ok()?, url.host()?) {
            (Host::Domain(domain), Host::Domain(host)) if is_within(host, &domain) && !is_public_suffix(&domain) => {
                (cookie.domain, cookie.host_only) = (domain, false);
            }
            (domain, _) if domain.to_string() == cookie.domain => {}
            _ => return None,
        }
    }
    ((!cookie.secure || is_trustworthy(url)) && satisfies_prefix(&cookie)).then_some(cookie)
}

fn default_path(url: &Url) -> &str {
    url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty()).unwrap_or("/")
}

fn is_public_suffix(domain: &str) -> bool {
    psl::domain_str(domain).is_none()
}

/// The name prefixes `__Secure-` and `__Host-` require certain attributes.
fn satisfies_prefix(cookie: &Cookie) -> bool {
    let name = cookie.name.to_ascii_lowercase();
    if name.starts_with("__host-") {
        cookie.secure && cookie.host_only && cookie.path == "/"
    } else {
        cookie.secure || !name.starts_with("__secure-")
    }
}
