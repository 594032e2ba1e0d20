//! Recognises controls that mean nothing away from the page: copy buttons, permalinks and back links.

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::text::{is_invisible, mentions};

pub(crate) fn is_copy_button(dom: &Dom, node: NodeId) -> bool {
    let says_copy = |text: &str| {
        let text = text.trim_ascii().to_lowercase();
        matches!(text.as_str(), "copy" | "copy code" | "copied" | "copied!" | "copy to clipboard" | "复制" | "复制代码")
    };
    let names =
        ["copy-b", "copybtn", "copybutton", "copy_b", "btn-copy", "copy-code", "clipboard", "code-copy", "hljs-button"];
    dom.subtree(node).len() <= 24
        && !dom.subtree(node).any(|inner| matches!(dom.tag(inner), Tag::Pre | Tag::Code))
        && (mentions(dom.class(node), &names)
            || (dom.tag(node) == Tag::Button && dom.subtree(node).any(|inner| says_copy(dom.text(inner)))))
}

/// A heading's `¶`, a footnote's `↩` and a wiki's `[edit]`, which mean nothing away from the page.
pub(crate) fn is_anchor_control(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    match dom.tag(node) {
        Tag::A if dom.subtree(node).len() <= 8 && dom.attr(node, "href").is_some_and(|href| href.contains('#')) => {
            let is_sign = |c: char| c.is_whitespace() || is_invisible(c) || "¶#§🔗↩↵⤴^↑\u{FE0E}\u{FE0F}".contains(c);
            dom.subtree(node).all(|inner| {
                page.is_hidden(inner) || (dom.tag(inner) != Tag::Img && dom.text(inner).chars().all(is_sign))
            }) || dom.attr(node, "role") == Some("doc-backlink")
        }
        Tag::Span => matches!(dom.class(node), "mw-editsection" | "mw-cite-backlink"),
        _ => false,
    }
}
