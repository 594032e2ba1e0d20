//! Runs statements on the configured database, behind circuit breakers.
//!
//! A batch of statements runs in its own task, and finishes even if the caller is dropped. No transaction is left
//! open, and no lock is held while a caller does other work.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use secrecy::SecretString;
use sqlx::postgres::PgConnectOptions;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::postgres::{self, Postgres};
use super::postgres_url;
use super::row::Row;
use super::sqlite::{self, Sqlite};
use super::statement::{Access, Batch, Statement, sql};
use crate::breaker::{Breaker, TIMEOUT, no_answer};
use crate::error::Error;

/// Indexing a large table can take minutes. Callers still time out after [`TIMEOUT`] while the migration continues.
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(600);
const TABLES: &str = "crawl_results crawl_domain_rules remembered_tiers challenge_cooldowns account_profiles logins leases \
    site_crawls site_pages";

#[derive(Clone)]
pub(crate) struct Database {
    connector: Arc<Connector>,
    reads: Arc<Breaker>,
    writes: Arc<Breaker>,
}

impl Database {
    pub fn new(url: Option<&SecretString>, data_dir: &Path) -> Result<Database, Error> {
        let (name, location) = if let Some(options) = url.map(postgres_url::parse).transpose()? {
            (postgres::name(&options), Location::Postgres(Box::new(options)))
        } else {
            let path = data_dir.join(sqlite::FILE_NAME);
            (format!("the SQLite database {}", path.display()), Location::Sqlite(path))
        };
        let connector = Arc::new(Connector { name, location, pools: Mutex::default(), saw_corruption: false.into() });
        let breaker = |probe: fn() -> Batch| {
            let probed = connector.clone();
            Breaker::new(&connector.name, move || {
                let connector = probed.clone();
                async move { connector.run(probe()).await.map(drop) }
            })
        };
        let writes = breaker(health_check);
        // In SQLite, a process that holds the write lock does not block readers, so the cache can still answer.
        let read_probe = || single(Access::Read, sql("SELECT version FROM store_format"));
        let reads = if url.is_none() { breaker(read_probe) } else { writes.clone() };
        Ok(Database { connector, reads, writes })
    }

    pub fn name(&self) -> &str {
        &self.connector.name
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.connector.location, Location::Sqlite(_))
    }

    /// Fails unless every table can be read and a row can be written. After any statement has met a damaged page,
    /// it also fails until SQLite finds the whole file intact.
    pub async fn check(&self) -> Result<(), Error> {
        if self.connector.saw_corruption.load(Ordering::Relaxed) {
            let report = self.connector.run(single(Access::Read, sql("PRAGMA quick_check(1)"))).await?.remove(0);
            if self.decode(report, |row| row.text("quick_check"))? != ["ok"] {
                return Err(sqlite::damaged(self.name(), "it fails SQLite's integrity check"));
            }
            self.connector.saw_corruption.store(false, Ordering::Relaxed);
        }
        self.run(health_check()).await.map(drop)
    }

    pub async fn close(&self) {
        let close = async {
            let pools = self.connector.pools.lock().await.take();
            match pools.as_deref() {
                Some(Pools::Sqlite(sqlite)) => sqlite.close().await,
                Some(Pools::Postgres(postgres)) => postgres.close().await,
                None => {}
            }
        };
        // If the database hangs, the system closes the sockets and files when the process exits.
        let _ = timeout(TIMEOUT, close).await;
    }

    pub async fn all<T>(&self, select: Statement, read: fn(&Row) -> sqlx::Result<T>) -> Result<Vec<T>, Error> {
        self.decode(self.run(single(Access::Read, select)).await?.remove(0), read)
    }

    pub async fn first<T>(&self, select: Statement, read: fn(&Row) -> sqlx::Result<T>) -> Result<Option<T>, Error> {
        Ok(self.all(select, read).await?.into_iter().next())
    }

    /// Runs a write, waits until it is on the disk, and returns the rows of its `RETURNING` clause.
    pub async fn write(&self, statement: Statement) -> Result<Vec<Row>, Error> {
        Ok(self.run(single(Access::Durable, statement)).await?.remove(0))
    }

    /// Like [`Self::write`], for data that may be lost in a power cut.
    pub async fn write_transient(&self, statement: Statement) -> Result<Vec<Row>, Error> {
        Ok(self.run(single(Access::Transient, statement)).await?.remove(0))
    }

    /// Runs the statements atomically, after every other transaction that names `lock`. Returns the rows of each.
    pub async fn transaction(&self, lock: &str, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>, Error> {
        self.run(Batch { access: Access::Durable, statements, lock: Some(lock.to_owned()) }).await
    }

    /// Runs the statements atomically, for data that may be lost in a power cut. Returns the rows of each.
    pub async fn transaction_transient(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>, Error> {
        self.run(Batch { access: Access::Transient, statements, lock: None }).await
    }

    pub fn decode<T>(&self, rows: Vec<Row>, read: fn(&Row) -> sqlx::Result<T>) -> Result<Vec<T>, Error> {
        rows.iter().map(read).collect::<Result<_, _>>().map_err(|error| Error::unavailable(self.name(), error))
    }

    async fn run(&self, batch: Batch) -> Result<Vec<Vec<Row>>, Error> {
        let breaker = if batch.access == Access::Read { &self.reads } else { &self.writes };
        breaker.call(TIMEOUT, self.connector.run(batch)).await
    }
}

fn single(access: Access, statement: Statement) -> Batch {
    Batch { access, statements: vec![statement], lock: None }
}

/// Reads from every table and writes a row, so that it fails or hangs whenever real work would.
fn health_check() -> Batch {
    let reads = TABLES.split(' ').map(|table| sql(format!("SELECT * FROM {table} LIMIT 1")));
    let statements = reads.chain([sql("UPDATE store_format SET checked_at = now_millis()")]).collect();
    Batch { access: Access::Transient, statements, lock: None }
}

enum Location {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

enum Pools {
    Sqlite(Box<Sqlite>),
    Postgres(Postgres),
}

/// Opens the database on first use, and again after any error. After an outage the address may belong to another
/// server, and a SQLite connection that was opened on a read-only disk stays read-only.
struct Connector {
    name: String,
    location: Location,
    pools: Mutex<Option<Arc<Pools>>>,
    saw_corruption: AtomicBool,
}

impl Connector {
    async fn run(self: &Arc<Self>, batch: Batch) -> Result<Vec<Vec<Row>>, Error> {
        // A read of an open SQLite database is safe to cancel, so it needs no task. If the file was replaced, a
        // cancelled migration is rolled back and the next call repeats it.
        let is_open = || self.pools.try_lock().is_ok_and(|pools| matches!(pools.as_deref(), Some(Pools::Sqlite(_))));
        if batch.access == Access::Read && is_open() {
            return Box::pin(self.run_to_completion(&batch)).await;
        }
        let connector = self.clone();
        let task = tokio::spawn(async move { connector.run_to_completion(&batch).await });
        task.await.map_err(|error| Error::unavailable(&self.name, error))?
    }

    async fn run_to_completion(&self, batch: &Batch) -> Result<Vec<Vec<Row>>, Error> {
        let mut may_retry = true;
        loop {
            let pools = self.pools().await?;
            let error = match &*pools {
                Pools::Sqlite(sqlite) => match timeout(TIMEOUT, sqlite.run(batch)).await {
                    Ok(Ok(rows)) => return Ok(rows),
                    Ok(Err(error)) => {
                        self.saw_corruption.fetch_or(sqlite::is_corruption(&error), Ordering::Relaxed);
                        Some(sqlite::error(&self.name, error))
                    }
                    Err(_) => Some(no_answer(&self.name, TIMEOUT)),
                },
                Pools::Postgres(postgres) => match timeout(TIMEOUT, postgres.run(batch)).await {
                    Ok(Ok(rows)) => return Ok(rows),
                    // The server may have restarted while the connection was idle. Our statements are safe to repeat.
                    Ok(Err(error)) if postgres::is_disconnection(&error) && std::mem::take(&mut may_retry) => None,
                    Ok(Err(error)) => Some(postgres::error(&self.name, error)),
                    Err(_) => Some(no_answer(&self.name, TIMEOUT)),
                },
            };
            self.pools.lock().await.take_if(|current| Arc::ptr_eq(current, &pools));
            if let Some(error) = error {
                return Err(error);
            }
        }
    }

    async fn pools(&self) -> Result<Arc<Pools>, Error> {
        let mut current = timeout(TIMEOUT, self.pools.lock()).await.map_err(|_| no_answer(&self.name, TIMEOUT))?;
        current.take_if(|pools| matches!(&**pools, Pools::Sqlite(sqlite) if !sqlite.is_current()));
        if let Some(pools) = &*current {
            return Ok(pools.clone());
        }
        let open = Box::pin(async {
            match &self.location {
                Location::Sqlite(path) => Sqlite::open(&self.name, path).await.map(Box::new).map(Pools::Sqlite),
                Location::Postgres(options) => Postgres::open(&self.name, options).await.map(Pools::Postgres),
            }
        });
        let pools = timeout(MIGRATION_TIMEOUT, open).await.map_err(|_| no_answer(&self.name, MIGRATION_TIMEOUT))??;
        Ok(current.insert(Arc::new(pools)).clone())
    }
}
