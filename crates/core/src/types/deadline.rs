//! The deadline of a fetch.
//!
//! Identical concurrent calls share one fetch, and each has its own timeout. The fetch runs until the latest deadline
//! of the calls that are still waiting, so its deadline moves when calls join or leave.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// A moment by which work must end.
#[derive(Clone)]
pub(crate) struct Deadline {
    shared: watch::Receiver<Instant>,
    /// How much earlier than the shared moment this one is.
    margin: Duration,
    cap: Option<Instant>,
    /// If set, this deadline lies halfway from here to the shared one.
    half_from: Option<Instant>,
}

impl Deadline {
    /// A deadline that follows a channel.
    pub fn following(shared: watch::Receiver<Instant>) -> Self {
        Self { shared, margin: Duration::ZERO, cap: None, half_from: None }
    }

    /// A deadline that never moves.
    pub fn fixed(at: Instant) -> Self {
        Self::following(watch::channel(at).1)
    }

    /// The deadline as it is now.
    pub fn at(&self) -> Instant {
        let shared = *self.shared.borrow() - self.margin;
        let shared = self.half_from.map_or(shared, |start| start + shared.saturating_duration_since(start) / 2);
        self.cap.map_or(shared, |cap| cap.min(shared))
    }

    pub fn left(&self) -> Duration {
        self.at().saturating_duration_since(Instant::now())
    }

    /// This deadline, or `limit` from now if that is sooner.
    pub fn within(&self, limit: Duration) -> Self {
        let cap = Instant::now() + limit;
        Self { cap: Some(self.cap.map_or(cap, |own| own.min(cap))), ..self.clone() }
    }

    /// This deadline, or halfway from now to the shared one if that is sooner.
    pub fn halved(&self) -> Self {
        Self { half_from: Some(Instant::now()), ..self.clone() }
    }

    /// This deadline less `margin`, which is kept for the work that follows.
    pub fn before(&self, margin: Duration) -> Self {
        Self { margin: self.margin + margin, cap: self.cap.map(|cap| cap - margin), ..self.clone() }
    }

    /// Returns the output of `work`, or `None` if the deadline comes first.
    pub async fn bound<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            done = work => Some(done),
            () = self.passed() => None,
        }
    }

    async fn passed(&self) {
        let mut shared = self.shared.clone();
        loop {
            tokio::select! {
                biased;
                Ok(()) = shared.changed() => {}
                () = sleep_until(self.at()) => return,
            }
        }
    }
}
