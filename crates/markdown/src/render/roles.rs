//! Writes the nodes to which the selection gives a [`Role`].

use super::escape::Place;
use super::inline::Format;
use super::renderer::{Exit, MAX_BYTES, Renderer};
use super::selection::Role;
use super::writer::Container;
use crate::html::dom::{NodeId, Tag};

/// The id of the list that all cards belong to. No element has it.
const CARDS: usize = usize::MAX;
const POST_LEVEL: usize = 2;

impl Renderer<'_> {
    /// Returns `None` when the node has been written whole.
    pub(super) fn enter_role(&mut self, node: NodeId, role: &Role) -> Option<Exit> {
        self.tab_label(node);
        match role {
            Role::Table(rows) => {
                self.name_value_table(node, rows);
                return None;
            }
            &Role::Link(link) => {
                let exit = self.plain(node);
                self.link(link);
                return exit;
            }
            Role::Quote if !self.state.is_flat() => {
                self.end_block();
                self.out.writer.open(Container::Quote);
                return Some(Exit::Container);
            }
            Role::Card | Role::CardUntil(_) if !self.state.is_flat() => return self.card(node),
            Role::Post { heading } if !self.state.is_flat() => {
                self.end_block();
                self.out.rule_is_due = false;
                self.text_block(node, heading, Format::default(), Some(POST_LEVEL));
                self.state.heading = None;
                self.state.outer_level = POST_LEVEL;
            }
            _ => {}
        }
        self.plain(node)
    }

    fn plain(&mut self, node: NodeId) -> Option<Exit> {
        match self.dom.tag(node) {
            Tag::Text => {
                self.text(node);
                Some(Exit::Nothing)
            }
            Tag::A => Some(Exit::Nothing),
            tag if tag.is_block() => {
                self.end_block();
                Some(Exit::Block)
            }
            _ => self.phrase(node),
        }
    }

    fn card(&mut self, node: NodeId) -> Option<Exit> {
        let dom = self.dom;
        self.end_block();
        self.out.rule_is_due = false;
        self.out.writer.open(Container::Item { list: CARDS, number: None });
        self.state.heading = None;
        self.state.in_card = true;
        match dom.tag(node) {
            Tag::Text => self.text(node),
            Tag::A => {
                let shown = || dom.subtree(node).filter(|&inner| self.is_wanted(inner) && !self.page.is_hidden(inner));
                let heading = shown().find(|&inner| dom.tag(inner).heading_level().is_some());
                let text = shown().find(|&inner| !dom.text(inner).trim().is_empty());
                let block = |text| dom.ancestors(text).find(|&outer| outer == node || dom.tag(outer).is_block());
                match heading.or(text.and_then(block)).filter(|&target| target != node) {
                    Some(target) => self.out.card_link = Some((target, node)),
                    None => self.link(node),
                }
            }
            _ => {}
        }
        Some(Exit::Card)
    }

    fn name_value_table(&mut self, node: NodeId, rows: &[(String, String)]) {
        self.end_block();
        if self.state.is_flat() {
            for (name, value) in rows {
                self.out.inline.push_text(&format!("{name}: {value}"), self.format());
                self.end_block();
            }
        } else if !rows.is_empty() {
            let mut table = String::from("|  |  |\n| --- | --- |");
            for (name, value) in rows {
                table.push_str("\n|");
                for text in [name, value] {
                    table.push(' ');
                    self.out.inline.push_text(text, Format::default());
                    self.out.inline.finish(&mut table, Place::Cell, &[], MAX_BYTES);
                    table.push_str(" |");
                }
            }
            self.write(&table, false, self.dom.subtree(node));
        }
    }
}
