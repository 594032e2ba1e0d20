//! A site's own pages, from its robots.txt, its sitemaps, its llms.txt and the links of one page.
//!
//! No page that is listed is visited. The requests go one after another, under one slot of the host.

mod pages;
mod sitemap;
mod survey;

use std::time::Duration;

use hermes_markdown::{Options, Scope, search};
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::Instant;
use url::Url;

use self::pages::Pages;
use self::survey::{Survey, Surveyed};
use crate::address::{host_of, parse_url};
use crate::crawler::Crawler;
use crate::deadline::Deadline;
use crate::errand::Errand;
use crate::failure::Failure;
use crate::gates::Patience;
use crate::request::{ScrapeOptions, Tier};

/// The whole call, within the minute after which MCP clients give up.
const TIMEOUT: Duration = Duration::from_secs(50);
/// How long the host's slot is held. Calls that queue behind it wait 30 s by default.
const SURVEY_TIME: Duration = Duration::from_secs(25);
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

impl Crawler {
    /// Lists the pages of `url`'s site that its robots.txt allows. Dropping the future cancels the call.
    pub async fn map_site(&self, url: &str, options: &MapOptions) -> Result<SiteMap, Failure> {
        let url = parse_url(url)?;
        let deadline = Deadline::following(watch::channel(Instant::now() + TIMEOUT).1);
        self.cooldowns.standing(&url, None).await.allows(Tier::Http)?;
        let slot = self.gates.enter(host_of(&url), &deadline, Patience::Usual).await?;
        let surveyed = Box::pin(Survey::run(Errand::new(self, deadline.within(SURVEY_TIME)), &url, options)).await;
        slot.release().await;

        let Surveyed { mut pages, page_url, mut failure, unfinished, mut warnings } = surveyed?;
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
        let (pages, matched) = self.converter.run(move || pages.best(query.as_deref(), limit)).await?;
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
            caller: options.caller.clone(),
            pinned: None,
            force_refresh: false,
            timeout: deadline.left(),
            session_id: None,
            content: Options { scope: Scope::Page, include_images: false, ..Options::default() },
            wait_for: None,
            screenshot: false,
            save_images: false,
        };
        let page = Box::pin(self.crawl(url.as_str(), &options)).await.result?;
        pages.extend_time(deadline.at().into_std());
        pages.add(url.clone(), page.title.as_deref(), None);
        for (address, words) in self.converter.run(move || search::links(&page.document)).await? {
            url.join(&address).into_iter().for_each(|link| pages.add(link, Some(&words), None));
        }
        Ok(())
    }
}
