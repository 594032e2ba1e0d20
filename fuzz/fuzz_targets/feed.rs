//! No feed may make its reader panic, hang or run out of memory.

#![no_main]

use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Options, Source};

/// Random bytes rarely start a feed, so each input is also read as the content of each kind.
const WRAPPERS: [(&str, &str); 3] = [
    ("", ""),
    ("<rss version='2.0'><channel><title>Tides</title><item>", "</item></channel></rss>"),
    ("<feed xmlns='http://www.w3.org/2005/Atom'><title>Tides</title><entry>", "</entry></feed>"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (start, end) in WRAPPERS {
        let feed = [start.as_bytes(), bytes, end.as_bytes()].concat();
        _ = formats::convert(Format::Feed, &feed, Source::default(), &Options::default());
    }
});
