//! Chrome's request headers, in Chrome's order and letter case. Bot detection compares them with the TLS fingerprint,
//! so change the version here only together with `tls.rs`.

use http::{HeaderMap, HeaderName, HeaderValue, Version};
use url::{Position, Url};
use wreq_proto::ext::OnPreserveHeaderCallback;

use super::request::{Purpose, Request};
use crate::{
    cookie::CookieJar,
    origin::{is_same_site, is_trustworthy},
};

const CHROME_VERSION: u32 = 149;
const BRANDS: &str = r#""Google Chrome";v="149", "Chromium";v="149", "Not)A;Brand";v="24""#;
/// The real operating system, because servers can detect it from the TCP stack.
const PLATFORM: (&str, &str) = if cfg!(target_os = "macos") {
    ("\"macOS\"", "Macintosh; Intel Mac OS X 10_15_7")
} else {
    ("\"Linux\"", "X11; Linux x86_64")
};
const ACCEPT_PAGE: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,\
                           */*;q=0.8,application/signed-exchange;v=b3;q=0.7";
const ACCEPT_IMAGE: &str = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8";
const MAX_REFERER_BYTES: usize = 4096;

pub(super) fn build(request: &Request<'_>, jar: &CookieJar, accept_language: &str, version: Version) -> HeaderMap {
    let url = request.url;
    let (http2, trustworthy) = (version == Version::HTTP_2, is_trustworthy(url));
    let mut headers = HeaderMap::with_capacity(20);
    let mut add = |name: &'static str, value: &str| {
        // Chrome sends no client hints or fetch metadata over plain HTTP.
        if (trustworthy || !name.starts_with("sec-"))
            && let Ok(value) = HeaderValue::from_bytes(value.as_bytes())
        {
            headers.append(HeaderName::from_static(name), value);
        }
    };
    let (platform, system) = PLATFORM;
    let user_agent = format!(
        "Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{CHROME_VERSION}.0.0.0 Safari/537.36"
    );
    let site = match request.referer {
        None => "none",
        Some(referer) if referer.origin() == url.origin() => "same-origin",
        Some(referer) if is_same_site(referer, url) => "same-site",
        Some(_) => "cross-site",
    };
    let (accept, destination, priority) = match request.purpose {
        Purpose::Navigation | Purpose::Resource => (ACCEPT_PAGE, "document", "u=0, i"),
        Purpose::Image => (ACCEPT_IMAGE, "image", "i"),
        Purpose::StyleSheet => ("text/css,*/*;q=0.1", "style", "u=0"),
    };
    let embedded = destination != "document";

    if !http2 {
        add("host", &url[Position::BeforeHost..Position::AfterPort]);
        add("connection", "keep-alive");
    }
    if embedded {
        add("sec-ch-ua-platform", platform);
        add("user-agent", &user_agent);
        add("sec-ch-ua", BRANDS);
        add("sec-ch-ua-mobile", "?0");
        add("accept", accept);
        add("sec-fetch-site", site);
        add("sec-fetch-mode", "no-cors");
        add("sec-fetch-dest", destination);
    } else {
        // robots.txt and sitemaps get navigation headers too, as they would in a browser.
        add("sec-ch-ua", BRANDS);
        add("sec-ch-ua-mobile", "?0");
        add("sec-ch-ua-platform", platform);
        add("upgrade-insecure-requests", "1");
        add("user-agent", &user_agent);
        add("accept", accept);
        add("sec-fetch-site", site);
        add("sec-fetch-mode", "navigate");
        if request.referer.is_none() {
            add("sec-fetch-user", "?1");
        }
        add("sec-fetch-dest", destination);
    }
    if let Some(referer) = request.referer.and_then(|referer| referer_header(referer, url)) {
        add("referer", &referer);
    }
    add("accept-encoding", if trustworthy { "gzip, deflate, br, zstd" } else { "gzip, deflate" });
    add("accept-language", accept_language);
    let cookies = jar.pairs(url, embedded && site == "cross-site", chrono::Utc::now().timestamp());
    if http2 {
        cookies.iter().for_each(|pair| add("cookie", pair));
    } else if !cookies.is_empty() {
        add("cookie", &cookies.join("; "));
    }
    for (name, validator) in [("if-none-match", request.etag), ("if-modified-since", request.last_modified)] {
        if let Some(validator) = validator {
            add(name, validator);
        }
    }
    if http2 {
        add("priority", priority);
    }
    headers
}

/// The `Referer` for a request to `url`, by the default policy, `strict-origin-when-cross-origin`.
fn referer_header(referer: &Url, url: &Url) -> Option<String> {
    let origin = referer.origin();
    if !origin.is_tuple() || (referer.scheme() == "https" && !is_trustworthy(url)) {
        return None;
    }
    let whole = origin == url.origin() && referer.as_str().len() <= MAX_REFERER_BYTES;
    Some(origin.ascii_serialization() + if whole { &referer[Position::BeforePath..Position::AfterQuery] } else { "/" })
}

/// Writes HTTP/1 names as Chrome does: client hints in lower case, and the rest in title case.
pub(super) struct ChromeCase;

impl OnPreserveHeaderCallback for ChromeCase {
    fn call(&self, _: &mut HeaderMap) {}

    fn call_visit(&self, headers: &mut HeaderMap, write: &mut dyn FnMut(&dyn AsRef<[u8]>, &HeaderValue)) {
        for (name, value) in headers.iter() {
            let mut spelled = name.as_str().as_bytes().to_vec();
            if !spelled.starts_with(b"sec-ch-") {
                let initials = spelled.split_mut(|&byte| byte == b'-').filter_map(<[u8]>::first_mut);
                initials.for_each(u8::make_ascii_uppercase);
            }
            write(&spelled, value);
        }
    }
}
