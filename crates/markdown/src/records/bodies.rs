//! Separates what the author of each post wrote from the profile box, the signature and the controls around it.
//!
//! Most templates wrap the text in one element. That element is found by comparing the posts: it is the one that holds
//! the most text that no other post has. Where there is none, a post is whatever remains without the rest.

use foldhash::HashMap;

use super::index::{Context, Index};
use super::names::{self, Names};
use super::region::{Region, Repeats};
use crate::html::dom::{NodeId, Tag};
use crate::text::mix;

/// A text of this size outside the wrapper is part of the post too, such as the pros and cons of a review.
const SENTENCE: u32 = 60;

#[derive(Default)]
pub(super) struct Body {
    pub(super) parts: Vec<NodeId>,
    pub(super) wrapper: Option<NodeId>,
    pub(super) dropped: Vec<NodeId>,
    /// The letters that are this post's own.
    pub(super) size: u32,
}

/// A post's region, with the amount of its own text under each node.
struct Weighed<'a> {
    index: &'a Index<'a>,
    region: &'a Region,
    /// The author's name and the date.
    byline: [Option<NodeId>; 2],
    /// The own letters before each of the region's nodes.
    before: Vec<u32>,
}

impl<'a> Weighed<'a> {
    fn new(index: &'a Index, region: &'a Region, byline: [Option<NodeId>; 2], repeats: &Repeats) -> Weighed<'a> {
        let mut before = Vec::with_capacity(region.nodes.len() + 1);
        let (mut sum, mut ignored_until) = (0, 0);
        for &node in &region.nodes {
            before.push(sum);
            if index.dom.tag(node) != Tag::Text {
                if node > region.range.start && is_boilerplate(index, node) {
                    ignored_until = ignored_until.max(index.dom.end(node));
                }
            } else if node >= ignored_until
                && !byline.contains(&Some(node))
                && !index.is(node, Context::IN_CONTROL | Context::IS_DATE)
                && index.dom.text(node).contains(char::is_alphabetic)
            {
                let size = index.size(node) / if index.is(node, Context::IN_LINK) { 3 } else { 1 };
                sum += match repeats.of(index, node) {
                    0 | 1 => size,
                    // A few users may write the same, or a reply may show the post that it answers.
                    count if size >= 20 && count < repeats.posts.min(3.max(repeats.posts / 8)) => size / 4,
                    _ => 0,
                };
            }
        }
        before.push(sum);
        Weighed { index, region, byline, before }
    }

    /// The position after the descendants of the node at `position`.
    fn skip(&self, position: usize) -> usize {
        let (nodes, node) = (&self.region.nodes, self.region.nodes[position]);
        let end = self.index.dom.end(node);
        position + nodes[position..nodes.len().min(position + end - node)].partition_point(|&inner| inner < end)
    }

    fn size(&self, position: usize) -> u32 {
        self.before[self.skip(position)] - self.before[position]
    }

    /// Whether the node holds neither the byline nor another post.
    fn is_clear(&self, node: NodeId) -> bool {
        !self.byline.iter().flatten().any(|&inner| self.index.holds(node, inner))
            && !self.region.has_nested_in(self.index.dom.subtree(node))
    }

    /// The elements that could wrap the text, each with its position and its template.
    fn wrappers(&self) -> impl Iterator<Item = (usize, u64)> {
        let (index, dom) = (self.index, self.index.dom);
        let wrappers = self.region.nodes.iter().enumerate().filter_map(move |(position, &node)| {
            let can_wrap = match dom.tag(node) {
                Tag::Div | Tag::Td | Tag::Article | Tag::Section | Tag::Dd | Tag::Other => true,
                Tag::P | Tag::Span | Tag::Blockquote | Tag::Pre => index.is_named(node, Names::BODY),
                _ => false,
            };
            let is_title = index.is_named(node, Names::TITLE) && !index.is_named(node, Names::BODY);
            if !can_wrap
                || is_title
                || index.is_named(node, Names::NOTICE)
                || index.is(node, Context::IN_QUOTE)
                || !self.is_clear(node)
                || is_boilerplate(index, node)
            {
                return None;
            }
            let template = match dom.attr(node, "id").filter(|_| dom.class(node).is_empty()) {
                Some(id) => names::template_of(dom, node, id.split(|c: char| c.is_ascii_digit()).next().unwrap_or("")),
                None if dom.class(node).is_empty() => mix(names::template(dom, dom.parent(node)), dom.tag(node) as u64),
                None => names::template(dom, node),
            };
            // Where utility classes come first, only the whole list of classes tells one element from another.
            let by_all_classes = names::template_of(dom, node, dom.class(node));
            let has_several = dom.classes(node).nth(1).is_some();
            Some([(position, template)].into_iter().chain(has_several.then_some((position, by_all_classes))))
        });
        wrappers.flatten()
    }

    /// The post's body, given the position of its wrapper if it has one.
    fn body(&self, wrapper: Option<usize>) -> Body {
        let (index, dom, nodes) = (self.index, self.index.dom, &self.region.nodes);
        let texts = (0..nodes.len()).filter(|&position| dom.tag(nodes[position]) == Tag::Text);
        let Some(centre) = wrapper.or_else(|| texts.rev().max_by_key(|&position| self.size(position))) else {
            return Body::default();
        };
        let mut body = Body { wrapper: wrapper.map(|position| nodes[position]), ..Body::default() };
        // The byline's box is the largest element around the name or the date that does not hold the text.
        let (mut position, mut box_end, mut box_size) = (0, 0, 0);
        while let Some(&node) = nodes.get(position) {
            let is_clear = self.is_clear(node);
            let has_byline = self.byline.iter().flatten().any(|&inner| index.holds(node, inner));
            if has_byline && node >= box_end && !index.holds(node, nodes[centre]) {
                (box_end, box_size) = (dom.end(node), index.size(node));
            }
            let is_boilerplate = !index.holds(node, nodes[centre]) && is_boilerplate(index, node);
            let is_part = is_clear
                && !is_boilerplate
                && match wrapper {
                    _ if index.holds(node, nodes[centre]) => wrapper.is_none_or(|wrapper| wrapper == position),
                    // A large profile box has headings too.
                    _ if position < centre && (node >= box_end || box_size <= 160) && self.is_title(position) => true,
                    _ if node < box_end => false,
                    Some(_) => self.is_extra(position),
                    None => self.size(position) > 0 || self.is_inline_or_picture(position, nodes[centre]),
                };
            if is_part {
                body.parts.push(node);
                body.size += self.size(position);
                let inside = nodes[position + 1..self.skip(position)].iter().copied();
                body.dropped
                    .extend(inside.filter(|&inner| is_removable(index, inner) && !index.holds(inner, nodes[centre])));
            }
            position = if is_part || is_boilerplate { self.skip(position) } else { position + 1 };
        }
        body
    }

    /// Whether the node is a title that the author gave the post, as reviews have.
    fn is_title(&self, position: usize) -> bool {
        let (index, node) = (self.index, self.region.nodes[position]);
        let is_named = index.names[node].contains(Names::TITLE | Names::REVIEW);
        let is_title_of_thread = || {
            let own = index.page.text_of(node, 200);
            own.starts_with("Re:") || index.headline.is_some_and(|headline| own == index.page.text_of(headline, 200))
        };
        (is_named || index.dom.tag(node).heading_level().is_some())
            && self.size(position) > 0
            && !index.holds_headline(node)
            && !index.names_around(node, 200).intersects(Names::RANK | Names::USER | Names::AUTHOR)
            && !is_title_of_thread()
    }

    /// Whether a node beside the wrapper is part of the post.
    fn is_extra(&self, position: usize) -> bool {
        let (index, node) = (self.index, self.region.nodes[position]);
        if index.is_named(node, Names::ATTACHMENT) {
            return true;
        }
        index.dom.tag(node).is_block()
            && self.size(position) >= SENTENCE
            && !index.is(node, Context::HAS_DATE | Context::HAS_AUTHOR | Context::OUTSIDE_CONTENT)
            && !index.is_named(node, Names::NOTICE | Names::USER | Names::RANK)
            && !self.region.has_nested_in(self.region.range.start..node)
            && !index.holds_headline(node)
            && index.texts_in(index.dom.subtree(node)).iter().any(|&text| index.plain_size(text) >= SENTENCE)
    }

    /// Whether a node without text of its own belongs to a post that has no wrapper.
    fn is_inline_or_picture(&self, position: usize, centre: NodeId) -> bool {
        let (index, dom, node) = (self.index, self.index.dom, self.region.nodes[position]);
        match dom.tag(node) {
            Tag::Img => !index.names_around(node, 0).contains(Names::AVATAR),
            Tag::Blockquote | Tag::Pre => true,
            tag => !tag.is_block() && dom.parent(node) == dom.parent(centre) && !index.is(node, Context::IN_CONTROL),
        }
    }
}

/// Whether an element in a post is a signature, a row of controls or a note from the site.
pub(super) fn is_removable(index: &Index, node: NodeId) -> bool {
    let names = index.names[node];
    if index.is(node, Context::IN_CODE) || index.dom.tag(node) == Tag::Text {
        return false;
    }
    let is_small = || index.plain_size(node) <= SENTENCE && index.dom.tag(node).is_block();
    let is_link_row = || index.size(node) > 0 && index.plain_size(node) == 0;
    (names.intersects(Names::SIGNATURE | Names::ADVERT) && index.dom.tag(node).is_block())
        || (names.intersects(Names::LIKES | Names::EDIT) && is_small())
        || (names.intersects(Names::CONTROLS | Names::POST) && !names.contains(Names::BODY) && is_small() && is_link_row())
        // Older forums draw a line of underscores above a signature.
        || (index.dom.tag(node) == Tag::Div && index.dom.raw_text(node).trim_ascii_start().starts_with("________"))
}

/// Outside the wrapper, hidden copies and menus are left out too.
fn is_boilerplate(index: &Index, node: NodeId) -> bool {
    let names = index.names[node];
    is_removable(index, node)
        || (names.contains(Names::HIDDEN) && index.dom.tag(node).is_block())
        || (names.contains(Names::CONTROLS) && !names.contains(Names::BODY) && index.plain_size(node) <= SENTENCE)
}

#[derive(Default)]
struct Tally {
    score: f32,
    size: u32,
    posts: usize,
    elements: usize,
    /// The latest post that had the template, and where that element ended.
    latest: Option<(usize, NodeId)>,
    /// How early the template first appears. Of two that hold the same text, the later one is inside the other.
    order: usize,
    names: Names,
}

/// The body of each post. `bylines` has the nodes of each post's author and date.
pub(super) fn choose(
    index: &Index,
    regions: &[Region],
    bylines: &[[Option<NodeId>; 2]],
    repeats: &Repeats,
) -> Vec<Body> {
    let posts: Vec<Weighed> =
        regions.iter().zip(bylines).map(|(region, &byline)| Weighed::new(index, region, byline, repeats)).collect();
    let wrappers: Vec<Vec<(usize, u64)>> = posts.iter().map(|post| post.wrappers().collect()).collect();
    let mut tallies: HashMap<u64, Tally> = HashMap::default();
    for (number, post) in posts.iter().enumerate() {
        for &(position, template) in &wrappers[number] {
            let (node, order) = (post.region.nodes[position], tallies.len());
            let tally = tallies.entry(template).or_insert(Tally { order, ..Tally::default() });
            let (is_same_post, end) = tally.latest.map_or((false, 0), |(latest, end)| (latest == number, end));
            if is_same_post && node < end {
                continue;
            }
            let names = index.names[node];
            let weight = match () {
                _ if names.contains(Names::DECLARED_BODY) => 1.8,
                _ if names.intersects(Names::USER | Names::RANK | Names::AUTHOR) && !names.contains(Names::BODY) => 0.5,
                _ if names.contains(Names::BODY) => 1.15,
                _ => 1.0,
            };
            tally.score += weight * (post.size(position) as f32).sqrt();
            tally.size += post.size(position);
            tally.posts += usize::from(!is_same_post);
            tally.elements += 1;
            tally.names |= names;
            tally.latest = Some((number, index.dom.end(node)));
        }
    }
    let total: u32 = posts.iter().filter_map(|post| post.before.last()).sum();
    let fits = |tally: &Tally| {
        3 * tally.posts >= posts.len()
            && 2 * tally.elements <= 3 * tally.posts
            && (tally.names.contains(Names::DECLARED_BODY)
                || tally.size * if tally.names.contains(Names::BODY) { 5 } else { 2 } >= total)
    };
    let best = tallies.iter().filter(|(_, tally)| fits(tally));
    let best = best.max_by(|(_, a), (_, b)| a.score.total_cmp(&b.score).then(a.order.cmp(&b.order)));
    let chosen = best.map(|(&template, _)| template);
    let body = |(post, wrappers): (&Weighed, &Vec<(usize, u64)>)| {
        let matching = wrappers.iter().rev().filter(|&&(_, template)| Some(template) == chosen);
        let wrapper = matching.map(|&(position, _)| position).max_by_key(|&position| post.size(position));
        let body = post.body(wrapper);
        // An event in a timeline ("alice added a label") has a byline like a post's, but no wrapper and little text.
        if chosen.is_some() && wrapper.is_none() && body.size < SENTENCE { Body::default() } else { body }
    };
    posts.iter().zip(&wrappers).map(body).collect()
}

/// The quotations in a post that its forum does not mark up as a `blockquote`.
pub(crate) fn unmarked_quotes(index: &Index, part: NodeId) -> Vec<NodeId> {
    const LABELS: [&str; 6] = ["Quote:", "Zitat:", "Citation :", "Cita:", "Цитата:", "引用:"];
    let (dom, mut quotes, mut node) = (index.dom, Vec::new(), part + 1);
    while node < dom.end(part) {
        let has_label = || {
            let first = index.texts_in(dom.subtree(node)).first().map(|&text| dom.text(text).trim());
            index.size(node) > 12
                && index.size(node) < index.size(part)
                && first.is_some_and(|text| LABELS.contains(&text))
        };
        let is_box =
            matches!(dom.tag(node), Tag::Div | Tag::Aside) && (index.is(node, Context::IN_QUOTE) || has_label());
        if is_box && index.size(node) > 0 && dom.subtree(node).all(|inner| dom.tag(inner) != Tag::Blockquote) {
            quotes.push(node);
        }
        node = if is_box || dom.tag(node) == Tag::Blockquote { dom.end(node) } else { node + 1 };
    }
    quotes
}
