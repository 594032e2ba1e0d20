//! Paragraphs, lists and tables.

use std::collections::HashMap;

use roxmltree::Node;

use super::numbering::Marker;
use super::reader::Reader;
use super::styles::Role;
use crate::formats::html_builder::{HtmlBuilder, metadata_text};
use crate::formats::nesting::Nesting;
use crate::formats::package::Xml;

impl Reader {
    /// Writes the content of the body, a cell or a text box.
    pub(super) fn blocks(&mut self, parent: Node, out: &mut HtmlBuilder) {
        let blocks = self.content(parent);
        self.write_blocks(&blocks, out);
    }

    pub(super) fn write_blocks(&mut self, blocks: &[Node], out: &mut HtmlBuilder) {
        let mut nesting = Nesting::default();
        for &block in blocks {
            match block.name() {
                _ if out.is_full() => return out.truncate(),
                "p" if self.is_off_the_page(block) => {}
                "p" => self.paragraph(block, &mut nesting, out),
                "tbl" => {
                    nesting.block(None, out);
                    self.table(block, out);
                }
                _ => {}
            }
        }
        nesting.block(None, out);
    }

    /// Returns a note and its number, if visible text refers to it.
    pub(super) fn note(&mut self, kind: &'static str, note: Node) -> Option<(usize, HtmlBuilder)> {
        let number = *self.notes.get(&(kind, note.attr("id")?.to_owned()))?;
        let mut html = HtmlBuilder::default();
        html.tags(&format!("<p><sup>{number}</sup> "));
        for paragraph in note.descendants().filter(|node| node.name() == "p") {
            html.append(&self.inline(paragraph).html).tags(" ");
        }
        html.tags("</p>");
        Some((number, html))
    }

    fn paragraph(&mut self, paragraph: Node, nesting: &mut Nesting, out: &mut HtmlBuilder) {
        let formatting = self.styles.paragraph(paragraph);
        let inline = self.inline(paragraph);
        let role = formatting.role.unwrap_or(Role::Body);
        let level = formatting.list_level.unwrap_or(0);
        if role == Role::Code {
            nesting.block(Some("pre"), out);
            out.text(&inline.text).tags("\n");
        } else if !inline.html.is_empty() && !inline.is_only_a_page_number() {
            let marker = formatting.list.and_then(|list| self.numbering.next(list, level as usize));
            match (role, marker) {
                (Role::Heading(depth), marker) => {
                    let label = match marker {
                        Some(Marker::Number(number)) => format!("{number}. "),
                        Some(Marker::Label(label)) => label + " ",
                        Some(Marker::Bullet) | None => String::new(),
                    };
                    if self.first_heading.is_none() && depth == 1 {
                        self.first_heading = metadata_text(&inline.text);
                    }
                    let depth = depth.clamp(1, 6);
                    nesting.block(None, out);
                    out.tags(&format!("<h{depth}>")).text(&label).append(&inline.html).tags(&format!("</h{depth}>"));
                }
                (_, Some(marker)) => {
                    nesting.item(level, if let Marker::Number(number) = marker { Some(number) } else { None }, out);
                    if let Marker::Label(label) = marker {
                        out.text(&label).tags(" ");
                    }
                    out.append(&inline.html);
                }
                (_, None) => {
                    nesting.block((role == Role::Quotation).then_some("blockquote"), out);
                    out.tags("<p>").append(&inline.html).tags("</p>");
                }
            }
        }
        for text_box in inline.text_boxes {
            nesting.block(None, out);
            self.blocks(text_box, out);
        }
    }

    fn table(&mut self, table: Node, out: &mut HtmlBuilder) {
        let mut rows: Vec<Vec<TableCell>> = Vec::new();
        // For each column, the row and the index of the cell that one below it may continue.
        let mut above: HashMap<u32, (usize, usize)> = HashMap::new();
        for row in self.content(table).into_iter().filter(|row| row.name() == "tr") {
            let properties = row.child("trPr");
            if properties.and_then(|properties| properties.child("del")).is_some() {
                self.has_changes = true;
                continue;
            }
            let mut column = properties.and_then(|properties| properties.number("gridBefore")).unwrap_or(0);
            let mut cells: Vec<TableCell> =
                (column > 0).then_some(TableCell { node: None, columns: column, rows: 1 }).into_iter().collect();
            for cell in self.content(row).into_iter().filter(|cell| cell.name() == "tc") {
                let properties = cell.child("tcPr");
                let columns = properties.and_then(|properties| properties.number("gridSpan")).unwrap_or(1).max(1);
                let merge = properties.and_then(|properties| properties.child("vMerge"));
                let continued =
                    above.get(&column).filter(|_| merge.is_some_and(|merge| merge.attr("val") != Some("restart")));
                match continued.and_then(|&(row, index)| rows.get_mut(row)?.get_mut(index)) {
                    Some(first) => first.rows += 1,
                    None => {
                        above.insert(column, (rows.len(), cells.len()));
                        cells.push(TableCell { node: Some(cell), columns, rows: 1 });
                    }
                }
                column = column.saturating_add(columns);
            }
            rows.push(cells);
        }
        // A table with one row is a layout table.
        let has_header = rows.len() > 1;
        out.tags("<table>");
        for (index, cells) in rows.into_iter().enumerate() {
            out.tags("<tr>");
            for TableCell { node, columns, rows } in cells {
                let name = if index == 0 && has_header { "th" } else { "td" };
                out.tags(&format!("<{name} colspan={columns} rowspan={rows}>"));
                if let Some(node) = node {
                    self.blocks(node, out);
                }
            }
        }
        out.tags("</table>");
    }
}

struct TableCell<'a, 'input> {
    /// `None` is the empty space before an indented row.
    node: Option<Node<'a, 'input>>,
    columns: u32,
    rows: u32,
}
