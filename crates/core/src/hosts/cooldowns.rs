//! Cooldowns: after a challenge or a refusal, no request is sent to the host for a while.
//!
//! A cooldown belongs to a host and a session. It may apply to one URL only, because one forbidden page says little
//! about a site. It may also apply to the lower tiers only, because a site may accept a browser after it has refused a
//! plain request.

mod persistence;

use std::collections::HashSet;
use std::time::Duration;

use chrono::Utc;
use hermes_store::{Cooldown, Store};
use url::Url;

use self::persistence::Persistence;
use crate::types::{Failure, FailureKind, Tier, host_of, normalised};

const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// When this many URLs of a host have been refused, the cooldown applies to the whole host.
const REFUSALS_FOR_WHOLE_HOST: usize = 3;

/// The lengths of cooldowns.
#[derive(Clone, Copy)]
pub struct CooldownLengths {
    /// After a challenge, or a redirect to a login host.
    pub challenge: Duration,
    /// After a 429 without `Retry-After`.
    pub rate_limit: Duration,
    /// After the last tier was refused.
    pub refusal: Duration,
}

/// Why a cooldown starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CooldownReason {
    /// A challenge that needs a person.
    Challenge,
    /// A redirect to a site's login host.
    LoginHost,
    /// A response with a `Retry-After` header.
    RetryAfter { status: u16, wait: Duration },
    /// The last tier that was allowed was refused.
    Refusal { tier: Tier, status: u16, has_signature: bool },
}

pub(super) struct Cooldowns {
    lengths: CooldownLengths,
    persistence: Persistence,
}

/// The cooldowns that apply to one URL and session.
#[derive(Default)]
pub(crate) struct ActiveCooldowns(Vec<Cooldown>);

impl ActiveCooldowns {
    /// Fails if `tier` may not send a request.
    pub fn allow(&self, tier: Tier) -> Result<(), Failure> {
        let blocking = self.0.iter().filter(|cooldown| highest_blocked_tier(cooldown) >= tier);
        let Some(cooldown) = blocking.max_by_key(|cooldown| cooldown.until) else { return Ok(()) };
        let left = (cooldown.until - Utc::now()).to_std().unwrap_or_default().max(Duration::from_millis(1));
        let subject = if cooldown.url.is_some() { "this page of " } else { "" };
        let (host, reason, seconds) = (&cooldown.host, &cooldown.reason, left.as_millis().div_ceil(1000));
        let cause = format!("{subject}{host} is in cooldown for another {seconds} s (reason: {reason})");
        let failure = Failure::new(FailureKind::Cooldown, cause).retry_after(left);
        Err(if self.allow_some_tier() { failure.noting("Mode auto would use a higher tier") } else { failure })
    }

    /// Whether the highest tier may still send a request.
    pub fn allow_some_tier(&self) -> bool {
        self.0.iter().all(|cooldown| highest_blocked_tier(cooldown) < Tier::Stealth)
    }
}

fn highest_blocked_tier(cooldown: &Cooldown) -> Tier {
    cooldown.tier.as_deref().and_then(Tier::named).unwrap_or(Tier::Stealth)
}

impl Cooldowns {
    pub fn new(lengths: CooldownLengths, store: Store) -> Self {
        Self { lengths, persistence: Persistence::new(store) }
    }

    pub async fn active(&self, url: &Url, session_id: Option<&str>) -> ActiveCooldowns {
        let mut active = self.persistence.active(host_of(url), session_id).await;
        active.retain(|cooldown| cooldown.url.as_ref().is_none_or(|only| *only == normalised(url)));
        ActiveCooldowns(active)
    }

    /// Starts a cooldown for `url`'s host, and returns its length.
    pub async fn start(&self, url: &Url, session_id: Option<&str>, reason: CooldownReason) -> Duration {
        use CooldownReason::*;
        let (length, description, tier) = match reason {
            Challenge => (self.lengths.challenge, "challenge".to_owned(), Tier::Stealth),
            LoginHost => (self.lengths.challenge, "redirected to sign in".to_owned(), Tier::Stealth),
            RetryAfter { status, wait } => (wait.min(MAX_RETRY_AFTER), format!("HTTP {status}"), Tier::Stealth),
            Refusal { tier, status: 429, .. } => (self.lengths.rate_limit, "HTTP 429".to_owned(), tier),
            Refusal { tier, status, .. } => (self.lengths.refusal, format!("refused, HTTP {status}"), tier),
        };
        let mut cooldown = Cooldown {
            host: host_of(url).to_owned(),
            session_id: session_id.map(str::to_owned),
            url: None,
            tier: (tier < Tier::Stealth).then(|| tier.name().to_owned()),
            until: Utc::now() + length,
            reason: description,
        };
        if matches!(reason, Refusal { status, has_signature: false, .. } if status != 429) {
            let active = self.persistence.active(&cooldown.host, session_id).await;
            let similar = active.into_iter().filter(|other| highest_blocked_tier(other) >= tier);
            let refused: HashSet<String> = similar.filter_map(|other| other.url).chain([normalised(url)]).collect();
            cooldown.url = (refused.len() < REFUSALS_FOR_WHOLE_HOST).then(|| normalised(url));
        }
        self.persistence.start(cooldown).await;
        length
    }

    pub async fn end(&self, cooldowns: &ActiveCooldowns) {
        for cooldown in &cooldowns.0 {
            self.persistence.end(cooldown).await;
        }
    }
}
