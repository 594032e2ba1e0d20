//! Decides when a page has finished showing its content.
//!
//! An idle network is a poor signal: it never comes on a page that polls, and it comes too early on a page that waits
//! for a timer. So this watches the visible text, and waits longer for requests and timers the less finished the page
//! looks.

use std::collections::HashSet;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::isolated_world::{self, unless_gone};
use super::tab::POLL;
use super::tab::Tab;
use crate::error::Error;

const MAX_SCREENS: u32 = 10;

/// With this much visible text a page is worth reading as it is.
const FULL_TEXT: usize = 500;

/// A page with less text than this counts as blank.
const SOME_TEXT: usize = 40;

/// Digits that change more often than this, while the words stay, are a clock or a ticker.
const MAX_DIGIT_CHANGES: u32 = 2;

/// How a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settled {
    /// Nothing more seems to be coming.
    Finished,
    /// The page still says that it is loading, or its text is still growing, and we have stopped waiting.
    Unfinished,
}

/// What `probe.js` sees.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Probe {
    parsing: bool,
    /// The parser was stopped before the end of the document.
    truncated: bool,
    /// The length of the visible text outside menus, headers and footers.
    text: usize,
    words: u32,
    digits: u32,
    /// The container of the main content is empty.
    main_is_empty: bool,
    /// A spinner, a skeleton or the word "loading" is on display, or a refresh is due.
    loading: bool,
    scripted: bool,
    timers: bool,
    mislabelled: bool,
}

/// How long to wait for a page. The limits depend on how the page looks.
#[derive(Clone, Copy)]
struct WaitLimits {
    /// How long nothing must have happened.
    quiet: Duration,
    /// How long a request is waited for.
    requests: Duration,
    /// The longest timer that is waited for.
    timers: Duration,
    /// How long text that keeps changing is waited for.
    total: Duration,
}

impl Probe {
    fn is_full(&self) -> bool {
        self.text >= FULL_TEXT && !self.main_is_empty
    }

    fn wait_limits(&self, status: u16, stealth: bool) -> WaitLimits {
        let [quiet, requests, timers, total] = match self {
            // A script that blocks the parser hides the rest of the document.
            Self { parsing: true, .. } if self.is_full() => [10_000, 10_000, 0, 60_000],
            Self { parsing: true, .. } => [90_000, 90_000, 0, 90_000],
            Self { scripted: false, loading: false, .. } => [0, 4000, 0, 10_000],
            // The caller decides whether an error page is an interstitial that is worth waiting for.
            _ if status >= 400 => [if stealth { 2500 } else { 300 }, 2000, 1000, 5000],
            Self { loading: true, .. } if self.is_full() => [2000, 8000, 3000, 12_000],
            Self { loading: true, .. } => [10_000, 30_000, 5000, 40_000],
            // The stealth tier cannot see timers, so it requires a longer quiet period.
            _ if self.is_full() => [if stealth { 800 } else { 150 }, 4000, 2000, 10_000],
            _ if self.main_is_empty || self.text < SOME_TEXT => {
                [if stealth { 5000 } else { 2500 }, 30_000, 5000, 40_000]
            }
            _ => [if stealth { 2500 } else { 700 }, 10_000, 5000, 15_000],
        }
        .map(Duration::from_millis);
        WaitLimits { quiet, requests, timers, total }
    }
}

/// What has been seen of one document.
struct History {
    generation: u64,
    last: Probe,
    seen: HashSet<u32>,
    digit_changes: u32,
    /// When the document was parsed, or when it became full, whichever is later.
    began: Instant,
    /// When the text last changed, or we last scrolled.
    changed: Instant,
    grew: Instant,
    most_text: usize,
    timers_pending: Instant,
    screens_left: u32,
}

impl History {
    fn new(generation: u64) -> Self {
        let now = Instant::now();
        Self {
            generation,
            last: Probe::default(),
            seen: HashSet::new(),
            digit_changes: 0,
            began: now,
            changed: now,
            grew: now,
            most_text: 0,
            timers_pending: now,
            screens_left: MAX_SCREENS,
        }
    }

    fn record(&mut self, probe: Probe, limits: WaitLimits) {
        let now = Instant::now();
        let last = std::mem::replace(&mut self.last, probe);
        // Text that was seen before is a rotating carousel, not new content.
        if self.seen.insert(probe.words) {
            (self.changed, self.digit_changes) = (now, 0);
        } else if probe.words == last.words && probe.digits != last.digits && self.digit_changes < MAX_DIGIT_CHANGES {
            (self.changed, self.digit_changes) = (now, self.digit_changes + 1);
        }
        if probe.text > self.most_text + SOME_TEXT {
            (self.grew, self.most_text) = (now, probe.text);
        }
        if last.parsing && !probe.parsing || probe.is_full() && !last.is_full() {
            (self.began, self.changed) = (now, now);
        }
        // One timer sets the next on many pages, so they count only while the page is new.
        if probe.timers && now - self.began < limits.timers + POLL * 10 {
            self.timers_pending = now;
        }
    }

    fn verdict(&self, limits: WaitLimits, last_request: Option<Instant>, has_open_request: bool) -> Option<Settled> {
        let last_request = last_request.filter(|_| self.changed.elapsed() < limits.requests);
        let last_event = self.changed.max(self.timers_pending).max(last_request.unwrap_or(self.changed));
        let is_quiet = last_event.elapsed() >= limits.quiet.max(POLL / 2);
        let is_growing = !is_quiet && self.grew.elapsed() < Duration::from_secs(1);
        let Probe { parsing, truncated, loading, main_is_empty, text, .. } = self.last;
        let expects_content = loading || main_is_empty || text < SOME_TEXT;
        let looks_unfinished =
            parsing || truncated || loading && !self.last.is_full() || expects_content && has_open_request;
        (is_quiet || self.began.elapsed() >= limits.total).then_some(if looks_unfinished || is_growing {
            Settled::Unfinished
        } else {
            Settled::Finished
        })
    }
}

impl Tab {
    /// Waits until the content has stopped changing, following the page if it moves on. On the way it scrolls down
    /// up to ten screens, for content that loads when it is seen, and back up.
    pub async fn settle(&self) -> Result<Settled, Error> {
        self.unless_page_fails(async {
            let mut history = History::new(0);
            loop {
                self.wait_until(|state| state.navigation.pending.is_none()).await;
                if self.url().is_none() {
                    return Ok(Settled::Finished);
                }
                let began = Instant::now();
                if let Some(settled) = self.poll(&mut history).await? {
                    return Ok(settled);
                }
                // Leave a heavy page at least half of its thread's time.
                sleep(began.elapsed().clamp(POLL, POLL * 6)).await;
            }
        })
        .await
    }

    async fn poll(&self, history: &mut History) -> Result<Option<Settled>, Error> {
        let status = self.status().unwrap_or_default();
        let horizon = history.last.wait_limits(status, self.stealth).timers.max(Duration::from_secs(1));
        let probe = unless_gone(self.main.run::<Probe>(isolated_world::PROBE, json!(horizon.as_millis())).await)?;
        let Some(mut probe) = probe.filter(|_| self.is_same_document(history)) else { return Ok(None) };
        let has_file = self.monitor.state.borrow().navigation.file.is_some();
        if has_file && (probe.mislabelled || !probe.is_full()) {
            return Ok(Some(Settled::Finished));
        }
        if probe.mislabelled {
            return self.fetch_again_as_file().await.map(|()| Some(Settled::Finished));
        }

        probe.loading |= self
            .monitor
            .state
            .borrow()
            .navigation
            .current
            .as_ref()
            .is_some_and(|current| current.head.refreshes_soon());
        let limits = probe.wait_limits(status, self.stealth);
        history.record(probe, limits);
        let last_request = self.monitor.state.borrow().traffic.last_busy(limits.requests);
        let verdict = history.verdict(limits, last_request, self.monitor.state.borrow().traffic.is_open());

        // A page that shows a spinner far down may be waiting to be scrolled to.
        let is_stalled = probe.loading && history.changed.elapsed() > POLL * 6;
        // If nothing else is pending, scroll now, so that one quiet period covers both loading and scrolling.
        let is_idle = probe.is_full() && !probe.timers && last_request.is_none_or(|last| last.elapsed() > POLL / 5);
        let may_scroll = verdict.is_some() || !probe.parsing && (is_stalled || is_idle);
        if is_idle {
            self.lease.prepare_spare();
        }
        if probe.scripted && history.screens_left > 0 && may_scroll {
            let screens: u32 =
                unless_gone(self.main.run(isolated_world::SCROLL, json!(history.screens_left)).await)?.unwrap_or(0);
            if screens > 0 {
                history.screens_left = history.screens_left.saturating_sub(screens);
                history.changed = Instant::now();
                return Ok(None);
            }
        }
        if verdict.is_some() && history.screens_left < MAX_SCREENS {
            unless_gone(self.main.run::<u32>(isolated_world::SCROLL, json!(0)).await)?;
        }
        Ok(verdict.filter(|_| self.is_same_document(history)))
    }

    /// Whether the document is unchanged and no navigation is pending. A new document resets the history.
    fn is_same_document(&self, history: &mut History) -> bool {
        let navigation = &self.monitor.state.borrow().navigation;
        let is_same = navigation.generation == history.generation;
        if !is_same {
            *history = History::new(navigation.generation);
        }
        is_same && navigation.pending.is_none()
    }

    /// Downloads a file that was served as HTML. The browser rendered it and did not keep its bytes.
    async fn fetch_again_as_file(&self) -> Result<(), Error> {
        self.monitor.state.send_modify(|state| state.navigation.force_download = true);
        self.main.session.send("Page.reload", json!({}));
        self.wait_until(|state| state.navigation.file.is_some()).await;
        self.monitor.state.send_modify(|state| state.navigation.current = None);
        Ok(())
    }
}
