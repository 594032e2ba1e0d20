//! Tests of merged duplicate requests, concurrency limits and cancellation.

use std::io::Write;
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use hermes_test_support::{Reply, Server, Transport, at_once, eventually, outcome};
use serde_json::{Value, json};

use super::{Latch, Service, article, fetch, metric, read};

alone_and_as_replicas!(
    identical_calls_share_one_fetch,
    identical_calls_share_a_failure,
    requests_to_a_host_stay_within_its_concurrency_limit,
    queued_calls_for_a_host_run_in_order,
    duplicate_request_succeeds_when_the_first_caller_disconnects,
    dropped_connection_frees_its_slots,
);

fn call(id: &str, url: &str) -> Value {
    let params = json!({"name": "crawl_url", "arguments": {"url": url, "mode": "http"}});
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
}

/// Starts a crawl. Dropping the returned stream disconnects its caller.
fn begin(server: &Server, url: &str) -> TcpStream {
    let (mut stream, body) = (TcpStream::connect(("127.0.0.1", server.port())).unwrap(), call("left", url).to_string());
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\
                Accept: application/json, text/event-stream";
    stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
    stream
}

fn queued(servers: &[std::sync::Arc<Server>; 2]) -> f64 {
    let distinct = if servers[0].pid() == servers[1].pid() { &servers[..1] } else { &servers[..] };
    distinct.iter().map(|server| metric(server, "queue")).sum()
}

fn identical_calls_share_one_fetch(service: Service) {
    let service = service.with("MAX_PER_DOMAIN", 4);
    service.site.serve("/", article().after(Duration::from_secs(1)));
    let servers = service.start();
    let results = at_once(16, |n| fetch(&servers[n % 2], &service.site.url(&format!("/?utm_source={n}"))));
    assert!(
        results.iter().all(|result| result["status"] == "SUCCESS" && result["fetched_at"] == results[0]["fetched_at"])
    );
    assert_eq!(service.site.hits("/"), 1);
    assert!(servers.iter().all(|server| read(server, &results[0])["markdown"] == results[0]["markdown"]));
}

fn identical_calls_share_a_failure(service: Service) {
    service.site.serve("/", Reply::html("Gone").status(410).after(Duration::from_secs(3)));
    let servers = service.start();
    for result in at_once(4, |n| fetch(&servers[n % 2], &service.site.url("/"))) {
        assert_eq!(outcome(&result), ("FAILED", "HTTP_ERROR"));
    }
    assert_eq!(service.site.hits("/"), 1);
}

fn requests_to_a_host_stay_within_its_concurrency_limit(service: Service) {
    let service = service.with("MAX_PER_DOMAIN", 2);
    let (latch, servers) = (Latch::on(&service.site, "*", article()), service.start());
    thread::scope(|scope| {
        let calls = scope.spawn(|| at_once(7, |n| fetch(&servers[n % 2], &service.site.url(&format!("/{n}")))));
        assert!(eventually(|| service.site.requests().len() == 2 && queued(&servers) == 5.0));
        latch.open();
        assert!(calls.join().unwrap().iter().all(|result| result["status"] == "SUCCESS"));
    });
}

fn queued_calls_for_a_host_run_in_order(service: Service) {
    let (latch, servers) = (Latch::on(&service.site, "*", article()), service.start());
    let (site, postgres) = (&service.site, &service.postgres);
    thread::scope(|scope| {
        for (n, server) in [&servers[0], &servers[1], &servers[0], &servers[0]].into_iter().enumerate() {
            scope.spawn(move || fetch(server, &site.url(&format!("/{n}"))));
            assert!(eventually(|| site.hits("/0") == 1 && queued(&servers) == n as f64));
        }
        let line = "SELECT count(*) FROM hermes_crawler.leases WHERE slot < 0";
        assert!(eventually(|| postgres.as_ref().is_none_or(|postgres| postgres.sql(line) == "1")));
        latch.open();
    });
    let order: Vec<String> = site.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(order, ["/0", "/1", "/2", "/3"]);
}

fn duplicate_request_succeeds_when_the_first_caller_disconnects(service: Service) {
    let (latch, [one, other]) = (Latch::on(&service.site, "/", article()), service.start());
    let first = begin(&one, &service.site.url("/"));
    assert!(eventually(|| service.site.hits("/") == 1));
    thread::scope(|scope| {
        let second = scope.spawn(|| fetch(&other, &service.site.url("/")));
        // We cannot observe when the duplicate request joins. If it is late, it fetches the page itself and must still succeed.
        thread::sleep(Duration::from_millis(500));
        drop(first);
        thread::sleep(Duration::from_millis(500));
        latch.open();
        assert_eq!(outcome(&second.join().unwrap()), ("SUCCESS", ""));
    });
}

fn dropped_connection_frees_its_slots(service: Service) {
    let service = service.with("MAX_CONCURRENCY", 1).with("HTTP_TIMEOUT_SECONDS", 80);
    let (_latch, servers) = (Latch::on(&service.site, "*", article()), service.start());
    service.site.serve("/next", article());
    let fetching = begin(&servers[0], &service.site.url("/stuck"));
    assert!(eventually(|| service.site.hits("/stuck") == 1));
    let waiting = begin(&servers[1], &service.site.url("/queued"));
    assert!(eventually(|| queued(&servers) == 1.0));
    drop(waiting);
    assert!(eventually(|| queued(&servers) == 0.0));
    drop(fetching);
    assert_eq!(outcome(&fetch(&servers[1], &service.site.url("/next"))), ("SUCCESS", ""));
    assert_eq!(service.site.hits("/queued"), 0);
}

#[test]
fn cancelled_call_frees_its_slot() {
    let service = Service::alone().with("HTTP_TIMEOUT_SECONDS", 80);
    let _latch = Latch::on(&service.site, "/stuck", article());
    service.site.serve("/next", article());
    let server = service.product.serve_over(Transport::Stdio);
    server.write_line(&call("stuck", &service.site.url("/stuck")).to_string());
    assert!(eventually(|| service.site.hits("/stuck") == 1));
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "stuck"}});
    server.write_line(&cancel.to_string());
    assert_eq!(outcome(&fetch(&server, &service.site.url("/next"))), ("SUCCESS", ""));
}

#[test]
fn long_wait_for_a_global_slot_is_rate_limited() {
    let service = Service::alone().with("MAX_CONCURRENCY", 2).with("DOMAIN_WAIT_SECONDS", 2);
    let (site, server) = (&service.site, service.product.with("HTTP_TIMEOUT_SECONDS", 80).serve());
    let _latch = Latch::on(site, "*", article());
    let _held = ["a.test", "b.test"].map(|host| begin(&server, &site.url_on(host, "/held")));
    assert!(eventually(|| site.hits("/held") == 2));
    let refused = fetch(&server, &site.url("/third"));
    assert_eq!(outcome(&refused), ("FAILED", "RATE_LIMITED"));
    assert_eq!((&refused["retriable"], &refused["retry_after_seconds"]), (&json!(true), &json!(5)));
    assert_eq!(site.hits("/third"), 0);
}

#[test]
fn queue_for_one_host_holds_no_global_slot() {
    let service = Service::alone().with("MAX_CONCURRENCY", 2).with("HTTP_TIMEOUT_SECONDS", 80);
    let (site, server) = (&service.site, service.product.serve());
    let _latch = Latch::on(site, "*", article());
    site.serve("/quick", article());
    let _slow = [0, 1, 2, 3].map(|n| begin(&server, &site.url(&format!("/{n}"))));
    assert!(eventually(|| site.requests().len() == 1 && metric(&server, "queue") == 3.0));
    assert_eq!(outcome(&fetch(&server, &site.url_on("quick.test", "/quick"))), ("SUCCESS", ""));
    assert_eq!(site.requests().len(), 2);
}

#[test]
fn queue_is_bounded() {
    let service = Service::alone().with("DOMAIN_WAIT_SECONDS", 80).with("HTTP_TIMEOUT_SECONDS", 80);
    let (site, server) = (&service.site, service.product.serve());
    let _latch = Latch::on(site, "*", article());
    let _fetching = begin(&server, &site.url("/first"));
    assert!(eventually(|| site.hits("/first") == 1));
    // Batches need few connections. Adding them one at a time lets the store keep up.
    thread::scope(|scope| {
        for batch in 1..=50 {
            let urls: Vec<String> = (0..20).map(|n| site.url(&format!("/{batch}/{n}"))).collect();
            let params = json!({"name": "crawl_urls", "arguments": {"urls": urls, "timeout_seconds": 90}});
            scope.spawn(|| server.try_rpc("tools/call", params));
            assert!(eventually(|| metric(&server, "queue") == f64::from(batch * 20)));
        }
        let refused = fetch(&server, &site.url("/one-too-many"));
        server.kill();
        assert_eq!(outcome(&refused), ("FAILED", "RATE_LIMITED"));
    });
}
