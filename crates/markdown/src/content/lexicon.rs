//! A linear model over the words in class names and ids, and over the first words of each block.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::block_tree::{BlockParent, BlockTree};

/// The lexicon gives a block three scores, or views: one from the names of its nearest ancestors, one from the names
/// of all its ancestors, and one from its first words.
pub const LEXICON_VIEWS: usize = 3;
/// The fraction of a parent's score that its child inherits, in each of the two views that use names.
const INHERITANCE: [f32; 2] = [0.6, 0.97];

/// Maps each token that many sites use to its weight in each view.
#[derive(Clone, Debug, Default)]
pub struct Lexicon(pub HashMap<u32, [f32; LEXICON_VIEWS]>);

/// Scales a sum of weights, so that a long list of class names does not outweigh a short one.
fn damping(tokens: usize) -> f32 {
    1.0 / (tokens.max(1) as f32).sqrt()
}

impl Lexicon {
    /// Returns each block's logit in each view.
    pub fn score(&self, tree: &BlockTree) -> Vec<[f32; LEXICON_VIEWS]> {
        let sum = |tokens: &Range<usize>| {
            let known = tree.tokens[tokens.clone()].iter().filter_map(|token| self.0.get(token));
            known.fold([0.0; LEXICON_VIEWS], |sum, weights| std::array::from_fn(|view| sum[view] + weights[view]))
        };
        // Many elements share their classes, so each sum is kept, under the position of the first token.
        let mut class_sums: HashMap<usize, [f32; LEXICON_VIEWS]> = HashMap::with_capacity(tree.parents.len() / 2);
        let mut names: Vec<[f32; 2]> = Vec::with_capacity(tree.parents.len());
        for BlockParent { tokens, class_tokens, parent, .. } in &tree.parents {
            let of_classes = match class_tokens.is_empty() {
                true => [0.0; LEXICON_VIEWS],
                false => *class_sums.entry(class_tokens.start).or_insert_with(|| sum(class_tokens)),
            };
            let (own, scale) = (sum(tokens), damping(tokens.len() + class_tokens.len()));
            let outer = names.get(*parent).copied().unwrap_or_default();
            names.push(std::array::from_fn(|view| {
                (own[view] + of_classes[view]) * scale + INHERITANCE[view] * outer[view]
            }));
        }
        let blocks = tree.parent_of.iter().zip(&tree.first_words);
        blocks
            .map(|(&parent, words)| [names[parent][0], names[parent][1], sum(words)[2] * damping(words.len())])
            .collect()
    }

    /// Propagates the gradients of the blocks' scores back through [`Lexicon::score`], and calls `add` with the
    /// gradient of each token.
    pub fn backpropagate(
        tree: &BlockTree,
        gradients: &[[f32; LEXICON_VIEWS]],
        mut add: impl FnMut(u32, [f32; LEXICON_VIEWS]),
    ) {
        let mut add_all = |ranges: &[&Range<usize>], gradient: [f32; LEXICON_VIEWS]| {
            let scale = damping(ranges.iter().map(|range| range.len()).sum());
            let tokens = ranges.iter().flat_map(|&range| &tree.tokens[range.clone()]);
            tokens.for_each(|&token| add(token, gradient.map(|part| part * scale)));
        };
        let mut names = vec![[0.0; 2]; tree.parents.len()];
        for ((&parent, words), gradient) in tree.parent_of.iter().zip(&tree.first_words).zip(gradients) {
            names[parent] = [names[parent][0] + gradient[0], names[parent][1] + gradient[1]];
            add_all(&[words], [0.0, 0.0, gradient[2]]);
        }
        for (index, element) in tree.parents.iter().enumerate().rev() {
            let own = names[index];
            names[element.parent] =
                std::array::from_fn(|view| names[element.parent][view] + INHERITANCE[view] * own[view]);
            add_all(&[&element.tokens, &element.class_tokens], [own[0], own[1], 0.0]);
        }
    }
}
