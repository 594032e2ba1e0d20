//! Parses a response once, and runs the detector on it.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use data_url::mime::Mime;
use hermes_fetch::HeaderMap;
use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Origin, Page, Selector, Source, decode_text};
use regex::Regex;
use url::Url;

use super::attempt::AttemptContext;
use crate::detect::{Observation, detect};
use crate::sites::Sites;
use crate::types::{Body, Capture, Content, Failure, MIN_USEFUL_BYTES, Plan, Tier, Validators, Verdict};

/// A refresh within this time is a redirect, whatever the page holds.
const IMMEDIATE_REFRESH: Duration = Duration::from_secs(1);
/// A refresh within this time is a redirect if the page holds only a short notice.
const REFRESH_AFTER_NOTICE: Duration = Duration::from_secs(5);
const NOTICE_BYTES: usize = 1000;
/// How much visible text is counted. Thin pages are compared with each other, so more is counted on them.
const COUNTED_BYTES: usize = 1024;
const COUNTED_BYTES_IF_THIN: usize = 64 * 1024;
const ERROR_BODY_CHARS: usize = 2000;
const MAX_VALIDATOR_BYTES: usize = 512;

static HEADLINE: LazyLock<Selector> = LazyLock::new(|| "h1".parse().expect("the selector is valid"));

/// A page's response, or a browser's snapshot of the page.
pub(super) struct Received {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: RawBody,
}

pub(super) enum RawBody {
    /// The bytes that the site sent, in any format.
    Sent(Bytes),
    /// The HTML of a page that a browser has rendered.
    Snapshot(String),
}

impl RawBody {
    /// Returns the body as text. A snapshot loses the attributes that we added to it.
    fn text(&self, url: &Url, headers: &HeaderMap) -> String {
        static MARKER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#" data-hermes-[a-z-]+(="[^"]*")?"#).expect("the pattern is valid"));
        match self {
            Self::Snapshot(html) => MARKER.replace_all(html, "").into_owned(),
            Self::Sent(bytes) => {
                Page::decode(bytes, Source { url: Some(url), content_type: content_type(headers).as_deref() })
            }
        }
    }
}

pub(super) struct Parsed {
    pub capture: Capture,
    /// The target of a refresh that acts as a redirect. A browser follows those itself.
    pub refresh: Option<Url>,
}

/// Parses `received` on the extractor's threads.
pub(super) async fn parse(context: &AttemptContext<'_>, received: Received) -> Result<Parsed, Failure> {
    let (plan, sites, tier) = (Arc::clone(context.plan), Arc::clone(context.sites), context.tier);
    let bytes = match &received.body {
        RawBody::Sent(bytes) => bytes.len(),
        RawBody::Snapshot(html) => html.len(),
    };
    let mut parsed =
        context.extractor.run_sized(bytes, move || parse_blocking(received, &plan, &sites, tier)).await??;
    parsed.capture.body_bytes = bytes;
    Ok(parsed)
}

fn parse_blocking(received: Received, plan: &Plan, sites: &Sites, tier: Tier) -> Result<Parsed, Failure> {
    let Received { url, status, headers, body } = received;
    let rendered = matches!(body, RawBody::Snapshot(_));
    let verdict_on = |page: Option<&Page>| {
        let observation = Observation { asked: &plan.url, url: &url, status, headers: &headers, page, rendered };
        detect(&observation, &plan.policy, sites)
    };
    let raw_html = plan.options.keep_html.then(|| body.text(&url, &headers));
    let (body, sent) = match body {
        RawBody::Snapshot(html) => (Page::parse_as(&html, Some(&url), Origin::Snapshot).map(page_body), None),
        RawBody::Sent(bytes) => {
            let content = Content { bytes, url: Some(url.clone()), content_type: content_type(&headers) };
            (parse_sent(&content), Some(content))
        }
    };
    let page = match &body {
        Ok(Body::Page(page)) => Some(&**page),
        _ => None,
    };
    let mut capture = Capture::new(url.clone(), status, tier, verdict_on(page));
    if !capture.verdict.is_readable() {
        // The status of an error page matters more than a body that cannot be parsed.
        capture.error_body =
            error_body(&headers, sent.as_ref(), page).filter(|_| capture.verdict == Verdict::HttpError);
        return Ok(Parsed { capture, refresh: None });
    }

    let refresh = page.filter(|_| !rendered).and_then(|page| redirecting_refresh(page, &headers));
    capture.shop = sites.shop(&url);
    if !rendered && capture.verdict == Verdict::Content && page.is_some_and(|page| capture.shop.awaits_price(page)) {
        capture.verdict = Verdict::Thin("price is loaded by script");
    }
    let is_thin = capture.verdict != Verdict::Content;
    capture.text_bytes = page.map_or(COUNTED_BYTES, |page| text_bytes(page, is_thin));
    if is_thin && page.is_some_and(|page| capture.shop.has_price(page)) {
        // The product in a shop's script data is worth returning if no tier renders the page.
        capture.text_bytes = capture.text_bytes.max(MIN_USEFUL_BYTES);
    } else if is_thin && page.is_some_and(|page| page.visible_text(16).is_empty()) {
        return Ok(Parsed { capture, refresh });
    }
    if let (Some(page), Some(selector)) = (page, &plan.options.content.selector)
        && page.select(selector).next().is_none()
    {
        // The conversion stops at once, and its error says whether the selector found nothing or took too long.
        capture.selector_error = page.convert(&plan.options.content).err().map(Failure::from);
    }
    if status == 206 && !is_whole_range(&headers) {
        capture.mark_incomplete("The site sent only a part of this page (HTTP 206), so the text is incomplete.");
    }
    capture.raw_html = raw_html.filter(|_| page.is_some());
    capture.validators = validators(&headers);
    capture.no_store = forbids_caching(&headers);
    capture.body = body?;
    Ok(Parsed { capture, refresh })
}

fn page_body(page: Page) -> Body {
    Body::Page(Box::new(page))
}

fn parse_sent(content: &Content) -> Result<Body, hermes_markdown::Error> {
    let format =
        if content.bytes.is_empty() { Format::Html } else { formats::sniff(&content.bytes, content.source())? };
    match format {
        Format::Html => Page::parse(&content.bytes, content.source()).map(page_body),
        format => Ok(Body::File(format, content.clone())),
    }
}

/// The size of the visible text without the headline, which even an empty app shell has.
fn text_bytes(page: &Page, is_thin: bool) -> usize {
    let limit = if is_thin { COUNTED_BYTES_IF_THIN } else { COUNTED_BYTES };
    let headline = page.select(&HEADLINE).next().map_or(0, |headline| headline.visible_text(limit / 4).len());
    page.visible_text(limit).len().saturating_sub(headline)
}

fn redirecting_refresh(page: &Page, headers: &HeaderMap) -> Option<Url> {
    let from_header = header(headers, "refresh").and_then(|value| page.parse_refresh(value));
    // A refresh to an app's own scheme leaves the browser on the page.
    let refresh =
        from_header.or_else(|| page.refresh()).filter(|refresh| matches!(refresh.url.scheme(), "http" | "https"))?;
    let is_notice = || page.visible_text(2 * NOTICE_BYTES).len() < NOTICE_BYTES;
    (refresh.delay <= IMMEDIATE_REFRESH || refresh.delay <= REFRESH_AFTER_NOTICE && is_notice()).then_some(refresh.url)
}

/// The start of an error response in JSON or plain text, which is where APIs explain the error.
fn error_body(headers: &HeaderMap, sent: Option<&Content>, page: Option<&Page>) -> Option<Box<str>> {
    let mime: Mime = content_type(headers)?.parse().ok()?;
    let is_json = mime.subtype == "json" || mime.subtype.ends_with("+json");
    if !is_json && (mime.type_.as_str(), mime.subtype.as_str()) != ("text", "plain") {
        return None;
    }
    let text = match sent {
        Some(content) => decode_text(&content.bytes, Source { url: None, ..content.source() }).into_owned(),
        // A browser shows such a response as the text of a page.
        None => page?.visible_text(4 * ERROR_BODY_CHARS),
    };
    let start: String = text.chars().take(ERROR_BODY_CHARS).collect();
    (!start.trim().is_empty()).then(|| start.into())
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    std::str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

/// Whether `Content-Range` covers the whole resource, as in `bytes 0-499/500`.
fn is_whole_range(headers: &HeaderMap) -> bool {
    let range =
        header(headers, "content-range").and_then(|range| range.trim().strip_prefix("bytes 0-")?.split_once('/'));
    range.is_some_and(|(last, length)| {
        last.parse::<u64>().is_ok_and(|last| length.parse() == Ok(last.saturating_add(1)))
    })
}

fn validators(headers: &HeaderMap) -> Validators {
    let value = |name| header(headers, name).filter(|value| value.is_ascii() && value.len() <= MAX_VALIDATOR_BYTES);
    Validators { etag: value("etag").map(str::to_owned), last_modified: value("last-modified").map(str::to_owned) }
}

fn forbids_caching(headers: &HeaderMap) -> bool {
    let values = headers.get_all("cache-control").iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split([',', '\n'])).any(|directive| directive.trim().eq_ignore_ascii_case("no-store"))
}

/// The last `Content-Type`, which is the one that browsers use.
pub(super) fn content_type(headers: &HeaderMap) -> Option<String> {
    let value = headers.get_all("content-type").iter().next_back()?;
    Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
}
