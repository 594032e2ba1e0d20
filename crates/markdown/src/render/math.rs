//! Writes formulas as TeX between dollar signs.

use crate::html::structure::math::Formula;
use crate::text::squeeze;

const MAX_BYTES: usize = 16 * 1024;

/// One line between dollar signs. A renderer without mathematics reads it as Markdown, so whatever could open a
/// tag, a link or code there is spaced or spelled out, which makes no difference to TeX.
pub(super) fn markdown(formula: &Formula, in_cell: bool) -> String {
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
