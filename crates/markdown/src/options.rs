//! Conversion options.

use serde::{Deserialize, Serialize};

use crate::html::Selector;
use crate::metadata::product::Shop;

/// How much of a page to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The main content.
    #[default]
    Main,
    /// Everything visible, including navigation.
    Page,
}

/// What to put in the Markdown.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Keep image links.
    pub include_images: bool,
    /// Keep the URLs of links. Their text is always kept.
    pub include_links: bool,
    /// How much of the page to keep, when there is no selector.
    pub scope: Scope,
    /// Convert only the elements that match.
    pub selector: Option<Selector>,
    /// What is known about the page's site, if it is a shop.
    #[serde(skip)]
    pub shop: Shop,
    /// Add the comments under an article, and the reviews of a product, as posts.
    pub include_comments: bool,
    /// Leave out the elements that match.
    pub exclude: Option<Selector>,
    /// Fill [`Document::links`](crate::Document::links).
    pub list_links: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            include_images: true,
            include_links: true,
            scope: Scope::Main,
            selector: None,
            shop: Shop::default(),
            include_comments: false,
            exclude: None,
            list_links: false,
        }
    }
}
