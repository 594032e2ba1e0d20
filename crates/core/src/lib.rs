//! The crawler's logic: the cache, per-host limits, escalation through the tiers, detection of walls, and logins.
//!
//! [`Crawler`] is the service behind the MCP tools and the commands. This crate knows nothing of MCP, flags or
//! environment variables. It is internal to `hermes-crawler` and offers no stable API.

mod crawl;
pub mod detect;
mod extract;
mod fetcher;
mod hosts;
mod login;
mod map;
mod results;
mod scrape;
mod service;
mod sessions;
pub mod sites;
mod types;

pub use crawl::{SiteCrawl, SitePassage, SiteRequest, SiteSearch, SiteStatus, Start, glob_to_regex, path_regex};
pub use extract::{Extractor, Limits, OcrLanguages, Tesseract, Worker, run_worker};
pub use fetcher::TierTimeouts;
pub use hermes_store::SitePage;
pub use hosts::{CooldownLengths, SlotLimits};
pub use login::{Background, Drawing, LoginWindow, Repeat};
pub use map::{ListedPage, MapOptions, SiteMap};
pub use results::{DOCUMENT_FILE, NamedSection, ResultFile, Text, View};
pub use scrape::fair_shares;
pub use service::{Config, Crawler, Load};
pub use sessions::{Export, KEY_FILE, MAX_EXPORT_BYTES, SessionConfig};
pub use types::{
    ActionReport, Actions, Attempt, Changes, Content, Event, Failure, FailureKind, Observer, Outcome, PageData,
    SavedImage, ScrapeOptions, ScrapedPage, Tier, echo, host_of, parse_host, parse_url,
};
