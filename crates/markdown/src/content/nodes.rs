//! Turns a choice of blocks into a choice of DOM nodes.

use super::block_tree::BlockTree;
use super::names::{Regions, semantic_region};
use crate::html::Page;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::structure::media;
use crate::text::is_currency;

/// Selects every node outside `nav` and `dialog` elements.
pub(super) fn all_but_navigation(dom: &Dom) -> Vec<bool> {
    let mut keep = vec![true; dom.len()];
    for node in 0..dom.len() {
        if keep[node] && semantic_region(dom, node).intersects(Regions::NAV | Regions::DIALOG) {
            keep[dom.subtree(node)].fill(false);
        }
    }
    keep
}

/// Selects the nodes of the kept blocks, and the images, horizontal rules and symbols that stand among them.
/// With `keeps_gaps`, everything between two adjacent kept blocks is selected, except dialogs.
pub(super) fn of_blocks(page: &Page, tree: &BlockTree, kept: &[bool], keeps_gaps: bool) -> Vec<bool> {
    let dom = &page.dom;
    let mut keep = vec![false; dom.len()];
    let blocks = &tree.blocks;
    let is_kept = |block: usize| kept[block] || Some(block) == tree.headline;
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
        if keeps_gaps
            && before.is_some_and(is_kept)
            && after.is_some_and(is_kept)
            && !gap.clone().any(|node| dom.tag(node).is_block() && semantic_region(dom, node) == Regions::DIALOG)
        {
            keep[gap].fill(true);
            continue;
        }
        for node in gap.filter(|&node| !page.is_hidden(node) || media::noscript_image(page, node).is_some()) {
            let is_content = match dom.tag(node) {
                Tag::Img | Tag::Noscript | Tag::Video | Tag::Audio | Tag::Iframe | Tag::Input | Tag::Pre => true,
                Tag::Hr => before.is_some_and(|block| kept[block]) && after.is_some_and(is_kept),
                Tag::Text if is_currency(dom.text(node).trim()) => true,
                // A paragraph that has only symbols, such as an emoji or a closing brace, is not a block.
                Tag::Text => {
                    matches!(dom.tag(dom.parent(node)), Tag::P | Tag::Li | Tag::Code)
                        && !dom.text(node).trim_ascii().is_empty()
                }
                _ => false,
            };
            if !is_content {
                continue;
            }
            // The node is kept or dropped with the neighbouring block that is closest to it in the DOM.
            let sides = |outer: NodeId| {
                [before, after].map(|side| side.filter(|&block| dom.subtree(outer).contains(&blocks[block].element)))
            };
            let is_boilerplate = |outer: NodeId| semantic_region(dom, outer).intersects(Regions::AROUND_CONTENT);
            let common =
                dom.ancestors(node).take(16).find(|&outer| sides(outer) != [None, None] || is_boilerplate(outer));
            if common.is_some_and(|outer| {
                dom.tag(outer) != Tag::Body && sides(outer).into_iter().flatten().any(is_kept)
                    || sides(outer).into_iter().flatten().all(is_kept) && !is_boilerplate(outer)
            }) {
                keep[dom.subtree(node)].fill(true);
            }
        }
    }
    keep
}

/// Adds the ancestors of every selected node to the selection.
pub(crate) fn keep_ancestors(dom: &Dom, keep: &mut [bool]) {
    for node in (0..dom.len()).rev() {
        keep[dom.parent(node)] |= keep[node];
    }
}
