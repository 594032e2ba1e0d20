//! No CSV or TSV file may make its reader panic, hang or run out of memory.

#![no_main]

use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Options, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = formats::sniff(bytes, Source::default());
    for format in [Format::Csv, Format::Tsv] {
        _ = formats::convert(format, bytes, Source::default(), &Options::default());
    }
});
