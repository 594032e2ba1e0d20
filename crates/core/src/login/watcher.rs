//! The task that holds a login's page, and writes what it sees to the store.
//!
//! Callers only read and update the login's row. So a login finishes even if nobody polls it, and any replica can report
//! its state.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use hermes_fetch::browser::{Browsers, SiteState, Tab, TabOptions};
use hermes_store::{Lease, LoginProgress, LoginRow, LoginStatus, Store};
use secrecy::ExposeSecret;
use tokio::time::{Instant, sleep, timeout};

use super::blockers::Blockers;
use super::finder::Finder;
use super::proof::{LoginPageState, visitor_state};
use super::stage::{PageSignals, Stage, page, stage};
use super::state::{LoginSample, LoginState, NOT_SIGNED_IN};
use crate::sessions::{Scope, Sessions};
use crate::sites::{Login, Site, Sites};
use crate::types::host_of;
use crate::types::{Failure, FailureKind};

/// How long the browser and the login page may take to open.
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
/// The time between samples, while a caller waits for the first code and afterwards.
const STARTING_INTERVAL: Duration = Duration::from_millis(300);
const INTERVAL: Duration = Duration::from_millis(700);
/// A page that is busy or navigating may answer late or never.
const SAMPLE_TIMEOUT: Duration = Duration::from_secs(15);
const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(400);

pub(super) struct Watcher {
    pub store: Store,
    pub browsers: Browsers,
    pub sessions: Arc<Sessions>,
    pub sites: Arc<Sites>,
    pub site: Site,
    pub login: Login,
    pub row: LoginRow,
}

impl Watcher {
    /// Runs until the login has ended. If this task dies, the lease expires, and the store ends the login.
    pub async fn run(self, lease: Lease) {
        let (store, began) = (&self.store, Instant::now());
        let failed = |failure: Failure| LoginProgress {
            status: LoginStatus::Failed,
            message: Some(failure.cause),
            ..LoginProgress::default()
        };
        let watching = async {
            if let Err(failure) = self.watch().await {
                self.publish_end(&failed(failure)).await;
            }
        };
        tokio::select! {
            () = watching => {}
            () = self.ended_elsewhere() => {}
            () = sleep(self.time_left()) => {}
        }
        lease.release().await;
        if let Ok(Some(row)) = store.login(&self.row.login_id).await {
            let (site, status) = (&self.site.name, row.progress.status.as_str());
            tracing::info!(site, status, seconds = began.elapsed().as_secs(), "login ended");
        }
    }

    async fn watch(&self) -> Result<(), Failure> {
        let tab =
            timeout(OPEN_TIMEOUT, self.open()).await.map_err(|_| Failure::no_response(host_of(&self.login.url)))??;
        let (mut state, mut finder) = (LoginState::new(), Finder::new(&self.site, &self.login.qr));
        let mut blockers = Blockers::new(&self.sites, &self.site);
        let (began, mut published) = (Instant::now(), LoginProgress::default());
        let mut login_page = LoginPageState::default();
        loop {
            let nothing =
                LoginSample { stage: Stage::Navigating, url: None, code: None, challenged: false, cookies: 0 };
            let sampling = self.sample(&tab, &state, &mut finder, &mut blockers);
            let sample = timeout(SAMPLE_TIMEOUT, sampling).await.unwrap_or(Ok(nothing))?;
            let is_on_login_page = matches!(sample.stage, Stage::Waiting | Stage::Scanned);
            state.advance(sample, began.elapsed(), self.time_left());
            if is_on_login_page && state.code_page.is_some() && !self.login.names_proof() {
                self.record_login_page(&tab, &mut login_page).await;
            }
            match state.progress.status {
                LoginStatus::Success => return self.save_session(&tab, &login_page).await,
                status if !status.is_open() => {
                    self.publish_end(&state.progress).await;
                    return Ok(());
                }
                _ => {}
            }
            // While the store is failing, this is retried after each sample.
            if published != state.progress && self.publish(&state.progress).await.is_ok() {
                published = state.progress.clone();
            }
            sleep(if published.status == LoginStatus::Starting { STARTING_INTERVAL } else { INTERVAL }).await;
        }
    }

    async fn open(&self) -> Result<Tab, Failure> {
        let options = TabOptions { stealth: true, load_images: true, long_lived: true, ..TabOptions::default() };
        let tab = self.browsers.open(options).await.map_err(|error| {
            Failure::from(error)
                .noting("A login needs Chromium, Chrome or Edge: install one, or name it in BROWSER_PATH")
        })?;
        tab.go_to(&self.login.url).await.map_err(|error| match Failure::from(error) {
            failure if failure.kind == FailureKind::BlockedAddress => {
                failure.noting("ALLOW_PRIVATE_NETWORKS can allow it")
            }
            failure => failure,
        })?;
        // Other errors may be an interstitial that clears itself.
        if let Some(status @ (404 | 410)) = tab.status() {
            return Err(
                Failure::http_error(status).noting("If its login page has moved, SITES_FILE can correct the entry")
            );
        }
        Ok(tab)
    }

    async fn sample(
        &self,
        tab: &Tab,
        state: &LoginState,
        finder: &mut Finder<'_>,
        blockers: &mut Blockers<'_>,
    ) -> Result<LoginSample, Failure> {
        let (url, status) = (tab.url(), tab.status());
        let Login { scanned, expired, signed_in, .. } = &self.login;
        let (scanned, expired, signed_in) =
            tokio::try_join!(shows(tab, scanned), shows(tab, expired), shows(tab, signed_in))?;
        let mut signals = PageSignals {
            url: url.clone(),
            status,
            scanned,
            expired,
            signed_in,
            has_signed_in_cookie: false,
            blocked: false,
        };
        if state.code_page.is_some() && !self.login.signed_in_cookies.is_empty() {
            signals.has_signed_in_cookie = self.has_signed_in_cookie(tab).await?;
        }
        let stage_of = |signals: &PageSignals| stage(&self.site, &self.login, state.code_page.as_ref(), signals);

        // The costly checks run only at the stages where their results matter.
        let (mut code, mut cookies, published) = (None, 0, state.code_page.is_some());
        if !published || stage_of(&signals) == Stage::Waiting {
            code = finder.find(tab, published).await?;
        } else if matches!(stage_of(&signals), Stage::SignedIn | Stage::Unproven) {
            signals.blocked = blockers.block_landing_page(tab).await?;
            cookies = self.digest(tab).await?;
        }
        let is_at_login = !published || matches!(stage_of(&signals), Stage::Waiting | Stage::Scanned);
        let challenged = is_at_login && blockers.login_page_has_challenge(tab).await?;
        // A sample that spans a navigation describes neither page.
        if tab.url().as_ref().map(page) != url.as_ref().map(page) {
            (signals, code) = (PageSignals::default(), None);
        }
        Ok(LoginSample { stage: stage_of(&signals), url, code, challenged, cookies })
    }

    async fn digest(&self, tab: &Tab) -> Result<u64, Failure> {
        let mut digest = DefaultHasher::new();
        tab.url().as_ref().map(page).hash(&mut digest);
        for cookie in tab.cookies().await?.iter().filter(|cookie| self.site.covers(&cookie.domain)) {
            (&cookie.domain, &cookie.path, &cookie.name, cookie.value.expose_secret()).hash(&mut digest);
        }
        Ok(digest.finish())
    }

    async fn has_signed_in_cookie(&self, tab: &Tab) -> Result<bool, Failure> {
        Ok(tab.cookies().await?.iter().any(|cookie| {
            self.login.signed_in_cookies.contains(&cookie.name)
                && self.site.covers(&cookie.domain)
                && !cookie.value.expose_secret().is_empty()
        }))
    }

    /// Storage is costly to read, so after the first time only the cookies are recorded.
    async fn record_login_page(&self, tab: &Tab, login_page: &mut LoginPageState) {
        let reading = async {
            if login_page.is_empty() {
                return tab.site_state(|_| true).await;
            }
            Ok(SiteState { cookies: tab.cookies().await?, local_storage: Vec::new(), identity: None })
        };
        if let Ok(Ok(state)) = timeout(SAMPLE_TIMEOUT, reading).await {
            login_page.record(&state);
        }
    }

    /// Compares the browser's state with a fresh visitor's. What only the login host holds signs nobody in to the site.
    async fn differs_from_visitor(
        &self,
        tab: &Tab,
        state: &SiteState,
        login_page: &LoginPageState,
    ) -> Result<bool, Failure> {
        let Some(landing) = tab.url() else { return Ok(false) };
        let visitor = timeout(OPEN_TIMEOUT, visitor_state(&self.browsers, &landing)).await;
        let visitor = visitor.map_err(|_| Failure::no_response(host_of(&landing)))??;
        let mut state = state.clone();
        state.cookies.retain(|cookie| !self.login.hosts.contains(&cookie.domain));
        state.local_storage.retain(|kept| !kept.origin.parse().is_ok_and(|origin| self.login.is_login_host(&origin)));
        Ok(login_page.proves_sign_in(&state, &visitor))
    }

    async fn save_session(&self, tab: &Tab, login_page: &LoginPageState) -> Result<(), Failure> {
        let scope = Scope::new(&self.site.domains);
        let state = scope.confine(tab.site_state(|_| true).await?);
        let is_empty = state.cookies.is_empty() && state.local_storage.is_empty();
        if is_empty || !self.login.names_proof() && !self.differs_from_visitor(tab, &state, login_page).await? {
            return Err(Failure::new(FailureKind::LoginInitFailed, NOT_SIGNED_IN));
        }
        let session = self.sessions.create(&self.row.caller, &scope, &state).await?;
        // The user has already signed in, so a failing store is retried until the login expires.
        while self.store.complete_login(&self.row.login_id, &session).await.is_err() {
            sleep(INTERVAL).await;
        }
        Ok(())
    }

    async fn publish(&self, progress: &LoginProgress) -> Result<bool, hermes_store::Error> {
        self.store.update_login(&self.row.login_id, progress).await
    }

    async fn publish_end(&self, progress: &LoginProgress) {
        while self.publish(progress).await.is_err() {
            sleep(INTERVAL).await;
        }
    }

    /// Returns once the row says that the login has ended, as it does after a cancel on any replica.
    async fn ended_elsewhere(&self) {
        loop {
            sleep(CANCEL_CHECK_INTERVAL).await;
            if let Ok(row) = self.store.login(&self.row.login_id).await
                && row.is_none_or(|row| !row.progress.status.is_open())
            {
                return;
            }
        }
    }

    fn time_left(&self) -> Duration {
        (self.row.expires_at - Utc::now()).to_std().unwrap_or_default()
    }
}

async fn shows(tab: &Tab, selector: &Option<String>) -> Result<bool, hermes_fetch::Error> {
    match selector {
        Some(selector) => tab.is_visible(selector).await,
        None => Ok(false),
    }
}
