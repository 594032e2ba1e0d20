//! Proof that somebody signed in, for a site whose definition names neither a `signed_in` element nor a cookie.
//!
//! A site may send a refused login to its home page, where every visitor gets cookies. So the proof is a cookie or a
//! storage key that a fresh visitor does not get, and that the login page did not set by itself.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use hermes_fetch::Error;
use hermes_fetch::browser::{Browsers, SiteState, TabOptions};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::sleep;
use url::Url;

/// How long the visitor stays on a landing page that is not the home page. Such a page may go on to finish the login by
/// script for anyone who opens its URL, so the scripts that run late are left to the home page.
const ON_LANDING_PAGE: Duration = Duration::from_secs(1);
/// How long the visitor stays on the home page, where late scripts set the cookies that every page of the site gets.
const ON_HOME_PAGE: Duration = Duration::from_secs(5);

/// A cookie or a local storage item, by its name alone. A site may set the same one for several of its hosts.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Cookie(String),
    Storage(String),
}

/// The cookies and storage that the browser had while it was on the login page.
#[derive(Default)]
pub(super) struct LoginPageState {
    /// The values from before anyone could scan the code.
    initial: Option<HashMap<Key, u64>>,
    /// The latest value of each key, and how often it has been set since then.
    changes: HashMap<Key, (u64, usize)>,
}

impl LoginPageState {
    pub fn is_empty(&self) -> bool {
        self.initial.is_none()
    }

    pub fn record(&mut self, state: &SiteState) {
        let initial = self.initial.get_or_insert_with(|| entries(state).collect());
        for (key, value) in entries(state).collect::<HashMap<_, _>>() {
            let first = (value, usize::from(initial.get(&key) != Some(&value)));
            let (latest, count) = self.changes.entry(key).or_insert(first);
            *count += usize::from(std::mem::replace(latest, value) != value);
        }
    }

    /// Whether `state` holds something that only a user who has signed in gets.
    pub fn proves_sign_in(&self, state: &SiteState, visitor: &SiteState) -> bool {
        let visitor: HashMap<Key, u64> = entries(visitor).collect();
        entries(state).any(|(key, value)| {
            let is_unchanged = self.initial.as_ref().is_some_and(|initial| initial.get(&key) == Some(&value));
            // A login sets its cookie once. A token that changes again and again belongs to the page's polling.
            let is_polling = self.changes.get(&key).is_some_and(|&(_, count)| count > 1);
            !visitor.contains_key(&key) && !is_unchanged && !is_polling
        })
    }
}

/// The cookies and storage that a fresh visitor gets from `landing`.
pub(super) async fn visitor_state(browsers: &Browsers, landing: &Url) -> Result<SiteState, Error> {
    let tab = browsers
        .open(TabOptions { stealth: true, load_images: true, long_lived: true, ..TabOptions::default() })
        .await?;
    tab.go_to(landing).await?;
    if landing.path() != "/" {
        sleep(ON_LANDING_PAGE).await;
        tab.go_to(&landing.join("/").expect("an http URL takes a path")).await?;
    }
    sleep(ON_HOME_PAGE).await;
    tab.site_state(|_| true).await
}

/// Each key that has a value, with the hash of that value.
fn entries(state: &SiteState) -> impl Iterator<Item = (Key, u64)> {
    let cookies = state.cookies.iter().map(|cookie| (Key::Cookie(cookie.name.clone()), &cookie.value));
    let items = state.local_storage.iter().flat_map(|origin| &origin.items);
    let all = cookies.chain(items.map(|(name, value)| (Key::Storage(name.clone()), value)));
    all.filter(|(_, value)| !value.expose_secret().is_empty()).map(|(key, value)| (key, hash(value)))
}

fn hash(value: &SecretString) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.expose_secret().hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use hermes_fetch::browser::OriginStorage;

    use super::*;

    fn state(pairs: &str) -> SiteState {
        let items =
            pairs.split(' ').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key.into(), value.into()));
        let local_storage = vec![OriginStorage { origin: "https://shop.test".into(), items: items.collect() }];
        SiteState { cookies: Vec::new(), local_storage, identity: None }
    }

    #[test]
    fn only_a_key_that_the_login_itself_set_is_proof() {
        for (on_login_page, at_the_end, expected) in [
            (&["qr=1"][..], "qr=1 visitor=7", false),
            (&["qr=1"], "qr=1 visitor=7 sid=", false),
            (&["qr=1", "qr=2", "qr=3"], "qr=4 visitor=7", false),
            (&["qr=1"], "qr=1 visitor=7 sid=9", true),
            (&["qr=1", "qr=1 sid=9"], "qr=1 sid=9", true),
            (&["sid=guest", "sid=guest"], "sid=member", true),
        ] {
            let mut before = LoginPageState::default();
            on_login_page.iter().for_each(|pairs| before.record(&state(pairs)));
            assert_eq!(before.proves_sign_in(&state(at_the_end), &state("visitor=8")), expected, "{at_the_end}");
        }
    }
}
