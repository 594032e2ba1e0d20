//! Recognises the dates of posts, which are often relative ("3 hours ago") or have no year.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;

use crate::html::dom::{Dom, NodeId};
use crate::metadata::date;

/// A longer text is a sentence that mentions a date.
pub(super) const MAX_TEXT_BYTES: usize = 100;

/// The words that [`date::month`] accepts, which takes long to answer.
static MONTHS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let names = date::MONTHS.iter().flat_map(|names| names.split(' '));
    let prefixes = names.flat_map(|name| (1..=name.len()).filter_map(|end| name.get(..end)));
    prefixes.filter(|prefix| date::month(prefix).is_some()).collect()
});

fn is_month(word: &str) -> bool {
    // These abbreviate months in Portuguese, Italian and Spanish, but are much more often English words.
    let is_other_word = || ["out", "set", "gen", "ago"].iter().any(|other| other.eq_ignore_ascii_case(word));
    (3..=20).contains(&word.len()) && !is_other_word() && MONTHS.contains(word.to_lowercase().as_str())
}

/// Where a short text has a date.
pub(super) fn find(text: &str) -> Option<Range<usize>> {
    if text.len() > MAX_TEXT_BYTES {
        return None;
    }
    let Some(last_digit) = text.bytes().rposition(|byte| byte.is_ascii_digit()) else { return in_words(text) };
    let mut at = 0;
    // An absolute date ends with its last digit, before any bracket or bar.
    let end_from = |start: usize| {
        let rest = text[start..].split(['(', '|', '#', '·']).next().unwrap_or("");
        start + rest.trim_end_matches(|c: char| !c.is_ascii_digit()).len()
    };
    while at <= last_digit {
        let start = at + text.as_bytes()[at..].iter().position(u8::is_ascii_digit)?;
        at = start + text.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if let Some(found) = around_number(text, start..at, end_from(start)) {
            return Some(found);
        }
    }
    None
}

fn in_words(text: &str) -> Option<Range<usize>> {
    const DAYS: [&str; 9] = ["yesterday", "just now", "gestern", "hier", "ayer", "вчера", "昨天", "前天", "刚刚"];
    let is_date = text.len() < 24
        && (text.ends_with(" ago")
            || text.ends_with(" назад")
            || DAYS.iter().any(|day| day.eq_ignore_ascii_case(text)));
    is_date.then_some(0..text.len())
}

/// The date that the number is part of. An absolute date extends to `end`, so that it includes its time.
fn around_number(text: &str, number: Range<usize>, end: usize) -> Option<Range<usize>> {
    let is_in_amount = text[..number.start].ends_with(['$', '£', '€'])
        || text[number.end..].starts_with(',') && text[number.end + 1..].starts_with(|c: char| c.is_ascii_digit());
    if number.len() > 4 || is_in_amount {
        return None;
    }
    let (before, after) = (text[..number.start].trim_end(), &text[number.end..]);
    let word_before = before.trim_end_matches(['.', ',']).rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or("");
    let word_start = before.trim_end_matches(['.', ',']).len() - word_before.len();
    let mut words = after.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let unit = words.next().unwrap_or("");
    let second = words.next().unwrap_or("");
    let end_of = |word: &str| word.as_ptr() as usize - text.as_ptr() as usize + word.len();

    if is_numeric_date(&text[number.start..]) {
        return Some(number.start..end);
    }
    if after.starts_with(['年', '月', '년']) && after.contains(['日', '일']) {
        return Some(number.start..end + text[end..].chars().next().filter(|c| "日일".contains(*c)).map_or(0, |_| 3));
    }
    if matches!(unit, "ago" | "назад") || matches!(second, "ago" | "назад" | "fa" | "geleden" | "temu" | "atrás" | "전")
    {
        return Some(number.start..end_of(if unit == "ago" { unit } else { second }));
    }
    if unit.ends_with('前')
        && unit.len() <= 12
        && unit.contains(['秒', '分', '时', '時', '天', '日', '周', '週', '月', '年'])
    {
        return Some(number.start..end_of(unit));
    }
    let is_word = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(word_before));
    if !unit.is_empty() && (is_word(&["vor", "hace", "há"]) || before.ends_with("l y a")) {
        return Some(if before.ends_with("l y a") { before.rfind(['i', 'I'])? } else { word_start }..end_of(unit));
    }
    if after.starts_with(':') {
        const DAYS: [&str; 15] = [
            "Today",
            "Yesterday",
            "day at",
            "Heute",
            "Gestern",
            "Aujourd",
            "Hier",
            "Hoy",
            "Ayer",
            "егодня",
            "чера",
            "今天",
            "昨天",
            "前天",
            "昨日",
        ];
        let day = DAYS.iter().find_map(|day| before.find(day))?;
        return Some(before[..day].trim_end_matches(char::is_alphabetic).len()..end);
    }
    let is_day = number.len() <= 2;
    if before.len() < number.start && is_month(word_before) && (is_day || text[number.clone()].starts_with("20")) {
        return Some(word_start..end);
    }
    let month = if matches!(unit, "st" | "nd" | "rd" | "th" | "de" | "er") { second } else { unit };
    (is_day && is_month(month) && end_of(month) - month.len() <= number.end + 5)
        .then(|| number.start..end.max(end_of(month)))
}

/// Whether the text starts like `2026-3-1`, `01.03.26` or `03-01 12:30`. A version number such as `3.1.12` does not.
fn is_numeric_date(text: &str) -> bool {
    let length = text.bytes().take_while(|byte| byte.is_ascii_digit() || b"-/.".contains(byte)).count();
    let (date, rest) = (text[..length].trim_end_matches('.'), text[length..].trim_start());
    let Some(separator) = date.chars().find(|c| !c.is_ascii_digit()) else { return false };
    let mut parts = date.split(separator).map(|part| (part.len(), part.parse::<u32>().unwrap_or(u32::MAX)));
    let are_day_and_month = |a: u32, b: u32| (1..=12).contains(&a.min(b)) && a.max(b) <= 31;
    match [parts.next(), parts.next(), parts.next(), parts.next()] {
        [Some((4, 1971..2200)), Some((_, a)), Some((_, b)), None]
        | [Some((_, a)), Some((_, b)), Some((4, 1971..2200)), None]
        | [Some((2, a)), Some((2, b)), Some((2, _)), None] => are_day_and_month(a, b),
        [Some((_, a)), Some((_, b)), Some((2, _)), None] => separator == '/' && are_day_and_month(a, b),
        [Some((_, a)), Some((_, b)), None, None] => {
            separator != '.' && are_day_and_month(a, b) && rest.bytes().take(3).any(|byte| byte == b':')
        }
        _ => false,
    }
}

/// The full date that an element holds in an attribute.
pub(super) fn attribute(dom: &Dom, node: NodeId) -> Option<&str> {
    dom.attrs(node).find(|&(name, value)| is_attribute(name, value)).map(|(_, value)| value)
}

pub(super) fn is_attribute(name: &str, value: &str) -> bool {
    match name {
        "datetime" => !value.starts_with('P') && value.len() >= 8,
        "title" | "data-date" | "data-datetime" => {
            (value.contains("20") || value.contains("19"))
                && find(value).is_some_and(|date| 2 * date.len() > value.len())
        }
        _ => false,
    }
}

/// The day in ISO 8601, if the text names one without ambiguity.
pub(crate) fn day(text: &str) -> Option<String> {
    date::parse(text)?.get(..10).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_date_in_a_byline() {
        for (text, date) in [
            ("» Sat Mar 08, 2025 9:12 am", "Mar 08, 2025 9:12"),
            ("Posté le 03/11/2025 à 18:22", "03/11/2025 à 18:22"),
            ("发表于 2026-5-4 10:20:00", "2026-5-4 10:20:00"),
            ("2025年6月5日", "2025年6月5日"),
            ("3 天前", "3 天前"),
            ("5時間前", "5時間前"),
            ("submitted 11 hours ago by", "11 hours ago"),
            ("vor 2 Tagen", "vor 2 Tagen"),
            ("il y a 3 jours", "il y a 3 jours"),
            ("hace 4 horas", "hace 4 horas"),
            ("2 часа назад", "2 часа назад"),
            ("14 января", "14 января"),
            ("Yesterday at 9:15", "Yesterday at 9:15"),
            ("an hour ago", "an hour ago"),
        ] {
            assert_eq!(find(text).map(|found| &text[found]), Some(date));
        }
    }

    #[test]
    fn other_numbers_are_not_dates() {
        for text in ["3.1.12", "192.168.1.10", "Posts: 1,204", "$12.50", "10:30", "1/2 cup", "5 marbles", "555-12-3456"]
        {
            assert_eq!(find(text), None, "{text}");
        }
    }
}
