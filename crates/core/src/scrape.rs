//! Scraping one URL: plan, cache, fetch, extract, store.
//!
//! [`Scraper::scrape`] does the steps that each call does for itself. [`Scraper::pipeline`] and
//! [`Scraper::read_page`] do the steps that identical concurrent calls share.

mod batch;
mod images;
pub(crate) mod links;
mod more;
mod plan;
mod series;
mod single_flight;

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use hermes_store::Store;
use tokio::time::{Instant, timeout_at};

pub(crate) use self::batch::concurrently;
pub use self::batch::fair_shares;
pub(crate) use self::plan::Planner;
use self::series::Series;
pub(crate) use self::single_flight::SingleFlight;
use crate::extract::Extractor;
use crate::fetcher::Fetcher;
use crate::hosts::{Hosts, LeaseGuard, Requester};
use crate::results::{Cached, Results, answers_fragment};
use crate::types::{
    Body, Deadline, Event, Extracted, Failure, FailureKind, Observer, Outcome, Plan, ResultKey, ScrapeOptions,
    ScrapedPage, WaitPolicy, echo, parse_url,
};

/// The time at the end of a call for storing a failure and writing the answer.
const ANSWER_TIME: Duration = Duration::from_millis(150);
/// The time at the end of the pipeline for converting and storing what was fetched.
const FINISH_TIME: Duration = Duration::from_millis(500);
/// The time at the end of the pipeline for returning a page that could not be stored in time.
const RETURN_TIME: Duration = Duration::from_millis(50);

pub(crate) struct Scraper {
    pub planner: Planner,
    pub single_flight: SingleFlight,
    pub hosts: Arc<Hosts>,
    pub fetcher: Fetcher,
    pub extractor: Arc<Extractor>,
    pub results: Arc<Results>,
    /// Holds the leases that make identical calls on different replicas share one fetch.
    pub store: Store,
    pub observer: Arc<Observer>,
    /// Whether robots.txt applies to single pages too.
    pub respects_robots: bool,
    /// How long a call waits for an identical call on another replica.
    pub max_wait: Duration,
}

impl Scraper {
    /// Turns a URL into a document by `deadline`. Dropping the future cancels the call.
    pub async fn scrape(
        self: &Arc<Self>,
        text: &str,
        options: &ScrapeOptions,
        deadline: Instant,
        wait: WaitPolicy,
    ) -> Outcome {
        let (began, work_deadline) = (Instant::now(), deadline - ANSWER_TIME);
        let url = parse_url(text);
        // A complete URL is returned exactly as it was given, so that a caller can match results to requests.
        let source_url = match &url {
            Ok(url) if !text.contains("://") => url.to_string(),
            Ok(_) => text.trim().to_owned(),
            Err(_) => echo(text),
        };
        let mut warnings = Vec::new();
        let answer = async {
            let plan = Arc::new(self.planner.plan(url?, source_url.clone(), options, wait, &mut warnings).await?);
            let outcome = match self.results.fresh(&plan).await {
                Some(outcome) => outcome,
                None => Box::pin(self.run_shared(&plan, work_deadline)).await?,
            };
            let mut outcome = self.results.for_source_url(outcome, &plan).await;
            if let Some(since) = &options.since {
                self.results.compare(&mut outcome, since, &plan, &self.extractor).await;
            }
            outcome.warnings.extend(plan.missing_session.clone().filter(|_| outcome.result.is_err()));
            Ok(outcome)
        };
        let too_slow =
            |_| Err(Failure::new(FailureKind::Timeout, format!("no answer within {} s", options.timeout.as_secs())));
        let mut outcome = match timeout_at(work_deadline, answer).await.unwrap_or_else(too_slow) {
            Ok(outcome) => outcome,
            Err(failure) => {
                let key = ResultKey { caller: options.caller.clone(), ..ResultKey::default() };
                let failure = failure.after_actions(options.actions.as_ref());
                self.results.save_failure(&source_url, &key, failure, &Deadline::fixed(deadline - RETURN_TIME)).await
            }
        };
        outcome.warnings.append(&mut warnings);
        (self.observer)(Event::Answered(&outcome, began.elapsed()));
        outcome
    }

    /// Fetches, converts and stores the plan's page. `stale` is a cached result to revalidate.
    async fn pipeline(
        &self,
        plan: &Arc<Plan>,
        stale: Option<Outcome>,
        deadline: &Deadline,
    ) -> Result<Outcome, Failure> {
        let stale_page = stale.as_ref().and_then(|stale| stale.result.as_ref().ok());
        let Some(mut extracted) = self.read_page(plan, stale_page, 0, deadline).await? else {
            return Ok(self.results.renew(stale.expect("only a stale result is revalidated")).await);
        };
        if plan.options.max_pages > 1 {
            extracted = self.read_series(plan, extracted, deadline).await;
        }
        Ok(self.results.save(plan, extracted, deadline).await)
    }

    /// Acquires a permit, fetches one page and extracts its document. Returns `None` if the `stale` page has not changed.
    async fn read_page(
        &self,
        plan: &Arc<Plan>,
        stale: Option<&ScrapedPage>,
        earlier_images: usize,
        deadline: &Deadline,
    ) -> Result<Option<Extracted>, Failure> {
        let fetch_by = deadline.before(FINISH_TIME);
        let permit = self.hosts.acquire(&plan.url, plan.highest_tier(), self.requester(plan), fetch_by).await?;
        let reading = async {
            let mut capture = self.fetcher.fetch(plan, &permit, stale).await?;
            match capture.body {
                Body::NotModified => return Ok(None),
                // A long document must not keep short pages waiting for its slots.
                Body::File(..) => permit.release().await,
                Body::Page(_) | Body::Empty => {}
            }
            let html_links = links::of_capture(&self.extractor, plan, &mut capture).await?;
            let mut document = self.extractor.extract(&mut capture, plan, &deadline.before(FINISH_TIME)).await?;
            more::report(&capture, &mut document);
            let site_links = html_links.or_else(|| links::of_document(plan, &capture, &document));
            let images = images::download(&self.hosts, &permit, plan, &capture, &mut document, earlier_images).await;
            Ok(Some(Extracted { capture, document, images, pages: Vec::new(), site_links }))
        };
        let extracted = reading.await;
        permit.release().await;
        extracted
    }

    /// Follows `next_url` from the first page, and joins the pages. Each page queues for its own permit.
    async fn read_series(&self, plan: &Plan, first: Extracted, deadline: &Deadline) -> Extracted {
        let mut series = Series::new(&plan.url, first, plan.options.max_pages, self.extractor.limits().markdown);
        while let Some(url) = series.next_url() {
            let options = ScrapeOptions { screenshot: false, actions: None, ..plan.options.clone() };
            let plan = Arc::new(Plan { url, options, missing_session: None, ..plan.clone() });
            let reading = Box::pin(self.read_page(&plan, None, series.image_count(), deadline));
            match deadline.before(FINISH_TIME / 2).bound(reading).await {
                Some(Ok(Some(page))) => series.push(&plan.url, page),
                Some(Err(failure)) => series.fail(&plan.url, &failure),
                Some(Ok(None)) | None => {
                    series.fail(&plan.url, &Failure::new(FailureKind::Timeout, "the time ran out"))
                }
            }
        }
        series.finish()
    }

    fn requester(&self, plan: &Plan) -> Requester {
        Requester {
            caller: plan.options.caller.clone(),
            session_id: plan.key.session_id.clone(),
            wait: plan.wait,
            obeys_robots: self.respects_robots || plan.options.is_site_page,
        }
    }

    /// Runs the pipeline, or joins an identical call in this process that is already running it.
    async fn run_shared(self: &Arc<Self>, plan: &Arc<Plan>, deadline: Instant) -> Result<Outcome, Failure> {
        loop {
            let mut is_ours = false;
            let run = |deadline| {
                is_ours = true;
                Arc::clone(self).run_on_one_replica(Arc::clone(plan), deadline)
            };
            let outcome = self.single_flight.run(plan.single_flight_key(), deadline, run).await;
            let outcome =
                outcome.ok_or_else(|| Failure::new(FailureKind::Internal, "the fetch stopped unexpectedly"))?;
            let is_usable = match &outcome.result {
                Ok(page) => answers_fragment(page.tier, &outcome.source_url, &plan.url),
                // An item of a batch keeps waiting for its slots when the other call has stopped waiting.
                Err(failure) => failure.kind != FailureKind::Busy || plan.wait == WaitPolicy::Limited,
            };
            if is_ours || is_usable {
                return Ok(outcome);
            }
        }
    }

    /// Runs the pipeline, unless an identical call on another replica does so first.
    async fn run_on_one_replica(self: Arc<Self>, plan: Arc<Plan>, deadline: Deadline) -> Outcome {
        let (began, deadline) = (Utc::now(), deadline.before(RETURN_TIME));
        // The lease's name is shared with replicas of earlier releases.
        let name = format!("visit:{}", plan.single_flight_key());
        let wait_by = match plan.wait {
            WaitPolicy::Limited => deadline.within(self.max_wait),
            WaitPolicy::UntilDeadline | WaitPolicy::Background => deadline.clone(),
        };
        let Some(lease) = wait_by.bound(LeaseGuard::acquire(&self.store, &name, 1)).await else {
            let kind = if deadline.left().is_zero() { FailureKind::Timeout } else { FailureKind::Busy };
            let failure = Failure::new(kind, "another server is still fetching this page");
            return self.results.save_failure(&plan.source_url, &plan.key, failure, &deadline).await;
        };
        let concurrent = if lease.waited() { self.results.concurrent_result(&plan, began).await } else { None };
        // An identical call may also have ended between this call's cache lookup and its lease.
        let cached = match concurrent {
            Some(outcome) => Cached::Fresh(outcome),
            None => self.results.cached(&plan).await,
        };
        let result = match cached {
            Cached::Fresh(outcome) => Ok(outcome),
            Cached::Stale(outcome) => self.pipeline(&plan, Some(outcome), &deadline).await,
            Cached::Miss => self.pipeline(&plan, None, &deadline).await,
        };
        let outcome = match result.map_err(|failure| failure.after_actions(plan.options.actions.as_ref())) {
            Ok(outcome) => outcome,
            Err(failure) => self.results.save_failure(&plan.source_url, &plan.key, failure, &deadline).await,
        };
        deadline.bound(lease.release()).await;
        outcome
    }
}
