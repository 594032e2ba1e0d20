//! Keeps the cards of a listing and the posts of a thread whole.

use std::ops::Range;

use foldhash::HashSet;

use super::page_kind::PageKind;
use crate::content::block_tree::{BlockTree, MAX_CARD_BLOCKS};
use crate::content::names::Regions;
use crate::content::records::Record;

/// A group of cards needs only this share of the threshold, because the buttons on its cards lower its mean.
const CARD_THRESHOLD_SHARE: f32 = 0.6;
/// The largest group of cards with prices is a shop's grid, and is kept unless the model is almost sure that it is a
/// menu. A grid with fewer cards than this needs twice the probability.
const FULL_GRID_CARDS: usize = 8;
const MIN_GRID_PROBABILITY: f32 = 0.04;
/// A full grid in the main landmark is always kept if it starts within this many blocks of the title.
const MAX_BLOCKS_ABOVE_GRID: usize = 25;
/// The size of the longest text that counts as a repeated fact, such as "In stock".
const MAX_FACT_SIZE: u32 = 30;
/// The fewest items with which a list can be all that a page is for.
const MIN_MAIN_LIST_ITEMS: usize = 8;
/// The mean probability that cards need when the markup calls them recommendations.
const MIN_RECOMMENDED_PROBABILITY: f32 = 0.5;
/// The mean probability that cards need in an article's body.
const MIN_PICKS_PROBABILITY: f32 = 0.35;
/// The same for cards with prices between its paragraphs, as in a buying guide.
const MIN_PRICED_PICKS_PROBABILITY: f32 = 0.1;

/// Keeps or drops each group of cards whole, because a card that lacks one of its facts is misleading, and so is a
/// listing that lacks some of its cards. An article's own picks are judged by `unpenalised`, the probabilities before
/// they were lowered for all teasers.
pub(super) fn choose_cards(
    tree: &BlockTree,
    kind: PageKind,
    [probabilities, unpenalised]: [&[f32]; 2],
    threshold: f32,
    kept: &mut [bool],
) {
    let has_prices = |cards: &[Range<usize>]| {
        2 * cards.iter().filter(|&card| tree.counts(card.clone()).prices > 0).count() > cards.len()
    };
    // A second main heading may stand under the grid, above a text for search engines.
    let first_title = tree.levels.iter().position(|&level| level == Some(1)).into_iter().chain(tree.headline).min();
    let is_under_title = |cards: &[Range<usize>]| {
        first_title.is_some_and(|title| (title..=title + MAX_BLOCKS_ABOVE_GRID).contains(&cards[0].start))
    };
    let is_grid = |cards: &&Vec<Range<usize>>| {
        has_prices(cards)
            && first_title.is_none_or(|title| title < cards[0].start)
            // A page of "hot deals" has them right under its title.
            && (is_under_title(cards) || !is_recommended(tree, cards))
    };
    let grid = tree.cards.iter().filter(is_grid).max_by_key(|cards| cards.len());
    let groups = || tree.cards.iter().filter(|cards| !cards.is_empty());
    let mean = |cards: &[Range<usize>], probabilities: &[f32]| {
        let blocks = || cards.iter().flat_map(Clone::clone);
        let size = |block: usize| tree.blocks[block].counts.size as f32;
        blocks().map(|block| probabilities[block] * size(block)).sum::<f32>() / blocks().map(size).sum::<f32>()
    };
    let is_prose =
        |&block: &usize| kept[block] && tree.records[block] == Record::None && tree.blocks[block].counts.prose > 0;
    let (first_prose, last_prose) = ((0..kept.len()).find(is_prose), (0..kept.len()).rfind(is_prose));
    let is_inside_text = |cards: &[Range<usize>]| {
        first_prose
            .zip(last_prose)
            .is_some_and(|(first, last)| first < cards[0].start && cards[cards.len() - 1].end <= last)
    };
    let is_content = |cards: &Vec<Range<usize>>| match kind {
        // These are other products, whose prices would be mistaken for the page's own.
        PageKind::Product if has_prices(cards) => false,
        PageKind::Other if grid == Some(cards) => {
            let is_full = cards.len() >= FULL_GRID_CARDS;
            let needed = MIN_GRID_PROBABILITY * if is_full { 1.0 } else { 2.0 };
            (is_full && is_under_title(cards) && tree.regions(cards[0].start).contains(Regions::MAIN))
                || mean(cards, probabilities) >= needed.min(threshold)
        }
        _ if is_recommended(tree, cards) && mean(cards, probabilities) < MIN_RECOMMENDED_PROBABILITY => false,
        PageKind::Article
            if has_prices(cards)
                && is_inside_text(cards)
                && mean(cards, unpenalised) >= MIN_PRICED_PICKS_PROBABILITY =>
        {
            true
        }
        // An article's own list of picks stands in its body.
        PageKind::Article
            if tree.regions(cards[0].start).contains(Regions::NAMED_BODY)
                && mean(cards, unpenalised) >= MIN_PICKS_PROBABILITY =>
        {
            true
        }
        _ => mean(cards, probabilities) >= threshold * CARD_THRESHOLD_SHARE,
    };
    // The sections of a listing have cards of one template.
    let template = |cards: &[Range<usize>]| tree.templates[cards[0].start];
    let chosen: Vec<bool> = groups().map(is_content).collect();
    let listed: HashSet<usize> =
        groups().zip(&chosen).filter(|(_, chosen)| **chosen).map(|(cards, _)| template(cards)).collect();
    for (cards, is_chosen) in groups().zip(chosen) {
        let is_section = || {
            kind == PageKind::Other
                && listed.contains(&template(cards))
                && !is_recommended(tree, cards)
                && mean(cards, probabilities) >= MIN_GRID_PROBABILITY
        };
        let is_kept = is_chosen || is_section();
        cards.iter().for_each(|card| kept[card.clone()].fill(is_kept));
    }
}

/// Returns whether the markup calls most of the cards recommendations or adverts.
fn is_recommended(tree: &BlockTree, cards: &[Range<usize>]) -> bool {
    let is_marked = |block: usize| {
        let below = tree.headline.map_or(0, |headline| tree.common_group(block, headline));
        tree.regions_below(block, below).intersects(Regions::NAMED_RELATED | Regions::NAMED_SPONSORED)
    };
    2 * cards.iter().filter(|&card| card.clone().any(is_marked)).count() > cards.len()
}

/// Keeps the body of each post, and drops its author's profile and its buttons.
pub(super) fn choose_posts(tree: &BlockTree, kept: &mut [bool]) {
    for (kept, record) in kept.iter_mut().zip(&tree.records) {
        match record {
            Record::PostBody => *kept = true,
            Record::PostFrame => *kept = false,
            Record::None | Record::Card(_) => {}
        }
    }
}

/// Keeps the long lists of a page that has little else, such as an index, a category or a revision history. The model
/// takes such lists for menus.
pub(super) fn keep_main_list(tree: &BlockTree, kept: &mut [bool]) {
    let Some(headline) = tree.headline else { return };
    let kept_size: u32 = (0..kept.len()).filter(|&block| kept[block]).map(|block| tree.blocks[block].counts.size).sum();
    let elsewhere = Regions::AROUND_CONTENT | Regions::HEADER | Regions::NAMED_CLUTTER | Regions::NAMED_FILTER;
    let main = tree
        .ancestors(tree.parent_of[headline])
        .find(|&element| tree.parents[element].own_regions.contains(Regions::MAIN));
    let Some(main) = main else { return };
    let recommended: Vec<bool> = tree.cards.iter().map(|cards| is_recommended(tree, cards)).collect();
    let is_item = |&block: &usize| {
        let is_listed = match tree.records[block] {
            Record::Card(group) => !recommended[group],
            _ => tree.regions(block).intersects(Regions::LIST | Regions::TABLE),
        };
        is_listed && !tree.regions_below(block, tree.common_group(block, headline)).intersects(elsewhere)
    };
    let items: Vec<usize> = (headline + 1..tree.parents[main].blocks.end).filter(is_item).collect();
    let size: u32 = items.iter().filter(|&&block| !kept[block]).map(|&block| tree.blocks[block].counts.size).sum();
    if items.len() >= MIN_MAIN_LIST_ITEMS && 2 * size > 3 * kept_size {
        items.into_iter().for_each(|block| kept[block] = true);
    }
}

/// Keeps the remaining items of a long list that is nearly all kept. Headings may divide such a list into several
/// elements, as the days divide a revision history, and the model underrates its first and last parts.
pub(super) fn keep_rest_of_list(tree: &BlockTree, kept: &mut [bool]) {
    let mut items: Vec<usize> = (0..kept.len()).filter(|&block| tree.regions(block).contains(Regions::LIST)).collect();
    items.sort_by_key(|&block| tree.templates[block]);
    for list in items.chunk_by(|&a, &b| tree.templates[a] == tree.templates[b]) {
        let (chosen, rest): (Vec<usize>, Vec<usize>) = list.iter().partition(|&&block| kept[block]);
        if chosen.len() >= MIN_MAIN_LIST_ITEMS && chosen.len() >= 4 * rest.len() {
            let whole = tree.common_group(chosen[0], chosen[chosen.len() - 1]);
            for block in rest.into_iter().filter(|block| tree.parents[whole].blocks.contains(block)) {
                kept[block] = !tree.is_clutter(block, whole);
            }
        }
    }
}

/// Keeps a short fact that several kept items repeat, such as "In stock" or `GET`. The model takes it for boilerplate.
pub(super) fn keep_repeated_facts(tree: &BlockTree, kept: &mut [bool]) {
    let mut facts: Vec<(u64, usize, usize)> = Vec::new();
    for (index, block) in tree.blocks.iter().enumerate() {
        let is_plain = block.counts.size < MAX_FACT_SIZE && block.counts.linked == 0 && block.in_controls == 0;
        let is_kept_item = |item: &usize| {
            let blocks = tree.parents[*item].blocks.clone();
            let kept_size: u32 =
                blocks.clone().filter(|&other| kept[other]).map(|other| tree.blocks[other].counts.size).sum();
            2 * kept_size > tree.counts(blocks).size
        };
        let items = tree.groups(index).take(2).take_while(|&item| tree.parents[item].blocks.len() <= MAX_CARD_BLOCKS);
        if is_plain
            && !kept[index]
            && let Some(item) = items.into_iter().find(is_kept_item)
            && !tree.is_clutter(index, item)
        {
            facts.push((block.fingerprint, tree.parents[item].wider, index));
        }
    }
    facts.sort_unstable();
    for same in facts.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|same| same.len() > 1) {
        same.iter().for_each(|&(.., block)| kept[block] = true);
    }
}
