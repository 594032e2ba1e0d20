//! Detects challenges and sign-in forms during a login. A site may show them at any URL.

use std::sync::Arc;
use std::time::Duration;

use hermes_fetch::browser::{Body, Snapshot, Tab};
use hermes_markdown::{Origin, Page};
use tokio::time::Instant;

use crate::detect::{Observation, Policy, Verdict, detect};
use crate::sites::{Site, Sites};
use crate::types::Failure;

/// A snapshot is costly, and a login page stays the same for minutes.
const CHECK_INTERVAL: Duration = Duration::from_secs(3);

pub(super) struct Blockers<'a> {
    sites: &'a Arc<Sites>,
    site: &'a Site,
    /// Whether the login page showed a challenge at the last check.
    challenged: bool,
    next_check: Instant,
}

impl<'a> Blockers<'a> {
    pub fn new(sites: &'a Arc<Sites>, site: &'a Site) -> Self {
        Self { sites, site, challenged: false, next_check: Instant::now() + CHECK_INTERVAL }
    }

    /// Whether a page past the login is a challenge or a sign-in form.
    pub async fn block_landing_page(&self, tab: &Tab) -> Result<bool, Failure> {
        Ok(self.shows_own_challenge(tab).await?
            || matches!(
                self.verdict(tab.snapshot().await?).await?,
                Verdict::Challenge(_) | Verdict::Interstitial(_) | Verdict::LoginWall(_)
            ))
    }

    /// Whether the login page showed a challenge a moment ago.
    pub async fn login_page_has_challenge(&mut self, tab: &Tab) -> Result<bool, Failure> {
        if Instant::now() >= self.next_check {
            // The result only affects a message, so a failed snapshot does not fail the login.
            self.challenged = self.shows_own_challenge(tab).await?
                || match tab.snapshot().await {
                    Ok(snapshot) => matches!(self.verdict(snapshot).await?, Verdict::Challenge(_)),
                    Err(_) => false,
                };
            self.next_check = Instant::now() + CHECK_INTERVAL;
        }
        Ok(self.challenged)
    }

    /// Sliders are often in a frame of another origin, which a snapshot may leave out.
    async fn shows_own_challenge(&self, tab: &Tab) -> Result<bool, Failure> {
        for selector in self.site.challenge.iter().flat_map(|challenge| &challenge.selectors) {
            if tab.is_visible(selector.as_str()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn verdict(&self, snapshot: Snapshot) -> Result<Verdict, Failure> {
        let Snapshot { url, status, headers, body: Body::Html(html), .. } = snapshot else {
            return Ok(Verdict::Content);
        };
        let sites = Arc::clone(self.sites);
        let verdict = tokio::task::spawn_blocking(move || {
            let (page, home) = (
                Page::parse_as(&html, Some(&url), Origin::Snapshot).ok(),
                url.join("/").unwrap_or_else(|_| url.clone()),
            );
            let observation =
                Observation { asked: &home, url: &url, status, headers: &headers, page: page.as_ref(), rendered: true };
            detect(&observation, &Policy::default(), &sites)
        });
        Ok(verdict.await?)
    }
}
