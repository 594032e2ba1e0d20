//! Reads the ticks and crosses that pages draw as icons. Without them, an excluded feature reads as included.

use super::icon_names::{is_only_a_sign, sign, sign_of_path};
use crate::html::Page;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::visibility::Visibility;
use crate::text::{HASH_START, has_word, hash, mentions, mix, squeeze};

const MAX_NODES: usize = 24;
const MAX_LABEL_BYTES: usize = 40;

/// The labels that say yes or no, in lower case.
#[rustfmt::skip]
const ANSWERS: &[&str] = &[
    "yes", "no", "true", "false", "included", "not included", "excluded", "available", "not available", "unavailable",
    "supported", "not supported", "unsupported", "enabled", "disabled", "pro", "con", "是", "否", "有", "无", "支持", "不支持",
    "包含", "不包含", "はい", "いいえ", "あり", "なし", "対応", "非対応", "ja", "nein", "enthalten", "nicht enthalten", "oui", "non",
    "inclus", "non inclus", "sí", "incluido", "no incluido", "да", "нет", "есть",
];

/// Whether the node could be an icon: it is drawn, and has no text that a reader sees.
pub(super) fn is_icon(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    match dom.tag(node) {
        Tag::Svg | Tag::Img => true,
        Tag::I | Tag::Span | Tag::Div | Tag::Em | Tag::Other => {
            dom.subtree(node).len() <= MAX_NODES
                && dom.subtree(node).all(|inner| page.is_hidden(inner) || dom.text(inner).trim().is_empty())
                || ligature(dom, node).is_some()
        }
        _ => false,
    }
}

/// The name that an icon font turns into a glyph.
pub(super) fn ligature(dom: &Dom, node: NodeId) -> Option<&str> {
    let is_font = dom.subtree(node).len() == 2
        && dom.classes(node).any(|class| class.starts_with("material-icons") || class.starts_with("material-symbols"));
    is_font.then(|| dom.raw_text(node).trim())
}

/// The yes or no that an icon stands for: its words for screen readers, its label, or the sign that its name gives.
/// `is_listed` says that it is in a list or a table, where an icon named "close" is a cross and not a button.
pub(crate) fn answer(page: &Page, node: NodeId, is_listed: bool) -> Option<String> {
    let dom = &page.dom;
    let is_spoken = |node: NodeId| page.visibility[node].contains(Visibility::SCREEN_READER_ONLY | Visibility::HIDDEN);
    if page.is_hidden(node) {
        return spoken_text(page, node).filter(|text| is_listed && is_answer(text));
    }
    if !is_icon(page, node) {
        return None;
    }
    // The label of a photo is its caption, and says neither yes nor no.
    let is_photo = |src: &str| mentions(src, &[".jpg", ".jpeg"]);
    if dom
        .subtree(node)
        .take(MAX_NODES)
        .any(|inner| dom.tag(inner) == Tag::Img && dom.attr(inner, "src").is_some_and(is_photo))
    {
        return None;
    }
    let inside = || dom.subtree(node).take(MAX_NODES);
    let beside = dom.next_element(node).into_iter().chain(dom.previous_element(node));
    let spoken = inside().chain(beside).filter(|&other| is_spoken(other)).filter_map(|other| spoken_text(page, other));
    let labels = || inside().filter_map(|inner| label(dom, inner));
    let words = spoken.chain(labels()).find(|text| is_answer(text));
    // A cross outranks a tick, as in `check check--no`.
    let named = || {
        inside()
            .filter(|&inner| !page.is_hidden(inner) || dom.name(inner) == "use")
            .filter_map(|inner| named_sign(page, inner, is_listed))
            .max()
    };
    let labelled = || {
        labels()
            .filter_map(|label| {
                Some(label.to_ascii_lowercase().replace(' ', "-"))
                    .filter(|name| is_only_a_sign(name))
                    .and_then(|name| sign(&name, is_listed))
            })
            .max()
    };
    words.or_else(|| named().or_else(labelled).map(String::from))
}

/// The hidden words of an icon that draws a rating as stars, such as "4.5 out of 5 stars".
pub(crate) fn rating(page: &Page, node: NodeId) -> Option<String> {
    let dom = &page.dom;
    let is_unseen = page.visibility[node] & (Visibility::HIDDEN | Visibility::DISPLAY_NONE) == Visibility::HIDDEN;
    let icon = dom.parent(node);
    let is_rating = is_unseen
        && dom.subtree(node).len() == 2
        && !dom.tag(node).is_unrendered()
        && has_word(dom.class(icon), &["star", "stars", "rating"])
        && is_icon(page, icon);
    let text = Some(dom.raw_text(node).trim()).filter(|text| is_rating && text.len() <= MAX_LABEL_BYTES)?;
    text.contains(|c: char| c.is_ascii_digit()).then(|| squeeze(text, MAX_LABEL_BYTES))
}

/// The sign that a list item or a cell has by its own class or style, as in `<li class="excluded">`.
pub(crate) fn own_sign(page: &Page, node: NodeId) -> Option<char> {
    let by_class = |class: &str| match class.strip_prefix("is-").or(class.strip_prefix("feature-")).unwrap_or(class) {
        "yes" | "included" | "check" | "tick" | "supported" => Some('✓'),
        "no" | "excluded" | "not-included" | "cross" | "unsupported" | "not-supported" | "unavailable"
        | "not-available" => Some('✗'),
        _ => None,
    };
    // In `plan__feature--excluded`, the modifier is what counts.
    let classes = page.dom.classes(node).take(16).filter_map(|class| class.rsplit("--").next());
    classes.filter_map(by_class).chain(drawn_sign(page, node)).max()
}

pub(crate) fn drawn_sign(page: &Page, node: NodeId) -> Option<char> {
    let flags = page.visibility[node];
    if flags.contains(Visibility::CROSS) { Some('✗') } else { flags.contains(Visibility::TICK).then_some('✓') }
}

/// What a cell without text shows.
pub(crate) enum Cell {
    Named(String),
    /// An icon with no name. Icons of the same shape have the same hash.
    Shape(u64),
}

pub(crate) fn in_empty_cell(page: &Page, cell: NodeId) -> Option<Cell> {
    let dom = &page.dom;
    let inside = || dom.subtree(cell).skip(1).take(MAX_NODES);
    if inside().any(|node| matches!(dom.tag(node), Tag::A | Tag::Button | Tag::Input)) {
        return None;
    }
    let icons = || inside().filter(|&node| !page.is_hidden(node) && is_icon(page, node));
    let name = icons().filter(|&icon| dom.tag(icon) != Tag::Img).find_map(|icon| label(dom, icon));
    let name = name.or_else(|| inside().find_map(|node| spoken_text(page, node)));
    name.or(own_sign(page, cell).map(String::from))
        .map(Cell::Named)
        .or_else(|| icons().find_map(|icon| shape(dom, icon)).map(Cell::Shape))
}

/// A hash that is the same for icons that are drawn alike.
pub(super) fn shape(dom: &Dom, icon: NodeId) -> Option<u64> {
    let is_shape = |name: &str| matches!(name, "d" | "points" | "href" | "xlink:href" | "r" | "fill");
    let parts = dom.subtree(icon).take(MAX_NODES).flat_map(|part| dom.attrs(part)).filter(|&(name, _)| is_shape(name));
    match dom.tag(icon) {
        Tag::Svg if dom.subtree(icon).len() > 1 => {
            Some(parts.fold(HASH_START, |all, (_, value)| mix(all, hash(value.as_bytes()))))
        }
        Tag::I if !dom.class(icon).is_empty() => Some(hash(dom.class(icon).as_bytes())),
        _ => None,
    }
}

fn is_answer(text: &str) -> bool {
    // Comparison tables add the plan's name: "Not included in Basic".
    let text = text.to_lowercase();
    let text = text.trim_end_matches([':', '.', '：']);
    ANSWERS.contains(&text.split(" in ").next().unwrap_or(text))
}

fn spoken_text(page: &Page, node: NodeId) -> Option<String> {
    let dom = &page.dom;
    let is_spoken = page.visibility[node].contains(Visibility::SCREEN_READER_ONLY) && dom.subtree(node).len() <= 4;
    let text = squeeze(&is_spoken.then(|| dom.text_content(node))?, MAX_LABEL_BYTES + 4);
    (!text.is_empty() && text.len() <= MAX_LABEL_BYTES).then_some(text)
}

fn label(dom: &Dom, icon: NodeId) -> Option<String> {
    let title = dom.children(icon).take(4).find(|&inner| dom.tag(inner) == Tag::Title).map(|title| dom.raw_text(title));
    let text = ["aria-label", "title", "alt"].into_iter().find_map(|name| dom.attr(icon, name)).or(title)?;
    Some(squeeze(text, MAX_LABEL_BYTES)).filter(|label| !label.is_empty())
}

fn named_sign(page: &Page, icon: NodeId, is_listed: bool) -> Option<char> {
    let dom = &page.dom;
    let is_name = |name: &str| matches!(name, "class" | "data-icon" | "data-lucide" | "data-feather" | "icon" | "name");
    let names = dom.attrs(icon).filter_map(|(name, value)| match name {
        // A sprite's id, or an image's file name.
        "href" | "xlink:href" | "src" if dom.tag(icon) != Tag::A => {
            value.rsplit(['#', '/']).next()?.split('.').next().filter(|name| is_only_a_sign(name))
        }
        // Material UI names its icons only for tests.
        "data-testid" if dom.tag(icon) == Tag::Svg => Some(value),
        _ => is_name(name).then_some(value),
    });
    let names = names.chain(ligature(dom, icon)).flat_map(str::split_ascii_whitespace).take(16);
    let by_path = || {
        let path = dom.child_elements(icon).next().filter(|_| dom.tag(icon) == Tag::Svg)?;
        sign_of_path(dom.attr(path, "d")?).filter(|&sign| is_listed || sign == '✓')
    };
    names.filter_map(|name| sign(name, is_listed)).chain(drawn_sign(page, icon)).max().or_else(by_path)
}
