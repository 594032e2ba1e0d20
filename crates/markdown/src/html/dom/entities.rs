//! Character references, as the HTML standard reads them.

use std::borrow::Cow;

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};
use memchr::memchr3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Context {
    Text,
    /// Here `&copy=1` stays as it is, because it is probably part of a URL.
    Attribute,
}

/// Also turns carriage returns into line feeds and drops NUL.
pub(crate) fn decode(mut text: &str, context: Context) -> Cow<'_, str> {
    let special = |text: &str| memchr3(b'&', b'\r', 0, text.as_bytes());
    if special(text).is_none() {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    while let Some(at) = special(text) {
        out.push_str(&text[..at]);
        let rest = &text[at + 1..];
        let used = match text.as_bytes()[at] {
            b'&' => numeric(rest, &mut out).or_else(|| named(rest, context, &mut out)).unwrap_or_else(|| {
                out.push('&');
                0
            }),
            b'\r' => {
                out.push('\n');
                usize::from(rest.starts_with('\n'))
            }
            _ => 0,
        };
        text = &rest[used..];
    }
    Cow::Owned(out + text)
}

fn numeric(text: &str, out: &mut String) -> Option<usize> {
    let number = text.strip_prefix('#')?;
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
    let length = digits.chars().take_while(|c| c.is_digit(radix)).count();
    if length == 0 {
        return None;
    }
    let code = u32::from_str_radix(&digits[..length], radix).unwrap_or(0);
    let windows = code.checked_sub(0x80).and_then(|index| *C1_REPLACEMENTS.get(index as usize)?);
    out.push(windows.or(char::from_u32(code)).filter(|&c| c != '\0').unwrap_or(char::REPLACEMENT_CHARACTER));
    Some(text.len() - digits.len() + length + usize::from(digits[length..].starts_with(';')))
}

fn named(text: &str, context: Context, out: &mut String) -> Option<usize> {
    const LONGEST: usize = 32;
    const LONGEST_WITHOUT_SEMICOLON: usize = 6;
    for (name, character) in [("amp;", '&'), ("quot;", '"'), ("nbsp;", '\u{A0}'), ("lt;", '<'), ("gt;", '>')] {
        if text.starts_with(name) {
            out.push(character);
            return Some(name.len());
        }
    }
    let letters = text.bytes().take(LONGEST).take_while(u8::is_ascii_alphanumeric).count();
    let closed = text[letters..].starts_with(';').then_some(letters + 1);
    let open = (2..=letters.min(LONGEST_WITHOUT_SEMICOLON))
        .rev()
        .filter(|&length| context == Context::Text || (length == letters && !text[length..].starts_with('=')));
    // The table also lists every prefix of a name, with the value 0.
    let (length, &(first, second)) = closed
        .into_iter()
        .chain(open)
        .find_map(|length| Some((length, NAMED_ENTITIES.get(&text[..length]).filter(|codes| codes.0 != 0)?)))?;
    out.extend([first, second].into_iter().filter(|&code| code != 0).filter_map(char::from_u32));
    Some(length)
}
