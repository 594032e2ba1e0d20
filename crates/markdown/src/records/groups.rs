//! Finds groups of elements that share a template and that each hold one post.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::authors::{self, Author};
use super::bodies::{self, Body};
use super::index::{Context, Index, SHORT};
use super::names::{self, Names};
use super::post::{Byline, Post};
use super::region::{self, Region, Repeats};
use super::{details, replies};
use crate::html::dom::{NodeId, Tag};
use crate::text::mix;

/// Only this many of the most promising groups are read in full.
const MAX_CANDIDATES: usize = 10;
/// A page has posts of at most this many templates, such as answers and the comments on them.
const MAX_GROUPS: usize = 2;

/// Posts that share a template.
pub(super) struct Group {
    pub(super) posts: Vec<Post>,
    /// The names of the posts' elements and of the lists around them.
    pub(super) names: Names,
    /// The letters that the authors wrote.
    pub(super) size: u32,
    /// The markup says that the names are users' names. Otherwise they could be the titles of dated entries.
    pub(super) is_marked: bool,
    pub(super) first_date: Option<NodeId>,
    pub(super) author_template: u64,
}

/// A group that has been read far enough to be compared with others.
struct Trial<'a> {
    regions: Vec<Region>,
    authors: Vec<Option<Author<'a>>>,
    dates: Vec<Option<NodeId>>,
    bodies: Vec<Body>,
    repeats: Repeats,
    names: Names,
    is_marked: bool,
    score: f32,
}

/// The page's groups of posts, best first. Less evidence is needed on a page that is known to be a thread.
pub(super) fn find(index: &Index, is_thread: bool) -> Vec<Group> {
    let mut candidates = candidates(index, is_thread);
    let mut groups: Vec<Group> = Vec::new();
    let mut taken = Taken::default();
    while groups.len() < MAX_GROUPS {
        let mut best: Option<Trial> = None;
        for members in candidates.iter().filter(|members| taken.allows(index, members)).take(MAX_CANDIDATES) {
            let own = members.iter().map(|&node| index.dom.subtree(node)).collect();
            let trials = [Some(own), with_following_rows(index, members)].into_iter().flatten();
            for trial in trials.filter_map(|ranges| read(index, ranges, &taken, is_thread)) {
                // Of two groups with the same posts, the outer one also has their votes and marks.
                let is_better = |best: &Trial| {
                    let is_outer = trial.regions[0].range.start < best.regions[0].range.start;
                    trial.score > best.score * if is_outer { 0.999 } else { 1.001 }
                };
                if best.as_ref().is_none_or(is_better) {
                    best = Some(trial);
                }
            }
        }
        let Some(best) = best else { break };
        taken.add(index, &best);
        groups.push(finish(index, best));
        candidates.retain(|members| names_of(index, members[0]).intersects(Names::ANY_POST));
    }
    groups
}

/// What the groups that were already chosen have claimed.
#[derive(Default)]
struct Taken {
    posts: HashSet<NodeId>,
    /// The hashes of their texts. A second group may be previews of the same posts.
    texts: HashSet<u64>,
    /// In order.
    authors: Vec<NodeId>,
    /// In order.
    parts: Vec<Range<NodeId>>,
    /// In order.
    ranges: Vec<Range<NodeId>>,
}

impl Taken {
    fn add(&mut self, index: &Index, trial: &Trial) {
        self.posts.extend(trial.regions.iter().map(|region| region.range.start));
        self.ranges.extend(trial.regions.iter().map(|region| region.range.clone()));
        self.authors.extend(trial.authors.iter().flatten().map(|author| author.node));
        self.parts.extend(trial.bodies.iter().flat_map(|body| &body.parts).map(|&part| index.dom.subtree(part)));
        self.texts.extend(
            self.parts.iter().flat_map(|part| index.texts_in(part.clone())).map(|&text| region::key(index, text)),
        );
        self.authors.sort_unstable();
        self.parts.sort_unstable_by_key(|part| part.start);
    }

    /// A second group needs clearly marked text that the first does not have.
    fn allows_body(&self, index: &Index, body: &Body) -> bool {
        let is_free = |wrapper: NodeId| {
            let next = self.parts.get(self.parts.partition_point(|part| part.start < wrapper));
            let longest = index.texts_in(index.dom.subtree(wrapper)).iter().max_by_key(|&&text| index.size(text));
            longest.is_some_and(|&text| !self.texts.contains(&region::key(index, text)))
                && !is_inside(&self.parts, wrapper)
                && next.is_none_or(|part| !index.holds(wrapper, part.start))
        };
        self.posts.is_empty()
            || body.wrapper.is_some_and(|wrapper| index.is_named(wrapper, Names::BODY) && is_free(wrapper))
    }

    fn allows(&self, index: &Index, members: &[NodeId]) -> bool {
        let is_free = |&&node: &&NodeId| {
            let next_author = self.authors.get(self.authors.partition_point(|&author| author < node));
            let is_comment = index.is_named(node, Names::COMMENT | Names::POST)
                && index.context[node].contains(Context::HAS_DATE | Context::HAS_AUTHOR)
                && next_author.is_none_or(|&author| !index.holds(node, author));
            !is_inside(&self.parts, node) && (is_comment || !is_inside(&self.ranges, node))
        };
        2 * members.iter().filter(is_free).count() > members.len()
    }
}

fn is_inside(ranges: &[Range<NodeId>], node: NodeId) -> bool {
    ranges[..ranges.partition_point(|range| range.start <= node)].last().is_some_and(|range| range.contains(&node))
}

/// Lists of elements that share a class, an id pattern or a parent, and have a date or an author. Most promising first.
fn candidates(index: &Index, is_thread: bool) -> Vec<Vec<NodeId>> {
    let dom = index.dom;
    let mut by_template: HashMap<u64, Vec<NodeId>> = HashMap::default();
    let mut node = 1;
    while node < dom.len() {
        let excluded = Context::IN_SIDE | Context::IN_NAVIGATION | Context::IN_QUOTE | Context::IN_LINK;
        if !index.is(node, Context::HAS_DATE | Context::HAS_AUTHOR) || index.is(node, excluded) {
            node = dom.end(node);
            continue;
        }
        let tag = dom.tag(node);
        // An article has an author and a date too, and often the same tag as its comments.
        let is_article = !is_thread && index.headline.is_some_and(|headline| node <= headline);
        if (tag.is_block() || tag == Tag::Other) && !matches!(tag, Tag::Html | Tag::Body | Tag::Main) && !is_article {
            let id = dom.attr(node, "id").and_then(|id| Some(&id[..id.find(|c: char| c.is_ascii_digit())?]));
            let element = matches!(tag, Tag::Other | Tag::Article).then(|| dom.name(node));
            let named =
                dom.classes(node).take(6).chain(id).chain(element).map(|name| names::template_of(dom, node, name));
            for template in named.chain([mix(dom.parent(node) as u64, tag as u64)]) {
                let members = by_template.entry(template).or_default();
                if members.last() != Some(&node) {
                    members.push(node);
                }
            }
        }
        node += 1;
    }
    let groups =
        by_template.into_values().map(|members| if is_thread { members } else { without_article(index, &members) });
    let mut groups: Vec<Vec<NodeId>> = groups.filter(|members| is_plausible(index, members, is_thread)).collect();
    groups.sort_unstable();
    groups.dedup();
    groups.retain(|members| !are_teasers(index, members));
    groups.sort_by_cached_key(|members| std::cmp::Reverse(promise(index, members) as u32));
    groups
}

/// An article that holds its comments may share a utility class with them. The last member always stays.
fn without_article(index: &Index, members: &[NodeId]) -> Vec<NodeId> {
    let is_article = |outer: NodeId, inner: NodeId| {
        index.holds(outer, inner)
            && names::template(index.dom, outer) != names::template(index.dom, inner)
            && names_of(index, inner).contains(Names::COMMENT)
            && !names_of(index, outer).contains(Names::COMMENT)
    };
    let kept = members.windows(2).filter(|pair| !is_article(pair[0], pair[1])).map(|pair| pair[0]);
    kept.chain(members.last().copied()).collect()
}

fn is_plausible(index: &Index, members: &[NodeId], is_thread: bool) -> bool {
    let (first, last) = (members[0], members[members.len() - 1]);
    let names = names_of(index, first);
    let is_comment = names.intersects(Names::COMMENT | Names::REVIEW);
    let dated = members.iter().filter(|&&node| index.is(node, Context::HAS_DATE)).count();
    if index.holds(first, last) {
        // One post with its replies, or a single comment.
        return index.is_named(first, Names::COMMENT | Names::REVIEW) && dated > 0 && !index.holds_headline(first);
    }
    (is_comment || !index.is(first, Context::IN_ASIDE))
        && (is_thread || 2 * dated > members.len() || names.intersects(Names::ANY_POST))
}

/// What a post of this size adds to its group's score. Many short posts count for more than a few long ones, which
/// may be the wrappers of several.
fn worth(size: u32) -> f32 {
    3.0 + (size as f32).powf(0.4)
}

/// An estimate of the score that reading the group would give.
fn promise(index: &Index, members: &[NodeId]) -> f32 {
    let of_member = |(number, &node): (usize, &NodeId)| {
        let end = members.get(number + 1).map_or(usize::MAX, |&next| next).min(index.dom.end(node));
        let is_complete = index.context[node].contains(Context::HAS_DATE | Context::HAS_AUTHOR);
        let weight =
            if is_complete { 2.0 } else { 1.0 } * if index.is_named(node, Names::ANY_POST) { 1.5 } else { 1.0 };
        let size = index.plain_size_of(node..end).min(2000);
        weight * if size < 30 { 1.0 } else { worth(size) }
    };
    members.iter().enumerate().map(of_member).sum()
}

/// The names of an element, and whether it is in a list of comments or reviews.
fn names_of(index: &Index, node: NodeId) -> Names {
    let lists = index.dom.ancestors(node).take(6).take_while(|&outer| !index.holds_headline(outer));
    index.names[node] | (lists.map(|outer| index.names[outer]).collect::<Names>() & (Names::COMMENT | Names::REVIEW))
}

/// Whether the elements announce other pages, each under a linked title. They have authors and dates too.
fn are_teasers(index: &Index, members: &[NodeId]) -> bool {
    let dom = index.dom;
    let sample = &members[..members.len().min(12)];
    let title_link = |&member: &NodeId| {
        let nodes = dom.subtree(member).take(150).take_while(|&node| index.plain_size_of(member..node) < SHORT);
        nodes.filter(|&node| dom.tag(node) == Tag::A && index.size(node) >= 6).find(|&link| {
            let is_heading =
                |node: NodeId| dom.tag(node).heading_level().is_some() || index.is_named(node, Names::TITLE);
            let is_title = dom.ancestors(link).take(2).chain(dom.subtree(link).take(4)).any(is_heading)
                || (index.size(link) >= 20 && index.plain_size(dom.parent(link)) == 0);
            is_title
                && !index.is(link, Context::HAS_AUTHOR | Context::HAS_DATE | Context::IN_QUOTE)
                && !index.names_around(link, 60).intersects(Names::AUTHOR | Names::USER | Names::RANK)
                && dom.attr(link, "href").is_some_and(|href| !href.contains('#') && !href.starts_with("javascript"))
        })
    };
    let titles: HashSet<String> =
        sample.iter().filter_map(title_link).map(|link| index.page.text_of(link, 60)).collect();
    // A customer's review may link to a page of its own.
    let is_review = |&member: &NodeId| {
        index.is_named(member, Names::REVIEW)
            && dom.subtree(member).take(60).any(|node| index.is_named(node, Names::RATING))
    };
    5 * titles.len() >= 3 * sample.len() && !sample.iter().all(is_review)
}

/// Where the members are only the headers of their posts, each post extends over the siblings after its header.
fn with_following_rows(index: &Index, members: &[NodeId]) -> Option<Vec<Range<NodeId>>> {
    let dom = index.dom;
    let are_headers = members.len() >= 2
        && members.iter().all(|&node| dom.parent(node) == dom.parent(members[0]) && index.size(node) <= 2 * SHORT)
        && members.windows(2).all(|pair| index.plain_size_of(dom.end(pair[0])..pair[1]) > 0);
    // Members that have their own text are whole posts. Another like them, between them, is a post without a byline.
    let has_text = |&member: &NodeId| {
        dom.subtree(member).any(|node| {
            index.is_named(node, Names::BODY)
                && !index.is(node, Context::HAS_DATE | Context::HAS_AUTHOR)
                && index.plain_size(node) >= 20
        })
    };
    let precedes_peer = |pair: &[NodeId]| {
        dom.next_element(pair[0]).is_some_and(|next| {
            next < pair[1] && !dom.class(next).is_empty() && names::template(dom, next) == names::template(dom, pair[0])
        })
    };
    if !are_headers || (members.windows(2).any(precedes_peer) && members.iter().all(has_text)) {
        return None;
    }
    let following = |node: NodeId| std::iter::successors(dom.next_element(node), |&node| dom.next_element(node));
    let rows = members.windows(2).flat_map(|pair| following(pair[0]).take_while(|&row| row < pair[1]));
    let templates: HashSet<u64> = rows.map(|row| names::template(dom, row)).collect();
    let last = members[members.len() - 1];
    let last_row = following(last).take_while(|&row| templates.contains(&names::template(dom, row))).last();
    let ends = members[1..].iter().copied().chain([dom.end(last_row.unwrap_or(last))]);
    Some(members.iter().zip(ends).map(|(&start, end)| start..end).collect())
}

/// Whether an element in a post is a comment on it, with an author, a date and a text of its own.
fn is_comment_on_post(index: &Index, node: NodeId, follows_text: bool) -> bool {
    let has_text = || {
        index.dom.subtree(node).take(200).any(|inner| {
            index.is_named(inner, Names::BODY) && !index.is(inner, Context::HAS_DATE) && index.size(inner) > 0
        })
    };
    index.is_named(node, Names::COMMENT)
        && index.is(node, Context::HAS_DATE)
        && ((index.dom.tag(node) == Tag::Li && index.is(node, Context::HAS_AUTHOR)) || (follows_text && has_text()))
}

fn read<'a>(index: &Index<'a>, ranges: Vec<Range<NodeId>>, taken: &Taken, is_thread: bool) -> Option<Trial<'a>> {
    let starts: HashSet<NodeId> = ranges.iter().map(|range| range.start).collect();
    let region = |range: Range<NodeId>| {
        let mut has_text = false;
        Region::new(index, range, |node| {
            if !index.is(node, Context::HAS_DATE | Context::HAS_AUTHOR) {
                has_text |= index.is_named(node, Names::BODY) && index.plain_size(node) >= 20;
                return false;
            }
            starts.contains(&node) || taken.posts.contains(&node) || is_comment_on_post(index, node, has_text)
        })
    };
    let regions: Vec<Region> =
        ranges.into_iter().filter(|range| !taken.posts.contains(&range.start)).map(region).collect();
    let repeats = Repeats::count(index, &regions);
    let authors = authors::choose(index, &regions, &repeats);
    let signed = authors.iter().flatten().count();
    if signed == 0 || 2 * signed < regions.len() {
        return None;
    }
    let mut dates: Vec<Option<NodeId>> = regions.iter().map(|region| details::date_node(index, region)).collect();
    if 2 * dates.iter().flatten().count() < signed {
        dates.fill(None);
    }
    let bylines: Vec<_> =
        authors.iter().zip(&dates).map(|(author, &date)| [author.map(|author| author.node), date]).collect();
    let mut bodies = bodies::choose(index, &regions, &bylines, &repeats);
    for body in bodies.iter_mut().filter(|body| !taken.allows_body(index, body)) {
        *body = Body::default();
    }
    let has_wrappers = bodies.iter().any(|body| body.wrapper.is_some());
    if !is_thread {
        let is_comment = |region: &Region| {
            let own = if has_wrappers { index.names[region.range.start] } else { names_of(index, region.range.start) };
            own.intersects(Names::COMMENT | Names::REVIEW) || region.range.end > index.dom.end(region.range.start)
        };
        for (body, _) in
            bodies.iter_mut().zip(&regions).filter(|(body, region)| body.wrapper.is_none() && !is_comment(region))
        {
            *body = Body::default();
        }
    }

    let names = names_of(index, regions[0].range.start);
    let (mut score, mut posts, mut size, mut marked) = (0.0, 0, 0, 0);
    for ((author, date), body) in authors.iter().zip(&dates).zip(&bodies) {
        if let Some(author) = author.filter(|_| !body.parts.is_empty()) {
            let is_marked = author.score >= authors::MARKED_SCORE;
            let of_wrapper = match body.wrapper {
                Some(wrapper) if index.is_named(wrapper, Names::BODY) => 1.0,
                Some(_) => 0.95,
                None if has_wrappers => 0.0,
                None => 0.7,
            };
            let of_byline = if date.is_some() { 1.0 } else { 0.7 } * (0.44 + 0.07 * author.score.min(8.0));
            score += of_wrapper * of_byline * worth(body.size);
            (posts, size, marked) = (posts + 1, size + body.size, marked + usize::from(is_marked));
        }
    }
    let is_dated = dates.iter().any(Option::is_some);
    score *= 0.7 + 0.3 * posts as f32 / regions.len() as f32;
    let is_named = is_thread || names.intersects(Names::ANY_POST);
    let is_marked = 2 * marked >= posts;
    let has_evidence = if is_dated { posts >= 2 || (is_named && marked > 0) } else { is_named && marked >= 2 };
    let has_evidence = has_evidence
        && ((is_thread && names.intersects(Names::ANY_POST))
            || names.contains(Names::COMMENT)
            || have_one_template(&authors));
    // One element around the first group is its list, whatever else it holds.
    let has_evidence = has_evidence
        && (posts >= 2
            || regions.iter().all(|region| region.nested.len() < taken.posts.len())
            || taken.posts.is_empty());
    let has_text =
        (is_thread && is_marked && is_dated && has_wrappers) || size as usize >= posts * if is_named { 8 } else { 20 };
    (has_evidence && has_text).then_some(Trial { regions, authors, dates, bodies, repeats, names, is_marked, score })
}

/// Whether most names stand in the same place. The boxes around an article may each have a name, in different places.
fn have_one_template(authors: &[Option<Author>]) -> bool {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    authors.iter().flatten().for_each(|author| *counts.entry(author.template).or_default() += 1);
    // Names with a link and names without one differ.
    let all: usize = counts.values().sum();
    all == 1 || counts.values().any(|&count| count >= 2 && 3 * count >= all)
}

fn finish(index: &Index, trial: Trial) -> Group {
    let Trial { regions, authors, dates, bodies, repeats, names, is_marked, .. } = trial;
    let size = bodies.iter().map(|body| body.size).sum();
    let (mut posts, mut surroundings) = (Vec::new(), Vec::new());
    for (number, body) in bodies.into_iter().enumerate() {
        let (region, author, date) = (&regions[number], authors[number], dates[number]);
        if body.parts.is_empty() || (author.is_none() && (date.is_none() || body.wrapper.is_none())) {
            continue;
        }
        let around = surrounding_nodes(index, region, &body.parts, author.map(|author| author.node));
        // A wrapper that holds only this post may carry its score and its marks.
        let neighbours = [number.checked_sub(1), Some(number + 1)].map(|other| regions.get(other?));
        let is_own = |&outer: &NodeId| {
            regions.len() > 1 && neighbours.iter().flatten().all(|other| !index.holds(outer, other.range.start))
        };
        let start = region.range.start;
        let frames: Vec<NodeId> =
            [start].into_iter().chain(index.dom.ancestors(start).take(2).take_while(is_own)).collect();
        let byline = Byline {
            author: author.map(|author| author.name()),
            date: date.and_then(|node| details::date(index, node)),
            score: details::score(index, &frames, &around),
            marks: details::marks(index, &frames, &around, author.map(|author| author.node), &repeats),
            reply_to: None,
        };
        posts.push(Post {
            range: region.range.clone(),
            byline,
            parts: body.parts,
            wrapper: body.wrapper,
            dropped: body.dropped,
        });
        surroundings.push(around);
    }
    replies::link(index, &mut posts, &surroundings);
    let unsigned: Vec<Post> = posts.windows(2).flat_map(|pair| unsigned_between(index, &pair[0], &pair[1])).collect();
    posts.extend(unsigned);
    posts.sort_by_key(|post| post.range.start);
    let author_template = authors.iter().flatten().next().map_or(0, |author| author.template);
    Group { posts, names, size, is_marked, first_date: dates.into_iter().flatten().next(), author_template }
}

/// The posts between two others that have the same template, but neither a name nor a date that we recognise.
fn unsigned_between(index: &Index, before: &Post, after: &Post) -> Vec<Post> {
    let (dom, start) = (index.dom, before.range.start);
    let Some(model) = before.wrapper.filter(|_| before.range.end == dom.end(start)) else { return Vec::new() };
    let is_like = |node: NodeId, other: NodeId| names::template(dom, node) == names::template(dom, other);
    let siblings = std::iter::successors(dom.next_element(start), |&node| dom.next_element(node));
    let unsigned = siblings.take_while(|&node| node < after.range.start).filter(|&node| {
        !dom.class(node).is_empty()
            && is_like(node, start)
            && !index.is(node, Context::HAS_DATE | Context::HAS_AUTHOR | Context::IN_SIDE)
    });
    let to_post = |node: NodeId| {
        let wrappers = dom.subtree(node).filter(|&inner| is_like(inner, model) && index.plain_size(inner) > 0);
        let wrapper = wrappers.max_by_key(|&inner| index.plain_size(inner))?;
        Some(Post { range: dom.subtree(node), parts: vec![wrapper], wrapper: Some(wrapper), ..Post::default() })
    };
    unsigned.filter_map(to_post).collect()
}

/// The nodes of a post that the site wrote. The author's text and name must never count as a score or a mark.
pub(super) fn surrounding_nodes(
    index: &Index,
    region: &Region,
    parts: &[NodeId],
    author: Option<NodeId>,
) -> Vec<NodeId> {
    let is_in_part = |node: NodeId| {
        parts[..parts.partition_point(|&part| part <= node)].last().is_some_and(|&part| {
            // A review's title often holds its stars.
            index.holds(part, node)
                && !(index.is_named(node, Names::RATING)
                    && (index.dom.tag(part).heading_level().is_some() || index.dom.tag(part) == Tag::Header))
        })
    };
    let name = author.map(|author| index.dom.text(author).trim());
    region
        .nodes
        .iter()
        .copied()
        .filter(|&node| !is_in_part(node) && Some(index.dom.text(node).trim()) != name)
        .collect()
}
