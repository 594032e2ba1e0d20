//! Runs the model's stages in order, to give each block a probability of being content.

use std::sync::LazyLock;

use super::block_tree::BlockTree;
use super::forest::probability;
use super::lexicon::LEXICON_VIEWS;
use super::model::Model;
use super::names::Regions;
use super::records::Record;
use super::{context, features};
use crate::html::Page;
use crate::metadata::{self, Reading};
use crate::text::hash;

pub(super) static BUILT_IN: LazyLock<Model> = LazyLock::new(|| {
    Model::from_bytes(include_bytes!("model.bin"), feature_hash())
        .unwrap_or_else(|error| panic!("cannot load model.bin: {error}. Run `cargo xtask train`."))
});

/// The logit of a block that the stages do not score.
const MENU_LOGIT: f32 = -6.0;

/// Returns each block's probability of being content.
pub(super) fn score(page: &Page, tree: &BlockTree, reading: &Reading, model: &Model) -> Vec<f32> {
    let lexicon = model.lexicon.score(tree);
    let scored: Vec<usize> =
        (0..tree.blocks.len()).filter(|&block| !is_menu_item(tree, block, lexicon[block])).collect();
    let mut logits = vec![MENU_LOGIT; tree.blocks.len()];
    if !scored.is_empty() {
        let input = context::with_lexicon(tree, &features::describe(page, tree, reading, &scored), &lexicon, &scored);
        scored.iter().zip(model.first.score(&input)).for_each(|(&block, logit)| logits[block] = logit);
        let (revised, input) = context::with_first_pass(tree, &input, &scored, &logits);
        if !revised.is_empty() {
            revised.into_iter().zip(model.second.score(&input)).for_each(|(block, logit)| logits[block] = logit);
        }
    }
    logits.into_iter().map(probability).collect()
}

/// Whether both the markup and the lexicon say that a block is part of a menu or a footer. Half of all blocks are, and
/// the stages would only agree.
fn is_menu_item(tree: &BlockTree, block: usize, [near_names, all_names, _]: [f32; LEXICON_VIEWS]) -> bool {
    let menus = Regions::NAV | Regions::FOOTER | Regions::NAMED_NAV | Regions::NAMED_FOOTER;
    tree.blocks[block].text_size() == 0
        && tree.records[block] == Record::None
        && tree.regions(block).intersects(menus)
        && near_names.max(all_names) < 0.0
}

/// Returns a hash of the names and the order of the features that this build computes.
pub fn feature_hash() -> u64 {
    // Every page has the same features, so the smallest page is enough to list them.
    let page = Page::parse_str("<p>Text", None).expect("the page is within the limits");
    let tree = BlockTree::build(&page, None, &Default::default()).expect("the page has a block");
    let features = features::describe(&page, &tree, &metadata::read(&page), &[0]);
    let input = context::with_lexicon(&tree, &features, &[[0.0; LEXICON_VIEWS]], &[0]);
    let names = context::with_first_pass(&tree, &input, &[0], &[0.0]).1.names;
    let list: String = names.into_iter().flat_map(|(group, name)| [group, ".", name, "\n"]).collect();
    hash(list.as_bytes())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_built_in_model_was_trained_on_the_current_features() {
        assert!(!super::BUILT_IN.second.forest.0.is_empty());
    }
}
