//! Why a fetch failed.

use crate::BlockedAddress;

/// Why a fetch failed. The text may name a host, but never a query or a password.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The guard refused the address.
    #[error("{0}")]
    Blocked(BlockedAddress),
    /// The name has no address.
    #[error("{0}")]
    Dns(String),
    /// No address of the host took a connection.
    #[error("{0}")]
    Connect(String),
    /// The TLS handshake failed, or the certificate is not trusted.
    #[error("{0}")]
    Tls(String),
    /// The upstream proxy cannot be reached, or refused us.
    #[error("{0}")]
    Proxy(String),
    /// The connection was reset or closed between connecting and the response.
    #[error("{0}")]
    HungUp(String),
    /// The body was cut short, or its content coding is broken.
    #[error("{0}")]
    Body(String),
    /// The answer is not HTTP, or a browser was redirected too often.
    #[error("{0}")]
    Protocol(String),
    /// The response is over a size cap.
    #[error("{0}")]
    TooLarge(String),
    /// No browser was found, or it cannot start.
    #[error("{0}")]
    BrowserUnavailable(String),
    /// The browser or the page died in mid-call.
    #[error("{0}")]
    BrowserLost(String),
}

/// The innermost cause, which is the one that says something: the layers above it only say "connection error".
pub(crate) fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error)
}
