//! Tests that a store failure neither loses an acknowledged result nor requires a restart.

use std::time::Duration;
use std::{fs, thread};

use hermes_test_support::{Postgres, Relay, S3, Server, at_once, eventually, outcome, pages};
use serde_json::json;

use super::{Latch, Service, article, await_readiness, fetch, read};

/// Checks the server's behaviour before, during and after the store failure that `begin` starts and `end` stops.
fn assert_recovers(service: &Service, server: &Server, begin: impl FnOnce(), end: impl FnOnce()) {
    let site = &service.site;
    site.serve("*", article().after(Duration::from_millis(50))).serve("/long", pages::article(&pages::prose(400)));
    await_readiness(server);
    let before = fetch(server, &site.url("/before"));

    begin();
    // A crawl makes several store calls. If each waited for a hanging store, the crawl would exceed this timeout.
    let options = json!({"mode": "http", "timeout_seconds": 20});
    for during in at_once(3, |n| server.crawl_with(&site.url(&format!("/during/{n}")), options.clone())) {
        assert!(during["markdown"].is_string() && during["warnings"] != json!([]), "{during}");
    }
    assert_eq!(site.peak(), 1, "the host's concurrency limit was exceeded");
    let long = fetch(server, &site.url("/long"));
    assert_eq!((outcome(&long), &long["retriable"]), (("FAILED", "STORE_UNAVAILABLE"), &json!(true)));
    assert_eq!((server.get("/healthz").status, server.get("/readyz").status), (200, 503));

    end();
    await_readiness(server);
    let after = fetch(server, &site.url("/after"));
    for result in [before, after] {
        assert!(result["markdown"].is_string() && read(server, &result)["markdown"] == result["markdown"], "{result}");
    }
    assert!(!server.log().contains(Postgres::PASSWORD) && !server.log().contains(S3::SECRET));
}

#[test]
fn recovers_from_a_database_crash() {
    let service = Service::replicas();
    assert_recovers(&service, &service.product.serve(), || service.postgres().crash(), || service.postgres().resume());
}

#[test]
fn a_visitors_page_is_partial_while_the_rule_with_its_session_cannot_be_read() {
    let service = Service::replicas();
    let (site, server) = (&service.site, service.product.serve());
    site.serve("*", article());
    await_readiness(&server);
    let run = service.product.run(&["rules", "add", "shop.test", "--session-id", "ended"]);
    assert_eq!(run.code, 0, "{run:?}");
    fetch(&server, &site.url_on("www.shop.test", "/before"));

    service.postgres().crash();
    let during = fetch(&server, &site.url_on("www.shop.test", "/during"));
    assert!(during["status"] == "PARTIAL" && during["warnings"].to_string().contains("visitor"), "{during}");
    assert_eq!(fetch(&server, &site.url_on("other.test", "/during"))["status"], "SUCCESS");
    service.postgres().resume();
}

#[test]
fn recovers_from_a_hanging_database() {
    let service = Service::replicas();
    let relay = Relay::to(service.postgres().port());
    let server = service.product.with("DATABASE_URL", Postgres::url_at(relay.port())).serve();
    assert_recovers(&service, &server, || relay.hang(), || relay.resume());
}

#[test]
fn recovers_from_a_database_that_is_down_at_startup() {
    let service = Service::replicas();
    service.postgres().stop();
    let server = service.product.serve();
    assert_eq!((server.get("/healthz").status, server.get("/readyz").status), (200, 503));
    service.postgres().resume();
    await_readiness(&server);
}

#[test]
fn recovers_from_a_hanging_bucket() {
    let s3 = S3::start();
    let relay = Relay::to(s3.port());
    let service = Service::alone().with("RESULT_STORE_URL", S3::url_at(relay.port()));
    assert_recovers(&service, &service.product.serve(), || relay.hang(), || relay.resume());
}

/// A file size limit of zero makes every write fail as on a full disk, and needs no privileges.
#[cfg(target_os = "linux")]
#[test]
fn recovers_from_a_full_disk() {
    let service = Service::alone();
    let server = service.product.serve();
    let limit = |bytes: &str| {
        let set = std::process::Command::new("prlimit")
            .arg(format!("--pid={}", server.pid()))
            .arg(format!("--fsize={bytes}:"))
            .status();
        assert!(set.expect("the tests need prlimit").success());
    };
    let fill = || {
        limit("0");
        assert_eq!(fetch(&server, &service.site.url("/before"))["cached"], true);
    };
    assert_recovers(&service, &server, fill, || limit("unlimited"));
}

#[test]
fn recovers_from_a_missing_result_folder() {
    let service = Service::alone();
    let [results, away] = ["data/results", "away"].map(|name| service.product.folder().join(name));
    let take = || fs::rename(&results, &away).and_then(|()| fs::write(&results, "")).unwrap();
    let restore = || fs::remove_file(&results).and_then(|()| fs::rename(&away, &results)).unwrap();
    assert_recovers(&service, &service.product.serve(), take, restore);
}

#[test]
fn missing_or_damaged_result_file_is_fetched_again() {
    let service = Service::alone();
    service.site.serve("/", article());
    let server = service.product.serve();
    let damages: [fn(&std::path::Path) -> std::io::Result<()>; 3] = [
        |file| fs::remove_file(file),
        |file| fs::write(file, "---"),
        |file| fs::write(file, vec![0; fs::read(file)?.len()]),
    ];
    for damage in damages {
        let result = fetch(&server, &service.site.url("/"));
        let job_id = result["job_id"].as_str().unwrap();
        damage(&service.product.folder().join("data/results").join(job_id).join("content.md")).unwrap();
        assert_eq!(outcome(&read(&server, &result)), ("FAILED", "JOB_NOT_FOUND"));
        let again = fetch(&server, &service.site.url("/"));
        assert!(again["cached"] == false && read(&server, &again)["markdown"] == again["markdown"], "{again}");
    }
}

#[test]
fn leases_of_a_killed_replica_expire() {
    let service = Service::replicas();
    let (_latch, [killed, survivor]) = (Latch::on(&service.site, "/", article()), service.start());
    let url = service.site.url("/");
    thread::scope(|scope| {
        scope.spawn(|| {
            killed.try_rpc("tools/call", json!({"name": "crawl_url", "arguments": {"url": url, "mode": "http"}}))
        });
        assert!(eventually(|| service.site.hits("/") == 1));
        killed.kill();
    });
    let left = "SELECT max(expires_millis) - hermes_crawler.now_millis() FROM hermes_crawler.leases";
    assert!(service.postgres().sql(left).parse::<i64>().unwrap() < 15_000);
    service.site.serve("/", article());
    assert_eq!(outcome(&fetch(&survivor, &url)), ("SUCCESS", ""));
}

#[test]
fn sigterm_lets_running_and_queued_calls_finish() {
    let service = Service::replicas();
    let (latch, [stopping, other]) = (Latch::on(&service.site, "*", article()), service.start());
    thread::scope(|scope| {
        let calls = scope.spawn(|| at_once(2, |n| fetch(&stopping, &service.site.url(&format!("/{n}")))));
        assert!(eventually(|| service.site.requests().len() == 1 && super::metric(&stopping, "queue") == 1.0));
        stopping.terminate();
        assert!(eventually(|| std::net::TcpStream::connect(("127.0.0.1", stopping.port())).is_err()));
        latch.open();
        for result in calls.join().unwrap() {
            assert!(
                result["markdown"].is_string() && read(&other, &result)["markdown"] == result["markdown"],
                "{result}"
            );
        }
    });
    assert!(eventually(|| stopping.exit_code() == Some(0)));
    assert_eq!(service.postgres().sql("SELECT count(*) FROM hermes_crawler.leases WHERE name <> 'housekeeping'"), "0");
}
