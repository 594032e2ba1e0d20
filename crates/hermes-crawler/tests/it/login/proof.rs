//! A login succeeds only when the site shows that somebody signed in.

use hermes_test_support::pages::titled_article;
use hermes_test_support::{Reply, Server};
use serde_json::{Value, json};

use super::shop::{COOKIE, Shop, poll_until, says, sessions};

/// Replaces the `signed_in` line of the shop's definition.
fn shop_with(proof: &str) -> Shop {
    let shop = Shop::open();
    let file = shop.product.folder().join("sites.toml");
    let definition = std::fs::read_to_string(&file).unwrap().replace(r##"signed_in = "#account""##, proof);
    std::fs::write(&file, definition.replace(r#"["/verify"]"#, r#"["/verify", "/security"]"#)).unwrap();
    shop
}

fn log_in(shop: &Shop, server: &Server, landing: &str) -> Value {
    shop.phone.set("step", "waiting");
    shop.phone.set("landing", shop.url(landing));
    let login = shop.begin(server);
    shop.phone.confirm();
    poll_until(server, &login, |answer| answer["status"] == "SUCCESS" || answer["status"] == "FAILED")
}

fn sets_session_cookie(reply: Reply) -> Reply {
    reply.header("Set-Cookie", &format!("{COOKIE}; Domain=shop.test; Path=/"))
}

#[test]
fn cookies_and_storage_that_every_visitor_gets_are_no_proof() {
    let shop = shop_with("");
    let late = "<script>localStorage.seen = 1; setTimeout(() => document.cookie = 'counter=1', 2000)</script>";
    let home =
        Reply::html(titled_article("Welcome", late)).header("Set-Cookie", "visitor=41; Domain=shop.test; Path=/");
    shop.site.serve("/", home).serve("/ticket", sets_session_cookie(Reply::redirect("/")));
    let server = shop.product.serve();

    let refused = log_in(&shop, &server, "/");
    assert!(refused["status"] == "FAILED" && says(&refused, "message", "Nothing was stored"), "{refused}");
    assert!(sessions(&server).is_empty());

    let accepted = log_in(&shop, &server, "/ticket");
    assert!(server.markdown(&shop.orders, json!({"session_id": accepted["session_id"]})).contains("Your orders"));
}

#[test]
fn a_named_cookie_is_proof_even_on_a_page_about_security_cameras() {
    let shop = shop_with(r#"signed_in_cookies = ["other", "sid"]"#);
    shop.site.serve("/security-cameras", sets_session_cookie(Reply::html(titled_article("Cameras", ""))));
    assert_eq!(log_in(&shop, &shop.product.serve(), "/security-cameras")["status"], "SUCCESS");
}
