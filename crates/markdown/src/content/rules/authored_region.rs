//! Keeps the whole region that the author of a documentation page wrote.
//!
//! The model judges each block alone, so it drops short headings, repeated version notes and lists of links. In a
//! manual these are content. The model's choice is therefore used only to locate the region, and inside it only the
//! generator's navigation and controls are dropped.

use std::ops::Range;

use foldhash::HashSet;

use crate::content::block_tree::{BlockParent, BlockTree};
use crate::content::blocks::{Kind, visible_texts};
use crate::content::matrix::share;
use crate::content::names::Regions;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::text::{mentions, squeeze};

/// The labels of a collapsed box that repeats an entry's source code.
const SOURCE_LABELS: &[&str] = &["source code in", "view source", "expand source", "show source"];

const SOURCE_LINK_LABELS: &[&str] = &["source", "src", "view source", "edit this page", "edit on github"];

pub(super) fn keep(page: &Page, tree: &BlockTree, kept: &mut [bool]) {
    let core = tree.holder_of_most(|block| if kept[block] { tree.blocks[block].counts.size } else { 0 });
    let holds_headline = |element: usize| tree.headline.is_none_or(|at| tree.parents[element].blocks.contains(&at));
    let is_marked = |element: usize, region| tree.parents[element].own_regions.intersects(region);
    let marked = tree.ancestors(core).find(|&element| {
        is_marked(element, Regions::MAIN) || (is_marked(element, Regions::ARTICLE) && holds_headline(element))
    });
    let titled = tree.ancestors(core).find(|&element| holds_headline(element) || Some(element) == marked).unwrap_or(0);
    // A page whose headline is in no element of its own may have more sections beside the one that holds the headline.
    let region = marked.unwrap_or(if tree.headline.is_some() { titled } else { tree.parents[core].wider });
    let region = Region {
        page,
        tree,
        core: tree.parents[core].blocks.clone(),
        titled: tree.parents[titled].blocks.clone(),
        all: tree.parents[region].blocks.clone(),
        is_marked: marked.is_some(),
        root: region,
    };

    let by_model = kept.to_vec();
    let mut authored = vec![false; kept.len()];
    authored[region.all.clone()].fill(true);
    let headings: HashSet<u64> = region
        .all
        .clone()
        .filter(|&block| tree.levels[block].is_some())
        .map(|block| tree.blocks[block].fingerprint)
        .collect();
    let end = page.dom.end(tree.parents[region.root].node);
    for (index, element) in
        tree.parents.iter().enumerate().skip(region.root + 1).take_while(|(_, element)| element.node < end)
    {
        let blocks = element.blocks.clone();
        if !authored[blocks.start]
            || covers(&blocks, &region.core)
            || (holds_headline(index) && tree.headline.is_some())
        {
            continue;
        }
        if region.is_control(element, &headings, &by_model) {
            authored[blocks.clone()].fill(false);
            kept[blocks].fill(false);
        } else if region.is_doubtful(element) {
            authored[blocks].fill(false);
        }
    }
    kept.iter_mut().zip(authored).for_each(|(kept, is_authored)| *kept |= is_authored);
}

fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

struct Region<'a> {
    page: &'a Page,
    tree: &'a BlockTree,
    /// The blocks of the innermost element that holds most of what the model kept.
    core: Range<usize>,
    /// The blocks of the innermost element that holds the core and the headline.
    titled: Range<usize>,
    all: Range<usize>,
    root: usize,
    /// Whether the page marks the region as its `main` or `article` element.
    is_marked: bool,
}

impl Region<'_> {
    fn link_share(&self, element: &BlockParent) -> f32 {
        let counts = self.tree.counts(element.blocks.clone());
        share(counts.linked, counts.size)
    }

    /// Returns whether the generator added the element: navigation, a table of contents, or a second copy of the source.
    fn is_control(&self, element: &BlockParent, headings: &HashSet<u64>, by_model: &[bool]) -> bool {
        let (tree, blocks) = (self.tree, element.blocks.clone());
        let counts = tree.counts(blocks.clone());
        // The id of a section or an entry repeats its title, which may well be "Menu" or "Footer".
        let can_be_named =
            matches!(element.tag, Tag::Div | Tag::Ul | Tag::Ol | Tag::Table | Tag::Details | Tag::Aside | Tag::Other);
        let is = |regions| element.own_regions.intersects(regions);
        // A bar with the links to the previous and next pages also shows their titles, which may not be linked.
        let is_bar =
            counts.linked > 0 && counts.size < 400 && (blocks.start == self.all.start || blocks.end == self.all.end);
        let is_menu = is(Regions::NAV)
            || (can_be_named && is(Regions::NAMED_NAV) && is_bar)
            || (can_be_named && is(Regions::NAMED_NAV | Regions::NAMED_SIDEBAR) && self.link_share(element) > 0.6);
        let lists_headings = matches!(element.tag, Tag::Ul | Tag::Ol)
            && blocks.len() >= 3
            && counts.linked_in_page * 10 >= counts.size * 9
            && 2 * blocks.clone().filter(|&block| headings.contains(&tree.blocks[block].fingerprint)).count()
                > blocks.len();
        // On a page that consists of its table of contents, the links to the other pages are the content.
        let is_whole_page = 2 * counts.linked_in_page < counts.linked
            && counts.size > tree.counts(self.all.clone()).size - tree.counts(self.all.clone()).linked
            && covers(&self.titled, &blocks)
            && tree.headline.is_some_and(|headline| headline < blocks.start);
        let is_footer = (is(Regions::FOOTER) || (can_be_named && is(Regions::NAMED_FOOTER | Regions::NAMED_FEEDBACK)))
            && counts.size < 400
            && !by_model[blocks.start..self.all.end].contains(&true);
        ((is_menu || lists_headings) && !is_whole_page)
            || is_footer
            || self.is_source_listing(element)
            || self.is_source_link(element)
    }

    fn is_source_link(&self, element: &BlockParent) -> bool {
        let block = &self.tree.blocks[element.blocks.start];
        let label = || squeeze(&visible_texts(self.page, block).collect::<String>(), 40).to_lowercase();
        element.tag == Tag::A
            && !self.tree.regions(element.blocks.start).contains(Regions::LIST)
            && self.tree.levels[element.blocks.start].is_none()
            && block.counts.size <= 16
            && SOURCE_LINK_LABELS.contains(&label().trim_matches(['[', ']']))
    }

    fn is_source_listing(&self, element: &BlockParent) -> bool {
        let (tree, blocks) = (self.tree, &element.blocks);
        let label = || squeeze(&visible_texts(self.page, &tree.blocks[blocks.start]).collect::<String>(), 40);
        let class = self.page.dom.class(element.node);
        blocks.len() <= 3
            && tree.blocks[blocks.end - 1].kind == Kind::Code
            && ((element.tag == Tag::Details && mentions(&label(), SOURCE_LABELS))
                || class.contains("method-source")
                || (element.tag == Tag::Table && class == "source_code"))
    }

    /// Returns whether the element may not be the author's, so that the model's choice stands for it.
    fn is_doubtful(&self, element: &BlockParent) -> bool {
        let (tree, blocks) = (self.tree, &element.blocks);
        let is = |regions| element.own_regions.intersects(regions);
        let counts = tree.counts(blocks.clone());
        if element.tag == Tag::Button || (blocks.len() == 1 && tree.blocks[blocks.start].in_controls == counts.size) {
            // The title of a collapsed box or of a tab is often a button or a label.
            let dom = &self.page.dom;
            let opens_a_box = |node| {
                matches!(dom.tag(node), Tag::Summary | Tag::Label)
                    || dom.attr(node, "aria-expanded").or(dom.attr(node, "aria-controls")).is_some()
            };
            let first = tree.blocks[blocks.start].first_text;
            return tree.levels[blocks.start].is_none() && !dom.ancestors(first).take(8).any(opens_a_box);
        }
        if tree.headline.is_some_and(|headline| blocks.end <= headline) && !covers(&self.core, blocks) {
            return true;
        }
        // Only the elements directly beside the core's ancestors are judged here. What is inside them goes with them.
        if covers(&self.core, blocks) || !covers(&tree.parents[element.parent].blocks, &self.core) {
            return false;
        }
        let is_section = tree.levels[blocks.start].is_some();
        if covers(&self.titled, blocks) {
            !self.is_marked
                && self.link_share(element) > 0.7
                && !is_section
                && blocks.len() > 3
                && blocks.start < self.core.start
        } else {
            is(Regions::AROUND_CONTENT | Regions::FORM | Regions::NAMED_CLUTTER) || !(is_section || counts.prose > 0)
        }
    }
}
