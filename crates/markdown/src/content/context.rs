//! Features that are computed from an earlier stage's scores for a block, its neighbours and its groups.

use std::ops::Range;

use super::block_tree::BlockTree;
use super::forest::probability;
use super::lexicon::LEXICON_VIEWS;
use super::matrix::Matrix;

/// A block with a logit outside this range, about 5% to 98%, keeps the first stage's score. Most blocks are outside
/// it, so this saves most of the second stage's time.
const REVISED_LOGITS: Range<f32> = -3.0..4.0;

/// Gives the mean of a score over any range of blocks in constant time. Each block is weighted by its size.
struct Means {
    /// Running totals of weight and of weighted score.
    totals: Vec<(f64, f64)>,
}

impl Means {
    fn new(tree: &BlockTree, scores: impl Iterator<Item = f32>) -> Means {
        let mut totals = Vec::with_capacity(tree.blocks.len() + 1);
        totals.push((0.0, 0.0));
        for (block, score) in tree.blocks.iter().zip(scores) {
            let (weight, sum) = totals[totals.len() - 1];
            totals.push((weight + f64::from(block.counts.size), sum + f64::from(block.counts.size) * f64::from(score)));
        }
        Means { totals }
    }

    /// Returns the total weight and the weighted sum.
    fn sums(&self, blocks: Range<usize>) -> (f32, f32) {
        let last = self.totals.len() - 1;
        let (from, to) = (self.totals[blocks.start.min(last)], self.totals[blocks.end.min(last)]);
        ((to.0 - from.0) as f32, (to.1 - from.1) as f32)
    }

    fn sum(&self, blocks: Range<usize>) -> f32 {
        self.sums(blocks).1
    }

    fn mean(&self, blocks: Range<usize>) -> f32 {
        let (weight, sum) = self.sums(blocks);
        sum / weight.max(1.0)
    }
}

/// Returns the first stage's input: the given features and those computed from the lexicon's scores.
/// Both have a row for each of the `scored` blocks.
pub(crate) fn with_lexicon(
    tree: &BlockTree,
    features: &Matrix,
    scores: &[[f32; LEXICON_VIEWS]],
    scored: &[usize],
) -> Matrix {
    let count = scores.len();
    let means: [Means; LEXICON_VIEWS] =
        std::array::from_fn(|view| Means::new(tree, scores.iter().map(|score| score[view])));
    let [near, far, words] = &means;
    let highest = |view: usize| {
        let prose = scores.iter().zip(&tree.blocks).filter(|(_, block)| block.counts.prose > 0);
        prose.map(|(score, _)| score[view]).fold(-9.0, f32::max)
    };
    let highest = [highest(0), highest(1)];
    // For each element, the lowest score of a heading that opens a group around it, such as "You may also like", and
    // the lowest score of such a group's names.
    let mut lowest: Vec<[f32; 2]> = Vec::with_capacity(tree.parents.len());
    for element in &tree.parents {
        let (outer, held) = (lowest.get(element.parent).copied().unwrap_or([9.0; 2]), &element.blocks);
        let is_part = held.len() > 1 && held.len() < count / 2;
        let heading = if is_part && tree.levels[held.start].is_some() { scores[held.start][2] } else { 9.0 };
        lowest.push([outer[0].min(heading), outer[1].min(if is_part { near.mean(held.clone()) } else { 9.0 })]);
    }
    // The lowest score of the headings that each block is under, and of all headings since the headline.
    let mut open: Vec<(usize, f32)> = Vec::new();
    let mut since_headline = 9.0_f32;
    let heading_scores = |block: usize| {
        if Some(block) == tree.headline {
            (open, since_headline) = (Vec::new(), 9.0);
        } else if let Some(level) = tree.levels[block] {
            open.retain(|&(outer, _)| outer < level);
            open.push((level, scores[block][2].min(open.last().map_or(9.0, |outer| outer.1))));
            since_headline = since_headline.min(scores[block][2]);
        }
        [open.last().map_or(9.0, |heading| heading.1), since_headline]
    };
    let heading_scores: Vec<[f32; 2]> = (0..count).map(heading_scores).collect();
    Matrix::build(scored.len(), |position, row| {
        let (block, [open, so_far]) = (scored[position], heading_scores[scored[position]]);
        row.add("lexicon", [("lowest_open_heading", open), ("lowest_heading_so_far", so_far)]);
        row.add(
            "lexicon",
            [
                ("words_before", words.mean(block.saturating_sub(2)..block)),
                ("words_after", words.mean(block + 1..block + 3)),
            ],
        );
        let (own, [heading, names]) = (scores[block], lowest[tree.parent_of[block]]);
        row.add("lexicon", [("lowest_group_heading", heading), ("lowest_group_names", names)]);
        row.copy(features, position);
        row.add(
            "lexicon",
            [
                ("near_names", own[0]),
                ("all_names", own[1]),
                ("words", own[2]),
                ("near_names_minus_mean", own[0] - near.mean(0..count)),
                ("all_names_minus_mean", own[1] - far.mean(0..count)),
                ("near_names_minus_highest", own[0] - highest[0]),
                ("all_names_minus_highest", own[1] - highest[1]),
                ("heading_words", tree.headings[block].map_or(0.0, |heading| scores[heading][2])),
            ],
        );
        for (name, group) in ["group_1", "group_2"].into_iter().zip(tree.groups(block)) {
            let held = &tree.parents[group].blocks;
            row.add(
                name,
                [
                    ("near_names", near.mean(held.clone())),
                    ("words", words.mean(held.clone())),
                    ("first_block_words", scores[held.start][2]),
                ],
            );
        }
    })
}

/// Returns the blocks that the second stage scores, and its input for them: the first stage's input, and that stage's
/// scores for each block's surroundings. `first_input` has a row for each of the `scored` blocks.
pub(crate) fn with_first_pass(
    tree: &BlockTree,
    first_input: &Matrix,
    scored: &[usize],
    logits: &[f32],
) -> (Vec<usize>, Matrix) {
    let count = logits.len();
    let probabilities: Vec<f32> = logits.iter().map(|&logit| probability(logit)).collect();
    let means = Means::new(tree, probabilities.iter().copied());
    // The expected size of the page's content.
    let expected = means.sum(0..count).max(1.0);
    let mut templates = vec![(0.0, 0.0); count];
    let section_ends = tree.section_ends();
    for (index, block) in tree.blocks.iter().enumerate() {
        let (size, template) = (block.counts.size as f32, &mut templates[tree.templates[index]]);
        *template = (template.0 + size, template.1 + size * probabilities[index]);
    }
    let is_confident = |&block: &usize| probabilities[block] > 0.7 && tree.blocks[block].counts.size > 30;
    let confident: Vec<usize> = (0..count).filter(is_confident).collect();
    let confidence = Means::new(tree, probabilities.iter().map(|p| p * p)).sum(0..count) / expected;
    // The element and the run of blocks that would be the best choice if each had to be kept whole.
    let gain = |blocks: Range<usize>| {
        let (size, content) = means.sums(blocks);
        content - 0.4 * size
    };
    let gains: Vec<f32> = tree.parents.iter().map(|element| gain(element.blocks.clone())).collect();
    let best = (0..gains.len()).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
    let (mut start, mut run) = (0, (0.0, 0..0));
    for end in 1..=count {
        match gain(start..end) {
            ..0.0 => start = end,
            sum if sum > run.0 => run = (sum, start..end),
            _ => {}
        }
    }
    let ranges = [("best_element", tree.parents[best].blocks.clone()), ("best_run", run.1)];
    let best_template = (0..count).max_by(|&a, &b| f32::total_cmp(&templates[a].1, &templates[b].1)).unwrap_or(0);
    let in_best_template = |block: &usize| tree.templates[*block] == best_template;
    let span =
        (0..count).find(in_best_template).unwrap_or(0)..(0..count).rfind(in_best_template).map_or(0, |last| last + 1);
    let (positions, revised): (Vec<usize>, Vec<usize>) =
        scored.iter().copied().enumerate().filter(|&(_, block)| REVISED_LOGITS.contains(&logits[block])).unzip();
    let input = Matrix::build(revised.len(), |index, row| {
        let block = revised[index];
        row.copy(first_input, positions[index]);
        for (name, range) in ranges.iter().cloned().chain([("best_template", span.clone())]) {
            row.add(
                name,
                [
                    ("blocks_before", range.start.saturating_sub(block) as f32),
                    ("blocks_after", (block + 1).saturating_sub(range.end) as f32),
                    ("content_share", means.sum(range) / expected),
                ],
            );
        }
        row.add(
            "first_pass",
            [
                ("logit", logits[block]),
                ("content_size", expected),
                ("confidence", confidence),
                ("probability_minus_confidence", probabilities[block] - confidence),
                ("content_before", means.sum(0..block) / expected),
            ],
        );
        for (name, reach) in [("within_1", 1), ("within_3", 3), ("within_10", 10)] {
            let before = means.mean(block.saturating_sub(reach)..block);
            let after = means.mean(block + 1..block + 1 + reach);
            row.add(name, [("mean_before", before), ("mean_after", after), ("lower_mean", before.min(after))]);
        }
        for (name, group) in ["group_1", "group_2", "group_3", "group_4"].into_iter().zip(tree.groups(block)) {
            let held = &tree.parents[group].blocks;
            row.add(name, [("mean", means.mean(held.clone())), ("content_share", means.sum(held.clone()) / expected)]);
        }
        let (size, sum) = templates[tree.templates[block]];
        row.add("template", [("mean", sum / size), ("content_share", sum / expected)]);
        let section = tree.headings[block].map(|heading| means.mean(heading..section_ends[heading]));
        row.add("section", [("mean", section.unwrap_or(-1.0))]);
        let previous = confident.partition_point(|&other| other < block).checked_sub(1).map(|at| confident[at]);
        let next = confident.get(confident.partition_point(|&other| other <= block)).copied();
        for (name, other) in [("previous_content", previous), ("next_content", next)] {
            let distance = other.map_or(1e6, |other| block.abs_diff(other) as f32);
            let common = other.map(|other| tree.parents[tree.common_group(block, other)].blocks.clone());
            row.add(name, [("distance", distance), ("common_group_mean", common.map_or(0.0, |held| means.mean(held)))]);
        }
    });
    (revised, input)
}
