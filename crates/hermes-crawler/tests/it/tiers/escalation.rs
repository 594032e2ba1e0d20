//! When the crawler escalates, when it stops, and how domain rules change that.

use hermes_test_support::pages::{app_shell, article, captcha, document, prose};
use hermes_test_support::{Reply, Site, outcome, processes};
use serde_json::{Value, json};

use crate::product;

fn refusal(status: u16) -> Reply {
    Reply::html("<h1>Not for you</h1>").status(status)
}

fn interstitial(script: &str) -> Reply {
    let body = format!("<p id=challenge-running>Checking your browser.</p><script>{script}</script>");
    Reply::html(document("Just a moment...", "", &body)).status(403).header("cf-mitigated", "challenge")
}

fn tiers_tried(result: &Value) -> Vec<&str> {
    result["attempts"].as_array().into_iter().flatten().filter_map(|attempt| attempt["tier"].as_str()).collect()
}

#[test]
fn a_browser_starts_only_for_a_page_that_needs_one() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/plain", article("<script src=/counter.js></script>"))
        .serve("/app", app_shell("show('')"))
        .serve("/captcha", captcha());
    assert_eq!(server.crawl(&site.url("/plain"))["fetch_mode"], "http");
    assert_eq!(server.crawl(&site.url_on("guarded.test", "/captcha"))["status"], "CAPTCHA_REQUIRED");
    assert_ne!(server.crawl_with(&site.url_on("pinned.test", "/app"), json!({"mode": "http"}))["status"], "SUCCESS");
    assert!(processes::descendants(server.pid()).is_empty());

    assert_eq!(server.crawl(&site.url("/app"))["fetch_mode"], "browser");
    // A page that needs scripts is not a refusal, so the host's other pages still start at the HTTP tier.
    assert_eq!(server.crawl_with(&site.url("/plain"), json!({"force_refresh": true}))["fetch_mode"], "http");
}

#[test]
fn each_tier_is_tried_once_and_the_successful_one_is_remembered() {
    let (site, server) = (Site::start(), product().serve());
    site.route("/picky", |request| if request.earlier < 2 { refusal(403) } else { article("").into() })
        .serve("/next", article(""))
        .serve("/shut", refusal(503));
    assert_eq!((&server.crawl(&site.url("/picky"))["fetch_mode"], site.hits("/picky")), (&json!("stealth"), 3));
    assert_eq!((&server.crawl(&site.url("/next"))["fetch_mode"], site.hits("/next")), (&json!("stealth"), 1));

    let shut = server.crawl(&site.url_on("other.test", "/shut"));
    assert_eq!((outcome(&shut), site.hits("/shut")), (("BLOCKED", "UPSTREAM_BLOCKED"), 3));
    assert_eq!(tiers_tried(&shut), ["http", "browser", "stealth"]);
}

#[test]
fn an_interstitial_is_waited_out_unless_it_never_clears() {
    let (site, server) = (Site::start(), product().serve());
    let clears = interstitial("setTimeout(() => { document.cookie = 'cleared=1'; location.reload() }, 4000)");
    site.route(
        "/clears",
        move |request| if request.header("cookie").is_some() { article("").into() } else { clears.clone() },
    )
    .serve("/stays", interstitial("onclick = () => fetch('/clicked')"));
    let result = server.crawl(&site.url("/clears"));
    assert_eq!((outcome(&result).0, &result["fetch_mode"]), ("SUCCESS", &json!("stealth")), "{result}");
    assert!(result["markdown"].as_str().unwrap().contains("status_code: 200"));

    let swap = format!("document.title = 'Log'; document.body.innerHTML = '<main>{}</main>'", prose(8));
    site.serve("/in-place", interstitial(&format!("setTimeout(() => {{ {swap} }}, 2000)")));
    assert!(server.markdown(&site.url("/in-place"), json!({})).contains("Entry 8"));

    let stays = server.crawl_with(&site.url("/stays"), json!({"timeout_seconds": 15}));
    assert_eq!(
        (outcome(&stays), &stays["evidence"]["provider"]),
        (("CAPTCHA_REQUIRED", "CHALLENGE_NOT_SOLVED"), &json!("cloudflare"))
    );
    assert_eq!(site.hits("/clicked"), 0);
}

#[test]
fn challenge_or_login_wall_reached_by_script_stops_escalation() {
    let (site, server) =
        (Site::start(), product().with("HOST_OVERRIDES", "*.test=127.0.0.1,*.captcha-delivery.com=127.0.0.1").serve());
    // Spelt backwards, so that only running the script tells where it leads.
    let backwards = |url: &str| url.chars().rev().collect::<String>();
    let leaves_for = |url: &str| app_shell(&format!("location = [...'{}'].reverse().join('')", backwards(url)));
    site.serve("/to-captcha", leaves_for("/captcha"))
        .serve("/captcha", captcha())
        .serve("/to-vendor", leaves_for(&site.url_on("geo.captcha-delivery.com", "/vendor")))
        .serve("/to-login", leaves_for("/login"))
        .serve("/login", document("Sign in", "", "<form><input name=user><input type=password></form>"))
        .serve("/to-cooling", leaves_for(&site.url_on("a.test", "/cooling")))
        .serve("/round", app_shell("location.reload()"));
    for (host, path, code) in [
        ("a.test", "/to-captcha", "CHALLENGE_NOT_SOLVED"),
        ("b.test", "/to-vendor", "CHALLENGE_NOT_SOLVED"),
        ("c.test", "/to-login", "LOGIN_WALL"),
        ("d.test", "/to-cooling", "CHALLENGE_COOLDOWN"),
        ("e.test", "/round", "NETWORK_ERROR"),
    ] {
        let result = server.crawl(&site.url_on(host, path));
        assert_eq!((outcome(&result).1, tiers_tried(&result)), (code, vec!["http", "browser"]), "{result}");
    }
    assert_eq!((site.hits("/vendor"), site.hits("/cooling")), (0, 0));
}

#[test]
fn selector_that_matches_only_after_scripts_escalates() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article("<div id=slot></div><script>slot.innerHTML = '<p id=sum>731 bins</p>'</script>"));
    let result = server.crawl_with(&site.url("/"), json!({"selector": "#sum"}));
    assert!(result["fetch_mode"] == "browser" && result["markdown"].to_string().contains("731 bins"), "{result}");
    assert_eq!(outcome(&server.crawl_with(&site.url("/"), json!({"selector": "#none"}))).1, "SELECTOR_NOT_FOUND");
}

#[test]
fn most_specific_rule_applies_without_a_restart() {
    let (site, product) = (Site::start(), product());
    let server = product.serve();
    site.serve("*", article("<script></script>"))
        .route("/teapot", |request| if request.earlier == 0 { refusal(418) } else { article("").into() });
    let rules = |arguments: &[&str]| product.run(&[&["rules"], arguments].concat());
    let tier = |host, path| server.crawl(&site.url_on(host, path))["fetch_mode"].clone();

    assert_eq!(rules(&["add", "orchard.test"]).code, 0);
    assert_eq!(rules(&["add", "shop.orchard.test", "--mode", "http", "--escalate-status-codes", "418"]).code, 0);
    assert_eq!([tier("www.orchard.test", "/1"), tier("a.shop.orchard.test", "/1")], ["stealth", "http"]);
    assert_eq!([tier("notorchard.test", "/1"), tier("shop.orchard.test", "/teapot")], ["http", "browser"]);
    assert_eq!(server.crawl_with(&site.url("/2"), json!({"mode": "http"}))["fetch_mode"], "http");
    assert!(
        rules(&["list"]).stdout.contains("shop.orchard.test")
            && rules(&["get", "shop.orchard.test"]).stdout.contains("418")
    );

    assert_eq!(rules(&["remove", "orchard.test"]).code, 0);
    assert_eq!(tier("www.orchard.test", "/3"), "http");
    assert_eq!([rules(&["get", "orchard.test"]).code, rules(&["add", "orchard.test", "--mode", "fast"]).code], [1, 2]);
}
