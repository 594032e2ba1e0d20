//! Cookies in JSON: a list of them, or an object that has the list under `cookies`.
//!
//! | exporter | its fields |
//! |---|---|
//! | Cookie-Editor, EditThisCookie, J2TEAM | `expirationDate`, `hostOnly`, `session`, `no_restriction` |
//! | Cookie Quick Manager | `Host raw`, `Name raw` and so on, every value a string |
//! | Playwright, Puppeteer | `expires` of -1, and Playwright's local storage under `origins` |
//! | Selenium | `expiry` |

use std::collections::HashMap;

use hermes_fetch::Cookie;
use hermes_fetch::browser::OriginStorage;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::{Contents, FORMATS, domain, expiry, flag};
use crate::sessions::record::same_site_named;

pub(super) fn read(text: &str) -> Result<Contents, String> {
    let mut contents = Contents::default();
    let mut lines = Lines { text, offset: 0, line: 1 };
    // Several values in a row are exports that were joined, or one cookie to a line.
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| format!("line {}: this is not valid JSON ({error})", error.line()))?;
        let members: HashMap<String, &RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
        let member = |name| members.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| *value);
        if member("data").is_some_and(|data| data.get().starts_with('"')) && member("version").is_some() {
            return Err("it is an encrypted export. Export the cookies again without a password".into());
        }
        let lone_cookies = member("origins").is_none().then_some(value);
        for entry in member("cookies").or(lone_cookies).into_iter().flat_map(entries) {
            let line = lines.of(entry);
            contents.cookies.push((line, cookie(entry).map_err(|why| format!("line {line}: {why}"))?));
        }
        for entry in member("origins").into_iter().flat_map(entries) {
            let unread = || {
                format!("line {}: an origin needs `origin`, and names and values in `localStorage`", lines.of(entry))
            };
            contents.local_storage.push(storage(entry).ok_or_else(unread)?);
        }
    }
    Ok(contents)
}

/// The entries of a list. Any other value but null is a list of one.
fn entries(value: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str::<Option<_>>(value.get()).map_or_else(|_| vec![value], Option::unwrap_or_default)
}

/// Finds the line of a piece of the text, counting on from the last piece.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl Lines<'_> {
    fn of(&mut self, piece: &RawValue) -> usize {
        let offset = piece.get().as_ptr().addr() - self.text.as_ptr().addr();
        let between = self.text[offset.min(self.offset)..offset.max(self.offset)].matches('\n').count();
        self.line = if offset < self.offset { self.line - between } else { self.line + between };
        self.offset = offset;
        self.line
    }
}

fn cookie(entry: &RawValue) -> Result<Cookie, String> {
    let fields = Fields::of(entry).ok_or_else(|| format!("this is not a cookie. Export {FORMATS}"))?;
    let needed = |names: &[&str]| fields.text(names).ok_or_else(|| format!("the cookie has no `{}`", names[0]));
    let name = needed(&["name", "nameraw"])?;
    let value = needed(&["value", "contentraw"])?;
    let (domain, dotted) = domain(&needed(&["domain", "hostraw", "host", "url"])?);
    let expires = fields.text(&["expiresraw", "expirationdate", "expires", "expiry"]).unwrap_or_default();
    let same_site = fields.text(&["samesiteraw", "samesite"]).unwrap_or_default().replace("no_restriction", "none");
    Ok(Cookie {
        name: name.trim().to_owned(),
        value: value.into(),
        domain,
        host_only: fields.flag(&["hostonly", "thisdomainonlyraw"])?.unwrap_or(!dotted),
        path: fields.text(&["path", "pathraw"]).unwrap_or_default(),
        secure: fields.flag(&["secure", "sendforraw"])?.unwrap_or(false),
        http_only: fields.flag(&["httponly", "httponlyraw"])?.unwrap_or(false),
        same_site: same_site_named(same_site.trim()),
        expires: if fields.flag(&["session"])? == Some(true) { None } else { expiry(&expires)? },
    })
}

/// An object's members, under names in lower case with only their letters.
struct Fields(HashMap<String, Value>);

impl Fields {
    fn of(entry: &RawValue) -> Option<Self> {
        let members: HashMap<String, Value> = serde_json::from_str(entry.get()).ok()?;
        let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphabetic(), "").to_ascii_lowercase();
        Some(Self(members.into_iter().map(|(name, value)| (plain(&name), value)).collect()))
    }

    fn text(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| match self.0.get(*name)? {
            Value::String(text) => Some(text.clone()),
            plain @ (Value::Bool(_) | Value::Number(_)) => Some(plain.to_string()),
            _ => None,
        })
    }

    fn flag(&self, names: &[&str]) -> Result<Option<bool>, String> {
        let read =
            |text: String| flag(&text).ok_or_else(|| format!("the cookie's `{}` is neither true nor false", names[0]));
        self.text(names).filter(|text| !text.is_empty()).map(read).transpose()
    }
}

fn storage(entry: &RawValue) -> Option<OriginStorage> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Origin {
        origin: url::Url,
        local_storage: Option<Vec<Item>>,
    }
    #[derive(Deserialize)]
    struct Item {
        name: String,
        value: String,
    }

    let Origin { origin, local_storage } = serde_json::from_str(entry.get()).ok()?;
    let items = local_storage.into_iter().flatten().map(|item| (item.name, item.value.into())).collect();
    Some(OriginStorage { origin: origin.origin().ascii_serialization(), items })
}
