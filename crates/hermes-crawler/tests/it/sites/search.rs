//! Listing and searching the pages of a crawl.

use hermes_test_support::{Product, Site, outcome};
use serde_json::json;

use super::{crawl, manual, page};

on_both_databases!(pages_are_listed_and_searched_by_their_caller_only);

fn pages_are_listed_and_searched_by_their_caller_only(product: Product, site: Site) {
    let chapters = manual(&site, 7, 0);
    site.serve(&chapters[2], page(&chapters[2], &[], "", "<p>Pickers are paid by the hour, whatever the weather.</p>"))
        .serve(&chapters[4], page(&chapters[4], &[], "", "<h2>Money</h2><p>Refunds are paid within nineteen days.</p>"))
        .serve(&chapters[6], page(&chapters[6], &[], "", "<h2>售后</h2><p>退货的运费由卖方承担，七天内办理。</p>"));
    let server = product.with("MCP_AUTH_TOKENS", "ann:first-secret-token,bob:other-secret-token").serve();
    server.use_token("first-secret-token");
    let site_id = crawl(&server, &site.url("/docs/"), json!({}))["site_id"].clone();
    let list = |offset| server.call("read_site", json!({"site_id": site_id, "offset": offset, "limit": 5}));
    assert_eq!((&list(0)["next_offset"], &list(5)["next_offset"]), (&json!(5), &json!(null)));
    assert_eq!(list(5)["pages"].as_array().unwrap().len(), 3);

    let search = |query, max_chars| {
        server.call("read_site", json!({"site_id": site_id, "query": query, "max_chars": max_chars}))["passages"]
            .clone()
    };
    let best = search("when is a refund paid?", 8000)[0].clone();
    assert_eq!((&best["url"], &best["heading"]), (&json!(site.url(&chapters[4])), &json!("Money")));
    let there = server.call("read_crawl_result", json!({"job_id": best["job_id"], "offset": best["offset"]}));
    assert!(there["markdown"].as_str().unwrap().starts_with("Refunds are paid within nineteen days."), "{there}");
    assert_eq!(search("运费谁出", 8000)[0]["text"], "退货的运费由卖方承担，七天内办理。");
    let common = search("apple ladder", 1500);
    let chars: usize = common.as_array().unwrap().iter().map(|passage| passage["text"].as_str().unwrap().len()).sum();
    assert!((500..=1500).contains(&chars), "{common}");
    assert_eq!((search("zeppelin", 8000), search("\"' & | * (", 8000)), (json!([]), json!([])));

    server.use_token("other-secret-token");
    for tool in ["read_site", "cancel_site_crawl"] {
        assert_eq!(outcome(&server.call(tool, json!({"site_id": site_id}))), ("FAILED", "JOB_NOT_FOUND"));
    }
}
