//! Tests of the MCP protocol: the tool list, argument parsing, and the `Origin` and `Host` checks.

mod answer_size;
mod transports;

use hermes_test_support::pages::article;
use hermes_test_support::{Site, Transport, eventually, http_request, outcome};
use serde_json::{Value, json};

use crate::product;

fn list_tools() -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
}

#[test]
fn tool_list_is_small_and_has_flat_schemas() {
    let server = product().serve();
    let instructions = server.initialize()["instructions"].as_str().unwrap().to_owned();
    assert!((100..=2048).contains(&instructions.len()));

    let listing = server.rpc("tools/list", json!({}));
    assert!(listing.to_string().len() < 16 * 1024, "{} bytes", listing.to_string().len());
    for tool in listing["result"]["tools"].as_array().unwrap() {
        assert!(tool["description"].as_str().unwrap().len() > 80 && tool.get("outputSchema").is_none(), "{tool}");
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
            assert!(tool["annotations"][hint].is_boolean(), "{tool}");
        }
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            assert!(schema["type"].is_string() && schema["description"].is_string(), "{name}");
            let plain = |key: &String| ["type", "description", "enum", "items"].contains(&key.as_str());
            assert!(schema.as_object().unwrap().keys().all(plain), "{name}");
        }
    }
}

#[test]
fn structured_content_is_added_on_request() {
    let (site, server) = (Site::start(), product().with("MCP_STRUCTURED_CONTENT", true).serve());
    site.serve("/", article(""));
    let result = server.call_raw("crawl_url", json!({"url": site.url("/")}));
    let in_text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(result["structuredContent"], in_text);
    assert_eq!(server.rpc("tools/list", json!({}))["result"]["tools"][0]["outputSchema"]["type"], "object");
}

#[test]
fn client_of_the_newest_revision_needs_no_handshake() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article(""));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": "crawl_url", "arguments": {"url": site.url("/")}, "_meta": meta});
    let headers = [("MCP-Protocol-Version", "2026-07-28"), ("Mcp-Method", "tools/call"), ("Mcp-Name", "crawl_url")];
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let answer = server.post(&call, &headers).unwrap();
    assert!(answer.text().contains("Entry 8 of the log") && answer.text().contains("resultType"), "{}", answer.text());
    assert_eq!(answer.header("mcp-session-id"), None);
}

#[test]
fn arguments_are_read_as_models_send_them() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article(""));
    let loose = json!({
        "mode": "HTTP", "timeout_seconds": "30", "force_refresh": "True", "max_chars": 90000.0,
        "session_id": null, "selector": "", "colour": "red",
    });
    let result = server.crawl_with(&format!("  {}\n", site.url("/")), loose);
    assert_eq!((outcome(&result).0, &result["source_url"]), ("SUCCESS", &json!(site.url("/"))));
    assert_eq!(result["warnings"], json!(["The unknown argument `colour` was ignored."]));
    assert_eq!(server.crawl(&site.url("/"))["warnings"], json!([]), "one call's warning reached the cache");
}

#[test]
fn invalid_argument_error_names_the_argument_and_its_type() {
    let (site, server) = (Site::start(), product().serve());
    for (name, value, takes) in [
        ("mode", json!("turbo"), "auto, http, browser, stealth"),
        ("timeout_seconds", json!(4), "5 to 90"),
        ("timeout_seconds", json!(91), "5 to 90"),
        ("timeout_seconds", json!("NaN"), "5 to 90"),
        ("max_chars", json!(-1), "1 or more"),
        ("include_links", json!("perhaps"), "true or false"),
        ("selector", json!("p["), "CSS selector"),
        ("query", json!("x".repeat(9000)), "8 KiB"),
        ("url", json!({"href": "a"}), "a string"),
        ("url", Value::Null, "required"),
    ] {
        let mut arguments = json!({"url": site.url("/")});
        arguments[name] = value;
        let result = server.call_raw("crawl_url", arguments);
        let message = result["content"][0]["text"].as_str().unwrap();
        assert!(result["isError"] == true && message.contains(name) && message.contains(takes), "{result}");
    }
    assert!(site.requests().is_empty());
    assert_eq!(server.rpc("tools/call", json!({"name": "absent"}))["error"]["code"], -32602);
}

#[test]
fn stdio_writes_only_protocol_messages_and_exits_when_its_input_closes() {
    let (site, server) = (Site::start(), product().with("LOG_LEVEL", "trace").serve_over(Transport::Stdio));
    site.serve("/", article(""));
    server.write_line(r#"{"jsonrpc": "2.0", "id": "#);
    server.markdown(&site.url("/"), json!({}));
    server.close_stdin();
    assert!(eventually(|| server.exit_code().is_some()));
    assert_eq!((server.exit_code(), server.noise()), (Some(0), Vec::new()));
    assert_eq!(product().run(&["serve"]).code, 0, "input that ends before any message is not an error");
}

#[test]
fn unlisted_origin_or_host_is_refused() {
    let listed = product().with("MCP_ALLOWED_ORIGINS", "https://app.example").with("MCP_ALLOWED_HOSTS", "mcp.example");
    let server = listed.serve();
    let status = |headers: &[(&str, &str)]| server.post(&list_tools(), headers).unwrap().status;
    for origin in ["http://localhost:3000", "http://[::1]", "https://app.example"] {
        assert_eq!(status(&[("Origin", origin)]), 200, "{origin}");
    }
    for origin in ["null", "http://localhost.outside.test", "http://app.example", "https://app.example:8443"] {
        assert_eq!(status(&[("Origin", origin)]), 403, "{origin}");
    }
    assert_eq!((status(&[("Host", "MCP.example:8000")]), status(&[("Host", "outside.test")])), (200, 403));
    assert_eq!(status(&[("Host", "mcp.example"), ("Origin", "http://mcp.example")]), 403);
    assert_eq!(http_request(server.port(), "/metrics", &[("Host", "outside.test")], None).unwrap().status, 403);

    let answer = server.post(&list_tools(), &[("Origin", "https://app.example")]).unwrap();
    assert_eq!(answer.header("access-control-allow-origin"), Some("https://app.example"));
}

#[test]
fn public_listener_accepts_any_host_but_no_unlisted_origin() {
    let server = product().with("MCP_HOST", "0.0.0.0").serve();
    assert_eq!(server.post(&list_tools(), &[("Host", "crawler-mcp:8000")]).unwrap().status, 200);
    let same = [("Host", "outside.test"), ("Origin", "http://outside.test")];
    assert_eq!(server.post(&list_tools(), &same).unwrap().status, 403);
}

#[test]
fn unknown_route_names_the_mcp_path() {
    let server = product().serve();
    for answer in ["/", "/sse"].map(|path| server.get(path)) {
        assert!(answer.status == 404 && answer.text().contains("/mcp"), "{}", answer.text());
    }
}

#[test]
fn body_over_one_mebibyte_is_refused() {
    let server = product().serve();
    let padded = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"cursor": "x".repeat(1 << 20)}});
    assert_eq!(server.post(&padded, &[]).unwrap().status, 413);
    assert_eq!(server.get("/healthz").text(), r#"{"status":"ok"}"#);
}

#[test]
fn incomplete_request_does_not_delay_shutdown() {
    let server = product().serve();
    let mut idler = std::net::TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    std::io::Write::write_all(&mut idler, b"POST /mcp HTTP/1.1\r\nHost: localhost\r\n").unwrap();
    assert_eq!(server.get("/healthz").status, 200);
    server.terminate();
    assert!(eventually(|| server.exit_code() == Some(0)));
}
