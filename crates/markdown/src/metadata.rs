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
mod title;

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
}

pub(crate) fn read(page: &Page) -> Reading {
    let scripts = json_ld::read(page);
    let marked_up = microdata::read(page);
    let declared = Declared::new(page, json_ld::Items::gather(scripts.iter().chain(&marked_up)));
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
    Reading { metadata, headline, kind: declared.meta(&["og:type"]).unwrap_or_default().to_lowercase() }
}
