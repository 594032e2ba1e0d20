//! The HTTP server: the listener, access checks and health routes. It mounts the MCP endpoint and the REST routes.

mod admission;
mod auth;
mod connections;
mod rejection;

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use hermes_core::Crawler;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use self::auth::Access;
use self::auth::{check_origin_and_host, check_token};
use crate::mcp::{self, Handler};
use crate::rest;
use crate::telemetry::metrics::Metrics;

/// Serves until `stopping` is cancelled and the running calls finish.
pub async fn serve(
    listener: TcpListener,
    handler: Handler,
    access: Access,
    metrics: Arc<Metrics>,
    stopping: CancellationToken,
) {
    let (running, crawler, access) = (handler.running.clone(), handler.crawler.clone(), Arc::new(access));
    let render_metrics = async move |State(crawler): State<Crawler>| {
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], metrics.render(&crawler.load()))
    };
    let public = Router::new()
        .route("/healthz", get(Json(json!({"status": "ok"}))))
        .route("/readyz", get(ready))
        .route("/qr/{login_id}", get(qr_code))
        .route("/metrics", get(render_metrics))
        .with_state(crawler);
    let limit = connections::connection_limit();
    let routes = rest::routes(handler.crawler.clone(), Arc::clone(&handler.default_caller))
        .merge(mcp::http::routes(handler))
        .route_layer(from_fn_with_state(admission::request_slots(limit), admission::admit))
        .route_layer(from_fn_with_state(Arc::clone(&access), check_token))
        .merge(public)
        .fallback(async || {
            (
                StatusCode::NOT_FOUND,
                "There is no such route. MCP is at /mcp, as streamable HTTP, and Firecrawl's API is at /v2.\n",
            )
        })
        .layer(from_fn_with_state(access, check_origin_and_host));
    connections::accept(listener, routes, limit, &running, &stopping).await;
}

/// Serves a login's QR code. A person opens this URL in a browser, which has no token, so the id is the only secret.
async fn qr_code(State(crawler): State<Crawler>, Path(login_id): Path<String>) -> Response {
    let never_cached = [(header::CACHE_CONTROL, "no-store")];
    match crawler.login_qr_png(&login_id).await {
        Ok(Some(png)) => (never_cached, [(header::CONTENT_TYPE, "image/png")], png).into_response(),
        Ok(None) => (StatusCode::NOT_FOUND, never_cached, "No open login has this id.").into_response(),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, never_cached, "The store is unavailable.").into_response(),
    }
}

/// Reports whether the store works. The error is left out because it names hosts and folders and this route is public.
async fn ready(State(crawler): State<Crawler>) -> Response {
    match crawler.store().ready().await {
        Ok(()) => Json(json!({"status": "ok"})).into_response(),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"status": "store unavailable"}))).into_response(),
    }
}
