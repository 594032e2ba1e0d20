//! The header of a table that has no grid: which columns each heading is above.

use std::ops::Range;

use super::body::Columns;
use super::row::{Piece, Row};
use crate::formats::pdf::block::Cell;
use crate::formats::pdf::geometry::{Rect, Rules};
use crate::formats::pdf::lines::Text;

const MAX_LEVELS: usize = 3;

/// Widens each column to its heading, and adds a column for a heading that has no values under it.
pub(super) fn add_columns(head: &[Row], columns: &mut Columns) {
    let Some(row) =
        head.iter().rev().max_by_key(|row| row.pieces.len()).filter(|row| row.pieces.len() + 1 >= columns.len())
    else {
        return;
    };
    for piece in &row.pieces {
        let rect = piece.line.rect;
        let range = columns.overlapped(rect);
        if !range.is_empty() {
            continue;
        }
        let has_heading = |column: &Rect| {
            head.iter()
                .flat_map(|row| &row.pieces)
                .any(|other| other.line.rect.overlaps_in_x(*column) && columns.overlapped(other.line.rect).len() == 1)
        };
        let distance = |&index: &usize| (columns.0[index].centre().0 - rect.centre().0).abs();
        let neighbours = (range.start.saturating_sub(1)..columns.len().min(range.start + 1))
            .filter(|&index| !has_heading(&columns.0[index]));
        // The first column holds labels and often has no heading, so it takes one only if the heading is close to it.
        let neighbours = neighbours.filter(|&index| index > 0 || range.start == 0 || row.pieces.len() == columns.len());
        match neighbours.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            Some(index) => columns.0[index] = Rect::around([columns.0[index], rect]),
            None if row.pieces.len() >= columns.len() => columns.0.insert(range.start, rect),
            None => {}
        }
    }
}

/// The header rows. A heading that spans columns is repeated in each of them.
pub(super) fn rows(head: &[Row], columns: &Columns, rules: &Rules) -> Vec<Vec<Cell>> {
    let mut stacks: Vec<Vec<(Range<usize>, Text)>> = vec![Vec::new(); columns.len()];
    for (index, row) in head.iter().enumerate() {
        let pieces: Vec<Piece> = match underline(row, &row.pieces[0], rules, columns) {
            Some(_) if index + 1 < head.len() => row.pieces.clone(),
            _ => row.pieces.iter().flat_map(|piece| columns.split(piece)).collect(),
        };
        let repeated = repeated_groups(&pieces, &head[index + 1..], columns);
        for (position, piece) in pieces.iter().enumerate() {
            let is_last = index + 1 == head.len();
            let range = enclosed(piece, rules, columns)
                .or_else(|| repeated.as_ref().map(|groups| groups[position].clone()))
                .or_else(|| {
                    head[index..]
                        .iter()
                        .take(3)
                        .find_map(|below| {
                            underline(below, piece, rules, columns).filter(|range| {
                                is_only_heading(range, piece, &pieces, columns)
                                    && (std::ptr::eq(below, row) || columns.overlapped(piece.line.rect).len() > 1)
                            })
                        })
                        .filter(|_| !is_last)
                })
                .unwrap_or_else(|| centred_range(piece, &pieces, columns, is_last));
            for stack in &mut stacks[range.clone()] {
                match stack.last_mut() {
                    Some((above, text)) if *above == range => text.push_line(&piece.line),
                    _ => stack.push((range.clone(), Text::new(std::slice::from_ref(&piece.line)))),
                }
            }
        }
    }
    for stack in &mut stacks {
        while stack.len() > MAX_LEVELS {
            let (_, mut top) = stack.remove(0);
            top.push_break();
            stack[0].1.0.splice(..0, top.0);
        }
    }
    let levels = stacks.iter().map(Vec::len).max().unwrap_or(0);
    let cell = |stack: &Vec<(Range<usize>, Text)>, level: usize| {
        Cell::new(stack.get(level).or(stack.last()).map(|(_, text)| text.clone()).unwrap_or_default())
    };
    (0..levels).map(|level| stacks.iter().map(|stack| cell(stack, level)).collect()).collect()
}

/// The columns whose centres lie between two positions.
fn between(columns: &Columns, left: f32, right: f32) -> Range<usize> {
    let index = |x: f32| columns.0.partition_point(|column| column.centre().0 < x);
    index(left)..index(right)
}

/// The columns between the vertical rules on the two sides of a heading.
fn enclosed(piece: &Piece, rules: &Rules, columns: &Columns) -> Option<Range<usize>> {
    let (x, y) = piece.line.rect.centre();
    let table = Rect::around(columns.0.iter().copied());
    let left = rules.vertical_between(table.left, x).iter().rev().find(|rule| rule.covers(y)).map(|rule| rule.at);
    let right = rules.vertical_between(x, table.right).iter().find(|rule| rule.covers(y)).map(|rule| rule.at);
    let (from, to) = (left.unwrap_or(table.left), right.unwrap_or(table.right));
    let range = between(columns, from, to);
    let is_centred = ((from + to) / 2.0 - x).abs() < 0.12 * (to - from);
    (left.or(right).is_some()
        && (range.len() == 1 || range.len() > 1 && is_centred && columns.overlapped(piece.line.rect).len() != 1))
        .then_some(range)
}

/// The columns that a short rule below `row` covers, where it passes under `piece`.
fn underline(row: &Row, piece: &Piece, rules: &Rules, columns: &Columns) -> Option<Range<usize>> {
    let below = rules.horizontal_between(row.line.baseline, row.line.baseline + row.line.size);
    let rule = below.iter().find(|rule| rule.covers(piece.line.rect.centre().0))?;
    Some(between(columns, rule.from, rule.to)).filter(|range| range.len() > 1 && range.len() < columns.len())
}

fn is_only_heading(range: &Range<usize>, piece: &Piece, pieces: &[Piece], columns: &Columns) -> bool {
    pieces.iter().all(|other| std::ptr::eq(other, piece) || !range.contains(&columns.nearest(other.line.rect).start))
}

/// The columns of each heading, if the subheadings below repeat once for each, such as "Men" and "Women" for each year.
fn repeated_groups(pieces: &[Piece], below: &[Row], columns: &Columns) -> Option<Vec<Range<usize>>> {
    let names: Vec<String> = below.last()?.pieces.iter().map(|piece| piece.line.plain()).collect();
    let labels = usize::from(columns.nearest(pieces[0].line.rect).start == 0);
    let groups = pieces.len() - labels;
    let repeats = |period: &usize| {
        let tail = &names[names.len() - groups * period..];
        tail[0] != tail[1] && tail.iter().zip(&tail[*period..]).all(|(a, b)| a == b)
    };
    let period = (2..=names.len().min(columns.len() - 1) / groups.max(1)).rev().filter(|_| groups > 1).find(repeats)?;
    let start = columns.len() - groups * period;
    let ranges =
        (0..labels).map(|_| 0..1).chain((0..groups).map(|group| start + group * period..start + (group + 1) * period));
    let ranges: Vec<Range<usize>> = ranges.collect();
    pieces
        .iter()
        .zip(&ranges)
        .all(|(piece, range)| range.contains(&columns.nearest(piece.line.rect).start))
        .then_some(ranges)
}

/// The columns that a heading overlaps, widened to the group of columns that it is centred above.
fn centred_range(piece: &Piece, pieces: &[Piece], columns: &Columns, is_last_line: bool) -> Range<usize> {
    let rect = piece.line.rect;
    let mut own = columns.overlapped(rect);
    let is_free = |range: &Range<usize>| is_only_heading(range, piece, pieces, columns);
    if own.len() == 1 || own.is_empty() && (is_last_line || own.start <= 1 || own.start == columns.len()) {
        return columns.nearest(rect);
    }
    if own.is_empty() {
        own = own.start - 1..own.start + 1;
    }
    if !is_free(&own) || is_last_line && pieces.len() + 1 >= columns.len() {
        let overlap = |&index: &usize| columns.0[index].intersection(rect).width();
        let index = own.clone().max_by(|a, b| overlap(a).total_cmp(&overlap(b))).unwrap_or(own.start);
        return index..index + 1;
    }
    // Each heading of a line keeps to its own half of the gap to the next.
    let centres = || pieces.iter().map(|other| other.line.rect.centre().0);
    let x = rect.centre().0;
    let left =
        centres().rfind(|&other| other < x && other > columns.0[0].right).map_or(f32::MIN, |other| (other + x) / 2.0);
    let right = centres().find(|&other| other > x).map_or(f32::MAX, |other| (other + x) / 2.0);
    let allowed = between(columns, left, right);
    let ranges =
        (allowed.start.max(1)..=own.start).flat_map(|start| (own.end..=allowed.end).map(move |end| start..end));
    let is_centred = |range: &Range<usize>| {
        let group = Rect::around(columns.0[range.clone()].iter().copied());
        (group.centre().0 - x).abs() < 0.3 * group.width() / range.len() as f32 + 0.5 * piece.line.size
    };
    ranges.filter(is_centred).filter(is_free).max_by_key(Range::len).unwrap_or(own)
}
