//! Kinds of block that the model rates too highly on sites that it has not seen.
//!
//! Each lowers a block's odds and drops nothing by itself, so a block that the model is sure of stays.

use foldhash::HashSet;

use super::block_tree::{BlockParent, Outline};
use super::names::Regions;
use super::rules::MAX_CARD_BLOCKS;
use crate::metadata::Reading;

/// What each doubt multiplies the odds by.
const ODDS: f32 = 0.37;
const MIN_FEED_CARDS: usize = 4;
const MAX_CARD_SIZE: u32 = 900;
/// An article's first paragraph is among this many blocks after its headline.
const OPENING_REACH: usize = 15;

pub(super) fn lower(outline: &Outline, reading: &Reading, chances: &mut [f32]) {
    let in_feed = feeds(outline);
    // A listing is a feed too, but it has no date, or no paragraph of its own.
    let story = outline.headline.filter(|&headline| {
        let mut opening = (headline + 1..chances.len()).take(OPENING_REACH);
        let opening = opening.find(|&block| outline.blocks[block].counts.prose > 60 && chances[block] > 0.5);
        reading.metadata.published.is_some() && opening.is_some_and(|block| !in_feed[block])
    });
    let mut seen = HashSet::default();
    for (index, (block, chance)) in outline.blocks.iter().zip(chances).enumerate() {
        let doubts = [
            in_feed[index] && story.is_some_and(|headline| index > headline),
            // Usually the copy for small screens. Equal prices are no copies.
            !seen.insert(block.fingerprint) && block.counts.prices == 0,
            outline.regions(index).intersects(Regions::AROUND_CONTENT),
            outline.regions(index).contains(Regions::NAMED_POPUP),
        ];
        for _ in doubts.into_iter().filter(|&applies| applies) {
            *chance = *chance * ODDS / (*chance * ODDS + 1.0 - *chance);
        }
    }
}

/// For each block, whether it is on one of a row of cards that lead to other pages.
fn feeds(outline: &Outline) -> Vec<bool> {
    let is_card = |branch: &&BlockParent| {
        let counts = outline.counts(branch.blocks.clone());
        branch.blocks.len() <= MAX_CARD_BLOCKS && (1..=2).contains(&counts.teasers) && counts.size < MAX_CARD_SIZE
    };
    let cards = || outline.branches.iter().skip(1).filter(is_card);
    let mut held = vec![0; outline.branches.len()];
    cards().for_each(|card| held[card.parent] += 1);
    let mut in_feed = vec![false; outline.blocks.len()];
    cards().filter(|card| held[card.parent] >= MIN_FEED_CARDS).for_each(|card| in_feed[card.blocks.clone()].fill(true));
    in_feed
}
