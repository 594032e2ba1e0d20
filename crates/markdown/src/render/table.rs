//! Writes a data table as a grid in which every value stands under its heading.

use super::escape::Place;
use super::renderer::{MAX_BYTES, Renderer, State};
use crate::html::dom::{Dom, NodeId};
use crate::html::structure::table::{MAX_COLUMNS, MAX_SLOTS_PER_CELL, Row, Table, is_heading_cell, is_in_head};

/// A longer value is not repeated in the rows that it spans.
const MAX_REPEATED_BYTES: usize = 400;
/// Nor is one longer than this in the columns that it spans.
const MAX_SPREAD_BYTES: usize = 60;

impl Renderer<'_> {
    pub(super) fn table(&mut self, node: NodeId, mut table: Table) {
        self.end_block();
        let outer = self.state;
        self.state = State { in_cell: true, ..State::default() };
        if let Some(caption) = table.caption {
            self.walk(caption);
            self.state.in_cell = false;
            self.end_block();
            self.state.in_cell = true;
        }
        let first = table.rows[0].node;
        let table_nodes = table.caption.map_or(node, |caption| self.dom.end(caption))..self.dom.end(node);
        table.rows.retain(|row| row.node == first || self.is_wanted(row.node));
        let mut cell_text = |&cell: &NodeId| {
            let mut text = String::new();
            self.walk(cell);
            if self.out.inline.is_empty() && self.page.is_web() && self.is_wanted(cell) {
                self.empty_cell(cell);
            }
            self.out.inline.finish(&mut text, Place::Cell, &self.out.links, MAX_BYTES);
            self.out.held_bytes += text.len();
            text
        };
        let texts: Vec<Vec<String>> =
            table.rows.iter().map(|row| row.cells.iter().map(&mut cell_text).collect()).collect();
        self.state = outer;
        let markdown = markdown(&table, self.dom, &texts, MAX_BYTES);
        if !markdown.is_empty() {
            self.write(&markdown, false, table_nodes);
        }
    }
}

fn at<'a>(row: &[Option<&'a str>], column: usize) -> &'a str {
    row.get(column).copied().flatten().unwrap_or("")
}

/// `texts` has the Markdown of each row's cells. Stops early once the result is past `max_bytes`.
fn markdown(table: &Table, dom: &Dom, texts: &[Vec<String>], max_bytes: usize) -> String {
    let is_heading = |row: &Row, texts: &[String]| {
        let mut cells = row.cells.iter().zip(texts);
        is_in_head(dom, row)
            || cells.all(|(&cell, text)| is_heading_cell(dom, cell) || (text.is_empty() && cell == row.cells[0]))
    };
    let mut headings = table.rows.iter().zip(texts).take_while(|(row, texts)| is_heading(row, texts)).count();
    let is_bold = |text: &String| text.is_empty() || (text.starts_with("**") && text.ends_with("**"));
    if headings > 3 || (headings > 1 && headings == texts.len()) || (headings == 0 && texts[0].iter().all(is_bold)) {
        headings = 1;
    }
    let grid = lay_out(table, dom, texts, headings, true)
        .or_else(|| lay_out(table, dom, texts, headings, false))
        .unwrap_or_default();
    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let columns: Vec<usize> = (0..width).filter(|&column| grid.iter().any(|row| !at(row, column).is_empty())).collect();
    if columns.is_empty() {
        return String::new();
    }

    let mut out = String::from("|");
    for &column in &columns {
        // Markdown has one heading row, so a column's headings are joined.
        let mut names: Vec<&str> =
            grid[..headings].iter().map(|row| at(row, column)).filter(|name| !name.is_empty()).collect();
        names.dedup();
        out.extend([" ", &names.join("<br>"), " |"]);
    }
    out.extend(["\n|", &" --- |".repeat(columns.len())]);
    for row in grid[headings..].iter().filter(|row| row.iter().flatten().any(|text| !text.is_empty())) {
        if out.len() > max_bytes {
            break;
        }
        out.push_str("\n|");
        columns.iter().for_each(|&column| out.extend([" ", at(row, column), " |"]));
    }
    out
}

/// A value is repeated in the rows and columns that it spans, so that it stands under each of its headings.
/// `None` if the spans would make the grid far larger than the table.
fn lay_out<'a>(
    table: &Table,
    dom: &Dom,
    texts: &'a [Vec<String>],
    headings: usize,
    spans: bool,
) -> Option<Vec<Vec<Option<&'a str>>>> {
    let cells: usize = texts.iter().map(Vec::len).sum();
    let max_width = (cells * MAX_SLOTS_PER_CELL / texts.len()).min(MAX_COLUMNS);
    let widest_row = texts.iter().map(Vec::len).max()?;
    let mut budget = 2 * cells * MAX_SLOTS_PER_CELL;
    let mut grid = vec![Vec::new(); texts.len()];
    for (index, (row, texts)) in table.rows.iter().zip(texts).enumerate() {
        let (mut column, named) = (0, grid[0].len());
        for (&cell, text) in row.cells.iter().zip(texts) {
            let span =
                |name| dom.attr(cell, name).filter(|_| spans).and_then(|value| value.trim().parse::<usize>().ok());
            // `colspan="100"` is a common way to say "to the end of the row".
            let across = span("colspan").unwrap_or(1).clamp(1, widest_row.max(12));
            let down = span("rowspan").map_or(1, |rows| if rows == 0 { usize::MAX } else { rows });
            column += grid[index].iter().skip(column).take_while(|slot: &&Option<_>| slot.is_some()).count();
            if column + across > max_width {
                return None;
            }
            let section = table.rows[index..]
                .iter()
                .take(down)
                .take_while(|other| dom.parent(other.node) == dom.parent(row.node));
            for (below, slots) in grid[index..].iter_mut().take(section.count()).enumerate() {
                budget = budget.checked_sub(across)?;
                slots.resize(slots.len().max(column + across), None);
                let repeats = text.len() <= MAX_REPEATED_BYTES;
                // One that starts a row is a label, such as "Total", and not a value of each column.
                let is_value = column > 0 && text.len() <= MAX_SPREAD_BYTES && column + across <= named && headings > 0;
                let spreads = is_value || (index < headings && repeats && row.cells.len() > 1);
                slots[column..column + across].fill(Some(if spreads { text } else { "" }));
                slots[column] = Some(if below == 0 || repeats { text } else { "" });
            }
            column += across;
        }
    }
    Some(grid)
}
