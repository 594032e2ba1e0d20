//! What the renderer is asked to write.

use crate::html::dom::NodeId;

/// What to write.
pub(crate) struct Selection<'a> {
    /// Each is written as blocks of its own.
    pub(crate) roots: Vec<NodeId>,
    /// For each node, whether it or anything inside it is wanted. `None` wants all.
    pub(crate) keep: Option<Vec<bool>>,
    pub(crate) title: Title<'a>,
    pub(crate) footnotes: Vec<(NodeId, NodeId)>,
}

/// Where the document's one `#` heading comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Title<'a> {
    /// Headings keep their levels.
    None,
    /// This text goes first.
    Text(&'a str),
    /// This element goes first.
    Hoisted(NodeId),
    /// This element stays where it is.
    InPlace(NodeId),
}
