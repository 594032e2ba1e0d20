//! TLS, HTTP/2, and how both look on the wire.

use std::{collections::BTreeMap, io::Read, net::TcpListener};

use hermes_fetch::{CookieJar, HttpClient, Locale, Request};
use hermes_test_support::{
    Reply,
    tls::{Certificate, Speaks, TlsSite},
};

use crate::fixture::{assert_fails, client, get, guard, text, trusting};

#[tokio::test]
async fn both_versions_work_and_keep_their_connection() {
    for speaks in [Speaks::Http1, Speaks::Http2] {
        let site = TlsSite::start(Certificate::Good, speaks);
        let page = "a line of the page\n".repeat(20_000);
        site.serve("*", page.as_str());
        let client = trusting(&site, guard());
        for path in ["/one", "/two?a=b|c^{d}`", "/three#part"] {
            assert_eq!(text(&client, &site.url(path)).await.unwrap(), page);
        }
        let [connection] = &site.connections()[..] else { panic!("{speaks:?} connected again") };
        assert_eq!(connection.server_name.as_deref(), Some("www.orchard.test"));
        assert_eq!(connection.http2, speaks == Speaks::Http2);
        assert_eq!(site.requests()[2].target, "/three");
    }
}

#[tokio::test]
async fn an_address_and_a_trailing_dot_are_verified_too() {
    let site = TlsSite::start(Certificate::Good, Speaks::Http2);
    site.serve("/", "here");
    for host in ["127.0.0.1", "www.orchard.test."] {
        assert_eq!(text(&trusting(&site, guard()), &site.url_on(host, "/")).await.unwrap(), "here");
    }
    let names: Vec<_> = site.connections().into_iter().map(|connection| connection.server_name).collect();
    assert_eq!(names, [None, Some("www.orchard.test".into())]);
}

#[tokio::test]
async fn bad_certificate_is_rejected_with_the_reason() {
    for (certificate, words) in [
        (Certificate::Expired, "expired"),
        (Certificate::WrongName, "mismatch"),
        (Certificate::SelfSigned, "SSL_CERT_FILE"),
    ] {
        let site = TlsSite::start(certificate, Speaks::Http2);
        assert_fails!(get(&trusting(&site, guard()), &site.url("/")).await, Tls, words);
        assert!(site.requests().is_empty());
    }
}

#[tokio::test]
async fn an_unknown_authority_is_refused_and_a_useless_roots_file_is_named() {
    let site = TlsSite::start(Certificate::Good, Speaks::Http1);
    assert_fails!(get(&client(), &site.url("/")).await, UnknownIssuer, "not trusted");
    let client = HttpClient::with_roots_file(guard(), Locale::default(), Some("/nonexistent/roots.pem".into()));
    assert_fails!(get(&client, &site.url("/")).await, UnknownIssuer, "/nonexistent/roots.pem");
}

#[tokio::test]
async fn server_that_offers_http2_and_then_refuses_it_gets_http1() {
    let site = TlsSite::start(Certificate::Good, Speaks::Http2ThenRefuses);
    site.serve("/", "older");
    assert_eq!(text(&trusting(&site, guard()), &site.url("/")).await.unwrap(), "older");
}

#[tokio::test]
async fn http2_failures_are_told_apart() {
    let site = TlsSite::start(Certificate::Good, Speaks::Http2);
    site.serve("/reset", Reply::hang_up());
    site.serve("/short", Reply::streamed(|out| out.write_all(b"half")).header("Content-Length", "900"));
    let client = trusting(&site, guard());
    assert_fails!(get(&client, &site.url("/reset")).await, HungUp, "www.orchard.test");
    assert!(text(&client, &site.url("/short")).await.is_err());
}

#[tokio::test]
async fn http2_preface_matches_chrome() {
    let site = TlsSite::start(Certificate::Good, Speaks::Http2);
    site.serve("/", Reply::html("").header("Set-Cookie", "a=1").header("Set-Cookie", "b=2; Secure"));
    let (client, url, mut jar) = (trusting(&site, guard()), site.url("/").parse().unwrap(), CookieJar::default());
    for _ in 0..2 {
        client.get(Request::new(&url), &mut jar).await.unwrap();
    }

    let received = &site.connections()[0].received;
    let mut rest = received.strip_prefix(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").unwrap();
    let mut first_of_type = BTreeMap::new();
    while let [0, high, low, kind, _, _, _, _, _, after @ ..] = rest {
        let payload;
        (payload, rest) = after.split_at(usize::from(u16::from_be_bytes([*high, *low])));
        first_of_type.entry(*kind).or_insert(payload);
    }
    let settings = [(1u16, 65_536u32), (2, 0), (4, 6_291_456), (6, 262_144)];
    assert_eq!(
        first_of_type[&4],
        settings.map(|(id, value)| [&id.to_be_bytes()[..], &value.to_be_bytes()].concat()).concat()
    );
    assert_eq!(first_of_type[&8], 15_663_105u32.to_be_bytes());
    // Exclusive on stream 0 with weight 256, then `:method: GET`, then `:authority`.
    assert_eq!(first_of_type[&1][..7], [0x80, 0, 0, 0, 255, 0x82, 0x41]);

    let names: Vec<_> = site.requests()[1].headers.iter().skip(1).map(|(name, _)| name.clone()).collect();
    assert_eq!(
        names.join(" "),
        "sec-ch-ua sec-ch-ua-mobile sec-ch-ua-platform upgrade-insecure-requests user-agent accept sec-fetch-site \
         sec-fetch-mode sec-fetch-user sec-fetch-dest accept-encoding accept-language cookie cookie priority"
    );
}

/// Splits off a field whose length stands in its first `width` bytes.
fn field<'a>(bytes: &mut &'a [u8], width: usize) -> &'a [u8] {
    let length = bytes.split_off(..width).unwrap().iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    bytes.split_off(..length).unwrap()
}

/// 16-bit codes in hexadecimal, with each random GREASE value as `G`.
fn codes(bytes: &[u8]) -> String {
    let code = |pair: &[u8]| match pair {
        [high, low] if high == low && high & 0xf == 0xa => "G".into(),
        _ => format!("{:02x}{:02x}", pair[0], pair[1]),
    };
    bytes.chunks(2).map(code).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn client_hello_matches_chrome() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://www.orchard.test:{}/", listener.local_addr().unwrap().port());
    let server = std::thread::spawn(move || {
        let (mut stream, mut header) = (listener.accept().unwrap().0, [0; 5]);
        stream.read_exact(&mut header).unwrap();
        let mut hello = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
        stream.read_exact(&mut hello).unwrap();
        std::io::Write::write_all(&mut stream, b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
        hello
    });
    assert_fails!(get(&client(), &url).await, Tls, "may need http://");

    let hello = server.join().unwrap();
    let mut rest = &hello[4 + 2 + 32..];
    let [_session, ciphers, _compression, mut list] = [1, 2, 1, 2].map(|width| field(&mut rest, width));
    let mut extensions = BTreeMap::new();
    while let Some(kind) = list.split_off(..2) {
        extensions.insert(codes(kind), field(&mut list, 2));
    }
    assert_eq!(codes(ciphers), "G 1301 1302 1303 c02b c02f c02c c030 cca9 cca8 c013 c014 009c 009d 002f 0035");
    assert_eq!(
        extensions.keys().cloned().collect::<Vec<_>>().join(" "),
        "0000 0005 000a 000b 000d 0010 0012 0017 001b 0023 002b 002d 0033 44cd G fe0d ff01"
    );
    assert_eq!(codes(&extensions["000a"][2..]), "G 11ec 001d 0017 0018");
    assert_eq!(codes(&extensions["000d"][2..]), "0403 0804 0401 0503 0805 0501 0806 0601");
    assert_eq!(codes(&extensions["002b"][1..]), "G 0304 0303");
    assert_eq!(extensions["0033"].len(), 1263, "key shares for GREASE, X25519MLKEM768 and X25519");
    assert_eq!(extensions["001b"], [2, 0, 2]);
}
