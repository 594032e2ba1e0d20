//! The [`Store`] handle. Each table's module adds its own methods to it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use secrecy::SecretString;
use url::Url;

use crate::db::Database;
use crate::error::Error;
use crate::files::Files;
use crate::leases::{Lease, Leases};

/// How far the clocks of two replicas may differ.
const MAX_CLOCK_SKEW: TimeDelta = TimeDelta::seconds(5);

/// The latest time at which a row can have been written. A later time means that the clock has been set back, and
/// the row's age is then unknown.
pub(crate) fn latest_write_time() -> DateTime<Utc> {
    Utc::now() + MAX_CLOCK_SKEW
}

/// Where the store is, and how much it keeps.
#[derive(Clone)]
pub struct StoreConfig {
    /// The folder for the SQLite database and the result files, unless the two URLs name other locations.
    pub data_dir: PathBuf,
    /// The URL of a PostgreSQL database to use instead of SQLite.
    pub database_url: Option<SecretString>,
    /// `file:///folder` or `s3://bucket/prefix`, to use for result files instead of `data_dir`.
    pub result_store_url: Option<Url>,
    /// How long a result is kept. A file without a row is removed at this age too.
    pub result_ttl: Duration,
    /// When the results exceed this many bytes, the oldest are removed.
    pub max_bytes: u64,
}

/// A handle to the database and the result files. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) database: Database,
    pub(crate) files: Arc<Files>,
    pub(crate) result_ttl: Duration,
    pub(crate) max_bytes: i64,
    leases: Leases,
}

impl Store {
    /// Validates the settings. Nothing is opened or migrated until the first call that needs it.
    pub fn new(config: StoreConfig) -> Result<Store, Error> {
        let database = Database::new(config.database_url.as_ref(), &config.data_dir)?;
        Ok(Store {
            leases: Leases::new(database.clone()),
            database,
            files: Arc::new(Files::new(config.result_store_url.as_ref(), &config.data_dir)?),
            result_ttl: config.result_ttl,
            max_bytes: config.max_bytes.try_into().unwrap_or(i64::MAX),
        })
    }

    /// Succeeds when the tables are migrated and readable, and both a row and a file can be written now.
    pub async fn ready(&self) -> Result<(), Error> {
        let (rows, files) = tokio::join!(self.database.check(), self.files.check());
        rows.and(files)
    }

    /// Says where the rows and the files are, without any password.
    pub fn describe(&self) -> String {
        format!("{}, with {}", self.database.name(), self.files.name())
    }

    /// Whether the rows are in SQLite, which only processes on this machine can share.
    pub fn is_sqlite(&self) -> bool {
        self.database.is_sqlite()
    }

    /// Takes one of the `slots` of the lock `name`. Returns `None` at once if all are held or others are waiting.
    pub async fn try_lease(&self, name: &str, slots: u32) -> Result<Option<Lease>, Error> {
        self.leases.try_acquire(name, slots).await
    }

    /// Waits for one of the `slots` of the lock `name`. Processes are served in the order of their arrival.
    pub async fn lease(&self, name: &str, slots: u32) -> Result<Lease, Error> {
        self.leases.acquire(name, slots).await
    }

    /// Releases every lease, so that the next process does not wait for them to expire, and closes the connections.
    pub async fn close(&self) {
        self.leases.close().await;
        self.database.close().await;
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Store").field(&self.describe()).finish()
    }
}
