//! Both kinds of upstream proxy.

use hermes_fetch::{Guard, GuardConfig, HttpClient, Locale, ProxyDns, UpstreamProxy};
use hermes_test_support::{
    Canary, PROXY_CREDENTIALS, Proxy, ProxyRules, Site, free_port,
    tls::{Certificate, Speaks, TlsSite},
};

use crate::fixture::{Answers, allowing, assert_fails, get, text, trusting};

const SCHEMES: [&str; 2] = ["http", "socks5"];
const LOCKED: ProxyRules = ProxyRules { needs_password: true, no_tunnels: false, https_port: None };

fn through(proxy: &str, proxy_dns: ProxyDns, answers: &[&[&str]]) -> Guard {
    let open = allowing(&["127.0.0.1/32", "127.0.0.3/32"]);
    Guard::with_resolver(GuardConfig { proxy: Some(proxy.parse().unwrap()), proxy_dns, ..open }, Answers::new(answers))
}

fn client(proxy: &str, proxy_dns: ProxyDns, answers: &[&[&str]]) -> HttpClient {
    HttpClient::new(through(proxy, proxy_dns, answers), Locale::default())
}

#[tokio::test]
async fn the_proxy_is_asked_for_the_checked_address_or_with_remote_dns_the_name() {
    let (plain, secure) = (Site::start(), TlsSite::start(Certificate::Good, Speaks::Http2));
    plain.serve("/", "plain");
    secure.serve("/", "secure");
    for scheme in SCHEMES {
        for (dns, answers, asked) in
            [(ProxyDns::Local, &[&["127.0.0.1"][..]][..], "127.0.0.1"), (ProxyDns::Remote, &[], "www.orchard.test")]
        {
            let proxy = Proxy::start(LOCKED);
            let url = format!("{scheme}://{PROXY_CREDENTIALS}@127.0.0.1:{}", proxy.port());
            let client = trusting(&secure, through(&url, dns, answers));
            assert_eq!(text(&client, &plain.url("/")).await.unwrap(), "plain");
            assert_eq!(text(&client, &secure.url("/")).await.unwrap(), "secure");
            assert_eq!(proxy.asked(), [plain.port(), secure.port()].map(|port| format!("{asked}:{port}")));
        }
    }
    for request in [plain.requests(), secure.requests()].concat() {
        assert!(request.header("host").unwrap().starts_with("www.orchard.test:"));
        assert_eq!(request.header("proxy-authorization"), None);
    }
}

#[tokio::test]
async fn socks5h_implies_remote_dns() {
    let (site, proxy) = (Site::start(), Proxy::start(LOCKED));
    site.serve("/", "reached");
    let client = client(&format!("socks5h://{PROXY_CREDENTIALS}@127.0.0.1:{}", proxy.port()), ProxyDns::Local, &[]);
    assert_eq!(text(&client, &site.url("/")).await.unwrap(), "reached");
    assert_eq!(proxy.asked(), [format!("www.orchard.test:{}", site.port())]);
}

#[tokio::test]
async fn a_blocked_address_is_not_reached_through_the_proxy() {
    let (canary, proxy) = (Canary::start(), Proxy::start(ProxyRules::default()));
    for scheme in SCHEMES {
        let url = format!("{scheme}://127.0.0.1:{}", proxy.port());
        let local = ["127.0.0.2", "0x7f.2", "wiki", "printer.local", "db.internal."];
        for (dns, hosts) in [(ProxyDns::Remote, &local[..]), (ProxyDns::Local, &["www.orchard.test"])] {
            for host in hosts {
                let client = client(&url, dns, &[&["127.0.0.2"]]);
                assert_fails!(get(&client, &format!("http://{host}:{}/", canary.port())).await, Blocked, "127.0.0.2");
            }
        }
    }
    assert!(proxy.asked().is_empty() && !canary.was_contacted());
}

#[tokio::test]
async fn the_proxy_may_itself_be_at_a_blocked_address() {
    let (site, proxy) = (Site::start(), Proxy::start(ProxyRules::default()));
    site.serve("/", "reached");
    let proxy = Some(format!("socks5://localhost:{}", proxy.port()).parse().unwrap());
    let config = GuardConfig { proxy, proxy_dns: ProxyDns::Remote, ..GuardConfig::default() };
    let client = HttpClient::new(Guard::with_resolver(config, Answers::default()), Locale::default());
    assert_eq!(text(&client, &site.url("/")).await.unwrap(), "reached");
}

#[tokio::test]
async fn the_next_address_is_tried_through_the_proxy() {
    let site = Site::start();
    site.serve("/", "second");
    for scheme in SCHEMES {
        let proxy = Proxy::start(ProxyRules::default());
        let url = format!("{scheme}://127.0.0.1:{}", proxy.port());
        let client = client(&url, ProxyDns::Local, &[&["127.0.0.3", "127.0.0.1"]]);
        assert_eq!(text(&client, &site.url("/")).await.unwrap(), "second");
        assert_eq!(proxy.asked(), ["127.0.0.3", "127.0.0.1"].map(|host| format!("{host}:{}", site.port())));
        assert_fails!(
            get(&client, &format!("http://a.test:{}/", free_port())).await,
            Connect,
            "cannot connect to a.test"
        );
    }
}

#[tokio::test]
async fn a_proxy_without_tunnels_forwards_plain_http() {
    let (site, proxy) = (Site::start(), Proxy::start(ProxyRules { no_tunnels: true, ..LOCKED }));
    site.serve("/page", "forwarded");
    let url = format!("http://{PROXY_CREDENTIALS}@127.0.0.1:{}", proxy.port());
    let client = client(&url, ProxyDns::Local, &[&["127.0.0.1"]]);
    assert_eq!(text(&client, &site.url("/page?a=1")).await.unwrap(), "forwarded");
    assert_eq!(proxy.asked(), [format!("127.0.0.1:{}", site.port())]);
    assert_fails!(get(&client, &site.url("/").replace("http", "https")).await, Proxy, "refused a tunnel");
}

#[tokio::test]
async fn a_failing_proxy_is_named_and_never_bypassed() {
    let (site, proxy) = (Site::start(), Proxy::start(LOCKED));
    for scheme in SCHEMES {
        for (login, port, words) in [
            ("", proxy.port(), "user name and password"),
            ("crawler:hunter2@", proxy.port(), "user name and password"),
            ("crawler:hunter2@", free_port(), "cannot be reached"),
        ] {
            let client = client(&format!("{scheme}://{login}127.0.0.1:{port}"), ProxyDns::Local, &[&["127.0.0.1"]]);
            let result = get(&client, &site.url("/")).await;
            assert!(!format!("{result:?}").contains("hunter2"));
            assert_fails!(result, Proxy, words);
        }
    }
    assert!(site.requests().is_empty());
}

#[test]
fn a_proxy_setting_is_checked_and_its_password_never_shown() {
    let parsed = |text: &str| format!("{:?}", text.parse::<UpstreamProxy>());
    assert_eq!(parsed("socks5://me:hunter2@Proxy.example"), "Ok(socks5://proxy.example:1080)");
    assert_eq!(parsed("http://me:hunter2@[::1]:3128/"), "Ok(http://[::1]:3128)");
    for text in [
        "me:hunter2@proxy:3128",
        "ftp://me:hunter2@proxy",
        "http://me:hunter2/x@proxy",
        "http://me:1/hunter2@proxy",
        "socks5://",
        "socks5://:hunter2@proxy",
    ] {
        assert!(parsed(text).starts_with("Err") && !parsed(text).contains("hunter2"), "{text}");
    }
    assert!("sideways".parse::<ProxyDns>().is_err());
}
