//! Reads a page's metadata from JSON-LD, microdata and `meta` tags, and falls back to its visible text.

mod amount;
mod author;
mod byline;
pub(crate) mod date;
mod declared;
#[allow(dead_code)]
pub(crate) mod embedded;
mod field;
pub(crate) mod json_ld;
mod literal;
mod microdata;
mod product;
mod published;
pub(crate) mod title;

use serde_json::Value;

use crate::document::Metadata;
use crate::html::Page;
use crate::html::dom::NodeId;
use declared::Declared;

/// A page's metadata, with what the choice of main content needs to know about it.
pub(crate) struct Reading {
    pub(crate) metadata: Metadata,
    /// The element that shows the title.
    pub(crate) headline: Option<NodeId>,
    /// The page's Open Graph type, in lower case.
    pub(crate) kind: String,
    /// The JSON-LD and microdata of the page, for [`json_ld::Items::gather`].
    #[allow(dead_code)]
    pub(crate) declared: Vec<Value>,
}

pub(crate) fn read(page: &Page) -> Reading {
    let mut roots = json_ld::read(page);
    roots.extend(microdata::read(page));
    let declared = Declared::new(page, json_ld::Items::gather(roots.iter()));
    let (title, headline) = title::choose(&declared);
    let description = declared.meta(&["description", "og:description", "twitter:description"]);
    let metadata = Metadata {
        description: description.or_else(|| json_ld::text(&declared.items.work()?["description"])),
        author: author::read(&declared, headline),
        published: published::read(&declared, headline),
        language: declared.language(),
        product: product::own(&declared, title.as_deref()),
        title,
    };
    let kind = declared.meta(&["og:type"]).unwrap_or_default().to_lowercase();
    Reading { metadata, headline, kind, declared: roots }
}
