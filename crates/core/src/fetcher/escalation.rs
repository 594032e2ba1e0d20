//! The state machine that decides when to escalate to the next tier, and what to return at the end. It does no I/O.

use std::collections::VecDeque;
use std::time::Duration;

use url::Url;

use super::attempt::AttemptError;
use crate::hosts::CooldownReason;
use crate::types::{Attempt, Body, Capture, Evidence, Failure, FailureKind, Tier, Verdict, host_of};

const NO_RESPONSE: &str = "no response";
const INTERSTITIAL: &str = "interstitial";

pub(super) struct Escalation {
    /// The current tier, and then the higher ones that are allowed.
    tiers: VecDeque<Tier>,
    pub attempts: Vec<Attempt>,
    /// The cooldown to start, and the URL whose host it belongs to.
    pub cooldown: Option<(Url, CooldownReason)>,
    /// The tier that succeeded after the site had refused a lower one.
    pub tier_to_learn: Option<Tier>,
    /// The thin page with the most text so far, and why it is thin.
    best: Option<(Capture, &'static str)>,
    /// Why the previous tier escalated.
    previous: Option<Reason>,
    /// Whether the site has refused a lower tier, as opposed to needing JavaScript.
    was_refused: bool,
}

/// How an escalation ends.
pub(super) enum Ending {
    /// The capture to convert.
    Accepted(Capture),
    /// A login wall or an error page. Which failure it is depends on the session.
    Denied(Capture),
    Failed(Failure),
}

/// Why a tier escalates.
enum Reason {
    Thin { tier: Tier, status: u16 },
    Refused(Refusal),
    Failed(Failure),
}

struct Refusal {
    tier: Tier,
    url: Url,
    status: u16,
    evidence: Option<Evidence>,
}

impl Escalation {
    /// `tiers` must not be empty.
    pub fn new(tiers: impl IntoIterator<Item = Tier>) -> Self {
        Self {
            tiers: tiers.into_iter().collect(),
            attempts: Vec::new(),
            cooldown: None,
            tier_to_learn: None,
            best: None,
            previous: None,
            was_refused: false,
        }
    }

    /// The tier to try now.
    pub fn tier(&self) -> Tier {
        self.tiers[0]
    }

    pub fn is_last(&self) -> bool {
        self.tiers.len() == 1
    }

    pub fn has_seen_interstitial(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.reason == INTERSTITIAL)
    }

    /// Makes the current tier the last, because it has performed actions that a higher one would repeat.
    pub fn stop_at_this_tier(&mut self) {
        self.tiers.truncate(1);
        (self.best, self.previous) = (None, None);
    }

    /// Records the current tier's result. Returns `None` if the next tier should be tried.
    pub fn record(&mut self, result: Result<Capture, AttemptError>, took: Duration, has_time: bool) -> Option<Ending> {
        let tier = self.tiers.pop_front().expect("nothing is recorded after the last tier");
        let (status_code, reason) = describe(&result);
        self.attempts.push(Attempt { tier, status_code, reason: reason.to_owned(), millis: took.as_millis() as u64 });

        let reason = match result {
            Ok(capture) => match capture.verdict.clone() {
                Verdict::Content if capture.has_body() => {
                    self.tier_to_learn = (self.was_refused || self.outran_a_stall()).then_some(tier);
                    return Some(Ending::Accepted(capture));
                }
                Verdict::Content => Reason::Thin { tier, status: capture.status },
                Verdict::Thin(why) => self.thin(capture, why),
                Verdict::Refused(evidence) => self.refused(capture, evidence),
                Verdict::Interstitial(evidence) if tier < Tier::Stealth => self.refused(capture, Some(evidence)),
                // An interstitial that does not clear at the highest tier is waiting for a person.
                Verdict::Challenge(evidence) | Verdict::Interstitial(evidence) => {
                    let failure = Failure::challenge(host_of(&capture.url), evidence);
                    return Some(self.fail_with_cooldown(capture, CooldownReason::Challenge, failure));
                }
                Verdict::RetryLater(wait) => {
                    let (host, status) = (host_of(&capture.url), capture.status);
                    let cause = format!("{host} answered HTTP {status} and said when to come back");
                    let failure = Failure::new(FailureKind::Refused, cause);
                    return Some(self.fail_with_cooldown(
                        capture,
                        CooldownReason::RetryAfter { status, wait },
                        failure,
                    ));
                }
                Verdict::LoginWall(_) | Verdict::HttpError => return Some(Ending::Denied(capture)),
            },
            Err(AttemptError::Stalled(failure)) => {
                self.was_refused |= failure.kind != FailureKind::Timeout;
                Reason::Failed(failure)
            }
            Err(AttemptError::Cooldown(failure) | AttemptError::NeedsBrowser(failure)) => Reason::Failed(failure),
            // Scripts may create the element.
            Err(AttemptError::Failed(failure))
                if failure.kind == FailureKind::SelectorNotFound && tier == Tier::Http =>
            {
                Reason::Failed(failure)
            }
            Err(AttemptError::Failed(failure)) => return Some(self.after_error(failure)),
        };
        match reason {
            reason if self.tiers.is_empty() => Some(self.after_last_tier(reason)),
            reason if has_time => {
                self.previous = Some(reason);
                None
            }
            Reason::Failed(failure) => Some(self.partial_or(failure)),
            // A refusal starts no cooldown until every allowed tier has been tried.
            _ => Some(
                self.partial_or(Failure::new(FailureKind::Timeout, "the time ran out before a higher tier could try")),
            ),
        }
    }

    fn thin(&mut self, capture: Capture, why: &'static str) -> Reason {
        let reason = Reason::Thin { tier: capture.tier, status: capture.status };
        if capture.has_body() && self.best.as_ref().is_none_or(|(best, _)| best.text_bytes <= capture.text_bytes) {
            self.best = Some((capture, why));
        }
        reason
    }

    fn refused(&mut self, capture: Capture, evidence: Option<Evidence>) -> Reason {
        self.was_refused = true;
        Reason::Refused(Refusal { tier: capture.tier, url: capture.url, status: capture.status, evidence })
    }

    fn fail_with_cooldown(&mut self, capture: Capture, reason: CooldownReason, failure: Failure) -> Ending {
        self.cooldown = Some((capture.url, reason));
        Ending::Failed(failure.with_status(capture.status))
    }

    /// Whether the last tier took less time than a lower one waited in vain. That tells a site that stalls bots from one
    /// that is only slow.
    fn outran_a_stall(&self) -> bool {
        let Some((last, lower)) = self.attempts.split_last() else { return false };
        lower.iter().any(|attempt| attempt.reason == NO_RESPONSE && attempt.millis > last.millis)
    }

    /// Ends after a tier failed with an error that a higher tier would get too.
    fn after_error(&mut self, failure: Failure) -> Ending {
        use FailureKind::{BrokenSite, BrowserUnavailable, Busy, Timeout, Unreachable};
        if !matches!(failure.kind, BrowserUnavailable | Timeout | Busy | Unreachable | BrokenSite) {
            return Ending::Failed(failure);
        }
        let failure = match self.previous.take() {
            // The lower tier's error is the one to report. The missing browser is only why nothing more was tried.
            Some(Reason::Failed(earlier)) if failure.kind == BrowserUnavailable => {
                earlier.noting(format!("No browser could be tried, see BROWSER_PATH: {}", failure.cause))
            }
            // The HTTP tier says more about a bad certificate than the browser does.
            Some(Reason::Failed(earlier)) if earlier.kind == BrokenSite && failure.kind == BrokenSite => {
                earlier.noting(format!("A browser failed too: {}", failure.cause))
            }
            // A 429 starts a cooldown whether or not a browser could try.
            Some(Reason::Refused(refusal)) if refusal.status == 429 => {
                self.final_refusal(refusal).noting(format!("A higher tier failed too: {}", failure.cause))
            }
            Some(Reason::Refused(Refusal { tier, status, evidence, .. })) => {
                let failure = failure.noting(format!("The site had refused the {tier} tier (HTTP {status})"));
                Failure { evidence: evidence.map(Box::new), ..failure }.with_status(status)
            }
            _ => failure,
        };
        self.partial_or(failure)
    }

    fn after_last_tier(&mut self, reason: Reason) -> Ending {
        match reason {
            Reason::Failed(failure) => self.partial_or(failure),
            Reason::Thin { tier, status } => {
                let hint = if tier == Tier::Http { ". Mode auto would try a browser" } else { "" };
                self.partial(hint).unwrap_or_else(|| {
                    let cause = format!("the page had nothing to read at the {tier} tier{hint}");
                    Ending::Failed(Failure::new(FailureKind::Refused, cause).with_status(status))
                })
            }
            Reason::Refused(refusal) => {
                let has_higher_tier = refusal.tier < Tier::Stealth;
                let failure = self.final_refusal(refusal);
                self.partial_or(if has_higher_tier {
                    failure.noting("Mode auto would try a higher one")
                } else {
                    failure
                })
            }
        }
    }

    /// The failure for a refusal that ends the escalation. It starts a cooldown.
    fn final_refusal(&mut self, Refusal { tier, url, status, evidence }: Refusal) -> Failure {
        let cause = match status {
            200..300 => format!("{} showed the {tier} tier a wall in place of the page (HTTP {status})", host_of(&url)),
            _ => format!("{} refused the {tier} tier (HTTP {status})", host_of(&url)),
        };
        self.cooldown = Some((url, CooldownReason::Refusal { tier, status, has_signature: evidence.is_some() }));
        Failure { evidence: evidence.map(Box::new), ..Failure::new(FailureKind::Refused, cause) }.with_status(status)
    }

    /// Accepts the best thin page as `PARTIAL` if it has useful text, and fails otherwise.
    fn partial_or(&mut self, failure: Failure) -> Ending {
        self.best.take_if(|(best, _)| !best.has_useful_text());
        let setting = if failure.kind == FailureKind::BrowserUnavailable { " (see BROWSER_PATH)" } else { "" };
        self.partial(&format!(". A higher tier failed{setting}: {}", failure.cause)).unwrap_or(Ending::Failed(failure))
    }

    fn partial(&mut self, note: &str) -> Option<Ending> {
        let (mut best, why) = self.best.take()?;
        best.mark_incomplete(format!("The text is probably incomplete ({why}){}.", note.trim_end_matches('.')));
        Some(Ending::Accepted(best))
    }
}

/// The status code and the reason that an [`Attempt`] reports.
fn describe(result: &Result<Capture, AttemptError>) -> (Option<u16>, &'static str) {
    match result {
        Ok(capture) => {
            let reason = match capture.verdict {
                Verdict::Content if matches!(capture.body, Body::NotModified) => "unchanged",
                Verdict::Content => "content",
                Verdict::Thin(reason) => reason,
                Verdict::Refused(_) => "refused",
                Verdict::Interstitial(_) => INTERSTITIAL,
                Verdict::RetryLater(_) => "rate limited",
                Verdict::Challenge(_) => "challenge",
                Verdict::LoginWall(_) => "login wall",
                Verdict::HttpError => "error status",
            };
            (Some(capture.status), reason)
        }
        Err(AttemptError::Stalled(_)) => (None, NO_RESPONSE),
        Err(AttemptError::Cooldown(failure) | AttemptError::NeedsBrowser(failure) | AttemptError::Failed(failure)) => {
            (failure.status_code, failure.kind.code())
        }
    }
}

#[cfg(test)]
mod tests {
    use hermes_markdown::Page;

    use super::*;

    fn capture(tier: Tier, status: u16, verdict: Verdict, text_bytes: usize) -> Result<Capture, AttemptError> {
        let capture = Capture::new(Url::parse("https://shop.test/a").unwrap(), status, tier, verdict);
        let body = Body::Page(Box::new(Page::parse_str("<p>Text", None).unwrap()));
        Ok(Capture { body, text_bytes, ..capture })
    }

    fn record(escalation: &mut Escalation, result: Result<Capture, AttemptError>) -> Option<Ending> {
        escalation.record(result, Duration::from_millis(10), true)
    }

    #[test]
    fn a_tier_is_learned_after_a_refusal_but_not_after_an_app_shell() {
        for (verdict, learned) in [(Verdict::Refused(None), Some(Tier::Browser)), (Verdict::Thin("app shell"), None)] {
            let mut escalation = Escalation::new(Tier::ALL);
            assert!(record(&mut escalation, capture(Tier::Http, 403, verdict, 0)).is_none());
            let ending = record(&mut escalation, capture(Tier::Browser, 200, Verdict::Content, 900));
            assert!(matches!(ending, Some(Ending::Accepted(capture)) if !capture.incomplete));
            assert_eq!((escalation.tier_to_learn, escalation.cooldown), (learned, None));
        }
    }

    #[test]
    fn the_thin_page_with_the_most_text_is_returned_as_partial() {
        let mut escalation = Escalation::new(Tier::ALL);
        assert!(record(&mut escalation, capture(Tier::Http, 200, Verdict::Thin("app shell"), 50)).is_none());
        assert!(record(&mut escalation, capture(Tier::Browser, 200, Verdict::Thin("app shell"), 300)).is_none());
        let ending = record(&mut escalation, capture(Tier::Stealth, 200, Verdict::Thin("app shell"), 60));
        assert!(matches!(ending, Some(Ending::Accepted(best)) if best.incomplete && best.tier == Tier::Browser));
    }

    #[test]
    fn a_refusal_starts_a_cooldown_only_at_the_last_tier() {
        let refusal = |tier| capture(tier, 403, Verdict::Refused(None), 0);
        let mut escalation = Escalation::new(Tier::ALL);
        let ending = escalation.record(refusal(Tier::Http), Duration::ZERO, false);
        assert!(matches!(ending, Some(Ending::Failed(failure)) if failure.kind == FailureKind::Timeout));
        assert_eq!(escalation.cooldown, None);

        let mut escalation = Escalation::new([Tier::Stealth]);
        assert!(matches!(record(&mut escalation, refusal(Tier::Stealth)), Some(Ending::Failed(_))));
        let expected = CooldownReason::Refusal { tier: Tier::Stealth, status: 403, has_signature: false };
        assert_eq!(escalation.cooldown.map(|(_, reason)| reason), Some(expected));
    }
}
