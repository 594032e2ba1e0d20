//! Tests that this build keeps the interface of release 0.1.0 and opens the data that it stored.
//!
//! The fixtures in `tests/releases/0.1.0` were recorded from that release's binary and must not be edited. To pin a new
//! release, set `RELEASE` to its version, copy `settings.txt` from the last one and update it, and run
//!
//! ```sh
//! RELEASE_BINARY=/path/to/hermes-crawler cargo test --test it -- --ignored release::record
//! ```

mod data;
mod interface;

use std::fs;
use std::path::{Path, PathBuf};

use hermes_test_support::Product;
use serde_json::Value;

const RELEASE: &str = "0.1.0";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases").join(RELEASE).join(name)
}

fn read_json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(name)).unwrap()).unwrap()
}

fn write_json(name: &str, value: &Value) {
    fs::write(fixture(name), format!("{value:#}\n")).unwrap();
}

#[test]
#[ignore = "writes the fixtures, and needs a released binary in RELEASE_BINARY"]
fn record() {
    let binary = std::env::var("RELEASE_BINARY").expect("RELEASE_BINARY names the released binary");
    interface::record(&Product::new(&binary));
    data::record(|| Product::new(&binary));
}
