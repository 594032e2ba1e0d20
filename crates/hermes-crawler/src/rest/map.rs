//! `POST /map`.

use axum::Json;
use hermes_core::{ListedPage, MapOptions};
use serde_json::{Value, json};

use super::body::Body;
use super::caller::Call;
use super::error::RestError;
use crate::api::map::MAX_PAGES;

/// In version 1 each link is a string.
pub async fn map_v1(call: Call, body: Body) -> Result<Json<Value>, RestError> {
    map(call, body, |page| page.url.into()).await
}

pub async fn map_v2(call: Call, body: Body) -> Result<Json<Value>, RestError> {
    let link = |page: ListedPage| match page.title {
        Some(title) => json!({"url": page.url, "title": title}),
        None => json!({"url": page.url}),
    };
    map(call, body, link).await
}

async fn map(call: Call, body: Body, link: fn(ListedPage) -> Value) -> Result<Json<Value>, RestError> {
    let limit = body.number("limit", 1)?.unwrap_or(MAX_PAGES).min(MAX_PAGES);
    let options = MapOptions { caller: call.caller, query: body.text("search")?, limit };
    let map = call.crawler.map_site(&body.url()?, &options).await?;
    let mut warnings = map.warnings;
    warnings.extend(map.truncated.then(|| format!("The site may have more pages than these {}.", map.pages.len())));
    warnings.extend(body.ignored(&["sitemapOnly", "ignoreSitemap"]));
    if body.get("sitemap").is_some_and(|mode| mode != "include") {
        warnings.extend(body.ignored(&["sitemap"]));
    }
    let mut response = json!({"success": true, "links": map.pages.into_iter().map(link).collect::<Value>()});
    super::document::add_warning(&mut response, &warnings);
    Ok(Json(response))
}
