//! Tests of the cache and of reading stored results after a restart.

use hermes_test_support::pages::article;
use hermes_test_support::{Reply, Site, Transport, at_once, eventually, outcome};
use serde_json::json;

use crate::product;

#[test]
fn tracking_parameters_are_sent_but_left_out_of_the_cache_key() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article(""));
    let first = server.crawl(&site.url("/?row=1&utm_source=letter"));
    assert_eq!(site.requests()[0].target, "/?row=1&utm_source=letter");

    let again = server.crawl(&site.url("/?row=1#top"));
    assert_eq!((&again["cached"], &again["fetched_at"]), (&json!(true), &first["fetched_at"]));
    assert_eq!(again["content_hash"], first["content_hash"]);
    assert_eq!(again["source_url"], site.url("/?row=1#top"));
    for other in ["/?row=2", "/?row=1#/cart"] {
        assert_eq!(server.crawl(&site.url(other))["cached"], false, "{other}");
    }
}

#[test]
fn force_refresh_replaces_the_cached_result() {
    let (site, server) = (Site::start(), product().serve());
    site.route("/", |request| {
        article(&format!("<p>This is visit number {} to the page.</p>", request.earlier + 1)).into()
    });
    for (arguments, visit) in [(json!({}), 1), (json!({}), 1), (json!({"force_refresh": true}), 2), (json!({}), 2)] {
        assert!(server.markdown(&site.url("/"), arguments).contains(&format!("visit number {visit}")));
    }
}

#[test]
fn cached_result_expires() {
    let (site, server) = (Site::start(), product().with("CACHE_TTL_SECONDS", 0.5).serve());
    site.serve("/", article(""));
    server.crawl(&site.url("/"));
    assert!(eventually(|| server.crawl(&site.url("/"))["cached"] == false));
    assert_eq!(site.hits("/"), 2);
}

#[test]
fn cache_is_separate_for_each_locale_and_caller() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(""));
    let url = site.url("/");
    for (product, caller, hits) in
        [(&product, "local", 1), (&product, "other", 2), (&product.with("LOCALE", "zh-CN"), "local", 3)]
    {
        for _ in 0..2 {
            assert_eq!((product.run(&["fetch", "--caller", caller, &url]).code, site.hits("/")), (0, hits));
        }
    }
    assert!(site.requests()[2].header("accept-language").unwrap().starts_with("zh-CN"));
}

#[test]
fn result_survives_a_killed_process() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(""));
    let first = product.serve();
    let result = first.crawl(&site.url("/"));
    first.kill();
    let second = product.serve();
    assert_eq!(second.call("read_crawl_result", json!({"job_id": result["job_id"]}))["markdown"], result["markdown"]);
    assert_eq!((&second.crawl(&site.url("/"))["cached"], site.hits("/")), (&json!(true), 1));
}

#[test]
fn several_processes_can_share_a_new_data_folder() {
    let (site, product) = (Site::start(), product());
    site.serve("*", article(""));
    at_once(4, |process| {
        let server = product.serve_over(Transport::Stdio);
        for page in 0..5 {
            let result = server.crawl(&site.url_on(&format!("site{process}.test"), &format!("/{page}")));
            assert_eq!((outcome(&result).0, &result["warnings"]), ("SUCCESS", &json!([])), "{result}");
        }
    });
}

#[test]
fn job_id_is_never_used_as_a_path() {
    let server = product().serve();
    for job_id in ["cr_missing", "../../store.sqlite3", "cr_a\0b", "cr_' OR '1'='1"] {
        assert_eq!(outcome(&server.call("read_crawl_result", json!({"job_id": job_id}))), ("FAILED", "JOB_NOT_FOUND"));
        let answer = server.rpc("resources/read", json!({"uri": format!("crawl://results/{job_id}/content.md")}));
        assert_eq!(answer["error"]["code"], -32002, "{answer}");
    }
}

#[test]
fn removed_page_is_no_longer_served_from_the_cache() {
    let (site, server) = (Site::start(), product().serve());
    let (url, refresh) = (site.url("/"), json!({"force_refresh": true}));
    site.serve("/", article(""));
    let (_, last) = (server.crawl(&url), server.crawl_with(&url, refresh.clone()));
    site.serve("/", Reply::html("").status(410));
    assert_eq!(server.crawl_with(&url, refresh)["status_code"], 410);
    assert_eq!(server.crawl(&url)["status_code"], 410);
    assert_eq!(server.call("read_crawl_result", json!({"job_id": last["job_id"]}))["markdown"], last["markdown"]);
}

#[test]
fn server_cleans_up_the_store_at_startup() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(""));
    let job = json!({"job_id": product.serve().crawl(&site.url("/"))["job_id"]});
    assert!(eventually(|| {
        let brief = product.with("MAX_STORE_BYTES", 100).serve_over(Transport::Stdio);
        std::thread::sleep(std::time::Duration::from_millis(300));
        outcome(&brief.call("read_crawl_result", job.clone())).1 == "JOB_NOT_FOUND"
    }));
}
