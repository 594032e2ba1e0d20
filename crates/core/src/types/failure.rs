//! Every way in which a call can fail. A failure's status, code, advice and `retriable` are derived here and nowhere else.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::actions::{ActionReport, Actions};
use super::request::Tier;
use super::verdict::Evidence;

/// What went wrong. Failed jobs are stored under these names, so a serialised name never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The guard blocked an address that the operator can allow.
    #[serde(rename = "closed_address")]
    BlockedAddress,
    /// The guard blocked an address that no setting allows.
    #[serde(rename = "sealed_address")]
    AlwaysBlockedAddress,
    /// Every tier allowed was refused or got nothing to read.
    Refused,
    /// robots.txt forbids the page.
    RobotsDisallowed,
    /// A challenge needs a person.
    Challenge,
    /// The page is behind the login of a site that has a QR login.
    QrLoginWall,
    /// The page is behind the login of any other site.
    LoginWall,
    /// The host is in cooldown.
    Cooldown,
    /// The deadline passed.
    Timeout,
    /// The URL is not accepted.
    InvalidUrl,
    /// The site redirected to a URL that is not accepted.
    InvalidRedirect,
    /// No slot became free in time.
    Busy,
    /// The content is past a limit.
    TooLarge,
    /// A file of a known type could not be read.
    ConversionFailed,
    /// A bug in this program.
    Internal,
    /// No such job, for this caller.
    JobNotFound,
    /// No such site crawl, for this caller.
    SiteNotFound,
    /// No such session, for this caller and site.
    SessionNotFound,
    /// The session has expired, or the site has signed it out.
    SessionExpired,
    /// The session cannot be decrypted with this key.
    #[serde(rename = "session_sealed")]
    DecryptFailed,
    /// An error status that is caused by the request.
    ClientError,
    /// An error status that is caused by the site.
    ServerError,
    /// A connection failed, and may succeed next time.
    Unreachable,
    /// The site answers in a way that will fail again: a bad certificate, endless redirects.
    BrokenSite,
    /// The content is of a type that has no text.
    Unsupported,
    /// No element matches the selector.
    SelectorNotFound,
    /// An action could not be done.
    ActionFailed,
    /// The operator does not allow actions with a session.
    ActionNotAllowed,
    /// The browser is missing, or cannot run.
    BrowserUnavailable,
    /// The database or the result store fails.
    StoreUnavailable,
    /// A login could not begin.
    LoginInitFailed,
    /// There is no key to encrypt a new session with.
    NoSessionKey,
    /// No such login, for this caller.
    LoginNotFound,
    /// A login's QR code could not be read.
    QrDecodeFailed,
}

impl FailureKind {
    /// The `status` of a result.
    pub fn status(self) -> &'static str {
        match self {
            Self::BlockedAddress | Self::AlwaysBlockedAddress | Self::Refused | Self::RobotsDisallowed => "BLOCKED",
            Self::Challenge => "CAPTCHA_REQUIRED",
            Self::QrLoginWall | Self::LoginWall => "LOGIN_REQUIRED",
            Self::Cooldown => "COOLDOWN",
            Self::Timeout => "TIMEOUT",
            _ => "FAILED",
        }
    }

    /// The `error_code` of a result.
    pub fn code(self) -> &'static str {
        match self {
            Self::BlockedAddress | Self::AlwaysBlockedAddress => "SSRF_BLOCKED",
            Self::Refused => "UPSTREAM_BLOCKED",
            Self::RobotsDisallowed => "ROBOTS_DISALLOWED",
            Self::Challenge => "CHALLENGE_NOT_SOLVED",
            Self::QrLoginWall | Self::LoginWall => "LOGIN_WALL",
            Self::Cooldown => "CHALLENGE_COOLDOWN",
            Self::Timeout => "FETCH_TIMEOUT",
            Self::InvalidUrl | Self::InvalidRedirect => "INVALID_URL",
            Self::Busy => "RATE_LIMITED",
            Self::TooLarge => "CONTENT_TOO_LARGE",
            Self::ConversionFailed => "CONVERSION_FAILED",
            Self::Internal => "INTERNAL_ERROR",
            Self::JobNotFound | Self::SiteNotFound => "JOB_NOT_FOUND",
            Self::SessionNotFound => "SESSION_NOT_FOUND",
            Self::SessionExpired => "SESSION_EXPIRED",
            Self::DecryptFailed => "PROFILE_DECRYPT_FAILED",
            Self::ClientError | Self::ServerError => "HTTP_ERROR",
            Self::Unreachable | Self::BrokenSite => "NETWORK_ERROR",
            Self::Unsupported => "UNSUPPORTED_CONTENT",
            Self::SelectorNotFound => "SELECTOR_NOT_FOUND",
            Self::ActionFailed => "ACTION_FAILED",
            Self::ActionNotAllowed => "ACTION_NOT_ALLOWED",
            Self::BrowserUnavailable => "BROWSER_UNAVAILABLE",
            Self::StoreUnavailable => "STORE_UNAVAILABLE",
            Self::LoginInitFailed | Self::NoSessionKey => "LOGIN_INIT_FAILED",
            Self::LoginNotFound => "LOGIN_NOT_FOUND",
            Self::QrDecodeFailed => "QR_DECODE_FAILED",
        }
    }

    /// The kind for a stored error code, for a failure whose own kind is from a newer release.
    pub(crate) fn with_code(code: &str, status_code: Option<u16>) -> Self {
        use FailureKind::*;
        let http_error = Failure::http_error(status_code.unwrap_or_default()).kind;
        let kinds = [
            http_error,
            BlockedAddress,
            Refused,
            RobotsDisallowed,
            Challenge,
            LoginWall,
            Cooldown,
            Timeout,
            InvalidUrl,
            Busy,
            TooLarge,
            ConversionFailed,
            JobNotFound,
            SessionNotFound,
            SessionExpired,
            DecryptFailed,
            Unreachable,
            Unsupported,
            SelectorNotFound,
            BrowserUnavailable,
            StoreUnavailable,
        ];
        kinds.into_iter().find(|kind| kind.code() == code).unwrap_or(Internal)
    }

    /// Whether the same call may work later.
    pub fn retriable(self) -> bool {
        use FailureKind::*;
        matches!(self, Timeout | Cooldown | Busy | Refused | StoreUnavailable | ServerError | Unreachable)
    }

    /// What to do next, in the terms of the MCP tools.
    pub fn advice(self) -> &'static str {
        match self {
            Self::BlockedAddress => {
                "Only public addresses are read. The operator can allow a range with ALLOW_PRIVATE_NETWORKS."
            }
            Self::AlwaysBlockedAddress => "ALLOW_PRIVATE_NETWORKS cannot allow this address. Use a public one.",
            Self::Refused => "Use another source, or try again later.",
            Self::RobotsDisallowed => "Use another source.",
            Self::Challenge => {
                "Do not retry: use another source. Or the user can solve it with `hermes-crawler login --window URL`, \
                 which gives a session_id to crawl with."
            }
            Self::QrLoginWall => {
                "If the user wants to sign in, call begin_login with this URL (on the command line: `hermes-crawler \
                 login URL`, or `hermes-crawler login --window URL` for any other method), then crawl again with the \
                 session_id."
            }
            Self::LoginWall => {
                "The user can sign in with `hermes-crawler login --window URL`, or export their browser's cookies and \
                 run `hermes-crawler sessions import --domain DOMAIN FILE`. Then crawl again with that session_id."
            }
            Self::ActionFailed => {
                "`controls` lists what the page offered. A new call starts from the URL again, so it repeats the \
                 earlier actions and their effects."
            }
            Self::ActionNotAllowed => {
                "Use crawl_url to read the page. The operator can set ALLOW_SESSION_ACTIONS=true."
            }
            Self::Cooldown => "No request was sent. Retry after that time, or use another source.",
            Self::Timeout => "Try again, with a longer timeout_seconds if the site is slow.",
            Self::InvalidUrl => "Give an http or https URL, such as https://example.com/page.",
            Self::InvalidRedirect => "Use another source, or look for a web version of the page.",
            Self::Busy => "Try again in a few seconds.",
            Self::TooLarge => "Look for a smaller page or file with the same content.",
            Self::ConversionFailed => "Look for another copy, or for an HTML version.",
            Self::Internal => "This is a bug in hermes-crawler. Please report it with the URL.",
            Self::SiteNotFound => "Site crawls expire, so call crawl_site again for a new site_id.",
            Self::JobNotFound => "Results expire, so call crawl_url again for a new job_id.",
            Self::SessionNotFound => {
                "Use a session that was made for this site, or sign in with begin_login or `hermes-crawler sessions \
                 import`."
            }
            Self::SessionExpired => "Sign in again, with begin_login or `hermes-crawler sessions import`.",
            Self::DecryptFailed => {
                "Nothing was deleted. The operator can restore the PROFILE_ENCRYPTION_KEY that encrypted it, or the \
                 user can sign in again."
            }
            Self::ClientError => "Check the URL, or look for the page elsewhere on the site.",
            Self::ServerError => "Try again later.",
            Self::Unreachable => "Check the URL, and try again later.",
            Self::BrokenSite => "Trying again will not help: use another source.",
            Self::Unsupported => {
                "Web pages, text, PDF, Office and OpenDocument files, EPUB, CSV, notebooks, feeds and images can be read."
            }
            Self::SelectorNotFound => "Try again with another selector, or with none.",
            Self::BrowserUnavailable => {
                "`hermes-crawler doctor` checks the browser. If there is none, install Chromium, Chrome or Edge, or \
                 name one in BROWSER_PATH."
            }
            Self::StoreUnavailable => "Try again later. The operator can run `hermes-crawler doctor`.",
            Self::LoginInitFailed => "`hermes-crawler sessions import` gives any site a session from exported cookies.",
            Self::NoSessionKey => "The operator can set it, for example to the output of `openssl rand -base64 32`.",
            Self::LoginNotFound => "Call begin_login for a new one.",
            Self::QrDecodeFailed => "Call begin_login for a new code.",
        }
    }
}

/// One tier's attempt at a page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    /// Which tier.
    pub tier: Tier,
    /// The status of the last response, if one came.
    pub status_code: Option<u16>,
    /// What the tier found, in a few words of our own.
    pub reason: String,
    /// How long it took.
    pub millis: u64,
}

/// A failed call. It displays as its cause, then what to do next.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// What went wrong.
    pub kind: FailureKind,
    /// The cause in words, with no text of the page and no secret.
    pub cause: String,
    /// The site's HTTP status, where that is part of the cause.
    pub status_code: Option<u16>,
    /// How long to wait before the same call.
    pub retry_after_seconds: Option<u64>,
    /// What each tier found.
    pub attempts: Vec<Attempt>,
    /// The signature that matched.
    pub evidence: Option<Box<Evidence>>,
    /// The start of an error response in JSON or plain text. It is untrusted text.
    pub error_body: Option<Box<str>>,
    /// Set if any action was started. The failure is then final.
    pub actions: Option<Box<ActionReport>>,
}

impl Failure {
    /// A failure with only its cause.
    pub fn new(kind: FailureKind, cause: impl Display) -> Self {
        let retry_after_seconds = (kind == FailureKind::Busy).then_some(5);
        Self {
            kind,
            cause: cause.to_string(),
            status_code: None,
            retry_after_seconds,
            attempts: Vec::new(),
            evidence: None,
            error_body: None,
            actions: None,
        }
    }

    /// Whether the same call may work later, and is safe to repeat.
    pub fn retriable(&self) -> bool {
        self.kind.retriable() && self.actions.is_none()
    }

    /// Makes the failure final if any of `actions` was started.
    pub(crate) fn after_actions(mut self, actions: Option<&Actions>) -> Self {
        if let Some(started @ 1..) = actions.map(Actions::started) {
            self.actions.get_or_insert_default().started = started;
        }
        self
    }

    /// The failure for an error page.
    pub(crate) fn http_error(status: u16) -> Self {
        let kind = if status >= 500 || matches!(status, 408 | 429) {
            FailureKind::ServerError
        } else {
            FailureKind::ClientError
        };
        let meaning = if matches!(status, 204 | 205) { ", which means that it has no content to send" } else { "" };
        Self::new(kind, format!("the site answered HTTP {status}{meaning}")).with_status(status)
    }

    pub(crate) fn no_response(host: &str) -> Self {
        Self::new(FailureKind::Timeout, format!("{host} did not answer in time"))
    }

    pub(crate) fn challenge(host: &str, evidence: Evidence) -> Self {
        let cause = format!("{host} shows a challenge that needs a person ({})", evidence.provider);
        Self { evidence: Some(Box::new(evidence)), ..Self::new(FailureKind::Challenge, cause) }
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status_code: Some(status), ..self }
    }

    /// Sets the time to wait before a retry, rounded up to whole seconds.
    pub(crate) fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after_seconds: Some(wait.as_millis().div_ceil(1000) as u64), ..self }
    }

    /// Adds a sentence to the cause.
    pub(crate) fn noting(mut self, note: impl Display) -> Self {
        self.cause = format!("{}. {note}", self.cause.trim_end_matches('.'));
        self
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = self.cause.trim_end().trim_end_matches('.');
        // Capitalise the first word, unless it is a host name.
        let first_word = cause.split(' ').next().unwrap_or_default();
        if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            write!(f, "{}{}", cause[..1].to_ascii_uppercase(), &cause[1..])?;
        } else {
            f.write_str(cause)?;
        }
        let Some(report) = self.actions.as_ref().filter(|report| report.failed_action.is_none()) else {
            return write!(f, ". {}", self.kind.advice());
        };
        write!(f, ". {} of the actions had been started, and may have had effects.", report.started)?;
        if self.kind.retriable() {
            f.write_str(" Check the site's state before you repeat them.")
        } else {
            write!(f, " {}", self.kind.advice())
        }
    }
}

impl std::error::Error for Failure {}

impl From<hermes_fetch::Error> for Failure {
    fn from(error: hermes_fetch::Error) -> Self {
        use hermes_fetch::Error::*;
        let kind = match &error {
            Blocked(address) if address.can_be_opened() => FailureKind::BlockedAddress,
            Blocked(_) => FailureKind::AlwaysBlockedAddress,
            Dns(_) | Connect(_) | Proxy(_) | HungUp(_) | Body(_) => FailureKind::Unreachable,
            Tls(_) | UnknownIssuer(_) | MalformedResponse(_) | Protocol(_) => FailureKind::BrokenSite,
            NonWebRedirect(_) => FailureKind::InvalidRedirect,
            TooLarge(_) | PageMemory => FailureKind::TooLarge,
            BrowserUnavailable(_) | BrowserLost(_) => FailureKind::BrowserUnavailable,
        };
        Self::new(kind, error)
    }
}

impl From<hermes_markdown::Error> for Failure {
    fn from(error: hermes_markdown::Error) -> Self {
        use hermes_markdown::Error::*;
        let kind = match error {
            TooLarge(_) => FailureKind::TooLarge,
            SelectorNotFound(_) => FailureKind::SelectorNotFound,
            Unsupported(_) => FailureKind::Unsupported,
            Unreadable(_) => FailureKind::ConversionFailed,
        };
        Self::new(kind, error)
    }
}

impl From<hermes_store::Error> for Failure {
    fn from(error: hermes_store::Error) -> Self {
        Self::new(FailureKind::StoreUnavailable, error)
    }
}

impl From<tokio::task::JoinError> for Failure {
    fn from(_: tokio::task::JoinError) -> Self {
        Self::new(FailureKind::Internal, "the work on this call stopped unexpectedly")
    }
}
