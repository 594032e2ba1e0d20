//! Decides whether a page has finished showing its content. Nothing here does I/O.
//!
//! An idle network is a poor signal: it never comes on a page that polls, and it comes too early on a page that waits
//! for a timer. So a page is ready at once only if it has text and nothing at all is pending. Otherwise its visible
//! text must stop changing, and requests and timers are waited for longer the less finished the page looks.

use std::collections::HashSet;
use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;

use super::traffic::Traffic;

/// How often a page is probed.
pub(super) const POLL: Duration = Duration::from_millis(50);

/// With this much visible text a page is worth reading as it is.
pub(super) const FULL_TEXT: usize = 500;

/// A page with less text than this counts as blank.
pub(super) const SOME_TEXT: usize = 40;

/// Digits that change more often than this, while the words stay, are a clock or a ticker.
const MAX_DIGIT_CHANGES: u32 = 2;

/// Input can take a detour through the browser process, as `history.back()` does, during which nothing seems pending.
const INPUT_DELAY: Duration = Duration::from_millis(100);

/// How a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settled {
    /// Nothing more seems to be coming.
    Finished,
    /// The page still says that it is loading, or its text is still growing, but the wait has reached its limit.
    Unfinished,
}

/// What `probe.js` reports.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Probe {
    pub parsing: bool,
    /// The parser was stopped before the end of the document.
    truncated: bool,
    /// The length of the visible text outside menus, headers and footers.
    pub text: usize,
    /// Hashes of the visible text, without and with only its digits.
    words: u32,
    digits: u32,
    /// The container of the main content is empty.
    main_is_empty: bool,
    /// A spinner, a skeleton or the word "loading" is visible, or a refresh is due.
    pub loading: bool,
    pub scripted: bool,
    pub frames: bool,
    /// A timer is about to fire.
    pub timers: bool,
    /// The page has set timers, and this tier cannot see whether any is pending.
    hidden_timers: bool,
    /// An interval, an animation or another callback may run at any time.
    callbacks: bool,
    /// The page has tasks queued, or has not fired `load`.
    busy: bool,
    pub watches_scrolling: bool,
    /// The document is a file that was served as HTML.
    pub mislabelled: bool,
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
    pub fn is_full(&self) -> bool {
        self.text >= FULL_TEXT && !self.main_is_empty
    }

    pub fn has_grown_since(&self, earlier_text: usize) -> bool {
        self.text > earlier_text + SOME_TEXT
    }

    fn expects_content(&self) -> bool {
        self.loading || self.main_is_empty || self.text < SOME_TEXT
    }

    fn wait_limits(&self, status: u16) -> WaitLimits {
        let [quiet, requests, timers, total] = match self {
            // A script that blocks the parser hides the rest of the document.
            Self { parsing: true, .. } if self.is_full() => [10_000, 10_000, 0, 60_000],
            Self { parsing: true, .. } => [90_000, 90_000, 0, 90_000],
            Self { scripted: false, loading: false, .. } => [0, 4000, 0, 10_000],
            // The caller decides whether an error page is an interstitial that is worth waiting for.
            _ if status >= 400 => [if self.hidden_timers { 2500 } else { 300 }, 2000, 1000, 5000],
            Self { loading: true, .. } if self.is_full() => [2000, 8000, 5000, 12_000],
            Self { loading: true, .. } => [10_000, 30_000, 5000, 40_000],
            _ if self.is_full() => [if self.hidden_timers { 800 } else { 150 }, 4000, 2000, 10_000],
            _ if self.expects_content() => [2500, 30_000, 5000, 40_000],
            _ => [700, 10_000, 5000, 15_000],
        }
        .map(Duration::from_millis);
        WaitLimits { quiet, requests, timers, total }
    }
}

/// What has been seen of one document during one wait.
pub(super) struct History {
    pub last: Probe,
    follows_input: bool,
    seen: HashSet<u32>,
    digit_changes: u32,
    /// When the document was parsed, or when it became full, whichever is later.
    began: Instant,
    /// When the text last changed, or the page was last scrolled.
    changed: Instant,
    grew: Instant,
    most_text: usize,
    timers_pending: Instant,
}

impl History {
    pub fn new(follows_input: bool) -> Self {
        let now = Instant::now();
        Self {
            last: Probe::default(),
            follows_input,
            seen: HashSet::new(),
            digit_changes: 0,
            began: now,
            changed: now,
            grew: now,
            most_text: 0,
            timers_pending: now,
        }
    }

    /// The longest timer that the next probe should report. Until the page has been seen, every timer counts.
    pub fn longest_timer(&self, status: u16) -> Duration {
        if self.seen.is_empty() { Duration::from_secs(5) } else { self.last.wait_limits(status).timers }
            .max(Duration::from_secs(1))
    }

    pub fn restart_quiet_period(&mut self) {
        self.changed = Instant::now();
    }

    /// Whether the page shows a spinner and is not changing. It may be waiting to be scrolled to.
    pub fn is_stalled(&self) -> bool {
        self.last.loading && self.changed.elapsed() > POLL * 6
    }

    /// Records a probe that was started at `probed`. Returns the result if the wait is over.
    pub fn update(&mut self, probe: Probe, status: u16, traffic: &Traffic, probed: Instant) -> Option<Settled> {
        let limits = probe.wait_limits(status);
        let saw_every_timer = self.longest_timer(status) >= limits.timers;
        self.record(probe, limits);
        let last_request = traffic.last_busy(limits.requests);
        let is_network_idle =
            !traffic.is_open() && !traffic.has_background_work && last_request.is_none_or(|last| last < probed);
        let is_script_idle = saw_every_timer && !(probe.busy || probe.timers || probe.callbacks || probe.frames);
        let is_input_handled = !self.follows_input || self.began.elapsed() >= INPUT_DELAY;
        if is_network_idle && is_script_idle && is_input_handled && !probe.expects_content() && !probe.truncated {
            return Some(Settled::Finished);
        }

        let last_request = last_request.filter(|_| self.changed.elapsed() < limits.requests);
        let last_event = self.changed.max(self.timers_pending).max(last_request.unwrap_or(self.changed));
        // A tier that cannot see timers waits as long as one that sees a timer pending all the time.
        let awaits_timers = probe.hidden_timers && self.began.elapsed() < limits.timers + POLL * 13;
        let is_quiet = last_event.elapsed() >= limits.quiet.max(POLL / 2) && !awaits_timers && is_input_handled;
        let is_growing = !is_quiet && self.grew.elapsed() < Duration::from_secs(1);
        let looks_unfinished = probe.parsing
            || probe.truncated
            || probe.loading && !probe.is_full()
            || probe.expects_content() && traffic.is_open();
        let settled = if looks_unfinished || is_growing { Settled::Unfinished } else { Settled::Finished };
        (is_quiet || self.began.elapsed() >= limits.total).then_some(settled)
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
        if probe.has_grown_since(self.most_text) {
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
}
