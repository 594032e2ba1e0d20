//! Works out which post each post answers: from a label that names its author, from nesting, or from indentation.

use foldhash::HashSet;

use super::index::Index;
use super::labels;
use super::names::Names;
use super::post::Post;
use crate::html::dom::{NodeId, Tag};

#[rustfmt::skip]
const BEFORE_NAME: [&str; 12] = [
    "in reply to", "reply to", "replying to", "replied to", "in response to", "回复", "回覆", "返信先", "antwort auf", "en réponse à",
    "en respuesta a", "в ответ",
];

/// Sets `reply_to` in posts that are in page order. `around` has each post's nodes that its author did not write.
pub(super) fn link(index: &Index, posts: &mut [Post], around: &[Vec<NodeId>]) {
    let parents = parents(index, posts, around);
    let mut earlier: HashSet<String> = HashSet::default();
    for number in 0..posts.len() {
        let own = posts[number].byline.author.clone();
        let named = around[number].iter().find_map(|&node| {
            let name = index.dom.text(node).trim().trim_start_matches('@');
            (earlier.contains(name) && own.as_deref() != Some(name) && is_reply_label(index, node))
                .then(|| name.to_owned())
        });
        posts[number].byline.reply_to = named.or_else(|| posts[parents[number]?].byline.author.clone());
        earlier.extend(own);
    }
}

fn is_reply_label(index: &Index, name: NodeId) -> bool {
    let before = index.texts_before(name).next().map(|text| labels::normalize(index.dom.text(text)));
    index.names_around(name, 60).contains(Names::REPLY_TO)
        || before.is_some_and(|label| BEFORE_NAME.iter().any(|phrase| label.ends_with(phrase)))
}

fn parents(index: &Index, posts: &[Post], around: &[Vec<NodeId>]) -> Vec<Option<usize>> {
    let dom = index.dom;
    let levels: Vec<(usize, u32)> = posts
        .iter()
        .zip(around)
        .map(|(post, around)| (dom.ancestors(post.range.start).count(), indent(index, post.range.start, around)))
        .collect();
    // A list of replies is inside the post, or beside it in a wrapper that holds no earlier post.
    let is_reply = |post: usize, parent: usize| {
        let (node, outer) = (posts[post].range.start, posts[parent].range.start);
        let wrapper = index.common_ancestor(outer, node);
        let is_deeper = levels[post].0 > levels[parent].0;
        let is_own_wrapper = match parent.checked_sub(1) {
            Some(earlier) => !index.holds(wrapper, posts[earlier].range.start) || dom.parent(outer) == wrapper,
            None => {
                dom.tag(wrapper) == Tag::Li || posts.last().is_some_and(|last| !index.holds(wrapper, last.range.start))
            }
        };
        index.holds(outer, node)
            || (is_deeper && is_own_wrapper && dom.tag(node) == dom.tag(outer))
            || (levels[post].0 == levels[parent].0 && levels[post].1 > levels[parent].1)
    };
    let mut open: Vec<usize> = Vec::new();
    let parent = |post: usize| {
        while open.pop_if(|&mut parent| !is_reply(post, parent)).is_some() {}
        let parent = open.last().copied();
        open.push(post);
        parent
    };
    (0..posts.len()).map(parent).collect()
}

/// How far a post in a flat list is indented, in any unit.
fn indent(index: &Index, post: NodeId, around: &[NodeId]) -> u32 {
    let dom = index.dom;
    let number = |text: &str| labels::numbers(text).next().and_then(|(number, _)| u32::try_from(number).ok());
    let declared = around.iter().take(8).find_map(|&node| {
        ["indent", "depth", "data-depth", "data-indent"].iter().find_map(|name| number(dom.attr(node, name)?))
    });
    let by_class = || {
        dom.classes(post)
            .find_map(|class| ["depth", "indent", "level"].iter().find_map(|name| number(class.strip_prefix(name)?)))
    };
    let by_style = || number(dom.attr(post, "style")?.split_once("margin-left")?.1.split(';').next()?);
    declared.or_else(by_class).or_else(by_style).unwrap_or(0)
}
