//! The context of one REST request: the crawler, and who is calling.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::request::Parts;
use hermes_core::Crawler;

use crate::api::Caller;

/// The state that the routes share.
#[derive(Clone)]
pub struct Service {
    pub crawler: Crawler,
    pub default_caller: Arc<str>,
}

pub struct Call {
    pub crawler: Crawler,
    pub caller: String,
    /// The URL that the client requested, without its query. Links in a response are built from it.
    pub url: String,
}

impl FromRequestParts<Service> for Call {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, service: &Service) -> Result<Self, Infallible> {
        let named = request.extensions.get::<Caller>().map(|caller| caller.0.clone());
        let header = |name: &str| request.headers.get(name)?.to_str().ok()?.split(',').next().map(str::trim);
        let scheme = header("x-forwarded-proto").filter(|scheme| *scheme == "https").unwrap_or("http");
        let host = header("x-forwarded-host").or(header("host")).unwrap_or("localhost");
        let path = request.extensions.get::<OriginalUri>().map_or(request.uri.path(), |uri| uri.path());
        Ok(Self {
            crawler: service.crawler.clone(),
            caller: named.unwrap_or_else(|| service.default_caller.to_string()),
            url: format!("{scheme}://{host}{path}"),
        })
    }
}
