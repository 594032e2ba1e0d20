//! Cuts a document into pieces whose concatenation is the document.

use super::blocks::{Kind, blocks, byte_at, front_matter_ends};
use super::split::soft_cut;

/// A table is recognised by its second line, so parsing continues this many bytes past the cut.
const LOOKAHEAD: usize = 8192;

/// A part of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    /// The text, exactly as it is in the document.
    pub text: &'a str,
    /// Where the next piece starts, or `None` at the end of the document.
    pub next_offset: Option<usize>,
}

/// The longest text from `offset` that fits both limits. It has at least one character, so a loop over pieces ends.
pub fn piece(document: &str, offset: usize, max_chars: usize, max_bytes: usize) -> Piece<'_> {
    let rest = &document[byte_at(document, offset)..];
    let end = byte_at(&rest[..rest.floor_char_boundary(max_bytes)], max_chars).max(byte_at(rest, 1));
    let text = &rest[..end];
    Piece { text, next_offset: (end < rest.len()).then(|| offset + text.chars().count()) }
}

/// The start of the document within both limits, cut after a block. Only a block that would leave most of the room
/// unused is cut itself, at a line or a sentence. Front matter is whole or absent, so a small limit gives nothing.
/// The exception is a product with long lists: its price is returned without them.
pub fn opening(document: &str, max_chars: usize, max_bytes: usize) -> Piece<'_> {
    let most = piece(document, 0, max_chars, max_bytes);
    if most.next_offset.is_none() {
        return most;
    }
    let limit = most.text.len();
    let up_to = |end| Piece { text: &document[..end], next_offset: Some(document[..end].chars().count()) };
    let [own_end, body_start] = front_matter_ends(document);
    if limit < body_start {
        let lists =
            ["\n  specifications:\n", "\n  variants:\n"].into_iter().filter_map(|key| document[..own_end].find(key));
        let before_list = lists.map(|at| at + 1).find(|&at| at <= limit);
        return up_to(if limit < own_end { before_list.unwrap_or(0) } else { own_end });
    }
    let blocks = blocks(&document[..document.floor_char_boundary(limit + LOOKAHEAD)]);
    let after_a_block = blocks
        .iter()
        .rev()
        .filter(|block| matches!(block.kind, Kind::Prose | Kind::Code | Kind::Row))
        .map(|block| block.bytes.end)
        .find(|&end| end <= limit)
        .filter(|&end| end >= limit / 4);
    up_to(after_a_block.or_else(|| soft_cut(document, limit)).unwrap_or(limit))
}
