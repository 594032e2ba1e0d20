//! Reads the values in PDF dictionaries that `hayro` leaves as bytes.

use encoding_rs::{Encoding, WINDOWS_1252};
use hayro::hayro_syntax::object::{self, Dict, Object};

/// The characters from 0x80 to 0xA0 in PDFDocEncoding. The rest is Latin-1.
const PDF_DOC_ENCODING: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";

/// Decodes a text string, which has a byte order mark or is in PDFDocEncoding.
pub(super) fn decode(bytes: &[u8]) -> String {
    if Encoding::for_bom(bytes).is_some() {
        return WINDOWS_1252.decode(bytes).0.into_owned();
    }
    let special = |byte: u8| PDF_DOC_ENCODING.chars().nth(usize::from(byte.checked_sub(0x80)?));
    bytes.iter().map(|&byte| special(byte).unwrap_or(char::from(byte))).collect()
}

pub(super) fn text(dictionary: &Dict, key: &str) -> Option<String> {
    Some(decode(dictionary.get::<object::String>(key)?.as_bytes()))
}

/// The value of an entry that may be one object or an array of them.
pub(super) fn list<'a>(dictionary: &Dict<'a>, key: &str) -> Vec<Object<'a>> {
    match dictionary.get::<Object>(key) {
        Some(Object::Array(array)) => array.filter_iter().collect(),
        other => other.into_iter().collect(),
    }
}
