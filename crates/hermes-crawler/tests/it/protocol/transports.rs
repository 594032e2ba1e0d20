//! Tests that a client that misbehaves on stdio or HTTP does not block the server or other clients.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use hermes_test_support::pages::article;
use hermes_test_support::{Reply, Site, Transport, eventually};
use serde_json::{Value, json};

use crate::product;

fn crawl_request(id: impl Into<Value>, url: &str) -> Value {
    let params = json!({"name": "crawl_url", "arguments": {"url": url, "mode": "http"}});
    json!({"jsonrpc": "2.0", "id": id.into(), "method": "tools/call", "params": params})
}

#[test]
fn line_that_is_not_json_gets_a_parse_error() {
    let server = product().serve_over(Transport::Stdio);
    for line in ["hello", "", r#"{"jsonrpc": "2.0", "id": "#, "  \r"] {
        server.write_line(line);
    }
    assert!(server.rpc("tools/list", json!({}))["result"].is_object());
    let codes = || server.notifications().iter().map(|reply| reply["error"]["code"].clone()).collect::<Vec<_>>();
    assert!(eventually(|| codes() == [-32700, -32700]), "{:?}", codes());

    let before_the_handshake = product().run_with_input(&["serve"], b"\xff\xfe\n");
    assert!(before_the_handshake.stdout.contains("-32700"), "{before_the_handshake:?}");
}

#[test]
fn stdio_server_keeps_answering_when_nobody_reads_its_log() {
    let product = product();
    let mut command = product.command();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let client = json!({"name": "tests", "version": "1"});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let opening = [
        json!({"jsonrpc": "2.0", "id": "first", "method": "initialize", "params": params}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ];
    // Each call logs about 200 bytes, and a pipe holds 64 KiB.
    let conversation = thread::spawn(move || {
        let mut responses = BufReader::new(stdout).lines().map_while(Result::ok);
        let requests = opening.into_iter().chain((0..800).map(|id| crawl_request(id, "not a url")));
        let answered = |request: &Value| {
            writeln!(stdin, "{request}").is_ok() && request.get("id").is_some() && responses.next().is_some()
        };
        requests.filter(answered).count()
    });
    let has_exited = eventually(|| child.try_wait().unwrap().is_some());
    child.kill().unwrap();
    assert_eq!((has_exited, child.wait().unwrap().code(), conversation.join().unwrap()), (true, Some(0), 801));
}

#[cfg(target_os = "linux")]
#[test]
fn idle_and_slow_connections_do_not_lock_out_new_callers_or_end_running_calls() {
    let (site, folder) = (Site::start(), tempfile::tempdir().unwrap());
    site.serve("/", article("")).serve("/slow", Reply::html(article("")).after(Duration::from_secs(4)));
    let launcher = folder.path().join("limited");
    let script = format!("#!/bin/sh\nulimit -n 128 && exec '{}'\n", env!("CARGO_BIN_EXE_hermes-crawler"));
    // A child process writes the script, so that no other test's fork holds it open when it runs.
    let mut write = std::process::Command::new("sh");
    write.args(["-c", r#"printf %s "$0" >"$1" && chmod +x "$1""#, &script]).arg(&launcher);
    assert!(write.status().unwrap().success());
    let server = hermes_test_support::Product::new(launcher).serve();

    thread::scope(|scope| {
        let running = scope.spawn(|| server.crawl(&site.url_on("slow.test", "/slow")));
        assert!(eventually(|| site.hits("/slow") == 1));
        let openings =
            ["", "POST /mcp HTTP/1.1\r\n", "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"];
        let connect = |opening: &str| {
            let mut stream = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
            stream.write_all(opening.as_bytes()).map(|()| stream).unwrap()
        };
        let mut crowd: Vec<_> = openings.into_iter().cycle().take(200).map(connect).collect();
        let result = server.crawl(&site.url("/"));
        assert_eq!((&result["status"], &result["warnings"]), (&json!("SUCCESS"), &json!([])));
        assert_eq!(running.join().unwrap()["status"], "SUCCESS");

        // The newest idle connection is still open, so the caller did not get in by waiting for a timeout.
        let newest = &mut crowd[198];
        newest.write_all(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
        assert!(std::io::read_to_string(newest).unwrap().contains(" 200 "));
    });
}

#[test]
fn body_that_trickles_is_rejected() {
    let server = product().serve();
    let mut stream = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    stream.write_all(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000\r\n\r\n").unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(3))).unwrap();
    let mut status = [0; 12];
    assert!(eventually(|| stream.write_all(b" ").is_ok() && stream.read_exact(&mut status).is_ok()));
    assert_eq!(&status, b"HTTP/1.1 408");
}

#[test]
fn cancellation_over_http_ends_only_the_senders_call() {
    let (site, product) = (Site::start(), product().with("MCP_AUTH_TOKENS", "ann:first-token,bob:other-token"));
    let server = product.with("HTTP_TIMEOUT_SECONDS", 80).serve();
    site.serve("/stuck", Reply::html(article("")).after(Duration::from_secs(70)));
    site.serve("/slow", Reply::html(article("")).after(Duration::from_secs(3))).serve("/", article(""));
    let post = |token: &str, message: Value| server.post(&message, &[("Authorization", token)]).unwrap().text();
    let (ann, bob) = ("Bearer first-token", "Bearer other-token");
    thread::scope(|scope| {
        let cancelled = scope.spawn(|| post(ann, crawl_request(7, &site.url("/stuck"))));
        let kept = scope.spawn(|| post(bob, crawl_request(7, &site.url_on("slow.test", "/slow"))));
        assert!(eventually(|| site.requests().len() == 2));
        post(ann, json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}));
        assert!(cancelled.join().unwrap().contains("cancelled"));
        assert!(post(ann, crawl_request(8, &site.url("/"))).contains("Entry 8"), "the host's slot was not released");
        assert!(kept.join().unwrap().contains("Entry 8"));
    });
}
