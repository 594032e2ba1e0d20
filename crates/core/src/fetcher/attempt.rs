//! What the tiers share: the context of one attempt, its time budget, and the checks before each request.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hermes_fetch::browser::SiteState;
use url::Url;

use crate::detect::{detect_hop, names_action};
use crate::extract::Extractor;
use crate::hosts::{Hosts, Permit, Subrequest};
use crate::sessions::Session;
use crate::sites::Sites;
use crate::types::{
    Capture, Deadline, Failure, FailureKind, Plan, ScrapedPage, Tier, Validators, Verdict, WaitPolicy, check_redirect,
    host_of, normalised,
};

/// The inputs of one attempt at one tier.
pub(super) struct AttemptContext<'a> {
    pub plan: &'a Arc<Plan>,
    pub permit: &'a Permit,
    pub session: Option<&'a Session>,
    /// The cached page to revalidate.
    pub stale: Option<&'a ScrapedPage>,
    pub hosts: &'a Hosts,
    pub extractor: &'a Extractor,
    pub sites: &'a Arc<Sites>,
    pub tier: Tier,
    /// Whether no tier follows this one.
    pub is_last: bool,
    /// Whether a lower tier was shown an interstitial.
    pub follows_interstitial: bool,
    /// The tier's own time limit.
    pub timeout: Duration,
}

/// Why an attempt gave no capture.
pub(super) enum AttemptError {
    /// The site stalled or closed the connection before it responded, as some bot defences do. A higher tier may succeed.
    Stalled(Failure),
    /// The HTTP tier rejects what a browser may accept: an incomplete certificate chain, or malformed HTTP.
    NeedsBrowser(Failure),
    /// A cooldown blocks this tier at a redirect's target, but not the highest tier.
    Cooldown(Failure),
    /// Every tier would fail in the same way, unless the cause is a selector that matched nothing.
    Failed(Failure),
}

impl From<Failure> for AttemptError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<hermes_fetch::Error> for AttemptError {
    fn from(error: hermes_fetch::Error) -> Self {
        match error {
            hermes_fetch::Error::HungUp(_) => Self::Stalled(error.into()),
            hermes_fetch::Error::UnknownIssuer(_) | hermes_fetch::Error::MalformedResponse(_) => {
                Self::NeedsBrowser(error.into())
            }
            _ => Self::Failed(error.into()),
        }
    }
}

impl AttemptContext<'_> {
    /// The state that the attempt starts with: the session's, or else the cookies of an interstitial that cleared.
    pub fn site_state(&self) -> SiteState {
        self.session.map(Session::state).unwrap_or_else(|| {
            let cookies = self.hosts.clearances.cookies(&self.plan.options.caller, host_of(&self.plan.url));
            SiteState { cookies, ..SiteState::default() }
        })
    }

    /// The time by which an attempt that starts now must end. Time for converting and storing is already set aside.
    pub fn budget(&self) -> Deadline {
        self.permit.deadline.within(self.timeout)
    }

    /// Waits for a response until `done_by`. A tier that is not the last waits at most half of the call's remaining
    /// time, so that the next tier has time too.
    pub async fn wait_for_response<T>(&self, done_by: &Deadline, response: impl Future<Output = T>) -> Option<T> {
        if self.is_last { self.wait_fairly(done_by, response).await } else { done_by.halved().bound(response).await }
    }

    /// Waits for `work` until `done_by`. An item of a batch gives up after half of the remaining time if other requests
    /// are waiting for its slot, so that one URL that hangs does not fail them all.
    pub async fn wait_fairly<T>(&self, done_by: &Deadline, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        match done_by.halved().bound(&mut work).await {
            Some(done) => Some(done),
            None if self.plan.wait == WaitPolicy::UntilDeadline && self.permit.has_waiters() => None,
            None => done_by.bound(work).await,
        }
    }

    /// Decides whether a redirect, refresh or navigation from `from` may go on to `next`. If it must stop at a wall,
    /// this returns the capture that ends the attempt.
    pub async fn check_hop(&self, from: &Url, status: u16, next: &Url) -> Result<Option<Capture>, AttemptError> {
        check_redirect(next)?;
        if let Some(verdict) = detect_hop(&self.plan.url, next, self.sites) {
            if !self.may_renew_session(from, next) {
                let capture = Capture::new(from.clone(), status, self.tier, verdict);
                return Ok(Some(Capture { redirect_target: Some(next.clone()), ..capture }));
            }
            // The login host is only passed through, so the slot of the host that redirected is kept.
            return Ok(None);
        }
        if self.plan.options.is_site_page
            && self.session.is_some()
            && names_action(next)
            && !names_action(&self.plan.url)
        {
            let cause =
                "the page redirects to a URL that may act on the account, which a signed-in crawl does not follow";
            return Err(Failure::new(FailureKind::InvalidRedirect, cause).into());
        }
        self.admit(next).await.map(|()| None)
    }

    /// Whether `next` is on the login host of the session's own site, which may renew a ticket and redirect back.
    fn may_renew_session(&self, from: &Url, next: &Url) -> bool {
        let Some(session) = self.session else { return false };
        let login = self.sites.for_host(session.scope.main_domain()).and_then(|site| site.login.as_ref());
        login.is_some_and(|login| {
            let is_own_redirect = session.scope.covers(host_of(from)) || login.is_login_host(from);
            is_own_redirect && login.is_login_host(next) && !login.is_verification(next)
        })
    }

    /// Takes a slot of `url`'s host, and checks its cooldowns and its robots.txt.
    pub async fn admit(&self, url: &Url) -> Result<(), AttemptError> {
        let cooldowns = self.hosts.move_to(self.permit, url).await?;
        match cooldowns.allow(self.tier) {
            Ok(()) => Ok(self.hosts.check_robots(&Subrequest::new(self.permit, self.tier), url).await?),
            Err(failure) if cooldowns.allow_some_tier() => Err(AttemptError::Cooldown(failure)),
            Err(failure) => Err(AttemptError::Failed(failure)),
        }
    }

    /// The last step of every attempt.
    pub fn finish(&self, mut capture: Capture) -> Result<Capture, AttemptError> {
        if let Some(failure) = capture.selector_error.take() {
            return Err(failure.into());
        }
        // A session that was not renewed ends on the login host. The wall belongs to the site that sent it there.
        let is_wall = matches!(capture.verdict, Verdict::LoginWall(_) | Verdict::Challenge(_));
        if is_wall && self.session.is_some() && detect_hop(&self.plan.url, &capture.url, self.sites).is_some() {
            let login_url = std::mem::replace(&mut capture.url, self.plan.url.clone());
            capture.redirect_target.get_or_insert(login_url);
        }
        Ok(capture)
    }

    /// The stale page's validators, if `url` is where that page came from.
    pub fn validators_for(&self, url: &Url) -> Option<&Validators> {
        let page = self.stale?;
        (normalised(&Url::parse(&page.final_url).ok()?) == normalised(url)).then_some(&page.validators)
    }
}
