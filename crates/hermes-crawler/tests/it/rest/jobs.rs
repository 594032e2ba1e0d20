//! Tests of the REST routes for crawls and batches.

use std::time::Duration;

use hermes_test_support::pages::{prose, titled_article};
use hermes_test_support::{Canary, Reply, Server, Site, eventually};
use serde_json::{Value, json};

use super::text;
use crate::product;

/// Serves a page at `path` that links to `links`. Each page has its own text, so that none counts as a duplicate.
fn publish(site: &Site, path: &str, links: &[&str]) {
    let links: String =
        links.iter().map(|link| format!("<p>Read the notes on <a href='{link}'>{link}</a> next.</p>")).collect();
    site.serve(path, titled_article(&format!("Notes on {path}"), &links));
}

/// Starts a job, and returns the path of its status.
fn start(server: &Server, path: &str, body: Value) -> String {
    let (status, response) = server.rest(&format!("POST {path}"), body);
    assert_eq!(status, 200, "{response}");
    let job = format!("{path}/{}", text(&response, "id"));
    assert_eq!(response["url"], format!("http://127.0.0.1:{}{job}", server.port()));
    job
}

fn get(server: &Server, path: &str) -> Value {
    server.rest(&format!("GET {path}"), Value::Null).1
}

fn ended(server: &Server, job: &str) -> Value {
    let mut status = Value::Null;
    assert!(eventually(|| {
        status = get(server, job);
        status["status"] != "scraping"
    }));
    status
}

fn paths(status: &Value, site: &Site) -> Vec<String> {
    let documents = status["data"].as_array().unwrap_or_else(|| panic!("{status}"));
    let mut paths: Vec<_> =
        documents.iter().map(|page| text(&page["metadata"], "sourceURL").replace(&site.url(""), "")).collect();
    paths.sort();
    paths
}

#[test]
fn crawl_obeys_its_patterns_depth_and_limit() {
    let (site, server) = (Site::start(), product().serve());
    publish(&site, "/news/", &["/news/2025", "/news/2026", "/news/draft", "/shop/bins"]);
    publish(&site, "/news/2026", &["/news/2026/may"]);
    ["/news/2025", "/news/draft", "/news/2026/may", "/shop/bins"].iter().for_each(|path| publish(&site, path, &[]));
    let crawl = |mut options: Value| {
        options["url"] = site.url("/news/").into();
        let status = ended(&server, &start(&server, "/v2/crawl", options));
        let paths = paths(&status, &site);
        assert_eq!(
            (text(&status, "status"), &status["completed"], &status["total"]),
            ("completed", &json!(paths.len()), &json!(paths.len()))
        );
        paths
    };
    assert_eq!(crawl(json!({"maxDiscoveryDepth": 1})), ["/news/", "/news/2025", "/news/2026", "/news/draft"]);
    let patterns = json!({"includePaths": [r"^/news/\d+$", "bins"], "excludePaths": ["20(24|25)"]});
    assert_eq!(crawl(patterns), ["/news/", "/news/2026", "/shop/bins"]);
    assert_eq!([crawl(json!({"limit": 2})).len(), crawl(json!({})).len()], [2, 5]);
    assert_eq!(crawl(json!({"crawlEntireDomain": true})).len(), 6);
}

#[test]
fn crawl_keeps_its_formats_across_a_restart_and_lists_its_errors() {
    let (site, product) = (Site::start(), product());
    publish(&site, "/docs/", &["/docs/gone", "/docs/staff"]);
    site.serve("/robots.txt", Reply::typed("text/plain", "User-agent: *\nDisallow: /docs/staff\n"));
    let first = product.serve();
    let job = start(
        &first,
        "/v1/crawl",
        json!({"url": site.url("/docs/"), "scrapeOptions": {"formats": ["rawHtml", "links"]}}),
    );
    ended(&first, &job);
    drop(first);

    let server = product.serve();
    let (status, errors) = (get(&server, &job), get(&server, &format!("{job}/errors")));
    assert!(
        text(&status["data"][0], "rawHtml").starts_with("<!doctype") && status["data"][0]["links"][0] == site.url("/")
    );
    assert!(text(&status, "warning").contains("/errors") && status["expiresAt"].is_string(), "{status}");
    assert_eq!(errors["robotsBlocked"], json!([site.url("/docs/staff")]));
    assert!(
        errors["errors"][0]["url"] == site.url("/docs/gone") && text(&errors["errors"][0], "error").contains("404"),
        "{errors}"
    );
}

#[test]
fn long_job_is_paged_by_next_and_loses_no_document() {
    let (site, server) = (Site::start(), product().serve());
    site.route("*", |request| Reply::typed("text/plain", format!("{}\n{}", request.path, prose(1).repeat(4000))));
    site.serve("/3", Reply::html("").status(404));
    let urls: Vec<_> = (0..10).map(|n| site.url(&format!("/{n}"))).collect();
    let job = start(&server, "/v2/batch/scrape", json!({"urls": urls}));
    assert!(eventually(|| get(&server, &format!("{job}?skip=99"))["status"] == "completed"));
    let first = get(&server, &job);
    let second =
        get(&server, text(&first, "next").strip_prefix(&format!("http://127.0.0.1:{}", server.port())).unwrap());
    let mut all = [paths(&first, &site), paths(&second, &site)].concat();
    all.sort();
    assert_eq!((all.join(" ").as_str(), second.get("next")), ("/0 /1 /2 /4 /5 /6 /7 /8 /9", None));
}

#[test]
fn batch_follows_no_link_and_reports_invalid_and_blocked_urls() {
    let (site, canary, server) = (Site::start(), Canary::start(), product().serve());
    publish(&site, "/a", &["/linked"]);
    let urls = json!([canary.url(), "not a url", site.url("/a")]);
    assert_eq!(server.rest("POST /v2/batch/scrape", json!({"urls": urls, "ignoreInvalidURLs": false})).0, 400);
    let started = server.rest("POST /v2/batch/scrape", json!({"urls": urls})).1;
    let job = format!("/v2/batch/scrape/{}", text(&started, "id"));
    assert_eq!(
        (paths(&ended(&server, &job), &site), &started["invalidURLs"]),
        (vec!["/a".to_owned()], &json!(["not a url"]))
    );
    assert_eq!(get(&server, &format!("{job}/errors"))["errors"][0]["code"], "SSRF_BLOCKED");
    assert!(site.hits("/linked") == 0 && !canary.was_contacted());
}

#[test]
fn crawl_whose_start_page_fails_reports_the_cause() {
    let (site, server) = (Site::start(), product().serve());
    let status = ended(&server, &start(&server, "/v2/crawl", json!({"url": site.url("/gone")})));
    assert_eq!(
        (&status["success"], text(&status, "status"), text(&status, "code")),
        (&json!(false), "failed", "HTTP_ERROR")
    );
}

#[test]
fn only_its_owner_can_read_or_cancel_a_job() {
    let (site, server) = (Site::start(), product().with("MCP_AUTH_TOKENS", "ann:first-token,bob:other-token").serve());
    publish(&site, "/docs/", &["/docs/slow"]);
    site.serve("/docs/slow", Reply::html("").after(Duration::from_secs(60)));
    server.use_token("first-token");
    let job = start(&server, "/v2/crawl", json!({"url": site.url("/docs/")}));
    assert!(eventually(|| get(&server, &job)["completed"] == 1));

    server.use_token("other-token");
    for route in [format!("GET {job}"), format!("GET {job}/errors"), format!("DELETE {job}")] {
        let (status, answer) = server.rest(&route, Value::Null);
        assert!(status == 404 && text(&answer, "error").ends_with("so start a new one."), "{route}: {answer}");
    }
    server.use_token("first-token");
    assert_eq!(server.rest(&format!("DELETE {job}"), Value::Null).1["status"], "cancelled");
    let status = get(&server, &job);
    assert_eq!((text(&status, "status"), paths(&status, &site)), ("cancelled", vec!["/docs/".to_owned()]));
}
