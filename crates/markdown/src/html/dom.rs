//! The parsed tree, as one array in document order.
//!
//! A subtree is a range of indices, so every pass is a loop: none recurses, and skipping a subtree is one jump.

mod compose;
mod emails;
pub(crate) mod entities;
mod nested;
mod parse;
mod sink;
mod tag;
pub(crate) mod tokenizer;
mod tree;

pub(crate) use parse::Syntax;
pub(crate) use tag::Tag;
pub(crate) use tree::{ByClass, Dom, NodeId};

#[cfg(test)]
mod tests;
