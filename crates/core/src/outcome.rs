//! What a crawl gives.

use std::sync::Arc;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::id::new_id;
use crate::request::Tier;

/// The answer to one crawl.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The id under which it can be read again.
    pub job_id: String,
    /// The URL that was asked for.
    pub source_url: String,
    /// What the caller should know.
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

/// A page that was read.
#[derive(Clone, Debug)]
pub struct ScrapedPage {
    /// The text is probably incomplete.
    pub partial: bool,
    /// No visit produced this answer, or one only confirmed it.
    pub cached: bool,
    /// The page's title.
    pub title: Option<String>,
    /// Where the redirects ended.
    pub final_url: String,
    /// The tier that read it.
    pub tier: Tier,
    /// The status of its response.
    pub status_code: u16,
    /// When it was read.
    pub fetched_at: DateTime<Utc>,
    /// The whole document, front matter first.
    pub document: Arc<str>,
    /// A JPEG of the page, if one was asked for.
    pub screenshot: Option<Bytes>,
    /// The images stored with it, if that was asked for.
    pub images: Option<Vec<SavedImage>>,
    pub(crate) validators: Validators,
}

/// An image that is stored with a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedImage {
    /// Where it came from.
    pub url: String,
    /// Its file's name within the result.
    pub name: String,
    /// Its type, by its bytes.
    pub mime_type: String,
    /// Its size.
    pub bytes: usize,
}

/// What lets a site say that a page has not changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}
