//! `map_site`: lists a site's pages without converting or storing them.

use std::sync::Arc;
use std::time::Duration;

use hermes_markdown::{Options, Scope};
use tokio::time::Instant;
use url::Url;

use super::discovery::{Discovered, Discovery, add_links};
use super::pages::{ListedPage, Origin, Pages};
use super::reader::Reader;
use crate::extract::Extractor;
use crate::hosts::Hosts;
use crate::scrape::{Scraper, links};
use crate::sites::Sites;
use crate::types::{Deadline, Failure, ScrapeOptions, WaitPolicy, parse_url};

/// The limit for the whole call. MCP clients give up after a minute.
const TIMEOUT: Duration = Duration::from_secs(50);
/// The limit for the plain requests. The rest of the time is for a browser.
const DISCOVERY_TIME: Duration = Duration::from_secs(25);
/// A browser is not started with less time than this.
const RENDERING_TIME: Duration = Duration::from_secs(5);

/// The arguments of a map.
#[derive(Clone)]
pub struct MapOptions {
    /// Who asks.
    pub caller: String,
    /// The pages and symbols that match this are listed first.
    pub query: Option<String>,
    /// The most pages to list.
    pub limit: usize,
}

/// A site's pages.
pub struct SiteMap {
    /// The best matches first, then the pages in the folder that was asked for.
    pub pages: Vec<ListedPage>,
    /// Whether the site has, or may have, more pages than these.
    pub truncated: bool,
    /// What could not be read.
    pub warnings: Vec<String>,
}

pub(crate) struct Mapper {
    pub hosts: Arc<Hosts>,
    pub extractor: Arc<Extractor>,
    pub scraper: Arc<Scraper>,
    pub sites: Arc<Sites>,
}

impl Mapper {
    /// Lists the pages of `url`'s site that its robots.txt allows.
    pub async fn map_site(&self, url: &str, options: &MapOptions) -> Result<SiteMap, Failure> {
        let url = parse_url(url)?;
        let deadline = Deadline::fixed(Instant::now() + TIMEOUT);
        let MapOptions { caller, query, limit } = options.clone();
        let reader =
            Reader { deadline: Some(deadline.within(DISCOVERY_TIME)), ..self.reader(caller, WaitPolicy::Limited) };
        let discovery =
            Discovery::run(&reader, &url, query.as_deref(), limit, (Instant::now() + DISCOVERY_TIME).into_std());
        let Discovered { mut pages, page_to_render, mut failure, mut is_incomplete, mut warnings } =
            Box::pin(discovery).await?;

        if let Some(url) = page_to_render.filter(|_| pages.count() <= 1 && deadline.left() > RENDERING_TIME) {
            failure = self.add_rendered_links(&url, &options.caller, &deadline, &mut pages).await.err();
            is_incomplete |= !pages.unexplored(1, false).is_empty();
        }
        is_incomplete |= failure.as_ref().is_some_and(|failure| !matches!(failure.status_code, Some(404 | 410)));
        match failure {
            Some(failure) if pages.count() == 0 => return Err(failure),
            Some(failure) => warnings.push(format!("The page's own links are missing: {}", failure.cause)),
            None => {}
        }
        let truncated = is_incomplete || pages.count() > limit;
        let (pages, matched) = self.extractor.run(move || pages.best(query.as_deref(), limit)).await?;
        if !matched {
            warnings.push("No URL or title matches the query, so the pages are in their usual order".to_owned());
        }
        Ok(SiteMap { pages, truncated, warnings })
    }

    /// Returns a reader for the requests of one caller, with no overall deadline.
    pub fn reader(&self, caller: String, wait: WaitPolicy) -> Reader {
        let Self { hosts, extractor, sites, .. } = self;
        Reader {
            hosts: hosts.clone(),
            extractor: extractor.clone(),
            sites: sites.clone(),
            caller,
            wait,
            deadline: None,
        }
    }

    /// Scrapes the start page. A site that lists nothing may add its links by script, or may answer only a browser.
    async fn add_rendered_links(
        &self,
        url: &Url,
        caller: &str,
        deadline: &Deadline,
        pages: &mut Pages,
    ) -> Result<(), Failure> {
        let options = ScrapeOptions {
            content: Options { scope: Scope::Page, include_images: false, ..Options::default() },
            ..ScrapeOptions::new(caller, deadline.left())
        };
        let page =
            Box::pin(self.scraper.scrape(url.as_str(), &options, deadline.at(), WaitPolicy::Limited)).await.result?;
        pages.until = deadline.at().into_std();
        pages.add(url, page.title.as_deref(), None, Origin::Fetched);
        let base = url.clone();
        let (links, texts) = self.extractor.run(move || links::of_markdown(&page.document, &base, false)).await?;
        add_links(pages, &links, &texts);
        Ok(())
    }
}
