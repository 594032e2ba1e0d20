//! Decoding and character classes.

mod chars;
pub(crate) mod decode;
mod source;

pub(crate) use chars::*;
pub use decode::decode_text;
pub use source::Source;
