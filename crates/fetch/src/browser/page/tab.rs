//! One live page.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use url::Url;

use super::download::SizeLimits;
use super::isolated_world::{self, unless_gone};
use super::monitor::{Hop, Monitor, PageState};
use super::navigation::explain;
use super::readiness::POLL;
use super::shadow_roots::expose_closed_roots;
use super::site_state::{OriginStorage, SiteState, Stored};
use crate::browser::cdp::{CallError, Frame};
use crate::browser::context::Context;
use crate::browser::pool::Lease;
use crate::browser::process::Identity;
use crate::cookie::Cookie;
use crate::error::Error;

/// A browser that takes longer to make a blank page is considered unresponsive.
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);

/// What kind of page to open.
#[derive(Clone, Default)]
pub struct TabOptions {
    /// Behave like a person's browser in every way that a page can detect: load everything, and inject no script.
    pub stealth: bool,
    /// Load images and fonts, for a screenshot.
    pub load_images: bool,
    /// Start signed in.
    pub state: Option<SiteState>,
    /// For a login: the page takes none of the slots that crawls wait for.
    pub long_lived: bool,
    /// Keep the bodies of the page's data and script responses whose URL contains one of these.
    pub keep_responses: Vec<String>,
}

/// A page with cookies, storage and connections of its own. Dropping it frees them all.
pub struct Tab {
    pub(super) main: Frame,
    pub(super) monitor: Arc<Monitor>,
    pub(super) lease: Arc<Lease>,
    context: Context,
    identity: Identity,
    restored_storage: Vec<OriginStorage>,
}

impl Tab {
    pub(in crate::browser) async fn open(lease: Lease, options: &TabOptions) -> Result<Self, Error> {
        let lease = Arc::new(lease);
        let opened = timeout(OPEN_TIMEOUT, Self::prepare(Arc::clone(&lease), options)).await;
        let opened = opened.unwrap_or_else(|_| Err(Error::BrowserLost("the browser did not open a page".into())));
        if let Err(Error::BrowserLost(_)) = opened {
            lease.pool.retire(&lease.browser, "it did not open a page");
        }
        opened
    }

    async fn prepare(lease: Arc<Lease>, options: &TabOptions) -> Result<Self, Error> {
        let state = options.state.clone().unwrap_or_default();
        let identity = state.identity.unwrap_or_else(|| lease.browser.identity.clone());
        let limits =
            SizeLimits { text: lease.pool.config.max_html_bytes, binary: lease.pool.config.max_document_bytes };
        let (mut context, main) = lease.blank_page().await?;
        context.lease = Some(lease.clone());
        context.restore(&state.cookies, &state.local_storage).await?;

        let monitor = Arc::new(Monitor {
            state: watch::Sender::default(),
            main_frame: main.id.clone(),
            proxy: Arc::clone(&context.proxy),
            limits,
            load_everything: options.stealth || options.load_images,
            wait_for_images: options.load_images,
            user_agent: identity.as_override(),
            locale: identity.locale.clone(),
            keep_responses: options.keep_responses.clone(),
            stealth: options.stealth,
            is_visible: lease.browser.is_visible,
        });
        monitor.attach(&main.session);
        let tab = Self { main, monitor, lease, context, identity, restored_storage: state.local_storage };
        // Only one window has the focus, and many pages put off their work without it.
        tab.main.session.run("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await?;
        Ok(tab)
    }

    /// From now on every top-level request but the first waits until its [`Hop`] is allowed.
    pub fn review_hops(&self) -> mpsc::Receiver<Hop> {
        let (reviewer, hops) = mpsc::channel(16);
        self.monitor.state.send_modify(|state| state.reviewer = Some(reviewer));
        hops
    }

    /// Goes to `url`, and returns as soon as a response that is not a redirect has begun.
    pub async fn go_to(&self, url: &Url) -> Result<(), Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Navigated {
            error_text: Option<String>,
        }

        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::Protocol(format!("the browser opens only http and https, not {}", url.scheme())));
        }
        self.monitor.state.send_modify(|state| {
            state.navigation.answered = false;
            state.navigation.failure = None;
        });
        let navigate = async {
            let navigated = unless_gone(self.main.session.call("Page.navigate", json!({ "url": url })).await)?;
            let Navigated { error_text } = navigated.ok_or_else(|| explain("ERR_INVALID_URL", url))?;
            let Some(code) = error_text else { return Ok(()) };
            // The events that say more, such as the guard's reason, may come after this answer.
            self.wait_until(|state| state.navigation.pending.is_none()).await;
            Err(explain(code.trim_start_matches("net::"), url))
        };
        self.unless_page_fails(async {
            tokio::select! {
                biased;
                () = self.wait_until(|state| state.navigation.answered) => Ok(()),
                ended = navigate => ended,
            }
        })
        .await
    }

    /// The loopback port of the proxy that carries all of this page's traffic.
    pub fn proxy_port(&self) -> u16 {
        self.context.proxy.port
    }

    /// The status of the current document, or of the response that is about to be.
    pub fn status(&self) -> Option<u16> {
        let state = self.monitor.state.borrow();
        let coming = state.navigation.pending.as_ref().and_then(|pending| pending.head.as_ref());
        let file = state.navigation.file.as_ref().and_then(|file| Some(&file.as_ref().ok()?.0));
        coming.or(file).or(state.navigation.current.as_ref().map(|current| &current.head)).map(|head| head.status)
    }

    /// The URL of the current document. None before the first one, and while that is not a web page.
    pub fn url(&self) -> Option<Url> {
        self.monitor.state.borrow().navigation.current.as_ref().map(|current| current.head.url.clone())
    }

    /// Waits until `selector` matches in the page, its shadow roots or its same-origin frames. A file has no
    /// elements to wait for, so the answer for one is false.
    pub async fn wait_for(&self, selector: &str) -> Result<bool, Error> {
        self.unless_page_fails(async {
            for round in (0u64..).take_while(|_| !self.shows_only_a_file()) {
                if round % 10 == 1 {
                    expose_closed_roots(&self.main).await?;
                }
                if unless_gone(self.main.run(isolated_world::MATCHES, json!(selector)).await)? == Some(true) {
                    return Ok(true);
                }
                sleep(POLL).await;
            }
            Ok(false)
        })
        .await
    }

    /// Freezes the page permanently, so that a snapshot need not wait for a navigation or a script that never ends.
    pub fn stop(&self) {
        self.main.session.send("Page.stopLoading", json!({}));
        self.main.session.send("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
        self.main.session.send("Runtime.terminateExecution", json!({}));
        self.monitor.state.send_modify(|state| state.navigation.pending = None);
    }

    /// The cookies of every site, sorted by domain, path and name. This is cheap enough to poll.
    pub async fn cookies(&self) -> Result<Vec<Cookie>, Error> {
        self.context.cookies().await
    }

    /// The current state of the hosts that `covers` accepts. It includes the local storage of the origins that the
    /// main frame has visited, and of those that the tab was opened with.
    pub async fn site_state(&self, covers: impl Fn(&str) -> bool) -> Result<SiteState, Error> {
        let mut cookies = self.cookies().await?;
        cookies.retain(|cookie| covers(&cookie.domain));

        let hops = self.monitor.state.borrow().navigation.hops.clone();
        let covered = hops.iter().filter(|url| url.host_str().is_some_and(&covers));
        let visited: BTreeSet<_> = covered.map(|url| url.origin().ascii_serialization()).collect();

        let mut local_storage = self.restored_storage.clone();
        for origin in visited {
            let mut stored = None;
            if self.url().is_some_and(|url| url.origin().ascii_serialization() == origin) {
                let read =
                    async { Ok(unless_gone(self.main.run::<Stored>(isolated_world::STORAGE, json!([])).await)?) };
                // A page that has failed or was closed still has its storage.
                stored = self.unless_page_fails(read).await.ok().flatten().filter(|stored| stored.origin == origin);
            }
            if stored.is_none() {
                stored = self.context.local_storage(&origin).await?;
            }
            if let Some(Stored { items, .. }) = stored {
                local_storage.retain(|storage| storage.origin != origin);
                let items = items.into_iter().map(|(key, value)| (key, value.into())).collect();
                local_storage.push(OriginStorage { origin, items });
            }
        }
        local_storage.retain(|storage| !storage.items.is_empty());
        local_storage.sort_by(|a, b| a.origin.cmp(&b.origin));
        Ok(SiteState { cookies, local_storage, identity: Some(self.identity.clone()) })
    }

    fn shows_only_a_file(&self) -> bool {
        let navigation = &self.monitor.state.borrow().navigation;
        navigation.file.is_some() && navigation.current.is_none() && navigation.pending.is_none()
    }

    pub(super) async fn wait_until(&self, condition: impl FnMut(&PageState) -> bool) {
        // The sender is ours, so the wait cannot fail.
        let _ = self.monitor.state.subscribe().wait_for(condition).await;
    }

    /// Runs `work`, but returns early if the page fails or crashes, because the browser would then never answer.
    pub(super) async fn unless_page_fails<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let failure = || {
            let state = self.monitor.state.borrow();
            let crash = || self.lease.browser.explain_crash();
            state.crashed.then(crash).or_else(|| state.navigation.failure.clone())
        };
        let failed = async {
            loop {
                self.wait_until(|state| state.crashed || state.navigation.failure.is_some()).await;
                if let Some(error) = failure() {
                    return error;
                }
            }
        };
        tokio::select! {
            biased;
            error = failed => Err(error),
            () = self.main.session.closed().cancelled() => Err(CallError::Closed.into()),
            done = work => failure().map_or(done, Err),
        }
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.lease.prepare_spare();
        self.main.session.forget();
        self.monitor.state.send_modify(|state| state.remote_frames.drain(..).for_each(|frame| frame.session.forget()));
    }
}
