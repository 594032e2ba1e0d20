//! When the crawler escalates, when it stops, and how domain rules change that.

use hermes_test_support::pages::{app_shell, article, captcha, document, prose};
use hermes_test_support::tls::{Certificate, Speaks, TlsSite};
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

#[test]
fn cookies_of_a_cleared_interstitial_are_kept_for_that_host_and_caller() {
    let site = Site::start();
    let server = product().with("MCP_AUTH_TOKENS", "ann:first-secret-token,bob:other-secret-token").serve();
    let challenge = interstitial("setTimeout(() => { document.cookie = 'cleared=1; path=/'; location.reload() }, 300)");
    site.route(
        "*",
        move |request| if request.header("cookie").is_some() { article("").into() } else { challenge.clone() },
    );
    let is_challenged = |token, url: String| {
        server.use_token(token);
        let before = site.requests().len();
        server.markdown(&url, json!({}));
        site.requests()[before..]
            .iter()
            .any(|request| url.ends_with(&request.path) && request.header("cookie").is_none())
    };
    assert!(is_challenged("first-secret-token", site.url("/first")));
    assert!(!is_challenged("first-secret-token", site.url("/second")));
    assert!(is_challenged("other-secret-token", site.url("/third")));
}

#[test]
fn missing_intermediate_certificate_and_malformed_http_escalate() {
    let site = TlsSite::start(Certificate::WithoutIntermediate, Speaks::Http1);
    let server = product().with("SSL_CERT_FILE", site.authority_file().display()).serve();
    site.serve("/", article(""));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let malformed = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        use std::io::{BufRead, BufReader, Write};
        for mut stream in listener.incoming().flatten().take(10) {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = write!(stream, "HTTP/1.1  200  OK\r\nContent-Type: text/html\r\n\r\n{}", article(""));
        }
    });
    for url in [site.url("/"), malformed] {
        let result = server.crawl(&url);
        assert_eq!((outcome(&result).0, &result["fetch_mode"]), ("SUCCESS", &json!("browser")), "{result}");
    }

    let self_signed = TlsSite::start(Certificate::SelfSigned, Speaks::Http1);
    let untrusted = server.crawl(&self_signed.url("/"));
    assert_eq!((outcome(&untrusted).1, tiers_tried(&untrusted)), ("NETWORK_ERROR", vec!["http"]));
}

#[test]
fn redirect_to_an_apps_scheme_names_it_on_every_tier() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", Reply::redirect("orchardapp://open"));
    for mode in ["http", "browser", "stealth"] {
        let result = server.crawl_with(&site.url("/"), json!({"mode": mode}));
        assert!(
            outcome(&result).1 == "INVALID_URL" && result["error_message"].to_string().contains("orchardapp"),
            "{result}"
        );
    }
}

#[test]
fn a_short_page_with_an_empty_toolbar_is_not_an_app_shell() {
    let (site, server) = (Site::start(), product().serve());
    let body = "<main><h1>Crate orchard</h1><docs-toolbar></docs-toolbar><p>Counts the trees of each row, and the \
        crates that they fill in a season.</p></main><script src=/main.js></script>";
    site.serve("/", document("orchard", "", body));
    assert_eq!(server.crawl(&site.url("/"))["fetch_mode"], "http");
}
