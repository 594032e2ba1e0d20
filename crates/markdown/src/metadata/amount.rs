//! Parses the prices that sites write into plain decimals.

use serde_json::Value;

use super::json_ld::each;
use crate::text::{is_currency, is_currency_sign};

/// The amount in a value, such as `1299.00` for `ab 1.299,00 €`.
pub(super) fn of(value: &Value, currency: Option<&str>) -> Option<String> {
    match each(value).next()? {
        Value::Number(number) => Some(number.to_string()).filter(|text| !text.contains(['e', '-'])),
        Value::String(text) => parse(text, currency),
        _ => None,
    }
}

/// The first number next to a currency, or else the first number that is not a percentage.
pub(super) fn parse(text: &str, currency: Option<&str>) -> Option<String> {
    let text: String = text.chars().take(200).map(to_ascii).collect();
    let numbers = || numbers(&text).filter(|number| !number.after.trim_start().starts_with('%'));
    let found = numbers().find(Number::is_money).or_else(|| numbers().next())?;
    let plain = found.plain(dot_groups(&text, currency), has_thousandths(currency));
    let after = found.after.trim_start();
    if let Some(cents) = found.cents_after_sign().filter(|_| !plain.contains('.')) {
        return Some(format!("{plain}.{cents}"));
    }
    match after.chars().next() {
        // `1万2800円` and `1.2 million` have a multiplier after the first number.
        Some('万' | '萬' | '만') if !after[3..].trim_start().starts_with(|c: char| c.is_ascii_digit()) => {
            Some(times_ten_thousand(&plain))
        }
        Some('万' | '萬' | '만' | '千' | '천' | '亿' | '億' | '억') => None,
        _ => Some(plain).filter(|_| !is_multiplier(after)),
    }
}

struct Number<'a> {
    before: &'a str,
    /// The digits and the separators between them.
    digits: &'a str,
    after: &'a str,
}

fn numbers(text: &str) -> impl Iterator<Item = Number<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(|c: char| c.is_ascii_digit())?;
        // A space separates thousands only after at most three digits, and before any other separator.
        let (mut run, mut is_spaced) = (0, true);
        let ends = |&(at, byte): &(usize, u8)| {
            let digits_after = || text.as_bytes()[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let continues = match byte {
                b'0'..=b'9' => true,
                b'.' | b',' => digits_after() > 0,
                b' ' | b'\'' => is_spaced && run <= 3 && digits_after() == 3,
                _ => false,
            };
            is_spaced &= !matches!(byte, b'.' | b',');
            run = if byte.is_ascii_digit() { run + 1 } else { 0 };
            !continues
        };
        end = text.bytes().enumerate().skip(start).find(ends).map_or(text.len(), |(at, _)| at);
        Some(Number { before: &text[..start], digits: &text[start..end], after: &text[end..] })
    })
}

impl Number<'_> {
    fn is_money(&self) -> bool {
        let is_gap = |c: char| c.is_ascii_digit() || matches!(c, ' ' | '.' | ',' | '-' | '/' | ':');
        let word_before = self.before.trim_end_matches([' ', '.']).rsplit(is_gap).next();
        let (word_after, rest) = {
            let after = self.after.trim_start_matches([' ', ',', '-']);
            after.split_at(after.find(is_gap).unwrap_or(after.len()))
        };
        // In `Pack of 2 $15`, the sign belongs to the next number.
        let opens_next = self.after.starts_with(' ') && rest.starts_with(|c: char| c.is_ascii_digit());
        word_before.is_some_and(is_currency) || (is_currency(word_after) && !opens_next)
    }

    /// French shops write `39€99`.
    fn cents_after_sign(&self) -> Option<&str> {
        let rest = self.after.strip_prefix('€').filter(|_| !self.before.trim_end().ends_with(is_currency_sign))?;
        let (cents, rest) = rest.split_at_checked(2)?;
        let is_whole = !rest.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '€' | ',' | '.' | '%'));
        (is_whole && cents.bytes().all(|byte| byte.is_ascii_digit())).then_some(cents)
    }

    fn plain(&self, dot_groups: bool, has_thousandths: bool) -> String {
        let lacks_zero = self.before.strip_suffix('.').is_some_and(|rest| !rest.ends_with(char::is_alphabetic));
        let zero = if lacks_zero && !self.digits.contains(['.', ',']) { "0." } else { "" };
        let number = format!("{zero}{}", self.digits.replace([' ', '\''], ""));
        let Some(last) = number.rfind(['.', ',']) else { return number };
        let (whole, separator, fraction) = (&number[..last], char::from(number.as_bytes()[last]), &number[last + 1..]);
        let could_group = fraction.len() == 3 && whole.len() <= 3 && whole != "0" && !has_thousandths;
        let is_grouping = whole.contains(separator) || (could_group && (separator == ',' || dot_groups));
        let whole: String = whole.chars().filter(char::is_ascii_digit).collect();
        if is_grouping { whole + fraction } else { format!("{whole}.{fraction}") }
    }
}

pub(super) fn has_thousandths(currency: Option<&str>) -> bool {
    matches!(currency, Some("BHD" | "IQD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND"))
}

/// `1.299` alone is ambiguous. schema.org says that a dot is decimal; text with a currency sign follows its locale.
fn dot_groups(text: &str, currency: Option<&str>) -> bool {
    const SIGNS: [&str; 16] =
        ["€", "EUR", "₫", "đ", "₺", "TL", "kr", "Kr", "Rp", "R$", "zł", "Kč", "Ft", "lei", "Lei", ",-"];
    SIGNS.iter().any(|sign| text.contains(sign))
        || matches!(currency, Some("CLP" | "COP" | "IDR" | "VND" | "ISK" | "HUF" | "ARS" | "PYG"))
}

fn is_multiplier(after: &str) -> bool {
    let word = after.split(|c: char| !c.is_alphabetic()).next().unwrap_or("").to_lowercase();
    ["k", "million", "millions", "mio", "lakh", "lakhs", "crore", "cr", "тыс", "млн", "triệu", "juta"].contains(&&*word)
}

fn times_ten_thousand(plain: &str) -> String {
    let (whole, fraction) = plain.split_once('.').unwrap_or((plain, ""));
    let (moved, rest) = fraction.split_at(fraction.len().min(4));
    let whole = format!("{whole}{moved:0<4}");
    let whole = &whole[whole.bytes().take_while(|&digit| digit == b'0').count().min(whole.len() - 1)..];
    if rest.is_empty() { whole.to_owned() } else { format!("{whole}.{rest}") }
}

fn to_ascii(c: char) -> char {
    let shifted = |zero: char| char::from_u32(c as u32 - zero as u32 + '0' as u32).unwrap_or(c);
    match c {
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(c as u32 - 0xFEE0).unwrap_or(c),
        '\u{660}'..='\u{669}' => shifted('\u{660}'),
        '\u{6F0}'..='\u{6F9}' => shifted('\u{6F0}'),
        '\u{66B}' => '.',
        '\u{66C}' => ',',
        '’' => '\'',
        _ if c.is_whitespace() => ' ',
        _ => c,
    }
}

/// An ISO 4217 code, from a code or from a sign that only one currency uses. `$` alone gives none.
pub(super) fn currency(text: &str, language: Option<&str>) -> Option<String> {
    let code = text.to_ascii_uppercase().replace("RMB", "CNY");
    if code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return Some(code.replace("LEI", "RON"));
    }
    // Among other words, three capitals are often not a currency, as in `VAT` and `UVP`.
    let mut words = text.split(|c: char| !c.is_ascii_uppercase());
    if let Some(code) = words.find(|word| word.len() == 3 && is_currency(word)) {
        return Some(code.replace("RMB", "CNY"));
    }
    let language = language.unwrap_or("").to_ascii_lowercase();
    let yen = match language.get(..2) {
        Some("ja") => Some("JPY"),
        Some("zh") => Some("CNY"),
        _ => None,
    };
    let is_traditional = ["-tw", "-hk", "-mo", "-hant"].iter().any(|part| language.contains(part));
    let signs = [
        ("€", Some("EUR")),
        ("£", Some("GBP")),
        ("₹", Some("INR")),
        ("₩", Some("KRW")),
        ("원", Some("KRW")),
        ("₽", Some("RUB")),
        ("₴", Some("UAH")),
        ("₪", Some("ILS")),
        ("฿", Some("THB")),
        ("₺", Some("TRY")),
        ("₫", Some("VND")),
        ("zł", Some("PLN")),
        ("Kč", Some("CZK")),
        ("R$", Some("BRL")),
        ("US$", Some("USD")),
        ("HK$", Some("HKD")),
        ("NT$", Some("TWD")),
        ("円", Some("JPY")),
        ("美元", Some("USD")),
        ("日元", Some("JPY")),
        ("港元", Some("HKD")),
        ("欧元", Some("EUR")),
        ("元", Some("CNY").filter(|_| !is_traditional)),
        ("￥", yen.or(Some("CNY"))),
        ("¥", yen),
    ];
    // A letter before a sign names a different currency, as in `AR$` and `E£`.
    let has = |sign: &str| text.find(sign).is_some_and(|at| !text[..at].ends_with(|c: char| c.is_ascii_uppercase()));
    signs.into_iter().find(|(sign, _)| has(sign))?.1.map(str::to_owned)
}
