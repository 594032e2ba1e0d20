//! The one way out: resolve a host, judge every address, then connect to an address that was judged.
//!
//! Judging a name and then letting a client resolve it again would let a DNS server answer the two look-ups
//! differently. So a connection takes a [`Target`], which holds the addresses and which only [`Guard::check`] makes.

mod classify;
mod dial;
mod overrides;
mod proxy;
mod resolve;
mod tunnel;

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket},
    sync::{Arc, Mutex},
};

use ipnet::IpNet;
use url::Host;

pub use classify::{AddressKind, classify};
pub(crate) use dial::Forwarding;
pub use overrides::HostOverride;
pub use proxy::{ProxyDns, UpstreamProxy};
pub use resolve::Resolver;
pub(crate) use resolve::{is_localhost, is_within};

use crate::{Error, locked};

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// What the guard lets through, and by which way.
#[derive(Clone, Debug, Default)]
pub struct GuardConfig {
    /// Ranges that are open although they are not public.
    pub allow: Vec<IpNet>,
    /// Fixed answers for names. The first match wins, and its address is still judged.
    pub overrides: Vec<HostOverride>,
    /// The proxy that every connection goes through.
    pub proxy: Option<UpstreamProxy>,
    /// Who resolves names when there is a proxy.
    pub proxy_dns: ProxyDns,
}

/// Decides which addresses may be reached, and makes every connection.
#[derive(Clone)]
pub struct Guard(Arc<Shared>);

struct Shared {
    config: GuardConfig,
    resolver: Box<dyn Resolver>,
    own_ports: Mutex<Vec<u16>>,
}

/// A host and port that the guard has let through.
#[derive(Clone, Debug)]
pub struct Target {
    host: Host,
    port: u16,
    /// Empty when the name is the proxy's to resolve.
    addresses: Vec<IpAddr>,
}

impl Target {
    /// The addresses that were judged. There are none when the proxy resolves the name.
    pub fn addresses(&self) -> &[IpAddr] {
        &self.addresses
    }
}

impl Guard {
    /// A guard that resolves names as the system does.
    pub fn new(config: GuardConfig) -> Self {
        Self::with_resolver(config, resolve::System::default())
    }

    /// A guard that asks `resolver` for the names that no override covers.
    pub fn with_resolver(config: GuardConfig, resolver: impl Resolver) -> Self {
        Self(Arc::new(Shared { config, resolver: Box::new(resolver), own_ports: Mutex::default() }))
    }

    /// Closes `port` on this machine's addresses, whatever ranges are open, until the closure is dropped.
    #[must_use = "the port opens again when this is dropped"]
    pub fn close_port(&self, port: u16) -> PortClosure {
        locked(&self.0.own_ports).push(port);
        PortClosure { guard: self.clone(), port }
    }

    /// Resolves `host` and judges every address. One closed address closes the host.
    pub async fn check(&self, host: &Host<&str>, port: u16) -> Result<Target, Error> {
        let host = resolve::normalise(host)?;
        let addresses = match &host {
            Host::Ipv4(address) => vec![IpAddr::V4(*address)],
            Host::Ipv6(address) => vec![IpAddr::V6(*address)],
            Host::Domain(name) => self.resolve(name).await?,
        };
        let addresses: Vec<IpAddr> = addresses.iter().map(IpAddr::to_canonical).collect();
        for &address in &addresses {
            let own = || self.is_own(address, port).then_some(AddressKind::OwnPort);
            if let Some(kind) = own().or_else(|| classify(address, &self.0.config.allow)) {
                return Err(Error::Blocked(BlockedAddress { host: host.to_string(), address, port, kind }));
            }
        }
        Ok(Target { host, port, addresses })
    }

    async fn resolve(&self, name: &str) -> Result<Vec<IpAddr>, Error> {
        let config = &self.0.config;
        if let Some(address) = config.overrides.iter().find_map(|entry| entry.address_of(name)) {
            return Ok(vec![address]);
        }
        if resolve::is_localhost(name) {
            // Where only one of the two is open, `localhost` means that one.
            let open: Vec<_> =
                LOOPBACK.into_iter().filter(|&address| classify(address, &config.allow).is_none()).collect();
            return Ok(if open.is_empty() { LOOPBACK.to_vec() } else { open });
        }
        if config.proxy.is_some() && config.proxy_dns == ProxyDns::Remote && !resolve::is_local(name) {
            return Ok(Vec::new());
        }
        match self.0.resolver.resolve(name).await {
            Ok(addresses) if addresses.is_empty() => Err(Error::Dns(format!("{name} has no address"))),
            Ok(addresses) => Ok(addresses),
            Err(error) => Err(Error::Dns(format!("cannot resolve {name}: {error}"))),
        }
    }

    fn is_own(&self, address: IpAddr, port: u16) -> bool {
        let listening = locked(&self.0.own_ports).contains(&port);
        // Only an address of this machine can be bound, and asking each time follows interfaces that come and go.
        listening && (address.is_loopback() || address.is_unspecified() || UdpSocket::bind((address, 0)).is_ok())
    }
}

/// Keeps one of our own ports closed. See [`Guard::close_port`].
pub struct PortClosure {
    guard: Guard,
    port: u16,
}

impl Drop for PortClosure {
    fn drop(&mut self) {
        let mut ports = locked(&self.guard.0.own_ports);
        if let Some(position) = ports.iter().position(|&port| port == self.port) {
            ports.swap_remove(position);
        }
    }
}

/// An address that the guard refused, and why.
#[derive(Clone, Debug)]
pub struct BlockedAddress {
    /// The host that was asked for.
    pub host: String,
    /// The address that it leads to.
    pub address: IpAddr,
    /// The port that was asked for.
    pub port: u16,
    /// Why the address is closed.
    pub kind: AddressKind,
}

impl BlockedAddress {
    /// Whether allowing its range would open it.
    pub fn can_be_opened(&self) -> bool {
        !matches!(self.kind, AddressKind::Metadata | AddressKind::OwnPort)
    }
}

impl fmt::Display for BlockedAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, address, port, kind } = self;
        if host.trim_matches(['[', ']']) == address.to_string() {
            write!(f, "{host} is {kind}")?;
        } else {
            write!(f, "{host} leads to {address}, which is {kind}")?;
        }
        match kind {
            AddressKind::OwnPort => write!(f, " on port {port}"),
            AddressKind::Benchmarking => write!(f, " (some VPNs answer every name from 198.18.0.0/15)"),
            _ => Ok(()),
        }
    }
}
