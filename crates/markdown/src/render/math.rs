//! Mathematics as TeX, from whichever copy of a formula a typesetter left in the page.

use std::ops::Range;

use super::mathml;
use crate::html::Page;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::text::{mentions, squeeze};

const MAX_BYTES: usize = 16 * 1024;

pub(super) struct Formula {
    /// Empty for a typeset copy whose source follows it.
    pub(super) tex: String,
    pub(super) is_display: bool,
}

/// A cheap test that every formula passes.
pub(crate) fn may_be_formula(dom: &Dom, node: NodeId) -> bool {
    match dom.tag(node) {
        Tag::Math => true,
        Tag::Script => dom.attr(node, "type").is_some_and(|kind| kind.starts_with("math/tex")),
        Tag::Other => dom.name(node) == "mjx-container",
        Tag::Img => {
            dom.classes(node).any(|class| matches!(class, "tex" | "latex" | "math" | "mathcode" | "ztext-math"))
        }
        Tag::Span | Tag::Div => dom.classes(node).any(|class| {
            matches!(class, "katex" | "katex-display" | "mwe-math-element" | "ztext-math")
                || class.starts_with("MathJax")
        }),
        _ => false,
    }
}

pub(super) fn formula(dom: &Dom, node: NodeId) -> Option<Formula> {
    if !may_be_formula(dom, node) {
        return None;
    }
    let is_source = |&node: &NodeId| dom.tag(node) == Tag::Script && may_be_formula(dom, node);
    let mut following = std::iter::successors(dom.next_element(node), |&next| dom.next_element(next)).take(2);
    if dom.class(node).contains("MathJax") && following.any(|next| is_source(&next)) {
        return Some(Formula { tex: String::new(), is_display: false });
    }
    // KaTeX puts the MathML before the glyphs, and MathJax after them.
    let parts = dom.child_elements(node).take(4).flat_map(|part| dom.subtree(part).take(6));
    let math = [node].into_iter().chain(parts).find(|&inner| dom.tag(inner) == Tag::Math);
    let inside = || math.map_or(node..node + 1, |math| dom.subtree(math));
    let is_annotation = |&inner: &NodeId| {
        dom.name(inner) == "annotation"
            && dom.attr(inner, "encoding").is_some_and(|encoding| mentions(encoding, &["tex"]))
    };
    let tex = ["data-tex", "data-latex", "alt"]
        .into_iter()
        .find_map(|name| dom.attr(node, name))
        .or_else(|| inside().find(|inner| is_annotation(inner) || is_source(inner)).map(|source| dom.raw_text(source)))
        .or_else(|| dom.attr(math?, "alttext"))
        .map(str::to_owned)
        .or_else(|| math.map(|math| mathml::to_tex(dom, math)))?;
    let is_display = dom.attr(math.unwrap_or(node), "display").is_some_and(|mode| mode == "block" || mode == "true")
        || mentions(dom.class(node), &["display"])
        || dom.attr(node, "type").is_some_and(|kind| kind.contains("mode=display"));
    let tex = tex.trim();
    let tex = tex.strip_prefix("{\\displaystyle").and_then(|rest| rest.strip_suffix('}')).unwrap_or(tex);
    Some(Formula { tex: tex.to_owned(), is_display })
}

impl Formula {
    /// One line between dollar signs. A renderer without mathematics reads it as Markdown, so whatever could open a
    /// tag, a link or code there is spaced or spelled out, which TeX takes no notice of.
    pub(super) fn markdown(&self, in_cell: bool) -> String {
        let uncommented: Vec<&str> = self.tex.lines().map(without_comment).collect();
        let tex = squeeze(&uncommented.join(" "), MAX_BYTES);
        let fence = if self.is_display { "$$" } else { "$" };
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
}

fn without_comment(line: &str) -> &str {
    let comment =
        line.match_indices('%').find(|&(at, _)| !line[..at].ends_with(|c: char| c == '\\' || c.is_ascii_digit()));
    comment.map_or(line, |(at, _)| &line[..at])
}

/// Whether the page loads a typesetter, which makes its dollar signs and `\(` delimiters.
pub(super) fn has_typesetter(page: &Page) -> bool {
    let dom = &page.dom;
    dom.all(Tag::Script).any(|script| {
        let start = dom.raw_text(script);
        mentions(dom.attr(script, "src").unwrap_or(&start[..start.floor_char_boundary(200)]), &["mathjax", "katex"])
    })
}

/// The first formula typed into text, with its delimiters' range. Without a typesetter it must hold a TeX command.
pub(super) fn find_typed(text: &str, has_typesetter: impl Fn() -> bool) -> Option<(Range<usize>, Formula)> {
    // Each search for a closing delimiter may read far, so only the first few openings are tried.
    memchr::memchr2_iter(b'$', b'\\', text.as_bytes()).take(16).find_map(|start| {
        let rest = &text[start..];
        let rest = &rest[..rest.floor_char_boundary(2048)];
        let (open, close) = [("$$", "$$"), ("\\[", "\\]"), ("\\(", "\\)"), ("$", "$")]
            .into_iter()
            .find(|pair| rest.starts_with(pair.0))?;
        let (tex, after) = rest[open.len()..].split_once(close)?;
        let has_command =
            tex.as_bytes().windows(3).any(|w| w[0] == b'\\' && w[1].is_ascii_lowercase() && w[2].is_ascii_lowercase());
        let is_formula = match open {
            "$" => {
                tex.trim() == tex
                    && !after.starts_with(|c: char| c.is_ascii_digit())
                    && tex.contains(['\\', '_', '^'])
                    && has_typesetter()
            }
            _ => has_command || has_typesetter(),
        };
        let formula = Formula { tex: tex.to_owned(), is_display: matches!(open, "$$" | "\\[") };
        (is_formula && !tex.trim().is_empty()).then(|| (start..start + open.len() + tex.len() + close.len(), formula))
    })
}
