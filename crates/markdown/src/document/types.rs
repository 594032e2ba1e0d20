//! The result of a conversion, for every format.

use serde::{Deserialize, Serialize};
use url::Url;

use super::anchor::Anchor;
use super::omitted::Omitted;
use super::product::Product;

/// A converted page or file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    /// The title, author and other facts about the source.
    pub metadata: Metadata,
    /// GitHub-flavoured Markdown, without front matter.
    pub body: String,
    /// The images of the content, in order and without repeats, whether or not the body links them.
    pub images: Vec<Url>,
    /// What a reader should know about the conversion.
    pub warnings: Vec<String>,
    /// Part of the text is probably missing, and a warning says why. The result's status is then `PARTIAL`.
    pub incomplete: bool,
    /// Content that the source is known to have and the body lacks.
    pub omitted: Vec<Omitted>,
    /// The next page, if this page is one of a series.
    pub next_url: Option<Url>,
    /// The targets of all of the page's `http` and `https` links, navigation included, in order and without repeats.
    /// It is empty unless `Options::list_links` is set.
    pub links: Vec<Url>,
    /// The parts of the body that a URL's fragment can name.
    pub anchors: Vec<Anchor>,
}

/// Facts that a page or file declares or shows about itself. All of them are untrusted text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// The title, without the site's name.
    pub title: Option<String>,
    /// The summary that the page declares.
    pub description: Option<String>,
    /// Who wrote it.
    pub author: Option<String>,
    /// When it was published, in ISO 8601.
    pub published: Option<String>,
    /// A BCP 47 language tag.
    pub language: Option<String>,
    /// The product that the page is about.
    pub product: Option<Product>,
}
