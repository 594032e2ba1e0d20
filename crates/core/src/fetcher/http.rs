//! The HTTP tier: plain requests that follow redirects and refreshes to a page.

use bytes::Bytes;
use hermes_fetch::{CookieJar, HttpClient, Request, Response};
use hermes_markdown::Source;
use hermes_markdown::formats::{Start, sniff_start};
use url::{Position, Url};

use super::attempt::{AttemptContext, AttemptError};
use super::parse::{Parsed, RawBody, Received, content_type, parse};
use crate::hosts::{MAX_REDIRECTS, read_past, too_many_redirects};
use crate::types::{Body, Capture, Deadline, Failure, FailureKind, Verdict, host_of};

/// How much of a body is needed to detect its format.
const SNIFF_BYTES: usize = 2048;
/// How much of an error page is read to look for a challenge.
const ERROR_PAGE_BYTES: usize = 512 * 1024;

pub(super) async fn attempt(client: &HttpClient, context: &AttemptContext<'_>) -> Result<Capture, AttemptError> {
    let mut jar: CookieJar = context.site_state().cookies.into_iter().collect();
    let (mut url, mut referer, mut reloaded) = (context.plan.url.clone(), None, false);
    let mut done_by = context.budget();
    for _ in 0..=MAX_REDIRECTS {
        let validators = context.validators_for(&url);
        let request = Request {
            referer: referer.as_ref(),
            etag: validators.and_then(|validators| validators.etag.as_deref()),
            last_modified: validators.and_then(|validators| validators.last_modified.as_deref()),
            ..Request::new(&url)
        };
        let response = context.wait_for_response(&done_by, client.get(request, &mut jar)).await;
        let response = response.ok_or_else(|| AttemptError::Stalled(Failure::no_response(host_of(&url))))??;
        if let Some(session) = context.session {
            session.renew_cookies(jar.cookies().to_vec());
        }
        let status = response.status();
        if status == 304 && validators.is_some() {
            return Ok(Capture {
                body: Body::NotModified,
                ..Capture::new(url, status, context.tier, Verdict::Content)
            });
        }
        let next = match response.location() {
            Some(next) => next.map_err(|error| {
                Failure::new(FailureKind::BrokenSite, format!("the site redirected to an invalid URL ({error})"))
            })?,
            None => {
                let received = read(context, &done_by, url.clone(), response).await?;
                let sets_cookie = received.headers.contains_key("set-cookie");
                let Parsed { capture, refresh } = parse(context, received).await?;
                // A page that refreshes to itself is a live page, unless it is testing whether a cookie comes back.
                let is_reload = |next: &Url| next[..Position::AfterQuery] == url[..Position::AfterQuery];
                let Some(next) = refresh.filter(|next| !is_reload(next) || sets_cookie && !reloaded) else {
                    return Ok(capture);
                };
                reloaded |= is_reload(&next);
                referer = Some(url.clone());
                next
            }
        };
        if let Some(wall) = context.check_hop(&url, status, &next).await? {
            return Ok(wall);
        }
        // The wait for another host's slot does not count against the tier's time limit.
        if host_of(&next) != host_of(&url) {
            done_by = context.budget();
        }
        url = next;
    }
    Err(too_many_redirects().into())
}

async fn read(
    context: &AttemptContext<'_>,
    done_by: &Deadline,
    url: Url,
    mut response: Response,
) -> Result<Received, Failure> {
    let (status, headers) = (response.status(), response.headers().clone());
    let mut body = Vec::new();
    if (200..300).contains(&status) {
        let content_type = content_type(&headers);
        let source = Source { url: Some(&url), content_type: content_type.as_deref() };
        read_content(context, done_by, &mut response, source, &mut body).await?;
    } else {
        // The status matters most, so a slow, long or truncated error page is used as far as it was received.
        context.wait_for_response(done_by, read_past(&mut response, ERROR_PAGE_BYTES, &mut body)).await;
    }
    Ok(Received { url, status, headers, body: RawBody::Sent(Bytes::from(body)) })
}

/// Reads a whole body, but stops as soon as it is known to be too large or of an unsupported type.
async fn read_content(
    context: &AttemptContext<'_>,
    done_by: &Deadline,
    response: &mut Response,
    source: Source<'_>,
    body: &mut Vec<u8>,
) -> Result<(), Failure> {
    let limits = context.extractor.limits();
    let too_slow = || Failure::new(FailureKind::Timeout, "the site began to answer, but did not finish in time");
    context.wait_fairly(done_by, read_past(response, SNIFF_BYTES, body)).await.ok_or_else(too_slow)??;
    if body.is_empty() {
        return Ok(());
    }
    limits.admit(body, body.len(), source)?;
    // The tier's own time limit is meant for pages. A large file may use all the time that the call has.
    let (limit, done_by) = match sniff_start(body, source) {
        Start::Binary => (limits.document, &context.permit.deadline),
        _ => (limits.html, done_by),
    };
    if body.len() > SNIFF_BYTES {
        context.wait_fairly(done_by, read_past(response, limit, body)).await.ok_or_else(too_slow)??;
    }
    limits.admit(body, body.len(), source)
}
