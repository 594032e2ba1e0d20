//! Rules for the parts of a news article or a blog post.

use crate::content::block_tree::BlockTree;
use crate::content::blocks::visible_texts;
use crate::content::records::Record;
use crate::html::Page;
use crate::records::labels;

/// A standfirst is among this many blocks after the headline.
const STANDFIRST_REACH: usize = 2;
const MIN_STANDFIRST_PROBABILITY: f32 = 0.1;

/// The words that introduce a link to another article.
#[rustfmt::skip]
const POINTERS: &[&str] = &[
    "read more", "read also", "also read", "read next", "related", "related article", "related reading", "more",
    "lesen sie auch", "auch interessant", "mehr zum thema", "lesetipp", "lire aussi", "à lire aussi", "a lire aussi", "lee también",
    "te puede interesar", "leia também", "leia mais", "leggi anche", "lees ook", "les også", "læs også", "läs också", "czytaj także",
    "читайте также", "相关阅读", "延伸阅读", "推荐阅读", "延伸閱讀", "関連記事", "あわせて読みたい",
];

/// Keeps the summary under the headline. Many training labels leave it out, but it may state facts of its own.
pub(super) fn keep_standfirst(tree: &BlockTree, probabilities: &[f32], kept: &mut [bool]) {
    let Some(headline) = tree.headline else { return };
    let mut opening = (headline + 1..kept.len()).take(STANDFIRST_REACH);
    if let Some(index) = opening.find(|&index| tree.blocks[index].counts.prose >= 80) {
        kept[index] |= probabilities[index] >= MIN_STANDFIRST_PROBABILITY
            && tree.blocks[index].ends_sentence()
            && tree.records[index] == Record::None
            && !tree.is_clutter(index, tree.common_group(index, headline));
    }
}

/// Drops a line such as "Read more: A title", in which the title is a link to another page of the site.
pub(super) fn drop_pointers_to_other_articles(page: &Page, tree: &BlockTree, kept: &mut [bool]) {
    for (block, kept) in tree.blocks.iter().zip(kept).filter(|(_, kept)| **kept) {
        let counts = block.counts;
        let is_pointer = || {
            let first = visible_texts(page, block).find(|text| !text.trim().is_empty()).unwrap_or("");
            POINTERS.contains(&labels::normalize(first.split([':', '：', '|']).next().unwrap_or("")).as_str())
        };
        let is_link =
            counts.linked >= 20 && counts.size - counts.linked <= 24 && block.links == 1 && counts.prices == 0;
        *kept = !(is_link && counts.linked_off_site + counts.linked_in_page == 0 && is_pointer());
    }
}
