//! The part of CSS that changes what text says: whether it is shown, and whether it is struck, raised or set apart.
//!
//! `cssparser` reads the syntax and `selectors` does the matching. This module adds the properties and the cascade.

mod cascade;
pub(super) mod engine;
mod media;
mod sheet;
mod style;
mod values;

pub(super) use cascade::{Cascade, Usage};
pub(super) use media::Applies;
pub(super) use sheet::PageClasses;
pub use sheet::StyleSheet;
pub(super) use style::{Effects, Style};
