//! MCP over stateless streamable HTTP.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;

use super::cancellation::CancellableCalls;
use super::handler::Handler;

/// Returns the `/mcp` route. The server must limit the size of request bodies.
pub fn routes(handler: Handler) -> Router {
    // The library's Host and Origin checks are off because the server applies its own to every route.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .disable_allowed_origins();
    let cancellation = from_fn_with_state(Arc::clone(&handler.cancellable), apply_cancellation);
    let mcp = StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);
    Router::new().route_service("/mcp", mcp.clone()).route_service("/mcp/", mcp).route_layer(cancellation)
}

/// Acts on `notifications/cancelled`, because the library discards notifications in stateless mode.
async fn apply_cancellation(State(calls): State<Arc<CancellableCalls>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    // The server has already read the whole body, so this cannot fail.
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    if let Ok(mut message) = serde_json::from_slice::<Value>(&body)
        && message["method"] == "notifications/cancelled"
        && let Some(Ok(id)) = message.pointer_mut("/params/requestId").map(|id| serde_json::from_value(id.take()))
    {
        calls.cancel(&parts, id);
    }
    next.run(Request::from_parts(parts, Body::from(body))).await
}
