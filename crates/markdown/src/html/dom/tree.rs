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
    pub(super) scope: u16,
    pub(super) name: LocalName,
    pub(super) parent: u32,
    /// The previous sibling, or 0.
    pub(super) previous: u32,
    /// One past the last descendant.
    pub(super) end: u32,
    /// The text of a text node; the attributes of an element.
    pub(super) data: Span,
    /// An index into [`Dom::class_lists`].
    pub(super) class: u32,
}

/// One distinct value of the `class` attribute.
#[derive(Debug, Default)]
pub(super) struct ClassList {
    pub(super) text: Span,
    /// The [`name_bit`] of each of its classes.
    pub(super) bits: u64,
}

/// Remembers a value for each distinct `class` attribute. A page has about five elements for each.
pub(crate) struct ByClass<T>(Vec<Option<T>>);

impl<T: Clone> ByClass<T> {
    pub(crate) fn new(dom: &Dom) -> Self {
        ByClass(vec![None; dom.class_lists.len()])
    }

    /// Returns the value for the node's `class`. `compute` must depend on nothing else about the node.
    pub(crate) fn get(&mut self, dom: &Dom, node: NodeId, compute: impl FnOnce() -> T) -> T {
        self.0[dom.nodes[node].class as usize].get_or_insert_with(compute).clone()
    }
}

#[derive(Debug)]
pub(crate) struct Dom {
    pub(super) nodes: Vec<Node>,
    /// The tag of each node. Most passes read nothing else of most nodes, so the tags are stored together.
    pub(super) tags: Vec<Tag>,
    /// The first is empty.
    pub(super) class_lists: Vec<ClassList>,
    /// For each node, the [`name_bit`] of each of its attributes. Most lookups miss, and this answers them at once.
    pub(super) attribute_bits: Vec<u64>,
    pub(super) strings: Strings,
    /// The text nodes that [`Dom::replace_text`] changed, with what they held before.
    pub(super) replaced: Vec<(NodeId, Span)>,
}

/// A one-bit hash of an attribute's name or of a class.
#[inline(always)]
pub(super) fn name_bit(name: &[u8]) -> u64 {
    let Some((&first, &last)) = name.first().zip(name.last()) else { return 1 };
    1 << ((usize::from(first) * 5 + usize::from(last) * 3 + name.len() * 7) % 64)
}

/// The compiler computes this for a constant list.
#[inline(always)]
fn name_bits(names: &[&str]) -> u64 {
    names.iter().fold(0, |bits, name| bits | name_bit(name.as_bytes()))
}

impl Dom {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn tag(&self, node: NodeId) -> Tag {
        self.tags[node]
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
        let mut next = 0;
        std::iter::from_fn(move || {
            next += self.tags[next..].iter().position(|&own| own == tag)? + 1;
            Some(next - 1)
        })
    }

    /// The text of a text node; empty for any other.
    #[inline]
    pub(crate) fn text(&self, node: NodeId) -> &str {
        if self.tag(node) == Tag::Text { self.strings.get(self.nodes[node].data) } else { "" }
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
        self.strings.get(self.class_list(node).text)
    }

    fn class_list(&self, node: NodeId) -> &ClassList {
        &self.class_lists[self.nodes[node].class as usize]
    }

    /// The classes that occur in the page, with repeats.
    pub(crate) fn all_classes(&self) -> impl Iterator<Item = &str> {
        self.class_lists.iter().flat_map(|list| self.strings.get(list.text).split_ascii_whitespace())
    }

    pub(crate) fn classes(&self, node: NodeId) -> impl Iterator<Item = &str> {
        self.class(node).split_ascii_whitespace()
    }

    #[inline(always)]
    pub(crate) fn has_class(&self, node: NodeId, class: &str) -> bool {
        self.has_any_class(node, &[class])
    }

    #[inline(always)]
    pub(crate) fn has_any_class(&self, node: NodeId, classes: &[&str]) -> bool {
        self.class_list(node).bits & name_bits(classes) != 0 && self.find_class(node, classes)
    }

    fn find_class(&self, node: NodeId, classes: &[&str]) -> bool {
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
    #[inline(always)]
    pub(crate) fn attr(&self, node: NodeId, name: &str) -> Option<&str> {
        if self.attribute_bits[node] & name_bit(name.as_bytes()) == 0 { None } else { self.find_attr(node, name) }
    }

    /// A quick test that an element passes if it has any of these attributes. A few others pass it too.
    #[inline(always)]
    pub(crate) fn may_have_attr(&self, node: NodeId, names: &[&str]) -> bool {
        self.attribute_bits[node] & name_bits(names) != 0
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
        if self.tag(node).is_element() { self.nodes[node].data } else { Span::default() }
    }
}
