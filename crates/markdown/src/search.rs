//! Reads part of a stored document: a piece at an offset, its start, its outline, or the passages that match a query.
//!
//! Every function takes the whole document, including its front matter. Every offset and length counts Unicode scalar
//! values, so an offset that one function returns can be passed to another.

mod blocks;
mod excerpt;
mod links;
mod outline;
mod paging;
mod chunks;
mod ranking;
mod split;
#[cfg(test)]
mod tests;
mod tokenize;
mod vocabulary;

pub use excerpt::{Answer, Passage, search};
pub use links::links;
pub use outline::{Section, outline};
pub use paging::{Piece, opening, piece};
pub use ranking::relevance;
