//! Tests of cooldowns, during which no request is sent to a host.

use std::thread;

use hermes_test_support::{Reply, at_once, eventually, outcome, pages};
use serde_json::json;

use super::{Latch, Service, article, await_readiness, fetch};

const COOLDOWN: (&str, &str) = ("COOLDOWN", "CHALLENGE_COOLDOWN");
const BLOCKED: (&str, &str) = ("BLOCKED", "UPSTREAM_BLOCKED");
const SUCCESS: (&str, &str) = ("SUCCESS", "");

alone_and_as_replicas!(
    challenge_puts_its_host_in_cooldown_until_cleared,
    queued_calls_obey_a_new_cooldown,
    third_refused_page_puts_the_host_in_cooldown,
);

fn challenge_puts_its_host_in_cooldown_until_cleared(service: Service) {
    let (site, [one, other]) = (&service.site, service.start());
    site.serve("*", article()).serve("/guarded", pages::captcha()).serve("/away", Reply::redirect(&site.url("/hop")));
    fetch(&one, &site.url("/cached"));
    assert_eq!(fetch(&one, &site.url("/guarded"))["status"], "CAPTCHA_REQUIRED");

    let refused = other.crawl_with(&site.url("/new"), json!({"force_refresh": true, "mode": "stealth"}));
    assert_eq!(outcome(&refused), COOLDOWN);
    assert!(refused["retriable"] == true && (500..=600).contains(&refused["retry_after_seconds"].as_u64().unwrap()));
    assert_eq!(outcome(&fetch(&other, &site.url_on("elsewhere.test", "/away"))), COOLDOWN);
    assert_eq!((site.hits("/new"), site.hits("/hop")), (0, 0));
    assert_eq!(fetch(&other, &site.url("/cached"))["cached"], true);
    assert_eq!(outcome(&fetch(&other, &site.url_on("elsewhere.test", "/"))), SUCCESS);

    assert!(service.product.run(&["cooldowns", "list"]).stdout.contains("www.orchard.test"));
    assert_eq!(service.product.run(&["cooldowns", "clear", "www.orchard.test"]).code, 0);
    assert_eq!(outcome(&fetch(&one, &site.url("/new"))), SUCCESS);
}

fn queued_calls_obey_a_new_cooldown(service: Service) {
    let (latch, servers) = (Latch::on(&service.site, "*", pages::captcha()), service.start());
    thread::scope(|scope| {
        let calls = scope.spawn(|| at_once(4, |n| fetch(&servers[n % 2], &service.site.url(&format!("/{n}")))));
        assert!(eventually(|| servers.iter().all(|server| super::metric(server, "queue") > 0.0)));
        latch.open();
        assert_eq!(calls.join().unwrap().iter().filter(|result| outcome(result) == COOLDOWN).count(), 3);
    });
    assert_eq!(service.site.requests().len(), 1);
}

fn third_refused_page_puts_the_host_in_cooldown(service: Service) {
    let (site, [one, other]) = (&service.site, service.start());
    site.serve("*", article()).serve("/private", Reply::html("<h1>Forbidden</h1>").status(403));
    for n in 1..=3 {
        assert_eq!(outcome(&fetch(&one, &site.url(&format!("/open/{n}")))), SUCCESS);
        let url = site.url(&format!("/private?n={n}"));
        assert_eq!((outcome(&fetch(&one, &url)), outcome(&fetch(&other, &url))), (BLOCKED, COOLDOWN));
    }
    assert_eq!(outcome(&fetch(&other, &site.url("/open/4"))), COOLDOWN);
}

#[test]
fn retry_after_sets_the_cooldown_length() {
    let service = Service::alone();
    let server = service.product.serve();
    let in_ten_minutes = (chrono::Utc::now() + chrono::TimeDelta::minutes(10)).format("%a, %d %b %Y %H:%M:%S GMT");
    let cases =
        [("40", 40..=40), ("999999", 3600..=3600), (&in_ten_minutes.to_string(), 500..=600), ("soon", 120..=120)];
    for (n, (header, expected)) in cases.into_iter().enumerate() {
        service.site.serve("*", Reply::html("Slow down").status(429).header("Retry-After", header));
        let url = |path| service.site.url_on(&format!("host{n}.test"), path);
        let result = fetch(&server, &url("/one"));
        assert_eq!(outcome(&result), BLOCKED);
        assert!(expected.contains(&result["retry_after_seconds"].as_u64().unwrap()), "{header}: {result}");
        assert_eq!(outcome(&fetch(&server, &url("/two"))), COOLDOWN);
    }
}

#[test]
fn cooldown_survives_a_restart_and_expires() {
    let service = Service::alone();
    let site = &service.site;
    site.serve("*", article()).serve("/guarded", pages::captcha());
    let first = service.product.serve();
    fetch(&first, &site.url("/guarded"));
    first.kill();
    let second = service.product.with("CHALLENGE_COOLDOWN_SECONDS", 1).serve();
    assert_eq!(outcome(&fetch(&second, &site.url("/"))), COOLDOWN);
    assert_eq!(fetch(&second, &site.url_on("brief.test", "/guarded"))["retry_after_seconds"], 1);
    assert!(eventually(|| outcome(&fetch(&second, &site.url_on("brief.test", "/"))) == SUCCESS));
}

#[test]
fn http_tier_cooldown_allows_the_browser_whose_success_clears_it() {
    let service = Service::alone();
    let (server, url) = (service.product.serve(), service.site.url("/"));
    service
        .site
        .route("/", |request| if request.earlier == 0 { Reply::html("Forbidden").status(403) } else { article() });
    assert_eq!((outcome(&fetch(&server, &url)), outcome(&fetch(&server, &url))), (BLOCKED, COOLDOWN));
    assert_eq!(server.crawl(&url)["fetch_mode"], "browser");
    assert!(!service.product.run(&["cooldowns", "list"]).stdout.contains("orchard"));
}

#[test]
fn cooldowns_apply_during_a_database_outage_and_are_shared_after_it() {
    let service = Service::replicas();
    let (site, [one, other]) = (&service.site, service.start());
    site.serve("*", article()).serve("/guarded", pages::captcha());
    fetch(&one, &site.url_on("before.test", "/guarded"));
    service.postgres().stop();
    fetch(&one, &site.url_on("during.test", "/guarded"));
    for host in ["before.test", "during.test"] {
        assert_eq!(outcome(&fetch(&one, &site.url_on(host, "/"))), COOLDOWN, "{host}");
    }
    service.postgres().resume();
    [&one, &other].into_iter().for_each(|server| await_readiness(server));
    assert_eq!(outcome(&fetch(&one, &site.url("/"))), SUCCESS);
    assert_eq!(outcome(&fetch(&other, &site.url_on("during.test", "/"))), COOLDOWN);
    service.product.run(&["cooldowns", "clear", "during.test"]);
    assert_eq!(outcome(&fetch(&one, &site.url_on("during.test", "/"))), SUCCESS);
}
