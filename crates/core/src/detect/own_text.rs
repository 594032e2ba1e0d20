//! A page's own text: what is visible outside the site's navigation, header, footer, sidebars and cookie banner.
//!
//! An app shell or a challenge inside a large menu and footer has plenty of text, but none of its own.

use std::{iter::successors, sync::LazyLock};

use hermes_markdown::{Element, Page, Selector};

use crate::sites::fields::fold;

/// A page with this much visible text is full, and is not examined further.
const FULL_BYTES: usize = 24 * 1024;
/// The same for a page with an empty mount point, whose text may all be menus.
const FULL_BYTES_IF_UNMOUNTED: usize = 512 * 1024;
/// Limits the work on a page that consists only of the elements that we look for.
pub(super) const MAX_ELEMENTS: usize = 500;

const BOILERPLATE_ROLES: &[&str] = &["navigation", "banner", "contentinfo", "complementary", "search", "menubar"];
/// Whole ids and class names, in lower case and without `-` and `_`, of under 24 letters.
const BOILERPLATE_NAMES: &[&str] = &[
    "nav",
    "navbar",
    "navigation",
    "mainnav",
    "topnav",
    "topbar",
    "menu",
    "mainmenu",
    "megamenu",
    "header",
    "siteheader",
    "globalheader",
    "footer",
    "sitefooter",
    "pagefooter",
    "globalfooter",
    "sidebar",
    "cookiebanner",
    "cookienotice",
    "cookieconsent",
    "cookiebar",
    "onetrustconsentsdk",
    "cybotcookiebotdialog",
];

static ANY: LazyLock<Selector> = LazyLock::new(|| selector("*"));
static SCRIPTS: LazyLock<Selector> = LazyLock::new(|| selector("script"));
static CONTROLS: LazyLock<Selector> = LazyLock::new(|| selector("a[href], button, input"));
static FIELDS: LazyLock<Selector> = LazyLock::new(|| selector("input, textarea"));

pub(super) fn selector(css: &str) -> Selector {
    css.parse().expect("the detector's selectors are valid")
}

pub(super) struct OwnText<'a> {
    pub page: &'a Page,
    /// The length of all visible text.
    pub visible_bytes: usize,
    /// The visible text outside navigation, headers, footers and sidebars, folded for matching.
    pub text: String,
    /// The title, folded for matching.
    pub title: String,
}

impl<'a> OwnText<'a> {
    /// Returns `None` for a page that has so much text that it cannot be a wall or an app shell.
    pub fn unless_full(page: &'a Page, min_content_bytes: usize, mount_points: &Selector) -> Option<Self> {
        let is_unmounted = |element: Element| element.is_visible() && element.visible_text(8).is_empty();
        let full = FULL_BYTES.max(min_content_bytes);
        Self::up_to(page, full).or_else(|| {
            page.select(mount_points).take(16).find(|element| is_unmounted(*element))?;
            Self::up_to(page, FULL_BYTES_IF_UNMOUNTED).filter(|own| own.text.len() < full)
        })
    }

    fn up_to(page: &'a Page, full: usize) -> Option<Self> {
        // Truncation may drop a whole character and a space, so ask for a little more.
        let text = page.visible_text(full.saturating_add(8));
        if text.len() >= full {
            return None;
        }
        let (mut own_text, mut rest) = (String::new(), text.as_str());
        let boilerplate = page.select(&ANY).filter(|element| is_boilerplate(*element)).take(MAX_ELEMENTS);
        for element in boilerplate.filter(|element| element.parent().is_none_or(Self::is_own)) {
            if let Some((before, after)) = rest.split_once(&element.visible_text(full)) {
                own_text.push_str(before.trim_start());
                rest = after;
            }
        }
        own_text.push_str(rest.trim_start());
        let title = fold(&page.title().unwrap_or_default());
        Some(Self { page, visible_bytes: text.len(), text: fold(own_text.trim_end()), title })
    }

    /// The visible elements outside the boilerplate that match.
    pub fn select<'s>(&'s self, selector: &'s Selector) -> impl Iterator<Item = Element<'s>> {
        self.page.select(selector).take(MAX_ELEMENTS).filter(|element| is_shown(*element) && Self::is_own(*element))
    }

    /// Whether an element is outside the boilerplate.
    pub fn is_own(element: Element) -> bool {
        !successors(Some(element), Element::parent).any(is_boilerplate)
    }

    pub fn has_controls(&self) -> bool {
        self.select(&CONTROLS).next().is_some()
    }

    /// The scripts that a browser would run, as opposed to data blocks and templates.
    pub fn scripts(&self) -> impl Iterator<Item = Element<'_>> {
        self.page.select(&SCRIPTS).take(MAX_ELEMENTS).filter(|script| {
            let kind = script.attr("type").unwrap_or_default().trim().to_ascii_lowercase();
            kind.is_empty() || ["script", "module", "babel"].iter().any(|runnable| kind.ends_with(runnable))
        })
    }

    /// The page's own text fields, except search boxes and the answer to a captcha.
    pub fn fields(&self) -> impl Iterator<Item = Element<'_>> {
        self.select(&FIELDS).filter(|field| {
            let kind = field.attr("type").unwrap_or("text").to_ascii_lowercase();
            let labels = ["name", "id", "placeholder"].map(|name| field.attr(name).unwrap_or_default().to_lowercase());
            let is_excluded = |label: &String| {
                let words =
                    ["search", "captcha", "verif", "answer", "验证", "checkcode", "vcode", "authcode", "seccode"];
                matches!(label.as_str(), "q" | "code") || words.iter().any(|word| label.contains(word))
            };
            kind == "password"
                || ["text", "email", "tel", "url"].contains(&kind.as_str()) && !labels.iter().any(is_excluded)
        })
    }
}

/// Whether an element has an effect: it is visible, or it is of a kind that is never visible.
pub(super) fn is_shown(element: Element) -> bool {
    element.is_visible() || matches!(element.name(), "script" | "meta" | "link")
}

pub(super) fn contains_any(text: &str, parts: &[String]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Whether `text` contains one of `phrases` outside quotation marks.
pub(super) fn says_any(text: &str, phrases: &[String]) -> bool {
    phrases.iter().any(|phrase| says(text, phrase))
}

/// Whether `text` contains `phrase` outside quotation marks.
pub(super) fn says(text: &str, phrase: &str) -> bool {
    text.match_indices(phrase).any(|(start, _)| {
        let before = &text[..start];
        let is_open = |&(open, close): &(char, char)| before.rfind(open) > before.rfind(close);
        let in_quotes =
            before.matches('"').count() % 2 == 1 || [('“', '”'), ('「', '」'), ('«', '»')].iter().any(is_open);
        !in_quotes && !before.ends_with(['‘', '„']) && !before.ends_with(" '")
    })
}

fn is_boilerplate(element: Element) -> bool {
    let is_listed = |name: &str| {
        let (mut letters, mut length) = ([0; 24], 0);
        for (slot, byte) in letters.iter_mut().zip(name.bytes().filter(|&byte| byte != b'-' && byte != b'_')) {
            (*slot, length) = (byte.to_ascii_lowercase(), length + 1);
        }
        BOILERPLATE_NAMES.iter().any(|listed| listed.as_bytes() == &letters[..length])
    };
    let is_named = || {
        element.attr("role").is_some_and(|role| BOILERPLATE_ROLES.contains(&role))
            || element.attr("id").is_some_and(is_listed)
            || element.attr("class").is_some_and(|classes| classes.split_ascii_whitespace().any(is_listed))
    };
    // Inside the content, a header holds the headline and a menu may be a restaurant's.
    let is_in_content =
        || successors(element.parent(), Element::parent).any(|outer| matches!(outer.name(), "main" | "article"));
    match element.name() {
        "nav" | "aside" => true,
        "header" | "footer" => !is_in_content(),
        "div" | "section" | "ul" | "form" | "table" | "td" => is_named() && !is_in_content(),
        _ => false,
    }
}
