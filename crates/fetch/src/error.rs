//! Why a fetch failed.

use std::{fmt, net::IpAddr};

/// Why a fetch failed. The text may name a host, but never a query or a password.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The guard refused the address.
    #[error("{0}")]
    Blocked(BlockedAddress),
    /// The name has no address.
    #[error("{0}")]
    Dns(String),
    /// No address of the host accepted a connection.
    #[error("{0}")]
    Connect(String),
    /// The TLS handshake failed, or the certificate is not trusted.
    #[error("{0}")]
    Tls(String),
    /// The certificate's issuer is unknown. If the server only left out an intermediate certificate, a browser can
    /// download it.
    #[error("{0}")]
    UnknownIssuer(String),
    /// The upstream proxy cannot be reached, or refused the request.
    #[error("{0}")]
    Proxy(String),
    /// The connection was reset or closed between connecting and the response.
    #[error("{0}")]
    HungUp(String),
    /// The body is truncated or cannot be decompressed.
    #[error("{0}")]
    Body(String),
    /// The head of the response is not valid HTTP. A browser may still accept it.
    #[error("{0}")]
    MalformedResponse(String),
    /// The site redirected a browser to a URL with this scheme, which is not `http` or `https`.
    #[error("the site redirected to a URL with the scheme {0}:, and only http and https can be read")]
    NonWebRedirect(String),
    /// The URL cannot be requested, or a browser could not load it.
    #[error("{0}")]
    Protocol(String),
    /// The response is over a size limit.
    #[error("{0}")]
    TooLarge(String),
    /// A page in the browser used too much memory, and was closed.
    #[error("the page used more than the 1.5 GiB of memory that a browser page may have")]
    PageMemory,
    /// No browser was found, or it cannot start.
    #[error("{0}")]
    BrowserUnavailable(String),
    /// The browser or the page crashed during the call.
    #[error("{0}")]
    BrowserLost(String),
}

/// Returns the innermost cause. The errors that wrap it only say "connection error".
pub(crate) fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error)
}

/// An address that the guard refused, and why.
#[derive(Clone, Debug)]
pub struct BlockedAddress {
    /// The host that was asked for.
    pub host: String,
    /// The address that the host resolves to.
    pub address: IpAddr,
    /// The port that was asked for.
    pub port: u16,
    /// Why the address is blocked.
    pub kind: AddressKind,
}

impl BlockedAddress {
    /// Whether adding its range to the allowed networks would unblock it.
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

/// Why an address is blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressKind {
    /// This machine.
    Loopback,
    /// A private network, carrier-grade NAT included.
    Private,
    /// Valid on one link only.
    LinkLocal,
    /// A group of hosts.
    Multicast,
    /// 198.18.0.0/15, from which some VPNs answer every name.
    Benchmarking,
    /// Anything else that is not globally reachable.
    Reserved,
    /// A cloud's metadata or credential service. No setting allows it.
    Metadata,
    /// One of the crawler's own listeners. No setting allows it.
    OwnPort,
}

impl fmt::Display for AddressKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Loopback => "a loopback address",
            Self::Private => "a private address",
            Self::LinkLocal => "a link-local address",
            Self::Multicast => "a multicast address",
            Self::Benchmarking => "an address reserved for benchmarking",
            Self::Reserved => "a reserved address",
            Self::Metadata => "a cloud metadata address",
            Self::OwnPort => "this server's own listener",
        })
    }
}
