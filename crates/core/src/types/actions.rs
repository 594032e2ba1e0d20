//! The actions of one call. They have effects, so each can be taken from the list only once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hermes_fetch::browser::Action;
use serde::{Deserialize, Serialize};

/// The actions of one call, in order. Clones share the list, so no retry can perform an action again.
#[derive(Clone)]
pub struct Actions {
    remaining: Arc<Mutex<VecDeque<Action>>>,
    total: usize,
}

impl Actions {
    /// A list that has not been started.
    pub fn new(actions: Vec<Action>) -> Self {
        Self { total: actions.len(), remaining: Arc::new(Mutex::new(actions.into())) }
    }

    pub(crate) fn total(&self) -> usize {
        self.total
    }

    /// How many actions have been taken from the list.
    pub(crate) fn started(&self) -> usize {
        self.total - self.remaining().len()
    }

    /// Takes the next action, and returns it with its index.
    pub(crate) fn take_next(&self) -> Option<(usize, Action)> {
        let mut remaining = self.remaining();
        let index = self.total - remaining.len();
        remaining.pop_front().map(|action| (index, action))
    }

    fn remaining(&self) -> MutexGuard<'_, VecDeque<Action>> {
        self.remaining.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How far the actions of a failed call got.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ActionReport {
    /// How many actions were started.
    pub started: usize,
    /// The index of the action that could not be done.
    pub failed_action: Option<usize>,
    /// The labels of the page's visible controls at that point. They are untrusted text.
    pub controls: Vec<String>,
}
