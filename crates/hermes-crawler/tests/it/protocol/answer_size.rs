//! Tests that every answer fits its client, and that nothing is lost by making it fit.

use hermes_test_support::pages::article;
use hermes_test_support::{Server, Site};
use serde_json::{Value, json};

use crate::product;

/// Returns a page of about 45 KB whose quotes and line ends make it 65,000 characters long in JSON.
fn listing() -> String {
    let rows: String = (0..1650).map(|n| format!("\"{n}\", \"a\", \"b\", \"c\", \"d\"\n")).collect();
    article(&format!("<pre>{rows}</pre>"))
}

fn links(count: usize) -> String {
    article(&(0..count).map(|n| format!("<p><a href='/rows/{n}'>The harvest of row {n}</a></p>")).collect::<String>())
}

fn meta(client: &str) -> Value {
    json!({"io.modelcontextprotocol/clientInfo": {"name": client, "version": "1"}})
}

/// Calls a tool as the named client, and returns the length of the answer and the result.
fn call(server: &Server, client: &str, tool: &str, arguments: Value) -> (usize, Value) {
    let response = server.rpc("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta(client)}));
    let text = response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}"));
    (text.chars().count(), serde_json::from_str(text).unwrap())
}

fn assert_comes_in_pieces(server: &Server, client: &str, arguments: Value, limit: usize) {
    let (size, result) = call(server, client, "crawl_url", arguments);
    assert!(size <= limit && result["markdown"].is_null(), "{client}: {size}");
    let (mut text, mut offset) = (result["excerpt"].as_str().unwrap().to_owned(), result["next_offset"].clone());
    while !offset.is_null() {
        let (size, piece) =
            call(server, client, "read_crawl_result", json!({"job_id": result["job_id"], "offset": offset}));
        assert!(size <= limit && (size > limit / 2 || piece["has_more"] == false), "{client}: {size}");
        text.push_str(piece["markdown"].as_str().unwrap());
        offset = piece["next_offset"].clone();
    }
    assert_eq!(result["content_length"], text.len());
}

#[test]
fn setting_bounds_a_page_whatever_the_call_asks_for() {
    let site = Site::start();
    site.serve("/", listing());
    for limit in [3000, 20_000] {
        let server = product().with("MAX_ANSWER_CHARS", limit).serve();
        for max_chars in [Value::Null, json!(45_000), json!(90_000)] {
            let arguments = json!({"url": site.url("/"), "max_chars": max_chars, "unknown": 1});
            assert_comes_in_pieces(&server, "tests", arguments, limit);
        }
        let (size, found) = call(&server, "tests", "crawl_url", json!({"url": site.url("/"), "query": "1649 a b c"}));
        assert!(size <= limit && found["excerpt"] != "", "{found}");
    }
}

#[test]
fn long_outline_leaves_room_for_the_text() {
    let (site, server) = (Site::start(), product().with("MAX_ANSWER_CHARS", 4000).serve());
    site.serve(
        "/",
        article(
            &(0..80)
                .map(|n| format!("<h2>The rules of row {n}</h2>{}", hermes_test_support::pages::prose(1)))
                .collect::<String>(),
        ),
    );
    let (size, result) = call(&server, "tests", "crawl_url", json!({"url": site.url("/")}));
    assert!(
        size <= 4000 && result["excerpt"].as_str().unwrap().len() > 1000 && result["truncated"] == true,
        "{result}"
    );
}

#[test]
fn batch_fits_and_keeps_every_result() {
    let (site, server) = (Site::start(), product().with("MAX_ANSWER_CHARS", 20_000).serve());
    site.serve("*", listing());
    let urls: Vec<_> = (0..8).map(|n| site.url(&format!("/{n}"))).collect();
    let (size, batch) = call(&server, "tests", "crawl_urls", json!({"urls": urls}));
    assert!(size <= 20_000 && batch["results"][7]["excerpt"] != "", "{size}");
    for (at, url) in urls.iter().enumerate() {
        let result = &batch["results"][at];
        assert_eq!(result["source_url"], *url);
        assert_eq!(result["next_offset"], result["excerpt"].as_str().unwrap().chars().count());
    }
}

#[test]
fn limit_depends_on_the_client_and_only_an_unknown_one_can_ask_for_more() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/listing", listing()).serve("/", links(900));
    for (client, limit) in [("gemini-cli-mcp-client", 40_000), ("claude-code", 50_000), ("a-script", 50_000)] {
        assert_comes_in_pieces(&server, client, json!({"url": site.url("/listing")}), limit);
        let (page_size, _) =
            call(&server, client, "crawl_url", json!({"url": site.url("/listing"), "max_chars": 90_000}));
        let (map_size, map) = call(&server, client, "map_site", json!({"url": site.url("/"), "limit": 1000}));
        let is_known = client != "a-script";
        assert_eq!([page_size <= limit, map_size <= limit], [is_known; 2], "{client}");
        assert!(!is_known || (map["truncated"] == true && map_size > limit - 200), "{client}: {map_size}");
    }
}

#[test]
fn tools_with_long_answers_declare_their_limit() {
    let declared = |server: Server, client: &str| {
        let tools = server.rpc("tools/list", json!({"_meta": meta(client)}))["result"]["tools"].take();
        tools[0]["_meta"]["anthropic/maxResultSizeChars"].clone()
    };
    assert_eq!(declared(product().serve(), "claude-code"), 50_000);
    assert_eq!(declared(product().with("MAX_ANSWER_CHARS", 120_000).serve(), "claude-code"), 120_000);
    assert_eq!(declared(product().with("MAX_ANSWER_CHARS", 9_000_000).serve(), "claude-code"), 500_000);
}
