//! The pages found so far: the site's own, allowed, and each once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use hermes_markdown::formats::one_line;
use hermes_markdown::search;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use url::{Position, Url};

use crate::hosts::Rules;
use crate::types::{check_url, host_of, normalised};

const MAX_PAGES: usize = 100_000;
const MAX_KEPT_BYTES: usize = 16 << 20;
/// The sitemap protocol's own limit.
const MAX_URL_BYTES: usize = 2048;
const MAX_TITLE_BYTES: usize = 200;

/// A page as its site lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ListedPage {
    /// Its address.
    pub url: String,
    /// Its title, or the words of a link to it.
    pub title: Option<String>,
    /// When its sitemap says that it changed, in ISO 8601.
    pub last_modified: Option<String>,
}
/// Files that have no text to read.
const ASSETS: &str = "png jpg jpeg gif webp avif svg ico css js mjs woff woff2 mp3 mp4 webm mov zip gz tgz exe dmg apk";

pub(super) struct Pages {
    /// The addresses that stand for the site, the one asked for first, each with its rules.
    sites: Vec<(Url, Arc<Rules>)>,
    list: Vec<ListedPage>,
    /// For each page, whether it is under the path that was asked for.
    is_near: Vec<bool>,
    places: HashMap<String, usize>,
    bytes: usize,
    /// A long robots.txt against a long sitemap is slow, so adding stops at this time.
    until: Instant,
    /// A page was turned away for want of room or time.
    pub overflowed: bool,
}

/// A host with or without `www.`, over either scheme.
fn site_of(url: &Url) -> (&str, Option<u16>) {
    (host_of(url).trim_start_matches("www."), url.port())
}

impl Pages {
    pub fn new(asked: &Url, rules: Arc<Rules>, until: Instant) -> Self {
        let sites = vec![(asked.clone(), rules)];
        Self {
            sites,
            list: Vec::new(),
            is_near: Vec::new(),
            places: HashMap::new(),
            bytes: 0,
            until,
            overflowed: false,
        }
    }

    /// Counts the place that the site redirects to as the site too.
    pub fn adopt(&mut self, url: &Url, rules: Arc<Rules>) {
        self.sites.push((url.clone(), rules));
    }

    pub fn extend_time(&mut self, until: Instant) {
        self.until = until;
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// How many are under the path that was asked for.
    pub fn near(&self) -> usize {
        self.is_near.iter().filter(|&&near| near).count()
    }

    /// Adds a page, or what is new about one that is already there.
    pub fn add(&mut self, url: Url, title: Option<&str>, last_modified: Option<&str>) {
        let extension = url.path().rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_asset = ASSETS.split(' ').any(|asset| asset.eq_ignore_ascii_case(extension));
        let own = || self.sites.iter().rev().filter(|(site, _)| site_of(site) == site_of(&url));
        let Some((_, rules)) = own().find(|(site, _)| site.origin() == url.origin()).or(own().next()) else { return };
        if is_asset || url.as_str().len() > MAX_URL_BYTES || check_url(&url).is_err() {
            return;
        }
        if self.list.len() >= MAX_PAGES || self.bytes > MAX_KEPT_BYTES || Instant::now() > self.until {
            self.overflowed = true;
            return;
        }
        let Some(url) = Url::parse(&normalised(&url)).ok().filter(|url| rules.allow(url)) else { return };
        let key = format!("{:?}{}", site_of(&url), &url[Position::BeforePath..]);
        let place = *self.places.entry(key).or_insert(self.list.len());
        if place == self.list.len() {
            let is_under = |(site, _): &(Url, _)| {
                url.path().strip_prefix(folder(site)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            self.is_near.push(self.sites.iter().any(is_under));
            self.bytes += url.as_str().len();
            self.list.push(ListedPage { url: url.into(), title: None, last_modified: None });
        }
        let page = &mut self.list[place];
        if page.title.is_none() {
            page.title = title.and_then(|title| one_line(title, MAX_TITLE_BYTES));
        }
        if page.last_modified.is_none() {
            page.last_modified = last_modified.and_then(date);
        }
    }

    /// The first `limit` pages in their order, and whether any matches the query.
    pub fn best(self, query: Option<&str>, limit: usize) -> (Vec<ListedPage>, bool) {
        let scores = query
            .map_or_else(|| vec![1.0; self.list.len()], |query| search::relevance(self.list.iter().map(words), query));
        let matched = query.is_none() || scores.iter().any(|&score| score > 0.0);
        let mut ranked: Vec<_> = scores.into_iter().zip(self.is_near).zip(self.list).collect();
        ranked.sort_by(|((a, a_near), _), ((b, b_near), _)| b.total_cmp(a).then(b_near.cmp(a_near)));
        (ranked.into_iter().take(limit).map(|(_, page)| page).collect(), matched)
    }
}

/// The path that a URL stands for, without a file's name or a last slash: `/docs` for `/docs/index.html`.
pub(super) fn folder(url: &Url) -> &str {
    match url.path().rsplit_once('/') {
        Some((folder, name))
            if name.is_empty()
                || name.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic)) =>
        {
            folder
        }
        _ => url.path(),
    }
}

/// What a query is matched against: the title, and the address after its host.
fn words(page: &ListedPage) -> String {
    let path = page.url.splitn(4, '/').last().unwrap_or_default();
    format!("{} {}", percent_decode_str(path).decode_utf8_lossy(), page.title.as_deref().unwrap_or_default())
}

/// A date as the sitemap gives it, if it is one and not some other text.
fn date(text: &str) -> Option<String> {
    let text = text.trim();
    let is_date =
        (4..=35).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit() || b"-:+.TZ ".contains(&byte));
    is_date.then(|| text.replacen(' ', "T", 1))
}
