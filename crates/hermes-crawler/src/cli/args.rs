//! The commands and the global flags. Each command's module defines its own flags.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::error::{ContextKind, ContextValue};
use clap::{Parser, Subcommand};
use clap_complete::Shell;

use super::{convert, cooldowns, crawl, fetch, login, map, rules, serve, sessions};
use crate::settings::WORKER_COMMAND;

const EXAMPLES: &str = "\
Examples:
  hermes-crawler fetch https://example.com  Print a page as Markdown
  hermes-crawler convert saved.html         Convert a file, with no network
  hermes-crawler                            Serve MCP on standard input and output
  hermes-crawler serve --http               Serve MCP at http://127.0.0.1:8000/mcp

Settings are environment variables; `hermes-crawler doctor` checks them.
Exit codes: 0 done, 1 an input failed, 2 wrong usage or settings.";

/// Turns a public URL into clean Markdown, for an agent over MCP or for you on the command line.
#[derive(Parser)]
#[command(name = "hermes-crawler", version, after_help = EXAMPLES)]
pub struct Cli {
    /// Read settings from this file of NAME=value lines. The environment takes precedence
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    pub env_file: Option<PathBuf>,
    /// Use the jobs and sessions of this caller, which is a name in MCP_AUTH_TOKENS
    #[arg(long, global = true, value_name = "NAME", default_value = crate::api::LOCAL_CALLER, display_order = 101)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub caller: String,
    #[command(subcommand)]
    pub command: Option<Command>,
}

impl Cli {
    /// Parses the process's arguments. Prints the help or a usage error and exits if they require it.
    pub fn from_arguments() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            if error.get(ContextKind::InvalidSubcommand).is_some_and(|word| word.to_string().contains(['.', '/'])) {
                let tip = "to read a page, run `hermes-crawler fetch URL`. To read a saved file, run `hermes-crawler convert FILE`";
                error.remove(ContextKind::SuggestedSubcommand);
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        })
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the MCP server (the default)
    Serve(serve::Args),
    /// Print web pages and documents as Markdown
    Fetch(fetch::Args),
    /// Convert saved files or standard input, with no network and no store
    Convert(convert::Args),
    /// Write a whole site as a folder of Markdown files, or search it
    Crawl(crawl::Args),
    /// Print a site's URLs, from its sitemaps, llms.txt and links
    Map(map::Args),
    /// Sign in to a site by its QR code or in a browser window, and print the session's id
    Login(login::Args),
    /// List, remove and import signed-in sessions
    #[command(subcommand)]
    Sessions(sessions::Command),
    /// Manage the rules that say how a domain is crawled
    #[command(subcommand)]
    Rules(rules::Command),
    /// List and clear the cooldowns of sites that refused our requests
    #[command(subcommand)]
    Cooldowns(cooldowns::Command),
    /// Check the settings, the store, DNS and the browser, and say how to fix each problem
    Doctor,
    /// Check that the HTTP server is running, for use as a container's health check
    Health,
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  hermes-crawler completions bash > ~/.local/share/bash-completion/completions/hermes-crawler"
    )]
    Completions {
        /// The shell
        shell: Shell,
    },
    #[command(name = WORKER_COMMAND, hide = true)]
    Worker,
}
