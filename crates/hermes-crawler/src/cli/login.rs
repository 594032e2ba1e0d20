//! The `login` command. The QR code is drawn on standard error, so that a script can capture the session id.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use hermes_core::{Background, Crawler, Drawing, Repeat};
use hermes_store::{LoginProgress, LoginRow, LoginStatus};
use tempfile::NamedTempFile;

use super::error::CommandError;
use super::terminal;
use crate::api::login::{MISMATCH_WARNING, advice};

/// Black on white from the part of the 256-colour palette that themes do not change.
const BLACK_ON_WHITE: &str = "\x1b[38;5;16;48;5;231m";
const PLAIN: &str = "\x1b[0m";

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  id=$(hermes-crawler login jd.com)\n  hermes-crawler fetch --session-id \"$id\" https://order.jd.com/\n  hermes-crawler login --window https://example.com/account"
)]
pub struct Args {
    /// Any page of the site
    url: String,
    /// Open the page in a visible browser, to sign in by any method or to solve a captcha
    #[arg(long)]
    window: bool,
}

pub async fn run(crawler: &Crawler, args: Args, caller: &str) -> Result<(), CommandError> {
    if args.window {
        return run_in_window(crawler, &args.url, caller).await;
    }
    let spinner = terminal::progress(1, "Opening the login page");
    let mut login = crawler.begin_login(&args.url, caller, Repeat::SameLogin).await?;
    drop(spinner);

    let mut shown = LoginProgress::default();
    // If the code cannot be drawn, this keeps its temporary image file until the login ends.
    let mut _image_file = None;
    while login.progress.status.is_open() {
        if let Some(message) = advice(&login).filter(|_| login.progress.message != shown.message) {
            terminal::note(message);
        }
        if login.progress.qr_png != shown.qr_png {
            _image_file = show_code(&login, shown.qr_png.is_some())?;
            // Print the warning after the code, which could otherwise scroll it off a small screen.
            if login.progress.domain_mismatch {
                terminal::note(format!("Warning: {MISMATCH_WARNING}"));
            }
        }
        shown = login.progress.clone();
        login = crawler.next_change(login, Duration::from_secs(60)).await?;
    }
    match (&login.session_id, login.progress.status) {
        (Some(session_id), LoginStatus::Success) => {
            terminal::note(format!("Signed in to {}.", login.domain));
            Ok(terminal::print(&format!("{session_id}\n"))?)
        }
        (_, status) => Err(CommandError::Failed(format!(
            "{}: {}",
            status.as_str(),
            advice(&login).unwrap_or("the login has ended.")
        ))),
    }
}

async fn run_in_window(crawler: &Crawler, url: &str, caller: &str) -> Result<(), CommandError> {
    let spinner = terminal::progress(1, "Opening the browser");
    let window = crawler.open_login_window(url).await?;
    drop(spinner);
    terminal::note(format!(
        "Sign in to {} in the browser window, or solve its captcha. Then press Enter here. Press Ctrl-C to cancel.",
        window.domain()
    ));
    // A read cannot be cancelled, so it gets a thread that the runtime does not wait for.
    let (sender, pressed_enter) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(io::stdin().read_line(&mut String::new()).is_ok_and(|bytes| bytes > 0)));
    if pressed_enter.await != Ok(true) {
        let message = "standard input ended before Enter was pressed, so no session was stored";
        return Err(CommandError::Failed(message.into()));
    }
    let session = window.save(caller).await?;
    terminal::note(format!("Stored a session for {}.", session.domain));
    Ok(terminal::print(&format!("{}\n", session.session_id))?)
}

/// Prints the instructions and then the QR code, so that the code stays visible on a small screen.
fn show_code(login: &LoginRow, renewed: bool) -> io::Result<Option<NamedTempFile>> {
    let which = if renewed { "The site has renewed its code. Scan this one" } else { "Scan this code" };
    terminal::note(format!("{which} with the app of {}, and confirm there. Press Ctrl-C to cancel.", login.domain));
    let Some(drawing) = login.progress.qr_payload.as_deref().and_then(Drawing::of) else {
        let mut file = NamedTempFile::with_suffix("-qr.png")?;
        file.write_all(login.progress.qr_png.as_deref().unwrap_or_default())?;
        terminal::note(format!("It cannot be drawn here. Open {}", file.path().display()));
        return Ok(Some(file));
    };
    let text = if has_colours() {
        drawing.text(Background::Light).lines().map(|line| format!("{BLACK_ON_WHITE}{line}{PLAIN}\n")).collect()
    } else {
        let [light, dark] = [Background::Light, Background::Dark].map(|background| drawing.text(background));
        format!("On a light background:\n{light}\nOn a dark background:\n{dark}\n")
    };
    io::stderr().write_all(text.as_bytes()).map(|()| None)
}

fn has_colours() -> bool {
    let setting = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    io::stderr().is_terminal() && setting("NO_COLOR").is_none() && setting("TERM").is_some_and(|term| term != "dumb")
}
