//! Evaluates gradient-boosted decision trees.

use super::matrix::Matrix;

/// Every tree is complete and has this many levels of splits, so that evaluating it needs no conditional jumps.
pub const TREE_DEPTH: usize = 6;
const LEAVES: usize = 1 << TREE_DEPTH;

/// Converts a logit to a probability with the logistic function.
pub fn probability(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// A complete binary tree. Split 1 is the root, the children of split `n` are `2n` and `2n + 1`, and slot 0 is unused.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The column that each split reads.
    pub columns: [u8; LEAVES],
    /// A row goes to the right child when its value is greater than the split's threshold.
    pub thresholds: [f32; LEAVES],
    /// What each leaf adds to the logit.
    pub leaves: [f32; LEAVES],
}

/// Trees whose outputs are summed.
#[derive(Clone, Debug, Default)]
pub struct Forest(pub Vec<Tree>);

impl Forest {
    /// Returns the logit of each row.
    pub fn score(&self, input: &Matrix) -> Vec<f32> {
        // Several rows go down each tree together, so that the processor can overlap their memory loads.
        const LANES: usize = 8;
        let width = input.width();
        let mut logits = Vec::with_capacity(input.values.len() / width + LANES);
        let mut batch = [[0.0; 256]; LANES];
        for chunk in input.values.chunks(width * LANES) {
            batch.iter_mut().zip(chunk.chunks(width)).for_each(|(lane, row)| lane[..width].copy_from_slice(row));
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
            logits.extend(&sums[..chunk.len() / width]);
        }
        logits
    }
}
