//! Timeouts and a circuit breaker for calls to the store.
//!
//! A crawl makes about eight calls, so a database that hangs would use up its whole deadline. After one slow failure
//! the breaker opens, and calls fail at once. A quick failure, such as a refused connection, does not open it, because
//! trying again is cheap.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep, timeout};

use crate::error::Error;

/// The longest that a call waits for an answer.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(3);
const SLOW_FAILURE: Duration = Duration::from_millis(500);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
/// Quick failures are logged at most this often.
const WARNING_INTERVAL: Duration = Duration::from_secs(30);

pub(crate) fn no_answer(name: &str, limit: Duration) -> Error {
    Error::unavailable(name, format_args!("no answer within {} s", limit.as_secs()))
}

type Probe = Box<dyn Fn() -> BoxFuture<'static, Result<(), Error>> + Send + Sync>;

pub(crate) struct Breaker {
    name: String,
    probe: Probe,
    failure: Mutex<Option<Error>>,
    warned: Mutex<Option<Instant>>,
}

impl Breaker {
    /// While the breaker is open, `probe` runs in the background until the store answers again.
    pub fn new<F>(name: &str, probe: impl Fn() -> F + Send + Sync + 'static) -> Arc<Breaker>
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let probe = Box::new(move || Box::pin(probe()) as BoxFuture<'static, _>);
        Arc::new(Breaker { name: name.to_owned(), probe, failure: Mutex::new(None), warned: Mutex::new(None) })
    }

    /// Runs `work` for at most `limit`, or fails at once if the breaker is open.
    pub async fn call<T>(
        self: &Arc<Self>,
        limit: Duration,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        if let Some(failure) = self.failure.lock().unwrap().clone() {
            return Err(failure);
        }
        let (result, slow) = self.attempt(limit, work).await;
        match &result {
            Err(error) if slow => self.trip(error.clone()),
            Err(error @ Error::Unavailable(_)) => self.warn(error),
            _ => {}
        }
        result
    }

    fn warn(&self, error: &Error) {
        let mut warned = self.warned.lock().unwrap();
        if warned.is_none_or(|then| then.elapsed() > WARNING_INTERVAL) {
            *warned = Some(Instant::now());
            tracing::warn!(%error, "a call to the store failed");
        }
    }

    async fn attempt<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, Error>>,
    ) -> (Result<T, Error>, bool) {
        let started = Instant::now();
        let result = timeout(limit, work).await.unwrap_or_else(|_| Err(no_answer(&self.name, limit)));
        (result, started.elapsed() >= SLOW_FAILURE)
    }

    fn trip(self: &Arc<Self>, error: Error) {
        if self.failure.lock().unwrap().replace(error.clone()).is_some() {
            return;
        }
        tracing::warn!(%error, "the store is not responding; calls to it fail at once until it answers again");
        let breaker = Arc::downgrade(self);
        tokio::spawn(async move {
            loop {
                sleep(PROBE_INTERVAL).await;
                let Some(breaker) = breaker.upgrade() else { return };
                if let (Err(error), true) = breaker.attempt(TIMEOUT, (breaker.probe)()).await {
                    *breaker.failure.lock().unwrap() = Some(error);
                } else {
                    *breaker.failure.lock().unwrap() = None;
                    return tracing::info!(store = breaker.name, "the store is responding again");
                }
            }
        });
    }
}
