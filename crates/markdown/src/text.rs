//! Decoding and character classes.

mod chars;
pub(crate) mod decode;

pub(crate) use chars::*;
pub use decode::decode_text;
