//! A client that may reach 127.0.0.1 and nothing else.

use std::{
    io,
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use futures_util::future::BoxFuture;
use hermes_fetch::{CookieJar, Error, Guard, GuardConfig, HttpClient, Locale, Request, Resolver, Response};
use hermes_test_support::tls::TlsSite;

/// A resolver that returns its answers in order and then repeats the last. With none, every look-up fails.
#[derive(Clone, Default)]
pub struct Answers {
    turns: Vec<Vec<IpAddr>>,
    lookups: Arc<AtomicUsize>,
}

impl Answers {
    pub fn new(turns: &[&[&str]]) -> Self {
        let turns = turns.iter().map(|turn| turn.iter().map(|address| address.parse().unwrap()).collect()).collect();
        Self { turns, ..Self::default() }
    }

    pub fn lookups(&self) -> usize {
        self.lookups.load(SeqCst)
    }
}

impl Resolver for Answers {
    fn resolve<'a>(&'a self, _: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        let answer = self.turns.get(self.lookups.fetch_add(1, SeqCst)).or(self.turns.last()).cloned();
        Box::pin(async { answer.ok_or_else(|| io::Error::other("no such name")) })
    }
}

pub fn allowing(ranges: &[&str]) -> GuardConfig {
    GuardConfig { allow: ranges.iter().map(|range| range.parse().unwrap()).collect(), ..GuardConfig::default() }
}

/// Every name leads to 127.0.0.1.
pub fn guard() -> Guard {
    Guard::with_resolver(allowing(&["127.0.0.1/32"]), Answers::new(&[&["127.0.0.1"]]))
}

pub fn client() -> HttpClient {
    HttpClient::new(guard(), Locale::default())
}

pub fn trusting(site: &TlsSite, guard: Guard) -> HttpClient {
    HttpClient::with_roots_file(guard, Locale::default(), Some(site.authority_file().into()))
}

pub async fn get(client: &HttpClient, url: &str) -> Result<Response, Error> {
    client.get(Request::new(&url.parse().unwrap()), &mut CookieJar::default()).await
}

pub async fn text(client: &HttpClient, url: &str) -> Result<String, Error> {
    let mut response = get(client, url).await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
    }
    Ok(String::from_utf8(body).unwrap())
}

/// Asserts that `$result` is this kind of error, and that its message holds `$words`.
macro_rules! assert_fails {
    ($result:expr, $kind:ident, $words:expr) => {
        match $result {
            Err(error @ hermes_fetch::Error::$kind(_)) => assert!(error.to_string().contains($words), "{error}"),
            other => panic!("expected {} with {:?}, got {other:?}", stringify!($kind), $words),
        }
    };
}
pub(crate) use assert_fails;
