//! A page as the model sees it: blocks, and the tree of the elements that hold them.

use std::ops::Range;

use foldhash::HashMap;

use super::blocks::{Block, Counts, Kind};
use super::names::{self, Regions};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::{self, mix};

/// A block's opening words say what it is, and more would tie the model to one language.
const OPENING_WORDS: usize = 10;

/// An element that holds at least one block. Parents come before their children, and the root is 0.
pub(super) struct BlockParent {
    pub(super) tag: Tag,
    pub(super) parent: usize,
    /// The nearest ancestor that holds more blocks.
    pub(super) wider: usize,
    pub(super) blocks: Range<usize>,
    pub(super) tokens: Range<usize>,
    pub(super) own_regions: Regions,
    pub(super) regions: Regions,
    pub(super) depth: u32,
    /// A hash of its tag and first class.
    pub(super) shape: u64,
    /// A hash of the tags from the root down.
    path: u64,
}

/// A page as the model sees it.
pub struct Outline {
    pub(super) blocks: Vec<Block>,
    pub(super) branches: Vec<BlockParent>,
    /// The branch of each block's element.
    pub(super) homes: Vec<usize>,
    /// Hashes of names and words, which `BlockParent::tokens` and `openings` index.
    pub(super) tokens: Vec<u32>,
    pub(super) openings: Vec<Range<usize>>,
    /// For each block, a number that it shares with the blocks that come from the same template.
    pub(super) families: Vec<usize>,
    /// For each block, the latest heading at or before it.
    pub(super) sections: Vec<Option<usize>>,
    /// The level of each block that is a heading.
    pub(super) levels: Vec<Option<usize>>,
    /// The first block of the headline.
    pub(super) headline: Option<usize>,
    /// Running totals before each block, and after the last.
    totals: Vec<Counts>,
}

impl Outline {
    pub(super) fn new(page: &Page, blocks: Vec<Block>, headline: Option<NodeId>) -> Outline {
        let dom = &page.dom;
        let mut held = vec![(u32::MAX, 0); dom.len()];
        for (index, block) in blocks.iter().enumerate() {
            held[block.element] = (held[block.element].0.min(index as u32), index as u32 + 1);
        }
        for node in (1..dom.len()).rev() {
            let (inner, outer) = (held[node], &mut held[dom.parent(node)]);
            *outer = (outer.0.min(inner.0), outer.1.max(inner.1));
        }
        let (mut branches, mut tokens) = (Vec::<BlockParent>::new(), Vec::new());
        let mut branch_of = vec![0_u32; dom.len()];
        for node in (0..dom.len()).filter(|&node| held[node].1 > 0) {
            branch_of[node] = branches.len() as u32;
            let (tag, parent, start) = (dom.tag(node), branch_of[dom.parent(node)] as usize, tokens.len());
            let own_regions = names::read(dom, node, &mut tokens);
            let blocks = held[node].0 as usize..held[node].1 as usize;
            let outer = branches.get(parent);
            let class = dom.classes(node).next().unwrap_or("").trim_end_matches(|c: char| c.is_ascii_digit());
            branches.push(BlockParent {
                wider: outer.filter(|outer| outer.blocks == blocks).map_or(parent, |outer| outer.wider),
                regions: own_regions | outer.map_or(Regions::empty(), |outer| outer.regions),
                depth: outer.map_or(0, |outer| outer.depth + 1),
                path: mix(outer.map_or(0, |outer| outer.path), tag as u64),
                shape: mix(text::hash(class.as_bytes()), tag as u64),
                tokens: start..tokens.len(),
                tag,
                parent,
                blocks,
                own_regions,
            });
        }

        let mut family_numbers = HashMap::default();
        let families = blocks.iter().map(|block| {
            let holder = &branches[branch_of[block.holder] as usize];
            let next = family_numbers.len();
            *family_numbers.entry(mix(holder.path, branches[holder.parent].shape)).or_insert(next)
        });
        let families = families.collect();
        let openings = blocks.iter().map(|block| {
            let start = tokens.len();
            let words = visible_texts(page, block).flat_map(text::words).take(OPENING_WORDS);
            tokens.extend(words.map(|word| (word >> 16) as u32));
            start..tokens.len()
        });
        let openings = openings.collect();
        let level = |block: &Block| {
            let mut around = [block.holder, dom.parent(block.holder)].into_iter().filter(|_| block.kind == Kind::Text);
            around.find_map(|node| dom.tag(node).heading_level())
        };
        let levels: Vec<_> = blocks.iter().map(level).collect();
        let sections = levels.iter().enumerate().scan(None, |latest, (index, level)| {
            *latest = level.map(|_| index).or(*latest);
            Some(*latest)
        });
        let mut totals = vec![Counts::default()];
        for block in &blocks {
            totals.push(combine(totals[totals.len() - 1], block.counts, |a, b| a + b));
        }
        Outline {
            homes: blocks.iter().map(|block| branch_of[block.element] as usize).collect(),
            headline: headline
                .map(|node| blocks.partition_point(|block| block.nodes.end <= node))
                .filter(|&index| index < blocks.len()),
            sections: sections.collect(),
            blocks,
            branches,
            tokens,
            openings,
            families,
            levels,
            totals,
        }
    }

    pub(super) fn counts(&self, blocks: Range<usize>) -> Counts {
        combine(self.totals[blocks.end.min(self.blocks.len())], self.totals[blocks.start], |a, b| a - b)
    }

    pub(super) fn regions(&self, block: usize) -> Regions {
        self.branches[self.homes[block]].regions
    }

    /// The ever wider groups of blocks around a block. The root repeats without end.
    pub(super) fn groups(&self, block: usize) -> impl Iterator<Item = usize> {
        let home = self.homes[block];
        let first = if self.branches[home].blocks.len() > 1 { home } else { self.branches[home].wider };
        std::iter::successors(Some(first), |&branch| Some(self.branches[branch].wider))
    }

    /// The narrowest group that holds both blocks.
    pub(super) fn common_group(&self, a: usize, b: usize) -> usize {
        self.groups(a).find(|&group| group == 0 || self.branches[group].blocks.contains(&b)).unwrap_or(0)
    }
}

pub(super) fn visible_texts<'a>(page: &'a Page, block: &Block) -> impl Iterator<Item = &'a str> {
    block.nodes.clone().filter(|&node| !page.is_hidden(node)).map(|node| page.dom.text(node))
}

fn combine(a: Counts, b: Counts, operation: impl Fn(u32, u32) -> u32) -> Counts {
    Counts {
        size: operation(a.size, b.size),
        linked: operation(a.linked, b.linked),
        stops: operation(a.stops, b.stops),
        digits: operation(a.digits, b.digits),
        prices: operation(a.prices, b.prices),
        images: operation(a.images, b.images),
        controls: operation(a.controls, b.controls),
        teasers: operation(a.teasers, b.teasers),
        prose: operation(a.prose, b.prose),
    }
}
