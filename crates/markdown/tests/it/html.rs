//! HTML in, Markdown out.

mod code;
mod composed;
mod content;
mod fields;
mod generators;
mod hidden;
mod limits;
mod manuals;
mod metadata;
mod omitted;
mod page;
mod pagination;
mod products;
mod records;
mod recovered;
mod rendering;
mod round_trip;
mod style_sheets;

use hermes_markdown::{Document, Options, Page, Scope};
use url::Url;

fn parse(html: &str) -> Page {
    Page::parse_str(html, Some(&Url::parse("https://quay.example/tides/today").unwrap())).unwrap()
}

fn main_content(html: &str) -> Document {
    parse(html).convert(&Options::default()).unwrap()
}

fn whole_page() -> Options {
    Options { scope: Scope::Page, ..Options::default() }
}

fn markdown(html: &str) -> String {
    parse(&format!("<!doctype html>{html}")).convert(&whole_page()).unwrap().body.trim_end().to_owned()
}

/// Reports every case that fails, not only the first.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let results = cases.iter().map(|&(html, wanted)| (html, wanted, markdown(html)));
    let failures = results.filter(|(_, wanted, got)| wanted != got);
    let failures: String =
        failures.map(|(html, wanted, got)| format!("{html}\n  wanted {wanted:?}\n  got    {got:?}\n")).collect();
    assert!(failures.is_empty(), "\n{failures}");
}
