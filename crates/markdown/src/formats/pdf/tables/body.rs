//! The columns and rows of the body of a table that has no grid.

use std::ops::Range;

use super::row::{Piece, Row, ruled_share_between};
use crate::formats::pdf::block::Cell;
use crate::formats::pdf::geometry::{Rect, Rules, median};
use crate::formats::pdf::lines::{Line, Text, has_space, is_unspaced};
use crate::formats::pdf::page::Word;

const MAX_COLUMNS: usize = 100;

/// The horizontal extent of each column's text, from left to right.
pub(super) struct Columns(pub Vec<Rect>);

impl Columns {
    /// Builds the columns from the narrowest pieces up. A piece that overlaps two columns joins them, unless some row
    /// has text in both, in which case it spans them.
    pub fn new(rows: &[Row]) -> Option<Columns> {
        let split = rows.iter().enumerate().filter(|(_, row)| row.is_split());
        let mut pieces: Vec<(usize, Rect)> =
            split.flat_map(|(index, row)| row.pieces.iter().map(move |piece| (index, piece.line.rect))).collect();
        pieces.sort_by(|a, b| a.1.width().total_cmp(&b.1.width()));
        let mut columns: Vec<(Rect, Vec<bool>)> = Vec::new();
        let shared_rows = |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|(a, b)| **a && **b).count();
        let union = |columns: &[(Rect, Vec<bool>)]| {
            let used = (0..rows.len()).map(|row| columns.iter().any(|(_, used)| used[row])).collect();
            (Rect::around(columns.iter().map(|(rect, _)| *rect)), used)
        };
        for (row, rect) in pieces {
            let start = columns.partition_point(|(column, _)| column.right <= rect.left);
            let end = columns.partition_point(|(column, _)| column.left < rect.right).max(start);
            if start == end {
                columns.insert(start, (rect, vec![false; rows.len()]));
            } else if end > start + 1 {
                let count = |used: &[bool]| used.iter().filter(|used| **used).count();
                // One stray gap in a cell does not make a column.
                let is_real = |pair: &[(Rect, Vec<bool>)]| match shared_rows(&pair[0].1, &pair[1].1) {
                    0 => false,
                    1 => count(&pair[0].1).min(count(&pair[1].1)) > 1 || rows.len() <= 3,
                    _ => true,
                };
                if columns[start..end].windows(2).any(is_real) {
                    continue;
                }
                let joined = union(&columns[start..end]);
                columns.splice(start..end, [joined]);
            }
            columns[start].0 = Rect::around([columns[start].0, rect]);
            columns[start].1[row] = true;
            if columns.len() > MAX_COLUMNS {
                return None;
            }
        }
        // Centred placeholders and right-aligned numbers of one column do not overlap, but they never share a row.
        let size = median(rows.iter().map(|row| row.line.size));
        let is_one = |a: &(Rect, Vec<bool>), b: &(Rect, Vec<bool>)| {
            b.0.left - a.0.right < 0.8 * size && shared_rows(&a.1, &b.1) == 0
        };
        let columns: Vec<Rect> = columns.chunk_by(is_one).map(|group| union(group).0).collect();
        (!columns.is_empty()).then_some(Columns(columns))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The columns that a rectangle overlaps. Between two columns, this is an empty range that starts at the second.
    pub fn overlapped(&self, rect: Rect) -> Range<usize> {
        let start = self.0.partition_point(|column| column.right <= rect.left);
        start..self.0.partition_point(|column| column.left < rect.right).max(start)
    }

    /// [`Self::overlapped`], or else the nearest column.
    pub fn nearest(&self, rect: Rect) -> Range<usize> {
        let range = self.overlapped(rect);
        if !range.is_empty() {
            return range;
        }
        let is_left = range.start == self.len()
            || range.start > 0 && rect.left - self.0[range.start - 1].right < self.0[range.start].left - rect.right;
        let index = range.start - usize::from(is_left);
        index..index + 1
    }

    /// Splits a piece that overlaps several columns, if it is really the cells of those columns set close together.
    pub fn split<'a>(&self, piece: &Piece<'a>) -> Vec<Piece<'a>> {
        if self.overlapped(piece.line.rect).len() < 2 {
            return vec![piece.clone()];
        }
        let is_border = |a: &Word, b: &Word| {
            let (left, right) = (self.nearest(a.rect).end - 1, self.nearest(b.rect).start);
            let is_flush =
                (a.rect.right - self.0[left].right).abs() < 1.0 || (b.rect.left - self.0[right].left).abs() < 1.0;
            let is_wide = a.gap_to(b) > if a.is_monospace { 0.9 } else { 0.45 };
            left < right
                && has_space(a, b)
                && (is_wide || is_flush && !b.text.starts_with(char::is_lowercase) || piece.is_value)
        };
        piece.line.words.chunk_by(|a, b| !is_border(a, b)).map(|words| Piece::new(Line::new(words.to_vec()))).collect()
    }
}

/// The lines of one cell.
#[derive(Clone, Default)]
struct Slot<'a> {
    pieces: Vec<Piece<'a>>,
    columns: usize,
}

/// Assigns the pieces to cells and joins wrapped lines. Returns `None` if some value has no column of its own.
pub(super) fn rows(lines: &[Row], columns: &Columns, rect: Rect, rules: &Rules) -> Option<Vec<Vec<Cell>>> {
    let mut placed = Vec::new();
    let mut spanning = 0;
    for row in lines {
        let mut slots = vec![Slot::default(); columns.len()];
        for piece in row.pieces.iter().flat_map(|piece| columns.split(piece)) {
            let mut range = columns.nearest(piece.line.rect);
            // Text that lies alone across several columns is the label of a section.
            if range.len() > 1 && !row.is_split() && !piece.is_value && slots.iter().all(|slot| slot.pieces.is_empty())
            {
                range = 0..columns.len();
            }
            let is_taken = slots[range.start].pieces.last().is_some_and(|other| other.is_value && piece.is_value);
            if is_taken || piece.is_value && range.len() > 1 && row.is_split() && range.start > 0 && !piece.is_year {
                return None;
            }
            spanning += usize::from(range.len() > 1 && row.is_split());
            slots[range.start].columns = range.len();
            slots[range.start].pieces.push(piece);
        }
        placed.push(slots);
    }
    if 3 * spanning > lines.len() {
        return None;
    }
    let is_ruled: Vec<bool> =
        lines.windows(2).map(|pair| ruled_share_between(rules, pair[0].line, pair[1].line, rect) > 0.6).collect();
    // When rules separate most rows, they alone decide where a row ends.
    let labelled = placed
        .iter()
        .filter(|slots| slots.iter().filter(|slot| !slot.pieces.is_empty()).count() > 1 && !slots[0].pieces.is_empty());
    let rule_count = is_ruled.iter().filter(|is_ruled| **is_ruled).count();
    let has_row_rules = rule_count >= 2
        && 3 * (rule_count + 1)
            >= 2 * labelled.filter(|slots| !slots[0].pieces[0].line.starts_with(char::is_lowercase)).count();
    let mut rows: Vec<Vec<Slot>> = Vec::new();
    for (index, slots) in placed.into_iter().enumerate() {
        let joins = |above: &&mut Vec<Slot>| {
            let distance = (lines[index].line.baseline - lines[index - 1].line.baseline) / lines[index].line.size;
            // A number that ends with a dash is the first half of a range.
            let is_complete = |piece: &Piece| {
                !piece.line.ends_with(|c| c == '–' || c == '-') || piece.line.words[0].text.chars().count() == 1
            };
            let has_value = |slot: &Slot| slot.pieces.last().is_some_and(|piece| piece.is_value && is_complete(piece));
            let has_two_values = above.iter().zip(&slots).skip(1).any(|(a, b)| has_value(a) && has_value(b));
            !is_ruled[index - 1]
                && !has_two_values
                && (has_row_rules && distance < 1.6 || continues_row(above, &slots, distance, columns))
        };
        match rows.last_mut().filter(joins) {
            Some(above) => {
                for (above, slot) in above.iter_mut().zip(slots) {
                    above.pieces.extend(slot.pieces);
                    above.columns = above.columns.max(slot.columns);
                }
            }
            None => rows.push(slots),
        }
    }
    Some(rows.iter().map(|slots| cells(slots)).collect())
}

/// Whether a line holds the rest of the wrapped cells of the row above it. `distance` is in font sizes.
fn continues_row(above: &[Slot], line: &[Slot], distance: f32, columns: &Columns) -> bool {
    let is_filled = |slot: &Slot| !slot.pieces.is_empty();
    let shared: Vec<usize> =
        (0..line.len()).filter(|&column| is_filled(&above[column]) && is_filled(&line[column])).collect();
    // A cell of one line is often centred beside a cell of two.
    if distance < 0.8 && (shared.is_empty() || !line.iter().flat_map(|slot| &slot.pieces).any(|piece| piece.is_value)) {
        return true;
    }
    let wraps = |&column: &usize| {
        let (Some(end), Some(next)) = (above[column].pieces.last(), line[column].pieces.first()) else { return false };
        let (is_label, end, next) = (column == 0 && !end.is_value, &end.line, &next.line);
        let right = columns
            .0
            .get(column + 1)
            .map_or(columns.0[column].right, |next| (next.left - 2.0 * end.size).max(columns.0[column].right));
        let is_full = !end.has_room_for(next, if column == 0 { right } else { columns.0[column].right });
        let last = end.words[end.words.len() - 1].text.as_str();
        let is_open = end.ends_with(|c| ",-/&–".contains(c)) && last.len() > 1
            || ["and", "or", "of", "the", "for", "in", "to", "with", "by", "&"].contains(&last);
        let is_lower = next.starts_with(|c| c.is_lowercase() || c == '(')
            && !above[column].pieces[0].line.starts_with(char::is_lowercase);
        let is_indented = next.rect.left > end.rect.left + 0.3 * end.size;
        let has_values = |row: &[Slot]| row[1..].iter().any(is_filled);
        let is_long = end.words.len() > 1 || end.starts_with(is_unspaced);
        end.is_bold() == next.is_bold()
            && !end.ends_with(|c| c == ':')
            && match (is_label, has_values(above), has_values(line)) {
                (true, true, true) => {
                    is_lower
                        && next.starts_with(char::is_lowercase)
                        && shared.len() > 1
                        && !line.iter().flat_map(|slot| &slot.pieces).any(|piece| piece.is_value)
                }
                (true, true, false) => {
                    is_open || is_lower || is_indented && is_long && !end.has_room_for(next, columns.0[0].right)
                }
                (true, false, _) => is_open || is_lower || is_full && is_long,
                (false, ..) => {
                    column > 0 && (is_open || is_lower || is_full && is_long || next.starts_with(char::is_lowercase))
                }
            }
    };
    let is_new_value =
        |column: usize| is_filled(&line[column]) && !is_filled(&above[column]) && above[1..].iter().any(is_filled);
    distance < 1.6
        && !(0..line.len()).any(is_new_value)
        && if shared.first() == Some(&0) { wraps(&0) } else { shared.iter().any(wraps) && shared.len() < line.len() }
}

fn cells(slots: &[Slot]) -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut column = 0;
    while let Some(slot) = slots.get(column) {
        let free = slots[column + 1..].iter().take_while(|slot| slot.pieces.is_empty()).count();
        let columns = slot.columns.clamp(1, 1 + free);
        cells.push(Cell { text: Text::of_cell(slot.pieces.iter().map(|piece| &piece.line)), columns, rows: 1 });
        column += columns;
    }
    cells
}
