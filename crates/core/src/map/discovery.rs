//! Fetches what a site says about its own pages, within bounds of requests, bytes and time.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use hermes_fetch::Purpose;
use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Page, Source, search};
use url::Url;

use super::pages::{Pages, folder};
use super::sitemap;
use crate::detect::{Observation, detect};
use crate::extract::Extractor;
use crate::hosts::{Fetched, Hosts, Subrequest};
use crate::sites::Sites;
use crate::types::{Evidence, Failure, FailureKind, Policy, Verdict, echo};

const MAX_SITEMAPS: usize = 40;
/// After unpacking: for one sitemap, and for all of them.
const MAX_SITEMAP_BYTES: usize = 16 << 20;
const MAX_TOTAL_BYTES: usize = 64 << 20;
const MAX_LLMS_TXT_BYTES: usize = 1 << 20;
const MAX_QUEUED: usize = 10_000;
const MAX_WARNINGS: usize = 5;

/// What a discovery found.
pub(super) struct Discovered {
    pub pages: Pages,
    /// Where the page asked for ended up, if a browser might find more there than a plain request did.
    pub page_url: Option<Url>,
    /// Why that page gave no links.
    pub failure: Option<Failure>,
    /// Some list was left unread, or was not read to its end.
    pub unfinished: bool,
    pub warnings: Vec<String>,
}

/// A sitemap or an llms.txt to fetch.
struct SitemapUrl {
    url: Url,
    /// Nothing named it: it is only where such lists usually are.
    is_guess: bool,
}

pub(super) struct Discovery<'a> {
    hosts: &'a Hosts,
    extractor: &'a Extractor,
    sites: &'a Arc<Sites>,
    request: Subrequest<'a>,
    query: Option<&'a str>,
    limit: usize,
    leads: VecDeque<SitemapUrl>,
    known: HashSet<Url>,
    bytes_left: usize,
    /// The site has asked to be left alone, or the time is up.
    must_stop: bool,
    unfinished: bool,
    warnings: Vec<String>,
}

impl<'a> Discovery<'a> {
    pub async fn run(
        hosts: &'a Hosts,
        extractor: &'a Extractor,
        sites: &'a Arc<Sites>,
        request: Subrequest<'a>,
        url: &Url,
        query: Option<&'a str>,
        limit: usize,
    ) -> Result<Discovered, Failure> {
        let mut rules = hosts.robots_rules(&request, url).await?;
        let mut pages = Pages::new(url, rules.clone(), Instant::now() + request.deadline.left());
        let (leads, known, warnings) = Default::default();
        let mut discovery = Discovery {
            hosts,
            extractor,
            sites,
            request,
            query,
            limit,
            leads,
            known,
            bytes_left: MAX_TOTAL_BYTES,
            must_stop: false,
            unfinished: false,
            warnings,
        };

        let (mut home, mut page_url, mut failure) = (url.clone(), None, None);
        match discovery.get(url, Purpose::Navigation, extractor.limits().html).await {
            Ok((sighting, fetched)) => {
                let landed = fetched.url.clone();
                match sighting {
                    Sighting::Page { title, links, is_thin } => {
                        rules = hosts.robots_rules(&discovery.request, &landed).await?;
                        pages.adopt(&landed, rules.clone());
                        (home, page_url) = (landed.clone(), is_thin.then(|| landed.clone()));
                        let add = move |pages: &mut Pages| {
                            pages.add(landed, title.as_deref(), None);
                            links.into_iter().for_each(|(link, words)| pages.add(link, Some(&words), None));
                        };
                        (pages, ()) = discovery.with(pages, add).await?;
                    }
                    Sighting::List => {
                        discovery.known.insert(landed);
                        pages = discovery.read_sitemap(fetched, pages).await?;
                    }
                    Sighting::Barred(cause) => (page_url, failure) = (Some(url.clone()), Some(cause)),
                    Sighting::Missing => failure = Some(Failure::http_error(fetched.status)),
                }
            }
            Err(cause) => failure = Some(cause),
        }

        for url in usual_places(&home, "llms.txt") {
            pages = discovery.read_llms_txt(&url, pages).await?;
        }
        let declared: Vec<Url> = rules.sitemaps.iter().filter_map(|address| home.join(address).ok()).collect();
        let guesses = usual_places(&home, "sitemap.xml")
            .into_iter()
            .filter(|guess| declared.is_empty() || guess.path() != "/sitemap.xml");
        let guesses: Vec<Url> = guesses.collect();
        discovery.queue(declared, false);
        discovery.queue(guesses, true);
        pages = discovery.read_sitemaps(pages).await?;
        let Discovery { unfinished, warnings, must_stop, .. } = discovery;
        Ok(Discovered {
            unfinished: unfinished || must_stop || pages.overflowed,
            pages,
            page_url: page_url.filter(|_| !must_stop),
            failure,
            warnings,
        })
    }

    /// A request whose 429 or challenge ends the discovery and starts the site's cooldown.
    async fn get(&mut self, url: &Url, purpose: Purpose, limit: usize) -> Result<(Sighting, Fetched), Failure> {
        let answer = match self.hosts.get(&mut self.request, url, purpose, limit).await {
            Ok(fetched) => match self.look(url.clone(), fetched).await? {
                (Err(evidence), fetched) => {
                    let failure = self.hosts.challenged(self.request.permit, &fetched.url, evidence).await;
                    Err(Failure { status_code: Some(fetched.status), ..failure })
                }
                (_, fetched) if fetched.status == 429 => Err(self.hosts.rate_limited(&self.request, &fetched).await),
                (Ok(sighting), fetched) => Ok((sighting, fetched)),
            },
            Err(failure) => Err(failure),
        };
        let is_rebuff = |failure: &Failure| {
            matches!(failure.kind, FailureKind::Refused | FailureKind::Challenge | FailureKind::QrLoginWall)
        };
        self.must_stop |= self.request.deadline.left().is_zero() || answer.as_ref().is_err_and(is_rebuff);
        answer
    }

    /// Fetches a list, or notes why it could not be had.
    async fn get_list(&mut self, lead: &SitemapUrl, limit: usize) -> Option<Fetched> {
        let failure = match self.get(&lead.url, Purpose::Resource, limit).await {
            Ok((Sighting::Barred(failure), _)) | Err(failure) => failure,
            Ok((_, fetched)) if fetched.is_success() => return Some(fetched),
            Ok((_, fetched)) => Failure::http_error(fetched.status),
        };
        let is_withheld = match failure.kind {
            // Many servers answer a guess at a file that they lack with 403 or their sign-in page.
            FailureKind::ClientError | FailureKind::LoginWall | FailureKind::BrokenSite => {
                !lead.is_guess && !matches!(failure.status_code, Some(404 | 410))
            }
            FailureKind::RobotsDisallowed => failure.retry_after_seconds.is_some(),
            FailureKind::BlockedAddress | FailureKind::AlwaysBlockedAddress | FailureKind::InvalidUrl => false,
            _ => true,
        };
        self.unfinished |= is_withheld;
        if is_withheld || !lead.is_guess {
            self.warn(&lead.url, &failure.cause);
        }
        None
    }

    /// Works on the pages off the async threads.
    async fn with<T: Send + 'static>(
        &self,
        mut pages: Pages,
        work: impl FnOnce(&mut Pages) -> T + Send + 'static,
    ) -> Result<(Pages, T), Failure> {
        let work = move || {
            let done = work(&mut pages);
            (pages, done)
        };
        self.extractor.run(work).await
    }

    async fn look(&self, asked: Url, fetched: Fetched) -> Result<(Result<Sighting, Evidence>, Fetched), Failure> {
        let sites = Arc::clone(self.sites);
        let look = move || {
            let label = fetched.headers.get("content-type").and_then(|label| label.to_str().ok());
            let source = Source { url: Some(&fetched.url), content_type: label };
            let body = if fetched.is_success() { &fetched.body } else { &fetched.error_page };
            let format = formats::sniff(body, source).ok();
            let page = (format == Some(Format::Html)).then(|| Page::parse(body, source).ok()).flatten();
            let Fetched { url, status, headers, .. } = &fetched;
            let observation =
                Observation { asked: &asked, url, status: *status, headers, page: page.as_ref(), rendered: false };
            let sighting = match (detect(&observation, &Policy::default(), &sites), page) {
                (Verdict::Challenge(evidence), _) => return (Err(evidence), fetched),
                (Verdict::HttpError, _) => Sighting::Missing,
                (verdict @ (Verdict::Content | Verdict::Thin(_)), Some(page)) => Sighting::Page {
                    title: page.title(),
                    links: page.links(),
                    is_thin: !matches!(verdict, Verdict::Content),
                },
                (Verdict::Content | Verdict::Thin(_), None) => Sighting::List,
                (Verdict::LoginWall(_), _) => {
                    Sighting::Barred(Failure::new(FailureKind::LoginWall, "the site asks for a sign-in"))
                }
                _ if fetched.is_success() => {
                    Sighting::Barred(Failure::new(FailureKind::Refused, "the site sent a check for browsers instead"))
                }
                _ => Sighting::Barred(Failure::http_error(*status)),
            };
            (Ok(sighting), fetched)
        };
        self.extractor.run(look).await
    }

    async fn read_llms_txt(&mut self, url: &Url, pages: Pages) -> Result<Pages, Failure> {
        if self.must_stop {
            return Ok(pages);
        }
        let lead = SitemapUrl { url: url.clone(), is_guess: true };
        let Some(fetched) = self.get_list(&lead, MAX_LLMS_TXT_BYTES).await else { return Ok(pages) };
        self.unfinished |= fetched.truncated;
        let add = move |pages: &mut Pages| {
            for (address, words) in search::links(&String::from_utf8_lossy(&fetched.body)) {
                fetched.url.join(&address).into_iter().for_each(|link| pages.add(link, Some(&words), None));
            }
        };
        Ok(self.with(pages, add).await?.0)
    }

    /// Queues the sitemaps that are new, those whose names match the query first.
    fn queue(&mut self, mut urls: Vec<Url>, is_guess: bool) {
        urls.retain(|url| self.known.len() < MAX_QUEUED && self.known.insert(url.clone()));
        let scores = search::relevance(urls.iter().map(Url::path), self.query.unwrap_or_default());
        for (url, score) in urls.into_iter().zip(scores) {
            if score > 0.0 {
                self.leads.push_front(SitemapUrl { url, is_guess })
            } else {
                self.leads.push_back(SitemapUrl { url, is_guess })
            }
        }
    }

    async fn read_sitemaps(&mut self, mut pages: Pages) -> Result<Pages, Failure> {
        for _ in 0..MAX_SITEMAPS {
            // A query has to see every page, since its best match may be the last.
            let has_enough = self.query.is_none() && pages.near() > self.limit;
            if has_enough || pages.overflowed || self.must_stop || self.bytes_left == 0 {
                break;
            }
            let Some(lead) = self.leads.pop_front() else { break };
            if let Some(fetched) = self.get_list(&lead, MAX_SITEMAP_BYTES.min(self.bytes_left)).await {
                pages = self.read_sitemap(fetched, pages).await?;
            }
        }
        self.unfinished |= !self.leads.is_empty();
        Ok(pages)
    }

    async fn read_sitemap(&mut self, fetched: Fetched, pages: Pages) -> Result<Pages, Failure> {
        let (url, limit) = (fetched.url.clone(), MAX_SITEMAP_BYTES.min(self.bytes_left));
        let read = move |pages: &mut Pages| {
            let (text, whole) = sitemap::unpack(&fetched.body, limit);
            let whole = whole && !fetched.truncated;
            // The last line of a list that was cut may be half an address.
            let lines = if whole { &text } else { &text[..text.rfind(['\n', '>']).map_or(0, |end| end + 1)] };
            let mut sitemaps = Vec::new();
            let sound = sitemap::read(lines, |entry| match fetched.url.join(&entry.address) {
                Ok(url) if entry.is_sitemap => sitemaps.extend((sitemaps.len() < MAX_QUEUED).then_some(url)),
                Ok(url) => pages.add(url, Some(&entry.title), Some(&entry.last_modified)),
                Err(_) => {}
            });
            (sitemaps, text.len(), whole && sound)
        };
        let (pages, (sitemaps, length, whole)) = self.with(pages, read).await?;
        self.bytes_left = self.bytes_left.saturating_sub(length);
        self.queue(sitemaps, false);
        if !whole {
            self.unfinished = true;
            self.warn(&url, "it is too long, cut short or damaged");
        }
        Ok(pages)
    }

    fn warn(&mut self, list: &Url, cause: &str) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(format!("The list {:.200} was not read in full: {cause}", echo(list.as_str())));
        }
    }
}

/// What an answer turned out to be.
enum Sighting {
    Page {
        title: Option<String>,
        links: Vec<(Url, String)>,
        is_thin: bool,
    },
    /// Not HTML, so perhaps a sitemap or a feed.
    List,
    /// A refusal, a check that a browser may pass, or a login wall.
    Barred(Failure),
    /// An error page.
    Missing,
}

/// Where a file of this name may be: beside the page, as documentation has it, and at the root.
fn usual_places(page: &Url, name: &str) -> Vec<Url> {
    let mut places = [folder(page), ""]
        .map(|folder| {
            let mut place = page.clone();
            place.set_path(&format!("{folder}/{name}"));
            place.set_query(None);
            place.set_fragment(None);
            place
        })
        .to_vec();
    places.dedup();
    places
}
