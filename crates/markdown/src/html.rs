//! A parsed HTML page: its tree, its CSS, what a reader can see of it, and what its markup stands for.

mod css;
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
