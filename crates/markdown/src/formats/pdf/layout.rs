//! Finds the blocks of a page from the positions of its words: ruled tables, then columns, then aligned tables and
//! paragraphs within each column.

use super::block::Block;
use super::columns::{self, Content, Item};
use super::lines::{Line, Text, lines};
use super::page::{Page, Word};
use super::paragraphs::{self, BodyFont};
use super::segments::segments;
use super::tables::{aligned, ruled};

pub(super) fn blocks(page: &Page, body: BodyFont) -> Vec<Block> {
    let mut words: Vec<&Word> = page.words.iter().collect();
    let ruled::Grids { tables, figures } = ruled::take_tables(&mut words, page);
    let (rotated, words): (Vec<&Word>, Vec<&Word>) = words.into_iter().partition(|word| word.is_rotated);
    let mut items: Vec<Item> =
        tables.into_iter().map(|(rect, table)| Item::new(rect, Content::Table(Block::Table(table)))).collect();
    for line in lines(words) {
        items.extend(
            segments(&line, &page.rules).into_iter().map(|segment| Item::new(segment.rect, Content::Text(segment))),
        );
    }
    let mut blocks = Vec::new();
    let flush = |words: &mut Vec<&Word>, blocks: &mut Vec<Block>| {
        let lines = lines(words.drain(..));
        let mut start = 0;
        for (range, table) in aligned::find(&lines, page, &figures) {
            blocks.extend(paragraphs::blocks(&lines[start..range.start], body));
            blocks.push(table);
            start = range.end;
        }
        blocks.extend(paragraphs::blocks(&lines[start..], body));
    };
    for region in columns::regions(items, &page.rules) {
        let mut words = Vec::new();
        for item in region {
            match item.content {
                Content::Text(segment) => words.extend(segment.words),
                Content::Table(table) => {
                    flush(&mut words, &mut blocks);
                    blocks.push(table);
                }
            }
        }
        flush(&mut words, &mut blocks);
    }
    blocks.extend(rotated.into_iter().map(|word| Block::Paragraph(Text::new(&[Line::new(vec![word])]))));
    blocks
}
