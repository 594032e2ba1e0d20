//! `POST /scrape`, and the options for reading a page, which crawls and batches share.

use std::time::Duration;

use axum::Json;
use hermes_core::ScrapeOptions;
use hermes_markdown::{Scope, Selector};
use serde_json::{Value, json};

use super::body::Body;
use super::caller::Call;
use super::document::{self, Output};
use super::error::RestError;
use super::formats::{self, Format};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MIN_TIMEOUT: Duration = Duration::from_secs(1);
/// The longest call, as for the tools. A graceful shutdown waits this long.
const MAX_TIMEOUT: Duration = Duration::from_secs(90);

/// The options that get a 400, each with what to do instead.
const REFUSED: [(&str, &str); 3] = [
    ("actions", "To act on a page, call the MCP tool interact_with_page."),
    ("lockdown", "It would send a request to the site."),
    ("redactPII", "It returns a page's text unchanged."),
];
/// The options that have no effect here, and that a caller would want to know about.
const IGNORED: [&str; 4] = ["headers", "mobile", "location", "zeroDataRetention"];

pub async fn scrape(call: Call, body: Body) -> Result<Json<Value>, RestError> {
    let (url, (options, output)) = (body.url()?, page_options(&body, call.caller)?);
    let outcome = call.crawler.crawl(&url, &options).await;
    Ok(Json(json!({"success": true, "data": document::build(outcome, output).await?})))
}

/// Returns how to fetch a page, and what to return of it.
pub fn page_options(body: &Body, caller: String) -> Result<(ScrapeOptions, Output), RestError> {
    body.refuse(&REFUSED)?;
    let formats = formats::requested(body)?;
    let delay = body.milliseconds("waitFor")?.unwrap_or_default();
    let timeout = body.milliseconds("timeout")?.filter(|timeout| !timeout.is_zero());
    let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT + delay).clamp(MIN_TIMEOUT, MAX_TIMEOUT);
    if delay >= timeout {
        return Err(RestError::bad_request(format!(
            "`waitFor` must be less than the timeout of {} ms.",
            timeout.as_millis()
        )));
    }
    let mut options = ScrapeOptions::new(caller, timeout);
    options.delay = delay;
    options.max_age = body.milliseconds("maxAge")?;
    options.force_refresh = options.max_age == Some(Duration::ZERO);
    options.screenshot = formats.contains(&Format::Screenshot);
    options.keep_html = formats.contains(&Format::RawHtml);
    options.keep_links = formats.contains(&Format::Links);
    options.content.scope = if body.boolean("onlyMainContent", true)? { Scope::Main } else { Scope::Page };
    options.content.selector = selector(body, "includeTags")?;
    options.content.exclude = selector(body, "excludeTags")?;
    Ok((options, Output { formats, warnings: body.ignored(&IGNORED).into_iter().collect() }))
}

fn selector(body: &Body, name: &str) -> Result<Option<Selector>, RestError> {
    let selectors = body.strings(name)?;
    let parsed = (!selectors.is_empty()).then(|| selectors.join(", ").parse()).transpose();
    parsed.map_err(|why| RestError::bad_request(format!("`{name}` takes tag names or CSS selectors ({why}).")))
}
