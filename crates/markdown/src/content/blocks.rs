//! Splits a page into blocks and measures their text. A block is the unit that is kept or dropped.

use std::hint::select_unpredictable;
use std::ops::{Add, Range, Sub};

use super::names::{Regions, is_details_title, semantic_region};
use crate::html::Page;
use crate::html::dom::{ByClass, NodeId, Tag};
use crate::html::structure::{code, math, table};
use crate::text::{HASH_START, is_currency, is_currency_sign, is_ideographic, mix};

/// A Chinese or Japanese character counts as this many letters. A Korean syllable counts as two.
const IDEOGRAPH_SIZE: u32 = 3;
const FORMULA_SIZE: u32 = 12;

/// Counts that can be summed over blocks. Sizes are in letters, so that they are comparable across writing systems.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub(super) size: u32,
    /// The size of the text inside links.
    pub(super) linked: u32,
    /// The size of the text inside links to a place on the same page.
    pub(super) linked_in_page: u32,
    /// The size of the text inside links to other sites.
    pub(super) linked_off_site: u32,
    pub(super) sentence_ends: u32,
    pub(super) digits: u32,
    pub(super) prices: u32,
    pub(super) images: u32,
    pub(super) controls: u32,
    /// The number of blocks that consist of a link long enough to be the title of another page.
    pub(super) teasers: u32,
    /// The size of the unlinked text in blocks that consist of sentences.
    pub(super) prose: u32,
}

impl Counts {
    fn combine(self, other: Counts, operation: impl Fn(u32, u32) -> u32) -> Counts {
        Counts {
            size: operation(self.size, other.size),
            linked: operation(self.linked, other.linked),
            linked_in_page: operation(self.linked_in_page, other.linked_in_page),
            linked_off_site: operation(self.linked_off_site, other.linked_off_site),
            sentence_ends: operation(self.sentence_ends, other.sentence_ends),
            digits: operation(self.digits, other.digits),
            prices: operation(self.prices, other.prices),
            images: operation(self.images, other.images),
            controls: operation(self.controls, other.controls),
            teasers: operation(self.teasers, other.teasers),
            prose: operation(self.prose, other.prose),
        }
    }
}

impl Add for Counts {
    type Output = Counts;

    fn add(self, other: Counts) -> Counts {
        self.combine(other, u32::add)
    }
}

impl Sub for Counts {
    type Output = Counts;

    fn sub(self, other: Counts) -> Counts {
        self.combine(other, u32::sub)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Text,
    Code,
    Table,
}

#[derive(Debug, Default)]
pub(super) struct Block {
    pub(super) nodes: Range<NodeId>,
    /// The innermost element that holds all of its text.
    pub(super) element: NodeId,
    /// The innermost block-level element around it.
    pub(super) container: NodeId,
    pub(super) kind: Kind,
    /// Whether it is the caption or the credit of a photograph. The caption of a numbered figure does not count.
    pub(super) is_caption: bool,
    pub(super) counts: Counts,
    pub(super) links: u32,
    pub(super) bold: u32,
    pub(super) italic: u32,
    pub(super) in_controls: u32,
    pub(super) capitals: u32,
    pub(super) commas: u32,
    pub(super) breaks: u32,
    /// The last character that is not a space.
    pub(super) last: char,
    /// A hash of the text without its spaces.
    pub(super) fingerprint: u64,
    pub(super) first_text: NodeId,
    last_text: NodeId,
}

impl Block {
    fn add_text(&mut self, node: NodeId, text: &str) -> u32 {
        let before = self.counts.size;
        let mut rest = text.trim_ascii();
        while let Some(c) = self.add_plain_words(&mut rest) {
            match c {
                // Thai and Lao use a space where other languages use a comma or a full stop.
                ' ' if matches!(self.last, '\u{E01}'..='\u{EDF}') => self.commas += 1,
                ' ' | '\n' | '\t' => continue,
                '0'..='9' => {
                    self.counts.size += 1;
                    self.counts.digits += 1;
                    self.counts.prices += u32::from(is_currency_sign(self.last));
                }
                _ if is_sentence_end(c) => self.counts.sentence_ends += u32::from(!self.last.is_ascii_digit()),
                ',' | ';' | '，' | '、' | '；' | '،' => self.commas += 1,
                '元' | '円' | '원' if self.last.is_ascii_digit() => self.counts.prices += 1,
                _ if is_ideographic(c) => self.counts.size += IDEOGRAPH_SIZE,
                '\u{AC00}'..='\u{D7A3}' => self.counts.size += 2,
                _ if c.is_alphanumeric() => {
                    self.counts.size += 1;
                    self.capitals += u32::from(c.is_uppercase());
                }
                _ if c.is_whitespace() => continue,
                _ => {}
            }
            self.last = c;
            self.fingerprint = mix(self.fingerprint, c.into());
        }
        if self.counts.size > before {
            self.mark_text(node);
        }
        self.counts.size - before
    }

    /// Counts the ASCII letters and spaces at the start of `text`, which make up most of a page. Takes them off, together
    /// with the character after them, which it returns.
    fn add_plain_words(&mut self, text: &mut &str) -> Option<char> {
        let (mut length, mut letters, mut capitals, mut last, mut fingerprint) = (0, 0, 0, 0, self.fingerprint);
        if text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            for byte in text.bytes().take_while(|&byte| byte.is_ascii_alphabetic() | (byte == b' ')) {
                let is_letter = byte != b' ';
                fingerprint = select_unpredictable(is_letter, mix(fingerprint, byte.into()), fingerprint);
                last = select_unpredictable(is_letter, byte, last);
                (length, letters) = (length + 1, letters + u32::from(is_letter));
                capitals += u32::from(byte.is_ascii_uppercase());
            }
            (self.last, self.fingerprint) = (last.into(), fingerprint);
            self.counts.size += letters;
            self.capitals += capitals;
        }
        let mut rest = text[length..].chars();
        let next = rest.next();
        *text = rest.as_str();
        next
    }

    fn mark_text(&mut self, node: NodeId) {
        if self.first_text == 0 {
            self.first_text = node;
        }
        self.last_text = node;
    }

    pub(super) fn link_share(&self) -> f32 {
        self.counts.linked as f32 / self.counts.size.max(1) as f32
    }

    /// Returns the size of the text that a reader would call text: sentences, code and tables, without their links.
    pub(super) fn text_size(&self) -> u32 {
        if self.kind == Kind::Text { self.counts.prose } else { self.counts.size - self.counts.linked }
    }

    pub(super) fn ends_sentence(&self) -> bool {
        is_sentence_end(self.last) || matches!(self.last, '”' | '"' | '“' | '»' | '」')
    }
}

/// Returns the block's visible pieces of text.
pub(super) fn visible_texts<'a>(page: &'a Page, block: &Block) -> impl Iterator<Item = &'a str> {
    block
        .nodes
        .clone()
        .filter(|&node| page.dom.tag(node) == Tag::Text && !page.is_hidden(node))
        .map(|node| page.dom.text(node))
}

fn is_sentence_end(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '。' | '．' | '！' | '？' | '।' | '؟' | '۔' | '։' | '።' | '။' | '។')
}

/// Returns whether a block has a currency beside a number, as in `1 299 zł` or `Rs. 499`.
fn has_amount(page: &Page, block: &Block) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '.' | ',' | '-' | '/' | '(' | ')' | ':');
    let mut before = ' ';
    let mut was_currency = false;
    for word in visible_texts(page, block).flat_map(|text| text.split(is_gap)).filter(|word| !word.is_empty()) {
        let name = word.trim_matches(is_digit);
        let names_currency = is_currency(name);
        if (names_currency && (name.len() < word.len() || is_digit(before)))
            || (was_currency && word.starts_with(is_digit))
        {
            return true;
        }
        (before, was_currency) = (word.chars().next_back().unwrap_or(' '), names_currency);
    }
    false
}

#[derive(Clone, Copy, PartialEq)]
enum LinkTarget {
    SamePage,
    SameSite,
    OtherSite,
}

impl LinkTarget {
    /// Classifies a link without resolving it, which would take longer than all the other features of its block.
    fn of(host: Option<&str>, href: &str) -> LinkTarget {
        let absolute = href.strip_prefix("https://").or(href.strip_prefix("http://")).or(href.strip_prefix("//"));
        match absolute.zip(host) {
            _ if href.len() > 1 && href.starts_with('#') => LinkTarget::SamePage,
            Some((rest, host)) if !without_www(rest).starts_with(host) => LinkTarget::OtherSite,
            _ => LinkTarget::SameSite,
        }
    }
}

fn without_www(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host)
}

/// Returns the blocks that have text, in order, or `None` if there are more than `max_blocks`.
///
/// A dialog is skipped unless it holds the headline or a product's details, because it may hold terms of service that
/// are much longer than the page. The nodes in `skipped` are always skipped.
pub(super) fn split(
    page: &Page,
    headline: Option<NodeId>,
    skipped: &[NodeId],
    max_blocks: usize,
) -> Option<Vec<Block>> {
    let dom = &page.dom;
    let mut blocks = Vec::with_capacity(dom.len() / 8);
    let mut block = Block::default();
    let host = page.url.as_ref().and_then(|url| url.host_str()).map(without_www);
    let mut containers: Vec<NodeId> = Vec::new();
    // The ends of the enclosing link, bold text, form control, and table or code block.
    let (mut link_end, mut bold_end, mut control_end, mut whole_end) = (0, 0, 0, 0);
    let (mut italic_end, mut target) = (0, LinkTarget::SameSite);
    let mut skipped = skipped.to_vec();
    skipped.sort_unstable_by(|a, b| b.cmp(a));
    let mut formula_classes = ByClass::new(dom);
    let mut may_be_formula = |node: NodeId| match dom.tag(node) {
        Tag::Span | Tag::Div => formula_classes.get(dom, node, || math::may_be_formula(dom, node)),
        _ => math::may_be_formula(dom, node),
    };
    let mut node = 0;
    while node <= dom.len() {
        while let Some(container) = containers.pop_if(|&mut container| dom.end(container) <= node) {
            finish(page, &mut block, &mut blocks, container, node);
        }
        if node == dom.len() || blocks.len() > max_blocks {
            break;
        }
        let tag = dom.tag(node);
        if dom.is_blank(node) {
            node += 1;
            continue;
        }
        while skipped.pop_if(|&mut start| start < node).is_some() {}
        let is_dialog = || {
            tag.is_block()
                && node >= whole_end
                && !page.is_hidden(node)
                && semantic_region(dom, node) == Regions::DIALOG
                && headline.is_none_or(|headline| !dom.subtree(node).contains(&headline))
                && !dom
                    .subtree(node)
                    .take(40)
                    .map(|inner| dom.text(inner).trim())
                    .find(|text| !text.is_empty())
                    .is_some_and(|text| is_details_title(text, true))
        };
        if skipped.last() == Some(&node) || is_dialog() {
            finish(page, &mut block, &mut blocks, containers.last().copied().unwrap_or(0), node);
            node = dom.end(node);
            block.nodes.start = node;
            continue;
        }
        if (tag == Tag::Script || !page.is_hidden(node)) && !page.is_hidden(dom.parent(node)) && may_be_formula(node) {
            block.counts.size += FORMULA_SIZE;
            block.mark_text(node);
            node = dom.end(node);
            continue;
        }
        match tag {
            _ if page.is_hidden(node) => {
                node = dom.end(node);
                continue;
            }
            Tag::Text => {
                let size = block.add_text(node, dom.text(node));
                let linked = if node < link_end { size } else { 0 };
                block.counts.linked += linked;
                block.counts.linked_in_page += if target == LinkTarget::SamePage { linked } else { 0 };
                block.counts.linked_off_site += if target == LinkTarget::OtherSite { linked } else { 0 };
                block.italic += if node < italic_end { size } else { 0 };
                block.bold += if node < bold_end { size } else { 0 };
                block.in_controls += if node < control_end { size } else { 0 };
            }
            Tag::A if let Some(href) = dom.attr(node, "href") => {
                target = LinkTarget::of(host, href);
                // A heading's link to itself does not count as linked text.
                let is_permalink = target == LinkTarget::SamePage
                    && containers.last().is_some_and(|&container| dom.tag(container).heading_level().is_some());
                link_end = if is_permalink { link_end } else { dom.end(node) };
                block.links += 1;
            }
            Tag::I | Tag::Em | Tag::Small => italic_end = italic_end.max(dom.end(node)),
            Tag::B | Tag::Strong => bold_end = bold_end.max(dom.end(node)),
            Tag::Button | Tag::Select | Tag::Label | Tag::Textarea | Tag::Input => {
                control_end = control_end.max(dom.end(node));
                block.counts.controls += 1;
            }
            Tag::Img => block.counts.images += 1,
            Tag::Br => block.breaks += 1,
            _ if node < whole_end => {}
            _ => {
                let kind = match tag {
                    _ if code::is_code_block(page, node) => Kind::Code,
                    Tag::Table | Tag::Div if table::data_table(page, node).is_some() => Kind::Table,
                    _ => Kind::Text,
                };
                if tag.is_block() || kind != Kind::Text {
                    finish(page, &mut block, &mut blocks, containers.last().copied().unwrap_or(0), node);
                    containers.push(node);
                    block.kind = kind;
                    whole_end = if kind == Kind::Text { whole_end } else { dom.end(node) };
                }
            }
        }
        node += 1;
    }
    (blocks.len() <= max_blocks).then_some(blocks)
}

fn finish(page: &Page, block: &mut Block, blocks: &mut Vec<Block>, container: NodeId, end: NodeId) {
    if block.counts.size == 0 {
        // Images and controls without text count toward the block that follows.
        (block.nodes.start, block.kind, block.breaks, block.fingerprint) = (end, Kind::Text, 0, HASH_START);
        return;
    }
    let dom = &page.dom;
    let mut done = std::mem::replace(block, Block { nodes: end..end, fingerprint: HASH_START, ..Block::default() });
    done.nodes.end = end;
    done.container = container;
    let inner = dom.ancestors(done.first_text).find(|&outer| dom.end(outer) > done.last_text);
    done.element = inner.filter(|_| done.kind == Kind::Text).unwrap_or(container);
    if done.counts.prices == 0 && done.counts.digits > 0 && done.counts.size < 60 {
        done.counts.prices = u32::from(has_amount(page, &done));
    }
    let is_caption = |node: NodeId| dom.tag(node) == Tag::Figcaption || dom.class(node).contains("aption");
    let has_number = || {
        visible_texts(page, &done)
            .flat_map(str::chars)
            .skip_while(|c| c.is_whitespace())
            .take(9)
            .any(|c| c.is_ascii_digit())
    };
    done.is_caption = done.kind == Kind::Text
        && [done.element, container, dom.parent(container)].into_iter().any(is_caption)
        && !has_number();
    let plain = done.counts.size - done.counts.linked;
    let is_prose = plain >= 40 && done.link_share() < 0.5 && done.counts.sentence_ends + done.commas > 0;
    done.counts.prose = if is_prose || plain >= 150 { plain } else { 0 };
    done.counts.teasers = u32::from(done.link_share() > 0.7 && done.counts.size > 25);
    blocks.push(done);
}
