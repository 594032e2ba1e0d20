//! Identical concurrent calls share one fetch.
//!
//! The fetch runs as a task of its own. It continues while any caller is waiting. When the last one leaves, it is
//! aborted, which frees its slots and its browser page.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::Instant;

use crate::types::Deadline;
use crate::types::Outcome;

struct Flight {
    /// The deadline of each caller that waits.
    callers: Vec<Instant>,
    deadline: watch::Sender<Instant>,
    outcome: watch::Receiver<Option<Outcome>>,
    task: AbortHandle,
}

type Flights = Arc<Mutex<HashMap<String, Flight>>>;

#[derive(Default)]
pub(crate) struct SingleFlight(Flights);

impl SingleFlight {
    /// Waits for the fetch of this key, and starts it with `fetch` unless it is running. `None` means that it panicked.
    pub async fn run<F>(&self, key: String, deadline: Instant, fetch: impl FnOnce(Deadline) -> F) -> Option<Outcome>
    where
        F: Future<Output = Outcome> + Send + 'static,
    {
        let mut waiter = {
            let mut flights = self.0.lock().unwrap();
            // A fetch that has ended cannot be joined, even if its callers have not collected the outcome yet.
            if flights.get(&key).is_some_and(|shared| shared.outcome.borrow().is_some() || shared.task.is_finished()) {
                flights.remove(&key);
            }
            let shared = flights.entry(key.clone()).or_insert_with(|| start(deadline, fetch));
            shared.callers.push(deadline);
            shared.deadline.send_modify(|latest| *latest = deadline.max(*latest));
            Waiter { flights: Arc::clone(&self.0), key, deadline, outcome: shared.outcome.clone() }
        };
        waiter.outcome.wait_for(Option::is_some).await.ok()?.clone()
    }
}

fn start<F>(deadline: Instant, fetch: impl FnOnce(Deadline) -> F) -> Flight
where
    F: Future<Output = Outcome> + Send + 'static,
{
    let (deadline, following) = watch::channel(deadline);
    let (announce, outcome) = watch::channel(None);
    let fetch = Box::pin(fetch(Deadline::following(following)));
    let task = tokio::spawn(async move { announce.send_replace(Some(fetch.await)) });
    Flight { callers: Vec::new(), deadline, outcome, task: task.abort_handle() }
}

struct Waiter {
    flights: Flights,
    key: String,
    deadline: Instant,
    outcome: watch::Receiver<Option<Outcome>>,
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let mut flights = self.flights.lock().unwrap();
        let Some(shared) = flights.get_mut(&self.key).filter(|shared| shared.outcome.same_channel(&self.outcome))
        else {
            return;
        };
        if let Some(ours) = shared.callers.iter().position(|deadline| *deadline == self.deadline) {
            shared.callers.swap_remove(ours);
        }
        if let Some(&latest) = shared.callers.iter().max() {
            shared.deadline.send_replace(latest);
        } else {
            shared.task.abort();
            flights.remove(&self.key);
        }
    }
}
