//! Writes logs to standard error, as JSON lines or, on a terminal, as plain text.
//!
//! Logs must never contain a cookie, token, password, query value or page text. Libraries do log such data (whole
//! messages, or SQL with its values), so only events from our own crates are enabled.

use std::io::{self, IsTerminal};

use hermes_core::{Event, host_of, parse_url};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

use super::log_queue::LogQueue;
pub use super::log_queue::flush;

/// Installs the logger. With `never_block`, lines are dropped when standard error does not accept them fast enough.
pub fn start(level: LevelFilter, never_block: bool) {
    // A regular file has no reader to wait for, and writing to it directly loses no line in a crash.
    let is_file = std::fs::metadata("/dev/fd/2").is_ok_and(|stderr| stderr.is_file());
    let writer = if never_block && !is_file {
        let queue = LogQueue::start();
        BoxMakeWriter::new(move || queue.clone())
    } else {
        BoxMakeWriter::new(io::stderr)
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
    let lines = if io::stderr().is_terminal() {
        lines.boxed()
    } else {
        lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
    };
    // A global filter also saves libraries from formatting events that would be discarded.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("hermes_", level)).init();

    // A panic message often quotes page text, so log only the location.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(location = panic.location().map(ToString::to_string), "panic");
    }));
}

/// Logs one line for each crawl and, at `debug` level, one for each attempt.
pub fn record(event: &Event<'_>) {
    match event {
        Event::Answered(outcome, took) => {
            let (page, failure) = (outcome.result.as_ref().ok(), outcome.result.as_ref().err());
            tracing::info!(
                job_id = outcome.job_id,
                host = parse_url(&outcome.source_url).ok().as_ref().map(host_of),
                status = outcome.status(),
                error_code = failure.map(|failure| failure.kind.code()),
                status_code = page.map(|page| page.status_code).or(failure.and_then(|failure| failure.status_code)),
                tier = page.map(|page| page.tier.name()),
                cached = page.map(|page| page.cached),
                bytes = page.map(|page| page.document.len()),
                millis = took.as_millis() as u64,
                "crawl"
            );
        }
        Event::Attempted(attempt) => tracing::debug!(
            tier = attempt.tier.name(),
            status_code = attempt.status_code,
            reason = attempt.reason,
            millis = attempt.millis,
            "attempt"
        ),
        Event::Escalated | Event::Challenged => {}
    }
}
