//! The command line: argument parsing, one module for each command, and terminal output.

mod args;
mod convert;
mod cooldowns;
mod crawl;
mod doctor;
mod error;
mod fetch;
mod flags;
mod health;
mod input;
mod lifecycle;
mod login;
mod map;
mod out_dir;
#[cfg(test)]
mod reference;
mod rules;
mod serve;
mod sessions;
mod site_folder;
mod terminal;

use std::process::ExitCode;

use clap::CommandFactory;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use self::args::{Cli, Command};
use self::error::CommandError;
use self::lifecycle::with_crawler;
use crate::settings;
use crate::telemetry::logging;

/// The signal for a write past the file size limit. Its number is the same on Linux and macOS.
const SIGXFSZ: i32 = 25;

/// Runs the command in the process's arguments, prints any error, and returns the exit code.
pub fn main() -> ExitCode {
    let (code, message) = match run(Cli::from_arguments()) {
        Ok(()) | Err(CommandError::PipeClosed) => (0, None),
        Err(CommandError::Reported) => (1, None),
        Err(CommandError::Failed(message)) => (1, Some(message)),
        Err(CommandError::Usage(message)) => (2, Some(message)),
    };
    // If the logs cannot be written, nobody is reading standard error and a message would block forever.
    if logging::flush()
        && let Some(message) = message
    {
        terminal::note(format!("error: {message}"));
    }
    ExitCode::from(code)
}

fn run(cli: Cli) -> Result<(), CommandError> {
    let command = cli.command.unwrap_or(Command::Serve(serve::Args { http: None }));
    match command {
        Command::Worker => return Ok(hermes_core::run_worker()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hermes-crawler", &mut script);
            return Ok(terminal::print(&String::from_utf8_lossy(&script))?);
        }
        _ => {}
    }
    let may_serve_stdio = matches!(command, Command::Serve(serve::Args { http: None }));
    let warnings = settings::environment::prepare(cli.env_file.as_deref(), may_serve_stdio)?;
    let default_level = match command {
        Command::Serve(_) => LevelFilter::INFO,
        // Warnings would only repeat what doctor prints.
        Command::Doctor => LevelFilter::ERROR,
        _ => LevelFilter::WARN,
    };
    logging::start(settings::log_level().unwrap_or(default_level), matches!(command, Command::Serve(_)));
    for warning in warnings {
        tracing::warn!("{warning}");
    }

    let caller = cli.caller;
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        // With a handler installed, a write past the file size limit returns an error instead of killing the process.
        drop(signal(SignalKind::from_raw(SIGXFSZ))?);
        match command {
            Command::Serve(args) => serve::run(args, caller).await,
            Command::Fetch(args) => fetch::run(args, caller).await,
            Command::Crawl(args) => crawl::run(args, caller).await,
            Command::Map(args) => map::run(args, caller).await,
            Command::Convert(args) => convert::run(args).await,
            Command::Login(args) => {
                with_crawler(settings::config()?, async |c| login::run(c, args, &caller).await).await
            }
            Command::Sessions(command) => {
                with_crawler(settings::config()?, async |c| sessions::run(c, command, &caller).await).await
            }
            Command::Rules(command) => {
                with_crawler(settings::config()?, async |c| rules::run(c, command, &caller).await).await
            }
            Command::Cooldowns(command) => {
                with_crawler(settings::config()?, async |c| cooldowns::run(c, command).await).await
            }
            Command::Health => health::run().await,
            Command::Doctor => doctor::run().await,
            Command::Worker | Command::Completions { .. } => unreachable!("these commands returned above"),
        }
    });
    // A read of standard input cannot be cancelled, so an ordinary shutdown could wait for it forever.
    runtime.shutdown_background();
    result
}
