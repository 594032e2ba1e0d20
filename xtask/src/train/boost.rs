//! Trains a forest by histogram-based gradient boosting with the logistic loss.

use hermes_markdown::training::{Forest, TREE_DEPTH, Tree, probability};

use super::random::Random;
use super::samples::Samples;

const BINS: usize = 32;
const LEAVES: usize = 1 << TREE_DEPTH;
/// The samples of one page weigh about 1 in total, so this penalty stops a leaf from fitting a single page.
const L2_PENALTY: f32 = 2.0;
const MIN_HESSIAN: f32 = 0.3;
/// Each tree is trained on these shares of the columns and of the pages.
const COLUMN_SHARE: f32 = 0.3;
const PAGE_SHARE: f32 = 0.6;

/// The samples with each value replaced by the number of its column's edges that it is above.
struct Binned {
    edges: Vec<Vec<f32>>,
    bins: Vec<u8>,
}

impl Binned {
    fn new(samples: &Samples) -> Binned {
        let edges = |column: usize| {
            let mut values = samples.sample_of_column(column);
            values.sort_by(f32::total_cmp);
            let mut edges: Vec<f32> = (1..BINS).map(|bin| values[bin * values.len() / BINS]).collect();
            edges.dedup();
            // A flag that is rarely set has no quantile of its own.
            if edges[0] > values[0] && edges.len() < BINS - 1 {
                edges.insert(0, values[0]);
            }
            edges
        };
        let edges: Vec<Vec<f32>> = (0..samples.width).map(edges).collect();
        let values = samples.values.iter().zip(edges.iter().cycle());
        let bins = values.map(|(value, edges)| edges.iter().map(|edge| u8::from(edge < value)).sum()).collect();
        Binned { edges, bins }
    }

    fn row(&self, row: usize) -> &[u8] {
        &self.bins[row * self.edges.len()..][..self.edges.len()]
    }

    /// Returns one histogram for each of `columns`.
    fn histograms(&self, columns: &[usize], members: &[(usize, Gradient)]) -> Vec<[Gradient; BINS]> {
        let mut histograms = vec![[[0.0; 2]; BINS]; columns.len()];
        for &(row, gradient) in members {
            let bins = self.row(row);
            for (histogram, &column) in histograms.iter_mut().zip(columns) {
                let sum = &mut histogram[usize::from(bins[column]) % BINS];
                *sum = add(*sum, gradient);
            }
        }
        histograms
    }

    /// Returns a tree for these samples, and the last bin on the left of each of its splits.
    fn grow(&self, columns: &[usize], members: Vec<(usize, Gradient)>, rate: f32) -> (Tree, [u8; LEAVES]) {
        let mut tree = Tree { columns: [0; LEAVES], thresholds: [f32::MAX; LEAVES], leaves: [0.0; LEAVES] };
        let mut cuts = [u8::MAX; LEAVES];
        let mut pending = vec![(1, self.histograms(columns, &members), members)];
        while let Some((split, mut histograms, members)) = pending.pop() {
            if split >= LEAVES {
                let [gradient, hessian] = members.iter().fold([0.0; 2], |sum, member| add(sum, member.1));
                tree.leaves[split - LEAVES] = -rate * gradient / (hessian + L2_PENALTY);
                continue;
            }
            let candidates = histograms
                .iter()
                .zip(columns)
                .filter_map(|(histogram, &column)| Some((best_split(histogram)?, column)));
            let Some(((_, cut), column)) =
                candidates.max_by(|a, b| a.0.0.total_cmp(&b.0.0)).filter(|best| best.0.0 > 0.0)
            else {
                pending.push((2 * split, Vec::new(), members));
                continue;
            };
            (tree.columns[split], tree.thresholds[split], cuts[split]) =
                (column as u8, self.edges[column][usize::from(cut)], cut);
            let (left, right): (Vec<_>, Vec<_>) =
                members.into_iter().partition(|&(row, _)| self.row(row)[column] <= cut);
            let mut children = [(2 * split, left), (2 * split + 1, right)];
            children.sort_by_key(|(_, members)| members.len());
            let [small, large] = children;
            // The larger child's histograms are the parent's minus the smaller child's. Leaves need none.
            let own = if small.0 < LEAVES { self.histograms(columns, &small.1) } else { Vec::new() };
            for (sum, part) in histograms.as_flattened_mut().iter_mut().zip(own.as_flattened()) {
                *sum = add(*sum, part.map(|value| -value));
            }
            pending.extend([(small.0, own, small.1), (large.0, histograms, large.1)]);
        }
        (tree, cuts)
    }
}

/// The first and second derivatives of the loss for one sample, or their sums.
type Gradient = [f32; 2];

fn add(a: Gradient, b: Gradient) -> Gradient {
    [a[0] + b[0], a[1] + b[1]]
}

fn leaf_gain([gradient, hessian]: Gradient) -> f32 {
    gradient * gradient / (hessian + L2_PENALTY)
}

pub fn learn(samples: &Samples, trees: usize, rate: f32) -> Forest {
    assert!(samples.width <= 256, "a tree stores each column number in one byte");
    let binned = Binned::new(samples);
    let mut logits = vec![0.0; samples.labels.len()];
    let mut random = Random::default();
    let next_tree = |_| {
        let columns: Vec<usize> = (0..samples.width).filter(|_| random.fraction() < COLUMN_SHARE).collect();
        let starts = [0].into_iter().chain(samples.page_ends.iter().copied());
        let pages = starts.zip(&samples.page_ends).filter(|_| random.fraction() < PAGE_SHARE);
        let members = pages.flat_map(|(start, &end)| start..end).map(|row| {
            let predicted = probability(logits[row]);
            (
                row,
                [predicted - samples.labels[row], predicted * (1.0 - predicted)]
                    .map(|part| part * samples.weights[row]),
            )
        });
        let (tree, cuts) = binned.grow(&columns, members.collect(), rate);
        for (row, logit) in logits.iter_mut().enumerate() {
            let bins = binned.row(row);
            let leaf = (0..TREE_DEPTH)
                .fold(1, |split, _| 2 * split + usize::from(bins[usize::from(tree.columns[split])] > cuts[split]));
            *logit += tree.leaves[leaf - LEAVES];
        }
        tree
    };
    Forest((0..trees).map(next_tree).collect())
}

/// Returns the gain of the best split, and the last bin on its left.
fn best_split(histogram: &[Gradient; BINS]) -> Option<(f32, u8)> {
    let total = histogram.iter().fold([0.0; 2], |sum, bin| add(sum, *bin));
    let mut left = [0.0; 2];
    let gains = histogram.iter().zip(0..).filter_map(|(sum, bin)| {
        left = add(left, *sum);
        let right = [total[0] - left[0], total[1] - left[1]];
        (left[1].min(right[1]) >= MIN_HESSIAN).then(|| (leaf_gain(left) + leaf_gain(right) - leaf_gain(total), bin))
    });
    gains.max_by(|a, b| a.0.total_cmp(&b.0))
}

#[cfg(test)]
mod tests {
    use super::super::samples::assert_learns_a_rectangle;

    #[test]
    fn a_trained_forest_separates_the_classes_when_the_converter_evaluates_it() {
        assert_learns_a_rectangle(|samples, input| super::learn(samples, 100, 0.3).score(input));
    }
}
