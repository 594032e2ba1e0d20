//! Every way in which a call can fail. A failure's status, code, advice and `retriable` are derived here and nowhere else.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::detect::Evidence;
use crate::request::Tier;

/// What went wrong. Failed jobs are stored under these names, so a variant is never renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The guard refused an address that an operator may open.
    ClosedAddress,
    /// The guard refused an address that no setting opens.
    SealedAddress,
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
    /// The site is being left alone.
    Cooldown,
    /// The deadline passed.
    Timeout,
    /// The address is not a plain web address.
    InvalidUrl,
    /// No slot came free in time.
    Busy,
    /// The content is past a limit.
    TooLarge,
    /// A file of a known type could not be read.
    ConversionFailed,
    /// A bug of ours.
    Internal,
    /// No such job, for this caller.
    JobNotFound,
    /// No such session, for this caller and site.
    SessionNotFound,
    /// The session has run out, or the site has signed it out.
    SessionExpired,
    /// The session's record does not open with this key.
    SessionSealed,
    /// A status that says the request is at fault.
    ClientError,
    /// A status that says the site is at fault.
    ServerError,
    /// A connection failed, and may not next time.
    Unreachable,
    /// The site answers in a way that will fail again: a bad certificate, endless redirects.
    BrokenSite,
    /// The content is of a type that has no text.
    Unsupported,
    /// No element matches the selector.
    SelectorNotFound,
    /// The browser is missing, or cannot run.
    BrowserUnavailable,
    /// The database or the result store fails.
    StoreUnavailable,
    /// A login could not begin.
    LoginInitFailed,
    /// There is no key to seal a new session with.
    NoSessionKey,
    /// No such login, for this caller.
    LoginNotFound,
    /// A login's code could not be read.
    QrDecodeFailed,
}

impl Kind {
    /// The `status` of a result.
    pub fn status(self) -> &'static str {
        match self {
            Self::ClosedAddress | Self::SealedAddress | Self::Refused | Self::RobotsDisallowed => "BLOCKED",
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
            Self::ClosedAddress | Self::SealedAddress => "SSRF_BLOCKED",
            Self::Refused => "UPSTREAM_BLOCKED",
            Self::RobotsDisallowed => "ROBOTS_DISALLOWED",
            Self::Challenge => "CHALLENGE_NOT_SOLVED",
            Self::QrLoginWall | Self::LoginWall => "LOGIN_WALL",
            Self::Cooldown => "CHALLENGE_COOLDOWN",
            Self::Timeout => "FETCH_TIMEOUT",
            Self::InvalidUrl => "INVALID_URL",
            Self::Busy => "RATE_LIMITED",
            Self::TooLarge => "CONTENT_TOO_LARGE",
            Self::ConversionFailed => "CONVERSION_FAILED",
            Self::Internal => "INTERNAL_ERROR",
            Self::JobNotFound => "JOB_NOT_FOUND",
            Self::SessionNotFound => "SESSION_NOT_FOUND",
            Self::SessionExpired => "SESSION_EXPIRED",
            Self::SessionSealed => "PROFILE_DECRYPT_FAILED",
            Self::ClientError | Self::ServerError => "HTTP_ERROR",
            Self::Unreachable | Self::BrokenSite => "NETWORK_ERROR",
            Self::Unsupported => "UNSUPPORTED_CONTENT",
            Self::SelectorNotFound => "SELECTOR_NOT_FOUND",
            Self::BrowserUnavailable => "BROWSER_UNAVAILABLE",
            Self::StoreUnavailable => "STORE_UNAVAILABLE",
            Self::LoginInitFailed | Self::NoSessionKey => "LOGIN_INIT_FAILED",
            Self::LoginNotFound => "LOGIN_NOT_FOUND",
            Self::QrDecodeFailed => "QR_DECODE_FAILED",
        }
    }

    /// Whether the same call may work later.
    pub fn retriable(self) -> bool {
        use Kind::*;
        matches!(self, Timeout | Cooldown | Busy | Refused | StoreUnavailable | ServerError | Unreachable)
    }

    fn advice(self) -> &'static str {
        match self {
            Self::ClosedAddress => {
                "Only public addresses are read. The operator can open a range with ALLOW_PRIVATE_NETWORKS."
            }
            Self::SealedAddress => "It stays closed whatever ALLOW_PRIVATE_NETWORKS says. Use a public address.",
            Self::Refused => "Use another source, or try again later.",
            Self::RobotsDisallowed => "Use another source.",
            Self::Challenge => {
                "Do not retry: use another source, or ask the user to open the page in their own browser."
            }
            Self::QrLoginWall => {
                "If the user wants to sign in, call begin_login with this URL (on the command line: `hermes-crawler \
                 login URL`), then crawl again with the session_id."
            }
            Self::LoginWall => {
                "The user can export their browser's cookies and run `hermes-crawler sessions import --domain DOMAIN \
                 FILE`. Then crawl again with that session_id."
            }
            Self::Cooldown => "No request was sent to it. Use another source, or wait until then.",
            Self::Timeout => "Try again, with a longer timeout_seconds if the site is slow.",
            Self::InvalidUrl => "Give an http or https address, such as https://example.com/page.",
            Self::Busy => "Try again in a few seconds.",
            Self::TooLarge => "Look for a smaller page or file with the same content.",
            Self::ConversionFailed => "Look for another copy, or for an HTML version.",
            Self::Internal => "This is a bug in hermes-crawler. Please report it with the URL.",
            Self::JobNotFound => "Results expire, so call crawl_url again for a new job_id.",
            Self::SessionNotFound => {
                "Use a session that was made for this site, or sign in with begin_login or `hermes-crawler sessions \
                 import`."
            }
            Self::SessionExpired => "Sign in again, with begin_login or `hermes-crawler sessions import`.",
            Self::SessionSealed => {
                "Nothing was deleted. The operator can restore the PROFILE_ENCRYPTION_KEY that sealed it, or the \
                 user can sign in again."
            }
            Self::ClientError => "Check the address, or look for the page elsewhere on the site.",
            Self::ServerError => "Try again later.",
            Self::Unreachable => "Check the address, and try again later.",
            Self::BrokenSite => "Trying again will not help: use another source.",
            Self::Unsupported => "HTML, text, Markdown, JSON, PDF, DOCX, XLSX, CSV, TSV, RSS and Atom can be read.",
            Self::SelectorNotFound => "Try again with another selector, or with none.",
            Self::BrowserUnavailable => {
                "`hermes-crawler doctor` checks the browser. If there is none, install Chromium, Chrome or Edge, or \
                 name one in BROWSER_PATH."
            }
            Self::StoreUnavailable => "Try again later. The operator can run `hermes-crawler doctor`.",
            Self::LoginInitFailed => "`hermes-crawler sessions import` gives any site a session from exported cookies.",
            Self::NoSessionKey => "The operator can set it, to the output of `openssl rand -base64 32` for one.",
            Self::LoginNotFound => "Call begin_login for a new one.",
            Self::QrDecodeFailed => "Call begin_login for a new code.",
        }
    }
}

/// One tier's try at a page.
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// What went wrong.
    pub kind: Kind,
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
}

impl Failure {
    /// A failure with only its cause.
    pub fn new(kind: Kind, cause: impl Display) -> Self {
        let retry_after_seconds = (kind == Kind::Busy).then_some(5);
        Self {
            kind,
            cause: cause.to_string(),
            status_code: None,
            retry_after_seconds,
            attempts: Vec::new(),
            evidence: None,
        }
    }

    /// The failure for an error page.
    pub(crate) fn http_error(status: u16) -> Self {
        let kind = if status >= 500 || matches!(status, 408 | 429) { Kind::ServerError } else { Kind::ClientError };
        Self { status_code: Some(status), ..Self::new(kind, format!("the site answered HTTP {status}")) }
    }

    /// Says when to come back, in whole seconds and never too early.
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
        // A cause may open with a host's name, which is not to be respelled.
        let first_word = cause.split(' ').next().unwrap_or_default();
        if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            write!(f, "{}{}", cause[..1].to_ascii_uppercase(), &cause[1..])?;
        } else {
            f.write_str(cause)?;
        }
        write!(f, ". {}", self.kind.advice())
    }
}

impl std::error::Error for Failure {}

impl From<hermes_fetch::Error> for Failure {
    fn from(error: hermes_fetch::Error) -> Self {
        use hermes_fetch::Error::*;
        let kind = match &error {
            Blocked(address) if address.can_be_opened() => Kind::ClosedAddress,
            Blocked(_) => Kind::SealedAddress,
            Dns(_) | Connect(_) | Proxy(_) | HungUp(_) | Body(_) => Kind::Unreachable,
            Tls(_) | Protocol(_) => Kind::BrokenSite,
            TooLarge(_) => Kind::TooLarge,
            BrowserUnavailable(_) | BrowserLost(_) => Kind::BrowserUnavailable,
        };
        Self::new(kind, error)
    }
}

impl From<hermes_markdown::Error> for Failure {
    fn from(error: hermes_markdown::Error) -> Self {
        use hermes_markdown::Error::*;
        let kind = match error {
            TooLarge(_) => Kind::TooLarge,
            SelectorNotFound(_) => Kind::SelectorNotFound,
            Unsupported(_) => Kind::Unsupported,
            Unreadable(_) => Kind::ConversionFailed,
        };
        Self::new(kind, error)
    }
}

impl From<hermes_store::Error> for Failure {
    fn from(error: hermes_store::Error) -> Self {
        Self::new(Kind::StoreUnavailable, error)
    }
}

impl From<tokio::task::JoinError> for Failure {
    fn from(_: tokio::task::JoinError) -> Self {
        Self::new(Kind::Internal, "the work on this call stopped unexpectedly")
    }
}
