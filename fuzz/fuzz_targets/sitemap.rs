//! No sitemap may make its reader panic or hang, or decompress past its limit.

#![no_main]

#[allow(dead_code)]
#[path = "../../crates/core/src/map/sitemap.rs"]
mod sitemap;

const LIMIT: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, _) = sitemap::decompress(bytes, LIMIT);
    // An invalid byte becomes a replacement character of three bytes.
    assert!(text.len() <= 3 * LIMIT.max(bytes.len()));
    sitemap::read(&text, drop);
    sitemap::read(&format!("<urlset><url><loc>{text}</loc></url></urlset>"), drop);
});
