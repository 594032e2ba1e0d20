//! The steps of one map: the start page, llms.txt, sitemaps, the inventory, and then links.

use std::collections::HashMap;
use std::time::Instant;

use futures_util::future::join_all;
use hermes_fetch::Purpose;
use url::Url;

use super::files::{Guess, extension, guess_kind};
use super::inventory;
use super::location::{folder_of, in_parents, is_same_host};
use super::pages::{Origin, Pages};
use super::reader::{Reader, Response, stops_discovery};
use super::sitemaps::{ListUrl, Listed, Sitemaps};
use crate::hosts::Fetched;
use crate::scrape::links;
use crate::types::{Failure, PageLinks, WaitPolicy, echo};

const MAX_SITEMAPS: usize = 40;
const MAX_LLMS_TXT_BYTES: usize = 1 << 20;
const MAX_INVENTORY_BYTES: usize = 8 << 20;
/// The most pages that are fetched for their links: without sitemaps, and with sitemaps that list most known pages.
const MAX_EXPLORED: usize = 1000;
const MAX_EXPLORED_WITH_SITEMAPS: usize = 12;
/// The number of pages that are fetched before their links are added. The host's pace limits how many run at once.
const EXPLORED_PER_ROUND: usize = 8;
/// The most URLs whose content type is requested.
const MAX_PROBES: usize = 16;

/// What a discovery found.
pub(super) struct Discovered {
    pub pages: Pages,
    /// The start page, if a browser might find more links there than a plain request did.
    pub page_to_render: Option<Url>,
    /// Why the start page gave no links.
    pub failure: Option<Failure>,
    /// Whether the site may have pages that were not found.
    pub is_incomplete: bool,
    pub warnings: Vec<String>,
}

pub(super) struct Discovery<'a> {
    reader: &'a Reader,
    query: Option<&'a str>,
    limit: usize,
    sitemaps: Sitemaps,
    /// This is `None` only while a blocking thread works on the pages.
    pages: Option<Pages>,
    is_incomplete: bool,
    warnings: Vec<String>,
}

impl<'a> Discovery<'a> {
    pub async fn run(
        reader: &'a Reader,
        url: &Url,
        query: Option<&'a str>,
        limit: usize,
        until: Instant,
    ) -> Result<Discovered, Failure> {
        let asked_rules = reader.rules(url).await?;
        let start = reader.get(url, Purpose::Navigation, reader.extractor.limits().html).await;
        let (home, linked) = match &start {
            Ok((Response::Page { links, .. }, fetched)) => (fetched.url.clone(), links.clone()),
            _ => (url.clone(), PageLinks::default()),
        };
        let rules = reader.rules(&home).await?;
        let link_urls: Vec<Url> = linked.urls.iter().filter_map(|link| link.parse().ok()).collect();
        let (asked_folder, folder) = (folder_of(url, &link_urls).to_owned(), folder_of(&home, &link_urls).to_owned());
        let sites = vec![(url.clone(), asked_rules, asked_folder), (home.clone(), rules.clone(), folder.clone())];
        let mut sitemaps = Sitemaps::new(reader.clone(), query.unwrap_or_default(), MAX_SITEMAPS);
        sitemaps.must_stop = reader.is_out_of_time() || start.as_ref().is_err_and(stops_discovery);
        let pages = Some(Pages::new(sites, until));
        let mut discovery = Self { reader, query, limit, sitemaps, pages, is_incomplete: false, warnings: Vec::new() };

        let (mut page_to_render, mut failure) = (None, None);
        match start {
            Ok((Response::Page { title, links, texts, is_thin }, _)) => {
                page_to_render = is_thin.then(|| home.clone());
                discovery.add_page(home.clone(), title, links, texts).await?;
            }
            Ok((Response::File, fetched)) => {
                let listed = discovery.sitemaps.parse(fetched).await;
                discovery.add_listed(listed).await?;
            }
            Ok((Response::Blocked(cause), _)) => (page_to_render, failure) = (Some(url.clone()), Some(cause)),
            Ok((Response::ErrorPage, fetched)) => failure = Some(Failure::http_error(fetched.status)),
            Err(cause) => failure = Some(cause),
        }
        discovery.read_llms_txt(&home, &folder).await?;
        discovery.sitemaps.queue_for(&home, &folder, &rules, &linked.sitemaps);
        // The inventory comes first for a query, so that its symbols are found even if the sitemaps use up the time.
        if query.is_some() {
            discovery.read_inventory(&home, &folder).await?;
        }
        discovery.read_sitemaps().await?;
        if query.is_none() && !discovery.pages().is_covered_by_sitemaps() {
            discovery.read_inventory(&home, &folder).await?;
        }
        discovery.follow_links().await?;
        discovery.probe_file_names().await;

        let Self { mut sitemaps, pages, is_incomplete, mut warnings, .. } = discovery;
        let pages = pages.expect("no thread has the pages");
        let missed_list =
            sitemaps.is_incomplete() || sitemaps.has_more() || sitemaps.missed_guess || sitemaps.must_stop;
        warnings.append(&mut sitemaps.warnings);
        Ok(Discovered {
            is_incomplete: is_incomplete || missed_list || pages.overflowed || !pages.unexplored(1, false).is_empty(),
            page_to_render: page_to_render.filter(|_| !sitemaps.must_stop),
            pages,
            failure,
            warnings,
        })
    }

    fn pages(&mut self) -> &mut Pages {
        self.pages.as_mut().expect("no thread has the pages")
    }

    /// Works on the pages off the async threads.
    async fn with_pages<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Pages) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let mut pages = self.pages.take().expect("no thread has the pages");
        let (done, pages) = self.reader.extractor.run(move || (work(&mut pages), pages)).await?;
        self.pages = Some(pages);
        Ok(done)
    }

    async fn add_page(
        &mut self,
        url: Url,
        title: Option<String>,
        links: PageLinks,
        texts: Vec<String>,
    ) -> Result<(), Failure> {
        self.with_pages(move |pages| {
            pages.add(&url, title.as_deref(), None, Origin::Fetched);
            add_links(pages, &links, &texts);
        })
        .await
    }

    async fn add_listed(&mut self, listed: Vec<Listed>) -> Result<(), Failure> {
        self.with_pages(move |pages| {
            listed
                .iter()
                .for_each(|page| pages.add(&page.url, Some(&page.title), Some(&page.last_modified), Origin::Sitemap));
        })
        .await
    }

    async fn fetch_guess(&mut self, url: Url, limit: usize) -> Option<Fetched> {
        let fetched = self.sitemaps.fetch(&ListUrl { url, is_guess: true }, limit).await?;
        self.is_incomplete |= fetched.truncated;
        Some(fetched)
    }

    /// Reads the llms.txt in the start page's folder and the one at the root.
    async fn read_llms_txt(&mut self, home: &Url, folder: &str) -> Result<(), Failure> {
        let mut urls = in_parents(home, folder, "llms.txt");
        urls.drain(1..(urls.len() - 1).max(1));
        for url in urls {
            let Some(fetched) = self.fetch_guess(url, MAX_LLMS_TXT_BYTES).await else { continue };
            self.with_pages(move |pages| {
                let (links, texts) = links::of_markdown(&String::from_utf8_lossy(&fetched.body), &fetched.url, false);
                add_links(pages, &links, &texts);
            })
            .await?;
        }
        Ok(())
    }

    /// Reads the nearest `objects.inv`.
    async fn read_inventory(&mut self, home: &Url, folder: &str) -> Result<(), Failure> {
        for url in in_parents(home, folder, "objects.inv") {
            let Some(fetched) = self.fetch_guess(url.clone(), MAX_INVENTORY_BYTES).await else { continue };
            let query = self.query.unwrap_or_default().to_owned();
            // An inventory that redirects to a file server still describes the folder that it was requested in.
            let base = if is_same_host(&fetched.url, &url) { fetched.url.clone() } else { url.clone() };
            let read = move |pages: &mut Pages| {
                let (entries, is_whole) = inventory::read(&fetched.body, &query)?;
                for entry in entries {
                    let origin = entry.name_match.map_or(Origin::Sitemap, Origin::Symbol);
                    base.join(&entry.uri).into_iter().for_each(|url| pages.add(&url, Some(&entry.title), None, origin));
                }
                Some(is_whole)
            };
            if let Some(is_whole) = self.with_pages(read).await? {
                if !is_whole {
                    self.sitemaps.report_truncated(&url);
                }
                break;
            }
        }
        Ok(())
    }

    /// Whether more pages cannot change the answer. A query needs every page, because its best match may be the last.
    fn has_enough(&mut self, count: fn(&Pages) -> usize) -> bool {
        self.pages().overflowed || self.query.is_none() && count(self.pages()) > self.limit
    }

    async fn read_sitemaps(&mut self) -> Result<(), Failure> {
        while !self.has_enough(Pages::count_near)
            && let Some(listed) = self.sitemaps.next_pages().await
        {
            self.add_listed(listed).await?;
        }
        Ok(())
    }

    /// Fetches the pages that no sitemap lists, breadth first, for their links.
    async fn follow_links(&mut self) -> Result<(), Failure> {
        let reader = Reader { wait: WaitPolicy::Background, ..self.reader.clone() };
        let mut requests_left =
            if self.pages().is_covered_by_sitemaps() { MAX_EXPLORED_WITH_SITEMAPS } else { MAX_EXPLORED };
        while !self.sitemaps.must_stop && !self.has_enough(Pages::count_near) {
            let only_near = self.has_enough(Pages::count);
            let urls = self.pages().unexplored(requests_left.min(EXPLORED_PER_ROUND), only_near);
            if urls.is_empty() {
                break;
            }
            requests_left -= urls.len();
            let limit = reader.extractor.limits().html;
            let responses = join_all(urls.iter().map(|url| reader.get(url, Purpose::Navigation, limit))).await;
            for (url, response) in urls.into_iter().zip(responses) {
                self.pages().add(&url, None, None, Origin::Fetched);
                self.sitemaps.must_stop |= reader.is_out_of_time() || response.as_ref().is_err_and(stops_discovery);
                match response {
                    Ok((Response::Page { title, links, texts, .. }, fetched)) if is_same_host(&fetched.url, &url) => {
                        self.add_page(url, title, links, texts).await?;
                    }
                    Ok((Response::ErrorPage, fetched)) if fetched.status >= 500 => {
                        self.report_unread(&url, &Failure::http_error(fetched.status));
                    }
                    Ok((Response::Blocked(failure), _)) | Err(failure)
                        if failure.retriable() || stops_discovery(&failure) =>
                    {
                        self.report_unread(&url, &failure);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn report_unread(&mut self, url: &Url, failure: &Failure) {
        self.is_incomplete = true;
        if self.warnings.is_empty() {
            self.warnings.push(format!("The links of {:.200} were not read: {}", echo(url.as_str()), failure.cause));
        }
    }

    /// Asks the server which of the URLs that end like files are pages.
    ///
    /// URLs with the same folder and extension are nearly always of one kind, so the first answer stands for all.
    /// Without an answer, the guess from the URL decides.
    async fn probe_file_names(&mut self) {
        let mut answers: HashMap<(String, String), Option<bool>> = HashMap::new();
        for (index, url) in self.pages().file_names() {
            let folder = url.path().rsplit_once('/').unwrap_or_default().0;
            let group = (folder.to_owned(), extension(&url).to_owned());
            if !answers.contains_key(&group) && answers.len() < MAX_PROBES && !self.sitemaps.must_stop {
                let answer = self.reader.is_page(&url).await;
                self.sitemaps.must_stop = self.reader.is_out_of_time() || answer.as_ref().is_err_and(stops_discovery);
                answers.insert(group.clone(), answer.ok());
            }
            if answers.get(&group).copied().flatten().unwrap_or(guess_kind(&url) == Guess::Unsure) {
                self.pages().confirm_page(index);
                self.pages().add(&url, None, None, Origin::Fetched);
            }
        }
    }
}

pub(super) fn add_links(pages: &mut Pages, links: &PageLinks, texts: &[String]) {
    pages.overflowed |= links.is_truncated;
    for (url, text) in links.urls.iter().zip(texts) {
        Url::parse(url).into_iter().for_each(|url| pages.add(&url, Some(text), None, Origin::Link));
    }
}
