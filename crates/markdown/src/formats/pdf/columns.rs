//! Finds the reading order of a page, by splitting it at the gutters between columns of text.
//!
//! A gap between the columns of a table must not be taken for a gutter, so a gutter needs prose beside it.

use std::ops::Range;

use super::block::Block;
use super::geometry::{Rect, Rules, quantile};
use super::lines::Line;
use super::segments::{is_prose, is_value};

/// The most positions that are tried for one gutter.
const MAX_CANDIDATES: usize = 16;
/// The most times that one page is split.
const MAX_SPLITS: usize = 24;

pub(super) enum Content<'a> {
    /// A segment of a line.
    Text(Line<'a>),
    Table(Block),
}

pub(super) struct Item<'a> {
    pub rect: Rect,
    pub content: Content<'a>,
    is_prose: bool,
}

impl<'a> Item<'a> {
    pub fn new(rect: Rect, content: Content<'a>) -> Self {
        Item { rect, is_prose: matches!(&content, Content::Text(segment) if is_prose(segment)), content }
    }

    fn text(&self) -> Option<&Line<'a>> {
        match &self.content {
            Content::Text(segment) => Some(segment),
            Content::Table(_) => None,
        }
    }
}

/// Splits items into regions that are each read from the top down, and returns them in reading order.
pub(super) fn regions<'a>(mut items: Vec<Item<'a>>, rules: &Rules) -> Vec<Vec<Item<'a>>> {
    items.sort_by(|a, b| a.rect.top.total_cmp(&b.rect.top));
    let (mut done, mut pending, mut splits) = (Vec::new(), vec![items], 0);
    while let Some(mut items) = pending.pop() {
        let Some((x, range)) = find_gutter(&items, rules).filter(|_| splits < MAX_SPLITS) else {
            done.push(items);
            continue;
        };
        splits += 1;
        let below = items.split_off(range.end);
        let (left, right) = items.drain(range).partition(|item| item.rect.left < x);
        pending.extend([below, right, left, items].into_iter().filter(|items: &Vec<Item>| !items.is_empty()));
    }
    done
}

/// The position of the gutter that has the most prose beside it, and the range of items on its two sides.
fn find_gutter(items: &[Item], rules: &Rules) -> Option<(f32, Range<usize>)> {
    if items.iter().filter(|item| item.is_prose).count() < 3 {
        return None;
    }
    let mut best = None;
    for x in candidates(items) {
        let mut start = 0;
        let crosses = |item: &Item| item.rect.left < x && x < item.rect.right;
        let is_ruled = |a: &Item, b: &Item| {
            rules
                .horizontal_between(a.rect.top, b.rect.top)
                .iter()
                .any(|rule| rule.from < x - 20.0 && x + 20.0 < rule.to)
        };
        for stretch in items.chunk_by(|a, b| !crosses(a) && !crosses(b) && !is_ruled(a, b)) {
            let range = trimmed(stretch, x);
            let (left, right): (Vec<&Item>, Vec<&Item>) =
                stretch[range.clone()].iter().partition(|item| item.rect.left < x);
            let score = stretch[range.clone()].iter().filter(|item| item.is_prose).count();
            if best.as_ref().is_none_or(|(best, _, _)| score > *best) && are_columns(&left, &right) {
                best = Some((score, x, start + range.start..start + range.end));
            }
            start += stretch.len();
        }
    }
    best.map(|(_, x, range)| (x, range))
}

/// Positions just left of an edge that several items share, and beside each table.
fn candidates(items: &[Item]) -> Vec<f32> {
    let mut edges: Vec<(f32, usize)> = Vec::new();
    for item in items {
        match item.content {
            Content::Text(_) => edges.push((item.rect.left, if item.is_prose { 3 } else { 1 })),
            Content::Table(_) => edges.extend([(item.rect.left, 30), (item.rect.right + 4.0, 30)]),
        }
    }
    edges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let groups = edges.chunk_by(|a, b| b.0 - a.0 < 1.0).skip(1);
    let mut shared: Vec<(f32, usize)> =
        groups.map(|group| (group[0].0 - 2.0, group.iter().map(|edge| edge.1).sum())).collect();
    shared.retain(|(_, weight)| *weight >= 5);
    shared.sort_by_key(|(_, weight)| std::cmp::Reverse(*weight));
    shared.into_iter().take(MAX_CANDIDATES).map(|(x, _)| x).collect()
}

/// Leaves out the parts at the top and bottom that a horizontal gap separates from the columns, such as a heading.
fn trimmed(stretch: &[Item], x: f32) -> Range<usize> {
    let (mut bands, mut bottom, mut start) = (Vec::new(), f32::MIN, 0);
    for (index, item) in stretch.iter().enumerate() {
        if index > 0 && item.rect.top - bottom > item.text().map_or(10.0, |segment| 0.9 * segment.size) {
            bands.push(start..index);
            start = index;
        }
        bottom = bottom.max(item.rect.bottom);
    }
    bands.push(start..stretch.len());
    let has_prose = |band: &&Range<usize>| stretch[(*band).clone()].iter().any(|item| item.is_prose);
    let has_right_side = |band: &&Range<usize>| stretch[(*band).clone()].iter().any(|item| item.rect.left >= x);
    let first = bands.iter().filter(has_right_side).find(has_prose);
    let is_paragraph = |band: &Range<usize>| {
        let is_full = |item: &&Item| item.is_prose && x - item.rect.right < 0.4 * item.rect.width();
        let full = stretch[band.clone()].iter().filter(is_full).count();
        full > 0 && 2 * full >= band.len()
    };
    let last = bands.iter().rfind(|band| has_right_side(band) && has_prose(band) || is_paragraph(band));
    first.zip(last).map_or(0..0, |(first, last)| first.start..last.end.max(first.start))
}

fn are_columns(left: &[&Item], right: &[&Item]) -> bool {
    match (prose_lines(left), prose_lines(right)) {
        (3.., 3..) => true,
        (lines @ 3.., _) => is_independent(right, left, lines),
        (_, lines @ 3..) => is_independent(left, right, lines),
        _ => false,
    }
}

/// The number of prose lines on one side, or zero if that side is not mostly paragraphs.
fn prose_lines(side: &[&Item]) -> usize {
    let widths = || side.iter().filter(|item| item.is_prose).map(|item| item.rect.width());
    let all: f32 = side.iter().filter(|item| item.text().is_some()).map(|item| item.rect.width()).sum();
    let usual = quantile(widths(), 0.7);
    let full = widths().filter(|&width| width > 0.8 * usual).count();
    if widths().sum::<f32>() >= 0.65 * all && 2 * full >= widths().count() { widths().count() } else { 0 }
}

/// Whether what is beside a column of prose is separate from it, and not the other cells of the same rows.
fn is_independent(side: &[&Item], prose: &[&Item], prose_lines: usize) -> bool {
    if side.iter().any(|item| item.text().is_none()) {
        return true;
    }
    let segments = || side.iter().filter_map(|item| item.text());
    let (own, other) =
        (Rect::around(side.iter().map(|item| item.rect)), Rect::around(prose.iter().map(|item| item.rect)));
    let first_column = || segments().filter(|segment| segment.rect.left < own.left + 3.0 * segment.size);
    let labels = first_column().filter(|segment| !is_value(&segment.plain())).count();
    if prose_lines < 6 || side.len() < 4 || own.left > other.left && 2 * labels <= first_column().count() {
        return false;
    }
    let mut baselines: Vec<f32> = prose.iter().filter_map(|item| item.text()).map(|segment| segment.baseline).collect();
    baselines.sort_by(f32::total_cmp);
    let is_level = |segment: &&Line| {
        let next = baselines.get(baselines.partition_point(|&baseline| baseline < segment.baseline - 1.0));
        next.is_some_and(|baseline| *baseline < segment.baseline + 1.0)
    };
    let running =
        prose.iter().filter_map(|item| item.text()).filter(|line| line.starts_with(char::is_lowercase)).count();
    let is_dense = 2 * first_column().count() >= prose_lines;
    let is_table = side.len() >= 2 * first_column().count() && 10 * running >= 7 * prose_lines;
    is_dense && (is_table || 5 * segments().filter(is_level).count() < 3 * side.len())
}
