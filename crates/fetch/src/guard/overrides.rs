//! Fixed addresses for names, in place of DNS.

use std::{net::IpAddr, str::FromStr};

use url::Host;

use super::resolve::normalise;
use crate::origin::is_within;

/// `wiki.corp=10.1.0.5` for one name, `*.test=127.0.0.1` for the names under one, or `*=…` for all.
#[derive(Clone, Debug)]
pub struct HostOverride {
    pattern: Pattern,
    address: IpAddr,
}

#[derive(Clone, Debug)]
enum Pattern {
    Exact(String),
    Under(String),
    Any,
}

impl HostOverride {
    pub(super) fn address_of(&self, name: &str) -> Option<IpAddr> {
        let matches = match &self.pattern {
            Pattern::Exact(exact) => name == exact,
            Pattern::Under(parent) => name != parent && is_within(name, parent),
            Pattern::Any => true,
        };
        matches.then_some(self.address)
    }
}

impl FromStr for HostOverride {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((pattern, address)) = text.split_once('=') else {
            return Err(format!("{text:?} is not of the form name=address, such as wiki.corp=10.1.0.5"));
        };
        let (pattern, address) = (pattern.trim(), address.trim());
        let name = |written| match normalise(&Host::Domain(written)) {
            Ok(Host::Domain(name)) => Ok(name),
            _ => Err(format!("{pattern:?} is not a host name, or `*.` and a host name")),
        };
        let pattern = match pattern.strip_prefix("*.") {
            Some(parent) => Pattern::Under(name(parent)?),
            None if pattern == "*" => Pattern::Any,
            None => Pattern::Exact(name(pattern)?),
        };
        match address.trim_matches(['[', ']']).parse() {
            Ok(address) => Ok(Self { pattern, address }),
            Err(_) => Err(format!("{address:?} is not an IP address")),
        }
    }
}
