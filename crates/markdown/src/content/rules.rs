//! From the model's chances to a choice of blocks, with the rules that outrank it.
//!
//! An agent cannot see what was dropped, so every rule here keeps something that the model would lose.

use super::block_tree::{BlockParent, Outline, visible_texts};
use super::blocks::Kind;
use super::names::Regions;
use super::penalties;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::metadata::Reading;

/// On a page with less text than this, there is little to save by dropping any of it.
const SMALL_PAGE: u32 = 1200;
/// With this much kept prose, some 2,500 words, a page is a manual or a long read.
const LONG_TEXT: u32 = 12_000;
pub(super) const MAX_CARD_BLOCKS: usize = 10;
/// A date or a label may stand between a heading and its text.
const HEADING_REACH: usize = 4;
const MAX_THRESHOLD: f32 = 0.5;
/// Below this chance the model is sure enough to overrule a block's place.
const DOUBT: f32 = 0.1;

pub(super) fn decide(page: &Page, outline: &Outline, reading: &Reading, mut chances: Vec<f32>) -> Vec<bool> {
    level_lists(outline, &mut chances);
    let threshold = threshold(&chances);
    penalties::lower(outline, reading, &mut chances);
    let mut kept: Vec<bool> = chances.iter().map(|&chance| chance >= threshold).collect();
    keep_small_page(outline, &mut kept);
    keep_long_text(outline, &mut kept);
    fill_holes(outline, &chances, &mut kept);
    keep_main_table(outline, &mut kept);
    let is_product = reading.metadata.product.is_some()
        || reading.kind.contains("product")
        || outline.headline.is_some_and(|headline| outline.regions(headline).contains(Regions::NAMED_PRODUCT));
    keep_price_and_specifications(outline, is_product, &mut kept);
    keep_declared_price(page, outline, reading, &mut kept);
    keep_names_of_prices(outline, &mut kept);
    keep_headings(outline, &mut kept);
    drop_second_title(outline, &mut kept);
    if (0..kept.len()).all(|block| !kept[block] || Some(block) == outline.headline) {
        kept.fill(true);
    }
    kept
}

/// A list with an item missing misleads, so plain lists stand or fall whole.
fn level_lists(outline: &Outline, chances: &mut [f32]) {
    let mut items = vec![0; outline.branches.len()];
    for branch in outline.branches.iter().filter(|branch| matches!(branch.tag, Tag::Li | Tag::Dt | Tag::Dd)) {
        items[branch.parent] += 1;
    }
    for (list, _) in outline.branches.iter().zip(items).filter(|(list, items)| *items == list.blocks.len()) {
        let sum: f32 = list.blocks.clone().map(|block| chances[block] * outline.blocks[block].counts.size as f32).sum();
        chances[list.blocks.clone()].fill(sum / outline.counts(list.blocks.clone()).size as f32);
    }
}

/// A page's errors go together: where even its best blocks are in doubt, the middling ones are often its content,
/// and beside a sure article they are usually other stories. So the cut rises with the best chances.
fn threshold(chances: &[f32]) -> f32 {
    let mut ranked = chances.to_vec();
    ranked.sort_unstable_by(|a, b| b.total_cmp(a));
    ranked.truncate(3);
    let best = ranked.iter().sum::<f32>() / ranked.len() as f32;
    MAX_THRESHOLD * best * best
}

/// The regions that a block is in below the given branch.
fn regions_below(outline: &Outline, block: usize, group: usize) -> Regions {
    let path = std::iter::successors(Some(outline.homes[block]), |&branch| Some(outline.branches[branch].parent));
    path.take_while(|&branch| branch > group).map(|branch| outline.branches[branch].own_regions).collect()
}

fn is_clutter(outline: &Outline, block: usize, group: usize) -> bool {
    regions_below(outline, block, group).intersects(Regions::AROUND_CONTENT | Regions::FORM | Regions::NAMED_CLUTTER)
}

/// The model has seen few pages of a few lines. There, the markup's own word is taken.
fn keep_small_page(outline: &Outline, kept: &mut [bool]) {
    if outline.counts(0..kept.len()).size > SMALL_PAGE {
        return;
    }
    let find = |region| outline.branches.iter().position(|branch| branch.own_regions.contains(region));
    let marked = find(Regions::MAIN).or(find(Regions::ARTICLE));
    let group = marked.unwrap_or(0);
    for block in outline.branches[group].blocks.clone() {
        let is_menu = marked.is_none()
            && (outline.regions(block).contains(Regions::HEADER)
                || (outline.blocks[block].link_share() > 0.9 && !kept[block]));
        kept[block] |= !is_menu && !is_clutter(outline, block, group);
    }
}

/// The labels of very long pages stop short, which teaches the model to tire of a manual. So in the element that holds a
/// long text, what stands among the kept sentences or comes from their template stays.
fn keep_long_text(outline: &Outline, kept: &mut [bool]) {
    let mut before = vec![0];
    let mut in_family = vec![0; kept.len()];
    for (index, block) in outline.blocks.iter().enumerate() {
        let prose = if kept[index] { block.counts.prose } else { 0 };
        before.push(before[index] + prose);
        in_family[outline.families[index]] += prose;
    }
    let total = before[kept.len()];
    if total < LONG_TEXT {
        return;
    }
    let holds_most = |branch: &BlockParent| before[branch.blocks.end] - before[branch.blocks.start] >= total / 10 * 9;
    let text = outline.branches.iter().rposition(holds_most).unwrap_or(0);
    for index in outline.branches[text].blocks.clone() {
        let block = &outline.blocks[index];
        let (is_inside, kin) = (before[index] > 0 && before[index] < total, in_family[outline.families[index]]);
        let is_apart = || {
            is_clutter(outline, index, text)
                || regions_below(outline, index, text).intersects(Regions::NAMED_CARD | Regions::NAMED_REVIEW)
        };
        // Names do not count against the main template: a section's id repeats its heading, which may say "share".
        let is_of_main_template = is_inside && kin > total / 10;
        let is_sentence = block.counts.prose > 0 && (is_inside || kin > 0);
        kept[index] |= block.link_share() < 0.5 && (is_of_main_template || is_sentence && !is_apart());
    }
}

/// What stands between two kept parts of one text belongs to it, unless it is marked as something else.
fn fill_holes(outline: &Outline, chances: &[f32], kept: &mut [bool]) {
    let edges: Vec<usize> = (0..kept.len()).filter(|&block| kept[block]).collect();
    for pair in edges.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
        let (before, after) = (pair[0], pair[1]);
        let group = outline.common_group(before, after);
        let is_paragraph = |block: usize| outline.groups(block).next() == Some(group);
        let is_one_text = is_paragraph(before) && is_paragraph(after) && after - before <= 12;
        for block in before + 1..after {
            let is_structured = outline.blocks[block].kind != Kind::Text && outline.blocks[block].link_share() < 0.5;
            let is_sentence = is_paragraph(block)
                && outline.blocks[block].ends_sentence()
                && outline.blocks[block].link_share() < 0.5;
            let belongs =
                (is_one_text && (is_sentence || chances[block] > DOUBT)) || (is_structured && after - before <= 12);
            kept[block] = belongs && !is_clutter(outline, block, group);
        }
    }
    for (block, chance) in chances.iter().enumerate() {
        kept[block] |= outline.blocks[block].kind == Kind::Code && *chance > DOUBT;
    }
}

/// A table or a piece of code that holds a third of the page's text is what the page is for.
fn keep_main_table(outline: &Outline, kept: &mut [bool]) {
    let third = outline.counts(0..kept.len()).size / 3;
    for (index, block) in outline.blocks.iter().enumerate().filter(|(_, block)| block.kind != Kind::Text) {
        kept[index] |= block.counts.size > third && block.link_share() < 0.8 && !is_clutter(outline, index, 0);
    }
}

/// A page that does not say that it sells something must show its price right under the headline.
fn keep_price_and_specifications(outline: &Outline, is_product: bool, kept: &mut [bool]) {
    let elsewhere = Regions::NAV
        | Regions::FOOTER
        | Regions::DIALOG
        | Regions::NAMED_RELATED
        | Regions::NAMED_REVIEW
        | Regions::NAMED_FILTER;
    let headline = outline.headline.unwrap_or(0);
    let own = |block: usize| regions_below(outline, block, outline.common_group(block, headline));
    let is_price = |&block: &usize| {
        let counts = outline.blocks[block].counts;
        counts.prices > 0 && counts.size < 60 && counts.linked < counts.size && !own(block).intersects(elsewhere)
    };
    let reach = if is_product { 30 } else { 8 };
    let price = (headline..kept.len().min(headline + reach)).find(is_price);
    if !is_product && (price.is_none() || outline.headline.is_none()) {
        return;
    }
    if let Some(first) = price {
        // The price before a reduction often has a block of its own.
        (first..kept.len().min(first + 3)).filter(is_price).for_each(|block| kept[block] = true);
    }
    for (block, kept) in kept.iter_mut().enumerate().skip(headline) {
        let is_table = outline.blocks[block].kind == Kind::Table && outline.blocks[block].link_share() < 0.2;
        let is_specification = is_table || outline.regions(block).contains(Regions::NAMED_DETAILS);
        *kept |= is_specification
            && !own(block).intersects(elsewhere | Regions::NAMED_POPUP | Regions::NAMED_CARD)
            && (is_table || own(block).contains(Regions::NAMED_DETAILS));
    }
}

/// Shops also put the price above the headline, or far below it. The declared amount tells which block shows it.
fn keep_declared_price(page: &Page, outline: &Outline, reading: &Reading, kept: &mut [bool]) {
    let Some(price) = reading.metadata.product.as_ref().and_then(|product| product.price.as_deref()) else { return };
    let (whole, cents) = price.split_once('.').unwrap_or((price, ""));
    let cents = cents.trim_end_matches('0');
    let spellings = [format!("{whole}{cents}"), format!("{whole}{cents:0<2}")];
    let shows_it = |&index: &usize| {
        let block = &outline.blocks[index];
        let digits = || visible_texts(page, block).flat_map(str::chars).filter(char::is_ascii_digit);
        block.counts.prices > 0
            && block.counts.size < 60
            && !outline.regions(index).intersects(Regions::NAV | Regions::FOOTER | Regions::NAMED_RELATED)
            && spellings.iter().any(|spelling| digits().eq(spelling.chars()))
    };
    let showing: Vec<usize> = (0..kept.len()).filter(shows_it).collect();
    let nearest = showing.iter().min_by_key(|&&block| (!kept[block], block.abs_diff(outline.headline.unwrap_or(0))));
    if let Some(&block) = nearest {
        kept[block] = true;
    }
}

/// Without its name, the price on another product's card would read as the page's own.
fn keep_names_of_prices(outline: &Outline, kept: &mut [bool]) {
    let is_name = |&block: &usize| outline.blocks[block].link_share() > 0.9 && outline.blocks[block].counts.prices == 0;
    for block in 0..kept.len() {
        let counts = outline.blocks[block].counts;
        if !kept[block] || counts.prices == 0 || counts.size > 20 {
            continue;
        }
        let cards = outline.groups(block).take(3).map(|group| outline.branches[group].blocks.clone());
        let name = cards
            .take_while(|card| card.len() <= MAX_CARD_BLOCKS && outline.headline.is_none_or(|at| !card.contains(&at)))
            .find_map(|card| card.filter(is_name).max_by_key(|&name| outline.blocks[name].counts.size));
        if let Some(name) = name {
            kept[name] = true;
        }
    }
}

fn keep_headings(outline: &Outline, kept: &mut [bool]) {
    for block in 0..kept.len() {
        let is_near = |&heading: &usize| {
            block - heading <= HEADING_REACH && outline.headline.is_none_or(|headline| heading > headline)
        };
        if let Some(heading) = outline.sections[block].filter(is_near).filter(|&heading| kept[block] && !kept[heading])
        {
            let group = outline.common_group(heading, block);
            kept[heading] = outline.groups(heading).take(2).any(|around| around == group)
                && !is_clutter(outline, heading, group)
                && !is_clutter(outline, block, group);
        }
    }
    for block in (1..kept.len()).rev() {
        let is_above =
            outline.levels[block - 1].is_some_and(|level| outline.levels[block].is_none_or(|next| level < next));
        let is_apart = || is_clutter(outline, block - 1, outline.common_group(block - 1, block));
        kept[block - 1] |=
            kept[block] && is_above && outline.headline.is_none_or(|headline| block > headline) && !is_apart();
    }
}

/// Banners, breadcrumbs and layouts for small screens say the title again before the text begins.
fn drop_second_title(outline: &Outline, kept: &mut [bool]) {
    let Some(headline) = outline.headline else { return };
    let opening =
        kept.iter_mut().zip(&outline.blocks).enumerate().filter(|(index, (kept, _))| **kept && *index != headline);
    for (_, (kept, block)) in opening.take(2) {
        *kept = block.fingerprint != outline.blocks[headline].fingerprint;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_manual_stays_whole_where_the_model_tires_of_it() {
        let sentence =
            "Every crate is weighed twice, once on the quay and once in the cold store behind it. ".repeat(3);
        let section = |number: usize| {
            let id = if number == 70 { "lock-for-share" } else { "rule" };
            format!("<div class=part id={id}><p>Form {number} is</p><p>{number}: {sentence}</p></div>")
        };
        let manual: String = (0..120).map(section).collect();
        let page = format!("<div class=manual>{manual}</div><div class=comments><p>{sentence}</p></div>");
        let page = Page::parse_str(&page, None).unwrap();
        let reading = crate::metadata::read(&page);
        let outline = super::super::outline(&page, &reading).unwrap();
        let is_liked = |block: usize| matches!(block / 2, 0..60 | 90..110);
        let chances = (0..outline.blocks.len()).map(|block| if is_liked(block) { 0.99 } else { 0.01 }).collect();

        let kept = decide(&page, &outline, &reading, chances);
        assert!(kept[..220].iter().all(|&kept| kept), "everything among the kept sections");
        assert!(kept[221..240].iter().step_by(2).all(|&kept| kept), "the sentences after them");
        assert_eq!(kept[240..], [false], "the comment");
    }
}
