//! The look at an answer: parse it once, detect, and convert it if the verdict allows.

use std::time::Duration;

use bytes::Bytes;
use hermes_fetch::HeaderMap;
use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Document, Page};
use url::Url;

use super::Seen;
use crate::convert::Content;
use crate::detect::{Observation, Verdict, detect};
use crate::failure::Failure;
use crate::visit::Visit;

/// A refresh this soon is a redirect, whatever the page holds.
const AT_ONCE: Duration = Duration::from_secs(1);
/// A refresh this soon is one if the page holds little but a notice.
const AFTER_A_NOTICE: Duration = Duration::from_secs(5);
const NOTICE_BYTES: usize = 1000;

/// A page's response, or a browser's snapshot of it.
pub(super) struct Answer {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Body,
}

pub(super) enum Body {
    /// The bytes that the site sent, of any format.
    Sent(Bytes),
    /// The HTML of a page that a browser has rendered.
    Rendered(String),
}

/// What an answer turned out to be.
pub(super) struct Examined {
    /// The error is the conversion's.
    pub seen: Result<Seen, Failure>,
    /// Where a prompt meta refresh leads. A browser follows those itself.
    pub refresh: Option<Url>,
}

/// What the thread that parses can say without a child process.
enum Reading {
    Page(Option<Result<Box<Document>, hermes_markdown::Error>>),
    File(Format, Content),
}

impl Visit {
    pub(super) async fn examine(&self, answer: Answer) -> Result<Examined, Failure> {
        let (url, status, visit) = (answer.url.clone(), answer.status, self.clone());
        let converter = &self.crawler.converter;
        let (verdict, refresh, reading) = converter.run(move || visit.read(answer)).await??;
        let document = match reading {
            Reading::Page(converted) => converted.map(|result| Ok(*result?)).transpose(),
            Reading::File(format, content) => {
                converter.convert_as(format, content, self.options.content.clone()).await.map(Some)
            }
        };
        let seen = document.map(|document| Seen { document, ..Seen::bare(url, status, verdict) });
        Ok(Examined { seen, refresh })
    }

    fn read(&self, answer: Answer) -> Result<(Verdict, Option<Url>, Reading), Failure> {
        let Answer { url, status, headers, body } = answer;
        let rendered = matches!(body, Body::Rendered(_));
        let judge = |page: Option<&Page>| {
            let observation = Observation { asked: &self.url, url: &url, status, headers: &headers, page, rendered };
            detect(&observation, &self.policy, &self.crawler.config.sites)
        };
        let parsed = match body {
            Body::Rendered(html) => Page::parse_as(&html, Some(&url), hermes_markdown::Origin::Snapshot),
            Body::Sent(bytes) => {
                let content = Content { bytes, url: Some(url.clone()), content_type: content_type(&headers) };
                match formats::sniff(&content.bytes, content.source()) {
                    Ok(format) if format != Format::Html && !content.bytes.is_empty() => {
                        let verdict = judge(None);
                        let reading =
                            if is_readable(&verdict) { Reading::File(format, content) } else { Reading::Page(None) };
                        return Ok((verdict, None, reading));
                    }
                    Err(error) if !content.bytes.is_empty() => Err(error),
                    _ => Page::parse(&content.bytes, content.source()),
                }
            }
        };
        let page = match parsed {
            Ok(page) => page,
            // What is wrong with the body of an error page matters less than its status.
            Err(_) if !is_readable(&judge(None)) => return Ok((judge(None), None, Reading::Page(None))),
            Err(error) => return Err(error.into()),
        };
        let verdict = judge(Some(&page));
        let has_text = !page.visible_text(16).is_empty();
        let wanted = matches!(verdict, Verdict::Content) || is_readable(&verdict) && has_text;
        let refresh = if !rendered && is_readable(&verdict) { prompt_refresh(&page) } else { None };
        Ok((verdict, refresh, Reading::Page(wanted.then(|| page.convert(&self.options.content).map(Box::new)))))
    }
}

fn is_readable(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Content | Verdict::Thin(_))
}

fn prompt_refresh(page: &Page) -> Option<Url> {
    // A refresh into an app's own scheme leaves the page where it is.
    let refresh = page.refresh().filter(|refresh| matches!(refresh.url.scheme(), "http" | "https"))?;
    let is_notice = || page.visible_text(2 * NOTICE_BYTES).len() < NOTICE_BYTES;
    (refresh.delay <= AT_ONCE || refresh.delay <= AFTER_A_NOTICE && is_notice()).then_some(refresh.url)
}

/// The last `Content-Type`, which is the one that browsers go by.
pub(super) fn content_type(headers: &HeaderMap) -> Option<String> {
    headers
        .get_all("content-type")
        .iter()
        .next_back()
        .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}
