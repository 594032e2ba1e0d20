//! Finds the title, without the site's name, and the element that shows it.
//!
//! Neither source is reliable alone: `<title>` includes the site's name, and the first `h1` is often its logo.

use super::declared::Declared;
use super::field::MAX_FIELD_BYTES;
use super::json_ld;
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::{controls, numbers};
use crate::text::{is_ideographic, is_private_use, mentions, push_squeezed, words};

const MAX_CANDIDATES: usize = 80;
const MAX_HEADLINE_NODES: usize = 120;

/// The share of their words that two texts have in common, from 0 to 1.
pub(crate) fn similarity(a: &str, b: &str) -> f32 {
    common_share(&first_words(a), &first_words(b))
}

/// The hashes of a text's first words, in ascending order.
fn first_words(text: &str) -> Vec<u64> {
    let mut first: Vec<u64> = words(text).take(80).collect();
    first.sort_unstable();
    first
}

fn common_share(a: &[u64], b: &[u64]) -> f32 {
    let mut rest = b.iter().peekable();
    let is_in_b = |word: &&u64| {
        while rest.next_if(|other| other < word).is_some() {}
        rest.next_if_eq(word).is_some()
    };
    2.0 * a.iter().filter(is_in_b).count() as f32 / (a.len() + b.len()).max(1) as f32
}

/// `known` is the name that the site's rules give the page's product. It replaces the titles that the page states.
pub(super) fn choose(declared: &Declared, known: Option<&str>) -> (Option<String>, Option<NodeId>) {
    let page = declared.page;
    let dom = &page.dom;
    let site = Site::new(declared);
    let stated = [
        declared.meta(&["og:title", "twitter:title"]),
        page.title(),
        declared.of_work(&["headline"]).and_then(json_ld::text),
    ];
    let stripped = stated.iter().flatten().map(|title| site.strip(title));
    let mut titles: Vec<&str> = known.map_or_else(|| stripped.collect(), |name| vec![name]);
    if titles.iter().any(|title| !site.is_name(title)) {
        titles.retain(|title| !site.is_name(title));
    }

    // If the site's name is unknown, it may be at either end of `<title>`. It is more often at the end.
    let ends = stated[1].as_deref().and_then(|title| {
        let separated = separators(title).next().zip(separators(title).last());
        // A colon is also punctuation, so it separates only where the page shows one end as a heading.
        separated.map(|(first, last)| (&title[..first.0], &title[last.1..])).or(title.rsplit_once(" : "))
    });
    let head = ends.map(|ends| ends.0).filter(|head| !site.is_name(head));
    let title_words: Vec<Vec<u64>> = titles.iter().copied().chain(head).map(first_words).collect();
    let fit = |text: &str| {
        let own = first_words(text);
        title_words.iter().map(|title| common_share(&own, title)).fold(0.0, f32::max)
    };
    let is_suffix = |text: &str| ends.is_some_and(|(_, tail)| similarity(text, tail) > 0.9);
    let is_named = |node: NodeId| {
        matches!(dom.tag(node), Tag::A | Tag::Div | Tag::P | Tag::Span | Tag::Td)
            && dom.subtree(node).len() < 8
            && (dom.class(node).contains("itle") || dom.class(node).contains("headline"))
    };
    let other_headings = (0..dom.len()).filter(|&node| matches!(dom.tag(node), Tag::H2 | Tag::H3) || is_named(node));
    let is_shown = |&node: &NodeId| !page.is_hidden(node) && dom.subtree(node).len() <= MAX_HEADLINE_NODES;
    let mut best: Option<(f32, NodeId, String)> = None;
    for node in dom
        .all(Tag::H1)
        .filter(is_shown)
        .take(MAX_CANDIDATES)
        .chain(other_headings.filter(is_shown).take(MAX_CANDIDATES))
    {
        // Nothing but an `h1` scores over 0.9.
        if dom.tag(node) != Tag::H1 && best.as_ref().is_some_and(|(highest, ..)| *highest >= 0.8) {
            break;
        }
        let text = headline_text(page, node);
        let fit = fit(&text);
        let around = || dom.ancestors(node).take(12);
        let is_aside =
            || around().any(|outer| matches!(dom.tag(outer), Tag::Nav | Tag::Footer | Tag::Aside | Tag::Dialog));
        let is_logo = || {
            site.is_name(&text)
                || [node, dom.parent(node)]
                    .iter()
                    .any(|&node| mentions(dom.class(node), &["logo", "site-title", "site-name", "brand"]))
                || dom.subtree(node).chain(around().take(2)).any(|link| dom.attr(link, "href") == Some("/"))
        };
        let score = match dom.tag(node) {
            _ if text.is_empty() || known.is_some_and(|name| similarity(&text, name) < 0.8) => continue,
            Tag::H1 if fit < 0.8 && !titles.is_empty() && (is_logo() || is_aside()) => continue,
            Tag::H1 if fit < 0.95 && is_suffix(&text) => 0.6,
            Tag::H1 => fit + 0.55,
            _ if fit < 0.8 || is_aside() => continue,
            Tag::H2 => fit - 0.1,
            _ => fit - 0.2,
        };
        if best.as_ref().is_none_or(|(highest, ..)| score > highest + 0.1) {
            best = Some((score, node, text));
        }
    }
    match best {
        Some((_, node, text)) => (Some(text), Some(node)),
        None => {
            // A forge gives every page of a repository the repository's `og:title`, and ends `<title>` with it.
            let is_narrower = |own: &&str| separators(own).any(|(_, end)| own[end..].trim() == titles[0]);
            let own = titles.get(1).copied().filter(is_narrower).filter(|_| describes_parent(declared));
            (own.or(titles.first().copied()).map(str::to_owned), None)
        }
    }
}

/// Whether `og:url` names a section of the site that the page is in, and not the page.
fn describes_parent(declared: &Declared) -> bool {
    let page = declared.page;
    let described = declared.meta(&["og:url"]).and_then(|url| page.resolve(&url));
    described.zip(page.url.as_ref()).is_some_and(|(described, own)| {
        let section = described.path().trim_end_matches('/');
        !section.is_empty()
            && own.path().strip_prefix(section).is_some_and(|rest| rest.len() > 1 && rest.starts_with('/'))
    })
}

fn headline_text(page: &Page, heading: NodeId) -> String {
    let dom = &page.dom;
    let (mut text, mut node) = (String::new(), heading);
    while node < dom.end(heading) {
        // A button after the text is a control, such as rustdoc's "Copy item path".
        let is_button = dom.tag(node) == Tag::Button && !text.trim().is_empty();
        if is_button
            || page.is_hidden(node)
            || controls::is_anchor_control(page, node)
            || controls::is_copy_button(dom, node)
        {
            node = dom.end(node);
            continue;
        }
        let breaks = |node: NodeId| dom.tag(node).is_block() || dom.tag(node) == Tag::Br;
        if breaks(node) || dom.previous_sibling(node).is_some_and(breaks) {
            push_squeezed(&mut text, " ", MAX_FIELD_BYTES);
        }
        let is_digit = |c: char| c.is_ascii_digit();
        if dom.tag(node) == Tag::Sup && text.ends_with(is_digit) && dom.raw_text(node).starts_with(is_digit) {
            text.push_str(if numbers::is_cents(page, node, &text) {
                numbers::decimal_separator(&text, "")
            } else {
                "^"
            });
        }
        push_squeezed(&mut text, dom.text(node), MAX_FIELD_BYTES);
        node += 1;
    }
    text.replace(is_private_use, "").trim().to_owned()
}

/// The site's names, in lower case and without punctuation.
struct Site(Vec<String>);

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Site {
    fn new(declared: &Declared) -> Site {
        let host = declared.page.url.as_ref().and_then(|url| url.domain()).unwrap_or("").trim_start_matches("www.");
        let labels = host.rsplit('.').skip(1).chain([host]).map(str::to_owned);
        let names = labels.chain(declared.meta(&["og:site_name", "application-name"]));
        Site(names.map(|name| letters(&name)).filter(|name| name.len() > 2).collect())
    }

    fn is_name(&self, text: &str) -> bool {
        let text = letters(text);
        self.0.iter().any(|name| text.strip_prefix("the").unwrap_or(&text) == name || text == *name)
    }

    /// The part of a title that is about the page.
    fn strip<'a>(&self, mut title: &'a str) -> &'a str {
        let mentions_site = |part: &str| part.len() < 40 && self.0.iter().any(|name| letters(part).contains(name));
        if let Some((start, end)) = separators(title).next().or_else(|| title.find(": ").map(|at| (at, at + 2)))
            && self.is_name(&title[..start])
        {
            title = &title[end..];
        }
        for round in 0..3 {
            let Some((start, end)) = separators(title).last() else { break };
            let (head, tail) = (&title[..start], &title[end..]);
            let is_bar = title[start..end].contains(['|', '_', '｜']);
            if !(mentions_site(tail) || ((round == 0 || is_bar) && tail.len() < head.len() + 8 && tail.len() < 40)) {
                break;
            }
            title = head;
        }
        title.trim()
    }
}

/// The byte ranges of the separators in a title. Chinese titles have no spaces around them.
fn separators(title: &str) -> impl Iterator<Item = (usize, usize)> {
    title.match_indices(['|', '｜', '-', '–', '—', '_', '·', '•', '»', '/']).filter_map(|(at, mark)| {
        let (before, after) = (title[..at].chars().next_back()?, title[at + mark.len()..].chars().next()?);
        let is_tight = matches!(mark, "-" | "_") && (is_ideographic(before) || is_ideographic(after));
        (matches!(mark, "|" | "｜") || (before == ' ' && after == ' ') || is_tight).then_some((at, at + mark.len()))
    })
}
