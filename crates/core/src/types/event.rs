//! Events for logs and metrics.

use std::time::Duration;

use super::failure::Attempt;
use super::outcome::Outcome;

/// Something to count or log.
pub enum Event<'a> {
    /// An attempt at one tier has ended.
    Attempted(&'a Attempt),
    /// A fetch escalates to a higher tier.
    Escalated,
    /// A site showed a challenge that needs a person.
    Challenged,
    /// A call was answered after this long.
    Answered(&'a Outcome, Duration),
}

/// Receives every [`Event`].
pub type Observer = Box<dyn Fn(Event<'_>) + Send + Sync>;
