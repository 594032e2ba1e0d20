//! Compares two URLs as pages of one series.

use std::cmp::Ordering;

use url::Url;

/// Query parameters and path segments whose value is a page number or a row offset.
#[rustfmt::skip]
const PAGE_KEYS: [&str; 22] = [
    "page", "paged", "pg", "pn", "pagenum", "pagenumber", "pageno", "pageindex", "currentpage", "pagen", "seite", "pagina", "strona",
    "start", "offset", "skip", "from", "first", "st", "startrow", "begin", "p",
];
/// Query parameters that name the place where the next page starts.
const CURSOR_KEYS: [&str; 9] =
    ["after", "cursor", "next", "before", "offset", "from", "pagefrom", "pagetoken", "continue"];
/// A bare number up to this one can be a page number. A larger one is more likely the id of an article.
const MAX_BARE_NUMBER: u64 = 50;

/// A URL without its page number.
#[derive(PartialEq)]
struct Series {
    path: String,
    query: Vec<(String, String)>,
}

fn letters(key: &str) -> String {
    key.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}

/// Splits a URL into its series and its page number, where a keyword marks the number.
fn split(url: &Url) -> (Series, Option<u64>) {
    let (mut query, mut page) = (Vec::new(), None);
    for (key, value) in url.query_pairs().take(32) {
        match value.parse::<u64>() {
            // `?p=` is also how blogs name a post.
            Ok(number) if PAGE_KEYS.contains(&letters(&key).as_str()) && (key != "p" || number <= MAX_BARE_NUMBER) => {
                page = page.or(Some(number))
            }
            _ if value.is_empty() => {}
            _ => query.push((key.into_owned(), value.into_owned())),
        }
    }
    query.sort_unstable();
    let mut path = stem(url);
    let name = path.trim_end_matches(|c: char| c.is_ascii_digit());
    let before = name.trim_end_matches(['/', '-', '_', ',', ':']);
    let keyword = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or("");
    if let Ok(number) = path[name.len()..].parse::<u64>()
        && (matches!(keyword, "page" | "seite" | "pagina" | "pg" | "pn" | "index")
            || (keyword == "p" && number <= MAX_BARE_NUMBER))
    {
        page = Some(number);
        path = before[..before.len() - keyword.len()].trim_end_matches(['/', '-', '_']);
    }
    (Series { path: path.to_owned(), query }, page)
}

/// The path without a file extension, an `index` file or a final slash.
fn stem(url: &Url) -> &str {
    let path = url.path();
    let path = [".html", ".htm", ".shtml", ".php", ".aspx", ".jsp"]
        .iter()
        .find_map(|end| path.strip_suffix(end))
        .unwrap_or(path);
    path.strip_suffix("/index").unwrap_or(path).trim_end_matches('/')
}

fn compare(current: &Url, other: &Url) -> Option<Ordering> {
    fn host(url: &Url) -> Option<&str> {
        url.host_str().map(|host| host.trim_start_matches("www."))
    }
    if host(current) != host(other) {
        return None;
    }
    let ((series, page), (other_series, other_page)) = (split(current), split(other));
    if series.path == other_series.path {
        let has_same_values = series.query.iter().all(|(key, value)| {
            other_series.query.iter().all(|(other_key, other_value)| key != other_key || value == other_value)
        });
        if let Some(other_page) = other_page.filter(|_| has_same_values) {
            // Some sites number the second page 1.
            return Some(page.map_or(if other_page > 0 { Ordering::Greater } else { Ordering::Equal }, |page| {
                other_page.cmp(&page)
            }));
        }
        if series == other_series && page.is_some() {
            return Some(Ordering::Less);
        }
        let is_cursor =
            |pair: &(String, String)| CURSOR_KEYS.contains(&letters(&pair.0).as_str()) && !series.query.contains(pair);
        return other_series.query.iter().any(is_cursor).then_some(Ordering::Greater);
    }
    let is_next = series.query == other_series.query && has_next_bare_number(stem(current), stem(other));
    is_next.then_some(Ordering::Greater)
}

/// Whether a path adds a 2 to another, as `story_2` does to `story`, or raises a small number that follows an id.
fn has_next_bare_number(current: &str, other: &str) -> bool {
    if other.strip_prefix(current).is_some_and(|rest| matches!(rest, "/2" | "_2" | "-2" | ",2")) {
        return true;
    }
    let is_separator = |c: char| matches!(c, '/' | '-' | '_' | ',');
    let (parts, other_parts): (Vec<&str>, Vec<&str>) =
        (current.split(is_separator).collect(), other.split(is_separator).collect());
    let mut differences = parts.iter().zip(&other_parts).enumerate().filter(|(_, (a, b))| a != b);
    let Some((position, (a, b))) = differences.next() else { return false };
    let is_raised =
        a.parse::<u64>().is_ok_and(|a| a < MAX_BARE_NUMBER && b.parse() == Ok(a + 1)) && !a.starts_with('0');
    // In a dated path, the number after the year is a month.
    let is_id = |part: &&str| part.len() >= 3 && part.parse::<u64>().is_ok_and(|id| !(1990..2100).contains(&id));
    is_raised && parts.len() == other_parts.len() && differences.next().is_none() && parts[..position].iter().any(is_id)
}

pub(super) fn is_later_page(current: &Url, other: &Url) -> bool {
    compare(current, other) == Some(Ordering::Greater)
}

/// Whether `other` is the same page or an earlier one, as the "next" link of a last page sometimes is.
pub(super) fn is_earlier_page(current: &Url, other: &Url) -> bool {
    let is_offset =
        other.query_pairs().any(|(key, value)| CURSOR_KEYS.contains(&letters(&key).as_str()) && value.len() > 6);
    !is_offset && compare(current, other).is_some_and(Ordering::is_le)
}

/// Whether two URLs differ only in their query, or in the last word of a name, as `part-one` and `part-two` do.
pub(super) fn are_similar(current: &Url, other: &Url) -> bool {
    let start = |url| stem(url).rsplit_once(['-', '_']).filter(|(_, word)| !word.contains('/')).map(|(start, _)| start);
    let without_number = |url| stem(url).trim_end_matches(|c: char| c.is_ascii_digit());
    let is_short_number = stem(other).len() - without_number(other).len() <= 2;
    stem(other).starts_with(stem(current))
        || (is_short_number && without_number(current) == without_number(other))
        || (is_short_number && start(current).is_some() && start(current) == start(other))
}
