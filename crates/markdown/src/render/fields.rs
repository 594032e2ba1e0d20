//! Writes what form fields show: their values, the selected option, and the boxes of a task list.

use super::renderer::Renderer;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::text::{has_word, mentions, squeeze};

const MAX_VALUE_BYTES: usize = 2000;
/// A longer list is of countries or years, and its other options are only counted.
const MAX_OTHER_OPTIONS: usize = 30;

impl Renderer<'_> {
    pub(super) fn input(&mut self, node: NodeId) {
        let dom = self.dom;
        let kind = dom.attr(node, "type").unwrap_or("").trim().to_ascii_lowercase();
        let is_checked = dom.attr(node, "checked").is_some();
        let has_label = || {
            dom.tag(dom.parent(node)) == Tag::Label
                || dom
                    .next_element(node)
                    .is_some_and(|next| dom.tag(next) == Tag::Label && !self.page.tabs.panels.contains_key(&next))
        };
        match kind.as_str() {
            "checkbox" if self.is_at_item_start() => self.task_box(is_checked),
            "checkbox" if self.state.in_cell => self.value(if is_checked { "☑" } else { "☐" }),
            "checkbox" | "radio" if is_checked && (self.state.in_cell || has_label()) => self.value("☑"),
            // Without a mark of its own, a choice would run into the one before it.
            "radio" if has_label() => {
                self.value(if dom.attr(node, "disabled").is_some() { "☐ (disabled)" } else { "☐" })
            }
            "checkbox" | "radio" | "password" | "hidden" | "submit" | "reset" | "button" | "image" | "file"
            | "range" | "color" => {}
            _ if is_secret(dom, node) => {}
            // A box for sharing a post holds the post's own URL.
            _ if dom.ancestors(node).take(4).any(|outer| {
                mentions(dom.class(outer), &["share"])
                    || dom.attr(outer, "id").is_some_and(|id| mentions(id, &["share"]))
            }) => {}
            _ => self.value(&squeeze(dom.attr(node, "value").unwrap_or(""), MAX_VALUE_BYTES)),
        }
    }

    /// A theme hides a task's checkbox, and draws a box of its own. A hidden checkbox that opens a menu is not a task.
    pub(super) fn hidden_input(&mut self, node: NodeId) {
        let dom = self.dom;
        let is_task = || {
            dom.attr(node, "disabled").is_some()
                || dom.ancestors(node).take(3).any(|outer| mentions(dom.class(outer), &["task"]))
        };
        if dom.attr(node, "type") == Some("checkbox") && self.is_at_item_start() && is_task() {
            self.task_box(dom.attr(node, "checked").is_some());
        }
    }

    pub(super) fn task_box(&mut self, is_checked: bool) {
        self.out.prefix = if is_checked { "[x] " } else { "[ ] " }.to_owned();
    }

    pub(super) fn select(&mut self, node: NodeId) {
        let dom = self.dom;
        let options = dom.subtree(node).filter(|&inner| dom.tag(inner) == Tag::Option && !self.page.is_hidden(inner));
        let (selected, others): (Vec<NodeId>, Vec<NodeId>) =
            options.partition(|&option| dom.attr(option, "selected").is_some());
        let text = |option: NodeId| {
            let text = self.page.text_of(option, MAX_VALUE_BYTES);
            // A prompt such as "Choose a size" is disabled too.
            let is_prompt = dom.attr(option, "value") == Some("") || dom.attr(option, "selected").is_some();
            let is_disabled = dom.attr(option, "disabled").is_some() && !is_prompt;
            if is_disabled && text.contains(char::is_alphanumeric) { text + " (disabled)" } else { text }
        };
        let joined = |options: &[NodeId]| {
            let texts = options.iter().map(|&option| text(option)).filter(|text| !text.is_empty());
            texts.collect::<Vec<_>>().join(" / ")
        };
        let (chosen, rest) = (joined(&selected), joined(&others));
        self.value(&match () {
            () if chosen.is_empty() => rest,
            () if rest.is_empty() || self.state.in_cell => chosen,
            () if others.len() > MAX_OTHER_OPTIONS => format!("{chosen} ({} other options)", others.len()),
            () => format!("{chosen} (other options: {rest})"),
        });
    }

    /// Writes a word that stands apart from the text around it.
    pub(super) fn value(&mut self, text: &str) {
        if !text.is_empty() {
            self.out.inline.space(self.format());
            self.out.inline.push_text(text, self.format());
            self.out.inline.space(self.format());
        }
    }
}

/// Whether a text field holds a password. A "show password" button makes it a text field, and a style can mask one.
fn is_secret(dom: &Dom, input: NodeId) -> bool {
    let names_secret = |name: &str| {
        mentions(name, &["passw", "pwd", "passcode", "passphrase"]) || has_word(name, &["pass", "cvv", "cvc", "csc"])
    };
    ["name", "id", "autocomplete"].iter().filter_map(|name| dom.attr(input, name)).any(names_secret)
        || dom.attr(input, "style").is_some_and(|style| mentions(style, &["text-security"]))
}
