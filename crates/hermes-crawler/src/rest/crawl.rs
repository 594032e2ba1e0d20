//! The routes of crawls and batches. Both are site crawls: a batch is one over a fixed list of URLs.

use axum::Json;
use axum::extract::{Path, RawQuery};
use hermes_core::{Failure, SiteCrawl, SitePage, SiteRequest, SiteStatus, Start, parse_url, path_regex};
use serde_json::{Value, json};

use super::body::Body;
use super::caller::Call;
use super::document::{self, Output, add_warning};
use super::error::{RestError, describe};
use super::formats::Format;
use super::scrape::page_options;
use crate::api::result::timestamp;

/// Firecrawl's default for `limit`.
const DEFAULT_PAGES: usize = 10_000;
/// A status response ends, with a `next` link, once its documents are this long or this many.
const MAX_RESPONSE_BYTES: usize = 10_000_000;
const MAX_RESPONSE_DOCUMENTS: usize = 1000;
/// The most failed pages that `errors` lists.
const MAX_ERRORS: usize = 10_000;
/// How many pages are listed from the store at a time.
const LIST_SIZE: usize = 500;

pub async fn start_crawl(call: Call, body: Body) -> Result<Json<Value>, RestError> {
    body.refuse(&[("prompt", "It runs no language model. Set includePaths and excludePaths instead.")])?;
    let (options, mut output) = page_options(&body.object("scrapeOptions")?, call.caller.clone())?;
    let ignored = [
        "webhook",
        "delay",
        "maxConcurrency",
        "allowExternalLinks",
        "allowSubdomains",
        "ignoreRobotsTxt",
        "regexOnFullURL",
        "zeroDataRetention",
    ];
    output.warnings.extend(body.ignored(&ignored));
    let mut request = SiteRequest::new(Start::Site(body.url()?), options);
    request.max_pages = body.number("limit", 1)?.unwrap_or(DEFAULT_PAGES).min(call.crawler.max_site_pages());
    request.max_depth = body.number("maxDiscoveryDepth", 0)?.map(|depth| depth.try_into().unwrap_or(u32::MAX));
    request.include = patterns(&body, "includePaths")?;
    request.exclude = patterns(&body, "excludePaths")?;
    if request.include.is_empty()
        && (body.boolean("crawlEntireDomain", false)? || body.boolean("allowBackwardLinks", false)?)
    {
        request.include.push("^/".to_owned());
    }
    request.use_sitemaps =
        !body.boolean("ignoreSitemap", false)? && body.get("sitemap").is_none_or(|mode| mode != "skip");
    Ok(Json(start(&call, request, &output).await?))
}

pub async fn start_batch(call: Call, body: Body) -> Result<Json<Value>, RestError> {
    body.refuse(&[("appendToId", "Start a new batch instead.")])?;
    let (options, mut output) = page_options(&body, call.caller.clone())?;
    output.warnings.extend(body.ignored(&["webhook"]));
    let (urls, invalid): (Vec<_>, Vec<_>) = body.strings("urls")?.into_iter().partition(|url| parse_url(url).is_ok());
    if let Some(url) = invalid.first()
        && (urls.is_empty() || !body.boolean("ignoreInvalidURLs", true)?)
    {
        parse_url(url)?;
    }
    let (count, limit) = (urls.len(), call.crawler.max_site_pages());
    if !(1..=limit).contains(&count) {
        return Err(RestError::bad_request(format!("`urls` takes an array of 1 to {limit} URLs.")));
    }
    let mut request = SiteRequest::new(Start::List(urls), options);
    request.max_pages = count;
    let mut response = start(&call, request, &output).await?;
    response["invalidURLs"] = invalid.iter().map(|url| hermes_core::echo(url)).collect();
    Ok(Json(response))
}

fn patterns(body: &Body, name: &str) -> Result<Vec<String>, RestError> {
    let patterns = body.strings(name)?;
    for pattern in &patterns {
        path_regex(pattern)
            .map_err(|why| RestError::bad_request(format!("`{name}` takes regular expressions: {why}")))?;
    }
    Ok(patterns)
}

async fn start(call: &Call, mut request: SiteRequest, output: &Output) -> Result<Value, RestError> {
    request.label = json!(output).to_string();
    let id = call.crawler.start_site_crawl(request).await?.site_id;
    let mut response = json!({"success": true, "id": id, "url": format!("{}/{id}", call.url)});
    add_warning(&mut response, &output.warnings);
    Ok(response)
}

/// Returns a job's status and its documents, in the order in which they finished, starting at `?skip=`.
pub async fn status(call: Call, Path(id): Path<String>, RawQuery(query): RawQuery) -> Result<Json<Value>, RestError> {
    let skip =
        url::form_urlencoded::parse(query.as_deref().unwrap_or_default().as_bytes()).find(|(name, _)| name == "skip");
    let skip = skip.map_or(Ok(0), |(_, skip)| skip.parse::<u32>());
    let mut offset = skip.map_err(|_| RestError::bad_request("`skip` takes a whole number."))? as usize;
    let crawl = call.crawler.site_crawl(&id, &call.caller).await?;
    // A crawl that was started over MCP has no label.
    let output =
        serde_json::from_str(&crawl.label).unwrap_or(Output { formats: vec![Format::Markdown], warnings: Vec::new() });
    let in_our_terms = |warning: &String| {
        warning.replace("max_pages", "`limit`").replace("include and exclude", "`includePaths` and `excludePaths`")
    };
    let mut warnings: Vec<String> = crawl.warnings.iter().map(in_our_terms).chain(output.warnings.clone()).collect();

    let (mut documents, mut bytes, mut expired, mut next) = (Vec::new(), 0, 0, None);
    'listing: loop {
        let pages = call.crawler.site_pages(&crawl, offset, LIST_SIZE).await?;
        for page in &pages {
            if page.error_code.is_none() {
                if bytes >= MAX_RESPONSE_BYTES || documents.len() >= MAX_RESPONSE_DOCUMENTS {
                    next = Some(format!("{}?skip={offset}", call.url));
                    break 'listing;
                }
                match stored_document(&call, page, &output).await {
                    Ok(document) => {
                        bytes += document.to_string().len();
                        documents.push(document);
                    }
                    Err(failure) if failure.retriable() => return Err(failure.into()),
                    Err(_) => expired += 1,
                }
            }
            offset += 1;
        }
        if pages.len() < LIST_SIZE {
            break;
        }
    }
    warnings.extend((expired > 0).then(|| format!("{expired} pages are missing because their results have expired.")));
    warnings.extend(
        (crawl.pages_failed > 0).then(|| format!("{} pages failed. See {}/errors", crawl.pages_failed, call.url)),
    );

    let mut response = summary(&crawl);
    add_warning(&mut response, &warnings);
    if let Some(next) = next {
        response["next"] = next.into();
    }
    response["data"] = documents.into();
    Ok(Json(response))
}

async fn stored_document(call: &Call, page: &SitePage, output: &Output) -> Result<Value, Failure> {
    document::build(call.crawler.job(&page.job_id, &call.caller).await?, output.clone()).await
}

fn summary(crawl: &SiteCrawl) -> Value {
    let (status, queued) = match crawl.status {
        SiteStatus::Running => ("scraping", crawl.pages_queued),
        SiteStatus::Success | SiteStatus::Partial => ("completed", 0),
        SiteStatus::Cancelled => ("cancelled", 0),
        SiteStatus::Failed(_) => ("failed", 0),
    };
    let mut summary = json!({
        "success": status != "failed",
        "status": status,
        "completed": crawl.pages_read,
        "total": crawl.pages_read + queued,
        "creditsUsed": 0,
        "expiresAt": timestamp(crawl.expires_at),
    });
    if let SiteStatus::Failed(failure) = &crawl.status {
        summary["code"] = failure.kind.code().into();
        summary["error"] = describe(failure).into();
    }
    summary
}

/// Cancels a job. One that has already ended keeps its status.
pub async fn cancel(call: Call, Path(id): Path<String>) -> Result<Json<Value>, RestError> {
    let crawl = call.crawler.cancel_site_crawl(&id, &call.caller).await?;
    Ok(Json(json!({"success": true, "status": summary(&crawl)["status"]})))
}

/// Lists the pages that failed, and those that robots.txt forbade.
pub async fn errors(call: Call, Path(id): Path<String>) -> Result<Json<Value>, RestError> {
    let crawl = call.crawler.site_crawl(&id, &call.caller).await?;
    let (mut errors, mut robots_blocked, mut offset) = (Vec::new(), Vec::new(), 0);
    while errors.len() + robots_blocked.len() < MAX_ERRORS {
        let pages = call.crawler.site_pages(&crawl, offset, LIST_SIZE).await?;
        if pages.is_empty() {
            return Ok(Json(json!({"success": true, "errors": errors, "robotsBlocked": robots_blocked})));
        }
        offset += pages.len();
        for page in pages {
            match page.error_code.as_deref() {
                None => {}
                Some("ROBOTS_DISALLOWED") => robots_blocked.push(page.url),
                Some(code) => {
                    let failure =
                        call.crawler.job(&page.job_id, &call.caller).await.ok().and_then(|job| job.result.err());
                    let error = failure.as_ref().map_or_else(|| code.to_owned(), describe);
                    errors.push(json!({"id": page.job_id, "url": page.url, "code": code, "error": error}));
                }
            }
        }
    }
    let warning = format!("Only the first {} failed pages are listed.", errors.len() + robots_blocked.len());
    Ok(Json(json!({"success": true, "warning": warning, "errors": errors, "robotsBlocked": robots_blocked})))
}
