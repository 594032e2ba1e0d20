//! Groups a document's blocks into the stretches that are ranked, each with what a reader needs around it.

use std::ops::Range;

use super::blocks::{Block, Kind, byte_at};
use super::split::{after_number, soft_cut};

/// A stretch of one section. Indices point into the document's blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct Chunk {
    pub bytes: Range<usize>,
    /// The headings over it, outermost first.
    pub headings: Vec<usize>,
    /// The header of the table whose rows it holds.
    pub table_head: Option<usize>,
    pub page_marker: Option<usize>,
    /// What it holds, if that is one thing which must not be cut.
    pub indivisible: Option<&'static str>,
    size: usize,
}

/// A text's size in Latin characters. A Chinese character says about as much as two of those.
fn size(text: &str) -> usize {
    (text.len() + text.chars().count()) / 2
}

/// Stretches of about `target` characters. Code blocks and table rows stay whole, however long.
pub(super) fn stretches(document: &str, blocks: &[Block], target: usize) -> Vec<Chunk> {
    let level = |index: usize| match blocks[index].kind {
        Kind::Heading { level, .. } => level,
        _ => 0,
    };
    let mut stretches: Vec<Chunk> = Vec::new();
    let mut context = Chunk::default();
    for (index, block) in blocks.iter().enumerate() {
        let next = blocks.get(index + 1).map(|next| &next.kind);
        if block.kind != Kind::Row {
            context.table_head = None;
        }
        match block.kind {
            Kind::PageMarker => context.page_marker = Some(index),
            Kind::TableHead if next == Some(&Kind::Row) => context.table_head = Some(index),
            Kind::Heading { level: own, .. } => {
                context.headings.retain(|&outer| level(outer) < own);
                // With nothing under it, as in a list of headlines, a heading is itself the content.
                if next.is_none() || (1..=own).contains(&level(index + 1)) {
                    stretches.push(Chunk { bytes: block.bytes.clone(), size: usize::MAX / 2, ..context.clone() });
                }
                context.headings.push(index);
            }
            Kind::Prose => {
                for part in parts(document, block.bytes.clone(), target) {
                    let part = Chunk { size: size(&document[part.clone()]), bytes: part, ..context.clone() };
                    add(&mut stretches, part, if block.nested { target * 3 / 2 } else { target }, target);
                }
            }
            Kind::Code | Kind::Row | Kind::TableHead => {
                let (name, limit) = match block.kind {
                    // Code makes sense with the sentence that leads up to it.
                    Kind::Code => ("code block", target * 2),
                    _ => ("table row", target * 2 / 3),
                };
                let size = size(&document[block.bytes.clone()]);
                let whole = Chunk { bytes: block.bytes.clone(), indivisible: Some(name), size, ..context.clone() };
                add(&mut stretches, whole, limit, target);
            }
        }
    }
    stretches
}

/// Joins `next` to the last stretch if they touch and stay within `limit`. A scrap, such as a label or a question, is
/// allowed more, since alone it would say nothing.
fn add(stretches: &mut Vec<Chunk>, next: Chunk, limit: usize, target: usize) {
    if let Some(last) = stretches.last_mut()
        && last.bytes.end == next.bytes.start
        && last.table_head == next.table_head
        && last.size + next.size <= if last.size < target / 4 { target * 2 } else { limit }
    {
        last.bytes.end = next.bytes.end;
        last.size += next.size;
        last.indivisible = None;
    } else {
        stretches.push(next);
    }
}

/// A long paragraph in parts that end with a line or a sentence.
fn parts(document: &str, mut rest: Range<usize>, target: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let text = Some(&document[rest.clone()]).filter(|text| !text.is_empty())?;
        let longest = &text[..byte_at(text, target * 3 / 2 + 1)];
        let length = if longest.len() == text.len() && size(text) <= target * 3 / 2 {
            text.len()
        } else {
            let chars = target * longest.chars().count() / size(longest);
            let limit = byte_at(text, chars.max(1));
            soft_cut(text, limit).unwrap_or_else(|| after_number(text, limit))
        };
        rest.start += length;
        Some(rest.start - length..rest.start)
    })
}
