//! The browser and stealth tiers: wait in a live page until the detector has something final to say.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hermes_fetch::HeaderMap;
use hermes_fetch::browser::{self, Hop, Settled, Tab, TabOptions};
use hermes_markdown::Selector;
use tokio::sync::mpsc::Receiver;
use tokio::time::{sleep, timeout};

use super::examine::{Answer, Body};
use super::{Miss, Seen, Turn};
use crate::address::host_of;
use crate::climb::{SCRAP_BYTES, text_bytes};
use crate::deadline::Deadline;
use crate::detect::Verdict;
use crate::failure::{Failure, Kind};
use crate::request::Tier;
use crate::visit::Visit;

/// Redirects, refreshes and scripts together. A page that goes on longer is going round in a circle.
const MAX_HOPS: usize = 20;
/// An interstitial that lasts longer is waiting for a person.
const INTERSTITIAL_PATIENCE: Duration = Duration::from_secs(30);
const INTERSTITIAL_POLL: Duration = Duration::from_millis(400);
/// A page with less text than this may still be the interstitial, in other words.
const CLEARED_BYTES: usize = 500;
/// How long the rest of a page may take once `wait_for` has matched.
const AFTER_A_MATCH: Duration = Duration::from_secs(3);
/// What a tier that has run out of time still gets for this. A visit keeps back more for finishing.
const READING_COOKIES: Duration = Duration::from_millis(300);

pub(super) async fn attempt(visit: &Visit, turn: &Turn) -> Result<Seen, Miss> {
    let mut result = attempt_in_a_new_tab(visit, turn).await;
    // A browser that dies takes every open page with it, whichever was to blame.
    if let Err(Stop::Browser(hermes_fetch::Error::BrowserLost(_))) = result {
        result = attempt_in_a_new_tab(visit, turn).await;
    }
    result.map_err(|stop| match stop {
        Stop::Browser(error) => error.into(),
        Stop::Miss(miss) => miss,
    })
}

enum Stop {
    Browser(hermes_fetch::Error),
    Miss(Miss),
}

impl From<hermes_fetch::Error> for Stop {
    fn from(error: hermes_fetch::Error) -> Self {
        Self::Browser(error)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Miss(failure.into())
    }
}

async fn attempt_in_a_new_tab(visit: &Visit, turn: &Turn) -> Result<Seen, Stop> {
    let options = TabOptions {
        stealth: turn.tier == Tier::Stealth,
        load_images: visit.options.screenshot,
        state: visit.site_state(),
        long_lived: false,
    };
    let tab = turn.done_by.bound(visit.crawler.browsers().open(options)).await;
    let tab = tab.ok_or_else(|| timed_out("no browser page was free in time"))??;
    let hops = tab.review_hops();
    let reader = Reader { visit, turn, tab: &tab, interstitial_hop: AtomicUsize::new(0) };
    let result = tokio::select! {
        seen = reader.read() => seen,
        stopped = reader.review(hops) => stopped,
    };
    // Cookies come from the browser itself, so they can be had even from a page that is stuck or was stopped.
    if let Some(session) = visit.session()
        && let Ok(Ok(cookies)) = timeout(turn.done_by.left().max(READING_COOKIES), tab.cookies()).await
    {
        session.renew_cookies(cookies);
    }
    result
}

fn timed_out(cause: &str) -> Failure {
    Failure::new(Kind::Timeout, cause)
}

struct Reader<'a> {
    visit: &'a Visit,
    turn: &'a Turn,
    tab: &'a Tab,
    /// Which top-level request, counted from 1, was last seen to show an interstitial.
    interstitial_hop: AtomicUsize,
}

/// How a wait for the page ended.
#[derive(Clone, Copy, PartialEq)]
enum Waited {
    /// The page came to rest, and `wait_for`, if there is one, has not matched.
    Rested(Settled),
    Matched,
    OutOfTime,
}

impl Reader<'_> {
    /// Lets the page move on for as long as it may. Returns only to end the attempt.
    async fn review(&self, mut hops: Receiver<Hop>) -> Result<Seen, Stop> {
        for _ in 0..MAX_HOPS {
            let Some(hop) = hops.recv().await else { break };
            match self.visit.check_hop(&hop.url, self.turn.tier).await.map_err(Stop::Miss)? {
                Some(verdict) => return Ok(Seen::of_hop(hop.from.clone(), hop.from_status, hop.url.clone(), verdict)),
                None => hop.allow(),
            }
        }
        hops.recv().await;
        Err(Failure::new(Kind::BrokenSite, format!("the page moved on more than {MAX_HOPS} times")).into())
    }

    async fn read(&self) -> Result<Seen, Stop> {
        let Self { visit, turn, tab, .. } = *self;
        // Counted from now, since the wait for a page or for the browser's start is not the site's doing.
        let response_by = turn.done_by.within(visit.fetch_deadline().left() / if turn.is_last { 1 } else { 2 });
        let stalled = || Miss::Stalled(timed_out(&format!("{} did not answer in time", host_of(&visit.url))));
        response_by.bound(tab.go_to(&visit.url)).await.ok_or_else(|| Stop::Miss(stalled()))??;

        let (mut seen, waited) = self.final_look().await?;
        self.own_up(&mut seen, waited)?;
        if seen.document.is_some() {
            self.add_screenshot(&mut seen).await;
            if let Some(session) = visit.session()
                && let Some(Ok(state)) = turn.done_by.bound(tab.site_state(|_| true)).await
            {
                session.renew(state);
            }
        }
        Ok(seen)
    }

    /// Waits and looks, again and again while there is reason to expect more.
    async fn final_look(&self) -> Result<(Seen, Waited), Stop> {
        let wait_by = self.turn.done_by.before(self.time_to_read());
        let clear_by = wait_by.within(INTERSTITIAL_PATIENCE);
        if self.tab.status().is_some_and(|status| status >= 400) {
            // An interstitial that clears in place keeps its status, and is only known for one while it is on show.
            let glance = async { self.tab.wait_for("body *").await.is_ok() && self.look().await.is_ok() };
            wait_by.within(Duration::from_secs(1)).bound(glance).await;
        }
        let mut waited = self.wait(&wait_by, self.rest_or_match()).await?;
        let mut has_awaited_match = false;
        loop {
            let seen = self.look().await?;
            let may_wait = waited != Waited::OutOfTime;
            let is_readable = match &seen {
                Ok(seen) => matches!(seen.verdict, Verdict::Content | Verdict::Thin(_)),
                Err(failure) => failure.kind == Kind::SelectorNotFound,
            };
            let is_interstitial = seen.as_ref().is_ok_and(|seen| matches!(seen.verdict, Verdict::Interstitial(_)));

            // A lower tier leaves an interstitial to the next one, which has the better chance.
            if may_wait && is_interstitial && self.turn.is_last && !clear_by.left().is_zero() {
                clear_by.bound(sleep(INTERSTITIAL_POLL)).await;
                waited = self.wait(&wait_by, self.rest_or_match()).await?;
            } else if let (Some(selector), Waited::Rested(_)) = (&self.visit.options.wait_for, waited)
                && is_readable
                && !has_awaited_match
            {
                has_awaited_match = true;
                waited = self.wait(&wait_by, self.matched(selector)).await?;
            } else {
                return Ok((seen?, waited));
            }
        }
    }

    /// What is kept back from waiting, so that the text already there can still be read.
    fn time_to_read(&self) -> Duration {
        let share = (self.turn.done_by.left() / 6).clamp(Duration::from_millis(700), Duration::from_secs(3));
        if self.visit.options.screenshot { share * 2 } else { share }
    }

    async fn wait(&self, by: &Deadline, waiting: impl Future<Output = Result<Waited, Stop>>) -> Result<Waited, Stop> {
        by.bound(waiting).await.unwrap_or_else(|| {
            self.tab.stop();
            Ok(Waited::OutOfTime)
        })
    }

    /// A page that rests without a match is looked at before the wait goes on, as it may be a wall or an error.
    async fn rest_or_match(&self) -> Result<Waited, Stop> {
        let Some(selector) = &self.visit.options.wait_for else { return Ok(Waited::Rested(self.tab.settle().await?)) };
        tokio::select! {
            settled = self.tab.settle() => Ok(Waited::Rested(settled?)),
            _ = self.tab.wait_for(selector.as_str()) => self.matched(selector).await,
        }
    }

    async fn matched(&self, selector: &Selector) -> Result<Waited, Stop> {
        if !self.tab.wait_for(selector.as_str()).await? {
            return Ok(Waited::Rested(Settled::Finished));
        }
        let patience = AFTER_A_MATCH.min(self.turn.done_by.left().saturating_sub(self.time_to_read()) / 2);
        timeout(patience, self.tab.settle()).await.ok().transpose()?;
        Ok(Waited::Matched)
    }

    /// The inner error is the conversion's.
    async fn look(&self) -> Result<Result<Seen, Failure>, Stop> {
        let snapshot = self.turn.done_by.bound(self.tab.snapshot()).await;
        let snapshot = snapshot.ok_or_else(|| timed_out("the page kept the browser too busy to be read"))??;
        let hop = snapshot.hops.len();
        if let browser::Body::Html(html) = &snapshot.body
            && self.interstitial_hop.load(Relaxed) == hop
        {
            // The status and the headers were the interstitial's, and say nothing of a page that has taken its place.
            let body = Body::Rendered(html.clone());
            let answer = Answer { url: snapshot.url.clone(), status: 200, headers: HeaderMap::new(), body };
            if let Ok(seen) = self.visit.examine(answer).await?.seen
                && seen.verdict == Verdict::Content
                && seen.document.as_ref().is_some_and(|document| text_bytes(document) >= CLEARED_BYTES)
            {
                return Ok(Ok(seen));
            }
        }
        let body = match snapshot.body {
            browser::Body::Html(html) => Body::Rendered(html),
            browser::Body::File(bytes) => Body::Sent(bytes),
        };
        let answer = Answer { url: snapshot.url, status: snapshot.status, headers: snapshot.headers, body };
        let seen = self.visit.examine(answer).await?.seen;
        if seen.as_ref().is_ok_and(|seen| matches!(seen.verdict, Verdict::Interstitial(_))) {
            self.interstitial_hop.store(hop, Relaxed);
        }
        Ok(seen)
    }

    /// Says what the text may lack, and refuses to offer a page that has nothing but a notice that it is loading.
    fn own_up(&self, seen: &mut Seen, waited: Waited) -> Result<(), Failure> {
        if !matches!(seen.verdict, Verdict::Content | Verdict::Thin(_)) {
            return Ok(());
        }
        let doubt = match (waited, &self.visit.options.wait_for) {
            (Waited::Matched, _) | (Waited::Rested(Settled::Finished), None) => return Ok(()),
            (_, Some(selector)) => {
                format!("Nothing matched wait_for ({}), so the text may be incomplete.", selector.as_str())
            }
            (Waited::Rested(Settled::Unfinished), None) => {
                "The page was still loading, so the text may be incomplete.".into()
            }
            (Waited::OutOfTime, None) => {
                "The time ran out while the page was loading, so the text may be incomplete.".into()
            }
        };
        // With `wait_for` the time runs out on finished pages too, and those may be small.
        let is_just_small = self.visit.options.wait_for.is_some() && seen.verdict == Verdict::Content;
        let scrap = if is_just_small { 1 } else { SCRAP_BYTES };
        seen.document.take_if(|document| text_bytes(document) < scrap);
        match &mut seen.document {
            Some(document) => {
                document.incomplete = true;
                document.warnings.push(doubt);
            }
            None if waited == Waited::OutOfTime => return Err(timed_out("the page showed nothing to read in time")),
            None => seen.verdict = Verdict::Thin("still loading"),
        }
        Ok(())
    }

    async fn add_screenshot(&self, seen: &mut Seen) {
        let Some(document) = seen.document.as_mut().filter(|_| self.visit.options.screenshot) else { return };
        let reason = match self.tab.url().filter(|url| *url == seen.url) {
            None => "the address leads to a file, not to a page".into(),
            Some(_) => match self.turn.done_by.bound(self.tab.screenshot()).await {
                Some(Ok(picture)) => return seen.screenshot = Some(picture),
                Some(Err(error)) => error.to_string(),
                None => "the time ran out".into(),
            },
        };
        document.warnings.push(format!("There is no screenshot: {reason}."));
    }
}
