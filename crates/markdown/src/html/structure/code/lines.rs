//! Reads the text under an element as lines of code.

use super::gutters::{is_named_gutter, is_only_numbers};
use super::{diff, language};
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::html::structure::controls::is_copy_button;
use crate::html::visibility::Visibility;
use crate::text::{is_invisible, mentions};

/// Further annotations of one block are dropped.
const MAX_ANNOTATIONS: usize = 100;

/// A numbered marker that an author put on a line, to explain it outside the code.
pub(crate) struct Annotation {
    /// Counted from 1.
    pub(crate) line: usize,
    pub(crate) number: u32,
    /// The explanation, where a script has moved it into the code.
    pub(crate) text: Option<NodeId>,
}

pub(super) fn read(page: &Page, root: NodeId, annotations: &mut Vec<Annotation>) -> String {
    let dom = &page.dom;
    let line_holder = holder_of_inline_lines(page, root);
    let mut code = String::new();
    // The end of each open line element, and the code's length when it opened.
    let mut open: Vec<(NodeId, usize)> = Vec::new();
    // The offsets of the lines that a diff adds or removes.
    let mut signs: Vec<(usize, char)> = Vec::new();
    // An element ended the line, so a line feed right after it is the same break.
    let mut just_ended = false;
    let mut node = root + 1;
    while node < dom.end(root) {
        while let Some((_, length)) = open.pop_if(|&mut (end, _)| end <= node) {
            if code.len() == length || !code.ends_with('\n') {
                code.push('\n');
                just_ended = true;
            }
        }
        let tag = dom.tag(node);
        if tag.is_element() && page.is_web() {
            if let Some((number, text)) = annotation(dom, node) {
                code.truncate(code.trim_end_matches(' ').len());
                if annotations.len() < MAX_ANNOTATIONS && number > 0 {
                    annotations.push(Annotation { line: code.matches('\n').count() + 1, number, text });
                }
                node = dom.end(node);
                continue;
            }
            if is_decoration(dom, node) {
                node = dom.end(node);
                continue;
            }
        }
        if page.is_hidden(node) {
            node = dom.end(node);
            continue;
        }
        match tag {
            Tag::Text if is_markup_indent(dom, node) => {}
            Tag::Text => {
                let text = dom.text(node);
                push_code_text(&mut code, text.strip_prefix('\n').filter(|_| just_ended).unwrap_or(text));
                just_ended = false;
            }
            // Prism fills an empty line with a line feed, to give it height.
            Tag::Br if open.last().is_some_and(|&(_, length)| code.get(length..) == Some("\n")) => {}
            Tag::Br => {
                code.push('\n');
                just_ended = true;
            }
            Tag::Td | Tag::Tbody => {}
            _ if tag.is_block() || is_line(dom, node) || Some(dom.parent(node)) == line_holder => {
                if !code.is_empty() && !code.ends_with('\n') && open.is_empty() {
                    code.push('\n');
                }
                signs.extend(diff::named_sign(dom, node).map(|sign| (code.len(), sign)));
                open.push((dom.end(node), code.len()));
                just_ended = false;
            }
            Tag::Code if !code.is_empty() && is_alternative(dom, node) => {
                code.truncate(code.trim_end().len());
                code.push_str("\n\n");
            }
            _ => {}
        }
        node += 1;
    }
    if signs.is_empty() {
        return code;
    }
    let signed = code.split_terminator('\n').scan(0, |offset, line| {
        let sign = signs.binary_search_by_key(offset, |&(start, _)| start).ok().map(|index| signs[index].1);
        *offset += line.len() + 1;
        Some((sign, line))
    });
    diff::join(signed)
}

/// The element whose inline children are one line each, in a block that has no line feeds at all.
fn holder_of_inline_lines(page: &Page, root: NodeId) -> Option<NodeId> {
    let dom = &page.dom;
    let only_child = dom.children(root).next().filter(|&child| dom.end(child) == dom.end(root));
    let holder = only_child.filter(|&child| dom.tag(child) == Tag::Code).unwrap_or(root);
    let is_line = |child: NodeId| dom.tag(child) == Tag::Code || page.visibility[child].contains(Visibility::BLOCK);
    let has_lines = dom.tag(root) == Tag::Pre
        && dom.children(holder).all(is_line)
        && !dom.subtree(root).any(|inner| dom.text(inner).contains('\n'));
    has_lines.then_some(holder)
}

/// Whether a `code` element is another version of the one before it, such as CommonJS after an ES module.
fn is_alternative(dom: &Dom, node: NodeId) -> bool {
    dom.previous_sibling(node).is_some_and(|left| dom.tag(left) == Tag::Code && dom.class(left) != dom.class(node))
        && dom.tag(dom.parent(node)) == Tag::Pre
        && language::declared(dom, node).is_some()
}

fn is_line(dom: &Dom, node: NodeId) -> bool {
    dom.has_any_class(node, &["line", "code-line", "token-line", "cm-line", "ec-line", "code-block__line", "cline"])
        || dom.attr(node, "data-line").is_some()
}

/// Whether white space only indents the markup, beside a block or around the one element in a cell.
fn is_markup_indent(dom: &Dom, text: NodeId) -> bool {
    let siblings = || dom.previous_sibling(text).into_iter().chain(dom.next_sibling(text));
    dom.is_blank(text)
        && match dom.tag(dom.parent(text)) {
            Tag::Pre | Tag::Code | Tag::Span => false,
            Tag::Td if siblings().count() == 1 && dom.text(text).contains('\n') => true,
            _ => siblings().any(|sibling| dom.tag(sibling).is_block()),
        }
}

/// Whether an element inside a code block is not code: a line number, a button, or a hint that shows on hover.
fn is_decoration(dom: &Dom, node: NodeId) -> bool {
    #[rustfmt::skip]
    const HINTS: &[&str] = &[
        "popup", "tooltiptext", "tooltip-content", "tooltip-text", "popover-content", "__popper", "twoslash-meta-line",
        "twoslash-error-line", "twoslash-completion-list",
    ];
    let tag = dom.tag(node);
    let is_first_cell = tag == Tag::Td && dom.previous_element(node).is_none() && dom.next_element(node).is_some();
    let is_unselectable = || {
        dom.attr(node, "style").is_some_and(|style| style.contains("user-select"))
            || dom.attr(node, "aria-hidden") == Some("true")
    };
    let may_be_gutter = is_first_cell
        || ((is_named_gutter(dom, node) || is_unselectable())
            && !matches!(tag, Tag::Code | Tag::Pre)
            && !is_line(dom, node));
    matches!(tag, Tag::Button | Tag::Select | Tag::Textarea)
        || (may_be_gutter && is_only_numbers(dom, node))
        || dom.attr(node, "role") == Some("tooltip")
        || matches!(dom.class(node), "ttc" | "language-id")
        || (dom.class(node).len() >= 7
            && (is_copy_button(dom, node)
                || dom.has_class(node, "toolbar")
                || (tag == Tag::A && dom.raw_text(node) == "ⓘ")
                || mentions(dom.class(node), HINTS)))
}

/// The number of an annotation's marker, and its explanation if that is inside. The number is 0 for a second copy.
fn annotation(dom: &Dom, node: NodeId) -> Option<(u32, Option<NodeId>)> {
    let number = |text: &str| text.trim().trim_matches(['(', ')']).parse().ok();
    let text = dom.raw_text(node);
    if dom.has_class(node, "md-annotation") {
        let id = dom.subtree(node).rev().take(8).find_map(|inner| dom.attr(inner, "data-md-annotation-id"));
        Some((id.and_then(number).unwrap_or(1), dom.child_elements(node).next()))
    } else if dom.has_any_class(node, &["conum", "co", "code-annotation-anchor"]) {
        let own = dom.attr(node, "data-value").unwrap_or(text);
        // `co` is also a highlighter's class for comments.
        Some((number(own)?, None))
    } else if dom.tag(node) == Tag::B && dom.previous_sibling(node).is_some_and(|icon| dom.has_class(icon, "conum")) {
        Some((0, None))
    } else {
        // The exclamation mark in `# (1)!` says that the whole comment is only a marker.
        let comment = text.trim_end().trim_end_matches(['*', '/', '-', '>', ' ']).strip_suffix(")!")?;
        let (opener, digits) = comment.split_once('(').filter(|_| dom.subtree(node).len() == 2)?;
        let is_opener = !opener.is_empty() && opener.chars().all(|c| "#/*-<!;%' ".contains(c));
        Some((digits.parse().ok().filter(|_| is_opener)?, None))
    }
}

fn push_code_text(code: &mut String, text: &str) {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return code.push_str(text);
    }
    let visible = text.replace("\r\n", "\n");
    code.extend(visible.chars().filter(|&c| !is_invisible(c)).map(|c| match c {
        '\u{A0}' => ' ',
        '\r' => '\n',
        _ => c,
    }));
}
