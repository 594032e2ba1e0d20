//! The `health` command. It requests `/healthz`, so that a container image does not need curl.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::error::CommandError;
use crate::settings;

pub async fn run() -> Result<(), CommandError> {
    let (host, port) = settings::listen_address()?;
    let host = match host.as_str() {
        "0.0.0.0" => "127.0.0.1",
        "::" => "::1",
        host => host,
    };
    let why = match tokio::time::timeout(Duration::from_secs(5), status_line(host, port)).await {
        Ok(Ok(line)) if line.ends_with(b" 200") => return Ok(()),
        Ok(Ok(_)) => "the response status is not 200".to_owned(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "no response within 5 s".to_owned(),
    };
    Err(CommandError::Failed(format!("there is no healthy server at {host} port {port} (MCP_HOST, MCP_PORT): {why}")))
}

/// Returns the start of the response, such as `HTTP/1.0 200`.
async fn status_line(host: &str, port: u16) -> io::Result<[u8; 12]> {
    let mut stream = TcpStream::connect((host, port)).await?;
    stream.write_all(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n").await?;
    let mut line = [0; 12];
    stream.read_exact(&mut line).await.map(|_| line)
}
