//! What the search for records needs to know about each node, computed once for the page.

use std::ops::Range;

use bitflags::bitflags;

use super::names::{self, Names};
use super::{dates, labels};
use crate::html::Page;
use crate::html::dom::{ByClass, Dom, NodeId, Tag};
use crate::text::byte_set;

/// A byline, a date or a badge has at most this many letters.
pub(super) const SHORT: u32 = 120;

bitflags! {
    /// What a node is, what it is inside, and what it contains.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Context: u16 {
        const IN_LINK = 1;
        const IN_CONTROL = 1 << 1;
        const IN_QUOTE = 1 << 2;
        const IN_CODE = 1 << 3;
        /// In a menu or a footer.
        const IN_NAVIGATION = 1 << 4;
        /// In a sidebar, a dialog, an advert or a box of related items.
        const IN_SIDE = 1 << 5;
        /// In an `aside`, which some sites use for comments.
        const IN_ASIDE = 1 << 6;
        const IS_DATE = 1 << 7;
        const IS_PROFILE_LINK = 1 << 8;
        const HAS_DATE = 1 << 9;
        const HAS_AUTHOR = 1 << 10;
        const HAS_LINK = 1 << 11;

        const OUTSIDE_CONTENT = Self::IN_NAVIGATION.bits() | Self::IN_SIDE.bits() | Self::IN_ASIDE.bits();
        const INHERITED = Self::IN_LINK.bits() | Self::IN_CONTROL.bits() | Self::IN_QUOTE.bits()
            | Self::IN_CODE.bits() | Self::OUTSIDE_CONTENT.bits();
    }
}

/// A page with the names, the context and the amount of text of each node.
pub(crate) struct Index<'a> {
    pub(crate) page: &'a Page,
    pub(crate) dom: &'a Dom,
    pub(crate) headline: Option<NodeId>,
    pub(crate) names: Vec<Names>,
    pub(crate) context: Vec<Context>,
    /// The visible text nodes that have letters or digits, in order.
    pub(crate) texts: Vec<NodeId>,
    /// The letters before each node: all of them, and those outside links and controls.
    letters: Vec<(u32, u32)>,
    /// Where the latest section ends whose heading counts its comments.
    counted_comments_end: NodeId,
}

impl<'a> Index<'a> {
    pub(crate) fn new(page: &'a Page, headline: Option<NodeId>) -> Index<'a> {
        let dom = &page.dom;
        let mut index = Index {
            page,
            dom,
            headline,
            names: vec![Names::empty(); dom.len()],
            context: vec![Context::empty(); dom.len()],
            texts: Vec::with_capacity(dom.len() / 4),
            counted_comments_end: 0,
            letters: Vec::with_capacity(dom.len() + 1),
        };
        index.count_letters();
        let mut by_class = ByClass::new(dom);
        for node in (1..dom.len()).filter(|&node| !page.is_hidden(node)) {
            index.context[node] = index.context[dom.parent(node)] & Context::INHERITED;
            if dom.tag(node) == Tag::Text {
                index.read_text(node);
            } else if !matches!(dom.tag(node), Tag::Html | Tag::Body) {
                index.names[node] = by_class.get(dom, node, || names::of_classes(dom.class(node)));
                index.read_element(node);
            }
        }
        index
    }

    fn count_letters(&mut self) {
        let dom = self.dom;
        let (mut all, mut plain, mut plain_from) = (0, 0, 0);
        for node in 0..dom.len() {
            self.letters.push((all, plain));
            match dom.tag(node) {
                Tag::Text if !self.page.is_hidden(node) => {
                    let letters = count_letters(dom.text(node));
                    all += letters;
                    plain += if node < plain_from { 0 } else { letters };
                    if letters > 0 {
                        self.texts.push(node);
                    }
                }
                Tag::A | Tag::Button | Tag::Select | Tag::Textarea => plain_from = plain_from.max(dom.end(node)),
                _ => {}
            }
        }
        self.letters.push((all, plain));
    }

    fn read_text(&mut self, node: NodeId) {
        let ignored = Context::IN_QUOTE | Context::IN_CODE;
        if (2..=dates::MAX_TEXT_BYTES as u32).contains(&self.size(node))
            && !self.context[node].intersects(ignored)
            && self.dom.tag(self.dom.parent(node)) != Tag::Option
        {
            let text = self.dom.text(node).trim();
            // Short forms such as "5h" are dates only where the markup says so.
            let is_named = self.names[self.dom.parent(node)].contains(Names::DATE)
                && text.len() <= 24
                && text.ends_with(|c: char| c.is_alphabetic())
                && ![":", "min", "hour", "hr"].iter().any(|duration| text.contains(duration))
                && text.starts_with(|c: char| c.is_ascii_digit());
            if is_named || dates::find(text).is_some() {
                self.context[node] |= Context::IS_DATE;
                self.mark_ancestors(node, Context::HAS_DATE);
            }
        }
    }

    fn read_element(&mut self, node: NodeId) {
        let (dom, tag, size) = (self.dom, self.dom.tag(node), self.size(node));
        let (mut names, mut context, mut role) = (self.names[node], Context::empty(), "");
        for (name, value) in dom.attrs(node) {
            match name {
                "class" | "style" => {}
                "role" => role = value,
                "href" if tag == Tag::A => {
                    context |= Context::IN_LINK;
                    context.set(Context::IS_PROFILE_LINK, size <= 40 && is_profile_url(value));
                }
                _ if size <= 60 && dates::is_attribute(name, value) => context |= Context::IS_DATE,
                _ => names |= names::of_attribute(tag, name, value),
            }
        }
        if tag.heading_level().is_some() && size <= 24 {
            self.read_heading(node);
        }
        // Comments that have neither a date nor a marked author start with a name in bold.
        if matches!(tag, Tag::B | Tag::Strong | Tag::Cite)
            && node < self.counted_comments_end
            && self.size_of(self.block_of(node)..node) == 0
        {
            names |= Names::AUTHOR;
        }
        if tag == Tag::Other {
            names |= names::of_classes(dom.name(node));
        }
        let region = match (tag, role) {
            (Tag::Nav | Tag::Footer, _) | (_, "navigation" | "menu" | "contentinfo") => Context::IN_NAVIGATION,
            (Tag::Dialog, _) | (_, "dialog" | "alertdialog") => Context::IN_SIDE,
            _ if names.intersects(Names::SIDE | Names::ADVERT) => Context::IN_SIDE,
            (Tag::Aside, _) | (_, "complementary") => Context::IN_ASIDE,
            _ if names.contains(Names::NAVIGATION) => Context::IN_NAVIGATION,
            _ => Context::empty(),
        };
        // The wrapper of a whole page may be named for the sidebar that it also holds.
        if !region.is_empty() && !self.holds_headline(node) && 2 * self.plain_size(node) <= self.plain_size(0) {
            context |= region;
        }
        context |= match tag {
            Tag::Button | Tag::Select | Tag::Textarea | Tag::Label => Context::IN_CONTROL,
            Tag::Pre | Tag::Code => Context::IN_CODE,
            Tag::Blockquote if !names.contains(Names::BODY) => Context::IN_QUOTE,
            Tag::Div | Tag::Aside if names.contains(Names::QUOTE) && !names.intersects(Names::ANY_POST) => {
                Context::IN_QUOTE
            }
            _ => Context::empty(),
        };
        self.names[node] = names;
        self.context[node] |= context;
        if context.contains(Context::IN_LINK) {
            self.mark_ancestors(node, Context::HAS_LINK);
        }
        if self.context[node].contains(Context::IN_QUOTE) {
            self.context[node] -= Context::IS_DATE;
            return;
        }
        if context.contains(Context::IS_DATE) {
            self.mark_ancestors(node, Context::HAS_DATE);
        }
        if (1..=SHORT).contains(&size) && (names.contains(Names::AUTHOR) || context.contains(Context::IS_PROFILE_LINK))
        {
            self.mark_ancestors(node, Context::HAS_AUTHOR);
        }
    }

    /// A heading such as "12 comments" names the section that it opens, even in a footer.
    fn read_heading(&mut self, heading: NodeId) {
        let section = self.dom.parent(heading);
        let is_first = self.size_of(section..heading) == 0 && self.headline.is_some_and(|headline| headline < section);
        if !is_first || self.is(section, Context::IN_SIDE) {
            return;
        }
        let label = labels::normalize(&self.page.text_of(heading, labels::MAX_BYTES));
        let word = label.trim_matches(|c: char| !c.is_alphabetic() || "条則件の".contains(c));
        if labels::COMMENTS.contains(&word) {
            self.context[section] -= Context::IN_NAVIGATION;
            self.names[section] |= Names::COMMENT;
            // A manual may have a section on comments, but does not count them.
            if label.contains(|c: char| c.is_ascii_digit()) && !label.contains('.') {
                self.counted_comments_end = self.dom.end(section);
            }
        }
    }

    /// Sets a flag on the node and its ancestors.
    fn mark_ancestors(&mut self, mut node: NodeId, flag: Context) {
        while !self.context[node].contains(flag) {
            self.context[node] |= flag;
            node = self.dom.parent(node);
        }
    }

    /// The visible letters under a node. A Chinese or Japanese character counts as three.
    pub(crate) fn size(&self, node: NodeId) -> u32 {
        self.size_of(self.dom.subtree(node))
    }

    pub(crate) fn size_of(&self, nodes: Range<NodeId>) -> u32 {
        self.letters[nodes.end].0.saturating_sub(self.letters[nodes.start].0)
    }

    /// The visible letters under a node that are not in a link or a control.
    pub(crate) fn plain_size(&self, node: NodeId) -> u32 {
        self.plain_size_of(self.dom.subtree(node))
    }

    pub(crate) fn plain_size_of(&self, nodes: Range<NodeId>) -> u32 {
        self.letters[nodes.end].1.saturating_sub(self.letters[nodes.start].1)
    }

    pub(crate) fn is(&self, node: NodeId, any: Context) -> bool {
        self.context[node].intersects(any)
    }

    pub(crate) fn is_named(&self, node: NodeId, any: Names) -> bool {
        self.names[node].intersects(any)
    }

    pub(crate) fn holds(&self, outer: NodeId, inner: NodeId) -> bool {
        self.dom.subtree(outer).contains(&inner)
    }

    pub(crate) fn holds_headline(&self, node: NodeId) -> bool {
        self.headline.is_some_and(|headline| self.holds(node, headline))
    }

    /// The names of the node and of its nearest ancestors, as far as they hold at most `max_size` letters.
    pub(crate) fn names_around(&self, node: NodeId, max_size: u32) -> Names {
        let around = self.dom.ancestors(node).take(5).take_while(|&outer| self.size(outer) <= max_size);
        self.names[node] | around.map(|outer| self.names[outer]).collect()
    }

    pub(crate) fn texts_in(&self, nodes: Range<NodeId>) -> &[NodeId] {
        let position = |node: NodeId| self.texts.partition_point(|&text| text < node);
        &self.texts[position(nodes.start)..position(nodes.end.max(nodes.start))]
    }

    /// The visible texts before a node, nearest first.
    pub(crate) fn texts_before(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.texts_in(0..node).iter().rev().copied()
    }

    /// The nearest block-level element around a node.
    pub(crate) fn block_of(&self, node: NodeId) -> NodeId {
        self.dom.ancestors(node).find(|&outer| self.dom.tag(outer).is_block()).unwrap_or(0)
    }

    pub(crate) fn common_ancestor(&self, a: NodeId, b: NodeId) -> NodeId {
        [a].into_iter().chain(self.dom.ancestors(a)).find(|&outer| self.holds(outer, b)).unwrap_or(0)
    }
}

/// Counts by UTF-8 lead bytes, which is much faster than decoding. Most punctuation and symbols count as nothing.
fn count_letters(text: &str) -> u32 {
    let weight = |byte: u8| {
        u8::from(byte.is_ascii_alphanumeric() | (0xC3..=0xE1).contains(&byte))
            + 3 * u8::from((0xE3..=0xED).contains(&byte))
    };
    // The sum of a chunk fits in a byte, so the compiler can use vector instructions.
    let chunks = text.trim_ascii().as_bytes().chunks(64);
    chunks.map(|chunk| u32::from(chunk.iter().fold(0_u8, |sum, &byte| sum.wrapping_add(weight(byte))))).sum()
}

/// Whether an address has the usual form of a user's profile page.
fn is_profile_url(href: &str) -> bool {
    const IS_SEPARATOR: [bool; 256] = byte_set(b"/?&.=-;");
    let href = href.as_bytes();
    let slash = |text: &[u8]| text.iter().position(|&byte| byte == b'/').unwrap_or(text.len());
    let path = match &href[slash(href)..] {
        [b'/', b'/', rest @ ..] => &rest[slash(rest)..],
        _ => href,
    };
    let mut follows_keyword = false;
    for part in path.split(|&byte| IS_SEPARATOR[usize::from(byte)]).take(12) {
        if (follows_keyword && !part.is_empty()) || matches!(part, [b'@' | b'~', ..]) {
            return true;
        }
        follows_keyword = matches!(part, b"u" | b"user" | b"users" | b"uid" | b"username" | b"showuser" | b"usuario")
            || matches!(part, b"member" | b"members" | b"membre" | b"people" | b"author")
            || matches!(part, b"profile" | b"profiles" | b"viewprofile" | b"profil");
    }
    false
}
