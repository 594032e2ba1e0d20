//! Tests of which deadline applies to a shared fetch, and of the errors when escalation is not possible.

use std::time::Duration;

use hermes_test_support::pages::article;
use hermes_test_support::{Product, Reply, Site, at_once, eventually, outcome};
use serde_json::json;

use crate::product;

fn without_browser() -> Product {
    product().with("BROWSER_PATH", "/absent/chromium")
}

#[test]
fn duplicate_request_with_a_later_deadline_extends_the_first_tier() {
    let (site, server) = (Site::start(), without_browser().serve());
    site.serve("/", Reply::html(article("")).after(Duration::from_secs(8)));
    let results = at_once(2, |n| {
        assert!(n == 0 || eventually(|| site.waiting() == 1));
        server.crawl_with(&site.url("/"), json!({"timeout_seconds": ([7, 60][n])}))
    });
    assert_eq!((outcome(&results[0]).0, outcome(&results[1]).0, site.hits("/")), ("TIMEOUT", "SUCCESS", 1));
}

#[test]
fn batch_item_keeps_waiting_when_duplicate_times_out() {
    let (site, server) = (Site::start(), product().with("DOMAIN_WAIT_SECONDS", 2).serve());
    site.serve("/slow", Reply::html(article("")).after(Duration::from_secs(5))).serve("/", article(""));
    let results = at_once(3, |n| {
        assert!(n < 1 || eventually(|| site.hits("/slow") == 1));
        assert!(n < 2 || eventually(|| server.get("/metrics").text().contains("queued_crawls 1")));
        match n {
            2 => server.call("crawl_urls", json!({"urls": [site.url("/")]})),
            _ => server.crawl(&site.url(["/slow", "/"][n])),
        }
    });
    assert_eq!((outcome(&results[1]).1, outcome(&results[2]).0), ("RATE_LIMITED", "SUCCESS"));
}

#[test]
fn timeout_names_the_setting_that_caused_it() {
    let (site, server) = (Site::start(), product().with("HTTP_TIMEOUT_SECONDS", 0.5).serve());
    site.serve("/", Reply::html(article("")).after(Duration::from_secs(20)));
    let result = server.crawl_with(&site.url("/"), json!({"mode": "http"}));
    assert!(result["error_message"].as_str().unwrap().contains("HTTP_TIMEOUT_SECONDS"), "{result}");
}

#[test]
fn refusal_is_reported_when_no_browser_is_available() {
    let (site, server) = (Site::start(), without_browser().serve());
    site.serve("/403", Reply::html("no").status(403)).serve("/429", Reply::html("slow down").status(429));
    let result = server.crawl(&site.url("/403"));
    assert_eq!((outcome(&result).1, &result["status_code"]), ("BROWSER_UNAVAILABLE", &json!(403)));

    let result = server.crawl(&site.url("/429"));
    assert_eq!((outcome(&result).1, &result["retry_after_seconds"]), ("UPSTREAM_BLOCKED", &json!(120)));
    server.crawl(&site.url("/429"));
    assert_eq!(site.hits("/429"), 1);
}

#[test]
fn remembered_tier_is_skipped_when_no_browser_is_available() {
    let (site, product) = (Site::start(), product());
    site.route("/guarded", |request| Reply::html(article("")).status(if request.earlier == 0 { 403 } else { 200 }));
    site.serve("/open", article(""));
    assert_eq!(product.serve().crawl(&site.url("/guarded"))["fetch_mode"], "browser");
    assert_eq!(
        product.with("BROWSER_PATH", "/absent/chromium").serve().crawl(&site.url("/open"))["fetch_mode"],
        "http"
    );
}
