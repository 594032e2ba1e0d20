//! The posts, cards and comments that were found on a page before its blocks are chosen.

use crate::html::dom::NodeId;

/// The repeated records of a page.
#[derive(Debug, Default)]
pub(crate) struct Records {
    /// The bodies of a thread's posts. They are always kept whole.
    pub(crate) posts: Vec<NodeId>,
    /// The elements that hold those posts. Everything in them outside the bodies is dropped.
    pub(crate) post_containers: Vec<NodeId>,
    /// The cards of each listing or grid. A group is kept or dropped whole.
    pub(crate) cards: Vec<Vec<NodeId>>,
    /// Readers' comments and reviews under an article or a product. They are always dropped.
    pub(crate) comments: Vec<NodeId>,
    /// Whether the page is documentation, whose repeated parts are entries and not cards.
    pub(crate) is_documentation: bool,
}

/// The kind of record that a block is in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Record {
    #[default]
    None,
    PostBody,
    /// The rest of a post: its author's profile, its signature and its buttons.
    PostFrame,
    /// A card in the given group of [`Records::cards`].
    Card(usize),
}
