//! Plain text, Markdown and JSON, which are returned unchanged apart from invisible characters.

use anstream::adapter::strip_str;

use super::format::Format;
use crate::document::{Document, Metadata, Source};
use crate::search;
use crate::text::{decode_text, is_invisible};

pub(super) fn convert(format: Format, bytes: &[u8], source: Source) -> Document {
    let mut body = strip_terminal_sequences(&decode_text(bytes, source));
    body.retain(|c| !is_invisible(c));
    if !body.is_empty() && !body.ends_with('\n') {
        body.push('\n');
    }
    let title = markdown_title(&body).filter(|_| format == Format::Markdown);
    Document { metadata: Metadata { title, ..Metadata::default() }, body, ..Document::default() }
}

/// The first top-level heading near the start of a Markdown text.
pub(super) fn markdown_title(markdown: &str) -> Option<String> {
    let sections = search::outline(&markdown[..markdown.floor_char_boundary(4096)], usize::MAX);
    sections.into_iter().find(|section| section.level == 1).map(|section| section.heading)
}

/// Removes terminal escape sequences, such as the colours and hyperlinks in a log.
pub(super) fn strip_terminal_sequences(text: &str) -> String {
    if !text.contains('\x1B') {
        return text.to_owned();
    }
    // Each line is stripped separately, so that an unterminated sequence cannot remove the rest of the file.
    let lines = text.split_inclusive(['\n', '\r']).flat_map(|line| {
        let (content, ending) = line.split_at(line.trim_end_matches(['\n', '\r']).len());
        strip_str(content).chain([ending])
    });
    lines.collect()
}
