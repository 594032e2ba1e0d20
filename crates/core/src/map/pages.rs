//! The pages that a map has found so far. Each belongs to the site, is allowed by robots.txt, and is listed once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use hermes_markdown::formats::one_line;
use hermes_markdown::search;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use url::{Position, Url};

use super::files::{Guess, guess_kind, is_document};
use super::inventory::NameMatch;
use super::location::{bare_host, is_same_host, is_under};
use crate::hosts::Rules;
use crate::scrape::links::MAX_LINK_BYTES;
use crate::types::{check_url, normalised};

const MAX_PAGES: usize = 100_000;
const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_TITLE_BYTES: usize = 200;

/// A page as its site lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ListedPage {
    /// Its URL.
    pub url: String,
    /// Its title, or the text of a link to it.
    pub title: Option<String>,
    /// When its sitemap says that it changed, in ISO 8601.
    pub last_modified: Option<String>,
}

/// How a page was found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// A link led to it, so it may link to pages that nothing else lists.
    Link,
    /// A sitemap or an inventory lists it.
    Sitemap,
    /// It was requested, so its links are known.
    Fetched,
    /// It is a symbol in an inventory, and its URL keeps its fragment.
    Symbol(NameMatch),
}

struct Entry {
    page: ListedPage,
    origin: Origin,
    kind: Guess,
    /// Whether it is in the folder that was asked for.
    is_near: bool,
    is_document: bool,
}

impl Entry {
    fn is_unexplored(&self) -> bool {
        self.origin == Origin::Link && self.kind == Guess::Page && !self.is_document
    }
}

pub(super) struct Pages {
    /// The URL that was asked for and the one that it redirected to, each with its robots.txt rules and its folder.
    sites: Vec<(Url, Arc<Rules>, String)>,
    entries: Vec<Entry>,
    indices: HashMap<String, usize>,
    bytes: usize,
    /// Matching a long sitemap against a long robots.txt is slow, so no page is added after this time.
    pub until: Instant,
    /// Whether a page was left out because of a limit on size or time.
    pub overflowed: bool,
}

impl Pages {
    pub fn new(sites: Vec<(Url, Arc<Rules>, String)>, until: Instant) -> Self {
        Self { sites, entries: Vec::new(), indices: HashMap::new(), bytes: 0, until, overflowed: false }
    }

    fn pages(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.kind == Guess::Page)
    }

    pub fn count(&self) -> usize {
        self.pages().count()
    }

    /// Returns the number of pages in the folder that was asked for.
    pub fn count_near(&self) -> usize {
        self.pages().filter(|entry| entry.is_near).count()
    }

    /// Whether sitemaps list most of the pages that are known in the folder.
    pub fn is_covered_by_sitemaps(&self) -> bool {
        let near = |origin| self.pages().filter(|entry| entry.is_near && entry.origin == origin).count();
        near(Origin::Sitemap) > near(Origin::Link)
    }

    /// Returns up to `count` pages whose links are unknown. Those in the folder come before all others.
    pub fn unexplored(&self, count: usize, only_near: bool) -> Vec<Url> {
        let unexplored = || self.entries.iter().filter(|entry| entry.is_unexplored());
        let only_near = only_near || unexplored().any(|entry| entry.is_near);
        let chosen = unexplored().filter(|entry| entry.is_near || !only_near).take(count);
        chosen.filter_map(|entry| entry.page.url.parse().ok()).collect()
    }

    /// Returns the URLs that end like files, with their indices. Those that are most likely to be pages come first.
    pub fn file_names(&self) -> Vec<(usize, Url)> {
        let mut files: Vec<_> =
            self.entries.iter().enumerate().filter(|(_, entry)| entry.kind != Guess::Page).collect();
        files.sort_by_key(|(_, entry)| entry.kind);
        files.into_iter().filter_map(|(index, entry)| Some((index, entry.page.url.parse().ok()?))).collect()
    }

    /// Records that a URL which ends like a file is a page.
    pub fn confirm_page(&mut self, index: usize) {
        self.entries[index].kind = Guess::Page;
    }

    /// Adds a page, or what is new about one that is already listed.
    pub fn add(&mut self, url: &Url, title: Option<&str>, last_modified: Option<&str>, origin: Origin) {
        let own = || self.sites.iter().rev().filter(|(site, ..)| is_same_host(site, url));
        let Some((_, rules, _)) = own().find(|(site, ..)| site.origin() == url.origin()).or(own().next()) else {
            return;
        };
        if url.as_str().len() > MAX_LINK_BYTES || check_url(url).is_err() {
            return;
        }
        let is_symbol = matches!(origin, Origin::Symbol(_));
        let Ok(url) = (if is_symbol { Ok(url.clone()) } else { Url::parse(&normalised(url)) }) else { return };
        let key = format!("{:?}{}", bare_host(&url), &url[Position::BeforePath..]);
        let index = self.indices.get(&key).copied().unwrap_or(self.entries.len());
        if index == self.entries.len() {
            if index >= MAX_PAGES || self.bytes > MAX_KEPT_BYTES || Instant::now() > self.until {
                self.overflowed = true;
                return;
            } else if !rules.allow(&url) {
                return;
            }
            self.indices.insert(key, index);
            self.bytes += url.as_str().len();
            let is_near = own().any(|(_, _, folder)| is_under(&url, folder));
            let (kind, is_document) = (guess_kind(&url), is_document(&url));
            let page = ListedPage { url: url.into(), title: None, last_modified: None };
            self.entries.push(Entry { page, origin, kind, is_near, is_document });
        }
        let entry = &mut self.entries[index];
        if entry.origin == Origin::Link || is_symbol {
            entry.origin = origin;
        }
        if entry.page.title.is_none() {
            entry.page.title = title.and_then(|title| one_line(title, MAX_TITLE_BYTES));
        }
        if entry.page.last_modified.is_none() {
            entry.page.last_modified = last_modified.and_then(date);
        }
    }

    /// Returns the best `limit` pages in order, and whether any matches the query.
    pub fn best(mut self, query: Option<&str>, limit: usize) -> (Vec<ListedPage>, bool) {
        self.entries.retain(|entry| entry.kind == Guess::Page);
        let scores = match query {
            Some(query) => search::relevance(self.entries.iter().map(|entry| searchable_text(&entry.page)), query),
            None => vec![1.0; self.entries.len()],
        };
        let rank = |(score, entry): (f32, Entry)| match entry.origin {
            Origin::Symbol(name) if name > NameMatch::Partial => (Some(name), score, entry),
            _ => (None, score, entry),
        };
        let mut ranked: Vec<_> = scores.into_iter().zip(self.entries).map(rank).collect();
        ranked.retain(|(name, score, entry)| {
            name.is_some() || *score > 0.0 || !matches!(entry.origin, Origin::Symbol(_))
        });
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then(b.2.is_near.cmp(&a.2.is_near)));
        let matched = query.is_none() || ranked.first().is_some_and(|(name, score, _)| name.is_some() || *score > 0.0);
        (ranked.into_iter().take(limit).map(|(_, _, entry)| entry.page).collect(), matched)
    }
}

/// Returns the text that a query is matched against: the URL after its host, and the title.
fn searchable_text(page: &ListedPage) -> String {
    let path = page.url.splitn(4, '/').last().unwrap_or_default().split('#').next().unwrap_or_default();
    format!("{} {}", percent_decode_str(path).decode_utf8_lossy(), page.title.as_deref().unwrap_or_default())
}

/// Returns a sitemap's date, unless it is some other text.
fn date(text: &str) -> Option<String> {
    let text = text.trim();
    let is_date =
        (4..=35).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit() || b"-:+.TZ ".contains(&byte));
    is_date.then(|| text.replacen(' ', "T", 1))
}
