//! The output of the fetcher, and the input of the extractor.

use bytes::Bytes;
use hermes_fetch::browser::{Expansion, Observed, SiteState};
use hermes_markdown::formats::Format;
use hermes_markdown::{Document, Page, Shop, Source};
use url::Url;

use super::failure::Failure;
use super::links::PageLinks;
use super::outcome::{ImageFile, Validators};
use super::request::Tier;
use super::verdict::Verdict;

/// A page with less text than this below its title is only an app shell. A failure tells the caller more than it does.
pub(crate) const MIN_USEFUL_BYTES: usize = 40;

/// What one tier fetched, parsed but not yet converted.
pub(crate) struct Capture {
    /// The last URL that was requested. If a redirect was stopped, this is the page that redirected.
    pub url: Url,
    /// The target of the redirect that was stopped.
    pub redirect_target: Option<Url>,
    pub status: u16,
    pub tier: Tier,
    pub verdict: Verdict,
    pub body: Body,
    /// The size of the body before it was parsed.
    pub body_bytes: usize,
    /// The size of the page's visible text below its title. Counting stops once the page is clearly not short.
    pub text_bytes: usize,
    /// Set when the request's selector matches nothing in the page.
    pub selector_error: Option<Failure>,
    /// The start of an error response's body, if that is JSON or plain text.
    pub error_body: Option<Box<str>>,
    /// The product rules of the page's site.
    pub shop: Shop,
    pub validators: Validators,
    /// The response had `Cache-Control: no-store`.
    pub no_store: bool,
    /// A JPEG.
    pub screenshot: Option<Bytes>,
    /// The page's HTML, if the request keeps it.
    pub raw_html: Option<String>,
    /// The session's cookies and storage after the fetch, for the page's subrequests.
    pub site_state: Option<SiteState>,
    /// What only a browser can know of the page. It is empty at the HTTP tier.
    pub observed: Observed,
    /// How the page's expansion ended, if it was expanded.
    pub expansion: Option<Expansion>,
    pub warnings: Vec<String>,
    /// Part of the text is probably missing, and a warning says why.
    pub incomplete: bool,
}

/// The body of a [`Capture`].
#[derive(Default)]
pub(crate) enum Body {
    /// There is nothing to convert: the page has no text, or it is a wall or an error page.
    #[default]
    Empty,
    Page(Box<Page>),
    /// Content in any format but HTML.
    File(Format, Content),
    /// The site says that the stale result is still valid.
    NotModified,
}

impl Capture {
    /// A capture with a verdict and no body.
    pub fn new(url: Url, status: u16, tier: Tier, verdict: Verdict) -> Self {
        Self {
            url,
            redirect_target: None,
            status,
            tier,
            verdict,
            body: Body::Empty,
            body_bytes: 0,
            text_bytes: 0,
            selector_error: None,
            error_body: None,
            shop: Shop::default(),
            validators: Validators::default(),
            no_store: false,
            screenshot: None,
            raw_html: None,
            site_state: None,
            observed: Observed::default(),
            expansion: None,
            warnings: Vec::new(),
            incomplete: false,
        }
    }

    pub fn has_body(&self) -> bool {
        !matches!(self.body, Body::Empty)
    }

    /// Whether there is enough text to return as a `PARTIAL` result.
    pub fn has_useful_text(&self) -> bool {
        self.text_bytes >= MIN_USEFUL_BYTES
    }

    /// Makes the result `PARTIAL`, with a warning that says why.
    pub fn mark_incomplete(&mut self, warning: impl Into<String>) {
        self.incomplete = true;
        self.warnings.push(warning.into());
    }
}

/// A capture after its conversion, ready to be stored.
pub(crate) struct Extracted {
    /// Its body has moved to the document.
    pub capture: Capture,
    pub document: Document,
    pub images: Vec<ImageFile>,
    /// The URLs of the pages that were joined. It is empty unless a series was asked for.
    pub pages: Vec<Url>,
    /// The links for a site crawl to follow.
    pub site_links: Option<PageLinks>,
}

/// Bytes to convert, with their URL and content type.
#[derive(Clone)]
pub struct Content {
    /// The whole content.
    pub bytes: Bytes,
    /// The URL that it came from.
    pub url: Option<Url>,
    /// Its `Content-Type`.
    pub content_type: Option<String>,
}

impl Content {
    /// The URL and the content type, as the converter takes them.
    pub fn source(&self) -> Source<'_> {
        Source { url: self.url.as_ref(), content_type: self.content_type.as_deref() }
    }
}
