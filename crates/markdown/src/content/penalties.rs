//! Lowers the probability of the kinds of block that the model overrates on sites that it was not trained on.
//!
//! A penalty only reduces the odds, so a block with a very high probability is still kept.

use foldhash::HashSet;

use super::block_tree::{BlockParent, BlockTree, MAX_CARD_BLOCKS};
use super::names::Regions;
use crate::metadata::Reading;

/// Each penalty multiplies the odds by this factor.
const ODDS_FACTOR: f32 = 0.37;
const MIN_FEED_CARDS: usize = 4;
const MAX_CARD_SIZE: u32 = 900;
const MAX_BLOCKS_TO_FIRST_PARAGRAPH: usize = 15;

pub(super) fn lower(tree: &BlockTree, reading: &Reading, probabilities: &mut [f32]) {
    let in_feed = feeds(tree);
    // Only a feed under an article is penalised. A listing page has no date, or no paragraph outside its feed.
    let article = tree.headline.filter(|&headline| {
        let mut opening = (headline + 1..probabilities.len()).take(MAX_BLOCKS_TO_FIRST_PARAGRAPH);
        let opening = opening.find(|&block| tree.blocks[block].counts.prose > 60 && probabilities[block] > 0.5);
        reading.metadata.published.is_some() && opening.is_some_and(|block| !in_feed[block])
    });
    let mut seen = HashSet::default();
    for (index, (block, probability)) in tree.blocks.iter().zip(probabilities).enumerate() {
        let penalties = [
            in_feed[index] && article.is_some_and(|headline| index > headline),
            // A repeated text is usually the copy for small screens, but two products may have the same price.
            !seen.insert(block.fingerprint) && block.counts.prices == 0,
            tree.regions(index).intersects(Regions::AROUND_CONTENT),
            tree.regions(index).contains(Regions::NAMED_POPUP),
        ];
        for _ in penalties.into_iter().filter(|&applies| applies) {
            *probability = *probability * ODDS_FACTOR / (*probability * ODDS_FACTOR + 1.0 - *probability);
        }
    }
}

/// Returns, for each block, whether it is in a feed: a series of cards that link to other pages.
fn feeds(tree: &BlockTree) -> Vec<bool> {
    let is_card = |element: &&BlockParent| {
        let counts = tree.counts(element.blocks.clone());
        element.blocks.len() <= MAX_CARD_BLOCKS && (1..=2).contains(&counts.teasers) && counts.size < MAX_CARD_SIZE
    };
    let cards = || tree.parents.iter().skip(1).filter(is_card);
    let mut held = vec![0; tree.parents.len()];
    cards().for_each(|card| held[card.parent] += 1);
    let mut in_feed = vec![false; tree.blocks.len()];
    cards().filter(|card| held[card.parent] >= MIN_FEED_CARDS).for_each(|card| in_feed[card.blocks.clone()].fill(true));
    in_feed
}
