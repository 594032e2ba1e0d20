//! The per-host and global concurrency limits, with one bounded queue.
//!
//! A host's limit has two parts. A semaphore queues this process's requests fairly, and a lease in the store makes the
//! limit hold across processes. While the store is failing, only the semaphore applies.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_store::{Lease, Store};

use super::fair_semaphore::{FairPermit, FairSemaphore};
use crate::types::{Deadline, Failure, FailureKind, WaitPolicy};

const DEFAULT_CRAWL_SLOTS: usize = 4;
/// Marks the name of the slots that only site crawls use. No host name contains it.
const CRAWL_PREFIX: &str = "crawl/";
const MAX_QUEUED: usize = 1000;
/// A caller may queue this many requests even when other callers have filled the queue. It is the size of one batch.
const RESERVED_PER_CALLER: usize = 20;
/// This is short because two calls may each hold the host that the other is waiting for.
const SECOND_HOST_WAIT: Duration = Duration::from_secs(5);

/// How many fetches run at once, and how long the others wait.
#[derive(Clone, Copy)]
pub struct SlotLimits {
    /// The limit for this process.
    pub global: usize,
    /// The limit for one host, across every process that shares the store. If it is not set, single calls have one
    /// slot, and site crawls have four of their own.
    pub per_host: Option<usize>,
    /// The longest wait for both slots.
    pub wait: Duration,
}

impl SlotLimits {
    /// The most requests that site crawls may have open to one host.
    pub(crate) fn crawl_per_host(&self) -> usize {
        self.per_host.unwrap_or(DEFAULT_CRAWL_SLOTS)
    }
}

type HostSemaphores = Arc<Mutex<HashMap<String, Arc<FairSemaphore>>>>;

pub(super) struct Slots {
    limits: SlotLimits,
    store: Store,
    hosts: HostSemaphores,
    global: Arc<FairSemaphore>,
    /// The number of waiting requests of each caller.
    queued: Mutex<HashMap<String, usize>>,
}

/// A slot of one host, and usually a global one. The fields are dropped in order, so the host's entry goes last.
pub(super) struct Slot {
    lease: LeaseGuard,
    _global: Option<FairPermit>,
    _host: FairPermit,
    entry: HostEntry,
}

impl Slot {
    pub fn host(&self) -> &str {
        self.entry.host.trim_start_matches(CRAWL_PREFIX)
    }

    pub fn has_waiters(&self) -> bool {
        self.entry.semaphore.has_waiters()
    }

    /// Frees the slot for other processes, and then for this one.
    pub async fn release(self) {
        self.lease.release().await;
    }
}

impl Slots {
    pub fn new(limits: SlotLimits, store: Store) -> Self {
        let global = FairSemaphore::new(limits.global);
        Self { limits, store, hosts: HostSemaphores::default(), global, queued: Mutex::default() }
    }

    pub fn queued(&self) -> usize {
        self.queued.lock().unwrap().values().sum()
    }

    /// Waits for the host's slot and then for a global one, so that the queue of a slow host holds no global slot.
    pub async fn acquire(
        &self,
        host: &str,
        caller: &str,
        deadline: &Deadline,
        wait: WaitPolicy,
    ) -> Result<Slot, Failure> {
        let _queued = Queued::enter(&self.queued, caller)?;
        let wait_by = match wait {
            WaitPolicy::Limited => deadline.within(self.limits.wait),
            WaitPolicy::UntilDeadline | WaitPolicy::Background => deadline.clone(),
        };
        let slots = async {
            // All site crawls wait as one caller, so a single call waits for at most one of their requests.
            let is_background = wait == WaitPolicy::Background;
            let caller = if is_background { CRAWL_PREFIX } else { caller };
            let slot = self.host_slot(host, caller, is_background).await;
            Slot { _global: Some(self.global.acquire(caller).await), ..slot }
        };
        wait_by.bound(slots).await.ok_or_else(|| {
            if deadline.left().is_zero() {
                return Failure::new(FailureKind::Timeout, format!("the time ran out in the queue for {host}"));
            }
            let seconds = self.limits.wait.as_secs_f64();
            Failure::new(FailureKind::Busy, format!("no slot for {host} became free within {seconds} s"))
        })
    }

    /// Waits briefly for a slot of `host` alone, for a call that already holds a global slot.
    pub async fn acquire_second(&self, host: &str, caller: &str, deadline: &Deadline) -> Result<Slot, Failure> {
        let slot =
            deadline.within(self.limits.wait.min(SECOND_HOST_WAIT)).bound(self.host_slot(host, caller, false)).await;
        slot.ok_or_else(|| Failure::new(FailureKind::Busy, format!("no slot for {host} became free in time")))
    }

    pub fn crawl_limit(&self) -> usize {
        self.limits.crawl_per_host()
    }

    async fn host_slot(&self, host: &str, caller: &str, is_background: bool) -> Slot {
        let (name, slots) = match self.limits.per_host {
            None if is_background => (format!("{CRAWL_PREFIX}{host}"), DEFAULT_CRAWL_SLOTS),
            limit => (host.to_owned(), limit.unwrap_or(1)),
        };
        let entry = HostEntry::new(&self.hosts, &name, slots);
        let permit = entry.semaphore.acquire(caller).await;
        let lease = LeaseGuard::acquire(&self.store, &format!("host:{name}"), slots).await;
        Slot { lease, _global: None, _host: permit, entry }
    }
}

/// A lease that is shared with other processes, or nothing while the store is failing.
pub(crate) struct LeaseGuard(Option<Lease>);

impl LeaseGuard {
    /// Waits until fewer than `slots` leases of this name are held.
    pub async fn acquire(store: &Store, name: &str, slots: usize) -> Self {
        Self(store.lease(name, slots.try_into().unwrap_or(u32::MAX)).await.ok())
    }

    /// Whether another process held it first.
    pub fn waited(&self) -> bool {
        self.0.as_ref().is_some_and(Lease::waited)
    }

    /// Frees the lease now. Dropping frees it too, but in the background.
    pub async fn release(self) {
        if let Some(lease) = self.0 {
            lease.release().await;
        }
    }
}

/// Counts a request as queued until it is dropped.
struct Queued<'a> {
    counts: &'a Mutex<HashMap<String, usize>>,
    caller: &'a str,
}

impl<'a> Queued<'a> {
    fn enter(counts: &'a Mutex<HashMap<String, usize>>, caller: &'a str) -> Result<Self, Failure> {
        let mut queued = counts.lock().unwrap();
        let total: usize = queued.values().sum();
        let own = queued.entry(caller.to_owned()).or_default();
        if total >= MAX_QUEUED && *own >= RESERVED_PER_CALLER {
            return Err(Failure::new(FailureKind::Busy, format!("{MAX_QUEUED} calls are already waiting")));
        }
        *own += 1;
        Ok(Self { counts, caller })
    }
}

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.counts.lock().unwrap().retain(|caller, count| {
            *count -= usize::from(caller == self.caller);
            *count > 0
        });
    }
}

/// A host's semaphore, which stays in the map only while some request uses it.
struct HostEntry {
    hosts: HostSemaphores,
    host: String,
    semaphore: Arc<FairSemaphore>,
}

impl HostEntry {
    fn new(hosts: &HostSemaphores, host: &str, slots: usize) -> Self {
        let mut map = hosts.lock().unwrap();
        let semaphore = Arc::clone(map.entry(host.to_owned()).or_insert_with(|| FairSemaphore::new(slots)));
        Self { hosts: Arc::clone(hosts), host: host.to_owned(), semaphore }
    }
}

impl Drop for HostEntry {
    fn drop(&mut self) {
        let mut map = self.hosts.lock().unwrap();
        // Drop our reference under the lock. Otherwise two entries that leave together could each see the other's.
        self.semaphore = FairSemaphore::new(0);
        if map.get(&self.host).is_some_and(|semaphore| Arc::strong_count(semaphore) == 1) {
            map.remove(&self.host);
        }
    }
}
