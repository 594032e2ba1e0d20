//! Reads a top-level response that is not a page into memory. The browser would display it or save it to disk.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, HeaderName};
use serde::Deserialize;
use serde_json::json;

use super::navigation::{Head, broken_body, too_large};
use crate::browser::cdp::{CallError, Session};
use crate::error::Error;

const CHUNK_BYTES: usize = 512 << 10;

/// The size limits in decompressed bytes.
#[derive(Clone, Copy)]
pub(super) struct SizeLimits {
    pub text: usize,
    pub binary: usize,
}

impl Head {
    /// Whether the browser can be left to render this response.
    pub fn is_page(&self) -> bool {
        let content_type = self.lowercase(CONTENT_TYPE);
        (content_type.starts_with("text/html") || content_type.starts_with("application/xhtml+xml"))
            && matches!(self.lowercase(CONTENT_DISPOSITION).split(';').next(), Some("" | "inline"))
            && !matches!(self.status, 204 | 205)
    }

    /// Whether a response without a content type is HTML.
    pub fn is_untyped_html(&self, body: &[u8]) -> bool {
        let start = body[..body.len().min(512)].trim_ascii_start().to_ascii_lowercase();
        let openings = ["<!doctype html", "<html", "<head", "<body", "<script", "<div", "<!--"];
        self.lowercase(CONTENT_TYPE).is_empty() && openings.iter().any(|tag| start.starts_with(tag.as_bytes()))
    }

    /// Whether a `Refresh` header is about to lead elsewhere.
    pub fn refreshes_soon(&self) -> bool {
        let refresh = self.lowercase(http::header::REFRESH);
        refresh
            .split_once([';', ','])
            .is_some_and(|(delay, _)| delay.trim().parse().is_ok_and(|delay: f32| delay <= 5.0))
    }

    fn is_media(&self) -> bool {
        let content_type = self.lowercase(CONTENT_TYPE);
        ["video/", "audio/", "image/", "font/"].iter().any(|kind| content_type.starts_with(kind))
    }

    fn lowercase(&self, name: HeaderName) -> String {
        self.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).to_lowercase()).unwrap_or_default()
    }
}

/// Reads the body of a paused response. Of audio, video and images it reads only enough to identify the format.
pub(super) async fn read_body(
    session: &Session,
    paused: &str,
    head: &Head,
    limits: SizeLimits,
) -> Result<Vec<u8>, Error> {
    #[derive(Deserialize)]
    struct Taken {
        stream: String,
    }

    if matches!(head.status, 204 | 205) {
        return Ok(Vec::new());
    }
    let Taken { stream } = session.call("Fetch.takeResponseBodyAsStream", json!({ "requestId": paused })).await?;
    let body = read_stream(session, &stream, head, limits).await;
    session.send("IO.close", json!({ "handle": stream }));
    body
}

async fn read_stream(session: &Session, stream: &str, head: &Head, limits: SizeLimits) -> Result<Vec<u8>, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Chunk {
        #[serde(default)]
        base64_encoded: bool,
        data: String,
        eof: bool,
    }

    let broken = || broken_body("while it was read as a file", &head.url);
    let mut body = Vec::new();
    loop {
        let chunk: Chunk = match session.call("IO.read", json!({ "handle": stream, "size": CHUNK_BYTES })).await {
            Err(CallError::Rejected(_)) => return Err(broken()),
            other => other?,
        };
        if chunk.base64_encoded {
            BASE64_STANDARD.decode_vec(&chunk.data, &mut body).map_err(|_| broken())?;
        } else {
            body.extend(chunk.data.as_bytes());
        }
        let start = &body[..body.len().min(1024)];
        let is_document = start.starts_with(b"PK\x03\x04") || start.windows(5).any(|bytes| bytes == b"%PDF-");
        if !is_document && head.is_media() && start.contains(&0) {
            return Ok(body);
        }
        let limit = if is_document { limits.binary } else { limits.text };
        if body.len() > limit {
            return Err(too_large(&head.url, limit));
        }
        if chunk.eof {
            return if is_truncated(head, body.len()) { Err(broken()) } else { Ok(body) };
        }
    }
}

/// The stream ends in the same way whether or not the connection broke, so only the length shows truncation.
fn is_truncated(head: &Head, bytes: usize) -> bool {
    let declared = head.lowercase(http::header::CONTENT_LENGTH).parse::<usize>();
    !head.headers.contains_key(http::header::CONTENT_ENCODING) && declared.is_ok_and(|declared| bytes < declared)
}
