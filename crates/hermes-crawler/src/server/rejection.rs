//! The response to a request that the server refuses before it reaches its route.

use axum::Json;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// Returns `message` as plain text, or on a REST path as the JSON error that Firecrawl's clients expect.
pub fn reject(uri: &Uri, status: StatusCode, message: &str) -> Response {
    if uri.path().starts_with("/v1/") || uri.path().starts_with("/v2/") {
        (status, Json(json!({"success": false, "error": message}))).into_response()
    } else {
        (status, format!("{message}\n")).into_response()
    }
}
