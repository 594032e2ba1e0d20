//! Finds the `+` and `-` of a diff, which forges draw from attributes and classes.

use crate::html::dom::{Dom, NodeId};
use crate::text::has_word;

/// The sign that an attribute of the element gives.
pub(super) fn drawn_sign(dom: &Dom, node: NodeId) -> Option<char> {
    let is_marker = |name: &str| name.starts_with("data-") && name.ends_with("marker");
    dom.attrs(node).find(|&(name, _)| is_marker(name)).and_then(|(_, value)| sign(value))
}

pub(super) fn sign(text: &str) -> Option<char> {
    match text.trim() {
        "+" => Some('+'),
        "-" | "−" => Some('-'),
        _ => None,
    }
}

/// The sign that the class of a line or a cell names.
pub(super) fn named_sign(dom: &Dom, node: NodeId) -> Option<char> {
    let class = dom.class(node);
    if has_word(class, &["add", "added", "addition", "addedline", "ins", "inserted"]) {
        Some('+')
    } else if has_word(class, &["del", "deleted", "deletion", "deletedline", "remove", "removed"]) {
        Some('-')
    } else if has_word(class, &["line"]) && dom.has_any_class(node, &["new", "old"]) {
        Some(if dom.has_class(node, "new") { '+' } else { '-' })
    } else {
        None
    }
}

/// Joins the lines of a block. If any has a sign, it is a diff, and each line starts with its sign or a space.
pub(super) fn join<'a>(lines: impl Iterator<Item = (Option<char>, &'a str)> + Clone) -> String {
    // This is also true when no line has a sign.
    let signs_are_text = lines.clone().all(|(sign, line)| sign.is_none_or(|sign| line.starts_with(sign)));
    let mut code = String::new();
    for (sign, line) in lines {
        if !signs_are_text && !line.starts_with("@@") {
            code.extend(sign.or((!line.is_empty()).then_some(' ')));
        }
        code.extend([line, "\n"]);
    }
    code
}
