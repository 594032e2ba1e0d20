//! The pace of a crawl, and what ends it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hermes_test_support::pages::{article, captcha};
use hermes_test_support::{Reply, Site};
use serde_json::json;

use super::{crawl, manual, page, publish, start, state, summary, wait_for_pages};
use crate::product;

/// Serves the chapters with what `reply` returns for the number of earlier requests, and records when each arrives.
fn record(site: &Site, chapters: &[String], reply: fn(usize) -> Option<Reply>) -> Arc<Mutex<Vec<Instant>>> {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    for path in chapters {
        let arrivals = arrivals.clone();
        site.route(path, move |request| {
            let mut arrivals = arrivals.lock().unwrap();
            arrivals.push(Instant::now());
            reply(arrivals.len() - 1).unwrap_or_else(|| Reply::html(page(&request.path, &[], "", "")))
        });
    }
    arrivals
}

#[test]
fn crawl_grows_to_four_requests_and_a_single_page_does_not_wait_for_it() {
    let (site, server) = (Site::start(), product().serve());
    manual(&site, 99, 1000);
    site.serve("/news", article(""));
    // The start page is as slow as the others, so that their latency does not count as rising.
    let links: Vec<String> = (0..99).map(|n| format!("/docs/{n}")).collect();
    let home = page("/docs/", &links.iter().map(String::as_str).collect::<Vec<_>>(), "", "");
    site.serve("/docs/", Reply::html(home).after(Duration::from_secs(1)));
    let crawl = start(&server, &site.url("/docs/"), json!({}));
    wait_for_pages(&server, &crawl, 12);
    assert_eq!(server.crawl(&site.url("/news"))["status"], "SUCCESS");
    assert_eq!((site.peak(), &state(&server, &crawl)["status"]), (4, &json!("RUNNING")));
}

#[test]
fn crawl_delay_separates_requests() {
    let site = Site::start();
    let arrivals = record(&site, &manual(&site, 4, 0), |_| None);
    site.serve(
        "/robots.txt",
        Reply::typed("text/plain", "User-agent: other\nCrawl-delay: 99\nUser-agent: *\nCrawl-delay: 0.4\n"),
    );
    assert_eq!(summary(&crawl(&product().serve(), &site.url("/docs/"), json!({}))), ("SUCCESS", [5, 0, 0]));
    assert!(arrivals.lock().unwrap().windows(2).all(|pair| pair[1] - pair[0] >= Duration::from_millis(400)));
}

#[test]
fn short_cooldown_is_waited_out_and_the_page_is_retried() {
    let site = Site::start();
    let arrivals = record(&site, &manual(&site, 5, 0), |n| {
        (n == 2).then(|| Reply::html("").status(429).header("Retry-After", "2"))
    });
    let done = crawl(&product().with("MAX_PER_DOMAIN", 1).serve(), &site.url("/docs/"), json!({}));
    let arrivals = arrivals.lock().unwrap();
    assert_eq!(summary(&done), ("SUCCESS", [6, 0, 0]));
    assert!(arrivals[3] - arrivals[2] >= Duration::from_secs(2));
}

#[test]
fn challenge_or_long_cooldown_ends_the_crawl() {
    let challenge: fn(usize) -> Option<Reply> = |n| (n >= 2).then(|| Reply::html(captcha()));
    for reply in [challenge, |n| (n >= 2).then(|| Reply::html("").status(429).header("Retry-After", "900"))] {
        let site = Site::start();
        let arrivals = record(&site, &manual(&site, 30, 0), reply);
        let done = crawl(&product().serve(), &site.url("/docs/"), json!({}));
        assert!(done["status"] == "PARTIAL" && done["warnings"] != json!([]), "{done}");
        assert!(arrivals.lock().unwrap().len() <= 2 + 4);
    }
}

#[test]
fn another_sites_challenge_or_unreadable_robots_txt_does_not_end_the_crawl() {
    let site = Site::start();
    publish(&site, "/docs/", &["/docs/down", "/docs/guarded", "/docs/last"]);
    site.serve("/docs/down", Reply::redirect(&site.url_on("down.test", "/x")))
        .serve("/docs/guarded", Reply::redirect(&site.url_on("guarded.test", "/check")))
        .serve("/check", Reply::html(captcha()))
        .route("/robots.txt", |request| {
            let is_down = request.header("host").is_some_and(|host| host.starts_with("down.test"));
            Reply::html("").status(if is_down { 503 } else { 404 })
        });
    let done = crawl(&product().with("MAX_PER_DOMAIN", 1).serve(), &site.url("/docs/"), json!({}));
    assert_eq!(summary(&done), ("SUCCESS", [2, 2, 0]), "{done}");
}

#[test]
fn sitemap_is_read_after_a_short_cooldown_and_a_long_one_makes_the_crawl_partial() {
    for (seconds, expected) in [("1", ("SUCCESS", [2, 0, 0])), ("900", ("PARTIAL", [1, 0, 0]))] {
        let site = Site::start();
        publish(&site, "/", &[]);
        publish(&site, "/unlinked", &[]);
        let list = site.url("/unlinked");
        site.route("/sitemap.xml", move |request| match request.earlier {
            0 => Reply::html("").status(429).header("Retry-After", seconds),
            _ => Reply::typed("text/plain", &list),
        });
        let done = crawl(&product().serve(), &site.url("/"), json!({}));
        assert_eq!(summary(&done), expected, "{done}");
    }
}
