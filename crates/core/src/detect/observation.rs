//! The detector's input.

use hermes_fetch::HeaderMap;
use hermes_markdown::Page;
use url::Url;

/// One response to a request for a page.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    /// The URL that the caller asked for.
    pub asked: &'a Url,
    /// The URL that responded.
    pub url: &'a Url,
    /// Its status code.
    pub status: u16,
    /// Its headers.
    pub headers: &'a HeaderMap,
    /// Its tree, if it is HTML.
    pub page: Option<&'a Page>,
    /// Whether a browser has run its scripts.
    pub rendered: bool,
}
