//! How many requests a site crawl may have open to one host.
//!
//! The window starts at one request and grows while the host answers promptly. After a 429, a 503 or a rise in latency
//! it drops to one, and then grows more slowly.

use std::sync::Arc;
use std::time::Duration;

use hermes_store::Store;
use tokio::sync::watch;

use super::slots::LeaseGuard;

/// The number of prompt responses for each step of growth, after the window has dropped once.
const CAUTIOUS_STREAK: u32 = 8;
/// Latency is rising when it is more than twice the usual latency plus this.
const LATENCY_MARGIN: Duration = Duration::from_millis(150);
/// A slower response is never prompt.
const MAX_PROMPT_LATENCY: Duration = Duration::from_secs(3);

pub(super) struct Pace {
    max_window: usize,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    /// How far the window has grown beyond one request.
    growth: usize,
    open: usize,
    streak: u32,
    has_dropped: bool,
    /// A moving average of the last few responses' latency.
    recent: Option<Duration>,
    /// The lowest such average. It drifts up, so that a host which stays slower gets a new baseline.
    usual: Option<Duration>,
}

impl Pace {
    pub fn new(max_window: usize) -> Arc<Self> {
        Arc::new(Self { max_window, state: watch::Sender::default() })
    }

    /// Adapts the window to a response. `latency` is `None` for a browser, whose time says little about the host.
    pub fn record(&self, status: Option<u16>, latency: Option<Duration>) {
        self.state.send_modify(|state| {
            let mut is_rising = false;
            if let Some(latency) = latency {
                let recent = state.recent.map_or(latency, |recent| (recent * 3 + latency) / 4);
                let usual = state.usual.map_or(recent, |usual| recent.min(usual + recent.saturating_sub(usual) / 50));
                is_rising = recent > usual * 2 + LATENCY_MARGIN;
                (state.recent, state.usual) = (Some(recent), Some(usual));
            }
            if is_rising || matches!(status, None | Some(429 | 503)) {
                (state.growth, state.streak, state.has_dropped) = (0, 0, true);
            } else if latency.is_none_or(|latency| latency <= MAX_PROMPT_LATENCY) {
                state.streak += 1;
                if !state.has_dropped || state.streak >= CAUTIOUS_STREAK {
                    (state.growth, state.streak) = ((state.growth + 1).min(self.max_window - 1), 0);
                }
            }
        });
    }

    /// Waits for room in the window, and then for the host's `Crawl-delay`, which holds across processes.
    pub async fn wait_turn(self: Arc<Self>, store: &Store, host: &str, delay: Duration) -> Turn {
        let mut changes = self.state.subscribe();
        let enter = |state: &mut State| {
            let has_room = state.open <= state.growth;
            state.open += usize::from(has_room);
            has_room
        };
        while !self.state.send_if_modified(enter) {
            _ = changes.changed().await;
        }
        let mut turn = Turn { pace: self, delay, lease: None };
        if !delay.is_zero() {
            turn.lease = Some(LeaseGuard::acquire(store, &format!("crawl-delay:{host}"), 1).await);
        }
        turn
    }
}

/// The right to send one request of a site crawl. After it is dropped, the next request waits for the delay.
pub(crate) struct Turn {
    pace: Arc<Pace>,
    delay: Duration,
    lease: Option<LeaseGuard>,
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.pace.state.send_modify(|state| state.open -= 1);
        if let (Some(lease), Ok(runtime)) = (self.lease.take(), tokio::runtime::Handle::try_current()) {
            let delay = self.delay;
            runtime.spawn(async move {
                tokio::time::sleep(delay).await;
                drop(lease);
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Records `count` equal responses, and returns the window.
    fn window_after(pace: &Pace, count: usize, status: u16, millis: u64) -> usize {
        (0..count).for_each(|_| pace.record(Some(status), Some(Duration::from_millis(millis))));
        pace.state.borrow().growth + 1
    }

    #[test]
    fn window_grows_quickly_at_first_and_slowly_after_a_refusal() {
        for status in [429, 503] {
            let pace = Pace::new(4);
            assert_eq!([2, 9].map(|count| window_after(&pace, count, 200, 80)), [3, 4]);
            assert_eq!(window_after(&pace, 1, status, 80), 1);
            assert_eq!([7, 1, 16].map(|count| window_after(&pace, count, 200, 80)), [1, 2, 4]);
        }
    }

    #[test]
    fn window_drops_when_latency_rises_and_recovers_when_it_is_steady() {
        let pace = Pace::new(4);
        assert_eq!((window_after(&pace, 20, 200, 100), window_after(&pace, 1, 200, 400)), (4, 4));
        assert_eq!(window_after(&pace, 3, 200, 900), 1);
        assert_eq!(window_after(&pace, 100, 200, 900), 4);
        assert_eq!(window_after(&Pace::new(4), 20, 200, 5000), 1);
    }
}
