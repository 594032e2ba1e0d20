//! The blocks of a page, whether they were found by tags or by layout, and their HTML.

use super::geometry::{Rect, median};
use super::lines::{Line, SOFT_HYPHEN, Text, has_space, is_unspaced};
use super::segments::{is_bullet, is_data, is_value, is_year};
use crate::formats::html_builder::HtmlBuilder;
use crate::formats::nesting::Nesting;

/// The widest indentation in preformatted text, in characters.
const MAX_COLUMN: usize = 400;

pub(super) const MAX_HEADER_ROWS: usize = 3;

pub(super) enum Block {
    Heading(Level, Text),
    Paragraph(Text),
    /// A list item and its depth. The text still starts with its bullet or number, if the page shows one.
    Item(u32, Text),
    /// Code, or a table that could not be recovered.
    Preformatted(String),
    Table(Table),
}

#[derive(Clone, Copy)]
pub(super) enum Level {
    Tagged(usize),
    /// A font size in half points. Its level depends on the other headings of the document.
    FontSize(u32),
}

#[derive(Clone, Default)]
pub(super) struct Table {
    pub rows: Vec<Vec<Cell>>,
    /// How many of the rows are headings. A table that continues from the previous page may have none.
    pub header_rows: usize,
}

impl Table {
    /// How many rows a header has that starts in the first row. A heading that spans has subheadings below it.
    pub fn spanning_header_rows(rows: &[Vec<Cell>]) -> usize {
        let mut count = 1;
        while count < MAX_HEADER_ROWS.min(rows.len().saturating_sub(1)) {
            let spans_down =
                rows[..count].iter().enumerate().any(|(index, row)| row.iter().any(|cell| index + cell.rows > count));
            let spans_across = rows[count - 1].iter().skip(1).any(|cell| cell.columns > 1);
            if !spans_down
                && (!spans_across
                    || holds_values(&rows[count]) && rows[count].first().is_some_and(|cell| !cell.text.is_empty()))
            {
                break;
            }
            count += 1;
        }
        count
    }

    pub fn width(&self) -> usize {
        self.rows.first().map_or(0, |row| row.iter().map(|cell| cell.columns).sum())
    }
}

#[derive(Clone)]
pub(super) struct Cell {
    pub text: Text,
    pub columns: usize,
    pub rows: usize,
}

impl Cell {
    pub fn new(text: Text) -> Cell {
        Cell { text, columns: 1, rows: 1 }
    }
}

pub(super) fn holds_values(row: &[Cell]) -> bool {
    let texts = row.iter().skip(1).filter(|cell| !cell.text.is_empty()).map(|cell| cell.text.plain());
    is_data(texts.map(|text| (is_value(&text), is_year(&text))))
}

/// Writes lines with the spaces that keep their words aligned as they are on the page.
pub(super) fn preformatted(lines: &[Line]) -> Block {
    let width = |text: &str| text.chars().map(|c| if is_unspaced(c) { 2 } else { 1 }).sum::<usize>();
    let words = || lines.iter().flat_map(|line| &line.words);
    let is_monospace = lines.iter().all(Line::is_monospace);
    // Proportional text gets narrow columns, so that a long cell does not push the next one out of alignment.
    let pitch = median(words().map(|word| word.rect.width() / width(&word.text).max(1) as f32));
    let pitch = (pitch * if is_monospace { 1.0 } else { 0.75 }).max(0.5);
    let margin = Rect::around(lines.iter().map(|line| line.rect)).left;
    let mut out = String::new();
    for (index, line) in lines.iter().enumerate() {
        if index > 0 {
            out.push_str(if line.baseline - lines[index - 1].baseline > 2.0 * line.size { "\n\n" } else { "\n" });
        }
        let mut column = 0;
        for (index, word) in line.words.iter().enumerate() {
            let wanted = (((word.rect.left - margin) / pitch).round() as usize).min(MAX_COLUMN).saturating_sub(column);
            let spaces = match index.checked_sub(1).map(|before| line.words[before]) {
                None => wanted,
                Some(before) if !has_space(before, word) => usize::from(before.size != word.size),
                Some(_) if is_monospace => wanted.max(1),
                Some(before) if before.gap_to(word) < 0.45 => 1,
                Some(_) if lines.len() == 1 => wanted.clamp(2, 8),
                Some(_) => wanted.max(2),
            };
            out.extend([" ".repeat(spaces), word.text.replace(SOFT_HYPHEN, "-")]);
            column += spaces + width(&word.text);
        }
    }
    Block::Preformatted(out)
}

/// `heading_sizes` lists the font sizes of the document's headings, largest first.
pub(super) fn write(blocks: &[Block], heading_sizes: &[u32], out: &mut HtmlBuilder) {
    let mut nesting = Nesting::default();
    for block in blocks {
        if !matches!(block, Block::Item(..)) {
            nesting.block(matches!(block, Block::Preformatted(_)).then_some("pre"), out);
        }
        match block {
            Block::Heading(level, text) => {
                let level = match *level {
                    Level::Tagged(level) => level,
                    Level::FontSize(size) => (1 + heading_sizes.partition_point(|&other| other > size)).min(4),
                };
                write_text(text, out.tags(&format!("<h{level}>"))).tags(&format!("</h{level}>"));
            }
            Block::Paragraph(text) => _ = write_text(text, out.tags("<p>")).tags("</p>"),
            Block::Item(depth, text) => {
                let (number, length) = list_marker(&text.plain());
                let mut text = text.clone();
                text.remove_prefix(length);
                nesting.item(*depth, number, out);
                write_text(&text, out);
            }
            Block::Preformatted(text) => _ = out.text(text).tags("\n"),
            Block::Table(table) => write_table(table, out),
        }
    }
    nesting.block(None, out);
}

fn write_table(table: &Table, out: &mut HtmlBuilder) {
    out.tags("<table>");
    if table.header_rows == 0 {
        // Markdown requires a header, and the first row of values must not become one.
        out.tags("<tr>").tags(&"<th>".repeat(table.width()));
    }
    for (index, row) in table.rows.iter().enumerate() {
        out.tags("<tr>");
        for Cell { text, columns, rows } in row {
            out.tags(if index < table.header_rows { "<th" } else { "<td" });
            if (*columns, *rows) != (1, 1) {
                out.tags(&format!(" colspan={columns} rowspan={rows}"));
            }
            write_text(text, out.tags(">"));
        }
    }
    out.tags("</table>");
}

/// The number of a list item if it has a plain one, and the length of the marker that Markdown replaces.
pub(super) fn list_marker(item: &str) -> (Option<u32>, usize) {
    let numbered = item.split_once('.').filter(|(number, rest)| {
        number.len() <= 3
            && number.bytes().all(|byte| byte.is_ascii_digit())
            && !rest.starts_with(|c: char| c.is_ascii_digit())
    });
    match numbered.and_then(|(number, rest)| Some((number.parse().ok()?, rest))) {
        Some((number, rest)) => (Some(number), item.len() - rest.len()),
        None => {
            let rest = ["- ", "– ", "o "].iter().find_map(|dash| item.strip_prefix(dash));
            (None, item.len() - rest.or_else(|| item.strip_prefix(is_bullet)).unwrap_or(item).len())
        }
    }
}

fn write_text<'a>(text: &Text, out: &'a mut HtmlBuilder) -> &'a mut HtmlBuilder {
    for (run, style) in &text.0 {
        let elements = || style.is_struck.then_some("del").into_iter().chain(style.script);
        if let Some(url) = &style.link {
            out.open_link(url);
        }
        elements().for_each(|name| _ = out.tags("<").tags(name).tags(">"));
        // A soft hyphen that is left here was drawn, so it is a hyphen.
        for (index, line) in run.replace(SOFT_HYPHEN, "-").split('\n').enumerate() {
            out.tags(if index == 0 { "" } else { "<br>" }).text(line);
        }
        elements().rev().for_each(|name| _ = out.tags("</").tags(name).tags(">"));
        out.tags(if style.link.is_some() { "</a>" } else { "" });
    }
    out
}
