//! URLs: which ones are accepted, and the forms in which they are compared and shown.

use hermes_markdown::formats::page_range;
use url::{Host, Url};

use super::failure::{Failure, FailureKind};

const MAX_URL_BYTES: usize = 8 * 1024;

/// Parses a URL as people and models write it: with spaces around it, or without `https://`.
pub fn parse_url(text: &str) -> Result<Url, Failure> {
    let text = text.trim();
    if text.len() > MAX_URL_BYTES {
        return Err(too_long());
    }
    let parsed = if has_scheme(text) {
        Url::parse(text)
    } else if text.starts_with("//") || !text.starts_with(['/', '\\', '.', '~']) {
        Url::parse(&format!("https://{}", text.trim_start_matches('/')))
    } else {
        return Err(Failure::new(FailureKind::InvalidUrl, "this is a path, not a URL"));
    };
    let url = parsed.map_err(|error| Failure::new(FailureKind::InvalidUrl, format!("this is not a URL ({error})")))?;
    check_url(&url).map(|()| url)
}

/// `example.com:8080/a` has a port where `mailto:a` has a scheme.
fn has_scheme(text: &str) -> bool {
    let Some((name, rest)) = text.split_once(':') else { return false };
    let port = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    is_name && !is_port
}

/// Rejects anything but an http or https URL of at most 8 KiB with no user name or password.
pub(crate) fn check_url(url: &Url) -> Result<(), Failure> {
    if !matches!(url.scheme(), "http" | "https") {
        Err(Failure::new(FailureKind::InvalidUrl, "the URL's scheme is not http or https"))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(Failure::new(FailureKind::InvalidUrl, "the URL holds a user name or a password"))
    } else if url.as_str().len() > MAX_URL_BYTES {
        Err(too_long())
    } else {
        Ok(())
    }
}

/// The same as [`check_url`], for a URL that the site chose and the caller cannot correct.
pub(crate) fn check_redirect(url: &Url) -> Result<(), Failure> {
    check_url(url).map_err(|failure| {
        let cause = match url.scheme() {
            "http" | "https" => format!("the site redirected to a URL that is not accepted: {}", failure.cause),
            scheme => format!("the site redirected to a URL with the scheme {scheme:.40}, which is not http or https"),
        };
        Failure::new(FailureKind::InvalidRedirect, cause)
    })
}

fn too_long() -> Failure {
    Failure::new(FailureKind::InvalidUrl, "the URL is longer than 8 KiB")
}

/// A rejected URL in a form that is safe to store and return: short, and without a password.
pub fn echo(text: &str) -> String {
    let text = text.trim();
    let scheme = text.split_once("://").filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let start = scheme.map_or(0, |(scheme, _)| scheme.len() + 3);
    // A password that made the URL invalid may hold a slash, so nothing before the last @ is safe to show.
    let after_password = text.rfind('@').map_or(start, |at| at + 1);
    text[..start].chars().chain(text[after_password..].chars()).take(2000).collect()
}

/// The name under which a URL's host has its slots, rules and cooldowns.
pub fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// Parses a host as an operator types it: `Example.com`, `*.example.com`, or a whole URL.
pub fn parse_host(text: &str) -> Result<String, String> {
    let text = text.trim();
    let bare = text.trim_start_matches("*.").trim_start_matches('.');
    let host = match Host::parse(bare) {
        Ok(host) => host.to_string().trim_end_matches('.').to_owned(),
        Err(_) => parse_url(bare).map(|url| host_of(&url).to_owned()).unwrap_or_default(),
    };
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:[]".contains(&byte);
    if host.is_empty() || !host.bytes().all(plain) {
        return Err(format!("{text:?} is not a host name, such as example.com"));
    }
    Ok(host)
}

/// Whether two URLs have the same registered domain, or the same IP address.
pub(crate) fn is_same_site(one: &Url, other: &Url) -> bool {
    fn site(url: &Url) -> &str {
        url.domain().and_then(|_| psl::domain_str(host_of(url))).unwrap_or(host_of(url))
    }
    site(one) == site(other)
}

/// The form that all URLs of one page share. Requests never use it: a site gets the URL as it was given.
pub(crate) fn normalised(url: &Url) -> String {
    let mut url = url.clone();
    // A fragment changes the content only as an app's route, or as a choice of a PDF's pages.
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!'])) && page_range(&url).is_none() {
        url.set_fragment(None);
    }
    if let Some(query) = url.query() {
        let kept = query.split('&').filter(|pair| !is_tracking(pair)).collect::<Vec<_>>().join("&");
        url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
    }
    url.into()
}

fn is_tracking(pair: &str) -> bool {
    let name = pair.split('=').next().unwrap_or_default();
    name.starts_with("utm_") || matches!(name, "gclid" | "fbclid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_parsed_as_people_write_them() {
        for (text, url) in [
            (" https://Example.com/a\n", "https://example.com/a"),
            ("example.com/a?next=http://b", "https://example.com/a?next=http://b"),
            ("example.com:8443/a", "https://example.com:8443/a"),
            ("//example.com", "https://example.com/"),
            ("例子.test/页", "https://xn--fsqu00a.test/%E9%A1%B5"),
        ] {
            assert_eq!(parse_url(text).unwrap().as_str(), url);
        }
    }

    #[test]
    fn only_http_urls_without_credentials_are_accepted() {
        let long = format!("https://example.com/{}", "页".repeat(1000));
        let paths = ["/etc/hosts", "./page.html", "file:///etc/hosts"];
        let others =
            ["", "two words", "http://", "mailto:a@example.com", "https://ann@example.com", "a:b@example.com", &long];
        for text in paths.into_iter().chain(others) {
            assert_eq!(parse_url(text).unwrap_err().kind, FailureKind::InvalidUrl, "{text}");
        }
    }

    #[test]
    fn a_rejected_url_is_echoed_without_its_password() {
        assert_eq!(echo("https://ann:p@s/s@example.com/a"), "https://example.com/a");
        assert_eq!(echo("ann:word@example.com/a//b"), "example.com/a//b");
        assert_eq!(echo(" not a url "), "not a url");
    }

    #[test]
    fn normalising_drops_tracking_and_anchors_but_keeps_routes() {
        let normal = |text| normalised(&Url::parse(text).unwrap());
        assert_eq!(normal("https://a.test/?utm_source=x&id=1&gclid=2#top"), "https://a.test/?id=1");
        assert_eq!(normal("https://a.test/?fbclid=1"), "https://a.test/");
        assert_eq!(normal("https://a.test/?autm_x=1#/cart"), "https://a.test/?autm_x=1#/cart");
        assert_eq!(normal("https://a.test/#!item"), "https://a.test/#!item");
    }

    #[test]
    fn hosts_are_read_as_operators_type_them() {
        for text in ["Example.com", "*.example.com", "example.com.", "https://example.com/a", "example.com:8080"] {
            assert_eq!(parse_host(text).as_deref(), Ok("example.com"), "{text}");
        }
        assert!(parse_host("two words").is_err() && parse_host("*").is_err());
    }
}
