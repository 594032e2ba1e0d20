//! Deserializers for the fields of the TOML files. A value is validated while it is read, so that its error has a line.

use std::sync::Arc;

use hermes_markdown::{ProductRules, Selector};
use serde::{Deserialize, Deserializer, de::Error};
use url::{Host, Url};

const MAX_LABEL_BYTES: usize = 64;

fn one<'de, D: Deserializer<'de>, T>(input: D, read: fn(&str) -> Result<T, String>) -> Result<T, D::Error> {
    read(String::deserialize(input)?.trim()).map_err(Error::custom)
}

fn each<'de, D: Deserializer<'de>, T>(input: D, read: fn(&str) -> Result<T, String>) -> Result<Vec<T>, D::Error> {
    Vec::<String>::deserialize(input)?.iter().map(|text| read(text.trim()).map_err(Error::custom)).collect()
}

pub(crate) fn label<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    one(input, |text| match text.len() {
        1..=MAX_LABEL_BYTES if !text.contains(char::is_control) => Ok(text.into()),
        _ => Err(format!("a name is one line of 1 to {MAX_LABEL_BYTES} bytes")),
    })
}

pub(crate) fn product<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Arc<ProductRules>>, D::Error> {
    Ok(Some(Arc::new(ProductRules::deserialize(input)?)))
}

pub(crate) fn web_url<'de, D: Deserializer<'de>>(input: D) -> Result<Url, D::Error> {
    one(input, |text| {
        let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        Url::parse(text)
            .ok()
            .filter(is_plain)
            .ok_or("expected an http or https URL with no user name or password".into())
    })
}

pub(crate) fn hosts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    each(input, |text| {
        // Subdomains are always covered, so both ways of asking for them mean the bare name.
        let host = Host::parse(text.trim_start_matches("*.").trim_matches('.')).map(|host| host.to_string());
        let host = host.ok().filter(|host| !host.contains(['*', ',', ';']) && !host.contains(".."));
        let host = host
            .ok_or(format!("{text:?} is not a host name: write one like shop.example, with no scheme, port or path"))?;
        match psl::suffix(host.as_bytes()) {
            Some(suffix) if suffix.is_known() && suffix == host.as_str() => {
                Err(format!("{text:?} is a public suffix, which would cover other people's sites"))
            }
            _ => Ok(host),
        }
    })
}

pub(crate) fn paths<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    each(input, |text| {
        if !text.starts_with('/') || text == "/" || text.contains(['?', '#']) {
            return Err(format!("{text:?} is not a path such as /verify (queries are never matched)"));
        }
        // Percent-encode it as the path of a parsed URL is.
        let url =
            Url::parse(&format!("http://host{text}")).map_err(|error| format!("{text:?} is not a path: {error}"))?;
        Ok(url.path().to_ascii_lowercase())
    })
}

pub(crate) fn phrases<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    each(input, |text| match text {
        "" => Err("an empty phrase would match every page".into()),
        _ => Ok(fold(&text.split_whitespace().collect::<Vec<_>>().join(" "))),
    })
}

/// The form in which phrases and a page's text are compared.
pub(crate) fn fold(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

fn parse_selector(text: &str) -> Result<Selector, String> {
    text.parse().map_err(|error| format!("{text:?} is {error}"))
}

pub(crate) fn selectors<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Selector>, D::Error> {
    each(input, parse_selector)
}

pub(crate) fn selector<'de, D: Deserializer<'de>>(input: D) -> Result<Selector, D::Error> {
    one(input, parse_selector)
}

pub(crate) fn css<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    selector(input).map(|selector| selector.as_str().into())
}

pub(crate) fn optional_css<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    one(input, |text| if text.is_empty() { Ok(None) } else { parse_selector(text).map(|_| Some(text.into())) })
}
