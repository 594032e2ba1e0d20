//! Firecrawl's REST API, so that its SDKs and the programs built on them can use this server.
//!
//! This adapter only translates JSON. Every request goes through the same crawler, guard and limits as an MCP call.
//! The shapes follow Firecrawl's public API reference and its MIT-licensed SDKs.

mod body;
mod caller;
mod crawl;
mod document;
mod error;
mod formats;
pub mod html;
mod map;
mod scrape;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::{any, get, post};
use axum::{Json, Router};
use hermes_core::Crawler;
use serde_json::json;

use self::caller::Service;
use self::error::RestError;

/// Nothing is billed, but clients refuse to start a job when they see too few credits.
const CREDITS: u32 = 1_000_000_000;

/// Returns the routes under `/v1` and `/v2`. `default_caller` is the caller of a request that carries no token.
pub fn routes(crawler: Crawler, default_caller: Arc<str>) -> Router {
    // Version 1 spells these fields in snake case.
    let credits = json!({"success": true, "data": {
        "remainingCredits": CREDITS, "planCredits": CREDITS, "remaining_credits": CREDITS, "plan_credits": CREDITS,
    }});
    let unknown_route = async || {
        let message = "This server has no such route. It offers scrape, map, crawl and batch/scrape, and does not \
            search the web or run a language model.";
        RestError::new(StatusCode::NOT_FOUND, "NOT_FOUND", message)
    };
    let job = || get(crawl::status).delete(crawl::cancel);
    let shared = Router::new()
        .route("/scrape", post(scrape::scrape))
        .route("/crawl", post(crawl::start_crawl))
        .route("/crawl/{id}", job())
        .route("/crawl/{id}/errors", get(crawl::errors))
        .route("/batch/scrape", post(crawl::start_batch))
        .route("/batch/scrape/{id}", job())
        .route("/batch/scrape/{id}/errors", get(crawl::errors))
        .route("/team/credit-usage", get(Json(credits)))
        .route("/{*path}", any(unknown_route));
    Router::new()
        .nest("/v1", shared.clone().route("/map", post(map::map_v1)))
        .nest("/v2", shared.route("/map", post(map::map_v2)))
        .with_state(Service { crawler, default_caller })
}
