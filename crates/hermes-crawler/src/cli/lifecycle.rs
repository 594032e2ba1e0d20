//! Starts and shuts down the crawler that a command uses.

use std::io;

use hermes_core::{Config, Crawler, Observer};
use tokio::signal::unix::{SignalKind, signal};

use super::error::CommandError;
use crate::telemetry::logging;

/// Runs `work` with a new crawler and then shuts the crawler down, even if the user interrupts.
pub async fn with_crawler(
    config: Config,
    work: impl AsyncFnOnce(&Crawler) -> Result<(), CommandError>,
) -> Result<(), CommandError> {
    let observer: Observer = Box::new(|event| logging::record(&event));
    let crawler = Crawler::new(config, observer)?;
    let interrupted = stop_signal()?;
    let result = tokio::select! {
        result = work(&crawler) => result,
        () = interrupted => Err(CommandError::Failed("interrupted".to_owned())),
    };
    crawler.shut_down().await;
    result
}

/// Returns a future that completes at the next SIGTERM or SIGINT. The handlers are installed before it is polled.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
