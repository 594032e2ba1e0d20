//! The task that holds a login's page, and writes what it sees to the store.
//!
//! Callers never talk to it. They read and cancel the login's row, so it finishes whether or not anybody asks, and any
//! replica can answer for it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use chrono::Utc;
use hermes_fetch::browser::{Tab, TabOptions};
use hermes_store::{Lease, LoginProgress, LoginRow, LoginStatus};
use secrecy::ExposeSecret;
use tokio::time::{Instant, sleep, timeout};

use super::course::{Course, Sighting};
use super::finder::Finder;
use super::obstacles::Obstacles;
use super::place::{Place, Sight, page, place};
use crate::address::host_of;
use crate::crawler::Crawler;
use crate::failure::{Failure, Kind};
use crate::sessions::Scope;
use crate::sites::{Login, Site};

/// How long the browser and the login page may take to open.
const OPENING: Duration = Duration::from_secs(30);
/// The pauses between looks, while a caller waits for the first code and afterwards.
const EAGER: Duration = Duration::from_millis(300);
const CALM: Duration = Duration::from_millis(700);
/// A page that is busy or on its way elsewhere answers late or never.
const ONE_LOOK: Duration = Duration::from_secs(15);
const CHECK_FOR_CANCEL: Duration = Duration::from_millis(400);

pub(super) struct Watcher {
    pub crawler: Crawler,
    pub site: Site,
    pub login: Login,
    pub row: LoginRow,
}

impl Watcher {
    /// Runs until the login has ended. If this task dies, the lease lapses, and the store ends the login.
    pub async fn run(self, lease: Lease) {
        let (store, began) = (&self.crawler.store, Instant::now());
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
        let too_slow = || Failure::new(Kind::Timeout, format!("{} did not answer in time", host_of(&self.login.url)));
        let tab = timeout(OPENING, self.open()).await.map_err(|_| too_slow())??;
        let (mut course, mut finder) = (Course::new(), Finder::new(&self.site, &self.login.qr));
        let mut obstacles = Obstacles::new(&self.crawler, &self.site);
        let (began, mut published) = (Instant::now(), LoginProgress::default());
        loop {
            let nothing = Sighting { place: Place::Nowhere, url: None, code: None, challenged: false, cookies: 0 };
            let looking = self.look(&tab, &course, &mut finder, &mut obstacles);
            let sighting = timeout(ONE_LOOK, looking).await.unwrap_or(Ok(nothing))?;
            course.advance(sighting, began.elapsed(), self.time_left());
            match course.progress.status {
                LoginStatus::Success => return self.seal(&tab).await,
                status if !status.is_open() => {
                    self.publish_end(&course.progress).await;
                    return Ok(());
                }
                _ => {}
            }
            // While the store fails, each later look tries again.
            if published != course.progress && self.publish(&course.progress).await.is_ok() {
                published = course.progress.clone();
            }
            sleep(if published.status == LoginStatus::Starting { EAGER } else { CALM }).await;
        }
    }

    async fn open(&self) -> Result<Tab, Failure> {
        let options = TabOptions { stealth: true, load_images: true, long_lived: true, state: None };
        let tab = self.crawler.browsers.open(options).await.map_err(|error| {
            Failure::from(error)
                .noting("A login needs Chromium, Chrome or Edge: install one, or name it in BROWSER_PATH")
        })?;
        tab.go_to(&self.login.url).await.map_err(|error| match Failure::from(error) {
            failure if failure.kind == Kind::ClosedAddress => failure.noting("ALLOW_PRIVATE_NETWORKS can open it"),
            failure => failure,
        })?;
        // Other errors may be an interstitial that clears itself.
        if let Some(status @ (404 | 410)) = tab.status() {
            return Err(
                Failure::http_error(status).noting("If its login page has moved, SITES_FILE can mend the entry")
            );
        }
        Ok(tab)
    }

    async fn look(
        &self,
        tab: &Tab,
        course: &Course,
        finder: &mut Finder<'_>,
        obstacles: &mut Obstacles<'_>,
    ) -> Result<Sighting, Failure> {
        let (url, status) = (tab.url(), tab.status());
        let Login { scanned, expired, signed_in, .. } = &self.login;
        let (scanned, expired, signed_in) =
            tokio::try_join!(shows(tab, scanned), shows(tab, expired), shows(tab, signed_in))?;
        let mut sight = Sight { url: url.clone(), status, scanned, expired, signed_in, barred: false };
        let judge = |sight: &Sight| place(&self.site, &self.login, course.code_page.as_ref(), sight);

        // The costly questions are asked only where their answers matter.
        let (mut code, mut cookies, handed_out) = (None, 0, course.code_page.is_some());
        if !handed_out || judge(&sight) == Place::Waiting {
            code = finder.find(tab, handed_out).await?;
        } else if judge(&sight) == Place::SignedIn {
            sight.barred = obstacles.bar_the_way(tab).await?;
            cookies = self.digest(tab).await?;
        }
        let is_at_login = !handed_out || matches!(judge(&sight), Place::Waiting | Place::Scanned);
        let challenged = is_at_login && obstacles.include_a_challenge(tab).await?;
        // What was seen across a navigation belongs to neither page.
        if tab.url().as_ref().map(page) != url.as_ref().map(page) {
            (sight, code) = (Sight::default(), None);
        }
        Ok(Sighting { place: judge(&sight), url, code, challenged, cookies })
    }

    async fn digest(&self, tab: &Tab) -> Result<u64, Failure> {
        let mut digest = DefaultHasher::new();
        tab.url().as_ref().map(page).hash(&mut digest);
        for cookie in tab.cookies().await?.iter().filter(|cookie| self.site.covers(&cookie.domain)) {
            (&cookie.domain, &cookie.path, &cookie.name, cookie.value.expose_secret()).hash(&mut digest);
        }
        Ok(digest.finish())
    }

    async fn seal(&self, tab: &Tab) -> Result<(), Failure> {
        let scope = Scope::new(&self.site.domains);
        let state = scope.confine(tab.site_state(|_| true).await?);
        if state.cookies.is_empty() && state.local_storage.is_empty() {
            return Err(Failure::new(
                Kind::LoginInitFailed,
                "The site left its login page without signing anybody in.",
            ));
        }
        let session = self.crawler.new_session(&self.row.caller, &scope, &state).await?;
        // The user has done their part, so a store that fails is tried until the login's time is up.
        while self.crawler.store.complete_login(&self.row.login_id, &session).await.is_err() {
            sleep(CALM).await;
        }
        Ok(())
    }

    async fn publish(&self, progress: &LoginProgress) -> Result<bool, hermes_store::Error> {
        self.crawler.store.update_login(&self.row.login_id, progress).await
    }

    async fn publish_end(&self, progress: &LoginProgress) {
        while self.publish(progress).await.is_err() {
            sleep(CALM).await;
        }
    }

    /// Returns once the row says that the login has ended, as it does after a cancel on any replica.
    async fn ended_elsewhere(&self) {
        loop {
            sleep(CHECK_FOR_CANCEL).await;
            if let Ok(row) = self.crawler.store.login(&self.row.login_id).await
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
