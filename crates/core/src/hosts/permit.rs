//! The right to send requests to a host.

use std::sync::Mutex;

use super::cooldowns::ActiveCooldowns;
use super::slots::Slot;
use crate::types::{Deadline, WaitPolicy};

/// On whose behalf requests are sent.
pub(crate) struct Requester {
    /// Slots go to the waiting callers in turn.
    pub caller: String,
    /// Each session has its own cooldowns.
    pub session_id: Option<String>,
    pub wait: WaitPolicy,
    pub obeys_robots: bool,
}

/// A slot of one host and a global slot. A redirect moves it to another host. Dropping it frees both slots.
pub(crate) struct Permit {
    pub requester: Requester,
    /// When all requests under this permit must have ended.
    pub deadline: Deadline,
    /// The cooldowns of the first URL, as they were when the permit was acquired. They block only lower tiers.
    pub cooldowns: ActiveCooldowns,
    slot: Mutex<Option<Slot>>,
}

impl Permit {
    pub(super) fn new(requester: Requester, deadline: Deadline) -> Self {
        Self { requester, deadline, cooldowns: ActiveCooldowns::default(), slot: Mutex::default() }
    }

    pub(super) fn hold(&self, slot: Slot) {
        *self.slot.lock().unwrap() = Some(slot);
    }

    pub fn holds(&self, host: &str) -> bool {
        self.slot.lock().unwrap().as_ref().is_some_and(|slot| slot.host() == host)
    }

    /// Whether another request in this process is waiting for the host's slot.
    pub fn has_waiters(&self) -> bool {
        self.slot.lock().unwrap().as_ref().is_some_and(Slot::has_waiters)
    }

    /// Frees the slots. Unlike dropping, this waits until other processes can see that they are free.
    pub async fn release(&self) {
        let slot = self.slot.lock().unwrap().take();
        if let Some(slot) = slot {
            self.deadline.bound(slot.release()).await;
        }
    }
}
