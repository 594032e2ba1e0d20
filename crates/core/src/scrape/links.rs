//! Collects a page's links for a site crawl or a site map, within bounds.

use std::collections::HashSet;
use std::sync::LazyLock;

use hermes_markdown::{Document, Element, Page, Selector, search};
use url::Url;

use crate::detect::{is_action_text, is_action_url};
use crate::extract::Extractor;
use crate::types::{Body, Capture, Failure, PageLinks, Plan, normalised};

/// The sitemap protocol's limit.
pub(crate) const MAX_LINK_BYTES: usize = 2048;
/// The most bytes of URLs that are resolved for one page. A long `<base>` makes every short link long.
const MAX_TOTAL_BYTES: usize = 8 << 20;
const MAX_SITEMAPS: usize = 10;
/// Frameworks make a link with one of these attributes send a request that changes something.
const ACTION_ATTRIBUTES: [&str; 9] = [
    "data-method",
    "data-turbo-method",
    "data-confirm",
    "data-turbo-confirm",
    "data-csrf",
    "hx-post",
    "hx-put",
    "hx-patch",
    "hx-delete",
];

/// Returns the links of a captured HTML page, if a site crawl needs them.
pub(super) async fn of_capture(
    extractor: &Extractor,
    plan: &Plan,
    capture: &mut Capture,
) -> Result<Option<PageLinks>, Failure> {
    if !plan.options.is_site_page || !matches!(capture.body, Body::Page(_)) {
        return Ok(None);
    }
    let (body, is_signed_in) = (std::mem::take(&mut capture.body), plan.session_id().is_some());
    let collect = move || (if let Body::Page(page) = &body { Some(of_page(page, is_signed_in).0) } else { None }, body);
    let (links, body) = extractor.run(collect).await?;
    capture.body = body;
    Ok(links)
}

/// Returns the links in the Markdown of any other document, if a site crawl needs them.
pub(super) fn of_document(plan: &Plan, capture: &Capture, document: &Document) -> Option<PageLinks> {
    plan.options.is_site_page.then(|| of_markdown(&document.body, &capture.url, plan.session_id().is_some()).0)
}

/// Returns a page's links, and the text of each.
pub(crate) fn of_page(page: &Page, is_signed_in: bool) -> (PageLinks, Vec<String>) {
    static OTHERS: LazyLock<Selector> =
        LazyLock::new(|| "link[rel][href], area[href], frame[src]".parse().expect("the selector is valid"));
    let mut links = Collector::new(is_signed_in);
    for (element, url, text) in page.link_elements() {
        if !links.add(&url, text, is_signed_in && is_action(&element)) {
            break;
        }
    }
    for element in page.select(&OTHERS).take(1000) {
        let Some(url) = element.attr("href").or(element.attr("src")).and_then(|href| page.resolve(href)) else {
            continue;
        };
        let rel = element.attr("rel").unwrap_or_default();
        let has_rel = |name: &str| rel.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case(name));
        if has_rel("canonical") {
            links.links.canonical.get_or_insert_with(|| url.into());
        } else if has_rel("sitemap") {
            links.add_sitemap(&url);
        } else if element.name() != "link" || has_rel("next") {
            links.add(&url, element.attr("alt").unwrap_or_default().to_owned(), is_signed_in && is_action(&element));
        }
    }
    links.finish()
}

/// Returns the links of a Markdown text at `base`, and the text of each.
pub(crate) fn of_markdown(markdown: &str, base: &Url, is_signed_in: bool) -> (PageLinks, Vec<String>) {
    let mut links = Collector::new(is_signed_in);
    for (reference, text) in search::links(markdown) {
        if base.join(&reference).is_ok_and(|url| !links.add(&url, text, false)) {
            break;
        }
    }
    links.finish()
}

fn is_action(link: &Element) -> bool {
    let mut labels = ["title", "aria-label"].into_iter().filter_map(|name| link.attr(name));
    ACTION_ATTRIBUTES.iter().any(|name| link.attr(name).is_some()) || labels.any(is_action_text)
}

#[derive(Default)]
struct Collector {
    is_signed_in: bool,
    links: PageLinks,
    found: Vec<(String, String)>,
    seen: HashSet<String>,
    /// If one link to a URL is an action, no other link to it is followed either.
    actions: HashSet<String>,
    bytes: usize,
}

impl Collector {
    fn new(is_signed_in: bool) -> Self {
        Self { is_signed_in, ..Self::default() }
    }

    /// Returns whether there is room for more.
    fn add(&mut self, url: &Url, text: String, is_action: bool) -> bool {
        self.bytes += url.as_str().len();
        self.links.is_truncated = self.bytes > MAX_TOTAL_BYTES;
        if self.links.is_truncated || url.as_str().len() > MAX_LINK_BYTES {
            return !self.links.is_truncated;
        }
        let name = url.path().rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        if name.contains("sitemap") && [".xml", ".xml.gz"].iter().any(|end| name.ends_with(end)) {
            self.add_sitemap(url);
            return true;
        }
        let key = normalised(url);
        if is_action || self.is_signed_in && (is_action_text(&text) || is_action_url(url)) {
            self.actions.insert(key);
        } else if self.seen.insert(key.clone()) {
            self.found.push((key, text));
        }
        true
    }

    fn add_sitemap(&mut self, url: &Url) {
        if self.links.sitemaps.len() < MAX_SITEMAPS {
            self.links.sitemaps.push(url.to_string());
        }
    }

    fn finish(self) -> (PageLinks, Vec<String>) {
        let (urls, texts) = self.found.into_iter().filter(|(url, _)| !self.actions.contains(url)).unzip();
        (PageLinks { urls, has_actions: !self.actions.is_empty(), ..self.links }, texts)
    }
}
