//! Resolving, checking and connecting.

use hermes_fetch::{AddressKind, BlockedAddress, Error, Guard, GuardConfig, HostOverride, HttpClient, Locale};
use hermes_test_support::{Canary, Reply, Site};
use url::{Host, Url};

use crate::fixture::{Answers, allowing, assert_fails, client, get, guard, text};

/// One of the many ways to write 127.`rest`.
fn spelling(random: &mut fastrand::Rng, rest: [u8; 3]) -> String {
    let number = u32::from_be_bytes([127, rest[0], rest[1], rest[2]]);
    let (high, low, dotted) = (number >> 16, number & 0xffff, std::net::Ipv4Addr::from(number));
    match random.u8(..12) {
        0 => return format!("[::ffff:{dotted}]"),
        1 => return format!("[0:0:0:0:0:FFFF:{high:04X}:{low:x}]"),
        _ => {}
    }
    let leading = random.usize(..4);
    let mut parts: Vec<u32> = number.to_be_bytes()[..leading].iter().map(|&byte| byte.into()).collect();
    parts.push(number & (u32::MAX >> (8 * leading)));
    let parts: Vec<String> = (parts.iter())
        .map(|part| match (random.u8(..4), "0".repeat(random.usize(..3))) {
            (0, zeros) => format!("0x{zeros}{part:x}"),
            (1, zeros) => format!("0X{zeros}{part:X}"),
            (2, zeros) => format!("0{zeros}{part:o}"),
            _ => part.to_string(),
        })
        .collect();
    let plain = parts.join(".") + if random.bool() { "." } else { "" };
    (plain.chars())
        .map(|character| match (random.u8(..12), character) {
            (0, _) => format!("%{:02x}", u32::from(character)),
            (1, '.') => "。".into(),
            (1, _) => char::from_u32(u32::from(character) + 0xfee0).unwrap().into(),
            (2, _) => format!("\u{ad}{character}"),
            _ => character.into(),
        })
        .collect()
}

#[tokio::test]
async fn every_spelling_of_an_address_is_checked_as_that_address() {
    let (guard, mut random) = (guard(), fastrand::Rng::with_seed(7));
    for _ in 0..3000 {
        let rest = [random.u8(..), random.u8(..), random.u8(2..)];
        let written = spelling(&mut random, rest);
        let url = Url::parse(&format!("http://{written}/")).unwrap();
        // From a URL, and as the unparsed name that a proxy protocol carries.
        for host in [url.host().unwrap(), Host::Domain(&written)] {
            let Err(Error::Blocked(closed)) = guard.check(&host, 80).await else { panic!("{written} was let through") };
            assert_eq!(closed.address, std::net::IpAddr::from([127, rest[0], rest[1], rest[2]]), "{written}");
        }
    }
}

#[tokio::test]
async fn no_spelling_reaches_a_blocked_listener() {
    let (canary, client, mut random) = (Canary::start(), client(), fastrand::Rng::with_seed(11));
    for _ in 0..200 {
        let url = format!("http://{}:{}/", spelling(&mut random, [0, 0, 2]), canary.port());
        assert_fails!(get(&client, &url).await, Blocked, "127.0.0.2");
    }
    assert!(!canary.was_contacted());
}

#[tokio::test]
async fn dns_rebinding_does_not_reach_a_blocked_address() {
    let (site, canary) = (Site::start(), Canary::start());
    site.serve("/", Reply::streamed(|out| out.write_all(b"public")));
    let rebinding = || {
        let answers = Answers::new(&[&["127.0.0.1"], &["127.0.0.2"]]);
        let guard = Guard::with_resolver(allowing(&["127.0.0.1/32"]), answers.clone());
        (HttpClient::new(guard, Locale::default()), answers)
    };

    let (client, answers) = rebinding();
    assert_eq!((text(&client, &site.url("/")).await.unwrap().as_str(), answers.lookups()), ("public", 1));
    assert_fails!(get(&client, &site.url("/")).await, Blocked, "www.orchard.test leads to 127.0.0.2");

    // Nothing listens at the first answer, so the client tries again, and must check again.
    let (client, _) = rebinding();
    assert!(get(&client, &format!("http://www.orchard.test:{}/", canary.port())).await.is_err());
    assert!(!canary.was_contacted());
}

#[tokio::test]
async fn one_blocked_address_blocks_the_host() {
    let guard = Guard::with_resolver(allowing(&["127.0.0.1/32"]), Answers::new(&[&["127.0.0.1", "127.0.0.2"]]));
    assert_fails!(guard.check(&Host::Domain("mixed.test"), 80).await, Blocked, "a loopback address");
}

#[tokio::test]
async fn the_next_address_is_tried_when_the_first_fails() {
    let site = Site::start();
    site.serve("/", "second");
    let guard = Guard::with_resolver(allowing(&["127.0.0.0/8"]), Answers::new(&[&["127.0.0.3", "127.0.0.1"]]));
    assert_eq!(text(&HttpClient::new(guard, Locale::default()), &site.url("/")).await.unwrap(), "second");
}

#[tokio::test]
async fn localhost_is_loopback_without_asking_dns() {
    let answers = Answers::default();
    let (closed, open) = (GuardConfig::default(), allowing(&["127.0.0.1/32"]));
    let (closed, open) = (Guard::with_resolver(closed, answers.clone()), Guard::with_resolver(open, answers.clone()));
    for name in ["localhost", "LOCALHOST.", "app.localhost"] {
        assert_fails!(closed.check(&Host::Domain(name), 80).await, Blocked, "loopback");
        assert_eq!(open.check(&Host::Domain(name), 80).await.unwrap().addresses(), [std::net::Ipv4Addr::LOCALHOST]);
    }
    assert_eq!(answers.lookups(), 0);
}

#[tokio::test]
async fn overrides_match_in_order_and_are_checked() {
    let overrides = ["Inner.test=127.0.0.2", " *.test = 127.0.0.1 ", "bücher.example=127.0.0.1"];
    let overrides = overrides.map(|entry| entry.parse().unwrap()).into();
    let guard = Guard::with_resolver(GuardConfig { overrides, ..allowing(&["127.0.0.1/32"]) }, Answers::default());
    for name in ["a.test", "a.inner.test", "xn--bcher-kva.example"] {
        assert!(guard.check(&Host::Domain(name), 80).await.is_ok(), "{name}");
    }
    assert_fails!(guard.check(&Host::Domain("INNER.test."), 80).await, Blocked, "127.0.0.2");
    for name in ["test", "contest"] {
        assert_fails!(guard.check(&Host::Domain(name), 80).await, Dns, name);
    }
}

#[test]
fn a_bad_override_says_what_is_wrong() {
    for (entry, words) in [
        ("wiki.corp", "name=address"),
        ("wiki.corp=nowhere", "not an IP address"),
        ("wiki.corp=127.0.0.1:80", "not an IP address"),
        ("w*.corp=127.0.0.1", "not a host name"),
        ("127.0.0.2=127.0.0.1", "not a host name"),
        ("=127.0.0.1", "not a host name"),
    ] {
        assert!(entry.parse::<HostOverride>().unwrap_err().contains(words), "{entry}");
    }
}

#[tokio::test]
async fn a_malformed_name_is_never_looked_up() {
    for name in ["", "a..test", "127.0.0.2..", "a.test\r\nHost: b", "a b.test", "a\0.test", &"a.".repeat(200)] {
        assert_fails!(guard().check(&Host::Domain(name), 80).await, Dns, "is not a host name");
    }
}

#[tokio::test]
async fn own_port_is_blocked_while_listening() {
    let site = Site::start();
    let guard = Guard::with_resolver(allowing(&["127.0.0.0/8", "::1/128"]), Answers::new(&[&["127.0.0.1"]]));
    let closure = guard.close_port(site.port());
    for host in ["127.0.0.1", "[::ffff:127.0.0.1]", "::1", "localhost", "www.orchard.test"] {
        let Err(Error::Blocked(closed)) = guard.check(&Host::Domain(host), site.port()).await else { panic!("{host}") };
        assert!(closed.kind == AddressKind::OwnPort && !closed.can_be_opened());
    }
    assert!(guard.check(&Host::Domain("localhost"), site.port() - 1).await.is_ok());
    drop(closure);
    assert!(guard.check(&Host::Domain("localhost"), site.port()).await.is_ok());
}

#[test]
fn the_vpn_range_is_explained() {
    let (address, kind) = ([198, 18, 0, 7].into(), AddressKind::Benchmarking);
    let closed = BlockedAddress { host: "shop.example".into(), address, port: 443, kind };
    assert!(closed.can_be_opened() && closed.to_string().contains("some VPNs answer every name from 198.18.0.0/15"));
}
