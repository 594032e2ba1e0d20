//! The nodes and strings of a parsed page, and how to move among them.

use std::ops::Range;

use html5ever::LocalName;

use super::tag::Tag;

/// An index into the tree. The root is 0.
pub(crate) type NodeId = usize;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Span {
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Attribute {
    pub(super) name: Span,
    pub(super) value: Span,
}

/// Every string of a page: its source, followed by whatever had to be decoded.
#[derive(Debug, Default)]
pub(super) struct Strings {
    pub(super) text: String,
    pub(super) attributes: Vec<Attribute>,
}

impl Strings {
    pub(super) fn push(&mut self, text: &str) -> Span {
        self.text.push_str(text);
        (self.text.len() - text.len()..self.text.len()).into()
    }

    pub(super) fn get(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    #[inline]
    pub(super) fn find(&self, attributes: Span, name: &str) -> Option<Span> {
        let named = |attribute: &&Attribute| {
            (attribute.name.end - attribute.name.start) as usize == name.len()
                && &self.text.as_bytes()[attribute.name.range()] == name.as_bytes()
        };
        self.attributes[attributes.range()].iter().find(named).map(|attribute| attribute.value)
    }
}

#[derive(Debug)]
pub(super) struct Node {
    pub(super) tag: Tag,
    pub(super) scope: u16,
    pub(super) name: LocalName,
    pub(super) parent: u32,
    /// The previous sibling, or 0.
    pub(super) previous: u32,
    /// One past the last descendant.
    pub(super) end: u32,
    /// The text of a text node; the attributes of an element.
    pub(super) data: Span,
    pub(super) class: Span,
}

#[derive(Debug)]
pub(crate) struct Dom {
    pub(super) nodes: Vec<Node>,
    /// For each node, the [`name_bit`] of each of its attributes. Most lookups miss, and this answers them at once.
    pub(super) attribute_bits: Vec<u64>,
    pub(super) strings: Strings,
    /// The text nodes that [`Dom::replace_text`] changed, with what they held before.
    pub(super) replaced: Vec<(NodeId, Span)>,
}

/// A one-bit hash of an attribute's name.
#[inline]
pub(super) fn name_bit(name: &[u8]) -> u64 {
    let [first, last] = [name.first(), name.last()].map(|byte| byte.map_or(0, |&byte| usize::from(byte)));
    1 << ((first * 5 + last * 3 + name.len() * 7) % 64)
}

impl Dom {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn tag(&self, node: NodeId) -> Tag {
        self.nodes[node].tag
    }

    pub(crate) fn name(&self, node: NodeId) -> &str {
        &self.nodes[node].name
    }

    /// A reference whose memory address identifies the node.
    pub(crate) fn identity(&self, node: NodeId) -> &impl Sized {
        &self.nodes[node]
    }

    /// Identifies the document, shadow root or frame that the node belongs to. A style sheet applies only in its own.
    pub(crate) fn scope(&self, node: NodeId) -> u16 {
        self.nodes[node].scope
    }

    /// The root is its own parent.
    pub(crate) fn parent(&self, node: NodeId) -> NodeId {
        self.nodes[node].parent as usize
    }

    /// One past the node's last descendant.
    pub(crate) fn end(&self, node: NodeId) -> NodeId {
        self.nodes[node].end as usize
    }

    /// The node and its descendants.
    pub(crate) fn subtree(&self, node: NodeId) -> Range<NodeId> {
        node..self.end(node)
    }

    /// Nearest first, without the root.
    pub(crate) fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(self.parent(node)), |&node| Some(self.parent(node))).take_while(|&node| node != 0)
    }

    pub(crate) fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node + 1).filter(|&first| first < self.end(node)), |&child| self.next_sibling(child))
    }

    pub(crate) fn child_elements(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.children(node).filter(|&child| self.tag(child).is_element())
    }

    pub(crate) fn next_sibling(&self, node: NodeId) -> Option<NodeId> {
        Some(self.end(node)).filter(|&next| next < self.end(self.parent(node)))
    }

    pub(crate) fn previous_sibling(&self, node: NodeId) -> Option<NodeId> {
        Some(self.nodes[node].previous as usize).filter(|&previous| previous != 0)
    }

    pub(crate) fn next_element(&self, node: NodeId) -> Option<NodeId> {
        std::iter::successors(self.next_sibling(node), |&node| self.next_sibling(node))
            .find(|&node| self.tag(node).is_element())
    }

    pub(crate) fn previous_element(&self, node: NodeId) -> Option<NodeId> {
        std::iter::successors(self.previous_sibling(node), |&node| self.previous_sibling(node))
            .find(|&node| self.tag(node).is_element())
    }

    pub(crate) fn all(&self, tag: Tag) -> impl Iterator<Item = NodeId> {
        self.nodes.iter().enumerate().filter(move |(_, node)| node.tag == tag).map(|(id, _)| id)
    }

    /// The text of a text node; empty for any other.
    pub(crate) fn text(&self, node: NodeId) -> &str {
        let node = &self.nodes[node];
        if node.tag == Tag::Text { self.strings.get(node.data) } else { "" }
    }

    pub(crate) fn replace_text(&mut self, node: NodeId, text: &str) {
        let old = std::mem::replace(&mut self.nodes[node].data, self.strings.push(text));
        self.replaced.push((node, old));
    }

    /// Undoes every [`Dom::replace_text`].
    pub(crate) fn restore_text(&mut self) {
        while let Some((node, old)) = self.replaced.pop() {
            self.nodes[node].data = old;
        }
    }

    /// The text of an element that holds nothing else, such as a script.
    pub(crate) fn raw_text(&self, node: NodeId) -> &str {
        self.children(node).next().map_or("", |child| self.text(child))
    }

    /// All text under the node, hidden or not.
    pub(crate) fn text_content(&self, node: NodeId) -> String {
        self.subtree(node).map(|node| self.text(node)).collect()
    }

    pub(crate) fn class(&self, node: NodeId) -> &str {
        self.strings.get(self.nodes[node].class)
    }

    pub(crate) fn classes(&self, node: NodeId) -> impl Iterator<Item = &str> {
        self.class(node).split_ascii_whitespace()
    }

    pub(crate) fn has_class(&self, node: NodeId, class: &str) -> bool {
        self.class(node).len() >= class.len() && self.classes(node).any(|candidate| candidate == class)
    }

    pub(crate) fn has_any_class(&self, node: NodeId, classes: &[&str]) -> bool {
        self.classes(node).any(|class| classes.contains(&class))
    }

    /// Whether the node is text that has only white space.
    pub(crate) fn is_blank(&self, node: NodeId) -> bool {
        self.tag(node) == Tag::Text && self.text(node).trim_ascii().is_empty()
    }

    /// The elements that follow the node under the same parent.
    pub(crate) fn next_elements(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.next_element(node), |&next| self.next_element(next))
    }

    /// `name` is in lower case.
    #[inline]
    pub(crate) fn attr(&self, node: NodeId, name: &str) -> Option<&str> {
        if self.attribute_bits[node] & name_bit(name.as_bytes()) == 0 { None } else { self.find_attr(node, name) }
    }

    #[inline]
    fn find_attr(&self, node: NodeId, name: &str) -> Option<&str> {
        self.strings.find(self.attribute_span(node), name).map(|value| self.strings.get(value))
    }

    pub(crate) fn attrs(&self, node: NodeId) -> impl Iterator<Item = (&str, &str)> {
        let attributes = &self.strings.attributes[self.attribute_span(node).range()];
        attributes.iter().map(|attribute| (self.strings.get(attribute.name), self.strings.get(attribute.value)))
    }

    fn attribute_span(&self, node: NodeId) -> Span {
        let node = &self.nodes[node];
        if node.tag.is_element() { node.data } else { Span::default() }
    }
}
