//! Finds the cards of a listing: repeated elements that each describe one other page and link to it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::index::{Context, Index};
use super::names::{self, Names};
use crate::html::dom::{Dom, NodeId, Tag};
use crate::text::{mentions, mix};

const MIN_CARDS: usize = 3;
/// An element with more letters or nodes is a section of an article.
const MAX_SIZE: u32 = 900;
const MAX_SIZE_IN_ARTICLE: usize = 220;
const MAX_NODES: usize = 600;
const MAX_PARAGRAPHS: usize = 2;
const MAX_HEADINGS: usize = 3;

pub(crate) struct Card {
    pub(crate) node: NodeId,
    /// One past its last node. A card may go on over the siblings of `node`, as a term does over its definition.
    pub(crate) end: NodeId,
    /// The link to the page that the card describes.
    pub(super) link: NodeId,
}

impl Card {
    pub(crate) fn nodes(&self) -> Range<NodeId> {
        self.node..self.end
    }

    /// Whether the card is one element, and not several siblings.
    pub(crate) fn is_one_element(&self, dom: &Dom) -> bool {
        self.end == dom.end(self.node)
    }
}

/// The page's groups of cards, in page order. `excluded` has the elements that hold posts, in page order.
pub(crate) fn find(index: &Index, excluded: &[NodeId], is_article: bool) -> Vec<Vec<Card>> {
    let dom = index.dom;
    let mut by_template: HashMap<u64, Vec<Card>> = HashMap::default();
    let mut node = 1;
    while node < dom.len() {
        let next_post = excluded.get(excluded.partition_point(|&post| post < node));
        if !index.is(node, Context::HAS_LINK)
            || index.is(node, Context::IN_NAVIGATION | Context::IN_CODE)
            || next_post == Some(&node)
        {
            node = dom.end(node);
            continue;
        }
        let end = if may_be_card(index, node) { Some(dom.end(node)) } else { end_of_rows(index, node, is_article) };
        if let Some(end) = end.filter(|&end| next_post.is_none_or(|&post| post >= end))
            && let Some(card) = read(index, node..end)
        {
            // The cards of a grid may be divided among rows.
            let parent = dom.parent(node);
            let list = if dom.class(parent).is_empty() {
                parent as u64
            } else {
                mix(names::template(dom, parent), dom.parent(parent) as u64)
            };
            let link_parent = if card.link == node { Tag::A } else { dom.tag(dom.parent(card.link)) };
            by_template.entry(mix(mix(list, dom.tag(node) as u64), link_parent as u64)).or_default().push(card);
        }
        node += 1;
    }
    let mut groups: Vec<Vec<Card>> = by_template.into_values().filter(|cards| is_listing(index, cards)).collect();
    // The long entries of an article's ranking are its sections, and keep their headings.
    groups.retain(|cards| {
        !is_article
            || cards.iter().map(|card| index.plain_size_of(card.nodes()) as usize).sum::<usize>()
                < MAX_SIZE_IN_ARTICLE * cards.len()
    });
    remove_nested(index, &mut groups);
    groups
}

fn may_be_card(index: &Index, node: NodeId) -> bool {
    let (dom, tag) = (index.dom, index.dom.tag(node));
    let has_peer = |node: NodeId, is_peer: &dyn Fn(NodeId) -> bool| {
        // A rule or an advert may stand between two cards.
        let (before, after) = (dom.previous_element(node), dom.next_element(node));
        let further =
            [before.and_then(|node| dom.previous_element(node)), after.and_then(|node| dom.next_element(node))];
        [before, after].into_iter().chain(further).flatten().any(is_peer)
    };
    let parent = dom.parent(node);
    matches!(tag, Tag::Div | Tag::Li | Tag::Article | Tag::A | Tag::Section | Tag::Dl | Tag::Figure | Tag::Other)
        && (6..=MAX_SIZE).contains(&index.size(node))
        && (4..=MAX_NODES).contains(&dom.subtree(node).len())
        && !index.holds_headline(node)
        && (has_peer(node, &|other| dom.tag(other) == tag)
            || has_peer(parent, &|row| {
                !dom.class(row).is_empty()
                    && dom.class(row) == dom.class(parent)
                    && dom.child_elements(row).nth(1).is_some()
            }))
}

/// Where a card ends that starts with a linked heading or term, and has no wrapper.
fn end_of_rows(index: &Index, head: NodeId, is_article: bool) -> Option<NodeId> {
    const MAX_ROWS: usize = 5;
    let dom = index.dom;
    if is_article
        || !matches!(dom.tag(head), Tag::Dt | Tag::H2 | Tag::H3 | Tag::H4)
        || index.holds_headline(head)
        || 2 * index.plain_size(head) > index.size(head)
    {
        return None;
    }
    // Classes are ignored, because they may alternate between "odd" and "even".
    let is_head = |other: NodeId| dom.tag(other) == dom.tag(head);
    let is_heading = |node: NodeId| dom.tag(node).heading_level().is_some();
    let after = || std::iter::successors(dom.next_element(head), |&node| dom.next_element(node)).take(MAX_ROWS);
    let mut before =
        std::iter::successors(dom.previous_element(head), |&node| dom.previous_element(node)).take(MAX_ROWS);
    // The last card has as many rows as the one before it.
    let rows = after().position(is_head).or_else(|| before.position(is_head))?;
    let end = dom.end(after().take(rows).take_while(|&row| !is_heading(row)).last()?);
    let is_small = index.size_of(head..end) <= MAX_SIZE / 2 && end - head <= MAX_NODES;
    // The sections of a changelog or a front page have linked headings too, above lists and further headings.
    let is_section = || {
        (dom.end(head)..end)
            .any(|node| is_heading(node) || matches!(dom.tag(node), Tag::Ul | Tag::Ol | Tag::Dl | Tag::Code))
    };
    (is_small && !is_section()).then_some(end)
}

pub(super) fn href<'a>(index: &Index<'a>, link: NodeId) -> Option<&'a str> {
    let href = index.dom.attr(link, "href")?.trim();
    (!href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript:")).then_some(href)
}

fn read(index: &Index, nodes: Range<NodeId>) -> Option<Card> {
    let (dom, node, end) = (index.dom, nodes.start, nodes.end);
    let (mut headings, mut paragraphs, mut blocks, mut texts, mut has_picture) = (0, 0, 0, 0, false);
    let (mut links, mut has_list): (Vec<(NodeId, &str)>, _) = (Vec::new(), false);
    for inner in nodes.filter(|&inner| !index.page.is_hidden(inner)) {
        match dom.tag(inner) {
            Tag::Text => texts += usize::from(index.size(inner) > 0),
            Tag::A => links.extend(href(index, inner).map(|href| (inner, href))),
            Tag::Img => has_picture = true,
            Tag::Ul | Tag::Ol => (has_list, blocks) = (true, blocks + 1),
            Tag::Pre | Tag::Table | Tag::Blockquote | Tag::Iframe => return None,
            Tag::P if index.plain_size(inner) > 80 => paragraphs += 1,
            tag if tag.heading_level().is_some() => headings += 1,
            tag => blocks += usize::from(tag.is_block() && inner > node),
        }
    }
    // A list item of one line is already written as one.
    let is_line = dom.tag(node) == Tag::Li && headings + paragraphs + blocks == 0 && !has_picture;
    let is_outline = dom.tag(node) == Tag::Li && has_list && headings == 0 && !has_picture;
    if is_line
        || is_outline
        || paragraphs > MAX_PARAGRAPHS
        || headings > MAX_HEADINGS
        || texts + usize::from(has_picture) < 2
        || links.len() > 24
    {
        return None;
    }
    let score = |&(link, href): &(NodeId, &str)| {
        let around =
            || dom.ancestors(link).take(3).take_while(|&outer| outer >= node).chain(dom.subtree(link).take(12));
        let is_heading = around().any(|near| dom.tag(near).heading_level().is_some());
        let is_named = around().any(|near| index.is_named(near, Names::TITLE));
        let is_repeated = links.iter().any(|&(other, address)| other != link && address == href);
        let is_alone =
            link == node || index.size(link) == 0 || index.plain_size(index.block_of(link)) <= index.size(link) / 2;
        let is_only_link = links.iter().all(|&(_, address)| address == href);
        let is_term = dom.tag(node) == Tag::Dt && end > dom.end(node) && index.size(link) >= 5;
        let evidence = u32::from(is_term)
            + 4 * u32::from(is_heading)
            + 3 * u32::from(is_named)
            + 2 * u32::from(is_repeated)
            + u32::from(is_alone && (index.size(link) >= 16 || (is_only_link && (headings == 1 || has_picture))));
        let is_byline = index.is(link, Context::HAS_AUTHOR) && index.size(link) <= 40 && !is_heading;
        // An image that links to its full size, with a caption, is a figure.
        let is_figure = index.size(link) == 0 && mentions(href, &[".jpg", ".jpeg", ".png", ".gif", ".svg", ".webp"]);
        (evidence > 0 && !is_byline && !is_figure).then_some((
            index.size(link) > 0,
            evidence,
            index.size(link).min(60),
            std::cmp::Reverse(link),
        ))
    };
    let (_, _, _, link) = links.iter().filter(|&&(link, _)| index.holds(node, link)).filter_map(score).max()?;
    // A menu with a heading is not a card: its other links are not facts about the first.
    let other_links: u32 = links
        .iter()
        .filter(|&&(_, address)| Some(address) != href(index, link.0))
        .map(|&(other, _)| index.size(other))
        .sum();
    let is_menu = links.len() > 3
        && other_links > 2 * index.size(link.0)
        && (index.plain_size_of(node..end) == 0 || (has_list && headings == 0 && !has_picture));
    (!is_menu).then_some(Card { node, end, link: link.0 })
}

fn is_listing(index: &Index, cards: &[Card]) -> bool {
    let dom = index.dom;
    let addresses: HashSet<&str> = cards.iter().filter_map(|card| href(index, card.link)).collect();
    // The parts of one card are siblings too, but they have different classes.
    let are_alike = |pair: &[Card]| {
        let (a, b) = (pair[0].node, pair[1].node);
        dom.parent(a) == dom.parent(b)
            && (dom.class(a) == dom.class(b)
                || dom.classes(a).take(8).any(|class| dom.has_class(b, class))
                || dom.tag(a) != Tag::Div)
    };
    addresses.len() >= MIN_CARDS && 3 * addresses.len() > cards.len() && cards.windows(2).any(are_alike)
}

/// Where cards are nested, the outer ones are rows if they hold several cards of one group. Otherwise the inner ones
/// are only parts of them.
fn remove_nested(index: &Index, groups: &mut Vec<Vec<Card>>) {
    let dom = index.dom;
    let mut rows = HashSet::default();
    for pair in groups.iter().flat_map(|cards| cards.windows(2)) {
        let common = index.common_ancestor(pair[0].node, pair[1].node);
        for outer in [common].into_iter().chain(dom.ancestors(common)) {
            if !rows.insert(outer) {
                break;
            }
        }
    }
    let is_row = |card: &Card| {
        let siblings = std::iter::successors(Some(card.node), |&node| dom.next_element(node));
        siblings.take_while(|&node| node < card.end).any(|node| rows.contains(&node))
    };
    groups.iter_mut().for_each(|cards| cards.retain(|card| !is_row(card)));
    groups.retain(|cards| cards.len() >= MIN_CARDS);
    let mut outermost: Vec<(NodeId, NodeId)> = groups.iter().flatten().map(|card| (card.node, card.end)).collect();
    outermost.sort_unstable();
    outermost.dedup_by(|inner, outer| inner.0 < outer.1);
    groups.iter_mut().for_each(|cards| cards.retain(|card| outermost.binary_search(&(card.node, card.end)).is_ok()));
    groups.retain(|cards| !cards.is_empty());
    groups.sort_unstable_by_key(|cards| cards[0].node);
}
