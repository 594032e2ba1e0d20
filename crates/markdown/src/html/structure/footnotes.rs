//! Pairs footnote references with their notes.

use foldhash::{HashMap, HashSet};

use crate::html::dom::{NodeId, Tag};
use crate::html::page::Page;
use crate::text::mentions;

/// A larger target is a section of the page, not a note.
const MAX_NOTE_NODES: usize = 400;

/// Each reference (a link) with its note, in the order of the references.
pub(crate) fn pairs(page: &Page) -> Vec<(NodeId, NodeId)> {
    let dom = &page.dom;
    let references: Vec<(NodeId, &str)> = dom
        .all(Tag::A)
        .filter(|&link| !page.is_hidden(link) && dom.subtree(link).len() <= 10)
        .filter_map(|link| Some((link, dom.attr(link, "href")?.split_once('#')?.1)))
        .filter(|&(link, _)| is_reference(page, link))
        .collect();
    if references.is_empty() {
        return Vec::new();
    }
    let mut targets: HashMap<&str, NodeId> = HashMap::default();
    for node in (0..dom.len()).rev().filter(|&node| !page.is_hidden(node)) {
        let name = dom.attr(node, "id").or_else(|| dom.attr(node, "name").filter(|_| dom.tag(node) == Tag::A));
        targets.extend(name.map(|name| (name, node)));
    }
    let note = |reference: NodeId, id: &str| {
        let target = *targets.get(id)?;
        // An anchor at the start of a paragraph stands for the paragraph.
        let is_first = |node: NodeId| {
            (dom.parent(node) + 1..node)
                .take(4)
                .all(|before| dom.tag(before) == Tag::Text && dom.text(before).trim().is_empty())
        };
        let mut around = [target].into_iter().chain(dom.ancestors(target)).take(3);
        let note = around.find(|&node| dom.tag(node).is_block() || !is_first(node))?;
        let is_note = matches!(dom.tag(note), Tag::Li | Tag::P | Tag::Div | Tag::Aside)
            && dom.subtree(note).len() <= MAX_NOTE_NODES;
        (is_note && note > reference).then_some((reference, note))
    };
    let mut pairs: Vec<_> = references.into_iter().filter_map(|(reference, id)| note(reference, id)).collect();
    // References with different labels may all link to the top of a list of notes, which is not one note.
    let mut labels: HashMap<NodeId, HashSet<String>> = HashMap::default();
    for &(reference, note) in &pairs {
        labels.entry(note).or_default().insert(label(page, reference));
    }
    pairs.retain(|(_, note)| labels[note].len() == 1);
    pairs
}

fn is_reference(page: &Page, link: NodeId) -> bool {
    let dom = &page.dom;
    let is_raised = dom.tag(dom.parent(link)) == Tag::Sup || dom.subtree(link).any(|inner| dom.tag(inner) == Tag::Sup);
    let is_named = dom.attr(link, "role") == Some("doc-noteref") || mentions(dom.class(link), &["footnote", "noteref"]);
    (is_raised || is_named) && !label(page, link).is_empty()
}

/// The reference's own number or letter, so that a reader can match it with the page.
pub(crate) fn label(page: &Page, reference: NodeId) -> String {
    let text = page.text_of(reference, 24);
    let label: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
    match label.len() {
        0 if text.contains(['*', '†', '‡']) => "note".to_owned(),
        1..=8 => label.to_ascii_lowercase(),
        _ => String::new(),
    }
}
