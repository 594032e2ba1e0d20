//! A response whose body is still to be read.

use std::{
    fmt, io,
    sync::{Mutex, PoisonError},
};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::{HeaderMap, header::LOCATION};
use http_body_util::BodyExt;
use percent_encoding::{CONTROLS, percent_encode};
use url::Url;
use wreq_proto::body::Incoming;

use super::{
    decompress::{self, Chunks},
    pool::PooledConnection,
};
use crate::error::{Error, root_cause};

/// The response to one request. Dropping it abandons the rest of the body.
pub struct Response {
    url: Url,
    head: http::response::Parts,
    /// The mutex is never locked. It only makes a response `Sync`.
    body: Mutex<Chunks>,
    connection: Option<PooledConnection>,
}

impl Response {
    pub(super) fn new(url: Url, response: http::Response<Incoming>, connection: PooledConnection) -> Self {
        let (head, body) = response.into_parts();
        let truncated = |error| io::Error::other(format!("the connection ended early ({})", root_cause(&error)));
        let body = decompress::decode(body.into_data_stream().map_err(truncated).boxed(), &head.headers);
        Self { url, head, body: Mutex::new(body), connection: Some(connection) }
    }

    /// The status code.
    pub fn status(&self) -> u16 {
        self.head.status.as_u16()
    }

    /// The headers as they were sent: `Content-Length` counts compressed bytes.
    pub fn headers(&self) -> &HeaderMap {
        &self.head.headers
    }

    /// Where a redirect leads, or `None` if this is not one. A target without a fragment inherits the request's.
    pub fn location(&self) -> Option<Result<Url, url::ParseError>> {
        let header = self.headers().get(LOCATION).filter(|_| matches!(self.status(), 301..=303 | 307 | 308))?;
        // Percent-encoding the bytes, as browsers do, preserves both UTF-8 and legacy encodings. The URL parser decodes
        // the host again.
        let target = self.url.join(&percent_encode(header.as_bytes(), CONTROLS).to_string());
        Some(target.map(|mut target| {
            if target.fragment().is_none() {
                target.set_fragment(self.url.fragment());
            }
            target
        }))
    }

    /// The next chunk of the decompressed body. Chunks are small, so the caller's size limit stops a compression bomb.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        let body = self.body.get_mut().unwrap_or_else(PoisonError::into_inner);
        let chunk = body.try_next().await;
        if !matches!(chunk, Ok(Some(_))) {
            *body = stream::empty().boxed();
            self.connection = None;
        }
        let host = self.url.host_str().unwrap_or_default();
        chunk.map_err(|error| Error::Body(format!("the body from {host} is incomplete: {error}")))
    }
}

/// Leaves out the URL and the headers, which may contain secrets.
impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response").field("status", &self.status()).finish_non_exhaustive()
    }
}
