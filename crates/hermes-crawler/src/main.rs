//! `hermes-crawler`: an MCP server and a command line that turn a public URL into clean Markdown.
//!
//! This crate connects the other crates to the outside: settings, flags, MCP, HTTP routes, logs and metrics.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod api;
mod cli;
mod mcp;
mod rest;
mod server;
mod settings;
mod telemetry;

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::configure();
    cli::main()
}
