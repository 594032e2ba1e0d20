//! Finds a page's style sheets, both embedded and linked, and puts them in cascade order.

use foldhash::HashSetExt;
use url::Url;

use super::css::{Applies, Cascade, PageClasses, StyleSheet, Usage};
use super::dom::{Dom, NodeId, Tag};

/// The most linked sheets, imported ones included, that apply to one page.
const MAX_LINKED: usize = 64;
const MAX_IMPORT_DEPTH: usize = 3;

/// Gives the linked sheet at a URL, if we have it.
pub(super) type Linked<'a, 's> = &'a dyn Fn(&Url) -> Option<&'s StyleSheet>;

#[derive(Debug)]
enum Sheet {
    Embedded(StyleSheet),
    Linked(Url),
}

/// A page's `style` elements and links to style sheets, in order.
#[derive(Debug, Default)]
pub(super) struct StyleSheets(Vec<(Sheet, u16, Applies)>);

impl StyleSheets {
    pub(super) fn find(dom: &Dom, base: Option<&Url>, classes: &PageClasses) -> StyleSheets {
        let is_active = |node: NodeId| {
            matches!(dom.tag(node), Tag::Style | Tag::Link)
                && !matches!(dom.tag(dom.parent(node)), Tag::Noscript | Tag::Template)
        };
        let mut links = 0;
        let sheet = |node: NodeId| {
            // A sheet that loads without blocking the page is for print, or a preload, until `onload` switches it on.
            let is_deferred = dom.attr(node, "onload").is_some();
            let media = dom.attr(node, "media").filter(|_| !is_deferred).unwrap_or("");
            let applies = Some(Applies::for_media(media)).filter(|&applies| applies != Applies::Never)?;
            if dom.tag(node) == Tag::Style {
                let sheet = StyleSheet::embedded(dom.raw_text(node), base, classes);
                return Some((Sheet::Embedded(sheet), dom.scope(node), applies));
            }
            let rel = dom.attr(node, "rel")?;
            let is = |kind: &str| rel.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case(kind));
            let is_sheet =
                (is("stylesheet") && !is("alternate")) || (is_deferred && dom.attr(node, "as") == Some("style"));
            let href =
                dom.attr(node, "href").filter(|href| is_sheet && links < MAX_LINKED && !href.trim().is_empty())?;
            let url = Url::options().base_url(base).parse(href).ok()?;
            links += 1;
            (matches!(url.scheme(), "http" | "https") && dom.attr(node, "disabled").is_none())
                .then(|| (Sheet::Linked(url), dom.scope(node), applies))
        };
        StyleSheets((0..dom.len()).filter(|&node| is_active(node)).filter_map(sheet).collect())
    }

    /// The URLs that the page links or imports, without repeats.
    pub(super) fn urls(&self) -> Vec<Url> {
        let mut urls = Vec::new();
        for (sheet, ..) in &self.0 {
            let own = match sheet {
                Sheet::Embedded(sheet) => sheet.imports(),
                Sheet::Linked(url) => std::slice::from_ref(url),
            };
            for url in own {
                if urls.len() < MAX_LINKED && !urls.contains(url) {
                    urls.push(url.clone());
                }
            }
        }
        urls
    }

    pub(super) fn cascade<'a, 's: 'a>(
        &'a self,
        dom: &'a Dom,
        classes: &PageClasses,
        linked: Linked<'_, 's>,
        linked_can_hide: bool,
    ) -> Cascade<'a> {
        let mut cascade = Cascade::new(dom);
        let mut budget = MAX_LINKED;
        for &(ref sheet, scope, applies) in &self.0 {
            let (urls, embedded) = match sheet {
                Sheet::Embedded(sheet) => (sheet.imports(), Some(sheet)),
                Sheet::Linked(url) => (std::slice::from_ref(url), None),
            };
            let mut sheets = Vec::new();
            with_imports(urls, linked, MAX_IMPORT_DEPTH, &mut budget, &mut sheets);
            for sheet in sheets {
                cascade.add(sheet, Usage { scope, applies, can_hide: linked_can_hide }, classes);
            }
            if let Some(sheet) = embedded {
                cascade.add(sheet, Usage { scope, applies, can_hide: true }, classes);
            }
        }
        cascade
    }
}

/// Adds the sheets at `urls` to `out`, each after those that it imports.
fn with_imports<'s>(
    urls: &[Url],
    linked: Linked<'_, 's>,
    depth: usize,
    budget: &mut usize,
    out: &mut Vec<&'s StyleSheet>,
) {
    for sheet in urls.iter().filter_map(linked) {
        let Some(rest) = budget.checked_sub(1) else { return };
        *budget = rest;
        if depth > 0 {
            with_imports(sheet.imports(), linked, depth - 1, budget, out);
        }
        out.push(sheet);
    }
}

/// The class names in the page, which only a page with style sheets needs.
pub(super) fn classes(dom: &Dom) -> PageClasses<'_> {
    let mut classes = PageClasses::with_capacity(dom.len() / 4);
    classes.extend(dom.all_classes());
    classes
}
