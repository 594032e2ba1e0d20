//! Finds the second copy of a text, which many pages have for small screens or for print.
//!
//! A text that an author repeats, such as a warning or "In stock", is not a copy. It is short, or it stands alone among
//! different texts, or it comes from the same template as the first.

use foldhash::{HashMap, HashMapExt};

use super::page_kind::PageKind;
use crate::content::block_tree::BlockTree;
use crate::content::blocks::Kind;
use crate::content::names::Regions;
use crate::content::records::Record;

/// A run of repeated blocks is a copy from this size on, if its markup differs from the original's.
const MIN_SIZE: u32 = 100;
/// If its markup is the same, it is a copy from this size on.
const MIN_SIZE_IN_SAME_TEMPLATE: u32 = 2000;

/// Each copied block, with its original.
pub(super) struct Copies(Vec<(usize, usize)>);

impl Copies {
    pub(super) fn find(tree: &BlockTree, kind: PageKind) -> Copies {
        let mut first = HashMap::with_capacity(tree.blocks.len());
        let originals = tree
            .blocks
            .iter()
            .enumerate()
            .map(|(index, block)| (index, *first.entry(block.fingerprint).or_insert(index)));
        let repeated: Vec<(usize, usize)> = originals
            .filter(|&(block, original)| block != original && tree.records[block] != Record::PostBody)
            .collect();
        let is_copy = |run: &&[(usize, usize)]| {
            let texts = run.iter().map(|&(block, _)| &tree.blocks[block]).filter(|block| block.kind != Kind::Code);
            let has_same_template =
                run.iter().all(|&(block, original)| tree.templates[block] == tree.templates[original]);
            let is_hidden_at_times = |block: usize| tree.regions(block).contains(Regions::NAMED_HIDDEN);
            // Shops often show one description in two places, and hide one of them with a style sheet.
            let may_be_intended = has_same_template
                && kind != PageKind::Product
                && !is_hidden_at_times(run[0].0)
                && !is_hidden_at_times(run[0].1);
            texts.map(|block| block.counts.size).sum::<u32>()
                >= if may_be_intended { MIN_SIZE_IN_SAME_TEMPLATE } else { MIN_SIZE }
        };
        let is_marquee =
            |block: usize| tree.regions(block).contains(Regions::NAMED_MARQUEE) && tree.records[block] == Record::None;
        let runs = repeated.chunk_by(|a, b| b.0 == a.0 + 1).flat_map(|run| {
            let is_whole_run = is_copy(&run);
            run.iter().filter(move |&&(block, original)| is_whole_run || (is_marquee(block) && is_marquee(original)))
        });
        Copies(runs.copied().collect())
    }

    /// Gives one block of each pair the probability of both. The model cannot tell which of the two is the content, so
    /// it divides the probability between them. The original is preferred, so that a text stays in one place.
    pub(super) fn merge(&self, probabilities: &mut [f32]) {
        for &pair in &self.0 {
            let (first, second) = ranked(pair, probabilities);
            (probabilities[first], probabilities[second]) =
                ((probabilities[first] + probabilities[second]).min(0.999), 0.0);
        }
    }

    /// Drops one block of each pair that another rule kept twice.
    pub(super) fn drop_second(&self, probabilities: &[f32], kept: &mut [bool]) {
        for &pair in &self.0 {
            let (first, second) = ranked(pair, probabilities);
            kept[second] &= !kept[first];
        }
    }
}

fn ranked((copy, original): (usize, usize), probabilities: &[f32]) -> (usize, usize) {
    if probabilities[copy] > probabilities[original] + 0.1 { (copy, original) } else { (original, copy) }
}
