//! Feeds our tokens to html5ever's tree builder, within limits.
//!
//! The standard's algorithm has no limits of its own: it walks the whole stack of open elements for most tags, and reopens
//! unclosed formatting elements without end. The limits count steps, not seconds, so a page gets the same answer on
//! every machine.

use std::borrow::Cow;

use foldhash::HashMap;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as html5, Doctype, TagKind, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{LocalName, local_name};

use super::entities::{self, Context};
use super::sink::{Handle, Linked, Pending, Sink, Tree, attribute_marker};
use super::tag::Tag;
use super::tokenizer::{Token, Tokenizer};
use super::tree::{Attribute, Dom, Node, Span, name_bit};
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
    tree.strings.push(html);
    tree.create(Tag::Root, local_name!(""), Span::default());
    let sink = Sink { tree: tree.into(), work: (*work).into(), ..Sink::default() };
    let mut parser = Parser {
        html,
        syntax,
        builder: TreeBuilder::new(sink, TreeBuilderOpts::default()),
        names: HashMap::default(),
        formatting: HashMap::default(),
        too_deep: None,
        closed_early: HashMap::default(),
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
    /// Equal attributes must get equal markers: the tree builder reopens at most three identical elements.
    formatting: HashMap<&'a str, Span>,
    /// The open element at `FLAT_DEPTH`, to be closed before the next one opens.
    too_deep: Option<LocalName>,
    /// How many end tags of each name were sent ahead of time.
    closed_early: HashMap<LocalName, usize>,
    in_noscript: bool,
    iframes: Vec<u32>,
}

impl<'a> Parser<'a> {
    fn run(&mut self, mut tokenizer: Tokenizer<'a>) -> Result<(), Error> {
        while let Some(token) = tokenizer.next_token() {
            match token {
                Token::Text(text) => self.text(&entities::decode(text, Context::Text)),
                Token::Start { name, self_closing } => self.start(name, self_closing, &mut tokenizer)?,
                Token::End(name) => self.end(name),
                // React marks the bounds of a placeholder with these. No other comment matters.
                Token::Comment(text @ ("$" | "$?" | "$!" | "/$")) => _ = self.feed(html5::CommentToken(text.into())),
                Token::Comment(_) => {}
                Token::Doctype(text) => _ = self.feed(html5::DoctypeToken(doctype(text))),
            }
            while (self.syntax == Syntax::Xhtml
                || self.builder.adjusted_current_node_present_but_not_in_html_namespace())
                && let Some(text) = tokenizer.cdata()
            {
                self.text(text);
            }
            check_size(&self.builder.sink.tree.borrow())?;
            if self.builder.sink.work.get() > MAX_WORK {
                return Err(too_large("nests too many elements too deeply"));
            }
        }
        Ok(())
    }

    fn feed(&self, token: html5::Token) -> TokenSinkResult<Handle> {
        self.builder.process_token(token, 1)
    }

    fn text(&self, text: &str) {
        _ = self.feed(html5::CharacterTokens(StrTendril::from_slice(text)));
    }

    fn close(&self, name: LocalName) {
        _ = self.feed(tag_token(TagKind::EndTag, name, false, Vec::new()));
    }

    fn name(&mut self, written: &'a str) -> (LocalName, Tag) {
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
        let (name, _) = self.name(name);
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
        let marked = tag.is_formatting() && attributes.start != attributes.end;
        let marker = if marked { vec![attribute_marker(attributes)] } else { Vec::new() };
        let sink = &self.builder.sink;
        sink.pending.replace(Some(Pending { name: name.clone(), tag, attributes }));
        let is_empty = self_closing && self.syntax == Syntax::Xhtml;
        let result = self.feed(tag_token(TagKind::StartTag, name.clone(), self_closing && !is_empty, marker));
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
                let mut tree = sink.tree.borrow_mut();
                let text = tree.create(Tag::Text, local_name!(""), tokenizer.raw_text(&name).into());
                tree.insert(text, element, 0);
                drop(tree);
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
            let name = &self.html[name.clone()];
            if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
                attribute.name = strings.push(&name.to_ascii_lowercase());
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

fn tag_token(kind: TagKind, name: LocalName, self_closing: bool, attrs: Vec<html5ever::Attribute>) -> html5::Token {
    html5::TagToken(html5::Tag { kind, name, self_closing, attrs, had_duplicate_attributes: false })
}

/// Enough of a doctype to choose quirks mode, in which a table may stand inside a paragraph.
fn doctype(text: &str) -> Doctype {
    let mut quoted = text.split(['"', '\'']).skip(1).step_by(2).map(StrTendril::from_slice);
    let name = text.split_ascii_whitespace().next().map(|name| name.to_ascii_lowercase().into());
    Doctype { name, public_id: quoted.next(), system_id: quoted.next(), force_quirks: false }
}

fn flatten(mut tree: Tree) -> Result<Dom, Error> {
    let mut nodes: Vec<Node> = Vec::with_capacity(tree.nodes.len());
    let mut attribute_bits = Vec::with_capacity(tree.nodes.len());
    let mut open: Vec<(u32, u32)> = Vec::new();
    let (mut current, mut previous, mut attribute_bytes) = (0, 0, 0);
    loop {
        let name = std::mem::take(&mut tree.node_mut(current).name);
        let linked = tree.node(current);
        let (tag, data) = (linked.tag, linked.data);
        let class = if tag.is_element() { tree.strings.find(data, "class") } else { None }.unwrap_or_default();
        let class_bytes = tree.strings.get(class).floor_char_boundary(MAX_CLASS_BYTES);
        let class = Span { end: class.start + class_bytes as u32, ..class };
        if tag.is_formatting() {
            // Reopened elements share their attributes, and every later pass reads them once for each.
            let attributes = tree.strings.attributes[data.range()].iter();
            attribute_bytes += attributes.map(|attribute| 8 + attribute.value.range().len()).sum::<usize>();
        }
        let names = tree.strings.attributes[if tag.is_element() { data.range() } else { 0..0 }].iter();
        let text = tree.strings.text.as_bytes();
        attribute_bits.push(names.fold(0, |bits, attribute| bits | name_bit(&text[attribute.name.range()])));
        let parent = open.last().map_or(0, |&(_, id)| id);
        open.push((current, nodes.len() as u32));
        nodes.push(Node { tag, scope: linked.scope, name, parent, previous, end: 0, data, class });
        if open.len() > MAX_DEPTH {
            return Err(too_large("nests elements over 1,024 deep"));
        }
        if attribute_bytes > 2 * tree.strings.text.len() + (8 << 20) {
            return Err(too_large("reopens too many unclosed elements"));
        }
        (current, previous) = (linked.first, 0);
        while current == 0 {
            let Some((finished, id)) = open.pop() else {
                return Ok(Dom { nodes, attribute_bits, strings: tree.strings, replaced: Vec::new() });
            };
            nodes[id as usize].end = nodes.len() as u32;
            (current, previous) = (tree.node(finished).next, id);
        }
    }
}
