//! Parses the prices that sites write into plain decimals.

use std::ops::Range;

use serde_json::Value;

use super::json_ld::each;
use crate::text::{is_currency, is_currency_sign, is_private_use};

/// The amount in a value, such as `1299.00` for `ab 1.299,00 €`.
pub(super) fn of(value: &Value, currency: Option<&str>) -> Option<String> {
    match each(value).next()? {
        Value::Number(number) => Some(number.to_string()).filter(|text| !text.contains(['e', '-'])),
        // Shops write a negative or a masked price for one that they do not show.
        Value::String(text) if text.starts_with('-') || text.contains('?') => None,
        Value::String(text) => parse(text, currency),
        _ => None,
    }
}

/// The first number next to a currency, or else the first number that is not a percentage.
pub(super) fn parse(text: &str, currency: Option<&str>) -> Option<String> {
    let text: String = text.chars().take(200).map(to_ascii).collect();
    let numbers = || numbers(&text).filter(|number| !number.after.trim_start().starts_with('%'));
    let found = numbers().find(Number::is_money).or_else(|| numbers().next())?;
    value(&found, dot_groups(&text, currency), currency)
}

/// The upper end of a range such as `655-833`.
pub(super) fn range_end(text: &str, currency: Option<&str>) -> Option<String> {
    let (low, high) = text.split_once(['-', '–', '~'])?;
    parse(low, currency).and(parse(high, currency)).filter(|_| !high.contains('%'))
}

/// Moves the decimal point of a whole number, as from `1299` cents to `12.99`. Any other amount is returned as it is.
pub(super) fn from_minor_units(amount: String, decimals: usize) -> String {
    if !(1..=6).contains(&decimals) || amount.contains('.') {
        return amount;
    }
    let digits = format!("{amount:0>width$}", width = decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    format!("{whole}.{fraction}")
}

/// A rating out of 5. `best` is the top of its scale, which the text may also give, as in `9/10` or `90%`.
pub(super) fn rating(text: &str, best: Option<String>) -> Option<String> {
    // A rating has no thousands, so its comma is a decimal separator.
    let text = text.replace(',', ".");
    let found: Vec<f64> = numbers(&text).take(2).filter_map(|number| number.digits.parse().ok()).collect();
    // Japanese and Chinese put the scale first, as in "5つ星のうち4.3".
    let value = found.iter().copied().reduce(f64::min)?;
    let stated =
        found.iter().copied().reduce(f64::max).filter(|top| found.len() == 2 && [5.0, 10.0, 20.0, 100.0].contains(top));
    let value = if stated.is_some() { value } else { found[0] };
    let best =
        best.and_then(|best| best.parse().ok()).or(stated).unwrap_or(if text.contains('%') { 100.0 } else { 5.0 });
    let rating = if best == 5.0 { value } else { (500.0 * value / best).round() / 100.0 };
    (rating > 0.0 && rating <= 5.0).then(|| rating.to_string())
}

/// A number in text that a page displays.
pub(super) struct Money<'a> {
    pub(super) amount: String,
    /// The upper end, if it is a range.
    pub(super) upper: Option<String>,
    /// The currency as it is written, or an empty string.
    pub(super) sign: &'a str,
    /// The bytes of the amount with its currency.
    pub(super) range: Range<usize>,
}

/// The numbers in displayed text, which [`to_ascii`] has normalised. There, `1.299` always has a thousands separator,
/// unless the currency has thousandths.
pub(super) fn displayed<'a>(text: &'a str, currency: Option<&str>) -> impl Iterator<Item = Money<'a>> {
    let (mut found, mut taken) = (numbers(text), 0);
    let mut amounts = std::iter::from_fn(move || {
        found.by_ref().find_map(|number| {
            let money = money(text, &number, taken, currency)?;
            taken = money.range.end;
            Some(money)
        })
    })
    .peekable();
    std::iter::from_fn(move || {
        let mut low = amounts.next()?;
        let ends_range = |high: &Money| {
            matches!(text[low.range.end..high.range.start].trim(), "-" | "–" | "—" | "~" | "to")
                && low.amount.parse::<f64>().ok() < high.amount.parse().ok()
        };
        if let Some(high) = amounts.next_if(ends_range) {
            low.sign = if low.sign.len() < high.sign.len() { high.sign } else { low.sign };
            (low.upper, low.range.end) = (Some(high.amount), high.range.end);
        }
        Some(low)
    })
}

/// Reads one number with its currency. The text before `taken` belongs to earlier amounts.
fn money<'a>(text: &'a str, number: &Number<'a>, taken: usize, currency: Option<&str>) -> Option<Money<'a>> {
    let before = number.before.get(taken..)?;
    let is_masked = |c: char| c == '?' || is_private_use(c);
    if before.ends_with(is_masked) || number.after.starts_with(is_masked) || number.after.trim_start().starts_with('%')
    {
        return None;
    }
    let mut after = [",--", ",-", ".-", ",–", ".–", ":-"]
        .iter()
        .find_map(|dash| number.after.strip_prefix(dash))
        .unwrap_or(number.after);
    let mut start = number.before.len();
    let mut sign = currency_before(before).unwrap_or("");
    if !sign.is_empty() {
        start = number.before.rfind(sign)?;
    }
    let multiplied = after.trim_start().strip_prefix(['万', '萬', '만']).unwrap_or(after);
    if let Some(suffix) = currency_after(multiplied) {
        let rest = multiplied.split_once(suffix)?.1;
        let cents = number.cents_after_sign();
        // In `Pack of 2 $15` the sign belongs to the next number. In `10 € 20 €` each number has its own.
        let next = numbers(rest).next().filter(|next| next.before.trim().is_empty() && cents.is_none());
        if next.is_none_or(|next| sign.is_empty() && currency_after(next.after).is_some()) {
            after = &rest[cents.map_or(0, str::len)..];
            // The code in `$20 CAD` says more than the sign.
            sign = if sign.is_empty() || suffix.is_ascii() && suffix.len() == 3 { suffix } else { sign };
        }
    }
    Some(Money { amount: value(number, true, currency)?, upper: None, sign, range: start..text.len() - after.len() })
}

/// Whether a word is a currency, including those that are too rare or too ambiguous to recognise in prose.
#[rustfmt::skip]
fn is_shop_currency(word: &str) -> bool {
    is_currency(word) || matches!(word,
        "тг" | "тенге" | "р" | "руб" | "рублей" | "грн" | "сом" | "ر.س" | "د.إ" | "ج.م" | "Kr" | "kn" | "KM" | "RSD" | "din" | "дин"
        | "ден" | "Gs" | "Bs" | "S/" | "TRY" | "RUB" | "UAH" | "KZT" | "BGN" | "ILS" | "KRW" | "TWD" | "THB" | "PHP" | "IDR"
        | "MYR" | "PKR" | "EGP" | "NGN" | "KES" | "KSh" | "QAR" | "KWD" | "ARS" | "CLP" | "COP" | "PEN" | "MAD" | "Dhs" | "DH"
        | "Tk" | "৳" | "euro" | "euros" | "Fr" | "zl" | "RS" | "Php")
}

/// The currency that `text` ends with, including a prefix such as that of `US $`.
pub(super) fn currency_before(text: &str) -> Option<&str> {
    let text = text.trim_end().trim_end_matches('.');
    let last = text.chars().next_back()?;
    if last == '$' {
        let rest = &text[..text.len() - 1];
        let prefix = rest.trim_end().rsplit(|c: char| !c.is_ascii_alphabetic()).next()?;
        let is_attached = !rest.ends_with(' ')
            && (1..=3).contains(&prefix.len())
            && prefix.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_prefix = is_attached || matches!(prefix, "US" | "C" | "CA" | "AU" | "NZ" | "HK" | "USD" | "CAD" | "AUD");
        return Some(&text[if is_prefix { rest.trim_end().len() - prefix.len() } else { rest.len() }..]);
    } else if is_currency_sign(last) {
        return Some(&text[text.len() - last.len_utf8()..]);
    }
    let word = text.rsplit(|c: char| !c.is_alphabetic() && !matches!(c, '.' | '/')).next()?;
    Some(word).filter(|word| is_shop_currency(word) && !matches!(*word, "元" | "円" | "원" | "р" | "Ft" | "KM" | "RS"))
}

/// The currency that `text` starts with.
pub(super) fn currency_after(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let first = text.chars().next()?;
    if is_currency_sign(first) || matches!(first, '元' | '円' | '원') {
        return Some(&text[..first.len_utf8()]);
    }
    let word = text.split(|c: char| !c.is_alphabetic() && c != '.').next()?.trim_end_matches('.');
    Some(word).filter(|word| is_shop_currency(word) && *word != "KM")
}

/// The code of a displayed currency. `known` is the page's currency, which is used if the sign allows it.
pub(super) fn currency_of_sign(sign: &str, known: Option<&str>, language: Option<&str>) -> Option<String> {
    const CODES: &str = "C$=CAD CA$=CAD CDN$=CAD A$=AUD AU$=AUD NZ$=NZD S$=SGD MX$=MXN Ft=HUF TL=TRY Rp=IDR \
        RM=MYR ₱=PHP ₸=KZT тг=KZT руб=RUB грн=UAH лв=BGN đ=VND บาท=THB ر.س=SAR د.إ=AED \
        Euro=EUR euro=EUR euros=EUR KSh=KES din=RSD";
    let sign = sign.replace(' ', "");
    let listed = CODES.split(' ').find_map(|entry| entry.strip_prefix(&sign)?.strip_prefix('='));
    let is_yen = sign.contains(['¥', '￥', '元']) && matches!(known, Some("JPY" | "CNY"));
    let allows_known = !sign.contains('$') || !matches!(known, Some("EUR" | "GBP" | "JPY" | "CNY" | "INR" | "CHF"));
    let code = || currency(&sign, language).filter(|_| !is_yen && sign != "Dhs");
    listed.map(str::to_owned).or_else(code).or(known.filter(|_| allows_known).map(str::to_owned))
}

fn value(found: &Number, dot_groups: bool, currency: Option<&str>) -> Option<String> {
    let plain = found.plain(dot_groups, has_thousandths(currency));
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

fn has_thousandths(currency: Option<&str>) -> bool {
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

/// Replaces full-width forms, Arabic digits and unusual spaces by their ASCII equivalents.
pub(super) fn to_ascii(c: char) -> char {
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
        return Some(code.replace("LEI", "RON").replace("RUR", "RUB"));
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
