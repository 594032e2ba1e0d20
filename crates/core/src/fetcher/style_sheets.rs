//! Loads a page's linked style sheets at the HTTP tier, so that hidden and struck text is read as a browser shows it.
//!
//! Sheets are parsed once and cached by URL, so a site's later pages cost no further request. A sheet that fails does not
//! fail its page.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use data_url::mime::Mime;
use futures_util::StreamExt;
use hermes_fetch::Purpose;
use hermes_markdown::{Page, Source, StyleSheet};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;
use url::Url;

use super::attempt::AttemptContext;
use super::parse::content_type;
use crate::hosts::Subrequest;
use crate::types::{Body, Capture, Failure, FailureKind, echo};

/// The limits for one page, imports included.
const MAX_SHEETS: usize = 40;
const MAX_IMPORT_DEPTH: usize = 3;
const MAX_SHEET_BYTES: usize = 3 << 20;
const MAX_TOTAL_BYTES: usize = 8 << 20;
const TIMEOUT: Duration = Duration::from_secs(3);
/// As many as a browser requests from one host at once.
const AT_ONCE: usize = 6;

const CACHE_ENTRIES: usize = 2000;
const CACHE_BYTES: u64 = 32 << 20;
const FRESH_FOR: Duration = Duration::from_secs(900);
/// A failure is cached for this long. `force_refresh` also accepts a sheet that was loaded for another page this recently,
/// so that refreshing a whole site does not load its sheets again for every page.
const RECENT: Duration = Duration::from_secs(60);

/// A sheet that was requested with a session's cookies is cached for that session only.
type Key = (Url, Option<String>);

pub(crate) struct StyleSheets(Cache<Key, Arc<Loaded>, BySize>);

struct Loaded {
    sheet: Result<StyleSheet, Failure>,
    /// The size of its source.
    bytes: usize,
    at: Instant,
    for_page: Url,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Key, Arc<Loaded>> for BySize {
    fn weight(&self, _: &Key, loaded: &Arc<Loaded>) -> u64 {
        (loaded.sheet.as_ref().map_or(0, StyleSheet::size_in_bytes) as u64).max(CACHE_BYTES / CACHE_ENTRIES as u64)
    }
}

impl Default for StyleSheets {
    fn default() -> Self {
        Self(Cache::with_weighter(CACHE_ENTRIES, CACHE_BYTES, BySize))
    }
}

impl StyleSheets {
    /// Applies the linked style sheets to the capture's page.
    pub(super) async fn apply(&self, context: &AttemptContext<'_>, capture: &mut Capture) -> Result<(), Failure> {
        let Body::Page(page) = &capture.body else { return Ok(()) };
        let urls = page.style_sheet_urls();
        if urls.is_empty() {
            return Ok(());
        }
        let (sheets, missing) = self.load_all(context, capture, urls).await;
        capture.warnings.extend(missing.map(|url| {
            let url = echo(url.as_str());
            format!(
                "The style sheet {url:.200} was not applied, so text that it hides or strikes out may appear as usual."
            )
        }));
        let Body::Page(mut page) = std::mem::take(&mut capture.body) else { unreachable!("the body is a page") };
        let apply = move || -> Box<Page> {
            page.apply_style_sheets(|url| sheets.get(url)?.sheet.as_ref().ok());
            page
        };
        capture.body = Body::Page(context.extractor.run(apply).await?);
        Ok(())
    }

    /// Loads `urls` and their imports. Also returns the first sheet that a browser would have applied and we could not.
    async fn load_all(
        &self,
        context: &AttemptContext<'_>,
        capture: &Capture,
        mut urls: Vec<Url>,
    ) -> (HashMap<Url, Arc<Loaded>>, Option<Url>) {
        let deadline = context.permit.deadline.halved().within(TIMEOUT);
        let request = Subrequest { deadline, needs_slot: false, ..Subrequest::for_page(context.permit, capture) };
        let (mut sheets, mut requested, mut missing, mut bytes) = (HashMap::new(), HashSet::new(), None, 0);
        for _ in 0..=MAX_IMPORT_DEPTH {
            let mut loading = Vec::new();
            for url in std::mem::take(&mut urls) {
                if requested.len() >= MAX_SHEETS {
                    missing.get_or_insert(url);
                } else if requested.insert(url.clone()) {
                    loading.push(self.load_cached(context, &request, url));
                }
            }
            let mut loading = futures_util::stream::iter(loading).buffer_unordered(AT_ONCE);
            while let Some((url, loaded)) = loading.next().await {
                bytes += loaded.bytes;
                match &loaded.sheet {
                    _ if bytes > MAX_TOTAL_BYTES => return (sheets, Some(url)),
                    Ok(sheet) => urls.extend_from_slice(sheet.imports()),
                    Err(failure) if a_browser_may_get_it(failure) => drop(missing.get_or_insert(url.clone())),
                    Err(_) => {}
                }
                sheets.insert(url, loaded);
            }
        }
        (sheets, missing)
    }

    async fn load_cached(
        &self,
        context: &AttemptContext<'_>,
        request: &Subrequest<'_>,
        url: Url,
    ) -> (Url, Arc<Loaded>) {
        let plan = context.plan;
        let key = (url, plan.key.session_id.clone());
        if let Some(cached) = self.0.get(&key) {
            let lifetime = if cached.sheet.is_err() || plan.options.force_refresh { RECENT } else { FRESH_FOR };
            if cached.at.elapsed() < lifetime && !(plan.options.force_refresh && cached.for_page == plan.url) {
                return (key.0, cached);
            }
            self.0.remove(&key);
        }
        let loading = async {
            let (sheet, bytes) = match load(context, request.clone(), &key.0).await {
                Ok((sheet, bytes)) => (Ok(sheet), bytes),
                Err(failure) => (Err(failure), 0),
            };
            Ok::<_, Infallible>(Arc::new(Loaded { sheet, bytes, at: Instant::now(), for_page: plan.url.clone() }))
        };
        // Concurrent pages that link the same sheet wait for one request.
        let Ok(loaded) = self.0.get_or_insert_async(&key, Box::pin(loading)).await;
        (key.0, loaded)
    }
}

async fn load(
    context: &AttemptContext<'_>,
    mut request: Subrequest<'_>,
    url: &Url,
) -> Result<(StyleSheet, usize), Failure> {
    let fetched = context.hosts.get(&mut request, url, Purpose::StyleSheet, MAX_SHEET_BYTES).await?;
    if !fetched.is_success() {
        return Err(Failure::http_error(fetched.status));
    }
    if fetched.truncated {
        return Err(Failure::new(FailureKind::TooLarge, "the style sheet is too large"));
    }
    // A browser ignores a sheet of another type, such as the HTML page that some sites send for every missing file.
    let content_type = content_type(&fetched.headers);
    if content_type.as_ref().and_then(|text| text.parse::<Mime>().ok()).is_some_and(|mime| mime.subtype != "css") {
        return Err(Failure::new(FailureKind::Unsupported, "the response is not a style sheet"));
    }
    let parse = move || {
        let source = Source { url: Some(&fetched.url), content_type: content_type.as_deref() };
        (StyleSheet::parse(&fetched.body, source), fetched.body.len())
    };
    context.extractor.run(parse).await
}

/// Whether a sheet failed on one of our limits, on a refusal or on a passing error. A browser does not get a missing or
/// broken sheet either.
fn a_browser_may_get_it(failure: &Failure) -> bool {
    use FailureKind::{Cooldown, RobotsDisallowed, ServerError, Timeout, TooLarge};
    matches!(failure.kind, Timeout | TooLarge | Cooldown | RobotsDisallowed | ServerError)
        || matches!(failure.status_code, Some(401 | 403))
}
