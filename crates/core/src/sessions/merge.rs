//! A three-way merge of one fetch's changes into a session that another fetch has renewed in the meantime.
//!
//! Without this, the second of two concurrent fetches would either lose its renewed cookies or put back the old ones
//! that the first had replaced.

use std::collections::BTreeMap;

use hermes_fetch::Cookie;
use hermes_fetch::browser::{OriginStorage, SiteState};
use secrecy::{ExposeSecret, SecretString};

use super::scope::{CookieKey, key_of};

/// `stored`, with what a fetch changed from `before` to `after`.
pub(super) fn merge(before: &SiteState, after: &SiteState, stored: &SiteState) -> SiteState {
    let states = [before, after, stored];
    let cookies = three_way(states.map(cookies), |cookie| &cookie.value).into_values().cloned().collect();
    let mut origins = BTreeMap::<_, Vec<_>>::new();
    for ((origin, key), value) in three_way(states.map(items), |value| value) {
        origins.entry(origin).or_default().push((key.to_owned(), value.clone()));
    }
    SiteState {
        cookies,
        local_storage: origins
            .into_iter()
            .map(|(origin, items)| OriginStorage { origin: origin.into(), items })
            .collect(),
        identity: stored.identity.clone().or_else(|| after.identity.clone()),
    }
}

/// Only a new value overrides the other fetch's. A browser normalises attributes and drops cookies that it does not accept,
/// and neither of those may undo a renewal.
fn three_way<K: Ord + Clone, T>(
    [before, after, stored]: [BTreeMap<K, &T>; 3],
    secret: fn(&T) -> &SecretString,
) -> BTreeMap<K, &T> {
    let choose = |key: &K| {
        let [old, ours, theirs] =
            [&before, &after, &stored].map(|side| side.get(key).map(|entry| secret(entry).expose_secret()));
        let side = if theirs == old || ours.is_some() && ours != old { &after } else { &stored };
        Some((key.clone(), *side.get(key)?))
    };
    after.keys().chain(stored.keys()).filter_map(choose).collect()
}

fn cookies(state: &SiteState) -> BTreeMap<CookieKey, &Cookie> {
    state.cookies.iter().map(|cookie| (key_of(cookie), cookie)).collect()
}

fn items(state: &SiteState) -> BTreeMap<(&str, &str), &SecretString> {
    (state.local_storage.iter())
        .flat_map(|kept| kept.items.iter().map(|(key, value)| ((kept.origin.as_str(), key.as_str()), value)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same pairs as cookies and as local storage.
    fn state(pairs: &str, expires: i64) -> SiteState {
        let pairs = || pairs.split(' ').filter_map(|pair| pair.split_once('='));
        let cookie = |(name, value): (&str, &str)| Cookie {
            name: name.into(),
            value: value.into(),
            domain: "shop.test".into(),
            host_only: false,
            path: "/".into(),
            secure: false,
            http_only: false,
            same_site: None,
            expires: Some(expires),
        };
        let items = pairs().map(|(key, value)| (key.into(), value.into())).collect();
        let local_storage = vec![OriginStorage { origin: "https://shop.test".into(), items }];
        SiteState { cookies: pairs().map(cookie).collect(), local_storage, identity: None }
    }

    #[test]
    fn each_fetch_keeps_what_it_changed() {
        for (after, stored, expected) in [
            ("a=1 b=0", "a=0 b=2", "a=1 b=2"),
            ("a=0 b=0 c=1", "a=0 b=0 d=2", "a=0 b=0 c=1 d=2"),
            ("a=1 b=0", "a=2 b=0", "a=1 b=0"),
            ("a=0", "b=0", ""),
            ("a=1", "b=2", "a=1 b=2"),
        ] {
            // The browser has changed every expiry.
            let merged = merge(&state("a=0 b=0", 1), &state(after, 2), &state(stored, 1));
            let pair = |name: &str, value: &SecretString| format!("{name}={}", value.expose_secret());
            let cookies: Vec<_> = merged.cookies.iter().map(|cookie| pair(&cookie.name, &cookie.value)).collect();
            let items: Vec<_> = items(&merged).into_iter().map(|((_, key), value)| pair(key, value)).collect();
            assert_eq!([cookies.join(" "), items.join(" ")], [expected; 2], "{after} over {stored}");
        }
    }
}
