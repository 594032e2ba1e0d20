//! Recognises a sign-in form that is served in place of the page that was asked for.

use std::sync::LazyLock;

use hermes_markdown::{Page, Selector};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::observation::Observation;
use super::own_text::{OwnText, contains_any, says_any, selector};
use crate::sites::fields::{self, fold};
use crate::sites::{Login, Site};

/// A sign-in page may carry terms and advertising, but less text than an article.
const PAGE_BYTES: usize = 4096;
/// A form with a heading and a few sentences around it.
const EXPLAINED_FORM_BYTES: usize = 1200;
/// A form's labels and links, and little more.
const FORM_BYTES: usize = 500;
/// Less text than this beside a form is only labels.
const LABEL_BYTES: usize = 12;

static WORDS: LazyLock<Words> =
    LazyLock::new(|| toml::from_str(include_str!("sign_in.toml")).expect("the sign-in words are valid"));
static HEADINGS: LazyLock<Selector> = LazyLock::new(|| selector("h1, h2"));
static PASSWORDS: LazyLock<Selector> = LazyLock::new(|| selector("input[type=password i]"));
static FORM_PARTS: LazyLock<Selector> =
    LazyLock::new(|| selector("form, :is(h1, h2, h3, a, label, button):not(form *)"));

/// `sign_in.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Words {
    urls: Vec<String>,
    segments: Vec<String>,
    other_form_urls: Vec<String>,
    #[serde(deserialize_with = "fields::phrases")]
    headings: Vec<String>,
    #[serde(deserialize_with = "fields::phrases")]
    demands: Vec<String>,
    #[serde(deserialize_with = "fields::phrases")]
    participation: Vec<String>,
}

/// `own` is missing for a full page and for a file.
pub(super) fn is_wall(observation: &Observation, own: Option<&OwnText>, site: Option<&Site>) -> bool {
    let &Observation { asked, url, page: Some(page), .. } = observation else { return false };
    let was_redirected = location(asked) != location(url);
    let login = site.and_then(|site| site.login.as_ref());
    let asked_for_login = |login: &Login| login.is_login_host(asked) || location(&login.url) == location(asked);
    if (own.is_none() && !was_redirected) || asks_for_a_form(asked, url) || login.is_some_and(asked_for_login) {
        return false;
    }
    // These URLs are enough, however much text the site puts around the form.
    let has_password_anywhere = || page.select(&PASSWORDS).next().is_some();
    if was_redirected && (is_sign_in_endpoint(url) || returns_to(url, asked) && has_password_anywhere()) {
        return true;
    }
    let Some(own) = own else { return false };
    let (own_bytes, is_bare) = (own.text.len(), own.text.len() < FORM_BYTES);
    if is_bare && login.is_some_and(|login| login.is_verification(url) && !login.is_verification(asked)) {
        return true;
    }

    let has_password = own.select(&PASSWORDS).next().is_some();
    let heading = own.select(&HEADINGS).next().map(|heading| fold(&heading.visible_text(200)));
    let is_headed =
        [Some(&own.title), heading.as_ref()].into_iter().flatten().any(|text| contains_any(text, &WORDS.headings));
    let demands = || says_any(&own.text, &WORDS.demands) && !contains_any(&own.text, &WORDS.participation);
    let is_only_a_form = || {
        let form_bytes: usize = own.select(&FORM_PARTS).map(|part| part.visible_text(FORM_BYTES).len() + 1).sum();
        own_bytes < form_bytes + LABEL_BYTES
    };
    if !was_redirected {
        // The home page of a private application is its sign-in form.
        let is_home = location(url).1.is_empty();
        let is_form =
            has_password && own_bytes < EXPLAINED_FORM_BYTES && (is_headed || demands() || is_bare && is_only_a_form());
        !is_home && (is_form || is_bare && demands() && own.has_controls())
    } else if is_sign_in_url(url) || query_mentions_sign_in(url) {
        // Some forms ask for the name first, and for the password on a second page.
        has_password && (is_headed || own_bytes < PAGE_BYTES)
            || is_headed && own_bytes < PAGE_BYTES && (is_bare || own.fields().next().is_some())
    } else {
        let is_form = is_headed && own_bytes < PAGE_BYTES || is_bare && (heading.is_none() || is_only_a_form());
        has_password && is_form || own_bytes < EXPLAINED_FORM_BYTES && demands()
    }
}

/// Whether `page` at `url` is the page of `login` that shows the QR code.
pub(super) fn is_login_page(login: &Login, url: &Url, page: &Page) -> bool {
    let has_code = || login.qr.parse().is_ok_and(|code: Selector| page.select(&code).next().is_some());
    login.is_login_host(url) && !login.is_verification(url) && (location(&login.url) == location(url) || has_code())
}

/// Whether the caller asked for a form. A URL that only hints at one, such as `/cash-register`, counts unless it
/// redirects.
fn asks_for_a_form(asked: &Url, url: &Url) -> bool {
    if location(asked) == location(url) {
        return is_sign_in_url(asked) || mentions(asked, &WORDS.other_form_urls);
    }
    let is_form = |segment: &str| {
        ["auth", "oauth", "sso"].contains(&segment)
            || WORDS.urls.iter().chain(&WORDS.other_form_urls).any(|word| word == segment)
    };
    words_of(asked).split(['/', '.', '?']).any(is_form)
}

/// The parts of a URL that stay the same across a redirect that only tidies it.
fn location(url: &Url) -> (&str, &str, Option<&str>) {
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!']));
    (url.host_str().unwrap_or_default().trim_start_matches("www."), url.path().trim_matches('/'), route)
}

/// Whether the path ends in exactly `login` or `signin`, as `/users/sign_in` and `/Login.aspx` do. Documentation about
/// signing in has such URLs too, so this counts only after a redirect from a URL that does not mention it.
fn is_sign_in_endpoint(url: &Url) -> bool {
    let name = location(url).1.rsplit('/').next().and_then(|name| name.split(['.', ';']).next()).unwrap_or_default();
    matches!(name.to_ascii_lowercase().replace(['-', '_'], "").as_str(), "login" | "logon" | "signin")
}

fn is_sign_in_url(url: &Url) -> bool {
    let (host, path, _) = location(url);
    let ends = [host.split('.').next(), path.rsplit('/').find(|segment| *segment != "new")];
    mentions(url, &WORDS.urls) || ends.iter().flatten().any(|segment| WORDS.segments.iter().any(|word| word == segment))
}

/// Whether the query selects a sign-in page, as in `index.php?action=login`.
fn query_mentions_sign_in(url: &Url) -> bool {
    contains_any(&url.query().unwrap_or_default().to_ascii_lowercase().replace(['-', '_'], ""), &WORDS.urls)
}

/// Whether the query of `url` names the page that was asked for, as in `?next=/orders/7`.
fn returns_to(url: &Url, asked: &Url) -> bool {
    let path = percent_decode_str(asked.path()).decode_utf8_lossy();
    let is_return =
        |name: &str| ["next", "return", "redirect", "continue", "dest", "back"].iter().any(|word| name.contains(word));
    path.len() > 1
        && url.query_pairs().any(|(name, value)| is_return(&name.to_ascii_lowercase()) && value.contains(&*path))
}

/// The subdomain, path and route, in lower case and without `-` and `_`.
fn words_of(url: &Url) -> String {
    let (host, path, route) = location(url);
    let subdomain = psl::domain_str(host).and_then(|domain| host.strip_suffix(domain)).unwrap_or_default();
    format!("{subdomain}/{path}/{}", route.unwrap_or_default()).to_ascii_lowercase().replace(['-', '_'], "")
}

/// Whether a segment starts or ends with one of `words`: `userlogin` and `loginform` do, but `blogindex` does not.
fn mentions(url: &Url, words: &[String]) -> bool {
    words_of(url)
        .split(['/', '.', '?'])
        .any(|segment| words.iter().any(|word| segment.starts_with(word) || segment.ends_with(word)))
}
