//! Chooses a page's main content.
//!
//! The page is cut into [`blocks`], which get [`features`]; the [`model`] gives each a chance of being content; and
//! [`rules`] turn the chances into a choice. `docs/extraction.md` has the reasons.

mod block_tree;
mod blocks;
mod context;
mod features;
mod landmarks;
mod model;
mod names;
mod penalties;
mod rules;
pub mod training;

use crate::html::Page;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::structure::media;
use crate::metadata::Reading;
use crate::text::is_currency;
use block_tree::Outline;
use model::Model;
use names::Regions;

/// A page with more blocks is a book or a data dump, and keeps all but its landmarks of navigation.
const MAX_BLOCKS: usize = 40_000;

/// For each node, whether it or anything inside it is main content.
pub(crate) fn choose(
    page: &Page,
    reading: &Reading,
    footnotes: &[(NodeId, NodeId)],
    model: Option<&Model>,
) -> Vec<bool> {
    let dom = &page.dom;
    let mut keep = match outline(page, reading) {
        Some(outline) => {
            let model = model.unwrap_or_else(|| &model::BUILT_IN);
            let rows = features::describe(page, &outline, reading);
            let rows = context::with_lexicon(&outline, &rows, &model.lexicon.score(&outline));
            let rows = context::with_first_pass(&outline, &rows, &model.first.score(&rows));
            let chances = model.second.score(&rows).into_iter().map(model::probability).collect();
            nodes_of(page, &outline, &rules::decide(page, &outline, reading, chances))
        }
        None if dom.len() > MAX_BLOCKS => all_but_navigation(dom),
        None => vec![true; dom.len()],
    };
    for node in reading
        .headline
        .into_iter()
        .chain(footnotes.iter().filter(|&&(mark, _)| keep[mark]).map(|pair| pair.1).collect::<Vec<_>>())
    {
        keep[dom.subtree(node)].fill(true);
    }
    keep_ancestors(dom, &mut keep);
    keep
}

fn outline(page: &Page, reading: &Reading) -> Option<Outline> {
    let blocks = blocks::split(page, reading.headline, MAX_BLOCKS).filter(|blocks| !blocks.is_empty())?;
    Some(Outline::new(page, blocks, reading.headline))
}

fn all_but_navigation(dom: &Dom) -> Vec<bool> {
    let mut keep = vec![true; dom.len()];
    for node in 0..dom.len() {
        if keep[node]
            && names::landmark(dom.tag(node), dom.attr(node, "role")).intersects(Regions::NAV | Regions::DIALOG)
        {
            keep[dom.subtree(node)].fill(false);
        }
    }
    keep
}

/// The nodes of the kept blocks, and the pictures, rules and signs that stand among them.
fn nodes_of(page: &Page, outline: &Outline, kept: &[bool]) -> Vec<bool> {
    let dom = &page.dom;
    let mut keep = vec![false; dom.len()];
    let blocks = &outline.blocks;
    let is_kept = |block: usize| kept[block] || Some(block) == outline.headline;
    for next in 0..=blocks.len() {
        let (before, after) = (next.checked_sub(1), Some(next).filter(|&next| next < blocks.len()));
        if let Some(block) = after.filter(|&block| kept[block]) {
            keep[blocks[block].nodes.clone()].fill(true);
        }
        if !before.is_some_and(is_kept) && !after.is_some_and(is_kept) {
            continue;
        }
        let gap = before.map_or(0, |block| blocks[block].nodes.end)
            ..after.map_or(dom.len(), |block| blocks[block].nodes.start);
        for node in gap.filter(|&node| !page.is_hidden(node) || media::noscript_image(page, node).is_some()) {
            let is_content = match dom.tag(node) {
                Tag::Img | Tag::Noscript | Tag::Video | Tag::Audio | Tag::Iframe | Tag::Input | Tag::Pre => true,
                Tag::Hr => before.is_some_and(|block| kept[block]) && after.is_some_and(is_kept),
                Tag::Text if is_currency(dom.text(node).trim()) => true,
                // A line of signs alone, such as an emoji or a closing brace, when it is written as a paragraph.
                Tag::Text => {
                    matches!(dom.tag(dom.parent(node)), Tag::P | Tag::Li | Tag::Code)
                        && !dom.text(node).trim_ascii().is_empty()
                }
                _ => false,
            };
            if !is_content {
                continue;
            }
            // It goes with the neighbour to which the tree joins it first.
            let sides = |outer: NodeId| {
                [before, after].map(|side| side.filter(|&block| dom.subtree(outer).contains(&blocks[block].element)))
            };
            let is_furniture = |outer: NodeId| {
                names::landmark(dom.tag(outer), dom.attr(outer, "role")).intersects(Regions::AROUND_CONTENT)
            };
            let joint = dom.ancestors(node).take(16).find(|&outer| sides(outer) != [None, None] || is_furniture(outer));
            if joint.is_some_and(|outer| {
                dom.tag(outer) != Tag::Body && sides(outer).into_iter().flatten().any(is_kept)
                    || sides(outer).into_iter().flatten().all(is_kept) && !is_furniture(outer)
            }) {
                keep[dom.subtree(node)].fill(true);
            }
        }
    }
    keep
}

pub(crate) fn keep_ancestors(dom: &Dom, keep: &mut [bool]) {
    for node in (0..dom.len()).rev() {
        keep[dom.parent(node)] |= keep[node];
    }
}
