//! A parsed HTML page: its tree, its CSS, and what a reader can see of it.

pub(crate) mod dom;
mod encoding;
mod origin;
mod page;
mod selector;
pub(crate) mod structure;
pub(crate) mod visibility;

pub use origin::Origin;
pub use page::{Element, Page, Refresh};
pub(crate) use page::{MAX_URL_BYTES, is_web};
pub use selector::{Selector, SelectorError};
