//! Bytes to text: the WHATWG rules, then a guess.
//!
//! One departure: a page saved from a browser is UTF-8 but keeps its old `meta` tag, so bytes that are valid
//! multi-byte UTF-8 outrank that tag.

mod korean;

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, GBK, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};

use crate::document::Source;
use crate::html::dom::tokenizer::{Token, Tokenizer};

/// Browsers restart on a `meta` tag well past the standard's 1,024 bytes, and pages rely on it.
const META_WINDOW: usize = 64 * 1024;
const GUESS_WINDOW: usize = 256 * 1024;

/// Decodes text that is not HTML: by its byte order mark, its label, as UTF-8, or by a guess.
pub fn decode_text<'a>(bytes: &'a [u8], source: Source) -> Cow<'a, str> {
    decode(bytes, source, |_| None)
}

pub(crate) fn decode_html<'a>(bytes: &'a [u8], source: Source) -> Cow<'a, str> {
    decode(bytes, source, declared_in_markup)
}

fn decode<'a>(bytes: &'a [u8], source: Source, declared: fn(&[u8]) -> Option<&'static Encoding>) -> Cow<'a, str> {
    let encoding = Encoding::for_bom(bytes)
        .map(|(encoding, _)| encoding)
        .or_else(|| source.content_type.and_then(charset_parameter))
        .or_else(|| unmarked_utf16(bytes))
        .or_else(|| is_multibyte_utf8(bytes).then_some(UTF_8))
        .or_else(|| declared(bytes))
        .unwrap_or_else(|| guess(bytes, source));
    encoding.decode_with_bom_removal(bytes).0
}

/// Tolerates a rare bad sequence: templates cut strings in mid-character.
fn is_multibyte_utf8(bytes: &[u8]) -> bool {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return !bytes.is_ascii();
    }
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().bytes().filter(|&byte| byte >= 0xC0).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good >= 10 * bad
}

fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [1..=127, 0, 1..=127, 0, 1..=127, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, 0, 1..=127, 0, 1..=127, ..] => Some(UTF_16BE),
        _ => None,
    }
}

fn charset_parameter(content_type: &str) -> Option<&'static Encoding> {
    value_after(content_type, "charset")
}

fn value_after(text: &str, name: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let value = text.split(name).skip(1).find_map(|rest| rest.trim_start().strip_prefix('='))?;
    let label = value.trim_start_matches([' ', '"', '\'']).split([' ', '"', '\'', ';', ',']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

fn declared_in_markup(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(META_WINDOW)]);
    let mut tokenizer = Tokenizer::new(&start, 0..start.len());
    let mut found = None;
    while let (None, Some(token)) = (found, tokenizer.next_token()) {
        match token {
            Token::Start { name, .. } if name.eq_ignore_ascii_case("script") => _ = tokenizer.raw_text("script"),
            Token::Start { name, .. } if name.eq_ignore_ascii_case("meta") => {
                let attr = |wanted: &str| {
                    let mut attributes = tokenizer.attributes.iter();
                    let (_, value) = attributes.find(|(name, _)| start[name.clone()].eq_ignore_ascii_case(wanted))?;
                    Some(&start[value.clone()])
                };
                found = attr("charset")
                    .and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()))
                    .or_else(|| attr("http-equiv").and(attr("content")).and_then(charset_parameter));
            }
            _ => {}
        }
    }
    let prolog = start.strip_prefix("<?xml").and_then(|rest| rest.split('>').next());
    match found.or_else(|| value_after(prolog?, "encoding"))? {
        // A tag that could be read as ASCII is not UTF-16, and multi-byte UTF-8 was ruled out before.
        encoding if encoding.output_encoding() == UTF_8 => None,
        encoding if encoding == X_USER_DEFINED => Some(WINDOWS_1252),
        encoding => Some(encoding),
    }
}

fn guess(bytes: &[u8], source: Source) -> &'static Encoding {
    let ascii = Encoding::ascii_valid_up_to(bytes);
    if ascii == bytes.len() {
        return UTF_8;
    }
    let window = &bytes[ascii.saturating_sub(16)..bytes.len().min(ascii + GUESS_WINDOW)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(window, false);
    let top_level = source.url.and_then(|url| url.domain()?.rsplit('.').next());
    let top_level = top_level.filter(|label| label.bytes().all(|byte| byte.is_ascii_lowercase()));
    match detector.guess(top_level.map(str::as_bytes), Utf8Detection::Allow) {
        guess if guess == EUC_KR && top_level != Some("kr") && korean::is_rather_chinese(window) => GBK,
        guess => guess,
    }
}
