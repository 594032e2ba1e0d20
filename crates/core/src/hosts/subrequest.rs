//! Subrequests: the plain HTTP requests for robots.txt, sitemaps, style sheets and images that a call makes under its
//! permit.
//!
//! A subrequest to the permit's host needs no further slot. Each hop passes the guard and the cooldowns.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use hermes_fetch::{CookieJar, HeaderMap, HttpClient, Purpose, Request, Response};
use url::Url;

use super::cooldowns::{CooldownReason, Cooldowns};
use super::permit::Permit;
use super::slots::Slots;
use crate::detect::retry_after;
use crate::types::{Capture, Deadline, Failure, FailureKind, Tier, check_url, host_of};

pub(crate) const MAX_REDIRECTS: usize = 10;
/// How much of an error page is read to look for a challenge, and for how long.
const ERROR_PAGE_BYTES: usize = 512 * 1024;
const ERROR_PAGE_TIME: Duration = Duration::from_secs(2);

/// The context of one or more subrequests.
#[derive(Clone)]
pub(crate) struct Subrequest<'a> {
    pub permit: &'a Permit,
    /// The tier whose cooldowns apply.
    pub tier: Tier,
    pub deadline: Deadline,
    /// The page that the requests are made for.
    pub referer: Option<&'a Url>,
    pub jar: CookieJar,
    pub obeys_robots: bool,
    /// Whether a request to another host waits for one of its slots. Style sheets do not, just as in a browser.
    pub needs_slot: bool,
}

impl<'a> Subrequest<'a> {
    /// Subrequests with no cookies and no referer.
    pub fn new(permit: &'a Permit, tier: Tier) -> Self {
        Self {
            permit,
            tier,
            deadline: permit.deadline.clone(),
            referer: None,
            jar: CookieJar::default(),
            obeys_robots: permit.requester.obeys_robots,
            needs_slot: true,
        }
    }

    /// Subrequests for the resources of a page, with the cookies of its session.
    pub fn for_page(permit: &'a Permit, page: &'a Capture) -> Self {
        let jar = page.site_state.iter().flat_map(|state| state.cookies.iter().cloned()).collect();
        Self { referer: Some(&page.url), jar, ..Self::new(permit, page.tier) }
    }
}

/// The response at the end of the redirects.
pub(crate) struct Fetched {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    /// Empty unless the status is 2xx.
    pub body: Vec<u8>,
    /// The start of an error page, which may hold a challenge.
    pub error_page: Vec<u8>,
    /// The body was longer than the limit.
    pub truncated: bool,
}

impl Fetched {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// The result of one request.
pub(super) enum Hop {
    Redirect(Url),
    Done(Box<Fetched>),
    /// The server stalled or closed the connection.
    NoResponse(Failure),
}

/// Sends single subrequests. It follows no redirect and ignores robots.txt.
pub(super) struct SubrequestClient {
    http: HttpClient,
    slots: Arc<Slots>,
    cooldowns: Arc<Cooldowns>,
    timeout: Duration,
}

impl SubrequestClient {
    pub fn new(http: HttpClient, slots: Arc<Slots>, cooldowns: Arc<Cooldowns>, timeout: Duration) -> Self {
        Self { http, slots, cooldowns, timeout }
    }

    pub async fn send(
        &self,
        request: &mut Subrequest<'_>,
        url: &Url,
        purpose: Purpose,
        limit: usize,
    ) -> Result<Hop, Failure> {
        check_url(url)?;
        let permit = request.permit;
        if permit.holds(host_of(url)) {
            return self.exchange(request, url, purpose, limit).await;
        }
        let slot = match request.needs_slot {
            true => Some(self.slots.acquire_second(host_of(url), &permit.requester.caller, &request.deadline).await?),
            false => None,
        };
        let sending = async {
            // Requests to another host are anonymous HTTP requests, so check that host's anonymous cooldown.
            if let Some(cooldowns) = request.deadline.bound(self.cooldowns.active(url, None)).await {
                cooldowns.allow(Tier::Http)?;
            }
            self.exchange(request, url, purpose, limit).await
        };
        let hop = sending.await;
        if let Some(slot) = slot {
            request.deadline.bound(slot.release()).await;
        }
        hop
    }

    /// Starts the cooldown for a 429, and returns the failure.
    pub async fn rate_limited(&self, request: &Subrequest<'_>, fetched: &Fetched) -> Failure {
        let reason = match retry_after(&fetched.headers, Utc::now()) {
            Some(wait) => CooldownReason::RetryAfter { status: 429, wait },
            None => CooldownReason::Refusal { tier: request.tier, status: 429, has_signature: false },
        };
        let length = self.cooldowns.start(&fetched.url, request.permit.requester.session_id.as_deref(), reason).await;
        let cause = format!("{} answered HTTP 429", host_of(&fetched.url));
        Failure::new(FailureKind::Refused, cause).with_status(429).retry_after(length)
    }

    async fn exchange(
        &self,
        request: &mut Subrequest<'_>,
        url: &Url,
        purpose: Purpose,
        limit: usize,
    ) -> Result<Hop, Failure> {
        let deadline = request.deadline.within(self.timeout);
        if deadline.left().is_zero() {
            return Err(Failure::no_response(host_of(url)));
        }
        let exchange = async {
            self.cooldowns.active(url, request.permit.requester.session_id.as_deref()).await.allow(request.tier)?;
            let sent = Request { purpose, referer: request.referer, ..Request::new(url) };
            match self.http.get(sent, &mut request.jar).await {
                Ok(response) => Ok(read(url, response, limit).await.unwrap_or_else(Hop::NoResponse)),
                Err(error @ hermes_fetch::Error::HungUp(_)) => Ok(Hop::NoResponse(error.into())),
                Err(error) => Err(error.into()),
            }
        };
        let hop = deadline.bound(Box::pin(exchange)).await;
        hop.unwrap_or_else(|| Ok(Hop::NoResponse(Failure::no_response(host_of(url)))))
    }
}

async fn read(url: &Url, mut response: Response, limit: usize) -> Result<Hop, Failure> {
    if let Some(Ok(next)) = response.location() {
        return Ok(Hop::Redirect(next));
    }
    let (status, headers) = (response.status(), response.headers().clone());
    let mut fetched =
        Fetched { url: url.clone(), status, headers, body: Vec::new(), error_page: Vec::new(), truncated: false };
    if fetched.is_success() {
        read_past(&mut response, limit, &mut fetched.body).await?;
        fetched.truncated = fetched.body.len() > limit;
        fetched.body.truncate(limit);
    } else if !matches!(status, 404 | 410) {
        // The status matters most, so a slow or truncated error page is used as far as it was received.
        let reading = read_past(&mut response, ERROR_PAGE_BYTES, &mut fetched.error_page);
        _ = tokio::time::timeout(ERROR_PAGE_TIME, reading).await;
    }
    Ok(Hop::Done(Box::new(fetched)))
}

/// Appends to `body` until the response ends or `body` is longer than `limit`.
pub(crate) async fn read_past(response: &mut Response, limit: usize, body: &mut Vec<u8>) -> Result<(), Failure> {
    while body.len() <= limit {
        let Some(chunk) = response.chunk().await? else { break };
        body.extend_from_slice(&chunk);
    }
    Ok(())
}

pub(crate) fn too_many_redirects() -> Failure {
    Failure::new(FailureKind::BrokenSite, format!("the site redirected more than {MAX_REDIRECTS} times"))
}
