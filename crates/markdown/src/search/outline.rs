//! Lists a document's headings, each with the range of its section.

use serde::Serialize;

use super::blocks::{Kind, Offsets, blocks};

/// An outline with fewer entries than this is of little use, so a sample of the next level is added.
const FEW_ENTRIES: usize = 8;

/// A heading and the text under it, including subsections.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Section {
    /// 1 to 6.
    pub level: u8,
    /// The heading's text, without Markdown.
    pub heading: String,
    /// Where the heading's line starts.
    pub offset: usize,
    /// The distance to the next heading of this level or a higher one.
    pub length: usize,
}

/// The document's sections in order, at most `max_entries`. The deepest levels are dropped first.
pub fn outline(document: &str, max_entries: usize) -> Vec<Section> {
    let mut sections = sections(document);
    thin(&mut sections, max_entries);
    sections
}

/// The same outline, thinned further until its JSON has at most `max_chars` characters.
pub fn outline_within(document: &str, max_entries: usize, max_chars: usize) -> Vec<Section> {
    let all = sections(document);
    let mut entries = max_entries;
    loop {
        let mut sections = all.clone();
        thin(&mut sections, entries);
        let chars = serde_json::to_string(&sections).map_or(0, |json| json.chars().count());
        if chars <= max_chars || sections.is_empty() {
            return sections;
        }
        entries = sections.len() * max_chars / chars;
    }
}

fn sections(document: &str) -> Vec<Section> {
    let mut offsets = Offsets::new(document);
    let mut sections: Vec<Section> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for block in blocks(document) {
        let Kind::Heading { level, words, .. } = block.kind else { continue };
        let offset = offsets.at(block.bytes.start);
        while let Some(ended) = open.pop_if(|&mut index| sections[index].level >= level) {
            sections[ended].length = offset - sections[ended].offset;
        }
        open.push(sections.len());
        sections.push(Section { level, heading: words.trim().to_owned(), offset, length: 0 });
    }
    let end = offsets.at(document.len());
    for index in open {
        sections[index].length = end - sections[index].offset;
    }
    sections.retain(|section| !section.heading.is_empty());
    sections
}

fn thin(sections: &mut Vec<Section>, max_entries: usize) {
    let down_to = |level: u8| sections.iter().filter(|section| section.level <= level).count();
    let Some(cut_level) = (1..=6).find(|&level| down_to(level) > max_entries) else { return };
    let above = down_to(cut_level - 1);
    let at_level = down_to(cut_level) - above;
    // For a title above three hundred chapters, an even sample of the chapters is more useful than the title alone.
    let room = if above < FEW_ENTRIES { max_entries - above } else { 0 };
    let mut seen = 0;
    sections.retain(|section| {
        if section.level != cut_level {
            return section.level < cut_level;
        }
        seen += 1;
        (seen * room).div_ceil(at_level) > ((seen - 1) * room).div_ceil(at_level)
    });
}
