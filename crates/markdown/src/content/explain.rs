//! Describes each block and the decision about it, for someone who is looking for the model's mistakes.

use super::block_tree::BlockTree;
use super::blocks::visible_texts;
use super::model::Model;
use super::records::Records;
use super::scoring;
use crate::html::Page;
use crate::metadata::Reading;
use crate::text::squeeze;

const MAX_TEXT_BYTES: usize = 160;
const MAX_CLASS_BYTES: usize = 40;

/// One block of a page, and what was decided about it.
pub struct Explanation {
    /// The model's probability that the block is content, before any rule is applied.
    pub probability: f32,
    /// Whether the block was kept.
    pub is_kept: bool,
    /// The kind of record that the block is in.
    pub record: String,
    /// The tag and class of the block's element and of its groups, from the innermost outwards.
    pub path: String,
    /// The start of the block's text.
    pub text: String,
}

/// `keep` is the selection of nodes that was made with `model`.
pub(crate) fn explain(
    page: &Page,
    reading: &Reading,
    records: &Records,
    model: &Model,
    keep: &[bool],
) -> Vec<Explanation> {
    let Some(tree) = BlockTree::build(page, reading.headline, records) else { return Vec::new() };
    let name = |node| format!("{}.{}", page.dom.name(node), squeeze(page.dom.class(node), MAX_CLASS_BYTES));
    let explanation = |(index, probability): (usize, f32)| {
        let block = &tree.blocks[index];
        let groups = tree.groups(index).take_while(|&group| group != 0).map(|group| tree.parents[group].node);
        Explanation {
            probability,
            is_kept: keep[block.first_text],
            record: format!("{:?}", tree.records[index]),
            path: [block.container].into_iter().chain(groups).map(name).collect::<Vec<_>>().join(" < "),
            text: squeeze(&visible_texts(page, block).collect::<String>(), MAX_TEXT_BYTES),
        }
    };
    scoring::score(page, &tree, reading, model).into_iter().enumerate().map(explanation).collect()
}
