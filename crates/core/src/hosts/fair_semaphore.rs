//! A semaphore that serves its callers in turn, so that one caller's long queue does not starve another.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

pub(super) struct FairSemaphore(Mutex<State>);

struct State {
    free: usize,
    /// Each caller's waiting requests, oldest first. The caller at the front is served next.
    queues: VecDeque<(String, VecDeque<oneshot::Sender<FairPermit>>)>,
}

/// Passes to the next waiting caller when it is dropped.
pub(super) struct FairPermit(Option<Arc<FairSemaphore>>);

impl FairSemaphore {
    pub fn new(permits: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State { free: permits, queues: VecDeque::new() })))
    }

    pub async fn acquire(self: &Arc<Self>, caller: &str) -> FairPermit {
        let (sender, receiver) = oneshot::channel();
        {
            let mut state = self.0.lock().unwrap();
            if state.free > 0 {
                state.free -= 1;
                return FairPermit(Some(Arc::clone(self)));
            }
            match state.queues.iter_mut().find(|(name, _)| name == caller) {
                Some((_, queue)) => {
                    queue.retain(|waiter| !waiter.is_closed());
                    queue.push_back(sender);
                }
                None => state.queues.push_back((caller.to_owned(), [sender].into())),
            }
        }
        receiver.await.expect("a waiter leaves the queue only with a permit")
    }

    pub fn has_waiters(&self) -> bool {
        self.0.lock().unwrap().queues.iter().flat_map(|(_, queue)| queue).any(|waiter| !waiter.is_closed())
    }

    /// Takes the next waiter, or counts the permit as free if there is none.
    fn next_waiter(&self) -> Option<oneshot::Sender<FairPermit>> {
        let mut state = self.0.lock().unwrap();
        let Some((caller, mut queue)) = state.queues.pop_front() else {
            state.free += 1;
            return None;
        };
        let waiter = queue.pop_front().expect("an empty queue is removed");
        if !queue.is_empty() {
            state.queues.push_back((caller, queue));
        }
        Some(waiter)
    }
}

impl Drop for FairPermit {
    fn drop(&mut self) {
        let Some(semaphore) = self.0.take() else { return };
        while let Some(waiter) = semaphore.next_waiter() {
            match waiter.send(FairPermit(Some(Arc::clone(&semaphore)))) {
                Ok(()) => return,
                // That request was cancelled. Disarm the permit, since this loop passes it on.
                Err(mut unused) => unused.0 = None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn callers_are_served_in_turn_and_cancelled_requests_are_skipped() {
        let semaphore = FairSemaphore::new(1);
        let mut held = semaphore.acquire("first").now_or_never();
        let callers = ["batch", "batch", "batch", "cancelled", "single"];
        let mut waiting: Vec<_> = callers.iter().map(|&caller| (caller, Box::pin(semaphore.acquire(caller)))).collect();
        assert!(waiting.iter_mut().all(|(_, request)| request.now_or_never().is_none()));
        drop(waiting.remove(3));

        let mut order = Vec::new();
        while semaphore.has_waiters() {
            drop(held.take());
            waiting.retain_mut(|(caller, request)| {
                let Some(permit) = request.now_or_never() else { return true };
                assert!(held.replace(permit).is_none());
                order.push(*caller);
                false
            });
        }
        assert_eq!(order, ["batch", "single", "batch", "batch"]);
        drop(held);
        assert!(semaphore.acquire("last").now_or_never().is_some());
    }
}
