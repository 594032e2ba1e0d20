//! Reads a page's metadata from JSON-LD, microdata and `meta` tags, and falls back to its visible text.

mod amount;
mod author;
mod byline;
pub(crate) mod date;
mod declared;
pub(crate) mod embedded;
mod field;
pub(crate) mod json_ld;
mod literal;
mod microdata;
pub(crate) mod product;
mod published;
pub(crate) mod title;

use serde_json::Value;

use crate::document::Metadata;
use crate::html::Page;
use crate::html::dom::NodeId;
use declared::Declared;
use product::{Layout, Shop};

/// A page's metadata, with what the choice of main content needs to know about it.
pub(crate) struct Reading {
    pub(crate) metadata: Metadata,
    /// The element that shows the title.
    pub(crate) headline: Option<NodeId>,
    /// The node that the author's name was read from, unless the page declares it.
    pub(crate) byline: Option<NodeId>,
    /// The node that the date of publication was read from, unless the page declares it.
    pub(crate) dateline: Option<NodeId>,
    /// The page's Open Graph type, in lower case.
    pub(crate) kind: String,
    /// Where the page shows the price and the specifications of its product.
    pub(crate) product: Layout,
    /// The JSON-LD and microdata of the page, for [`json_ld::Items::gather`].
    pub(crate) declared: Vec<Value>,
}

/// Reads a page of a site that has no rules.
pub(crate) fn read(page: &Page) -> Reading {
    read_in(page, &Shop::default())
}

pub(crate) fn read_in(page: &Page, shop: &Shop) -> Reading {
    let from_site = shop.rules.as_ref().and_then(|rules| product::site::read(page, rules, &shop.responses));
    let mut roots = json_ld::read(page);
    roots.extend(microdata::read(page));
    let declared = Declared::new(page, json_ld::Items::gather(roots.iter()));
    let (title, headline) = title::choose(&declared, from_site.as_ref().and_then(|site| site.product.name.as_deref()));
    let (product, layout) = product::read(&declared, title.as_deref(), headline, from_site).unzip();
    let description = declared.meta(&["description", "og:description", "twitter:description"]);
    let (author, byline) = author::read(&declared, headline).unzip();
    let (published, dateline) = published::read(&declared, headline.filter(|_| product.is_none())).unzip();
    let metadata = Metadata {
        description: description.or_else(|| json_ld::text(&declared.items.work()?["description"])),
        author,
        published,
        language: declared.language(),
        product,
        title,
    };
    let kind = declared.meta(&["og:type"]).unwrap_or_default().to_lowercase();
    let (byline, dateline) = (byline.flatten(), dateline.flatten());
    Reading { metadata, headline, byline, dateline, kind, product: layout.unwrap_or_default(), declared: roots }
}
