//! Turns the model's probabilities into a choice of blocks, and applies the rules that override the model.
//!
//! A reader of the Markdown cannot see what was dropped, so almost every rule keeps blocks that the model would drop.

mod article;
mod authored_region;
mod copies;
mod listing;
mod page_kind;
mod penalties;
mod product;
mod recipe;
mod text;

use super::block_tree::BlockTree;
use crate::html::Page;
use crate::metadata::Reading;
use copies::Copies;
use page_kind::PageKind;

/// The thresholds on a page whose probabilities are all near 0 or 1.
const THRESHOLD: f32 = 0.4;
const ARTICLE_THRESHOLD: f32 = 0.48;
const PRODUCT_THRESHOLD: f32 = 0.45;
const THREAD_THRESHOLD: f32 = 0.55;
/// How the threshold of an article follows its expected F1. At 0 it is constant, and at 1 it is proportional.
const ARTICLE_EXPONENT: f32 = 0.5;

/// Returns, for each block, whether it is kept.
pub(super) fn decide(
    page: &Page,
    tree: &BlockTree,
    reading: &Reading,
    mut probabilities: Vec<f32>,
    is_documentation: bool,
) -> Vec<bool> {
    let kind = PageKind::of(tree, reading, &probabilities);
    let copies = Copies::find(tree, kind);
    copies.merge(&mut probabilities);
    text::average_lists(tree, &mut probabilities);
    let threshold = threshold(tree, kind, &probabilities);
    let unpenalised = probabilities.clone();
    penalties::lower(tree, kind, &mut probabilities);
    let mut kept: Vec<bool> = probabilities.iter().map(|&probability| probability >= threshold).collect();

    text::keep_small_page(tree, &mut kept);
    if matches!(kind, PageKind::Article | PageKind::Other) {
        text::keep_long_text(tree, &mut kept);
        listing::keep_rest_of_list(tree, &mut kept);
    }
    text::fill_holes(tree, &probabilities, &mut kept);
    text::keep_sibling_paragraphs(tree, &probabilities, &mut kept);
    text::keep_paragraphs_of_main_template(tree, &unpenalised, &mut kept);
    text::keep_side_notes(tree, &mut kept);
    text::keep_main_table(tree, &mut kept);
    copies.drop_second(&probabilities, &mut kept);
    listing::keep_repeated_facts(tree, &mut kept);
    listing::choose_cards(tree, kind, [&probabilities, &unpenalised], threshold, &mut kept);
    match kind {
        PageKind::Article => {
            article::keep_standfirst(tree, &unpenalised, &mut kept);
            article::drop_pointers_to_other_articles(page, tree, &mut kept);
            recipe::keep(page, tree, reading, &mut kept);
        }
        PageKind::Thread => listing::choose_posts(tree, &mut kept),
        PageKind::Product => {
            product::keep_variants(page, tree, &mut kept);
            product::keep_details(page, tree, &unpenalised, &mut kept);
            product::keep_price_and_specifications(tree, true, &mut kept);
            product::drop_recommendations(page, tree, &mut kept);
        }
        PageKind::Other => {
            listing::keep_main_list(tree, &mut kept);
            product::keep_price_and_specifications(tree, product::is_named_product(tree, reading), &mut kept);
            recipe::keep(page, tree, reading, &mut kept);
        }
    }
    product::keep_declared_price(page, tree, reading, &mut kept);
    product::keep_names_of_prices(tree, &mut kept);
    text::keep_headings(tree, &mut kept);
    text::drop_heading_of_dropped_contents(tree, &mut kept);
    text::keep_file_names(page, tree, &mut kept);
    text::drop_advert_labels(tree, &mut kept);
    text::drop_second_title(tree, &mut kept);
    if is_documentation {
        authored_region::keep(page, tree, &mut kept);
    }
    text::keep_something(tree, &mut kept);
    kept
}

/// Returns the probability from which a block is kept.
///
/// Keeping a block raises a page's F1 when the block's probability is more than half of that F1. The threshold is
/// therefore proportional to the best F1 that the probabilities promise, and it is lower on an uncertain page. It falls
/// less for an article, because the uncertain blocks around an article are usually other stories.
fn threshold(tree: &BlockTree, kind: PageKind, probabilities: &[f32]) -> f32 {
    let sizes = tree.blocks.iter().map(|block| block.counts.size as f32);
    let mut ranked: Vec<(f32, f32)> = probabilities.iter().copied().zip(sizes).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let content: f32 = ranked.iter().map(|(probability, size)| probability * size).sum();
    let (mut kept, mut found, mut best) = (0.0, 0.0, 0.0_f32);
    for (probability, size) in ranked {
        (kept, found) = (kept + size, found + probability * size);
        best = best.max(2.0 * found / (kept + content));
    }
    match kind {
        PageKind::Article => ARTICLE_THRESHOLD * best.powf(ARTICLE_EXPONENT),
        PageKind::Thread => THREAD_THRESHOLD * best,
        PageKind::Product => PRODUCT_THRESHOLD * best,
        PageKind::Other => THRESHOLD * best,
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
        let tree = BlockTree::build(&page, reading.headline, &Default::default()).unwrap();
        let is_rated_high = |block: usize| matches!(block / 2, 0..60 | 90..110);
        let probabilities =
            (0..tree.blocks.len()).map(|block| if is_rated_high(block) { 0.99 } else { 0.01 }).collect();

        let kept = decide(&page, &tree, &reading, probabilities, false);
        assert!(kept[..220].iter().all(|&kept| kept), "everything among the kept sections");
        assert!(kept[221..240].iter().step_by(2).all(|&kept| kept), "the sentences after them");
        assert_eq!(kept[240..], [false], "the comment");
    }

    #[test]
    fn a_list_that_headings_divide_keeps_its_first_and_last_items() {
        let day = |day: usize| {
            format!(
                "<h4>{day} May</h4><ul class=edits><li><a href=/{day}>12:00</a> Alice counted berth {day} again and corrected the table of depths</ul>"
            )
        };
        let days: String = (1..=30).map(day).collect();
        let related = "<div class=related><ul class=edits><li><a href=/other>Other pages</a></ul></div>";
        let page = Page::parse_str(&format!("<h1>History</h1><section>{days}{related}</section>"), None).unwrap();
        let reading = crate::metadata::read(&page);
        let tree = BlockTree::build(&page, reading.headline, &Default::default()).unwrap();
        let probabilities =
            (0..tree.blocks.len()).map(|block| if matches!(block, 0 | 3..59) { 0.9 } else { 0.01 }).collect();

        let kept = decide(&page, &tree, &reading, probabilities, false);
        assert!(kept[..61].iter().all(|&kept| kept), "every day and its edit: {kept:?}");
        assert_eq!(kept[61..], [false], "the related link");
    }
}
