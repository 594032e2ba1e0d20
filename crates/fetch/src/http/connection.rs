//! An open HTTP/1.1 or HTTP/2 connection, set up as Chrome sets up its own.

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode, Version, header::PROXY_AUTHORIZATION};
use http_body_util::Empty;
use tokio::io::{AsyncRead, AsyncWrite};
use url::{Position, Url};
use wreq_proto::{
    body::Incoming,
    conn,
    http1::Http1Options,
    http2::{Http2Options, PseudoId, PseudoOrder, SettingId, SettingsOrder, StreamDependency, StreamId},
    rt::Executor,
};

use super::headers::ChromeCase;
use crate::{
    error::{Error, root_cause},
    guard::Forwarding,
};

/// Chrome's limit on a response's head.
const MAX_HEAD_BYTES: u32 = 256 * 1024;
const MAX_HEADERS: usize = 500;

pub(super) enum Connection {
    Http1(conn::http1::SendRequest<Empty<Bytes>>, Option<Box<Forwarding>>),
    Http2(conn::http2::SendRequest<Empty<Bytes>>),
}

pub(super) enum Failure {
    /// The server offered HTTP/2, and then asked for HTTP/1.1 or broke the protocol.
    NeedsHttp1(Error),
    Other(Error),
}

impl Connection {
    pub async fn http1<S>(stream: S, url: &Url, forwarding: Option<Forwarding>) -> Result<Self, Error>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        // Browsers accept all of these violations, so real servers send them.
        let options = Http1Options::builder()
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .max_headers(MAX_HEADERS)
            .max_buf_size(MAX_HEAD_BYTES as usize)
            .build();
        let handshake = conn::http1::Builder::default().options(options).handshake(stream);
        let (sender, driver) = handshake.await.map_err(|error| explain(&error, url))?;
        tokio::spawn(driver);
        Ok(Self::Http1(sender, forwarding.map(Box::new)))
    }

    pub async fn http2<S>(stream: S, url: &Url) -> Result<Self, Error>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let settings = [
            SettingId::HeaderTableSize,
            SettingId::EnablePush,
            SettingId::InitialWindowSize,
            SettingId::MaxHeaderListSize,
        ];
        let pseudo_headers = [PseudoId::Method, PseudoId::Authority, PseudoId::Scheme, PseudoId::Path];
        let options = Http2Options::builder()
            .header_table_size(64 * 1024)
            .enable_push(false)
            .initial_window_size(6 * 1024 * 1024)
            .max_header_list_size(MAX_HEAD_BYTES)
            .initial_connection_window_size(15 * 1024 * 1024)
            .settings_order(SettingsOrder::builder().extend(settings).build())
            .headers_pseudo_order(PseudoOrder::builder().extend(pseudo_headers).build())
            .headers_stream_dependency(StreamDependency::new(StreamId::zero(), 255, true))
            .build();
        let handshake = conn::http2::Builder::new(Spawn).options(options).handshake(stream);
        let (sender, driver) = handshake.await.map_err(|error| explain(&error, url))?;
        tokio::spawn(driver);
        Ok(Self::Http2(sender))
    }

    pub fn version(&self) -> Version {
        match self {
            Self::Http1(..) => Version::HTTP_11,
            Self::Http2(_) => Version::HTTP_2,
        }
    }

    /// Waits until the connection can send a request. Returns false if it has closed.
    pub async fn is_usable(&mut self) -> bool {
        match self {
            Self::Http1(sender, _) => sender.ready().await.is_ok(),
            Self::Http2(sender) => !sender.is_closed(),
        }
    }

    pub async fn send(&mut self, url: &Url, mut headers: HeaderMap) -> Result<http::Response<Incoming>, Failure> {
        let path = &url[Position::BeforePath..Position::AfterQuery];
        let target = match self {
            Self::Http1(_, None) => path.to_owned(),
            Self::Http1(_, Some(forwarding)) => {
                let authorization = forwarding.authorization.as_ref().and_then(|text| HeaderValue::try_from(text).ok());
                headers.extend(authorization.map(|value| (PROXY_AUTHORIZATION, value)));
                format!("http://{}{path}", forwarding.authority)
            }
            Self::Http2(_) => format!("https://{}{path}", &url[Position::BeforeHost..Position::AfterPort]),
        };
        let mut request = http::Request::get(target)
            .version(self.version())
            .body(Empty::new())
            .map_err(|error| Failure::Other(Error::Protocol(format!("the URL cannot be requested: {error}"))))?;
        *request.headers_mut() = headers;
        wreq_proto::ext::on_preserve_header(&mut request, ChromeCase);

        let sent = match self {
            Self::Http1(sender, _) => sender.try_send_request(request).await,
            Self::Http2(sender) => sender.try_send_request(request).await,
        };
        match (sent.map_err(conn::TrySendError::into_error), self) {
            (Ok(response), Self::Http1(_, Some(forwarding)))
                if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED =>
            {
                Err(Failure::Other(forwarding.rejection.clone()))
            }
            (Ok(response), _) => Ok(response),
            (Err(error), _) if needs_http1(&error) => Err(Failure::NeedsHttp1(explain(&error, url))),
            (Err(error), _) => Err(Failure::Other(explain(&error, url))),
        }
    }
}

fn needs_http1(error: &wreq_proto::Error) -> bool {
    let reason = root_cause(error).downcast_ref::<http2::Error>().and_then(http2::Error::reason);
    matches!(reason, Some(http2::Reason::HTTP_1_1_REQUIRED | http2::Reason::PROTOCOL_ERROR))
}

fn explain(error: &wreq_proto::Error, url: &Url) -> Error {
    let (host, cause) = (url.host_str().unwrap_or_default(), root_cause(error));
    if error.is_parse() {
        Error::MalformedResponse(format!("{host} did not answer in HTTP: {cause}"))
    } else {
        Error::HungUp(format!("{host} hung up before it answered: {cause}"))
    }
}

#[derive(Clone)]
struct Spawn;

impl<F: Future<Output: Send> + Send + 'static> Executor<F> for Spawn {
    fn execute(&self, future: F) {
        tokio::spawn(future);
    }
}
