//! The values of `MCP_AUTH_TOKENS`, `MCP_ALLOWED_HOSTS` and `MCP_ALLOWED_ORIGINS`.

use std::str::FromStr;

use axum::http::uri::Authority;
use sha2::{Digest, Sha256};
use url::Url;

/// A caller's name and the SHA-256 of its token. Comparing digests does not leak the token's length.
pub struct Token {
    pub name: String,
    pub digest: [u8; 32],
}

impl Token {
    /// Parses `name:token,…`. A name may have several tokens, which allows rotation.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let mut tokens: Vec<Self> = Vec::new();
        for (item, number) in text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).zip(1..) {
            let parts = item.split_once(':').map(|(name, token)| (name.trim(), token.trim()));
            let Some((name, token)) = parts.filter(|(name, token)| !name.is_empty() && !token.is_empty()) else {
                return Err(format!("item {number} is not name:token"));
            };
            if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(format!("the token of item {number} contains a space or a non-ASCII character"));
            }
            let digest: [u8; 32] = Sha256::digest(token).into();
            if tokens.iter().any(|other| other.digest == digest && other.name != name) {
                return Err(format!("item {number} uses the same token as another name"));
            }
            tokens.push(Self { name: name.to_owned(), digest });
        }
        if tokens.is_empty() { Err("it contains no name:token".to_owned()) } else { Ok(tokens) }
    }
}

/// An allowed `Host` header. Without a port, it matches every port.
pub struct AllowedHost {
    pub name: String,
    pub port: Option<u16>,
}

impl FromStr for AllowedHost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let authority = text.trim_end_matches(":*").parse::<Authority>().ok().filter(|_| !text.contains('@'));
        let authority = authority.filter(|a| !a.host().contains('*') && (a.port().is_some() || a.host() == a.as_str()));
        let authority =
            authority.ok_or_else(|| format!("{text:?} is not a host, such as mcp.example.com or mcp:8000"))?;
        Ok(Self { name: authority.host().trim_end_matches('.').to_ascii_lowercase(), port: authority.port_u16() })
    }
}

/// An allowed `Origin` header. With the port `*` it matches every port.
pub struct AllowedOrigin {
    url: Url,
    any_port: bool,
}

impl FromStr for AllowedOrigin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text.trim_end_matches(":*")).ok();
        let url = url.filter(|url| url.host_str().is_some_and(|host| !host.contains('*')) && url.path().len() <= 1);
        let url = url.ok_or_else(|| format!("{text:?} is not an origin, such as https://app.example.com"))?;
        Ok(Self { url, any_port: text.ends_with(":*") })
    }
}

impl AllowedOrigin {
    pub fn matches(&self, origin: &Url) -> bool {
        (self.url.scheme(), self.url.host()) == (origin.scheme(), origin.host())
            && (self.any_port || self.url.port_or_known_default() == origin.port_or_known_default())
    }
}
