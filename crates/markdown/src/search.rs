//! Reading part of a stored document: a piece at an offset, its opening, its outline, or what answers a question.
//!
//! Every function takes the whole document, front matter included, and every offset and length counts Unicode scalar
//! values, so what one function gives another takes.

mod blocks;
mod excerpt;
mod links;
mod outline;
mod paging;
mod passages;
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
