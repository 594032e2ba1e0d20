//! Finds a page's date of publication, in its declarations or else in its byline.

use super::byline::{self, BREAK, Line};
use super::declared::Declared;
use super::{date, json_ld};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::mentions;

const META_TAGS: [&str; 11] = [
    "article:published_time",
    "og:published_time",
    "og:article:published_time",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dc.date",
    "dcterms.created",
    "pubdate",
    "publishdate",
    "date",
];
/// Generators of reference manuals, as their `generator` tags name them.
const MANUAL_GENERATORS: [&str; 12] = [
    "rustdoc", "javadoc", "docutils", "sphinx", "docbook", "doxygen", "mkdocs", "docfx", "texinfo", "makeinfo",
    "exdoc", "pdoc",
];
/// The characters that separate the parts of a byline.
const SEPARATORS: [char; 10] = [BREAK, '｜', '·', '•', '—', '–', '/', '»', '(', '（'];

/// What a visible date is the date of.
#[derive(Clone, Copy, PartialEq)]
enum Event {
    Publication,
    Update,
}

/// Returns the date, and the node that shows it if the page does not declare it.
pub(super) fn read(declared: &Declared, headline: Option<NodeId>) -> Option<(String, Option<NodeId>)> {
    declared
        .of_work(&["datePublished", "dateCreated"])
        .and_then(|value| date::parse(&json_ld::text(value)?))
        .or_else(|| META_TAGS.into_iter().find_map(|tag| date::parse(&declared.meta(&[tag])?)))
        .map(|date| (date, None))
        .or_else(|| visible(declared, headline).map(|(date, node)| (date, Some(node))))
}

/// The first date of publication near the headline, or else the date of the last update.
fn visible(declared: &Declared, headline: Option<NodeId>) -> Option<(String, NodeId)> {
    let page = declared.page;
    let is_manual = declared.meta(&["generator"]).is_some_and(|name| mentions(&name, &MANUAL_GENERATORS));
    let mut updated = None;
    for node in byline::near(page, headline) {
        // The dates in a manual's text are examples and release history. A blog made by the same tool uses `time`.
        if is_manual && page.dom.tag(node) != Tag::Time {
            continue;
        }
        match date_at(page, node) {
            Some((date, Event::Publication)) => return Some((date, node)),
            Some((date, Event::Update)) if !is_manual => updated = updated.or(Some((date, node))),
            _ => {}
        }
    }
    updated
}

fn date_at(page: &Page, node: NodeId) -> Option<(String, Event)> {
    let dom = &page.dom;
    let attribute = dom.attr(node, "datetime");
    let text = attribute.unwrap_or(dom.text(node));
    let has_year = || text.as_bytes().windows(4).any(|digits| digits.iter().all(u8::is_ascii_digit));
    if !(8..80).contains(&text.trim().len()) || !has_year() {
        return None;
    }
    let (_, range) = date::find(text)?;
    if dom.ancestors(node).take(6).any(|outer| is_data(page, outer) || is_listed(page, outer)) {
        return None;
    }
    let line = Line::around(page, node);
    let (lead, tail) = if attribute.is_some() { ("", "") } else { (&text[..range.start], &text[range.end..]) };
    let (before, after) = (format!("{}{lead}", line.before), format!("{tail}{}", line.after));
    let label = line.label.filter(|_| byline::words(before.rsplit(BREAK).next().unwrap_or("")).next().is_none());
    Some((date::parse(text)?, event(label.as_deref().unwrap_or(&before), &after)?))
}

/// Whether an element holds code, a caption or a row of a data table, whose dates are about something else.
fn is_data(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    match dom.tag(node) {
        Tag::Code | Tag::Pre | Tag::Samp | Tag::Kbd | Tag::Figcaption => true,
        Tag::Table => {
            let first_row = dom.subtree(node).take(16).find(|&inner| dom.tag(inner) == Tag::Tr);
            first_row.is_some_and(|row| {
                dom.child_elements(row).take(2).filter(|&cell| dom.tag(cell) == Tag::Th).count() == 2
            })
        }
        _ => false,
    }
}

/// Whether an element is one of several lines that each give another page's link and date.
fn is_listed(page: &Page, node: NodeId) -> bool {
    const MAX_NODES: usize = 16;
    let dom = &page.dom;
    let has_date = |node: NodeId| date::find(&page.text_of(node, 200)).is_some();
    let is_line = |line: NodeId| {
        matches!(dom.tag(line), Tag::Li | Tag::Tr)
            && dom.subtree(line).len() <= MAX_NODES
            && dom.subtree(line).any(|inner| dom.tag(inner) == Tag::A && !has_date(inner))
            && dom.subtree(line).any(|inner| date::find(dom.text(inner)).is_some())
    };
    // Two such lines may be a byline, which says who published the page and who updated it.
    is_line(node) && dom.child_elements(dom.parent(node)).take(8).filter(|&line| is_line(line)).count() >= 3
}

/// Classifies a date by the text on each side of it. Returns `None` for a date in a sentence or with another label.
fn event(before: &str, after: &str) -> Option<Event> {
    // Blog engines write their byline as a sentence about the page itself.
    let subjects = ["This entry was", "This post was", "This article was", "This page was", "This story was"];
    let about_page = subjects.iter().find_map(|subject| before.trim_start().strip_prefix(subject));
    let before = about_page.unwrap_or(before);
    let line = format!("{before}0{after}");
    let first_words: Vec<&str> = byline::words(before).take(2).collect();
    let is_credit =
        matches!(first_words[..], [label, by] if byline::says_published(label) && byline::introduces_author(by));
    if about_page.is_none() && !is_credit && byline::is_prose(&line) {
        return None;
    }
    let lead = before.rsplit(SEPARATORS).next()?.rsplit(" - ").next()?.trim_end();
    let tail = after.split(SEPARATORS).next()?.split(" - ").next()?;
    let is_labelled = byline::says_published(lead) || byline::says_updated(lead);
    // Names may follow a label, as in "Posted in News by Ada Lindqvist on", or be set off by a comma or a space.
    let mut words = byline::words(lead).peekable();
    let opens_with_label = words.peek().is_some_and(|word| {
        byline::introduces_author(word) || byline::says_published(word) || byline::says_updated(word)
    });
    let is_only_labels = words.all(byline::is_byline_word);
    let last_word = byline::words(lead).last().unwrap_or("");
    let ends_with_label = byline::says_published(last_word) || byline::says_updated(last_word);
    let is_after_name = byline::prose_words(lead) == 0
        && !byline::ends_sentence(&line)
        && !lead.ends_with([':', '：'])
        && (lead.ends_with(',') || lead.contains([':', '：']) || byline::words(lead).count() > 1)
        && (!byline::is_byline_word(last_word) || byline::is_weekday(last_word));
    let is_field = lead.ends_with([':', '：']) && matches!(last_word, "时间" | "時間" | "日期");
    let has_byline_lead = is_only_labels
        || opens_with_label
        || is_after_name
        || is_field
        || (ends_with_label && !byline::ends_sentence(&line));
    // In "5 March 1998 saw a flood" and "1998年3月5日大桥关闭", the date is the start of a statement.
    let statement = tail.trim_start_matches(['日', '일']).trim_start_matches([',', '，', ':', '：']);
    let is_joined = statement.starts_with(|c| c >= '\u{3040}')
        && byline::words(statement).next().is_some_and(|word| !byline::is_byline_word(word))
        && !statement.contains([':', '：']);
    let starts_statement = is_joined
        || byline::prose_words(tail) >= 2
        || (byline::ends_sentence(tail) && byline::words(tail).any(|word| !byline::is_byline_word(word)));
    if !has_byline_lead || (starts_statement && !is_labelled) {
        return None;
    }
    Some(if byline::says_updated(lead) && !byline::says_published(lead) { Event::Update } else { Event::Publication })
}
