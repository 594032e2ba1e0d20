//! The description of one request.

use url::Url;

/// What a request is for, which decides its headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A page.
    Navigation,
    /// An image in a page.
    Image,
    /// A style sheet that a page links.
    StyleSheet,
    /// A file such as robots.txt or a sitemap.
    Resource,
}

/// One GET.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// An `http` or `https` URL. Its fragment, user name and password are not sent.
    pub url: &'a Url,
    /// What it is for.
    pub purpose: Purpose,
    /// The referring page. Cross-origin requests send only its origin.
    pub referer: Option<&'a Url>,
    /// The `ETag` of a stored copy.
    pub etag: Option<&'a str>,
    /// The `Last-Modified` of a stored copy.
    pub last_modified: Option<&'a str>,
}

impl<'a> Request<'a> {
    /// A navigation to `url`, as if it had been typed.
    pub fn new(url: &'a Url) -> Self {
        Self { url, purpose: Purpose::Navigation, referer: None, etag: None, last_modified: None }
    }
}
