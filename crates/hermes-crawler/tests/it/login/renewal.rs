//! Cookies that a site renews while a session is in use.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use hermes_test_support::pages::{article, document};
use hermes_test_support::{Postgres, Reply, Server, eventually, outcome};
use serde_json::json;

use super::sessions::{by_http, cookies_txt, import, import_with};
use super::shop::{COOKIE, Shop, sessions};

/// The cookies that the session sends now, in order.
fn cookies_sent(shop: &Shop, server: &Server, session_id: &str) -> Vec<String> {
    shop.site.serve("/echo", article(""));
    server.markdown(&shop.url("/echo"), json!({"session_id": session_id, "mode": "http", "force_refresh": true}));
    let request = shop.site.requests().into_iter().rfind(|request| request.path == "/echo").unwrap();
    let mut cookies: Vec<_> = request.header("cookie").unwrap_or_default().split("; ").map(str::to_owned).collect();
    cookies.sort();
    cookies
}

#[test]
fn concurrent_crawls_each_keep_their_renewed_cookie_on_both_databases() {
    const NAMES: [&str; 3] = ["a", "b", "c"];
    let postgres = Postgres::start();
    for (mode, database) in [("http", String::new()), ("stealth", String::new()), ("http", postgres.url())] {
        let mut shop = Shop::open();
        shop.product = shop.product.with("DATABASE_URL", database).with("PROFILE_ENCRYPTION_KEY", super::KEY);
        let arrived = AtomicUsize::new(0);
        shop.site.route("*", move |request| {
            // No crawl ends before all have read the same revision.
            arrived.fetch_add(1, SeqCst);
            eventually(|| arrived.load(SeqCst) >= NAMES.len());
            let renewed = format!("{}=new; Domain=shop.test; Path=/", &request.path[1..]);
            Reply::html(article("")).header("Set-Cookie", &renewed)
        });
        // A browser shortens so late an expiry, which is no renewal.
        let file = NAMES.map(|name| cookies_txt(&format!("{name}=old"))).concat().replace("\t0\t", "\t4102444800\t");
        let id = import_with(&shop.product, &["--domain", "shop.test"], &file);
        let server = shop.product.serve();
        let urls = NAMES.map(|name| shop.site.url_on(&format!("{name}.shop.test"), &format!("/{name}")));
        let batch =
            server.call("crawl_urls", json!({"urls": urls, "session_id": id, "mode": mode, "timeout_seconds": 90}));
        assert_eq!(cookies_sent(&shop, &server, &id), ["a=new", "b=new", "c=new"], "{batch}");
    }
}

#[test]
fn a_cookie_that_comes_with_a_304_is_kept() {
    let shop = Shop::open();
    shop.site.route("/news", |request| match request.header("if-none-match") {
        Some(_) => Reply::html("").status(304).header("Set-Cookie", "sid=renewed; Domain=shop.test; Path=/"),
        None => Reply::html(article("")).header("ETag", "\"one\""),
    });
    let (id, server) = (import(&shop.product), shop.product.with("CACHE_TTL_SECONDS", 1).serve());
    assert!(eventually(|| {
        server.markdown(&shop.url("/news"), by_http(&id));
        shop.site.requests().iter().any(|request| request.header("if-none-match").is_some())
    }));
    assert_eq!(cookies_sent(&shop, &server, &id), ["sid=renewed"]);
}

#[test]
fn a_crawl_that_fails_keeps_its_cookie_unless_the_site_rejected_the_session() {
    let shop = Shop::open();
    let set = |reply: Reply, name| reply.header("Set-Cookie", &format!("{name}=1; Domain=shop.test; Path=/"));
    shop.site.serve("/missing", set(Reply::html(article("")).status(404), "missing"));
    shop.site.serve("/away", set(Reply::redirect(&shop.site.url_on("other.test", "/login")), "away"));
    shop.site.serve("/login", document("Sign in", "", r#"<form><input name="user"><input type="password"></form>"#));
    shop.site.serve("/api", Reply::html("No").status(401).header("Set-Cookie", "sid=; Domain=shop.test; Max-Age=0"));
    let server = shop.product.serve();
    for mode in ["http", "stealth"] {
        let id = import(&shop.product);
        for (path, code) in [("/missing", "HTTP_ERROR"), ("/away", "LOGIN_WALL"), ("/api", "SESSION_EXPIRED")] {
            assert_eq!(server.crawl_with(&shop.url(path), json!({"session_id": id, "mode": mode}))["error_code"], code);
        }
        assert_eq!(cookies_sent(&shop, &server, &id), ["away=1", "missing=1", COOKIE], "{mode}");
    }
}

#[test]
fn saved_images_are_asked_for_with_the_cookies_that_their_page_left() {
    let shop = Shop::open();
    let page = article(r#"<p><img src="/receipt.png" alt="The receipt" width="600" height="400"></p>"#);
    shop.site.serve("/order", Reply::html(page).header("Set-Cookie", "sid=renewed; Domain=shop.test; Path=/"));
    let (id, server) = (import(&shop.product), shop.product.serve());
    server
        .markdown(&shop.url("/order"), json!({"session_id": id, "mode": "http", "scope": "page", "save_images": true}));
    let request = shop.site.requests().into_iter().find(|request| request.path == "/receipt.png").unwrap();
    assert_eq!(request.header("cookie"), Some("sid=renewed"));
}

#[test]
fn a_cookie_that_changes_with_every_page_is_followed_by_queued_crawls() {
    let shop = Shop::open();
    let (turn, wall) = (AtomicUsize::new(0), shop.site.url_on("passport.shop.test", "/passport"));
    shop.site.route("*", move |request| {
        if request.header("cookie") != Some(&format!("turn={}", turn.load(SeqCst))) {
            return Reply::redirect(&wall);
        }
        Reply::html(article(""))
            .header("Set-Cookie", &format!("turn={}; Domain=shop.test; Path=/", turn.fetch_add(1, SeqCst) + 1))
    });
    let id = import_with(&shop.product, &["--domain", "www.shop.test"], &cookies_txt("turn=0"));
    let server = shop.product.serve();
    let urls = ["/a", "/b", "/c", "/d"].map(|path| shop.url(path));
    let batch = server.call("crawl_urls", json!({"urls": urls, "session_id": id, "mode": "http"}));
    assert!(batch["results"].as_array().unwrap().iter().all(|result| result["status"] == "SUCCESS"), "{batch}");
    server.markdown(&shop.url("/e"), json!({"session_id": id}));
    server.markdown(&shop.url("/f"), by_http(&id));
}

#[test]
fn a_session_that_is_ended_during_a_crawl_stays_ended_and_leaves_no_result() {
    let shop = Shop::open();
    let ended = Arc::new(AtomicBool::new(false));
    let gate = Arc::clone(&ended);
    shop.site.route("/slow", move |_| {
        eventually(|| gate.load(SeqCst));
        Reply::html(article("")).header("Set-Cookie", "fresh=1")
    });
    let (id, server) = (import(&shop.product), shop.product.serve());
    let earlier = server.crawl_with(&shop.orders, by_http(&id));
    let during = std::thread::scope(|scope| {
        let crawl = scope.spawn(|| server.crawl_with(&shop.url("/slow"), by_http(&id)));
        assert!(eventually(|| shop.site.hits("/slow") == 1));
        assert_eq!(server.call("end_session", json!({"session_id": id}))["status"], "SUCCESS");
        ended.store(true, SeqCst);
        crawl.join().unwrap()
    });
    assert!(sessions(&server).is_empty());
    assert_eq!(outcome(&server.crawl_with(&shop.orders, by_http(&id))), ("FAILED", "SESSION_NOT_FOUND"));
    for job in [earlier, during] {
        assert_eq!(
            outcome(&server.call("read_crawl_result", json!({"job_id": job["job_id"]}))),
            ("FAILED", "JOB_NOT_FOUND")
        );
    }
}
