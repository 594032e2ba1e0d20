//! Starts a browser when the first page is needed, and replaces it when it is due for recycling, idle or dead.
//!
//! Every page holds a reference to its browser, and a browser closes when the last reference is dropped. So recycling
//! only forgets the current browser, and never closes a page that a call is using.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{AbortHandle, JoinHandle};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::cdp::Frame;
use super::config::BrowserConfig;
use super::context::Context;
use super::process::Chromium;
use crate::{error::Error, guard::Guard, sync::locked};

/// The pool's counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Pages that are open, or not yet fully closed.
    pub open_pages: usize,
    /// Browsers that were replaced because they were due for recycling, unresponsive or dead.
    pub restarts: u64,
}

pub(super) struct Pool {
    pub config: BrowserConfig,
    is_visible: bool,
    guard: Guard,
    tasks: TaskTracker,
    slots: Arc<Semaphore>,
    starting: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    stop: CancellationToken,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Chromium>>,
    tasks_of_current: usize,
    /// A blank page of the current browser, which is ready or being created.
    spare: Option<JoinHandle<Result<(Context, Frame), Error>>>,
    idle_timer: Option<AbortHandle>,
    stats: Stats,
}

fn shutting_down() -> Error {
    Error::BrowserUnavailable("the server is shutting down".into())
}

impl Pool {
    pub fn new(config: BrowserConfig, guard: Guard) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(config.max_pages.clamp(1, Semaphore::MAX_PERMITS))),
            config,
            is_visible: false,
            guard,
            tasks: TaskTracker::new(),
            starting: tokio::sync::Mutex::default(),
            state: Mutex::default(),
            stop: CancellationToken::new(),
        }
    }

    pub fn with_windows(&self) -> Self {
        let pool = Self::new(self.config.clone(), self.guard.clone());
        Self { is_visible: true, tasks: self.tasks.clone(), stop: self.stop.child_token(), ..pool }
    }

    pub fn stats(&self) -> Stats {
        locked(&self.state).stats
    }

    pub async fn shut_down(&self) {
        self.slots.close();
        self.stop.cancel();
        let _no_start_in_progress = self.starting.lock().await;
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Waits until fewer than `max_pages` pages are open.
    pub async fn slot(&self) -> Result<Arc<OwnedSemaphorePermit>, Error> {
        Arc::clone(&self.slots).acquire_owned().await.map(Arc::new).map_err(|_| shutting_down())
    }

    /// Reserves one page in the current browser, and starts a browser if none is usable.
    pub async fn lease(self: &Arc<Self>, slot: Option<Arc<OwnedSemaphorePermit>>) -> Result<Lease, Error> {
        let _one_at_a_time = self.starting.lock().await;
        if self.stop.is_cancelled() {
            return Err(shutting_down());
        }
        let current = locked(&self.state).current.clone();
        let browser = match current {
            Some(browser) if browser.is_usable() => browser,
            dead => {
                if let Some(dead) = dead {
                    self.retire(&dead, "it had exited or stopped responding");
                }
                let start = Chromium::start(&self.config, self.is_visible, self.stop.child_token(), &self.tasks);
                let browser = self.stop.run_until_cancelled(start).await.ok_or_else(shutting_down)??;
                tracing::debug!(path = %browser.path.display(), version = browser.identity.version, "browser started");
                locked(&self.state).tasks_of_current = 0;
                Arc::new(browser)
            }
        };

        let mut state = locked(&self.state);
        state.current = Some(Arc::clone(&browser));
        state.stats.open_pages += 1;
        browser.memory.page_opened();
        state.tasks_of_current += 1;
        if let Some(timer) = state.idle_timer.take() {
            timer.abort();
        }
        let is_due_for_recycling = state.tasks_of_current >= self.config.max_tasks;
        drop(state);
        if is_due_for_recycling {
            self.retire(&browser, "it reached BROWSER_MAX_TASKS");
        }
        Ok(Lease { pool: Arc::clone(self), browser, _slot: slot })
    }

    async fn new_page(self: Arc<Self>, browser: Arc<Chromium>) -> Result<(Context, Frame), Error> {
        Context::with_page(browser, &self.guard, &self.config).await
    }

    /// Stops opening pages in `browser`.
    pub fn retire(&self, browser: &Arc<Chromium>, reason: &str) {
        let mut state = locked(&self.state);
        if state.current.take_if(|current| Arc::ptr_eq(current, browser)).is_some() {
            state.spare = None;
            state.stats.restarts += 1;
            tracing::info!(reason, "browser retired");
        }
    }
}

/// A reservation of one page in one browser.
pub(super) struct Lease {
    pub pool: Arc<Pool>,
    pub browser: Arc<Chromium>,
    _slot: Option<Arc<OwnedSemaphorePermit>>,
}

impl Lease {
    /// The spare page if there is one, else a new one.
    pub async fn blank_page(&self) -> Result<(Context, Frame), Error> {
        let spare = {
            let mut state = locked(&self.pool.state);
            let is_ours = state.current.as_ref().is_some_and(|current| Arc::ptr_eq(current, &self.browser));
            state.spare.take_if(|_| is_ours)
        };
        if let Some(spare) = spare
            && let Ok(Ok(page)) = spare.await
        {
            return Ok(page);
        }
        Arc::clone(&self.pool).new_page(Arc::clone(&self.browser)).await
    }

    /// Creates the next call's page ahead of time, because starting its process takes a third of a quick crawl.
    pub fn prepare_spare(&self) {
        let mut state = locked(&self.pool.state);
        if let (Some(current), None) = (&state.current, &state.spare)
            && !current.is_visible
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let making = Arc::clone(&self.pool).new_page(Arc::clone(current));
            state.spare = Some(runtime.spawn(making));
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = locked(&self.pool.state);
        state.stats.open_pages -= 1;
        self.browser.memory.page_closed();
        if state.stats.open_pages == 0
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let timer = runtime.spawn(close_when_idle(Arc::downgrade(&self.pool), self.pool.config.idle));
            state.idle_timer = Some(timer.abort_handle());
        }
    }
}

async fn close_when_idle(pool: Weak<Pool>, idle: Duration) {
    tokio::time::sleep(idle).await;
    if let Some(pool) = pool.upgrade() {
        let mut state = locked(&pool.state);
        if state.stats.open_pages == 0 {
            (state.current, state.spare) = (None, None);
        }
    }
}
