//! Signing in by QR code: we open the site's login page, the user scans its code with the site's app, and what the
//! site then gives the browser becomes a session.
//!
//! The methods here only read and write a login's row. A background `watcher` holds its page. The watcher finds the QR code
//! with `finder` and `qr`, and looks for challenges with `blockers`. The pure `stage` and `state` make the decisions, and
//! `proof` checks that somebody really signed in. `window` is the other way to sign in: by hand, in a visible browser.

mod blockers;
mod finder;
mod proof;
mod qr;
mod stage;
mod state;
mod watcher;
mod window;

use std::sync::Arc;
use std::time::Duration;

use chrono::{SubsecRound, Utc};
use hermes_fetch::browser::Browsers;
use hermes_store::{LoginProgress, LoginRow, LoginStatus, Opened, Store};
use tokio::time::{Instant, sleep_until};

pub use self::qr::{Background, Drawing};
use self::watcher::Watcher;
pub use self::window::LoginWindow;
use crate::sessions::Sessions;
use crate::sites::{Login, Site, Sites};
use crate::types::{Failure, FailureKind};
use crate::types::{host_of, parse_url};
use crate::types::{is_id, new_id};

const LIFETIME: Duration = Duration::from_secs(300);
/// How long a call waits for the first code. Some clients give up on a tool after 60 s.
const BEGIN_TIMEOUT: Duration = Duration::from_secs(50);
/// How often a waiting call reads the row, which another replica may be writing.
const POLL_INTERVAL: Duration = Duration::from_millis(150);

/// What a caller gets if it already has an open login for the site.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    /// That login.
    SameLogin,
    /// A new login, because callers are not told apart and the first may belong to someone else.
    NewLogin,
}

pub(crate) struct Logins {
    pub store: Store,
    pub browsers: Browsers,
    pub sessions: Arc<Sessions>,
    pub sites: Arc<Sites>,
    /// How many logins may be open at once, on all replicas together.
    pub max_open: u32,
}

impl Logins {
    /// Begins a login to the site of `url`, and waits for its code.
    pub async fn begin(&self, url: &str, caller: &str, repeat: Repeat) -> Result<LoginRow, Failure> {
        let (site, login) = self.login_for(url)?;
        let deadline = Instant::now() + BEGIN_TIMEOUT;
        // Check the key now, so that nobody scans a code for a session that cannot be stored.
        self.sessions.check_key().await?;
        let new = LoginRow {
            login_id: new_id("lg"),
            caller: caller.to_owned(),
            site: site.name.clone(),
            domain: site.domains[0].clone(),
            expires_at: Utc::now().trunc_subsecs(0) + LIFETIME,
            progress: LoginProgress::default(),
            session_id: None,
        };
        let mut row = match self.store.open_login(&new, repeat == Repeat::SameLogin, self.max_open).await? {
            Opened::New(lease) => {
                let watcher = Watcher {
                    store: self.store.clone(),
                    browsers: self.browsers.clone(),
                    sessions: Arc::clone(&self.sessions),
                    sites: Arc::clone(&self.sites),
                    site: site.clone(),
                    login: login.clone(),
                    row: new.clone(),
                };
                tokio::spawn(watcher.run(lease));
                new
            }
            Opened::Existing(row) => *row,
            Opened::Full => {
                let cause = format!("as many logins are open as MAX_ACTIVE_PROFILES allows ({})", self.max_open);
                return Err(
                    Failure::new(FailureKind::LoginInitFailed, cause).noting("Cancel one, or wait up to five minutes")
                );
            }
        };
        while row.progress.status == LoginStatus::Starting {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Err(self.time_out(&row).await);
            }
            row = self.next_change(row, left).await?;
        }
        if row.progress.status.is_open() || row.session_id.is_some() {
            return Ok(row);
        }
        Err(Failure::new(
            FailureKind::LoginInitFailed,
            row.progress.message.as_deref().unwrap_or("the login ended before it had a code"),
        ))
    }

    /// Opens `url` in a visible browser.
    pub async fn open_window(&self, url: &str) -> Result<LoginWindow, Failure> {
        let (sessions, store) = (Arc::clone(&self.sessions), self.store.clone());
        LoginWindow::open(&parse_url(url)?, self.browsers.with_windows(), &self.sites, sessions, store).await
    }

    /// Ends a login that is slow to show a code. Its caller never learns the id, so could not cancel it.
    async fn time_out(&self, row: &LoginRow) -> Failure {
        let cause = format!("The login page of {} showed no QR code in time. Try again.", row.domain);
        let failed = LoginProgress { status: LoginStatus::Failed, message: Some(cause.clone()), ..Default::default() };
        // If this fails, the login still ends by itself.
        let _ = self.store.update_login(&row.login_id, &failed).await;
        Failure::new(FailureKind::LoginInitFailed, cause)
    }

    /// The current state of one of the caller's logins.
    pub async fn get(&self, login_id: &str, caller: &str) -> Result<LoginRow, Failure> {
        let row = self.any_login(login_id).await?.filter(|row| row.caller == caller);
        row.ok_or_else(|| {
            Failure::new(FailureKind::LoginNotFound, "no login has this id, or it ended over ten minutes ago")
        })
    }

    /// Waits at most `wait` until the login differs from `known`. A login that has ended is returned at once.
    pub async fn next_change(&self, known: LoginRow, wait: Duration) -> Result<LoginRow, Failure> {
        let deadline = Instant::now() + wait;
        while known.progress.status.is_open() && Instant::now() < deadline {
            sleep_until(deadline.min(Instant::now() + POLL_INTERVAL)).await;
            match self.get(&known.login_id, &known.caller).await {
                Ok(row) if row != known => return Ok(row),
                // The login survives a short store failure, so the wait continues too.
                Err(failure) if failure.kind != FailureKind::StoreUnavailable || Instant::now() >= deadline => {
                    return Err(failure);
                }
                _ => {}
            }
        }
        Ok(known)
    }

    /// Cancels a login, and returns its state. A login that had already ended keeps its state.
    pub async fn cancel(&self, login_id: &str, caller: &str) -> Result<LoginRow, Failure> {
        self.get(login_id, caller).await?;
        let cancelled = LoginProgress { status: LoginStatus::Cancelled, ..LoginProgress::default() };
        self.store.update_login(login_id, &cancelled).await?;
        self.get(login_id, caller).await
    }

    /// The PNG of an open login's code, for whoever knows its id.
    pub async fn qr_png(&self, login_id: &str) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.any_login(login_id).await?.and_then(|row| row.progress.qr_png))
    }

    async fn any_login(&self, login_id: &str) -> Result<Option<LoginRow>, Failure> {
        Ok(if is_id(login_id) { self.store.login(login_id).await? } else { None })
    }

    fn login_for(&self, url: &str) -> Result<(&Site, &Login), Failure> {
        let url = parse_url(url)?;
        let logins = || self.sites.iter().filter_map(|site| Some((site, site.login.as_ref()?)));
        let named = self.sites.for_host(host_of(&url)).and_then(|site| Some((site, site.login.as_ref()?)));
        let found =
            named.or_else(|| logins().find(|(site, login)| site.covers(host_of(&url)) || login.is_login_host(&url)));
        found.ok_or_else(|| {
            let known = logins().flat_map(|(site, _)| &site.domains).map(String::as_str).collect::<Vec<_>>().join(", ");
            let cause = format!("no QR login is known for {}, only for: {known}", host_of(&url));
            Failure::new(FailureKind::LoginInitFailed, cause)
                .noting("SITES_FILE can add one, and `hermes-crawler login --window URL` works for any site")
        })
    }
}
