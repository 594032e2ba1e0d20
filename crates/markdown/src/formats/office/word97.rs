//! Reads what `anydoc` ignores in a Word 97 file: character formatting that changes the text, and page headers.
//!
//! The structures and their offsets are those of Microsoft's [MS-DOC] specification.

use std::io::{Cursor, Read, Write};
use std::ops::Range;

use cfb::CompoundFile;

use super::binary::number;
use super::effect::Effect;
use crate::formats::html_builder::one_line;
use crate::formats::page_numbers::{is_only_a_page_label, is_page_field};
use crate::formats::raised_text::MIN_RAISE;

/// The optional hyphen, which `anydoc` drops. It replaces hidden text, so that no offset in the file changes.
const NOTHING: u8 = 0x1F;
const PAGE_BYTES: usize = 512;
/// The most characters of headers and footers that are read.
const MAX_MARGIN_CHARS: usize = 20_000;

pub(super) struct Prepared {
    /// The file with its hidden and deleted text blanked, and its raised and lowered digits replaced.
    pub file: Vec<u8>,
    /// The distinct lines of the page headers and footers.
    pub margins: Vec<String>,
    /// A raised or lowered digit is stored in one byte, which has no room for its Unicode form.
    pub has_plain_scripts: bool,
}

/// A piece of the document's text.
struct Piece {
    characters: Range<usize>,
    offset: usize,
    /// The bytes of each character: 1 for Windows-1252, and 2 for UTF-16.
    width: usize,
}

pub(super) fn prepare(bytes: &[u8]) -> Option<Prepared> {
    let mut file = CompoundFile::open(Cursor::new(bytes.to_vec())).ok()?;
    let (mut main, mut table) = (Vec::new(), Vec::new());
    file.open_stream("WordDocument").ok()?.read_to_end(&mut main).ok()?;
    let flags = number::<2>(&main, 0x0A).filter(|flags| flags & 0x100 == 0)?;
    file.open_stream(if flags & 0x200 == 0 { "0Table" } else { "1Table" }).ok()?.read_to_end(&mut table).ok()?;
    // The header gives the offset and length of each structure in the table stream.
    let structure = |at: usize| table.get(number::<4>(&main, at)?..)?.get(..number::<4>(&main, at + 4)?);
    let pieces = pieces(structure(0x1A2)?)?;
    let styles = structure(0xA2).and_then(character_styles).unwrap_or_default();
    let mut has_plain_scripts = false;
    for (run, effect) in runs(&main, structure(0xFA)?, &styles)? {
        for piece in &pieces {
            let end = run.end.min(piece.offset + piece.characters.len() * piece.width);
            for unit in main.get_mut(run.start.max(piece.offset)..end).unwrap_or_default().chunks_exact_mut(piece.width)
            {
                has_plain_scripts |= !apply(effect, unit);
            }
        }
    }
    let margins = margins(&main, &pieces).unwrap_or_default();
    let mut stream = file.open_stream("WordDocument").ok()?;
    stream.write_all(&main).and_then(|()| stream.flush()).ok()?;
    drop(stream);
    Some(Prepared { file: file.into_inner().into_inner(), margins, has_plain_scripts })
}

/// Changes one stored character, and returns false if the new one does not fit. Control characters are structure.
fn apply(effect: Effect, unit: &mut [u8]) -> bool {
    let code = unit.iter().rev().fold(0, |code, &byte| code << 8 | u32::from(byte));
    let shown = match char::from_u32(code) {
        _ if code < 0x20 => return true,
        _ if effect == Effect::Hidden => NOTHING.into(),
        stored => stored.and_then(|c| effect.apply(c)).map_or(code, u32::from),
    };
    let fits = shown >> (8 * unit.len()) == 0;
    if fits {
        unit.copy_from_slice(&shown.to_le_bytes()[..unit.len()]);
    }
    fits
}

fn pieces(mut clx: &[u8]) -> Option<Vec<Piece>> {
    while clx.first() == Some(&1) {
        clx = clx.get(3 + number::<2>(clx, 1)?..)?;
    }
    let (count, list) = (number::<4>(clx, 1)?.checked_sub(4)? / 12, clx.get(5..)?);
    let piece = |index: usize| {
        let position = number::<4>(list, 4 * (count + 1) + 8 * index + 2)?;
        let (offset, width) = if position & 1 << 30 == 0 { (position, 2) } else { ((position & !(1 << 30)) / 2, 1) };
        Some(Piece { characters: number::<4>(list, 4 * index)?..number::<4>(list, 4 * index + 4)?, offset, width })
    };
    (0..count).map(piece).collect()
}

/// The effect of each character style, by its index.
fn character_styles(sheet: &[u8]) -> Option<Vec<Option<Effect>>> {
    const CHARACTER_STYLE: usize = 2;
    let (count, base_bytes) = (number::<2>(sheet, 2)?, number::<2>(sheet, 4)?);
    let mut at = 2 + number::<2>(sheet, 0)?;
    let mut styles = Vec::new();
    for _ in 0..count {
        let style = sheet.get(at + 2..)?.get(..number::<2>(sheet, at)?)?;
        at += 2 + style.len();
        let properties = || {
            let start = base_bytes + 4 + 2 * number::<2>(style, base_bytes)?;
            style.get(start + 2..)?.get(..number::<2>(style, start)?)
        };
        let is_character_style = number::<2>(style, 2).is_some_and(|kind| kind & 0xF == CHARACTER_STYLE);
        styles.push(properties().filter(|_| is_character_style).and_then(|properties| effect(properties, &[])));
    }
    Some(styles)
}

/// The byte ranges of the main stream whose formatting has an effect.
fn runs(main: &[u8], index: &[u8], styles: &[Option<Effect>]) -> Option<Vec<(Range<usize>, Effect)>> {
    let count = (index.len().checked_sub(4)? / 8).min(main.len() / PAGE_BYTES);
    let mut runs = Vec::new();
    for entry in 0..count {
        let page =
            main.get((number::<4>(index, 4 * (count + 1 + entry))? & 0x3F_FFFF) * PAGE_BYTES..)?.get(..PAGE_BYTES)?;
        let run_count = usize::from(page[PAGE_BYTES - 1]);
        for run in 0..run_count {
            let at = 2 * number::<1>(page, 4 * (run_count + 1) + run)?;
            if at > 0
                && let Some(effect) = effect(page.get(at + 1..)?.get(..number::<1>(page, at)?)?, styles)
            {
                runs.push((number::<4>(page, 4 * run)?..number::<4>(page, 4 * run + 4)?, effect));
            }
        }
    }
    Some(runs)
}

/// The effect of a list of character properties.
fn effect(mut properties: &[u8], styles: &[Option<Effect>]) -> Option<Effect> {
    const DELETED: usize = 0x0800;
    const HIDDEN: usize = 0x083C;
    const SCRIPT: usize = 0x2A48;
    const POSITION: usize = 0x4845;
    const STYLE: usize = 0x4A30;
    let mut found = None;
    while let (Some(property), Some(value)) = (number::<2>(properties, 0), number::<1>(properties, 2)) {
        found = match (property, value) {
            (DELETED | HIDDEN, 1 | 0x81) => return Some(Effect::Hidden),
            (HIDDEN, 0) => found.filter(|&effect| effect != Effect::Hidden),
            _ if found == Some(Effect::Hidden) => found,
            (SCRIPT, _) => Effect::of_script(value),
            (POSITION, MIN_RAISE..) if number::<1>(properties, 3) == Some(0) => Some(Effect::Raised),
            (STYLE, _) => number::<2>(properties, 2).and_then(|index| *styles.get(index)?).or(found),
            _ => found,
        };
        // The top three bits of a property give the size of its value.
        let size = [1, 1, 2, 4, 2, 2, 1 + value, 3][property >> 13];
        properties = properties.get(2 + size..).unwrap_or_default();
    }
    found
}

fn margins(main: &[u8], pieces: &[Piece]) -> Option<Vec<String>> {
    // The text of the headers follows that of the body and of the footnotes.
    let start = number::<4>(main, 0x4C)? + number::<4>(main, 0x50)?;
    let end = start + number::<4>(main, 0x54)?.min(MAX_MARGIN_CHARS);
    let mut text = String::new();
    for piece in pieces.iter().filter(|piece| piece.characters.start < end && start < piece.characters.end) {
        let offset = |character: usize| piece.offset + character.saturating_sub(piece.characters.start) * piece.width;
        let bytes = main.get(offset(start)..offset(end.min(piece.characters.end)))?;
        let encoding = if piece.width == 1 { encoding_rs::WINDOWS_1252 } else { encoding_rs::UTF_16LE };
        text.push_str(&encoding.decode_without_bom_handling(bytes).0);
    }
    let mut lines: Vec<String> = Vec::new();
    for line in text.split(['\r', '\x07']) {
        // A field is its instruction between 0x13 and 0x14, and then its result up to 0x15.
        let mut parts = line.split('\x13');
        let mut shown = parts.next().unwrap_or_default().to_owned();
        for field in parts {
            let (field, after) = field.split_once('\x15').unwrap_or((field, ""));
            let result = field.split_once('\x14').filter(|(instruction, _)| !is_page_field(instruction));
            shown.extend([result.map_or("", |(_, result)| result), after]);
        }
        let is_page_label = line.split('\x13').skip(1).any(is_page_field) && is_only_a_page_label(&shown);
        lines.extend(one_line(&shown, MAX_MARGIN_CHARS).filter(|line| !is_page_label && !lines.contains(line)));
    }
    Some(lines)
}
