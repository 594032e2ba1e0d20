//! SQLite in write-ahead mode, with one writer and a few readers in each process.

use std::fs::{DirBuilder, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor};
use tokio::time::Instant;

use super::migrations::{SQLITE, pending};
use super::row::Row;
use super::sqlite_pool::Pool;
use super::statement::{Access, Batch, Statement, Value};
use crate::error::Error;

pub(super) const FILE_NAME: &str = "store.sqlite3";
const READERS: u32 = 3;
/// SQLite's back-off grows to 100 ms, which starves a writer behind a busy process. We retry after short waits instead.
const BUSY_WAIT: Duration = Duration::from_millis(8);
const BUSY_TIMEOUT: Duration = Duration::from_millis(2500);
/// What SQLite spells differently from PostgreSQL. The unary plus hides a parameter's value from the planner, which
/// would otherwise parse a cached statement again for each new value if the table has a partial index.
const DIALECT: [(&str, &str); 3] =
    [("now_millis()", "CAST(unixepoch('subsec') * 1000 AS INTEGER)"), ("unnest(", "json_each("), ("$", "+$")];
const SQLITE_BUSY: u32 = 5;
const SQLITE_CORRUPT: u32 = 11;
const SQLITE_NOTADB: u32 = 26;

/// The connections to one database file.
pub(super) struct Sqlite {
    path: PathBuf,
    inode: Option<u64>,
    readers: Pool,
    writer: Pool,
}

impl Sqlite {
    /// Creates and migrates the database if necessary.
    pub async fn open(name: &str, path: &Path) -> Result<Sqlite, Error> {
        let failed = |cause| error(name, cause);
        let path = path.to_owned();
        let created = tokio::task::spawn_blocking(move || create_private(&path).map(|()| path)).await;
        let path =
            created.unwrap_or_else(|cause| Err(cause.into())).map_err(|cause| Error::unavailable(name, cause))?;
        let inode = inode(&path);
        // The system already caches the file, so SQLite's own page cache is kept small.
        let options = SqliteConnectOptions::new()
            .filename(&path)
            .busy_timeout(BUSY_WAIT)
            .synchronous(SqliteSynchronous::Normal)
            .pragma("cache_size", "-512")
            .pragma("journal_size_limit", "8388608")
            .row_buffer_size(1024)
            .disable_statement_logging();
        let pool = |size| Pool::new(options.clone(), size);
        let sqlite = Sqlite { path, inode, readers: pool(READERS), writer: pool(1) };
        let version = retry_while_busy(|| sqlite.migrate()).await.map_err(failed)?;
        pending(name, SQLITE, version).map(|_| sqlite)
    }

    /// Whether the path still names the file that was opened. Someone may empty the data folder of a running server.
    pub fn is_current(&self) -> bool {
        inode(&self.path) == self.inode
    }

    pub async fn run(&self, batch: &Batch) -> sqlx::Result<Vec<Vec<Row>>> {
        retry_while_busy(|| self.run_once(batch)).await
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    async fn run_once(&self, batch: &Batch) -> sqlx::Result<Vec<Vec<Row>>> {
        let pool = if batch.access == Access::Read { &self.readers } else { &self.writer };
        let mut borrowed = pool.acquire().await?;
        let rows = run_batch(&mut borrowed.connection, batch).await;
        borrowed.release();
        rows
    }

    async fn migrate(&self) -> sqlx::Result<i64> {
        let mut borrowed = self.writer.acquire().await?;
        let found = migrate(&mut borrowed.connection).await;
        borrowed.release();
        found
    }
}

async fn run_batch(connection: &mut SqliteConnection, batch: &Batch) -> sqlx::Result<Vec<Vec<Row>>> {
    if batch.access != Access::Durable {
        return run_all(connection, &batch.statements).await;
    }
    connection.execute("PRAGMA synchronous = FULL").await?;
    let rows = run_all(connection, &batch.statements).await?;
    connection.execute("PRAGMA synchronous = NORMAL").await.map(|_| rows)
}

/// Runs the pending migrations, and returns the version that it found.
async fn migrate(connection: &mut SqliteConnection) -> sqlx::Result<i64> {
    connection.execute("PRAGMA journal_mode = WAL").await?;
    let found = version(connection).await?;
    if found >= SQLITE.len() as i64 {
        return Ok(found);
    }
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    let found = version(&mut transaction).await?;
    for migration in SQLITE.iter().skip(found as usize) {
        transaction.execute(*migration).await?;
    }
    transaction.commit().await.map(|()| found)
}

pub(super) fn error(name: &str, error: sqlx::Error) -> Error {
    match error.as_database_error() {
        Some(cause) if is_corruption(&error) => damaged(name, cause.message()),
        Some(cause) => Error::unavailable(name, cause.message()),
        None => Error::unavailable(name, error),
    }
}

pub(super) fn damaged(name: &str, cause: &str) -> Error {
    Error::Misconfigured(format!(
        "{name} is damaged ({cause}). Restore it, or move it and its -wal file away to start with an empty one"
    ))
}

pub(super) fn is_corruption(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(SQLITE_CORRUPT | SQLITE_NOTADB))
}

fn primary_code(error: &sqlx::Error) -> Option<u32> {
    Some(error.as_database_error()?.code()?.parse::<u32>().ok()? & 0xFF)
}

async fn retry_while_busy<T, F: Future<Output = sqlx::Result<T>>>(attempt: impl Fn() -> F) -> sqlx::Result<T> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        match attempt().await {
            Err(error) if primary_code(&error) == Some(SQLITE_BUSY) && Instant::now() < deadline => {}
            result => return result,
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

/// Creates the file so that only its owner can read it. SQLite gives the log the same mode.
fn create_private(path: &Path) -> std::io::Result<()> {
    // Closing any descriptor of a file drops all of the process's locks on it, so no other thread may open it yet.
    static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _guard = CREATING.lock();
    path.parent().map_or(Ok(()), |folder| DirBuilder::new().mode(0o700).recursive(true).create(folder))?;
    match OpenOptions::new().mode(0o600).write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.ino())
}

async fn version(connection: &mut SqliteConnection) -> sqlx::Result<i64> {
    let exists = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = 'store_format'");
    if connection.fetch_optional(exists).await?.is_none() {
        return Ok(0);
    }
    sqlx::query_scalar("SELECT version FROM store_format").fetch_one(connection).await
}

/// SQLite has one writer at a time, so a batch's lock needs no further work.
async fn run_all(connection: &mut SqliteConnection, statements: &[Statement]) -> sqlx::Result<Vec<Vec<Row>>> {
    if let [statement] = statements {
        return Ok(vec![fetch(connection, statement).await?]);
    }
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    let mut rows = Vec::new();
    for statement in statements {
        rows.push(fetch(&mut transaction, statement).await?);
    }
    transaction.commit().await.map(|()| rows)
}

async fn fetch(connection: &mut SqliteConnection, statement: &Statement) -> sqlx::Result<Vec<Row>> {
    let sql = DIALECT.iter().fold(statement.sql.to_string(), |sql, (from, to)| sql.replace(from, to));
    let query = statement.parameters.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match value {
        Value::Text(text) => query.bind(text.as_deref()),
        Value::Integer(integer) => query.bind(integer),
        Value::Bytes(bytes) => query.bind(bytes.as_deref()),
        Value::Time(time) => query.bind(time.timestamp_micros()),
        Value::Integers(integers) => query.bind(
            integers
                .as_ref()
                .map(|integers| format!("{{{}}}", integers.iter().map(i32::to_string).collect::<Vec<_>>().join(","))),
        ),
        Value::Texts(texts) => query.bind(serde_json::json!(texts).to_string()),
    });
    Ok(connection.fetch_all(query).await?.into_iter().map(Row::Sqlite).collect())
}
