//! Tests of paging, documents, batches, site maps, robots.txt and images.

mod batches;
mod documents;
mod images;
mod maps;
mod paging;
mod robots;
mod scans_and_limits;
mod sections;
mod shops;

use serde_json::Value;

fn text<'a>(result: &'a Value, field: &str) -> &'a str {
    result[field].as_str().unwrap_or_else(|| panic!("no {field} in {result}"))
}

/// Returns one field of each object in a result's list.
fn column<'a>(result: &'a Value, list: &str, field: &str) -> Vec<&'a str> {
    result[list]
        .as_array()
        .unwrap_or_else(|| panic!("no {list} in {result}"))
        .iter()
        .map(|item| text(item, field))
        .collect()
}

/// Returns a page of forty chapters, which is too long to be inline. Chapters 17 and 31 each have a unique sentence.
fn manual() -> String {
    use hermes_test_support::pages::{prose, titled_article};
    let chapter = |n| {
        let needle = match n {
            17 => "<p>Refunds are paid within nineteen days.</p>",
            31 => "<p>退货的运费由卖方承担，七天内办理。</p>",
            _ => "",
        };
        format!("<h2>Chapter {n}</h2>{}{needle}{}", prose(2), prose(2))
    };
    titled_article("Manual", &(1..=40).map(chapter).collect::<String>())
}
