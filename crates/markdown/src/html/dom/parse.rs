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

use super::compose;
use super::entities::{self, Context};
use super::sink::{Handle, Pending, Sink, Tree, attribute_marker};
use super::tag::Tag;
use super::tokenizer::{Token, Tokenizer};
use super::tree::{Attribute, Dom, Node, Span};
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

fn too_large(what: &str) -> Error {
    Error::TooLarge(format!("the page {what}"))
}

impl Dom {
    pub(crate) fn parse(html: &str) -> Result<Dom, Error> {
        if html.len() > MAX_BYTES {
            return Err(too_large("is over 256 MiB"));
        }
        let mut tree = Tree::default();
        tree.nodes.reserve((html.len() / 48).min(MAX_NODES));
        tree.strings.text.reserve(html.len() + html.len() / 2);
        tree.strings.push(html);
        tree.create(Tag::Root, local_name!(""), Span::default());
        let mut parser = Parser {
            html,
            builder: TreeBuilder::new(Sink { tree: tree.into(), ..Sink::default() }, TreeBuilderOpts::default()),
            names: HashMap::default(),
            formatting: HashMap::default(),
            too_deep: None,
            closed_early: HashMap::default(),
            in_noscript: false,
        };
        parser.run(Tokenizer::new(html, 0..html.len()))?;
        _ = parser.feed(html5::EOFToken);
        let mut tree = parser.builder.sink.finish();
        compose::apply(&mut tree);
        flatten(tree)
    }
}

struct Parser<'a> {
    html: &'a str,
    builder: TreeBuilder<Handle, Sink>,
    names: HashMap<&'a str, (LocalName, Tag)>,
    /// Equal attributes must get equal markers: the tree builder reopens at most three identical elements.
    formatting: HashMap<&'a str, Span>,
    /// The open element at `FLAT_DEPTH`, to be closed before the next one opens.
    too_deep: Option<LocalName>,
    /// How many end tags of each name were sent ahead of time.
    closed_early: HashMap<LocalName, usize>,
    in_noscript: bool,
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
            while self.builder.adjusted_current_node_present_but_not_in_html_namespace()
                && let Some(text) = tokenizer.cdata()
            {
                self.text(text);
            }
            let tree = self.builder.sink.tree.borrow();
            if tree.nodes.len() > MAX_NODES || tree.strings.attributes.len() > 4 * MAX_NODES {
                return Err(too_large("has over 2,000,000 nodes or 8,000,000 attributes"));
            }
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
        let result = self.feed(tag_token(TagKind::StartTag, name.clone(), self_closing, marker));
        sink.pending.take();
        let element = sink.created.take();
        let depth = sink.tree.borrow().node(element).depth;
        if tag.is_formatting() {
            // It is compared with every open formatting element, which the sink cannot see.
            sink.work.set(sink.work.get() + 8 * u64::from(depth));
        }
        match result {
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
    let mut open: Vec<(u32, u32)> = Vec::new();
    let (mut current, mut previous, mut attribute_bytes) = (0, 0, 0);
    loop {
        let name = std::mem::take(&mut tree.node_mut(current).name);
        let linked = tree.node(current);
        let (tag, data) = (linked.tag, linked.data);
        let class = if tag.is_element() { tree.strings.find(data, "class") } else { None }.unwrap_or_default();
        if tag.is_formatting() {
            // Reopened elements share their attributes, and every later pass reads them once for each.
            let attributes = tree.strings.attributes[data.range()].iter();
            attribute_bytes += attributes.map(|attribute| 8 + attribute.value.range().len()).sum::<usize>();
        }
        let parent = open.last().map_or(0, |&(_, id)| id);
        open.push((current, nodes.len() as u32));
        nodes.push(Node { tag, name, parent, previous, end: 0, data, class });
        if open.len() > MAX_DEPTH {
            return Err(too_large("nests elements over 1,024 deep"));
        }
        if attribute_bytes > 2 * tree.strings.text.len() + (8 << 20) {
            return Err(too_large("reopens too many unclosed elements"));
        }
        (current, previous) = (linked.first, 0);
        while current == 0 {
            let Some((finished, id)) = open.pop() else { return Ok(Dom { nodes, strings: tree.strings }) };
            nodes[id as usize].end = nodes.len() as u32;
            (current, previous) = (tree.node(finished).next, id);
        }
    }
}
