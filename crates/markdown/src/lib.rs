//! Converts HTML pages and document files to Markdown.
//!
//! This crate does no I/O and has no runtime. Its work is CPU-bound, so callers keep it off their async threads.
//! It is internal to `hermes-crawler` and offers no stable API.

#[cfg(feature = "formats")]
pub mod formats;
pub mod search;
pub mod training;

mod content;
mod convert;
mod document;
mod html;
mod metadata;
mod omitted;
mod options;
mod pagination;
mod records;
mod recovered;
mod render;
mod text;

pub use document::{
    Anchor, Document, Error, Metadata, Omitted, OmittedKind, PriceSource, Product, Provenance, Source, Variant,
};
pub use document::{replace_front_matter_fields, split_front_matter};
pub use html::{Element, Origin, Page, Refresh, Selector, SelectorError, StyleSheet};
pub use metadata::product::{ProductRules, Shop};
pub use options::{Options, Scope};
pub use text::decode_text;
