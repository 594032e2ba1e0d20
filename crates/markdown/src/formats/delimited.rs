//! CSV and TSV, including files with another separator, title lines above the header, or stray quotes.
//!
//! Values are kept as written: dates and numbers are never interpreted. The `csv` crate is not used because, after an
//! unclosed quote, it silently reads the rest of the file as one value.

use std::borrow::Cow;

use super::format::Format;
use super::grid::{self, Cell, MAX_CELLS};
use super::html_builder::HtmlBuilder;
use super::text;
use crate::document::{Document, Error, Source};
use crate::options::Options;
use crate::text::decode_text;

/// Commas and bars also occur inside values, so they come last and lose a tie.
const SEPARATORS: [char; 4] = ['\t', ';', ',', '|'];
const NO_SEPARATOR: char = '\x1F';
const SAMPLE_BYTES: usize = 64 << 10;

pub(super) fn convert(format: Format, bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let text = text::strip_terminal_sequences(&decode_text(bytes, source));
    // DOS programs end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\x1A');
    let mut warnings = Vec::new();
    let (separator, text) = declared_separator(text).unwrap_or_else(|| {
        if let Some(has_header) = column_of_numbers(text) {
            let warning = "there is no header, so the commas were taken to be within numbers and not between columns";
            warnings.extend((!has_header).then(|| warning.to_owned()));
            return (NO_SEPARATOR, text);
        }
        let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
        let expected = if format == Format::Tsv { '\t' } else { ',' };
        let (separator, regular, _) = best_separator(sample);
        // A list of names with a semicolon in a few of them has one column.
        (if regular > 0.3 { separator } else { expected }, text)
    });
    let mut records = Records::new(text, separator);
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for record in &mut records {
        rows.push(record.iter().map(|value| Cell { text: unwrapped(value).into(), link: None }).collect());
    }
    let is_truncated = records.values > MAX_CELLS;
    if is_truncated && rows.is_empty() {
        return Err(Error::TooLarge(format!("the first row has more than {MAX_CELLS} values")));
    }
    if let Some(at) = records.stray_quote {
        let line = text[..at].matches('\n').count() + 1;
        warnings.push(format!("a quote on line {line} is not closed as CSV requires, and was kept as text"));
    }
    warnings.extend(overlong_row(&rows));
    let mut html = HtmlBuilder::default();
    grid::write(rows, &mut html);
    if is_truncated {
        html.truncate();
    }
    let mut document = html.render(source.url, options)?;
    document.warnings.extend(warnings);
    Ok(document)
}

/// Whether a text with no content type or extension is a table, rather than prose with commas or code with semicolons.
pub(super) fn is_table(sample: &str) -> bool {
    let (separator, regular, records) = best_separator(sample);
    let is_header =
        |first: Vec<Cow<str>>| first.iter().all(|name| name.len() <= 60 && !name.ends_with(['.', '{', ')']));
    let punctuation = if separator == ',' { ", " } else { ";\n" };
    let is_prose = sample.matches(punctuation).count() * 2 > sample.matches(separator).count();
    records >= 2
        && regular >= 0.9
        && !is_prose
        && !sample.starts_with('|')
        && Records::new(sample, separator).next().is_some_and(is_header)
}

/// If the text is one column of numbers such as `12,50`, returns whether it has a header. Spreadsheets in locales with
/// a decimal comma do not quote such numbers, and a single column has no semicolon that would reveal the locale.
fn column_of_numbers(text: &str) -> Option<bool> {
    let lines = || text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    let first = lines().position(is_number_with_comma)?;
    let is_one_value = |line: &str| {
        let is_quoted = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        !line.contains(SEPARATORS) || is_quoted.is_some_and(|inside| !inside.contains('"'))
    };
    // A title over the header may have a comma.
    let header = lines().take(first).enumerate().filter(|(_, line)| line.contains(char::is_alphabetic)).last();
    let mut column = lines().skip(header.map_or(0, |(index, _)| index));
    let is_titled = || lines().take(first).all(|line| is_one_value(line) || line.contains(", "));
    (column.all(|line| is_one_value(line) || is_number_with_comma(line)) && is_titled()).then_some(header.is_some())
}

/// Whether a line is one number, such as `-1.234,5`, `12,50 €`, `1,5E-03` or `$1,234,567.50`.
fn is_number_with_comma(line: &str) -> bool {
    let number = line.trim_start_matches(|c| "+-−($€£¥ \u{A0}".contains(c));
    let end = number.find(|c: char| !c.is_ascii_digit() && !".,' \u{A0}\u{202F}".contains(c)).unwrap_or(number.len());
    let (number, unit) = number.split_at(end);
    let Some((whole, rest)) = number.trim_end().split_once(',') else { return false };
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let are_thousands =
        |groups: &str, marks: &[char]| groups.split(marks).all(|group| group.len() == 3 && is_digits(group));
    let marks = ['.', '\'', ' ', '\u{A0}', '\u{202F}'];
    let is_whole = whole
        .split_once(marks)
        .map_or(is_digits(whole), |(first, groups)| is_digits(first) && are_thousands(groups, &marks));
    let (groups, decimals) = rest.split_once('.').unwrap_or((rest, "0"));
    let is_grouped = whole.len() <= 3 && is_digits(whole) && are_thousands(groups, &[',']) && is_digits(decimals);
    (is_whole && is_digits(rest) || is_grouped) && unit.chars().count() <= 5 && !unit.contains(SEPARATORS)
}

/// Parses Excel's `sep=;` line, and returns the separator and the text after the line.
fn declared_separator(text: &str) -> Option<(char, &str)> {
    let mut rest = text.trim_start_matches('"').strip_prefix("sep=")?.chars();
    let separator = rest.next().filter(|c| SEPARATORS.contains(c) || ":^~".contains(*c))?;
    Some((separator, rest.as_str().trim_start_matches(['"', separator]).strip_prefix(['\r', '\n'])?))
}

/// Returns the separator that splits the records most regularly, that regularity from 0 to 1, and the record count.
fn best_separator(sample: &str) -> (char, f32, usize) {
    let score = |separator: char| {
        let records = Records::new(sample, separator).filter(|record| record.iter().any(|value| !value.is_empty()));
        let mut widths: Vec<usize> = records.take(200).map(|record| record.len()).collect();
        widths.sort_unstable();
        let runs = widths.chunk_by(|a, b| a == b).filter(|run| run[0] > 1);
        let usual = runs.map(<[usize]>::len).max().unwrap_or(0);
        // Some programs omit trailing empty values, so every record that splits at all adds to the score.
        let split = widths.iter().filter(|&&width| width > 1).count();
        (separator, (usual + split) as f32 / (2 * widths.len()).max(1) as f32, widths.len())
    };
    SEPARATORS.map(score).into_iter().fold((',', 0.0, 0), |best, next| if next.1 > best.1 { next } else { best })
}

/// Removes the `="007"` wrapper that stops Excel from dropping leading zeros.
fn unwrapped(value: &str) -> &str {
    let value = value.trim();
    value
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.contains('"'))
        .unwrap_or(value)
}

/// Warns of a row with more values than the header. The usual cause is a separator in an unquoted value.
fn overlong_row(rows: &[Vec<Cell>]) -> Option<String> {
    let width = |row: &Vec<Cell>| row.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1);
    let widest = rows.iter().map(width).max()?;
    let header = rows.iter().find(|row| width(row) > 1 && !grid::is_labelled_note(row, widest))?.len();
    let index = rows.iter().position(|row| width(row) > header)?;
    Some(format!(
        "row {} has more values than the header's {header}, so some may stand under the wrong heading",
        index + 1
    ))
}

struct Records<'a> {
    text: &'a str,
    at: usize,
    separator: char,
    /// How many values have been read. Reading stops past [`MAX_CELLS`].
    values: usize,
    /// The offset of the first opening quote that is never closed.
    stray_quote: Option<usize>,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, separator: char) -> Self {
        Records { text, at: 0, separator, values: 0, stray_quote: None }
    }

    fn value(&mut self) -> Cow<'a, str> {
        let rest = &self.text[self.at..];
        let ends = [self.separator, '\r', '\n'];
        if let Some(inside) = rest.trim_start_matches(' ').strip_prefix('"') {
            if let Some((value, after)) = quoted(inside, ends, false).or_else(|| quoted(inside, ends, true)) {
                self.at = self.text.len() - after.len();
                return Cow::Owned(value);
            }
            self.stray_quote.get_or_insert(self.at);
        }
        let end = rest.find(ends).unwrap_or(rest.len());
        self.at += end;
        Cow::Borrowed(&rest[..end])
    }
}

/// Parses a quoted value whose closing quote is followed by one of `ends`, and returns it with the remaining text.
/// Inner quotes are doubled or, with `backslashes`, escaped as MySQL and PHP do.
fn quoted(inside: &str, ends: [char; 3], backslashes: bool) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut rest = inside;
    loop {
        let (part, after) = rest.split_once('"')?;
        if let Some(part) = part.strip_suffix('\\').filter(|_| backslashes) {
            value.extend([part, "\""]);
            rest = after;
        } else if let Some(after) = after.strip_prefix('"') {
            value.extend([part, "\""]);
            rest = after;
        } else {
            let after = after.trim_start_matches(' ');
            return (after.is_empty() || after.starts_with(ends)).then(|| (value + part, after));
        }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Vec<Cow<'a, str>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.at >= self.text.len() {
            return None;
        }
        let mut record = Vec::new();
        while self.values <= MAX_CELLS {
            self.values += 1;
            record.push(self.value());
            let rest = &self.text[self.at..];
            self.at += if rest.starts_with("\r\n") { 2 } else { 1 }.min(rest.len());
            if !rest.starts_with(self.separator) {
                return Some(record);
            }
        }
        None
    }
}
