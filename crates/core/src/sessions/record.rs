//! Serialises a session before it is encrypted. The secret types cannot be serialised, so this is the one place that does it.

use hermes_fetch::browser::{Identity, OriginStorage, SiteState};
use hermes_fetch::{Cookie, SameSite};
use secrecy::ExposeSecret;
use secrecy::zeroize::Zeroizing;
use serde::{Deserialize, Serialize};

use super::scope::Scope;

#[derive(Serialize, Deserialize)]
struct Record {
    domains: Scope,
    cookies: Vec<PlainCookie>,
    local_storage: Vec<(String, Vec<(String, String)>)>,
    identity: Option<Identity>,
}

#[derive(Serialize, Deserialize)]
struct PlainCookie {
    name: String,
    value: String,
    domain: String,
    host_only: bool,
    path: String,
    secure: bool,
    http_only: bool,
    same_site: Option<String>,
    expires: Option<i64>,
}

const SAME_SITE: [(&str, SameSite); 3] =
    [("strict", SameSite::Strict), ("lax", SameSite::Lax), ("none", SameSite::None)];

pub(super) fn same_site_named(name: &str) -> Option<SameSite> {
    SAME_SITE.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, rule)| rule)
}

pub(super) fn encode(scope: &Scope, state: &SiteState) -> Zeroizing<Vec<u8>> {
    let cookies = state.cookies.iter().map(|cookie| PlainCookie {
        name: cookie.name.clone(),
        value: cookie.value.expose_secret().to_owned(),
        domain: cookie.domain.clone(),
        host_only: cookie.host_only,
        path: cookie.path.clone(),
        secure: cookie.secure,
        http_only: cookie.http_only,
        same_site: SAME_SITE.into_iter().find(|(_, rule)| Some(*rule) == cookie.same_site).map(|(name, _)| name.into()),
        expires: cookie.expires,
    });
    let local_storage = state.local_storage.iter().map(|OriginStorage { origin, items }| {
        (origin.clone(), items.iter().map(|(key, value)| (key.clone(), value.expose_secret().to_owned())).collect())
    });
    let record = Record {
        domains: scope.clone(),
        cookies: cookies.collect(),
        local_storage: local_storage.collect(),
        identity: state.identity.clone(),
    };
    Zeroizing::new(serde_json::to_vec(&record).expect("a record has only text and numbers"))
}

/// The parser's error is dropped, because it quotes its input.
pub(super) fn decode(bytes: &[u8]) -> Option<(Scope, SiteState)> {
    let Record { domains, cookies, local_storage, identity } = serde_json::from_slice(bytes).ok()?;
    let cookies = cookies.into_iter().map(|plain| Cookie {
        name: plain.name,
        value: plain.value.into(),
        domain: plain.domain,
        host_only: plain.host_only,
        path: plain.path,
        secure: plain.secure,
        http_only: plain.http_only,
        same_site: plain.same_site.as_deref().and_then(same_site_named),
        expires: plain.expires,
    });
    let local_storage = local_storage.into_iter().map(|(origin, items)| OriginStorage {
        origin,
        items: items.into_iter().map(|(key, value)| (key, value.into())).collect(),
    });
    Some((domains, SiteState { cookies: cookies.collect(), local_storage: local_storage.collect(), identity }))
}
