//! Turns the model's probabilities into a choice of blocks, and applies the rules that override the model.
//!
//! A reader of the Markdown cannot see what was dropped, so almost every rule keeps blocks that the model would drop.

use super::block_tree::{BlockParent, BlockTree, MAX_CARD_BLOCKS};
use super::blocks::{Kind, visible_texts};
use super::names::Regions;
use super::penalties;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::metadata::Reading;

/// On a page with less text than this, there is little to save by dropping any of it.
const SMALL_PAGE: u32 = 1200;
/// With this much kept prose, about 2,500 words, a page is a manual or a long article.
const LONG_TEXT: u32 = 12_000;
/// A date or a label may stand between a heading and its text.
const HEADING_REACH: usize = 4;
const MAX_THRESHOLD: f32 = 0.5;
/// A block with a lower probability is not kept merely because its neighbours are.
const UNLIKELY: f32 = 0.1;

pub(super) fn decide(page: &Page, tree: &BlockTree, reading: &Reading, mut probabilities: Vec<f32>) -> Vec<bool> {
    average_lists(tree, &mut probabilities);
    let threshold = threshold(&probabilities);
    penalties::lower(tree, reading, &mut probabilities);
    let mut kept: Vec<bool> = probabilities.iter().map(|&probability| probability >= threshold).collect();
    keep_small_page(tree, &mut kept);
    keep_long_text(tree, &mut kept);
    fill_holes(tree, &probabilities, &mut kept);
    keep_main_table(tree, &mut kept);
    let is_product = reading.metadata.product.is_some()
        || reading.kind.contains("product")
        || tree.headline.is_some_and(|headline| tree.regions(headline).contains(Regions::NAMED_PRODUCT));
    keep_price_and_specifications(tree, is_product, &mut kept);
    keep_declared_price(page, tree, reading, &mut kept);
    keep_names_of_prices(tree, &mut kept);
    keep_headings(tree, &mut kept);
    drop_second_title(tree, &mut kept);
    if (0..kept.len()).all(|block| !kept[block] || Some(block) == tree.headline) {
        kept.fill(true);
    }
    kept
}

/// Gives all items of a plain list the same probability, because a list with a missing item is misleading.
fn average_lists(tree: &BlockTree, probabilities: &mut [f32]) {
    let mut items = vec![0; tree.parents.len()];
    for element in tree.parents.iter().filter(|element| matches!(element.tag, Tag::Li | Tag::Dt | Tag::Dd)) {
        items[element.parent] += 1;
    }
    for (list, _) in tree.parents.iter().zip(items).filter(|(list, items)| *items == list.blocks.len()) {
        let sum: f32 =
            list.blocks.clone().map(|block| probabilities[block] * tree.blocks[block].counts.size as f32).sum();
        probabilities[list.blocks.clone()].fill(sum / tree.counts(list.blocks.clone()).size as f32);
    }
}

/// Returns a threshold that rises with the page's highest probabilities. When even the best blocks are uncertain,
/// blocks with a medium probability are often content. Next to a clear article, they are usually other stories.
fn threshold(probabilities: &[f32]) -> f32 {
    let mut ranked = probabilities.to_vec();
    ranked.sort_unstable_by(|a, b| b.total_cmp(a));
    ranked.truncate(3);
    let best = ranked.iter().sum::<f32>() / ranked.len() as f32;
    MAX_THRESHOLD * best * best
}

/// Returns the regions that are opened between `group` and the block.
fn regions_below(tree: &BlockTree, block: usize, group: usize) -> Regions {
    let path = std::iter::successors(Some(tree.parent_of[block]), |&element| Some(tree.parents[element].parent));
    path.take_while(|&element| element > group).map(|element| tree.parents[element].own_regions).collect()
}

fn is_clutter(tree: &BlockTree, block: usize, group: usize) -> bool {
    regions_below(tree, block, group).intersects(Regions::AROUND_CONTENT | Regions::FORM | Regions::NAMED_CLUTTER)
}

/// Keeps the `main` or `article` element of a very short page, because the training data has few such pages.
fn keep_small_page(tree: &BlockTree, kept: &mut [bool]) {
    if tree.counts(0..kept.len()).size > SMALL_PAGE {
        return;
    }
    let find = |region| tree.parents.iter().position(|element| element.own_regions.contains(region));
    let marked = find(Regions::MAIN).or(find(Regions::ARTICLE));
    let group = marked.unwrap_or(0);
    for block in tree.parents[group].blocks.clone() {
        let is_menu = marked.is_none()
            && (tree.regions(block).contains(Regions::HEADER)
                || (tree.blocks[block].link_share() > 0.9 && !kept[block]));
        kept[block] |= !is_menu && !is_clutter(tree, block, group);
    }
}

/// Keeps the later parts of a long text. The training labels of very long pages are truncated, so the model underrates
/// those parts. Inside the text's element, a block is kept if it is between kept sentences or shares their template.
fn keep_long_text(tree: &BlockTree, kept: &mut [bool]) {
    let mut before = vec![0];
    let mut in_template = vec![0; kept.len()];
    for (index, block) in tree.blocks.iter().enumerate() {
        let prose = if kept[index] { block.counts.prose } else { 0 };
        before.push(before[index] + prose);
        in_template[tree.templates[index]] += prose;
    }
    let total = before[kept.len()];
    if total < LONG_TEXT {
        return;
    }
    let holds_most =
        |element: &BlockParent| before[element.blocks.end] - before[element.blocks.start] >= total / 10 * 9;
    let text = tree.parents.iter().rposition(holds_most).unwrap_or(0);
    for index in tree.parents[text].blocks.clone() {
        let block = &tree.blocks[index];
        let (is_inside, template_prose) =
            (before[index] > 0 && before[index] < total, in_template[tree.templates[index]]);
        let is_set_apart = || {
            is_clutter(tree, index, text)
                || regions_below(tree, index, text).intersects(Regions::NAMED_CARD | Regions::NAMED_REVIEW)
        };
        // Names are ignored in the main template, because a section's id repeats its heading, which may contain "share".
        let is_of_main_template = is_inside && template_prose > total / 10;
        let is_sentence = block.counts.prose > 0 && (is_inside || template_prose > 0);
        kept[index] |= block.link_share() < 0.5 && (is_of_main_template || is_sentence && !is_set_apart());
    }
}

/// Keeps the blocks between two kept parts of one text, unless their markup says that they are boilerplate.
fn fill_holes(tree: &BlockTree, probabilities: &[f32], kept: &mut [bool]) {
    let edges: Vec<usize> = (0..kept.len()).filter(|&block| kept[block]).collect();
    for pair in edges.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
        let (before, after) = (pair[0], pair[1]);
        let group = tree.common_group(before, after);
        let is_paragraph = |block: usize| tree.groups(block).next() == Some(group);
        let is_one_text = is_paragraph(before) && is_paragraph(after) && after - before <= 12;
        for block in before + 1..after {
            let is_structured = tree.blocks[block].kind != Kind::Text && tree.blocks[block].link_share() < 0.5;
            let is_sentence =
                is_paragraph(block) && tree.blocks[block].ends_sentence() && tree.blocks[block].link_share() < 0.5;
            let belongs = (is_one_text && (is_sentence || probabilities[block] > UNLIKELY))
                || (is_structured && after - before <= 12);
            kept[block] = belongs && !is_clutter(tree, block, group);
        }
    }
    for (block, probability) in probabilities.iter().enumerate() {
        kept[block] |= tree.blocks[block].kind == Kind::Code && *probability > UNLIKELY;
    }
}

/// Keeps a table or code block that holds over a third of the page's text.
fn keep_main_table(tree: &BlockTree, kept: &mut [bool]) {
    let third = tree.counts(0..kept.len()).size / 3;
    for (index, block) in tree.blocks.iter().enumerate().filter(|(_, block)| block.kind != Kind::Text) {
        kept[index] |= block.counts.size > third && block.link_share() < 0.8 && !is_clutter(tree, index, 0);
    }
}

/// Keeps a product's price and specifications. A page that does not declare a product counts as a product page only
/// if it shows a price directly under its headline.
fn keep_price_and_specifications(tree: &BlockTree, is_product: bool, kept: &mut [bool]) {
    let elsewhere = Regions::NAV
        | Regions::FOOTER
        | Regions::DIALOG
        | Regions::NAMED_RELATED
        | Regions::NAMED_REVIEW
        | Regions::NAMED_FILTER;
    let headline = tree.headline.unwrap_or(0);
    let own = |block: usize| regions_below(tree, block, tree.common_group(block, headline));
    let is_price = |&block: &usize| {
        let counts = tree.blocks[block].counts;
        counts.prices > 0 && counts.size < 60 && counts.linked < counts.size && !own(block).intersects(elsewhere)
    };
    let reach = if is_product { 30 } else { 8 };
    let price = (headline..kept.len().min(headline + reach)).find(is_price);
    if !is_product && (price.is_none() || tree.headline.is_none()) {
        return;
    }
    if let Some(first) = price {
        // The price before a reduction often has a block of its own.
        (first..kept.len().min(first + 3)).filter(is_price).for_each(|block| kept[block] = true);
    }
    for (block, kept) in kept.iter_mut().enumerate().skip(headline) {
        let is_table = tree.blocks[block].kind == Kind::Table && tree.blocks[block].link_share() < 0.2;
        let is_specification = is_table || tree.regions(block).contains(Regions::NAMED_DETAILS);
        *kept |= is_specification
            && !own(block).intersects(elsewhere | Regions::NAMED_POPUP | Regions::NAMED_CARD)
            && (is_table || own(block).contains(Regions::NAMED_DETAILS));
    }
}

/// Keeps the block that shows the declared price, which some shops put above the headline or far below it.
fn keep_declared_price(page: &Page, tree: &BlockTree, reading: &Reading, kept: &mut [bool]) {
    let Some(price) = reading.metadata.product.as_ref().and_then(|product| product.price.as_deref()) else { return };
    let (whole, cents) = price.split_once('.').unwrap_or((price, ""));
    let cents = cents.trim_end_matches('0');
    let spellings = [format!("{whole}{cents}"), format!("{whole}{cents:0<2}")];
    let shows_it = |&index: &usize| {
        let block = &tree.blocks[index];
        let digits = || visible_texts(page, block).flat_map(str::chars).filter(char::is_ascii_digit);
        block.counts.prices > 0
            && block.counts.size < 60
            && !tree.regions(index).intersects(Regions::NAV | Regions::FOOTER | Regions::NAMED_RELATED)
            && spellings.iter().any(|spelling| digits().eq(spelling.chars()))
    };
    let showing: Vec<usize> = (0..kept.len()).filter(shows_it).collect();
    let nearest = showing.iter().min_by_key(|&&block| (!kept[block], block.abs_diff(tree.headline.unwrap_or(0))));
    if let Some(&block) = nearest {
        kept[block] = true;
    }
}

/// Keeps the name on another product's card when its price is kept. Otherwise the price would seem to be the page's own.
fn keep_names_of_prices(tree: &BlockTree, kept: &mut [bool]) {
    let is_name = |&block: &usize| tree.blocks[block].link_share() > 0.9 && tree.blocks[block].counts.prices == 0;
    for block in 0..kept.len() {
        let counts = tree.blocks[block].counts;
        if !kept[block] || counts.prices == 0 || counts.size > 20 {
            continue;
        }
        let cards = tree.groups(block).take(3).map(|group| tree.parents[group].blocks.clone());
        let name = cards
            .take_while(|card| card.len() <= MAX_CARD_BLOCKS && tree.headline.is_none_or(|at| !card.contains(&at)))
            .find_map(|card| card.filter(is_name).max_by_key(|&name| tree.blocks[name].counts.size));
        if let Some(name) = name {
            kept[name] = true;
        }
    }
}

/// Keeps the heading above kept text.
fn keep_headings(tree: &BlockTree, kept: &mut [bool]) {
    for block in 0..kept.len() {
        let is_near = |&heading: &usize| {
            block - heading <= HEADING_REACH && tree.headline.is_none_or(|headline| heading > headline)
        };
        if let Some(heading) = tree.headings[block].filter(is_near).filter(|&heading| kept[block] && !kept[heading]) {
            let group = tree.common_group(heading, block);
            kept[heading] = tree.groups(heading).take(2).any(|around| around == group)
                && !is_clutter(tree, heading, group)
                && !is_clutter(tree, block, group);
        }
    }
    for block in (1..kept.len()).rev() {
        let is_above = tree.levels[block - 1].is_some_and(|level| tree.levels[block].is_none_or(|next| level < next));
        let is_set_apart = || is_clutter(tree, block - 1, tree.common_group(block - 1, block));
        kept[block - 1] |=
            kept[block] && is_above && tree.headline.is_none_or(|headline| block > headline) && !is_set_apart();
    }
}

/// Drops a copy of the title before the text. Banners, breadcrumbs and layouts for small screens often have one.
fn drop_second_title(tree: &BlockTree, kept: &mut [bool]) {
    let Some(headline) = tree.headline else { return };
    let opening =
        kept.iter_mut().zip(&tree.blocks).enumerate().filter(|(index, (kept, _))| **kept && *index != headline);
    for (_, (kept, block)) in opening.take(2) {
        *kept = block.fingerprint != tree.blocks[headline].fingerprint;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_manual_is_kept_whole_when_the_model_underrates_later_sections() {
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
        let tree = BlockTree::build(&page, reading.headline).unwrap();
        let is_rated_high = |block: usize| matches!(block / 2, 0..60 | 90..110);
        let probabilities =
            (0..tree.blocks.len()).map(|block| if is_rated_high(block) { 0.99 } else { 0.01 }).collect();

        let kept = decide(&page, &tree, &reading, probabilities);
        assert!(kept[..220].iter().all(|&kept| kept), "everything among the kept sections");
        assert!(kept[221..240].iter().step_by(2).all(|&kept| kept), "the sentences after them");
        assert_eq!(kept[240..], [false], "the comment");
    }
}
