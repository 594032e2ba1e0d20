//! Splits a line at its wide gaps into segments, which may be table cells or lines of different columns.

use super::geometry::{Rules, median};
use super::lines::{Line, WORD_GAP, has_space, is_unspaced};
use super::page::Word;
use crate::text::{is_currency, is_currency_sign, is_private_use};

/// A gap of this many times the font size is wider than any ordinary space.
const WIDE_GAP: f32 = 0.85;
/// Between two numbers, a gap of this many times the font size already separates cells.
const NUMBER_GAP: f32 = 0.45;

/// Whether a text is a number with its signs and units, a range, or a placeholder for a missing number.
pub(super) fn is_value(text: &str) -> bool {
    let letters = text
        .split(' ')
        .filter(|word| !is_currency(word))
        .flat_map(str::chars)
        .filter(|&c| c.is_alphabetic() && !"万亿元".contains(c));
    if text.contains(|c: char| c.is_ascii_digit()) {
        return letters.count() <= 1
            && !text
                .starts_with(|c: char| c.is_alphabetic() && !is_currency(text.split(' ').next().unwrap_or_default()));
    }
    !text.is_empty()
        && text.chars().count() <= 3
        && text.chars().all(|c| "-‐‑–—−†‡#*.…:()".contains(c))
        && !matches!(text, "(" | ")")
        || ["n/a", "na", "n.a.", "(na)", "(x)", "nil"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Whether a text is a year or a range of years, which is as likely to be a heading as a value.
pub(super) fn is_year(text: &str) -> bool {
    let digits = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
    (digits == 4 || digits == 5)
        && (text.starts_with("19") || text.starts_with("20"))
        && !text[digits..].starts_with(['.', ','])
}

pub(super) fn is_bullet(c: char) -> bool {
    "•◦○●▪■□▫‣⁃∙·♦◆◇❖➢➤►▶→➔\u{FFFD}".contains(c) || is_private_use(c)
}

/// Whether a word is a list marker or a section number, such as `1.`, `2.3.`, `(a)`, `iv)` or `[12]`.
pub(super) fn is_enumerator(word: &str) -> bool {
    let Some(inner) = word.strip_suffix(['.', ')', ']', '、', '）']) else { return false };
    let inner = inner.trim_start_matches(['(', '[', '（']);
    let is_number = |part: &str| (1..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_roman = (1..=4).contains(&inner.len()) && inner.chars().all(|c| "ivxIVX".contains(c));
    inner.split('.').all(is_number) || is_roman || inner.chars().count() == 1 && inner.starts_with(char::is_alphabetic)
}

/// Whether a segment is long enough to be a line of a paragraph.
pub(super) fn is_prose(segment: &Line) -> bool {
    let units = |word: &&Word| match word.text.chars().filter(|&c| is_unspaced(c)).count() {
        0 => 2 * usize::from(word.text.contains(char::is_alphabetic)),
        count => count,
    };
    segment.rect.width() >= 9.0 * segment.size && segment.words.iter().map(units).sum::<usize>() >= 8
}

pub(super) fn segments<'a>(line: &Line<'a>, rules: &Rules) -> Vec<Line<'a>> {
    let words = &line.words;
    // Justified text can have wide spaces, but they are all equally wide.
    let space = median(words.windows(2).map(|pair| pair[0].gap_to(pair[1])).filter(|&gap| gap > WORD_GAP));
    let lower_case = words.iter().filter(|word| word.text.starts_with(char::is_lowercase)).count();
    let is_justified = words.len() >= 4 && space < 1.6 && 2 * lower_case > words.len();
    let wide_gap = if is_justified { WIDE_GAP.max(1.3 * space) } else { WIDE_GAP };
    let is_ruled = |a: &Word, b: &Word| {
        rules.separates(a.rect.right - 0.2 * a.size, b.rect.left + 0.2 * b.size, a.rect.centre().1)
    };
    let signs_lead = currency_signs_lead(words);
    let is_together = |a: &&Word, b: &&Word| {
        // A monospaced sentence may end with two spaces.
        let limit = if a.is_monospace && a.text.ends_with(['.', ':']) { 1.3 } else { wide_gap };
        let starts_amount = signs_lead && is_bare_sign(b) && is_value(&a.text);
        a.gap_to(b) < limit && !starts_amount && !are_separate_numbers(a, b) && !is_ruled(a, b)
    };
    let parts: Vec<&[&Word]> = words.chunk_by(is_together).collect();
    let count = parts.len();
    let mut segments: Vec<Line> = Vec::with_capacity(count);
    for part in parts {
        let mut segment = Line::new(part.to_vec());
        let is_first = segments.len() == 1;
        let belongs = |before: &mut Line| {
            let last = before.words[before.words.len() - 1];
            !is_ruled(last, part[0]) && is_one_cell(before, &segment, is_first, count)
        };
        if let Some(before) = segments.pop_if(belongs) {
            segment = Line::new([before.words, segment.words].concat());
        }
        segments.push(segment);
    }
    segments
}

fn is_bare_sign(word: &Word) -> bool {
    word.text.chars().all(is_currency_sign)
}

/// Whether a line has several currency signs that each come before an amount. Financial statements set the sign at the
/// left edge of its column, where it almost touches the previous column's amount.
fn currency_signs_lead(words: &[&Word]) -> bool {
    let mut signs = (0..words.len()).filter(|&index| is_bare_sign(words[index]));
    let leads = |index: usize| words.get(index + 1).is_some_and(|next| is_value(&next.text));
    let trails = |index: usize| {
        index > 0 && is_value(&words[index - 1].text) && words[index - 1].gap_to(words[index]) < WIDE_GAP
    };
    signs.next().is_some_and(|first| leads(first) && !trails(first))
        && signs.next().is_some_and(leads)
        && signs.all(leads)
}

fn are_separate_numbers(a: &Word, b: &Word) -> bool {
    let is_numeric = |word: &Word| is_value(&word.text) || is_bare_sign(word);
    let is_word = |word: &Word| word.text.len() > 4 && word.text.starts_with(|c: char| c.is_ascii_alphabetic());
    if is_word(a) || is_word(b) || !has_space(a, b) || !is_numeric(a) || !is_numeric(b) {
        return false;
    }
    let is_plain = |word: &Word| {
        let digits = word.text.trim_start_matches(['-', '−', '+', '$']).trim_end_matches('%');
        digits.ends_with(|c: char| c.is_ascii_digit())
            && digits.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',')
    };
    let has_mark = |word: &Word| word.text.contains(['.', ',']);
    // Many languages group thousands with a space.
    let is_group = !has_mark(a) && b.text.find(|c: char| !c.is_ascii_digit()).unwrap_or(b.text.len()) == 3;
    let is_pair =
        is_plain(a) && is_plain(b) && !is_group && (a.is_monospace || !a.has_space_after || has_mark(a) && has_mark(b));
    is_pair && a.size == b.size || a.gap_to(b) > NUMBER_GAP && !a.is_monospace
}

/// Whether two segments are a list marker and its text, or a number and a sign that is set apart from it.
fn is_one_cell(before: &Line, after: &Line, is_first: bool, count: usize) -> bool {
    if let [sign] = after.words[..]
        && matches!(sign.text.as_str(), "%" | ")" | ")%")
    {
        return before.ends_with(|c| c.is_ascii_digit()) && before.words[before.words.len() - 1].gap_to(sign) < 1.5;
    }
    let [marker] = before.words[..] else { return false };
    let (text, is_near) = (marker.text.as_str(), marker.gap_to(after.words[0]) < 4.0);
    if text.ends_with(is_currency_sign) && text.chars().count() <= 3 && !text.contains(|c: char| c.is_ascii_digit()) {
        return is_value(&after.plain());
    }
    let is_dash = is_first && count == 2 && matches!(text, "-" | "–" | "—" | "*" | "o");
    let is_marker = text.chars().all(is_bullet) || is_dash || is_first && is_enumerator(text);
    is_marker
        && is_near
        && after.words.iter().any(|word| word.text.contains(char::is_alphabetic))
        && !is_value(&after.plain())
}

/// Whether the cells after a row's label are values rather than headings. Each has flags for a value and for a year.
pub(super) fn is_data(cells: impl Iterator<Item = (bool, bool)>) -> bool {
    let (all, values) =
        cells.fold((0, 0), |(all, values), (is_value, is_year)| (all + 1, values + usize::from(is_value && !is_year)));
    values > 0 && 3 * values >= all
}
