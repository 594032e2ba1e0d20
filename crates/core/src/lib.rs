//! What the crawler does, and when: the cache, the gates, the climb through the tiers, and the verdict on each answer.
//!
//! [`Crawler`] is the one service behind the MCP tools and the commands. This crate knows nothing of MCP, flags or
//! environment variables. It is internal to `hermes-crawler` and offers no stable API.

mod address;
mod batch;
mod cache;
mod climb;
mod config;
mod convert;
mod cooldown;
mod crawl;
mod crawler;
mod deadline;
pub mod detect;
mod errand;
mod failure;
mod gates;
mod id;
mod images;
mod login;
mod map;
mod outcome;
mod request;
mod results;
mod robots;
mod sessions;
pub mod sites;
mod tiers;
mod view;
mod visit;
mod wall;

pub use address::{echo, host_of, parse_host, parse_url};
pub use batch::fair_shares;
pub use config::{Config, CooldownLengths, GateLimits, TierTimeouts};
pub use convert::{Content, Converter, Limits, Worker, run_worker};
pub use crawler::{Crawler, Event, Load, Observer};
pub use failure::{Attempt, Failure, Kind};
pub use login::{Background, Drawing, Repeat};
pub use map::{ListedPage, MapOptions, SiteMap};
pub use outcome::{Outcome, SavedImage, ScrapedPage};
pub use request::{ScrapeOptions, Tier};
pub use results::{DOCUMENT_FILE, ResultFile};
pub use sessions::{Export, KEY_FILE, MAX_EXPORT_BYTES, SessionConfig};
pub use view::{Text, View};
