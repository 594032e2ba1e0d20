//! Chooses where to cut a block that is too long. A cut is never inside a number, because
//! `1,250` cut after `1,2` reads as another amount.

/// The most characters that a number, with its sign and separators, is assumed to have.
const MAX_NUMBER_CHARS: usize = 64;

/// The best place to end `text` within `limit` bytes: after a line, a sentence or a word if that keeps half of them,
/// and otherwise as late as possible. Returns `None` if one number fills the whole limit.
pub(super) fn soft_cut(text: &str, limit: usize) -> Option<usize> {
    let start = &text[..limit];
    let after_last = |separators: &[&str], is_allowed: &dyn Fn(usize) -> bool| {
        let last = |separator: &&str| {
            start.rmatch_indices(*separator).map(|(at, _)| at + separator.len()).find(|&end| is_allowed(end))
        };
        separators.iter().filter_map(last).max()
    };
    let ends: [&[&str]; 3] = [&["\n"], &[". ", "? ", "! ", "。", "？", "！", "},"], &[" ", "，", "、", "；", "\","]];
    let places = start.char_indices().rev().take(MAX_NUMBER_CHARS).map(|(at, c)| at + c.len_utf8());
    ends.iter()
        .find_map(|separators| after_last(separators, &|end| end >= limit / 2 && !splits_number(text, end)))
        .or_else(|| places.clone().find(|&end| !splits_number(text, end)))
        // A run of digits this long is a list of numbers, so cut at a list separator.
        .or_else(|| {
            let is_allowed = |end| limit > MAX_NUMBER_CHARS && end >= limit / 2;
            [";", "\t", ", ", " ", ","].into_iter().find_map(|separator| after_last(&[separator], &is_allowed))
        })
}

/// The end of the number that contains the offset `at`, or `at` if the number is too long.
pub(super) fn after_number(text: &str, at: usize) -> usize {
    let places = text[at..].char_indices().map(|(offset, _)| at + offset).chain([text.len()]);
    places.take(MAX_NUMBER_CHARS).find(|&end| !splits_number(text, end)).unwrap_or(at)
}

/// Whether a cut at `at` would separate a number from its other digits, its sign or its unit.
fn splits_number(text: &str, at: usize) -> bool {
    let is_numeral =
        |c: Option<char>| c.is_some_and(|c| c.is_numeric() || "零一二两三四五六七八九十百千万亿".contains(c));
    let mut before = text[..at].chars().rev();
    let (Some(last), second_last, next @ Some(_)) = (before.next(), before.next(), text[at..].chars().next()) else {
        return false;
    };
    match last {
        '\n' | '。' | '？' | '！' | '、' | '；' => false,
        '，' => is_numeral(second_last) && is_numeral(next),
        '-' | '−' | '+' | '.' | '(' | '$' | '€' | '£' | '¥' | '￥' if is_numeral(next) => true,
        _ => is_numeral(Some(last)) || is_numeral(second_last),
    }
}
