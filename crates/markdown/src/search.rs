//! Reads part of a stored document: a piece at an offset, its start, its outline, or the passages that match a query.
//!
//! Every function takes the whole document, including its front matter. Every offset and length counts Unicode scalar
//! values, so an offset that one function returns can be passed to another.

mod blocks;
mod chunks;
mod entries;
mod excerpt;
mod fragment;
mod links;
mod outline;
mod paging;
mod ranking;
mod site;
mod split;
#[cfg(test)]
mod tests;
mod tokenize;
mod vocabulary;

pub use excerpt::{Answer, Passage, search, search_all};
pub use fragment::{Target, section};
pub use links::links;
pub use outline::{Section, outline, outline_within};
pub use paging::{Piece, opening, piece};
pub use ranking::relevance;
pub use site::{Candidate, Hit, QueryTerm, best_passages, index_terms, query_terms};
