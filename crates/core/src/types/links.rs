//! The links that a site crawl follows from a page.

use serde::{Deserialize, Serialize};

/// A page's links, navigation included. They are stored with its result, so that a cached page can be crawled too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PageLinks {
    /// The URLs that it links to, in order and without repeats. With a session, those that act on the account are left out.
    pub urls: Vec<String>,
    /// The URL of its `<link rel="canonical">`.
    pub canonical: Option<String>,
    /// The sitemaps that it links to.
    pub sitemaps: Vec<String>,
    /// Whether it has more links than were kept.
    pub is_truncated: bool,
    /// Whether any link was left out because it may act on the account.
    pub has_actions: bool,
}
