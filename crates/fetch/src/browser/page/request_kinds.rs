//! Tells from its URL what a page's request is for: the page's own data, or tracking, and whether it carries a secret.

use url::Url;

/// Words that only adverts and trackers have in their URLs.
const TRACKER_WORDS: &[&str] = &[
    "ads",
    "adserver",
    "advert",
    "adverts",
    "advertising",
    "analytics",
    "beacon",
    "collect",
    "gtm",
    "impression",
    "impressions",
    "pageview",
    "pixel",
    "rum",
    "sentry",
    "telemetry",
    "tracker",
];

/// Words that trackers use, but that also name real data, such as a parcel's tracking or a list of events.
const AMBIGUOUS_WORDS: &[&str] = &[
    "ad",
    "banner",
    "counter",
    "event",
    "events",
    "heartbeat",
    "hit",
    "log",
    "logs",
    "metric",
    "metrics",
    "ping",
    "report",
    "stat",
    "stats",
    "track",
    "tracking",
];

const API_WORDS: &[&str] = &["api", "data", "graphql", "json", "rest"];

/// Words in the name of a parameter whose value gives access to something.
const SECRET_WORDS: &[&str] = &[
    "auth",
    "authorization",
    "code",
    "credential",
    "credentials",
    "csrf",
    "hmac",
    "jwt",
    "key",
    "nonce",
    "pass",
    "pwd",
    "sid",
    "sig",
    "sign",
    "sso",
    "ticket",
    "xsrf",
];

/// The same, for words that count anywhere inside a name.
const SECRET_STEMS: &[&str] = &["accesskey", "apikey", "appkey", "passw", "secret", "sess", "signature", "token"];

/// A value this long that mixes letters and digits is taken for a token, whatever its name.
const RANDOM_VALUE_LENGTH: usize = 24;

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|character: char| !character.is_ascii_alphabetic())
        .any(|word| words.iter().any(|listed| listed.eq_ignore_ascii_case(word)))
}

/// Whether the path or a subdomain has one of `words`. The site's own name does not count.
fn url_has_word(url: &Url, words: &[&str]) -> bool {
    let host = url.domain().unwrap_or_default();
    let subdomains = psl::domain_str(host).and_then(|site| host.strip_suffix(site)).unwrap_or_default();
    has_word(subdomains, words) || has_word(url.path(), words)
}

pub(super) fn is_tracker(url: &Url) -> bool {
    url_has_word(url, TRACKER_WORDS)
}

pub(super) fn may_be_tracker(url: &Url) -> bool {
    url_has_word(url, AMBIGUOUS_WORDS)
}

pub(super) fn looks_like_api(url: &Url) -> bool {
    url_has_word(url, API_WORDS)
}

/// Whether showing `url` to the caller could disclose a credential.
pub(super) fn carries_token(url: &Url) -> bool {
    let is_secret_name = |name: &str| {
        let plain = name.to_ascii_lowercase().replace(['-', '_'], "");
        // `country_code` and `sortKey` are data. `code` and `auth_key` are not.
        let is_data = ["code", "key"].iter().any(|end| plain.ends_with(end) && plain.len() > end.len())
            && ["area", "city", "country", "currency", "lang", "post", "product", "region", "sort", "zip"]
                .iter()
                .any(|start| plain.starts_with(start));
        !is_data && has_word(name, SECRET_WORDS) || SECRET_STEMS.iter().any(|stem| plain.contains(stem))
    };
    let is_jwt = |text: &str| text.starts_with("eyJ") && text.contains('.');
    let mut segments = url.path().split('/');
    !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(name, value)| is_secret_name(&name) || is_random(&value) || is_jwt(&value))
        || segments.clone().any(|segment| is_jwt(segment) || segment.contains('=') && is_secret_name(segment))
        || segments.clone().zip(segments.by_ref().skip(1)).any(|(name, value)| is_secret_name(name) && is_random(value))
}

/// A slug or a UUID has short parts, and a token has at least one long run of mixed letters and digits.
fn is_random(value: &str) -> bool {
    let is_token_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_+/=. ".contains(&byte);
    let is_mixed = |run: &str| {
        run.len() > 12
            && run.bytes().any(|byte| byte.is_ascii_digit())
            && !run.bytes().all(|byte| byte.is_ascii_digit())
    };
    value.len() >= RANDOM_VALUE_LENGTH
        && value.bytes().all(is_token_byte)
        && value.split(|character: char| !character.is_ascii_alphanumeric()).any(is_mixed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(rest: &str) -> Url {
        Url::parse("https://www.shop.example").unwrap().join(rest).unwrap()
    }

    #[test]
    fn tokens_are_found_by_name_by_shape_and_in_the_path() {
        for rest in [
            "/rows?access_token=a",
            "/rows?apiKey=a",
            "/rows?page=2&sign=1",
            "/rows?X-Amz-Signature=a",
            "/rows?PHPSESSID=a",
            "/rows?t=9f8e7d6c5b4a39281706f5e4d3c2b1a0",
            "/rows?u=eyJhbGciOi.eyJzdWIi.c2ln",
            "/rows;jsessionid=A1",
            "/token/9f8e7d6c5b4a39281706f5e4d3c2b1a0/rows",
            "https://ann:word@www.shop.example/rows",
        ] {
            assert!(carries_token(&url(rest)), "{rest}");
        }
    }

    #[test]
    fn ordinary_parameters_are_not_tokens() {
        for rest in [
            "/rows?page=2&size=50&sort_key=price&keyword=rope&author=ann&country_code=no",
            "/rows?id=123e4567-e89b-12d3-a456-426614174000&_=1767225600001",
            "/rows?slug=twelve-ropes-for-the-winter-of-2026",
            "/_next/data/9f8e7d6c5b4a39281706f5e4d3c2b1a0/rows.json",
        ] {
            assert!(!carries_token(&url(rest)), "{rest}");
        }
    }

    #[test]
    fn site_name_does_not_make_a_tracker() {
        assert!(is_tracker(&url("/g/collect")) && is_tracker(&url("https://analytics.shop.example/v1")));
        assert!(!is_tracker(&url("https://www.pixel.example/api/downloads")));
    }
}
