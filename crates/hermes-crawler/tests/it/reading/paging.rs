use hermes_test_support::pages::article;
use hermes_test_support::{Reply, Site};
use serde_json::json;

use super::{column, manual, text};
use crate::product;

#[test]
fn outline_entry_reads_one_section_without_a_second_fetch() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", manual());
    let result = server.crawl(&site.url("/"));
    let chapter = result["outline"].as_array().unwrap().iter().find(|entry| entry["heading"] == "Chapter 32").unwrap();
    let arguments = json!({"job_id": result["job_id"], "offset": chapter["offset"], "max_chars": chapter["length"]});
    let piece = server.call("read_crawl_result", arguments);
    assert!(
        text(&piece, "markdown").starts_with("## Chapter 32\n") && text(&piece, "markdown").ends_with("Friday.\n\n")
    );
    assert_eq!((text(&piece, "markdown").matches("## ").count(), site.hits("/")), (1, 1));
}

#[test]
fn excerpt_and_remainder_join_into_the_whole_document() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article("<p>港口</p>"));
    let whole = server.markdown(&site.url("/"), json!({}));
    let start = server.crawl_with(&site.url("/"), json!({"max_chars": 2000}));
    assert!(start["markdown"].is_null() && text(&start, "excerpt").ends_with(".\n\n"));
    assert!((1500..=2000).contains(&text(&start, "excerpt").chars().count()));
    let rest = server.call("read_crawl_result", json!({"job_id": start["job_id"], "offset": start["next_offset"]}));
    assert_eq!(format!("{}{}", text(&start, "excerpt"), text(&rest, "markdown")), whole);
}

#[test]
fn every_query_is_answered_from_the_one_stored_document() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", manual());
    let result = server.crawl_with(&site.url("/"), json!({"query": "when is a refund paid?", "max_chars": 1500}));
    let excerpt = text(&result, "excerpt");
    assert!(excerpt.contains("## Chapter 17") && excerpt.contains("nineteen days") && excerpt.chars().count() <= 1500);
    assert_eq!((column(&result, "passages", "heading"), result["markdown"].is_null()), (vec!["Chapter 17"], true));

    let chinese = server.call("read_crawl_result", json!({"job_id": result["job_id"], "query": "退货运费谁出"}));
    assert!(text(&chinese, "markdown").contains("卖方承担"));
    let passage = &chinese["passages"][0];
    let arguments = json!({"job_id": result["job_id"], "offset": passage["offset"], "max_chars": passage["length"]});
    assert!(text(&server.call("read_crawl_result", arguments), "markdown").contains("卖方承担"));

    let nothing = server.crawl_with(&site.url("/"), json!({"query": "zeppelin"}));
    assert_eq!((&nothing["passages"], text(&nothing, "excerpt"), site.hits("/")), (&json!([]), "", 1));
}

#[test]
fn fetch_command_takes_a_query() {
    let site = Site::start();
    site.serve("/", manual());
    let run = product().run(&["fetch", "--query", "refunds", &site.url("/")]);
    assert!(run.stdout.contains("nineteen days") && !run.stdout.contains("Chapter 18"), "{}", run.stderr);
}

#[test]
fn stale_page_is_revalidated_by_either_validator_and_fetched_again_once_it_changes() {
    let server = product().with("CACHE_TTL_SECONDS", 0).serve();
    let validators =
        [("ETag", "If-None-Match", "\"v1\""), ("Last-Modified", "If-Modified-Since", "Tue, 04 Mar 2025 06:30:00 GMT")];
    for (given, asked, value) in validators {
        let site = Site::start();
        site.route("/", move |request| match request.earlier {
            1 if request.header(asked) == Some(value) => Reply::html("").status(304),
            earlier => Reply::html(article(&format!("<p>Edition {earlier}.</p>"))).header(given, value),
        });
        let editions = [0, 0, 2]
            .map(|edition| server.markdown(&site.url("/"), json!({})).contains(&format!("Edition {edition}.")));
        assert_eq!((editions, site.hits("/")), ([true; 3], 3), "{given}");
    }
}
