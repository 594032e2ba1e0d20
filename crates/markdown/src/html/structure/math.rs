//! Finds formulas, and reads their TeX from whichever copy a typesetter left in the page.

use super::mathml;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::text::mentions;

pub(crate) struct Formula {
    /// Empty for a typeset copy whose source follows it.
    pub(crate) tex: String,
    pub(crate) is_display: bool,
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

pub(crate) fn formula(dom: &Dom, node: NodeId) -> Option<Formula> {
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
