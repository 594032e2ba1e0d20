//! Turns bytes into text: by the byte order mark, else the declared charset, else `chardetng`'s guess.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use super::source::Source;

/// How many bytes the guess reads, from the first one that is not ASCII.
const GUESS_WINDOW: usize = 256 * 1024;

/// Decodes text that is not HTML. Its charset is the one in `Content-Type`, or else in its XML declaration.
pub fn decode_text<'a>(bytes: &'a [u8], source: Source) -> Cow<'a, str> {
    encoding_of(bytes, source, || None).decode_with_bom_removal(bytes).0
}

/// The encoding of `bytes`. `in_markup` gives the charset of a page's `meta` tag or a style sheet's `@charset`.
pub(crate) fn encoding_of(
    bytes: &[u8],
    source: Source,
    in_markup: impl FnOnce() -> Option<&'static Encoding>,
) -> &'static Encoding {
    Encoding::for_bom(bytes)
        .map(|(encoding, _)| encoding)
        .or_else(|| Encoding::for_label_no_replacement(source.mime()?.get_parameter("charset")?.as_bytes()))
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        .or_else(|| in_markup().or_else(|| in_xml_declaration(bytes)).map(Encoding::output_encoding))
        .unwrap_or_else(|| guess(bytes, source))
}

/// The encoding that follows `name=` in `text`, by the HTML standard's rule for the `content` of a `meta` tag.
pub(crate) fn encoding_after(text: &str, name: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let value = text.split(name).skip(1).find_map(|rest| rest.trim_start().strip_prefix('='))?;
    let label = value.trim_start_matches([' ', '"', '\'']).split([' ', '"', '\'', ';', ',']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

fn in_xml_declaration(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes[..bytes.len().min(1024)].trim_ascii_start().strip_prefix(b"<?xml")?;
    encoding_after(str::from_utf8(declaration.split(|&byte| byte == b'>').next()?).ok()?, "encoding")
}

fn guess(bytes: &[u8], source: Source) -> &'static Encoding {
    // `chardetng` also answers UTF-8 for valid UTF-8, but only after it has scored every other encoding.
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return UTF_8;
    }
    let ascii = Encoding::ascii_valid_up_to(bytes);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[ascii.saturating_sub(16)..bytes.len().min(ascii + GUESS_WINDOW)], false);
    let top_level = source.url.and_then(|url| url.domain()?.rsplit('.').next());
    let top_level = top_level.filter(|label| label.bytes().all(|byte| byte.is_ascii_lowercase()));
    detector.guess(top_level.map(str::as_bytes), Utf8Detection::Allow)
}
