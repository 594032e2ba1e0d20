//! Features that locate a block relative to two landmarks that are almost always content: the headline and the first
//! paragraph.
//!
//! They let the model find a short article above a long feed of other stories, where every feature of size favours
//! the feed.

use super::block_tree::BlockTree;
use super::matrix::{Row, flag, share};
use super::names::Regions;

/// The kinds of region that usually follow an article.
const ENDINGS: [Regions; 3] = [
    Regions::FOOTER.union(Regions::NAMED_FOOTER),
    Regions::NAMED_COMMENT.union(Regions::NAMED_REVIEW).union(Regions::FORM),
    Regions::NAMED_RELATED.union(Regions::NAMED_SIDEBAR).union(Regions::ASIDE),
];
/// The value of each feature when the page has no such landmark.
const MISSING: f32 = -1e6;

pub(super) struct Landmarks {
    first_paragraph: Option<usize>,
    /// For each block, the number of earlier blocks in each of `ENDINGS`, and the number of earlier `h1` blocks.
    passed: Vec<[u32; 4]>,
}

impl Landmarks {
    /// `in_description` returns the share of a block's first words that are in the page's description.
    pub(super) fn find(tree: &BlockTree, in_description: impl Fn(usize) -> f32) -> Landmarks {
        let start = tree.headline.map_or(0, |headline| headline + 1);
        let is_prose = |&block: &usize| {
            tree.blocks[block].counts.prose > 60
                && !tree.regions(block).intersects(Regions::AROUND_CONTENT | Regions::NAMED_POPUP)
        };
        let prose = || (start..tree.blocks.len()).filter(is_prose);
        // Many sites use the article's first words as the description.
        let first_paragraph = prose().find(|&block| in_description(block) > 0.75).or_else(|| prose().next());
        let mut passed = vec![[0; 4]];
        for block in 0..tree.blocks.len() {
            let is = |kind: usize| {
                ENDINGS
                    .get(kind)
                    .map_or(tree.levels[block] == Some(1), |&ending| tree.regions(block).intersects(ending))
            };
            passed.push(std::array::from_fn(|kind| passed[block][kind] + u32::from(is(kind))));
        }
        Landmarks { first_paragraph, passed }
    }

    pub(super) fn describe(&self, tree: &BlockTree, block: usize, row: &mut Row) {
        let all = tree.counts(0..tree.blocks.len());
        for (name, landmark) in [("headline", tree.headline), ("first_paragraph", self.first_paragraph)] {
            let other = landmark.unwrap_or(block);
            let between = tree.counts(block.min(other)..block.max(other));
            let group = tree.common_group(block, other);
            let common = tree.counts(tree.parents[group].blocks.clone());
            let levels_up = |from: usize| tree.groups(from).take(16).take_while(|&inner| inner > group).count() as f32;
            let features = [
                ("distance", block as f32 - other as f32),
                ("prose_between", between.prose as f32),
                ("links_between", between.linked as f32),
                ("teasers_between", between.teasers as f32),
                ("common_group_share", share(common.size, all.size)),
                ("common_group_link_share", share(common.linked, common.size)),
                ("block_levels_to_common_group", levels_up(block)),
                ("landmark_levels_to_common_group", levels_up(other)),
            ];
            row.add(name, features.map(|(name, value)| (name, if landmark.is_some() { value } else { MISSING })));
        }
        let from = self.first_paragraph.unwrap_or(0).min(block);
        let passed = |kind: usize| (self.passed[block][kind] - self.passed[from][kind]) as f32;
        let same_template = self.first_paragraph.map(|first| flag(tree.templates[first] == tree.templates[block]));
        row.add(
            "first_paragraph",
            [
                ("footer_blocks_since", passed(0)),
                ("comment_blocks_since", passed(1)),
                ("sidebar_blocks_since", passed(2)),
                ("top_headings_since", passed(3)),
                ("same_template", same_template.unwrap_or(-1.0)),
            ],
        );
    }
}
