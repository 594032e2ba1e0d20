//! Writes the structures of documentation: API entries, notes and tabs.

use super::inline::{Format, Marks};
use super::renderer::{Exit, Renderer};
use super::writer::Container;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::entries::{self, Kind};
use crate::html::structure::notes::{self, Opening};
use crate::html::tabs;
use crate::text::squeeze;

/// A note inside this many others is written as plain blocks.
const MAX_NOTE_DEPTH: u8 = 4;
const MAX_LABEL_BYTES: usize = 200;
/// A longer signature follows its heading as a code block, and the heading has only its start.
const MAX_HEADING_BYTES: usize = 1000;

const CODE: Format = Format { marks: Marks::CODE, link: 0 };
const STRONG: Format = Format { marks: Marks::STRONG, link: 0 };

impl Renderer<'_> {
    /// Writes the node if it is an entry's signature or name, and returns whether it was.
    pub(super) fn entry(&mut self, node: NodeId) -> bool {
        let (page, dom) = (self.page, self.dom);
        if self.state.heading.is_some() || self.is_title(node) {
            return false;
        }
        let own_kind = entries::signature_kind(page, node);
        if own_kind.is_none()
            && let Some(level) = dom.tag(node).heading_level().filter(|_| dom.subtree(node).len() <= 32)
            && let Some((signature, kind)) =
                entries::signature_after(page, node).filter(|&(next, _)| self.is_wanted(next))
        {
            let name = entries::read(page, node, Kind::Heading).code;
            let is_name = !name.trim_start_matches("func ").contains(' ') || dom.has_class(node, "tsd-anchor-link");
            let has_name = || entries::read(page, signature, kind).code.contains(name.trim_end_matches("()"));
            if is_name && kind == Kind::Block {
                self.signature(node, Kind::Heading);
                return true;
            } else if is_name && has_name() {
                // The signature takes the place of a heading that only repeats its name.
                self.out.replaced_heading = Some((node, level));
                return true;
            }
        }
        own_kind.inspect(|&kind| self.signature(node, kind)).is_some()
    }

    fn signature(&mut self, node: NodeId, kind: Kind) {
        let signature = entries::read(self.page, node, kind);
        let code = &signature.code;
        if kind == Kind::Block || self.state.is_flat() {
            self.code(node, code, "");
        } else {
            let replaced = self.out.replaced_heading.take();
            let below_section = self.out.section_level.max(self.state.outer_level).max(1) + 1;
            let own = signature.level.or(replaced.map(|(_, level)| level)).filter(|&level| level > 1);
            let level = own.unwrap_or(below_section).max(self.state.outer_level + 1).min(6);
            self.end_block();
            self.note_source(replaced.map_or(node, |(heading, _)| heading)..node);
            self.text_block(self.dom.end(node) - 1, &squeeze(code, MAX_HEADING_BYTES), CODE, Some(level));
            self.out.inline_nodes = None;
            if code.len() > MAX_HEADING_BYTES {
                self.code(self.dom.end(node) - 1, code, "");
            }
            if self.dom.tag(node) == Tag::Dt {
                self.out.term_level = Some((self.dom.parent(node), level));
            }
        }
        for remark in signature.remarks {
            let text = self.page.text_of(remark, MAX_LABEL_BYTES);
            let is_version = self.dom.has_class(remark, "since") && text.starts_with(|c: char| c.is_ascii_digit());
            let text = if is_version { format!("Since {text}") } else { text };
            self.text_block(self.dom.end(node) - 1, text.trim_matches([' ', '—']), Format::default(), None);
        }
    }

    /// Opens a blockquote if the node is a note or a warning.
    pub(super) fn note(&mut self, node: NodeId) -> Option<Exit> {
        if self.state.note_depth == MAX_NOTE_DEPTH {
            return None;
        }
        let opening = notes::opening(self.page, node).filter(|_| self.has_content(node))?;
        self.state.note_depth += 1;
        self.out.writer.open(Container::Quote);
        match opening {
            Opening::Title(title) => self.out.note_title = Some(title),
            Opening::Kind(kind) => self.text_block(node, kind, STRONG, None),
            Opening::Text => {}
        }
        Some(Exit::Container)
    }

    /// Writes a tab's label if the node is its panel.
    pub(super) fn tab_label(&mut self, panel: NodeId) {
        let (page, dom) = (self.page, self.dom);
        let Some(&label) = page.tabs.labels.get(&panel).filter(|_| self.state.heading.is_none()) else { return };
        let text = match page.text_of(label, MAX_LABEL_BYTES) {
            _ if label == panel => squeeze(tabs::own_title(dom, panel).unwrap_or(""), MAX_LABEL_BYTES),
            // On a narrow screen the tab bar gives way to a menu.
            text if text.is_empty() && page.is_hidden(label) => squeeze(&dom.text_content(label), MAX_LABEL_BYTES),
            text => text,
        };
        let first =
            dom.subtree(panel).take(16).find(|&inner| !page.is_hidden(inner) && !dom.text(inner).trim().is_empty());
        let is_repeated = first.is_some_and(|first| {
            dom.text(first).trim() == text
                && self.is_wanted(first)
                && dom.ancestors(first).take(2).any(|outer| dom.tag(outer).heading_level().is_some())
        });
        // The dots under a carousel are tabs too, with numbers for labels.
        let is_dot = text.len() <= 2
            && text.bytes().all(|byte| byte.is_ascii_digit())
            && dom.subtree(panel).take(16).any(|inner| dom.tag(inner) == Tag::Img);
        if !is_repeated && !is_dot && self.has_content(panel) {
            self.text_block(panel, &text, STRONG, None);
        }
    }

    /// Whether the node is a tab's label, which is written before its panel and not where it stands.
    pub(super) fn is_moved_label(&self, node: NodeId) -> bool {
        self.page.tabs.panels.get(&node).is_some_and(|&panel| self.has_content(panel))
    }

    fn has_content(&self, node: NodeId) -> bool {
        let dom = self.dom;
        dom.subtree(node).take(4096).any(|inner| {
            self.is_wanted(inner)
                && !self.page.is_hidden(inner)
                && (dom.tag(inner) == Tag::Img || !dom.text(inner).trim().is_empty())
        })
    }

    /// Whether the node is the label at the start of a footnote, which the footnote's own `[^1]:` replaces.
    pub(super) fn is_footnote_label(&self, node: NodeId) -> bool {
        let dom = self.dom;
        if self.out.notes.is_empty()
            || !self.out.inline.is_empty()
            || !matches!(dom.tag(node), Tag::A | Tag::Span | Tag::Sup)
        {
            return false;
        }
        let Some(label) = dom.ancestors(node).take(2).find_map(|outer| self.out.notes.get(&outer)) else {
            return false;
        };
        self.page.text_of(node, 16).trim_matches(['[', ']', '.', ' ']).eq_ignore_ascii_case(label)
    }
}
