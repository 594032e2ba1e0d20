//! The response to a REST request that failed: `success: false`, with our error code, cause and advice.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hermes_core::{Failure, FailureKind};
use serde_json::json;

use crate::api::arguments::BadArgument;

pub struct RestError {
    status: StatusCode,
    code: &'static str,
    message: String,
    retry_after_seconds: Option<u64>,
}

impl RestError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), retry_after_seconds: None }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "BAD_REQUEST", message)
    }
}

impl From<BadArgument> for RestError {
    fn from(BadArgument(message): BadArgument) -> Self {
        Self::bad_request(message)
    }
}

impl From<Failure> for RestError {
    fn from(failure: Failure) -> Self {
        // These are the statuses that the SDKs have an exception for. They would silently repeat a request after a 502.
        let status = match (failure.kind.status(), failure.kind.code()) {
            (_, "INVALID_URL" | "SELECTOR_NOT_FOUND") => StatusCode::BAD_REQUEST,
            ("BLOCKED" | "CAPTCHA_REQUIRED" | "LOGIN_REQUIRED", _) => StatusCode::FORBIDDEN,
            (_, "JOB_NOT_FOUND") => StatusCode::NOT_FOUND,
            ("TIMEOUT", _) => StatusCode::REQUEST_TIMEOUT,
            ("COOLDOWN", _) | (_, "RATE_LIMITED") => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let error = Self::new(status, failure.kind.code(), describe(&failure));
        Self { retry_after_seconds: failure.retry_after_seconds, ..error }
    }
}

/// Returns a failure's cause and advice, with the advice in the terms of this API.
pub fn describe(failure: &Failure) -> String {
    let advice = match failure.kind {
        FailureKind::Timeout => "Try again, with a longer timeout if the site is slow.",
        FailureKind::SiteNotFound | FailureKind::JobNotFound => "Crawls and batches expire, so start a new one.",
        FailureKind::SelectorNotFound => "Try again with other includeTags, or with none.",
        FailureKind::Challenge => "Do not retry: use another source.",
        // This API has no session argument.
        FailureKind::LoginWall
        | FailureKind::QrLoginWall
        | FailureKind::SessionNotFound
        | FailureKind::SessionExpired => {
            "The operator can sign in with `hermes-crawler login`, and give the site that session with \
             `hermes-crawler rules add`."
        }
        kind => kind.advice(),
    };
    failure.to_string().replace(failure.kind.advice(), advice)
}

impl IntoResponse for RestError {
    fn into_response(self) -> Response {
        let retry_after = self.retry_after_seconds.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        let body = json!({"success": false, "code": self.code, "error": self.message});
        (self.status, retry_after, Json(body)).into_response()
    }
}
