//! When a site crawl sends a failed request again.

use std::time::Duration;

use tokio::time::sleep;

use crate::types::Failure;

/// A cooldown up to this long is waited out. It covers the default cooldown after a 429.
pub(crate) const MAX_COOLDOWN_WAIT: Duration = Duration::from_secs(180);
const MAX_COOLDOWN_WAITS: u32 = 3;
/// The pause before the one retry after a timeout, a network error or a 5xx.
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// The retries that one request has had.
#[derive(Default)]
pub(crate) struct Retries {
    cooldown_waits: u32,
    has_retried: bool,
}

impl Retries {
    /// Waits until the request may be sent again. Returns `false` at once if the failure is final.
    pub async fn wait(&mut self, failure: &Failure) -> bool {
        match failure.retry_after_seconds.map(Duration::from_secs) {
            // An unreadable robots.txt also has a retry time, but it is not retriable.
            _ if !failure.retriable() => return false,
            Some(wait) if wait <= MAX_COOLDOWN_WAIT && self.cooldown_waits < MAX_COOLDOWN_WAITS => {
                self.cooldown_waits += 1;
                sleep(wait).await;
            }
            None if !std::mem::replace(&mut self.has_retried, true) => sleep(RETRY_DELAY).await,
            _ => return false,
        }
        true
    }
}
