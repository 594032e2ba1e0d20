//! The features that come from an earlier stage's scores: of the block, of its neighbours and of its groups.

use super::block_tree::Outline;
use super::features::Rows;
use super::model::{LEXICON_VIEWS, probability};

/// Means of a score over runs of blocks, weighted by their size.
struct Means {
    /// Running totals of weight and of weighted score.
    totals: Vec<(f64, f64)>,
}

impl Means {
    fn new(outline: &Outline, scores: impl Iterator<Item = f32>) -> Means {
        let mut totals = vec![(0.0, 0.0)];
        for (block, score) in outline.blocks.iter().zip(scores) {
            let (weight, sum) = totals[totals.len() - 1];
            totals.push((weight + f64::from(block.counts.size), sum + f64::from(block.counts.size) * f64::from(score)));
        }
        Means { totals }
    }

    fn sums(&self, start: usize, end: usize) -> (f32, f32) {
        let last = self.totals.len() - 1;
        let (from, to) = (self.totals[start.min(last)], self.totals[end.min(last)]);
        ((to.0 - from.0) as f32, (to.1 - from.1) as f32)
    }

    fn mean(&self, start: usize, end: usize) -> f32 {
        let (weight, sum) = self.sums(start, end);
        sum / weight.max(1.0)
    }
}

/// The first stage's input: the plain features, and the lexicon's scores.
pub(super) fn with_lexicon(outline: &Outline, plain: &Rows, scores: &[[f32; LEXICON_VIEWS]]) -> Rows {
    let count = scores.len();
    let means: [Means; LEXICON_VIEWS] =
        std::array::from_fn(|view| Means::new(outline, scores.iter().map(|score| score[view])));
    let [near, far, words] = &means;
    let highest = |view: usize| {
        let prose = scores.iter().zip(&outline.blocks).filter(|(_, block)| block.counts.prose > 0);
        prose.map(|(score, _)| score[view]).fold(-9.0, f32::max)
    };
    let highest = [highest(0), highest(1)];
    // The worst opening of any group around a branch, such as "You may also like", and the worst name.
    let mut worst: Vec<[f32; 2]> = Vec::with_capacity(outline.branches.len());
    for branch in &outline.branches {
        let (outer, held) = (worst.get(branch.parent).copied().unwrap_or([9.0; 2]), &branch.blocks);
        let is_part = held.len() > 1 && held.len() < count / 2;
        let heading = if is_part && outline.levels[held.start].is_some() { scores[held.start][2] } else { 9.0 };
        worst.push([outer[0].min(heading), outer[1].min(if is_part { near.mean(held.start, held.end) } else { 9.0 })]);
    }
    Rows::build(count, |block, row| {
        let own = scores[block];
        row.extend(worst[outline.homes[block]]);
        row.extend(plain.row(block));
        row.extend(own);
        row.extend([
            own[0] - near.mean(0, count),
            own[1] - far.mean(0, count),
            own[0] - highest[0],
            own[1] - highest[1],
        ]);
        row.push(outline.sections[block].map_or(0.0, |heading| scores[heading][2]));
        for group in outline.groups(block).take(2) {
            let held = &outline.branches[group].blocks;
            row.extend([near.mean(held.start, held.end), words.mean(held.start, held.end), scores[held.start][2]]);
        }
    })
}

/// The second stage's input: the first stage's, and what that stage made of each block's surroundings.
pub(super) fn with_first_pass(outline: &Outline, first: &Rows, logits: &[f32]) -> Rows {
    let count = logits.len();
    let chances: Vec<f32> = logits.iter().map(|&logit| probability(logit)).collect();
    let means = Means::new(outline, chances.iter().copied());
    let expected = means.sums(0, count).1.max(1.0);
    let mut families = vec![(0.0, 0.0); count];
    let mut section_ends = vec![count; count];
    for (index, block) in outline.blocks.iter().enumerate() {
        let (size, family) = (block.counts.size as f32, &mut families[outline.families[index]]);
        *family = (family.0 + size, family.1 + size * chances[index]);
        if let Some(heading) = outline.sections[index] {
            section_ends[heading] = index + 1;
        }
    }
    let is_sure = |&block: &usize| chances[block] > 0.7 && outline.blocks[block].counts.size > 30;
    let sure: Vec<usize> = (0..count).filter(is_sure).collect();
    let sureness = Means::new(outline, chances.iter().map(|chance| chance * chance)).sums(0, count).1 / expected;
    Rows::build(count, |block, row| {
        row.extend(first.row(block));
        row.extend([logits[block], expected, sureness, chances[block] - sureness, means.sums(0, block).1 / expected]);
        for reach in [1, 3, 10] {
            let (before, after) =
                (means.mean(block.saturating_sub(reach), block), means.mean(block + 1, block + 1 + reach));
            row.extend([before, after, before.min(after)]);
        }
        for group in outline.groups(block).take(4) {
            let held = &outline.branches[group].blocks;
            row.extend([means.mean(held.start, held.end), means.sums(held.start, held.end).1 / expected]);
        }
        let (size, sum) = families[outline.families[block]];
        row.extend([sum / size, sum / expected]);
        row.push(outline.sections[block].map_or(-1.0, |heading| means.mean(heading, section_ends[heading])));
        let (previous, next) =
            (sure.partition_point(|&other| other < block), sure.partition_point(|&other| other <= block));
        for other in [previous.checked_sub(1).map(|at| sure[at]), sure.get(next).copied()] {
            row.extend(other.map_or([1e6, 0.0], |other| {
                let common = &outline.branches[outline.common_group(block, other)].blocks;
                [block.abs_diff(other) as f32, means.mean(common.start, common.end)]
            }));
        }
    })
}
