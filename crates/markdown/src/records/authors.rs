//! Finds the author's name in each post of a group.

use foldhash::HashMap;

use super::index::{Context, Index, SHORT};
use super::names::{self, Names};
use super::region::{Region, Repeats};
use super::{dates, labels};
use crate::html::dom::{NodeId, Tag};
use crate::text::{mix, squeeze};

const MAX_NAME_CHARS: usize = 48;
/// Below this score a text is not taken for a name.
const MIN_SCORE: f32 = 2.0;
/// From this score the markup itself says that the text is a user's name.
pub(super) const MARKED_SCORE: f32 = 4.0;

#[rustfmt::skip]
const BEFORE_NAME: [&str; 21] = [
    "posted by", "written by", "submitted by", "reviewed by", "answered by", "asked by", "comment by", "by", "author", "from",
    "von", "par", "por", "door", "автор", "от", "作者", "投稿者", "名前", "用户", "网友",
];
#[rustfmt::skip]
const AFTER_NAME: [&str; 17] = [
    " asked", " answered", " says", " said", " wrote", " writes", " commented", " replied", " sagt", " schrieb", " dit", " a écrit", " dice", " пишет",
    "说道", " 说", " より",
];
/// Labels of bylines and controls.
#[rustfmt::skip]
const NOT_NAMES: &[&str] = &[
    "mon", "tue", "wed", "thu", "fri", "sat", "sun", "username", "advertisement",
    "says", "said", "wrote", "on", "at", "in", "posted", "posted on", "posted at", "published", "submitted", "commented", "asked",
    "answered", "edited", "updated", "reply", "quote", "share", "report", "follow", "like", "permalink", "link", "profile",
    "view profile", "posts", "joined", "messages", "member", "op", "new", "online", "offline", "verified buyer", "verified purchase",
    "am", "le", "posté le", "el", "发表于", "发布于", "回复", "楼主", "只看该作者", "引用", "返信", "antworten", "ответить",
];
/// The name or the date after these words is not that of the post.
#[rustfmt::skip]
pub(super) const OTHER_EVENTS: [&str; 15] = [
    "edited", "modified", "last", "liked", "reacted", "thanked", "bearbeitet", "modifié", "editado", "изменено", "редактировалось",
    "编辑", "最后", "編集", "updated",
];

#[derive(Clone, Copy)]
pub(super) struct Author<'a> {
    pub(super) node: NodeId,
    name: &'a str,
    pub(super) score: f32,
    /// Equal for names that the same line of the site's template wrote.
    pub(super) template: u64,
}

impl Author<'_> {
    pub(super) fn name(&self) -> String {
        squeeze(self.name, 4 * MAX_NAME_CHARS)
    }
}

/// The author of each post. A name counts for more where the other posts have theirs in the same place.
pub(super) fn choose<'a>(index: &Index<'a>, regions: &[Region], repeats: &Repeats) -> Vec<Option<Author<'a>>> {
    let candidates: Vec<Vec<Author>> = regions.iter().map(|region| candidates(index, region, repeats)).collect();
    let mut votes: HashMap<u64, f32> = HashMap::default();
    for best in candidates.iter().filter_map(|candidates| first_best(candidates, |author| author.score)) {
        *votes.entry(best.template).or_default() += 3.0 / regions.len() as f32;
    }
    let with_votes = |author: &Author| author.score + votes.get(&author.template).unwrap_or(&0.0);
    // A name without markup of its own is only believed if another post has one in the same place.
    let is_credible = |author: &Author| {
        author.score >= MARKED_SCORE
            || regions.len() == 1
            || with_votes(author) - author.score > 3.1 / regions.len() as f32
    };
    candidates.iter().map(|candidates| first_best(candidates, with_votes).filter(is_credible)).collect()
}

/// The first name in a region that may name many users.
pub(super) fn first<'a>(index: &Index<'a>, region: &Region, must_be_marked: bool) -> Option<Author<'a>> {
    let min_score = if must_be_marked { MARKED_SCORE } else { MIN_SCORE };
    let marked: Vec<Author> =
        candidates(index, region, &Repeats::default()).into_iter().filter(|author| author.score >= min_score).collect();
    let first = marked.first()?.node;
    // A byline may have a rank or an avatar's label just before the name.
    let near = marked.partition_point(|author| index.texts_in(first..author.node).len() <= 3);
    first_best(&marked[..near], |author| author.score)
}

fn first_best<'a>(candidates: &[Author<'a>], score: impl Fn(&Author) -> f32) -> Option<Author<'a>> {
    candidates.iter().rev().max_by(|a, b| score(a).total_cmp(&score(b))).copied()
}

fn candidates<'a>(index: &Index<'a>, region: &Region, repeats: &Repeats) -> Vec<Author<'a>> {
    let dom = index.dom;
    let declared =
        ["data-author", "author", "data-username"].iter().find_map(|name| dom.attr(region.range.start, name));
    let mut found = Vec::new();
    let (mut previous, mut is_first) = ([None; 2], true);
    let is_date = |text: NodeId| index.is(text, Context::IS_DATE) || index.is(dom.parent(text), Context::IS_DATE);
    let mut texts = region.texts(index).peekable();
    while let Some(node) = texts.next() {
        let before = previous;
        previous = [Some(node), previous[0]];
        if index.size(node) > SHORT || index.is(node, Context::IN_QUOTE | Context::IN_CODE) {
            continue;
        }
        let Some((name, mut score)) = name_in(index, node) else { continue };
        let Some(markup) = markup_score(index, node, name, region.range.start) else { continue };
        score += markup + if declared == Some(name) { 6.0 } else { 0.0 };
        let follows_date = before[0].is_some_and(is_date);
        let after = texts.peek().map_or("", |&next| dom.text(next).trim_start());
        if markup > 0.0 && AFTER_NAME.iter().any(|verb| after.starts_with(verb.trim_start())) {
            score += 2.0;
        }
        let is_beside_date = follows_date || texts.peek().is_some_and(|&next| is_date(next));
        if score + f32::from(is_first || is_beside_date) <= 0.0 || is_label(name) {
            continue;
        }
        let of_place = f32::from(std::mem::take(&mut is_first)) + f32::from(is_beside_date);
        // The place alone must not make a name count as marked.
        score = if score < MARKED_SCORE { (score + of_place).min(MARKED_SCORE - 0.1) } else { score + of_place / 2.0 };
        let [nearest, further] =
            before.map(|text| text.map_or(String::new(), |text| labels::normalize(dom.text(text))));
        if BEFORE_NAME
            .iter()
            .any(|word| nearest.strip_suffix(word).is_some_and(|rest| !rest.ends_with(char::is_alphabetic)))
        {
            score += 3.0;
        }
        if labels::has_word(&nearest, &OTHER_EVENTS) || (follows_date && labels::has_word(&further, &OTHER_EVENTS)) {
            score -= 5.0;
        }
        if repeats.is_in_every_post(index, node) && (repeats.posts > 2 || score < MARKED_SCORE) {
            score -= 1.5;
        }
        if score >= MIN_SCORE {
            let parent = dom.parent(node);
            let template = mix(names::template(dom, parent), dom.tag(dom.parent(parent)) as u64);
            found.push(Author { node, name, score, template });
        }
    }
    found
}

fn is_label(name: &str) -> bool {
    let label = labels::normalize(name);
    NOT_NAMES.contains(&label.as_str()) || BEFORE_NAME.contains(&label.as_str())
}

/// The part of a text that could be a name, with a score for the words around it.
fn name_in<'a>(index: &Index<'a>, node: NodeId) -> Option<(&'a str, f32)> {
    let trim = |text: &'a str| {
        text.trim_matches(|c: char| {
            c.is_whitespace() || matches!(c, ':' | '：' | ',' | '|' | '·' | '•' | '»' | '—' | '–')
        })
    };
    let (mut name, mut score) = (index.dom.text(node).trim(), 0.0);
    if index.is(node, Context::IS_DATE) {
        let date = dates::find(name)?;
        let (before, after) = (trim(&name[..date.start]), trim(&name[date.end..]));
        name = if after.starts_with("by ") { after } else { before.trim_end_matches([' ', '-', '(']) };
        score += 1.0;
    }
    name = trim(name);
    let without_prefix = BEFORE_NAME.iter().find_map(|word| {
        let (start, rest) = name.split_at_checked(word.len())?;
        (start.eq_ignore_ascii_case(word) && rest.starts_with([' ', ':', '：'])).then_some(rest)
    });
    if let Some(rest) = without_prefix {
        (name, score) = (trim(rest), score + 2.0);
    }
    if let Some(rest) = AFTER_NAME
        .iter()
        .chain(&[" on"])
        .filter(|word| word.as_bytes().last() == name.as_bytes().last())
        .find_map(|word| name.strip_suffix(word))
    {
        (name, score) = (trim(rest), score + 1.0);
    }
    let is_name = name.contains(char::is_alphanumeric)
        && name.chars().count() <= MAX_NAME_CHARS
        && name.split_whitespace().count() <= 6
        && !name.starts_with('#')
        && !name.contains(['，', '。', '？']);
    if !name.contains(char::is_alphabetic) {
        // Some users are known by a number, but most numbers in a post are counters.
        score -= if name.len() >= 5 && name.bytes().all(|byte| byte.is_ascii_digit()) { 1.0 } else { 20.0 };
    }
    is_name.then_some((name, score))
}

/// What the elements around a text say about it. `None` if they rule it out.
fn markup_score(index: &Index, node: NodeId, name: &str, post: NodeId) -> Option<f32> {
    let dom = index.dom;
    let (mut named, mut linked, mut stressed, mut penalty) = (0f32, 0f32, 0f32, 0f32);
    let around = dom.ancestors(node).take(5).take_while(|&outer| outer > post && index.size(outer) <= 2 * SHORT);
    for (level, outer) in around.enumerate() {
        let names = index.names[outer];
        let is_initial = name.len() == 1 || (names.contains(Names::AVATAR) && name.len() == 2);
        if is_initial || dom.tag(outer) == Tag::Label {
            return None;
        }
        if names.contains(Names::AUTHOR) {
            named = named.max(if index.size(outer) <= index.size(node) + 12 { 4.5 } else { 3.0 } - 0.2 * level as f32);
        } else if names.intersects(Names::REPLY_TO | Names::LIKES | Names::EDIT) {
            penalty = penalty.max(4.0);
        } else if named == 0.0 && level < 2 && names.intersects(Names::RANK | Names::DATE | Names::CONTROLS) {
            penalty = penalty.max(3.0);
        } else if names.contains(Names::USER) {
            named = named.max(if index.size(outer) == index.size(node) { 2.0 } else { 1.0 });
        } else if level == 0 && dom.class(outer).contains("user") {
            named = 2.0;
        }
        match dom.tag(outer) {
            Tag::A => {
                linked = if index.is(outer, Context::IS_PROFILE_LINK) { 4.0 } else { link_score(index, outer, name) }
            }
            Tag::B | Tag::Strong | Tag::Cite => stressed = 1.0,
            tag if tag.heading_level().is_some() => stressed = 1.0,
            _ => {}
        }
    }
    let score = named + linked + stressed - penalty;
    // A name in the middle of a paragraph is a mention of somebody else.
    let is_text = |outer: NodeId| {
        index.is_named(outer, Names::BODY) && !index.is(outer, Context::HAS_DATE) && index.size(outer) > 60
    };
    let is_mention = || {
        (name.starts_with('@') && named == 0.0)
            || (index.plain_size(index.block_of(node)) > SHORT && named < MARKED_SCORE)
            || (named == 0.0 && dom.ancestors(node).take(5).take_while(|&outer| outer > post).any(is_text))
    };
    Some(if score > 0.0 && is_mention() { score - 2.5 } else { score })
}

/// Forges and social sites put a profile at the user's name alone, as in `/alice`.
fn link_score(index: &Index, link: NodeId, name: &str) -> f32 {
    let href = index.dom.attr(link, "href").unwrap_or("");
    if href.trim_matches('/').eq_ignore_ascii_case(name) { 3.0 } else { 1.0 }
}
