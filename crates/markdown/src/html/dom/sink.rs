//! The linked tree that html5ever's tree builder edits.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElemName, ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{LocalName, Namespace, QualName, local_name, ns};

use super::tag::Tag;
use super::tokenizer::MAX_ATTRIBUTES;
use super::tree::{Attribute, Span, Strings};

/// Links are indices. 0 is the root as a parent, and means "none" in every other link.
#[derive(Debug)]
pub(super) struct Linked {
    pub(super) tag: Tag,
    pub(super) name: LocalName,
    pub(super) data: Span,
    pub(super) depth: u16,
    /// The shadow root or frame that the node belongs to, or 0.
    pub(super) scope: u16,
    attached: bool,
    pub(super) parent: u32,
    previous: u32,
    pub(super) next: u32,
    pub(super) first: u32,
    last: u32,
}

#[derive(Debug, Default)]
pub(super) struct Tree {
    pub(super) nodes: Vec<Linked>,
    pub(super) strings: Strings,
    /// The length of the source, with which `strings` starts.
    pub(super) source_bytes: u32,
    /// How many shadow roots and frames the tree has.
    pub(super) scopes: u16,
}

impl Tree {
    pub(super) fn node(&self, id: u32) -> &Linked {
        &self.nodes[id as usize]
    }

    pub(super) fn node_mut(&mut self, id: u32) -> &mut Linked {
        &mut self.nodes[id as usize]
    }

    pub(super) fn attr(&self, id: u32, name: &str) -> Option<&str> {
        let node = Some(self.node(id)).filter(|node| node.tag.is_element())?;
        self.strings.find(node.data, name).map(|value| self.strings.get(value))
    }

    pub(super) fn children(&self, id: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(self.node(id).first), |&child| Some(self.node(child).next))
            .take_while(|&child| child != 0)
    }

    pub(super) fn create(&mut self, tag: Tag, name: LocalName, data: Span) -> u32 {
        let (parent, previous, next, first, last) = Default::default();
        self.nodes.push(Linked {
            tag,
            name,
            data,
            depth: 0,
            scope: 0,
            attached: false,
            parent,
            previous,
            next,
            first,
            last,
        });
        self.nodes.len() as u32 - 1
    }

    pub(super) fn detach(&mut self, id: u32) {
        let &Linked { attached: true, parent, previous, next, .. } = self.node(id) else { return };
        *if previous == 0 { &mut self.node_mut(parent).first } else { &mut self.node_mut(previous).next } = next;
        *if next == 0 { &mut self.node_mut(parent).last } else { &mut self.node_mut(next).previous } = previous;
        let node = self.node_mut(id);
        (node.attached, node.parent, node.previous, node.next) = (false, 0, 0, 0);
    }

    /// Puts `id` under `parent`, before `next`, or last if that is 0.
    pub(super) fn insert(&mut self, id: u32, parent: u32, next: u32) {
        self.detach(id);
        let previous = self.before(parent, next);
        *if previous == 0 { &mut self.node_mut(parent).first } else { &mut self.node_mut(previous).next } = id;
        *if next == 0 { &mut self.node_mut(parent).last } else { &mut self.node_mut(next).previous } = id;
        let depth = self.node(parent).depth.saturating_add(1);
        let node = self.node_mut(id);
        (node.attached, node.parent, node.previous, node.next, node.depth) = (true, parent, previous, next, depth);
    }

    pub(super) fn new_scope(&mut self) -> u16 {
        self.scopes = self.scopes.saturating_add(1);
        self.scopes
    }

    pub(super) fn remove_children(&mut self, id: u32) {
        while let child @ 1.. = self.node(id).first {
            self.detach(child);
        }
    }

    /// Makes the document of a frame the content of its `iframe`, which becomes a plain block.
    pub(super) fn adopt(&mut self, iframe: u32, frame: Tree) {
        let shifted = |span: Span, by: usize| Span { start: span.start + by as u32, end: span.end + by as u32 };
        let (text, attributes) = (self.strings.text.len(), self.strings.attributes.len());
        self.strings.text.push_str(&frame.strings.text);
        let moved = |old: &Attribute| Attribute { name: shifted(old.name, text), value: shifted(old.value, text) };
        self.strings.attributes.extend(frame.strings.attributes.iter().map(moved));
        let scope = self.new_scope();
        self.scopes = self.scopes.saturating_add(frame.scopes);
        self.remove_children(iframe);
        self.node_mut(iframe).tag = Tag::Div;

        let mut pending = vec![(0, iframe)];
        while let Some((source, target)) = pending.pop() {
            for child in frame.children(source) {
                let node = frame.node(child);
                let tag = match node.tag {
                    // The frame's metadata is not the page's.
                    Tag::Title | Tag::Meta | Tag::Base | Tag::Script => continue,
                    Tag::Html | Tag::Head | Tag::Body => Tag::Div,
                    tag => tag,
                };
                let data = shifted(node.data, if tag.is_element() { attributes } else { text });
                let copy = self.create(tag, node.name.clone(), data);
                self.node_mut(copy).scope = scope.saturating_add(node.scope);
                self.insert(copy, target, 0);
                pending.push((child, copy));
            }
        }
    }

    fn before(&self, parent: u32, next: u32) -> u32 {
        if next == 0 { self.node(parent).last } else { self.node(next).previous }
    }

    fn place(&mut self, child: NodeOrText<Handle>, parent: u32, next: u32) {
        match child {
            NodeOrText::AppendNode(handle) => self.insert(handle.id, parent, next),
            NodeOrText::AppendText(text) => self.place_text(&text, None, parent, next),
        }
    }

    /// Gives an element its content, which is a span of the source that has no markup.
    pub(super) fn append_raw_text(&mut self, text: Span, element: u32) {
        let id = self.create(Tag::Text, local_name!(""), text);
        self.insert(id, element, 0);
    }

    /// Inserts text, or extends the text before that place. `in_source` is its span, if the source has it as it is.
    pub(super) fn place_text(&mut self, text: &str, in_source: Option<Span>, parent: u32, next: u32) {
        let previous = self.before(parent, next);
        let Linked { tag, data, .. } = *self.node(previous);
        if tag == Tag::Text && (data.end <= self.source_bytes || data.end as usize == self.strings.text.len()) {
            if data.end <= self.source_bytes {
                self.node_mut(previous).data.start = self.strings.text.len() as u32;
                self.strings.text.extend_from_within(data.range());
            }
            self.node_mut(previous).data.end = self.strings.push(text).end;
        } else {
            let span = in_source.unwrap_or_else(|| self.strings.push(text));
            let id = self.create(Tag::Text, local_name!(""), span);
            self.insert(id, parent, next);
        }
    }
}

/// A handle carries its own name, because the tree builder asks for names far more often than for anything else.
#[derive(Clone, Debug)]
pub(super) struct Handle {
    pub(super) id: u32,
    namespace: Namespace,
    name: LocalName,
}

impl ElemName for &Handle {
    fn ns(&self) -> &Namespace {
        &self.namespace
    }

    fn local_name(&self) -> &LocalName {
        &self.name
    }
}

/// The start tag being processed. Its attributes bypass the tree builder, which would only copy them.
pub(super) struct Pending {
    pub(super) name: LocalName,
    pub(super) tag: Tag,
    pub(super) attributes: Span,
    /// The element, if it is already in the tree.
    pub(super) existing: Option<u32>,
}

#[derive(Default)]
pub(super) struct Sink {
    pub(super) tree: RefCell<Tree>,
    pub(super) pending: RefCell<Option<Pending>>,
    /// The element made for the pending tag, or 0.
    pub(super) created: Cell<u32>,
    /// Steps taken over the stack of open elements.
    pub(super) work: Cell<u64>,
}

/// Stands in for the attributes of a formatting element, which the tree builder may clone later.
pub(super) fn attribute_marker(attributes: Span) -> html5ever::Attribute {
    let digits = (0..8).map(|place| char::from(b'a' + (attributes.start >> (4 * place) & 15) as u8));
    let length = (0..3).map(|place| char::from(b'a' + ((attributes.end - attributes.start) >> (4 * place) & 15) as u8));
    html5ever::Attribute { name: QualName::new(None, ns!(), local_name!("")), value: digits.chain(length).collect() }
}

fn marked_attributes(marker: &html5ever::Attribute) -> Span {
    let number = |digits: &[u8]| digits.iter().rev().fold(0, |sum, digit| sum << 4 | u32::from(digit - b'a'));
    let (start, length) = marker.value.as_bytes().split_at(8);
    Span { start: number(start), end: number(start) + number(length) }
}

impl Sink {
    fn unnamed(id: u32) -> Handle {
        Handle { id, namespace: ns!(), name: local_name!("") }
    }
}

impl TreeSink for Sink {
    type Handle = Handle;
    type Output = Tree;
    type ElemName<'a> = &'a Handle;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn get_document(&self) -> Handle {
        Sink::unnamed(0)
    }

    fn elem_name<'a>(&'a self, target: &'a Handle) -> &'a Handle {
        self.work.set(self.work.get() + 1);
        target
    }

    fn create_element(&self, name: QualName, marker: Vec<html5ever::Attribute>, _: ElementFlags) -> Handle {
        let QualName { ns: namespace, local: name, .. } = name;
        // SVG names come back in mixed case.
        let is_pending = |pending: &Pending| pending.name == name || pending.name.eq_ignore_ascii_case(&name);
        let pending = self.pending.borrow();
        let pending = pending.as_ref().filter(|pending| is_pending(pending));
        if let Some(id) = pending.and_then(|pending| pending.existing) {
            return Handle { id, namespace, name };
        }
        let tag = pending.map_or_else(|| Tag::from_name(&name), |pending| pending.tag);
        let attributes = match (marker.first(), pending) {
            (Some(marker), _) => marked_attributes(marker),
            (None, Some(pending)) if !tag.is_formatting() => pending.attributes,
            _ => Span::default(),
        };
        let own_name = if tag == Tag::Noscript { local_name!("noscript") } else { name.clone() };
        let id = self.tree.borrow_mut().create(tag, own_name, attributes);
        if pending.is_some() {
            self.created.set(id);
        }
        Handle { id, namespace, name }
    }

    fn create_comment(&self, text: StrTendril) -> Handle {
        let mut tree = self.tree.borrow_mut();
        let text = tree.strings.push(&text);
        Sink::unnamed(tree.create(Tag::Comment, local_name!(""), text))
    }

    fn create_pi(&self, _: StrTendril, data: StrTendril) -> Handle {
        self.create_comment(data)
    }

    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        self.tree.borrow_mut().place(child, parent.id, 0);
    }

    fn append_based_on_parent_node(&self, element: &Handle, previous: &Handle, child: NodeOrText<Handle>) {
        let attached = self.tree.borrow().node(element.id).attached;
        if attached { self.append_before_sibling(element, child) } else { self.append(previous, child) }
    }

    fn append_before_sibling(&self, sibling: &Handle, child: NodeOrText<Handle>) {
        let mut tree = self.tree.borrow_mut();
        let parent = tree.node(sibling.id).parent;
        tree.place(child, parent, sibling.id);
    }

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn get_template_contents(&self, target: &Handle) -> Handle {
        target.clone()
    }

    fn same_node(&self, a: &Handle, b: &Handle) -> bool {
        self.work.set(self.work.get() + 1);
        a.id == b.id
    }

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn add_attrs_if_missing(&self, target: &Handle, _: Vec<html5ever::Attribute>) {
        let Some(added) = self.pending.borrow().as_ref().map(|pending| pending.attributes.range()) else { return };
        let mut tree = self.tree.borrow_mut();
        let old = tree.node(target.id).data.range();
        if !added.is_empty() && old.len() + added.len() <= MAX_ATTRIBUTES {
            let attributes = &mut tree.strings.attributes;
            let start = attributes.len();
            attributes.extend_from_within(old);
            attributes.extend_from_within(added);
            tree.node_mut(target.id).data = (start..attributes.len()).into();
        }
    }

    fn remove_from_parent(&self, target: &Handle) {
        self.tree.borrow_mut().detach(target.id);
    }

    fn reparent_children(&self, node: &Handle, new_parent: &Handle) {
        let mut tree = self.tree.borrow_mut();
        while let first @ 1.. = tree.node(node.id).first {
            self.work.set(self.work.get() + 4);
            tree.insert(first, new_parent.id, 0);
        }
    }

    fn allow_declarative_shadow_roots(&self, _: &Handle) -> bool {
        false
    }
}
