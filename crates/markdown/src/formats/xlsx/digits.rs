//! Fills the digit placeholders of a number format, working on the fifteen decimal digits that Excel keeps.
//!
//! `ssfmt` does this in binary and in 64 bits, so it rounds 1.005 down, cuts 1,999 to `1K` and stops at 1.8E19.

use ssfmt::ast::{DigitPlaceholder, FormatPart};

/// `0.digits` times ten to the power of `point`.
struct Decimal {
    digits: Vec<u8>,
    point: i32,
}

impl Decimal {
    fn new(magnitude: f64, shift: i32) -> Self {
        let text = format!("{magnitude:.14e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let point = if magnitude == 0.0 { 0 } else { exponent.parse().unwrap_or(0) + 1 + shift };
        Decimal { digits: mantissa.bytes().filter(u8::is_ascii_digit).collect(), point }
    }

    /// The digits before the point and after it, rounded half away from zero, without the zeros at either end.
    fn rounded(&self, places: usize) -> (String, String) {
        let digit = |at: i32| usize::try_from(at).ok().and_then(|at| self.digits.get(at).copied()).unwrap_or(b'0');
        let end = self.point + places as i32;
        // One zero in front takes the carry.
        let mut kept: Vec<u8> = (self.point.min(0) - 1..end).map(digit).collect();
        if digit(end) >= b'5' {
            let nines = kept.iter().rposition(|&digit| digit != b'9').unwrap_or(0);
            kept[nines] += 1;
            kept[nines + 1..].fill(b'0');
        }
        let text: String = kept.into_iter().map(char::from).collect();
        let (whole, fraction) = text.split_at(text.len() - places);
        (whole.trim_start_matches('0').to_owned(), fraction.trim_end_matches('0').to_owned())
    }
}

fn is_digit(part: &FormatPart) -> bool {
    matches!(part, FormatPart::Digit(_))
}

/// The fixed text of a part of a format.
pub(super) fn literal(part: &FormatPart) -> &str {
    match part {
        FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) => text,
        FormatPart::Locale(locale) => locale.currency.as_deref().unwrap_or_default(),
        FormatPart::Percent => "%",
        FormatPart::DecimalPoint => ".",
        FormatPart::Skip(_) => " ",
        _ => "",
    }
}

/// Formats `magnitude`, and says whether it was rounded to zero.
pub(super) fn fill(parts: &[FormatPart], magnitude: f64) -> (String, bool) {
    let find = |is: fn(&FormatPart) -> bool| parts.iter().position(is).unwrap_or(parts.len());
    let (mantissa, exponent_parts) = parts.split_at(find(|part| matches!(part, FormatPart::Scientific { .. })));
    let (before, after) = mantissa.split_at(find(|part| *part == FormatPart::DecimalPoint).min(mantissa.len()));
    let count = |parts: &[FormatPart]| parts.iter().filter(|part| is_digit(part)).count();
    // A comma between placeholders groups thousands, and one after them divides by a thousand.
    let commas = |parts: &[FormatPart]| parts.iter().filter(|part| **part == FormatPart::ThousandsSeparator).count();
    let scaling = |parts: &[FormatPart]| parts.iter().rposition(is_digit).map_or(0, |last| commas(&parts[last..]));
    let percents = parts.iter().filter(|part| **part == FormatPart::Percent).count();
    let mut decimal = Decimal::new(magnitude, 2 * percents as i32 - 3 * (scaling(before) + scaling(after)) as i32);

    let mut exponent = 0;
    if !exponent_parts.is_empty() && magnitude != 0.0 {
        let step = count(before).max(1) as i32;
        exponent = (decimal.point - 1).div_euclid(step) * step;
        decimal.point -= exponent;
        if decimal.rounded(count(after)).0.len() > step as usize {
            (exponent, decimal.point) = (exponent + step, decimal.point - step);
        }
    }
    let (whole, fraction) = decimal.rounded(count(after));
    let mut text = integer(before, &whole, commas(before) > scaling(before));
    let mut decimals = fraction.chars();
    for part in after {
        match part {
            FormatPart::Digit(place) => text.extend(decimals.next().or(padding(*place))),
            other => text.push_str(literal(other)),
        }
    }
    if let [FormatPart::Scientific { upper, show_plus }, rest @ ..] = exponent_parts {
        text.push(if *upper { 'E' } else { 'e' });
        text.extend((exponent < 0).then_some('-').or(show_plus.then_some('+')));
        text.push_str(&integer(rest, &exponent.abs().to_string(), false));
    }
    (text, whole.is_empty() && fraction.is_empty())
}

fn padding(place: DigitPlaceholder) -> Option<char> {
    place.is_required().then_some('0')
}

/// Fills placeholders from the right. The first takes all the digits that are left.
fn integer(parts: &[FormatPart], digits: &str, grouped: bool) -> String {
    let first = parts.iter().position(is_digit);
    let mut digits = digits.chars().rev();
    let mut backwards: Vec<char> = if first.is_none() { digits.by_ref().collect() } else { Vec::new() };
    let mut written = 0;
    for (index, part) in parts.iter().enumerate().rev() {
        let FormatPart::Digit(place) = part else {
            backwards.extend(literal(part).chars().rev());
            continue;
        };
        let own = digits.next().or(padding(*place));
        for digit in own.into_iter().chain(digits.by_ref().take(if first == Some(index) { usize::MAX } else { 0 })) {
            backwards.extend((grouped && written > 0 && written % 3 == 0).then_some(','));
            backwards.push(digit);
            written += 1;
        }
    }
    backwards.into_iter().rev().collect()
}
