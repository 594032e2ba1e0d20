//! Writes formulas as TeX between dollar signs.

use super::renderer::Renderer;
use crate::html::dom::NodeId;
use crate::html::structure::math::{self, Formula};
use crate::text::squeeze;

const MAX_BYTES: usize = 16 * 1024;

impl Renderer<'_> {
    /// Whether the node was a formula.
    pub(super) fn formula(&mut self, node: NodeId) -> bool {
        let Some(formula) = math::formula(self.dom, node) else { return false };
        let stands_alone = formula.is_display && self.state.heading.is_none();
        if stands_alone {
            self.end_block();
        }
        self.push_formula(&formula);
        if stands_alone && !self.out.inline.is_empty() {
            self.note_source(self.dom.subtree(node));
            self.end_block();
        }
        true
    }

    pub(super) fn push_formula(&mut self, formula: &Formula) {
        let markdown = markdown(formula, self.state.in_cell);
        if !markdown.is_empty() {
            self.out.inline.push_verbatim(&markdown, self.format());
        }
    }
}

/// One line between dollar signs. A renderer without mathematics reads it as Markdown, so whatever could open a
/// tag, a link or code there is spaced or spelled out, which makes no difference to TeX.
fn markdown(formula: &Formula, in_cell: bool) -> String {
    let uncommented: Vec<&str> = formula.tex.lines().map(without_comment).collect();
    let tex = squeeze(&uncommented.join(" "), MAX_BYTES);
    let fence = if formula.is_display { "$$" } else { "$" };
    let mut out = String::from(fence);
    let mut chars = tex.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or('$');
        match c {
            '\\' if next == '|' && in_cell => {
                chars.next();
                out.push_str("\\Vert ");
            }
            '|' if in_cell => out.push_str("\\vert "),
            '<' if next != ' ' => out.push_str("< "),
            ']' if next == '(' => out.push_str("] "),
            '`' => out.push('\''),
            '$' if !out.ends_with('\\') => out.push_str("\\$"),
            _ => out.push(c),
        }
    }
    if out.ends_with([' ', '\\']) {
        out.push_str("{}");
    }
    if tex.is_empty() { tex } else { out + fence }
}

fn without_comment(line: &str) -> &str {
    let comment =
        line.match_indices('%').find(|&(at, _)| !line[..at].ends_with(|c: char| c == '\\' || c.is_ascii_digit()));
    comment.map_or(line, |(at, _)| &line[..at])
}
