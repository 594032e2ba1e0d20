//! Reads a post's date, score and marks from the parts of it that its author did not write.

use super::authors::OTHER_EVENTS;
use super::index::{Context, Index, SHORT};
use super::names::Names;
use super::post::Byline;
use super::region::{Region, Repeats};
use super::{dates, labels};
use crate::html::dom::{NodeId, Tag};
use crate::text::squeeze;

/// The date after these words is the day that the user joined.
#[rustfmt::skip]
const JOINED: [&str; 15] = [
    "joined", "join", "registered", "since", "seen", "registriert", "dabei", "inscrit", "inscription", "registrado", "регистрация",
    "зарегистрирован", "注册", "登录", "登録",
];
#[rustfmt::skip]
const ACCEPTED: [&str; 14] = [
    "accepted", "accepted answer", "accepted solution", "best answer", "solution", "marked as answer", "最佳答案", "已采纳", "ベストアンサー",
    "beste antwort", "meilleure réponse", "mejor respuesta", "лучший ответ", "решение",
];
#[rustfmt::skip]
const ROLES: [&str; 38] = [
    "moderator", "mod", "global moderator", "super moderator", "administrator", "admin", "site admin", "staff", "staff member",
    "employee", "maintainer", "owner", "collaborator", "contributor", "developer", "author", "op", "original poster", "topic author",
    "thread starter", "discussion starter", "bot", "pinned", "版主", "超级版主", "管理员", "楼主", "作者", "官方", "置顶", "管理者", "スレ主",
    "modérateur", "administrateur", "moderador", "administrador", "модератор", "администратор",
];
#[rustfmt::skip]
const VERIFIED: [&str; 8] = [
    "verified purchase", "verified buyer", "verified owner", "verifizierter kauf", "achat vérifié", "compra verificada", "已购买", "購入済み",
];
const POINTS: [&str; 9] = ["point", "points", "vote", "votes", "upvotes", "punkte", "puntos", "votos", "票"];
const LIKES: [&str; 5] = ["like", "likes", "赞", "いいね", "лайков"];

/// The node that holds the date on which the post was written.
pub(super) fn date_node(index: &Index, region: &Region) -> Option<NodeId> {
    let dom = index.dom;
    let score = |node: NodeId| {
        // The label may be followed by a name, as in "last post by alice".
        let line = index.block_of(node);
        let before = index.texts_before(node).take(2).enumerate().take_while(|&(nth, text)| {
            text > if nth == 0 { region.range.start } else { line }
                && index.size(text) <= 50
                && (text > line || !index.is(text, Context::IS_DATE))
        });
        let own = index.texts_in(dom.subtree(node)).first().copied();
        let words = before.map(|(_, text)| text).chain(own).map(|text| labels::normalize(dom.text(text)));
        let words = words.collect::<Vec<_>>().join(" ");
        let names = index.names_around(node, 40);
        if labels::has_word(&words, &JOINED) || names.contains(Names::RANK) {
            return None;
        }
        let is_edit = labels::has_word(&words, &OTHER_EVENTS) || names.contains(Names::EDIT);
        let is_in_prose = index.plain_size(line) > SHORT;
        let is_marked = dom.tag(node) != Tag::Text || names.contains(Names::DATE);
        let has_time = dom.tag(node) != Tag::Text
            || dom.text(node).as_bytes().windows(2).any(|two| two[0] == b':' && two[1].is_ascii_digit());
        Some(i32::from(is_marked) + i32::from(has_time) - 3 * i32::from(is_edit) - 2 * i32::from(is_in_prose))
    };
    let dates = region.nodes.iter().copied().filter(|&node| index.is(node, Context::IS_DATE)).take(12);
    let scored = dates.filter_map(|node| Some((score(node)?, std::cmp::Reverse(node))));
    scored.max().map(|(_, node)| node.0)
}

/// The day in ISO 8601 if it is known, and otherwise the page's own words.
pub(super) fn date(index: &Index, node: NodeId) -> Option<String> {
    let dom = index.dom;
    let attribute = dates::attribute(dom, node);
    let shown = if dom.tag(node) == Tag::Text {
        dom.text(node).into()
    } else {
        index.page.text_of(node, dates::MAX_TEXT_BYTES)
    };
    let shown = Some(shown.trim()).filter(|text| !text.is_empty()).or(attribute)?;
    let as_written = || squeeze(dates::find(shown).map_or(shown, |found| &shown[found]), 60);
    Some(attribute.and_then(dates::day).or_else(|| dates::day(shown)).unwrap_or_else(as_written))
}

/// `around` has the post's nodes that its author did not write.
pub(super) fn score(index: &Index, frames: &[NodeId], around: &[NodeId]) -> Option<String> {
    let dom = index.dom;
    if let Some(stars) = around.iter().find_map(|&node| rating(index, node)) {
        return Some(stars);
    }
    let declared =
        frames.iter().find_map(|&node| dom.attr(node, "data-score").or(dom.attr(node, "score"))?.parse().ok());
    if declared.is_none()
        && let Some(rounded) = around.iter().find_map(|&node| rounded_points(index, node))
    {
        return Some(rounded);
    }
    let mut shown = around.iter().filter_map(|&node| count(index, node));
    let (number, unit) = match (declared, [shown.next(), shown.next(), shown.next()]) {
        (Some(number), _) => (number, "point"),
        // Some sites write the score three times: as it is, and as it would be after a vote down or up.
        (_, [Some(low), Some(middle), Some(high)]) if low.0 + 1 == middle.0 && middle.0 + 1 == high.0 => middle,
        (_, [first, ..]) => first?,
    };
    (number != 0 || unit == "point").then(|| Byline::counted(number, unit))
}

/// A score that the page has rounded, such as "1.2k points". It stays as it is written.
fn rounded_points(index: &Index, node: NodeId) -> Option<String> {
    let text = index.dom.text(node).trim();
    let (number, word) = text.split_once(' ').unwrap_or((text, ""));
    let figures = number.strip_suffix(['k', 'K', '万'])?;
    let is_number = figures.len() <= 5 && figures.replace(',', ".").parse::<f32>().is_ok_and(f32::is_finite);
    let names = index.names_around(node, 30);
    let is_score = POINTS.contains(&word) || (word.is_empty() && names.contains(Names::SCORE));
    (is_number && is_score && !names.intersects(Names::RANK | Names::HIDDEN) && !is_in_profile(index, node))
        .then(|| format!("{number} points"))
}

/// The number of points or likes that a text gives.
fn count(index: &Index, node: NodeId) -> Option<(i64, &'static str)> {
    let text = index.dom.text(node).trim();
    let after_label = ["赞同", "点赞", "赞", "いいね", "Like"].iter().find_map(|label| text.strip_prefix(label));
    let digits = after_label.unwrap_or(text).trim_start_matches(['-', '−', '+', ' ', '(']);
    if text.len() > 24 || !digits.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (number, rest) = labels::numbers(digits).next()?;
    let (word, names) = (rest.trim().to_lowercase(), index.names_around(node, 30));
    // A profile box shows the points that the user has collected.
    if names.intersects(Names::RANK | Names::HIDDEN) || is_in_profile(index, node) {
        return None;
    }
    let unit = match word.as_str() {
        "" | ")" if after_label.is_some() => "like",
        word if POINTS.contains(&word) => "point",
        word if LIKES.contains(&word) => "like",
        "" if names.contains(Names::SCORE) => "point",
        "" if names.contains(Names::LIKES) && index.size(index.block_of(node)) <= 12 => "like",
        _ => return None,
    };
    let number = i64::from(i32::try_from(number).ok()?);
    Some((if text.starts_with(['-', '−']) { -number } else { number }, unit))
}

fn is_in_profile(index: &Index, node: NodeId) -> bool {
    let mut around = index.dom.ancestors(node).take(6).take_while(|&outer| index.size(outer) <= 2 * SHORT);
    around.any(|outer| {
        index.is_named(outer, Names::USER | Names::AUTHOR)
            && !index.is_named(outer, Names::ANY_POST)
            && !index.is(outer, Context::HAS_DATE)
    })
}

/// Whether the element is one of a row of five. Each of those may have a label such as "1 of 5".
fn is_one_of_the_stars(index: &Index, node: NodeId) -> bool {
    let dom = index.dom;
    let row = dom
        .child_elements(dom.parent(node))
        .take(12)
        .filter(|&other| dom.tag(other) == dom.tag(node) && index.size(other) <= 12);
    row.filter(|&other| index.is_named(other, Names::RATING) || dom.tag(other) == Tag::A).count() >= 5
}

/// A review's stars, from microdata, a label such as "4 out of 5", or a class such as `stars-4`.
fn rating(index: &Index, node: NodeId) -> Option<String> {
    let dom = index.dom;
    if !index.is_named(node, Names::RATING) || index.is_named(node, Names::RANK) || is_one_of_the_stars(index, node) {
        return None;
    }
    let inner = || dom.subtree(node).take(8).take_while(|&inner| inner == node || !is_one_of_the_stars(index, inner));
    let attributes = inner()
        .flat_map(|node| ["aria-label", "title", "alt"].into_iter().filter_map(move |name| dom.attr(node, name)));
    let labelled = attributes.chain(inner().map(|node| dom.text(node))).find_map(|label| {
        let mut numbers = label.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
        let mut next = || numbers.find_map(|number| number.replace(',', ".").parse::<f32>().ok());
        let (first, second) = (next()?, next()?);
        // Japanese and Chinese labels put the scale first.
        let (value, scale) = (first.min(second), first.max(second));
        (label.len() <= 60 && (scale == 5.0 || scale == 10.0)).then(|| format!("{value}/{scale} stars"))
    });
    let declared = || {
        let value = inner().find_map(|node| match dom.attr(node, "itemprop") {
            Some("ratingValue") => dom.attr(node, "content").or(Some(dom.raw_text(node))),
            _ => dom.attr(node, "data-rating").or(dom.attr(node, "data-score")),
        });
        Some(format!("rated {}", value?.trim().parse::<f32>().ok().filter(|value| value.is_finite())?))
    };
    let by_class = || {
        let words = dom.classes(node).map(str::to_ascii_lowercase);
        words.into_iter().find_map(|class| {
            let word = ["stars-", "rating-"].iter().find_map(|start| class.strip_prefix(start));
            let named = ["one", "two", "three", "four", "five"].iter().position(|name| *name == word.unwrap_or(&class));
            let stars = named.map(|position| position + 1).or_else(|| word?.parse().ok());
            stars
                .filter(|stars| (1..=5).contains(stars) && index.dom.tag(node) != Tag::I)
                .map(|stars| format!("{stars}/5 stars"))
        })
    };
    labelled.or_else(declared).or_else(by_class)
}

/// Marks such as `accepted` or `moderator`. Roles keep the page's own words.
pub(super) fn marks(
    index: &Index,
    frames: &[NodeId],
    around: &[NodeId],
    author: Option<NodeId>,
    repeats: &Repeats,
) -> Vec<String> {
    let mut marks = Vec::new();
    if frames.iter().any(|&node| index.is_named(node, Names::ACCEPTED)) {
        marks.push("accepted".to_owned());
    }
    for &node in around {
        let text = index.dom.text(node);
        if !(2..=24).contains(&index.size(node)) || text.is_empty() || index.is(node, Context::IN_CONTROL) {
            continue;
        }
        let label = labels::normalize(text);
        // A label on every post is a column heading or a control, such as "Author" or "Best answer".
        let is_constant = || repeats.is_in_every_post(index, node) || text.trim_end().ends_with([':', '：']);
        // A post may also name its editor, who has roles too.
        let is_beside_author = || {
            author.is_some_and(|name| index.texts_in(node..name).len() <= 2 && index.texts_in(name..node).len() <= 12)
        };
        let mark = match label.as_str() {
            word if VERIFIED.contains(&word) => label,
            word if ACCEPTED.contains(&word) && !is_constant() && !index.is(node, Context::IN_LINK) => {
                "accepted".to_owned()
            }
            word if ROLES.contains(&word) && !is_constant() && is_beside_author() => label,
            _ => continue,
        };
        if marks.len() < 3 && !marks.contains(&mark) && !index.names_around(node, 40).contains(Names::HIDDEN) {
            marks.push(mark);
        }
    }
    marks
}
