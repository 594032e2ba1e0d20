//! Responses that real servers send, and what the cache may do with them.

mod style_sheets;

use std::time::Duration;

use hermes_test_support::pages::{app_shell, article, document};
use hermes_test_support::{Reply, Site, at_once, eventually, outcome};
use serde_json::{Value, json};

use crate::product;

fn message(result: &Value) -> &str {
    result["error_message"].as_str().unwrap_or_else(|| panic!("{result}"))
}

#[test]
fn a_refresh_header_is_followed() {
    let site = Site::start();
    site.serve(
        "/old",
        Reply::html(document("Moved", "", "<p>This page has moved.</p>")).header("Refresh", "0; URL=/new"),
    );
    site.serve("/new", article(""));
    let result = product().serve().crawl(&site.url("/old"));
    assert_eq!((&result["final_url"], &result["fetch_mode"]), (&json!(site.url("/new")), &json!("http")));
}

#[test]
fn retry_after_on_a_503_starts_a_cooldown_without_escalating() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("*", Reply::html("Down for maintenance").status(503).header("Retry-After", "400"));
    let result = server.crawl(&site.url("/"));
    assert_eq!((outcome(&result), &result["retry_after_seconds"]), (("BLOCKED", "UPSTREAM_BLOCKED"), &json!(400)));
    assert_eq!(server.crawl(&site.url("/other"))["status"], "COOLDOWN");
    assert_eq!(site.requests().len(), 1);
}

#[test]
fn no_content_fails_and_partial_content_is_partial() {
    let (site, server, page) = (Site::start(), product().serve(), article(""));
    let range = |last: usize| {
        Reply::html(&page[..=last]).status(206).header("Content-Range", &format!("bytes 0-{last}/{}", page.len()))
    };
    site.serve("/none", Reply::html("").status(204)).serve("/part", range(2000)).serve("/whole", range(page.len() - 1));
    let none = server.crawl(&site.url("/none"));
    assert!(outcome(&none) == ("FAILED", "HTTP_ERROR") && none["retriable"] == false && message(&none).contains("204"));
    let part = server.crawl(&site.url("/part"));
    assert!(part["status"] == "PARTIAL" && part["warnings"].to_string().contains("206"), "{part}");
    assert_eq!(server.crawl(&site.url("/whole"))["status"], "SUCCESS");
}

#[test]
fn a_redirect_to_another_scheme_names_that_scheme() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", Reply::redirect("orchardapp://open/log"));
    let result = server.crawl(&site.url("/"));
    assert!(
        message(&result).contains("redirected to a URL with the scheme orchardapp") && result["retriable"] == false
    );
}

#[test]
fn a_no_store_page_is_fetched_again_but_its_job_can_be_read() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", Reply::html(article("")).header("Cache-Control", "private, No-Store").header("ETag", "\"1\""));
    let [first, second] = [(); 2].map(|()| server.crawl(&site.url("/")));
    assert_eq!((&second["cached"], site.hits("/")), (&json!(false), 2));
    assert_eq!(server.call("read_crawl_result", json!({"job_id": first["job_id"]}))["markdown"], first["markdown"]);
}

#[test]
fn a_cached_document_and_its_job_name_the_url_of_each_call() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/log", article(""));
    for (path, cached) in [("/log?utm_source=letter", false), ("/log", true), ("/log#top", true)] {
        let (url, result) = (site.url(path), server.crawl(&site.url(path)));
        let markdown = result["markdown"].as_str().unwrap();
        assert!(markdown.contains(&format!("source_url: \"{url}\"\nfinal_url: \"{url}\"\n")), "{markdown}");
        assert!(markdown.contains(result["job_id"].as_str().unwrap()) && result["content_length"] == markdown.len());
        assert_eq!(server.call("read_crawl_result", json!({"job_id": result["job_id"]}))["markdown"], markdown);
        assert_eq!((&result["cached"], site.hits("/log")), (&json!(cached), 1));
    }
}

#[test]
fn a_rendered_result_answers_only_its_own_fragment_and_never_mode_http() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", app_shell("show(`<p>This is the record of tree ${location.hash.slice(4)} in the register.</p>`)"));
    let urls = [1, 2].map(|id| site.url(&format!("/#id={id}")));
    let batch = server.call("crawl_urls", json!({"urls": urls, "timeout_seconds": 90}));
    for (index, url) in urls.iter().enumerate() {
        let words = format!("tree {} in", index + 1);
        assert!(batch["results"][index]["markdown"].as_str().unwrap().contains(&words), "{batch}");
        assert!(server.markdown(url, json!({})).contains(&words));
    }
    assert_eq!(server.crawl(&urls[1])["cached"], true);
    assert_ne!(server.crawl_with(&urls[1], json!({"mode": "http"}))["status"], "SUCCESS");
}

#[test]
fn a_redirect_takes_a_slot_of_its_target_host() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/target", Reply::html(article("")).after(Duration::from_millis(300)));
    site.serve("/short", Reply::redirect(&site.url("/target")));
    at_once(4, |n| server.markdown(&site.url_on(&format!("link{n}.test"), "/short"), json!({})));
    assert_eq!((site.hits("/target"), site.peak()), (4, 1));
}

#[test]
fn a_url_that_hangs_does_not_fail_the_rest_of_its_batch() {
    let server = product().serve();
    for mode in ["auto", "http"] {
        let (site, is_first) = (Site::start(), std::sync::Mutex::new(None));
        site.route("*", move |request| {
            let hangs = *is_first.lock().unwrap().get_or_insert(request.path.clone()) == request.path;
            Reply::html(article("")).after(Duration::from_secs(if hangs { 30 } else { 0 }))
        });
        let urls: Vec<_> = (0..5).map(|n| site.url(&format!("/{n}"))).collect();
        let batch = server.call("crawl_urls", json!({"urls": urls, "mode": mode, "timeout_seconds": 10}));
        let results = batch["results"].as_array().unwrap();
        assert_eq!(results.iter().filter(|result| result["status"] == "SUCCESS").count(), 4, "{batch}");
    }
}

#[test]
fn the_wait_for_an_identical_call_in_another_process_is_bounded() {
    let (site, product) = (Site::start(), product().with("DOMAIN_WAIT_SECONDS", 1));
    site.serve("/", Reply::html(article("")).after(Duration::from_secs(8)));
    let [one, other] = [(); 2].map(|()| product.serve());
    std::thread::scope(|scope| {
        scope.spawn(|| one.markdown(&site.url("/"), json!({"mode": "http"})));
        assert!(eventually(|| site.waiting() == 1));
        assert_eq!(outcome(&other.crawl_with(&site.url("/"), json!({"mode": "http"}))), ("FAILED", "RATE_LIMITED"));
    });
}

#[test]
fn a_stored_failure_of_an_unknown_kind_keeps_its_other_fields() {
    let (site, postgres) = (Site::start(), hermes_test_support::Postgres::start());
    let server = product().with("DATABASE_URL", postgres.url()).serve();
    let failed = server.crawl(&site.url("/missing"));
    postgres.sql(
        r#"UPDATE hermes_crawler.crawl_results SET details =
            replace(replace(details, 'client_error', 'added_later'), '"pinned":null', '"pinned":"quantum"')"#,
    );
    assert_eq!(
        postgres.sql("SELECT count(*) FROM hermes_crawler.crawl_results WHERE details LIKE '%added_later%'"),
        "1"
    );
    let stored = server.call("read_crawl_result", json!({"job_id": failed["job_id"]}));
    for field in ["status", "error_code", "error_message", "status_code", "attempts"] {
        assert_eq!(stored[field], failed[field], "{field}");
    }
}
