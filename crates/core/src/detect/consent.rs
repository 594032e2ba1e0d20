//! Recognises a cookie consent page that has no content behind it.
//!
//! A consent dialog over an article is not a wall, because the article is in the page too.

use std::sync::LazyLock;

use hermes_markdown::{Element, Selector};
use serde::Deserialize;

use super::observation::Observation;
use super::own_text::{MAX_ELEMENTS, OwnText, contains_any, selector};
use crate::sites::fields::{self, fold};

/// A longer page has more on it than a request for consent.
const MAX_PAGE_BYTES: usize = 8192;
/// With less text of its own than this, the page's consent banner is all that there is to read.
const MIN_OWN_BYTES: usize = 24;
/// A request for consent has at least one of its usual words in this many bytes.
const BYTES_PER_WORD: usize = 130;
/// A shorter block is a label, and is not counted as content.
const MIN_BLOCK_BYTES: usize = 12;

static WORDS: LazyLock<Words> =
    LazyLock::new(|| toml::from_str(include_str!("consent.toml")).expect("the consent words are valid"));
static BUTTONS: LazyLock<Selector> =
    LazyLock::new(|| selector("button, input[type=submit], input[type=button], a, [role=button]"));
static BLOCKS: LazyLock<Selector> = LazyLock::new(|| selector(":is(p, li, td, dd, pre):not(form *)"));
static HEADLINES: LazyLock<Selector> = LazyLock::new(|| selector("h1"));

/// `consent.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Words {
    #[serde(deserialize_with = "fields::phrases")]
    subjects: Vec<String>,
    #[serde(deserialize_with = "fields::phrases")]
    vocabulary: Vec<String>,
    #[serde(deserialize_with = "fields::phrases")]
    accept: Vec<String>,
    #[serde(deserialize_with = "fields::phrases")]
    headings: Vec<String>,
    policy_paths: Vec<String>,
}

pub(super) fn is_wall(observation: &Observation, own: &OwnText) -> bool {
    let asked_path = observation.asked.path().to_ascii_lowercase();
    if own.text.len() > MAX_PAGE_BYTES || contains_any(&asked_path, &WORDS.policy_paths) {
        return false;
    }
    let whole_page;
    let text = if own.text.len() < MIN_OWN_BYTES {
        whole_page = fold(&own.page.visible_text(MAX_PAGE_BYTES));
        &whole_page
    } else {
        &own.text
    };
    if !contains_any(text, &WORDS.subjects) {
        return false;
    }
    let words: usize =
        WORDS.subjects.iter().chain(&WORDS.vocabulary).map(|word| text.matches(word.as_str()).count()).sum();
    if words * BYTES_PER_WORD < text.len() || !own.page.select(&BUTTONS).take(MAX_ELEMENTS).any(is_accept_button) {
        return false;
    }
    let headline = own.select(&HEADLINES).next().map(|headline| fold(&headline.visible_text(200)));
    let is_headed = contains_any(headline.as_ref().unwrap_or(&own.title), &WORDS.headings);
    is_headed || !own.select(&BLOCKS).any(is_other_content)
}

fn is_accept_button(button: Element) -> bool {
    let label =
        button.attr("value").filter(|_| button.name() == "input").map_or_else(|| button.visible_text(80), String::from);
    button.is_visible() && label.len() < 80 && contains_any(&fold(&label), &WORDS.accept)
}

fn is_other_content(block: Element) -> bool {
    let text = fold(&block.visible_text(1000));
    text.len() >= MIN_BLOCK_BYTES
        && ![&WORDS.subjects, &WORDS.vocabulary, &WORDS.accept].iter().any(|words| contains_any(&text, words))
}
