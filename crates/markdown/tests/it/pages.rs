//! Whole pages with snapshots of their Markdown, so that a change in extraction shows up as a diff.
//!
//! Each `tests/pages/NAME.html` gives its URL in a comment, and `NAME.snap` beside it has the expected document. To
//! accept a change, run the tests with `INSTA_UPDATE=always` and read the diff before you commit it.

use std::fs;
use std::path::Path;

use hermes_markdown::{Options, Page, Provenance};
use url::Url;

fn convert(html: &str) -> String {
    let (_, rest) = html.split_once("<!-- url: ").expect("the page gives its URL in a comment");
    let url = rest.split_once(" -->").unwrap().0;
    let page = Page::parse_str(html, Some(&Url::parse(url).unwrap())).unwrap();
    let provenance = Provenance { source_url: Some(url), final_url: Some(url), ..Provenance::default() };
    page.convert(&Options::default()).unwrap().with_front_matter(&provenance)
}

#[test]
fn each_page_converts_to_its_snapshot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pages");
    let mut pages: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "html"));
    pages.sort();
    assert!(pages.len() >= 30, "found only {} pages", pages.len());
    insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        for path in &pages {
            let name = path.file_stem().unwrap().to_str().unwrap();
            insta::assert_snapshot!(name, convert(&fs::read_to_string(path).unwrap()));
        }
    });
}
