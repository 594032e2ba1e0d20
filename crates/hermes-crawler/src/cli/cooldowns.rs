//! The `cooldowns` command. It lists and clears the hosts that are in cooldown.

use chrono::Utc;
use hermes_core::{Crawler, parse_host};
use hermes_store::Cooldown;

use super::error::CommandError;
use super::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the active cooldowns
    List,
    /// Clear a host's cooldowns for every session
    #[command(after_help = "Example:\n  hermes-crawler cooldowns clear www.example.com")]
    Clear {
        /// The host, as `cooldowns list` shows it
        #[arg(value_parser = parse_host)]
        host: String,
    },
}

pub async fn run(crawler: &Crawler, command: Command) -> Result<(), CommandError> {
    match command {
        Command::List => {
            let rows: Vec<_> = crawler.store().cooldowns().await?.into_iter().map(row).collect();
            let headings = ["HOST", "SECONDS LEFT", "REASON", "UP TO TIER", "SESSION", "ONLY URL"];
            terminal::print_table(headings, &rows, "There are no cooldowns.")?;
        }
        Command::Clear { host } => terminal::note(match crawler.store().clear_cooldowns(&host).await? {
            0 => format!(
                "{host} had no cooldown. A cooldown applies to one exact host. See `hermes-crawler cooldowns list`."
            ),
            _ => format!("Cleared the cooldowns of {host}."),
        }),
    }
    Ok(())
}

fn row(cooldown: Cooldown) -> [String; 6] {
    let left = (cooldown.until - Utc::now()).num_seconds().max(1).to_string();
    let [tier, session, url] =
        [cooldown.tier, cooldown.session_id, cooldown.url].map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
    [cooldown.host, left, cooldown.reason, tier, session, url]
}
