//! Tests of metrics and logs.

use hermes_test_support::{Postgres, Reply, free_port, pages};
use serde_json::{Value, json};

use super::auth::TOKENS;
use super::{Service, article, fetch, metric, read};

#[test]
fn metrics_count_crawls_and_name_no_site() {
    let service = Service::alone();
    let (site, server) = (&service.site, service.product.serve());
    site.serve("/", article()).serve("/guarded", pages::captcha());
    for path in ["/", "/", "/missing", "/guarded", "/cooling"] {
        fetch(&server, &site.url(path));
    }
    for (prefix, expected) in [
        ("crawls_total", 5.0),
        (r#"crawls_total{error_code="",status="SUCCESS"}"#, 2.0),
        (r#"crawls_total{error_code="HTTP_ERROR",status="FAILED"}"#, 1.0),
        ("cache_hits_total", 1.0),
        (r#"fetch_seconds_count{tier="http"}"#, 3.0),
        ("challenges_total", 1.0),
    ] {
        assert_eq!(metric(&server, prefix), expected, "{prefix}");
    }
    let text = server.get("/metrics").text();
    assert!(text.lines().all(|line| line.starts_with('#') || line.starts_with("hermes_crawler_")), "{text}");
    assert!(!text.contains("orchard"));
}

#[test]
fn trace_log_has_one_line_per_crawl_and_no_secret() {
    let service = Service::replicas().with("LOG_LEVEL", "trace").with("MCP_AUTH_TOKENS", TOKENS);
    let (site, server) =
        (&service.site, service.product.with("PROFILE_ENCRYPTION_KEY", "key-secret".repeat(5)).serve());
    let script = "<script>console.log('text-secret'); fetch('/beacon?id=query-secret')</script>";
    let page = pages::titled_article("text-secret", &format!("<p>text-secret</p>{script}"));
    site.serve("/page", Reply::html(page).header("Set-Cookie", "sid=cookie-secret"));
    site.serve("/hop", Reply::redirect("/page?next=query-secret").header("Set-Cookie", "hop=cookie-secret"));
    site.serve("/refused", Reply::html("text-secret").status(403)).serve("/truncated", Reply::hang_up());
    site.serve("/blocked", Reply::redirect("http://internal.test/?next=query-secret"));
    server.use_token("wrong-secret");
    assert!(server.try_rpc("tools/list", json!({})).is_err());
    server.use_token("first-secret-token");

    let mut urls: Vec<String> =
        ["/hop", "/refused", "/truncated", "/blocked", "/missing"].map(|path| site.url(path)).into();
    urls.extend([format!("http://closed.test:{}/", free_port()), "http://user:password-secret@orchard.test/".into()]);
    let mut results: Vec<Value> =
        urls.iter().map(|url| fetch(&server, &format!("{url}?token=query-secret#fragment-secret"))).collect();
    results
        .push(server.crawl_with(&site.url("/hop?a=query-secret"), json!({"mode": "browser", "query": "text-secret"})));
    assert_eq!(results.last().unwrap()["fetch_mode"], "browser");
    server.call_raw("crawl_url", json!({"url": site.url("/?token=query-secret"), "mode": "value-secret"}));
    read(&server, &results[0]);

    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    for result in &results {
        assert_eq!(lines.iter().filter(|line| line["job_id"] == result["job_id"]).count(), 1, "{result}");
    }
    let leak = log.lines().find(|line| line.contains("-secret") || line.contains(Postgres::PASSWORD));
    assert_eq!(leak, None);
}
