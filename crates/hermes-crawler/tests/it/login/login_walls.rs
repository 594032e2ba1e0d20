//! Login walls that a signed-in crawl meets, and their effect on the session.

use hermes_test_support::pages::{captcha, document, titled_article};
use hermes_test_support::{Reply, outcome};
use serde_json::json;

use super::sessions::{by_http, import};
use super::shop::{Shop, is_signed_in, says, sessions};

/// The shop, and a bank that also has a QR login.
fn shop_and_bank() -> Shop {
    let shop = Shop::open();
    let file = shop.product.folder().join("sites.toml");
    let bank = format!(
        r##"
        [[site]]
        name = "bank"
        domains = ["bank.test"]
        login = {{ url = "{}", hosts = ["id.bank.test"], qr = "#qr" }}"##,
        shop.site.url_on("id.bank.test", "/")
    );
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap() + &bank).unwrap();
    shop
}

#[test]
fn a_third_partys_login_is_a_wall_and_keeps_the_session() {
    let shop = shop_and_bank();
    let redirect = |host, path| Reply::redirect(&shop.site.url_on(host, path));
    shop.site.serve("/pay", redirect("id.bank.test", "/"));
    shop.site.serve("/forum", redirect("other.test", "/login"));
    shop.site.serve("/login", document("Sign in", "", r#"<form><input name="user"><input type="password"></form>"#));
    shop.site.serve("/partner", redirect("other.test", "/back")).serve("/back", redirect("passport.shop.test", "/"));
    let server = shop.product.serve();
    for mode in ["http", "stealth"] {
        let id = import(&shop.product);
        for (path, words) in [("/pay", "that of bank.test"), ("/forum", "sessions import"), ("/partner", "is kept")] {
            // A host of its own, since a redirect to a login host starts a cooldown.
            let url = shop.site.url_on(&format!("{}.shop.test", &path[1..]), path);
            let wall = server.crawl_with(&url, json!({"session_id": id, "mode": mode}));
            assert!(
                outcome(&wall) == ("LOGIN_REQUIRED", "LOGIN_WALL") && says(&wall, "error_message", words),
                "{wall}"
            );
        }
        assert!(server.markdown(&shop.orders, by_http(&id)).contains("Your orders"));
    }
}

#[test]
fn a_demand_for_verification_does_not_discard_the_session() {
    let shop = Shop::open();
    shop.site.serve("/wallet", Reply::redirect(&shop.site.url_on("safe.shop.test", "/")));
    let (id, server) = (import(&shop.product), shop.product.serve());
    assert_eq!(server.crawl_with(&shop.url("/wallet"), json!({"session_id": id}))["error_code"], "SESSION_EXPIRED");
    assert_eq!(sessions(&server).len(), 1);
}

#[test]
fn a_session_follows_its_login_host_to_renew_a_ticket() {
    let shop = Shop::open();
    let (basket, renew) = (shop.url("/basket"), shop.site.url_on("passport.shop.test", "/renew"));
    shop.site.route("/basket", move |request| match request.header("cookie") {
        Some(cookies) if cookies.contains("ticket=1") => Reply::html(titled_article("Your basket", "")),
        _ => Reply::redirect(&renew),
    });
    let ticket = Reply::redirect(&basket).header("Set-Cookie", "ticket=1; Domain=shop.test; Path=/");
    shop.site.route(
        "/renew",
        move |request| if is_signed_in(request) { ticket.clone() } else { Reply::redirect("/passport") },
    );
    let server = shop.product.serve();
    for mode in ["http", "stealth"] {
        let arguments = json!({"session_id": import(&shop.product), "mode": mode});
        assert!(server.markdown(&basket, arguments).contains("Your basket"));
    }
    assert_eq!(outcome(&server.crawl(&basket)), ("LOGIN_REQUIRED", "LOGIN_WALL"));
    assert_eq!(shop.site.hits("/renew"), 2);
}

#[test]
fn a_captcha_or_a_risk_check_on_the_login_host_keeps_the_session() {
    let shop = Shop::open();
    shop.site
        .serve("/captcha", captcha())
        .serve("/risk", document("Hold on", "", "<p>We are checking this device.</p>"));
    let server = shop.product.serve();
    for (path, code) in [("/captcha", "CHALLENGE_NOT_SOLVED"), ("/risk", "SESSION_EXPIRED")] {
        shop.site.serve("/item", Reply::redirect(&shop.site.url_on("passport.shop.test", path)));
        let arguments = json!({"session_id": import(&shop.product)});
        assert_eq!(server.crawl_with(&shop.url("/item"), arguments.clone())["error_code"], code);
        assert_eq!(server.crawl_with(&shop.orders, arguments)["status"], "COOLDOWN");
    }
    assert_eq!(sessions(&server).len(), 2);
}

#[test]
fn a_401_is_about_the_session_only_where_its_cookies_went() {
    let shop = Shop::open();
    shop.site.serve("/api", Reply::typed("application/json", r#"{"error": "unauthorized"}"#).status(401));
    shop.site.serve("/away", Reply::redirect(&shop.site.url_on("other.test", "/api")));
    let (id, server) = (import(&shop.product), shop.product.serve());
    for mode in ["http", "stealth"] {
        let refused = server.crawl_with(&shop.url("/api"), json!({"session_id": id, "mode": mode}));
        assert!(refused["error_code"] == "SESSION_EXPIRED" && refused["status_code"] == 401, "{refused}");
    }
    assert_eq!(server.crawl_with(&shop.url("/away"), by_http(&id))["error_code"], "HTTP_ERROR");
    let anonymous = server.crawl(&shop.url("/api"));
    assert!(
        anonymous["error_code"] == "HTTP_ERROR" && says(&anonymous, "error_message", "sessions import"),
        "{anonymous}"
    );
    server.markdown(&shop.orders, by_http(&id));
}
