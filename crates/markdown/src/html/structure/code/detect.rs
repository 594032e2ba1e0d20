//! Decides which elements are code blocks.

use super::gutters::{self, SEARCHED_NODES, is_named_gutter, is_only_numbers};
use super::language;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::html::visibility::Visibility;
use crate::text::{has_word, mentions};

/// The classes of the element that holds a code editor's lines.
pub(super) const EDITOR_LINES: &[&str] = &["cm-content", "CodeMirror-code", "view-lines", "ace_text-layer"];
const EDITORS: &[&str] = &["cm-editor", "CodeMirror", "monaco-editor", "ace_editor"];
const CODE_WORDS: &[&str] = &["code", "lines", "line", "blob", "source"];

pub(crate) fn is_code_block(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    match dom.tag(node) {
        tag if tag.is_preformatted() => true,
        _ if !page.is_web() => false,
        Tag::Table => code_rows(page, node).take(2).any(|row| is_numbered_row(dom, row)),
        Tag::Code => {
            let is_alone = || dom.children(dom.parent(node)).take(4).all(|other| other == node || dom.is_blank(other));
            (page.visibility[node].intersects(Visibility::KEEPS_LINES | Visibility::BLOCK) || is_alone())
                && has_several_lines(dom, node)
        }
        Tag::Div => {
            let is_named = |class: &str| EDITOR_LINES.contains(&class) || matches!(class, "w3-code" | "enlighter");
            dom.classes(node)
                .any(|class| is_named(class) || (EDITORS.contains(&class) && editor_lines(dom, node).is_some()))
                || is_doxygen_listing(dom, node)
                || is_styled_as_code(page, node)
                || has_numbered_lines(page, node)
        }
        Tag::Ol => is_list_of_lines(dom, node),
        Tag::Textarea => is_text_to_read(page, node),
        _ => false,
    }
}

pub(super) fn editor_lines(dom: &Dom, editor: NodeId) -> Option<NodeId> {
    dom.subtree(editor).take(4096).find(|&inner| dom.has_any_class(inner, EDITOR_LINES))
}

fn is_doxygen_listing(dom: &Dom, node: NodeId) -> bool {
    dom.class(node) == "fragment" && dom.subtree(node).take(6).any(|inner| dom.class(inner) == "line")
}

fn has_several_lines(dom: &Dom, node: NodeId) -> bool {
    let mut inside = dom.subtree(node).skip(1).take(16 * SEARCHED_NODES);
    inside.any(|inner| matches!(dom.tag(inner), Tag::Br | Tag::Div) || dom.text(inner).trim_ascii().contains('\n'))
}

/// Whether the element has no paragraph, heading or other block that code would not have.
fn has_only_lines(dom: &Dom, node: NodeId) -> bool {
    let mut inside = dom.subtree(node).skip(1).take(16 * SEARCHED_NODES).map(|inner| dom.tag(inner));
    inside.all(|tag| matches!(tag, Tag::Div | Tag::Li) || !(tag.is_block() || matches!(tag, Tag::Svg | Tag::Img)))
}

/// The rows of a table, without those that only have headings.
pub(super) fn code_rows(page: &Page, table: NodeId) -> impl Iterator<Item = NodeId> {
    let dom = &page.dom;
    let rows =
        dom.child_elements(table).filter(|&part| dom.tag(part) == Tag::Tbody).flat_map(|body| dom.child_elements(body));
    rows.filter(|&row| !page.is_hidden(row) && dom.child_elements(row).any(|cell| dom.tag(cell) == Tag::Td))
}

/// Whether a row starts with line numbers or a diff's marker, and ends with code.
fn is_numbered_row(dom: &Dom, row: NodeId) -> bool {
    let Some(first) = dom.child_elements(row).next() else { return false };
    let Some(last) = dom.next_elements(first).take(8).last() else { return false };
    let has_pre = |cell: NodeId| dom.subtree(cell).take(SEARCHED_NODES).any(|node| dom.tag(node) == Tag::Pre);
    dom.has_class(first, "diff-marker")
        || (is_only_numbers(dom, first)
            && if is_named_gutter(dom, first) {
                has_pre(last) || mentions(dom.class(last), &["code", "line"])
            } else {
                dom.next_element(first) == Some(last) && has_pre(first) && has_pre(last)
            })
}

/// Whether a `div` stands in for a `pre`: by its style, or by its name together with a language.
fn is_styled_as_code(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    let flags = page.visibility[node];
    let keeps_lines = flags.contains(Visibility::KEEPS_LINES);
    let is_code = if dom.class(node).contains("code") && has_word(dom.class(node), &["code", "codeblock"]) {
        let has_own_text =
            || dom.children(node).take(8).any(|child| dom.tag(child) == Tag::Text && !dom.is_blank(child));
        (keeps_lines && has_several_lines(dom, node)) || (language::declared(dom, node).is_some() && has_own_text())
    } else {
        (keeps_lines && flags.contains(Visibility::MONOSPACE) && has_several_lines(dom, node))
            || (dom.class(node).starts_with("mermaid") && dom.has_class(node, "mermaid"))
    };
    is_code && has_only_lines(dom, node)
}

/// Whether a `div` has a column of line numbers beside its code, or rows that each start with their number.
fn has_numbered_lines(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    // This runs for every `div`, and few start with a number.
    let first_text = dom.subtree(node).take(8).map(|inner| dom.text(inner).trim_ascii()).find(|text| !text.is_empty());
    if first_text.is_some_and(|text| !text.starts_with(|c: char| c.is_ascii_digit()))
        && !dom.subtree(node).take(6).any(|inner| gutters::drawn_number(dom, inner).is_some())
    {
        return false;
    }
    let gutter_of = |outer: NodeId| {
        let gutter = dom.child_elements(outer).next()?;
        let code = dom.next_elements(gutter).take(4).last().filter(|_| is_named_gutter(dom, gutter))?;
        let is_code = has_word(dom.class(code), CODE_WORDS)
            || page.visibility[code].contains(Visibility::KEEPS_LINES)
            || dom.subtree(code).take(4).any(|inner| matches!(dom.tag(inner), Tag::Pre | Tag::Code));
        (is_code && is_only_numbers(dom, gutter)).then_some(gutter)
    };
    let numbers: Vec<u32> = match gutter_of(node) {
        Some(gutter) => gutters::numbers(dom, gutter).take(2).collect(),
        None => {
            let gutters = dom.child_elements(node).take(8).filter_map(gutter_of);
            gutters.filter_map(|gutter| gutters::numbers(dom, gutter).next()).take(2).collect()
        }
    };
    matches!(numbers[..], [first, second] if second.checked_sub(first) == Some(1))
}

/// Forums and old highlighters number the lines with an ordered list.
fn is_list_of_lines(dom: &Dom, list: NodeId) -> bool {
    #[rustfmt::skip]
    const BOXES: &[&str] = &[
        "blockcode", "codeblock", "code-block", "codebox", "dp-highlighter", "geshi", "prettyprint", "linenums", "sourcecode",
    ];
    let has_code_beside = |outer: NodeId| (outer..list).take(64).any(|before| dom.tag(before) == Tag::Pre);
    let mut around = [list].into_iter().chain(dom.ancestors(list).take(2));
    around.any(|outer| dom.has_any_class(outer, BOXES) && !has_code_beside(outer)) && has_only_lines(dom, list)
}

/// Pages also keep templates and data in text areas, and a forge lays one over its file view to make it selectable.
fn is_text_to_read(page: &Page, textarea: NodeId) -> bool {
    let dom = &page.dom;
    let text = dom.raw_text(textarea).trim_ascii();
    let is_data = text.starts_with(['<', '{', '[']) && dom.attr(textarea, "readonly").is_none();
    let is_listing = |other: NodeId| dom.tag(other) == Tag::Div && is_code_block(page, other);
    let mut beside = dom.previous_element(textarea).into_iter().chain(dom.next_element(textarea));
    !text.is_empty() && !is_data && !beside.any(|other| dom.subtree(other).take(3).any(is_listing))
}
