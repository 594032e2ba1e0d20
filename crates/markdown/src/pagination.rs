//! Finds the next page of a series.
//!
//! "Next" alone is not enough, because blogs and manuals use it for the next article. So a link needs words that say
//! "page", a place in a numbered pager, or a URL that is the current one with another page number.

mod urls;

use std::sync::LazyLock;

use foldhash::HashSet;
use url::Url;

use crate::html::dom::{NodeId, Tag};
use crate::html::is_web;
use crate::records::{Context, Index, Names, labels};
use crate::text::words;

/// Labels that mean the next page and nothing else.
#[rustfmt::skip]
const NEXT_PAGE: [&str; 40] = [
    "next page", "go to next page", "go to the next page", "older posts", "older entries", "older articles", "next results", "下一页",
    "下一頁", "下页", "下頁", "后页", "後頁", "后一页", "後一頁", "次のページ", "次のページへ", "次ページ", "次ページへ", "다음 페이지", "nächste seite",
    "zur nächsten seite", "ältere beiträge", "page suivante", "articles plus anciens", "página siguiente", "siguiente página",
    "entradas anteriores", "следующая страница", "на следующую страницу", "próxima página", "página seguinte", "pagina successiva",
    "volgende pagina", "następna strona", "sonraki sayfa", "nästa sida", "trang sau", "halaman berikutnya", "الصفحة التالية",
];
/// Labels that also lead to the next article, image or chapter.
#[rustfmt::skip]
const NEXT: [&str; 41] = [
    "next", "older", "more", "load more", "show more", "more results", "continue", "加载更多", "下一个", "次へ", "次", "次の", "もっと見る", "다음",
    "weiter", "nächste", "vor", "vorwärts", "ältere", "suivant", "suivante", "suivants", "siguiente", "siguientes", "далее", "дальше",
    "вперёд", "вперед", "след", "следующая", "следующие", "próxima", "próximo", "seguinte", "successiva", "avanti", "volgende",
    "następna", "sonraki", "nästa", "التالي",
];
const MAX_CANDIDATES: usize = 50;
const ARROWS: [&str; 8] = [">", "›", "»", "→", ">>", "❯", "＞", "▶"];

/// `is_own` tells the page's pager from that of its comments or its related articles.
pub(crate) fn next_url(index: &Index, is_own: impl Fn(NodeId) -> bool) -> Option<Url> {
    let dom = index.dom;
    let in_head =
        dom.all(Tag::Link).filter(|&node| has_rel_next(index, node)).take(2).filter_map(|node| declared(index, node));
    let is_shown = |&link: &NodeId| {
        !index.page.is_hidden(link)
            && !index.is(link, Context::IN_CODE)
            && (!index.is(link, Context::IN_SIDE) || has_rel_next(index, link))
    };
    let in_body =
        dom.all(Tag::A).filter(is_shown).filter_map(|link| Some((link, linked(index, link)?))).take(MAX_CANDIDATES);
    let in_body = in_body.filter(|&(link, _)| is_own(link)).map(|(_, found)| found);
    in_head.chain(in_body).min_by_key(|&(strength, _)| std::cmp::Reverse(strength)).map(|(_, url)| url)
}

/// A "next page" button that has no URL, because a script turns the page.
pub(crate) fn next_button(index: &Index) -> Option<NodeId> {
    let dom = index.dom;
    dom.all(Tag::Button).filter(|&button| index.size(button) <= 30 && !index.page.is_hidden(button)).find(|&button| {
        let shown = index.texts_in(dom.subtree(button)).first().map(|&text| dom.text(text));
        let mut labels = dom.attr(button, "aria-label").into_iter().chain(shown);
        labels.any(|label| NEXT_PAGE.contains(&labels::normalize(label).as_str()))
            && dom
                .attr(button, "disabled")
                .or(dom.attr(button, "aria-disabled").filter(|&value| value == "true"))
                .is_none()
            && !index.is(button, Context::IN_SIDE)
            && !index.names_around(button, 2000).intersects(Names::MEDIA | Names::DISABLED | Names::REVIEW)
    })
}

fn has_rel_next(index: &Index, node: NodeId) -> bool {
    index
        .dom
        .attr(node, "rel")
        .is_some_and(|rel| rel.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case("next")))
}

/// The link's target, and whether it looks like a later page of the current URL.
fn target(index: &Index, node: NodeId) -> Option<(Url, bool)> {
    let href = index.dom.attr(node, "href")?.trim();
    let mut url = index.page.resolve(href).filter(is_web).filter(|_| !href.is_empty())?;
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!'])) {
        url.set_fragment(None);
    }
    let Some(current) = &index.page.url else { return Some((url, false)) };
    let is_same = url.as_str() == current.as_str()
        || (url.fragment().is_none() && current.as_str().split('#').next() == Some(url.as_str()));
    let is_paged = urls::is_later_page(current, &url);
    (!is_same && !urls::is_earlier_page(current, &url)).then_some((url, is_paged))
}

/// A `<link rel="next">`. Blogs and manuals use it for the next article, which has a title or an unrelated URL.
fn declared(index: &Index, node: NodeId) -> Option<(u8, Url)> {
    let dom = index.dom;
    let (url, is_paged) = target(index, node)?;
    let is_title = |text: &str| {
        let label = labels::normalize(text);
        text.trim().len() > 12 && !NEXT.contains(&label.as_str()) && !NEXT_PAGE.contains(&label.as_str())
    };
    let names_an_article = || {
        let mut same = dom.all(Tag::A).filter(|&link| dom.attr(link, "href") == dom.attr(node, "href"));
        dom.attr(node, "title").is_some_and(|title| !NEXT_PAGE.contains(&labels::normalize(title).as_str()))
            || same.any(|link| is_title(&index.page.text_of(link, labels::MAX_BYTES)))
    };
    let is_similar = index.page.url.as_ref().is_none_or(|current| urls::are_similar(current, &url));
    (is_paged || (is_similar && !names_an_article())).then_some((if is_paged { 4 } else { 1 }, url))
}

/// A link that leads to the next page, with the strength of the evidence.
fn linked(index: &Index, link: NodeId) -> Option<(u8, Url)> {
    let dom = index.dom;
    let is_rel = has_rel_next(index, link);
    if (index.size(link) > 30 && !is_rel) || dom.subtree(link).len() > 24 {
        return None;
    }
    let shown = match index.texts_in(dom.subtree(link)) {
        [text] => dom.text(*text).trim().into(),
        _ => std::borrow::Cow::Owned(index.page.text_of(link, labels::MAX_BYTES)),
    };
    if !is_rel && !may_be_label(&shown) {
        return None;
    }
    let label = labels::normalize(&shown);
    let described = dom
        .subtree(link)
        .take(3)
        .find_map(|node| ["aria-label", "title", "alt"].iter().find_map(|name| dom.attr(node, name)));
    let described = described
        .filter(|_| label.is_empty() || NEXT.contains(&label.as_str()))
        .map_or(String::new(), labels::normalize);
    let says_page = [&label, &described].iter().any(|label| NEXT_PAGE.contains(&label.as_str()));
    // "Next 50" and "次の20件" count the rows.
    let word = label.split(|c: char| c.is_ascii_digit()).next().unwrap_or("").trim_end();
    let says_next = NEXT.contains(&word) || NEXT.contains(&described.as_str());
    let is_next_number = label.parse().is_ok_and(|number| follows_current_number(index, link, number));
    let is_arrow = label.is_empty()
        && (ARROWS.contains(&shown.as_ref())
            || [link, dom.parent(link)].iter().any(|&node| dom.class(node).contains("next")));
    if !(is_rel || says_page || says_next || is_next_number || is_arrow) {
        return None;
    }
    let around = index.names_around(link, 200);
    if index.names_around(link, index.size(link)).contains(Names::DISABLED)
        || dom.attr(link, "aria-disabled") == Some("true")
    {
        return None;
    }
    let (url, is_paged) = target(index, link)?;
    let is_in_pager = around.contains(Names::PAGER) && !around.intersects(Names::NEIGHBOURS | Names::MEDIA);
    let is_numbered = || {
        dom.ancestors(link)
            .take(3)
            .take_while(|&outer| index.size(outer) <= 120)
            .any(|outer| count_numbers(index, outer) >= 2)
    };
    let is_same_path =
        index.page.url.as_ref().is_some_and(|current| current.path() == url.path() && current.query().is_none());
    let strength = match () {
        // A double arrow may lead to the last page, so every other kind of link outranks it.
        _ if is_arrow && !is_rel && !says_page && !says_next => {
            Some(1).filter(|_| is_paged && (is_in_pager || is_numbered()))
        }
        _ if is_paged => Some(if is_next_number { 3 } else { 4 }),
        _ if says_page => {
            Some(2).filter(|_| !around.contains(Names::NEIGHBOURS) || label.contains(' ') && label.starts_with("older"))
        }
        _ if is_next_number => Some(2).filter(|_| is_in_pager),
        _ => Some(2).filter(|_| (says_next && is_numbered() && (is_in_pager || is_rel)) || (is_rel && is_same_path)),
    };
    Some((strength?, url))
}

/// A quick test that spares most links the full comparison: a text that starts with ASCII letters must start like a label.
fn may_be_label(text: &str) -> bool {
    static FIRST_WORDS: LazyLock<HashSet<u64>> =
        LazyLock::new(|| NEXT_PAGE.iter().chain(&NEXT).filter_map(|label| words(label).next()).collect());
    let first = text.split(|c: char| c.is_ascii_digit() || c == ' ').next().unwrap_or("");
    !first.starts_with(|c: char| c.is_ascii_alphabetic())
        || words(first).next().is_some_and(|word| FIRST_WORDS.contains(&word))
}

fn number(index: &Index, text: NodeId) -> Option<u32> {
    index.dom.text(text).trim_matches(|c: char| !c.is_alphanumeric()).parse().ok()
}

fn count_numbers(index: &Index, node: NodeId) -> usize {
    index.texts_in(index.dom.subtree(node)).iter().filter(|&&text| number(index, text).is_some()).count()
}

/// Whether the link's number comes right after the one that the pager shows as the current page.
fn follows_current_number(index: &Index, link: NodeId, own: u32) -> bool {
    let Some(before) = index.texts_before(link).take(2).find(|&text| number(index, text).is_some()) else {
        return false;
    };
    let is_current = || {
        let mut around = index.dom.ancestors(before).take_while(|&outer| !index.holds(outer, link));
        !index.is(before, Context::IN_LINK)
            || around.any(|outer| {
                index.is_named(outer, Names::CURRENT)
                    || index.dom.attr(outer, "aria-current").is_some_and(|value| value != "false")
            })
    };
    number(index, before) == own.checked_sub(1) && link - before <= 16 && is_current()
}
