//! What a caller knows about the input.

use url::Url;

/// Where the bytes came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source<'a> {
    /// The URL against which links are resolved.
    pub url: Option<&'a Url>,
    /// The `Content-Type` header.
    pub content_type: Option<&'a str>,
}
