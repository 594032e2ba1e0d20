use std::time::Duration;

use hermes_test_support::pages::article;
use hermes_test_support::{Canary, Reply, Server, Site, outcome};
use serde_json::json;

use super::text;
use crate::product;

const FORBIDDEN: (&str, &str) = ("BLOCKED", "ROBOTS_DISALLOWED");

fn obedient() -> Server {
    product().with("RESPECT_ROBOTS", true).serve()
}

fn site_with(robots: Reply) -> Site {
    let site = Site::start();
    site.serve("*", article("")).serve("/robots.txt", robots);
    site
}

fn no_staff() -> Reply {
    Reply::typed("text/plain", "User-agent: *\nDisallow: /staff\n")
}

#[test]
fn robots_txt_is_not_fetched_by_default() {
    let site = site_with(no_staff());
    assert_eq!(
        (text(&product().serve().crawl(&site.url("/staff")), "status"), site.hits("/robots.txt")),
        ("SUCCESS", 0)
    );
}

#[test]
fn robots_txt_is_fetched_once_and_applies_to_redirects_at_every_tier() {
    let (site, server) = (site_with(no_staff()), obedient());
    site.serve("/door", Reply::redirect("/staff/rota"));
    assert_eq!(text(&server.crawl(&site.url("/news")), "status"), "SUCCESS");
    for mode in ["auto", "browser"] {
        for path in ["/staff/rota", "/door"] {
            assert_eq!(
                outcome(&server.crawl_with(&site.url(path), json!({"mode": mode}))),
                FORBIDDEN,
                "{path} at {mode}"
            );
        }
    }
    assert_eq!((site.hits("/staff/rota"), site.hits("/robots.txt")), (0, 1));
}

#[test]
fn missing_file_allows_everything() {
    let server = obedient();
    for reply in [no_staff().status(404), no_staff().status(403), Reply::redirect("/robots.txt")] {
        assert_eq!(text(&server.crawl(&site_with(reply).url("/staff")), "status"), "SUCCESS");
    }
}

#[test]
fn unreachable_file_temporarily_forbids_everything() {
    let server = product().with("RESPECT_ROBOTS", true).with("HTTP_TIMEOUT_SECONDS", 2).serve();
    let canary = Canary::start();
    let silence = no_staff().after(Duration::from_secs(60));
    for reply in [no_staff().status(503), silence, Reply::hang_up(), Reply::redirect(&canary.url())] {
        let site = site_with(reply);
        let result = server.crawl(&site.url("/news"));
        assert_eq!((outcome(&result), site.hits("/news")), (FORBIDDEN, 0), "{result}");
        assert!(text(&result, "error_message").contains("robots.txt") && result["retry_after_seconds"] == 30);
    }
    assert_eq!(outcome(&server.crawl(&canary.url())), ("BLOCKED", "SSRF_BLOCKED"));
    assert!(!canary.was_contacted());
}

#[test]
fn file_is_followed_through_five_redirects_to_another_host() {
    let site = site_with(Reply::redirect("/1"));
    for hop in 1..=4 {
        site.serve(&format!("/{hop}"), Reply::redirect(&site.url_on("cdn.test", &format!("/{}", hop + 1))));
    }
    site.serve("/5", no_staff());
    assert_eq!(outcome(&obedient().crawl(&site.url("/staff"))), FORBIDDEN);
}

#[test]
fn only_the_first_500_kib_are_read() {
    let file =
        format!("User-agent: *\n{}Disallow: /staff\n{}Disallow: /\n", "#\n".repeat(250_000), "#\n".repeat(1 << 20));
    let (site, server) = (site_with(Reply::typed("text/plain", file)), obedient());
    assert_eq!(outcome(&server.crawl(&site.url("/staff"))), FORBIDDEN);
    assert_eq!(text(&server.crawl(&site.url("/news")), "status"), "SUCCESS");
}

#[test]
fn status_429_starts_a_cooldown() {
    for (reply, seconds) in [(no_staff().status(429).header("Retry-After", "900"), 900), (no_staff().status(429), 120)]
    {
        let (site, server) = (site_with(reply), obedient());
        let result = server.crawl(&site.url("/news"));
        assert_eq!(
            (outcome(&result), &result["retry_after_seconds"]),
            (("BLOCKED", "UPSTREAM_BLOCKED"), &json!(seconds))
        );
        assert_eq!((outcome(&server.crawl(&site.url("/other"))).0, site.requests().len()), ("COOLDOWN", 1));
    }
}

#[test]
fn one_callers_short_timeout_does_not_block_the_next_caller() {
    let (site, server) = (site_with(no_staff().after(Duration::from_secs(4))), obedient());
    let hurried = server.crawl_with(&site.url("/news"), json!({"timeout_seconds": 5}));
    assert_eq!((outcome(&hurried), site.hits("/news")), (("TIMEOUT", "FETCH_TIMEOUT"), 0));
    assert_eq!(text(&server.crawl(&site.url("/news")), "status"), "SUCCESS");
}
