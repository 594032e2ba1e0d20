//! The library joins a table that fills several pages into one, on the first of them. This gives each page its rows back.

use std::collections::{BTreeMap, HashMap};

use pdf_inspector::TextItem;

use super::items::{Items, is_text};
use super::page::{Block, Cell};

/// The words of a page that no row has accounted for yet.
struct Words<'a>(HashMap<&'a str, usize>);

impl<'a> Words<'a> {
    fn of(items: &'a [TextItem]) -> Self {
        let mut words = HashMap::new();
        for word in items.iter().filter(|item| is_text(item)).flat_map(|item| item.text.split_whitespace()) {
            *words.entry(word).or_default() += 1;
        }
        Words(words)
    }

    fn count(&self, row: &[Cell]) -> usize {
        words(row).filter(|word| self.0.get(*word).is_some_and(|&left| left > 0)).count()
    }

    fn take(&mut self, row: &[Cell]) {
        for word in words(row) {
            self.0.get_mut(word).into_iter().for_each(|left| *left = left.saturating_sub(1));
        }
    }
}

fn words(row: &[Cell]) -> impl Iterator<Item = &str> {
    row.iter().flat_map(|cell| cell.text.split_whitespace())
}

/// Moves rows from a page's last table on to the pages after it that have no blocks, each part under the header.
pub(super) fn spread(pages: &mut BTreeMap<u32, Vec<Block>>, items: &Items) {
    for first in pages.keys().copied().collect::<Vec<_>>() {
        let followers: Vec<u32> =
            (first + 1..).take_while(|page| items.contains_key(page) && !pages.contains_key(page)).collect();
        let Some(Block::Table(rows)) = pages.get_mut(&first).and_then(|blocks| blocks.last_mut()) else { continue };
        let mut unseen: Vec<Words> =
            std::iter::once(&first).chain(&followers).map(|page| Words::of(&items[page])).collect();
        let header = rows[0].clone();
        let mut parts = vec![Vec::new()];
        for row in std::mem::take(rows) {
            let here = parts.len() - 1;
            if !parts[here].is_empty()
                && unseen.get(here + 1).is_some_and(|next| next.count(&row) > unseen[here].count(&row))
            {
                parts.push(vec![header.clone()]);
            }
            let here = parts.len() - 1;
            unseen[here].take(&row);
            parts[here].push(row);
        }
        *rows = parts.remove(0);
        pages.extend(followers.into_iter().zip(parts).map(|(page, rows)| (page, vec![Block::Table(rows)])));
    }
}
