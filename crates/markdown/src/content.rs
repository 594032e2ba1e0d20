//! Chooses a page's main content.
//!
//! The page is split into [`blocks`]. [`scoring`] gives each block a probability of being content, [`rules`] turns the
//! probabilities into a choice of blocks, and [`nodes`] maps that choice back to the DOM. `docs/extraction.md` explains
//! the design.

pub(crate) mod block_tree;
mod blocks;
pub(crate) mod context;
pub(crate) mod explain;
pub(crate) mod features;
pub(crate) mod forest;
mod landmarks;
pub(crate) mod lexicon;
pub(crate) mod matrix;
pub(crate) mod model;
mod names;
mod nodes;
mod penalties;
mod rules;
pub(crate) mod scoring;

use crate::html::Page;
use crate::html::dom::NodeId;
use crate::metadata::Reading;
use block_tree::{BlockTree, MAX_BLOCKS};
pub(crate) use model::Model;
pub(crate) use nodes::keep_ancestors;

/// Returns, for each node, whether it or anything inside it is main content. `None` uses the built-in model.
pub(crate) fn choose(
    page: &Page,
    reading: &Reading,
    footnotes: &[(NodeId, NodeId)],
    model: Option<&Model>,
) -> Vec<bool> {
    let dom = &page.dom;
    let mut keep = match BlockTree::build(page, reading.headline) {
        Some(tree) => {
            let probabilities = scoring::score(page, &tree, reading, model.unwrap_or_else(|| &scoring::BUILT_IN));
            nodes::of_blocks(page, &tree, &rules::decide(page, &tree, reading, probabilities))
        }
        None if dom.len() > MAX_BLOCKS => nodes::all_but_navigation(dom),
        None => vec![true; dom.len()],
    };
    let cited_notes: Vec<NodeId> = footnotes.iter().filter(|&&(mark, _)| keep[mark]).map(|&(_, note)| note).collect();
    for node in reading.headline.into_iter().chain(cited_notes) {
        keep[dom.subtree(node)].fill(true);
    }
    keep_ancestors(dom, &mut keep);
    keep
}
