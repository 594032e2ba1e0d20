//! Recognises line numbers.

use crate::html::dom::{Dom, NodeId};
use crate::text::mentions;

/// How many nodes are searched to classify an element.
pub(super) const SEARCHED_NODES: usize = 24;

pub(super) fn is_named_gutter(dom: &Dom, node: NodeId) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "lineno", "linenum", "line-num", "lines-num", "line_num", "line-no", "line-index", "gutter", "blob-num", "ln-num",
        "numbering", "-nums", "select-none",
    ];
    dom.has_any_class(node, &["ln", "lnt", "gl", "lnr"])
        || (dom.class(node).len() > 4 && mentions(dom.class(node), WORDS))
}

pub(super) fn is_only_numbers(dom: &Dom, node: NodeId) -> bool {
    let is_numeric = |text: &str| {
        text.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || matches!(c, '.' | ':' | '|' | '…'))
    };
    dom.subtree(node).take(16 * SEARCHED_NODES).all(|inner| is_numeric(dom.text(inner)))
}

/// The first line numbers in an element, whether they are text or drawn from an attribute.
pub(super) fn numbers(dom: &Dom, node: NodeId) -> impl Iterator<Item = u32> {
    let written = dom.subtree(node).take(SEARCHED_NODES).flat_map(|inner| {
        let is_drawn = dom.subtree(inner).len() == 1;
        drawn_number(dom, inner).filter(|_| is_drawn).unwrap_or(dom.text(inner)).split_ascii_whitespace()
    });
    written.map_while(|number| number.parse().ok())
}

/// The line number that a style sheet draws from an attribute.
pub(super) fn drawn_number(dom: &Dom, node: NodeId) -> Option<&str> {
    dom.attr(node, "data-line-number").or(dom.attr(node, "data-linenumber"))
}
