//! The input and output of a conversion, for every format.

mod anchor;
mod error;
mod front_matter;
mod types;

pub use anchor::Anchor;
pub use error::Error;
pub use front_matter::Provenance;
pub use types::{Document, Metadata, Product};

pub use crate::text::Source;
