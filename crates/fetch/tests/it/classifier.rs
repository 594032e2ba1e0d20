//! The pure classifier. Nothing here opens a socket.

use hermes_fetch::{AddressKind, AddressKind::*, classify};

use crate::fixture::allowing;

fn check(allow: &[&str], expected: Option<AddressKind>, addresses: &str) {
    for address in addresses.split_whitespace() {
        assert_eq!(classify(address.parse().unwrap(), &allowing(allow).allow), expected, "{address}");
    }
}

const METADATA: &str = "169.254.169.254 169.254.170.2 169.254.170.23 100.100.100.200 168.63.129.16 192.0.0.192
    fd00:ec2::254 fd20:ce::254 ::ffff:169.254.169.254 ::169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe::1
    2001:0:1:1:1:1:5601:5601 2600::5efe:169.254.169.254";

#[test]
fn both_ends_of_every_range_are_blocked() {
    check(&[], Some(Loopback), "127.0.0.0 127.255.255.255 ::1");
    check(&[], Some(Private), "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255");
    check(&[], Some(Private), "100.64.0.0 100.127.255.255 fc00:: fdff:ffff:: fec0::1");
    check(&[], Some(LinkLocal), "169.254.0.0 169.254.255.255 fe80:: febf:ffff::");
    check(&[], Some(Multicast), "224.0.0.0 239.255.255.255 ff00:: ff0e::1");
    check(&[], Some(Benchmarking), "198.18.0.0 198.19.255.255");
    check(
        &[],
        Some(Reserved),
        "0.0.0.0 0.255.255.255 192.0.0.0 192.0.0.8 192.0.0.11 192.0.0.170 192.0.0.255 192.0.2.0 192.0.2.255 192.88.99.2
        198.51.100.0 198.51.100.255 203.0.113.0 203.0.113.255 240.0.0.0 255.255.255.255
        :: ::8.8.8.8 64:ff9b:1::808:808 100::1 100:0:0:1::1 2001::1 2001:1::4 2001:2::1 2001:10::1 2001:1ff:ffff::
        2001:db8:: 2001:db8:ffff:: 3fff:: 3fff:fff:: 5f00::1 1fff:: 4000::",
    );
    check(&[], Some(Metadata), METADATA);
}

#[test]
fn neighbours_of_blocked_ranges_and_exceptions_are_allowed() {
    check(
        &[],
        None,
        "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 168.63.129.17
        169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.0.9 192.0.0.10 192.0.1.0 192.0.3.0 192.31.196.1
        192.52.193.1 192.167.255.255 192.169.0.0 192.175.48.1 198.17.255.255 198.20.0.0 198.51.101.0 203.0.114.0
        223.255.255.255 2000:: 2001:1::1 2001:1::3 2001:3::1 2001:4:112::1 2001:20::1 2001:30::1 2001:200:: 2001:db9::
        2620:4f:8000::1 3fff:1000:: ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2002:808:808::1",
    );
}

#[test]
fn an_embedded_address_is_checked_as_itself() {
    check(&[], Some(Private), "::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::1 2600::200:5efe:10.0.0.1");
    check(&[], Some(Loopback), "::ffff:127.0.0.1 64:ff9b::127.0.0.1 2002:7f00:1::");
    check(&["::/0"], Some(Loopback), "::ffff:127.0.0.1 64:ff9b::127.0.0.1 ::127.0.0.1 2001::80ff:fffe");
    check(&["10.1.0.0/16"], None, "::ffff:10.1.0.5 64:ff9b::10.1.0.5");
}

#[test]
fn an_allowed_range_opens_only_itself_and_never_metadata() {
    check(&["10.1.0.0/16", "fd12::/16"], None, "10.1.0.0 10.1.255.255 fd12::5");
    check(&["10.1.0.0/16", "fd12::/16"], Some(Private), "10.0.255.255 10.2.0.0 fd13::5");
    check(&["0.0.0.0/0", "::/0", "169.254.169.254/32"], Some(Metadata), METADATA);
}
