//! One plain HTTP request and its response.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use hermes_fetch::{CookieJar, HttpClient, Purpose, Request};
use hermes_test_support::{Reply, Site, free_port};
use url::Url;

use crate::fixture::{assert_fails, client, get, guard, text};

/// Answers every request with the same bytes, and counts connections.
struct Raw {
    port: u16,
    opened: Arc<AtomicUsize>,
    closed: Arc<AtomicUsize>,
}

impl Raw {
    fn start(answer: impl Into<Vec<u8>>) -> Self {
        let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), answer.into());
        let raw = Self { port: listener.local_addr().unwrap().port(), opened: Arc::default(), closed: Arc::default() };
        let (opened, closed) = (raw.opened.clone(), raw.closed.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                opened.fetch_add(1, SeqCst);
                let (answer, closed) = (answer.clone(), closed.clone());
                std::thread::spawn(move || {
                    let mut ends = BufReader::new(&stream).lines().map_while(Result::ok).filter(String::is_empty);
                    ends.all(|_| (&stream).write_all(&answer).is_ok());
                    closed.fetch_add(1, SeqCst);
                });
            }
        });
        raw
    }

    fn url(&self, host: &str) -> String {
        format!("http://{host}:{}/a/b#part", self.port)
    }

    async fn has_open(&self, expected: usize) {
        let open = || self.opened.load(SeqCst) - self.closed.load(SeqCst);
        for _ in 0..2000 {
            if open() == expected {
                return;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        panic!("{} connections are open, not {expected}", open());
    }
}

const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

async fn sent(site: &Site, request: Request<'_>) -> hermes_test_support::Request {
    let client = HttpClient::new(guard(), "zh_CN.UTF-8".parse().unwrap());
    client.get(request, &mut CookieJar::default()).await.unwrap();
    site.requests().pop().unwrap()
}

fn names(request: &hermes_test_support::Request) -> String {
    request.headers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn headers_have_chromes_order_and_case() {
    let site = Site::start();
    let [secure, plain] = ["localhost", "www.orchard.test"].map(|host| site.url_on(host, "/").parse::<Url>().unwrap());

    let page = sent(&site, Request::new(&secure)).await;
    assert_eq!(
        names(&page),
        "Host Connection sec-ch-ua sec-ch-ua-mobile sec-ch-ua-platform Upgrade-Insecure-Requests User-Agent Accept \
         Sec-Fetch-Site Sec-Fetch-Mode Sec-Fetch-User Sec-Fetch-Dest Accept-Encoding Accept-Language"
    );
    assert_eq!(page.header("accept-encoding"), Some("gzip, deflate, br, zstd"));
    assert_eq!(page.header("accept-language"), Some("zh-CN,zh;q=0.9"));
    let version = page.header("user-agent").unwrap().split("Chrome/").nth(1).unwrap().split('.').next().unwrap();
    assert!(page.header("sec-ch-ua").unwrap().contains(&format!("\"Chromium\";v=\"{version}\"")));

    let image = sent(&site, Request { purpose: Purpose::Image, referer: Some(&secure), ..Request::new(&secure) }).await;
    assert_eq!(
        names(&image),
        "Host Connection sec-ch-ua-platform User-Agent sec-ch-ua sec-ch-ua-mobile Accept Sec-Fetch-Site \
         Sec-Fetch-Mode Sec-Fetch-Dest Referer Accept-Encoding Accept-Language"
    );

    let stale = sent(&site, Request { etag: Some("W/\"1\""), last_modified: Some("x"), ..Request::new(&plain) }).await;
    assert_eq!(
        names(&stale),
        "Host Connection Upgrade-Insecure-Requests User-Agent Accept Accept-Encoding Accept-Language If-None-Match \
         If-Modified-Since"
    );
}

#[tokio::test]
async fn a_referer_discloses_only_what_a_browsers_would() {
    let site = Site::start();
    let url = site.url("/").parse().unwrap();
    for (referer, expected) in [
        (site.url_on("me:secret@www.orchard.test", "/a?b#c"), Some(site.url("/a?b"))),
        ("http://other.test/private?token=1".into(), Some("http://other.test/".into())),
        ("https://other.test/".into(), None),
    ] {
        let request = sent(&site, Request { referer: Some(&referer.parse().unwrap()), ..Request::new(&url) }).await;
        assert_eq!(request.header("referer"), expected.as_deref());
    }
}

#[tokio::test]
async fn cookies_live_in_the_jar_and_not_in_the_client() {
    let site = Site::start();
    site.serve("/", Reply::redirect("/").header("Set-Cookie", "a=1").header("Set-Cookie", "b=2; HttpOnly"));
    let (client, url, mut jar) = (client(), site.url("/").parse().unwrap(), CookieJar::default());
    for _ in 0..2 {
        assert_eq!(client.get(Request::new(&url), &mut jar).await.unwrap().status(), 302);
    }
    get(&client, url.as_str()).await.unwrap();
    let requests = site.requests();
    assert_eq!(
        requests.iter().map(|request| request.header("cookie")).collect::<Vec<_>>(),
        [None, Some("a=1; b=2"), None]
    );
}

#[tokio::test]
async fn a_location_is_resolved_as_in_a_browser() {
    for (status, location, expected) in [
        (302, "http://b.test/报告?词=1".as_bytes(), Some("http://b.test/%E6%8A%A5%E5%91%8A?%E8%AF%8D=1#part")),
        (301, b"//b.test/\xb1\xa8#own", Some("http://b.test/%B1%A8#own")),
        (308, "https://bücher.test/a b".as_bytes(), Some("https://xn--bcher-kva.test/a%20b#part")),
        (303, b"../c%2Fd", Some("/c%2Fd#part")),
        (307, b"http://[", Some("invalid IPv6 address")),
        (201, b"/made", None),
        (304, b"/same", None),
    ] {
        let head = format!("HTTP/1.1 {status} X\r\nContent-Length: 0\r\nLocation: ");
        let server = Raw::start([head.as_bytes(), location, b"\r\n\r\n"].concat());
        let location = get(&client(), &server.url("a.test")).await.unwrap().location();
        let location = location.map(|url| url.map_or_else(|error| error.to_string(), String::from));
        assert_eq!(
            location.as_deref().map(|url| url.trim_start_matches(&format!("http://a.test:{}", server.port))),
            expected
        );
    }
}

#[tokio::test]
async fn sloppy_heads_are_read_and_other_protocols_are_named() {
    let many = "X-Filler: 1\r\n".repeat(300);
    let sloppy = format!(
        "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200\nA : 1\r\nB: 1\r\n 2\r\nno colon\r\n{many}Content-Length: 2\r\n\r\nok"
    );
    assert_eq!(text(&client(), &Raw::start(sloppy).url("a.test")).await.unwrap(), "ok");
    assert_fails!(
        get(&client(), &Raw::start("SSH-2.0-OpenSSH\r\n").url("a.test")).await,
        MalformedResponse,
        "not answer in HTTP"
    );
    let endless = format!("HTTP/1.1 200 OK\r\nX: {}", "x".repeat(1 << 20));
    assert_fails!(get(&client(), &Raw::start(endless).url("a.test")).await, MalformedResponse, "too large");
    assert_fails!(get(&client(), "ftp://a.test/").await, Protocol, "only http and https");
}

#[tokio::test]
async fn a_failed_connection_is_tried_once_more() {
    let site = Site::start();
    site.route("/once", |request| if request.earlier == 0 { Reply::hang_up() } else { Reply::html("back") });
    site.serve("/always", Reply::hang_up());
    assert_eq!(text(&client(), &site.url("/once")).await.unwrap(), "back");
    let result = get(&client(), &site.url("/always?token=secret")).await;
    assert!(!format!("{result:?}").contains("secret"));
    assert_fails!(result, HungUp, "www.orchard.test hung up");
    assert_eq!(site.hits("/always"), 2);
    assert_fails!(get(&client(), &format!("http://a.test:{}/", free_port())).await, Connect, "refused");
}

#[tokio::test]
async fn truncated_body_is_an_error() {
    let site = Site::start();
    let half = Reply::streamed(|out| out.write_all(b"4\r\nhalf\r\n"));
    site.serve("/length", half.clone().header("Content-Length", "9000"));
    site.serve("/chunks", half.header("Transfer-Encoding", "chunked"));
    for path in ["/length", "/chunks"] {
        assert_fails!(text(&client(), &site.url(path)).await, Body, "ended early");
    }
}

#[tokio::test]
async fn a_connection_is_kept_even_when_a_small_body_goes_unread() {
    let (server, client) = (Raw::start(OK), client());
    for _ in 0..5 {
        get(&client, &server.url("a.test")).await.unwrap();
        assert_eq!(text(&client, &server.url("a.test")).await.unwrap(), "ok");
    }
    assert_eq!(server.opened.load(SeqCst), 1);
}

#[tokio::test]
async fn idle_connections_are_bounded_and_expire() {
    let (server, client) = (Raw::start(OK), client());
    for host in 0..200 {
        text(&client, &server.url(&format!("host{host}.test"))).await.unwrap();
    }
    server.has_open(32).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(31)).await;
    tokio::time::resume();
    server.has_open(0).await;
}

#[tokio::test]
async fn cancelling_closes_the_connection() {
    let client = client();
    let stalled = Raw::start("HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\nstart");
    let mut response = get(&client, &stalled.url("a.test")).await.unwrap();
    assert!(response.chunk().await.unwrap().is_some());
    drop(response);
    stalled.has_open(0).await;

    let silent = Raw::start("");
    let url = silent.url("a.test");
    tokio::select! {
        response = get(&client, &url) => panic!("{response:?}"),
        () = silent.has_open(1) => {}
    }
    silent.has_open(0).await;
}
