//! Maps the ids of a page's elements to the Markdown that they became.

use std::ops::Range;

use foldhash::HashSet;

use crate::document::Anchor;
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::entries;

/// Further anchors, and longer ids, are ignored.
const MAX_ANCHORS: usize = 20_000;
const MAX_ID_BYTES: usize = 256;

/// A block of Markdown, and the nodes that it was written from.
pub(super) struct Written {
    pub(super) nodes: Range<NodeId>,
    pub(super) bytes: Range<usize>,
}

/// The anchors of the elements that were written, and of the empty ones that only mark a place.
pub(super) fn find(page: &Page, mut blocks: Vec<Written>) -> Vec<Anchor> {
    let dom = &page.dom;
    // Only the title can be out of the page's order.
    blocks.sort_by_key(|block| block.nodes.start);
    let mut seen = HashSet::default();
    let mut anchors = Vec::new();
    for node in 0..blocks.last().map_or(0, |block| block.nodes.end) {
        let name = || dom.attr(node, "name").filter(|_| dom.tag(node) == Tag::A);
        let Some(id) = dom.attr(node, "id").or_else(name) else { continue };
        if id.is_empty() || id.len() > MAX_ID_BYTES || page.is_hidden(dom.parent(node)) {
            continue;
        }
        if let Some(Range { start, end }) = bytes_of(page, node, &blocks).filter(|_| seen.insert(id)) {
            // Forges add this prefix to an author's ids, and a script makes the fragment without it work.
            let id = id.strip_prefix("user-content-").unwrap_or(id).to_owned();
            anchors.push(Anchor { id, start, end });
        }
        if anchors.len() == MAX_ANCHORS {
            break;
        }
    }
    anchors
}

fn bytes_of(page: &Page, node: NodeId, blocks: &[Written]) -> Option<Range<usize>> {
    let dom = &page.dom;
    let is_marker = dom.subtree(node).len() <= 8 && dom.subtree(node).all(|inner| dom.text(inner).trim().len() <= 4);
    let is_title = |&outer: &NodeId| dom.tag(outer).heading_level().is_some() || dom.tag(outer) == Tag::Dt;
    // An element inside a heading or a term stands for all of it.
    let target = dom.ancestors(node).take(3).find(is_title).unwrap_or(node);
    let nodes = target..entries::end(page, target);
    let first = blocks.partition_point(|block| block.nodes.end <= nodes.start);
    let rest = &blocks[first..];
    match &rest[..rest.partition_point(|block| block.nodes.start < nodes.end)] {
        [] => {
            // A marker far from the next block belongs to content that was left out.
            let next = rest.first().filter(|next| is_marker && next.nodes.start <= nodes.end + 32)?;
            Some(next.bytes.start..next.bytes.start)
        }
        [only] => Some(only.bytes.clone()),
        [first, .., last] => Some(first.bytes.start.min(last.bytes.start)..last.bytes.end.max(first.bytes.end)),
    }
}
