//! The detector: decides whether a response is the page that was asked for, or a wall in its place.
//!
//! It is a pure function of a response and its parsed tree. Taking a real page for a challenge is the costly mistake,
//! because the host then goes into cooldown for minutes. So the general signatures count only on a page with little
//! other content.

mod account_links;
mod app_shell;
mod consent;
mod observation;
mod own_text;
mod sign_in;
mod signatures;

use std::time::Duration;

use chrono::{DateTime, Utc};
use hermes_fetch::HeaderMap;
use url::Url;

pub(crate) use self::account_links::{is_action_text, is_action_url, names_action};
pub(crate) use self::app_shell::STILL_LOADING;
pub use self::observation::Observation;
use self::own_text::OwnText;
use crate::sites::Sites;
pub use crate::types::{Evidence, Policy, Verdict, Wall};

/// Classifies a response.
pub fn detect(observation: &Observation, policy: &Policy, sites: &Sites) -> Verdict {
    let &Observation { asked, url, status, headers, page, .. } = observation;
    let retry_later = || retry_after(headers, Utc::now()).map(Verdict::RetryLater);
    if status == 429
        && let Some(verdict) = retry_later()
    {
        return verdict;
    }
    let refused = policy.escalate_status_codes.contains(&status);
    let failed = !refused && (!(200..300).contains(&status) || matches!(status, 204 | 205));
    let site = url.host_str().and_then(|host| sites.for_host(host));
    let own = page.and_then(|page| OwnText::unless_full(page, policy.min_content_bytes, app_shell::mount_points()));
    let site_challenge = || site.and_then(|site| signatures::of_site(site.challenge.as_ref()?, page?));
    let signature =
        site_challenge().map(Verdict::Challenge).or_else(|| signatures::general(observation, own.as_ref(), refused));

    match detect_hop(asked, url, sites) {
        Some(Verdict::LoginWall(_)) => return on_listed_host(observation, signature, sites),
        Some(verdict) => return verdict,
        None => {}
    }
    match signature {
        Some(verdict @ (Verdict::Challenge(_) | Verdict::Interstitial(_))) => verdict,
        // Some interstitials have this status and header too, so they are looked for first.
        _ if status == 503
            && let Some(verdict) = retry_later() =>
        {
            verdict
        }
        _ if (!failed || status == 401) && sign_in::is_wall(observation, own.as_ref(), site) => {
            Verdict::LoginWall(Wall::Form)
        }
        _ if failed => Verdict::HttpError,
        Some(refusal) => refusal,
        None if refused => Verdict::Refused(None),
        None if own.as_ref().is_some_and(|own| consent::is_wall(observation, own)) => Verdict::Thin("consent page"),
        None => app_shell::thinness(observation, own.as_ref(), policy.min_content_bytes)
            .map_or(Verdict::Content, Verdict::Thin),
    }
}

/// The verdict on a page of a login or verification host. Only a signed-in crawl gets as far as loading one.
fn on_listed_host(observation: &Observation, signature: Option<Verdict>, sites: &Sites) -> Verdict {
    let &Observation { url, status, page, .. } = observation;
    let mut logins = sites.iter().filter_map(|site| site.login.as_ref());
    let is_login_page = page.is_some_and(|page| logins.any(|login| sign_in::is_login_page(login, url, page)));
    match signature {
        Some(verdict @ Verdict::Challenge(_)) if !is_login_page => verdict,
        None if is_login_page && status < 400 && !page.is_some_and(signatures::shows_captcha) => {
            Verdict::LoginWall(Wall::LoginPage)
        }
        _ => Verdict::LoginWall(Wall::ListedHost),
    }
}

/// Classifies the target of a redirect by its host alone, before it is requested. A host that the caller asked for is
/// never a wall.
pub fn detect_hop(asked: &Url, next: &Url, sites: &Sites) -> Option<Verdict> {
    if let Some(evidence) = signatures::of_host(next).filter(|_| signatures::of_host(asked).is_none()) {
        return Some(Verdict::Challenge(evidence));
    }
    let mut logins = sites.iter().filter_map(|site| site.login.as_ref());
    logins.any(|login| login.lists(next) && !login.lists(asked)).then_some(Verdict::LoginWall(Wall::ListedHost))
}

/// How long `Retry-After` says to wait, and at least one second.
///
/// A date is measured from the response's own `Date`, since the two clocks may differ. Without one it is measured from
/// `now`.
pub fn retry_after(headers: &HeaderMap, now: DateTime<Utc>) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |text| {
        let lenient = || DateTime::parse_from_rfc2822(text).ok().map(|date| date.to_utc());
        httpdate::parse_http_date(text).ok().map(DateTime::from).or_else(lenient)
    };
    let value = header("retry-after")?;
    let seconds = if value.starts_with(|first: char| first.is_ascii_digit())
        && let Ok(seconds) = value.parse::<f64>()
    {
        seconds.ceil() as i64
    } else {
        (date(value)? - header("date").and_then(date).unwrap_or(now)).num_seconds()
    };
    Some(Duration::from_secs(seconds.clamp(1, i32::MAX.into()).unsigned_abs()))
}

#[cfg(test)]
mod tests;
