//! Tells an app shell, which scripts have yet to fill, from a page that is simply small.
//!
//! Scripts alone are no reason to start a browser, because server-rendered pages have them too. The page must also show
//! that something is missing.

use std::sync::LazyLock;

use hermes_markdown::{Element, Selector};
use serde::Deserialize;
use url::Url;

use super::observation::Observation;
use super::own_text::{MAX_ELEMENTS, OwnText, contains_any, selector};
use crate::sites::fields;
use crate::types::{Policy, is_same_site};

/// The reason for a page whose main content is marked as loading.
pub(crate) const STILL_LOADING: &str = "content is still loading";

/// Less text of its own than this is only a heading.
const HEADING_BYTES: usize = 24;
/// Less text than this below a heading is not a sentence.
const SENTENCE_BYTES: usize = 12;
/// A page with no heading needs this much text to count as content.
const UNHEADED_BYTES: usize = 40;
/// Less text of its own than this is a heading and a notice, and no more.
const NOTICE_BYTES: usize = 200;
/// A few sentences. A page with less may be a wall that no signature matches.
const BRIEF_BYTES: usize = 500;

static SIGNS: LazyLock<Signs> =
    LazyLock::new(|| toml::from_str(include_str!("app_shell.toml")).expect("the signs of an app shell are valid"));
static HANDLERS: LazyLock<Selector> = LazyLock::new(|| selector("body[onload]"));
static HEADINGS: LazyLock<Selector> = LazyLock::new(|| selector("h1, h2, h3"));
static FRAMES: LazyLock<Selector> = LazyLock::new(|| selector("frame[src], iframe[src]"));
static NOSCRIPTS: LazyLock<Selector> = LazyLock::new(|| selector("noscript"));
static EMPTY: LazyLock<Selector> =
    LazyLock::new(|| selector(":not(:has(*), a, input, img, br, hr, i, button, textarea, svg *)"));

/// `app_shell.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Signs {
    #[serde(deserialize_with = "fields::selector")]
    mount_points: Selector,
    #[serde(deserialize_with = "fields::selector")]
    placeholders: Selector,
    container_ids: Vec<String>,
    loading_words: Vec<String>,
    notices: Vec<String>,
    wall_words: Vec<String>,
    passive_urls: Vec<String>,
    passive_snippets: Vec<String>,
    writing_calls: Vec<String>,
    replacing_calls: Vec<String>,
}

/// The elements in which frameworks mount their application.
pub(super) fn mount_points() -> &'static Selector {
    &SIGNS.mount_points
}

/// Why a higher tier may get more than this page holds. `own` is missing for a full page and for a file.
pub(super) fn thinness(
    observation: &Observation,
    own: Option<&OwnText>,
    min_content_bytes: usize,
) -> Option<&'static str> {
    let is_loading = || !observation.rendered && observation.page.is_some_and(|page| page.is_loading());
    let reason = own.and_then(|own| short_page_thinness(observation, own, min_content_bytes));
    reason.or_else(|| is_loading().then_some(STILL_LOADING))
}

fn short_page_thinness(observation: &Observation, own: &OwnText, min_content_bytes: usize) -> Option<&'static str> {
    let own_bytes = own.text.len();
    if own.visible_bytes == 0 {
        return Some(if could_be_filled(own) { "app shell" } else { "empty" });
    }
    if own_bytes >= min_content_bytes {
        return None;
    }
    let is_short = own.visible_bytes < min_content_bytes;
    let reason = if observation.rendered {
        is_still_loading(own).then_some("app shell")
    } else if own_bytes < NOTICE_BYTES && is_mostly_a_frame(observation.url, own) {
        Some("content is in a frame")
    } else if !could_be_filled(own) {
        None
    } else if awaits_scripts(own) {
        Some("app shell")
    } else {
        let is_short_by_rule = is_short && min_content_bytes > Policy::default().min_content_bytes;
        let may_be_a_wall = own_bytes < BRIEF_BYTES && contains_any(&own.text, &SIGNS.wall_words);
        (is_short_by_rule || may_be_a_wall).then_some("short content")
    };
    let is_thin = is_short && (!observation.rendered || own_bytes < BRIEF_BYTES);
    reason.or((is_thin && is_mismatch(observation.asked, observation.url)).then_some("URL mismatch"))
}

/// Whether the page has a script that might write to it or navigate away from it.
fn could_be_filled(own: &OwnText) -> bool {
    let is_active = |script: Element| match script.attr("src") {
        Some(url) => !contains_any(&url.to_ascii_lowercase(), &SIGNS.passive_urls),
        // Obfuscated code shows none of the usual calls, but then it is all that its page has.
        None => {
            active_code(script).is_some_and(|code| own.text.is_empty() || contains_any(&code, &SIGNS.writing_calls))
        }
    };
    // A page that only says that it is loading is waiting for its script, however harmless that script looks.
    let waits = own.text.len() < NOTICE_BYTES && says_loading(&own.text);
    own.scripts().any(|script| waits || is_active(script)) || own.page.select(&HANDLERS).next().is_some()
}

/// The code of an inline script, unless it only loads a counter.
fn active_code(script: Element) -> Option<String> {
    Some(script.text()).filter(|code| !(code.len() < 2000 && contains_any(code, &SIGNS.passive_snippets)))
}

/// Whether the page has only headings, or too little text to be content.
fn has_no_body_text(own: &OwnText) -> bool {
    match own.select(&HEADINGS).map(|heading| heading.visible_text(NOTICE_BYTES).len() + 1).sum() {
        0 => own.text.len() < UNHEADED_BYTES,
        heading_bytes => own.text.len() < heading_bytes + SENTENCE_BYTES,
    }
}

/// Whether a frame holds the page's content. A map or a video beside a notice does not.
fn is_mostly_a_frame(url: &Url, own: &OwnText) -> bool {
    own.select(&FRAMES).any(|frame| {
        let Some(source) = frame.attr("src").and_then(|source| url.join(source).ok()) else { return false };
        let pixels = |name| frame.attr(name).and_then(|size| size.trim_end_matches("px").parse::<u32>().ok());
        let is_tiny = ["width", "height"].into_iter().any(|name| pixels(name).is_some_and(|size| size < 100));
        let style = frame.attr("style").unwrap_or_default().replace(' ', "");
        let is_tall = pixels("height") >= Some(600)
            || frame.attr("height") == Some("100%")
            || style.contains("vh")
            || style.contains("height:100%");
        let is_content = source.origin() == url.origin() || is_tall || own.text.len() < HEADING_BYTES;
        matches!(source.scheme(), "http" | "https") && !is_tiny && is_content
    })
}

fn awaits_scripts(own: &OwnText) -> bool {
    let is_notice_page = own.text.len() < NOTICE_BYTES;
    let needs_javascript =
        || own.page.select(&NOSCRIPTS).take(16).any(|element| is_notice(&element.text().to_lowercase()));
    let inline_code: Vec<String> = own.scripts().filter_map(active_code).collect();
    let replaces_itself =
        || inline_code.iter().any(|code| code.len() < 2000 && contains_any(code, &SIGNS.replacing_calls));
    has_no_body_text(own)
        || has_empty_mount_point(own)
        || shows_placeholder(own)
        || has_container_to_fill(own, &inline_code)
        || is_notice_page && (replaces_itself() || needs_javascript() && own.select(&HEADINGS).next().is_none())
}

/// Whether there is an empty element that a script probably fills: one whose id an inline script names, a table with no
/// rows, or on a brief page a custom element or a container whose id suggests content.
fn has_container_to_fill(own: &OwnText, inline_code: &[String]) -> bool {
    let is_brief = own.text.len() < BRIEF_BYTES;
    let is_filled_inline = |id: &str| {
        let mut short_scripts = inline_code.iter().filter(|code| code.len() < 20_000).take(16);
        short_scripts.any(|code| mentions_id(code, id) && contains_any(code, &SIGNS.writing_calls))
    };
    let is_candidate = |element: &Element| match (element.name(), element.attr("id")) {
        ("tbody", _) => true,
        ("div" | "section" | "article" | "ul" | "ol" | "table", Some(id))
            if is_brief && contains_any(&id.to_ascii_lowercase(), &SIGNS.container_ids) =>
        {
            true
        }
        (_, Some(id)) if !id.is_empty() && is_filled_inline(id) => true,
        (name, _) => is_brief && name.contains('-') && !name.split('-').any(|word| matches!(word, "toolbar" | "icon")),
    };
    let empty = own.page.select(&EMPTY).filter(|element| element.is_visible() && element.visible_text(8).is_empty());
    empty.take(MAX_ELEMENTS).filter(is_candidate).any(OwnText::is_own)
}

/// Whether a script names an element by its id: in a string, in a selector, or as a global variable.
fn mentions_id(code: &str, id: &str) -> bool {
    code.match_indices(id).any(|(start, _)| {
        let (before, after) = (&code[..start], &code[start + id.len()..]);
        let is_variable = after.starts_with('.') && !before.ends_with(|c: char| c.is_alphanumeric() || c == '.');
        is_variable || before.ends_with(['#', '"', '\'', '`']) && after.starts_with(['"', '\'', '`'])
    })
}

fn is_still_loading(own: &OwnText) -> bool {
    let own_bytes = own.text.len();
    own_bytes < HEADING_BYTES && has_empty_mount_point(own) || own_bytes < NOTICE_BYTES && shows_placeholder(own)
}

/// Whether the page shows a skeleton, "Loading…", an unfilled template, or a notice about JavaScript.
fn shows_placeholder(own: &OwnText) -> bool {
    let text = &own.text;
    own.select(&SIGNS.placeholders).next().is_some()
        || says_loading(text)
        || text.contains("{{") && text.contains("}}")
        || is_notice(text)
}

fn is_notice(text: &str) -> bool {
    contains_any(text, &SIGNS.notices)
}

fn has_empty_mount_point(own: &OwnText) -> bool {
    own.select(&SIGNS.mount_points).any(|element| element.visible_text(8).is_empty())
}

/// Matches "Loading…" and "Loading your orders...", but not "Loading dock hours".
fn says_loading(text: &str) -> bool {
    SIGNS.loading_words.iter().flat_map(|word| text.match_indices(word.as_str())).any(|(start, word)| {
        let after = &text[start + word.len()..];
        let soon = &after[..after.floor_char_boundary(30)];
        let starts_a_word = !text[..start].ends_with(|character: char| character.is_ascii_alphabetic());
        starts_a_word && (after.len() <= 3 || soon.contains('…') || soon.contains("..."))
    })
}

/// Whether the response came from another site, or from the home page when a deeper page was asked for.
fn is_mismatch(asked: &Url, url: &Url) -> bool {
    let is_home = |url: &Url| {
        let path = url.path().trim_matches('/');
        (path.is_empty() || path.starts_with("index."))
            && !url.fragment().is_some_and(|route| route.starts_with(['/', '!']))
    };
    !is_same_site(asked, url) || is_home(url) && !is_home(asked)
}
