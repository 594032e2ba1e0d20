//! Finds the URLs of links, images and players.

use url::Url;

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::{MAX_URL_BYTES, Page, is_web};
use crate::text::{is_invisible, mentions};

/// Lazy loaders keep the real URL in these, and a placeholder in `src`.
const LAZY_SOURCES: [&str; 9] = [
    "data-src",
    "data-original",
    "data-lazy-src",
    "data-actualsrc",
    "data-lazy",
    "data-original-src",
    "data-lazyload",
    "data-echo",
    "zoomfile",
];
const SOURCE_SETS: [&str; 3] = ["data-srcset", "data-lazy-srcset", "srcset"];
const ICON_PIXELS: f32 = 32.0;

/// An absolute URL, or the reference as it was written when the page has no base URL.
pub(crate) enum Href<'a> {
    Absolute(Url),
    Relative(&'a str),
}

impl Href<'_> {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Href::Absolute(url) => url.as_str(),
            Href::Relative(reference) => reference,
        }
    }
}

fn href<'a>(page: &Page, reference: &'a str) -> Option<Href<'a>> {
    let reference = reference.trim_ascii();
    if reference.is_empty() || reference == "#" || reference.len() > MAX_URL_BYTES {
        return None;
    }
    match page.resolve(reference) {
        Some(url) => (is_web(&url) || matches!(url.scheme(), "mailto" | "tel" | "ftp")).then_some(Href::Absolute(url)),
        None if reference.starts_with("//") => Url::parse(&format!("https:{reference}")).ok().map(Href::Absolute),
        None => {
            let has_scheme = reference.split(['/', '?', '#']).next().is_some_and(|start| start.contains(':'));
            (page.base.is_none() && !has_scheme && !reference.contains(is_invisible))
                .then_some(Href::Relative(reference))
        }
    }
}

pub(crate) fn link(page: &Page, node: NodeId) -> Option<Href<'_>> {
    href(page, page.dom.attr(node, "href")?)
}

pub(crate) enum Image<'a> {
    Content(Href<'a>),
    /// An emoji drawn as an image, or a tick in a table: its alternative text is the content.
    Symbol,
    Decoration,
}

pub(crate) fn image(page: &Page, node: NodeId) -> Image<'_> {
    let dom = &page.dom;
    let alt = dom.attr(node, "alt").unwrap_or("").trim();
    if mentions(dom.class(node), &["emoji", "smilie", "smiley"])
        || (!alt.is_empty() && alt.len() <= 28 && alt.chars().all(|c| c > '\u{2000}' && !c.is_alphanumeric()))
    {
        return Image::Symbol;
    }
    // A placeholder image may have its real URL in the `noscript` element beside it.
    let fallback = [dom.next_element(node), dom.previous_element(node)].into_iter().flatten().find_map(|sibling| {
        let inner = dom
            .subtree(sibling)
            .take(8)
            .find(|&inner| dom.tag(inner) == Tag::Img && dom.tag(sibling) == Tag::Noscript)?;
        (dom.attr(inner, "alt").unwrap_or("").trim() == alt && !is_small(dom, inner)).then_some(inner)
    });
    let is_lazy = LAZY_SOURCES.iter().any(|name| dom.attr(node, name).is_some());
    let is_placeholder_size = is_lazy && dom.attr(node, "width") == Some("1");
    if is_small(dom, node) && !is_placeholder_size && fallback.is_none() {
        return if matches!(dom.tag(dom.parent(node)), Tag::Td) { Image::Symbol } else { Image::Decoration };
    }
    let parent = dom.parent(node);
    let sources = dom.child_elements(parent).take(if dom.tag(parent) == Tag::Picture { 8 } else { 0 });
    let own = Some(node).filter(|_| is_lazy);
    let found = own.into_iter().chain(fallback).chain([node]).chain(sources).find_map(|node| source(page, node));
    found.map_or(Image::Decoration, Image::Content)
}

fn source(page: &Page, node: NodeId) -> Option<Href<'_>> {
    let attr = |name| page.dom.attr(node, name);
    let is_real = |reference: &&str| {
        let file = reference.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or("");
        !mentions(
            file,
            &[
                "spacer.",
                "blank.gif",
                "blank.png",
                "pixel.gif",
                "1x1.",
                "transparent.gif",
                "loading.gif",
                "placeholder.",
            ],
        )
    };
    let lazy = LAZY_SOURCES.into_iter().filter_map(attr);
    let sets = SOURCE_SETS.into_iter().filter_map(attr).filter_map(largest_candidate);
    let mut found = lazy.chain(sets).chain(attr("src")).filter(is_real).filter_map(|reference| href(page, reference));
    found.find(|found| !matches!(found, Href::Absolute(url) if !is_web(url)))
}

/// URLs in a `srcset` may hold commas, so it is split at spaces first, as the standard does.
fn largest_candidate(mut set: &str) -> Option<&str> {
    let mut best: Option<(f32, &str)> = None;
    loop {
        set = set.trim_start_matches(|c: char| c == ',' || c.is_ascii_whitespace());
        if set.is_empty() {
            return best.map(|(_, url)| url);
        }
        let (url, rest) = set.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((set, ""));
        let (size, rest) = if url.ends_with(',') { ("", rest) } else { rest.split_once(',').unwrap_or((rest, "")) };
        let size = size.trim().trim_end_matches(['w', 'x']).parse().unwrap_or(1.0);
        if best.is_none_or(|(largest, _)| size > largest) {
            best = Some((size, url.trim_end_matches(',')));
        }
        set = rest;
    }
}

fn is_small(dom: &Dom, node: NodeId) -> bool {
    let size = |name| dom.attr(node, name).and_then(|value| value.trim().trim_end_matches("px").parse::<f32>().ok());
    let is_sized_small = match (size("width"), size("height")) {
        (Some(width), Some(height)) => width.max(height) <= ICON_PIXELS || width.min(height) <= 2.0,
        (Some(side), None) | (None, Some(side)) => side <= ICON_PIXELS,
        (None, None) => false,
    };
    let is_responsive = size("width") == Some(0.0) && dom.attr(node, "srcset").is_some();
    (is_sized_small && !is_responsive) || dom.classes(node).any(|class| class == "icon" || class.ends_with("avatar"))
}

/// The URL that a video, an audio element or an embedded player plays.
pub(crate) fn player(page: &Page, node: NodeId) -> Option<Href<'_>> {
    let dom = &page.dom;
    let sources = dom.child_elements(node).filter(|&child| dom.tag(child) == Tag::Source);
    let reference =
        [node].into_iter().chain(sources).find_map(|node| dom.attr(node, "data-src").or(dom.attr(node, "src")))?;
    let is_player = match dom.tag(node) {
        Tag::Iframe => mentions(reference, &["/embed/", "player"]),
        _ => dom.attr(node, "controls").is_some(),
    };
    href(page, reference).filter(|_| is_player)
}

/// The image in a `noscript` element, if no placeholder is beside it.
pub(crate) fn noscript_image(page: &Page, node: NodeId) -> Option<NodeId> {
    let dom = &page.dom;
    if dom.tag(node) != Tag::Noscript
        || page.is_hidden(dom.parent(node))
        || matches!(dom.tag(dom.parent(node)), Tag::Head | Tag::Body)
    {
        return None;
    }
    let has_image = |node: NodeId| dom.subtree(node).take(8).find(|&inner| dom.tag(inner) == Tag::Img);
    let mut beside = dom.previous_element(node).into_iter().chain(dom.next_element(node));
    has_image(node).filter(|&image| {
        dom.attr(image, "alt").is_some_and(|alt| !alt.is_empty())
            && beside.all(|other| dom.tag(other) == Tag::Noscript || has_image(other).is_none())
    })
}
