//! Finds the part of a document that a URL's fragment names.

use std::ops::Range;

use serde::Serialize;

use super::blocks::{Block, Kind, Offsets, blocks, front_matter_ends};
use super::entries::body_start;

/// The part of a document that a fragment names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Target {
    /// The first heading in it, or else the nearest heading above it, or else an empty string.
    pub heading: String,
    /// Where it starts in the document.
    pub offset: usize,
    /// Its length.
    pub length: usize,
}

/// The blocks that `fragment` names. A heading stands for its whole section.
///
/// `anchors` has the id of each element with the byte range of its Markdown in the body. A fragment that is none of
/// those ids may still be the slug of a heading, as in a Markdown file, or `page=3` in a PDF.
pub fn section<'a>(
    document: &str,
    anchors: impl Iterator<Item = (&'a str, Range<usize>)>,
    fragment: &str,
) -> Option<Target> {
    // A text directive may follow the id.
    let fragment = fragment.split(":~:").next().filter(|fragment| !fragment.is_empty())?;
    let blocks = blocks(document);
    // Forges add a prefix to the ids in a user's text, and a script maps the fragment to them.
    let matching = anchors.filter(|(id, _)| *id == fragment || id.strip_prefix("user-content-") == Some(fragment));
    let range = match matching.min_by_key(|(id, _)| id.len()) {
        Some((_, bytes)) => of_element(document, &blocks, bytes)?,
        None => of_slug(&blocks, fragment).or_else(|| of_page(document, &blocks, fragment))?,
    };
    let mut nearest_first = blocks[range.clone()].iter().chain(blocks[..range.start].iter().rev());
    let heading = nearest_first.find_map(Block::heading).unwrap_or_default().to_owned();
    let mut offsets = Offsets::new(document);
    let offset = offsets.at(blocks[range.start].bytes.start);
    Some(Target { heading, offset, length: offsets.at(blocks[range.end - 1].bytes.end) - offset })
}

fn of_element(document: &str, blocks: &[Block], in_body: Range<usize>) -> Option<Range<usize>> {
    let [front_matter_end, _] = front_matter_ends(document);
    // A blank line follows the front matter.
    let body = if front_matter_end == 0 { 0 } else { front_matter_end + 1 };
    let start = document.len() - document.get(body + in_body.start..)?.trim_start().len();
    let end = document.get(..body + in_body.end)?.trim_end().len();
    let first = blocks.iter().position(|block| start < block.bytes.end)?;
    let after = blocks.partition_point(|block| block.bytes.start < end).max(first + 1);
    // An element that ends with a heading, such as a wrapper around it, stands for that heading's section too.
    let ends_with_heading =
        blocks[after - 1].level().is_some() && blocks[first..after].iter().all(|b| b.level().is_some());
    Some(first..if ends_with_heading { section_end(blocks, first).max(after) } else { after })
}

fn section_end(blocks: &[Block], heading: usize) -> usize {
    let (body, level) = (body_start(blocks, heading), blocks[heading].level());
    body + blocks[body..].iter().take_while(|block| block.level().is_none_or(|own| Some(own) > level)).count()
}

fn of_slug(blocks: &[Block], fragment: &str) -> Option<Range<usize>> {
    let slug = |heading: &str| {
        let kept = heading.chars().filter(|&c| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_'));
        kept.map(|c| if c == ' ' { '-' } else { c }).flat_map(char::to_lowercase).collect::<String>()
    };
    let fragment = fragment.to_lowercase();
    let heading = blocks.iter().position(|block| block.heading().is_some_and(|text| slug(text) == fragment))?;
    Some(heading..section_end(blocks, heading))
}

fn of_page(document: &str, blocks: &[Block], fragment: &str) -> Option<Range<usize>> {
    let marker = format!("<!-- Page {} -->", fragment.split('&').find_map(|pair| pair.strip_prefix("page="))?);
    let is_marker = |block: &Block| block.kind == Kind::PageMarker;
    let start = blocks.iter().position(|block| is_marker(block) && document[block.bytes.clone()].trim() == marker)?;
    Some(start..start + 1 + blocks[start + 1..].iter().take_while(|block| !is_marker(block)).count())
}
