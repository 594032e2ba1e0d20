//! Replaces the raised and lowered digits in the shared strings of XLS and XLSB files.
//!
//! The records and their offsets are those of Microsoft's [MS-XLS] and [MS-XLSB] specifications.

use std::iter::from_fn;
use std::ops::Range;

use super::binary::{compound_file, move_offset, number, read_stream};
use super::effect::Effect;

const END: usize = 0x0A;
const PASSWORD: usize = 0x2F;
const FONT: usize = 0x31;
const CONTINUE: usize = 0x3C;
const SHEET: usize = 0x85;
const SHARED_STRINGS: usize = 0xFC;
const XLSB_STRING: usize = 19;
const XLSB_FONT: usize = 43;
/// The most bytes of text that are written to one record.
const MAX_TEXT_BYTES: usize = 8192;

/// Returns the rewritten file, or `None` if it has no raised or lowered font.
pub(super) fn rewrite_xls(file: &[u8]) -> Option<Vec<u8>> {
    let mut stream = read_stream(file, "Workbook")?;
    let (mut fonts, mut sheets, mut table) = (Vec::new(), Vec::new(), StringTable::default());
    let (mut at, mut is_in_table) = (0, false);
    loop {
        let (kind, body) = (number::<2>(&stream, at)?, stream.get(at + 4..)?.get(..number::<2>(&stream, at + 2)?)?);
        is_in_table = kind == SHARED_STRINGS || is_in_table && kind == CONTINUE;
        match kind {
            END => break,
            PASSWORD => return None,
            FONT => fonts.push(number::<2>(body, 8).and_then(Effect::of_script)),
            SHEET => sheets.push(at + 4),
            _ if is_in_table => {
                table.starts.push(table.bytes.len());
                table.bytes.extend_from_slice(body);
            }
            _ => {}
        }
        at += 4 + body.len();
    }
    if fonts.iter().all(Option::is_none) {
        return None;
    }
    // The format has no font number 4.
    fonts.insert(fonts.len().min(4), None);
    // `anydoc` uses the last table, so the new one is added after the old one, which moves every sheet.
    let records = table.rewrite(&fonts)?;
    for sheet in sheets {
        move_offset(&mut stream, sheet, records.len())?;
    }
    compound_file(&[("Workbook", [&stream[..at], &records[..], &stream[at..]].concat())])
}

/// The joined records of the shared strings.
#[derive(Default)]
struct StringTable {
    bytes: Vec<u8>,
    /// Where each record starts in `bytes`.
    starts: Vec<usize>,
}

impl StringTable {
    /// New records that hold every string in UTF-16, since one byte has no room for a superscript.
    fn rewrite(&self, fonts: &[Option<Effect>]) -> Option<Vec<u8>> {
        let record = |kind: usize, body: &[u8]| {
            [&(kind as u16).to_le_bytes()[..], &(body.len() as u16).to_le_bytes()[..], body].concat()
        };
        let mut records = record(SHARED_STRINGS, self.bytes.get(..8)?);
        let mut at = 8;
        while let Some((text, end)) = self.string(at, fonts) {
            records.extend(record(CONTINUE, &[self.bytes[at], self.bytes[at + 1], 1]));
            for part in text.chunks(MAX_TEXT_BYTES) {
                records.extend(record(CONTINUE, &[&[1], part].concat()));
            }
            at = end;
        }
        Some(records)
    }

    /// The string at `at` in UTF-16, and where it ends.
    fn string(&self, mut at: usize, fonts: &[Option<Effect>]) -> Option<(Vec<u8>, usize)> {
        let bytes = &self.bytes;
        let (length, flags) = (number::<2>(bytes, at)?, number::<1>(bytes, at + 2)?);
        let (mut is_wide, mut run_bytes, mut phonetic_bytes) = (flags & 1 != 0, 0, 0);
        at += 3;
        if flags & 8 != 0 {
            run_bytes = 4 * number::<2>(bytes, at)?;
            at += 2;
        }
        if flags & 4 != 0 {
            phonetic_bytes = number::<4>(bytes, at)?;
            at += 4;
        }
        let mut text = Vec::new();
        for _ in 0..length {
            // A string that continues in another record says again how wide its characters are.
            if self.starts.binary_search(&at).is_ok() {
                is_wide = bytes.get(at)? & 1 != 0;
                at += 1;
            }
            text.extend([*bytes.get(at)?, if is_wide { *bytes.get(at + 1)? } else { 0 }]);
            at += 1 + usize::from(is_wide);
        }
        apply_runs(&mut text, bytes.get(at..at + run_bytes).unwrap_or_default(), fonts);
        Some((text, at + run_bytes + phonetic_bytes))
    }
}

/// Each run is the index of its first character and the number of its font.
fn apply_runs(text: &mut [u8], runs: &[u8], fonts: &[Option<Effect>]) {
    for at in (0..runs.len()).step_by(4) {
        let end = number::<2>(runs, at + 4).map_or(text.len(), |next| text.len().min(2 * next));
        if let Some(effect) = number::<2>(runs, at + 2).and_then(|font| *fonts.get(font)?)
            && let Some(part) = number::<2>(runs, at).and_then(|start| text.get_mut(2 * start..end))
        {
            effect.apply_to_utf16(part);
        }
    }
}

/// Changes the shared strings of an XLSB file in place.
pub(super) fn rewrite_xlsb_strings(strings: &mut [u8], styles: &[u8]) {
    let effect = |font: Range<usize>| Effect::of_script(number::<2>(&styles[font], 6)?);
    let fonts: Vec<_> = xlsb_records(styles, XLSB_FONT).into_iter().map(effect).collect();
    let rewrite = |item: &mut [u8]| {
        let length = number::<4>(item, 1).filter(|_| item[0] & 1 != 0)?;
        let (text, rest) = item[5..].split_at_mut_checked(2 * length)?;
        apply_runs(text, rest.get(4..4 + 4 * number::<4>(rest, 0)?)?, &fonts);
        Some(())
    };
    for item in xlsb_records(strings, XLSB_STRING) {
        rewrite(&mut strings[item]);
    }
}

/// Where the bodies of the records of one kind are. A record starts with its kind and length, at seven bits a byte.
fn xlsb_records(part: &[u8], wanted: usize) -> Vec<Range<usize>> {
    let variable = |at: usize| {
        let bytes = &part[at..=at + part.get(at..)?.iter().take(4).position(|&byte| byte < 0x80)?];
        Some((bytes.iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte & 0x7F)), at + bytes.len()))
    };
    let mut at = 0;
    let records = from_fn(|| {
        let (kind, next) = variable(at)?;
        let (length, start) = variable(next)?;
        at = start + length;
        (at <= part.len()).then_some((kind, start..at))
    });
    records.filter(|(kind, _)| *kind == wanted).map(|(_, body)| body).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn a_string_may_change_its_width_in_the_next_record() {
        let first = [3, 0, 8, 1, 0, b'1', b'0'];
        let second = [1, b'4', 0, 2, 0, 1, 0];
        let table = StringTable { bytes: [first, second].concat(), starts: vec![0, 7] };
        assert_eq!(table.string(0, &[None, Some(Effect::Raised)]), Some((utf16("10⁴"), 14)));
    }

    #[test]
    fn raised_digits_in_an_xlsb_string_become_superscripts() {
        let styles = [[43, 8, 0, 0, 0, 0, 0, 0, 0, 0], [43, 8, 0, 0, 0, 0, 0, 0, 1, 0]].concat();
        let runs = vec![2, 0, 0, 0, 2, 0, 1, 0, 3, 0, 0, 0];
        let part = |text| [vec![0x9F, 1, 0, 19, 27, 1, 5, 0, 0, 0], utf16(text), runs.clone()].concat();
        let mut strings = part("104 5");
        rewrite_xlsb_strings(&mut strings, &styles);
        assert_eq!(strings, part("10⁴ 5"));
    }
}
