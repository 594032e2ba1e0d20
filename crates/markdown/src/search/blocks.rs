//! Splits a Markdown document into blocks. A cut between two blocks leaves both valid.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Plain-text files often indent whole chapters, so an indented block longer than this is treated as prose.
const MAX_INDENTED_CODE: usize = 2000;
const MAX_HEADING_CHARS: usize = 120;

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    Prose,
    Heading {
        level: u8,
        words: String,
        /// Whether all of its text is code, as in the signature of an API entry.
        is_code: bool,
    },
    Code,
    /// A table's header and the line of dashes under it.
    TableHead,
    Row,
    /// Where a page of a PDF starts.
    PageMarker,
}

/// Whole lines of the document, with the blank lines that follow them.
#[derive(Debug)]
pub(super) struct Block {
    pub kind: Kind,
    pub bytes: Range<usize>,
    /// Whether it continues a list item or a quotation that an earlier block began.
    pub nested: bool,
}

impl Block {
    pub fn level(&self) -> Option<u8> {
        if let Kind::Heading { level, .. } = self.kind { Some(level) } else { None }
    }

    pub fn heading(&self) -> Option<&str> {
        if let Kind::Heading { words, .. } = &self.kind { Some(words.trim()) } else { None }
    }

    /// Whether it is the signature of an API entry. The title of a page is not one, even if it is code.
    pub fn is_signature(&self) -> bool {
        matches!(&self.kind, Kind::Heading { level: 2.., words, is_code: true } if !words.is_empty())
    }
}

/// The blocks after the front matter, in order and without gaps.
pub(super) fn blocks(document: &str) -> Vec<Block> {
    let [_, body_start] = front_matter_ends(document);
    let body = &document[body_start..];
    let lines: Vec<usize> =
        std::iter::once(0).chain(memchr::memchr_iter(b'\n', body.as_bytes()).map(|at| at + 1)).collect();
    let mut blocks: Vec<Block> = Vec::new();
    let mut containers = 0;
    let mut in_heading = false;
    for (event, range) in
        Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        let nested = containers > 0;
        let kind = match event {
            Event::Start(Tag::Item | Tag::BlockQuote(_)) => {
                containers += 1;
                Kind::Prose
            }
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => {
                containers -= 1;
                continue;
            }
            Event::Start(Tag::Heading { level, .. }) if !nested => {
                in_heading = true;
                Kind::Heading { level: level as u8, words: String::new(), is_code: true }
            }
            Event::End(TagEnd::Heading(_)) => {
                in_heading = false;
                continue;
            }
            Event::Text(ref text) | Event::Code(ref text) if in_heading => {
                extend_heading(&mut blocks, text, matches!(event, Event::Code(_)));
                continue;
            }
            Event::SoftBreak | Event::HardBreak if in_heading => {
                extend_heading(&mut blocks, " ", false);
                continue;
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if range.len() > MAX_INDENTED_CODE => Kind::Prose,
            Event::Start(Tag::CodeBlock(_)) => Kind::Code,
            Event::Start(Tag::Table(_)) => Kind::TableHead,
            Event::Start(Tag::TableRow) => Kind::Row,
            Event::Start(Tag::HtmlBlock) if is_page_marker(&body[range.clone()]) => Kind::PageMarker,
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock) | Event::Rule => Kind::Prose,
            _ => continue,
        };
        let start = body_start + lines[lines.partition_point(|&line| line <= range.start) - 1];
        match blocks.last_mut() {
            // A list item and the first block inside it start on one line.
            Some(last) if last.bytes.start >= start => last.kind = kind,
            last => {
                if let Some(last) = last {
                    last.bytes.end = start;
                }
                blocks.push(Block { kind, bytes: start..document.len(), nested });
            }
        }
    }
    blocks
}

fn extend_heading(blocks: &mut [Block], text: &str, in_code: bool) {
    if let Some(Block { kind: Kind::Heading { words, is_code, .. }, .. }) = blocks.last_mut() {
        *is_code &= in_code;
        let room = MAX_HEADING_CHARS.saturating_sub(words.chars().count());
        words.extend(text.chars().take(room));
    }
}

fn is_page_marker(html: &str) -> bool {
    let number = html.trim_end().strip_prefix("<!-- Page ").and_then(|rest| rest.strip_suffix(" -->"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// The byte offsets at which our front matter and the file's own end. A Markdown file may have its own, and the closing
/// dashes would otherwise turn its fields into a heading.
pub(super) fn front_matter_ends(document: &str) -> [usize; 2] {
    let length = |text: &str| {
        let fields = text.trim_start_matches('\n').strip_prefix("---\n")?;
        let (key, _) = fields.lines().next()?.split_once(':')?;
        let end = fields.find("\n---\n").filter(|_| !key.contains(' '))?;
        Some(text.len() - fields.len() + end + "\n---\n".len())
    };
    length(document).map_or([0, 0], |first| [first, first + length(&document[first..]).unwrap_or(0)])
}

/// The byte offset after the first `chars` characters of `text`, or its length if it is shorter.
pub(super) fn byte_at(text: &str, chars: usize) -> usize {
    text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at)
}

/// Converts increasing byte offsets into character offsets in one pass.
pub(super) struct Offsets<'a> {
    document: &'a str,
    byte: usize,
    chars: usize,
}

impl<'a> Offsets<'a> {
    pub fn new(document: &'a str) -> Self {
        Offsets { document, byte: 0, chars: 0 }
    }

    pub fn at(&mut self, byte: usize) -> usize {
        self.chars += self.document[self.byte..byte].chars().count();
        self.byte = byte;
        self.chars
    }
}
