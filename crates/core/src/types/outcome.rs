//! The result of scraping one URL.

use std::sync::Arc;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use hermes_markdown::{Anchor, Omitted, split_front_matter};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use url::Url;

use super::failure::Failure;
use super::id::new_id;
use super::links::PageLinks;
use super::request::Tier;

/// The result of scraping one URL.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The id under which the result can be read again.
    pub job_id: String,
    /// The URL that was asked for.
    pub source_url: String,
    /// What the caller should know about the result.
    pub warnings: Vec<String>,
    /// The page, or why there is none.
    pub result: Result<ScrapedPage, Failure>,
}

impl Outcome {
    /// A new job that failed.
    pub(crate) fn failed(source_url: String, failure: Failure) -> Self {
        Self { job_id: new_id("cr"), source_url, warnings: Vec::new(), result: Err(failure) }
    }

    /// The `status` of a result.
    pub fn status(&self) -> &'static str {
        match &self.result {
            Ok(page) if page.partial => "PARTIAL",
            Ok(_) => "SUCCESS",
            Err(failure) => failure.kind.status(),
        }
    }
}

/// A page that was fetched and converted.
#[derive(Clone, Debug)]
pub struct ScrapedPage {
    /// The text is probably incomplete.
    pub partial: bool,
    /// The page came from the cache, possibly after revalidation.
    pub cached: bool,
    /// The page's title.
    pub title: Option<String>,
    /// The URL after redirects.
    pub final_url: String,
    /// The tier that fetched it.
    pub tier: Tier,
    /// The status code of its response.
    pub status_code: u16,
    /// When it was fetched.
    pub fetched_at: DateTime<Utc>,
    /// The whole document, front matter first.
    pub document: Arc<str>,
    /// A JPEG of the page, if one was asked for.
    pub screenshot: Option<Bytes>,
    /// The HTML that the site sent or the browser rendered, if it was asked for and the content is a web page.
    pub raw_html: Option<Arc<str>>,
    /// The images stored with it, if they were asked for.
    pub images: Option<Vec<SavedImage>>,
    /// What is known about the page beside its text.
    pub data: PageData,
    /// The comparison with an earlier job, if one was asked for and found.
    pub changes: Option<Changes>,
    /// The JSON that a rendered page loaded from its own site, largest first.
    pub data_urls: Vec<String>,
    pub(crate) validators: Validators,
    /// The site does not allow the page to be served from a cache.
    pub(crate) no_store: bool,
}

impl ScrapedPage {
    /// The SHA-256 of the Markdown without its front matter, in hexadecimal.
    pub fn content_hash(&self) -> String {
        sha256_hex(split_front_matter(&self.document).1)
    }
}

pub(crate) fn sha256_hex(text: &str) -> String {
    let digits = Sha256::digest(text).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// What is stored about a page beside its text.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PageData {
    /// The content that the document is known to lack.
    pub omitted: Vec<Omitted>,
    /// The next page of a series.
    pub next_url: Option<Url>,
    /// The URLs of the pages that were joined. It is empty unless a series was asked for.
    pub pages: Vec<Url>,
    /// All of the page's links, navigation included. It is empty unless they were asked for.
    pub links: Vec<Url>,
    /// The links for a site crawl to follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) site_links: Option<PageLinks>,
    /// Few calls need the anchors and a page may have thousands, so they stay JSON until they are used.
    pub(crate) anchors: Option<Box<RawValue>>,
}

impl PageData {
    /// The parts of the body that a URL's fragment can name.
    pub fn anchors(&self) -> Vec<Anchor> {
        self.anchors.as_ref().and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
    }
}

/// How a page differs from an earlier result.
#[derive(Clone, Debug)]
pub struct Changes {
    /// A unified diff of the product and the body, or `None` if neither has changed.
    pub diff: Option<String>,
}

/// An image that is stored with a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedImage {
    /// The URL that it came from.
    pub url: String,
    /// The name of its file within the result.
    pub name: String,
    /// Its type, detected from its bytes.
    pub mime_type: String,
    /// Its size.
    pub bytes: usize,
}

/// A downloaded image that is not stored yet.
pub(crate) struct ImageFile {
    pub image: SavedImage,
    pub bytes: Bytes,
}

/// The response headers that a conditional request sends back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}
