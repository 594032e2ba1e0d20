//! Keeps the text that `::before` and `::after` draw, where it changes what the page says.
//!
//! A sign or a unit goes into the text of its number, and a tick or a cross becomes a flag. Anything else is a bullet,
//! a quotation mark or another decoration, and is left out.

use super::css::engine::Pseudo;
use super::dom::{Dom, NodeId, Tag};
use super::visibility::{Drawn, Visibility};
use crate::text::{is_currency, is_currency_sign, is_private_use};

/// How many nodes are searched for the number that a sign belongs to.
const SEARCHED_NODES: usize = 12;
const MAX_CHARS: usize = 12;
/// Each sign copies the text that it joins.
const MAX_ADDED_BYTES: usize = 16 << 20;
/// A longer text is a sentence that happens to start or end with a number.
const MAX_NUMBER_BYTES: usize = 48;

pub(super) fn apply(dom: &mut Dom, flags: &mut [Visibility], drawn: &[Drawn]) {
    let mut added = 0;
    // The innermost element's sign stands nearest to the number, so it is added first.
    for Drawn { node, pseudo, text } in drawn.iter().rev() {
        let (node, sign) = (*node, text.trim());
        // Legal texts draw "(a)" with a counter, because a list's own marker has no brackets.
        if let Some(style) = sign.strip_prefix("counter(") {
            if dom.tag(node) == Tag::Li {
                flags[node] |= if style.contains("roman") { Visibility::ROMAN } else { Visibility::LETTERED };
                flags[node].set(Visibility::CAPITALS, style.starts_with("upper"));
            }
            continue;
        }
        if flags[node].contains(Visibility::HIDDEN) || sign.chars().count() > MAX_CHARS || sign.contains(is_private_use)
        {
            continue;
        }
        match sign.trim_end_matches(['\u{FE0E}', '\u{FE0F}']) {
            "" => {}
            "✓" | "✔" | "☑" | "✅" | "🗸" => flags[node] |= Visibility::TICK,
            "✗" | "✘" | "❌" | "☒" => flags[node] |= Visibility::CROSS,
            "×" | "✕" | "✖" if *pseudo == Pseudo::Before && matches!(dom.tag(node), Tag::Li | Tag::Td) => {
                flags[node] |= Visibility::CROSS;
            }
            _ => {
                if let Some((target, joined)) =
                    join(dom, flags, node, *pseudo, text).filter(|_| added < MAX_ADDED_BYTES)
                {
                    added += joined.len();
                    dom.replace_text(target, &joined);
                }
            }
        }
    }
}

/// The text node of the number that `drawn` belongs to, and its new text.
fn join(dom: &Dom, flags: &[Visibility], node: NodeId, pseudo: Pseudo, drawn: &str) -> Option<(NodeId, String)> {
    let has_text = |&inner: &NodeId| !flags[inner].contains(Visibility::HIDDEN) && !dom.text(inner).trim().is_empty();
    let own = match pseudo {
        Pseudo::Before => dom.subtree(node).take(SEARCHED_NODES).find(has_text),
        _ => dom.subtree(node).rev().take(SEARCHED_NODES).find(has_text),
    };
    let siblings = dom.subtree(dom.parent(node));
    let previous = (siblings.start..node).rev().take(SEARCHED_NODES).find(has_text);
    let is_digit = |c: char| c.is_ascii_digit();
    let follows_number = previous.is_some_and(|previous| dom.text(previous).trim_end().ends_with(is_digit));
    let sign = drawn.trim();
    let is_money = is_currency(sign) || sign.contains(is_currency_sign);
    let prefixed = |target: NodeId| {
        let text = dom.text(target);
        let number = text.trim_start();
        let is_short = number.trim_end().len() <= MAX_NUMBER_BYTES;
        let belongs = match sign {
            _ if is_money => true,
            // A dash is a bullet in a list item, before words, or with a space after it.
            "-" | "−" | "–" | "+" => {
                let is_amount = number.split(|c: char| !c.is_alphabetic()).all(|word| word.len() <= 3);
                dom.tag(node) != Tag::Li
                    && is_short
                    && is_amount
                    && (sign == "−" || !drawn.ends_with(char::is_whitespace))
            }
            "<" | ">" | "(" => dom.tag(node) != Tag::Li && is_short,
            "." | "," => follows_number,
            _ => matches!(sign, "±" | "≤" | "≥" | "~" | "≈"),
        };
        (belongs
            && text.len() <= 4096
            && number.trim_start_matches(is_currency_sign).trim_start_matches('-').starts_with(is_digit))
        .then(|| (target, format!("{}{drawn}{number}", &text[..text.len() - number.len()])))
    };
    let suffixed = |target: NodeId| {
        let text = dom.text(target);
        let number = text.trim_end();
        let is_unit = sign.contains(|c: char| c.is_alphabetic() || matches!(c, '%' | '‰' | '°' | '℃' | '℉' | '×'));
        // Words after a text that merely ends in a digit, such as `u8` or "Page 2", are a control's label and not a unit.
        let is_only_number = number.trim_start().len() <= MAX_NUMBER_BYTES
            && dom.subtree(node).len() <= SEARCHED_NODES
            && number.split(|c: char| !c.is_alphabetic()).all(|word| word.is_empty() || is_currency(word));
        let belongs =
            is_money || matches!(sign, "%" | "‰" | "°") || (is_only_number && (is_unit || matches!(sign, "+" | ")")));
        (belongs && text.len() <= 4096 && number.trim_end_matches(is_currency_sign).trim_end().ends_with(is_digit))
            .then(|| (target, format!("{number}{drawn}{}", &text[number.len()..])))
    };
    match (own, pseudo) {
        (Some(own), Pseudo::Before) => prefixed(own),
        (Some(own), _) => suffixed(own),
        // An empty inline element draws the sign of the number beside it.
        (None, _) if dom.tag(node).is_block() || dom.subtree(node).len() > SEARCHED_NODES => None,
        (None, _) => {
            let next = (dom.end(node)..siblings.end).take(SEARCHED_NODES).find(has_text);
            previous.and_then(suffixed).or_else(|| next.and_then(prefixed))
        }
    }
}
