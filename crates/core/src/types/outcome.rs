//! The result of scraping one URL.

use std::sync::Arc;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::id::new_id;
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
    /// The images stored with it, if they were asked for.
    pub images: Option<Vec<SavedImage>>,
    pub(crate) validators: Validators,
    /// The site does not allow the page to be served from a cache.
    pub(crate) no_store: bool,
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
