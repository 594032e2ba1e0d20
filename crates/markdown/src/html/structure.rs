//! Recognises what a page's markup stands for: code blocks, data tables, formulas, API entries, notes, images and controls.
//!
//! These functions only read the page. Content selection, metadata and the renderer all use them, so that they agree.

pub(crate) mod code;
pub(crate) mod controls;
pub(crate) mod entries;
pub(crate) mod footnotes;
pub(crate) mod math;
mod mathml;
pub(crate) mod media;
pub(crate) mod notes;
pub(crate) mod numbers;
pub(crate) mod table;
