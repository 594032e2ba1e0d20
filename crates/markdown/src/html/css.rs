//! The part of CSS that changes what text says: whether it is shown, and whether it is struck, raised or set apart.
//!
//! `cssparser` reads the syntax and `selectors` does the matching. This module adds the properties and the cascade.

mod cascade;
pub(super) mod engine;
mod media;
mod sheet;
mod style;
mod unused;
mod values;

pub(super) use cascade::{Cascade, Usage};
pub(super) use media::Applies;
pub use sheet::StyleSheet;
pub(super) use style::{Effects, Style};
pub(super) use unused::PageClasses;
