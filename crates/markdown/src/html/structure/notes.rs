//! Finds the boxes that set a note or a warning apart from the text around it.

use crate::html::dom::{NodeId, Tag};
use crate::html::page::Page;
use crate::text::{has_word, mentions};

/// A larger box is a section of the page.
const MAX_NODES: usize = 2000;

/// The classes that make an element a note, whose kind is then a word in any of its classes.
#[rustfmt::skip]
const BOXES: &[&str] = &[
    "admonition", "admonitionblock", "theme-admonition", "markdown-alert", "custom-block", "notecard", "starlight-aside",
    "book-hint", "nextra-callout", "deprecation-block", "awsdocs-note", "confluence-information-macro",
];
/// These also name other things, so they make a note only together with a kind.
const BOXES_WITH_KIND: &[&str] = &["callout", "alert", "notice", "notices", "hint", "aside"];
/// The kinds that make a note as a class of their own.
const BARE_KINDS: &[&str] = &["note", "tip", "warning", "caution", "important", "danger", "attention"];
#[rustfmt::skip]
const KINDS: &[(&str, &str)] = &[
    ("danger", "Danger"), ("error", "Error"), ("warning", "Warning"), ("warn", "Warning"), ("caution", "Caution"),
    ("attention", "Attention"), ("important", "Important"), ("deprecated", "Deprecated"), ("deprecation", "Deprecated"),
    ("bug", "Bug"), ("failure", "Failure"), ("tip", "Tip"), ("example", "Example"), ("seealso", "See also"),
    ("info", "Info"), ("note", "Note"), ("success", "Note"), ("question", "Question"), ("abstract", "Summary"),
];

pub(crate) enum Opening {
    /// This element is the note's title.
    Title(NodeId),
    /// The note has no title, and is of this kind.
    Kind(&'static str),
    /// Its first words already say what it is.
    Text,
}

/// How a note opens, or `None` if the element is not a note.
pub(crate) fn opening(page: &Page, node: NodeId) -> Option<Opening> {
    let dom = &page.dom;
    let (tag, class) = (dom.tag(node), dom.class(node));
    let may_be_box =
        matches!(tag, Tag::Div | Tag::Aside | Tag::Section | Tag::Details | Tag::Blockquote | Tag::P | Tag::Dl);
    if !may_be_box || class.is_empty() || !page.is_web() || dom.subtree(node).len() > MAX_NODES {
        return None;
    }
    let kind = || {
        let declared = dom.attr(node, "data-callout").or(dom.attr(node, "data-callout-type")).unwrap_or("");
        KINDS.iter().find(|&&(word, _)| has_word(class, &[word]) || declared == word).map(|&(_, kind)| kind)
    };
    let is_note = dom.classes(node).any(|own| {
        BOXES.contains(&own)
            || (BOXES_WITH_KIND.contains(&own) && kind().is_some())
            || (own == "alert" && dom.child_elements(node).take(2).any(|child| dom.has_class(child, "alert-heading")))
            || (BARE_KINDS.iter().any(|kind| kind.eq_ignore_ascii_case(own)) && dom.classes(node).count() <= 3)
            || (tag == Tag::Dl && matches!(own, "deprecated" | "bug"))
            || (tag == Tag::Details && KINDS.iter().any(|&(word, _)| word == own && word != "deprecated"))
    });
    if !is_note || dom.subtree(node).any(|inner| dom.tag(inner) == Tag::H1) {
        return None;
    }
    let kind = kind().unwrap_or("Note");
    let first =
        dom.subtree(node).find(|&inner| !page.is_hidden(inner) && dom.text(inner).contains(char::is_alphanumeric))?;
    let around = || dom.ancestors(first).take_while(|&outer| outer > node);
    let is_title = |&outer: &NodeId| {
        (matches!(dom.tag(outer), Tag::Summary | Tag::Dt)
            || dom.tag(outer).heading_level().is_some()
            || mentions(dom.class(outer), &["title", "heading", "header", "label"]))
            && dom.subtree(outer).len() <= 32
    };
    let text = dom.text(first).trim();
    let names_kind =
        KINDS.iter().any(|(word, _)| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
            || text.split_once([':', '：']).is_some_and(|(label, _)| label.chars().count() <= 12);
    Some(match around().filter(is_title).last() {
        Some(title) => Opening::Title(title),
        None if names_kind || around().any(|outer| matches!(dom.tag(outer), Tag::B | Tag::Strong)) => Opening::Text,
        None => Opening::Kind(kind),
    })
}
