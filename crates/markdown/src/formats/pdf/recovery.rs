//! Checks a page's blocks against its text. The library takes any short number near the head or the foot of a page for
//! a page number, and lines that differ only in their numbers for a running header.

use std::collections::HashMap;

use pdf_inspector::TextItem;

use super::headers_footers::Boilerplate;
use super::items::is_text;
use super::lines;
use super::page::Block;

/// A shorter text may be found on a page by chance.
const DISTINCT_BYTES: usize = 6;

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}

/// Whether the library could take this for a page number, on a page of any size.
pub(super) fn is_like_a_page_number(item: &TextItem) -> bool {
    let text = item.text.trim();
    text.len() <= 4 && text.bytes().all(|byte| byte.is_ascii_digit()) && !(101.0..719.0).contains(&item.y)
}

/// The rows of a page, from the top down, that have content which is not in its blocks.
pub(super) fn lost_rows<'a>(
    blocks: &[Block],
    items: &'a [TextItem],
    boilerplate: &Boilerplate,
) -> Vec<Vec<&'a TextItem>> {
    let shown: String = blocks.iter().flat_map(Block::texts).flat_map(letters).collect();
    let is_shown = |items: &[&TextItem]| {
        let text: String = items.iter().flat_map(|item| letters(&item.text)).collect();
        text.len() >= DISTINCT_BYTES && shown.contains(&text)
    };
    let mut missing: HashMap<char, isize> = HashMap::new();
    for item in items.iter().filter(|item| is_text(item) && (!boilerplate.holds(item) || is_shown(&[item]))) {
        letters(&item.text).for_each(|letter| *missing.entry(letter).or_default() += 1);
    }
    shown.chars().for_each(|letter| *missing.entry(letter).or_default() -= 1);
    let is_lost = |item: &&TextItem| {
        let is_missing = |letter| missing.get(&letter).is_some_and(|&count| count > 0);
        letters(&item.text).next().is_some() && letters(&item.text).all(is_missing) && !is_shown(&[item])
    };
    let mut rows = lines::rows(items.iter().filter(|item| is_text(item) && !boilerplate.holds(item)));
    rows.retain(|row| row.iter().any(is_lost) && !is_shown(row));
    rows
}

/// Puts rows back, before the blocks or after them.
pub(super) fn restore(blocks: &mut Vec<Block>, rows: &[Vec<&TextItem>], items: &[TextItem]) {
    let is_high = |row: &&Vec<&TextItem>| items.iter().filter(|item| item.y > row[0].y).count() * 2 < items.len();
    let (above, below): (Vec<_>, Vec<_>) = rows.iter().partition(is_high);
    let paragraph = |row: &Vec<&TextItem>| Block::Paragraph(lines::text(row));
    blocks.splice(..0, above.into_iter().map(paragraph));
    blocks.extend(below.into_iter().map(paragraph));
}
