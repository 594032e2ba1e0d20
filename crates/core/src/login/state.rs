//! The state machine of a login. It turns a series of samples into a status, does no I/O and reads no clock.
//!
//! A stage counts only after it has lasted for a while. An advert may be shown where the code will be, "expired" may flash
//! before a renewal, redirects may pass through a partner's domain, and scripts go on setting cookies after the home page
//! has appeared.

use std::time::Duration;

use hermes_store::{LoginProgress, LoginStatus};
use url::Url;

use super::qr::Drawing;
use super::stage::Stage;

/// How long the first code must stay before it is published.
const FIRST_CODE_DELAY: Duration = Duration::from_millis(1500);
/// The same for one that leads off the site, or that cannot be read.
const SUSPECT_CODE_DELAY: Duration = Duration::from_secs(10);
/// How long the page may take to show a code.
const CODE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long an expired code or a foreign host must last to count.
const GRACE: Duration = Duration::from_secs(3);
/// Taobao signs in by script for about 8 s after its last redirect, with pauses that look like the end.
const MIN_SETTLING: Duration = Duration::from_secs(10);
const QUIET: Duration = Duration::from_secs(3);
/// Some pages never stop writing cookies.
const MAX_SETTLING: Duration = Duration::from_secs(20);

/// How long the site may take to show that the user is signed in.
const PROOF_TIMEOUT: Duration = Duration::from_secs(45);

pub(super) const NOT_SIGNED_IN: &str = "The site left its login page, but shows no sign that anybody is signed in. \
    Nothing was stored. Begin again, or use `hermes-crawler sessions import`.";
const CHALLENGED: &str = "The login page shows a challenge that needs a person. If scanning and confirming in the app \
    does not get past it, cancel this login and use `hermes-crawler sessions import`.";

/// A code on the page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Code {
    /// Its payload, which leads to the site.
    OnSite(String),
    /// Its payload, which does not.
    OffSite(String),
    /// A PNG of something like a code, which could not be read.
    Unreadable(Vec<u8>),
}

/// What the browser showed at one moment.
pub(super) struct LoginSample {
    pub stage: Stage,
    pub url: Option<Url>,
    pub code: Option<Code>,
    /// Whether the login page shows a challenge.
    pub challenged: bool,
    /// A hash of the page's URL and the site's cookies, once it is signed in.
    pub cookies: u64,
}

/// A value, and since when it has been the same.
struct Debounced<T> {
    value: T,
    since: Duration,
}

impl<T: PartialEq> Debounced<T> {
    fn new(value: T) -> Self {
        Self { value, since: Duration::ZERO }
    }

    /// Records the value at `now`, and returns how long it has been the same.
    fn update(&mut self, value: T, now: Duration) -> Duration {
        if value != self.value {
            *self = Self { value, since: now };
        }
        now - self.since
    }
}

pub(super) struct LoginState {
    /// What callers are told. [`LoginStatus::Success`] means that the session should be stored now.
    pub progress: LoginProgress,
    /// Where the code was shown.
    pub code_page: Option<Url>,
    published: Option<Code>,
    stage: Debounced<Stage>,
    code: Debounced<Option<Code>>,
    cookies: Debounced<u64>,
}

impl LoginState {
    pub fn new() -> Self {
        Self {
            progress: LoginProgress::default(),
            code_page: None,
            published: None,
            stage: Debounced::new(Stage::Navigating),
            code: Debounced::new(None),
            cookies: Debounced::new(0),
        }
    }

    /// Records a sample at `now`, which counts from the login page's first response. When little time is `left`, it does not
    /// wait for the cookies to stop changing.
    pub fn advance(&mut self, sample: LoginSample, now: Duration, left: Duration) {
        let LoginSample { stage, url, code, challenged, cookies } = sample;
        let code_held = self.code.update(code, now);
        if stage == Stage::Navigating && self.published.is_some() {
            return;
        }
        let (held, quiet) = (self.stage.update(stage.clone(), now), self.cookies.update(cookies, now));
        if let Stage::Foreign(host) = &stage {
            if held >= GRACE {
                let cause = format!("The browser was sent to {host}, which is not one of the site's domains.");
                self.set_status(LoginStatus::Failed, Some(format!("{cause} Nothing was stored.")));
            }
            return;
        }
        if self.published.is_none() {
            return self.start(&stage, url, challenged, code_held, now);
        }
        match stage {
            // The challenge may belong to a password form beside the code, so the code is still offered.
            Stage::Waiting if challenged => {
                let renewed = self.publish_code(code_held, Duration::ZERO);
                self.set_status(
                    if renewed { LoginStatus::QrReady } else { self.progress.status },
                    Some(CHALLENGED.into()),
                );
            }
            Stage::Scanned if challenged => self.set_status(LoginStatus::Scanned, Some(CHALLENGED.into())),
            Stage::Waiting => {
                let renewed = self.publish_code(code_held, Duration::ZERO);
                // The page hides its "scanned" a moment before it moves on.
                if renewed || held >= GRACE {
                    self.set_ready();
                }
            }
            Stage::Scanned => self
                .set_status(LoginStatus::Scanned, Some("Scanned. The login must now be confirmed in the app.".into())),
            Stage::Expired if held >= GRACE => self.set_status(LoginStatus::Expired, None),
            Stage::Error(status) => {
                let message =
                    format!("The site answered HTTP {status} after the login page. If this lasts, begin again.");
                self.set_status(LoginStatus::Scanned, Some(message));
            }
            Stage::Verification => {
                let message = "The site asks for further verification. If the app offers it, finish it \
                    there. If not, cancel this login and use `hermes-crawler sessions import`.";
                self.set_status(LoginStatus::Scanned, Some(message.into()));
            }
            Stage::SignedIn if held >= MIN_SETTLING && quiet >= QUIET || held >= MAX_SETTLING || left <= GRACE => {
                self.set_status(LoginStatus::Success, None);
            }
            Stage::Unproven if held >= PROOF_TIMEOUT => {
                self.set_status(LoginStatus::Failed, Some(NOT_SIGNED_IN.into()))
            }
            Stage::SignedIn | Stage::Unproven | Stage::Finishing => {
                self.set_status(
                    LoginStatus::Scanned,
                    Some("The site is finishing the login, which takes about 10 s.".into()),
                );
            }
            Stage::Navigating | Stage::Expired | Stage::Foreign(_) => {}
        }
    }

    /// Until a code has been published nobody can have scanned one, so no page is a success.
    fn start(&mut self, stage: &Stage, url: Option<Url>, challenged: bool, code_held: Duration, now: Duration) {
        if !matches!(stage, Stage::Expired | Stage::Navigating) && self.publish_code(code_held, FIRST_CODE_DELAY) {
            self.code_page = url;
            self.set_ready();
        } else if now >= CODE_TIMEOUT {
            let cause = match stage {
                _ if challenged => "The site showed a challenge that needs a person, and no QR code.",
                Stage::Verification => "The site asked for verification before it showed a QR code.",
                Stage::Expired => "The login page says from the start that its code has expired.",
                _ => "The login page showed no QR code. If the page has changed, SITES_FILE can correct its entry.",
            };
            self.set_status(LoginStatus::Failed, Some(cause.into()));
        }
    }

    /// Publishes the current code if it is new and has stayed long enough. Returns whether it did.
    fn publish_code(&mut self, held: Duration, steady: Duration) -> bool {
        let Some(code) = self.code.value.as_ref().filter(|code| Some(*code) != self.published.as_ref()) else {
            return false;
        };
        let payload = match code {
            Code::OnSite(payload) if held >= steady => Some(payload),
            Code::OffSite(payload) if held >= SUSPECT_CODE_DELAY => Some(payload),
            // If a code could be read before, this is the same code with a notice over it.
            Code::Unreadable(_) if held >= SUSPECT_CODE_DELAY && self.progress.qr_payload.is_none() => None,
            _ => return false,
        };
        self.progress.qr_png = match code {
            Code::Unreadable(png) => Some(png.clone()),
            _ => payload.and_then(|payload| Drawing::of(payload)).map(|drawing| drawing.png()),
        };
        self.progress.qr_payload = payload.cloned();
        self.progress.domain_mismatch = matches!(code, Code::OffSite(_));
        self.published = Some(code.clone());
        true
    }

    fn set_ready(&mut self) {
        let unread = "This code could not be read, so where it leads was not checked. It is shown as the site drew it.";
        self.set_status(LoginStatus::QrReady, self.progress.qr_payload.is_none().then(|| unread.into()));
    }

    fn set_status(&mut self, status: LoginStatus, message: Option<String>) {
        (self.progress.status, self.progress.message) = (status, message);
    }
}

#[cfg(test)]
mod tests;
