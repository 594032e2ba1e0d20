//! The life cycle of a session. These sessions are imported, which is quicker than a login and gives the same result.

use hermes_test_support::pages::{article, captcha, document};
use hermes_test_support::{Product, Reply, eventually, outcome};
use serde_json::{Value, json};

use super::KEY;
use super::shop::{COOKIE, Shop, says, sessions};

pub fn cookies_txt(cookie: &str) -> String {
    format!("#HttpOnly_.shop.test\tTRUE\t/\tFALSE\t0\t{}\n", cookie.replace('=', "\t"))
}

pub fn import_with(product: &Product, flags: &[&str], file: &str) -> String {
    let run = product.run_with_input(&[&["sessions", "import", "-"], flags].concat(), file.as_bytes());
    assert_eq!(run.code, 0, "{run:?}");
    run.stdout.trim_end().to_owned()
}

pub fn import(product: &Product) -> String {
    import_with(product, &["--domain", "shop.test"], &cookies_txt(COOKIE))
}

pub fn by_http(session_id: &str) -> Value {
    json!({"session_id": session_id, "mode": "http"})
}

#[test]
fn the_commands_import_list_and_remove() {
    let shop = Shop::open();
    let run = |arguments: &[&str]| shop.product.run(&[&["sessions"], arguments].concat());
    std::fs::write(shop.product.folder().join("truncated.txt"), format!("{}{COOKIE}\n", cookies_txt(COOKIE))).unwrap();
    for (file, words) in [("truncated.txt", "truncated.txt: line 2: "), ("absent.txt", "absent.txt: No such file")] {
        let refused = run(&["import", "--domain", "shop.test", file]);
        assert!(refused.code == 1 && refused.stderr.contains(words) && !refused.stderr.contains(COOKIE), "{refused:?}");
    }
    assert_eq!(run(&["list"]).stdout, "");

    let id = import(&shop.product);
    assert!(run(&["list"]).stdout.contains(&format!("{id}  shop.test")));
    assert_eq!(run(&["list", "--caller", "bob"]).stdout, "");
    assert!(run(&["remove", &id, "--caller", "bob"]).stderr.contains("SESSION_NOT_FOUND"));
    assert_eq!([run(&["remove", &id]).code, run(&["remove", &id]).code], [0, 1]);
}

#[test]
fn a_storage_state_brings_its_local_storage() {
    let shop = Shop::open();
    let (name, value) = COOKIE.split_once('=').unwrap();
    let state = json!({
        "cookies": [{"name": name, "value": value, "domain": "www.shop.test", "path": "/", "expires": -1, "sameSite": "None"}],
        "origins": [{"origin": shop.url(""), "localStorage": [{"name": "level", "value": "silver"}]}],
    });
    let id = import_with(&shop.product, &["--domain", "shop.test"], &state.to_string());
    assert!(shop.product.serve().markdown(&shop.orders, json!({"session_id": id})).contains("Level: silver"));
}

#[test]
fn cookies_go_to_the_sessions_own_hosts_through_every_redirect() {
    let shop = Shop::open();
    let hops = ["www.shop.test", "mail.shop.test", "other.test", "img.www.shop.test"];
    for (n, next) in hops.iter().enumerate().skip(1) {
        shop.site.serve(&format!("/hop{}", n - 1), Reply::redirect(&shop.site.url_on(next, &format!("/hop{n}"))));
    }
    shop.site.serve("/hop3", article(""));
    let id = import_with(&shop.product, &["--domain", "www.shop.test"], &cookies_txt(COOKIE));
    let server = shop.product.serve();
    for mode in ["http", "stealth"] {
        server.markdown(&shop.url("/hop0"), json!({"session_id": id, "mode": mode}));
    }
    let requests = shop.site.requests();
    let sent: Vec<_> =
        requests.iter().filter(|request| request.path.starts_with("/hop")).map(|r| r.header("cookie")).collect();
    assert_eq!(sent, [Some(COOKIE), None, None, Some(COOKIE)].repeat(2));
    let elsewhere = server.crawl_with(&shop.site.url_on("mail.shop.test", "/hop3"), by_http(&id));
    assert_eq!(outcome(&elsewhere), ("FAILED", "SESSION_NOT_FOUND"));
}

#[test]
fn pages_and_cooldowns_stay_with_their_session_and_its_caller() {
    let shop = Shop::open();
    let [first, second] = [(); 2].map(|()| import(&shop.product));
    let server = shop.product.serve();
    let cached = |id| server.crawl_with(&shop.orders, by_http(id))["cached"].clone();
    assert_eq!([cached(&first), cached(&first), cached(&second)], [false, true, false]);
    let other_caller = shop.product.run(&["fetch", "--caller", "bob", "--session-id", &first, &shop.orders]);
    assert!(other_caller.stderr.contains("SESSION_NOT_FOUND"), "{other_caller:?}");

    shop.site.serve("/guarded", captcha()).serve("/open", article(""));
    assert_eq!(server.crawl_with(&shop.url("/guarded"), by_http(&first))["status"], "CAPTCHA_REQUIRED");
    let status = |id| server.crawl_with(&shop.url("/open"), by_http(id))["status"].clone();
    assert_eq!([status(&second), status(""), status(&first)], ["SUCCESS", "SUCCESS", "COOLDOWN"]);
}

#[test]
fn a_session_expires_with_time_or_when_its_site_signs_it_out() {
    let shop = Shop::open();
    let server = shop.product.serve();
    let code = |url: &str, arguments| server.crawl_with(url, arguments)["error_code"].clone();
    let brief = import(&shop.product.with("PROFILE_TTL_SECONDS", 1));
    assert!(eventually(|| code(&shop.orders, by_http(&brief)) == "SESSION_EXPIRED"));

    // One page that asks for the password again says nothing about the others.
    let id = import(&shop.product);
    shop.site.serve("/wallet", Reply::redirect("/login?next=/wallet"));
    shop.site.serve("/login", document("Sign in", "", r#"<form><input name="user"><input type="password"></form>"#));
    assert_eq!(code(&shop.url("/wallet"), json!({"session_id": id})), "SESSION_EXPIRED");
    server.markdown(&shop.orders, by_http(&id));

    let stale = import_with(&shop.product, &["--domain", "shop.test"], &cookies_txt("sid=stale"));
    for _ in 0..2 {
        assert_eq!(code(&shop.orders, json!({"session_id": stale})), "SESSION_EXPIRED");
    }
    assert_eq!(sessions(&server).iter().map(|session| &session["session_id"]).collect::<Vec<_>>(), [&id]);
}

#[test]
fn a_wrong_or_lost_key_is_named_and_deletes_nothing() {
    let shop = Shop::open();
    let id = import(&shop.product);
    let (file, aside) = (shop.product.folder().join("data/session.key"), shop.product.folder().join("key"));
    let fails_with = |product: &Product, words| {
        let failure = product.serve().crawl_with(&shop.orders, by_http(&id));
        assert!(
            outcome(&failure) == ("FAILED", "PROFILE_DECRYPT_FAILED") && says(&failure, "error_message", words),
            "{failure}"
        );
    };
    fails_with(&shop.product.with("PROFILE_ENCRYPTION_KEY", KEY), "another key");
    std::fs::rename(&file, &aside).unwrap();
    fails_with(&shop.product, "session.key");

    let from_outside = shop.product.with("PROFILE_ENCRYPTION_KEY", std::fs::read_to_string(aside).unwrap());
    assert!(from_outside.serve().markdown(&shop.orders, by_http(&id)).contains("Your orders") && !file.exists());
}

#[test]
fn a_rules_session_serves_its_own_caller_and_is_skipped_for_others() {
    let shop = Shop::open();
    shop.site.serve("/open", article(""));
    let id = import(&shop.product);
    assert_eq!(shop.product.run(&["rules", "add", "shop.test", "--session-id", &id]).code, 0);
    let fetch = |caller, url: &str| -> Value {
        serde_json::from_str(&shop.product.run(&["fetch", "--json", "--mode", "http", "--caller", caller, url]).stdout)
            .unwrap()
    };
    assert!(says(&fetch("local", &shop.orders), "markdown", "Your orders"));

    let skipped = fetch("bob", &shop.url("/open"));
    assert!(skipped["status"] == "SUCCESS" && skipped["warnings"].to_string().contains("skipped"), "{skipped}");
    assert!(!skipped.to_string().contains(&id));
    assert_eq!(outcome(&fetch("bob", &shop.orders)), ("LOGIN_REQUIRED", "LOGIN_WALL"));
}

#[test]
fn a_visitors_page_is_partial_when_the_rules_session_cannot_be_used() {
    let shop = Shop::open();
    shop.site.serve("/price", article(""));
    let (server, url) = (shop.product.serve(), shop.url("/price"));
    // This result is in the cache from now on, and must not be served as a success.
    server.markdown(&url, json!({}));
    let expired = import(&shop.product.with("PROFILE_TTL_SECONDS", 1));
    assert!(eventually(|| sessions(&server).is_empty()));
    let (undecryptable, ended) = (import(&shop.product.with("PROFILE_ENCRYPTION_KEY", KEY)), import(&shop.product));
    for id in [&expired, &undecryptable, &ended] {
        assert_eq!(shop.product.run(&["rules", "add", "shop.test", "--session-id", id]).code, 0);
        if id == &ended {
            server.call("end_session", json!({"session_id": id}));
        }
        let result = server.crawl_with(&url, json!({"mode": "http"}));
        assert!(result["status"] == "PARTIAL" && result["warnings"].to_string().contains("visitor"), "{result}");
    }
}
