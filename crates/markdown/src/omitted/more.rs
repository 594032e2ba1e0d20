//! Lists that have more rows than the page holds: a "load more" control, a count in words, or `aria-rowcount`.

use super::kept::Kept;
use crate::document::{Omitted, OmittedKind};
use crate::html::dom::{NodeId, Tag};
use crate::records::{Context, Names, labels};

/// A control that starts with one of these always loads content.
#[rustfmt::skip]
const LOADS: [&str; 24] = [
    "load more", "load older", "load next", "load all", "加载更多", "点击加载更多", "載入更多", "さらに読み込む", "もっと読み込む", "mehr laden",
    "weitere laden", "weitere artikel laden", "weitere produkte laden", "weitere ergebnisse", "charger plus", "charger la suite",
    "cargar más", "загрузить ещё", "загрузить еще", "загрузить больше", "carregar mais", "carica altri", "meer laden", "more results",
];
/// A control that starts with one of these may only unfold text that the page already has.
#[rustfmt::skip]
const SHOWS: [&str; 28] = [
    "show more", "view more", "see more", "more replies", "more comments", "查看更多", "显示更多", "展开更多", "顯示更多", "もっと見る",
    "もっとみる", "さらに表示", "더보기", "mehr anzeigen", "weitere anzeigen", "mehr zeigen", "voir plus", "afficher plus", "plus de résultats",
    "ver más", "mostrar más", "más resultados", "показать ещё", "показать еще", "показать больше", "ver mais", "mostrar mais", "mostra altri",
];
/// The word between the rows shown and their total, as in "12 of 406".
const OF: [&str; 9] = ["of", "out of", "of about", "von", "sur", "de", "из", "di", "van"];
#[rustfmt::skip]
const COUNTED: [&str; 34] = [
    "showing", "displaying", "viewing", "viewed", "results", "items", "products", "entries", "rows", "records", "total", "jobs", "topics",
    "ergebnisse", "ergebnissen", "artikel", "artikeln", "produkten", "treffer", "treffern", "résultats", "produits", "affichage", "mostrando",
    "resultados", "productos", "показано", "показаны", "результатов", "товаров", "записей", "risultati", "resultaten", "articles",
];

/// `has_next_page` selects the hint. `next_button` is a pager's button that has no URL.
pub(crate) fn find(kept: &Kept, has_next_page: bool, next_button: Option<NodeId>) -> Option<Omitted> {
    let index = kept.index;
    let mut texts = index.texts.iter().copied().filter(|&text| {
        index.size(text) <= 60 && !index.is(text, Context::IN_SIDE | Context::IN_ASIDE | Context::IN_CODE)
    });
    let count = unread_rows(kept).or_else(|| texts.clone().find_map(|text| unread_by_count(kept, text)));
    let has_control = texts.any(|text| is_control(kept, text))
        || index.dom.all(Tag::Input).any(|input| is_input_control(kept, input));
    let has_button = next_button.is_some_and(|button| kept.is_just_before(button, 60) && follows_list(kept, button));
    if count.is_none() && !has_control && !has_button {
        return None;
    }
    let mut entry = Omitted { count, ..Omitted::new(OmittedKind::More) };
    if has_next_page && !has_control {
        entry.hint = "The list has more items than were read. Pass max_pages to follow next_url.".to_owned();
    } else if has_button && !has_control {
        entry.hint =
            "A script turns this list's pages. Call interact_with_page with actions that click its next button."
                .to_owned();
    }
    Some(entry)
}

/// The rows that a grid declares and does not hold.
fn unread_rows(kept: &Kept) -> Option<u64> {
    let (index, dom) = (kept.index, kept.index.dom);
    let mut grids =
        (0..dom.len()).filter(|&node| matches!(dom.tag(node), Tag::Div | Tag::Table | Tag::Other) && kept.has(node));
    let (grid, declared) = grids.find_map(|node| {
        let declared: u64 = dom.attr(node, "aria-rowcount")?.trim().parse().ok()?;
        (index.size(node) > 0).then_some((node, declared))
    })?;
    let is_row = |&node: &NodeId| {
        (dom.tag(node) == Tag::Tr || dom.attr(node, "role") == Some("row")) && !index.page.is_hidden(node)
    };
    let rows = dom.subtree(grid).filter(is_row).count() as u64;
    // Grids differ on whether the header is one of the rows.
    (declared > rows + 1).then(|| declared - rows)
}

/// The rows after those that a line such as "Showing 1–12 of 406 results" counts.
fn unread_by_count(kept: &Kept, text: NodeId) -> Option<u64> {
    let index = kept.index;
    let own = index.dom.text(text);
    if index.size(text) > 12 && !own.bytes().any(|byte| byte.is_ascii_digit()) || index.is(text, Context::IN_LINK) {
        return None;
    }
    let may_count = match own.is_ascii() {
        true => own.split_ascii_whitespace().any(|word| OF.contains(&word)),
        false => own.contains(['共', '件']) || own.split_whitespace().any(|word| OF.contains(&word)),
    };
    let line = Some(text).filter(|_| may_count).map(|text| index.block_of(text))?;
    let line = if index.size(line) <= 90 { line } else { text };
    let label = index.page.text_of(line, 200).to_lowercase();
    let (shown, total) = shown_and_total(&label)?;
    let is_beside_list = kept.is_near(text, 600)
        && !index.names_around(text, 200).intersects(Names::REVIEW | Names::COMMENT | Names::MEDIA | Names::RATING);
    (total > shown && is_beside_list).then(|| total - shown)
}

fn shown_and_total(label: &str) -> Option<(u64, u64)> {
    let numbers: Vec<(u64, &str)> = labels::numbers(label).take(6).collect();
    let word_after =
        |position: usize| numbers[position].1.split(|c: char| c.is_ascii_digit()).next().unwrap_or("").trim();
    let is_range_end = |position: usize| {
        position > 0
            && matches!(
                word_after(position - 1),
                "-" | "–" | "—" | "~" | "〜" | "～" | "to" | "through" | "bis" | "à" | "a" | "по" | "至" | "到"
            )
    };
    if let Some(total) = (0..numbers.len()).find(|&position| {
        let (word, start) = (word_after(position), label.len() - numbers[position].1.len());
        let before = label[..start].trim_end_matches(|c: char| c.is_ascii_digit() || c == ',' || c == ' ');
        word.starts_with("件中") || (before.ends_with(['共', '全']) && word.starts_with(['条', '个', '件', '项', '筆']))
    }) {
        let end = (0..numbers.len()).find(|&position| is_range_end(position))?;
        return Some((numbers[end].0, numbers[total].0));
    }
    let position = (1..numbers.len()).map(|next| next - 1).find(|&position| {
        let words = word_after(position);
        OF.iter()
            .any(|of| words == *of || words.strip_suffix(of).is_some_and(|noun| COUNTED.contains(&noun.trim_end())))
    })?;
    // "Page 1 of 9" and "Step 2 of 5" count something else, and a sentence may have any numbers.
    let is_count =
        labels::has_word(label, &COUNTED) || (is_range_end(position) && label.split_whitespace().count() <= 6);
    let counts_pages = !is_range_end(position) && labels::has_word(label, &["page", "seite", "página", "страница"]);
    (is_count && !counts_pages && label.split_whitespace().count() <= 14)
        .then(|| (numbers[position].0, numbers[position + 1].0))
}

fn is_control(kept: &Kept, text: NodeId) -> bool {
    let (index, dom) = (kept.index, kept.index.dom);
    let parent = dom.parent(text);
    let is_pressable = index.is(text, Context::IN_CONTROL | Context::IN_LINK)
        || dom.tag(parent) == Tag::A
        || dom.class(parent).contains("more")
        || index.is_named(parent, Names::CONTROLS);
    if !is_pressable
        || !(6..=36).contains(&index.size(text))
        || !kept.is_just_before(text, 60)
        || !may_be_label(dom.text(text))
    {
        return false;
    }
    // "Show 20 more" and "12 more replies" are the same controls.
    let label = labels::normalize(&dom.text(text).replace(|c: char| c.is_ascii_digit(), ""));
    let starts_with = |phrases: &[&str]| phrases.iter().any(|phrase| label.starts_with(phrase));
    let loads = starts_with(&LOADS);
    if !(loads || starts_with(&SHOWS)) || index.names_around(text, 40).intersects(Names::HIDDEN | Names::DISABLED) {
        return false;
    }
    let control =
        dom.ancestors(text).take(4).find(|&outer| matches!(dom.tag(outer), Tag::A | Tag::Button)).unwrap_or(parent);
    let leads_away = dom
        .attr(control, "href")
        .is_some_and(|href| !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript"));
    let is_toggle = ["aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"]
        .iter()
        .any(|name| dom.attr(control, name).is_some());
    dom.attr(control, "disabled").is_none() && (loads || (!leads_away && !is_toggle && follows_list(kept, control)))
}

/// The label of an `<input>` button is in an attribute.
fn is_input_control(kept: &Kept, input: NodeId) -> bool {
    let (index, dom) = (kept.index, kept.index.dom);
    let has_label = |value: &str| {
        let label = labels::normalize(&value.replace(|c: char| c.is_ascii_digit(), ""));
        let starts_with = |phrases: &[&str]| phrases.iter().any(|phrase| label.starts_with(phrase));
        starts_with(&LOADS) || (starts_with(&SHOWS) && follows_list(kept, input))
    };
    dom.attr(input, "type").is_some_and(|kind| ["button", "submit"].iter().any(|it| kind.eq_ignore_ascii_case(it)))
        && dom.attr(input, "value").is_some_and(has_label)
        && dom.attr(input, "disabled").is_none()
        && !index.page.is_hidden(input)
        && kept.is_just_before(input, 60)
}

/// A quick test that spares most links and buttons the full comparison.
fn may_be_label(text: &str) -> bool {
    !text.is_ascii()
        || ["ore", "ORE", "oad", "OAD", "ehr", "eitere", "plus", "harger", "mais", "altri", "laden"]
            .iter()
            .any(|part| text.contains(part))
}

/// Whether the control comes right after three or more kept items of one kind, and not inside one of them.
fn follows_list(kept: &Kept, control: NodeId) -> bool {
    let (index, dom) = (kept.index, kept.index.dom);
    let Some(&last) = kept.texts[..kept.texts.partition_point(|&text| text < control)].last() else { return false };
    let mut items = dom.ancestors(last).take(12).take_while(|&outer| !index.holds(outer, control));
    items.any(|item| {
        let before = std::iter::successors(dom.previous_element(item), |&node| dom.previous_element(node)).take(4);
        let is_alike =
            |&other: &NodeId| dom.tag(other) == dom.tag(item) && dom.classes(other).next() == dom.classes(item).next();
        !matches!(dom.tag(item), Tag::P | Tag::Span | Tag::Td)
            && index.size(item) >= 12
            && dom.next_element(item).is_none_or(|next| !index.page.is_hidden(next) || !is_alike(&next))
            && before.filter(is_alike).filter(|&other| kept.has(other)).count() >= 2
    })
}
