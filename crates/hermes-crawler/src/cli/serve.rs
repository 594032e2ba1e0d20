//! The `serve` command. It starts the server and shuts it down gracefully.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::Duration;

use hermes_core::{Crawler, Observer};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::error::CommandError;
use super::lifecycle::stop_signal;
use super::terminal;
use crate::mcp::{self, Handler};
use crate::server::{self, Access};
use crate::settings::{self, ServerSettings, values};
use crate::telemetry::logging;
use crate::telemetry::metrics::Metrics;

/// How long shutdown waits for running calls. It is a little more than the longest call timeout.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(95);

#[derive(clap::Args)]
pub struct Args {
    /// Serve HTTP instead of stdio, at HOST:PORT, HOST or PORT. Default MCP_HOST and MCP_PORT, or 127.0.0.1:8000
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    pub http: Option<Option<Address>>,
}

/// The parts of the listening address that `--http` gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    host: Option<String>,
    port: Option<u16>,
}

fn parse_address(text: &str) -> Result<Address, String> {
    let text = text.trim_start_matches("http://").trim_end_matches('/');
    let (host, port) = match text.rsplit_once(':') {
        // The colons of a bare IPv6 address do not start a port.
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, Some(port)),
        None if text.bytes().all(|byte| byte.is_ascii_digit()) => ("", Some(text)),
        _ => (text, None),
    };
    let host = Some(host).filter(|host| !host.is_empty()).map(values::host).transpose()?;
    Ok(Address { host, port: port.map(values::port).transpose()? })
}

pub async fn run(args: Args, caller: String) -> Result<(), CommandError> {
    let (mut server, config) = settings::all()?;
    if let Some(Address { host, port }) = args.http.map(Option::unwrap_or_default) {
        server.over_http = true;
        server.host = host.unwrap_or(server.host);
        server.port = port.unwrap_or(server.port);
    }
    let metrics = Arc::new(Metrics::new());
    let counting = Arc::clone(&metrics);
    let observer: Observer = Box::new(move |event| {
        counting.record(&event);
        logging::record(&event);
    });
    let crawler = Crawler::new(config, observer)?;
    let handler = Handler {
        crawler: crawler.clone(),
        default_caller: caller.into(),
        shared_caller: false,
        structured_content: server.structured_content,
        max_answer_chars: server.max_answer_chars,
        running: TaskTracker::new(),
        cancellable: Arc::default(),
    };
    let (first_signal, stopping) = (stop_signal()?, CancellationToken::new());
    let result = tokio::select! {
        ended = listen(server, handler, metrics, stopping.clone()) => ended,
        error = maintain_store(&crawler) => Err(error),
        ended = drain(first_signal, &stopping) => ended,
    };
    crawler.shut_down().await;
    result
}

async fn listen(
    server: ServerSettings,
    mut handler: Handler,
    metrics: Arc<Metrics>,
    stopping: CancellationToken,
) -> Result<(), CommandError> {
    let ServerSettings { over_http, host, port, tokens, hosts, origins, .. } = server;
    if !over_http {
        if io::stdin().is_terminal() {
            terminal::note("Waiting for an MCP client on standard input. To read a page, run hermes-crawler fetch URL");
        }
        return Ok(mcp::stdio::serve(handler, stopping).await?);
    }
    let listener = TcpListener::bind((host.as_str(), port)).await.map_err(|error| {
        CommandError::Usage(format!(
            "cannot listen on {host} port {port}: {error}. Change MCP_HOST or MCP_PORT, or pass --http ADDRESS"
        ))
    })?;
    let address = listener.local_addr()?;
    let _blocked_port = handler.crawler.guard().close_port(address.port());
    let on_loopback = address.ip().to_canonical().is_loopback();
    handler.shared_caller = !on_loopback && tokens.is_empty();
    if handler.shared_caller {
        tracing::warn!("listening beyond loopback without MCP_AUTH_TOKENS: anyone who can reach this port can crawl");
    }
    tracing::info!(address = %address.ip(), port = address.port(), version = env!("CARGO_PKG_VERSION"), "listening");
    server::serve(listener, handler, Access { on_loopback, tokens, hosts, origins }, metrics, stopping).await;
    Ok(())
}

/// Opens the store in the background and then cleans it up and continues its site crawls. Returns only if the store is
/// misconfigured.
async fn maintain_store(crawler: &Crawler) -> CommandError {
    match crawler.store().ready().await {
        Ok(()) => {}
        Err(error @ hermes_store::Error::Misconfigured(_)) => return error.into(),
        Err(error) => tracing::warn!(%error, "the store is not ready; pages that fit inline are still returned"),
    }
    tokio::select! {
        never = crawler.sweep_periodically() => match never {},
        never = crawler.resume_site_crawls() => match never {},
    }
}

/// Starts a graceful shutdown at the first signal. Returns when the running calls take too long, or at a second signal.
async fn drain(first_signal: impl Future<Output = ()>, stopping: &CancellationToken) -> Result<(), CommandError> {
    first_signal.await;
    tracing::info!("stopping once the running calls have finished");
    stopping.cancel();
    let _ = tokio::time::timeout(DRAIN_TIMEOUT, stop_signal()?).await;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{Address, parse_address};

    #[test]
    fn address_may_have_a_host_a_port_or_both() {
        for (text, host, port) in [
            ("0.0.0.0:9000", Some("0.0.0.0"), Some(9000)),
            ("http://localhost:9000/", Some("localhost"), Some(9000)),
            ("[::1]:9000", Some("::1"), Some(9000)),
            ("::1", Some("::1"), None),
            ("[::]", Some("::"), None),
            ("localhost", Some("localhost"), None),
            (":9000", None, Some(9000)),
            ("9000", None, Some(9000)),
        ] {
            assert_eq!(parse_address(text), Ok(Address { host: host.map(str::to_owned), port }), "{text}");
        }
        for text in ["", "localhost:", "localhost:web", "70000", "a b:80", "https://localhost:9000"] {
            assert!(parse_address(text).is_err(), "{text}");
        }
    }
}
