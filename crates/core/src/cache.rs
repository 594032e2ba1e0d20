//! The cache: which stored result answers a call without a visit.
//!
//! A store that fails is a cache that misses, so nothing here returns an error.

use std::time::Duration;

use chrono::{DateTime, Utc};
use hermes_fetch::Locale;
use hermes_markdown::Selector;
use hermes_store::ResultRow;
use sha2::{Digest, Sha256};
use url::Url;

use crate::address::normalised;
use crate::crawler::Crawler;
use crate::failure::Kind;
use crate::outcome::Outcome;
use crate::request::{ScrapeOptions, Tier};
use crate::results::{Details, Filing};

/// The key of everything that changes a document, and of whom it may be shown to.
pub(crate) fn cache_key(url: &Url, session_id: Option<&str>, locale: &Locale, options: &ScrapeOptions) -> String {
    let content = &options.content;
    // JSON keeps the parts apart, whatever characters they hold.
    let parts = serde_json::json!([
        normalised(url),
        session_id,
        options.caller,
        locale.as_str(),
        content.include_images,
        content.include_links,
        content.scope,
        content.selector.as_ref().map(Selector::as_str),
        options.wait_for.as_ref().map(Selector::as_str),
        options.screenshot,
        options.save_images,
    ]);
    Sha256::digest(parts.to_string()).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What the cache has for a key.
pub(crate) enum Cached {
    Fresh(Outcome),
    /// Too old to serve, unless the site says that it has not changed.
    Stale(Outcome),
    Nothing,
}

impl Crawler {
    /// Looks for a success that was read at `lowest` or above.
    pub(crate) async fn look_up(&self, key: &str, lowest: Tier) -> Cached {
        let Ok(Some(row)) = self.store.latest_success(key).await else { return Cached::Nothing };
        let tier = row.fetch_mode.as_deref().and_then(Tier::named);
        let fresh = Utc::now() < row.fresh_at + self.config.cache_ttl;
        // A caller must have time to read on through the job that it is given.
        let lasts = Utc::now() + (self.config.store.result_ttl / 4).min(Duration::from_secs(60)) < row.expires_at;
        if tier < Some(lowest) || !lasts || !(fresh || can_be_revalidated(&row, tier)) {
            return Cached::Nothing;
        }
        match self.restore(row).await {
            Ok(Some(outcome)) if fresh => Cached::Fresh(outcome),
            Ok(Some(outcome)) => Cached::Stale(outcome),
            _ => Cached::Nothing,
        }
    }

    /// Makes a stale result fresh again, after the site has said that it has not changed.
    pub(crate) async fn renew(&self, outcome: &Outcome) {
        let now = Utc::now();
        // If this fails, the next call only asks the site again.
        let _ = self.store.renew_result(&outcome.job_id, now, now + self.config.store.result_ttl).await;
    }

    /// Makes a key's results stale, once the site has said that the page is gone. Their jobs can still be read.
    pub(crate) async fn outdate(&self, key: &str) {
        let stale = Utc::now() - self.config.cache_ttl;
        while let Ok(Some(row)) = self.store.latest_success(key).await
            && row.fresh_at > stale
            && self.store.renew_result(&row.job_id, stale - Duration::from_secs(1), row.expires_at).await.is_ok()
        {
        }
    }

    /// What another process's visit for the same call found, if it ended after `since`.
    pub(crate) async fn twins_result(&self, filing: &Filing, since: DateTime<Utc>) -> Option<Outcome> {
        let row = self.store.latest_result(&filing.cache_key).await.ok()??;
        let details = Details::of(&row);
        // These say how the other call fared, not what the site said.
        let its_own_trouble = details.failure.is_some_and(|failure| {
            matches!(failure.kind, Kind::Timeout | Kind::Busy | Kind::Internal | Kind::BrowserUnavailable)
        });
        if row.fresh_at < since || details.pinned != filing.pinned || its_own_trouble {
            return None;
        }
        self.restore(row).await.ok()?
    }
}

/// A rendered page never is: an app's shell stays the same while its prices change.
fn can_be_revalidated(row: &ResultRow, tier: Option<Tier>) -> bool {
    let validators = Details::of(row).validators;
    tier == Some(Tier::Http) && (validators.etag.is_some() || validators.last_modified.is_some())
}
