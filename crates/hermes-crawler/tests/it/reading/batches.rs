use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use hermes_test_support::pages::{article, titled_article};
use hermes_test_support::{Reply, Site, Transport};
use serde_json::json;

use super::{column, manual, text};
use crate::product;

#[test]
fn batch_keeps_order_and_failures_and_shares_its_budget() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("*", manual()).serve("/short", article("")).serve("/gone", Reply::html("").status(404));
    let urls = [site.url("/a"), site.url("/gone"), site.url("/short"), "not a url".to_owned(), site.url("/b")];
    let batch = server.call("crawl_urls", json!({"urls": urls, "max_chars": 20_000}));
    assert_eq!(column(&batch, "results", "source_url"), urls);
    assert_eq!(column(&batch, "results", "status"), ["SUCCESS", "FAILED", "SUCCESS", "FAILED", "SUCCESS"]);
    let sizes = [(0, "excerpt"), (2, "markdown"), (4, "excerpt")]
        .map(|(at, field)| text(&batch["results"][at], field).chars().count());
    assert!(sizes[0] > 7000 && sizes[2] > 7000 && sizes.iter().sum::<usize>() <= 20_000, "{sizes:?}");
}

#[test]
fn twenty_pages_of_one_host_are_fetched_one_at_a_time() {
    let (site, server) = (Site::start(), product().with("DOMAIN_WAIT_SECONDS", 1).serve());
    site.serve("*", Reply::html(manual()).after(Duration::from_millis(100)));
    let urls: Vec<String> = (0..20).map(|page| site.url(&format!("/{page}"))).collect();
    let batch = server.call("crawl_urls", json!({"urls": urls, "query": "refunds"}));
    assert!(column(&batch, "results", "excerpt").iter().all(|excerpt| excerpt.contains("nineteen days")));
    assert_eq!(site.peak(), 1);
    assert!(
        batch["results"][0]["outline"].as_array().unwrap().len() <= 8,
        "twenty full outlines would be longer than the text"
    );
}

#[test]
fn hosts_are_fetched_concurrently_with_progress() {
    let (site, server) = (Site::start(), product().serve_over(Transport::Stdio));
    // No page answers until all three have been requested.
    let arrivals = Arc::new((Mutex::new(0), Condvar::new()));
    site.route("*", move |_| {
        let (count, changed) = &*arrivals;
        *count.lock().unwrap() += 1;
        changed.notify_all();
        let alone =
            changed.wait_timeout_while(count.lock().unwrap(), Duration::from_secs(12), |count| *count < 3).unwrap().1;
        Reply::html(titled_article(if alone.timed_out() { "Alone" } else { "Together" }, ""))
    });
    let urls = ["a.test", "b.test", "c.test"].map(|host| site.url_on(host, "/"));
    let call = json!({"name": "crawl_urls", "arguments": {"urls": urls}, "_meta": {"progressToken": "batch"}});
    assert!(!server.rpc("tools/call", call).to_string().contains("Alone"));
    let progress = server.notifications().into_iter().find(|note| note["method"] == "notifications/progress").unwrap();
    assert_eq!((progress["params"]["total"].as_f64(), site.requests().len()), (Some(3.0), 3));
}

#[test]
fn deadline_fails_only_the_slow_item() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article("")).serve("/slow", Reply::html(article("")).after(Duration::from_secs(60)));
    let urls = [site.url_on("slow.test", "/slow"), site.url("/")];
    let batch = server.call("crawl_urls", json!({"urls": urls, "timeout_seconds": 6, "mode": "http"}));
    assert_eq!(column(&batch, "results", "status"), ["TIMEOUT", "SUCCESS"]);
}

#[test]
fn budget_smaller_than_the_front_matter_gives_an_empty_excerpt_and_a_warning() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("*", manual());
    for max_chars in [1, 300] {
        let batch =
            server.call("crawl_urls", json!({"urls": [site.url("/a"), site.url("/b")], "max_chars": max_chars}));
        assert_eq!(column(&batch, "results", "excerpt"), ["", ""]);
        let first = &batch["results"][0];
        assert!(first["next_offset"] == 0 && first["warnings"].to_string().contains("max_chars"), "{first}");
    }
}
