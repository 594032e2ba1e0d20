//! Reveals the rest of a page: scrolls it to its end, presses "load more" controls and gathers virtual lists.
//!
//! `expand.js` does one step at a time. Between steps this waits only for the network, and lets the page settle in
//! full only when a step finds nothing to do.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::isolated_world::{self, unless_gone};
use super::settle::After;
use super::shadow_roots::expose_closed_roots;
use super::tab::Tab;
use crate::browser::cdp::Frame;
use crate::error::Error;

/// How long a step waits for its requests. A slower one is waited for when the page settles.
const STEP_NETWORK_TIMEOUT: Duration = Duration::from_secs(2);

/// How an expansion ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expansion {
    /// Nothing is left to load.
    Complete,
    /// The time ran out first.
    OutOfTime,
    /// The page became as large as a result can be.
    TooLarge,
    /// A "load more" control loaded nothing, or the page stopped responding to it.
    Stuck,
    /// A control replaced the page with another, so the tab no longer shows what the caller asked for.
    LeftPage,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Progressed,
    Idle,
    TooLarge,
    LeftPage,
}

/// Cancels every top-level request until it is dropped.
struct NavigationBlock<'a>(&'a Tab);

impl<'a> NavigationBlock<'a> {
    fn new(tab: &'a Tab) -> Self {
        tab.monitor.state.send_modify(|state| state.blocks_navigation = true);
        Self(tab)
    }
}

impl Drop for NavigationBlock<'_> {
    fn drop(&mut self) {
        self.0.monitor.state.send_modify(|state| state.blocks_navigation = false);
    }
}

impl Tab {
    /// Expands a page that has settled, for at most `time`. It never submits a form or follows a link.
    pub async fn expand(&self, time: Duration) -> Result<Expansion, Error> {
        let deadline = Instant::now() + time;
        let _block = NavigationBlock::new(self);
        self.monitor.state.send_modify(|state| state.loads_more_on_scroll = false);
        self.unless_page_fails(async {
            let mut frames = self.monitor.content_frames(&self.main).await?;
            frames.insert(0, self.main.clone());
            let mut result = Expansion::Complete;
            for frame in &frames {
                let mut ended =
                    timeout_at(deadline, self.expand_frame(frame)).await.unwrap_or(Ok(Expansion::OutOfTime))?;
                let finish = frame.run(isolated_world::FINISH_EXPANSION, Value::Null);
                let is_clean = timeout(STEP_NETWORK_TIMEOUT / 4, finish).await.map_or(Ok(None), unless_gone)?;
                if ended == Expansion::Complete && is_clean == Some(false) {
                    ended = Expansion::Stuck;
                }
                match ended {
                    Expansion::Complete => {}
                    Expansion::Stuck => result = ended,
                    _ => return Ok(ended),
                }
            }
            Ok(result)
        })
        .await
    }

    async fn expand_frame(&self, frame: &Frame) -> Result<Expansion, Error> {
        expose_closed_roots(frame).await?;
        let mut is_settled = true;
        loop {
            self.monitor.state.send_modify(|state| state.forget_repeats());
            let options = json!({ "isSettled": is_settled, "limit": self.monitor.limits.text });
            match unless_gone(frame.run(isolated_world::EXPAND_STEP, options).await)? {
                None => return Ok(Expansion::Stuck),
                Some(Step::TooLarge) => return Ok(Expansion::TooLarge),
                Some(Step::LeftPage) => return Ok(Expansion::LeftPage),
                Some(Step::Progressed) => {
                    let _ = timeout(STEP_NETWORK_TIMEOUT, self.network_idle(frame)).await;
                    is_settled = false;
                }
                Some(Step::Idle) if is_settled => return Ok(Expansion::Complete),
                Some(Step::Idle) => {
                    self.settle_frame(frame, After::Input).await?;
                    is_settled = true;
                }
            }
        }
    }
}
