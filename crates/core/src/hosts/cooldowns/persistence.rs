//! Cooldowns in the store, and this process's own copy of them, which is used while the store is failing.

use std::collections::VecDeque;
use std::sync::Mutex;

use chrono::{DateTime, TimeDelta, Utc};
use hermes_store::{Cooldown, Store};

const MAX_IN_MEMORY: usize = 2000;

pub(super) struct Persistence {
    store: Store,
    /// The stored cooldowns that this process has seen. Newest first.
    stored: Mutex<VecDeque<Cooldown>>,
    /// The cooldowns that began while the store was failing. They are stored when it recovers.
    pending: Mutex<VecDeque<Cooldown>>,
    /// The time of the last call, by which a clock that was set back is noticed.
    last_used: Mutex<DateTime<Utc>>,
}

impl Persistence {
    pub fn new(store: Store) -> Self {
        Self { store, stored: Mutex::default(), pending: Mutex::default(), last_used: Mutex::default() }
    }

    pub async fn start(&self, cooldown: Cooldown) {
        self.forget_if_clock_went_back();
        let list = if self.store.start_cooldown(&cooldown).await.is_ok() { &self.stored } else { &self.pending };
        remember(&mut list.lock().unwrap(), cooldown);
    }

    pub async fn end(&self, cooldown: &Cooldown) {
        for list in [&self.stored, &self.pending] {
            list.lock().unwrap().retain(|other| other != cooldown);
        }
        // If this fails, the cooldown still expires by itself.
        let _ = self.store.end_cooldown(cooldown).await;
    }

    pub async fn active(&self, host: &str, session_id: Option<&str>) -> Vec<Cooldown> {
        self.forget_if_clock_went_back();
        self.store_pending().await;
        let answer = self.store.cooldowns_for(host, session_id).await;
        let now = Utc::now();
        let applies = |cooldown: &Cooldown| cooldown.host == host && cooldown.session_id.as_deref() == session_id;
        let mut stored = self.stored.lock().unwrap();
        let mut active = match answer {
            Ok(active) => {
                // The store's rows replace our copy, since an operator may have cleared them.
                stored.retain(|cooldown| !applies(cooldown) && cooldown.until > now);
                active.iter().for_each(|cooldown| remember(&mut stored, cooldown.clone()));
                active
            }
            Err(_) => stored.iter().filter(|cooldown| applies(cooldown)).cloned().collect(),
        };
        active.extend(self.pending.lock().unwrap().iter().filter(|cooldown| applies(cooldown)).cloned());
        active.retain(|cooldown| cooldown.until > now);
        active
    }

    /// Our copies would otherwise last until the clock has caught up. The store has the same rule for its rows.
    fn forget_if_clock_went_back(&self) {
        let now = Utc::now();
        if std::mem::replace(&mut *self.last_used.lock().unwrap(), now) > now + TimeDelta::seconds(5) {
            self.stored.lock().unwrap().clear();
            self.pending.lock().unwrap().clear();
        }
    }

    /// Each cooldown stays in the list until it is stored, so that it applies to other fetches in the meantime.
    async fn store_pending(&self) {
        let oldest = || self.pending.lock().unwrap().back().cloned();
        while let Some(cooldown) = oldest() {
            if cooldown.until > Utc::now() && self.store.start_cooldown(&cooldown).await.is_err() {
                return;
            }
            self.pending.lock().unwrap().retain(|other| *other != cooldown);
            remember(&mut self.stored.lock().unwrap(), cooldown);
        }
    }
}

fn remember(list: &mut VecDeque<Cooldown>, cooldown: Cooldown) {
    list.truncate(MAX_IN_MEMORY - 1);
    list.push_front(cooldown);
}
