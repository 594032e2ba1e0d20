//! The input and output of a conversion, for every format.

mod anchor;
mod error;
mod front_matter;
mod omitted;
mod product;
mod types;

pub use anchor::Anchor;
pub use error::Error;
pub use front_matter::{Provenance, replace_front_matter_fields, split_front_matter};
pub use omitted::{Omitted, OmittedKind};
pub use product::{PriceSource, Product, Variant};
pub use types::{Document, Metadata};

pub use crate::text::Source;
