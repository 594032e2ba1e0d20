//! The language that requests ask for.

use std::{fmt, str::FromStr};

/// A language tag such as `en-US`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locale(String);

impl Locale {
    /// The tag, in its usual letter case.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The `Accept-Language` of a Chrome that is set to this language.
    pub fn accept_language(&self) -> String {
        match self.0.split_once('-') {
            Some((language, _)) => format!("{},{language};q=0.9", self.0),
            None => self.0.clone(),
        }
    }
}

impl Default for Locale {
    fn default() -> Self {
        Self("en-US".into())
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Reads a language tag (`zh-CN`) or a POSIX locale (`zh_CN.UTF-8`). `C` and `POSIX` give the default.
impl FromStr for Locale {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let tag = text.trim().split(['.', '@']).next().unwrap_or_default();
        if matches!(tag, "C" | "POSIX") {
            return Ok(Self::default());
        }
        let subtags = tag.split(['-', '_']).enumerate().map(|(position, subtag)| {
            let letters = subtag.bytes().all(|byte| byte.is_ascii_alphabetic());
            match (position, subtag.len()) {
                (0, 2 | 3) if letters => Some(subtag.to_ascii_lowercase()),
                (1..4, 2) if letters => Some(subtag.to_ascii_uppercase()),
                (1, 4) if letters => Some(subtag[..1].to_ascii_uppercase() + &subtag[1..].to_ascii_lowercase()),
                (1..4, 3..=8) if subtag.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                    Some(subtag.to_ascii_lowercase())
                }
                _ => None,
            }
        });
        match subtags.collect::<Option<Vec<_>>>() {
            Some(subtags) => Ok(Self(subtags.join("-"))),
            None => Err(format!("{text:?} is not a language tag such as en-US or zh-CN")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_and_posix_locales_are_read() {
        for (text, tag, header) in [
            ("zh_CN.UTF-8", "zh-CN", "zh-CN,zh;q=0.9"),
            ("DE-de", "de-DE", "de-DE,de;q=0.9"),
            ("fr_FR@euro", "fr-FR", "fr-FR,fr;q=0.9"),
            ("zh-hant-tw", "zh-Hant-TW", "zh-Hant-TW,zh;q=0.9"),
            ("es-419", "es-419", "es-419,es;q=0.9"),
            ("ja", "ja", "ja"),
            ("C.UTF-8", "en-US", "en-US,en;q=0.9"),
        ] {
            let locale: Locale = text.parse().unwrap();
            assert_eq!((locale.as_str(), locale.accept_language().as_str()), (tag, header));
        }
    }

    #[test]
    fn malformed_tags_are_rejected() {
        for text in ["", "english", "en-", "en US", "en-US\r\nX: y", "中文", "en-US,en", "en-a-b-c-d-e"] {
            assert!(text.parse::<Locale>().is_err(), "{text}");
        }
    }
}
