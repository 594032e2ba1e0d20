//! A parsed HTML page: its tree, its CSS, what a reader can see of it, and what its markup stands for.

mod css;
pub(crate) mod dom;
mod encoding;
mod generated;
mod origin;
mod page;
mod selector;
pub(crate) mod structure;
mod style_sheets;
pub(crate) mod tabs;
pub(crate) mod visibility;

pub use css::StyleSheet;
pub use origin::Origin;
pub use page::{Element, Page, Refresh};
pub(crate) use page::{MAX_URL_BYTES, is_web};
pub use selector::{Selector, SelectorError};
