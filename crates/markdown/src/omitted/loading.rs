//! Main content that the page marks as still loading.
//!
//! Very many pages have a spinner somewhere, and each false alarm starts a browser. So a mark counts only where it
//! stands in for a value or a section of the page's own content.

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::visibility::Visibility;
use crate::html::{Origin, Page};
use crate::records::{Names, labels, names_of};
use crate::text::is_currency_sign;

/// Only this many marks of a page are examined.
const MAX_MARKS: usize = 20;
const MIN_HIDDEN_PARAGRAPHS: usize = 5;

#[rustfmt::skip]
const LOADING: [&str; 13] = [
    "loading", "please wait", "加载中", "正在加载", "載入中", "読み込み中", "wird geladen", "lädt", "chargement", "chargement en cours", "cargando",
    "загрузка", "carregando",
];

impl Page {
    /// Whether the page marks part of its main content as still loading, by `aria-busy`, in words or by hiding it.
    pub fn is_loading(&self) -> bool {
        let dom = &self.dom;
        let is_mark = |&node: &NodeId| match dom.tag(node) {
            _ if self.is_hidden(node) => false,
            Tag::Text => says_loading(dom.text(node)) || says_loading_after_price(dom.text(node)),
            tag => (tag.is_block() || tag == Tag::Span) && dom.attr(node, "aria-busy") == Some("true"),
        };
        let mut marks = (0..dom.len()).filter(is_mark).take(MAX_MARKS);
        self.is_web()
            && (marks.any(|mark| is_in_main_content(self, mark) && stands_for_content(self, mark))
                || hides_rest_of_text(self))
    }
}

/// Whether a style sheet hides most paragraphs of the page's text, after its first ones. A script may reveal them.
fn hides_rest_of_text(page: &Page) -> bool {
    let dom = &page.dom;
    let bytes = |paragraph: NodeId| dom.subtree(paragraph).take(200).map(|node| dom.text(node).len()).sum::<usize>();
    let is_hidden_by_sheet = |&paragraph: &NodeId| {
        page.visibility[paragraph].contains(Visibility::DISPLAY_NONE)
            && dom.attr(paragraph, "hidden").or(dom.attr(paragraph, "style")).is_none()
    };
    let hidden: Vec<NodeId> = dom.all(Tag::P).filter(is_hidden_by_sheet).collect();
    let shown = || dom.all(Tag::P).filter(|&paragraph| !page.is_hidden(paragraph));
    let most = hidden.chunk_by(|&a, &b| dom.parent(a) == dom.parent(b)).max_by_key(|siblings| siblings.len());
    page.origin == Origin::Http
        && most.is_some_and(|siblings| {
            siblings.len() >= MIN_HIDDEN_PARAGRAPHS
                && siblings.iter().copied().map(bytes).sum::<usize>() > shown().map(bytes).sum()
                && is_in_main_content(page, siblings[0])
        })
}

/// "Loading" alone, or a short phrase that starts with it and ends in dots, such as "Loading prices…".
fn says_loading(text: &str) -> bool {
    let text = text.trim_ascii();
    let has_dots = text.ends_with('…') || text.ends_with("..");
    if text.len() > 48 || !(has_dots || text.ends_with('中') || text.eq_ignore_ascii_case("loading")) {
        return false;
    }
    let label = labels::normalize(text);
    let label = label.trim_start_matches(|c: char| !c.is_alphabetic());
    LOADING.iter().any(|word| label.starts_with(word) || (label.ends_with(word) && !word.is_ascii()))
        && !labels::has_word(
            label,
            &["more", "comments", "reviews", "ad", "video", "player", "image", "map", "更多", "评论"],
        )
}

/// A line that ends like "$0.00 Loading…".
fn says_loading_after_price(text: &str) -> bool {
    let text = text.trim_ascii_end();
    (text.ends_with('…') || text.ends_with(".."))
        && text.rsplit_once(|c: char| c.is_ascii_digit()).is_some_and(|(_, rest)| {
            let word = rest.trim_matches(|c: char| !c.is_alphabetic());
            word.len() <= 48 && LOADING.contains(&word.to_lowercase().as_str())
        })
        && text.contains(is_currency_sign)
}

fn is_in_landmark(dom: &Dom, node: NodeId) -> bool {
    dom.ancestors(node)
        .any(|outer| matches!(dom.tag(outer), Tag::Main | Tag::Article) || dom.attr(outer, "role") == Some("main"))
}

fn is_in_main_content(page: &Page, mark: NodeId) -> bool {
    let dom = &page.dom;
    let elsewhere = Names::SIDE
        | Names::ADVERT
        | Names::COMMENT
        | Names::REVIEW
        | Names::LIKES
        | Names::MEDIA
        | Names::HIDDEN
        | Names::NAVIGATION
        | Names::CONTROLS
        | Names::PAGER;
    let has_headline = |node: NodeId| dom.subtree(node).any(|inner| dom.tag(inner) == Tag::H1);
    // A shop's price often stands in the form that adds to the cart.
    let is_offer = || {
        is_in_landmark(dom, mark)
            && dom
                .ancestors(mark)
                .find(|&outer| dom.tag(outer).is_block())
                .is_some_and(|line| dom.tag(line) != Tag::Form && page.text_of(line, 100).contains(is_currency_sign))
    };
    let is_elsewhere = |&node: &NodeId| {
        matches!(dom.tag(node), Tag::Nav | Tag::Aside | Tag::Footer | Tag::Header | Tag::Dialog | Tag::Button | Tag::A)
            || matches!(dom.tag(node), Tag::Select | Tag::Pre | Tag::Code)
            || (dom.tag(node) == Tag::Form && !is_offer())
            || matches!(dom.attr(node, "role"), Some("dialog" | "complementary" | "navigation" | "search"))
            || (!matches!(dom.tag(node), Tag::Body | Tag::Html) && names_of(dom, node).intersects(elsewhere))
    };
    // The wrapper of a whole page may be named for the sidebar that it also holds.
    [mark].into_iter().chain(dom.ancestors(mark)).find(is_elsewhere).is_none_or(has_headline)
}

fn stands_for_content(page: &Page, mark: NodeId) -> bool {
    let dom = &page.dom;
    let Some(block) = [mark].into_iter().chain(dom.ancestors(mark)).find(|&node| dom.tag(node).is_block()) else {
        return false;
    };
    let line = page.text_of(block, 300);
    let follows_title = || {
        let before = (mark.saturating_sub(24)..mark)
            .rev()
            .find(|&node| !page.is_hidden(node) && !dom.text(node).trim().is_empty());
        before.is_some_and(|text| dom.ancestors(text).take(2).any(|outer| dom.tag(outer) == Tag::H1))
    };
    let is_price = line.contains(is_currency_sign)
        || [mark]
            .into_iter()
            .chain(dom.ancestors(mark).take(3))
            .any(|node| dom.subtree(node).len() < 40 && names_of(dom, node).contains(Names::PRICE));
    if dom.tag(mark) != Tag::Text {
        return is_price
            || (dom.tag(mark) != Tag::Body && page.text_of(mark, 100).contains(char::is_alphanumeric))
            || dom.tag(mark) == Tag::Main
            || (is_in_landmark(dom, mark) && follows_title());
    }
    // In a sentence, the word is only a mark if it has an element of its own.
    let is_value = match dom.tag(block) {
        Tag::Td | Tag::Dd => dom.text(mark).trim_end().ends_with(['…', '.', '中']),
        Tag::P | Tag::Li => dom.tag(dom.parent(mark)) == Tag::Span && line.len() > dom.text(mark).trim().len() + 3,
        _ => false,
    };
    let has_dots = !dom.text(mark).trim().eq_ignore_ascii_case("loading");
    is_price || (has_dots && (is_value || (is_in_landmark(dom, mark) && follows_title())))
}
