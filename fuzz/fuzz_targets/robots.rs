//! No robots.txt may make its reader or its matcher panic or hang.

#![no_main]

#[allow(dead_code)]
#[path = "../../crates/core/src/hosts/robots/rules.rs"]
mod rules;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The last line doubles as the path to match.
    let mut url = url::Url::parse("https://quay.example/").unwrap();
    url.set_path(String::from_utf8_lossy(bytes).lines().last().unwrap_or(""));
    for start in ["", "User-agent: *\nDisallow: /"] {
        rules::Rules::parse(&[start.as_bytes(), bytes].concat()).allow(&url);
    }
});
