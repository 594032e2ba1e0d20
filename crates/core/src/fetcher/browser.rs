//! The browser and stealth tiers: they wait in a live page until the detector gives a final verdict.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hermes_fetch::HeaderMap;
use hermes_fetch::browser::{self, Browsers, Hop, Settled, Tab, TabOptions};
use hermes_markdown::Selector;
use tokio::sync::mpsc::Receiver;
use tokio::time::{sleep, timeout};

use super::attempt::{AttemptContext, AttemptError};
use super::parse::{RawBody, Received, parse};
use crate::sessions::Session;
use crate::types::{Body, Capture, Deadline, Failure, FailureKind, Tier, Verdict, host_of};

/// The limit on redirects, refreshes and navigations by script together. A page that exceeds it is in a loop.
const MAX_HOPS: usize = 20;
/// An interstitial that lasts longer than this is waiting for a person.
const INTERSTITIAL_TIMEOUT: Duration = Duration::from_secs(30);
const INTERSTITIAL_POLL: Duration = Duration::from_millis(400);
/// A page with less text than this may still be the interstitial, with other wording.
const CLEARED_BYTES: usize = 500;
/// How long the rest of a page may take to settle once `wait_for` has matched.
const SETTLE_AFTER_MATCH: Duration = Duration::from_secs(3);
/// The time for reading a session's cookies after the tier has used all of its own.
const COOKIE_READ_TIME: Duration = Duration::from_millis(300);

pub(super) async fn attempt(browsers: &Browsers, context: &AttemptContext<'_>) -> Result<Capture, AttemptError> {
    let done_by = context.budget();
    let mut result = attempt_in_new_tab(browsers, context, &done_by).await;
    // A browser crash ends every open page, whichever of them caused it, so try once more.
    if let Err(RenderError::Browser(hermes_fetch::Error::BrowserLost(_))) = result {
        result = attempt_in_new_tab(browsers, context, &done_by).await;
    }
    result.map_err(|error| match error {
        RenderError::Browser(error) => error.into(),
        RenderError::Attempt(error) => error,
    })
}

enum RenderError {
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

async fn attempt_in_new_tab(
    browsers: &Browsers,
    context: &AttemptContext<'_>,
    done_by: &Deadline,
) -> Result<Capture, RenderError> {
    let options = TabOptions {
        stealth: context.tier == Tier::Stealth,
        load_images: context.plan.options.screenshot,
        state: context.session.map(Session::state),
        long_lived: false,
    };
    let tab = done_by.bound(browsers.open(options)).await;
    let tab = tab.ok_or_else(|| timed_out("no browser page became free in time"))??;
    let hops = tab.review_hops();
    let renderer = Renderer { context, done_by, tab: &tab, interstitial_hop: AtomicUsize::new(0) };
    let result = tokio::select! {
        capture = renderer.render() => capture,
        stopped = renderer.review(hops) => stopped,
    };
    // Cookies come from the browser process, so they can be read even if the page is stuck or was stopped.
    if let Some(session) = context.session
        && let Ok(Ok(cookies)) = timeout(done_by.left().max(COOKIE_READ_TIME), tab.cookies()).await
    {
        session.renew_cookies(cookies);
    }
    result
}

fn timed_out(cause: &str) -> Failure {
    Failure::new(FailureKind::Timeout, cause)
}

struct Renderer<'a> {
    context: &'a AttemptContext<'a>,
    done_by: &'a Deadline,
    tab: &'a Tab,
    /// The last top-level request, counted from 1, that showed an interstitial.
    interstitial_hop: AtomicUsize,
}

/// How a wait for the page ended.
#[derive(Clone, Copy, PartialEq)]
enum Waited {
    /// The page settled. If there is a `wait_for`, it has not matched.
    Settled(Settled),
    Matched,
    OutOfTime,
}

impl Renderer<'_> {
    /// Checks each top-level navigation before it is sent. Returns only to end the attempt.
    async fn review(&self, mut hops: Receiver<Hop>) -> Result<Capture, RenderError> {
        for _ in 0..MAX_HOPS {
            let Some(hop) = hops.recv().await else { break };
            match self.context.check_hop(&hop.from, hop.from_status, &hop.url).await.map_err(RenderError::Attempt)? {
                Some(wall) => return Ok(wall),
                None => hop.allow(),
            }
        }
        hops.recv().await;
        Err(Failure::new(FailureKind::BrokenSite, format!("the page navigated more than {MAX_HOPS} times")).into())
    }

    async fn render(&self) -> Result<Capture, RenderError> {
        let Self { context, done_by, tab, .. } = *self;
        let url = &context.plan.url;
        let stalled = || RenderError::Attempt(AttemptError::Stalled(Failure::no_response(host_of(url))));
        context.wait_for_response(done_by, tab.go_to(url)).await.ok_or_else(stalled)??;

        let (mut capture, waited) = self.final_capture().await?;
        self.report_incomplete(&mut capture, waited)?;
        if capture.has_body() {
            self.add_screenshot(&mut capture).await;
            if let Some(session) = context.session
                && let Some(Ok(state)) = done_by.bound(tab.site_state(|_| true)).await
            {
                session.renew(state);
            }
        }
        Ok(capture)
    }

    /// Waits for the page and captures it, and repeats that while more content can be expected.
    async fn final_capture(&self) -> Result<(Capture, Waited), RenderError> {
        let wait_by = self.done_by.before(self.time_to_read());
        let clear_by = wait_by.within(INTERSTITIAL_TIMEOUT);
        if self.tab.status().is_some_and(|status| status >= 400) {
            // An interstitial that clears in place keeps its error status, so it must be detected while it is shown.
            let early = async { self.tab.wait_for("body *").await.is_ok() && self.capture().await.is_ok() };
            wait_by.within(Duration::from_secs(1)).bound(early).await;
        }
        let mut waited = self.wait(&wait_by, self.settle_or_match()).await?;
        let mut has_awaited_match = false;
        loop {
            let capture = self.capture().await?;
            let may_wait = waited != Waited::OutOfTime && !clear_by.left().is_zero();
            // A lower tier leaves an interstitial to the next one, which is more likely to clear it.
            if may_wait && self.context.is_last && matches!(capture.verdict, Verdict::Interstitial(_)) {
                clear_by.bound(sleep(INTERSTITIAL_POLL)).await;
                waited = self.wait(&wait_by, self.settle_or_match()).await?;
            } else if let (Some(selector), Waited::Settled(_)) = (&self.context.plan.options.wait_for, waited)
                && capture.verdict.is_readable()
                && !has_awaited_match
            {
                has_awaited_match = true;
                waited = self.wait(&wait_by, self.wait_for_match(selector)).await?;
            } else {
                return Ok((capture, waited));
            }
        }
    }

    /// The time that is not spent waiting, so that the text that has already loaded can still be read.
    fn time_to_read(&self) -> Duration {
        let share = (self.done_by.left() / 6).clamp(Duration::from_millis(700), Duration::from_secs(3));
        if self.context.plan.options.screenshot { share * 2 } else { share }
    }

    async fn wait(
        &self,
        by: &Deadline,
        waiting: impl Future<Output = Result<Waited, RenderError>>,
    ) -> Result<Waited, RenderError> {
        by.bound(waiting).await.unwrap_or_else(|| {
            self.tab.stop();
            Ok(Waited::OutOfTime)
        })
    }

    /// A page that settles without a match is captured before the wait goes on, since it may be a wall or an error.
    async fn settle_or_match(&self) -> Result<Waited, RenderError> {
        let Some(selector) = &self.context.plan.options.wait_for else {
            return Ok(Waited::Settled(self.tab.settle().await?));
        };
        tokio::select! {
            settled = self.tab.settle() => Ok(Waited::Settled(settled?)),
            _ = self.tab.wait_for(selector.as_str()) => self.wait_for_match(selector).await,
        }
    }

    async fn wait_for_match(&self, selector: &Selector) -> Result<Waited, RenderError> {
        if !self.tab.wait_for(selector.as_str()).await? {
            return Ok(Waited::Settled(Settled::Finished));
        }
        let limit = SETTLE_AFTER_MATCH.min(self.done_by.left().saturating_sub(self.time_to_read()) / 2);
        timeout(limit, self.tab.settle()).await.ok().transpose()?;
        Ok(Waited::Matched)
    }

    /// Takes a snapshot of the page as it is now, and parses it.
    async fn capture(&self) -> Result<Capture, RenderError> {
        let snapshot = self.done_by.bound(self.tab.snapshot()).await;
        let snapshot = snapshot.ok_or_else(|| timed_out("the page kept the browser too busy to be read"))??;
        let hop = snapshot.hops.len();
        if let browser::Body::Html(html) = &snapshot.body
            && self.interstitial_hop.load(Relaxed) == hop
        {
            // The status and the headers were the interstitial's. They say nothing about a page that has replaced it.
            let body = RawBody::Snapshot(html.clone());
            let received = Received { url: snapshot.url.clone(), status: 200, headers: HeaderMap::new(), body };
            let capture = parse(self.context, received).await?.capture;
            if capture.verdict == Verdict::Content && capture.text_bytes >= CLEARED_BYTES {
                return Ok(capture);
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
        Ok(capture)
    }

    /// Marks a page that had not finished as incomplete, and rejects one that shows only a loading notice.
    fn report_incomplete(&self, capture: &mut Capture, waited: Waited) -> Result<(), Failure> {
        if !capture.verdict.is_readable() || capture.selector_error.is_some() {
            return Ok(());
        }
        let wait_for = &self.context.plan.options.wait_for;
        let cause = match (waited, wait_for) {
            (Waited::Matched, _) | (Waited::Settled(Settled::Finished), None) => return Ok(()),
            (_, Some(selector)) => format!("Nothing matched wait_for ({})", selector.as_str()),
            (Waited::Settled(Settled::Unfinished), None) => "The page was still loading".into(),
            (Waited::OutOfTime, None) => "The time ran out while the page was loading".into(),
        };
        // With `wait_for` the time also runs out on finished pages, and those may be small.
        let is_just_small = wait_for.is_some() && capture.verdict == Verdict::Content && capture.text_bytes > 0;
        if capture.has_useful_text() || is_just_small {
            capture.mark_incomplete(format!("{cause}, so the text may be incomplete."));
        } else if waited == Waited::OutOfTime {
            return Err(timed_out("the page showed nothing to read in time"));
        } else {
            (capture.verdict, capture.body) = (Verdict::Thin("still loading"), Body::Empty);
        }
        Ok(())
    }

    async fn add_screenshot(&self, capture: &mut Capture) {
        if !self.context.plan.options.screenshot {
            return;
        }
        let reason = match self.tab.url().filter(|url| *url == capture.url) {
            None => "the URL leads to a file, not to a page".into(),
            Some(_) => match self.done_by.bound(self.tab.screenshot()).await {
                Some(Ok(image)) => return capture.screenshot = Some(image),
                Some(Err(error)) => error.to_string(),
                None => "the time ran out".into(),
            },
        };
        capture.warnings.push(format!("There is no screenshot: {reason}."));
    }
}
