//! Applies a page's records to the choice of its content: which nodes to keep, and which to write as posts and cards.

use std::ops::Range;

use foldhash::HashMap;

use crate::content;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::metadata::Reading;
use crate::omitted::Kept;
use crate::records::{self, Card, Discussion, Index, Post};
use crate::render::Role;

/// With this many of its cards kept, a list is content.
const MIN_KEPT_CARDS: usize = 3;

/// A page's posts and cards.
#[derive(Default)]
pub(super) struct Records {
    pub(super) discussion: Discussion,
    cards: Vec<Vec<Card>>,
    is_documentation: bool,
}

impl Records {
    pub(super) fn find(index: &Index, reading: &Reading) -> Records {
        let discussion = records::find_discussion(index, reading);
        let posts = discussion.posts.iter().flat_map(|post| post.rows(index.dom));
        let mut excluded: Vec<NodeId> = posts.chain(discussion.comment_sections.iter().copied()).collect();
        excluded.sort_unstable();
        // The entries of a reference repeat like cards, but each must keep its own paragraphs and code.
        let is_documentation = content::is_documentation(index.page);
        let cards = if is_documentation {
            Vec::new()
        } else {
            records::find_cards(index, &excluded, reading.kind == "article")
        };
        Records { discussion, cards, is_documentation }
    }

    /// Returns what the choice of main content needs to know.
    pub(super) fn for_content(&self, dom: &Dom) -> content::Records {
        let posts = &self.discussion.posts;
        // The model judges the rows of a card that has no wrapper as ordinary blocks.
        let wrapped = self.cards.iter().filter(|cards| cards.iter().all(|card| card.is_one_element(dom)));
        content::Records {
            posts: posts.iter().flat_map(|post| post.parts.iter().copied()).collect(),
            post_containers: posts.iter().flat_map(|post| post.rows(dom)).collect(),
            cards: wrapped.map(|cards| cards.iter().map(|card| card.node).collect()).collect(),
            comments: self.discussion.comment_sections.clone(),
            is_documentation: self.is_documentation,
        }
    }

    pub(super) fn is_in_card(&self, node: NodeId) -> bool {
        self.cards.iter().flatten().any(|card| card.nodes().contains(&node))
    }

    /// Whether a pager continues the page. One in the comments does not, and neither does one far below a long article.
    pub(super) fn is_own_pager(&self, kept: &Kept, link: NodeId) -> bool {
        let Discussion { posts, comment_sections, .. } = &self.discussion;
        let follows_other_cards = || {
            let last = self
                .cards
                .iter()
                .filter_map(|cards| cards.last())
                .filter(|card| card.node < link)
                .max_by_key(|card| card.node);
            last.is_some_and(|card| !kept.has(card.node) && kept.texts.last().is_some_and(|&text| text < card.node))
        };
        !posts.is_empty()
            || (!comment_sections.iter().any(|&section| kept.index.holds(section, link))
                && (kept.size < 2500 || (kept.is_near(link, 800) && !follows_other_cards())))
    }

    /// Adjusts `keep`, and returns the roles of the nodes that are written as posts and cards.
    pub(super) fn apply(&self, index: &Index, keep: &mut [bool], include_comments: bool) -> HashMap<NodeId, Role> {
        let mut layout = Layout { index, keep, roles: HashMap::default() };
        let Discussion { posts, comments, comment_sections, byline_nodes, state } = &self.discussion;
        self.cards.iter().for_each(|cards| layout.cards(cards));
        layout.drop_around(posts);
        byline_nodes.iter().chain(comment_sections).for_each(|&node| layout.set(node, false));
        posts.iter().for_each(|post| layout.post(post));
        if include_comments {
            comments.iter().for_each(|comment| layout.post(comment));
        }
        state.iter().chain(&index.headline).for_each(|&node| layout.set(node, true));
        content::keep_ancestors(index.dom, layout.keep);
        layout.roles
    }
}

struct Layout<'a> {
    index: &'a Index<'a>,
    keep: &'a mut [bool],
    roles: HashMap<NodeId, Role>,
}

impl Layout<'_> {
    fn set(&mut self, node: NodeId, is_kept: bool) {
        self.keep[self.index.dom.subtree(node)].fill(is_kept);
    }

    /// Stops the lists, tables and quotes around a record from being written as such.
    fn flatten_ancestors(&mut self, node: NodeId) {
        for outer in self.index.dom.ancestors(node) {
            if self.roles.contains_key(&outer) {
                break;
            }
            self.roles.insert(outer, Role::Plain);
        }
    }

    /// Drops everything from the first post on, because it would read as the words of the post above it.
    /// A page that has much other text between or after its posts keeps that. What is above the title is dropped too.
    fn drop_around(&mut self, posts: &[Post]) {
        let index = self.index;
        let Some(first) = posts.first() else { return };
        let written: u32 = posts.iter().flat_map(|post| &post.parts).map(|&part| index.size(part)).sum();
        let mut end = first.range.start;
        let mut gaps = Vec::new();
        for post in posts {
            gaps.push(end..post.range.start.max(end));
            self.keep[post.range.start.max(end)..post.range.end.max(end)].fill(false);
            end = end.max(post.range.end);
        }
        for gaps in [gaps, vec![Range { start: end, end: index.dom.len() }]] {
            let kept = gaps.iter().flat_map(|gap| index.texts_in(gap.clone())).filter(|&&text| self.keep[text]);
            let prose: u32 = kept.map(|&text| index.plain_size(text)).filter(|&size| size >= 60).sum();
            if prose <= 400 || (prose <= written / 2 && posts.len() > 1) {
                gaps.into_iter().for_each(|gap| self.keep[gap].fill(false));
            }
        }
        if let Some(headline) = index.headline.filter(|&headline| headline < first.range.start) {
            self.keep[..headline].fill(false);
        }
    }

    fn post(&mut self, post: &Post) {
        let dom = self.index.dom;
        post.parts.iter().for_each(|&part| self.set(part, true));
        post.dropped.iter().for_each(|&node| self.set(node, false));
        let mut heading = post.byline.heading();
        let is_paragraph = |row: NodeId| matches!(dom.tag(row), Tag::Pre | Tag::Ul | Tag::Ol | Tag::Blockquote);
        for row in post.rows(dom).filter(|&row| dom.tag(row).is_element()) {
            if heading.is_empty() && is_paragraph(row) && post.parts.binary_search(&row).is_ok() {
                continue;
            }
            self.flatten_ancestors(row);
            self.keep[row] = true;
            self.roles.insert(row, Role::Post { heading: std::mem::take(&mut heading) });
        }
        post.parts.iter().for_each(|&part| self.flatten_ancestors(part));
        for quote in post.parts.iter().flat_map(|&part| records::unmarked_quotes(self.index, part)) {
            self.roles.entry(quote).or_insert(Role::Quote);
        }
        if let Some(wrapper) = post.wrapper.filter(|&wrapper| dom.tag(wrapper) != Tag::Pre) {
            self.roles.entry(wrapper).or_insert(Role::Plain);
        }
    }

    fn cards(&mut self, cards: &[Card]) {
        let dom = self.index.dom;
        let is_kept =
            |keep: &[bool], card: &Card| keep[card.node] || keep[dom.end(card.node)..card.end].contains(&true);
        let kept = cards.iter().filter(|card| is_kept(self.keep, card)).count();
        // The model judges cards without a wrapper one by one, and a list with holes in it is misleading.
        let is_whole = !cards.iter().all(|card| card.is_one_element(dom)) && {
            let size: u32 = cards.iter().map(|card| self.index.size_of(card.nodes())).sum();
            kept >= MIN_KEPT_CARDS || 2 * size > self.index.size(0)
        };
        if kept == 0 && !is_whole {
            return;
        }
        for card in cards {
            if is_whole || is_kept(self.keep, card) {
                self.keep[card.nodes()].fill(true);
                self.flatten_ancestors(card.node);
                let role = if card.is_one_element(dom) { Role::Card } else { Role::CardUntil(card.end) };
                self.roles.insert(card.node, role);
            }
        }
        let edits = Card::edits(self.index, cards);
        edits.dropped.into_iter().for_each(|node| self.set(node, false));
        self.roles.extend(edits.titles.into_iter().map(|(title, link)| (title, Role::Link(link))));
        for link in edits.unlinked {
            self.roles.entry(link).or_insert(Role::Plain);
        }
    }
}
