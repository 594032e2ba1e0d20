//! Where in a document a URL's fragment leads.

use serde::{Deserialize, Serialize};

/// The part of a document's body that one element of the page became.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    /// The element's `id`, or the `name` of an `a` element.
    pub id: String,
    /// The byte offset of the first block that the element wrote or is part of.
    pub start: usize,
    /// The byte offset after the last such block. An empty element has an empty range, at the next block.
    pub end: usize,
}
