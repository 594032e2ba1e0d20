//! Applies the formatting that `anydoc` ignores to the text of a file, before `anydoc` reads it.
//!
//! Raised and lowered digits become Unicode superscripts and subscripts, since 10³ would otherwise be read as 103.
//! Hidden and deleted text is removed.

use std::collections::HashMap;
use std::io::{Cursor, Read, Write};

use anydoc::Format;
use roxmltree::Node;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::effect::Effect;
use super::{excel, powerpoint97};
use crate::formats::package::Xml;
use crate::formats::raised_text::MIN_RAISE;

/// The most unpacked data that is searched in one file.
const MAX_BYTES: u64 = 32 << 20;

/// Returns the rewritten file, or `None` if it needs no change or its format cannot be rewritten.
pub(super) fn file(bytes: &[u8], format: Format) -> Option<Vec<u8>> {
    match format {
        Format::Rtf => Some(rewrite_rtf(bytes)),
        Format::Pptx | Format::Odt | Format::Ods | Format::Odp => rewrite_package(bytes),
        Format::Ppt => powerpoint97::rewrite(bytes),
        Format::Excel => excel::rewrite_xls(bytes).or_else(|| rewrite_xlsb(bytes)),
        _ => None,
    }
}

fn rewrite_xlsb(bytes: &[u8]) -> Option<Vec<u8>> {
    const STRINGS: &str = "xl/sharedStrings.bin";
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let mut read = |name: &str| {
        let mut part = Vec::new();
        let length = archive.by_name(name).ok()?.take(MAX_BYTES).read_to_end(&mut part).ok()?;
        ((length as u64) < MAX_BYTES).then_some(part)
    };
    let (mut strings, styles) = (read(STRINGS)?, read("xl/styles.bin")?);
    excel::rewrite_xlsb_strings(&mut strings, &styles);
    let changed = HashMap::from([(archive.index_for_name(STRINGS)?, (STRINGS.to_owned(), strings))]);
    with_entries(archive, changed)
}

fn rewrite_package(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let (mut changed, mut budget) = (HashMap::new(), MAX_BYTES);
    let mut shared_styles = String::new();
    if let Ok(entry) = archive.by_name("styles.xml") {
        entry.take(MAX_BYTES).read_to_string(&mut shared_styles).ok()?;
    }
    let shared_styles = roxmltree::Document::parse(&shared_styles).map(|tree| styles(&tree)).unwrap_or_default();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).ok()?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if name == "content.xml" || name.starts_with("ppt/slides/slide") || name.starts_with("ppt/notesSlides/notes") {
            let mut xml = String::new();
            budget -= entry.take(budget).read_to_string(&mut xml).ok()? as u64;
            changed.extend(rewrite_xml(&xml, &shared_styles).map(|xml| (index, (name, xml.into_bytes()))));
        }
    }
    if changed.is_empty() {
        return None;
    }
    with_entries(archive, changed)
}

/// A copy of an archive in which some entries, given by their index, are replaced.
fn with_entries(
    mut archive: ZipArchive<Cursor<&[u8]>>,
    mut changed: HashMap<usize, (String, Vec<u8>)>,
) -> Option<Vec<u8>> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        if let Some((name, content)) = changed.remove(&index) {
            writer.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).ok()?;
            writer.write_all(&content).ok()?;
        } else {
            writer.raw_copy_file(archive.by_index_raw(index).ok()?).ok()?;
        }
    }
    Some(writer.finish().ok()?.into_inner())
}

/// The effects of OpenDocument's text styles, by name.
fn styles(tree: &roxmltree::Document) -> HashMap<String, Effect> {
    let effect = |properties: Node| match properties
        .attr("text-position")
        .and_then(|position| position.split([' ', '%']).next())
    {
        _ if properties.attr("display") == Some("none") => Some(Effect::Hidden),
        Some("super") => Some(Effect::Raised),
        Some("sub") => Some(Effect::Lowered),
        percent => Effect::of_offset(percent?.parse().ok()?),
    };
    let style = |style: Node| Some((style.attr("name")?.to_owned(), effect(style.child("text-properties")?)?));
    tree.descendants().filter(|node| node.name() == "style").filter_map(style).collect()
}

fn rewrite_xml(xml: &str, shared_styles: &HashMap<String, Effect>) -> Option<String> {
    if shared_styles.is_empty()
        && ["baseline=", "text-position=", "display=\"none\""].iter().all(|attribute| !xml.contains(attribute))
    {
        return None;
    }
    let tree = roxmltree::Document::parse(xml).ok()?;
    let styles = styles(&tree);
    let effect = |parent: Node| match parent.name() {
        "t" => Effect::of_offset(parent.parent()?.child("rPr")?.attr("baseline")?.trim_end_matches('%').parse().ok()?),
        "span" | "p" => {
            parent.attr("style-name").and_then(|name| styles.get(name).or(shared_styles.get(name))).copied()
        }
        _ => None,
    };
    let (mut out, mut copied) = (String::new(), 0);
    for text in tree.descendants().filter(Node::is_text) {
        if let Some(effect) = text.ancestors().skip(1).take(4).find_map(effect) {
            let shown: String = text.text()?.chars().filter_map(|c| effect.apply(c)).collect();
            out.extend([xml.get(copied..text.range().start)?, &quick_xml::escape::escape(shown)]);
            copied = text.range().end;
        }
    }
    (copied > 0).then(|| out + &xml[copied..])
}

fn rewrite_rtf(mut rest: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(rest.len());
    // The effect in each open group.
    let mut groups: Vec<Option<Effect>> = vec![None];
    // Whether text was last raised by `\up`, which `\up0` ends, rather than by `\super`.
    let mut is_moved_up = false;
    while let [first, tail @ ..] = rest {
        let effect = groups.last().copied().flatten();
        let (mut length, mut is_text) = (1, false);
        match (first, tail) {
            (b'{', _) => groups.push(effect),
            (b'}', _) => _ = groups.pop(),
            (b'\\', [b'\'', ..]) => (length, is_text) = (4, true),
            (b'\\', [b'a'..=b'z', ..]) => {
                let (word, after) = tail.split_at(tail.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
                let number = &after[..after.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'-').count()];
                length += word.len() + number.len() + usize::from(after.get(number.len()) == Some(&b' '));
                let value = std::str::from_utf8(number).ok().and_then(|number| number.parse::<usize>().ok());
                let next = match word {
                    b"plain" | b"pict" | b"fldinst" | b"footnote" => None,
                    b"v" | b"deleted" => {
                        if value == Some(0) {
                            effect.filter(|&effect| effect != Effect::Hidden)
                        } else {
                            Some(Effect::Hidden)
                        }
                    }
                    _ if effect == Some(Effect::Hidden) => effect,
                    b"super" | b"sub" => {
                        is_moved_up = false;
                        Some(if word == b"super" { Effect::Raised } else { Effect::Lowered })
                    }
                    b"up" if number.is_empty() || value >= Some(MIN_RAISE) => {
                        is_moved_up = true;
                        Some(Effect::Raised)
                    }
                    b"up" | b"dn" if is_moved_up => None,
                    b"nosupersub" => None,
                    _ => effect,
                };
                groups.last_mut().into_iter().for_each(|group| *group = next);
                is_text = word == b"u";
                // Binary data is copied unread, and so is a digit that substitutes for a Unicode character.
                length = length.saturating_add(match word {
                    b"bin" => value.unwrap_or(0),
                    b"u" => usize::from(rest.get(length).is_some_and(u8::is_ascii_digit)),
                    _ => 0,
                });
            }
            (b'\\', _) => length = 2,
            // A semicolon ends an entry of the style sheet, which may itself be a hidden style.
            _ => is_text = *first != b';',
        }
        let (token, after) = rest.split_at(length.min(rest.len()));
        match effect.filter(|_| is_text).map(|effect| effect.apply(char::from(*first))) {
            Some(None) => {}
            Some(Some(shifted)) if shifted != char::from(*first) => {
                out.extend(format!("{{\\uc1\\u{}?}}", u32::from(shifted)).bytes())
            }
            _ => out.extend_from_slice(token),
        }
        rest = after;
    }
    out
}
