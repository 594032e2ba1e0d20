//! A plain HTTP client for the product's own routes. It lets a test set any header, `Host` included.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::site::read_headers;

/// A response from the product.
#[derive(Debug)]
pub struct HttpAnswer {
    /// The status.
    pub status: u16,
    /// The headers.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
}

impl HttpAnswer {
    /// Returns the first header with this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Returns the body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

/// Sends one request to a loopback port: a POST if there is a body, else a GET.
pub fn http_request(port: u16, path: &str, headers: &[(&str, &str)], body: Option<&[u8]>) -> io::Result<HttpAnswer> {
    send(port, if body.is_some() { "POST" } else { "GET" }, path, headers, body.unwrap_or_default())
}

/// Sends one request with any method to a loopback port.
pub(crate) fn send(
    port: u16,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> io::Result<HttpAnswer> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(Duration::from_secs(150)))?;
    // With HTTP/1.0 the response is never chunked. It ends when the connection closes.
    let mut head = format!("{method} {path} HTTP/1.0\r\n");
    if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("host")) {
        head.push_str(&format!("Host: 127.0.0.1:{port}\r\n"));
    }
    for (name, value) in headers {
        head.push_str(&format!("{name}: {value}\r\n"));
    }
    head.push_str(&format!("Content-Length: {}\r\n\r\n", body.len()));
    // A server may refuse a request before it has read all of it, so read the response even if the write fails.
    let sent = stream.write_all(&[head.as_bytes(), body].concat());

    let mut reader = BufReader::new(stream);
    let mut line = String::new();
    reader.read_line(&mut line)?;
    let Some(status) = line.split(' ').nth(1).and_then(|status| status.parse().ok()) else {
        return Err(sent.err().unwrap_or_else(|| io::ErrorKind::UnexpectedEof.into()));
    };
    let mut answer = HttpAnswer { status, headers: read_headers(&mut reader)?, body: Vec::new() };
    let length = answer.header("content-length").and_then(|length| length.parse().ok());
    reader.take(length.unwrap_or(u64::MAX)).read_to_end(&mut answer.body)?;
    Ok(answer)
}
