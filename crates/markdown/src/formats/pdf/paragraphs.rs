//! Groups the lines of one column into paragraphs, headings, list items and code.

use super::block::{Block, Level, list_marker, preformatted};
use super::geometry::quantile;
use super::lines::{Line, SOFT_HYPHEN, Text};
use super::segments::{is_bullet, is_enumerator, is_value};

const MAX_HEADING_LINES: usize = 3;
const MAX_HEADING_BYTES: usize = 200;

/// The most common font of a document.
#[derive(Clone, Copy)]
pub(super) struct BodyFont {
    pub size: f32,
    pub is_bold: bool,
}

pub(super) fn blocks(lines: &[Line], body: BodyFont) -> Vec<Block> {
    let right = quantile(lines.iter().map(|line| line.rect.right), 0.9);
    let spacing = |pair: &[Line]| (pair[1].baseline - pair[0].baseline) / pair[1].size;
    let wrapped = lines.windows(2).filter(|pair| !pair[0].has_room_for(&pair[1], right) && !ends_sentence(&pair[0]));
    let leading = quantile(wrapped.map(spacing), 0.4).clamp(1.2, 2.5);
    let mut blocks = Vec::new();
    let mut indents: Vec<f32> = Vec::new();
    let mut rest = lines;
    while let Some(first) = rest.first() {
        let is_code = first.is_monospace();
        let continues = |pair: &[Line]| match is_code {
            true => pair[1].is_monospace() && spacing(pair) < 4.0,
            false => continues_paragraph(first, &pair[0], &pair[1], right, spacing(pair) / leading),
        };
        let (group, later) = rest.split_at(1 + rest.windows(2).take_while(|pair| continues(pair)).count());
        rest = later;
        if is_code || has_spaced_numbers(first) {
            blocks.push(preformatted(group));
            continue;
        }
        let text = Text::new(group);
        let plain = text.plain();
        if is_heading(group, &plain, body) {
            indents.clear();
            blocks.push(Block::Heading(Level::FontSize((2.0 * first.size.max(body.size)).round() as u32), text));
        } else if (1..plain.len()).contains(&list_marker(&plain).1) {
            indents.retain(|&indent| indent < first.rect.left - 0.5 * first.size);
            blocks.push(Block::Item(indents.len() as u32, text));
            indents.push(first.rect.left);
        } else {
            indents.clear();
            blocks.push(Block::Paragraph(text));
        }
    }
    blocks
}

/// Whether two numbers on a line are far apart. With one space between them, they could be read as one number.
fn has_spaced_numbers(line: &Line) -> bool {
    line.words.windows(2).any(|pair| {
        let (a, b) = (pair[0], pair[1]);
        a.gap_to(b) > 1.5 && is_value(&a.text) && a.text.ends_with(|c: char| c.is_ascii_digit()) && is_value(&b.text)
    })
}

fn ends_sentence(line: &Line) -> bool {
    line.ends_with(|c| ".!?:;。！？：；".contains(c))
}

/// `spacing` is the distance between the two lines, as a multiple of the usual distance within a paragraph.
fn continues_paragraph(first: &Line, line: &Line, next: &Line, right: f32, spacing: f32) -> bool {
    let is_same_size = (next.size / line.size - 1.0).abs() < 0.1;
    let is_apart = spacing > 1.25 || !line.rect.overlaps_in_x(next.rect);
    let has_wide_gap = next.words.windows(2).any(|pair| pair[0].gap_to(pair[1]) > 4.0);
    if is_apart
        || has_wide_gap
        || !is_same_size
        || next.starts_with(is_bullet)
        || has_spaced_numbers(line)
        || has_spaced_numbers(next)
    {
        return false;
    }
    if line.ends_with(|c| c == '-' || c == SOFT_HYPHEN) && line.words.last().is_some_and(|word| word.text.len() > 2) {
        return true;
    }
    let is_short = line.has_room_for(next, right - line.size);
    let marker = next.words[0].text.as_str();
    let has_marker = is_enumerator(marker) || matches!(marker, "-" | "–" | "*");
    if has_marker
        && (is_short
            || ends_sentence(line)
            || next.rect.left < line.rect.left - next.size
            || (is_enumerator(&first.words[0].text) || first.words[0].text == marker)
                && next.rect.left < first.rect.left + 1.0)
    {
        return false;
    }
    if next.starts_with(char::is_lowercase) && !ends_sentence(line) {
        return true;
    }
    let is_centred =
        (line.rect.centre().0 - next.rect.centre().0).abs() < 1.0 && (line.rect.left - next.rect.left).abs() > 1.0;
    let is_indented =
        next.rect.left > line.rect.left + 0.8 * line.size && ends_sentence(line) && !std::ptr::eq(first, line);
    line.is_bold() == next.is_bold() && (is_centred && !ends_sentence(line) || !is_short && !is_indented)
}

fn is_heading(lines: &[Line], text: &str, body: BodyFont) -> bool {
    let is_large = lines[0].size > 1.14 * body.size;
    let is_bold =
        !body.is_bold && lines.iter().all(Line::is_bold) && lines[0].size > 0.95 * body.size && lines.len() <= 2;
    (is_large || is_bold)
        && lines.len() <= MAX_HEADING_LINES
        && text.len() <= MAX_HEADING_BYTES
        && text.chars().filter(|c| c.is_alphabetic()).count() >= 2
        && !text.starts_with(is_bullet)
        && !text.ends_with(['.', ',', ';', '。', '，'])
}
