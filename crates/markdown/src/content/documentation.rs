//! Recognises software documentation by the structure that its generators have in common.
//!
//! No single sign is enough, because a blog also shows code and an old site also has relative links. Each sign gives
//! points, and a page with enough points is documentation.

use crate::html::Page;
use crate::html::dom::{ByClass, Dom, NodeId, Tag};
use crate::text::mentions;

const MIN_POINTS: i32 = 4;

/// Words in `<meta name="generator">` that only documentation tools write.
#[rustfmt::skip]
const GENERATORS: &[&str] = &[
    "doc", "sphinx", "doxygen", "texinfo", "makeinfo", "texi2", "vitepress", "vuepress", "antora", "starlight", "mdbook",
    "gitbook", "honkit", "mintlify", "dokka", "groff", "pod::",
];
/// Host labels and path segments that lead to documentation.
#[rustfmt::skip]
const DOCUMENTATION_URL_WORDS: &[&str] = &[
    "doc", "docs", "documentation", "apidocs", "javadoc", "reference", "manual", "man", "api", "developer", "developers",
    "readthedocs", "stable",
];
/// Host labels and path segments that lead to dated or user-written pages.
#[rustfmt::skip]
const OTHER_URL_WORDS: &[&str] = &[
    "blog", "blogs", "news", "forum", "forums", "discuss", "discussion", "discussions", "community", "issues", "pull",
    "questions", "thread", "threads",
];
/// Parts of the class names that documentation themes give to the text and to its notes.
const CLASS_WORDS: &[&str] = &[
    "docs",
    "doc-",
    "-doc",
    "docblock",
    "docstring",
    "documentation",
    "admonition",
    "versionadded",
    "toctree",
    "swagger",
    "redoc",
    "api-content",
];

#[derive(Default)]
struct Signs {
    has_generator: bool,
    is_dated: bool,
    has_theme_class: bool,
    /// A term that is marked as the signature of an API entry.
    has_signature: bool,
    has_relative_style_sheet: bool,
    /// A `<link>` to the manual's parent page, index or contents.
    has_manual_link: bool,
    links: usize,
    relative_links: usize,
    headings: usize,
    /// Headings and terms that have an id or an anchor, so that another page can link to them.
    anchored: usize,
    permalinks: usize,
    code_blocks: usize,
    code_spans: usize,
}

/// Returns whether the page is part of a manual, a guide or an API reference.
pub(crate) fn is_documentation(page: &Page) -> bool {
    let signs = Signs::read(&page.dom);
    let url_has = |words: &[&str]| {
        page.url.as_ref().is_some_and(|url| {
            let mut parts = url.host_str().unwrap_or("").split('.').chain(url.path().split('/'));
            parts.any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
        })
    };
    let points = [
        (signs.has_generator, 4),
        (url_has(DOCUMENTATION_URL_WORDS), 2),
        (signs.has_signature, 3),
        (signs.has_theme_class, 1),
        (signs.has_manual_link, 1),
        (signs.has_relative_style_sheet, 1),
        (signs.relative_links >= 2 && 2 * signs.relative_links >= signs.links, 1),
        (signs.anchored > 0 && 3 * signs.anchored >= signs.headings, 1),
        (signs.permalinks >= 2, 1),
        (signs.code_blocks > 0 || signs.code_spans >= 3, 1),
        (signs.code_blocks >= 3 || signs.code_spans >= 15, 1),
        (signs.is_dated, -1),
        (url_has(OTHER_URL_WORDS) && !url_has(&["docs", "doc", "documentation"]), -3),
    ];
    points.into_iter().filter(|&(applies, _)| applies).map(|(_, points)| points).sum::<i32>() >= MIN_POINTS
}

impl Signs {
    fn read(dom: &Dom) -> Signs {
        let (mut signs, mut is_theme) = (Signs::default(), ByClass::new(dom));
        for node in 0..dom.len() {
            match dom.tag(node) {
                Tag::Meta => signs.read_meta(dom, node),
                Tag::Link => match dom.attr(node, "rel").unwrap_or("") {
                    "stylesheet" => signs.has_relative_style_sheet |= dom.attr(node, "href").is_some_and(is_relative),
                    rel => signs.has_manual_link |= matches!(rel, "up" | "contents" | "toc" | "index" | "home"),
                },
                Tag::A => {
                    if let Some(href) = dom.attr(node, "href").filter(|href| !href.starts_with('#')) {
                        signs.links += 1;
                        signs.relative_links += usize::from(is_relative(href) && !href.contains('?'));
                    }
                }
                Tag::Pre => signs.code_blocks += 1,
                Tag::Code | Tag::Tt => signs.code_spans += 1,
                Tag::Dt => {
                    signs.has_signature |= dom.classes(node).any(|class| matches!(class, "sig" | "signature"));
                    signs.read_anchor(dom, node);
                }
                Tag::Html | Tag::Body | Tag::Main | Tag::Article | Tag::Section | Tag::Div
                    if !signs.has_theme_class =>
                {
                    // This runs for most elements of a page, so it first looks for a rare pair of letters.
                    let class = dom.class(node);
                    signs.has_theme_class = is_theme.get(dom, node, || {
                        class.as_bytes().windows(2).any(|pair| matches!(pair, b"oc" | b"dm" | b"dd" | b"gg" | b"pi"))
                            && CLASS_WORDS.iter().any(|word| class.contains(word))
                    });
                }
                tag if tag.heading_level().is_some() => {
                    signs.headings += 1;
                    signs.read_anchor(dom, node);
                }
                _ => {}
            }
        }
        signs
    }

    fn read_meta(&mut self, dom: &Dom, meta: NodeId) {
        let name = dom.attr(meta, "name").or_else(|| dom.attr(meta, "property")).unwrap_or("");
        self.is_dated |= name == "article:published_time";
        self.has_generator |=
            name.eq_ignore_ascii_case("generator") && mentions(dom.attr(meta, "content").unwrap_or(""), GENERATORS);
    }

    fn read_anchor(&mut self, dom: &Dom, heading: NodeId) {
        let anchors = || dom.subtree(heading).take(60).filter(|&inner| dom.tag(inner) == Tag::A);
        let is_permalink =
            |anchor| dom.attr(anchor, "href").is_some_and(|href| href.len() > 1 && href.starts_with('#'));
        let has_permalink = anchors().any(is_permalink);
        let is_named = |node| dom.attr(node, "id").or_else(|| dom.attr(node, "name")).is_some();
        self.permalinks += usize::from(has_permalink);
        self.anchored += usize::from(has_permalink || is_named(heading) || anchors().any(is_named));
    }
}

/// Generated manuals use paths that are relative to the page, so that they can be read from any folder.
fn is_relative(href: &str) -> bool {
    !href.is_empty() && !href.starts_with(['/', '?']) && !href.bytes().take(12).any(|byte| byte == b':')
}
