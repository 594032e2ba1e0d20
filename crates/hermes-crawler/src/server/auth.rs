//! Access control for the HTTP server: `Origin` and `Host` checks, and bearer tokens.
//!
//! Any web page that the user opens can send requests to a server on loopback, and with DNS rebinding can read the
//! responses. Such a page's `Origin` and `Host` match, so each is checked against a list and never against the other.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::Url;

use super::rejection::reject;
use crate::api::Caller;
use crate::settings::access::{AllowedHost, AllowedOrigin, Token};

pub struct Access {
    pub on_loopback: bool,
    pub tokens: Vec<Token>,
    pub hosts: Vec<AllowedHost>,
    pub origins: Vec<AllowedOrigin>,
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
}

impl Access {
    fn accepts_host(&self, request: &Request) -> bool {
        let header = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
        let Some(Ok(host)) = header.or(request.uri().authority().map(Authority::as_str)).map(AllowedHost::from_str)
        else {
            return false;
        };
        is_loopback(&host.name)
            || self
                .hosts
                .iter()
                .any(|listed| listed.name == host.name && (listed.port.is_none() || listed.port == host.port))
    }

    fn caller(&self, request: &Request) -> Option<Caller> {
        let (scheme, token) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let digest: [u8; 32] = Sha256::digest(token.trim()).into();
        // Compare every token, so that the time taken does not reveal which one matched.
        let matching: Vec<_> = self.tokens.iter().filter(|token| token.digest.ct_eq(&digest).into()).collect();
        matching.first().filter(|_| scheme.eq_ignore_ascii_case("bearer")).map(|token| Caller(token.name.clone()))
    }
}

/// Rejects an unlisted `Host` or `Origin`, and adds CORS headers for a listed origin.
pub async fn check_origin_and_host(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    if access.on_loopback && !access.accepts_host(&request) {
        return reject(request.uri(), StatusCode::FORBIDDEN, "This Host is not allowed. Add it to MCP_ALLOWED_HOSTS.");
    }
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else { return next.run(request).await };
    match origin.to_str().ok().and_then(|origin| Url::parse(origin).ok()) {
        Some(url) if access.origins.iter().any(|listed| listed.matches(&url)) => {
            cross_origin(origin, request, next).await
        }
        Some(url) if url.host_str().is_some_and(is_loopback) => next.run(request).await,
        _ => reject(request.uri(), StatusCode::FORBIDDEN, "This Origin is not allowed. Add it to MCP_ALLOWED_ORIGINS."),
    }
}

async fn cross_origin(origin: HeaderValue, request: Request, next: Next) -> Response {
    let requested = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let mut response = match requested {
        Some(requested) if request.method() == Method::OPTIONS => {
            let methods = (header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
            (StatusCode::NO_CONTENT, [(header::ACCESS_CONTROL_ALLOW_HEADERS, requested), methods]).into_response()
        }
        _ => next.run(request).await,
    };
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    response.headers_mut().append(header::VARY, HeaderValue::from_static("origin"));
    response
}

/// If tokens are configured, requires one and adds its [`Caller`] to the request.
pub async fn check_token(State(access): State<Arc<Access>>, mut request: Request, next: Next) -> Response {
    if !access.tokens.is_empty() {
        let Some(caller) = access.caller(&request) else {
            let message = "Send a token from MCP_AUTH_TOKENS as `Authorization: Bearer TOKEN`.";
            let refusal = reject(request.uri(), StatusCode::UNAUTHORIZED, message);
            return ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response();
        };
        request.extensions_mut().insert(caller);
    }
    next.run(request).await
}
