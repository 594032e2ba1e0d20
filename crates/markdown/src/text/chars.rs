//! Character classes and word splitting that work in any script.

/// Characters that show nothing, and can carry a message that only a machine reads. Joiners are not among them:
/// Persian and emoji need those.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c,
        '\0'..='\x08' | '\x0E'..='\x1F' | '\x7F'..='\u{84}' | '\u{86}'..='\u{9F}' | '\u{AD}' | '\u{200B}'
        | '\u{202A}'..='\u{202E}' | '\u{2061}'..='\u{2069}' | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}'
        | '\u{FFFE}' | '\u{FFFF}' | '\u{E0000}'..='\u{E01EF}')
}

/// Icon fonts draw these, and they mean nothing without the font.
pub(crate) fn is_private_use(c: char) -> bool {
    matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{F0000}'..)
}

/// Chinese and Japanese characters, each of which is about a word.
pub(crate) fn is_ideographic(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

pub(crate) fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '￥' | '฿' | '\u{20A0}'..='\u{20BF}')
}

/// Whether a word is the sign, the code or the short name of a widely used currency.
#[rustfmt::skip]
pub(crate) fn is_currency(word: &str) -> bool {
    word.chars().next_back().is_some_and(is_currency_sign) || matches!(word,
        "USD" | "EUR" | "GBP" | "CHF" | "CAD" | "AUD" | "NZD" | "JPY" | "CNY" | "RMB" | "HKD" | "SGD" | "INR" | "AED" | "SAR"
        | "SEK" | "NOK" | "DKK" | "PLN" | "CZK" | "HUF" | "RON" | "MXN" | "BRL" | "ZAR" | "VND" | "Euro" | "kr" | "zł" | "Kč"
        | "Ft" | "lei" | "Lei" | "TL" | "Rs" | "Rp" | "RM" | "руб" | "грн" | "лв" | "đ" | "元" | "円" | "원" | "บาท" | "ريال"
        | "درهم" | "تومان")
}

/// Appends the visible characters with single spaces between them, until `out` would pass `max_bytes`.
/// Returns whether all of them fit.
pub(crate) fn push_squeezed(out: &mut String, text: &str, max_bytes: usize) -> bool {
    for c in text.chars().filter(|&c| !is_invisible(c)) {
        let c = if c.is_whitespace() { ' ' } else { c };
        if c == ' ' && (out.is_empty() || out.ends_with(' ')) {
            continue;
        }
        if out.len() + c.len_utf8() > max_bytes {
            return false;
        }
        out.push(c);
    }
    true
}

/// One trimmed line of at most `max_bytes`.
pub(crate) fn squeeze(text: &str, max_bytes: usize) -> String {
    let mut out = String::new();
    push_squeezed(&mut out, text, max_bytes);
    out.truncate(out.trim_end().len());
    out
}

/// Whether `text` holds any of `words`, which are in lower case, in any ASCII case.
pub(crate) fn mentions(text: &str, words: &[&str]) -> bool {
    !text.is_empty() && {
        let is_lower = !text.bytes().any(|byte| byte.is_ascii_uppercase());
        let text = if is_lower { text } else { &text.to_ascii_lowercase() };
        // Most words have a letter that the text lacks, and a set of bytes shows that faster than a search.
        let letters = |text: &str| text.bytes().fold(0_u64, |set, byte| set | 1 << (byte % 64));
        let present = letters(text);
        words.iter().any(|word| word.len() <= text.len() && letters(word) & !present == 0 && text.contains(word))
    }
}

/// Whether a class list or an id has any of `words` as a whole word, in any ASCII case. `code-line` has `line`, and
/// `headline` does not.
pub(crate) fn has_word(names: &str, words: &[&str]) -> bool {
    let mut own = names.split(|c: char| !c.is_ascii_alphanumeric()).take(64);
    own.any(|own| words.iter().any(|word| own.eq_ignore_ascii_case(word)))
}

pub(crate) const HASH_START: u64 = 0xCBF2_9CE4_8422_2325;

/// One step of FNV-1a. The model's weights are indexed by these hashes, so they must never vary.
pub(crate) fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x0100_0000_01B3)
}

pub(crate) fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(HASH_START, |hash, &byte| mix(hash, byte.into()))
}

/// A table that says of each byte whether it is one of `bytes`.
pub(crate) const fn byte_set(mut bytes: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [byte, rest @ ..] = bytes {
        (set[*byte as usize], bytes) = (true, rest);
    }
    set
}

/// The hash of each word in lower case. Chinese and Japanese count by the character.
pub(crate) fn words(text: &str) -> impl Iterator<Item = u64> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (mut hash, mut has_letters) = (HASH_START, false);
        while let Some(&byte) = text.as_bytes().get(at) {
            if byte.is_ascii_alphanumeric() {
                // This bit makes a letter lower case, and every digit has it.
                (hash, has_letters, at) = (mix(hash, u64::from(byte | 0x20)), true, at + 1);
                continue;
            }
            let c = if byte.is_ascii() { ' ' } else { text[at..].chars().next()? };
            let is_letter = c != ' ' && c.is_alphanumeric();
            if has_letters && (!is_letter || is_ideographic(c)) {
                break;
            }
            at += c.len_utf8();
            if is_letter && is_ideographic(c) {
                return Some(mix(hash, c.into()));
            } else if is_letter {
                (hash, has_letters) = (mix(hash, c.to_lowercase().next().unwrap_or(c).into()), true);
            }
        }
        has_letters.then_some(hash)
    })
}
