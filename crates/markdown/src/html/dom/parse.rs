//! Feeds our tokens to html5ever's tree builder, within limits.
//!
//! The standard's algorithm has no limits of its own: it walks the whole stack of open elements for most tags, and reopens
//! unclosed formatting elements without end. The limits count steps, not seconds, so a page gets the same answer on
//! every machine.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as html5, Doctype, TagKind, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{LocalName, local_name};

use super::entities::{self, Context};
use super::nested::{Content, Nested, Open};
use super::sink::{Handle, Linked, Pending, Sink, Tree, attribute_marker};
use super::tag::Tag;
use super::tokenizer::{Token, Tokenizer};
use super::tree::{Attribute, ClassList, Dom, Node, Span, name_bit};
use super::{compose, emails};
use crate::document::Error;

const MAX_BYTES: usize = 256 << 20;
const MAX_NODES: usize = 2_000_000;
const MAX_WORK: u64 = 150_000_000;
/// Deeper elements become siblings, as they do in Chromium.
const FLAT_DEPTH: u16 = 512;
/// Only reopened formatting elements and composed shadow trees get past `FLAT_DEPTH`.
const MAX_DEPTH: usize = 1024;
/// Each distinct name enters a process-wide table, so further names are read as `span`.
const MAX_NAMES: usize = 4096;

/// The rest of a longer `class` is ignored. Each of an element's many children may read its classes.
const MAX_CLASS_BYTES: usize = 2048;
/// How deep frames with `srcdoc` are read inside each other.
const MAX_FRAME_DEPTH: usize = 2;

fn too_large(what: &str) -> Error {
    Error::TooLarge(format!("the page {what}"))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Html,
    /// Any element may close itself, and text may be in a CDATA section.
    Xhtml,
}

impl Dom {
    pub(crate) fn parse(html: &str, syntax: Syntax) -> Result<Dom, Error> {
        if html.len() > MAX_BYTES {
            return Err(too_large("is over 256 MiB"));
        }
        flatten(build(html, syntax, MAX_FRAME_DEPTH, &mut 0)?)
    }
}

/// Parses a page, and the documents in its `srcdoc` attributes. `work` counts the steps of all of them.
fn build(html: &str, syntax: Syntax, frame_depth: usize, work: &mut u64) -> Result<Tree, Error> {
    let mut tree = Tree::default();
    tree.nodes.reserve((html.len() / 48).min(MAX_NODES));
    tree.strings.text.reserve(html.len() + html.len() / 2);
    tree.source_bytes = tree.strings.push(html).end;
    tree.create(Tag::Root, local_name!(""), Span::default());
    let sink = Sink { tree: tree.into(), work: (*work).into(), ..Sink::default() };
    let mut parser = Parser {
        html,
        syntax,
        builder: TreeBuilder::new(sink, TreeBuilderOpts::default()),
        names: HashMap::with_capacity(64),
        short_names: std::array::from_fn(|_| (0, local_name!(""), Tag::Other)),
        formatting: HashMap::default(),
        too_deep: None,
        closed_early: HashMap::default(),
        nested: Nested::default(),
        has_nested_text: false,
        latest_tag: None,
        after_space: false,
        open_code: 0,
        in_noscript: false,
        iframes: Vec::new(),
    };
    parser.run(Tokenizer::new(html, 0..html.len()))?;
    _ = parser.feed(html5::EOFToken);
    *work = parser.builder.sink.work.get();
    let mut tree = parser.builder.sink.finish();
    if memchr::memmem::find(html.as_bytes(), emails::MARKER.as_bytes()).is_some() {
        emails::restore(&mut tree);
    }
    compose::apply(&mut tree);
    for iframe in parser.iframes {
        let is_tiny =
            |side| tree.attr(iframe, side).and_then(|size| size.parse::<u32>().ok()).is_some_and(|size| size < 8);
        let is_read = frame_depth > 0 && !is_tiny("width") && !is_tiny("height");
        if let Some(srcdoc) = tree.attr(iframe, "srcdoc").filter(|_| is_read) {
            let frame = build(srcdoc, Syntax::Html, frame_depth - 1, work)?;
            // A lazy video player is a frame without text. It stays a frame, whose `src` is linked.
            let is_text = |node: &Linked| node.tag == Tag::Text && !frame.node(node.parent).tag.is_unrendered();
            let mut texts = frame.nodes.iter().filter(|node| is_text(node));
            if texts.any(|node| frame.strings.get(node.data).contains(char::is_alphanumeric)) {
                tree.adopt(iframe, frame);
            }
            check_size(&tree)?;
        }
    }
    Ok(tree)
}

fn check_size(tree: &Tree) -> Result<(), Error> {
    if tree.nodes.len() > MAX_NODES || tree.strings.attributes.len() > 4 * MAX_NODES {
        return Err(too_large("has over 2,000,000 nodes or 8,000,000 attributes"));
    }
    Ok(())
}

struct Parser<'a> {
    html: &'a str,
    syntax: Syntax,
    builder: TreeBuilder<Handle, Sink>,
    names: HashMap<&'a str, (LocalName, Tag)>,
    /// The latest of those names in each slot. A name of up to seven bytes is its own key.
    short_names: [(u64, LocalName, Tag); 64],
    /// Equal attributes must get equal markers: the tree builder reopens at most three identical elements.
    formatting: HashMap<&'a str, Span>,
    /// The open element at `FLAT_DEPTH`, to be closed before the next one opens.
    too_deep: Option<LocalName>,
    /// How many end tags of each name were sent ahead of time.
    closed_early: HashMap<LocalName, usize>,
    nested: Nested,
    /// Whether the body has text that the tree builder has not seen.
    has_nested_text: bool,
    /// The latest tag, unless text has followed it.
    latest_tag: Option<(TagKind, Tag)>,
    /// Whether the latest text ended with white space.
    after_space: bool,
    /// How many `pre` and `code` elements have no end tag yet.
    open_code: usize,
    in_noscript: bool,
    iframes: Vec<u32>,
}

impl<'a> Parser<'a> {
    fn run(&mut self, mut tokenizer: Tokenizer<'a>) -> Result<(), Error> {
        while let Some(token) = tokenizer.next_token() {
            match token {
                Token::Text(text) if self.is_indentation(text, &tokenizer) => {}
                Token::Text(text) => {
                    (self.after_space, self.latest_tag) = (text.ends_with([' ', '\n', '\t']), None);
                    self.source_text(text);
                }
                Token::Start { name, self_closing } => self.start(name, self_closing, &mut tokenizer)?,
                Token::End(name) => self.end(name),
                // React marks the bounds of a placeholder with these. No other comment matters.
                Token::Comment(text @ ("$" | "$?" | "$!" | "/$")) => _ = self.feed(html5::CommentToken(text.into())),
                Token::Comment(_) => {}
                Token::Doctype(text) => _ = self.feed(html5::DoctypeToken(doctype(text))),
            }
            while tokenizer.is_at_cdata() {
                self.leave_nested();
                if self.syntax == Syntax::Html
                    && !self.builder.adjusted_current_node_present_but_not_in_html_namespace()
                {
                    break;
                }
                self.text(tokenizer.cdata());
            }
            check_size(&self.builder.sink.tree.borrow())?;
            if self.builder.sink.work.get() > MAX_WORK {
                return Err(too_large("nests too many elements too deeply"));
            }
        }
        Ok(())
    }

    /// Whether a text is white space between the tags of blocks, after other white space. It changes nothing, and would
    /// be a quarter of an indented page's nodes. An element that has only white space keeps it: it may be a line of code.
    fn is_indentation(&mut self, text: &str, tokenizer: &Tokenizer<'a>) -> bool {
        let is_block = |tag: Tag| tag.is_block() || matches!(tag, Tag::Meta | Tag::Link | Tag::Script | Tag::Style);
        let Some((kind, _)) = self.latest_tag.filter(|&(_, tag)| is_block(tag)) else { return false };
        self.after_space
            && self.open_code == 0
            && text.trim_ascii_start().is_empty()
            && tokenizer
                .peek_tag()
                .is_some_and(|(name, is_end)| !(is_end && kind == TagKind::StartTag) && is_block(self.name(name).1))
    }

    fn note_tag(&mut self, kind: TagKind, tag: Tag) {
        self.latest_tag = Some((kind, tag));
        if tag.is_preformatted() || tag == Tag::Code {
            self.open_code = self.open_code.saturating_add_signed(if kind == TagKind::StartTag { 1 } else { -1 });
        }
    }

    fn feed(&mut self, token: html5::Token) -> TokenSinkResult<Handle> {
        self.leave_nested();
        self.builder.process_token(token, 1)
    }

    /// Tells the tree builder of the elements that were opened without it.
    fn leave_nested(&mut self) {
        let sink = &self.builder.sink;
        for Open { id, tag, name, .. } in self.nested.leave() {
            let attributes = sink.tree.borrow().node(id).data;
            sink.pending.replace(Some(Pending { name: name.clone(), tag, attributes, existing: Some(id) }));
            _ = self.builder.process_token(tag_token(TagKind::StartTag, name, false, marker(tag, attributes)), 1);
            sink.pending.take();
        }
    }

    /// Adds a text that is a part of the source.
    fn source_text(&mut self, written: &'a str) {
        let text = entities::decode(written, Context::Text);
        let Some(parent) = self.nested.innermost().filter(|_| !text.is_empty()) else { return self.text(&text) };
        let start = written.as_ptr().addr() - self.html.as_ptr().addr();
        let in_source = matches!(text, Cow::Borrowed(_)).then(|| (start..start + written.len()).into());
        self.builder.sink.tree.get_mut().place_text(&text, in_source, parent, 0);
        self.has_nested_text = self.has_nested_text || !text.trim_ascii_start().is_empty();
    }

    fn text(&mut self, text: &str) {
        _ = self.feed(html5::CharacterTokens(StrTendril::from_slice(text)));
    }

    fn close(&mut self, name: LocalName) {
        _ = self.feed(tag_token(TagKind::EndTag, name, false, Vec::new()));
    }

    /// Appends an element without the tree builder, and returns whether that was possible.
    fn start_nested(&mut self, name: &LocalName, tag: Tag, self_closing: bool, tokenizer: &mut Tokenizer<'a>) -> bool {
        let Some((parent, content)) = self.nested.innermost().zip(self.nested.content_of(tag, name, self_closing))
        else {
            return false;
        };
        if self.builder.sink.tree.get_mut().node(parent).depth + 1 >= FLAT_DEPTH {
            return false;
        }
        let attributes = self.attributes(tag, tokenizer);
        let tree = self.builder.sink.tree.get_mut();
        let element = tree.create(tag, name.clone(), attributes);
        tree.insert(element, parent, 0);
        match content {
            Content::Children => self.nested.push(element, tag, name.clone()),
            Content::Empty => {}
            Content::RawText => tree.append_raw_text(tokenizer.raw_text(name).into(), element),
        }
        true
    }

    fn name(&mut self, written: &'a str) -> (LocalName, Tag) {
        if written.len() > 7 {
            return self.look_up_name(written);
        }
        let key = written.bytes().fold(1, |key, byte| key << 8 | u64::from(byte));
        let slot = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58) as usize;
        if self.short_names[slot].0 != key {
            let (name, tag) = self.look_up_name(written);
            self.short_names[slot] = (key, name, tag);
        }
        (self.short_names[slot].1.clone(), self.short_names[slot].2)
    }

    fn look_up_name(&mut self, written: &'a str) -> (LocalName, Tag) {
        if let Some(known) = self.names.get(written) {
            return known.clone();
        }
        let lower = written.to_ascii_lowercase();
        let tag = if lower == "amp-img" { Tag::Img } else { Tag::from_name(&lower) };
        if self.names.len() >= MAX_NAMES && tag == Tag::Other {
            return (local_name!("span"), Tag::Span);
        }
        let known = if lower == "image" { (local_name!("img"), Tag::Img) } else { (LocalName::from(lower), tag) };
        self.names.insert(written, known.clone());
        known
    }

    fn end(&mut self, name: &'a str) {
        let (name, tag) = self.name(name);
        self.note_tag(TagKind::EndTag, tag);
        if self.nested.close(&name) {
            return;
        }
        if self.too_deep.take_if(|open| *open == name).is_none()
            && let Some(count @ 1..) = self.closed_early.get_mut(&name)
        {
            *count -= 1;
        } else {
            self.close(name);
        }
    }

    fn start(&mut self, written: &'a str, self_closing: bool, tokenizer: &mut Tokenizer<'a>) -> Result<(), Error> {
        let (mut name, tag) = self.name(written);
        self.note_tag(TagKind::StartTag, tag);
        // A frameset replaces the body unless that has text.
        if self.start_nested(&name, tag, self_closing, tokenizer)
            || (self.has_nested_text && name == local_name!("frameset"))
        {
            return Ok(());
        }
        self.leave_nested();
        if tag == Tag::Noscript {
            if self.in_noscript || self_closing {
                return Ok(());
            }
            // A template may stand anywhere, and its end tag closes whatever was left open inside it.
            name = local_name!("template");
        }
        if let Some(open) = self.too_deep.take() {
            *self.closed_early.entry(open.clone()).or_default() += 1;
            self.close(open);
        }
        let attributes = self.attributes(tag, tokenizer);
        self.builder.sink.pending.replace(Some(Pending { name: name.clone(), tag, attributes, existing: None }));
        let is_empty = self_closing && self.syntax == Syntax::Xhtml;
        let result =
            self.feed(tag_token(TagKind::StartTag, name.clone(), self_closing && !is_empty, marker(tag, attributes)));
        let sink = &self.builder.sink;
        sink.pending.take();
        let element = sink.created.take();
        let depth = sink.tree.borrow().node(element).depth;
        if tag.is_formatting() {
            // It is compared with every open formatting element, which the sink cannot see.
            sink.work.set(sink.work.get() + 8 * u64::from(depth));
        }
        if tag == Tag::Iframe && element != 0 {
            self.iframes.push(element);
        }
        match result {
            _ if is_empty && tag != Tag::Br => self.close(name),
            TokenSinkResult::RawData(RawKind::Rcdata) => {
                self.text(&entities::decode(&self.html[tokenizer.raw_text(&name)], Context::Text));
                self.close(name);
            }
            TokenSinkResult::RawData(_) => {
                sink.tree.borrow_mut().append_raw_text(tokenizer.raw_text(&name).into(), element);
                self.close(name);
            }
            TokenSinkResult::Plaintext => self.text(&self.html[tokenizer.rest()]),
            _ if tag == Tag::Noscript => {
                self.in_noscript = true;
                self.run(Tokenizer::new(self.html, tokenizer.raw_text("noscript")))?;
                self.in_noscript = false;
                self.close(name);
            }
            // `</br>` would be read as another `<br>`.
            _ if depth >= FLAT_DEPTH && tag != Tag::Br => self.too_deep = Some(name),
            _ if element != 0 && self.syntax == Syntax::Html && self.closed_early.is_empty() => {
                self.nested.enter(&self.builder, element, tag, name);
            }
            _ => {}
        }
        Ok(())
    }

    fn attributes(&mut self, tag: Tag, tokenizer: &Tokenizer) -> Span {
        let (Some(first), Some(last)) = (tokenizer.attributes.first(), tokenizer.attributes.last()) else {
            return Span::default();
        };
        let written = &self.html[first.0.start..last.1.end];
        let shared = tag.is_formatting() && tag != Tag::A;
        if shared && let Some(&known) = self.formatting.get(written) {
            return known;
        }
        let strings = &mut self.builder.sink.tree.borrow_mut().strings;
        let start = strings.attributes.len();
        let is_plain = memchr::memchr3(b'&', b'\r', 0, written.as_bytes()).is_none();
        for (name, value) in &tokenizer.attributes {
            let mut attribute = Attribute { name: name.clone().into(), value: value.clone().into() };
            if self.html.as_bytes()[name.clone()].iter().any(u8::is_ascii_uppercase) {
                attribute.name = strings.push(&self.html[name.clone()].to_ascii_lowercase());
            }
            if !is_plain && let Cow::Owned(decoded) = entities::decode(&self.html[value.clone()], Context::Attribute) {
                attribute.value = strings.push(&decoded);
            }
            strings.attributes.push(attribute);
        }
        let span = (start..strings.attributes.len()).into();
        if shared {
            self.formatting.insert(written, span);
        }
        span
    }
}

fn marker(tag: Tag, attributes: Span) -> Vec<html5ever::Attribute> {
    if tag.is_formatting() && attributes.start != attributes.end {
        vec![attribute_marker(attributes)]
    } else {
        Vec::new()
    }
}

fn tag_token(kind: TagKind, name: LocalName, self_closing: bool, attrs: Vec<html5ever::Attribute>) -> html5::Token {
    html5::TagToken(html5::Tag { kind, name, self_closing, attrs, had_duplicate_attributes: false })
}

/// Enough of a doctype to choose quirks mode, in which a table may stand inside a paragraph.
fn doctype(text: &str) -> Doctype {
    let mut quoted = text.split(['"', '\'']).skip(1).step_by(2).map(StrTendril::from_slice);
    let name = text.split_ascii_whitespace().next().map(|name| name.to_ascii_lowercase().into());
    Doctype { name, public_id: quoted.next(), system_id: quoted.next(), force_quirks: false }
}

fn flatten(tree: Tree) -> Result<Dom, Error> {
    let Tree { nodes: mut linked, strings, .. } = tree;
    let mut nodes: Vec<Node> = Vec::with_capacity(linked.len());
    let (mut tags, mut attribute_bits) = (Vec::with_capacity(linked.len()), Vec::with_capacity(linked.len()));
    let mut class_lists = vec![ClassList::default()];
    let mut class_numbers: HashMap<&str, u32> = HashMap::with_capacity(linked.len() / 8);
    let mut open: Vec<(u32, u32)> = Vec::new();
    let (mut current, mut previous, mut attribute_bytes) = (0, 0, 0);
    loop {
        let name = std::mem::take(&mut linked[current as usize].name);
        let Linked { tag, data, scope, first, .. } = linked[current as usize];
        let (mut bits, mut class) = (0, None);
        for attribute in &strings.attributes[if tag.is_element() { data.range() } else { 0..0 }] {
            let name = &strings.text.as_bytes()[attribute.name.range()];
            bits |= name_bit(name);
            class = class.or((name == b"class").then_some(attribute.value));
            // Reopened elements share their attributes, and every later pass reads them once for each.
            attribute_bytes += if tag.is_formatting() { 8 + attribute.value.range().len() } else { 0 };
        }
        let class = class.map_or(0, |span| {
            let text = strings.get(span);
            let text = &text[..text.floor_char_boundary(MAX_CLASS_BYTES)];
            *class_numbers.entry(text).or_insert_with(|| {
                let bits = text.split_ascii_whitespace().fold(0, |bits, class| bits | name_bit(class.as_bytes()));
                class_lists.push(ClassList { text: Span { end: span.start + text.len() as u32, ..span }, bits });
                class_lists.len() as u32 - 1
            })
        });
        let parent = open.last().map_or(0, |&(_, id)| id);
        open.push((current, nodes.len() as u32));
        nodes.push(Node { scope, name, parent, previous, end: 0, data, class });
        tags.push(tag);
        attribute_bits.push(bits);
        if open.len() > MAX_DEPTH {
            return Err(too_large("nests elements over 1,024 deep"));
        }
        if attribute_bytes > 2 * strings.text.len() + (8 << 20) {
            return Err(too_large("reopens too many unclosed elements"));
        }
        (current, previous) = (first, 0);
        while current == 0 {
            let Some((finished, id)) = open.pop() else {
                return Ok(Dom { nodes, tags, class_lists, attribute_bits, strings, replaced: Vec::new() });
            };
            nodes[id as usize].end = nodes.len() as u32;
            (current, previous) = (linked[finished as usize].next, id);
        }
    }
}
