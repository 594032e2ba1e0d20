//! Finds the product that a page is about, with its price, variants and specifications.
//!
//! There are four sources: a site's rules ([`site`]), declarations ([`schema`]), script data of a common shape
//! ([`shapes`]) and the visible text ([`visible`]). [`reconcile`] combines them. `docs/products.md` has the order.

mod candidates;
mod offer;
mod page_kind;
mod path;
mod reconcile;
mod rules;
mod runs;
mod schema;
mod shapes;
mod signals;
pub(super) mod site;
mod specifications;
mod visible;
mod vocabulary;

pub(crate) use reconcile::Layout;
pub(super) use reconcile::read;
pub use rules::{ProductRules, Shop};
pub(crate) use visible::shows_price;
