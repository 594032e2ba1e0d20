//! Tests that neither a caller nor a page can make the HTTP tier connect to a blocked address.

use hermes_test_support::pages::{article, document};
use hermes_test_support::{Canary, Reply, Site, outcome};
use serde_json::json;

use crate::product;

const BLOCKED: (&str, &str) = ("BLOCKED", "SSRF_BLOCKED");

#[test]
fn loopback_is_blocked_by_default() {
    let (site, server) = (Site::start(), product().with("ALLOW_PRIVATE_NETWORKS", "").serve());
    for host in ["127.0.0.1", "localhost", "[::1]", "www.orchard.test"] {
        let result = server.crawl(&site.url_on(host, "/"));
        assert_eq!((outcome(&result), &result["retriable"]), (BLOCKED, &json!(false)), "{host}");
        assert!(result["error_message"].as_str().unwrap().contains("ALLOW_PRIVATE_NETWORKS"));
    }
    assert!(site.requests().is_empty());
}

#[test]
fn blocked_address_is_blocked_in_any_spelling_and_after_a_redirect() {
    let (site, canary, server) = (Site::start(), Canary::start(), product().serve());
    for host in ["127.0.0.2", "2130706434", "0x7f.2", "[::ffff:127.0.0.2]", "internal.test", "INTERNAL.test."] {
        let target = format!("http://{host}:{}/", canary.port());
        site.serve("/redirect", Reply::redirect(&target));
        site.serve("/refresh", document("", &format!(r#"<meta http-equiv=refresh content="0;url={target}">"#), ""));
        for url in [target, site.url("/redirect"), site.url("/refresh")] {
            assert_eq!(outcome(&server.crawl(&url)), BLOCKED, "{host} by {url}");
        }
    }
    assert!(!canary.was_contacted());
}

#[test]
fn own_port_is_blocked_inside_an_allowed_range() {
    let server = product().serve();
    assert_eq!(outcome(&server.crawl(&format!("http://127.0.0.1:{}/metrics", server.port()))), BLOCKED);
}

#[test]
fn only_http_urls_without_credentials_are_fetched() {
    let (site, product) = (Site::start(), product());
    let (server, file) = (product.serve(), product.folder().join("private.html"));
    std::fs::write(&file, article("")).unwrap();
    for url in [format!("file://{}", file.display()), site.url_on("ann:hunter2@www.orchard.test", "/")] {
        site.serve("/out", Reply::redirect(&url));
        for result in [server.crawl(&url), server.crawl(&site.url("/out"))] {
            assert_eq!(outcome(&result), ("FAILED", "INVALID_URL"));
            assert!(!result.to_string().contains("hunter2"), "{result}");
        }
    }
    assert!(site.hits("/") == 0 && !server.log().contains("hunter2"));
}

#[test]
fn shell_proxy_variables_are_ignored() {
    let (site, canary) = (Site::start(), Canary::start());
    site.serve("/", article(""));
    let names = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
    let server = names.into_iter().fold(product(), |product, name| product.with(name, canary.url())).serve();
    assert_eq!(outcome(&server.crawl(&site.url("/"))).0, "SUCCESS");
    assert!(!canary.was_contacted());
}
