//! Where a block stands from the places that are almost surely content: the headline, and the opening paragraph.
//!
//! A short article above a long feed of other stories loses on every measure of size. These features save it.

use super::block_tree::Outline;
use super::features::share;
use super::names::Regions;

/// What usually follows an article.
const ENDINGS: [Regions; 3] = [
    Regions::FOOTER.union(Regions::NAMED_FOOTER),
    Regions::NAMED_COMMENT.union(Regions::NAMED_REVIEW).union(Regions::FORM),
    Regions::NAMED_RELATED.union(Regions::NAMED_SIDEBAR).union(Regions::ASIDE),
];

pub(super) struct Anchors {
    blocks: [Option<usize>; 2],
    /// Before each block, the number of blocks in each of `ENDINGS`, and of top-level headings.
    passed: Vec<[u32; 4]>,
}

impl Anchors {
    /// `echoes` has each block's count of opening words, and how many are in the title and in the description.
    pub(super) fn find(outline: &Outline, echoes: &[[u32; 3]]) -> Anchors {
        let start = outline.headline.map_or(0, |headline| headline + 1);
        let is_prose = |&block: &usize| {
            outline.blocks[block].counts.prose > 60
                && !outline.regions(block).intersects(Regions::AROUND_CONTENT | Regions::NAMED_POPUP)
        };
        let prose = || (start..outline.blocks.len()).filter(is_prose);
        // Many sites make the description from the article's first words.
        let opening =
            prose().find(|&block| share(echoes[block][2], echoes[block][0]) > 0.75).or_else(|| prose().next());
        let mut passed = vec![[0; 4]];
        for block in 0..outline.blocks.len() {
            let is = |kind: usize| {
                ENDINGS
                    .get(kind)
                    .map_or(outline.levels[block] == Some(1), |&ending| outline.regions(block).intersects(ending))
            };
            passed.push(std::array::from_fn(|kind| passed[block][kind] + u32::from(is(kind))));
        }
        Anchors { blocks: [outline.headline, opening], passed }
    }

    pub(super) fn describe(&self, outline: &Outline, block: usize, row: &mut Vec<f32>) {
        let all = outline.counts(0..outline.blocks.len());
        for anchor in self.blocks {
            row.extend(anchor.map_or([-1e6; 8], |anchor| {
                let between = outline.counts(block.min(anchor)..block.max(anchor));
                let group = outline.common_group(block, anchor);
                let common = outline.counts(outline.branches[group].blocks.clone());
                let climb =
                    |from: usize| outline.groups(from).take(16).take_while(|&inner| inner > group).count() as f32;
                [
                    block as f32 - anchor as f32,
                    between.prose as f32,
                    between.linked as f32,
                    between.teasers as f32,
                    share(common.size, all.size),
                    share(common.linked, common.size),
                    climb(block),
                    climb(anchor),
                ]
            }));
        }
        let from = self.blocks[1].unwrap_or(0).min(block);
        row.extend((0..4).map(|kind| (self.passed[block][kind] - self.passed[from][kind]) as f32));
        row.push(
            self.blocks[1]
                .map_or(-1.0, |opening| f32::from(u8::from(outline.families[opening] == outline.families[block]))),
        );
    }
}
