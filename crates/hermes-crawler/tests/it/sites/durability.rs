//! Crawls that are repeated, cancelled, interrupted or shared.

use hermes_test_support::{Product, Site, at_once, eventually, outcome};
use serde_json::json;

use super::{crawl, finish, manual, start, state, summary, wait_for_pages};
use crate::product;

on_both_databases!(
    two_servers_share_a_crawl_within_the_hosts_limit,
    next_server_resumes_after_a_crash,
    cancelled_crawl_keeps_its_pages_until_it_expires,
);

fn two_servers_share_a_crawl_within_the_hosts_limit(product: Product, site: Site) {
    let (chapters, product) = (manual(&site, 16, 150), product.with("MAX_PER_DOMAIN", 2));
    let servers = at_once(2, |_| product.serve());
    let crawls = at_once(2, |n| start(&servers[n], &site.url("/docs/"), json!({})));
    assert_eq!(crawls[0]["site_id"], crawls[1]["site_id"]);
    assert_eq!(summary(&finish(&servers[1], &crawls[0])), ("SUCCESS", [17, 0, 0]));
    assert_eq!(start(&servers[0], &site.url("/docs/"), json!({}))["site_id"], crawls[0]["site_id"]);
    assert!(chapters.iter().all(|path| site.hits(path) == 1) && site.peak() <= 2);
    crawl(&servers[0], &site.url("/docs/"), json!({"force_refresh": true}));
    assert!(chapters.iter().all(|path| site.hits(path) == 2));
}

fn next_server_resumes_after_a_crash(product: Product, site: Site) {
    let (chapters, product) = (manual(&site, 14, 300), product.with("MAX_PER_DOMAIN", 2));
    let first = product.serve();
    let crawl = start(&first, &site.url("/docs/"), json!({"force_refresh": true}));
    wait_for_pages(&first, &crawl, 4);
    first.kill();
    let next = product.serve();
    assert!(eventually(|| chapters.iter().all(|path| site.hits(path) > 0)));
    assert_eq!(summary(&finish(&next, &crawl)), ("SUCCESS", [15, 0, 0]));
    assert!(chapters.iter().map(|path| site.hits(path)).sum::<usize>() <= 14 + 2);
}

fn cancelled_crawl_keeps_its_pages_until_it_expires(product: Product, site: Site) {
    manual(&site, 99, 1000);
    let server = product.with("MAX_PER_DOMAIN", 1).with("CACHE_TTL_SECONDS", 1).with("RESULT_TTL_SECONDS", 4).serve();
    let crawl = start(&server, &site.url("/docs/"), json!({}));
    wait_for_pages(&server, &crawl, 6);
    assert_eq!(server.call("cancel_site_crawl", json!({"site_id": crawl["site_id"]}))["status"], "CANCELLED");
    let first_page = json!({"job_id": state(&server, &crawl)["pages"][0]["job_id"]});
    assert_eq!(server.call("read_crawl_result", first_page.clone())["status"], "SUCCESS");
    let requests = site.requests().len();
    assert!(eventually(|| state(&server, &crawl)["error_code"] == "JOB_NOT_FOUND"));
    assert_eq!(outcome(&server.call("read_crawl_result", first_page)), ("FAILED", "JOB_NOT_FOUND"));
    assert!(site.requests().len() <= requests + 1);
}

#[test]
fn full_store_ends_the_crawl_and_running_crawls_are_limited() {
    let (site, slow) = (Site::start(), Site::start());
    manual(&site, 60, 0);
    let server = product().with("MAX_STORE_BYTES", 60_000).serve();
    let done = crawl(&server, &site.url("/docs/"), json!({}));
    assert!(done["status"] == "PARTIAL" && done["warnings"][0].as_str().unwrap().contains("MAX_STORE_BYTES"), "{done}");

    let chapters = manual(&slow, 6, 30_000);
    let crawls: Vec<_> = chapters.iter().map(|path| start(&server, &slow.url(path), json!({}))).collect();
    assert_eq!((&crawls[4]["status"], outcome(&crawls[5])), (&json!("RUNNING"), ("FAILED", "RATE_LIMITED")));
}
