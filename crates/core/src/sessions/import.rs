//! Cookies that a user has exported from their own browser.
//!
//! The format is detected from the content, never from the file's name. An error names a line and a field but quotes nothing,
//! since any part of the file may be a secret.

mod fields;
mod json;
mod netscape;

use std::collections::BTreeSet;

use hermes_fetch::Cookie;
use hermes_fetch::browser::SiteState;
use secrecy::ExposeSecret;

use self::fields::{Contents, FORMATS};
use super::scope::{Scope, is_public_suffix};

/// The largest export that is read.
pub const MAX_EXPORT_BYTES: usize = 32 << 20;

/// The most cookies that a browser keeps. It would silently drop some from a larger session.
const MAX_COOKIES: usize = 3300;

/// What an export holds for one domain.
pub struct Export {
    pub(super) scope: Scope,
    pub(super) state: SiteState,
    /// How many cookies of other sites were left out.
    pub foreign: usize,
    /// How many of the domain's own had expired.
    pub expired: usize,
}

impl Export {
    /// Reads the part of a file that belongs to `domain`, a host name in lower case. The error is a message for the user.
    pub fn read(bytes: &[u8], domain: &str) -> Result<Self, String> {
        if is_public_suffix(domain) {
            return Err(format!(
                "{domain} is shared by unrelated sites. Give one site's domain, such as example.{domain}"
            ));
        }
        let text = without_wrapping(&decode(bytes)?);
        let is_json = text.trim_start().starts_with(['[', '{']);
        let Contents { cookies, local_storage } = if is_json { json::read(&text)? } else { netscape::read(&text)? };

        let (scope, now) = (Scope::new([domain]), chrono::Utc::now().timestamp());
        let (own, foreign): (Vec<_>, Vec<_>) = cookies.into_iter().partition(|(_, cookie)| scope.receives(cookie));
        let (expired, live): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|(_, cookie)| cookie.expires.is_some_and(|expires| expires <= now));
        let cookies =
            live.into_iter().map(|(line, cookie)| sendable(cookie).map_err(|why| format!("line {line}: {why}")));
        let state =
            scope.confine(SiteState { cookies: cookies.collect::<Result<_, _>>()?, local_storage, identity: None });
        if state.cookies.len() > MAX_COOKIES {
            return Err(format!("it holds more than {MAX_COOKIES} cookies for {domain}, which no browser would keep"));
        }
        if state.cookies.is_empty() && state.local_storage.is_empty() {
            return Err(match (expired.is_empty(), foreign.is_empty()) {
                (false, _) => format!("every cookie for {domain} has expired. Sign in, and export them again"),
                (true, false) => format!("it holds no cookie for {domain}, only for {}", sites_of(&foreign)),
                (true, true) => format!("it holds no cookie. Export {FORMATS}"),
            });
        }
        Ok(Self { scope, state, foreign: foreign.len(), expired: expired.len() })
    }

    /// How many cookies are kept.
    pub fn cookies(&self) -> usize {
        self.state.cookies.len()
    }

    /// How many items of local storage are kept.
    pub fn storage_items(&self) -> usize {
        self.state.local_storage.iter().map(|storage| storage.items.len()).sum()
    }
}

/// Decodes the file, with `\n` for every line end. An invalid byte is an error only in a cookie that is kept.
fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_EXPORT_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_EXPORT_BYTES >> 20));
    }
    if bytes.starts_with(b"SQLite format 3\0") || bytes.starts_with(b"cook\0") {
        return Err(format!("it is a browser's own database. Export {FORMATS}"));
    }
    Ok(encoding_rs::UTF_8.decode(bytes).0.trim_end_matches('\u{1A}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Empties the lines that a chat or a note puts around an export: code fences and `//` comments. No line of any format
/// begins so, and the others keep their numbers.
fn without_wrapping(text: &str) -> String {
    let is_wrapping = |line: &str| ["```", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    text.split_inclusive('\n').map(|line| if is_wrapping(line) { "\n" } else { line }).collect()
}

/// Rejects a cookie that could not be sent unchanged. It also applies the rules of the `__Host-` and `__Secure-` prefixes,
/// because a browser drops a cookie that breaks them.
fn sendable(mut cookie: Cookie) -> Result<Cookie, &'static str> {
    let parts = [cookie.name.as_str(), cookie.value.expose_secret(), &cookie.path];
    if parts.iter().any(|part| part.contains(char::REPLACEMENT_CHARACTER)) {
        return Err("the cookie is not UTF-8. Export the file again, and do not save it from an editor");
    }
    if parts.iter().any(|part| part.contains(|c: char| c == ';' || c.is_ascii_control())) || cookie.name.contains('=') {
        return Err("the cookie holds a semicolon or a control character, or its name an equals sign");
    }
    if !cookie.path.starts_with('/') {
        cookie.path = "/".into();
    }
    cookie.host_only |= cookie.name.starts_with("__Host-");
    cookie.secure |= cookie.name.starts_with("__Host-") || cookie.name.starts_with("__Secure-");
    Ok(cookie)
}

fn sites_of(cookies: &[(usize, Cookie)]) -> String {
    const NAMED: usize = 8;
    let sites: BTreeSet<_> =
        cookies.iter().map(|(_, cookie)| psl::domain_str(&cookie.domain).unwrap_or(&cookie.domain)).collect();
    let named = sites.iter().take(NAMED).copied().collect::<Vec<_>>().join(", ");
    if sites.len() > NAMED { format!("{named} and {} more", sites.len() - NAMED) } else { named }
}

#[cfg(test)]
mod tests;
