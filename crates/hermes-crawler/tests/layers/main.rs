//! Enforces the layers that `ARCHITECTURE.md` describes, by parsing the sources.

mod check;
mod sources;

use std::path::Path;

use check::violations;
use sources::Crate;

/// Each crate's top-level modules, one layer to a string. A module may import only from the layers after its own.
const LAYERS: &[(&str, &[&str])] = &[
    ("hermes-crawler", &["cli", "server", "mcp rest", "api", "settings telemetry allocator"]),
    (
        "core",
        &[
            "service",
            "crawl",
            "map",
            "scrape login",
            "fetcher",
            "hosts results sessions",
            "detect extract",
            "sites",
            "types",
        ],
    ),
    (
        "markdown",
        &[
            "formats training",
            "convert",
            "omitted pagination recovered",
            "content render",
            "records",
            "options",
            "metadata",
            "html search",
            "document",
            "text",
        ],
    ),
    ("fetch", &["http browser", "cookie", "guard", "error locale origin roots sync"]),
    (
        "store",
        &[
            "cleanup",
            "logins frontier",
            "results rules cooldowns sessions search",
            "store",
            "leases files",
            "db",
            "breaker",
            "error",
        ],
    ),
];

#[test]
fn every_crate_keeps_to_its_layers() {
    let mut found = Vec::new();
    for (name, layers) in LAYERS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
        let sources = Crate::parse(|path| std::fs::read_to_string(folder.join(path)).ok());
        assert!(sources.modules.len() > 10, "the sources of {name} were not found");
        found.extend(violations(&sources, layers, *name == "core").into_iter().map(|text| format!("{name}: {text}")));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

fn violations_in(files: &[(&str, &str)]) -> Vec<String> {
    let defaults = [
        ("lib.rs", "mod high; mod left; mod right; pub use left::Left;"),
        ("high.rs", ""),
        ("left.rs", "pub struct Left;"),
        ("right.rs", ""),
    ];
    let read =
        |path: &str| files.iter().chain(&defaults).find(|(name, _)| *name == path).map(|(_, text)| text.to_string());
    violations(&Crate::parse(read), &["high", "left right"], true)
}

#[test]
fn imports_from_lower_layers_and_in_tests_are_allowed() {
    let files = [
        ("high.rs", "mod a; mod b; pub use a::A; use crate::{left::Left, right};"),
        ("high/a.rs", "pub struct A; impl A {}"),
        ("high/b.rs", "use super::A;"),
        ("right.rs", "#[cfg(test)] mod tests { use crate::high::A; }"),
    ];
    assert_eq!(violations_in(&files), [""; 0]);
}

#[test]
fn each_kind_of_violation_is_reported() {
    let cycle =
        [("high.rs", "mod a; mod b; pub use a::A;"), ("high/a.rs", "use super::b::B;"), ("high/b.rs", "use super::A;")];
    let cycle_with_parent = [("high.rs", "mod a; struct Top; fn run() { a::run() }"), ("high/a.rs", "use super::Top;")];
    for (files, expected) in [
        (&[("right.rs", "use crate::left::Left;")][..], "right imports left, which is not in a lower layer"),
        (&[("right.rs", "fn run() { crate::high::run() }")], "right imports high, which is not in a lower layer"),
        (&[("high.rs", "use crate::Left;")], "high imports Left through the crate root"),
        (&[("lib.rs", "mod extra;"), ("extra.rs", "")], "extra is in no layer"),
        (&[("high.rs", "use crate::left::Left; impl Left {}")], "high has an impl of Left, which it does not define"),
        (&cycle, "import cycle among high::a, high::b"),
        (&cycle_with_parent, "import cycle among high, high::a"),
    ] {
        assert_eq!(violations_in(files), [expected]);
    }
}
