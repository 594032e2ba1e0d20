//! Finds a thread's opening post where it has a template of its own, and the state of an issue.

use super::groups::surrounding_nodes;
use super::index::{Context, Index, SHORT};
use super::names::{self, Names};
use super::post::{Byline, Post};
use super::region::Region;
use super::{authors, bodies};
use super::{details, labels};
use crate::html::dom::{NodeId, Tag};

/// A byline stands at most this many texts before the headline.
const TEXTS_BEFORE_HEADLINE: usize = 6;

pub(super) struct Opening {
    pub(super) post: Post,
    pub(super) author_template: u64,
    pub(super) date: Option<NodeId>,
    /// The lines that show the byline, which the heading replaces.
    pub(super) byline_nodes: Vec<NodeId>,
}

/// The post between the headline and `end`, which is where the replies start.
/// `is_marked` tells whether the site's markup marks the names of users.
pub(super) fn find(index: &Index, end: NodeId, is_marked: bool) -> Option<Opening> {
    let dom = index.dom;
    let headline = index.headline.filter(|&headline| headline < end)?;
    let start =
        index.texts_before(headline).take(TEXTS_BEFORE_HEADLINE).last().map_or(headline, |text| dom.parent(text));
    let outer = between(index, headline, [dom.end(headline), start], end, is_marked)?;
    // A forum inside a blog's page stands under the byline of that page, and has bylines of its own.
    let inner = match outer.post.parts[..] {
        [part]
            if index.context[part].contains(Context::HAS_DATE | Context::HAS_AUTHOR)
                || (index.is(part, Context::HAS_AUTHOR)
                    && dom.subtree(part).any(|node| index.is_named(node, Names::SCORE))) =>
        {
            between(index, headline, [part + 1, end], dom.end(part), true)
        }
        _ => None,
    };
    let has_named_text = |inner: &Opening| inner.post.parts.iter().any(|&part| index.is_named(part, Names::BODY));
    let precedes_text =
        |inner: &Opening| index.plain_size_of(outer.post.range.start..inner.post.range.start) < 2 * SHORT;
    match inner.filter(has_named_text).filter(precedes_text) {
        Some(inner) => Some(Opening { byline_nodes: [outer.byline_nodes, inner.byline_nodes].concat(), ..inner }),
        None => Some(outer),
    }
}

/// The post whose byline is the first after one of the `starts`.
fn between(index: &Index, headline: NodeId, starts: [NodeId; 2], end: NodeId, is_marked: bool) -> Option<Opening> {
    let dom = index.dom;
    let is_outside = |node: NodeId| {
        node == headline
            || (index.is(node, Context::IN_SIDE | Context::IN_ASIDE) || dom.tag(node) == Tag::Nav)
            || (index.is_named(node, Names::NOTICE) && !index.holds_headline(node))
    };
    let (region, author) = starts.into_iter().filter(|&start| start < end).find_map(|start| {
        let region = Region::new(index, start..end, is_outside);
        authors::first(index, &region, is_marked).map(|author| (region, author))
    })?;
    let date = details::date_node(index, &region);

    let byline = [Some(author.node), date];
    let is_clear = |node: NodeId| {
        dom.end(node) <= end && node > headline && byline.iter().flatten().all(|&inner| !index.holds(node, inner))
    };
    let is_prose = |&text: &NodeId| {
        text > headline
            && index.plain_size(text) >= 12
            && !index.is(text, Context::IN_NAVIGATION | Context::IS_DATE)
            && is_clear(index.block_of(text))
    };
    let wrapper_of = |text: NodeId| {
        let around = || dom.ancestors(text).take_while(|&outer| is_clear(outer));
        let named = |names| around().filter(move |&outer| index.is_named(outer, names));
        let marked = named(Names::DECLARED_BODY).next().or_else(|| {
            let outermost = named(Names::BODY).last()?;
            named(Names::BODY).find(|&inner| 20 * index.plain_size(inner) >= 17 * index.plain_size(outermost))
        });
        // Without a name, the text must share an element with the byline, or it could be any notice above the replies.
        marked.or_else(|| {
            around()
                .last()
                .filter(|_| index.size(text) >= 30 && dom.end(index.common_ancestor(text, author.node)) <= end)
        })
    };
    let texts = region.texts(index).filter(is_prose);
    let wrapper =
        texts.filter_map(|text| Some((index.plain_size(text), wrapper_of(text)?))).max().map(|(_, wrapper)| wrapper);
    let parts = wrapper.map_or(Vec::new(), |wrapper| with_sibling_paragraphs(index, wrapper, is_clear));

    if parts.is_empty() && author.node < headline && date.is_none_or(|date| date > headline) {
        return None;
    }
    let around = surrounding_nodes(index, &region, &parts, Some(author.node));
    let frames: Vec<NodeId> = dom.ancestors(author.node).take_while(|&outer| dom.end(outer) <= end).collect();
    let line = |node: NodeId| {
        Some(index.block_of(node)).filter(|&line| index.size(line) <= SHORT && !index.holds_headline(line))
    };
    let range = match parts[..] {
        [] => dom.subtree(dom.parent(author.node)),
        [first, ..] => first..dom.end(parts[parts.len() - 1]),
    };
    let dropped = parts
        .iter()
        .flat_map(|&part| part + 1..dom.end(part))
        .filter(|&node| bodies::is_removable(index, node) && 2 * index.size(node) < index.size_of(range.clone()))
        .collect();
    let byline_nodes = byline.into_iter().flatten().filter_map(line).collect();
    let byline = Byline {
        author: Some(author.name()),
        date: date.and_then(|node| details::date(index, node)),
        score: details::score(index, &frames, &around),
        ..Byline::default()
    };
    Some(Opening {
        post: Post { range, byline, parts, dropped, wrapper: None },
        author_template: author.template,
        date,
        byline_nodes,
    })
}

/// The only post of a thread that has no replies. In a list of threads, the first entry has others like it.
pub(super) fn find_alone(index: &Index) -> Option<Opening> {
    let dom = index.dom;
    let opening = find(index, dom.len(), true)?;
    let &first = opening.post.parts.first()?;
    let has_peer = |outer: NodeId| {
        dom.next_element(outer).is_some_and(|next| {
            names::template(dom, next) == names::template(dom, outer) && index.is(next, Context::HAS_AUTHOR)
        })
    };
    let mut around = dom.ancestors(first).take_while(|&outer| !index.holds_headline(outer));
    (!around.any(has_peer)).then_some(opening)
}

/// A text that has no wrapper is a run of paragraphs, lists and code.
fn with_sibling_paragraphs(index: &Index, node: NodeId, is_clear: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
    let dom = index.dom;
    let is_paragraph = |&node: &NodeId| {
        matches!(dom.tag(node), Tag::P | Tag::Pre | Tag::Ul | Tag::Ol | Tag::Blockquote) && dom.class(node).is_empty()
    };
    if !is_paragraph(&node) {
        return vec![node];
    }
    dom.child_elements(dom.parent(node)).filter(is_paragraph).filter(|&sibling| is_clear(sibling)).collect()
}

/// The badge near the headline that says whether an issue or a pull request is open.
pub(super) fn state(index: &Index, first_post: NodeId) -> Option<NodeId> {
    #[rustfmt::skip]
    const STATES: [&str; 28] = [
        "open", "closed", "merged", "draft", "reopened", "resolved", "solved", "unsolved", "answered", "fixed", "closed as not planned",
        "closed as duplicate", "开启中", "已关闭", "已合并", "已解决", "オープン", "クローズ", "マージ済み", "offen", "geschlossen", "ouvert", "fermé",
        "abierto", "cerrado", "открыто", "закрыто", "слито",
    ];
    let headline = index.headline?;
    let before = index.texts_before(headline).take(3);
    index.texts_in(headline..first_post).iter().copied().take(12).chain(before).find(|&text| {
        let names = index.names_around(text, 30);
        names.intersects(Names::STATE | Names::RANK)
            && !names.contains(Names::HIDDEN)
            && !index.is(text, Context::IN_CONTROL)
            && STATES.contains(&labels::normalize(index.dom.text(text)).as_str())
    })
}
