//! A pool of SQLite connections.
//!
//! sqlx's own pool pings a connection's thread, from a new task, each time that it takes the connection back. That
//! doubles the thread switches of a query, and they are most of the cost of a cached answer.

use std::sync::Mutex;

use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::{ConnectOptions, Connection};
use tokio::sync::{Semaphore, SemaphorePermit};

pub(super) struct Pool {
    options: SqliteConnectOptions,
    size: u32,
    permits: Semaphore,
    idle: Mutex<Vec<SqliteConnection>>,
}

/// A connection in use. Dropping it closes the connection, because a statement may still be running on it.
pub(super) struct Borrowed<'a> {
    pub connection: SqliteConnection,
    pool: &'a Pool,
    _permit: SemaphorePermit<'a>,
}

impl Pool {
    pub fn new(options: SqliteConnectOptions, size: u32) -> Pool {
        Pool { options, size, permits: Semaphore::new(size as usize), idle: Mutex::default() }
    }

    pub async fn acquire(&self) -> sqlx::Result<Borrowed<'_>> {
        let _permit = self.permits.acquire().await.map_err(|_| sqlx::Error::PoolClosed)?;
        let idle = self.idle.lock().unwrap().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => self.options.connect().await?,
        };
        Ok(Borrowed { connection, pool: self, _permit })
    }

    /// Waits for the connections that are in use, and closes all of them.
    pub async fn close(&self) {
        let _all = self.permits.acquire_many(self.size).await;
        self.permits.close();
        let idle = std::mem::take(&mut *self.idle.lock().unwrap());
        for connection in idle {
            // The system releases the file in any case when the process exits.
            let _ = connection.close().await;
        }
    }
}

impl Borrowed<'_> {
    pub fn release(self) {
        self.pool.idle.lock().unwrap().push(self.connection);
    }
}
