//! The input and output of a conversion, for every format.

mod error;
mod front_matter;
mod source;
mod types;

pub use error::Error;
pub use front_matter::Provenance;
pub use source::Source;
pub use types::{Document, Metadata, Product};
