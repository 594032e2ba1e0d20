//! Reads a whole code block, in whichever layout it has.

use super::detect::{code_rows, editor_lines};
use super::gutters::{SEARCHED_NODES, is_named_gutter, is_only_numbers};
use super::lines::{self, Annotation};
use super::{diff, language};
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::text::has_word;

pub(crate) struct Listing {
    /// The lines, without blank ones at either end.
    pub(crate) code: String,
    /// What follows the opening fence.
    pub(crate) info: String,
    /// The heading cell or caption that names the file.
    pub(crate) title: Option<NodeId>,
    pub(crate) annotations: Vec<Annotation>,
}

pub(crate) fn read(page: &Page, root: NodeId) -> Listing {
    let dom = &page.dom;
    let mut annotations = Vec::new();
    let mut info = language::info_string(dom, root);
    let mut code = match dom.tag(root) {
        Tag::Table => {
            let rows = table_lines(page, root, &mut annotations);
            if rows.iter().any(|(sign, _)| sign.is_some()) {
                info = "diff".to_owned();
            }
            diff::join(rows.iter().map(|(sign, line)| (*sign, line.as_str())))
        }
        Tag::Div => {
            let holder = editor_lines(dom, root).unwrap_or(root);
            let shown = positioned_lines(page, holder).unwrap_or_else(|| lines::read(page, holder, &mut annotations));
            whole_source(dom, root, &shown).unwrap_or(shown)
        }
        _ => lines::read(page, root, &mut annotations),
    };
    if info.is_empty() && language::is_mermaid(&code) {
        info = "mermaid".to_owned();
    }
    code.truncate(code.trim_end().len());
    let blank = code.len() - code.trim_start().len();
    let start = code[..blank].rfind('\n').map_or(0, |newline| newline + 1);
    let dropped_lines = code[..start].matches('\n').count();
    annotations
        .iter_mut()
        .for_each(|annotation| annotation.line = annotation.line.saturating_sub(dropped_lines).max(1));
    let is_title = |&node: &NodeId| {
        !page.is_hidden(node)
            && matches!(dom.tag(node), Tag::Th | Tag::Caption)
            && dom.next_element(node).is_none_or(|next| dom.tag(next) == Tag::Tbody)
    };
    let first =
        dom.subtree(root).take(SEARCHED_NODES).find(|&node| matches!(dom.tag(node), Tag::Th | Tag::Td | Tag::Caption));
    Listing {
        code: code.split_off(start),
        info,
        title: first.filter(is_title).filter(|_| dom.tag(root) == Tag::Table),
        annotations,
    }
}

/// The code of each row, with its sign. A diff that is shown side by side gives both sides of a changed row.
fn table_lines(page: &Page, table: NodeId, annotations: &mut Vec<Annotation>) -> Vec<(Option<char>, String)> {
    let dom = &page.dom;
    let mut out: Vec<(Option<char>, String)> = Vec::new();
    for row in code_rows(page, table) {
        let (start, mut sign) = (out.len(), None);
        let mut cells = dom.child_elements(row).filter(|&cell| !page.is_hidden(cell)).enumerate().peekable();
        while let Some((index, cell)) = cells.next() {
            let is_last = cells.peek().is_none();
            let class = dom.class(cell);
            sign = dom.subtree(cell).take(SEARCHED_NODES).find_map(|inner| diff::drawn_sign(dom, inner)).or(sign);
            if has_word(class, &["marker"]) && !has_word(class, &["code"]) {
                sign = sign.or(diff::sign(dom.raw_text(cell)));
                continue;
            }
            let is_gutter = is_named_gutter(dom, cell) || (index == 0 && !is_last && !has_word(class, &["code"]));
            let is_filler = has_word(class, &["escape", "empty"]);
            if is_filler || (is_gutter && is_only_numbers(dom, cell)) {
                continue;
            }
            let mut line = lines::read(page, cell, annotations);
            line.truncate(line.trim_end_matches('\n').len());
            // A row of a diff in two columns has the same class on both sides, so it counts only for a single one.
            let of_row = || diff::named_sign(dom, row).filter(|_| is_last && out.len() == start);
            let sign = sign.take().or_else(|| diff::named_sign(dom, cell)).or_else(of_row);
            let is_second_copy =
                sign.is_none() && out.get(start).is_some_and(|(_, left)| *left == line || line.is_empty());
            if !is_second_copy && (sign.is_some() || is_last || !line.is_empty()) {
                out.push((sign, line));
            }
        }
    }
    out
}

/// The lines of an editor that places each by its `top` offset, and reuses them in any order as the reader scrolls.
fn positioned_lines(page: &Page, holder: NodeId) -> Option<String> {
    let dom = &page.dom;
    let top = |line: NodeId| {
        let offset = dom.attr(line, "style")?.split(';').find_map(|part| part.trim().strip_prefix("top:"))?;
        Some((offset.trim().strip_suffix("px")?.parse::<f32>().ok()?, line))
    };
    let mut placed: Vec<_> = dom.child_elements(holder).map(top).collect::<Option<_>>()?;
    placed.sort_by(|one, other| one.0.total_cmp(&other.0));
    let text = |&(_, line): &(f32, NodeId)| lines::read(page, line, &mut Vec::new()).trim_end_matches('\n').to_owned();
    (!placed.is_empty()).then(|| placed.iter().map(text).collect::<Vec<_>>().join("\n"))
}

/// Editors and file views draw only the lines on screen, and may keep the whole text in a text area nearby.
fn whole_source(dom: &Dom, root: NodeId, shown: &str) -> Option<String> {
    let around = [root].into_iter().chain(dom.ancestors(root).take(3));
    let mut beside = around.flat_map(|node| dom.previous_element(node).into_iter().chain(dom.next_element(node)));
    let source = dom.raw_text(beside.find(|&node| dom.tag(node) == Tag::Textarea)?);
    let shown = shown.trim();
    (!shown.is_empty() && source.trim().len() > shown.len() && source.contains(shown))
        .then(|| source.replace(crate::text::is_invisible, ""))
}
