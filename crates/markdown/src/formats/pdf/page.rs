//! The blocks of one page, however they were found, and their HTML.

use super::links::Link;
use crate::formats::html_builder::HtmlBuilder;
use crate::formats::nesting::Nesting;

/// With the two that Word draws from symbol fonts.
pub(super) const BULLETS: [char; 9] = ['•', '◦', '○', '●', '▪', '■', '‣', '\u{F0B7}', '\u{F0A7}'];

/// Text in a block is literal, but for the library's `<sup>`, `<sub>`, `<s>` and `<u>`.
pub(super) enum Block {
    Heading(usize, String),
    Paragraph(String),
    /// A list item and its level. The text still starts with its bullet or number, if the page shows one.
    Item(u32, String),
    Code(String),
    Table(Vec<Vec<Cell>>),
}

impl Block {
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Block::Heading(_, text) | Block::Paragraph(text) | Block::Item(_, text) | Block::Code(text) => vec![text],
            Block::Table(rows) => rows.iter().flatten().map(|cell| cell.text.as_str()).collect(),
        }
    }
}

#[derive(Clone)]
pub(super) struct Cell {
    pub text: String,
    pub columns: i64,
    pub rows: i64,
}

pub(super) fn html(blocks: &[Block], mut links: Vec<Link>) -> HtmlBuilder {
    let mut out = HtmlBuilder::default();
    let mut nesting = Nesting::default();
    for block in blocks {
        if !matches!(block, Block::Item(..)) {
            nesting.block(matches!(block, Block::Code(_)).then_some("pre"), &mut out);
        }
        match block {
            Block::Heading(level, text) => {
                linked(text, &mut links, out.tags(&format!("<h{level}>")));
                out.tags(&format!("</h{level}>"));
            }
            Block::Paragraph(text) => {
                linked(text, &mut links, out.tags("<p>"));
                out.tags("</p>");
            }
            Block::Item(level, text) => {
                let (number, text) = without_marker(text);
                nesting.item(*level, number, &mut out);
                linked(text, &mut links, &mut out);
            }
            Block::Code(code) => drop(out.text(code).tags("\n")),
            Block::Table(rows) => {
                out.tags("<table>");
                for (index, row) in rows.iter().enumerate() {
                    out.tags("<tr>");
                    for Cell { text, columns, rows } in row {
                        let name = if index == 0 { "th" } else { "td" };
                        linked(text, &mut links, out.tags(&format!("<{name} colspan={columns} rowspan={rows}>")));
                    }
                }
                out.tags("</table>");
            }
        }
    }
    nesting.block(None, &mut out);
    out
}

/// An item's number, if it has a plain one, and its text without that or its bullet.
pub(super) fn without_marker(item: &str) -> (Option<u32>, &str) {
    let numbered = item
        .split_once('.')
        .filter(|(number, rest)| number.len() <= 3 && !rest.starts_with(|c: char| c.is_ascii_digit()));
    match numbered.and_then(|(number, rest)| Some((number.parse().ok()?, rest))) {
        Some((number, rest)) => (Some(number), rest.trim_start()),
        None => (
            None,
            ["- ", "* ", "– "]
                .iter()
                .find_map(|dash| item.strip_prefix(dash))
                .unwrap_or(item)
                .trim_start_matches(BULLETS),
        ),
    }
}

/// Writes a text with those of `links` that are in it, and takes them from the list.
fn linked(text: &str, links: &mut Vec<Link>, out: &mut HtmlBuilder) {
    let text = unwrapped(&text.replace("<u>", "").replace("</u>", ""));
    let mut rest = text.as_str();
    let place = |rest: &str, link: &Link| {
        let follows = |at: &usize| {
            Some(rest[..*at].trim_end()).is_some_and(|before| before.is_empty() || before.ends_with(&link.after))
        };
        rest.match_indices(&link.words).map(|(at, _)| at).find(follows)
    };
    while let Some((at, index)) =
        links.iter().enumerate().filter_map(|(index, link)| Some((place(rest, link)?, index))).min()
    {
        let link = links.remove(index);
        styled(&rest[..at], out);
        out.link(&link.words, Some(&link.url));
        rest = &rest[at + link.words.len()..];
    }
    styled(rest, out);
}

fn styled(text: &str, out: &mut HtmlBuilder) {
    const TAGS: [&str; 6] = ["sup>", "/sup>", "sub>", "/sub>", "s>", "/s>"];
    let mut parts = text.split('<');
    out.text(parts.next().unwrap_or_default());
    for part in parts {
        match TAGS.iter().find(|tag| part.starts_with(**tag)) {
            Some(tag) => out.tags("<").tags(tag).text(&part[tag.len()..]),
            None => out.text("<").text(part),
        };
    }
}

/// Chinese or Japanese without the spaces that stand where its lines wrapped.
fn unwrapped(text: &str) -> String {
    let is_unspaced =
        |c: char| matches!(c, '\u{3001}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{FF01}'..='\u{FF5E}');
    let mut out = String::with_capacity(text.len());
    let mut run = 0;
    for word in text.split(' ') {
        // A space after only a few characters, as in a heading or a name, was meant.
        let is_wrap = run >= 8 && out.ends_with(is_unspaced) && word.starts_with(is_unspaced);
        if !out.is_empty() && !is_wrap {
            out.push(' ');
        }
        out.push_str(word);
        run = word.chars().count();
    }
    out
}
