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
use crate::settings::{self, ServerSettings};
use crate::telemetry::logging;
use crate::telemetry::metrics::Metrics;

/// How long shutdown waits for running calls. It is a little more than the longest call timeout.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(95);

pub async fn run(caller: String) -> Result<(), CommandError> {
    let (server, config) = (settings::server()?, settings::config()?);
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
        running: TaskTracker::new(),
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
    let ServerSettings { listen, tokens, hosts, origins, .. } = server;
    let Some((host, port)) = listen else {
        if io::stdin().is_terminal() {
            terminal::note("Waiting for an MCP client on standard input. To read a page, run hermes-crawler fetch URL");
        }
        return Ok(mcp::stdio::serve(handler, stopping).await?);
    };
    let listener = TcpListener::bind((host.as_str(), port)).await.map_err(|error| {
        CommandError::Usage(format!("cannot listen on {host} port {port}: {error}. Change MCP_HOST or MCP_PORT"))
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

/// Opens the store in the background and then cleans it up periodically. Returns only if the store is misconfigured.
async fn maintain_store(crawler: &Crawler) -> CommandError {
    match crawler.store().ready().await {
        Ok(()) => {}
        Err(error @ hermes_store::Error::Misconfigured(_)) => return error.into(),
        Err(error) => tracing::warn!(%error, "the store is not ready; pages that fit inline are still returned"),
    }
    match crawler.keep_house().await {}
}

/// Starts a graceful shutdown at the first signal. Returns when the running calls take too long, or at a second signal.
async fn drain(first_signal: impl Future<Output = ()>, stopping: &CancellationToken) -> Result<(), CommandError> {
    first_signal.await;
    tracing::info!("stopping once the running calls have finished");
    stopping.cancel();
    let _ = tokio::time::timeout(DRAIN_TIMEOUT, stop_signal()?).await;
    Ok(())
}
