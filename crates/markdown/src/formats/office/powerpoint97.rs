//! Replaces the raised and lowered digits in a PowerPoint 97 file.
//!
//! The records and their fields are those of Microsoft's [MS-PPT] specification.

use std::borrow::Cow;
use std::collections::HashMap;
use std::iter::from_fn;

use super::binary::{compound_file, move_offset, number, read_stream};
use super::effect::Effect;

const DOCUMENT: &str = "PowerPoint Document";
const CURRENT_USER: &str = "Current User";
const HEADER_BYTES: usize = 8;
const MAX_DEPTH: usize = 64;
const UTF16_TEXT: usize = 0x0FA0;
const TEXT_STYLES: usize = 0x0FA1;
const LATIN1_TEXT: usize = 0x0FA8;
const DIRECTORY: usize = 0x1772;

/// Returns the rewritten file, or `None` if it needs no change.
///
/// A changed slide may be longer, so it is appended to the stream and the directories are made to point to it.
pub(super) fn rewrite(file: &[u8]) -> Option<Vec<u8>> {
    let stream = read_stream(file, DOCUMENT)?;
    let (mut out, mut distances, mut directories) = (stream.clone(), HashMap::new(), Vec::new());
    let mut at = 0;
    for record in records(&stream) {
        if let Some(changed) = rewrite_container(record, 0) {
            distances.insert(at, out.len() - at);
            out.extend(changed);
        } else if number::<2>(record, 2) == Some(DIRECTORY) {
            directories.push(at + HEADER_BYTES..at + record.len());
        }
        at += record.len();
    }
    if distances.is_empty() {
        return None;
    }
    for directory in directories {
        // The top 12 bits of an entry's first word count the offsets that follow it.
        let mut offsets_left = 0;
        for at in directory.step_by(4) {
            let word = number::<4>(&stream, at)?;
            if offsets_left == 0 {
                offsets_left = word >> 20;
            } else {
                offsets_left -= 1;
                move_offset(&mut out, at, distances.get(&word).copied().unwrap_or(0))?;
            }
        }
    }
    compound_file(&[(DOCUMENT, out), (CURRENT_USER, read_stream(file, CURRENT_USER)?)])
}

/// Whether a group of shapes is marked as a table, by an option record that starts with the table property.
pub(super) fn has_table(file: &[u8]) -> bool {
    read_stream(file, DOCUMENT)
        .is_some_and(|stream| stream.windows(8).any(|bytes| matches!(bytes, [0x22, 0xF1, _, _, 0, 0, 0x9F, 0x03])))
}

/// Each record, with its header.
fn records(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    from_fn(move || {
        let (record, after) = rest.split_at_checked(HEADER_BYTES + number::<4>(rest, 4)?)?;
        rest = after;
        Some(record)
    })
}

/// `start` is the version and the kind of the record.
fn record(start: &[u8], body: &[u8]) -> Vec<u8> {
    [start, &(body.len() as u32).to_le_bytes(), body].concat()
}

fn rewrite_container(container: &[u8], depth: usize) -> Option<Vec<u8>> {
    if container[0] & 0xF != 0xF || depth == MAX_DEPTH {
        return None;
    }
    let mut children: Vec<Cow<[u8]>> = Vec::new();
    for child in records(&container[HEADER_BYTES..]) {
        if number::<2>(child, 2) == Some(TEXT_STYLES)
            && let Some(text) = children.last_mut()
            && let Some(changed) = rewrite_text(text, &child[HEADER_BYTES..])
        {
            *text = Cow::Owned(changed);
        }
        children.push(rewrite_container(child, depth + 1).map_or(Cow::Borrowed(child), Cow::Owned));
    }
    children.iter().any(|child| matches!(child, Cow::Owned(_))).then(|| record(&container[..4], &children.concat()))
}

/// Returns a text record in UTF-16, if its styles raise or lower any of it.
fn rewrite_text(text: &[u8], styles: &[u8]) -> Option<Vec<u8>> {
    const POSITION: usize = 1 << 19;
    let mut units: Vec<u8> = match number::<2>(text, 2)? {
        UTF16_TEXT => text[HEADER_BYTES..].to_vec(),
        LATIN1_TEXT => text[HEADER_BYTES..].iter().flat_map(|&byte| [byte, 0]).collect(),
        _ => return None,
    };
    let mut at = paragraph_styles_bytes(styles, units.len() / 2)?;
    let (mut start, mut is_changed) = (0, false);
    while start < units.len()
        && let (Some(count), Some(mask)) = (number::<4>(styles, at), number::<4>(styles, at + 4))
    {
        // The emphasis, four fonts, the size and the colour come before the position.
        at += 8 + 2 * usize::from(mask & 0xFFFF != 0) + field_bytes(mask, 0xE3_0000, 0x4_0000);
        let end = units.len().min(start + 2 * count);
        if mask & POSITION != 0 {
            if let Some(effect) = Effect::of_offset(f32::from(number::<2>(styles, at)? as i16)) {
                effect.apply_to_utf16(&mut units[start..end]);
                is_changed = true;
            }
            at += 2;
        }
        start = end;
    }
    is_changed.then(|| record(&((UTF16_TEXT as u32) << 16).to_le_bytes(), &units))
}

/// The length of the paragraph styles, which come first and cover one character more than the text has.
fn paragraph_styles_bytes(styles: &[u8], characters: usize) -> Option<usize> {
    const TAB_STOPS: usize = 1 << 20;
    let (mut at, mut covered) = (0, 0);
    while covered <= characters {
        let mask = number::<4>(styles, at + 6)?;
        covered += number::<4>(styles, at)?;
        at += 10 + 2 * usize::from(mask & 0xF != 0) + field_bytes(mask, 0xFDD0, 0x20);
        if mask & TAB_STOPS != 0 {
            at += 2 + 4 * number::<2>(styles, at)?;
        }
        at += 2 * usize::from(mask & 0xE_0000 != 0) + field_bytes(mask, 0x21_0000, 0);
    }
    Some(at)
}

/// The length of the fields that `mask` announces. `short` has the bits of two-byte fields, and `long` of four-byte ones.
fn field_bytes(mask: usize, short: usize, long: usize) -> usize {
    (2 * (mask & short).count_ones() + 4 * (mask & long).count_ones()) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// PowerPoint stores Western text in one byte for each character, which LibreOffice never does.
    #[test]
    fn one_byte_text_is_widened_for_a_superscript() {
        let paragraphs = [4, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let (plain, raised) = ([2, 0, 0, 0, 0, 0, 0, 0], [2, 0, 0, 0, 0, 0, 8, 0, 30, 0]);
        let styles = record(&[0, 0, 0xA1, 0x0F], &[&paragraphs[..], &plain[..], &raised[..]].concat());
        let text_box = |text: Vec<u8>| record(&[0x0F, 0, 0x0D, 0xF0], &[text, styles.clone()].concat());
        assert_eq!(
            rewrite_container(&text_box(record(&[0, 0, 0xA8, 0x0F], b"104")), 0),
            Some(text_box(record(&[0, 0, 0xA0, 0x0F], &[b'1', 0, b'0', 0, 0x74, 0x20])))
        );
    }
}
