//! Finds the charset that a page declares in a `meta` tag.

use encoding_rs::{Encoding, WINDOWS_1252, X_USER_DEFINED};

use super::dom::tokenizer::{Token, Tokenizer};
use crate::text::decode::encoding_after;

/// The standard's prescan reads 1,024 bytes. Browsers also obey a later `meta` tag, and pages rely on that.
const WINDOWS: [usize; 2] = [1024, 64 * 1024];

pub(super) fn declared_in_meta(bytes: &[u8]) -> Option<&'static Encoding> {
    let found = WINDOWS.iter().find_map(|&end| prescan(&String::from_utf8_lossy(&bytes[..bytes.len().min(end)])))?;
    Some(if found == X_USER_DEFINED { WINDOWS_1252 } else { found })
}

fn prescan(html: &str) -> Option<&'static Encoding> {
    let mut tokenizer = Tokenizer::new(html, 0..html.len());
    loop {
        match tokenizer.next_token()? {
            Token::Start { name, self_closing: false } if name.eq_ignore_ascii_case("script") => {
                tokenizer.raw_text("script");
            }
            Token::Start { name, .. } if name.eq_ignore_ascii_case("meta") => {
                let attr = |wanted: &str| {
                    let mut attributes = tokenizer.attributes.iter();
                    let (_, value) = attributes.find(|(name, _)| html[name.clone()].eq_ignore_ascii_case(wanted))?;
                    Some(&html[value.clone()])
                };
                let pragma = attr("http-equiv").filter(|name| name.trim().eq_ignore_ascii_case("content-type"));
                let found = attr("charset")
                    .and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()))
                    .or_else(|| encoding_after(pragma.and(attr("content"))?, "charset"));
                if found.is_some() {
                    return found;
                }
            }
            _ => {}
        }
    }
}
