//! Resolves a host and checks its addresses.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket},
    sync::{Arc, Mutex},
};

use ipnet::IpNet;
use url::Host;

use super::{
    classify::classify,
    overrides::HostOverride,
    proxy::{ProxyDns, UpstreamProxy},
    resolve::{self, Resolver},
};
use crate::{
    error::{AddressKind, BlockedAddress, Error},
    origin::is_localhost,
    sync::locked,
};

pub(super) const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// Which addresses the guard allows, and how it connects to them.
#[derive(Clone, Debug, Default)]
pub struct GuardConfig {
    /// Ranges that are allowed although they are not public.
    pub allow: Vec<IpNet>,
    /// Fixed addresses for names. The first match wins, and its address is still checked.
    pub overrides: Vec<HostOverride>,
    /// The proxy that every connection goes through.
    pub proxy: Option<UpstreamProxy>,
    /// Who resolves names when there is a proxy.
    pub proxy_dns: ProxyDns,
}

impl GuardConfig {
    /// Whether the upstream proxy, and not the guard, resolves public names.
    pub fn proxy_resolves_names(&self) -> bool {
        self.proxy.as_ref().is_some_and(|proxy| proxy.resolves_names || self.proxy_dns == ProxyDns::Remote)
    }
}

/// Decides which addresses may be reached, and makes every connection.
#[derive(Clone)]
pub struct Guard(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub config: GuardConfig,
    pub resolver: Box<dyn Resolver>,
    own_ports: Mutex<Vec<u16>>,
}

/// A host and port that passed the guard's check.
#[derive(Clone, Debug)]
pub struct Target {
    pub(super) host: Host,
    pub(super) port: u16,
    /// Empty when the upstream proxy resolves the name.
    addresses: Vec<IpAddr>,
}

impl Target {
    /// The addresses that were checked. There are none when the proxy resolves the name.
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

    /// Blocks `port` on this machine's addresses, whatever ranges are allowed, until the result is dropped.
    #[must_use = "the port is unblocked when this is dropped"]
    pub fn close_port(&self, port: u16) -> PortClosure {
        locked(&self.0.own_ports).push(port);
        PortClosure { guard: self.clone(), port }
    }

    /// Resolves `host` and checks every address. One blocked address blocks the host.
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
        if is_localhost(name) {
            // If only one of the two loopback addresses is allowed, `localhost` means that one.
            let allowed: Vec<_> =
                LOOPBACK.into_iter().filter(|&address| classify(address, &config.allow).is_none()).collect();
            return Ok(if allowed.is_empty() { LOOPBACK.to_vec() } else { allowed });
        }
        if config.proxy_resolves_names() && !resolve::is_local(name) {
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
        // Binding succeeds only for a local address. It is tried each time because interfaces come and go.
        listening && (address.is_loopback() || address.is_unspecified() || UdpSocket::bind((address, 0)).is_ok())
    }
}

/// Keeps one of the server's own ports blocked. See [`Guard::close_port`].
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
