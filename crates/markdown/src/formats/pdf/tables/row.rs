//! A line of text that may be a row of a table.

use crate::formats::pdf::geometry::{Rect, Rules};
use crate::formats::pdf::lines::Line;
use crate::formats::pdf::segments::{is_data, is_value, is_year, segments};

/// A segment of a line, with what its text looks like.
#[derive(Clone)]
pub(super) struct Piece<'a> {
    pub line: Line<'a>,
    pub is_value: bool,
    pub is_year: bool,
}

impl<'a> Piece<'a> {
    pub fn new(line: Line<'a>) -> Self {
        // A long piece is never a value, so its text is not needed.
        let text = if line.words.len() > 8 { String::new() } else { line.plain() };
        Piece { is_value: is_value(&text), is_year: is_year(&text), line }
    }
}

pub(super) struct Row<'a> {
    pub line: &'a Line<'a>,
    pub pieces: Vec<Piece<'a>>,
}

impl<'a> Row<'a> {
    pub fn new(line: &'a Line<'a>, rules: &Rules) -> Self {
        Row { line, pieces: segments(line, rules).into_iter().map(Piece::new).collect() }
    }

    pub fn is_split(&self) -> bool {
        self.pieces.len() > 1
    }

    pub fn is_data(&self) -> bool {
        is_data(self.pieces.iter().skip(1).map(|piece| (piece.is_value, piece.is_year)))
    }
}

/// The share of the width of `table` that horizontal rules cover between two lines.
pub(super) fn ruled_share(rules: &Rules, above: f32, below: f32, table: Rect) -> f32 {
    let lengths = rules.horizontal_between(above, below).chunk_by(|a, b| b.at - a.at < 1.0).map(|collinear| {
        collinear.iter().map(|rule| (rule.to.min(table.right) - rule.from.max(table.left)).max(0.0)).sum::<f32>()
    });
    lengths.fold(0.0, f32::max) / table.width()
}

/// [`ruled_share`] for the gap between two lines.
pub(super) fn ruled_share_between(rules: &Rules, above: &Line, below: &Line, table: Rect) -> f32 {
    ruled_share(rules, above.baseline, below.baseline - 0.5 * below.size, table)
}

/// Whether a rule between two lines crosses the whole table, its first column included.
pub(super) fn has_full_rule(rules: &Rules, above: &Line, below: &Line, table: Rect) -> bool {
    let between = rules.horizontal_between(above.baseline, below.baseline - 0.5 * below.size);
    between.iter().any(|rule| rule.covers(table.left + below.size))
        && ruled_share_between(rules, above, below, table) > 0.85
}
