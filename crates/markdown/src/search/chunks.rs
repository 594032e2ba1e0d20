//! Groups a document's blocks into the chunks that are ranked, each with its headings and table header.

use std::ops::Range;

use super::blocks::{Block, Kind, byte_at};
use super::split::{after_number, soft_cut};

/// A part of one section. The indices refer to the document's blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct Chunk {
    pub bytes: Range<usize>,
    /// The headings above it, outermost first.
    pub headings: Vec<usize>,
    /// The header of the table whose rows it holds.
    pub table_head: Option<usize>,
    pub page_marker: Option<usize>,
    /// The name of its content, if that is a single block that must not be cut.
    pub indivisible: Option<&'static str>,
    /// Its size as [`size`] measures it.
    pub size: usize,
}

/// A text's size in Latin characters. A Chinese character counts as two, since it carries about twice the information.
fn size(text: &str) -> usize {
    (text.len() + text.chars().count()) / 2
}

/// Returns chunks of about `target` characters. Code blocks and table rows stay whole, whatever their length.
pub(super) fn chunks(document: &str, blocks: &[Block], target: usize) -> Vec<Chunk> {
    let level = |index: usize| blocks[index].level().unwrap_or(0);
    let mut chunks: Vec<Chunk> = Vec::new();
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
                // A heading with no text under it, as in a list of headlines, is content itself.
                if next.is_none() || (1..=own).contains(&level(index + 1)) {
                    chunks.push(Chunk { bytes: block.bytes.clone(), size: usize::MAX / 2, ..context.clone() });
                }
                context.headings.push(index);
            }
            Kind::Prose => {
                for part in parts(document, block.bytes.clone(), target) {
                    let part = Chunk { size: size(&document[part.clone()]), bytes: part, ..context.clone() };
                    add(&mut chunks, part, if block.nested { target * 3 / 2 } else { target }, target);
                }
            }
            Kind::Code | Kind::Row | Kind::TableHead => {
                let (name, limit) = match block.kind {
                    // The higher limit keeps code together with the sentence that introduces it.
                    Kind::Code => ("code block", target * 2),
                    _ => ("table row", target * 2 / 3),
                };
                let size = size(&document[block.bytes.clone()]);
                let whole = Chunk { bytes: block.bytes.clone(), indivisible: Some(name), size, ..context.clone() };
                add(&mut chunks, whole, limit, target);
            }
        }
    }
    chunks
}

/// Joins `next` to the last chunk if they are adjacent and fit in `limit`. A very short chunk, such as a label or a
/// question, has a higher limit because it is useless alone.
fn add(chunks: &mut Vec<Chunk>, next: Chunk, limit: usize, target: usize) {
    if let Some(last) = chunks.last_mut()
        && last.bytes.end == next.bytes.start
        && last.table_head == next.table_head
        && last.size + next.size <= if last.size < target / 4 { target * 2 } else { limit }
    {
        last.bytes.end = next.bytes.end;
        last.size += next.size;
        last.indivisible = None;
    } else {
        chunks.push(next);
    }
}

/// Splits a long paragraph into parts that end with a line or a sentence.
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
