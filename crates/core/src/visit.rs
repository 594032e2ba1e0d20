//! One visit to a site, from the gates to the store. Every call that shares it gets its outcome.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use chrono::{SubsecRound, Utc};
use hermes_fetch::browser::SiteState;
use hermes_markdown::Provenance;
use url::Url;

use crate::address::{host_of, normalised};
use crate::cache::Cached;
use crate::climb::{Reached, Summit};
use crate::cooldown::Standing;
use crate::crawl::Plan;
use crate::deadline::Deadline;
use crate::failure::{Failure, Kind};
use crate::gates::Claim;
use crate::id::new_id;
use crate::outcome::{Outcome, ScrapedPage, Validators};
use crate::request::Tier;
use crate::sessions::Session;

/// Kept back from the tiers, for converting and storing what they found.
const FINISHING_TIME: Duration = Duration::from_millis(500);
/// Kept back from the store, so that a page that could not be stored in time is still returned.
const ANSWERING_TIME: Duration = Duration::from_millis(50);

/// A plan under way. Clones are cheap, and let the threads that parse see it.
#[derive(Clone)]
pub(crate) struct Visit {
    plan: Arc<Plan>,
    deadline: Deadline,
    /// The result to serve again if the site says that it has not changed.
    stale: Option<Arc<Outcome>>,
    /// Unsealed only behind the gates, since the visit before this one may have renewed its cookies.
    session: Arc<OnceLock<Session>>,
}

impl Deref for Visit {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}

impl Visit {
    /// Carries out a plan, unless another process does so first.
    pub async fn run(plan: Arc<Plan>, deadline: Deadline) -> Outcome {
        let (crawler, began) = (&plan.crawler, Utc::now());
        let claim = Claim::take(&crawler.store, &format!("visit:{}", plan.twin_key()), 1).await;
        let twins = if claim.waited() { crawler.twins_result(&plan.filing, began).await } else { None };
        // A twin may also have ended between the call's own look at the cache and the claim.
        let cached = match twins {
            Some(outcome) => Cached::Fresh(outcome),
            None => plan.look_up().await,
        };
        let visit =
            |stale| Self { plan: Arc::clone(&plan), deadline: deadline.clone(), stale, session: Arc::default() };
        let outcome = match cached {
            Cached::Fresh(outcome) => outcome,
            Cached::Stale(outcome) => visit(Some(Arc::new(outcome))).stored_outcome().await,
            Cached::Nothing => visit(None).stored_outcome().await,
        };
        deadline.before(ANSWERING_TIME).bound(claim.release()).await;
        outcome
    }

    async fn stored_outcome(&self) -> Outcome {
        let (outcome, files) = match self.behind_gates().await {
            Ok(Found::Page(outcome, files)) => (outcome, files),
            Ok(Found::Stored(outcome)) => return outcome,
            Err(failure) => {
                if matches!(failure.status_code, Some(404 | 410)) {
                    self.deadline.before(ANSWERING_TIME).bound(self.crawler.outdate(&self.filing.cache_key)).await;
                }
                (Outcome::failed(self.source_url.clone(), failure), Vec::new())
            }
        };
        let saving = self.crawler.save(&outcome, &self.filing, files);
        let too_slow = || Err(Failure::new(Kind::StoreUnavailable, "the store did not answer in time"));
        match self.deadline.before(ANSWERING_TIME).bound(saving).await.unwrap_or_else(too_slow) {
            Ok(()) => outcome,
            Err(failure) => self.unstored(outcome, failure),
        }
    }

    /// A page that fits in the answer is still worth having. A longer one could not be read to its end.
    fn unstored(&self, mut outcome: Outcome, failure: Failure) -> Outcome {
        match &mut outcome.result {
            Ok(page) if page.document.len() < self.crawler.config.max_inline_bytes => {
                page.images.iter_mut().for_each(Vec::clear);
                let warning =
                    format!("This result was not stored, so its job_id cannot be read again: {}", failure.cause);
                outcome.warnings.push(warning);
            }
            Ok(_) => outcome.result = Err(failure.noting("The page is too long to be returned without it")),
            Err(_) => {}
        }
        outcome
    }

    async fn behind_gates(&self) -> Result<Found, Failure> {
        let (crawler, highest) = (&self.crawler, self.options.pinned.unwrap_or(Tier::Stealth));
        crawler.cooldowns.standing(&self.url, self.session_id()).await.allows(highest)?;
        let slot = crawler.gates.enter(host_of(&self.url), &self.fetch_deadline(), self.patience).await?;
        let found = async {
            // The visit that held the slot before may have started a cooldown.
            let standing = crawler.cooldowns.standing(&self.url, self.session_id()).await;
            standing.allows(highest)?;
            self.check_robots(&self.url, highest).await?;
            match self.climb_as_session(&standing).await? {
                Summit::Page(reached) => {
                    if !reached.document.incomplete {
                        crawler.cooldowns.end(standing).await;
                    }
                    self.finish(*reached).await
                }
                Summit::Unchanged => {
                    let outcome = self.stale.as_deref().expect("only a stale result has validators").clone();
                    crawler.renew(&outcome).await;
                    Ok(Found::Stored(outcome))
                }
            }
        };
        let found = found.await;
        self.deadline.before(ANSWERING_TIME).bound(slot.release()).await;
        found
    }

    /// The climb, signed in if the plan has a session, which then keeps the cookies that the site has renewed.
    async fn climb_as_session(&self, standing: &Standing) -> Result<Summit, Failure> {
        let Some(session_id) = self.session_id() else { return self.climb(standing).await };
        let session = self.crawler.open_session(session_id, &self.options.caller, &self.url).await?;
        let session = self.session.get_or_init(|| session);
        let summit = self.climb(standing).await;
        // A missing page renews cookies as any other does. A site that turns the session away may clear or mark them.
        let kind = summit.as_ref().err().map(|failure| failure.kind);
        if !matches!(kind, Some(Kind::SessionExpired | Kind::Challenge | Kind::Refused)) {
            self.deadline.before(ANSWERING_TIME).bound(self.crawler.keep_session(session)).await;
        }
        summit
    }

    async fn finish(&self, reached: Reached) -> Result<Found, Failure> {
        let Reached { tier, mut document, seen } = reached;
        let (job_id, fetched_at) = (new_id("cr"), Utc::now().trunc_subsecs(3));
        let provenance = Provenance {
            job_id: Some(&job_id),
            source_url: Some(&self.source_url),
            final_url: Some(seen.url.as_str()),
            fetched_at: Some(fetched_at),
            fetch_mode: Some(tier.name()),
            status_code: Some(seen.status),
        };
        let text = self.crawler.config.limits.finish(&document, &provenance)?;
        let (images, files) = self.saved_images(&mut document, &seen, tier).await;
        let page = ScrapedPage {
            partial: document.incomplete,
            cached: false,
            title: document.metadata.title,
            final_url: seen.url.into(),
            tier,
            status_code: seen.status,
            fetched_at,
            document: text.into(),
            screenshot: seen.screenshot,
            images,
            validators: seen.validators,
        };
        let outcome =
            Outcome { job_id, source_url: self.source_url.clone(), warnings: document.warnings, result: Ok(page) };
        Ok(Found::Page(outcome, files))
    }

    /// When the tiers must have finished.
    pub fn fetch_deadline(&self) -> Deadline {
        self.deadline.before(FINISHING_TIME)
    }

    /// The session, once the climb has begun.
    pub fn session(&self) -> Option<&Session> {
        self.session.get()
    }

    /// The session's cookies and storage, as the site last left them.
    pub fn site_state(&self) -> Option<SiteState> {
        self.session().map(Session::state)
    }

    /// The stale result's validators, if `url` is where that result came from.
    pub fn validators_for(&self, url: &Url) -> Option<&Validators> {
        let page = self.stale.as_ref()?.result.as_ref().ok()?;
        (normalised(&Url::parse(&page.final_url).ok()?) == normalised(url)).then_some(&page.validators)
    }
}

enum Found {
    /// A new result, and the files of its images.
    Page(Outcome, Vec<(String, bytes::Bytes)>),
    Stored(Outcome),
}
