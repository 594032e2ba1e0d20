//! One call, from its URL to its answer:
//!
//! ```text
//! request → rule and session → cache → merge with a twin → cooldown → host slot → global slot
//!         → [ fetch at a tier → parse once → detect ] until a verdict → select → render → store → outcome
//! ```
//!
//! The steps up to the merge belong to the caller, and are here. The rest belongs to the [`Visit`] that twins share.

use std::sync::Arc;
use std::time::Duration;

use hermes_store::Rule;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::address::{echo, host_of, parse_url};
use crate::cache::{Cached, cache_key};
use crate::crawler::{Crawler, Event};
use crate::detect::Policy;
use crate::failure::{Failure, Kind};
use crate::gates::Patience;
use crate::outcome::Outcome;
use crate::request::{ScrapeOptions, Tier};
use crate::results::Filing;
use crate::visit::Visit;

/// Kept back from a call's time, to store its failure and to write its answer.
const WRITING_TIME: Duration = Duration::from_millis(150);

/// A call whose URL, rule and session are settled.
pub(crate) struct Plan {
    pub crawler: Crawler,
    pub url: Url,
    /// The URL as results show it.
    pub source_url: String,
    pub options: ScrapeOptions,
    pub policy: Policy,
    /// The lowest tier that may answer, from the cache too.
    pub lowest: Tier,
    pub patience: Patience,
    pub filing: Filing,
}

impl Plan {
    pub fn session_id(&self) -> Option<&str> {
        self.filing.session_id.as_deref()
    }

    /// Calls with the same twin key share a visit.
    pub fn twin_key(&self) -> String {
        format!("{}:{}", self.filing.cache_key, self.options.pinned.map_or("auto", Tier::name))
    }

    pub async fn look_up(&self) -> Cached {
        if self.options.force_refresh {
            return Cached::Nothing;
        }
        self.crawler.look_up(&self.filing.cache_key, self.lowest).await
    }
}

impl Crawler {
    /// Turns a URL into a document, within `options.timeout`. Dropping the future cancels the call.
    pub async fn crawl(&self, url: &str, options: &ScrapeOptions) -> Outcome {
        self.crawl_by(url, options, Instant::now() + options.timeout, Patience::Usual).await
    }

    pub(crate) async fn crawl_by(
        &self,
        text: &str,
        options: &ScrapeOptions,
        deadline: Instant,
        patience: Patience,
    ) -> Outcome {
        let (began, work_deadline) = (Instant::now(), deadline - WRITING_TIME);
        let parsed = parse_url(text);
        // An address that came whole is given back as it came, so that a caller can match answers to questions.
        let source_url = match &parsed {
            Ok(url) if !text.contains("://") => url.to_string(),
            Ok(_) => text.trim().to_owned(),
            Err(_) => echo(text),
        };
        let mut warnings = Vec::new();
        let answering = async {
            let plan = self.plan(parsed?, source_url.clone(), options, patience, &mut warnings).await?;
            if let Cached::Fresh(outcome) = plan.look_up().await {
                return Ok(outcome);
            }
            let plan = Arc::new(plan);
            loop {
                let mut is_ours = false;
                let visit = |deadline| {
                    is_ours = true;
                    Visit::run(Arc::clone(&plan), deadline)
                };
                let outcome = self.twins.share(plan.twin_key(), work_deadline, visit).await;
                let outcome = outcome.ok_or_else(|| Failure::new(Kind::Internal, "the visit stopped unexpectedly"))?;
                // A batch's item waits on for its slots when a less patient twin has given up.
                let gave_up = outcome.result.as_ref().is_err_and(|failure| failure.kind == Kind::Busy);
                if is_ours || !gave_up || patience == Patience::Usual {
                    return Ok(outcome);
                }
            }
        };
        let too_slow = || Err(Failure::new(Kind::Timeout, format!("no answer within {} s", options.timeout.as_secs())));
        let mut outcome = match timeout_at(work_deadline, answering).await.unwrap_or_else(|_| too_slow()) {
            Ok(outcome) => Outcome { source_url, ..outcome },
            Err(failure) => {
                let outcome = Outcome::failed(source_url, failure);
                let filing = Filing { caller: options.caller.clone(), ..Filing::default() };
                // The caller has the whole failure in the answer, so one that cannot be stored loses nothing.
                let _ = timeout_at(deadline - WRITING_TIME / 3, self.save(&outcome, &filing, Vec::new())).await;
                outcome
            }
        };
        outcome.warnings.append(&mut warnings);
        (self.observer)(Event::Answered(&outcome, began.elapsed()));
        outcome
    }

    async fn plan(
        &self,
        url: Url,
        source_url: String,
        options: &ScrapeOptions,
        patience: Patience,
        warnings: &mut Vec<String>,
    ) -> Result<Plan, Failure> {
        // While the store fails there are no rules, and the result says that it was not stored.
        let rule = self.store.rule_for(host_of(&url)).await.ok().flatten();
        let session_id = self.choose_session(&url, options, rule.as_ref(), warnings).await?;
        let preferred = rule.as_ref().and_then(|rule| Tier::named(&rule.preferred_mode));
        let needed =
            [preferred, options.needs_browser().then_some(Tier::Browser), session_id.as_ref().map(|_| Tier::Stealth)];
        let cache_key = cache_key(&url, session_id.as_deref(), &self.config.browser.locale, options);
        Ok(Plan {
            crawler: self.clone(),
            url,
            source_url,
            policy: policy(rule),
            lowest: options.pinned.or(needed.into_iter().flatten().max()).unwrap_or(Tier::Http),
            patience,
            filing: Filing { caller: options.caller.clone(), session_id, cache_key, pinned: options.pinned },
            options: options.clone(),
        })
    }
}

fn policy(rule: Option<Rule>) -> Policy {
    let usual = Policy::default();
    let Some(rule) = rule else { return usual };
    Policy {
        min_content_bytes: rule.min_content_bytes.map_or(usual.min_content_bytes, |bytes| bytes as usize),
        escalate_status_codes: rule.escalate_status_codes.unwrap_or(usual.escalate_status_codes),
    }
}
