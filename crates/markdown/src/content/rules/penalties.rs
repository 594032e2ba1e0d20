//! Lowers the probability of the kinds of block that the model overrates on sites that it was not trained on.
//!
//! A penalty only reduces the odds, so a block with a very high probability is still kept.

use super::page_kind::PageKind;
use crate::content::block_tree::BlockTree;
use crate::content::names::Regions;
use crate::content::records::Record;

/// The factor by which each penalty multiplies the odds.
const FACTOR: f32 = 0.45;

pub(super) fn lower(tree: &BlockTree, kind: PageKind, probabilities: &mut [f32]) {
    let own = |block: usize| tree.regions_below(block, tree.headline.map_or(0, |at| tree.common_group(block, at)));
    for (index, (block, probability)) in tree.blocks.iter().zip(probabilities).enumerate() {
        let is_teaser = tree.in_feed[index] || matches!(tree.records[index], Record::Card(_));
        let is_below_headline = tree.headline.is_some_and(|headline| index > headline);
        let penalties = [
            tree.regions(index).intersects(Regions::AROUND_CONTENT),
            kind == PageKind::Article && is_below_headline && is_teaser,
            kind == PageKind::Article && block.counts.teasers > 0,
            kind == PageKind::Product && is_teaser,
            kind == PageKind::Product && own(index).contains(Regions::NAMED_POPUP),
            kind == PageKind::Product && own(index).contains(Regions::NAMED_HIDDEN),
            // The posts are kept by a rule, and little else on a thread's page is content.
            kind == PageKind::Thread,
        ];
        for _ in penalties.into_iter().filter(|&applies| applies) {
            *probability = *probability * FACTOR / (*probability * FACTOR + 1.0 - *probability);
        }
    }
}
