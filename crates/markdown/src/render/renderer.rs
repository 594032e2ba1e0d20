//! Walks the tree once, and turns its text into blocks. The other files of this folder say what each element does.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use url::Url;

use super::anchors::{self, Written};
use super::escape::Place;
use super::inline::{Format, Inline, Marks};
use super::selection::{Role, Selection, Title};
use super::web::{typed_tex, word_gaps};
use super::writer::Writer;
use crate::document::{Anchor, Error};
use crate::html::Page;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::structure::{footnotes, media, numbers};
use crate::html::visibility::Visibility;
use crate::options::Options;

/// Long URLs and deep indents can make Markdown many times the size of its page.
pub(super) const MAX_BYTES: usize = 64 << 20;

pub(crate) struct Rendered {
    pub(crate) body: String,
    pub(crate) images: Vec<Url>,
    pub(crate) anchors: Vec<Anchor>,
}

pub(crate) fn render(page: &Page, selection: &Selection, options: &Options) -> Result<Rendered, Error> {
    let mut renderer =
        Renderer { page, dom: &page.dom, selection, options, state: State::default(), out: Output::default() };
    renderer.name_footnotes();
    match selection.title {
        Title::Text(title) => renderer.text_block(0, title, Format::default(), Some(1)),
        Title::Hoisted(node) => renderer.walk(node),
        Title::None | Title::InPlace(_) => {}
    }
    renderer.out.title_is_written = true;
    for &root in &selection.roots {
        renderer.walk(root);
        renderer.end_block();
    }
    if renderer.is_full() {
        return Err(Error::TooLarge("the page's Markdown would be over 64 MiB".to_owned()));
    }
    let Output { writer, images, written, .. } = renderer.out;
    Ok(Rendered { body: writer.out, images, anchors: anchors::find(page, written) })
}

/// What an element passes down to its content.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub(super) format: Format,
    pub(super) heading: Option<usize>,
    pub(super) in_cell: bool,
    pub(super) in_card: bool,
    pub(super) in_code: bool,
    pub(super) in_note_title: bool,
    pub(super) note_depth: u8,
    /// Inside a card, the link has text, so an image in it needs no link of its own.
    pub(super) link_has_text: bool,
    /// The heading level of the enclosing post or API entry, or 0. Headings inside it are deeper.
    pub(super) outer_level: usize,
}

impl State {
    /// Whether all blocks here are joined on one line.
    pub(super) fn is_flat(self) -> bool {
        self.in_cell || self.in_card
    }
}

/// What to do when an element ends.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Nothing,
    Space,
    Text(&'static str),
    Block,
    Container,
    Card,
    List { indented: bool },
}

pub(super) struct List {
    pub(super) node: NodeId,
    /// The next item's number, and the step to the one after.
    pub(super) numbering: Option<(i64, i64)>,
    /// Its items are written as plain blocks.
    pub(super) is_layout: bool,
}

#[derive(Default)]
pub(super) struct Output {
    pub(super) writer: Writer,
    pub(super) inline: Inline,
    pub(super) scratch: String,
    /// The nodes that the text in `inline` came from.
    pub(super) inline_nodes: Option<Range<NodeId>>,
    pub(super) written: Vec<Written>,
    /// The element that gets the link of the card around it, and that link.
    pub(super) card_link: Option<(NodeId, NodeId)>,
    pub(super) lists: Vec<List>,
    pub(super) links: Vec<String>,
    /// The link around a card is written once, not on each of its blocks.
    pub(super) written_link: Option<usize>,
    /// The bytes of URLs and cells, which are held before they are written.
    pub(super) held_bytes: usize,
    pub(super) images: Vec<Url>,
    pub(super) seen_images: HashSet<String>,
    pub(super) latest_image: String,
    pub(super) latest_image_end: usize,
    /// The label of each footnote's references and note.
    pub(super) references: HashMap<NodeId, String>,
    pub(super) notes: HashMap<NodeId, String>,
    /// What the next block of a list item starts with: a letter, a task's box, or a tick.
    pub(super) prefix: String,
    /// How much text had been pushed after the latest yes or no.
    pub(super) latest_answer: Option<usize>,
    /// The number of each shape of unnamed icon.
    pub(super) icon_numbers: HashMap<u64, usize>,
    /// The level of the latest heading outside any API entry or post.
    pub(super) section_level: usize,
    /// The list of the latest signature that was a term, and its heading level.
    pub(super) term_level: Option<(NodeId, usize)>,
    /// A heading that the signature after it replaces, and its level.
    pub(super) replaced_heading: Option<(NodeId, usize)>,
    pub(super) note_title: Option<NodeId>,
    /// A rule is written only between two blocks.
    pub(super) rule_is_due: bool,
    pub(super) title_is_written: bool,
    /// Two elements met with nothing between them, and the second has had no text yet.
    pub(super) adjacent: Option<(NodeId, NodeId)>,
    pub(super) latest_text: NodeId,
    pub(super) has_typesetter: OnceCell<bool>,
}

pub(super) struct Renderer<'a> {
    pub(super) page: &'a Page,
    pub(super) dom: &'a Dom,
    pub(super) selection: &'a Selection<'a>,
    pub(super) options: &'a Options,
    pub(super) state: State,
    pub(super) out: Output,
}

impl Renderer<'_> {
    pub(super) fn is_full(&self) -> bool {
        self.out.writer.out.len().max(self.out.held_bytes).max(self.out.scratch.len()) > MAX_BYTES
    }

    pub(super) fn is_wanted(&self, node: NodeId) -> bool {
        self.selection.keep.as_ref().is_none_or(|keep| keep[node])
    }

    /// Markdown viewers drop a note that nothing refers to, so only pairs of which both parts are kept become footnotes.
    pub(super) fn name_footnotes(&mut self) {
        let mut used = HashSet::default();
        for &(reference, note) in &self.selection.footnotes {
            if self.is_wanted(reference) && self.is_wanted(note) {
                let label = self.out.notes.entry(note).or_insert_with(|| {
                    let label = footnotes::label(self.page, reference);
                    if used.insert(label.clone()) { label } else { format!("{label}-{note}") }
                });
                self.out.references.insert(reference, label.clone());
            }
        }
    }

    /// Recurses only for the cells of a table, and only once: a table inside a cell is written as plain lines.
    pub(super) fn walk(&mut self, root: NodeId) {
        let dom = self.dom;
        let mut open: Vec<(NodeId, State, Exit)> = Vec::new();
        let mut node = root;
        loop {
            while let Some((_, outer, exit)) = open.pop_if(|&mut (end, ..)| end <= node) {
                self.leave(exit, outer);
            }
            if node >= dom.end(root) || self.is_full() {
                return;
            }
            let (outer, pushed) = (self.state, self.out.inline.pushed_bytes());
            let exit = self.visit(node);
            let end = match exit {
                Some(Exit::Card) if let Some(&Role::CardUntil(end)) = self.selection.roles.get(&node) => {
                    end.min(dom.end(root))
                }
                _ => dom.end(node),
            };
            open.extend(exit.map(|exit| (end, outer, exit)));
            let next = if exit.is_some() { node + 1 } else { dom.end(node) };
            if self.out.inline.pushed_bytes() != pushed && !self.out.inline.is_empty() {
                self.note_source(node..next);
            }
            node = next;
        }
    }

    /// Records that the current block has text from these nodes.
    pub(super) fn note_source(&mut self, nodes: Range<NodeId>) {
        self.out.inline_nodes.get_or_insert(nodes.clone()).end = nodes.end;
    }

    /// Writes plain text as a paragraph or a heading of its own, at the place of `node`.
    pub(super) fn text_block(&mut self, node: NodeId, text: &str, format: Format, heading: Option<usize>) {
        self.end_block();
        let outer = std::mem::replace(&mut self.state.heading, heading);
        self.out.inline.push_text(text, format);
        if !self.out.inline.is_empty() {
            self.note_source(node..node + 1);
            self.end_block();
        }
        self.state.heading = outer;
    }

    /// `None` skips the node's children.
    pub(super) fn visit(&mut self, node: NodeId) -> Option<Exit> {
        let tag = self.dom.tag(node);
        let is_written_title = self.out.title_is_written && self.selection.title == Title::Hoisted(node);
        if !self.is_wanted(node) || is_written_title {
            if tag.is_block() && !self.page.is_hidden(node) {
                self.end_block();
                if tag == Tag::Li {
                    // The items after it keep their numbers.
                    self.item(node);
                }
            }
        } else if self.page.is_hidden(node) {
            self.hidden(node);
        } else if let Some(role) = self.selection.roles.get(&node) {
            return self.enter_role(node, role);
        } else if tag == Tag::Text {
            self.text(node);
        } else {
            return self.enter(node);
        }
        None
    }

    /// Writes the few hidden elements that stand for something that a reader sees.
    fn hidden(&mut self, node: NodeId) {
        match self.dom.tag(node) {
            _ if self.page.is_hidden(self.dom.parent(node)) => {}
            // MathJax keeps a formula's source in a script.
            Tag::Script => _ = self.formula(node),
            Tag::Input => self.hidden_input(node),
            _ if let Some(image) = media::noscript_image(self.page, node) => self.image(image),
            _ => _ = self.answer(node),
        }
    }

    /// Whether a list item has opened, and has no text yet.
    pub(super) fn is_at_item_start(&self) -> bool {
        !self.state.is_flat() && self.out.inline.is_empty() && self.out.writer.is_at_item_start()
    }

    /// Writes an item's prefix by itself, because what follows is not a paragraph of that item.
    pub(super) fn end_prefix(&mut self) {
        let prefix = std::mem::take(&mut self.out.prefix);
        if !prefix.is_empty() {
            self.out.writer.block(prefix.trim_end(), true, MAX_BYTES);
        }
    }

    pub(super) fn leave(&mut self, exit: Exit, outer: State) {
        match exit {
            Exit::Nothing => {}
            Exit::Space => self.out.inline.space(outer.format),
            Exit::Text(text) => self.out.inline.push_text(text, outer.format),
            Exit::Block => self.end_block(),
            Exit::Card => {
                self.state.in_card = false;
                self.end_block();
                self.out.writer.close();
            }
            Exit::Container | Exit::List { .. } => {
                self.end_block();
                self.out.prefix.clear();
                if matches!(exit, Exit::List { .. }) {
                    self.out.lists.pop();
                }
                if !matches!(exit, Exit::List { indented: false }) {
                    self.out.writer.close();
                }
            }
        }
        self.state = outer;
    }

    /// The format for content at this point.
    pub(super) fn format(&self) -> Format {
        let format = self.state.format;
        let is_written = self.out.written_link == Some(format.link) && self.state.heading.is_none();
        if is_written { Format { marks: format.marks - Marks::LINK, link: 0 } } else { format }
    }

    pub(super) fn text(&mut self, node: NodeId) {
        let text = self.dom.text(node);
        if self.starts_new_word(node) {
            self.out.inline.space(self.format());
        }
        self.out.latest_text = node;
        if !self.page.visibility[node].contains(Visibility::KEEPS_LINES) || text.trim_ascii().is_empty() {
            return self.words(text);
        }
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.line_break();
            }
            self.words(line);
        }
    }

    /// Whether a text that touches the one before it is a word or a number of its own.
    pub(super) fn starts_new_word(&mut self, node: NodeId) -> bool {
        let (adjacent, text) = (self.out.adjacent.take(), self.dom.text(node));
        let Some(before) = self.out.inline.touching().filter(|_| !self.state.in_code && self.page.is_web()) else {
            return false;
        };
        let is_digit = |c: char| c.is_ascii_digit();
        if before.ends_with(is_digit) && text.starts_with(is_digit) {
            let is_shifted = (self.out.inline.latest_marks() | self.state.format.marks).intersects(Marks::SHIFTED);
            return !is_shifted && numbers::are_two(self.page, self.out.latest_text, node);
        }
        adjacent.is_some_and(|(left, right)| word_gaps::are_separate(self.dom, left, right, before, text))
    }

    pub(super) fn words(&mut self, mut text: &str) {
        let format = self.format();
        while !self.state.in_code
            && self.page.is_web()
            && let Some((range, formula)) = typed_tex::find_typed(text, || {
                *self.out.has_typesetter.get_or_init(|| typed_tex::has_typesetter(self.page))
            })
        {
            self.out.inline.push_text(&text[..range.start], format);
            self.push_formula(&formula);
            text = &text[range.end..];
        }
        self.out.inline.push_text(text, format);
    }

    pub(super) fn line_break(&mut self) {
        if self.state.heading.is_some() {
            self.out.inline.space(self.format());
        } else if self.state.in_card || self.out.inline.ends_line() {
            self.end_block();
        } else {
            self.out.inline.line_break(self.format());
        }
    }

    pub(super) fn end_block(&mut self) {
        if self.out.inline.is_empty() {
            return;
        }
        if self.state.in_cell {
            return self.out.inline.line_break(self.format());
        }
        if self.state.format.marks.contains(Marks::LINK) && self.out.inline.ends_in_link(self.state.format.link) {
            self.out.written_link = Some(self.state.format.link);
        }
        if self.state.in_card {
            return self.out.inline.separator();
        }
        let mut text = std::mem::take(&mut self.out.scratch);
        text.clear();
        if let Some(level) = self.state.heading {
            text.extend([&"######"[..level], " "]);
        }
        text.push_str(&std::mem::take(&mut self.out.prefix));
        let place = if self.state.heading.is_some() { Place::Heading } else { Place::Paragraph };
        self.out.inline.finish(&mut text, place, &self.out.links, MAX_BYTES);
        let after_latest = self.out.written.last().map_or(0, |block| block.nodes.end);
        let nodes = self.out.inline_nodes.take().unwrap_or(after_latest..after_latest);
        self.write(&text, place == Place::Paragraph, nodes);
        self.out.scratch = text;
    }

    pub(super) fn write(&mut self, block: &str, is_paragraph: bool, nodes: Range<NodeId>) {
        if std::mem::take(&mut self.out.rule_is_due) {
            self.out.writer.rule();
        }
        self.end_prefix();
        let bytes = self.out.writer.block(block, is_paragraph, MAX_BYTES);
        self.out.inline_nodes = None;
        self.out.written.push(Written { nodes, bytes });
    }
}
