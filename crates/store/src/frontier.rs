//! Site crawls and their frontiers: the URLs that are queued, claimed by a worker, or finished.
//!
//! Every transaction that changes a frontier first updates its crawl's row. That row lock makes replicas take turns,
//! so the counters stay exact. A claimed URL names the lease of its worker, and is queued again when that expires.

mod crawls;
mod pages;
mod queue;

pub(crate) use crawls::MAX_IDLE;
pub use crawls::{CrawlEnd, NewSiteCrawl, SiteCrawlRow};
pub use pages::{Finish, PageKeys, ReadPage, SimilarPage, SitePage};
pub use queue::{Claim, ClaimedUrl, QueuedUrl};
