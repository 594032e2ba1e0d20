//! Who wrote a page, and when.

use super::{Declared, date, json_ld};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::mentions;

/// The nodes around the headline in which a byline is looked for. Further off, names and dates are other pages'.
const BEFORE: usize = 40;
const AFTER: usize = 250;

fn near(page: &Page, headline: Option<NodeId>) -> impl Iterator<Item = NodeId> {
    let ranges = headline
        .map(|at| (page.dom.end(at)..page.dom.len().min(at + AFTER)).chain((at.saturating_sub(BEFORE)..at).rev()));
    ranges.into_iter().flatten().filter(|&node| !page.is_hidden(node))
}

pub(super) fn author(declared: &Declared, headline: Option<NodeId>) -> Option<String> {
    let stated = || {
        let people = declared.items.values(declared.of_work(&["author", "creator"])?);
        let mut names: Vec<String> = people.take(8).filter_map(|person| name(&json_ld::text(person)?)).collect();
        names.dedup();
        Some(names.join(", ")).filter(|names| !names.is_empty())
    };
    let tagged = || {
        let tags = ["author", "article:author", "citation_author", "dc.creator", "parsely-author", "sailthru.author"];
        tags.into_iter().find_map(|tag| name(&declared.meta(&[tag])?))
    };
    stated().or_else(tagged).or_else(|| shown_author(declared.page, headline))
}

fn shown_author(page: &Page, headline: Option<NodeId>) -> Option<String> {
    let dom = &page.dom;
    let is_marked = |node: NodeId| {
        dom.attr(node, "rel") == Some("author")
            || mentions(dom.class(node), &["author", "byline", "username"])
            || dom.attr(node, "href").is_some_and(|href| href.contains("/author/"))
    };
    near(page, headline).find_map(|node| {
        let text = dom.text(node).trim();
        if ["By ", "by ", "作者："].iter().any(|start| text.starts_with(start)) && text.len() < 40 {
            return name(text).filter(|name| !name.starts_with(char::is_lowercase));
        }
        let holder = Some(node).filter(|&node| dom.subtree(node).len() < 40 && is_marked(node))?;
        let link = dom
            .subtree(holder)
            .filter(|&inner| dom.tag(inner) == Tag::A)
            .find_map(|link| name(&page.text_of(link, 100)));
        link.or_else(|| name(&page.text_of(holder, 100)).filter(|_| dom.subtree(holder).len() < 8))
    })
}

fn name(text: &str) -> Option<String> {
    let prefixes = ["Written by", "Posted by", "By ", "by ", "By:", "Author:", "作者：", "作者:"];
    let text = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
    let text = text.split(['|', '·', '•']).next()?.trim().trim_end_matches(',');
    let is_name = (2..80).contains(&text.len())
        && text.contains(char::is_alphabetic)
        && !text.contains("://")
        && date::parse(text).is_none();
    (is_name && !matches!(text, "By" | "by" | "Author")).then(|| text.to_owned())
}

pub(super) fn published(declared: &Declared, headline: Option<NodeId>) -> Option<String> {
    const TAGS: [&str; 11] = [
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
    let page = declared.page;
    let shown = |node: NodeId| {
        let text = page.dom.attr(node, "datetime").unwrap_or(page.dom.text(node)).trim();
        Some(text)
            .filter(|text| (8..80).contains(&text.len()) && (text.contains("20") || text.contains("19")))
            .and_then(date::parse)
    };
    let is_dated = declared.items.all.iter().all(|item| !json_ld::is_a(item, &["Product"]));
    declared
        .of_work(&["datePublished", "dateCreated"])
        .and_then(|value| date::parse(&json_ld::text(value)?))
        .or_else(|| TAGS.into_iter().find_map(|tag| date::parse(&declared.meta(&[tag])?)))
        .or_else(|| near(page, headline.filter(|_| is_dated)).find_map(shown))
}
