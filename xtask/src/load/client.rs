//! A minimal keep-alive HTTP client. It parses as little as possible, because it shares the CPU with the server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

pub struct Client {
    stream: BufReader<TcpStream>,
    body: Vec<u8>,
}

/// The outcome of a crawl, read from the first fields of the response.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Converted,
    Cached,
    /// The page gave no document, for example because it is a saved challenge or an empty app shell.
    Failed,
}

impl Client {
    pub fn connect(port: u16) -> Result<Client> {
        let stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        Ok(Client { stream: BufReader::with_capacity(1 << 16, stream), body: Vec::new() })
    }

    pub fn health(&mut self) -> Result<()> {
        self.exchange("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    }

    /// Crawls at the HTTP tier, so that no figure includes a browser.
    pub fn crawl(&mut self, url: &str) -> Result<Outcome> {
        let call = json!({"name": "crawl_url", "arguments": {"url": url, "mode": "http"}});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).to_string();
        self.exchange(&format!(
            "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-06-18\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        ))?;
        let start = String::from_utf8_lossy(&self.body[..self.body.len().min(2048)]);
        let errors = ["INTERNAL_ERROR", "STORE_UNAVAILABLE", "RATE_LIMITED", "NETWORK_ERROR", "was not stored"];
        ensure!(start.contains("job_id") && !errors.iter().any(|error| start.contains(error)), "{start}");
        Ok(if start.contains(r#"\"cached\":true"#) {
            Outcome::Cached
        } else if start.contains(r#"\"error_code\":\""#) {
            Outcome::Failed
        } else {
            Outcome::Converted
        })
    }

    /// Returns the size of the last response.
    pub fn response_bytes(&self) -> usize {
        self.body.len()
    }

    fn exchange(&mut self, request: &str) -> Result<()> {
        self.stream.get_mut().write_all(request.as_bytes())?;
        let status = self.line()?;
        ensure!(status.starts_with("http/1.1 200"), "the server responded with {status:?}");
        let mut length = None;
        loop {
            match self.line()?.split_once(':') {
                Some(("content-length", value)) => length = Some(value.trim().parse()?),
                Some(_) => {}
                None => break,
            }
        }
        self.body.clear();
        if let Some(length) = length {
            return self.read(length);
        }
        loop {
            let length = u64::from_str_radix(self.line()?.trim(), 16).context("a chunk has no length")?;
            self.read(length)?;
            self.line()?;
            if length == 0 {
                return Ok(());
            }
        }
    }

    fn read(&mut self, length: u64) -> Result<()> {
        let read = self.stream.by_ref().take(length).read_to_end(&mut self.body)?;
        ensure!(read as u64 == length, "the response was truncated");
        Ok(())
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        self.stream.read_line(&mut line)?;
        Ok(line.to_ascii_lowercase())
    }
}
