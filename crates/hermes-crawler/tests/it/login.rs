//! QR logins, against imitation shops.

mod built_in;
mod login_walls;
mod proof;
mod qr;
mod renewal;
mod sessions;
mod shop;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use hermes_test_support::pages::{article, document, titled_article};
use hermes_test_support::{Postgres, Reply, at_once, eventually, outcome};
use serde_json::{Value, json};

use self::qr::{scan_png, scan_result, scan_text, svg};
use self::shop::{COOKIE, PAYLOAD, Shop, ask, poll_until, polling, reaches, says, sessions};

const RENEWED: &str = "https://qr.shop.test/scan?code=second";
const KEY: &str = "a long secret string that both replicas have";

fn image_path(login: &Value) -> String {
    format!("/qr/{}", login["login_id"].as_str().unwrap())
}

/// Whether any file under `folder` holds `text`. A running browser's files come and go.
fn is_on_disk(folder: &Path, text: &str) -> bool {
    folder.read_dir().into_iter().flatten().flatten().any(|entry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => is_on_disk(&entry.path(), text),
        Ok(kind) if kind.is_file() => {
            String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap_or_default()).contains(text)
        }
        _ => false,
    })
}

#[test]
fn a_scanned_code_opens_the_page_behind_the_wall() {
    let shop = Shop::open();
    let product = shop.product.with("LOG_LEVEL", "trace").with("TMPDIR", shop.product.folder().display());
    let server = product.serve();
    let wall = server.crawl(&shop.orders);
    assert!(
        outcome(&wall) == ("LOGIN_REQUIRED", "LOGIN_WALL") && says(&wall, "error_message", "begin_login"),
        "{wall}"
    );

    let login = shop.begin(&server);
    assert_eq!((scan_result(&login).as_str(), &login["domain"]), (PAYLOAD, &json!("shop.test")));
    let image = server.get(&image_path(&login));
    assert_eq!((scan_png(&image.body).as_str(), image.header("cache-control")), (PAYLOAD, Some("no-store")));
    let text = ask(&server, "render_qr_terminal", &login);
    assert_eq!(scan_text(text["ascii_qr"].as_str().unwrap(), true), PAYLOAD);
    assert_eq!(scan_text(text["ascii_qr_dark"].as_str().unwrap(), false), PAYLOAD);

    shop.phone.renew(RENEWED);
    poll_until(&server, &login, |answer| scan_result(answer) == RENEWED);
    shop.phone.set("step", "scanned");
    reaches(&server, &login, "SCANNED");
    shop.phone.confirm();
    assert!(eventually(|| sessions(&server).len() == 1), "the login did not finish without a poll");

    let session_id = reaches(&server, &login, "SUCCESS")["session_id"].clone();
    assert_eq!(ask(&server, "cancel_login", &login)["session_id"], session_id);
    assert_eq!(server.get(&image_path(&login)).status, 404);
    assert_eq!(outcome(&ask(&server, "render_qr_terminal", &login)), ("FAILED", "QR_DECODE_FAILED"));

    let orders = product.serve().markdown(&shop.orders, json!({"session_id": session_id}));
    assert!(orders.contains("Level: gold") && orders.contains("stealth"), "{orders}");
    assert_ne!(server.crawl(&shop.orders)["status"], "SUCCESS");
    assert!(!is_on_disk(product.folder(), COOKIE.trim_start_matches("sid=")) && !server.log().contains("code=first"));
}

#[test]
fn a_login_takes_no_page_from_crawls_and_outlives_their_browser() {
    let shop = Shop::open();
    shop.site.serve("*", article(""));
    let server =
        shop.product.with("MAX_BROWSER_PAGES", 1).with("BROWSER_MAX_TASKS", 1).with("BROWSER_IDLE_SECONDS", 1).serve();
    let login = shop.begin(&server);
    for page in ["/one", "/two"] {
        server.markdown(&shop.site.url(page), json!({"mode": "stealth"}));
    }
    shop.phone.set("step", "scanned");
    reaches(&server, &login, "SCANNED");
}

#[test]
fn a_caller_has_one_login_for_a_site_and_only_they_can_end_it() {
    let shop = Shop::open();
    let server = shop
        .product
        .with("MCP_AUTH_TOKENS", "ann:token-of-ann-0123,bob:token-of-bob-0123")
        .with("MAX_ACTIVE_PROFILES", 1)
        .serve();
    server.use_token("token-of-ann-0123");
    let logins = at_once(3, |_| shop.begin(&server));
    assert!(logins.iter().all(|login| *login == logins[0]) && shop.site.hits("/passport") == 1);
    let repeat = server.call_raw("begin_login", json!({"url": shop.site.url_on("passport.shop.test", "/")}));
    assert_eq!(repeat["content"][1]["data"], logins[0]["qr_png_base64"]);

    server.use_token("token-of-bob-0123");
    for tool in ["poll_login", "cancel_login", "render_qr_terminal"] {
        assert_eq!(outcome(&ask(&server, tool, &logins[0])), ("FAILED", "LOGIN_NOT_FOUND"));
    }
    assert!(says(&server.call("begin_login", json!({"url": shop.orders})), "error_message", "MAX_ACTIVE_PROFILES"));

    server.use_token("token-of-ann-0123");
    assert_eq!(ask(&server, "cancel_login", &logins[0])["status"], "CANCELLED");
    assert!(shop.page_closes());
    let next = shop.begin(&server);
    shop.phone.set("step", "expired");
    reaches(&server, &next, "EXPIRED");
    assert_eq!(ask(&server, "poll_login", &logins[0])["status"], "CANCELLED");
}

#[test]
fn anonymous_callers_get_neither_a_session_list_nor_each_others_login() {
    let shop = Shop::open();
    let server = shop.product.with("MCP_HOST", "0.0.0.0").serve();
    assert!(!server.rpc("tools/list", json!({})).to_string().contains("list_sessions"));
    assert!(server.rpc("tools/call", json!({"name": "list_sessions"})).get("error").is_some());
    let [one, other] = [(); 2].map(|()| shop.begin(&server));
    assert_ne!(one["login_id"], other["login_id"]);
}

#[test]
fn a_login_that_cannot_begin_says_why() {
    let shop = Shop::open();
    shop.site.serve("/passport", Reply::html("").status(404));
    let no_browser = shop.product.with("BROWSER_PATH", "/nonexistent");
    for (product, url, words) in [
        (&shop.product, "unknown.test", "shop.test, jd.com"),
        (&shop.product, "shop.test", "SITES_FILE"),
        (&no_browser, "shop.test", "BROWSER_PATH"),
    ] {
        let failure = product.serve().call("begin_login", json!({"url": url}));
        assert!(
            outcome(&failure) == ("FAILED", "LOGIN_INIT_FAILED") && says(&failure, "error_message", words),
            "{failure}"
        );
    }
}

#[test]
fn a_slow_page_with_no_code_fails_the_login_and_frees_its_slot() {
    let shop = Shop::open();
    let with_code = document("Sign in", "", &format!(r#"<div id="qr" style="width:170px">{}</div>"#, svg(PAYLOAD)));
    // Neither the wait for the page nor the wait for its code runs out before the call's own time does.
    shop.site.serve("/passport", Reply::html(document("Sign in", "", "")).after(Duration::from_secs(22)));
    let server = shop.product.with("MAX_ACTIVE_PROFILES", 1).serve();
    let failure = server.call("begin_login", json!({"url": shop.orders}));
    assert!(failure["error_code"] == "LOGIN_INIT_FAILED" && says(&failure, "error_message", "in time"), "{failure}");
    shop.site.serve("/passport", with_code);
    shop.begin(&server);
}

#[test]
fn a_slider_that_appears_on_the_login_page_is_reported_even_in_a_frame() {
    let shop = Shop::open();
    let slider =
        format!("<p id=slider hidden>Slide</p>{}", polling("state => slider.hidden = state.step !== 'slider'"));
    shop.site.serve("/frame", document("", "", &slider));
    let frame = shop.site.url_on("widgets.test", "/frame");
    let body = format!(
        r#"<div id="qr" style="width:170px;margin:30px">{}</div><iframe src="{frame}"></iframe>"#,
        svg(PAYLOAD)
    );
    shop.site.serve("/passport", document("Sign in", "", &body));
    let server = shop.product.serve();
    let login = shop.begin(&server);
    shop.phone.set("step", "slider");
    assert_eq!(scan_result(&poll_until(&server, &login, |answer| says(answer, "message", "challenge"))), PAYLOAD);
    shop.phone.set("step", "waiting");
    poll_until(&server, &login, |answer| answer["status"] == "QR_READY" && answer.get("message").is_none());
}

#[test]
fn without_its_selector_the_code_is_found_among_others_and_in_a_frame() {
    let shop = Shop::open();
    shop.site.serve(
        "/frame",
        document("", "", &format!("<canvas id=code></canvas>{}", polling("state => paint(code, state)"))),
    );
    let other =
        |payload, width| format!(r#"<div style="width:{width}px;margin:30px;float:left">{}</div>"#, svg(payload));
    let frame = format!(r#"<iframe src="{}" height="220"></iframe>"#, shop.site.url_on("widgets.test", "/frame"));
    let body = [other("https://advert.test/", 200), other("https://shop.test/app", 80), frame].concat();
    shop.site.serve("/passport", document("Sign in", "", &body));
    let server = shop.product.serve();
    let login = shop.begin(&server);
    poll_until(&server, &login, |answer| scan_result(answer) == PAYLOAD);
    shop.phone.renew(RENEWED);
    poll_until(&server, &login, |answer| scan_result(answer) == RENEWED);
}

#[test]
fn a_code_that_leads_off_the_site_is_flagged_and_a_repeat_begins_a_new_login() {
    let shop = Shop::open();
    shop.phone.renew("https://shop.test.other.test/scan");
    let server = shop.product.serve();
    let flagged = shop.begin(&server);
    for result in [&flagged, &ask(&server, "render_qr_terminal", &flagged)] {
        assert!(result["domain_mismatch"] == true && result["warning"].is_string(), "{result}");
    }
    shop.site.serve(
        "/passport",
        document("Sign in", "", &format!(r#"<div id="qr" style="width:170px">{}</div>"#, svg(PAYLOAD))),
    );
    let login = shop.begin(&server);
    assert!(scan_result(&login) == PAYLOAD && login.get("domain_mismatch").is_none(), "{login}");
    assert_eq!(ask(&server, "poll_login", &flagged)["status"], "CANCELLED");
}

#[test]
fn a_verification_a_challenge_or_a_foreign_host_gives_no_session() {
    let shop = Shop::open();
    let server = shop.product.serve();
    let looks_signed_in = |extra| Reply::html(titled_article("Hello", extra)).header("Set-Cookie", COOKIE);
    shop.site.serve("/check", looks_signed_in("<p id=account>Mine</p><p id=slider>Slide</p>"));
    shop.site.serve("*", looks_signed_in("<p id=account>Mine</p>"));
    for (landing, status, words) in [
        (shop.url("/verify"), "SCANNED", "verification"),
        (shop.url("/check"), "SCANNED", "verification"),
        (shop.site.url_on("other.test", "/?from=www.shop.test"), "FAILED", "other.test"),
    ] {
        shop.phone.set("step", "waiting");
        shop.phone.set("landing", landing);
        let login = shop.begin(&server);
        shop.phone.confirm();
        poll_until(&server, &login, |answer| answer["status"] == status && says(answer, "message", words));
        ask(&server, "cancel_login", &login);
    }
    assert!(sessions(&server).is_empty());
}

#[test]
fn any_replica_answers_for_a_login_and_notices_when_its_holder_has_died() {
    let (shop, postgres) = (Shop::open(), Postgres::start());
    let results = format!("file://{}/results", shop.product.folder().display());
    let keyless = shop.product.with("DATABASE_URL", postgres.url()).with("RESULT_STORE_URL", results);
    let refusal = keyless.serve().call("begin_login", json!({"url": shop.orders}));
    assert!(says(&refusal, "error_message", "PROFILE_ENCRYPTION_KEY") && shop.site.requests().is_empty(), "{refusal}");

    let replica =
        |name| keyless.with("PROFILE_ENCRYPTION_KEY", KEY).with("DATA_DIR", shop.product.folder().join(name).display());
    let [one, other] = ["one", "other"].map(|name| replica(name).serve());
    let login = shop.begin(&one);
    assert_eq!(shop.begin(&other), login);
    assert_eq!(ask(&other, "cancel_login", &login)["status"], "CANCELLED");
    assert!(shop.page_closes());

    let login = shop.begin(&one);
    assert_eq!(scan_png(&other.get(&image_path(&login)).body), PAYLOAD);
    shop.phone.confirm();
    let session_id = reaches(&other, &login, "SUCCESS")["session_id"].clone();
    assert!(other.markdown(&shop.orders, json!({"session_id": session_id, "mode": "http"})).contains("Your orders"));

    postgres.sql("UPDATE hermes_crawler.account_profiles SET sealed = substr(sealed, 1, 60)");
    let damaged = other.crawl_with(&shop.orders, json!({"session_id": session_id}));
    assert!(
        outcome(&damaged) == ("FAILED", "PROFILE_DECRYPT_FAILED") && says(&damaged, "error_message", "damaged"),
        "{damaged}"
    );
    assert_eq!(sessions(&other).len(), 1);

    shop.phone.set("step", "waiting");
    let orphan = shop.begin(&one);
    one.kill();
    reaches(&other, &orphan, "FAILED");
}

#[test]
fn a_waiting_poll_answers_at_the_first_change_and_brings_a_renewed_code_as_an_image() {
    let shop = Shop::open();
    let server = shop.product.serve();
    let login = shop.begin(&server);
    let poll = |seconds| server.call_raw("poll_login", json!({"login_id": login["login_id"], "wait_seconds": seconds}));
    assert_eq!(poll(1)["content"].as_array().unwrap().len(), 1);
    assert_eq!(poll(46)["isError"], true);
    let renewed = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| poll(45));
        // A renewal may come before the poll has begun, so there are more.
        for n in (0..30).take_while(|_| !waiting.is_finished()) {
            shop.phone.renew(&format!("{RENEWED}{n}"));
            std::thread::sleep(Duration::from_secs(2));
        }
        waiting.join().unwrap()
    });
    assert_eq!(renewed["content"][1]["mimeType"], "image/png");
}

#[test]
fn the_command_draws_the_code_and_prints_only_the_sessions_id() {
    let shop = Shop::open();
    let mut command = shop.product.command();
    let mut child =
        command.args(["login", &shop.orders]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("light background")));
    let light: Vec<_> = lines.by_ref().take_while(|line| !line.contains("dark background")).collect();
    let dark: Vec<_> = lines.by_ref().take(light.len()).collect();
    shop.phone.confirm();
    let output = child.wait_with_output().unwrap();
    assert_eq!([scan_text(&light.join("\n"), true), scan_text(&dark.join("\n"), false)], [PAYLOAD; 2]);
    assert!(output.status.success(), "{:?}", lines.collect::<Vec<_>>());

    let session_id = String::from_utf8(output.stdout).unwrap();
    let fetched = shop.product.run(&["fetch", "--mode", "http", "--session-id", session_id.trim_end(), &shop.orders]);
    assert!(fetched.stdout.contains("Your orders"), "{fetched:?}");
}
