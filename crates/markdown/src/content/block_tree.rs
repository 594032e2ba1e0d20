//! A page's blocks, and the tree of the elements that hold them.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::blocks::{self, Block, Counts, Kind, visible_texts};
use super::names::{NameReader, Regions};
use super::records::{Record, Records};
use crate::html::Page;
use crate::html::dom::{ByClass, NodeId, Tag};
use crate::text::{self, mix};

/// A page with more blocks is a book or a data dump, and is converted without the model.
pub(super) const MAX_BLOCKS: usize = 40_000;
/// A card in a feed or a product grid has at most this many blocks.
pub(super) const MAX_CARD_BLOCKS: usize = 10;
/// The lexicon reads this many words of each block. More would make the model depend too much on the language.
const FIRST_WORDS: usize = 10;
/// The lexicon also reads the pairs among this many words, because one Chinese character says little by itself.
const PAIRED_WORDS: usize = 6;
/// This many words of each block are compared with the title and the description.
const COMPARED_WORDS: usize = 24;
const MIN_FEED_CARDS: usize = 4;
const MAX_CARD_SIZE: u32 = 900;

/// An element that holds at least one block. Parents come before their children, and the root is 0.
pub(super) struct BlockParent {
    pub(super) node: NodeId,
    pub(super) tag: Tag,
    pub(super) parent: usize,
    /// The nearest ancestor that holds more blocks than this element.
    pub(super) wider: usize,
    pub(super) blocks: Range<usize>,
    pub(super) tokens: Range<usize>,
    /// The tokens of its classes, which it shares with the elements that have the same classes.
    pub(super) class_tokens: Range<usize>,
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
    /// The hashes of each block's first [`COMPARED_WORDS`] words, and where each block's words end.
    words: (Vec<u64>, Vec<usize>),
    /// The record that each block is in.
    pub(super) records: Vec<Record>,
    /// The blocks of each card, for each group of [`Records::cards`].
    pub(super) cards: Vec<Vec<Range<usize>>>,
    /// For each block, whether it is in a feed: a series of teasers for other pages.
    pub(super) in_feed: Vec<bool>,
    /// The first block after the comments.
    pub(super) after_comments: Option<usize>,
    /// Running totals before each block, and after the last.
    totals: Vec<Counts>,
}

impl BlockTree {
    /// Returns `None` if the page has no text, or more than [`MAX_BLOCKS`] blocks.
    pub(crate) fn build(page: &Page, headline: Option<NodeId>, records: &Records) -> Option<BlockTree> {
        let blocks =
            blocks::split(page, headline, &records.comments, MAX_BLOCKS).filter(|blocks| !blocks.is_empty())?;
        let mut tree = BlockTree::new(page, blocks, headline);
        tree.mark_records(page, records);
        tree.mark_feeds();
        Some(tree)
    }

    fn mark_records(&mut self, page: &Page, records: &Records) {
        let first_from = |node: NodeId| self.blocks.partition_point(|block| block.first_text < node);
        let blocks_in = |&node: &NodeId| first_from(node)..first_from(page.dom.end(node));
        let cards = |group: &Vec<NodeId>| group.iter().map(blocks_in).filter(|card| !card.is_empty()).collect();
        self.cards = records.cards.iter().map(cards).collect();
        for (group, cards) in self.cards.iter().enumerate() {
            cards.iter().for_each(|card| self.records[card.clone()].fill(Record::Card(group)));
        }
        for (nodes, record) in [(&records.post_containers, Record::PostFrame), (&records.posts, Record::PostBody)] {
            nodes.iter().for_each(|node| self.records[blocks_in(node)].fill(record));
        }
        self.after_comments = records.comments.iter().copied().min().map(first_from);
    }

    fn mark_feeds(&mut self) {
        let is_teaser = |element: &&BlockParent| {
            let counts = self.counts(element.blocks.clone());
            element.blocks.len() <= MAX_CARD_BLOCKS && (1..=2).contains(&counts.teasers) && counts.size < MAX_CARD_SIZE
        };
        let teasers: Vec<&BlockParent> = self.parents.iter().skip(1).filter(is_teaser).collect();
        let mut held = vec![0; self.parents.len()];
        teasers.iter().for_each(|teaser| held[teaser.parent] += 1);
        for teaser in teasers.into_iter().filter(|teaser| held[teaser.parent] >= MIN_FEED_CARDS) {
            self.in_feed[teaser.blocks.clone()].fill(true);
        }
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
        let (mut parents, mut tokens) =
            (Vec::<BlockParent>::with_capacity(3 * blocks.len()), Vec::with_capacity(24 * blocks.len()));
        let (mut names, mut first_classes) = (NameReader::new(dom), ByClass::new(dom));
        let mut index_of = vec![0_u32; dom.len()];
        for node in (0..dom.len()).filter(|&node| held[node].1 > 0) {
            index_of[node] = parents.len() as u32;
            let (class_tokens, class_regions) = names.read_classes(node, &mut tokens);
            let (tag, parent, start) = (dom.tag(node), index_of[dom.parent(node)] as usize, tokens.len());
            let own_regions = class_regions | names.read(node, &mut tokens);
            let blocks = held[node].0 as usize..held[node].1 as usize;
            let outer = parents.get(parent);
            let class = first_classes.get(dom, node, || {
                text::hash(
                    dom.classes(node).next().unwrap_or("").trim_end_matches(|c: char| c.is_ascii_digit()).as_bytes(),
                )
            });
            parents.push(BlockParent {
                wider: outer.filter(|outer| outer.blocks == blocks).map_or(parent, |outer| outer.wider),
                regions: own_regions | outer.map_or(Regions::empty(), |outer| outer.regions),
                depth: outer.map_or(0, |outer| outer.depth + 1),
                path: mix(outer.map_or(0, |outer| outer.path), tag as u64),
                shape: mix(class, tag as u64),
                tokens: start..tokens.len(),
                class_tokens,
                node,
                tag,
                parent,
                blocks,
                own_regions,
            });
        }

        let mut template_numbers = HashMap::with_capacity(blocks.len() / 2);
        let templates = blocks.iter().map(|block| {
            let container = &parents[index_of[block.container] as usize];
            let next = template_numbers.len();
            *template_numbers.entry(mix(container.path, parents[container.parent].shape)).or_insert(next)
        });
        let templates = templates.collect();
        let (mut words, mut word_ends) = (Vec::with_capacity(10 * blocks.len()), Vec::with_capacity(blocks.len()));
        let first_words = blocks.iter().map(|block| {
            let (start, first) = (tokens.len(), words.len());
            for text in visible_texts(page, block) {
                text::words(text).take(first + COMPARED_WORDS - words.len()).for_each(|word| words.push(word));
            }
            word_ends.push(words.len());
            let pairs =
                words[first..].windows(2).take(PAIRED_WORDS - 1).map(|pair| mix(pair[0].rotate_left(23), pair[1]));
            tokens
                .extend(words[first..].iter().copied().take(FIRST_WORDS).chain(pairs).map(|hash| (hash >> 16) as u32));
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
        let mut totals = Vec::with_capacity(blocks.len() + 1);
        totals.push(Counts::default());
        for block in &blocks {
            totals.push(totals[totals.len() - 1] + block.counts);
        }
        BlockTree {
            parent_of: blocks.iter().map(|block| index_of[block.element] as usize).collect(),
            headline: headline
                .map(|node| blocks.partition_point(|block| block.nodes.end <= node))
                .filter(|&index| index < blocks.len()),
            headings: headings.collect(),
            words: (words, word_ends),
            records: vec![Record::None; blocks.len()],
            cards: Vec::new(),
            in_feed: vec![false; blocks.len()],
            after_comments: None,
            blocks,
            parents,
            tokens,
            first_words,
            templates,
            levels,
            totals,
        }
    }

    /// Returns every token that the lexicon looks up. Some are repeated.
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

    /// Returns the hashes of the block's first words.
    pub(super) fn words(&self, block: usize) -> &[u64] {
        let (words, ends) = &self.words;
        &words[block.checked_sub(1).map_or(0, |previous| ends[previous])..ends[block]]
    }

    /// Returns, for each heading, the block at which the next heading of any level starts.
    pub(super) fn section_ends(&self) -> Vec<usize> {
        let mut ends = vec![self.blocks.len(); self.blocks.len()];
        for (block, heading) in self.headings.iter().enumerate() {
            heading.iter().for_each(|&heading| ends[heading] = block + 1);
        }
        ends
    }

    /// Returns the element and then its ancestors, up to and including the root.
    pub(super) fn ancestors(&self, element: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(element), |&element| (element != 0).then(|| self.parents[element].parent))
    }

    /// Returns the regions that are opened between `group` and the block.
    pub(super) fn regions_below(&self, block: usize, group: usize) -> Regions {
        let path = self.ancestors(self.parent_of[block]).take_while(|&element| element > group);
        path.map(|element| self.parents[element].own_regions).collect()
    }

    /// Returns whether the markup between `group` and the block marks the block as boilerplate.
    pub(super) fn is_clutter(&self, block: usize, group: usize) -> bool {
        self.regions_below(block, group).intersects(Regions::AROUND_CONTENT | Regions::FORM | Regions::NAMED_CLUTTER)
    }

    /// Returns the innermost element that holds nine tenths of the total of `weight`, or the root if the total is zero.
    pub(super) fn holder_of_most(&self, weight: impl Fn(usize) -> u32) -> usize {
        let mut before = vec![0];
        (0..self.blocks.len()).for_each(|block| before.push(before[block] + u64::from(weight(block))));
        let total = before[self.blocks.len()];
        let held = |element: &BlockParent| before[element.blocks.end] - before[element.blocks.start];
        self.parents.iter().rposition(|element| total > 0 && 10 * held(element) >= 9 * total).unwrap_or(0)
    }

    /// Returns the innermost group that holds both blocks.
    pub(super) fn common_group(&self, a: usize, b: usize) -> usize {
        self.groups(a).find(|&group| group == 0 || self.parents[group].blocks.contains(&b)).unwrap_or(0)
    }
}
