//! Tells data tables from layout tables, and finds their rows and cells.

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::html::visibility::Visibility;

pub(crate) const MAX_COLUMNS: usize = 256;
/// A grid may have this many slots for each cell of the source. Past that, spans are ignored.
pub(crate) const MAX_SLOTS_PER_CELL: usize = 16;
pub(crate) struct Table {
    pub(crate) caption: Option<NodeId>,
    pub(crate) rows: Vec<Row>,
}

pub(crate) struct Row {
    pub(crate) node: NodeId,
    pub(crate) cells: Vec<NodeId>,
}

/// The element's rows, or `None` if it is not a table or only lays out the page.
pub(crate) fn data_table(page: &Page, node: NodeId) -> Option<Table> {
    let dom = &page.dom;
    let table = match dom.tag(node) {
        Tag::Table => html_table(page, node),
        Tag::Div if matches!(dom.attr(node, "role"), Some("table" | "grid")) => aria_table(page, node)?,
        Tag::Div if dom.class(node).contains("table") => grid_table(page, node)?,
        _ => return None,
    };
    let cells = || table.rows.iter().flat_map(|row| &row.cells).copied();
    let columns = table.rows.iter().map(|row| row.cells.len()).max()?;
    let has_headings = cells().any(|cell| is_heading_cell(dom, cell)) || is_in_head(dom, &table.rows[0]);
    if !page.is_web() && has_headings {
        let is_grid = columns <= MAX_COLUMNS && cells().count() * MAX_SLOTS_PER_CELL >= columns * table.rows.len();
        return is_grid.then_some(table);
    }
    let is_declared_layout = matches!(dom.attr(node, "role"), Some("presentation" | "none"));
    let is_data = columns <= MAX_COLUMNS
        && !is_note_with_icon(dom, &table.rows)
        && (columns > 1 || (table.rows.len() > 2 && is_heading_cell(dom, table.rows[0].cells[0])))
        && (has_headings || (table.rows.len() > 1 && !is_declared_layout))
        && !cells().any(|cell| is_too_large_for_a_cell(dom, cell, has_headings))
        && cells().count() * MAX_SLOTS_PER_CELL >= columns * table.rows.len();
    is_data.then_some(table)
}

/// DocBook lays out a note as an icon that spans two rows, with the title and the text beside it.
fn is_note_with_icon(dom: &Dom, rows: &[Row]) -> bool {
    let [top, bottom] = rows else { return false };
    let (&[icon, _], [_]) = (&top.cells[..], &bottom.cells[..]) else { return false };
    dom.attr(icon, "rowspan") == Some("2") && dom.subtree(icon).len() == 2 && dom.tag(icon + 1) == Tag::Img
}

fn html_table(page: &Page, node: NodeId) -> Table {
    let dom = &page.dom;
    let shown = |parent: NodeId| dom.child_elements(parent).filter(|&child| !page.is_hidden(child));
    let mut table = Table { caption: shown(node).find(|&child| dom.tag(child) == Tag::Caption), rows: Vec::new() };
    let is_cell = |&cell: &NodeId| matches!(dom.tag(cell), Tag::Td | Tag::Th) && has_column(page, cell);
    for section in [Tag::Thead, Tag::Tbody, Tag::Tfoot] {
        let rows = shown(node).filter(|&child| dom.tag(child) == section).flat_map(shown);
        let rows = rows.map(|row| Row { node: row, cells: dom.child_elements(row).filter(is_cell).collect() });
        table.rows.extend(rows.filter(|row| !row.cells.is_empty()));
    }
    table
}

/// A cell that is transparent or for screen readers still has its column, so the cells after it must not move left.
fn has_column(page: &Page, cell: NodeId) -> bool {
    !page.visibility[cell].contains(Visibility::DISPLAY_NONE) && !page.is_hidden(page.dom.parent(cell))
}

/// A CSS grid whose children are its heading cells and then all other cells, row by row. Javadoc writes these.
fn grid_table(page: &Page, root: NodeId) -> Option<Table> {
    let dom = &page.dom;
    let is_heading = |&cell: &NodeId| dom.has_class(cell, "table-header");
    let columns = Some(dom.child_elements(root).take_while(is_heading).count()).filter(|&columns| columns > 1)?;
    let cells: Vec<NodeId> = dom.child_elements(root).collect();
    let rows = cells.chunks(columns).map(|cells| Row { node: cells[0], cells: cells.to_vec() });
    cells.len().is_multiple_of(columns).then(|| Table { caption: None, rows: rows.collect() })
}

/// A table built of `div`s with roles. `None` if any of its text is outside a cell, and would be lost.
fn aria_table(page: &Page, root: NodeId) -> Option<Table> {
    let dom = &page.dom;
    let (mut rows, mut node) = (Vec::<Row>::new(), root + 1);
    while node < dom.end(root) {
        let role = dom.attr(node, "role").unwrap_or("");
        let is_cell = matches!(role, "cell" | "gridcell" | "columnheader" | "rowheader");
        match role {
            _ if is_cell && has_column(page, node) => rows.last_mut()?.cells.push(node),
            _ if page.is_hidden(node) => {}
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

pub(crate) fn is_heading_cell(dom: &Dom, cell: NodeId) -> bool {
    dom.tag(cell) == Tag::Th
        || (dom.tag(cell) == Tag::Div && dom.has_class(cell, "table-header"))
        || matches!(dom.attr(cell, "role"), Some("columnheader" | "rowheader"))
}

/// Whether a cell holds more than one line of a Markdown table could.
fn is_too_large_for_a_cell(dom: &Dom, cell: NodeId, has_headings: bool) -> bool {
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

pub(crate) fn is_in_head(dom: &Dom, row: &Row) -> bool {
    dom.tag(dom.parent(row.node)) == Tag::Thead
}
