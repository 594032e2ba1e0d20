//! Finds the text for screen readers that says what the page otherwise only draws.

use super::flags::Visibility;
use crate::html::dom::{Dom, NodeId};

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
