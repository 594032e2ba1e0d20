//! Chooses a page's main content.
//!
//! The page is split into [`blocks`]. [`scoring`] gives each block a probability of being content, [`rules`] turns the
//! probabilities into a choice of blocks, and [`nodes`] maps that choice back to the DOM. `docs/extraction.md` explains
//! the design.

pub(crate) mod block_tree;
mod blocks;
pub(crate) mod context;
mod documentation;
pub(crate) mod explain;
pub(crate) mod features;
pub(crate) mod forest;
mod landmarks;
pub(crate) mod lexicon;
pub(crate) mod matrix;
pub(crate) mod model;
mod names;
pub(crate) mod network;
mod nodes;
mod omission;
mod records;
mod rules;
pub(crate) mod scoring;

use crate::html::Page;
use crate::html::dom::NodeId;
use crate::metadata::Reading;
use block_tree::{BlockTree, MAX_BLOCKS};
pub(crate) use documentation::is_documentation;
pub(crate) use model::Model;
pub(crate) use nodes::keep_ancestors;
pub(crate) use records::Records;

/// The main content of a page.
pub(crate) struct Choice {
    /// For each node, whether it or anything inside it is main content.
    pub(crate) keep: Vec<bool>,
    /// Whether over a third of the text that is not navigation was left out.
    pub(crate) omits_text: bool,
}

/// Chooses the main content. `None` uses the built-in model.
pub(crate) fn choose(
    page: &Page,
    reading: &Reading,
    footnotes: &[(NodeId, NodeId)],
    records: &Records,
    model: Option<&Model>,
) -> Choice {
    let dom = &page.dom;
    let (mut keep, omits_text) = match BlockTree::build(page, reading.headline, records) {
        Some(tree) => {
            let is_documentation = records.is_documentation;
            let probabilities = scoring::score(page, &tree, reading, model.unwrap_or_else(|| &scoring::BUILT_IN));
            let kept = rules::decide(page, &tree, reading, probabilities, is_documentation);
            (nodes::of_blocks(page, &tree, &kept, is_documentation), omission::omits_text(&tree, &kept))
        }
        None if dom.len() > MAX_BLOCKS => (nodes::all_but_navigation(dom), false),
        None => (vec![true; dom.len()], false),
    };
    records.posts.iter().for_each(|&post| keep[dom.subtree(post)].fill(true));
    records.comments.iter().for_each(|&comments| keep[dom.subtree(comments)].fill(false));
    let cited_notes: Vec<NodeId> = footnotes.iter().filter(|&&(mark, _)| keep[mark]).map(|&(_, note)| note).collect();
    for node in reading.headline.into_iter().chain(cited_notes) {
        keep[dom.subtree(node)].fill(true);
    }
    keep_ancestors(dom, &mut keep);
    Choice { keep, omits_text }
}
