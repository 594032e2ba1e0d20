//! What the cookie file formats have in common.

use chrono::{DateTime, NaiveDateTime};
use hermes_fetch::Cookie;
use hermes_fetch::browser::OriginStorage;

use crate::types::parse_host;

pub(super) const FORMATS: &str = "cookies.txt (Netscape), a cookie extension's JSON or Playwright's storage state";

/// Everything in a file. Each cookie has the line on which it begins.
#[derive(Default)]
pub(super) struct Contents {
    pub cookies: Vec<(usize, Cookie)>,
    pub local_storage: Vec<OriginStorage>,
}

/// A cookie's domain, and whether it had the leading dot that stands for "and its subdomains". Some extensions write it
/// as a URL, and some tools add the port. The result is empty if it is not a host, as in an extension's own cookies.
pub(super) fn domain(text: &str) -> (String, bool) {
    let text = text.trim();
    let text = text.split_once("://").map_or(text, |(_, rest)| rest);
    (parse_host(text).unwrap_or_default(), text.starts_with('.'))
}

pub(super) fn flag(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

/// When a cookie expires, in Unix seconds, or `None` if it lasts for the session. Tools write seconds, milliseconds,
/// Chromium's microseconds since 1601, or a date. No two of these overlap within the life of a cookie.
pub(super) fn expiry(text: &str) -> Result<Option<i64>, &'static str> {
    const YEAR_10000: f64 = 253_402_300_800.0;
    const SECONDS_FROM_1601: f64 = 11_644_473_600.0;
    let text = text.trim();
    if text.is_empty() || text.eq_ignore_ascii_case("session") {
        return Ok(None);
    }
    if let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) {
        let seconds = match number {
            ..=0.0 => return Ok(None),
            ..1e12 => number,
            ..1e15 => number / 1e3,
            ..1e16 => number / 1e6,
            _ => number / 1e6 - SECONDS_FROM_1601,
        };
        return Ok(Some(seconds.min(YEAR_10000 - 1.0) as i64));
    }
    let zoned = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(&text.replace('-', " ")));
    let date = zoned
        .map(|date| date.to_utc())
        .or_else(|_| text.replace(' ', "T").parse().map(|date: NaiveDateTime| date.and_utc()));
    date.map(|date| Some(date.timestamp())).map_err(|_| "the expiry is neither a Unix time nor a date")
}
