//! What the renderer is asked to write.

use foldhash::HashMap;

use crate::html::dom::NodeId;

/// What to write.
#[derive(Default)]
pub(crate) struct Selection<'a> {
    /// Each is written as blocks of its own.
    pub(crate) roots: Vec<NodeId>,
    /// For each node, whether it or anything inside it is wanted. `None` wants all.
    pub(crate) keep: Option<Vec<bool>>,
    pub(crate) title: Title<'a>,
    pub(crate) footnotes: Vec<(NodeId, NodeId)>,
    pub(crate) roles: HashMap<NodeId, Role>,
}

/// How to write a node, in place of what its own tag means.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// Only its content is written. A block is not a list, item, quote, heading or table, and a link has no URL.
    Plain,
    /// A level 2 heading with this text, unless it is empty, and then the node as `Plain`. Headings inside are level 3
    /// or deeper.
    Post { heading: String },
    /// One list item, with the node's blocks joined on one line. Cards that follow each other form one list.
    /// If the node is a link, its URL goes on its first heading, or else on its first text.
    Card,
    /// A card that goes on over the node's following siblings, up to the given node.
    CardUntil(NodeId),
    /// A block quote.
    Quote,
    /// The node as `Plain`, with its content linked to the URL of the given `a` element.
    Link(NodeId),
    /// A table of these names and values, in place of the node.
    Table(Vec<(String, String)>),
}

/// Where the document's one `#` heading comes from.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Title<'a> {
    /// Headings keep their levels.
    #[default]
    None,
    /// This text goes first.
    Text(&'a str),
    /// This element goes first.
    Hoisted(NodeId),
    /// This element stays where it is.
    InPlace(NodeId),
}
