//! The HTTP/1.1 messages that the proxy handles. Bodies pass through unchanged. Headers keep their order and case,
//! which sites use to recognise a browser.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use url::{Position, Url};

use crate::guard::Forwarding;

const MAX_HEAD_BYTES: u64 = 256 << 10;
const MAX_HEADERS: usize = 256;

/// What the browser asks of the proxy.
pub(super) struct Request<'a> {
    pub url: Url,
    pub authorization: &'a [u8],
    /// None for a tunnel.
    pub plain: Option<PlainRequest>,
}

/// An `http://` request, as it would have been sent with no proxy.
pub(super) struct PlainRequest {
    method: String,
    path: String,
    headers: Vec<u8>,
    pub body_bytes: u64,
}

impl PlainRequest {
    /// The head for the site itself, or for an upstream proxy that forwards it.
    pub fn head(&self, forwarding: Option<&Forwarding>) -> Vec<u8> {
        let origin = forwarding.map(|proxy| format!("http://{}", proxy.authority)).unwrap_or_default();
        let mut start = format!("{} {origin}{} HTTP/1.1\r\n", self.method, self.path);
        if let Some(authorization) = forwarding.and_then(|proxy| proxy.authorization.as_ref()) {
            start.push_str(&format!("Proxy-Authorization: {authorization}\r\n"));
        }
        [start.as_bytes(), &self.headers, b"\r\n"].concat()
    }
}

impl<'a> Request<'a> {
    pub fn parse(head: &'a [u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).ok()?;
        let (method, target) = (request.method?, request.path?);
        let is_tunnel = method == "CONNECT";
        let url = if is_tunnel { Url::parse(&format!("http://{target}")) } else { Url::parse(target) }.ok()?;
        if url.scheme() != "http" {
            return None;
        }
        // Keep the path as the browser wrote it where possible, because our URL parser escapes some characters
        // differently.
        let written = target.strip_prefix(&url[..Position::BeforePath]);
        let path = written.filter(|path| path.starts_with('/')).unwrap_or(&url[Position::BeforePath..]);

        let mut plain = PlainRequest { method: method.into(), path: path.into(), headers: Vec::new(), body_bytes: 0 };
        let mut authorization: &[u8] = &[];
        for &httparse::Header { name, value } in request.headers.iter() {
            match name.to_ascii_lowercase().as_str() {
                "proxy-authorization" => authorization = value,
                "proxy-connection" => plain.headers.extend(b"Connection: keep-alive\r\n"),
                lowercase => {
                    if lowercase == "content-length" {
                        plain.body_bytes = str::from_utf8(value).ok()?.parse().ok()?;
                    }
                    plain.headers.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
                }
            }
        }
        Some(Self { url, authorization, plain: (!is_tunnel).then_some(plain) })
    }
}

/// Reads up to and including the empty line.
pub(super) async fn read_head(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut stream = stream.take(MAX_HEAD_BYTES);
    let mut head = Vec::new();
    while !(head.ends_with(b"\n\r\n") || head.ends_with(b"\n\n")) {
        if stream.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

/// Passes on a response's head with `Connection: close` as its first header, which is the one that Chromium obeys.
/// It would otherwise reuse the connection to the proxy for other hosts. A 407 is an error of the kind
/// `PermissionDenied`, since the browser would take it for ours and forget our password.
pub(super) async fn relay_response_head(
    site: &mut (impl AsyncBufRead + Unpin),
    browser: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    loop {
        // A reply that is not HTTP is passed on unchanged, and the browser reports the error.
        if !site.fill_buf().await?.starts_with(b"H") {
            return Ok(());
        }
        let head = read_head(site).await?;
        let (status_line, headers) = head.split_at(head.iter().position(|&byte| byte == b'\n').unwrap_or(0) + 1);
        // This is not `httparse`, which rejects some status lines that Chromium accepts.
        let status = status_line.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).nth(1).unwrap_or_default();
        if status.starts_with(b"407") {
            return Err(io::ErrorKind::PermissionDenied.into());
        } else if !status.starts_with(b"1") {
            return browser.write_all(&[status_line, b"Connection: close\r\n", headers].concat()).await;
        }
    }
}
