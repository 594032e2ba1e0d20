//! Writes what icons say: yes or no, or a placeholder in a cell that has nothing else.

use super::renderer::Renderer;
use super::web::check_icons::{self, Cell};
use super::web::icon_rows;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::media::{self, Image};

/// How far above an icon its list item, cell or control is looked for, and how far into an item its icon.
const SEARCHED_LEVELS: usize = 5;
const SEARCHED_NODES: usize = 8;
const SEARCHED_FOR_TICK: usize = 60;

impl Renderer<'_> {
    /// Writes the yes or no that the node stands for, and returns whether it did.
    pub(super) fn answer(&mut self, node: NodeId) -> bool {
        let dom = self.dom;
        if !self.page.is_web() || self.state.in_code || self.state.heading.is_some() || dom.subtree(node).len() > 24 {
            return false;
        }
        let around = || dom.ancestors(node).take(SEARCHED_LEVELS).map(|outer| dom.tag(outer));
        let is_listed = self.state.in_cell || around().any(|tag| matches!(tag, Tag::Li | Tag::Dd));
        if let Some(rating) = check_icons::rating(self.page, node) {
            self.value(&rating);
            return true;
        }
        let Some(answer) = check_icons::answer(self.page, node, is_listed) else { return self.contrasting_icon(node) };
        let is_picture = |inner: NodeId| {
            dom.tag(inner) == Tag::Img
                && !dom.attr(inner, "src").is_some_and(|src| src.ends_with(".svg"))
                && matches!(media::image(self.page, inner), Image::Content(_))
                && !is_listed
        };
        let mut tags = around().chain(dom.subtree(node).map(|inner| dom.tag(inner)));
        if tags.any(|tag| matches!(tag, Tag::A | Tag::Button | Tag::Label | Tag::Summary | Tag::Input))
            || dom.subtree(node).any(is_picture)
        {
            return false;
        }
        // Outside a list, a cross that is alone and has no tick near it is a button that closes something.
        let mut near = node.saturating_sub(SEARCHED_FOR_TICK)..dom.len().min(node + SEARCHED_FOR_TICK);
        let is_tick = |other: NodeId| check_icons::answer(self.page, other, false).as_deref() == Some("✓");
        let has_text = !dom.tag(node).is_block()
            && dom.subtree(dom.parent(node)).take(SEARCHED_NODES).any(|inner| !dom.text(inner).trim().is_empty());
        if answer == "✗" && !is_listed && !has_text && !near.any(is_tick) {
            return false;
        }
        self.push_answer(&answer);
        true
    }

    /// Writes an icon that differs from those of the rows around it, and returns whether it did.
    fn contrasting_icon(&mut self, node: NodeId) -> bool {
        if self.state.is_flat() {
            return false;
        }
        match icon_rows::by_contrast(self.page, node) {
            Some(Cell::Named(sign)) => self.push_answer(&sign),
            // The item's own class may already have given its sign.
            Some(Cell::Shape(shape)) if self.out.prefix.is_empty() => {
                let placeholder = self.placeholder(shape);
                if self.is_at_item_start() {
                    self.out.prefix.extend([placeholder.as_str(), " "]);
                } else {
                    self.value(&placeholder);
                }
            }
            _ => return false,
        }
        true
    }

    fn placeholder(&mut self, shape: u64) -> String {
        let next = self.out.icon_numbers.len() + 1;
        format!("[icon {}]", self.out.icon_numbers.entry(shape).or_insert(next))
    }

    /// Writes the sign that a list item has by its own class, or that a style sheet draws in any element.
    pub(super) fn own_sign(&mut self, node: NodeId) {
        let is_item = self.dom.tag(node) == Tag::Li && self.page.is_web();
        let sign =
            if is_item { check_icons::own_sign(self.page, node) } else { check_icons::drawn_sign(self.page, node) };
        let inside = || self.dom.subtree(node).skip(1).take(SEARCHED_NODES);
        // An icon or a typed sign inside says more than a tick on the item. A cross on the item cancels a tick inside.
        let has_own = || {
            inside().any(|inner| {
                self.dom.text(inner).contains(['✓', '✔', '✗', '✘', '❌', '✅'])
                    || check_icons::answer(self.page, inner, true).is_some()
            })
        };
        if let Some(sign) = sign.filter(|&sign| self.state.heading.is_none() && (sign == '✗' || !has_own())) {
            self.push_answer(&sign.to_string());
        }
    }

    fn push_answer(&mut self, answer: &str) {
        // An icon and its words for screen readers are one answer.
        if self.out.latest_answer == Some(self.out.inline.pushed_bytes()) {
            return;
        }
        if self.is_at_item_start() && !answer.contains(|c: char| c.is_ascii_punctuation()) {
            self.out.prefix.extend([answer, " "]);
        } else {
            self.value(answer);
        }
        self.out.latest_answer = Some(self.out.inline.pushed_bytes());
    }

    pub(super) fn empty_cell(&mut self, cell: NodeId) {
        match check_icons::in_empty_cell(self.page, cell) {
            Some(Cell::Named(name)) => self.value(&name),
            Some(Cell::Shape(shape)) => {
                let placeholder = self.placeholder(shape);
                self.value(&placeholder);
            }
            None => {}
        }
    }
}
