//! Persistent state: results, domain rules, cooldowns, sessions, logins, leases and site crawls.
//!
//! Rows are stored in SQLite or PostgreSQL, and result files in a folder or an S3 bucket. Any number of processes may
//! share them. Every call ends within about three seconds, is safe to drop, and works again after an outage.
//! Text is stored with U+FFFD in place of NUL, which PostgreSQL cannot hold. Times are stored to the microsecond.

mod breaker;
mod cleanup;
mod cooldowns;
mod db;
mod error;
mod files;
mod frontier;
mod leases;
mod logins;
mod results;
mod rules;
mod search;
mod sessions;
mod store;

pub use cleanup::Swept;
pub use cooldowns::Cooldown;
pub use error::Error;
pub use frontier::{
    Claim, ClaimedUrl, CrawlEnd, Finish, NewSiteCrawl, PageKeys, QueuedUrl, ReadPage, SimilarPage, SiteCrawlRow,
    SitePage,
};
pub use leases::Lease;
pub use logins::{LoginProgress, LoginRow, LoginStatus, Opened};
pub use results::{Checksums, ResultRow};
pub use rules::Rule;
pub use search::PartId;
pub use sessions::SessionRow;
pub use store::{Store, StoreConfig};
