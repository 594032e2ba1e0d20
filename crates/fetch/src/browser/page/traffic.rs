//! Tracks the requests that may still bring content. Waiting for all requests would never end on a page that polls.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::Instant;

const MAX_TRACKED: usize = 2048;

/// The same request made more often than this is a poll.
const MAX_REPEATS: u32 = 2;

/// A number this long is a timestamp or a cache buster, so it does not make a request different.
const NONCE_DIGITS: usize = 10;

#[derive(Default)]
pub(super) struct Traffic {
    in_flight: HashMap<String, Instant>,
    repeats: HashMap<u64, u32>,
    last_end: Option<Instant>,
}

impl Traffic {
    pub fn began(&mut self, id: String, kind: &str, url: &str, body: &str) {
        if !matches!(kind, "XHR" | "Fetch" | "Script" | "Stylesheet" | "Document" | "Image" | "Font")
            || !url.starts_with("http")
        {
            return;
        }
        if self.repeats.len() >= MAX_TRACKED {
            self.repeats.clear();
        }
        let repeats = self.repeats.entry(fingerprint(url, body)).or_default();
        *repeats = repeats.saturating_add(1);
        if *repeats <= MAX_REPEATS && self.in_flight.len() < MAX_TRACKED {
            self.in_flight.insert(id, Instant::now());
        }
    }

    pub fn ended(&mut self, id: &str) {
        if self.in_flight.remove(id).is_some() {
            self.last_end = Some(Instant::now());
        }
    }

    pub fn is_open(&self) -> bool {
        !self.in_flight.is_empty()
    }

    /// When a request was last open, leaving out those that have been open for longer than `timeout`.
    pub fn last_busy(&self, timeout: Duration) -> Option<Instant> {
        self.in_flight.values().any(|began| began.elapsed() < timeout).then(Instant::now).or(self.last_end)
    }
}

fn fingerprint(url: &str, body: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    for text in [url, body] {
        let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.filter(|run| !run[0].is_ascii_digit() || run.len() < NONCE_DIGITS).for_each(|run| run.hash(&mut hasher));
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the last of these requests is waited for, once the others have ended.
    fn waits_for_last(requests: &[(&str, &str)]) -> bool {
        let mut traffic = Traffic::default();
        for (path, body) in requests {
            traffic.ended("1");
            traffic.began("1".into(), "Fetch", &format!("http://shop.test{path}"), body);
        }
        traffic.is_open()
    }

    #[test]
    fn polls_are_told_from_a_series_of_real_requests() {
        assert!(!waits_for_last(&[("/ping", ""); 3]));
        assert!(!waits_for_last(&[("/p?_=1767225600001", ""), ("/p?_=1767225600202", ""), ("/p?_=1767225600403", "")]));
        assert!(waits_for_last(&[("/list?page=1", ""), ("/list?page=2", ""), ("/list?page=3", "")]));
        assert!(waits_for_last(&[("/graphql", "{user}"), ("/graphql", "{cart}"), ("/graphql", "{price}")]));
    }
}
