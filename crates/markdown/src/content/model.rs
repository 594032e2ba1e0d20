//! The learned part: a lexicon of names and words, then two rounds of boosted trees.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::block_tree::Outline;
use super::features::Rows;

/// The lexicon scores a block three ways: by its nearest elements' names, by all its ancestors' names, and by its
/// opening words.
pub const LEXICON_VIEWS: usize = 3;
/// How much of a parent's score its child inherits, in the two views of names.
const INHERITANCE: [f32; 2] = [0.6, 0.97];
/// Every tree is complete and has this many levels of splits, so that walking it needs no branch.
pub const TREE_DEPTH: usize = 6;
const LEAVES: usize = 1 << TREE_DEPTH;

pub(super) static BUILT_IN: LazyLock<Model> =
    LazyLock::new(|| Model::from_bytes(include_bytes!("model.bin")).expect("the built-in model is whole"));

/// The logistic function.
pub fn probability(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// A weight in each view for the tokens that many sites share.
#[derive(Clone, Debug, Default)]
pub struct Lexicon(pub HashMap<u32, [f32; LEXICON_VIEWS]>);

/// Long lists of names would otherwise outweigh short ones.
fn damping(tokens: usize) -> f32 {
    1.0 / (tokens.max(1) as f32).sqrt()
}

impl Lexicon {
    /// Each block's logit in each view.
    pub fn score(&self, outline: &Outline) -> Vec<[f32; LEXICON_VIEWS]> {
        let sum = |tokens: &[u32]| {
            let known = tokens.iter().filter_map(|token| self.0.get(token));
            known
                .fold([0.0; LEXICON_VIEWS], |sum, weights| std::array::from_fn(|view| sum[view] + weights[view]))
                .map(|sum| sum * damping(tokens.len()))
        };
        let mut names: Vec<[f32; 2]> = Vec::with_capacity(outline.branches.len());
        for branch in &outline.branches {
            let (own, outer) =
                (sum(&outline.tokens[branch.tokens.clone()]), names.get(branch.parent).copied().unwrap_or_default());
            names.push(std::array::from_fn(|view| own[view] + INHERITANCE[view] * outer[view]));
        }
        let blocks = outline.homes.iter().zip(&outline.openings);
        blocks
            .map(|(&home, opening)| [names[home][0], names[home][1], sum(&outline.tokens[opening.clone()])[2]])
            .collect()
    }

    /// The reverse of [`Lexicon::score`]: hands each token its share of the blocks' gradients.
    pub fn spread(
        outline: &Outline,
        gradients: &[[f32; LEXICON_VIEWS]],
        mut add: impl FnMut(u32, [f32; LEXICON_VIEWS]),
    ) {
        let mut add_all = |tokens: &[u32], gradient: [f32; LEXICON_VIEWS]| {
            tokens.iter().for_each(|&token| add(token, gradient.map(|part| part * damping(tokens.len()))));
        };
        let mut names = vec![[0.0; 2]; outline.branches.len()];
        for ((&home, opening), gradient) in outline.homes.iter().zip(&outline.openings).zip(gradients) {
            names[home] = [names[home][0] + gradient[0], names[home][1] + gradient[1]];
            add_all(&outline.tokens[opening.clone()], [0.0, 0.0, gradient[2]]);
        }
        for (index, branch) in outline.branches.iter().enumerate().rev() {
            let own = names[index];
            names[branch.parent] =
                std::array::from_fn(|view| names[branch.parent][view] + INHERITANCE[view] * own[view]);
            add_all(&outline.tokens[branch.tokens.clone()], [own[0], own[1], 0.0]);
        }
    }
}

/// A complete binary tree. Split 1 is the root, the children of split `n` are `2n` and `2n + 1`, and slot 0 is unused.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The column that each split reads.
    pub columns: [u8; LEAVES],
    /// A greater value goes right.
    pub thresholds: [f32; LEAVES],
    /// What each leaf adds to the logit.
    pub leaves: [f32; LEAVES],
}

/// Trees whose outputs add up.
#[derive(Clone, Debug, Default)]
pub struct Forest(pub Vec<Tree>);

impl Forest {
    /// Each row's logit.
    pub fn score(&self, rows: &Rows) -> Vec<f32> {
        // Several rows go down each tree together, so that the processor overlaps their loads.
        const LANES: usize = 8;
        let mut logits = Vec::with_capacity(rows.values.len() / rows.width + LANES);
        let mut batch = [[0.0; 256]; LANES];
        for chunk in rows.values.chunks(rows.width * LANES) {
            batch
                .iter_mut()
                .zip(chunk.chunks(rows.width))
                .for_each(|(lane, row)| lane[..row.len()].copy_from_slice(row));
            let mut sums = [0.0; LANES];
            for tree in &self.0 {
                let mut at = [1; LANES];
                for _ in 0..TREE_DEPTH {
                    for (at, row) in at.iter_mut().zip(&batch) {
                        let split = *at % LEAVES;
                        *at = 2 * split + usize::from(row[usize::from(tree.columns[split])] > tree.thresholds[split]);
                    }
                }
                sums.iter_mut().zip(at).for_each(|(sum, at)| *sum += tree.leaves[at % LEAVES]);
            }
            logits.extend(&sums[..chunk.len() / rows.width]);
        }
        logits
    }
}

/// Everything that training learns.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// Scores names and words.
    pub lexicon: Lexicon,
    /// Scores each block by its own features.
    pub first: Forest,
    /// Scores it again, knowing what the first forest made of the rest of the page.
    pub second: Forest,
}

impl Model {
    /// The bytes of `model.bin`: counts and values in little-endian order.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut entries: Vec<_> = self.lexicon.0.iter().collect();
        entries.sort_unstable_by_key(|(token, _)| **token);
        let mut bytes = (entries.len() as u32).to_le_bytes().to_vec();
        for (token, weights) in entries {
            bytes.extend(token.to_le_bytes());
            bytes.extend(weights.iter().flat_map(|weight| weight.to_le_bytes()));
        }
        for Forest(trees) in [&self.first, &self.second] {
            bytes.extend((trees.len() as u32).to_le_bytes());
            for tree in trees {
                bytes.extend(tree.columns);
                bytes.extend(tree.thresholds.iter().chain(&tree.leaves).flat_map(|value| value.to_le_bytes()));
            }
        }
        bytes
    }

    fn from_bytes(mut bytes: &[u8]) -> Option<Model> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
            bytes.split_off(..N)?.try_into().ok()
        }
        fn floats<const N: usize>(bytes: &mut &[u8]) -> Option<[f32; N]> {
            let (values, _) = bytes.split_off(..4 * N)?.as_chunks();
            Some(std::array::from_fn(|index| f32::from_le_bytes(values[index])))
        }
        let bytes = &mut bytes;
        let number = |bytes: &mut &[u8]| take(bytes).map(u32::from_le_bytes);
        let lexicon =
            Lexicon((0..number(bytes)?).map(|_| Some((number(bytes)?, floats(bytes)?))).collect::<Option<_>>()?);
        let mut forest = || {
            let trees = (0..number(bytes)?)
                .map(|_| Some(Tree { columns: take(bytes)?, thresholds: floats(bytes)?, leaves: floats(bytes)? }));
            trees.collect::<Option<_>>().map(Forest)
        };
        Some(Model { lexicon, first: forest()?, second: forest()? })
    }
}
