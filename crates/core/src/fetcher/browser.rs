//! One attempt at the browser or stealth tier: load the page, act on it, expand it, and say what the result lacks.

use std::time::Duration;

use hermes_fetch::browser::{Browsers, Expansion, Hop, Settled, TabOptions};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use super::actions;
use super::attempt::{AttemptContext, AttemptError};
use super::renderer::{RenderError, Renderer, Waited};
use crate::types::{Body, Capture, Deadline, Failure, FailureKind, Tier, Verdict, host_of};

/// The limit on redirects, refreshes and navigations by script together. A page that exceeds it is in a loop.
const MAX_HOPS: usize = 20;
/// Each action may add a navigation and its redirects.
const MAX_HOPS_PER_ACTION: usize = 5;
/// The time for reading a session's cookies after the tier has used all of its own.
const COOKIE_READ_TIME: Duration = Duration::from_millis(300);

pub(super) async fn attempt(browsers: &Browsers, context: &AttemptContext<'_>) -> Result<Capture, AttemptError> {
    let done_by = context.budget();
    let mut result = attempt_in_new_tab(browsers, context, &done_by).await;
    // A browser crash ends every open page, whichever of them caused it, so try once more.
    if matches!(result, Err(RenderError::Browser(hermes_fetch::Error::BrowserLost(_))))
        && !context.plan.options.has_acted()
    {
        result = attempt_in_new_tab(browsers, context, &done_by).await;
    }
    result.map_err(|error| match error {
        RenderError::Browser(error) => error.into(),
        RenderError::Attempt(error) => error,
    })
}

async fn attempt_in_new_tab(
    browsers: &Browsers,
    context: &AttemptContext<'_>,
    done_by: &Deadline,
) -> Result<Capture, RenderError> {
    let options = TabOptions {
        stealth: context.tier == Tier::Stealth,
        load_images: context.plan.options.screenshot,
        state: Some(context.site_state()),
        keep_responses: context
            .sites
            .shop(&context.plan.url)
            .rules
            .map(|rules| rules.responses.clone())
            .unwrap_or_default(),
        ..TabOptions::default()
    };
    let tab = done_by.bound(browsers.open(options)).await;
    let tab = tab.ok_or_else(|| Failure::new(FailureKind::Timeout, "no browser page became free in time"))??;
    let hops = tab.review_hops();
    let renderer = Renderer::new(context, done_by, &tab);
    let result = tokio::select! {
        capture = render(&renderer) => capture,
        stopped = review(context, hops) => stopped,
    };
    // Cookies come from the browser process, so they can be read even if the page is stuck or was stopped.
    if let Some(session) = context.session
        && let Ok(Ok(cookies)) = timeout(done_by.left().max(COOKIE_READ_TIME), tab.cookies()).await
    {
        session.renew_cookies(cookies);
    }
    result
}

/// Checks each top-level navigation before it is sent. Returns only to end the attempt.
async fn review(context: &AttemptContext<'_>, mut hops: Receiver<Hop>) -> Result<Capture, RenderError> {
    let actions = context.plan.options.actions.as_ref().map_or(0, |actions| actions.total());
    let max_hops = MAX_HOPS + MAX_HOPS_PER_ACTION * actions;
    for _ in 0..max_hops {
        let Some(hop) = hops.recv().await else { break };
        match context.check_hop(&hop.from, hop.from_status, &hop.url).await.map_err(RenderError::Attempt)? {
            Some(wall) => return Ok(wall),
            None => hop.allow(),
        }
    }
    hops.recv().await;
    Err(Failure::new(FailureKind::BrokenSite, format!("the page navigated more than {max_hops} times")).into())
}

async fn render(renderer: &Renderer<'_>) -> Result<Capture, RenderError> {
    let Renderer { context, done_by, tab, .. } = *renderer;
    let (url, options) = (&context.plan.url, &context.plan.options);
    let stalled = || RenderError::Attempt(AttemptError::Stalled(Failure::no_response(host_of(url))));
    context.wait_for_response(done_by, tab.go_to(url)).await.ok_or_else(stalled)??;
    if !options.delay.is_zero() {
        // If the time runs out here, the capture below reports that.
        renderer.wait_by.bound(tokio::time::sleep(options.delay)).await;
    }

    let (mut capture, mut waited) = renderer.capture_after_load().await?;
    keep_clearance(renderer, &capture).await;
    if let Some(actions) = &options.actions {
        (capture, waited) = actions::perform(renderer, actions, (capture, waited)).await?;
    }
    if options.expand && waited != Waited::OutOfTime && capture.verdict.is_readable() {
        capture = expand(renderer, capture).await?;
    }
    report_unfinished(context, &mut capture, waited)?;
    report_failed_request(&mut capture);
    if capture.has_body() {
        add_screenshot(renderer, &mut capture).await;
        if let Some(session) = context.session
            && let Some(Ok(state)) = done_by.bound(tab.site_state(|_| true)).await
        {
            session.renew(state);
        }
    }
    Ok(capture)
}

/// Keeps the cookies of an interstitial that has cleared. This comes before any action can add cookies of its own.
async fn keep_clearance(renderer: &Renderer<'_>, capture: &Capture) {
    let Renderer { context, done_by, tab, .. } = *renderer;
    if (context.follows_interstitial || renderer.has_seen_interstitial())
        && context.session.is_none()
        && capture.verdict.is_readable()
        && let Some(Ok(cookies)) = done_by.bound(tab.cookies()).await
    {
        let plan = context.plan;
        context.hosts.clearances.keep(&plan.options.caller, host_of(&plan.url), host_of(&capture.url), cookies);
    }
}

/// Expands the page and captures it again. If that loses the page, the result is the capture from `before`.
async fn expand(renderer: &Renderer<'_>, before: Capture) -> Result<Capture, RenderError> {
    if matches!(before.body, Body::File(..)) {
        return Ok(before);
    }
    // An expanded page takes longer to read, so twice the usual time is kept for that.
    let time = (renderer.wait_by.left() * 2).saturating_sub(renderer.done_by.left());
    let ended = renderer.wait_by.bound(renderer.tab.expand(time)).await.unwrap_or(Ok(Expansion::OutOfTime));
    let expanded = match ended {
        Ok(Expansion::LeftPage) => None,
        Ok(ended) => {
            renderer.capture().await.ok().filter(|after| after.verdict.is_readable()).map(|after| (after, ended))
        }
        Err(error @ hermes_fetch::Error::BrowserLost(_)) => return Err(error.into()),
        Err(_) => None,
    };
    let (mut capture, ended) = expanded.unwrap_or((before, Expansion::Stuck));
    capture.expansion = Some(ended);
    // Another call may get further, so these results must not be cached.
    if matches!(ended, Expansion::OutOfTime | Expansion::Stuck) {
        capture.mark_incomplete("The page could not be expanded to its end. See `omitted`.");
    }
    Ok(capture)
}

/// Marks a page that had not finished as incomplete, and rejects one that shows only a loading notice.
fn report_unfinished(context: &AttemptContext<'_>, capture: &mut Capture, waited: Waited) -> Result<(), Failure> {
    if !capture.verdict.is_readable() || capture.selector_error.is_some() {
        return Ok(());
    }
    let wait_for = &context.plan.options.wait_for;
    let cause = match (waited, wait_for) {
        (Waited::Matched, _) | (Waited::Settled(Settled::Finished), None) => return Ok(()),
        (_, Some(selector)) => format!("Nothing matched wait_for ({})", selector.as_str()),
        (Waited::Settled(Settled::Unfinished), None) => "The page was still loading".into(),
        (Waited::OutOfTime, None) => "The time ran out while the page was loading".into(),
    };
    // With `wait_for` the time also runs out on finished pages, and those may be small.
    let is_just_small = wait_for.is_some() && capture.verdict == Verdict::Content && capture.text_bytes > 0;
    if capture.has_useful_text() || is_just_small {
        capture.mark_incomplete(format!("{cause}, so the text may be incomplete."));
    } else if waited == Waited::OutOfTime {
        return Err(Failure::new(FailureKind::Timeout, "the page showed nothing to read in time"));
    } else {
        (capture.verdict, capture.body) = (Verdict::Thin("still loading"), Body::Empty);
    }
    Ok(())
}

/// An app whose data request failed often says "nothing found", which must not pass for the truth.
fn report_failed_request(capture: &mut Capture) {
    if let Some(request) = capture.observed.failed_request.take() {
        let cause = request.status.map_or("got no complete response".into(), |status| format!("got HTTP {status}"));
        capture.mark_incomplete(format!(
            "A request for the page's data to {} {cause}, so the text may be incomplete or may wrongly say that \
             there is nothing to show.",
            request.host
        ));
    }
}

async fn add_screenshot(renderer: &Renderer<'_>, capture: &mut Capture) {
    if !renderer.context.plan.options.screenshot {
        return;
    }
    let reason = match renderer.tab.url().filter(|url| *url == capture.url) {
        None => "the URL leads to a file, not to a page".into(),
        Some(_) => match renderer.done_by.bound(renderer.tab.screenshot()).await {
            Some(Ok(image)) => return capture.screenshot = Some(image),
            Some(Err(error)) => error.to_string(),
            None => "the time ran out".into(),
        },
    };
    capture.warnings.push(format!("There is no screenshot: {reason}."));
}
