//! The `sessions` command. It lists, removes and imports one caller's signed-in sessions.

use std::path::PathBuf;

use hermes_core::{Crawler, Export, FailureKind, MAX_EXPORT_BYTES, parse_host};
use hermes_store::SessionRow;

use super::error::CommandError;
use super::{input, terminal};
use crate::api::result::timestamp;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the sessions
    List,
    /// Delete a session, and the results that were fetched with it
    Remove {
        /// The session, as `sessions list` shows it
        id: String,
    },
    /// Create a session from cookies that your own browser exported, and print its id
    #[command(after_help = "Example:\n  hermes-crawler sessions import --domain shop.example cookies.txt")]
    Import {
        /// The site. Only the cookies of this domain and its subdomains are kept
        #[arg(long, value_parser = parse_host)]
        domain: String,
        /// cookies.txt, a cookie extension's JSON or Playwright's storage state; `-` is standard input
        file: PathBuf,
    },
}

pub async fn run(crawler: &Crawler, command: Command, caller: &str) -> Result<(), CommandError> {
    match command {
        Command::List => {
            let rows: Vec<_> = crawler.sessions(caller).await?.into_iter().map(row).collect();
            let headings = ["SESSION", "DOMAIN", "CREATED", "LAST USED", "EXPIRES"];
            terminal::print_table(headings, &rows, &format!("The caller {caller} has no sessions."))?;
        }
        Command::Remove { id } => {
            crawler.end_session(id.trim(), caller).await.map_err(|failure| match failure.kind {
                FailureKind::SessionNotFound => {
                    CommandError::Failed(format!("{}: {}", failure.kind.code(), session_not_found(caller)))
                }
                _ => failure.into(),
            })?;
            terminal::note("Deleted the session and its results.");
        }
        Command::Import { domain, file } => import(crawler, &domain, file, caller).await?,
    }
    Ok(())
}

/// Returns the message for an id that is not one of the caller's sessions.
pub(super) fn session_not_found(caller: &str) -> String {
    format!("the caller {caller} has no such session. See `hermes-crawler sessions list`, or pass another --caller")
}

async fn import(crawler: &Crawler, domain: &str, file: PathBuf, caller: &str) -> Result<(), CommandError> {
    let bytes = input::read(file.clone(), MAX_EXPORT_BYTES).await.map_err(|error| error.to_string());
    let export = bytes.and_then(|bytes| Export::read(&bytes, domain));
    let export = export.map_err(|why| CommandError::Failed(format!("{}: {why}", input::name(&file))))?;
    let session = crawler.import_session(&export, caller).await?;
    terminal::print(&format!("{}\n", session.session_id))?;
    terminal::note(format!(
        "Kept for {domain}: cookies {}, items of local storage {}. Left out: cookies of other sites {}, expired {}.",
        export.cookies(),
        export.storage_items(),
        export.foreign,
        export.expired,
    ));
    Ok(())
}

fn row(session: SessionRow) -> [String; 5] {
    let [created, used, expires] = [session.created_at, session.last_used_at, session.expires_at].map(timestamp);
    [session.session_id, session.domain, created, used, expires]
}
