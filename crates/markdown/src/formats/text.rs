//! Plain text, Markdown and JSON, which pass through, less the characters that no reader sees.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::Format;
use crate::document::{Document, Metadata, Source};
use crate::search;
use crate::text::decode_text;
use crate::text::is_invisible;

pub(super) fn convert(format: Format, bytes: &[u8], source: Source) -> Document {
    let mut body = without_colours(&decode(bytes, source));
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

/// A log without the sequences that colour it on a terminal.
pub(super) fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1B[");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let command = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == '?');
        text + command.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(part)
    })
}

/// [`decode_text`], and also UTF-16 without its mark, as databases export it, and the encoding that XML declares.
pub(super) fn decode<'a>(bytes: &'a [u8], source: Source) -> Cow<'a, str> {
    let start = &bytes[..bytes.len().min(256)];
    let zeros = |parity: usize| start.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let wide = match (zeros(0), zeros(1)) {
        (0, odd) if odd * 4 > start.len() => Some(UTF_16LE),
        (even, 0) if even * 4 > start.len() => Some(UTF_16BE),
        _ => None,
    };
    let declared = || {
        let declaration = start.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
        let value = &declaration[memchr::memmem::find(declaration, b"encoding")?..];
        let labelled = source.content_type.is_some_and(|label| label.to_ascii_lowercase().contains("charset"));
        Encoding::for_label(value.split(|byte| b"\"'".contains(byte)).nth(1)?)
            .filter(|encoding| encoding.is_ascii_compatible() && !labelled && std::str::from_utf8(bytes).is_err())
    };
    wide.or_else(declared).map_or_else(|| decode_text(bytes, source), |encoding| encoding.decode(bytes).0)
}
