//! Everything that we know about a host: its slots, its cooldowns, its robots.txt, its pace and the tier that it needs.
//!
//! Every request needs a [`Permit`], which [`Hosts::acquire`] gives out.

mod clearances;
mod cooldowns;
mod fair_semaphore;
mod pace;
mod permit;
mod robots;
mod slots;
mod subrequest;

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use hermes_fetch::{HttpClient, Purpose};
use hermes_store::Store;
use quick_cache::sync::Cache;
use url::Url;

use self::clearances::Clearances;
pub use self::cooldowns::CooldownLengths;
use self::cooldowns::Cooldowns;
pub(crate) use self::cooldowns::{ActiveCooldowns, CooldownReason};
use self::pace::{Pace, Turn};
pub(crate) use self::permit::{Permit, Requester};
use self::robots::Robots;
pub(crate) use self::robots::Rules;
pub(crate) use self::slots::LeaseGuard;
pub use self::slots::SlotLimits;
use self::slots::Slots;
pub(crate) use self::subrequest::{Fetched, MAX_REDIRECTS, Subrequest, read_past, too_many_redirects};
use self::subrequest::{Hop, SubrequestClient};
use crate::detect::detect_hop;
use crate::sites::Sites;
use crate::types::{Deadline, Event, Evidence, Failure, FailureKind, Observer, Tier, Verdict, host_of};

const PACED_HOSTS: usize = 1000;
const LEARNED_TIER_TTL: Duration = Duration::from_secs(24 * 3600);

/// The settings of [`Hosts`].
pub(crate) struct HostsConfig {
    pub slots: SlotLimits,
    pub cooldowns: CooldownLengths,
    /// The time limit of one subrequest.
    pub http_timeout: Duration,
}

pub(crate) struct Hosts {
    pub clearances: Clearances,
    store: Store,
    slots: Arc<Slots>,
    cooldowns: Arc<Cooldowns>,
    robots: Robots,
    /// The pace of each host that a site crawl has recently used.
    paces: Cache<String, Arc<Pace>>,
    client: SubrequestClient,
    sites: Arc<Sites>,
    observer: Arc<Observer>,
}

impl Hosts {
    pub fn new(
        config: HostsConfig,
        store: Store,
        http: HttpClient,
        sites: Arc<Sites>,
        observer: Arc<Observer>,
    ) -> Self {
        let slots = Arc::new(Slots::new(config.slots, store.clone()));
        let cooldowns = Arc::new(Cooldowns::new(config.cooldowns, store.clone()));
        let client = SubrequestClient::new(http, Arc::clone(&slots), Arc::clone(&cooldowns), config.http_timeout);
        Self {
            clearances: Clearances::new(),
            paces: Cache::new(PACED_HOSTS),
            store,
            slots,
            cooldowns,
            robots: Robots::new(config.http_timeout),
            client,
            sites,
            observer,
        }
    }

    /// The number of requests that are waiting for a slot.
    pub fn queued(&self) -> usize {
        self.slots.queued()
    }

    /// Waits until `url` may be requested at `tier` or below: it has no cooldown, slots are free, and robots.txt allows
    /// it. All work under the permit must end by `deadline`.
    pub async fn acquire(
        &self,
        url: &Url,
        tier: Tier,
        requester: Requester,
        deadline: Deadline,
    ) -> Result<Permit, Failure> {
        // This first check only saves the wait. The one that counts comes after it.
        self.cooldowns.active(url, requester.session_id.as_deref()).await.allow(tier)?;
        let mut permit = Permit::new(requester, deadline);
        let admitted = async {
            let cooldowns = self.move_to(&permit, url).await?;
            cooldowns.allow(tier)?;
            self.check_robots(&Subrequest::new(&permit, tier), url).await?;
            Ok(cooldowns)
        };
        let admitted: Result<ActiveCooldowns, Failure> = admitted.await;
        if admitted.is_err() {
            permit.release().await;
        }
        permit.cooldowns = admitted?;
        Ok(permit)
    }

    /// Makes `permit` hold a slot of `url`'s host, and returns the cooldowns that then apply to `url`.
    ///
    /// The old slots are released first, so two hosts that redirect to each other cannot deadlock.
    pub async fn move_to(&self, permit: &Permit, url: &Url) -> Result<ActiveCooldowns, Failure> {
        let Requester { caller, session_id, wait, .. } = &permit.requester;
        if !permit.holds(host_of(url)) {
            permit.release().await;
            permit.hold(self.slots.acquire(host_of(url), caller, &permit.deadline, *wait).await?);
        }
        Ok(self.cooldowns.active(url, session_id.as_deref()).await)
    }

    /// Fails if the subrequest obeys robots.txt, and that forbids `url`.
    pub async fn check_robots(&self, request: &Subrequest<'_>, url: &Url) -> Result<(), Failure> {
        if !request.obeys_robots || url.path() == "/robots.txt" || self.robots_rules(request, url).await?.allow(url) {
            return Ok(());
        }
        let cause = format!("the robots.txt of {} forbids this page", host_of(url));
        Err(Failure::new(FailureKind::RobotsDisallowed, cause))
    }

    /// The robots.txt rules of `url`'s origin, from the cache or fetched now.
    pub async fn robots_rules(&self, request: &Subrequest<'_>, url: &Url) -> Result<Arc<Rules>, Failure> {
        self.robots.rules(&self.client, request, url).await
    }

    /// Returns the robots.txt rules of `url`'s origin if they are cached and fresh.
    pub fn cached_robots_rules(&self, url: &Url) -> Option<Arc<Rules>> {
        self.robots.cached(url)
    }

    /// Waits until a site crawl may send its next request to `url`'s host, whose `Crawl-delay` is `delay`.
    pub async fn wait_turn(&self, url: &Url, delay: Duration) -> Turn {
        let new = || Ok::<_, std::convert::Infallible>(Pace::new(self.slots.crawl_limit()));
        let Ok(pace) = self.paces.get_or_insert_with(host_of(url), new);
        pace.wait_turn(&self.store, host_of(url), delay).await
    }

    /// Adapts the pace of site crawls to a response of `url`'s host. `status` is `None` if there was no response.
    pub fn record_response(&self, url: &Url, status: Option<u16>, latency: Option<Duration>) {
        if let Some(pace) = self.paces.get(host_of(url)) {
            pace.record(status, latency);
        }
    }

    /// Makes a subrequest: follows its redirects, and reads at most `limit` bytes of the body.
    pub async fn get(
        &self,
        request: &mut Subrequest<'_>,
        url: &Url,
        purpose: Purpose,
        limit: usize,
    ) -> Result<Fetched, Failure> {
        let (asked, mut url) = (url, url.clone());
        for _ in 0..=MAX_REDIRECTS {
            if matches!(purpose, Purpose::Navigation) {
                self.move_to(request.permit, &url).await?;
            }
            self.check_robots(request, &url).await?;
            match self.client.send(request, &url, purpose, limit).await? {
                Hop::Redirect(next) => match detect_hop(asked, &next, &self.sites) {
                    Some(wall) => return Err(self.redirected_to_wall(request.permit, &url, wall, purpose).await),
                    None => url = next,
                },
                Hop::Done(fetched) => return Ok(*fetched),
                Hop::NoResponse(failure) => return Err(failure),
            }
        }
        Err(too_many_redirects())
    }

    /// The failure for a redirect from `url` to a captcha host or a login host. The redirect is not followed.
    async fn redirected_to_wall(&self, permit: &Permit, url: &Url, wall: Verdict, purpose: Purpose) -> Failure {
        let cause = format!("{} asks for a sign-in or a check first", host_of(url));
        let failure = Failure::new(FailureKind::LoginWall, cause);
        match (wall, purpose) {
            (Verdict::Challenge(evidence), Purpose::Navigation | Purpose::Resource) => {
                self.challenged(permit, url, evidence).await
            }
            (_, Purpose::Navigation) => {
                let length = self.start_cooldown(permit, url, CooldownReason::LoginHost).await;
                Failure { kind: FailureKind::QrLoginWall, ..failure }.retry_after(length)
            }
            _ => failure,
        }
    }

    /// Starts the cooldown for a challenge at `url`, and returns the failure.
    pub async fn challenged(&self, permit: &Permit, url: &Url, evidence: Evidence) -> Failure {
        let length = self.start_cooldown(permit, url, CooldownReason::Challenge).await;
        Failure::challenge(host_of(url), evidence).retry_after(length)
    }

    /// Starts the cooldown for a subrequest that got a 429, and returns the failure.
    pub async fn rate_limited(&self, request: &Subrequest<'_>, fetched: &Fetched) -> Failure {
        self.client.rate_limited(request, fetched).await
    }

    /// Starts a cooldown for `url`'s host and the permit's session, and returns its length.
    pub async fn start_cooldown(&self, permit: &Permit, url: &Url, reason: CooldownReason) -> Duration {
        if matches!(reason, CooldownReason::Challenge) {
            (self.observer)(Event::Challenged);
        }
        self.cooldowns.start(url, permit.requester.session_id.as_deref(), reason).await
    }

    /// Ends the cooldowns that were active when the permit was acquired. One that began later is newer, and stays.
    pub async fn end_cooldowns(&self, permit: &Permit) {
        self.cooldowns.end(&permit.cooldowns).await;
    }

    /// The tier that recently succeeded on `host` after the lower ones were refused.
    pub async fn learned_tier(&self, host: &str) -> Option<Tier> {
        Tier::named(&self.store.remembered_tier(host).await.ok()??)
    }

    pub async fn learn_tier(&self, host: &str, tier: Tier) {
        // If this fails, the next fetch escalates again.
        let _ = self.store.remember_tier(host, tier.name(), Utc::now() + LEARNED_TIER_TTL).await;
    }
}
