//! Waits in a live page until the detector gives a final verdict on it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hermes_fetch::HeaderMap;
use hermes_fetch::browser::{self, Settled, Tab};
use hermes_markdown::Selector;
use tokio::time::{sleep, timeout};

use super::attempt::{AttemptContext, AttemptError};
use super::parse::{RawBody, Received, parse};
use crate::types::{Capture, Deadline, Failure, FailureKind, Verdict};

/// An interstitial that lasts longer than this is waiting for a person.
const INTERSTITIAL_TIMEOUT: Duration = Duration::from_secs(30);
const INTERSTITIAL_POLL: Duration = Duration::from_millis(400);
/// A page with less text than this may still be the interstitial, with other wording.
const CLEARED_BYTES: usize = 500;
/// How long the rest of a page may take to settle once `wait_for` has matched.
const SETTLE_AFTER_MATCH: Duration = Duration::from_secs(3);

pub(super) enum RenderError {
    Browser(hermes_fetch::Error),
    Attempt(AttemptError),
}

impl From<hermes_fetch::Error> for RenderError {
    fn from(error: hermes_fetch::Error) -> Self {
        Self::Browser(error)
    }
}

impl From<Failure> for RenderError {
    fn from(failure: Failure) -> Self {
        Self::Attempt(failure.into())
    }
}

/// How a wait for the page ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Waited {
    /// The page settled. If there is a `wait_for`, it has not matched.
    Settled(Settled),
    Matched,
    /// The page was frozen as it was.
    OutOfTime,
}

pub(super) struct Renderer<'a> {
    pub context: &'a AttemptContext<'a>,
    pub tab: &'a Tab,
    pub done_by: &'a Deadline,
    /// When waiting ends, so that the text that has already loaded can still be read by `done_by`.
    pub wait_by: Deadline,
    /// The last top-level request, counted from 1, that showed an interstitial.
    interstitial_hop: AtomicUsize,
}

impl<'a> Renderer<'a> {
    pub fn new(context: &'a AttemptContext<'a>, done_by: &'a Deadline, tab: &'a Tab) -> Self {
        let share = (done_by.left() / 6).clamp(Duration::from_millis(700), Duration::from_secs(3));
        let wait_by = done_by.before(if context.plan.options.screenshot { share * 2 } else { share });
        Self { context, tab, done_by, wait_by, interstitial_hop: AtomicUsize::new(0) }
    }

    pub fn has_seen_interstitial(&self) -> bool {
        self.interstitial_hop.load(Relaxed) > 0
    }

    /// Waits for a page whose response has begun, and captures it. With actions, `wait_for` applies only after them.
    pub async fn capture_after_load(&self) -> Result<(Capture, Waited), RenderError> {
        if self.tab.status().is_some_and(|status| status >= 400) {
            // An interstitial that clears in place keeps its error status, so it must be detected while it is shown.
            let early = async { self.tab.wait_for("body *").await.is_ok() && self.capture().await.is_ok() };
            self.wait_by.within(Duration::from_secs(1)).bound(early).await;
        }
        let options = &self.context.plan.options;
        let wait_for = options.wait_for.as_ref().filter(|_| options.actions.is_none());
        let waited = self.wait(self.settle_or_match(wait_for)).await?;
        self.final_capture(waited, wait_for).await
    }

    /// Waits for the page to react to an action, and captures it.
    pub async fn capture_after_action(&self, is_last: bool) -> Result<(Capture, Waited), RenderError> {
        let waited = self.wait(async { Ok(Waited::Settled(self.tab.settle_after_action().await?)) }).await?;
        self.final_capture(waited, self.context.plan.options.wait_for.as_ref().filter(|_| is_last)).await
    }

    /// Captures the page, and waits and captures it again while more content can be expected.
    async fn final_capture(
        &self,
        mut waited: Waited,
        wait_for: Option<&Selector>,
    ) -> Result<(Capture, Waited), RenderError> {
        let clear_by = self.wait_by.within(INTERSTITIAL_TIMEOUT);
        // A lower tier leaves an interstitial to the next one, which is more likely to clear it.
        let is_last_chance = self.context.is_last || self.context.plan.options.has_acted();
        let mut has_awaited_match = false;
        loop {
            let capture = self.capture().await?;
            let may_wait = waited != Waited::OutOfTime && !clear_by.left().is_zero();
            if may_wait && is_last_chance && matches!(capture.verdict, Verdict::Interstitial(_)) {
                clear_by.bound(sleep(INTERSTITIAL_POLL)).await;
                waited = self.wait(self.settle_or_match(wait_for)).await?;
            } else if let (Some(selector), Waited::Settled(_)) = (wait_for, waited)
                && capture.verdict.is_readable()
                && !has_awaited_match
            {
                has_awaited_match = true;
                waited = self.wait(self.wait_for_match(selector)).await?;
            } else {
                return Ok((capture, waited));
            }
        }
    }

    async fn wait(&self, waiting: impl Future<Output = Result<Waited, RenderError>>) -> Result<Waited, RenderError> {
        self.wait_by.bound(waiting).await.unwrap_or_else(|| {
            self.tab.stop();
            Ok(Waited::OutOfTime)
        })
    }

    /// A page that settles without a match is captured before the wait goes on, since it may be a wall or an error.
    async fn settle_or_match(&self, wait_for: Option<&Selector>) -> Result<Waited, RenderError> {
        let Some(selector) = wait_for else { return Ok(Waited::Settled(self.tab.settle().await?)) };
        tokio::select! {
            settled = self.tab.settle() => Ok(Waited::Settled(settled?)),
            _ = self.tab.wait_for(selector.as_str()) => self.wait_for_match(selector).await,
        }
    }

    async fn wait_for_match(&self, selector: &Selector) -> Result<Waited, RenderError> {
        if !self.tab.wait_for(selector.as_str()).await? {
            return Ok(Waited::Settled(Settled::Finished));
        }
        timeout(SETTLE_AFTER_MATCH.min(self.wait_by.left() / 2), self.tab.settle()).await.ok().transpose()?;
        Ok(Waited::Matched)
    }

    /// Takes a snapshot of the page as it is now, and parses it.
    pub async fn capture(&self) -> Result<Capture, RenderError> {
        let too_busy = || Failure::new(FailureKind::Timeout, "the page kept the browser too busy to be read");
        let snapshot = self.done_by.bound(self.tab.snapshot()).await.ok_or_else(too_busy)??;
        let (hop, observed) = (snapshot.hops.len(), snapshot.observed);
        if let browser::Body::Html(html) = &snapshot.body
            && self.interstitial_hop.load(Relaxed) == hop
        {
            // The status and the headers were the interstitial's. They say nothing about a page that has replaced it.
            let body = RawBody::Snapshot(html.clone());
            let received = Received { url: snapshot.url.clone(), status: 200, headers: HeaderMap::new(), body };
            let capture = parse(self.context, received).await?.capture;
            if capture.verdict == Verdict::Content && capture.text_bytes >= CLEARED_BYTES {
                return Ok(Capture { observed, ..capture });
            }
        }
        let body = match snapshot.body {
            browser::Body::Html(html) => RawBody::Snapshot(html),
            browser::Body::File(bytes) => RawBody::Sent(bytes),
        };
        let received = Received { url: snapshot.url, status: snapshot.status, headers: snapshot.headers, body };
        let capture = parse(self.context, received).await?.capture;
        if matches!(capture.verdict, Verdict::Interstitial(_)) {
            self.interstitial_hop.store(hop, Relaxed);
        }
        Ok(Capture { observed, ..capture })
    }
}
