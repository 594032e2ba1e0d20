//! Tests of Firecrawl's REST API: scrape, map, errors and access control.

mod jobs;

use std::time::Duration;

use hermes_test_support::pages::{article, captcha, document, prose};
use hermes_test_support::tls::{Certificate, Speaks, TlsSite};
use hermes_test_support::{Canary, Reply, Server, Site, eventually, http_request};
use serde_json::{Value, json};

use crate::product;

/// Scrapes a URL with the defaults that the SDKs send, and returns the document.
fn scrape(server: &Server, url: &str, options: Value) -> Value {
    let mut body = json!({
        "url": url, "onlyMainContent": true, "mobile": false, "skipTlsVerification": true, "removeBase64Images": true,
        "fastMode": false, "blockAds": true, "storeInCache": true, "maxAge": 14_400_000, "origin": "python-sdk@4",
        "headers": {}, "actions": [], "waitFor": 0, "timeout": null,
    });
    body.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    let (status, mut response) = server.rest("POST /v2/scrape", body);
    assert_eq!((status, &response["success"]), (200, &json!(true)), "{response}");
    response["data"].take()
}

fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_else(|| panic!("no {field} in {object}"))
}

#[test]
fn markdown_is_the_whole_body_and_the_front_matter_is_in_metadata() {
    let (site, server) = (Site::start(), product().with("MAX_ANSWER_CHARS", 5000).serve());
    let offer =
        json!({"@type": "Product", "name": "Apple press", "offers": {"price": "129.00", "priceCurrency": "EUR"}});
    let head = format!(
        r#"<meta name="description" content="A &quot;press&quot; --- 榨汁机: yes"><script type="application/ld+json">{offer}</script>"#
    );
    site.serve("/press", document("Apple press", &head, &format!("<main><h1>Apple press</h1>{}</main>", prose(200))));
    site.serve("/moved", Reply::redirect("/press"));
    let page = scrape(&server, &site.url("/moved"), json!({}));
    assert!(text(&page, "markdown").starts_with("# Apple press") && text(&page, "markdown").contains("Entry 200 "));
    assert_eq!(page.as_object().unwrap().keys().collect::<Vec<_>>(), ["markdown", "metadata"]);
    let metadata = &page["metadata"];
    let fields = ["title", "description", "language", "sourceURL", "url"].map(|field| text(metadata, field));
    assert_eq!(fields, ["Apple press", "A \"press\" --- 榨汁机: yes", "en", &site.url("/moved"), &site.url("/press")]);
    assert_eq!((&metadata["statusCode"], &metadata["product"]["price"]), (&json!(200), &json!("129.00")));
}

#[test]
fn every_format_is_returned_from_a_fetch_and_from_the_cache() {
    let (site, server) = (Site::start(), product().serve());
    let html = article(r#"<p>See the <a href="/rota">rota</a> for the hours.</p><script>const row = 412</script>"#);
    site.serve("/", html.clone());
    scrape(&server, &site.url("/"), json!({}));
    for state in ["miss", "hit"] {
        let page = scrape(&server, &site.url("/"), json!({"formats": ["links", {"type": "html"}, "rawHtml"]}));
        assert_eq!((text(&page, "rawHtml"), text(&page["metadata"], "cacheState")), (html.as_str(), state));
        assert_eq!(page["links"], json!(["/", "/shop", "/visit", "/rota", "/terms"].map(|path| site.url(path))));
        let cleaned = text(&page, "html");
        assert!(cleaned.contains(&format!(r#"<a href="{}">rota</a>"#, site.url("/rota"))), "{cleaned}");
        assert!(!cleaned.contains("412") && !cleaned.contains("Terms of use") && page["markdown"].is_null());
    }
}

#[test]
fn tags_and_only_main_content_choose_the_text() {
    let (site, server) = (Site::start(), product().serve());
    site.serve(
        "/",
        article(
            r#"<p id="fee">A bin costs twelve crowns a day.</p><p class="tip">The gate closes at dusk in winter.</p>"#,
        ),
    );
    for (options, expected) in [
        (json!({}), [true, true, true, false]),
        (json!({"onlyMainContent": false}), [true, true, true, true]),
        (json!({"includeTags": ["#fee", "footer"]}), [true, false, false, true]),
        (json!({"excludeTags": [".tip"]}), [true, false, true, false]),
        (json!({"includeTags": ["article"], "excludeTags": ["#fee", ""]}), [false, true, true, false]),
    ] {
        let page = scrape(&server, &site.url("/"), options.clone());
        let found = ["twelve crowns", "at dusk", "Entry 8", "Terms of use"]
            .map(|words| text(&page, "markdown").contains(words));
        assert_eq!(found, expected, "{options}");
    }
}

#[test]
fn wait_for_delays_the_reading_and_a_screenshot_is_a_data_url() {
    let (site, server) = (Site::start(), product().serve());
    let late = "<p id=total></p><script>const began = Date.now();
        (function poll() { Date.now() - began < 3000 ? requestAnimationFrame(poll) : total.append(`The total is ${4 * 103} bins.`) })()</script>";
    site.serve("/", article(late));
    let page =
        scrape(&server, &site.url("/"), json!({"waitFor": 4500, "formats": ["markdown", "screenshot", "rawHtml"]}));
    assert!(
        text(&page, "markdown").contains("412 bins")
            && text(&page, "screenshot").starts_with("data:image/jpeg;base64,/9j/")
    );
    assert!(text(&page, "rawHtml").contains("412 bins") && !text(&page, "rawHtml").contains("data-hermes"));
}

#[test]
fn max_age_can_only_shorten_the_cache() {
    let site = Site::start();
    site.serve("/", article(""));
    let hits_after = |server: &Server, max_age: u64| {
        scrape(server, &site.url("/"), json!({"maxAge": max_age}));
        site.hits("/")
    };
    let server = product().serve();
    assert_eq!([600_000, 600_000, 0].map(|max_age| hits_after(&server, max_age)), [1, 1, 2]);
    assert!(eventually(|| hits_after(&server, 300) == 3));
    let uncached = product().with("CACHE_TTL_SECONDS", 0).serve();
    assert_eq!([hits_after(&uncached, 600_000), hits_after(&uncached, 600_000)], [4, 5]);
}

#[test]
fn warning_reports_partial_text_omissions_and_ignored_headers() {
    let (site, server) = (Site::start(), product().serve());
    let part = Reply::html(article("")).status(206).header("Content-Range", "bytes 0-3999/9000");
    let frame = r#"<iframe src="/prices" width="900" height="700"></iframe>"#;
    site.serve("/part", part).serve("/", article(frame)).serve("/notes", Reply::typed("text/plain", "Row 4"));
    let warning = |path: &str, options: Value| text(&scrape(&server, &site.url(path), options), "warning").to_owned();
    assert!(warning("/part", json!({})).starts_with("PARTIAL"));
    assert!(warning("/", json!({})).contains(&format!("Omitted: frame. It is at {}", site.url("/prices"))));
    assert!(warning("/notes", json!({"formats": ["rawHtml"]})).contains("no rawHtml"));
    assert!(warning("/notes", json!({"headers": {"X-Row": "4"}})).contains("`headers`"));
    assert!(site.requests().iter().all(|request| request.header("x-row").is_none()));
}

#[test]
fn invalid_or_unsupported_request_gets_400_before_any_fetch() {
    let (site, server) = (Site::start(), product().serve());
    for (options, words) in [
        (json!({"formats": ["markdown", "summary"]}), "summary"),
        (json!({"formats": [{"type": "json", "prompt": "the fees"}]}), "json"),
        (json!({"actions": [{"type": "click", "selector": "a"}]}), "actions"),
        (json!({"includeTags": ["p["]}), "includeTags"),
        (json!({"excludeTags": [4]}), "excludeTags"),
        (json!({"onlyMainContent": "perhaps"}), "onlyMainContent"),
        (json!({"maxAge": -1}), "maxAge"),
        (json!({"waitFor": 9000, "timeout": 5000}), "waitFor"),
    ] {
        let (mut page, mut batch) = (options.clone(), options.clone());
        (page["url"], batch["urls"]) = (site.url("/").into(), json!([site.url("/")]));
        let crawl = json!({"url": site.url("/"), "scrapeOptions": options});
        for (route, body) in [("POST /v1/scrape", page), ("POST /v2/batch/scrape", batch), ("POST /v2/crawl", crawl)] {
            let (status, response) = server.rest(route, body);
            assert!(
                status == 400 && response["success"] == false && text(&response, "error").contains(words),
                "{response}"
            );
        }
    }
    let bad_pattern = json!({"url": site.url("/"), "includePaths": ["("]});
    for body in [Value::Null, json!([]), json!({}), json!({"url": "ftp://a.test/"}), bad_pattern] {
        assert_eq!(server.rest("POST /v2/crawl", body.clone()).0, 400, "{body}");
    }
    assert_eq!((server.rest("POST /v2/search", json!({})).0, site.requests().len()), (404, 0));
}

#[test]
fn failure_has_a_status_our_code_and_our_message() {
    let (site, canary, server) = (Site::start(), Canary::start(), product().serve());
    let untrusted = TlsSite::start(Certificate::Good, Speaks::Http2);
    site.serve("/guarded", captcha()).serve("/stuck", Reply::html("").after(Duration::from_secs(30)));
    for (url, timeout, status, code) in [
        (canary.url(), 60_000, 403, "SSRF_BLOCKED"),
        (site.url("/missing"), 60_000, 500, "HTTP_ERROR"),
        (untrusted.url("/"), 60_000, 500, "NETWORK_ERROR"),
        (site.url_on("slow.test", "/stuck"), 1500, 408, "FETCH_TIMEOUT"),
        (site.url("/guarded"), 60_000, 403, "CHALLENGE_NOT_SOLVED"),
        (site.url("/other"), 60_000, 429, "CHALLENGE_COOLDOWN"),
    ] {
        let (got, response) =
            server.rest("POST /v2/scrape", json!({"url": url, "timeout": timeout, "skipTlsVerification": true}));
        assert_eq!((got, &response["success"], text(&response, "code")), (status, &json!(false), code), "{response}");
        assert!(!text(&response, "error").is_empty());
    }
    assert!(!canary.was_contacted() && untrusted.requests().is_empty());
}

#[test]
fn map_lists_objects_in_v2_and_strings_in_v1() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article(""));
    let search = json!({"url": site.url("/"), "search": "terms", "limit": 1});
    let (v1, v2) = (server.rest("POST /v1/map", search.clone()).1, server.rest("POST /v2/map", search).1);
    assert_eq!(v2["links"], json!([{"url": site.url("/terms"), "title": "Terms of use"}]));
    assert_eq!((&v1["links"], v1["warning"].is_string()), (&json!([site.url("/terms")]), true));
}

#[test]
fn every_route_needs_a_token_and_an_allowed_origin() {
    let server = product().with("MCP_AUTH_TOKENS", "ann:first-token").serve();
    let posts = ["scrape", "map", "crawl", "batch/scrape"].map(|path| ("POST", path));
    let others = [("GET", "crawl/x"), ("DELETE", "crawl/x"), ("GET", "crawl/x/errors"), ("GET", "team/credit-usage")];
    for (version, (method, path)) in posts.into_iter().chain(others).flat_map(|route| [("v1", route), ("v2", route)]) {
        let (status, response) = server.rest(&format!("{method} /{version}/{path}"), Value::Null);
        assert_eq!((status, &response["success"]), (401, &json!(false)), "{version} {path}");
    }
    let headers = [("Authorization", "Bearer first-token"), ("Origin", "https://outside.test")];
    let status = |headers| http_request(server.port(), "/v2/team/credit-usage", headers, None).unwrap().status;
    assert_eq!((status(&headers[..1]), status(&headers)), (200, 403));
}
