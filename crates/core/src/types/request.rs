//! What a caller asks for.

use std::fmt;
use std::time::Duration;

use hermes_markdown::{Options, Selector};
use serde::{Deserialize, Serialize};

use super::actions::Actions;

/// A way to fetch a page. Each costs more than the one before, and works on more sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// A plain request with Chrome's fingerprint.
    Http,
    /// Headless Chromium.
    Browser,
    /// Chromium without the signs of automation.
    Stealth,
}

impl Tier {
    /// Every tier, lowest first.
    pub const ALL: [Self; 3] = [Self::Http, Self::Browser, Self::Stealth];

    /// Its name in results, rules and the store.
    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Browser => "browser",
            Self::Stealth => "stealth",
        }
    }

    /// The tier of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tier| tier.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How to scrape a URL. A site crawl stores these options as JSON.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct ScrapeOptions {
    /// Who asks. Each caller sees only its own jobs and sessions.
    pub caller: String,
    /// The one tier to use, or `None` to escalate as needed.
    pub pinned: Option<Tier>,
    /// Skip the cache.
    pub force_refresh: bool,
    /// The answer arrives within this.
    pub timeout: Duration,
    /// Crawl signed in.
    pub session_id: Option<String>,
    /// What goes into the document.
    pub content: Options,
    /// Render in a browser until this matches.
    pub wait_for: Option<Selector>,
    /// Render in a browser, and take a screenshot.
    pub screenshot: bool,
    /// Store the content's images with the result.
    pub save_images: bool,
    /// Follow `next_url`, and join at most this many pages.
    pub max_pages: usize,
    /// An earlier job of the same URL to compare the page with. The page is then never served from the cache.
    pub since: Option<String>,
    /// Store all of the page's links with the result.
    pub keep_links: bool,
    /// A site crawl follows this page's links, so they are stored with the result, and robots.txt applies.
    pub is_site_page: bool,
    /// Render in a browser, scroll to the end and press "load more" controls.
    pub expand: bool,
    /// Perform these in a browser before the page is read. Such a call is never cached or shared.
    #[serde(skip)]
    pub actions: Option<Actions>,
    /// Store the page's HTML with the result.
    pub keep_html: bool,
    /// Render in a browser, and wait this long after the page has loaded.
    pub delay: Duration,
    /// Use a cached result only if it is younger than this. It cannot extend the cache's own lifetime.
    pub max_age: Option<Duration>,
}

impl Default for ScrapeOptions {
    fn default() -> Self {
        Self::new("", Duration::from_secs(60))
    }
}

impl ScrapeOptions {
    /// The default options.
    pub fn new(caller: impl Into<String>, timeout: Duration) -> Self {
        Self {
            caller: caller.into(),
            pinned: None,
            force_refresh: false,
            timeout,
            session_id: None,
            content: Options::default(),
            wait_for: None,
            screenshot: false,
            save_images: false,
            max_pages: 1,
            since: None,
            keep_links: false,
            is_site_page: false,
            expand: false,
            actions: None,
            keep_html: false,
            delay: Duration::ZERO,
            max_age: None,
        }
    }

    /// Whether an action has been started. From then on, nothing may be retried.
    pub(crate) fn has_acted(&self) -> bool {
        self.actions.as_ref().is_some_and(|actions| actions.started() > 0)
    }

    /// Whether only a browser can do what is asked.
    pub fn needs_browser(&self) -> bool {
        self.wait_for.is_some() || self.screenshot || self.expand || self.actions.is_some() || !self.delay.is_zero()
    }
}
