//! Kills the server at random moments under load, and checks that no stored result is lost.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use hermes_test_support::{Reply, Server, at_once, eventually, pages};
use serde_json::{Value, json};

use super::{Service, read};

const KILLS: usize = 50;
const CALLERS: usize = 4;

/// Crawls new pages until the server dies, and returns the results that it reported as stored.
fn crawl_until_killed(service: &Service, server: &Server, pages: &AtomicUsize, answers: &AtomicUsize) -> Vec<Value> {
    let crawl = || {
        // Each page has its own host, because the slots of a killed process stay taken for some seconds.
        let n = pages.fetch_add(1, SeqCst);
        let arguments = json!({"url": service.site.url_on(&format!("host{n}.test"), &format!("/{n}")), "mode": "http"});
        let answer = server.try_rpc("tools/call", json!({"name": "crawl_url", "arguments": arguments})).ok()?;
        answers.fetch_add(1, SeqCst);
        let result: Value = serde_json::from_str(answer["result"]["content"][0]["text"].as_str().unwrap()).unwrap();
        assert!(result["status"] == "SUCCESS" && result["markdown"].is_string(), "{result}");
        Some(result)
    };
    std::iter::from_fn(crawl).take(500).filter(|result| result["warnings"] == json!([])).collect()
}

#[test]
fn every_acknowledged_result_reads_back_whole_after_fifty_kills() {
    let service = Service::alone();
    service.site.route("*", |request| {
        Reply::html(pages::article(&pages::prose(request.path[1..].parse::<usize>().unwrap() % 60)))
    });
    let (pages, mut acknowledged) = (AtomicUsize::new(0), Vec::new());
    let mut random = 0x5eed_u64;
    for round in 0..KILLS {
        let (server, answers) = (service.product.serve(), AtomicUsize::new(0));
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        thread::scope(|scope| {
            let load = scope.spawn(|| at_once(CALLERS, |_| crawl_until_killed(&service, &server, &pages, &answers)));
            // One kill in five comes while the server is still creating or recovering its database.
            let warm = round % 5 == 0 || eventually(|| answers.load(SeqCst) >= CALLERS);
            thread::sleep(Duration::from_micros((random >> 33) % 60_000));
            server.kill();
            assert!(warm, "{}", server.log());
            acknowledged.extend(load.join().unwrap().into_iter().flatten());
        });
    }
    assert!(acknowledged.len() >= 2 * KILLS);
    let server = service.product.serve();
    for result in &acknowledged {
        assert_eq!(read(&server, result)["markdown"], result["markdown"], "{}", result["job_id"]);
    }
}
