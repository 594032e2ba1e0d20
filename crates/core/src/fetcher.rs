//! Turns a [`Plan`] into a [`Capture`]: tries the tiers in order, and escalates only as far as the page needs.
//!
//! `http` and `browser` make one attempt each, `parse` parses what they received and runs the detector, and
//! `escalation` decides what happens next. This file does the I/O between those steps. `browser` waits for a page with
//! `renderer`, and acts on it with `actions`.

mod actions;
mod attempt;
mod browser;
mod escalation;
mod http;
mod login_wall;
mod parse;
mod renderer;
mod style_sheets;

use std::sync::Arc;
use std::time::Duration;

use hermes_fetch::HttpClient;
use hermes_fetch::browser::Browsers;
use tokio::time::Instant;

use self::attempt::{AttemptContext, AttemptError};
use self::escalation::{Ending, Escalation};
use self::login_wall::Denial;
pub(crate) use self::style_sheets::StyleSheets;
use crate::detect::STILL_LOADING;
use crate::extract::Extractor;
use crate::hosts::{CooldownReason, Hosts, Permit};
use crate::sessions::{Session, Sessions};
use crate::sites::Sites;
use crate::types::{
    Body, Capture, Event, Failure, FailureKind, Observer, Plan, ScrapedPage, Tier, Verdict, Wall, host_of,
};

/// How long a session's renewed cookies may take to store after the tiers have used all of their time.
const SESSION_SAVE_TIME: Duration = Duration::from_millis(400);

/// How long each tier may take, within the call's own deadline.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "there is one field for each tier")]
pub struct TierTimeouts {
    pub http: Duration,
    pub browser: Duration,
    pub stealth: Duration,
}

impl TierTimeouts {
    fn of(self, tier: Tier) -> Duration {
        match tier {
            Tier::Http => self.http,
            Tier::Browser => self.browser,
            Tier::Stealth => self.stealth,
        }
    }
}

pub(crate) struct Fetcher {
    pub http: HttpClient,
    pub browsers: Browsers,
    pub hosts: Arc<Hosts>,
    pub sessions: Arc<Sessions>,
    pub extractor: Arc<Extractor>,
    pub sites: Arc<Sites>,
    pub observer: Arc<Observer>,
    pub timeouts: TierTimeouts,
    pub style_sheets: StyleSheets,
    /// The shell names a proxy that we do not use, which is the likely cause of any network error.
    pub ignores_shell_proxy: bool,
}

/// The inputs of one fetch.
#[derive(Clone, Copy)]
struct Fetch<'a> {
    plan: &'a Arc<Plan>,
    permit: &'a Permit,
    session: Option<&'a Session>,
    stale: Option<&'a ScrapedPage>,
}

impl Fetcher {
    /// Fetches the plan's URL. `stale` is a cached page to revalidate.
    pub async fn fetch(
        &self,
        plan: &Arc<Plan>,
        permit: &Permit,
        stale: Option<&ScrapedPage>,
    ) -> Result<Capture, Failure> {
        // The session is read only now, because the fetch that held the slot before may have renewed its cookies.
        let session = match plan.session_id() {
            Some(session_id) => Some(self.sessions.open(session_id, &plan.options.caller, &plan.url).await?),
            None => None,
        };
        let result = self.escalate_from_best_tier(Fetch { plan, permit, session: session.as_ref(), stale }).await;
        // A site that rejects a session may also clear or flag its cookies, so those are not stored.
        let kind = result.as_ref().err().map(|failure| failure.kind);
        let is_rejected =
            matches!(kind, Some(FailureKind::SessionExpired | FailureKind::Challenge | FailureKind::Refused));
        if let Some(session) = session.as_ref().filter(|_| !is_rejected) {
            _ = tokio::time::timeout(permit.deadline.left() + SESSION_SAVE_TIME, self.sessions.save(session)).await;
        }

        let mut capture = result.map_err(|failure| self.mention_shell_proxy(failure))?;
        capture.site_state = session.as_ref().map(Session::state);
        if !capture.incomplete {
            self.hosts.end_cooldowns(permit).await;
        }
        if let Some(warning) = &plan.missing_session {
            capture.mark_incomplete(warning);
        }
        Ok(capture)
    }

    async fn escalate_from_best_tier(&self, fetch: Fetch<'_>) -> Result<Capture, Failure> {
        let plan = fetch.plan;
        if plan.options.pinned.is_none()
            && let Some(learned) = self.hosts.learned_tier(host_of(&plan.url)).await
            && learned > plan.lowest_tier
        {
            match self.escalate(fetch, learned).await {
                // Another process may have learned the tier, with a browser that this one lacks.
                Err(failure) if failure.kind == FailureKind::BrowserUnavailable && !plan.options.has_acted() => {}
                result => return result,
            }
        }
        self.escalate(fetch, plan.lowest_tier).await
    }

    /// Tries the tiers from `first` up, and then acts on how the escalation ended.
    async fn escalate(&self, fetch: Fetch<'_>, first: Tier) -> Result<Capture, Failure> {
        let Fetch { plan, permit, .. } = fetch;
        // The permit shows that the highest tier is allowed, so there is always at least one.
        let is_allowed =
            |tier: &Tier| (first..=plan.highest_tier()).contains(tier) && permit.cooldowns.allow(*tier).is_ok();
        let mut escalation = Escalation::new(Tier::ALL.into_iter().filter(is_allowed));
        let ending = loop {
            let began = Instant::now();
            let result = self.attempt(fetch, &escalation).await;
            if plan.options.has_acted() {
                escalation.stop_at_this_tier();
            }
            let ending = escalation.record(result, began.elapsed(), !permit.deadline.left().is_zero());
            let attempt = escalation.attempts.last().expect("an attempt was just recorded");
            self.hosts.record_response(
                &plan.url,
                attempt.status_code,
                (attempt.tier == Tier::Http).then(|| began.elapsed()),
            );
            (self.observer)(Event::Attempted(attempt));
            match ending {
                Some(ending) => break ending,
                None => (self.observer)(Event::Escalated),
            }
        };

        let result = match ending {
            Ending::Accepted(capture) => Ok(capture),
            Ending::Denied(capture) => Err(self.denied(fetch, capture).await),
            Ending::Failed(failure) => Err(failure),
        };
        if let Some(tier) = escalation.tier_to_learn {
            self.hosts.learn_tier(host_of(&plan.url), tier).await;
        }
        let cooldown = match &escalation.cooldown {
            Some((url, reason)) => Some(self.hosts.start_cooldown(permit, url, *reason).await),
            None => None,
        };
        result.map_err(|failure| {
            let failure = Failure { attempts: escalation.attempts, ..failure };
            cooldown.into_iter().fold(failure, Failure::retry_after)
        })
    }

    /// Fetches the page at one tier.
    async fn attempt(&self, fetch: Fetch<'_>, escalation: &Escalation) -> Result<Capture, AttemptError> {
        let (tier, is_last) = (escalation.tier(), escalation.is_last());
        let follows_interstitial = escalation.has_seen_interstitial();
        let Fetch { plan, permit, session, stale } = fetch;
        let (hosts, extractor, sites, timeout) = (&*self.hosts, &*self.extractor, &self.sites, self.timeouts.of(tier));
        let context = AttemptContext {
            plan,
            permit,
            session,
            stale,
            hosts,
            extractor,
            sites,
            tier,
            is_last,
            follows_interstitial,
            timeout,
        };
        if !permit.holds(host_of(&plan.url)) {
            context.admit(&plan.url).await?;
        }
        let began = Instant::now();
        let result = match tier {
            Tier::Http => self.attempt_http(&context).await,
            Tier::Browser | Tier::Stealth => browser::attempt(&self.browsers, &context).await,
        };
        let mut result = result.and_then(|capture| context.finish(capture));
        if let Err(AttemptError::Stalled(failure) | AttemptError::Failed(failure)) = &mut result
            && failure.kind == FailureKind::Timeout
        {
            if began.elapsed() >= timeout && !permit.deadline.left().is_zero() {
                let setting = format!("{}_TIMEOUT_SECONDS", tier.name().to_uppercase());
                *failure = failure.clone().noting(format!("The server's {setting} sets this limit"));
            }
            // A URL that hangs goes to the back of its host's queue before the next tier tries it.
            if permit.has_waiters() {
                permit.release().await;
            }
        }
        result
    }

    /// Makes a plain request, and applies the page's style sheets if the page is going to be used.
    async fn attempt_http(&self, context: &AttemptContext<'_>) -> Result<Capture, AttemptError> {
        let mut capture = http::attempt(&self.http, context).await?;
        let is_loading = capture.verdict == Verdict::Thin(STILL_LOADING);
        if capture.verdict == Verdict::Content || is_loading || context.is_last {
            capture.site_state = context.session.map(Session::state);
            Box::pin(self.style_sheets.apply(context, &mut capture)).await?;
        }
        // A style sheet may hide the loading indicator that the detector found.
        if is_loading && matches!(&capture.body, Body::Page(page) if !page.is_loading()) {
            capture.verdict = Verdict::Content;
        }
        Ok(capture)
    }

    /// The failure for a login wall or an error page. A session that is proven to be signed out is discarded.
    async fn denied(&self, fetch: Fetch<'_>, capture: Capture) -> Failure {
        let denial = Denial { asked: &fetch.plan.url, capture: &capture, session: fetch.session, sites: &self.sites };
        let mut failure = denial.failure().with_status(capture.status);
        if let Some(session) = denial.signed_out_session() {
            self.sessions.discard(session).await;
        }
        if matches!(capture.verdict, Verdict::LoginWall(Wall::ListedHost | Wall::LoginPage)) {
            let length = self.hosts.start_cooldown(fetch.permit, &capture.url, CooldownReason::LoginHost).await;
            failure = failure.retry_after(length);
        }
        failure
    }

    fn mention_shell_proxy(&self, failure: Failure) -> Failure {
        use FailureKind::{BrokenSite, Timeout, Unreachable};
        if self.ignores_shell_proxy && matches!(failure.kind, Unreachable | BrokenSite | Timeout) {
            return failure.noting("The shell's HTTPS_PROXY is not used: to go through a proxy, set UPSTREAM_PROXY");
        }
        failure
    }
}
