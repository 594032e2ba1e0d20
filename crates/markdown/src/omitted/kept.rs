//! The text that a conversion keeps, and what is near it.

use crate::html::dom::NodeId;
use crate::records::{Context, Index};

pub(crate) struct Kept<'a> {
    pub(crate) index: &'a Index<'a>,
    /// For each node, whether it is kept. `None` keeps all.
    keep: Option<&'a [bool]>,
    /// The kept texts, without navigation.
    pub(crate) texts: Vec<NodeId>,
    /// Their letters.
    pub(crate) size: u32,
}

impl<'a> Kept<'a> {
    pub(crate) fn new(index: &'a Index, keep: Option<&'a [bool]>) -> Kept<'a> {
        let is_content = |&text: &NodeId| keep.is_none_or(|keep| keep[text]) && !index.is(text, Context::IN_NAVIGATION);
        let texts: Vec<NodeId> = index.texts.iter().copied().filter(is_content).collect();
        Kept { index, keep, size: texts.iter().map(|&text| index.size(text)).sum(), texts }
    }

    pub(crate) fn has(&self, node: NodeId) -> bool {
        self.keep.is_none_or(|keep| keep[node])
    }

    /// Whether at most `max_gap` letters stand between a node and the kept text before it.
    pub(super) fn is_just_before(&self, node: NodeId, max_gap: u32) -> bool {
        let before = self.texts[..self.texts.partition_point(|&text| text < node)].last();
        before.is_some_and(|&text| self.index.size_of(text + 1..node) <= max_gap)
    }

    /// Whether at most `max_gap` letters stand between a node and the kept text on either side.
    pub(crate) fn is_near(&self, node: NodeId, max_gap: u32) -> bool {
        let after = self.texts.get(self.texts.partition_point(|&text| text < node));
        self.is_just_before(node, max_gap) || after.is_some_and(|&text| self.index.size_of(node..text) <= max_gap)
    }

    /// The kept letters after a node.
    pub(super) fn size_after(&self, node: NodeId) -> u32 {
        self.texts[self.texts.partition_point(|&text| text <= node)..].iter().map(|&text| self.index.size(text)).sum()
    }
}
