//! Matches a page against the signatures of challenges and block pages.

use std::sync::LazyLock;

use hermes_fetch::HeaderMap;
use hermes_markdown::{Page, Selector};
use serde::Deserialize;
use url::Url;

use super::observation::Observation;
use super::own_text::{MAX_ELEMENTS, OwnText, is_shown, says, says_any, selector};
use crate::sites::fields::{self, fold};
use crate::sites::{Challenge, is_on};
use crate::types::{Evidence, Verdict};

/// With less text of its own than this, a page that has a vendor's markup is that vendor's challenge.
const LITTLE_BYTES: usize = 2048;
/// Phrases and widgets also occur on real pages, so with a 2xx status the page must have even less text.
const BARE_BYTES: usize = 500;
/// On a page with no form, image or script, a phrase counts only if the page is about as short as the phrase.
const NOTICE_BYTES: usize = 200;
/// A block page that explains itself has less text than this.
const EXPLAINED_BYTES: usize = 1200;
/// A longer script is an application, which may mention a vendor without being its challenge.
const MAX_SCRIPT_BYTES: usize = 32 * 1024;
/// How far into a page a site's own phrases are looked for.
const SITE_TEXT_BYTES: usize = 256 * 1024;
const GENERIC: &str = "generic";

static INTERACTIVE: LazyLock<Selector> = LazyLock::new(|| selector("script, form, input, button, iframe, canvas, img"));
static CONTROLS: LazyLock<Selector> = LazyLock::new(|| selector("form, input, button, iframe, canvas"));
static HEADLINES: LazyLock<Selector> = LazyLock::new(|| selector("h1"));
static ARTICLE_HEADLINES: LazyLock<Selector> = LazyLock::new(|| selector("main h1, article h1"));
static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        signature: Vec<Signature>,
    }
    toml::from_str::<File>(include_str!("signatures.toml")).expect("the signatures are valid").signature
});

/// The head of `signatures.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Signature {
    provider: String,
    kind: Kind,
    #[serde(default)]
    hosts: Vec<String>,
    #[serde(default)]
    headers: Vec<String>,
    #[serde(default, deserialize_with = "fields::selectors")]
    selectors: Vec<Selector>,
    #[serde(default)]
    scripts: Vec<String>,
    #[serde(default, deserialize_with = "fields::selectors")]
    widgets: Vec<Selector>,
    #[serde(default, deserialize_with = "fields::phrases")]
    titles: Vec<String>,
    #[serde(default, deserialize_with = "fields::phrases")]
    phrases: Vec<String>,
    #[serde(default, deserialize_with = "fields::phrases")]
    statements: Vec<String>,
    #[serde(default, deserialize_with = "fields::phrases")]
    causes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Challenge,
    Interstitial,
    Refusal,
}

/// Evidence that `url` is on a host that serves nothing but captchas.
pub(super) fn of_host(url: &Url) -> Option<Evidence> {
    SIGNATURES.iter().find_map(|signature| {
        let host = signature.hosts.iter().find(|host| is_on(url, std::slice::from_ref(host)))?;
        Some(Evidence::new(&signature.provider, host))
    })
}

/// Evidence of a site's own challenge.
pub(super) fn of_site(challenge: &Challenge, page: &Page) -> Option<Evidence> {
    let shown = challenge.selectors.iter().find(|selector| shows(page, selector));
    let signal = shown.map(Selector::as_str).or_else(|| {
        let text = fold(&page.visible_text(SITE_TEXT_BYTES));
        challenge.phrases.iter().map(String::as_str).find(|phrase| text.contains(phrase))
    })?;
    Some(Evidence::new(&challenge.provider, signal))
}

/// The verdict of the first signature that matches. `own` is missing for a full page and for a file.
pub(super) fn general(observation: &Observation, own: Option<&OwnText>, refused: bool) -> Option<Verdict> {
    let succeeded = (200..300).contains(&observation.status) && !refused;
    let limit = if refused { 2 * LITTLE_BYTES } else { LITTLE_BYTES };
    let sparse =
        own.filter(|own| own.text.len() < limit || has_vendor_title(own)).map(|own| SparsePage::new(own, refused));
    // A script may have replaced a challenge with the page, which leaves the challenge's headers in place.
    let headers_apply = !observation.rendered || !succeeded || sparse.as_ref().is_some_and(|page| page.is_bare);

    SIGNATURES.iter().find_map(|signature| {
        // A vendor puts its name on every response that it serves, so that header counts only on a refusal.
        let headers_count = headers_apply && (refused || signature.kind != Kind::Refusal);
        let header = signature.headers.iter().find(|signal| headers_count && has_header(observation.headers, signal));
        let signal = header.map(String::as_str).or_else(|| sparse.as_ref()?.signal(signature))?;
        let evidence = Evidence::new(&signature.provider, signal);
        Some(match signature.kind {
            Kind::Challenge => Verdict::Challenge(evidence),
            Kind::Interstitial => Verdict::Interstitial(evidence),
            Kind::Refusal => Verdict::Refused((signature.provider != GENERIC).then_some(evidence)),
        })
    })
}

/// Whether the page shows a captcha widget anywhere, whatever else it has.
pub(super) fn shows_captcha(page: &Page) -> bool {
    let challenges = SIGNATURES.iter().filter(|signature| signature.kind == Kind::Challenge);
    challenges.flat_map(|signature| &signature.widgets).any(|widget| shows(page, widget))
}

/// Whether the page has both the title and the markup of one vendor's challenge. The length of its text then does not
/// matter: some challenges put kilobytes of obfuscated code into the page as text.
fn has_vendor_title(own: &OwnText) -> bool {
    SIGNATURES.iter().any(|signature| {
        signature.titles.iter().any(|title| is_titled(&own.title, title))
            && signature.selectors.iter().any(|selector| shows(own.page, selector))
    })
}

fn has_header(headers: &HeaderMap, signal: &str) -> bool {
    let (name, wanted) = signal.split_once(": ").unwrap_or((signal, ""));
    headers
        .get_all(name)
        .iter()
        .any(|value| value.to_str().is_ok_and(|value| value.to_ascii_lowercase().contains(wanted)))
}

/// A page with little text of its own.
struct SparsePage<'a> {
    own: &'a OwnText<'a>,
    /// The address or the text of each script.
    scripts: Vec<String>,
    /// Whether there is so little to read or fill in that a phrase or a widget must be the purpose of the page.
    is_bare: bool,
    /// Whether its text can be a challenge or a refusal, as opposed to a note about one.
    words_count: bool,
    /// The first visible `h1`, folded for matching.
    headline: String,
    /// Whether it is an article with nothing to solve, such as a short post about captchas.
    is_article: bool,
    /// Whether it calls itself a challenge and contains one. It then counts even beside a newsletter form or an explanation.
    is_declared: bool,
}

impl<'a> SparsePage<'a> {
    fn new(own: &'a OwnText<'a>, refused: bool) -> Self {
        let scripts = own.scripts().map(|script| script.attr("src").map_or_else(|| script.text(), String::from));
        let is_sign_in = || own.fields().any(|field| field.attr("type") == Some("password"));
        let is_bare =
            if refused { !is_sign_in() } else { own.text.len() < BARE_BYTES && own.fields().next().is_none() };
        let words_count = refused || own.text.len() < NOTICE_BYTES || own.page.select(&INTERACTIVE).next().is_some();
        let page = own.page;
        let headline = page.select(&HEADLINES).take(MAX_ELEMENTS).find(|element| element.is_visible());
        let headline = headline.map(|element| fold(&element.visible_text(200))).unwrap_or_default();
        let is_demand = |text: &str| {
            let demands = SIGNATURES.iter().filter(|signature| signature.kind != Kind::Refusal);
            demands.flat_map(|signature| &signature.phrases).any(|phrase| says(text, phrase))
        };
        let challenges = || SIGNATURES.iter().filter(|signature| signature.kind == Kind::Challenge);
        let has_widget = || shows_captcha(page);
        let is_named = challenges()
            .flat_map(|signature| &signature.titles)
            .any(|signal| is_titled(&own.title, signal) || is_titled(&headline, signal));
        let takes_a_message = || is_sign_in() || own.fields().any(|field| field.name() == "textarea");
        let is_declared = (is_named
            && (has_widget() || is_demand(&own.text) && own.select(&CONTROLS).next().is_some())
            || is_demand(&headline) && has_widget())
            && !takes_a_message();
        let is_article = !refused
            && own.select(&ARTICLE_HEADLINES).next().is_some()
            && own.select(&CONTROLS).next().is_none()
            && !is_demand(&headline);
        Self {
            own,
            words_count,
            headline,
            is_article,
            is_declared,
            scripts: scripts.filter(|script| script.len() <= MAX_SCRIPT_BYTES).collect(),
            is_bare,
        }
    }

    fn signal<'s>(&self, signature: &'s Signature) -> Option<&'s str> {
        let OwnText { page, text: own_text, title, .. } = self.own;
        let markup = signature.selectors.iter().find(|selector| shows(page, selector));
        let script =
            || signature.scripts.iter().find(|signal| self.scripts.iter().any(|script| script.contains(*signal)));
        let strong = markup.map(Selector::as_str).or_else(|| script().map(String::as_str));
        let strong = strong.or_else(|| self.statement_with_cause(signature));
        if strong.is_some() || !(self.is_bare || self.is_declared) {
            return strong;
        }
        let widget = signature
            .widgets
            .iter()
            .find(|selector| self.own.select(selector).next().is_some() || self.is_declared && shows(page, selector));
        // A block page has nothing to solve either, so for a refusal it does not matter that the page looks like an article.
        if widget.is_some() || !self.words_count || self.is_article && signature.kind != Kind::Refusal {
            return widget.map(Selector::as_str);
        }
        let titled =
            signature.titles.iter().find(|signal| is_titled(title, signal) || is_titled(&self.headline, signal));
        titled.or_else(|| signature.phrases.iter().find(|phrase| says(own_text, phrase))).map(String::as_str)
    }

    /// A statement such as "blocked" counts if the page also names a cause, such as "your IP address".
    fn statement_with_cause<'s>(&self, signature: &'s Signature) -> Option<&'s str> {
        let text = &self.own.text;
        let limit = if self.is_article { BARE_BYTES } else { EXPLAINED_BYTES };
        let has_something_to_solve = || self.own.select(&CONTROLS).next().is_some() && text.len() < BARE_BYTES;
        let applies = !signature.causes.is_empty()
            && text.len() < limit
            && self.own.fields().next().is_none()
            && (signature.kind != Kind::Challenge || has_something_to_solve());
        let statement = signature
            .statements
            .iter()
            .find(|phrase| applies && (says(text, phrase) || says(&self.own.title, phrase)))?;
        says_any(text, &signature.causes).then_some(statement.as_str())
    }
}

fn shows(page: &Page, selector: &Selector) -> bool {
    page.select(selector).take(MAX_ELEMENTS).any(is_shown)
}

/// Whether `signal` is the whole title, or one whole part of it.
fn is_titled(title: &str, signal: &str) -> bool {
    let mut parts = title.split(['|', '–', '—', '·', '_', '-']);
    parts.any(|part| part.trim_matches(|character: char| !character.is_alphanumeric()) == signal)
}
