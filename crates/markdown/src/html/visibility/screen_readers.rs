//! Finds the text for screen readers that says what the page otherwise only draws.

use super::flags::Visibility;
use crate::html::dom::{Dom, NodeId, Tag};

/// Shops draw a price in pieces, hide those from screen readers, and put the plain price beside them.
/// The plain one is kept, but only when its digits are the ones that are drawn and it says little else.
pub(super) fn prefer_plain_numbers(dom: &Dom, flags: &mut [Visibility]) {
    const MAX_NODES: usize = 24;
    const MAX_LETTERS: usize = 16;
    let number = |node: NodeId| {
        let text = (dom.subtree(node).len() <= MAX_NODES).then(|| dom.text_content(node))?;
        let digits: String = text.chars().filter(char::is_ascii_digit).collect();
        (!digits.is_empty() && text.chars().filter(|c| c.is_alphabetic()).count() <= MAX_LETTERS).then_some(digits)
    };
    for drawn in 0..dom.len() {
        if flags[drawn] & (Visibility::ARIA_HIDDEN | Visibility::HIDDEN) != Visibility::ARIA_HIDDEN {
            continue;
        }
        let Some(digits) = number(drawn) else { continue };
        let is_same_number = |&plain: &NodeId| {
            !flags[plain].contains(Visibility::ARIA_HIDDEN)
                && !dom.tag(plain).is_unrendered()
                && number(plain).as_ref() == Some(&digits)
        };
        if let Some(plain) = dom.previous_element(drawn).into_iter().chain(dom.next_element(drawn)).find(is_same_number)
        {
            let struck = flags[drawn] & Visibility::STRUCK;
            flags[dom.subtree(drawn)].fill(Visibility::HIDDEN);
            flags[plain] = (flags[plain] - Visibility::HIDDEN) | struck;
            for node in dom.subtree(plain).skip(1) {
                let is_hidden = dom.tag(node).is_unrendered() || flags[dom.parent(node)].contains(Visibility::HIDDEN);
                flags[node].set(Visibility::HIDDEN, is_hidden);
            }
        }
    }
}

/// Shows the short column headings that are only for screen readers. Without them, values have no names.
pub(super) fn show_column_headings(dom: &Dom, flags: &mut [Visibility]) {
    const MAX_BYTES: usize = 40;
    const MAX_NODES: usize = 200;
    for node in 0..dom.len() {
        let is_heading = matches!(dom.tag(node), Tag::Th | Tag::Thead)
            && flags[node].contains(Visibility::HIDDEN | Visibility::SCREEN_READER_ONLY)
            && dom.subtree(node).len() <= MAX_NODES;
        let is_plain = |inner: NodeId| {
            dom.text(inner).trim_ascii().len() <= MAX_BYTES
                && !dom.tag(inner).is_unrendered()
                && (inner == node || !dom.attrs(inner).any(|(name, _)| name.ends_with("hidden")))
        };
        if is_heading && dom.subtree(node).all(is_plain) {
            flags[dom.subtree(node)].fill(Visibility::empty());
        }
    }
}
