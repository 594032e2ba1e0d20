//! `expand`, and what a result says when a page has more than was read.

use hermes_test_support::pages::article;
use hermes_test_support::{Site, outcome};
use serde_json::{Value, json};

use crate::product;

fn feed(total: usize) -> String {
    article(&format!(
        "<div id=feed></div><script>let n = 0;
         const more = () => n < {total} && feed.insertAdjacentHTML('beforeend', `<p style='height: 100vh'>Basket ${{++n}} was picked.</p>`);
         more(); more(); onscroll = more</script>"
    ))
}

fn hint_for_more(result: &Value) -> Option<&str> {
    result["omitted"].as_array().unwrap().iter().find(|entry| entry["kind"] == "more")?["hint"].as_str()
}

#[test]
fn expand_reads_to_the_end_and_a_result_without_it_says_that_there_is_more() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", feed(25));
    let short = server.crawl_with(&site.url("/"), json!({"mode": "browser", "scope": "page"}));
    assert!(hint_for_more(&short).is_some_and(|hint| hint.contains("expand=true")), "{short}");
    let whole = server.crawl_with(&site.url("/"), json!({"expand": true, "scope": "page"}));
    assert_eq!((outcome(&whole).0, hint_for_more(&whole)), ("SUCCESS", None), "{whole}");
    assert!(whole["markdown"].to_string().contains("Basket 25 "), "{whole}");
}

#[test]
fn expand_stops_in_time_on_an_endless_page() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/warm", article("")).serve("/", feed(1 << 30));
    server.markdown(&site.url("/warm"), json!({"mode": "browser"}));
    let result = server.crawl_with(&site.url("/"), json!({"expand": true, "timeout_seconds": 12}));
    assert_eq!(outcome(&result).0, "PARTIAL", "{result}");
    assert!(hint_for_more(&result).is_some_and(|hint| hint.contains("timeout_seconds")), "{result}");
}
