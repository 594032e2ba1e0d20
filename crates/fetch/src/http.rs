//! Sends one HTTP request that looks like Chrome's.
//!
//! The client is built from wreq's protocol and TLS layers, so that every socket comes from the guard. wreq's own
//! client opens sockets itself, and skips its resolver for literal addresses and proxied hosts.

mod connection;
mod decompress;
mod headers;
mod pool;
mod request;
mod response;
mod tls;

use std::{path::PathBuf, sync::Arc, time::Duration};

use ::http::header::SET_COOKIE;
use url::Url;

pub use request::{Purpose, Request};
pub use response::Response;

use crate::{cookie::CookieJar, error::Error, guard::Guard, locale::Locale};
use connection::{Connection, Failure};
use pool::Pool;
use tls::{Protocols, Tls};

const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// The HTTP tier's client. Clones share their idle connections.
#[derive(Clone)]
pub struct HttpClient {
    guard: Guard,
    accept_language: Arc<str>,
    tls: Arc<Tls>,
    pool: Pool,
}

impl HttpClient {
    /// A client that trusts the system's roots and `SSL_CERT_FILE`. They are loaded on first use.
    pub fn new(guard: Guard, locale: Locale) -> Self {
        Self::with_roots_file(guard, locale, crate::roots::named_file())
    }

    /// A client that trusts the certificates in a PEM file as well as the system's roots.
    pub fn with_roots_file(guard: Guard, locale: Locale, file: Option<PathBuf>) -> Self {
        let accept_language = locale.accept_language().into();
        Self { guard, accept_language, tls: Arc::new(Tls::new(file)), pool: Pool::default() }
    }

    /// Sends one request with the jar's cookies, and stores those of the response. It follows no redirect, and sets no
    /// deadline. A connection that fails before the response is tried once more.
    pub async fn get(&self, request: Request<'_>, jar: &mut CookieJar) -> Result<Response, Error> {
        let url = request.url;
        let idle = self.pool.take(&url.origin()).await;
        let was_idle = idle.is_some();
        let response = match self.attempt(idle, Protocols::Any, &request, jar).await {
            Err(Failure::NeedsHttp1(_)) => self.attempt(None, Protocols::Http1, &request, jar).await,
            Err(Failure::Other(Error::Connect(_) | Error::HungUp(_))) => {
                // A server may close an idle connection at any time, so that case is retried without a pause.
                if !was_idle {
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                self.attempt(None, Protocols::Any, &request, jar).await
            }
            first => first,
        };
        let response = response.map_err(|(Failure::NeedsHttp1(error) | Failure::Other(error))| error)?;
        let now = chrono::Utc::now().timestamp();
        for header in response.headers().get_all(SET_COOKIE) {
            jar.store(header.as_bytes(), url, now);
        }
        Ok(response)
    }

    async fn attempt(
        &self,
        idle: Option<Connection>,
        protocols: Protocols,
        request: &Request<'_>,
        jar: &CookieJar,
    ) -> Result<Response, Failure> {
        let mut connection = match idle {
            Some(connection) => connection,
            // This is boxed so that the handshake's state does not enlarge the future of every crawl.
            None => Box::pin(self.connect(request.url, protocols)).await.map_err(Failure::Other)?,
        };
        let headers = headers::build(request, jar, &self.accept_language, connection.version());
        let response = connection.send(request.url, headers).await?;
        Ok(Response::new(request.url.clone(), response, self.pool.release(request.url.origin(), connection)))
    }

    async fn connect(&self, url: &Url, protocols: Protocols) -> Result<Connection, Error> {
        let ("http" | "https", Some(host), Some(port)) = (url.scheme(), url.host(), url.port_or_known_default()) else {
            return Err(Error::Protocol("only http and https URLs can be fetched".into()));
        };
        let target = self.guard.check(&host, port).await?;
        if url.scheme() == "http" {
            let (stream, forwarding) = self.guard.dial_plain(&target).await?;
            return Connection::http1(stream, url, forwarding).await;
        }
        let (connector, stream) = tokio::try_join!(self.tls.connector(), self.guard.dial(&target))?;
        let stream = connector.handshake(stream, &host, protocols).await?;
        match stream.ssl().selected_alpn_protocol() {
            Some(b"h2") => Connection::http2(stream, url).await,
            _ => Connection::http1(stream, url, None).await,
        }
    }
}
