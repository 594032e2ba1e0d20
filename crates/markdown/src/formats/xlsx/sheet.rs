//! Reads one sheet's cells. A sheet is sparse, so only the rows and columns that hold a value use memory.

use std::ops::Range;
use std::rc::Rc;

use roxmltree::Node;

use super::display::NumberFormats;
use super::strings::{string, unescaped};
use crate::document::Error;
use crate::formats::grid::{Cell, MAX_CELLS};
use crate::formats::package::{Relationships, Xml};

/// A row and a column, from 1.
type Position = (u32, u32);

/// The data that the sheets share, and the warnings found while reading them.
pub(super) struct Workbook {
    strings: Vec<Rc<str>>,
    formats: NumberFormats,
    /// Counts the cells that ranges cover, since a hostile file can repeat a range without limit.
    work: usize,
    pub has_hidden_cells: bool,
    pub lacks_results: bool,
    /// The workbook has more cells than are read.
    pub is_truncated: bool,
    cells: usize,
}

impl Workbook {
    pub fn new(strings: Vec<Rc<str>>, formats: NumberFormats) -> Self {
        Workbook {
            strings,
            formats,
            work: 0,
            has_hidden_cells: false,
            lacks_results: false,
            is_truncated: false,
            cells: 0,
        }
    }

    /// The visible rows. Every cell of a merged range has the range's value, so that each row can be read alone.
    pub fn rows(&mut self, sheet: Node, links: &Relationships) -> Result<Vec<Vec<Cell>>, Error> {
        let values = self.values(sheet);
        let axis = |of: fn(Position) -> u32| {
            let mut used: Vec<u32> = values.iter().map(|(position, _)| of(*position)).collect();
            used.sort_unstable();
            used.dedup();
            used
        };
        let (mut rows, columns) = (axis(|position| position.0), axis(|position| position.1));
        let room = MAX_CELLS.saturating_sub(self.cells) / columns.len().max(1);
        self.is_truncated = rows.len() > room;
        rows.truncate(room);
        self.cells += rows.len() * columns.len();
        let within = |from: Position, to: Position| (span(&rows, from.0, to.0), span(&columns, from.1, to.1));
        let mut grid = vec![vec![Cell::default(); columns.len()]; rows.len()];
        for (position, text) in values {
            let (row, column) = within(position, position);
            if let Some(row) = grid.get_mut(row.start) {
                row[column.start].text = text;
            }
        }
        let ranges = |list, item| {
            sheet
                .all(list)
                .flat_map(move |list| list.all(item))
                .filter_map(|node| Some((node, range(node.attr("ref")?)?)))
        };
        for (link, (from, to)) in ranges("hyperlinks", "hyperlink") {
            let url: Option<Rc<str>> = links.of(link).map(Rc::from);
            self.fill(&mut grid, within(from, to), |cell| cell.link.clone_from(&url))?;
        }
        for (_, (from, to)) in ranges("mergeCells", "mergeCell") {
            if let (Ok(row), Ok(column)) = (rows.binary_search(&from.0), columns.binary_search(&from.1)) {
                let first = grid[row][column].clone();
                self.fill(&mut grid, within(from, to), |cell| cell.clone_from(&first))?;
            }
        }
        Ok(grid)
    }

    fn spend(&mut self, cells: usize) -> Result<(), Error> {
        self.work = self.work.saturating_add(cells);
        if self.work > 4 * MAX_CELLS {
            return Err(Error::TooLarge("the workbook has too many overlapping merged or linked ranges".to_owned()));
        }
        Ok(())
    }

    fn fill(
        &mut self,
        grid: &mut [Vec<Cell>],
        (rows, columns): (Range<usize>, Range<usize>),
        change: impl Fn(&mut Cell),
    ) -> Result<(), Error> {
        self.spend(rows.len() * columns.len().max(1))?;
        grid[rows].iter_mut().flat_map(|row| &mut row[columns.clone()]).for_each(change);
        Ok(())
    }

    fn values(&mut self, sheet: Node) -> Vec<(Position, Rc<str>)> {
        let number = |node: Node, name| node.attr(name)?.parse::<u32>().ok();
        let hidden = sheet.all("cols").flat_map(|list| list.all("col")).filter(|column| column.flag("hidden"));
        let mut hidden: Vec<(u32, u32)> =
            hidden.filter_map(|column| number(column, "min").zip(number(column, "max"))).collect();
        hidden.sort_unstable();
        let is_hidden = |column: u32| {
            hidden[..hidden.partition_point(|range| range.0 <= column)].last().is_some_and(|range| column <= range.1)
        };
        let mut values = Vec::new();
        let mut row_number = 0u32;
        // Positions are optional, and then follow from the order.
        for row in sheet.all("sheetData").flat_map(|data| data.all("row")) {
            row_number = number(row, "r").unwrap_or(row_number.saturating_add(1));
            let mut column = 0u32;
            for cell in row.all("c") {
                column = cell.attr("r").and_then(position).map_or(column.saturating_add(1), |position| position.1);
                let Some(text) = self.shown(cell).filter(|text| !text.is_empty()) else { continue };
                if row.flag("hidden") || is_hidden(column) {
                    self.has_hidden_cells = true;
                } else {
                    values.push(((row_number, column), text));
                }
            }
        }
        values
    }

    fn shown(&mut self, cell: Node) -> Option<Rc<str>> {
        let text = |name| cell.child(name).and_then(|child| child.text());
        let shown = match (cell.attr("t"), text("v")) {
            (Some("inlineStr"), _) => return cell.child("is").map(string),
            (Some("s"), Some(index)) => return self.strings.get(index.trim().parse::<usize>().ok()?).cloned(),
            (Some("b"), Some(value)) => if matches!(value, "1" | "true") { "TRUE" } else { "FALSE" }.to_owned(),
            (Some("str" | "e" | "d"), value) => unescaped(value?),
            (_, Some(value)) => match value.trim().parse::<f64>() {
                Ok(number) if number.is_finite() => {
                    self.formats.show(number, cell.attr("s").and_then(|style| style.parse().ok()).unwrap_or(0))
                }
                _ => value.to_owned(),
            },
            (_, None) => {
                let formula = text("f")?;
                self.lacks_results = true;
                format!("={formula}")
            }
        };
        Some(shown.trim().into())
    }
}

/// The indices of the values of a sorted list that lie from `from` to `to`.
fn span(used: &[u32], from: u32, to: u32) -> Range<usize> {
    used.partition_point(|&at| at < from)..used.partition_point(|&at| at <= to.max(from))
}

/// `B7` as (7, 2).
fn position(name: &str) -> Option<Position> {
    let (letters, digits) =
        name.split_at(name.find(|c: char| !c.is_ascii_uppercase()).filter(|at| (1..=3).contains(at))?);
    Some((digits.parse().ok()?, letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1)))
}

fn range(name: &str) -> Option<(Position, Position)> {
    let (from, to) = name.split_once(':').unwrap_or((name, name));
    position(from).zip(position(to))
}
