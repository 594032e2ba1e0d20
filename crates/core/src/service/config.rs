//! The crawler's settings, already validated.

use std::time::Duration;

use hermes_fetch::GuardConfig;
use hermes_fetch::browser::BrowserConfig;
use hermes_store::StoreConfig;

use crate::extract::{Limits, Worker};
use crate::fetcher::TierTimeouts;
use crate::hosts::{CooldownLengths, SlotLimits};
use crate::sessions::SessionConfig;
use crate::sites::Sites;

/// The settings of all parts of a [`Crawler`](crate::Crawler).
pub struct Config {
    /// Which addresses may be reached, and through which proxy.
    pub guard: GuardConfig,
    /// The browser, and the locale of every tier.
    pub browser: BrowserConfig,
    /// Where rows and files are stored.
    pub store: StoreConfig,
    /// The site definitions.
    pub sites: Sites,
    /// Logins and sessions.
    pub sessions: SessionConfig,
    /// How many fetches run at once.
    pub slots: SlotLimits,
    /// How long cooldowns last.
    pub cooldowns: CooldownLengths,
    /// How long each tier may take.
    pub timeouts: TierTimeouts,
    /// How large content may be.
    pub limits: Limits,
    /// The program that parses binary documents.
    pub worker: Worker,
    /// How long a result is served from the cache.
    pub cache_ttl: Duration,
    /// A document of this size or more is not sent whole.
    pub max_inline_bytes: usize,
    /// The most pages in one site crawl.
    pub max_site_pages: usize,
    /// Whether robots.txt applies to single pages too.
    pub respect_robots: bool,
    /// The shell names a proxy that we do not use, which is the likely cause of any network error.
    pub ignores_shell_proxy: bool,
}
