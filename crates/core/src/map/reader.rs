//! Sends the plain, anonymous requests of URL discovery, and classifies their responses.
//!
//! Each request takes its own slot, so other calls to the host can run between two of them. All obey robots.txt.

use std::sync::Arc;
use std::time::Duration;

use hermes_fetch::Purpose;
use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Page, Source};
use tokio::time::Instant;
use url::Url;

use crate::detect::{Observation, detect};
use crate::extract::Extractor;
use crate::hosts::{Fetched, Hosts, Permit, Requester, Rules, Subrequest};
use crate::scrape::links;
use crate::sites::Sites;
use crate::types::{Deadline, Evidence, Failure, FailureKind, PageLinks, Policy, Tier, Verdict, WaitPolicy};

/// The time limit of one request, including its wait for a slot.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What a response turned out to be.
pub(super) enum Response {
    Page {
        title: Option<String>,
        links: PageLinks,
        texts: Vec<String>,
        is_thin: bool,
    },
    /// Not HTML, so it may be a sitemap or a feed.
    File,
    /// A refusal, a check that a browser may pass, or a login wall.
    Blocked(Failure),
    ErrorPage,
}

#[derive(Clone)]
pub(crate) struct Reader {
    pub hosts: Arc<Hosts>,
    pub extractor: Arc<Extractor>,
    pub sites: Arc<Sites>,
    pub caller: String,
    /// With [`WaitPolicy::Background`], requests keep to the pace of a site crawl.
    pub wait: WaitPolicy,
    /// When all requests must have ended.
    pub deadline: Option<Deadline>,
}

impl Reader {
    pub(super) fn is_out_of_time(&self) -> bool {
        self.deadline.as_ref().is_some_and(|deadline| deadline.left().is_zero())
    }

    /// Returns the robots.txt rules of `url`'s origin.
    pub async fn rules(&self, url: &Url) -> Result<Arc<Rules>, Failure> {
        if let Some(rules) = self.hosts.cached_robots_rules(url) {
            return Ok(rules);
        }
        let permit = self.permit(url).await?;
        let rules = self.hosts.robots_rules(&Subrequest::new(&permit, Tier::Http), url).await;
        permit.release().await;
        rules
    }

    /// Asks the server whether a URL that ends like a file is an HTML page. The body is not read.
    pub async fn is_page(&self, url: &Url) -> Result<bool, Failure> {
        let (response, fetched) = self.get(url, Purpose::Resource, 0).await?;
        if let Response::Blocked(failure) = response {
            return Err(failure);
        }
        if fetched.status >= 500 {
            Err(Failure::http_error(fetched.status))
        } else {
            Ok(fetched.is_success() && is_labelled_html(&fetched))
        }
    }

    /// Whether the server serves a URL as something other than HTML. The body is not read.
    ///
    /// An error says nothing about the type, because this request has no session and a private page often answers 404.
    pub async fn is_file(&self, url: &Url) -> bool {
        let answer = self.get(url, Purpose::Resource, 0).await;
        answer.is_ok_and(|(response, fetched)| {
            !matches!(response, Response::Blocked(_)) && fetched.is_success() && !is_labelled_html(&fetched)
        })
    }

    /// Reads at most `limit` bytes. A 429 or a challenge is an error, and starts the host's cooldown.
    pub(super) async fn get(&self, url: &Url, purpose: Purpose, limit: usize) -> Result<(Response, Fetched), Failure> {
        let mut _turn = None;
        if self.wait == WaitPolicy::Background {
            let turn = self.hosts.wait_turn(url, self.rules(url).await?.crawl_delay);
            _turn = Some(match &self.deadline {
                Some(deadline) => deadline.bound(turn).await.ok_or_else(out_of_time)?,
                None => turn.await,
            });
        }
        let permit = self.permit(url).await?;
        let response = Box::pin(self.get_with(&permit, url, purpose, limit)).await;
        permit.release().await;
        response
    }

    async fn permit(&self, url: &Url) -> Result<Permit, Failure> {
        let deadline = self.deadline.clone().unwrap_or_else(|| Deadline::fixed(Instant::now() + TIMEOUT));
        // `get_with` checks robots.txt instead, because the permit is also used to fetch that file.
        let requester =
            Requester { caller: self.caller.clone(), session_id: None, wait: self.wait, obeys_robots: false };
        Box::pin(self.hosts.acquire(url, Tier::Http, requester, deadline)).await
    }

    async fn get_with(
        &self,
        permit: &Permit,
        url: &Url,
        purpose: Purpose,
        limit: usize,
    ) -> Result<(Response, Fetched), Failure> {
        let mut request = Subrequest { obeys_robots: true, ..Subrequest::new(permit, Tier::Http) };
        let began = Instant::now();
        let fetched = self.hosts.get(&mut request, url, purpose, limit).await?;
        if matches!(purpose, Purpose::Navigation) {
            self.hosts.record_response(url, Some(fetched.status), Some(began.elapsed()));
        }
        let (sites, asked) = (Arc::clone(&self.sites), url.clone());
        match self
            .extractor
            .run_sized(fetched.body.len(), move || (classify(&asked, &fetched, &sites), fetched))
            .await?
        {
            (Err(evidence), fetched) => {
                Err(self.hosts.challenged(permit, &fetched.url, evidence).await.with_status(fetched.status))
            }
            (_, fetched) if fetched.status == 429 => Err(self.hosts.rate_limited(&request, &fetched).await),
            (Ok(response), fetched) => Ok((response, fetched)),
        }
    }
}

/// Whether a failure means that the host must get no more requests for now.
pub(super) fn stops_discovery(failure: &Failure) -> bool {
    use FailureKind::{Challenge, Cooldown, QrLoginWall, Refused};
    matches!(failure.kind, Refused | Challenge | QrLoginWall | Cooldown)
}

fn out_of_time() -> Failure {
    Failure::new(FailureKind::Timeout, "the time for mapping the site ran out")
}

fn content_type(fetched: &Fetched) -> Option<&str> {
    fetched.headers.get("content-type").and_then(|label| label.to_str().ok())
}

fn is_labelled_html(fetched: &Fetched) -> bool {
    content_type(fetched).is_some_and(|label| label.to_ascii_lowercase().contains("html"))
}

/// The error is the evidence of a challenge.
fn classify(asked: &Url, fetched: &Fetched, sites: &Sites) -> Result<Response, Evidence> {
    let source = Source { url: Some(&fetched.url), content_type: content_type(fetched) };
    let body = if fetched.is_success() { &fetched.body } else { &fetched.error_page };
    let is_html = !body.is_empty() && formats::sniff(body, source).ok() == Some(Format::Html);
    let page = is_html.then(|| Page::parse(body, source).ok()).flatten();
    let Fetched { url, status, headers, .. } = fetched;
    let observation = Observation { asked, url, status: *status, headers, page: page.as_ref(), rendered: false };
    Ok(match (detect(&observation, &Policy::default(), sites), page) {
        (Verdict::Challenge(evidence), _) => return Err(evidence),
        (Verdict::HttpError, _) => Response::ErrorPage,
        (verdict @ (Verdict::Content | Verdict::Thin(_)), Some(page)) => {
            let (mut links, texts) = links::of_page(&page, false);
            links.is_truncated |= fetched.truncated;
            Response::Page { title: page.title(), links, texts, is_thin: !matches!(verdict, Verdict::Content) }
        }
        (Verdict::Content | Verdict::Thin(_), None) => Response::File,
        (Verdict::LoginWall(_), _) => {
            Response::Blocked(Failure::new(FailureKind::LoginWall, "the site asks for a sign-in"))
        }
        _ if fetched.is_success() => {
            Response::Blocked(Failure::new(FailureKind::Refused, "the site sent a check for browsers instead"))
        }
        _ => Response::Blocked(Failure::http_error(*status)),
    })
}
