//! Writes `anydoc`'s document model as HTML. The model's depth is bounded by the limits of its parsers.

use std::collections::HashMap;
use std::rc::Rc;

use anydoc::model::{
    Block, CellSlot, Document, ImageSource, Inline, LinkTarget, List, MarkerKind, Table, TableKind, checkbox_text,
    inlines_to_plain_text,
};

use crate::formats::grid;
use crate::formats::html_builder::HtmlBuilder;

pub(super) struct Writer<'a> {
    out: HtmlBuilder,
    is_spreadsheet: bool,
    include_images: bool,
    /// The number that each note is shown with, by its id.
    notes: HashMap<&'a str, usize>,
}

impl<'a> Writer<'a> {
    pub fn new(is_spreadsheet: bool, include_images: bool) -> Self {
        Writer { out: HtmlBuilder::default(), is_spreadsheet, include_images, notes: HashMap::new() }
    }

    /// `margins` are the lines of the page headers and footers.
    pub fn document(mut self, margins: &[String], document: &'a Document) -> HtmlBuilder {
        margins.iter().for_each(|line| _ = self.out.element("p", line));
        self.blocks(&document.blocks);
        self.out.tags(if document.notes.is_empty() { "" } else { "<hr>" });
        for note in &document.notes {
            self.out.tags("<p>");
            self.note_number(&note.id);
            self.out.tags(" ");
            self.continued(&note.blocks);
        }
        self.out
    }

    fn note_number(&mut self, id: &'a str) {
        let next = self.notes.len() + 1;
        self.out.tags(&format!("<sup>{}</sup>", self.notes.entry(id).or_insert(next)));
    }

    /// Writes blocks whose first paragraph continues the current line.
    fn continued(&mut self, blocks: &'a [Block]) {
        match blocks {
            [Block::Paragraph(first), rest @ ..] => {
                self.inlines(first);
                self.blocks(rest);
            }
            _ => self.blocks(blocks),
        }
    }

    fn wrapped(&mut self, name: &str, write: impl FnOnce(&mut Self)) {
        self.out.tags(&format!("<{name}>"));
        write(self);
        self.out.tags(&format!("</{name}>"));
    }

    fn blocks(&mut self, blocks: &'a [Block]) {
        for block in blocks {
            match block {
                Block::Heading { level, content, .. } => {
                    self.wrapped(&format!("h{}", (*level).clamp(1, 6)), |writer| writer.inlines(content))
                }
                Block::Paragraph(content) => self.wrapped("p", |writer| writer.inlines(content)),
                Block::BlockQuote(blocks) => self.wrapped("blockquote", |writer| writer.blocks(blocks)),
                Block::List(list) => self.list(list),
                Block::Table(table) if self.is_spreadsheet => grid::write(sheet(table), &mut self.out),
                Block::Table(table) => self.table(table),
                Block::CodeBlock { lang, text } => _ = self.out.code_block(lang.as_deref(), text),
                Block::Math(tex) => _ = self.out.tags("<p>").math(tex).tags("</p>"),
                Block::Rule => _ = self.out.tags("<hr>"),
            }
        }
    }

    fn list(&mut self, list: &'a List) {
        let is_numbered =
            list.marker == MarkerKind::Decimal && list.items.iter().all(|item| item.marker_label.is_none());
        self.out.tags(&if is_numbered { format!("<ol start={}>", list.start) } else { "<ul>".to_owned() });
        for (index, item) in list.items.iter().enumerate() {
            self.out.tags("<li>");
            if list.ordered() && !is_numbered {
                let number = list.start.saturating_add(index as u64);
                self.out.text(&item.marker_label.clone().unwrap_or_else(|| list.marker.label(number))).tags(" ");
            }
            self.continued(&item.blocks);
        }
        self.out.tags(if is_numbered { "</ol>" } else { "</ul>" });
    }

    fn table(&mut self, table: &'a Table) {
        // A table with one row is a layout table.
        let header_rows =
            if table.kind == TableKind::Data && table.grid.len() > 1 { table.header_rows.max(1) } else { 0 };
        self.out.tags("<table>");
        for (index, row) in table.grid.iter().enumerate() {
            self.out.tags("<tr>");
            for slot in row {
                let CellSlot::Origin(cell) = slot else { continue };
                let name = if index < header_rows { "th" } else { "td" };
                self.out.tags(&format!("<{name} colspan={} rowspan={}>", cell.col_span, cell.row_span));
                self.continued(&cell.blocks);
            }
        }
        self.out.tags("</table>");
    }

    fn inlines(&mut self, inlines: &'a [Inline]) {
        let is_same_style = |a: &Inline, b: &Inline| matches!((a, b), (Inline::Text { style: a, .. }, Inline::Text { style: b, .. }) if a == b);
        for run in inlines.chunk_by(is_same_style) {
            match &run[0] {
                Inline::Text { style, .. } => {
                    let styles =
                        [(style.strike, "del"), (style.bold, "strong"), (style.italic, "em"), (style.code, "code")];
                    let names = || styles.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name);
                    names().for_each(|name| _ = self.out.tags(&format!("<{name}>")));
                    self.out.text(&inlines_to_plain_text(run));
                    names().rev().for_each(|name| _ = self.out.tags(&format!("</{name}>")));
                }
                Inline::Link { content, target: LinkTarget::External(url) } => {
                    self.out.open_link(url);
                    self.inlines(content);
                    self.out.tags("</a>");
                }
                Inline::Link { content, .. } => self.inlines(content),
                Inline::Image { alt, source: ImageSource::External(url) } => {
                    self.out.tags("<img src=\"").text(url).tags("\" alt=\"").text(alt).tags("\">");
                }
                // An embedded image has no URL, so its description is written instead.
                Inline::Image { alt, .. } if self.include_images && !alt.trim().is_empty() => {
                    self.out.text(&format!(" (Image: {}) ", alt.trim()));
                }
                Inline::Image { .. } | Inline::Anchor(_) => {}
                Inline::NoteRef(id) => self.note_number(id),
                Inline::LineBreak => _ = self.out.tags("<br>"),
                Inline::Math(tex) => _ = self.out.math(tex),
                Inline::Checkbox(is_checked) => _ = self.out.text(checkbox_text(*is_checked)),
            }
        }
    }
}

/// The cells of a sheet, in which every cell of a merged range has the range's value.
fn sheet(table: &Table) -> Vec<Vec<grid::Cell>> {
    let mut rows: Vec<Vec<grid::Cell>> = Vec::new();
    for slots in &table.grid {
        rows.push(Vec::new());
        for slot in slots {
            let cell = match slot {
                CellSlot::Origin(cell) => sheet_cell(&cell.blocks),
                CellSlot::Covered { origin_row, origin_col } => {
                    rows.get(*origin_row).and_then(|row| row.get(*origin_col)).cloned().unwrap_or_default()
                }
            };
            rows.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
        }
    }
    rows
}

fn sheet_cell(blocks: &[Block]) -> grid::Cell {
    let paragraphs = || {
        blocks.iter().filter_map(|block| match block {
            Block::Paragraph(content) | Block::Heading { content, .. } => Some(content),
            _ => None,
        })
    };
    let link = paragraphs().flatten().find_map(|inline| match inline {
        Inline::Link { target: LinkTarget::External(url), .. } => Some(Rc::from(url.as_str())),
        _ => None,
    });
    let lines: Vec<String> = paragraphs().map(|content| inlines_to_plain_text(content)).collect();
    grid::Cell { text: lines.join("\n").trim().into(), link }
}
