//! Applies a cell's number format. Dates are stored as numbers, so they need this too.

use std::collections::HashMap;

use roxmltree::Node;
use ssfmt::ast::{DatePart, FormatPart, TimeUnit};
use ssfmt::{DateSystem, FormatOptions, NumberFormat, Section};

use super::digits;
use crate::formats::package::Xml;

/// Excel's own limit.
const MAX_FORMAT_LENGTH: usize = 255;
/// The last day of the year 9999.
const LAST_DAY: f64 = 2_958_465.0;
/// What a format may show in place of a minus.
const NEGATIVE_MARKS: [&str; 11] = ["-", "−", "–", "(", "△", "▲", "▽", "▼", "↓", "CR", "DR"];

/// The number format of each cell style.
#[derive(Default)]
pub(super) struct NumberFormats {
    of_style: Vec<u32>,
    by_id: HashMap<u32, Option<NumberFormat>>,
    options: FormatOptions,
}

impl NumberFormats {
    pub fn read(styles: Node, from_1904: bool) -> Self {
        let id = |node: Node| node.attr("numFmtId").and_then(|id| id.parse().ok()).unwrap_or(0);
        let of_style: Vec<u32> = styles.all("cellXfs").flat_map(|list| list.all("xf")).map(id).collect();
        let own = styles.all("numFmts").flat_map(|list| list.all("numFmt"));
        let own: HashMap<u32, &str> = own.filter_map(|format| Some((id(format), format.attr("formatCode")?))).collect();
        let mut by_id = HashMap::new();
        for &id in &of_style {
            by_id.entry(id).or_insert_with(|| {
                let code = own.get(&id).copied().or_else(|| built_in(id))?;
                let usable = code.len() <= MAX_FORMAT_LENGTH && !code.eq_ignore_ascii_case("general");
                NumberFormat::parse(&readable(usable.then_some(code)?)).ok()
            });
        }
        let date_system = if from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        NumberFormats { of_style, by_id, options: FormatOptions { date_system, ..FormatOptions::default() } }
    }

    pub fn show(&self, value: f64, style: usize) -> String {
        let format = self.of_style.get(style).and_then(|id| self.by_id.get(id)?.as_ref());
        format.and_then(|format| self.formatted(value, format.sections())).unwrap_or_else(|| general(value))
    }

    /// Returns `None` where the format cannot show the value, and Excel would fill the cell with `#`.
    fn formatted(&self, value: f64, sections: &[Section]) -> Option<String> {
        let section = section_for(value, sections).filter(|section| !section.parts.is_empty())?;
        let has = |is: fn(&FormatPart) -> bool| section.parts.iter().any(is);
        let (text, is_zero) = if section.has_date_parts() {
            (self.date_or_time(value, section)?, false)
        } else if has(|part| matches!(part, FormatPart::Fraction { .. })) {
            (self.by_library(value.abs(), section).filter(|_| value.abs() < 1e9)?, false)
        } else if has(|part| matches!(part, FormatPart::Digit(_))) {
            digits::fill(&section.parts, value.abs())
        } else {
            let is_value = |part: &FormatPart| matches!(part, FormatPart::GeneralNumber | FormatPart::TextPlaceholder);
            let shown = |part| if is_value(part) { general(value.abs()) } else { digits::literal(part).to_owned() };
            (section.parts.iter().map(shown).collect(), !has(is_value))
        };
        // A format may mark a negative number by colour alone, so a minus is added in that case.
        let literals = || section.parts.iter().map(digits::literal).collect::<String>().to_uppercase();
        let is_marked = sections.len() > 1 && NEGATIVE_MARKS.iter().any(|mark| literals().contains(mark));
        Some(if value < 0.0 && !is_zero && !is_marked { format!("-{}", text.trim_start()) } else { text })
    }

    /// A date, a time or a duration, without its sign.
    fn date_or_time(&self, value: f64, section: &Section) -> Option<String> {
        let shows_day =
            section.parts.iter().any(|part| matches!(part, FormatPart::DatePart(DatePart::Day | DatePart::Day2)));
        let is_duration = section.metadata.has_elapsed_time || value > -1.0 && shows_time(section) && !shows_day;
        if value < 0.0 && !is_duration || value >= LAST_DAY + 1.0 {
            return None;
        }
        // The date and time are rounded together, so that 23:59:59.9 moves to the next day.
        let ticks = 86_400.0 * 10f64.powi(section.metadata.max_subsecond_precision.unwrap_or(0).into());
        let ticks = if shows_time(section) { ticks } else { 86_400_000.0 };
        self.by_library(((value.abs() * ticks).round() / ticks).min(LAST_DAY), section)
    }

    fn by_library(&self, magnitude: f64, section: &Section) -> Option<String> {
        let parts = section.parts.iter().filter(|part| !matches!(part, FormatPart::Skip(_))).cloned().collect();
        let format = NumberFormat::from_sections(vec![Section { condition: None, parts, ..section.clone() }]);
        format.try_format(magnitude, &self.options).ok().filter(|text| !text.trim().is_empty())
    }
}

fn shows_time(section: &Section) -> bool {
    section.metadata.smallest_time_unit != TimeUnit::None || section.metadata.has_elapsed_time
}

/// The sections are for positive numbers, negative ones and zero, unless they name conditions. One for text may follow.
fn section_for(value: f64, sections: &[Section]) -> Option<&Section> {
    let sections = match sections {
        [numbers @ .., last] if !numbers.is_empty() && last.has_text_placeholder() => numbers,
        _ => sections,
    };
    let applies = |(index, section): &(usize, &Section)| match (section.condition, index, sections.len()) {
        (Some(condition), ..) => condition.evaluate(value),
        (None, 0, 2) => value >= 0.0,
        (None, 0, 3..) => value > 0.0,
        (None, 1, 3..) => value < 0.0,
        _ => true,
    };
    sections.iter().enumerate().find(applies).map(|(_, section)| section)
}

/// Rewrites the parts of a format code that `ssfmt` does not support.
fn readable(code: &str) -> String {
    let unquoted: String = code.split('"').step_by(2).collect();
    let unbracketed = unquoted.split('[').map(|part| part.split_once(']').map_or(part, |(_, after)| after));
    let letters = unbracketed.collect::<String>().to_ascii_lowercase();
    let has_bare = |letter| letters.match_indices(letter).any(|(at, _)| !letters[..at].ends_with(['\\', '_', '*']));
    if letters.contains("general") {
        // The parser drops the number from a section that ends with it, as in `"$"General`.
        code.replace("General", "General\"\"").replace("GENERAL", "General\"\"")
    } else if has_bare('e') && (has_bare('m') || has_bare('g')) {
        // The year of a Japanese or Taiwanese era.
        "yyyy-mm-dd".to_owned()
    } else {
        code.replace("aaaa", "dddd").replace("aaa", "ddd")
    }
}

/// The formats that a workbook names only by number. Those that follow the reader's locale become ISO dates and
/// amounts without a currency, since the file does not say which locale that was.
fn built_in(id: u32) -> Option<&'static str> {
    match id {
        14 | 27..=31 | 36 | 50 | 51 | 54 | 57 | 58 | 71..=74 | 81 => Some("yyyy-mm-dd"),
        22 | 77 => Some("yyyy-mm-dd hh:mm"),
        32 | 33 | 75 | 76 => Some("hh:mm:ss"),
        // Times in one East Asian locale, and dates in another.
        34 | 35 | 52 | 53 | 55 | 56 => Some("[<1]hh:mm:ss;yyyy-mm-dd"),
        47 => Some("mm:ss.0"),
        5 | 6 | 41 | 42 => Some("#,##0;(#,##0)"),
        7 | 8 | 43 | 44 => Some("#,##0.00;(#,##0.00)"),
        _ => ssfmt::format_code_from_id(id),
    }
}

/// Formats with the fifteen digits that Excel keeps, so that 0.1 + 0.2 is 0.3 and a barcode keeps all its digits.
fn general(value: f64) -> String {
    let rounded: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:E}") }
}
