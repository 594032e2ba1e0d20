//! The structure that `pdf-inspector` guesses from a page's layout.
//!
//! It comes as Markdown in which nothing is escaped, so a parser would make emphasis of `2*3*4`. Only the starts of its
//! lines are read as marks here, and checked against the page's own text.

use std::collections::{BTreeMap, BTreeSet};

use pdf_inspector::{MarkdownOptions, TextItem};

use super::headers_footers::Boilerplate;
use super::items::{Items, is_text};
use super::page::{BULLETS, Block, Cell, without_marker};
use super::{columns, lines, long_tables, recovery};

/// Added to a number, so that the library does not take it for a page's. It has no setting for that.
const KEEP: char = '\u{2060}';

pub(super) fn options() -> MarkdownOptions {
    MarkdownOptions {
        detect_bold: false,
        detect_italic: false,
        format_urls: false,
        include_links: false,
        include_page_numbers: true,
        remove_page_numbers: false,
        ..MarkdownOptions::default()
    }
}

/// The blocks of each page that has text. `markdown` is missing where the library took the whole file for a scan.
pub(super) fn pages(markdown: Option<&str>, items: &Items, boilerplate: &Boilerplate) -> BTreeMap<u32, Vec<Block>> {
    let content = |number: &u32| -> Vec<TextItem> {
        items[number].iter().filter(|item| is_text(item) && !boilerplate.holds(item)).cloned().collect()
    };
    let texts = by_page(markdown.unwrap_or_default());
    let is_crossed = |number: &u32| {
        markdown.is_none() || texts.get(number).is_some_and(|text| reads_across_columns(text, &content(number)))
    };
    let crossed: BTreeSet<u32> = items.keys().copied().filter(is_crossed).collect();
    let mut pages = read(texts, items);
    pages.iter_mut().for_each(|(number, blocks)| boilerplate.trim(blocks, &items[number]));
    let is_faulty = |number: &u32| {
        let has_losses = |blocks: &Vec<Block>| !recovery::lost_rows(blocks, &items[number], boilerplate).is_empty();
        crossed.contains(number) || pages.get(number).is_some_and(has_losses)
    };
    let faulty: Vec<u32> = items.keys().copied().filter(is_faulty).collect();
    if !faulty.is_empty() {
        // All pages go in, since the levels of headings follow from the sizes in the whole document.
        let mut second =
            read(guess_again(items.keys().map(|number| (content(number), crossed.contains(number)))), items);
        for number in faulty {
            // The second guess does not see a table's rules, and is not worth a table.
            match (pages.get(&number), second.remove(&number)) {
                (Some(first), again)
                    if !crossed.contains(&number) && cell_count(first) > again.as_deref().map_or(0, cell_count) => {}
                (_, Some(again)) => drop(pages.insert(number, again)),
                (_, None) => drop(pages.remove(&number)),
            }
        }
    }
    for (number, items) in items {
        if let Some(blocks) = pages.get_mut(number) {
            let lost = recovery::lost_rows(blocks, items, boilerplate);
            recovery::restore(blocks, &lost, items);
        } else {
            let mut items = content(number);
            columns::stack(&mut items);
            pages.insert(*number, lines::blocks(&items.iter().collect::<Vec<_>>()));
        }
    }
    pages
}

/// The library's Markdown for all of each page's text, with its columns first put under each other if it is marked so.
fn guess_again(pages: impl Iterator<Item = (Vec<TextItem>, bool)>) -> BTreeMap<u32, String> {
    let mut all = Vec::new();
    for (mut items, has_columns) in pages {
        if has_columns {
            columns::stack(&mut items);
        }
        for item in items.iter_mut().filter(|item| recovery::is_like_a_page_number(item)) {
            item.text.insert(item.text.trim_end().len(), KEEP);
        }
        all.append(&mut items);
    }
    let options = MarkdownOptions { strip_headers_footers: false, ..options() };
    by_page(&pdf_inspector::to_markdown_from_items(all, options).replace(KEEP, ""))
}

/// The blocks of the pages whose Markdown is of use.
fn read(mut texts: BTreeMap<u32, String>, items: &Items) -> BTreeMap<u32, Vec<Block>> {
    let text_of = |number: &u32| items[number].iter().filter(|item| is_text(item)).collect::<Vec<_>>();
    texts.retain(|number, text| items.contains_key(number) && !text.trim().is_empty());
    let mut pages = texts.iter().map(|(number, text)| (*number, blocks(text, &text_of(number)))).collect();
    long_tables::spread(&mut pages, items);
    pages.retain(|_, blocks| !blocks.iter().any(is_scrambled_prose));
    pages
}

fn cell_count(blocks: &[Block]) -> usize {
    blocks.iter().filter(|block| matches!(block, Block::Table(_))).map(|table| table.texts().len()).sum()
}

/// The library can take a whole page for one row of a table, and sort its words into columns.
fn is_scrambled_prose(block: &Block) -> bool {
    const MAX_CELL_BYTES: usize = 1500;
    matches!(block, Block::Table(rows) if rows.iter().flatten().any(|cell| cell.text.len() > MAX_CELL_BYTES))
}

fn by_page(markdown: &str) -> BTreeMap<u32, String> {
    let mut pages = BTreeMap::<u32, String>::new();
    let mut number = 0;
    for line in markdown.lines() {
        let marker = line.strip_prefix("<!-- Page ").and_then(|rest| rest.strip_suffix(" -->")?.parse().ok());
        match marker.filter(|&next| next > number) {
            Some(next) => number = next,
            None => pages.entry(number.max(1)).or_default().extend([line, "\n"]),
        }
    }
    pages
}

fn reads_across_columns(text: &str, items: &[TextItem]) -> bool {
    columns::find(items).is_some_and(|band| {
        let crossed = band.crossings.iter().filter(|crossing| text.contains(crossing.as_str())).count();
        crossed >= 2 && crossed * 2 >= band.crossings.len()
    })
}

fn blocks(text: &str, items: &[&TextItem]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let trimmed = line.trim();
        let level = trimmed.bytes().take_while(|&byte| byte == b'#').count();
        let is_own_text =
            || items.iter().any(|item| item.text.starts_with('#') && trimmed.starts_with(item.text.trim_end()));
        if trimmed == "```" {
            blocks.push(Block::Code(
                lines.by_ref().take_while(|line| line.trim() != "```").collect::<Vec<_>>().join("\n"),
            ));
        } else if trimmed.starts_with('|') && lines.next_if(|next| next.starts_with("|---")).is_some() {
            let rows =
                std::iter::once(trimmed).chain(std::iter::from_fn(|| lines.next_if(|next| next.starts_with('|'))));
            blocks.push(Block::Table(rows.map(|row| cells(row, items)).collect()));
        } else if let Some(heading) = trimmed[level..].strip_prefix(' ').filter(|_| level <= 6 && !is_own_text()) {
            // On a page with little else, the library takes any line that stands alone for a heading.
            let is_sentence = heading.ends_with(['.', '。']) && !heading.starts_with(|c: char| c.is_ascii_digit());
            if is_sentence || heading.starts_with(BULLETS) {
                prose(heading, 0, &mut blocks);
            } else {
                blocks.push(Block::Heading(level, heading.to_owned()));
            }
        } else if !trimmed.is_empty() {
            prose(trimmed, u32::from(line.starts_with(' ')), &mut blocks);
        }
    }
    blocks
}

fn prose(line: &str, level: u32, blocks: &mut Vec<Block>) {
    if line.starts_with(BULLETS) {
        // Items with no space after their bullets come run together.
        let items = line.split(BULLETS).map(str::trim).filter(|item| !item.is_empty());
        blocks.extend(items.map(|item| Block::Item(level, format!("•{item}"))));
    } else if without_marker(line).1.len() < line.len() {
        blocks.push(Block::Item(level, line.to_owned()));
    } else {
        blocks.push(Block::Paragraph(line.to_owned()));
    }
}

/// A row's cells. A bar that the page itself shows is not a border between two.
fn cells(row: &str, items: &[&TextItem]) -> Vec<Cell> {
    let barred = items.iter().map(|item| item.text.trim()).filter(|text| text.len() > 1 && text.contains('|'));
    let row = barred.fold(row.to_owned(), |row, text| row.replace(text, &text.replace('|', "\0")));
    let inner = row.strip_prefix('|').unwrap_or(&row);
    inner.split_terminator('|').map(|text| Cell { text: text.replace('\0', "|"), columns: 1, rows: 1 }).collect()
}
