//! Keeps a product's own facts, and drops the other products that its page recommends.

use foldhash::HashMap;

use crate::content::block_tree::{BlockParent, BlockTree, MAX_CARD_BLOCKS};
use crate::content::blocks::{Kind, visible_texts};
use crate::content::names::{Regions, is_details_title};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::metadata::Reading;
use crate::text::mentions;

/// A larger element that is named after variants also holds something else.
/// A longer menu is of countries or stores.
const MAX_CHOICES_SIZE: u32 = 400;
const MAX_VARIANT_BLOCKS: usize = 16;
/// The variants start within this many blocks of the headline.
const VARIANT_REACH: usize = 40;

/// Phrases in the heading of a section that recommends other products.
#[rustfmt::skip]
const RECOMMENDATION_HEADINGS: &[&str] = &[
    "related", "similar", "recommended for", "we recommend", "also like", "also love", "also bought", "also viewed",
    "also need", "bought together", "recently viewed", "complete the", "pairs well", "sponsored", "more from",
    "more like this",
    "ähnliche", "kauften auch", "könnte ihnen", "könnte dir", "similaires", "aimerez aussi", "relacionados", "similares",
    "también te", "похожие", "также покупают", "рекомендуем", "推荐", "推薦", "猜你喜欢", "看了又看", "相关商品", "関連商品",
    "おすすめ商品",
];

/// Returns whether the page calls itself a product page, although no product could be read from it.
pub(super) fn is_named_product(tree: &BlockTree, reading: &Reading) -> bool {
    reading.kind.contains("product")
        || tree.headline.is_some_and(|at| tree.regions(at).contains(Regions::NAMED_PRODUCT))
}

/// Keeps a product's price and specifications. A page that does not declare a product counts as a product page only
/// if it shows a price directly under its headline.
pub(super) fn keep_price_and_specifications(tree: &BlockTree, is_product: bool, kept: &mut [bool]) {
    let elsewhere = Regions::NAV
        | Regions::FOOTER
        | Regions::DIALOG
        | Regions::NAMED_RELATED
        | Regions::NAMED_REVIEW
        | Regions::NAMED_FILTER;
    let headline = tree.headline.unwrap_or(0);
    let own = |block: usize| tree.regions_below(block, tree.common_group(block, headline));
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
pub(super) fn keep_declared_price(page: &Page, tree: &BlockTree, reading: &Reading, kept: &mut [bool]) {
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
pub(super) fn keep_names_of_prices(tree: &BlockTree, kept: &mut [bool]) {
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

/// Keeps the availability and the choices near the headline, such as the sizes and colours.
pub(super) fn keep_variants(page: &Page, tree: &BlockTree, kept: &mut [bool]) {
    let Some(headline) = tree.headline else { return };
    let elsewhere = Regions::AROUND_CONTENT | Regions::NAMED_RELATED | Regions::NAMED_POPUP | Regions::NAMED_CARD;
    let near = headline + 1..headline + 1 + VARIANT_REACH;
    for element in tree
        .parents
        .iter()
        .filter(|element| element.own_regions.intersects(Regions::NAMED_VARIANT | Regions::NAMED_STOCK))
    {
        let first = element.blocks.start;
        if near.contains(&first)
            && element.blocks.len() <= MAX_VARIANT_BLOCKS
            && !tree.regions_below(first, tree.common_group(first, headline)).intersects(elsewhere)
        {
            element.blocks.clone().for_each(|block| kept[block] |= tree.blocks[block].counts.prose == 0);
        }
    }
    for index in near.take_while(|&index| index < tree.blocks.len()) {
        let block = &tree.blocks[index];
        if block.counts.controls > 0
            && block.counts.size <= MAX_CHOICES_SIZE
            && !tree
                .regions_below(index, tree.common_group(index, headline))
                .intersects(elsewhere | Regions::NAMED_REVIEW)
            && block.nodes.clone().any(|node| is_choice(page, node))
        {
            kept[index] = true;
            kept[index - 1] |= matches!(page.dom.name(tree.blocks[index - 1].element), "legend" | "label");
        }
    }
}

/// Whether a node is a menu or a radio button of a form, other than for the quantity.
fn is_choice(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    let names_other = |name: &str| mentions(name, &["quant", "qty", "country", "currency", "sort", "rating"]);
    (dom.tag(node) == Tag::Select || (dom.tag(node) == Tag::Input && dom.attr(node, "type") == Some("radio")))
        && !page.is_hidden(node)
        && !["name", "id"].iter().filter_map(|name| dom.attr(node, name)).any(names_other)
        && dom.ancestors(node).any(|outer| dom.tag(outer) == Tag::Form)
}

/// Keeps each section that is titled as the product's description or specifications. Shops also put them in dialogs.
pub(super) fn keep_details(page: &Page, tree: &BlockTree, probabilities: &[f32], kept: &mut [bool]) {
    let Some(headline) = tree.headline else { return };
    let section_ends = tree.section_ends();
    let elsewhere =
        Regions::NAV | Regions::FOOTER | Regions::NAMED_RELATED | Regions::NAMED_REVIEW | Regions::NAMED_FILTER;
    for title in (headline + 1..kept.len()).filter(|&title| tree.blocks[title].counts.size < 40) {
        let is_popup = tree.regions(title).intersects(Regions::DIALOG | Regions::NAMED_POPUP);
        if tree.levels[title].is_none()
            || !is_details_title(page.dom.text(tree.blocks[title].first_text), is_popup)
            || tree.regions_below(title, tree.common_group(title, headline)).intersects(elsewhere)
        {
            continue;
        }
        let is_section = |&group: &usize| tree.parents[group].blocks.end > title + 2;
        let end = tree.groups(title).take(3).find(is_section).map_or(title, |group| tree.parents[group].blocks.end);
        for index in title + 1..end.min(section_ends[title]) {
            let block = &tree.blocks[index];
            kept[index] |=
                block.link_share() < 0.5 && block.in_controls == 0 && (is_popup || probabilities[index] >= 0.05);
        }
    }
}

/// Drops related products and recommendations, whose prices would be mistaken for the product's own.
pub(super) fn drop_recommendations(page: &Page, tree: &BlockTree, kept: &mut [bool]) {
    let Some(headline) = tree.headline else { return };
    let elements = || tree.parents.iter().filter(|element| !element.blocks.contains(&headline));
    let is_card = |element: &&BlockParent| {
        let counts = tree.counts(element.blocks.clone());
        counts.prices > 0
            && counts.linked >= 8
            && element.blocks.len() <= 2 * MAX_CARD_BLOCKS
            && !element.regions.contains(Regions::NAMED_VARIANT)
    };
    let mut siblings: HashMap<(usize, u64), usize> = HashMap::default();
    elements().filter(is_card).for_each(|card| *siblings.entry((card.parent, card.shape)).or_default() += 1);
    for element in elements() {
        let first = element.blocks.start;
        let has_heading = || {
            element.blocks.len() > 1
                && tree.parents[element.parent].blocks.start < first
                && tree.blocks[first].counts.size < 60
                && tree.blocks[first].counts.prose == 0
                && {
                    let heading = visible_texts(page, &tree.blocks[first]).collect::<String>().to_lowercase();
                    RECOMMENDATION_HEADINGS.iter().any(|phrase| heading.contains(phrase))
                }
        };
        let counts = tree.counts(element.blocks.clone());
        let is_section = counts.linked > 0
            && (element.own_regions.contains(Regions::NAMED_RELATED)
                || (counts.prices + counts.teasers > 0 && has_heading()));
        if is_section || (is_card(&element) && siblings[&(element.parent, element.shape)] >= 3) {
            kept[element.blocks.clone()].fill(false);
        }
    }
}
