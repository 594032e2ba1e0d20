//! The settings of the upstream proxy.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretSlice};
use url::{Host, Url};

/// An HTTP or SOCKS5 proxy. It prints without its credentials.
#[derive(Clone)]
pub struct UpstreamProxy {
    pub(super) protocol: Protocol,
    pub(super) host: Host,
    pub(super) port: u16,
    pub(super) credentials: Option<Credentials>,
    /// Whether it was written as `socks5h://`, which implies [`ProxyDns::Remote`].
    pub(super) resolves_names: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Http,
    Socks5,
}

/// A user name and password. For SOCKS5, each is 1 to 255 bytes of UTF-8.
#[derive(Clone)]
pub(super) struct Credentials {
    pub user: SecretSlice<u8>,
    pub password: SecretSlice<u8>,
}

impl Credentials {
    /// The value of `Proxy-Authorization`.
    pub fn basic(&self) -> String {
        let pair = [self.user.expose_secret(), b":", self.password.expose_secret()].concat();
        format!("Basic {}", BASE64_STANDARD.encode(pair))
    }
}

/// The errors never quote the input, because it may contain a password.
impl FromStr for UpstreamProxy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "expected http://[user:password@]host:port or socks5[h]://[user:password@]host:port";
        const ESCAPE: &str = "percent-encode any /, ?, # or @ in the password";
        let url = Url::parse(text.trim()).map_err(|error| format!("{error}: {FORM}, and {ESCAPE}"))?;
        let (protocol, default_port) = match url.scheme() {
            "http" => (Protocol::Http, 80),
            "socks5" | "socks5h" => (Protocol::Socks5, 1080),
            _ => return Err(FORM.into()),
        };
        if !matches!(url.path(), "" | "/") || url.query().is_some() || url.fragment().is_some() {
            return Err(format!("a proxy's URL has no path: {FORM}, and {ESCAPE}"));
        }
        // The URL parser leaves the host of a scheme that it does not know as opaque text.
        let host = url.host_str().and_then(|host| Host::parse(host).ok()).ok_or(FORM)?;
        let [user, password] = [url.username(), url.password().unwrap_or_default()]
            .map(|part| percent_decode_str(part).collect::<Vec<u8>>());
        let has_credentials = !user.is_empty() || !password.is_empty();
        let fits_socks = |part: &[u8]| (1..=255).contains(&part.len()) && str::from_utf8(part).is_ok();
        if protocol == Protocol::Socks5 && has_credentials && !(fits_socks(&user) && fits_socks(&password)) {
            return Err("SOCKS5 needs both a user name and a password, each 1 to 255 bytes of UTF-8".into());
        }
        let credentials = has_credentials.then(|| Credentials { user: user.into(), password: password.into() });
        Ok(Self {
            protocol,
            host,
            port: url.port().unwrap_or(default_port),
            credentials,
            resolves_names: url.scheme() == "socks5h",
        })
    }
}

impl fmt::Display for UpstreamProxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match self.protocol {
            Protocol::Http => "http",
            Protocol::Socks5 if self.resolves_names => "socks5h",
            Protocol::Socks5 => "socks5",
        };
        write!(f, "{scheme}://{}:{}", self.host, self.port)
    }
}

impl fmt::Debug for UpstreamProxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Who resolves names when there is an upstream proxy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProxyDns {
    /// The guard resolves names, and the proxy is asked for a checked address.
    #[default]
    Local,
    /// The proxy resolves names. Literal addresses and local names are still checked.
    Remote,
}

impl FromStr for ProxyDns {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "local" => Ok(Self::Local),
            "remote" => Ok(Self::Remote),
            _ => Err(format!("{text:?} is neither local nor remote")),
        }
    }
}
