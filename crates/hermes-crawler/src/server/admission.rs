//! Limits on the requests that do work: the size of a body, the time to send it, and how many run at once.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Extension, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::sync::Semaphore;

use super::connections::Connection;
use super::rejection::reject;

const MAX_BODY_BYTES: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(20);

/// Returns the slots for running requests. Some connections are left over, so that a busy server can still answer
/// health checks and tell new callers to retry.
pub fn request_slots(connection_limit: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(connection_limit - connection_limit / 8))
}

/// Reads the whole body and takes a slot. The connection counts as idle until then, so a slow body can be replaced.
pub async fn admit(
    State(slots): State<Arc<Semaphore>>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Response {
    let (parts, body) = request.into_parts();
    let body = match tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await {
        Ok(Ok(body)) => body,
        Ok(Err(_)) => {
            return reject(&parts.uri, StatusCode::PAYLOAD_TOO_LARGE, "The body is over 1 MiB or incomplete.");
        }
        Err(_) => return reject(&parts.uri, StatusCode::REQUEST_TIMEOUT, "The body did not arrive within 20 s."),
    };
    let Ok(slot) = slots.try_acquire_owned() else {
        let busy = reject(&parts.uri, StatusCode::SERVICE_UNAVAILABLE, "Too many calls are running. Retry in 5 s.");
        return ([(header::RETRY_AFTER, "5")], busy).into_response();
    };
    let guards = (slot, connection.mark_busy());
    let response = next.run(Request::from_parts(parts, Body::from(body))).await;
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    // A call that reports progress keeps running while its event stream is sent.
    response.map(|events| {
        Body::from_stream(events.into_data_stream().inspect(move |_| {
            let _held = &guards;
        }))
    })
}
