//! Normalises host names and looks them up.

use std::{
    io,
    net::{IpAddr, ToSocketAddrs},
    sync::Arc,
};

use futures_util::future::BoxFuture;
use tokio::sync::Semaphore;
use url::Host;

use crate::{error::Error, origin::is_within};

/// `getaddrinfo` cannot be cancelled, so look-ups that hang would otherwise take up every blocking thread.
const MAX_LOOKUPS: usize = 64;

/// Domains whose names resolve to the resolver's own network.
const LOCAL_DOMAINS: &[&str] = &[
    "local",
    "localdomain",
    "internal",
    "intranet",
    "lan",
    "home",
    "corp",
    "home.arpa",
    "metadata.goog",
    "metadata.tencentyun.com",
];

/// Looks up the addresses of a name.
pub trait Resolver: Send + Sync + 'static {
    /// Every address of `name`, the preferred one first.
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>>;
}

pub(super) struct System {
    lookups: Arc<Semaphore>,
}

impl Default for System {
    fn default() -> Self {
        Self { lookups: Arc::new(Semaphore::new(MAX_LOOKUPS)) }
    }
}

impl Resolver for System {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(async move {
            let permit = self.lookups.clone().acquire_owned().await.map_err(io::Error::other)?;
            let name = name.to_owned();
            let lookup = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                Ok((name.as_str(), 0).to_socket_addrs()?.map(|address| address.ip()).collect())
            });
            lookup.await?
        })
    }
}

/// Returns the canonical form of a host. A name that came from the browser's proxy request may really be an IP address,
/// or contain characters that the upstream proxy would interpret.
pub(super) fn normalise(host: &Host<&str>) -> Result<Host, Error> {
    let Host::Domain(written) = host else { return Ok(host.to_owned()) };
    let invalid = || Error::Dns(format!("{:?} is not a host name", written.chars().take(80).collect::<String>()));
    if let Ok(address) = written.parse() {
        return Ok(Host::Ipv6(address));
    }
    match Host::parse(written).map_err(|_| invalid())? {
        Host::Domain(name) => {
            let name = name.strip_suffix('.').unwrap_or(&name);
            is_name(name).then(|| Host::Domain(name.to_owned())).ok_or_else(invalid)
        }
        address => Ok(address),
    }
}

fn is_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

/// Whether `name` must be resolved and checked here, even when other names are left to the proxy.
pub(super) fn is_local(name: &str) -> bool {
    !name.contains('.') || LOCAL_DOMAINS.iter().any(|domain| is_within(name, domain))
}
