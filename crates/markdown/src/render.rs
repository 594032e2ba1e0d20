//! Writes the chosen nodes as GitHub-flavoured Markdown.

mod anchors;
mod code;
mod elements;
mod escape;
mod inline;
mod math;
mod renderer;
mod roles;
mod selection;
mod table;
mod web;
mod writer;

#[cfg(test)]
mod tests;

pub(crate) use renderer::{Rendered, render};
pub(crate) use selection::{Role, Selection, Title};
