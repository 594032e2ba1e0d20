//! What a caller knows about the input.

use data_url::mime::Mime;
use url::Url;

/// Where the bytes came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source<'a> {
    /// The URL against which links are resolved.
    pub url: Option<&'a Url>,
    /// The `Content-Type` header.
    pub content_type: Option<&'a str>,
}

impl Source<'_> {
    /// The parsed `Content-Type`, if there is a valid one.
    pub(crate) fn mime(&self) -> Option<Mime> {
        self.content_type?.parse().ok()
    }
}
