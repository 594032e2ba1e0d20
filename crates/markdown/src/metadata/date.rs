//! Parses the dates that sites write into ISO 8601.

use std::ops::Range;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat};

/// The names of the months in English, German, Dutch, French, Spanish, Italian, Portuguese, Polish, Turkish,
/// Indonesian and Russian. A prefix of three letters or more also counts, if it matches only one month.
pub(crate) const MONTHS: [&str; 12] = [
    "january januar januari janvier enero gennaio janeiro stycznia ocak января",
    "february februar februari février febrero febbraio fevereiro lutego şubat февраля",
    "march märz maart mars marzo março marca mart maret марта",
    "april avril abril aprile kwietnia nisan апреля",
    "may mai mei mayo maggio maio maja mayıs мая",
    "june juni juin junio giugno junho czerwca haziran июня",
    "july juli juillet julio luglio julho lipca temmuz июля",
    "august augustus août agosto sierpnia ağustos agustus августа",
    "september septembre septiembre settembre setembro września eylül сентября",
    "october oktober octobre octubre ottobre outubro października ekim октября",
    "november novembre noviembre novembro listopada kasım ноября",
    "december dezember décembre diciembre dicembre dezembro grudnia aralık desember декабря",
];

/// The zero values of common date types, which templates print when they have no date. West of Greenwich the Unix
/// epoch falls on the last day of 1969.
const PLACEHOLDERS: [&str; 6] = ["1970-01-01", "1969-12-31", "1900-01-01", "1899-12-30", "1753-01-01", "1601-01-01"];

/// Returns the first date in the text, with its time if the whole text is a timestamp. An ambiguous date such as
/// `01/02/2024` gives `None`.
pub(crate) fn parse(text: &str) -> Option<String> {
    let text = text.trim();
    let zoned = DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_str(text, "%Y-%m-%dT%H:%M:%S%.f%z"))
        .or_else(|_| DateTime::parse_from_rfc2822(text));
    let (day, _) = find(text).filter(|(day, _)| !PLACEHOLDERS.contains(&day.to_string().as_str()))?;
    if let Ok(time) = zoned {
        return Some(time.to_rfc3339_opts(SecondsFormat::Secs, true));
    }
    let local = NaiveDateTime::parse_from_str(&text.replacen(' ', "T", 1), "%Y-%m-%dT%H:%M:%S%.f");
    Some(local.map_or(day.to_string(), |time| time.format("%Y-%m-%dT%H:%M:%S").to_string()))
}

/// Returns the first date in the text, and its byte range.
pub(super) fn find(text: &str) -> Option<(NaiveDate, Range<usize>)> {
    let text = &text[..text.floor_char_boundary(200)];
    // Runs of digits and of letters, each with the character after it and its end.
    let mut parts: Vec<(&str, char, usize)> = Vec::new();
    let mut rest = text;
    let is_letter = |c: char| c.is_alphabetic() && c < '\u{530}';
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit() || is_letter(c)) {
        rest = &rest[start..];
        let is_number = rest.as_bytes()[0].is_ascii_digit();
        let length = rest.find(|c: char| if is_number { !c.is_ascii_digit() } else { !is_letter(c) });
        let part;
        (part, rest) = rest.split_at(length.unwrap_or(rest.len()));
        if !matches!(part, "st" | "nd" | "rd" | "th" | "of" | "de" | "er") {
            parts.push((part, rest.chars().next().unwrap_or(' '), text.len() - rest.len()));
        }
    }
    let year = |word: &str| word.parse().ok().filter(|year| (1450..2200).contains(year));
    parts.windows(3).find_map(|window| {
        let [(a, mark, first_end), (b, ..), (c, _, end)] = *window else { return None };
        let range = first_end - a.len()..end;
        let (first, second) = (a.parse::<u32>().ok(), b.parse::<u32>().ok());
        if let Some(year) = year(a).filter(|_| "-/.年년".contains(mark)) {
            return Some((NaiveDate::from_ymd_opt(year, second?, c.parse().ok()?)?, range));
        }
        let year = year(c)?;
        let (month, day) = match (first, second) {
            (None, Some(day)) => (month(a)?, day),
            (Some(day), None) => (month(b)?, day),
            (Some(day), Some(month)) if mark == '.' || (mark != ' ' && (day > 12 || day == month)) => (month, day),
            (Some(month), Some(day)) if mark != ' ' && day > 12 => (month, day),
            _ => return None,
        };
        Some((NaiveDate::from_ymd_opt(year, month, day)?, range))
    })
}

pub(crate) fn month(word: &str) -> Option<u32> {
    let word = Some(word.to_lowercase()).filter(|word| word.chars().count() >= 3)?;
    let mut matching = (1..).zip(MONTHS).filter(|(_, names)| names.split(' ').any(|name| name.starts_with(&word)));
    matching.next().filter(|_| matching.next().is_none()).map(|(number, _)| number)
}
