//! Decides what two runs of digits mean when only markup is between them.
//!
//! They may be one number that an editor cut in two, an amount and its cents, or two numbers that a style sheet sets
//! apart. A wrong guess changes the number.

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::html::visibility::Visibility;
use crate::text::{is_currency, mentions};

/// How many nodes between two texts, and how many elements around each, are looked at.
const SEARCHED_NODES: usize = 12;

/// Whether `node` holds the cents of the amount that `before` ends with, as in `$39<sup>99</sup>`.
pub(crate) fn is_cents(page: &Page, node: NodeId, before: &str) -> bool {
    let dom = &page.dom;
    if !page.is_web() || !could_be_cents(dom, node, before) {
        return false;
    }
    let is_money = || {
        let lead = last_bytes(before).trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, ',' | '.' | ' '));
        let rest = (dom.end(node)..dom.len()).take(3).map(|next| dom.text(next).trim()).find(|text| !text.is_empty());
        let is_gap = |c: char| c.is_whitespace() || c.is_ascii_digit() || matches!(c, '.' | ',' | '/');
        let last = lead.char_indices().next_back().map(|(at, _)| &lead[at..]);
        [last, lead.rsplit(is_gap).next(), rest.and_then(|rest| rest.split(is_gap).next())]
            .into_iter()
            .flatten()
            .any(is_currency)
    };
    let is_raised = matches!(dom.tag(node), Tag::Sup | Tag::Small)
        || page.visibility[node].contains(Visibility::RAISED)
        || mentions(dom.attr(node, "style").unwrap_or(""), &["vertical-align"])
        || mentions(dom.class(node), &["dec", "frac", "minor", "align-top"]);
    mentions(dom.class(node), &["cents", "fraction", "decimal"]) || (is_raised && is_money())
}

/// Whether `node` holds two digits, and `before` ends with a whole number.
pub(crate) fn could_be_cents(dom: &Dom, node: NodeId, before: &str) -> bool {
    let amount = before.strip_suffix(['.', ',']).unwrap_or(before);
    if !amount.ends_with(|c: char| c.is_ascii_digit()) || dom.subtree(node).len() > 3 {
        return false;
    }
    let text = dom.text_content(node);
    let digits = text.trim().trim_start_matches(['.', ',']);
    digits.len() == 2
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && !amount.bytes().nth_back(2).is_some_and(|byte| matches!(byte, b'.' | b','))
        && !dom.subtree(node).any(|inner| dom.tag(inner) == Tag::A)
}

fn last_bytes(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(24))..]
}

/// The decimal separator that an amount such as `1.299` or `1,299` implies.
pub(crate) fn decimal_separator(before: &str, cents: &str) -> &'static str {
    match before.as_bytes() {
        _ if cents.trim_start().starts_with(['.', ',']) => "",
        [.., b'.' | b','] => "",
        [.., b'0'..=b'9', b'.', _, _, _] => ",",
        _ => ".",
    }
}

/// Whether the digits that end one text node and those that start a later one are two numbers.
pub(crate) fn are_two(page: &Page, left: NodeId, right: NodeId) -> bool {
    let dom = &page.dom;
    let is_icon = |node: NodeId| {
        dom.end(node) <= right
            && !page.is_hidden(node)
            && (matches!(dom.tag(node), Tag::Img | Tag::Svg | Tag::Input) || !dom.class(node).is_empty())
    };
    if (left + 1..right).take(SEARCHED_NODES).any(is_icon) {
        return true;
    }
    let closed = || dom.ancestors(left).take(SEARCHED_NODES).take_while(|&outer| dom.end(outer) <= right);
    let opened = || dom.ancestors(right).take(SEARCHED_NODES).take_while(|&outer| outer > left);
    let address = |node: NodeId| dom.attr(node, "href");
    if closed().chain(opened()).any(|node| matches!(dom.tag(node), Tag::Del | Tag::S | Tag::Strike | Tag::Time))
        || closed().find_map(address).zip(opened().find_map(address)).is_some_and(|(one, other)| one != other)
    {
        return true;
    }
    // Editors number their classes, as in `c1` and `c4`, and a search marks part of a number.
    let role = |node: NodeId| {
        let class = dom.classes(node).next()?.trim_end_matches(|c: char| c.is_ascii_digit());
        Some(class).filter(|class| dom.name(node) != "mark" && !class.contains("highlight"))
    };
    let (before, after) = (closed().find_map(role), opened().find_map(role));
    if before != after {
        return true;
    }
    // Adjacent elements of one kind are usually the separate fields of a template. They are one number inside a
    // paragraph, where an editor split the text, and when each holds one digit of a counter.
    let (Some(first), Some(second)) = (closed().last(), opened().last()) else { return false };
    let holder = dom.ancestors(right).take(SEARCHED_NODES).map(|outer| dom.tag(outer)).find(|tag| tag.is_block());
    let is_field = |node: NodeId| matches!(dom.tag(node), Tag::Span | Tag::Other) && dom.attr(node, "style").is_none();
    matches!(holder, Some(Tag::Div | Tag::Li))
        && is_field(first)
        && is_field(second)
        && dom.text(left).trim_ascii().len() > 1
}
