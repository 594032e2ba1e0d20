//! A page's blocks, and the tree of the elements that hold them.

use std::ops::Range;

use foldhash::HashMap;

use super::blocks::{self, Block, Counts, Kind, visible_texts};
use super::names::{self, Regions};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::{self, mix};

/// A page with more blocks is a book or a data dump, and is converted without the model.
pub(super) const MAX_BLOCKS: usize = 40_000;
/// A card in a feed or a product grid has at most this many blocks.
pub(super) const MAX_CARD_BLOCKS: usize = 10;
/// The lexicon reads this many words of each block. More would make the model depend too much on the language.
const FIRST_WORDS: usize = 10;

/// An element that holds at least one block. Parents come before their children, and the root is 0.
pub(super) struct BlockParent {
    pub(super) node: NodeId,
    pub(super) tag: Tag,
    pub(super) parent: usize,
    /// The nearest ancestor that holds more blocks than this element.
    pub(super) wider: usize,
    pub(super) blocks: Range<usize>,
    pub(super) tokens: Range<usize>,
    /// The regions that the element itself opens.
    pub(super) own_regions: Regions,
    /// The regions of the element and of its ancestors.
    pub(super) regions: Regions,
    pub(super) depth: u32,
    /// A hash of its tag and first class.
    pub(super) shape: u64,
    /// A hash of the tags from the root down.
    path: u64,
}

/// A page's blocks, and the tree of the elements that hold them.
pub struct BlockTree {
    pub(super) blocks: Vec<Block>,
    pub(super) parents: Vec<BlockParent>,
    /// For each block, the index in `parents` of the innermost element that holds all its text.
    pub(super) parent_of: Vec<usize>,
    /// Hashes of names and words. `BlockParent::tokens` and `first_words` are ranges of this list.
    pub(super) tokens: Vec<u32>,
    pub(super) first_words: Vec<Range<usize>>,
    /// For each block, a number that it shares with the blocks that have the same tag path and the same parent class.
    pub(super) templates: Vec<usize>,
    /// For each block, the latest heading at or before it.
    pub(super) headings: Vec<Option<usize>>,
    /// The level of each block that is a heading.
    pub(super) levels: Vec<Option<usize>>,
    /// The first block of the headline.
    pub(super) headline: Option<usize>,
    /// Running totals before each block, and after the last.
    totals: Vec<Counts>,
}

impl BlockTree {
    /// Returns `None` if the page has no text, or more than [`MAX_BLOCKS`] blocks.
    pub(crate) fn build(page: &Page, headline: Option<NodeId>) -> Option<BlockTree> {
        let blocks = blocks::split(page, headline, MAX_BLOCKS).filter(|blocks| !blocks.is_empty())?;
        Some(BlockTree::new(page, blocks, headline))
    }

    fn new(page: &Page, blocks: Vec<Block>, headline: Option<NodeId>) -> BlockTree {
        let dom = &page.dom;
        let mut held = vec![(u32::MAX, 0); dom.len()];
        for (index, block) in blocks.iter().enumerate() {
            held[block.element] = (held[block.element].0.min(index as u32), index as u32 + 1);
        }
        for node in (1..dom.len()).rev() {
            let (inner, outer) = (held[node], &mut held[dom.parent(node)]);
            *outer = (outer.0.min(inner.0), outer.1.max(inner.1));
        }
        let (mut parents, mut tokens) = (Vec::<BlockParent>::new(), Vec::new());
        let mut index_of = vec![0_u32; dom.len()];
        for node in (0..dom.len()).filter(|&node| held[node].1 > 0) {
            index_of[node] = parents.len() as u32;
            let (tag, parent, start) = (dom.tag(node), index_of[dom.parent(node)] as usize, tokens.len());
            let own_regions = names::read(dom, node, &mut tokens);
            let blocks = held[node].0 as usize..held[node].1 as usize;
            let outer = parents.get(parent);
            let class = dom.classes(node).next().unwrap_or("").trim_end_matches(|c: char| c.is_ascii_digit());
            parents.push(BlockParent {
                wider: outer.filter(|outer| outer.blocks == blocks).map_or(parent, |outer| outer.wider),
                regions: own_regions | outer.map_or(Regions::empty(), |outer| outer.regions),
                depth: outer.map_or(0, |outer| outer.depth + 1),
                path: mix(outer.map_or(0, |outer| outer.path), tag as u64),
                shape: mix(text::hash(class.as_bytes()), tag as u64),
                tokens: start..tokens.len(),
                node,
                tag,
                parent,
                blocks,
                own_regions,
            });
        }

        let mut template_numbers = HashMap::default();
        let templates = blocks.iter().map(|block| {
            let container = &parents[index_of[block.container] as usize];
            let next = template_numbers.len();
            *template_numbers.entry(mix(container.path, parents[container.parent].shape)).or_insert(next)
        });
        let templates = templates.collect();
        let first_words = blocks.iter().map(|block| {
            let start = tokens.len();
            let words = visible_texts(page, block).flat_map(text::words).take(FIRST_WORDS);
            tokens.extend(words.map(|word| (word >> 16) as u32));
            start..tokens.len()
        });
        let first_words = first_words.collect();
        let level = |block: &Block| {
            let mut around =
                [block.container, dom.parent(block.container)].into_iter().filter(|_| block.kind == Kind::Text);
            around.find_map(|node| dom.tag(node).heading_level())
        };
        let levels: Vec<_> = blocks.iter().map(level).collect();
        let headings = levels.iter().enumerate().scan(None, |latest, (index, level)| {
            *latest = level.map(|_| index).or(*latest);
            Some(*latest)
        });
        let mut totals = vec![Counts::default()];
        for block in &blocks {
            totals.push(totals[totals.len() - 1] + block.counts);
        }
        BlockTree {
            parent_of: blocks.iter().map(|block| index_of[block.element] as usize).collect(),
            headline: headline
                .map(|node| blocks.partition_point(|block| block.nodes.end <= node))
                .filter(|&index| index < blocks.len()),
            headings: headings.collect(),
            blocks,
            parents,
            tokens,
            first_words,
            templates,
            levels,
            totals,
        }
    }

    /// Returns every token that the lexicon looks up, with repeats.
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// Returns the hashes of each block's words.
    pub(crate) fn block_words(&self, page: &Page) -> Vec<Vec<u64>> {
        self.blocks.iter().map(|block| visible_texts(page, block).flat_map(text::words).collect()).collect()
    }

    pub(super) fn counts(&self, blocks: Range<usize>) -> Counts {
        self.totals[blocks.end.min(self.blocks.len())] - self.totals[blocks.start]
    }

    pub(super) fn regions(&self, block: usize) -> Regions {
        self.parents[self.parent_of[block]].regions
    }

    /// Returns the block's groups, from the innermost outwards, and then repeats the root forever. A group is an
    /// ancestor that holds more blocks than the group before it.
    pub(super) fn groups(&self, block: usize) -> impl Iterator<Item = usize> {
        let parent = self.parent_of[block];
        let first = if self.parents[parent].blocks.len() > 1 { parent } else { self.parents[parent].wider };
        std::iter::successors(Some(first), |&element| Some(self.parents[element].wider))
    }

    /// Returns the innermost group that holds both blocks.
    pub(super) fn common_group(&self, a: usize, b: usize) -> usize {
        self.groups(a).find(|&group| group == 0 || self.parents[group].blocks.contains(&b)).unwrap_or(0)
    }
}
