//! Decides what each element is, and starts its headings and blocks.

use super::inline::{Format, Marks};
use super::renderer::{Exit, Renderer};
use super::selection::Title;
use super::writer::Container;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::{code, controls, table};
use crate::html::visibility::Visibility;

/// A larger heading is one whose end tag is missing.
const MAX_HEADING_NODES: usize = 120;

impl Renderer<'_> {
    /// Starts an element. Returns `None` when it has been written whole, or is left out.
    pub(super) fn enter(&mut self, node: NodeId) -> Option<Exit> {
        let (dom, page) = (self.dom, self.page);
        let tag = dom.tag(node);
        if let Some(label) = self.out.references.get(&node) {
            self.out.inline.push_verbatim(
                &format!("[^{label}]"),
                Format { marks: self.state.format.marks & Marks::DELIMITED, link: 0 },
            );
            return None;
        }
        if self.formula(node) || controls::is_anchor_control(page, node) || self.cents(node) {
            return None;
        }
        if page.is_web()
            && matches!(tag, Tag::Button | Tag::Span | Tag::Div | Tag::A | Tag::Em)
            && controls::is_copy_button(dom, node)
        {
            return None;
        }
        if self.is_moved_label(node) || controls::is_generator_control(page, node) || self.is_footnote_label(node) {
            return None;
        }
        self.tab_label(node);
        // Asciidoctor draws a task's box with an icon font.
        if tag == Tag::I && dom.has_any_class(node, &["fa-check-square-o", "fa-square-o"]) && self.is_at_item_start() {
            let is_task = |outer: NodeId| dom.has_class(outer, "checklist");
            if dom.ancestors(node).take(3).any(is_task) {
                self.task_box(dom.has_class(node, "fa-check-square-o"));
                return None;
            }
        }
        if self.answer(node) || self.entry(node) {
            return None;
        }
        if code::is_code_block(page, node) {
            self.code_block(node);
            return None;
        }
        if !self.state.is_flat()
            && let Some(table) = table::data_table(page, node)
        {
            self.table(node, table);
            return None;
        }
        let is_note_title = self.out.note_title.take_if(|&mut title| title == node).is_some();
        let exit = match self.heading_level(node) {
            _ if is_note_title && !self.state.is_flat() => {
                self.end_block();
                self.state.in_note_title = true;
                self.mark(Marks::STRONG);
                Exit::Block
            }
            Some(level) => self.heading(level),
            None if tag.is_block() => self.block(node),
            None => self.phrase(node)?,
        };
        if let Some((_, link)) = self.out.card_link.take_if(|&mut (target, _)| target == node) {
            self.link(link);
        }
        self.own_sign(node);
        if page.visibility[node].contains(Visibility::STRUCK) {
            self.mark(Marks::STRUCK);
        }
        Some(exit)
    }

    pub(super) fn mark(&mut self, mark: Marks) {
        let is_redundant = mark == Marks::STRONG && self.state.heading.is_some();
        if !self.state.in_code && !is_redundant {
            self.state.format.marks |= mark;
        }
    }

    pub(super) fn is_title(&self, node: NodeId) -> bool {
        matches!(self.selection.title, Title::Hoisted(title) | Title::InPlace(title) if title == node)
    }

    fn heading_level(&self, node: NodeId) -> Option<usize> {
        let dom = self.dom;
        if self.state.is_flat() || self.state.in_note_title || self.state.heading.is_some() {
            return None;
        }
        if self.is_title(node) {
            return Some(1);
        }
        let by_role = || {
            let is_heading = dom.tag(node).is_block() && dom.attr(node, "role") == Some("heading");
            is_heading.then(|| dom.attr(node, "aria-level").and_then(|level| level.parse().ok()).unwrap_or(2))
        };
        let level = dom.tag(node).heading_level().or_else(by_role)?;
        let highest = if self.selection.title == Title::None { 1 } else { 2 };
        (dom.subtree(node).len() <= MAX_HEADING_NODES)
            .then_some(level.max(self.state.outer_level + 1).clamp(highest, 6))
    }

    fn heading(&mut self, level: usize) -> Exit {
        self.end_block();
        self.state.heading = Some(level);
        if self.state.outer_level == 0 {
            self.out.section_level = level;
        }
        self.state.format.marks -= Marks::STRONG;
        Exit::Block
    }

    fn block(&mut self, node: NodeId) -> Exit {
        let tag = self.dom.tag(node);
        if matches!(tag, Tag::Li | Tag::Td | Tag::Th | Tag::Div | Tag::P) && self.out.prefix.is_empty() {
            self.out.latest_answer = None;
        }
        // The row of a layout table reads best as one line.
        let is_short_cell = matches!(tag, Tag::Td | Tag::Th)
            && !self.state.in_card
            && self.dom.subtree(node).len() < 8
            && self.dom.subtree(node).all(|inner| self.dom.text(inner).len() < 80);
        if self.state.heading.is_some() || is_short_cell {
            self.out.inline.space(self.format());
            return Exit::Space;
        }
        self.end_block();
        if self.state.is_flat() {
            return Exit::Block;
        }
        if !self.out.notes.contains_key(&node)
            && let Some(exit) = self.note(node)
        {
            return exit;
        }
        let container = match tag {
            _ if let Some(label) = self.out.notes.get(&node) => Container::Footnote(label.clone()),
            Tag::Blockquote => Container::Quote,
            Tag::Li if self.out.lists.last().is_some_and(|list| list.is_layout) => return Exit::Block,
            Tag::Li => {
                let (item, marker) = self.item(node);
                self.end_prefix();
                self.out.prefix.extend(marker.map(|marker| marker + ". "));
                // Editors keep a task's state on its item.
                if let Some(state @ ("true" | "false")) = self.dom.attr(node, "data-checked") {
                    self.task_box(state == "true");
                }
                item
            }
            Tag::Dd => {
                let term = self.out.term_level.take_if(|&mut (list, _)| list == self.dom.parent(node));
                self.state.outer_level = term.map_or(self.state.outer_level, |(_, level)| level);
                return Exit::Block;
            }
            Tag::Ul | Tag::Ol | Tag::Menu => return self.list(node),
            Tag::Hr => {
                self.out.rule_is_due = !self.out.writer.out.is_empty();
                return Exit::Block;
            }
            // A summary that has a heading is the top of a section, and only the heading is its title.
            Tag::Summary
                if self.dom.subtree(node).take(32).any(|inner| self.dom.tag(inner).heading_level().is_some()) =>
            {
                return Exit::Block;
            }
            Tag::Dt | Tag::Summary | Tag::Legend => {
                self.mark(Marks::STRONG);
                return Exit::Block;
            }
            _ => return Exit::Block,
        };
        self.out.writer.open(container);
        Exit::Container
    }
}
