//! One parsed HTML page, which the detector and the converter both read.

use std::borrow::Cow;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use url::Url;

use crate::document::{Error, Source};
use crate::html::css::StyleSheet;
use crate::html::dom::{Dom, NodeId, Syntax, Tag};
use crate::html::encoding::declared_in_meta;
use crate::html::generated;
use crate::html::origin::Origin;
use crate::html::selector::Selector;
use crate::html::style_sheets::{self, StyleSheets};
use crate::html::tabs::Tabs;
use crate::html::visibility::{self, Visibility};
use crate::text::decode;
use crate::text::{push_squeezed, squeeze};

const MAX_TITLE_BYTES: usize = 1000;
const MAX_LINK_TEXT_BYTES: usize = 300;
const MAX_LINKS: usize = 100_000;
/// The most that all links may take. A long `<base>` makes every short link long.
const MAX_LINK_BYTES: usize = 16 << 20;
/// The longest URL that is resolved, and that links are resolved against.
pub(crate) const MAX_URL_BYTES: usize = 8192;

/// A parsed HTML page.
#[derive(Debug)]
pub struct Page {
    pub(crate) dom: Dom,
    pub(crate) origin: Origin,
    /// How each node appears.
    pub(crate) visibility: Vec<Visibility>,
    pub(crate) url: Option<Url>,
    pub(crate) base: Option<Url>,
    /// A browser writes the query of a link in the page's own encoding.
    encoding: &'static Encoding,
    sheets: StyleSheets,
    pub(crate) tabs: Tabs,
}

/// A `<meta http-equiv="refresh">` that names a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refresh {
    /// How long a browser would wait.
    pub delay: Duration,
    /// The URL that it would load.
    pub url: Url,
}

impl Page {
    /// Decodes and parses a page.
    pub fn parse(bytes: &[u8], source: Source) -> Result<Page, Error> {
        let encoding = decode::encoding_of(bytes, source, || declared_in_meta(bytes));
        let html = encoding.decode_with_bom_removal(bytes).0;
        let is_xhtml = match source.mime() {
            Some(mime) => mime.subtype == "xml" || mime.subtype.ends_with("+xml"),
            None => html.trim_ascii_start().starts_with("<?xml"),
        };
        let dom = Dom::parse(&html, if is_xhtml { Syntax::Xhtml } else { Syntax::Html })?;
        Ok(Page::new(dom, source.url, Origin::Http, encoding))
    }

    /// Returns a page's source as text, in the encoding that [`Page::parse`] would use.
    pub fn decode(bytes: &[u8], source: Source) -> String {
        decode::encoding_of(bytes, source, || declared_in_meta(bytes)).decode_with_bom_removal(bytes).0.into_owned()
    }

    /// Parses a page that is already text. Its origin is [`Origin::Http`].
    pub fn parse_str(html: &str, url: Option<&Url>) -> Result<Page, Error> {
        Page::parse_as(html, url, Origin::Http)
    }

    /// Parses text of the given origin, such as a browser's snapshot.
    pub fn parse_as(html: &str, url: Option<&Url>, origin: Origin) -> Result<Page, Error> {
        let dom = Dom::parse(html.strip_prefix('\u{FEFF}').unwrap_or(html), Syntax::Html)?;
        // Only a snapshot says which encoding the browser read the page in.
        let root = dom.child_elements(0).next().filter(|_| origin == Origin::Snapshot);
        let encoding = root.and_then(|root| Encoding::for_label(dom.attr(root, "data-hermes-charset")?.as_bytes()));
        Ok(Page::new(dom, url, origin, encoding.unwrap_or(UTF_8)))
    }

    fn new(mut dom: Dom, url: Option<&Url>, origin: Origin, encoding: &'static Encoding) -> Page {
        let declared = dom.all(Tag::Base).find_map(|base| dom.attr(base, "href"));
        let declared = declared.and_then(|href| Url::options().base_url(url).parse(href).ok());
        let base = declared.filter(|base| is_web(base) && base.as_str().len() <= MAX_URL_BYTES).or(url.cloned());
        let tabs = if origin == Origin::Generated { Tabs::default() } else { Tabs::find(&dom) };
        let has_styles = origin == Origin::Http && dom.all(Tag::Style).next().is_some();
        let classes = if has_styles { style_sheets::classes(&dom) } else { Default::default() };
        let sheets =
            if origin == Origin::Http { StyleSheets::find(&dom, base.as_ref(), &classes) } else { Default::default() };
        let (mut visibility, drawn) =
            visibility::compute(&dom, origin, &tabs, sheets.cascade(&dom, &classes, &|_| None, true));
        drop(classes);
        generated::apply(&mut dom, &mut visibility, &drawn);
        Page { dom, origin, visibility, url: url.cloned(), base, encoding, sheets, tabs }
    }

    /// The style sheets that the page links or imports, in order. A snapshot has none: the browser applied them.
    pub fn style_sheet_urls(&self) -> Vec<Url> {
        self.sheets.urls()
    }

    /// Works out again what is visible, now with the linked sheets. `linked` gives the sheet for a URL of
    /// [`Page::style_sheet_urls`] or of [`StyleSheet::imports`], or `None` if it could not be fetched.
    pub fn apply_style_sheets<'s>(&mut self, linked: impl Fn(&Url) -> Option<&'s StyleSheet>) {
        if !self.sheets.urls().iter().any(|url| linked(url).is_some()) {
            return;
        }
        self.dom.restore_text();
        let (dom, classes) = (&self.dom, style_sheets::classes(&self.dom));
        let compute = |can_hide| {
            visibility::compute(dom, self.origin, &self.tabs, self.sheets.cascade(dom, &classes, &linked, can_hide))
        };
        let mut styled = compute(true);
        // Sheets that hide most of the prose are waiting for a script, in a way that we did not recognise.
        let (before, after) = (visible_prose(dom, &self.visibility), visible_prose(dom, &styled.0));
        if after < before / 3 && before - after > 1000 {
            styled = compute(false);
        }
        drop(classes);
        self.visibility = styled.0;
        generated::apply(&mut self.dom, &mut self.visibility, &styled.1);
    }

    /// The page's first valid refresh, if it names a URL. One inside `noscript` does not count.
    pub fn refresh(&self) -> Option<Refresh> {
        let dom = &self.dom;
        let content = dom
            .all(Tag::Meta)
            .filter(|&meta| {
                dom.attr(meta, "http-equiv").is_some_and(|name| name.trim().eq_ignore_ascii_case("refresh"))
            })
            .filter(|&meta| !dom.ancestors(meta).any(|outer| matches!(dom.tag(outer), Tag::Noscript | Tag::Template)))
            .find_map(|meta| dom.attr(meta, "content").filter(|content| refresh_steps(content).is_some()))?;
        self.parse_refresh(content)
    }

    /// Parses the value of a `Refresh` header or `meta` tag, if it names a URL.
    pub fn parse_refresh(&self, content: &str) -> Option<Refresh> {
        let (delay, target) = refresh_steps(content)?;
        Some(Refresh { delay, url: self.resolve(Some(target).filter(|target| !target.is_empty())?)? })
    }

    /// The text of the `<title>` element.
    pub fn title(&self) -> Option<String> {
        let dom = &self.dom;
        let title = dom.all(Tag::Title).find(|&title| !dom.ancestors(title).any(|outer| dom.tag(outer) == Tag::Svg))?;
        Some(squeeze(&dom.text_content(title), MAX_TITLE_BYTES)).filter(|title| !title.is_empty())
    }

    /// The start of the text that a reader can see, on one line.
    pub fn visible_text(&self, max_bytes: usize) -> String {
        self.text_of(0, max_bytes)
    }

    /// The elements that match, hidden ones and scripts too.
    pub fn select<'a>(&'a self, selector: &'a Selector) -> impl Iterator<Item = Element<'a>> {
        selector.matches(&self.dom).map(|node| Element { page: self, node })
    }

    /// The page's `http` and `https` links with their text, in order. Links in closed menus count.
    pub fn links(&self) -> Vec<(Url, String)> {
        self.link_elements().map(|(_, url, text)| (url, text)).collect()
    }

    /// The same links as [`Page::links`], each with its element, resolved one at a time.
    pub fn link_elements(&self) -> impl Iterator<Item = (Element<'_>, Url, String)> {
        let dom = &self.dom;
        let link = move |node: NodeId| {
            let url = self.resolve(dom.attr(node, "href")?).filter(is_web)?;
            let mut words = self.text_of(node, MAX_LINK_TEXT_BYTES);
            for inner in dom.subtree(node).take(32) {
                if words.is_empty() && !dom.tag(dom.parent(inner)).is_unrendered() {
                    let label = dom.attr(inner, "aria-label").or(dom.attr(inner, "alt"));
                    words = squeeze(label.unwrap_or(dom.text(inner)), MAX_LINK_TEXT_BYTES);
                }
            }
            Some((Element { page: self, node }, url, words))
        };
        let mut bytes = 0;
        let fits = move |(_, url, text): &(Element, Url, String)| {
            bytes += url.as_str().len() + text.len();
            bytes <= MAX_LINK_BYTES
        };
        dom.all(Tag::A).take(MAX_LINKS).filter_map(link).take_while(fits)
    }

    /// Resolves a reference as a browser does. Returns `None` if it is invalid, or the URL is over 8 KiB.
    pub fn resolve(&self, reference: &str) -> Option<Url> {
        let reference = Some(reference).filter(|reference| reference.len() <= MAX_URL_BYTES)?;
        let encode: &dyn Fn(&str) -> Cow<[u8]> = &|query| self.encoding.encode(query).0;
        let options = Url::options().base_url(self.base.as_ref());
        let url = options.encoding_override(Some(encode).filter(|_| self.encoding != UTF_8)).parse(reference).ok()?;
        (url.as_str().len() <= MAX_URL_BYTES).then_some(url)
    }

    /// Whether heuristics for web pages apply.
    pub(crate) fn is_web(&self) -> bool {
        self.origin != Origin::Generated
    }

    pub(crate) fn is_hidden(&self, node: NodeId) -> bool {
        self.visibility[node].contains(Visibility::HIDDEN)
    }

    /// The visible text under a node, on one line.
    pub(crate) fn text_of(&self, root: NodeId, max_bytes: usize) -> String {
        let dom = &self.dom;
        let breaks =
            |node: NodeId| dom.tag(node).is_block() || matches!(dom.tag(node), Tag::Br | Tag::Button | Tag::Option);
        let mut out = String::new();
        // Empty elements add nothing to `out`, so they need a bound of their own.
        for node in dom.subtree(root).take(max_bytes.saturating_mul(64)).filter(|&node| !self.is_hidden(node)) {
            if breaks(node) || dom.previous_sibling(node).is_some_and(breaks) {
                push_squeezed(&mut out, " ", max_bytes);
            }
            if !push_squeezed(&mut out, dom.text(node), max_bytes) {
                break;
            }
        }
        out.truncate(out.trim_end().len());
        out
    }
}

/// The bytes of visible text that is long enough to be a sentence and not a label.
fn visible_prose(dom: &Dom, visibility: &[Visibility]) -> usize {
    let visible = (0..dom.len()).filter(|&node| !visibility[node].contains(Visibility::HIDDEN));
    visible.map(|node| dom.text(node).trim_ascii().len()).filter(|&bytes| bytes >= 60).sum()
}

pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The HTML standard's "shared declarative refresh steps".
fn refresh_steps(content: &str) -> Option<(Duration, &str)> {
    let content = content.trim_ascii_start();
    let rest = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if rest.len() == content.len() || rest.starts_with(|c: char| !c.is_ascii_whitespace() && c != ';' && c != ',') {
        return None;
    }
    let whole = content.split(|c: char| !c.is_ascii_digit()).next().unwrap_or("");
    let seconds = if whole.is_empty() { 0 } else { whole.parse().unwrap_or(u32::MAX) };
    let rest = rest.trim_ascii_start();
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest).trim_ascii_start();
    let named = rest.split_at_checked(3).filter(|(word, _)| word.eq_ignore_ascii_case("url"));
    let target =
        named.and_then(|(_, rest)| rest.trim_ascii_start().strip_prefix('=')).map_or(rest, str::trim_ascii_start);
    let target = match target.chars().next() {
        Some(quote @ ('"' | '\'')) => target[1..].split(quote).next().unwrap_or(""),
        _ => target,
    };
    Some((Duration::from_secs(seconds.into()), target))
}

/// An element of a [`Page`].
#[derive(Clone, Copy)]
pub struct Element<'a> {
    page: &'a Page,
    node: NodeId,
}

impl<'a> Element<'a> {
    /// The tag's name, in lower case for HTML.
    pub fn name(&self) -> &'a str {
        self.page.dom.name(self.node)
    }

    /// The value of an attribute, whose name is given in lower case.
    pub fn attr(&self, name: &str) -> Option<&'a str> {
        self.page.dom.attr(self.node, name)
    }

    /// All text inside as it was written, hidden text and scripts too.
    pub fn text(&self) -> String {
        self.page.dom.text_content(self.node)
    }

    /// The start of the text that a reader can see inside, on one line.
    pub fn visible_text(&self, max_bytes: usize) -> String {
        self.page.text_of(self.node, max_bytes)
    }

    /// Whether a reader can see the element or open it. A frame or a canvas can be visible, though it has no text.
    pub fn is_visible(&self) -> bool {
        let Element { page, node } = *self;
        !page.is_hidden(node) && !page.visibility[node].contains(Visibility::INVISIBLE)
    }

    /// The enclosing element.
    pub fn parent(&self) -> Option<Element<'a>> {
        self.page.dom.ancestors(self.node).next().map(|node| Element { node, ..*self })
    }
}
