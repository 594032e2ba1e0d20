//! Lays out the pages of one document, with the decisions that need all of them: the body font, the levels of headings,
//! running headers, hyphenation, and tables that continue on the next page.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hayro::hayro_syntax::Pdf;

use super::block::{self, Block, Level};
use super::lines::SOFT_HYPHEN;
use super::page::{Page, Word};
use super::paragraphs::BodyFont;
use super::{headers_footers, layout, tagged};
use crate::formats::html_builder::HtmlBuilder;

/// The parts of each page by its number. A page has a second part if much of its text is sideways.
pub(super) type Pages = BTreeMap<usize, Vec<Page>>;

/// Returns the blocks of each page that has text.
pub(super) fn blocks(mut pages: Pages, pdf: Option<&Pdf>) -> BTreeMap<usize, Vec<Block>> {
    headers_footers::remove(
        pages.iter_mut().filter_map(|(&number, parts)| Some((number, parts.first_mut()?))).collect(),
    );
    mark_hyphenation(&mut pages);
    let body = body_font(&pages);
    let upright =
        pages.iter().filter(|(_, parts)| parts.len() == 1).map(|(&number, parts)| (number, &parts[0])).collect();
    let mut tagged = pdf.map(|pdf| tagged::pages(pdf, &upright)).unwrap_or_default();
    let mut blocks = BTreeMap::new();
    for (&number, parts) in &pages {
        let by_layout: Vec<Block> = parts.iter().flat_map(|part| layout::blocks(part, body)).collect();
        // A table that was made with tabs or spaces is tagged as paragraphs, and only the layout shows it.
        let mut page = tagged
            .remove(&number)
            .filter(|by_tags| 2 * cell_count(by_tags) >= cell_count(&by_layout))
            .unwrap_or(by_layout);
        if let Some(previous) = blocks.get(&(number - 1)).map(Vec::as_slice) {
            continue_table(previous, &mut page);
        }
        if !page.is_empty() {
            blocks.insert(number, page);
        }
    }
    blocks
}

/// Generates the HTML of each page.
pub(super) fn html(pages: &BTreeMap<usize, Vec<Block>>) -> impl Iterator<Item = (usize, HtmlBuilder)> {
    let size = |block: &Block| if let Block::Heading(Level::FontSize(size), _) = block { Some(*size) } else { None };
    let mut sizes: Vec<u32> = pages.values().flatten().filter_map(size).collect();
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    sizes.dedup();
    pages.iter().map(move |(&number, blocks)| {
        let mut html = HtmlBuilder::default();
        block::write(blocks, &sizes, &mut html);
        (number, html)
    })
}

fn all_words(pages: &Pages) -> impl Iterator<Item = &Word> {
    pages.values().flatten().flat_map(|page| &page.words)
}

fn body_font(pages: &Pages) -> BodyFont {
    let mut bytes: HashMap<(u32, bool), usize> = HashMap::default();
    for word in all_words(pages).filter(|word| word.text.starts_with(char::is_alphabetic)) {
        *bytes.entry(((2.0 * word.size).round() as u32, word.is_bold)).or_default() += word.text.len();
    }
    // Tables and notes in small print can outnumber the body text, so the largest common size is taken.
    let most = bytes.values().copied().max().unwrap_or(0);
    let common = bytes.into_iter().filter(|&(_, count)| 2 * count > most).map(|((size, is_bold), _)| (size, !is_bold));
    let (half_points, is_regular) = common.max().unwrap_or((20, true));
    BodyFont { size: half_points as f32 / 2.0, is_bold: !is_regular }
}

/// Marks a hyphen at the end of a line as a soft one, if it only breaks a word. The evidence is the document's own
/// vocabulary: it has the whole word elsewhere, or it hyphenates other words and these halves are not both words.
fn mark_hyphenation(pages: &mut Pages) {
    let spellings = |pair: &[Word]| {
        let start = pair[0]
            .text
            .strip_suffix(['-', '‐'])
            .filter(|_| pair[1].baseline > pair[0].baseline + 0.5 * pair[0].size)?;
        let start = start.rsplit(|c: char| !c.is_alphabetic()).next().filter(|start| start.len() > 1)?;
        let end = pair[1]
            .text
            .split(|c: char| !c.is_alphabetic())
            .next()
            .filter(|end| end.starts_with(char::is_lowercase))?;
        Some([format!("{start}{end}"), format!("{start}-{end}"), start.to_owned(), end.to_owned()])
    };
    let broken: Vec<[String; 4]> =
        pages.values().flatten().flat_map(|page| page.words.windows(2).filter_map(spellings)).collect();
    if broken.is_empty() {
        return;
    }
    let mut counts: HashMap<&str, usize> = broken.iter().flatten().map(|spelling| (spelling.as_str(), 0)).collect();
    for word in all_words(pages) {
        counts.get_mut(word.text.trim_matches(|c: char| !c.is_alphabetic())).into_iter().for_each(|count| *count += 1);
    }
    let count = |spelling: &String| counts[spelling.as_str()];
    let hyphenates = 3 * broken.iter().filter(|[whole, ..]| count(whole) > 0).count() >= broken.len().max(6);
    let is_soft = |[whole, compound, start, end]: [String; 4]| {
        // Each half was counted once where it is broken.
        count(&whole) > count(&compound) || hyphenates && count(&compound) == 0 && count(&start).min(count(&end)) < 2
    };
    for page in pages.values_mut().flatten() {
        for index in 1..page.words.len() {
            if spellings(&page.words[index - 1..=index]).is_some_and(is_soft) {
                let text = &mut page.words[index - 1].text;
                text.pop();
                text.push(SOFT_HYPHEN);
            }
        }
    }
}

fn cell_count(blocks: &[Block]) -> usize {
    let cells = |block: &Block| if let Block::Table(table) = block { table.rows.iter().map(Vec::len).sum() } else { 0 };
    blocks.iter().map(cells).sum()
}

/// Repeats the header of the table that ends the previous page, if this page starts with more of its rows.
fn continue_table(previous: &[Block], page: &mut [Block]) {
    if let (Some(Block::Table(start)), Some(Block::Table(rest))) = (previous.last(), page.first_mut())
        && rest.header_rows == 0
        && rest.width() == start.width()
    {
        rest.rows.splice(..0, start.rows[..start.header_rows].iter().cloned());
        rest.header_rows = start.header_rows;
    }
}
