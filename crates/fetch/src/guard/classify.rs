//! Which addresses are blocked, by IANA's IPv4 and IPv6 special-purpose address registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use crate::error::AddressKind;

/// Why `address` is blocked, or `None` if it is public or lies in `allow`.
pub fn classify(address: IpAddr, allow: &[IpNet]) -> Option<AddressKind> {
    let address = address.to_canonical();
    let (own, embedded) = match address {
        IpAddr::V4(address) => (kind_of_v4(address), None),
        IpAddr::V6(address) => (kind_of_v6(address), embedded_v4(address)),
    };
    let embedded = embedded.and_then(|inner| classify(inner.into(), allow));
    if [own, embedded].contains(&Some(AddressKind::Metadata)) {
        return Some(AddressKind::Metadata);
    }
    // Allowing an IPv6 range does not allow the blocked IPv4 hosts that a gateway in it would translate to.
    own.filter(|_| !allow.iter().any(|range| range.contains(&address))).or(embedded)
}

fn kind_of_v4(address: Ipv4Addr) -> Option<AddressKind> {
    Some(match address.octets() {
        [169, 254, 169, 254] // Most clouds
        | [169, 254, 170, 2 | 23] // AWS ECS and EKS
        | [169, 254, 0, 23] // Tencent
        | [169, 254, 42, 42] // Scaleway
        | [100, 100, 100, 200] // Alibaba
        | [100, 96, 0, 96] // Volcengine
        | [192, 0, 0, 192] // Oracle
        | [168, 63, 129, 16] // Azure
        => AddressKind::Metadata,
        [127, ..] => AddressKind::Loopback,
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => AddressKind::Private,
        [169, 254, ..] => AddressKind::LinkLocal,
        [198, 18 | 19, ..] => AddressKind::Benchmarking,
        [224..=239, ..] => AddressKind::Multicast,
        // The PCP and TURN anycast addresses are the reachable exceptions in 192.0.0.0/24.
        [192, 0, 0, 9 | 10] => return None,
        [0 | 240..=255, ..] | [192, 0, 0 | 2, _] | [192, 88, 99, _] | [198, 51, 100, _] | [203, 0, 113, _] => {
            AddressKind::Reserved
        }
        _ => return None,
    })
}

fn kind_of_v6(address: Ipv6Addr) -> Option<AddressKind> {
    Some(match address.segments() {
        [0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254 | 0x23] // AWS
        | [0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254] // Google
        | [0xfd00, 0x42, 0, 0, 0, 0, 0, 0x42] // Scaleway
        | [0xfd00, 0xc1, 0, 0, 0, 0, 0xa9fe, 0xa9fe] // Oracle
        | [0xfd00, 0xa9fe, 0xa9fe, 0, 0, 0, 0, 1] // Linode
        | [0xfe80, 0, 0, 0, 0, 0, 0xa9fe, 0xa9fe] // OpenStack
        => AddressKind::Metadata,
        [0, 0, 0, 0, 0, 0, 0, 1] => AddressKind::Loopback,
        [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => AddressKind::Private,
        [0xfe80..=0xfebf, ..] => AddressKind::LinkLocal,
        [0xff00..=0xffff, ..] => AddressKind::Multicast,
        // NAT64 is as reachable as the IPv4 address in it.
        [0x64, 0xff9b, 0, 0, 0, 0, _, _] => return None,
        // The reachable exceptions in 2001::/23: anycast services, AMT, AS112, ORCHIDv2 and drone tags.
        [0x2001, 1, 0, 0, 0, 0, 0, 1..=3] | [0x2001, 3 | 0x20..=0x3f, ..] | [0x2001, 4, 0x112, ..] => return None,
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => AddressKind::Reserved,
        [0x2000..=0x3fff, ..] => return None,
        _ => AddressKind::Reserved,
    })
}

/// The IPv4 address that a gateway or tunnel would deliver to.
fn embedded_v4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let (high, low) = match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 0 | 1] => return None,
        [0, 0, 0, 0, 0 | 0xffff, 0, high, low] // IPv4-compatible and IPv4-translated
        | [0x64, 0xff9b, 0 | 1, _, _, _, high, low] // NAT64
        | [0x2002, high, low, ..] // 6to4
        => (high, low),
        [0x2001, 0, .., high, low] => (!high, !low), // Teredo
        [.., 0 | 0x200, 0x5efe, high, low] => (high, low), // ISATAP
        _ => return None,
    };
    Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
}
