//! The nodes that belong to one post, without those of the replies nested in it.

use std::ops::Range;

use foldhash::HashMap;

use super::index::{Context, Index};
use crate::html::dom::{NodeId, Tag};
use crate::text::hash;

pub(super) struct Region {
    /// One element, or several siblings where a post's header and text are separate rows.
    pub(super) range: Range<NodeId>,
    /// The visible elements and texts, in order.
    pub(super) nodes: Vec<NodeId>,
    /// The other posts inside the range.
    pub(super) nested: Vec<NodeId>,
}

impl Region {
    pub(super) fn new(index: &Index, range: Range<NodeId>, mut is_other_post: impl FnMut(NodeId) -> bool) -> Region {
        let dom = index.dom;
        let mut region = Region { range: range.clone(), nodes: Vec::new(), nested: Vec::new() };
        let mut node = range.start;
        while node < range.end {
            if index.page.is_hidden(node) {
                node = dom.end(node);
            } else if node > range.start && is_other_post(node) {
                region.nested.push(node);
                node = dom.end(node);
            } else {
                if dom.tag(node) != Tag::Text || !dom.text(node).trim_ascii().is_empty() {
                    region.nodes.push(node);
                }
                node += 1;
            }
        }
        region
    }

    pub(super) fn texts(&self, index: &Index) -> impl Iterator<Item = NodeId> {
        self.nodes.iter().copied().filter(|&node| index.dom.tag(node) == Tag::Text && index.size(node) > 0)
    }

    pub(super) fn has_nested_in(&self, nodes: Range<NodeId>) -> bool {
        self.nested.get(self.nested.partition_point(|&post| post < nodes.start)).is_some_and(|&post| post < nodes.end)
    }
}

/// How many of a group's posts have each text. What many of them have comes from the template or from a signature.
#[derive(Default)]
pub(super) struct Repeats {
    /// The number of posts, and the last of them.
    counts: HashMap<u64, (usize, usize)>,
    pub(super) posts: usize,
}

impl Repeats {
    pub(super) fn count(index: &Index, regions: &[Region]) -> Repeats {
        let mut repeats = Repeats { posts: regions.len(), ..Repeats::default() };
        for (number, region) in regions.iter().enumerate() {
            for text in region.texts(index).filter(|&text| !index.is(text, Context::IN_QUOTE)) {
                let (count, last) = repeats.counts.entry(key(index, text)).or_insert((0, usize::MAX));
                *count += usize::from(*last != number);
                *last = number;
            }
        }
        repeats
    }

    pub(super) fn of(&self, index: &Index, text: NodeId) -> usize {
        self.counts.get(&key(index, text)).map_or(0, |&(count, _)| count)
    }

    pub(super) fn is_in_every_post(&self, index: &Index, text: NodeId) -> bool {
        self.posts >= 2 && self.of(index, text) == self.posts
    }
}

/// A hash that is equal for equal texts.
pub(super) fn key(index: &Index, text: NodeId) -> u64 {
    let text = index.dom.text(text).trim_ascii().as_bytes();
    hash(&text[..text.len().min(32)]) ^ text.len() as u64
}
