//! Site crawls: reading a whole site in the background, and searching what was read.
//!
//! The frontier is in the store. Each process runs one worker for each running crawl. A worker claims URLs, scrapes
//! them, and commits each page with its links and its search terms in one transaction.

mod duplicates;
mod page;
mod priority;
mod request;
mod scope;
mod search;
mod site_crawls;
mod worker;

pub use self::request::{SiteRequest, Start, glob_to_regex, path_regex};
pub use self::search::{SitePassage, SiteSearch};
pub use self::site_crawls::{SiteCrawl, SiteStatus};
pub(crate) use self::site_crawls::{SiteCrawls, SiteCrawlsConfig};
