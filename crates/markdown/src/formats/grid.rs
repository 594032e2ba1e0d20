//! Writes the cells of a spreadsheet or a CSV file as a table.

use std::rc::Rc;

use super::html_builder::HtmlBuilder;
use crate::html::structure::table::MAX_COLUMNS;

/// The most cells that are read of one table. As Markdown, they are more than the default limit on a document.
pub(super) const MAX_CELLS: usize = 750_000;
/// The most title lines that are recognised above a table's header.
const MAX_TITLE_ROWS: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Cell {
    /// The trimmed value. The cells of a merged range share one allocation.
    pub text: Rc<str>,
    pub link: Option<Rc<str>>,
}

/// Writes the title lines as paragraphs, and the rest as a table whose first row is its header. Empty rows and
/// columns are left out.
pub(super) fn write(mut rows: Vec<Vec<Cell>>, out: &mut HtmlBuilder) {
    rows.retain(|row| filled(row).next().is_some());
    let width = rows.iter().take(MAX_TITLE_ROWS + 2).map(|row| filled(row).count()).max().unwrap_or(0);
    let is_over_header = |row: &Vec<Cell>| is_title(row, &rows) || is_labelled_note(row, width);
    let titles = rows.iter().take(MAX_TITLE_ROWS + 1).position(|row| !is_over_header(row)).unwrap_or(0);
    for mut row in rows.drain(..titles) {
        row.dedup_by(|a, b| Rc::ptr_eq(&a.text, &b.text));
        out.tags("<p>");
        for (_, cell) in filled(&row) {
            out.link(&cell.text, cell.link.as_deref()).tags(" ");
        }
        out.tags("</p>");
    }
    join_header_rows(&mut rows);
    let mut used = vec![false; rows.iter().map(Vec::len).max().unwrap_or(0)];
    rows.iter().flat_map(|row| filled(row)).for_each(|(column, _)| used[column] = true);
    let columns: Vec<usize> = (0..used.len()).filter(|&column| used[column]).collect();
    // A table that is too wide for the renderer becomes several, which all start with the first column.
    let Some((first, others)) = columns.split_first() else { return };
    let kept = rows.len().min(MAX_CELLS / columns.len()).max(1);
    for part in others.chunks(MAX_COLUMNS - 1).chain(others.is_empty().then_some(others)) {
        out.tags("<table>");
        for (index, row) in rows[..kept].iter().enumerate() {
            if out.is_full() {
                return out.truncate();
            }
            out.tags("<tr>");
            for &column in std::iter::once(first).chain(part) {
                out.tags(if index == 0 { "<th>" } else { "<td>" });
                if let Some(cell) = row.get(column) {
                    out.link(&cell.text, cell.link.as_deref());
                }
            }
        }
        out.tags("</table>");
    }
    if kept < rows.len() {
        out.truncate();
    }
}

fn filled(row: &[Cell]) -> impl Iterator<Item = (usize, &Cell)> {
    row.iter().enumerate().filter(|(_, cell)| !cell.text.is_empty())
}

/// Whether a row is a title, which has one value. Above the second of two columns, one value is a header instead.
fn is_title(row: &[Cell], rows: &[Vec<Cell>]) -> bool {
    let mut cells = filled(row);
    let Some((column, first)) = cells.next() else { return false };
    let is_corner = |other: &Vec<Cell>| filled(other).map(|(at, _)| at + 1).eq([column, column + 1]);
    cells.all(|(_, cell)| Rc::ptr_eq(&cell.text, &first.text)) && !rows.last().is_some_and(is_corner)
}

/// Whether a row is a name and a value, such as `Account, 1234`, above a much wider table.
pub(super) fn is_labelled_note(row: &[Cell], width: usize) -> bool {
    width >= 4 && filled(row).map(|(column, _)| column).eq([0, 1]) && !Rc::ptr_eq(&row[0].text, &row[1].text)
}

/// Joins a row of merged headings with the row of subheadings below it, because Markdown has only one header row.
fn join_header_rows(rows: &mut Vec<Vec<Cell>>) {
    let [top, bottom, _, ..] = &mut rows[..] else { return };
    let is_merged = |pair: &[Cell]| !pair[0].text.is_empty() && Rc::ptr_eq(&pair[0].text, &pair[1].text);
    let is_word = |cell: &Cell| {
        cell.text.contains(char::is_alphabetic) || cell.text.parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
    };
    let mut groups = top.windows(2).zip(bottom.windows(2)).filter(|(above, _)| is_merged(above)).peekable();
    if groups.peek().is_some() && groups.all(|(_, below)| !is_merged(below) && below.iter().all(is_word)) {
        for (above, below) in top.iter_mut().zip(bottom).filter(|(above, below)| above.text != below.text) {
            above.text = format!("{} {}", above.text, below.text).trim().into();
        }
        rows.remove(1);
    }
}
