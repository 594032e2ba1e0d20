//! Data tables as grids, in which every value stands under its heading.

use crate::html::Page;
use crate::html::dom::{Dom, NodeId, Tag};

const MAX_COLUMNS: usize = 256;
/// A grid may have this many slots for each cell of the source. Past that, spans are ignored.
const MAX_SLOTS_PER_CELL: usize = 16;
/// A longer value is not repeated in the rows that it spans.
const MAX_REPEATED_BYTES: usize = 400;
/// Nor is one longer than this in the columns that it spans.
const MAX_SPREAD_BYTES: usize = 60;

pub(crate) struct Table {
    pub(super) caption: Option<NodeId>,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) node: NodeId,
    pub(super) cells: Vec<NodeId>,
}

/// The element's rows, or `None` if it is no table or only lays out the page.
pub(crate) fn data_table(page: &Page, node: NodeId) -> Option<Table> {
    let dom = &page.dom;
    let table = match dom.tag(node) {
        Tag::Table => html_table(page, node),
        Tag::Div if matches!(dom.attr(node, "role"), Some("table" | "grid")) => aria_table(page, node)?,
        _ => return None,
    };
    let cells = || table.rows.iter().flat_map(|row| &row.cells).copied();
    let columns = table.rows.iter().map(|row| row.cells.len()).max()?;
    let has_headings = cells().any(|cell| is_heading_cell(dom, cell)) || is_in_head(dom, &table.rows[0]);
    let is_declared_layout = matches!(dom.attr(node, "role"), Some("presentation" | "none"));
    let is_data = columns <= MAX_COLUMNS
        && (columns > 1 || (table.rows.len() > 2 && is_heading_cell(dom, table.rows[0].cells[0])))
        && (has_headings || (table.rows.len() > 1 && !is_declared_layout))
        && !cells().any(|cell| holds_a_document(dom, cell, has_headings))
        && cells().count() * MAX_SLOTS_PER_CELL >= columns * table.rows.len();
    is_data.then_some(table)
}

fn html_table(page: &Page, node: NodeId) -> Table {
    let dom = &page.dom;
    let shown = |parent: NodeId| dom.child_elements(parent).filter(|&child| !page.is_hidden(child));
    let mut table = Table { caption: shown(node).find(|&child| dom.tag(child) == Tag::Caption), rows: Vec::new() };
    let is_cell = |&cell: &NodeId| matches!(dom.tag(cell), Tag::Td | Tag::Th);
    for section in [Tag::Thead, Tag::Tbody, Tag::Tfoot] {
        let rows = shown(node).filter(|&child| dom.tag(child) == section).flat_map(shown);
        let rows = rows.map(|row| Row { node: row, cells: shown(row).filter(is_cell).collect() });
        table.rows.extend(rows.filter(|row| !row.cells.is_empty()));
    }
    table
}

/// A table built of `div`s with roles. `None` if any of its text is outside a cell, and would be lost.
fn aria_table(page: &Page, root: NodeId) -> Option<Table> {
    let dom = &page.dom;
    let (mut rows, mut node) = (Vec::<Row>::new(), root + 1);
    while node < dom.end(root) {
        let role = dom.attr(node, "role").unwrap_or("");
        let is_cell = matches!(role, "cell" | "gridcell" | "columnheader" | "rowheader");
        match role {
            _ if page.is_hidden(node) => {}
            _ if is_cell => rows.last_mut()?.cells.push(node),
            "row" => rows.push(Row { node, cells: Vec::new() }),
            "table" | "grid" => return None,
            _ if !dom.text(node).trim().is_empty() => return None,
            _ => {}
        }
        node = if is_cell { dom.end(node) } else { node + 1 };
    }
    rows.retain(|row| !row.cells.is_empty());
    Some(Table { caption: None, rows })
}

fn is_heading_cell(dom: &Dom, cell: NodeId) -> bool {
    dom.tag(cell) == Tag::Th || matches!(dom.attr(cell, "role"), Some("columnheader" | "rowheader"))
}

/// Whether a cell holds more than one line of a Markdown table could.
fn holds_a_document(dom: &Dom, cell: NodeId, has_headings: bool) -> bool {
    let (mut bytes, mut blocks, mut headings) = (0, 0, 0);
    for node in dom.subtree(cell).skip(1) {
        match dom.tag(node) {
            Tag::Table if !has_headings || dom.subtree(node).len() > 150 => return true,
            Tag::Pre
                if dom.subtree(node).take(400).any(|inner| dom.text(inner).trim_ascii().contains('\n'))
                    && !has_headings =>
            {
                return true;
            }
            Tag::Div if matches!(dom.attr(node, "role"), Some("table" | "grid")) => return true,
            Tag::P | Tag::Li | Tag::Br | Tag::Div | Tag::Blockquote => blocks += 1,
            Tag::Text if !dom.tag(dom.parent(node)).is_unrendered() => bytes += dom.text(node).trim_ascii().len(),
            tag => headings += usize::from(tag.heading_level().is_some()),
        }
        let limit = if has_headings {
            3000
        } else if headings > 0 {
            100
        } else {
            600
        };
        if bytes > limit && blocks > 1 {
            return true;
        }
    }
    false
}

fn at<'a>(row: &[Option<&'a str>], column: usize) -> &'a str {
    row.get(column).copied().flatten().unwrap_or("")
}

fn is_in_head(dom: &Dom, row: &Row) -> bool {
    dom.tag(dom.parent(row.node)) == Tag::Thead
}

impl Table {
    /// `texts` has the Markdown of each row's cells. Stops early once the result is past `max_bytes`.
    pub(super) fn markdown(&self, dom: &Dom, texts: &[Vec<String>], max_bytes: usize) -> String {
        let is_heading = |row: &Row, texts: &[String]| {
            let mut cells = row.cells.iter().zip(texts);
            is_in_head(dom, row)
                || cells.all(|(&cell, text)| is_heading_cell(dom, cell) || (text.is_empty() && cell == row.cells[0]))
        };
        let mut headings = self.rows.iter().zip(texts).take_while(|(row, texts)| is_heading(row, texts)).count();
        let is_bold = |text: &String| text.is_empty() || (text.starts_with("**") && text.ends_with("**"));
        if headings > 3 || (headings > 1 && headings == texts.len()) || (headings == 0 && texts[0].iter().all(is_bold))
        {
            headings = 1;
        }
        let grid = self
            .grid(dom, texts, headings, true)
            .or_else(|| self.grid(dom, texts, headings, false))
            .unwrap_or_default();
        let width = grid.iter().map(Vec::len).max().unwrap_or(0);
        let columns: Vec<usize> =
            (0..width).filter(|&column| grid.iter().any(|row| !at(row, column).is_empty())).collect();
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
    fn grid<'a>(
        &self,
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
        for (index, (row, texts)) in self.rows.iter().zip(texts).enumerate() {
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
                let section = self.rows[index..]
                    .iter()
                    .take(down)
                    .take_while(|other| dom.parent(other.node) == dom.parent(row.node));
                for (below, slots) in grid[index..].iter_mut().take(section.count()).enumerate() {
                    budget = budget.checked_sub(across)?;
                    slots.resize(slots.len().max(column + across), None);
                    let repeats = text.len() <= MAX_REPEATED_BYTES;
                    // One that starts a row is a label, such as "Total", and not a value of each column.
                    let is_value =
                        column > 0 && text.len() <= MAX_SPREAD_BYTES && column + across <= named && headings > 0;
                    let spreads = is_value || (index < headings && repeats && row.cells.len() > 1);
                    slots[column..column + across].fill(Some(if spreads { text } else { "" }));
                    slots[column] = Some(if below == 0 || repeats { text } else { "" });
                }
                column += across;
            }
        }
        Some(grid)
    }
}
