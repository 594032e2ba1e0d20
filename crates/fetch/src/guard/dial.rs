//! Connects to a checked target, directly or through the upstream proxy.

use std::{io, net::IpAddr, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::net::TcpStream;
use url::Host;

use super::{
    check::{Guard, LOOPBACK, Target},
    proxy::{Credentials, UpstreamProxy},
    tunnel::{self, Refusal},
};
use crate::{error::Error, origin::is_localhost};

const MAX_ADDRESSES: usize = 8;
/// How long one address is tried alone before the next is tried concurrently (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
/// The same delay for tunnels. A tunnel takes several round trips, and some proxies limit connections.
const TUNNEL_HEAD_START: Duration = Duration::from_secs(2);

/// How to address requests to an HTTP proxy that forwards them one by one.
#[derive(Clone)]
pub(crate) struct Forwarding {
    /// The checked address and port, for the request line.
    pub authority: String,
    pub authorization: Option<String>,
    /// The error to report if the proxy answers 407.
    pub rejection: Error,
}

impl Guard {
    /// Connects to the first address of `target` that answers, through the upstream proxy when there is one.
    pub async fn dial(&self, target: &Target) -> Result<TcpStream, Error> {
        match &self.0.config.proxy {
            Some(proxy) => self.tunnel(proxy, target).await.map_err(|refusal| explain(refusal, proxy, target)),
            None => connect(target.addresses(), target.port)
                .await
                .map_err(|error| Error::Connect(format!("cannot connect to {}:{}: {error}", target.host, target.port))),
        }
    }

    /// [`Guard::dial`] for plain HTTP. Many HTTP proxies tunnel to port 443 only, and those are asked to forward. A
    /// tunnel comes first because a forwarding proxy may replace `Host` with the address in the request line.
    pub(crate) async fn dial_plain(&self, target: &Target) -> Result<(TcpStream, Option<Forwarding>), Error> {
        let Some(proxy) = &self.0.config.proxy else { return Ok((self.dial(target).await?, None)) };
        match self.tunnel(proxy, target).await {
            Err(Refusal::NoTunnels(_)) => {
                let forwarding = Forwarding {
                    authority: format!("{}:{}", destinations(target)[0], target.port),
                    authorization: proxy.credentials.as_ref().map(Credentials::basic),
                    rejection: proxy_error(proxy, tunnel::BAD_CREDENTIALS),
                };
                Ok((
                    self.connect_to_proxy(proxy).await.map_err(|reason| proxy_error(proxy, &reason))?,
                    Some(forwarding),
                ))
            }
            tunnel => Ok((tunnel.map_err(|refusal| explain(refusal, proxy, target))?, None)),
        }
    }

    /// Tests that the upstream proxy accepts a connection. Returns `None` if no proxy is configured.
    pub async fn check_proxy(&self) -> Option<Result<&UpstreamProxy, Error>> {
        let proxy = self.0.config.proxy.as_ref()?;
        Some(self.connect_to_proxy(proxy).await.map(|_| proxy).map_err(|reason| proxy_error(proxy, &reason)))
    }

    async fn tunnel(&self, proxy: &UpstreamProxy, target: &Target) -> Result<TcpStream, Refusal> {
        let attempts = destinations(target).into_iter().map(|host| async move {
            let mut stream = self.connect_to_proxy(proxy).await.map_err(Refusal::Proxy)?;
            tunnel::open(&mut stream, proxy, &host, target.port).await?;
            Ok(stream)
        });
        race(attempts.collect(), TUNNEL_HEAD_START, |refusal| matches!(refusal, Refusal::Proxy(_))).await
    }

    /// The operator chose the proxy, so its own address is not checked.
    async fn connect_to_proxy(&self, proxy: &UpstreamProxy) -> Result<TcpStream, String> {
        let unreachable = |error| format!("cannot be reached: {error}");
        let addresses = match &proxy.host {
            Host::Ipv4(address) => vec![IpAddr::V4(*address)],
            Host::Ipv6(address) => vec![IpAddr::V6(*address)],
            Host::Domain(name) => match self.0.config.overrides.iter().find_map(|entry| entry.address_of(name)) {
                Some(address) => vec![address],
                None if is_localhost(name) => LOOPBACK.to_vec(),
                None => self.0.resolver.resolve(name).await.map_err(unreachable)?,
            },
        };
        connect(&addresses, proxy.port).await.map_err(unreachable)
    }
}

/// The hosts to ask the proxy for, at least one. IPv4 comes first, because the proxy may have no IPv6 route.
fn destinations(target: &Target) -> Vec<Host> {
    if target.addresses().is_empty() {
        return vec![target.host.clone()];
    }
    let host = |address| match address {
        IpAddr::V4(address) => Host::Ipv4(address),
        IpAddr::V6(address) => Host::Ipv6(address),
    };
    alternate(target.addresses(), IpAddr::is_ipv4).into_iter().map(host).collect()
}

fn explain(refusal: Refusal, proxy: &UpstreamProxy, Target { host, port, .. }: &Target) -> Error {
    match refusal {
        Refusal::Proxy(reason) => proxy_error(proxy, &reason),
        Refusal::NoTunnels(status) => {
            proxy_error(proxy, &format!("refused a tunnel to {host}:{port} with status {status}"))
        }
        Refusal::Unreachable(reason) => {
            Error::Connect(format!("cannot connect to {host}:{port}: the proxy {proxy} {reason}"))
        }
    }
}

fn proxy_error(proxy: &UpstreamProxy, reason: &str) -> Error {
    Error::Proxy(format!("the proxy {proxy} (UPSTREAM_PROXY) {reason}"))
}

async fn connect(addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    let first = addresses.first().ok_or_else(|| io::Error::other("it has no address"))?;
    let addresses = alternate(addresses, |address| address.is_ipv4() == first.is_ipv4());
    let attempts = addresses.into_iter().map(|address| TcpStream::connect((address, port)));
    let stream = race(attempts.collect(), HEAD_START, |_| false).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Interleaves IPv4 and IPv6, so that a family that does not work here delays a connection only once.
fn alternate(addresses: &[IpAddr], is_first_family: impl Fn(&IpAddr) -> bool) -> Vec<IpAddr> {
    let (first, second): (Vec<IpAddr>, Vec<IpAddr>) = addresses.iter().partition(|address| is_first_family(address));
    (0..MAX_ADDRESSES)
        .flat_map(|turn| [first.get(turn), second.get(turn)])
        .flatten()
        .take(MAX_ADDRESSES)
        .copied()
        .collect()
}

/// Returns the first success, or else the first error. Each attempt starts when the previous one fails or has run for
/// `head_start`. There must be at least one attempt.
async fn race<T, E>(
    attempts: Vec<impl Future<Output = Result<T, E>>>,
    head_start: Duration,
    is_final: impl Fn(&E) -> bool,
) -> Result<T, E> {
    let mut waiting = attempts.into_iter();
    let mut running = FuturesUnordered::new();
    let mut first_error = None;
    loop {
        running.extend(waiting.next());
        let finished = tokio::select! {
            finished = running.next() => finished,
            () = tokio::time::sleep(head_start), if waiting.len() > 0 => continue,
        };
        match finished {
            Some(Err(error)) if !is_final(&error) => first_error = first_error.or(Some(error)),
            Some(result) => return result,
            None => return Err(first_error.expect("a race has at least one attempt")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_attempt_that_hangs_does_not_hold_up_the_next() {
        let attempt = |hangs| async move { if hangs { std::future::pending().await } else { Ok::<_, ()>("second") } };
        assert_eq!(race(vec![attempt(true), attempt(false)], Duration::from_millis(1), |_| false).await, Ok("second"));
    }

    #[test]
    fn address_families_are_interleaved() {
        let parse = |text: &str| text.split(' ').map(|address| address.parse().unwrap()).collect::<Vec<IpAddr>>();
        let ordered = alternate(&parse("::1 ::2 ::3 127.0.0.1"), IpAddr::is_ipv6);
        assert_eq!(ordered, parse("::1 127.0.0.1 ::2 ::3"));
    }
}
