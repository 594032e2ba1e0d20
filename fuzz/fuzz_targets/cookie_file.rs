//! No cookies.txt, cookie export or storage state may make the importer panic or hang.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for start in ["", ".quay.example\tTRUE\t/\t", r#"[{"domain":".quay.example","name":"a","value":"b","#] {
        _ = hermes_core::Export::read(&[start.as_bytes(), bytes].concat(), "quay.example");
    }
});
