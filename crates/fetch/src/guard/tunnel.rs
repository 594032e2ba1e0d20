//! Asks a proxy for a tunnel: HTTP `CONNECT` (RFC 9110) and SOCKS5 (RFC 1928, RFC 1929).

use std::io;

use secrecy::ExposeSecret;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_socks::{TargetAddr, tcp::Socks5Stream};
use url::Host;

use super::proxy::{Credentials, Protocol, UpstreamProxy};

const MAX_HEAD_BYTES: usize = 16 * 1024;
const MAX_HEADERS: usize = 128;
pub(super) const BAD_CREDENTIALS: &str = "requires a user name and password, or did not accept those in UPSTREAM_PROXY";

/// Why there is no tunnel. Each text continues "the proxy …".
pub(super) enum Refusal {
    /// The proxy itself failed, so trying another address would not help.
    Proxy(String),
    /// An HTTP proxy refused to tunnel to this host and port, with this status.
    NoTunnels(u16),
    /// The proxy could not reach this address.
    Unreachable(String),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        // Some proxies report an unreachable target by closing the connection.
        Self::Unreachable(match error.kind() {
            io::ErrorKind::UnexpectedEof => "hung up".into(),
            _ => format!("hung up ({error})"),
        })
    }
}

/// Turns `stream`, a connection to `proxy`, into one to `host`.
pub(super) async fn open(stream: &mut TcpStream, proxy: &UpstreamProxy, host: &Host, port: u16) -> Result<(), Refusal> {
    match proxy.protocol {
        Protocol::Http => http_connect(stream, proxy.credentials.as_ref(), host, port).await,
        Protocol::Socks5 => socks_connect(stream, proxy.credentials.as_ref(), host, port).await,
    }
}

async fn http_connect(
    stream: &mut TcpStream,
    credentials: Option<&Credentials>,
    host: &Host,
    port: u16,
) -> Result<(), Refusal> {
    let authorization =
        credentials.map(|pair| format!("Proxy-Authorization: {}\r\n", pair.basic())).unwrap_or_default();
    let request = format!("CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n{authorization}\r\n");
    stream.write_all(request.as_bytes()).await?;

    let not_http = || Refusal::Proxy("did not answer as an HTTP proxy does".into());
    // The reply is read one byte at a time, because whatever follows its head belongs to the tunnel.
    let mut head = Vec::new();
    let status = loop {
        head.push(stream.read_u8().await?);
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut reply = httparse::Response::new(&mut headers);
        let mut parser = httparse::ParserConfig::default();
        parser.allow_multiple_spaces_in_response_status_delimiters(true).ignore_invalid_headers_in_responses(true);
        match parser.parse_response(&mut reply, &head) {
            Ok(httparse::Status::Complete(_)) => break reply.code,
            Ok(httparse::Status::Partial) if head.len() < MAX_HEAD_BYTES => {}
            _ => break None,
        }
    };
    match status.ok_or_else(not_http)? {
        200..300 => Ok(()),
        401 | 407 => Err(Refusal::Proxy(BAD_CREDENTIALS.into())),
        status @ (400 | 403 | 405 | 501) => Err(Refusal::NoTunnels(status)),
        status => Err(Refusal::Unreachable(format!("answered {status}"))),
    }
}

async fn socks_connect(
    stream: &mut TcpStream,
    credentials: Option<&Credentials>,
    host: &Host,
    port: u16,
) -> Result<(), Refusal> {
    use tokio_socks::Error::*;

    let target = match host {
        Host::Ipv4(address) => TargetAddr::Ip((*address, port).into()),
        Host::Ipv6(address) => TargetAddr::Ip((*address, port).into()),
        Host::Domain(name) => TargetAddr::Domain(name.into(), port),
    };
    let connected = match credentials {
        Some(Credentials { user, password }) => {
            let [user, password] = [user, password].map(|part| String::from_utf8_lossy(part.expose_secret()));
            Socks5Stream::connect_with_password_and_socket(stream, target, &user, &password).await
        }
        None => Socks5Stream::connect_with_socket(stream, target).await,
    };
    connected.map(drop).map_err(|error| match error {
        Io(error) => error.into(),
        NoAcceptableAuthMethods | AuthorizationRequired | PasswordAuthFailure(_) => {
            Refusal::Proxy(BAD_CREDENTIALS.into())
        }
        InvalidResponseVersion | InvalidReservedByte | UnknownAddressType | UnknownAuthMethod => {
            Refusal::Proxy("did not answer as a SOCKS5 proxy does".into())
        }
        error => Refusal::Unreachable(format!("answered \"{error}\"")),
    })
}
