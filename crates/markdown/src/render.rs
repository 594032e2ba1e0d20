//! Writes the chosen nodes as GitHub-flavoured Markdown.

mod anchors;
mod code;
mod elements;
mod escape;
mod fields;
mod icons;
mod inline;
mod links;
mod lists;
mod manuals;
mod math;
mod phrases;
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
