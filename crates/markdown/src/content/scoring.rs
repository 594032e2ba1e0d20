//! Runs the model's stages in order, to give each block a probability of being content.

use std::sync::LazyLock;

use super::block_tree::BlockTree;
use super::forest::probability;
use super::matrix::Matrix;
use super::model::Model;
use super::{context, features};
use crate::html::Page;
use crate::metadata::{self, Reading};
use crate::text::hash;

pub(super) static BUILT_IN: LazyLock<Model> = LazyLock::new(|| {
    Model::from_bytes(include_bytes!("model.bin"), feature_hash())
        .unwrap_or_else(|error| panic!("cannot load model.bin: {error}. Run `cargo xtask train`."))
});

/// Returns each block's probability of being content.
pub(super) fn score(page: &Page, tree: &BlockTree, reading: &Reading, model: &Model) -> Vec<f32> {
    let input = first_input(page, tree, reading, model);
    let mut logits = model.first.score(&input);
    let (revised, input) = context::with_first_pass(tree, &input, &logits);
    if !revised.is_empty() {
        revised.into_iter().zip(model.second.score(&input)).for_each(|(block, logit)| logits[block] = logit);
    }
    logits.into_iter().map(probability).collect()
}

fn first_input(page: &Page, tree: &BlockTree, reading: &Reading, model: &Model) -> Matrix {
    context::with_lexicon(tree, &features::describe(page, tree, reading), &model.lexicon.score(tree))
}

/// Returns a hash of the names and the order of the features that this build computes.
pub fn feature_hash() -> u64 {
    // Every page has the same features, so the smallest page is enough to list them.
    let page = Page::parse_str("<p>Text", None).expect("the page is within the limits");
    let tree = BlockTree::build(&page, None, &Default::default()).expect("the page has a block");
    let input = first_input(&page, &tree, &metadata::read(&page), &Model::default());
    let names = context::with_first_pass(&tree, &input, &[0.0]).1.names;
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
