//! A site's own pages, from its robots.txt, its sitemaps, its llms.txt and the links of one page.
//!
//! No page that is listed is visited. The requests go one after another, under one slot of the host.

mod discovery;
mod pages;
mod sitemap;

use std::sync::Arc;
use std::time::Duration;

use hermes_markdown::{Options, Scope, search};
use tokio::time::Instant;
use url::Url;

use self::discovery::{Discovered, Discovery};
pub use self::pages::ListedPage;
use self::pages::Pages;
use crate::extract::Extractor;
use crate::hosts::{Hosts, Requester, Subrequest};
use crate::scrape::Scraper;
use crate::sites::Sites;
use crate::types::{Deadline, Failure, ScrapeOptions, Tier, WaitPolicy, parse_url};

/// The whole call, within the minute after which MCP clients give up.
const TIMEOUT: Duration = Duration::from_secs(50);
/// How long the host's slot is held. Calls that queue behind it wait 30 s by default.
const DISCOVERY_TIME: Duration = Duration::from_secs(25);
/// A browser is not worth starting with less time than this.
const RENDERING_TIME: Duration = Duration::from_secs(5);

/// What a caller wants of a map.
#[derive(Clone)]
pub struct MapOptions {
    /// Who asks.
    pub caller: String,
    /// Put the pages that match this first.
    pub query: Option<String>,
    /// The most pages to list.
    pub limit: usize,
}

/// A site's pages.
pub struct SiteMap {
    /// The best matches first, then those under the path that was asked for.
    pub pages: Vec<ListedPage>,
    /// The site has more pages than these, or lists that were not read to their end.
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
        // A start page that robots.txt forbids does not fail the map, so only the subrequests obey it.
        let requester = Requester {
            caller: options.caller.clone(),
            session_id: None,
            wait: WaitPolicy::Limited,
            obeys_robots: false,
        };
        let permit = self.hosts.acquire(&url, Tier::Http, requester, deadline.clone()).await?;
        let request = Subrequest {
            deadline: deadline.within(DISCOVERY_TIME),
            obeys_robots: true,
            ..Subrequest::new(&permit, Tier::Http)
        };
        let discovered = Box::pin(Discovery::run(
            &self.hosts,
            &self.extractor,
            &self.sites,
            request,
            &url,
            options.query.as_deref(),
            options.limit,
        ))
        .await;
        permit.release().await;

        let Discovered { mut pages, page_url, mut failure, unfinished, mut warnings } = discovered?;
        if let Some(page_url) = page_url.filter(|_| pages.len() <= 1 && deadline.left() > RENDERING_TIME) {
            failure = self.add_rendered_links(&page_url, options, &deadline, &mut pages).await.err();
        }
        let may_have_links = failure.as_ref().is_some_and(|failure| !matches!(failure.status_code, Some(404 | 410)));
        match failure {
            Some(failure) if pages.len() == 0 => return Err(failure),
            Some(failure) => warnings.push(format!("The page's own links are missing: {}", failure.cause)),
            None => {}
        }
        let truncated = unfinished || may_have_links || pages.len() > options.limit;
        let MapOptions { query, limit, .. } = options.clone();
        let (pages, matched) = self.extractor.run(move || pages.best(query.as_deref(), limit)).await?;
        if !matched {
            warnings.push("No address or title matches the query, so the pages are in their usual order".to_owned());
        }
        Ok(SiteMap { pages, truncated, warnings })
    }

    /// A site that lists nothing may draw its links by script, or answer only a browser. An ordinary crawl finds out.
    async fn add_rendered_links(
        &self,
        url: &Url,
        options: &MapOptions,
        deadline: &Deadline,
        pages: &mut Pages,
    ) -> Result<(), Failure> {
        let options = ScrapeOptions {
            content: Options { scope: Scope::Page, include_images: false, ..Options::default() },
            ..ScrapeOptions::new(&options.caller, deadline.left())
        };
        let page =
            Box::pin(self.scraper.scrape(url.as_str(), &options, deadline.at(), WaitPolicy::Limited)).await.result?;
        pages.extend_time(deadline.at().into_std());
        pages.add(url.clone(), page.title.as_deref(), None);
        for (address, words) in self.extractor.run(move || search::links(&page.document)).await? {
            url.join(&address).into_iter().for_each(|link| pages.add(link, Some(&words), None));
        }
        Ok(())
    }
}
