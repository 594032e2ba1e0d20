//! Finds code blocks, and reads their text without what a highlighter, an editor or a forge put around it.

mod detect;
mod diff;
mod gutters;
mod language;
mod lines;
mod listing;

pub(crate) use detect::is_code_block;
pub(crate) use listing::{Listing, read};
