//! Waits until a page has finished showing its content. `readiness` holds the rule, and this gathers its inputs.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::isolated_world::{self, unless_gone};
use super::monitor::PageState;
use super::readiness::{History, POLL, Probe, Settled};
use super::shadow_roots::expose_closed_roots;
use super::tab::Tab;
use crate::browser::cdp::Frame;
use crate::error::Error;

const MAX_SCREENS: u32 = 10;

/// How often a page is probed while it is being parsed or has requests open.
const BUSY_POLL: Duration = Duration::from_millis(250);

/// A shorter pause between two requests is only the page handling the first response.
const REQUEST_GAP: Duration = Duration::from_millis(8);

/// How long the frames of other origins get, once the page around them has settled.
const FRAME_TIMEOUT: Duration = Duration::from_secs(10);

/// What a wait follows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum After {
    /// The page is new, so it is also scrolled.
    Load,
    /// A click, a key press or a step of an expansion.
    Input,
}

/// One wait for one frame.
struct Wait<'a> {
    tab: &'a Tab,
    frame: &'a Frame,
    after: After,
    generation: u64,
    history: History,
    screens_left: u32,
    /// The amount of text when scrolling began.
    text_before_scrolling: usize,
    searched_for_shadow_roots: Option<Instant>,
}

impl Tab {
    /// Waits until the content has stopped changing, following the page if it navigates. It also scrolls down up to
    /// ten screens and back, for content that loads when it comes into view.
    pub async fn settle(&self) -> Result<Settled, Error> {
        self.unless_page_fails(self.settle_page(After::Load)).await
    }

    /// Settles the main frame, and then the frames of other origins that hold content.
    pub(super) async fn settle_page(&self, after: After) -> Result<Settled, Error> {
        loop {
            let (mut settled, probe) = self.settle_frame(&self.main, after).await?;
            let generation = self.monitor.state.borrow().navigation.generation;
            if probe.frames {
                let settle_frames = async {
                    let frames = self.monitor.content_frames(&self.main).await?;
                    let waits = join_all(frames.iter().map(|frame| self.settle_frame(frame, after))).await;
                    waits.into_iter().try_fold(true, |all, wait| Ok::<_, Error>(all && wait?.0 == Settled::Finished))
                };
                if !timeout(FRAME_TIMEOUT, settle_frames).await.unwrap_or(Ok(false))? {
                    settled = Settled::Unfinished;
                }
            }
            if self.monitor.state.borrow().navigation.generation == generation {
                return Ok(settled);
            }
        }
    }

    pub(super) async fn settle_frame(&self, frame: &Frame, after: After) -> Result<(Settled, Probe), Error> {
        let generation = self.monitor.state.borrow().navigation.generation;
        let mut wait = Wait::new(self, frame, after, generation);
        loop {
            self.wait_until(|state| state.navigation.pending.is_none()).await;
            if self.url().is_none() {
                return Ok((Settled::Finished, Probe::default()));
            }
            let _ = timeout(BUSY_POLL, self.network_idle(frame)).await;
            let began = Instant::now();
            if let Some(settled) = wait.poll().await? {
                return Ok((settled, wait.history.last));
            }
            // Leave a heavy page at least half of its thread's time.
            let is_busy = self.monitor.state.borrow().traffic(&frame.session).is_open();
            if !is_busy || began.elapsed() > POLL {
                sleep(began.elapsed().clamp(POLL, POLL * 6)).await;
            }
        }
    }

    /// Waits until the document is parsed and no request that may bring content is open.
    pub(super) async fn network_idle(&self, frame: &Frame) {
        let is_idle = |state: &PageState| state.navigation.is_parsed && !state.traffic(&frame.session).is_open();
        loop {
            self.wait_until(is_idle).await;
            if timeout(REQUEST_GAP, self.wait_until(|state| !is_idle(state))).await.is_err() {
                return;
            }
        }
    }

    /// Downloads a file that was served as HTML. The browser rendered it and did not keep its bytes.
    async fn fetch_again_as_file(&self) {
        self.monitor.state.send_modify(|state| state.navigation.force_download = true);
        self.main.session.send("Page.reload", json!({}));
        self.wait_until(|state| state.navigation.file.is_some()).await;
        self.monitor.state.send_modify(|state| state.navigation.current = None);
    }
}

impl<'a> Wait<'a> {
    fn new(tab: &'a Tab, frame: &'a Frame, after: After, generation: u64) -> Self {
        Self {
            tab,
            frame,
            after,
            generation,
            history: History::new(after == After::Input),
            screens_left: if after == After::Load { MAX_SCREENS } else { 0 },
            text_before_scrolling: 0,
            searched_for_shadow_roots: None,
        }
    }

    async fn poll(&mut self) -> Result<Option<Settled>, Error> {
        let Self { tab, frame, .. } = *self;
        let is_main = frame.id == tab.main.id;
        // The wait usually begins before its document is committed. The first probe of that document counts too.
        if is_main {
            self.restart_if_replaced();
        }
        let status = tab.status().filter(|_| is_main).unwrap_or_default();
        let began = Instant::now();
        let longest_timer = self.history.longest_timer(status).as_millis();
        let options = json!({ "longestTimer": longest_timer, "stealth": tab.monitor.stealth });
        let probe = unless_gone(frame.run::<Probe>(isolated_world::PROBE, options).await)?;
        let is_same_document = self.is_same_document();
        if !is_main && (probe.is_none_or(|probe| probe.mislabelled) || !is_same_document) {
            return Ok(Some(Settled::Finished));
        }
        let Some(mut probe) = probe.filter(|_| is_same_document) else { return Ok(None) };
        let has_file = is_main && tab.monitor.state.borrow().navigation.file.is_some();
        if has_file && self.after == After::Load && (probe.mislabelled || !probe.is_full()) {
            return Ok(Some(Settled::Finished));
        }
        if probe.mislabelled {
            tab.fetch_again_as_file().await;
            return Ok(Some(Settled::Finished));
        }
        if self.may_hide_text_in_shadow_roots(&probe) {
            let is_first_search = self.searched_for_shadow_roots.replace(Instant::now()).is_none();
            if expose_closed_roots(frame).await?.has_closed_roots && is_first_search {
                return Ok(None);
            }
        }

        let (verdict, is_idle) = {
            let state = tab.monitor.state.borrow();
            let current = state.navigation.current.as_ref();
            probe.loading |= is_main && current.is_some_and(|current| current.head.refreshes_soon());
            let traffic = state.traffic(&frame.session);
            (self.history.update(probe, status, traffic, began), probe.is_full() && !traffic.is_open())
        };
        if is_idle && verdict.is_none() {
            tab.lease.prepare_spare();
        }
        // If nothing else is pending, scroll now, so that one quiet period covers both loading and scrolling.
        let may_scroll = verdict.is_some() || !probe.parsing && (self.history.is_stalled() || is_idle && !probe.timers);
        let reacts_to_scrolling = probe.scripted && probe.watches_scrolling || probe.frames;
        if reacts_to_scrolling && may_scroll && self.scroll(&probe).await? {
            return Ok(None);
        }
        if verdict.is_some() && reacts_to_scrolling {
            self.finish_scrolling(&probe).await?;
        }
        Ok(verdict.filter(|_| self.is_same_document()))
    }

    /// A page with little text may have it in closed shadow roots. Searching for them is slow, so it is rationed.
    fn may_hide_text_in_shadow_roots(&self, probe: &Probe) -> bool {
        let is_due = self.searched_for_shadow_roots.is_none_or(|last| last.elapsed() > BUSY_POLL * 2);
        is_due
            && !probe.is_full()
            && !probe.parsing
            && !self.tab.monitor.state.borrow().traffic(&self.frame.session).is_open()
    }

    /// Returns whether the page moved.
    async fn scroll(&mut self, probe: &Probe) -> Result<bool, Error> {
        if self.screens_left == 0 {
            return Ok(false);
        }
        if self.screens_left == MAX_SCREENS {
            self.text_before_scrolling = probe.text;
            self.find_virtual_lists().await?;
        }
        let scrolled = self.frame.run(isolated_world::SCROLL_DOWN, json!(self.screens_left)).await;
        let screens: u32 = unless_gone(scrolled)?.unwrap_or(0);
        if screens > 0 {
            self.screens_left = self.screens_left.saturating_sub(screens);
            self.history.restart_quiet_period();
        }
        Ok(screens > 0)
    }

    async fn finish_scrolling(&self, probe: &Probe) -> Result<(), Error> {
        #[derive(Default, Deserialize)]
        struct Unseen {
            page_has_more: bool,
            pane_is_growing: bool,
        }

        if self.after == After::Load && self.screens_left < MAX_SCREENS {
            let unseen = unless_gone(self.frame.run(isolated_world::SCROLL_BACK, Value::Null).await)?;
            let Unseen { page_has_more, pane_is_growing } = unseen.unwrap_or_default();
            if pane_is_growing || page_has_more && probe.has_grown_since(self.text_before_scrolling) {
                self.tab.monitor.state.send_modify(|state| state.loads_more_on_scroll = true);
            }
        }
        self.find_virtual_lists().await
    }

    async fn find_virtual_lists(&self) -> Result<(), Error> {
        unless_gone(self.frame.run::<usize>(isolated_world::FIND_VIRTUAL_LISTS, Value::Null).await)?;
        Ok(())
    }

    /// Whether the document is unchanged and no navigation is pending.
    fn is_same_document(&mut self) -> bool {
        let is_leaving = self.tab.monitor.state.borrow().navigation.is_leaving();
        !self.restart_if_replaced() && !is_leaving
    }

    /// Starts the wait again if the frame has a new document. Returns whether it has.
    fn restart_if_replaced(&mut self) -> bool {
        let generation = self.tab.monitor.state.borrow().navigation.generation;
        let is_replaced = generation != self.generation;
        if is_replaced {
            *self = Self::new(self.tab, self.frame, After::Load, generation);
        }
        is_replaced
    }
}
