//! A parsed HTML page: its tree, its CSS, and what a reader can see of it.

pub(crate) mod dom;
mod page;
mod selector;
pub(crate) mod visibility;

pub use page::{Element, Page, Refresh};
pub(crate) use page::{MAX_URL_BYTES, is_web};
pub use selector::{Selector, SelectorError};
