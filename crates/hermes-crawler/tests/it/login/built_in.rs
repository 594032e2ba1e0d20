//! The built-in entries, unchanged, against imitations of their sites. A proxy on loopback takes port 443 to them.

use hermes_test_support::pages::{document, titled_article};
use hermes_test_support::tls::TlsSite;
use hermes_test_support::{Proxy, ProxyRules, Reply, Server, outcome};
use serde_json::json;

use super::qr::{scan_result, svg};
use super::shop::{COOKIE, Phone, is_signed_in, poll_until, polling, reaches, says, sessions};

fn imitate(domains: &[&str], wall: &'static str) -> (TlsSite, Proxy, Server) {
    let site = TlsSite::for_domains(domains);
    let orders = titled_article("我的订单", "");
    site.route(
        "/orders",
        move |request| if is_signed_in(request) { Reply::html(&orders) } else { Reply::redirect(wall) },
    );
    let proxy = Proxy::start(ProxyRules { https_port: Some(site.port()), ..ProxyRules::default() });
    let server = crate::product()
        .with(
            "HOST_OVERRIDES",
            domains.iter().map(|domain| format!("*.{domain}=127.0.0.1")).collect::<Vec<_>>().join(","),
        )
        .with("UPSTREAM_PROXY", format!("http://127.0.0.1:{}", proxy.port()))
        .with("SSL_CERT_FILE", site.authority_file().display())
        .serve();
    (site, proxy, server)
}

#[test]
fn jd_shows_an_advert_first_and_may_ask_for_verification() {
    const PAYLOAD: &str = "https://qr.m.jd.com/p?k=AAEAIHf3uW0c9TqzXk1bN6pLm2Rr8sYd4GvJ7eKo5aBx";
    let (site, _proxy, server) = imitate(&["jd.com"], "https://passport.jd.com/new/login.aspx?ReturnUrl=/orders");
    let phone = Phone::on(&site, PAYLOAD, "https://safe.jd.com/check");
    let show = "state => {
        if (performance.now() > 3000) paint(document.getElementById('passport-main-qrcode-img'), state);
        document.getElementById('J-qrcoderror').style.display = state.step === 'expired' ? 'block' : 'none';
    }";
    let form = r#"<div style="background:#e93854;padding:40px"><div style="background:#fff;padding:8px;width:147px">
        <img id="passport-main-qrcode-img" width="147" src="/advert.svg">
        <div id="J-qrcoderror" style="display:none">二维码已失效</div></div></div>"#;
    site.serve("/new/login.aspx", document("京东-欢迎登录", "", &format!("{form}{}", polling(show))));
    site.serve("/advert.svg", Reply::typed("image/svg+xml", svg("https://advert.test/sale")));
    let wait = "const timer = setInterval(async () => {
        if ((await fetch('/passed')).ok) { clearInterval(timer); location = 'https://passport.jd.com/uc/ticket' }
    }, 200)";
    site.serve("/check", document("安全验证", "", &format!("<h1>请验证身份</h1><script>{wait}</script>")));
    let ticket = format!("{COOKIE}; Domain=jd.com; Path=/; Secure; HttpOnly");
    let named = "thor=1; Domain=jd.com; Path=/";
    site.serve(
        "/uc/ticket",
        Reply::redirect("https://www.jd.com/").header("Set-Cookie", &ticket).header("Set-Cookie", named),
    );
    site.serve("/", titled_article("京东", ""));

    let orders = "https://order.jd.com/orders";
    assert_eq!(outcome(&server.crawl(orders)), ("LOGIN_REQUIRED", "LOGIN_WALL"));
    let begin = || server.call("begin_login", json!({"url": orders}));
    let login = begin();
    assert_eq!(scan_result(&login), PAYLOAD);
    phone.set("step", "expired");
    reaches(&server, &login, "EXPIRED");

    phone.set("step", "waiting");
    let login = begin();
    phone.confirm();
    poll_until(&server, &login, |answer| answer["status"] == "SCANNED" && says(answer, "message", "verification"));
    assert!(sessions(&server).is_empty());

    // The user has passed the verification in the app, and the page moves on.
    site.serve("/passed", "yes");
    let session_id = reaches(&server, &login, "SUCCESS")["session_id"].clone();
    assert!(server.markdown(orders, json!({"session_id": session_id})).contains("我的订单"));
}

#[test]
fn taobao_draws_on_a_canvas_and_signs_in_to_both_domains_by_script() {
    const PAYLOAD: &str = "https://login.m.taobao.com/qrcodeCheck.htm?lgToken=0f1e2d3c4b5a69788796a5b4c3d2e1f0";
    let (site, _proxy, server) = imitate(&["taobao.com", "tmall.com"], "https://login.taobao.com/member/login.jhtml");
    let phone = Phone::on(&site, PAYLOAD, "https://pass.tmall.com/add");
    // The page's real URL contains one of the entry's verification paths.
    site.serve("/member/login.jhtml", Reply::redirect("/havanaone/login/login.htm?bizName=taobao"));
    let form = r#"<div class="qrcode-img" style="margin:40px;width:180px"><canvas id="code"></canvas></div>"#;
    site.serve(
        "/havanaone/login/login.htm",
        document("登录", "", &format!("{form}{}", polling("state => paint(code, state)"))),
    );
    let cookie = |domain| format!("{COOKIE}; Domain={domain}; Path=/; Secure; SameSite=None");
    site.serve("/add", Reply::redirect("https://www.taobao.com/").header("Set-Cookie", &cookie("tmall.com")));
    site.serve(
        "/",
        titled_article("淘宝", "<script>document.cookie = 'seen=1'; setTimeout(() => fetch('/late'), 6000)</script>"),
    );
    let named = "unb=1; Domain=taobao.com; Path=/";
    site.serve("/late", Reply::html("").header("Set-Cookie", &cookie("taobao.com")).header("Set-Cookie", named));

    let login = server.call("begin_login", json!({"url": "https://detail.tmall.com/item.htm?id=1"}));
    assert_eq!((scan_result(&login).as_str(), &login["domain"]), (PAYLOAD, &json!("taobao.com")));
    phone.confirm();
    let session_id = reaches(&server, &login, "SUCCESS")["session_id"].clone();
    for (url, mode) in [("https://trade.taobao.com/orders", "auto"), ("https://trade.tmall.com/orders", "http")] {
        assert!(server.markdown(url, json!({"session_id": session_id, "mode": mode})).contains("我的订单"));
    }
}
