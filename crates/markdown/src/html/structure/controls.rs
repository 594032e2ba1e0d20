//! Recognises controls that mean nothing away from the page: copy buttons, permalinks and back links.

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::text::{is_invisible, mentions};

/// A control is a small element. A larger one holds content.
const MAX_NODES: usize = 24;
const MAX_LABEL_BYTES: usize = 60;

/// The stems of "copy" and "copied" in the languages that we know.
const COPY_WORDS: &[&str] =
    &["copy", "copi", "kopier", "clipboard", "复制", "複製", "コピー", "복사", "копир", "Копир"];
/// The whole labels that make any button a copy button.
#[rustfmt::skip]
const COPY_LABELS: &[&str] = &[
    "copy", "copy code", "copy item path", "copied", "copied!", "copy to clipboard", "copier", "copiar", "kopieren", "复制", "复制代码",
    "複製", "コピー", "복사", "копировать",
];

/// Whether the element is a button that copies something. Its text must say so, because a class such as `copy-block`
/// or `copy-code` can as well name prose or a coupon.
pub(crate) fn is_copy_button(dom: &Dom, node: NodeId) -> bool {
    if dom.subtree(node).len() > MAX_NODES {
        return false;
    }
    let texts = || {
        let is_text = |&inner: &NodeId| !dom.tag(dom.parent(inner)).is_unrendered();
        dom.subtree(node).filter(is_text).map(|inner| dom.text(inner).trim()).filter(|text| !text.is_empty())
    };
    let is_label = |text: &str| text.len() <= MAX_LABEL_BYTES && COPY_LABELS.contains(&text.to_lowercase().as_str());
    let says_copy = |text: &str| text.len() <= MAX_LABEL_BYTES && mentions(text, COPY_WORDS);
    let is_button =
        dom.tag(node) == Tag::Button || (dom.subtree(node).len() == 2 && dom.attr(node, "onclick").is_some());
    let is_copy_button =
        (is_button && texts().any(is_label)) || (is_named_copy_button(dom, node) && texts().all(says_copy));
    is_copy_button && !dom.subtree(node).any(|inner| matches!(dom.tag(inner), Tag::Pre | Tag::Code))
}

fn is_named_copy_button(dom: &Dom, node: NodeId) -> bool {
    const CONTROLS: &[&str] = &["btn", "button", "code", "clipboard", "icon"];
    // This runs for most elements of a page, so it first looks for a rare pair of letters.
    let class = dom.class(node);
    class.as_bytes().windows(2).any(|pair| matches!(pair, b"py" | b"pb" | b"lj"))
        && dom.classes(node).any(|class| {
            class == "hljs-button"
                || (mentions(class, &["copy", "clipboard"])
                    && (dom.tag(node) == Tag::Button || mentions(class, CONTROLS))
                    && !mentions(class, &["copyright"]))
        })
}

/// Whether the element is a heading's `¶`, a footnote's `↩` or a wiki's `[edit]`.
pub(crate) fn is_anchor_control(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    match dom.tag(node) {
        _ if !page.is_web() => false,
        Tag::A if dom.subtree(node).len() <= 8 && dom.attr(node, "href").is_some_and(|href| href.contains('#')) => {
            let is_sign = |c: char| c.is_whitespace() || is_invisible(c) || "¶#§◆ⓘ🔗↩↵⤴^↑\u{FE0E}\u{FE0F}".contains(c);
            dom.subtree(node).all(|inner| {
                page.is_hidden(inner) || (dom.tag(inner) != Tag::Img && dom.text(inner).chars().all(is_sign))
            }) || (dom.attr(node, "role") == Some("doc-backlink") && !is_label_of_note(dom, node))
        }
        Tag::Span => matches!(dom.class(node), "mw-editsection" | "mw-cite-backlink" | "backrefs" | "viewcode-link"),
        _ => false,
    }
}

/// Whether a back link is also the label by which the text cites a note, such as `[Hale98]`.
pub(crate) fn is_label_of_note(dom: &Dom, link: NodeId) -> bool {
    dom.attr(link, "role") == Some("doc-backlink")
        && dom.ancestors(link).take(2).any(|outer| dom.has_class(outer, "label"))
}

/// Whether the element is a part of a manual that its generator added: a summary that only opens a description, a
/// toolbar, a notebook's `In [1]:`, or the language's name and the line numbers beside a code block.
pub(crate) fn is_generator_control(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    let is_pre = |other: Option<NodeId>| other.is_some_and(|other| dom.tag(other) == Tag::Pre);
    match dom.tag(node) {
        Tag::Summary => dom.has_class(node, "hideme"),
        Tag::Other => dom.name(node) == "rustdoc-toolbar",
        Tag::Span if dom.class(node) == "lang" => {
            dom.class(dom.parent(node)).starts_with("language-") && is_pre(dom.next_element(node))
        }
        Tag::Div if matches!(dom.class(node), "line-numbers" | "line-numbers-wrapper") => {
            is_pre(dom.previous_element(node))
                && dom.subtree(node).all(|inner| dom.text(inner).trim().bytes().all(|byte| byte.is_ascii_digit()))
        }
        Tag::Div if dom.class(node).contains("rompt") && dom.subtree(node).len() <= MAX_NODES => {
            let text = page.text_of(node, 24);
            let number = text.trim_start_matches("In").trim_start_matches("Out").trim_start().strip_prefix('[');
            number
                .and_then(|number| number.strip_suffix("]:"))
                .is_some_and(|number| !number.contains(char::is_alphabetic))
        }
        _ => false,
    }
}
