//! The detector's settings and its result.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The detector's thresholds, which a domain rule can change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    /// A page with less visible text than this is short.
    pub min_content_bytes: usize,
    /// The status codes that cause escalation to the next tier.
    pub escalate_status_codes: Vec<u16>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { min_content_bytes: 2048, escalate_status_codes: vec![403, 429, 503] }
    }
}

/// The signature that matched. Both fields come from our own data, never from the page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// The vendor of the bot defence.
    pub provider: String,
    /// The part of the signature that matched, in at most 80 bytes.
    pub matched_signal: String,
}

impl Evidence {
    pub(crate) fn new(provider: &str, signal: &str) -> Self {
        Self { provider: provider.into(), matched_signal: signal[..signal.floor_char_boundary(80)].into() }
    }
}

/// What the detector takes a response to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The page that was asked for.
    Content,
    /// A page that may have more content at a higher tier, for the given reason.
    Thin(&'static str),
    /// A refusal, with evidence if a vendor's signature matched. A higher tier may succeed.
    Refused(Option<Evidence>),
    /// A bot check that clears itself in a browser.
    Interstitial(Evidence),
    /// A 429 or a 503 with a `Retry-After` header.
    RetryLater(Duration),
    /// A challenge that needs a person.
    Challenge(Evidence),
    /// The site wants the user to sign in.
    LoginWall(Wall),
    /// An error status, which would be the same at every tier.
    HttpError,
}

impl Verdict {
    /// Whether the response may be returned as a page.
    pub(crate) fn is_readable(&self) -> bool {
        matches!(self, Self::Content | Self::Thin(_))
    }
}

/// The kinds of login wall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wall {
    /// A sign-in form on a host that no site definition lists.
    Form,
    /// A login or verification host that a site definition lists.
    ListedHost,
    /// The login page itself on a listed login host. This is the only proof that a session is signed out.
    LoginPage,
}
