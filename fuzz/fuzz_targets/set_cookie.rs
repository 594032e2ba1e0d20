//! No `Set-Cookie` header may make the jar panic, reach another site, or put a line break into a request.

#![no_main]
#![allow(dead_code)]

#[path = "../../crates/fetch/src/cookie/attributes.rs"]
mod attributes;
#[path = "../../crates/fetch/src/cookie/jar.rs"]
mod jar;
#[path = "../../crates/fetch/src/origin.rs"]
mod origin;
#[path = "../../crates/fetch/src/cookie/set_cookie.rs"]
mod set_cookie;

const NOW: i64 = 1_800_000_000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let own = url::Url::parse("https://www.quay.example/tides/today").unwrap();
    let other = url::Url::parse("https://other.example/tides/today").unwrap();
    let mut jar = jar::CookieJar::default();
    bytes.split(|&byte| byte == b'\n').for_each(|header| jar.store(header, &own, NOW));
    assert!(jar.pairs(&own, false, NOW).iter().all(|pair| !pair.contains(['\r', '\n', '\0'])));
    assert!(jar.pairs(&other, false, NOW).is_empty());
});
