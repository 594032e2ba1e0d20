//! Plain text, Markdown and JSON, which are returned unchanged apart from invisible characters.

use anstream::adapter::strip_str;

use super::format::Format;
use crate::document::{Document, Metadata, Source};
use crate::search;
use crate::text::{decode_text, is_invisible};

pub(super) fn convert(format: Format, bytes: &[u8], source: Source) -> Document {
    let mut body = decode_plain(bytes, source);
    body.retain(|c| !is_invisible(c));
    if !body.is_empty() && !body.ends_with('\n') {
        body.push('\n');
    }
    let start = &body[..body.floor_char_boundary(4096)];
    let heading = (format == Format::Markdown)
        .then(|| search::outline(start, usize::MAX).into_iter().find(|section| section.level == 1));
    let title = heading.flatten().map(|section| section.heading);
    Document { metadata: Metadata { title, ..Metadata::default() }, body, ..Document::default() }
}

/// Decodes a text file and removes terminal escape sequences, such as the colours and hyperlinks in a log.
pub(super) fn decode_plain(bytes: &[u8], source: Source) -> String {
    let text = decode_text(bytes, source);
    if !text.contains('\x1B') {
        return text.into_owned();
    }
    // Each line is stripped separately, so that an unterminated sequence cannot remove the rest of the file.
    let lines = text.split_inclusive(['\n', '\r']).flat_map(|line| {
        let (content, ending) = line.split_at(line.trim_end_matches(['\n', '\r']).len());
        strip_str(content).chain([ending])
    });
    lines.collect()
}
