//! Writes the chosen nodes as GitHub-flavoured Markdown.

mod code;
mod elements;
mod escape;
mod inline;
mod math;
mod renderer;
mod selection;
mod table;
mod web;
mod writer;

pub(crate) use renderer::render;
pub(crate) use selection::{Selection, Title};
