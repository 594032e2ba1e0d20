//! The cache: which stored result may answer a request without a fetch.
//!
//! A store that fails is a cache that misses, so nothing here returns an error.

use std::time::Duration;

use chrono::{DateTime, Utc};
use hermes_fetch::Locale;
use hermes_markdown::Selector;
use hermes_store::{ResultRow, Store};
use url::Url;

use super::details::Details;
use super::rows;
use crate::types::{FailureKind, Outcome, Plan, ScrapeOptions, Tier, normalised, parse_url, sha256_hex};

/// How far the clock of another replica may be ahead of ours. A later time means that a clock was set back.
const CLOCK_SKEW: Duration = Duration::from_secs(5);

/// The hash of everything that changes a document, and of who may see it.
pub(crate) fn cache_key(url: &Url, session_id: Option<&str>, locale: &Locale, options: &ScrapeOptions) -> String {
    let content = &options.content;
    // JSON keeps the parts separate, whatever characters they hold.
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
        content.include_comments,
        content.exclude.as_ref().map(Selector::as_str),
        options.max_pages,
        options.keep_links,
        options.is_site_page,
        options.expand,
        options.keep_html,
        options.delay,
    ]);
    sha256_hex(&parts.to_string())
}

/// What the cache holds for a request.
pub(crate) enum Cached {
    Fresh(Outcome),
    /// Too old to serve, unless the site says that the page has not changed.
    Stale(Outcome),
    Miss,
}

/// Whether a result that was fetched for `source_url` at `tier` also holds for the fragment of `url`.
///
/// A server never sees the fragment, but a script in a browser does, and may show other content for each.
pub(crate) fn answers_fragment(tier: Tier, source_url: &str, url: &Url) -> bool {
    tier == Tier::Http || parse_url(source_url).is_ok_and(|source| source.fragment() == url.fragment())
}

/// Without `wants_stale`, a stale result is a miss, and its files are not read.
pub(super) async fn look_up(
    store: &Store,
    plan: &Plan,
    wants_stale: bool,
    cache_ttl: Duration,
    result_ttl: Duration,
) -> Cached {
    if plan.options.force_refresh || plan.options.since.is_some() || plan.missing_session.is_some() {
        return Cached::Miss;
    }
    let Ok(Some(row)) = store.latest_success(&plan.key.cache_key).await else { return Cached::Miss };
    let Some(tier) = tier_of(&row) else { return Cached::Miss };
    let (details, now) = (Details::of(&row), Utc::now());
    let max_age = plan.options.max_age.map_or(cache_ttl, |age| age.min(cache_ttl));
    let is_fresh = row.fresh_at <= now + CLOCK_SKEW && now < row.fresh_at + max_age;
    // A rendered page is never revalidated, because an app's shell stays the same while its prices change.
    let validators = &details.validators;
    let can_revalidate = tier == Tier::Http && (validators.etag.is_some() || validators.last_modified.is_some());
    // The caller needs time to page through the job that it is given.
    let lasts = now + (result_ttl / 4).min(Duration::from_secs(60)) < row.expires_at;
    let is_right_tier = tier >= plan.lowest_tier && (plan.options.pinned != Some(Tier::Http) || tier == Tier::Http);
    let is_usable = is_right_tier && answers_fragment(tier, &row.source_url, &plan.url) && lasts && !details.no_store;
    if !is_usable || !(is_fresh || (wants_stale && can_revalidate)) {
        return Cached::Miss;
    }
    match rows::read_with(store, row, details).await {
        Ok(Some(outcome)) if is_fresh => Cached::Fresh(outcome),
        Ok(Some(outcome)) => Cached::Stale(outcome),
        _ => Cached::Miss,
    }
}

pub(super) async fn concurrent_result(store: &Store, plan: &Plan, since: DateTime<Utc>) -> Option<Outcome> {
    use FailureKind::{BrowserUnavailable, Busy, Internal, Timeout};
    let row = store.latest_result(&plan.key.cache_key).await.ok()??;
    let details = Details::of(&row);
    // These failures are about the other process, not about the site.
    let is_local_failure = details
        .failure
        .as_ref()
        .is_some_and(|failure| matches!(failure.kind, Timeout | Busy | Internal | BrowserUnavailable));
    let is_concurrent = (since..=Utc::now() + CLOCK_SKEW).contains(&row.fresh_at);
    let is_same_page = tier_of(&row).is_none_or(|tier| answers_fragment(tier, &row.source_url, &plan.url));
    if !is_concurrent || !is_same_page || details.pinned != plan.key.pinned || is_local_failure {
        return None;
    }
    rows::read_with(store, row, details).await.ok()?
}

/// Makes a key's results stale, after the site has said that the page is gone. Their jobs can still be read.
pub(super) async fn invalidate(store: &Store, key: &str, cache_ttl: Duration) {
    let stale = Utc::now() - cache_ttl;
    while let Ok(Some(row)) = store.latest_success(key).await
        && row.fresh_at > stale
        && store.renew_result(&row.job_id, stale - Duration::from_secs(1), row.expires_at).await.is_ok()
    {}
}

fn tier_of(row: &ResultRow) -> Option<Tier> {
    row.fetch_mode.as_deref().and_then(Tier::named)
}
