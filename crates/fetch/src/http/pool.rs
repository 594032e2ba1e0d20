//! The pool of idle connections, which is bounded in size and in age.
//!
//! A connection leaves the pool until its response's head arrives. So a connection that died silently fails one request
//! and is not used again.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use tokio::{runtime::Handle, time::Instant};
use url::Origin;

use super::connection::Connection;
use crate::sync::locked;

const MAX_IDLE: usize = 32;
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long an HTTP/1 connection may take to finish with its last response.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Oldest first.
    idle: VecDeque<Idle>,
    sweeping: bool,
}

struct Idle {
    origin: Origin,
    connection: Connection,
    expires: Instant,
}

impl Pool {
    /// The most recently used connection to `origin` that is still open.
    pub async fn take(&self, origin: &Origin) -> Option<Connection> {
        loop {
            let mut connection = {
                let idle = &mut locked(&self.0).idle;
                idle.remove(idle.iter().rposition(|idle| idle.origin == *origin)?)?.connection
            };
            if tokio::time::timeout(SETTLE_TIMEOUT, connection.is_usable()).await == Ok(true) {
                return Some(connection);
            }
        }
    }

    /// Returns `connection` to the pool: at once for HTTP/2, and when the result is dropped for HTTP/1.
    pub fn release(&self, origin: Origin, connection: Connection) -> PooledConnection {
        if connection.version() == http::Version::HTTP_2 {
            self.put(origin, connection);
            return PooledConnection(None);
        }
        PooledConnection(Some((self.clone(), origin, connection)))
    }

    fn put(&self, origin: Origin, connection: Connection) {
        let Ok(runtime) = Handle::try_current() else { return };
        let mut state = locked(&self.0);
        if state.idle.len() == MAX_IDLE {
            state.idle.pop_front();
        }
        state.idle.push_back(Idle { origin, connection, expires: Instant::now() + IDLE_TIMEOUT });
        if !std::mem::replace(&mut state.sweeping, true) {
            runtime.spawn(sweep(Arc::downgrade(&self.0)));
        }
    }

    /// Closes the expired connections, and returns the time when the next one expires.
    fn expire(&self) -> Option<Instant> {
        let (mut state, now) = (locked(&self.0), Instant::now());
        state.idle.retain(|idle| idle.expires > now);
        state.sweeping = !state.idle.is_empty();
        state.idle.front().map(|idle| idle.expires)
    }
}

async fn sweep(pool: Weak<Mutex<State>>) {
    while let Some(next) = pool.upgrade().and_then(|state| Pool(state).expire()) {
        tokio::time::sleep_until(next).await;
    }
}

/// A connection that a response is still being read from.
pub(super) struct PooledConnection(Option<(Pool, Origin, Connection)>);

impl Drop for PooledConnection {
    fn drop(&mut self) {
        if let Some((pool, origin, connection)) = self.0.take() {
            pool.put(origin, connection);
        }
    }
}
