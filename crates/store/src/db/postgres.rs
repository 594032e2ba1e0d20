//! PostgreSQL, as a role that owns one schema and nothing else.
//!
//! A pooler in transaction mode, such as PgBouncer, keeps no setting and no prepared statement between transactions.
//! Behind one, every batch is a transaction that applies our settings itself and uses unnamed statements. That takes
//! three more round trips, so a direct connection applies the settings once and caches its statements.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgConnection, PgPool, PgPoolOptions, PgSslMode};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor};

use super::migrations::{POSTGRES, pending};
use super::row::Row;
use super::statement::{Batch, Statement, Value, sql};
use crate::breaker::{TIMEOUT, no_answer};
use crate::error::Error;

const CONNECTIONS: u32 = 8;
/// Firewalls silently drop idle connections, and the next statement on one would hang.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// The server times out when we do, and a replica that freezes inside a transaction does not keep its locks.
const SETTINGS: &str = "SET search_path = hermes_crawler; SET statement_timeout = '3s'; \
    SET idle_in_transaction_session_timeout = '5s'; SET client_min_messages = error";
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
const LOCK: &str = "SELECT 1 FROM pg_advisory_xact_lock(hashtext('hermes_crawler'), hashtext($1))";
/// Whether the server itself received our startup parameters. A pooler applies them with `SET` instead.
const IS_DIRECT: &str = "SELECT count(*) = 2 AS direct FROM pg_settings \
    WHERE source = 'client' AND (name = 'TimeZone' OR name = 'application_name' AND setting = $1)";

/// The connections to one server.
pub(super) struct Postgres {
    pool: PgPool,
    is_direct: bool,
}

/// Names the database for messages, without the password.
pub(super) fn name(options: &PgConnectOptions) -> String {
    let server = match options.get_socket() {
        Some(socket) => socket.display().to_string(),
        None => format!("{}:{}", options.get_host(), options.get_port()),
    };
    format!("the PostgreSQL database {} at {server}", options.get_database().unwrap_or(options.get_username()))
}

impl Postgres {
    /// Connects, and migrates the tables if necessary.
    pub async fn open(name: &str, options: &PgConnectOptions) -> Result<Postgres, Error> {
        let failed = |cause| error(name, cause);
        // This connection is not the pool's, because the pool retries a refused connection and then hides the cause.
        let inspect = async {
            let (mut connection, options) = connect(options.clone()).await?;
            let mut transaction = connection.begin_with(AssertSqlSafe(begin_with_settings())).await?;
            let probe = sql(IS_DIRECT).text(options.get_application_name());
            let is_direct: bool = fetch(&mut transaction, &probe, false).await?[0].get("direct")?;
            let found = version(&mut transaction).await?;
            transaction.commit().await.map(|()| (connection, options, is_direct, found))
        };
        let inspected = tokio::time::timeout(TIMEOUT, inspect).await.map_err(|_| no_answer(name, TIMEOUT))?;
        let (mut connection, options, is_direct, found) = inspected.map_err(failed)?;
        if !pending(name, POSTGRES, found.ok_or_else(|| no_schema(name, &options))?)?.is_empty() {
            migrate(&mut connection).await.map_err(failed)?;
        }
        connection.close().await.map_err(failed)?;

        let mut pool = PgPoolOptions::new().max_connections(CONNECTIONS).idle_timeout(IDLE_TIMEOUT);
        if is_direct {
            pool = pool.after_connect(|connection, _| {
                let settings = format!("{SETTINGS}; SET default_transaction_isolation = 'read committed'");
                Box::pin(async move { connection.execute(AssertSqlSafe(settings)).await.map(drop) })
            });
        }
        Ok(Postgres { pool: pool.test_before_acquire(false).connect_lazy_with(options), is_direct })
    }

    pub async fn run(&self, batch: &Batch) -> sqlx::Result<Vec<Vec<Row>>> {
        let mut connection = self.pool.acquire().await?;
        if let ([statement], None, true) = (&batch.statements[..], &batch.lock, self.is_direct) {
            return Ok(vec![fetch(&mut connection, statement, true).await?]);
        }
        let begin = if self.is_direct { BEGIN.to_owned() } else { begin_with_settings() };
        let mut transaction = connection.begin_with(AssertSqlSafe(begin)).await?;
        if let Some(lock) = &batch.lock {
            fetch(&mut transaction, &sql(LOCK).text(lock.as_str()), self.is_direct).await?;
        }
        let mut rows = Vec::new();
        for statement in &batch.statements {
            rows.push(fetch(&mut transaction, statement, self.is_direct).await?);
        }
        transaction.commit().await.map(|()| rows)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// Connects, and returns the options that worked. sqlx treats `sslmode=allow` as `disable`, whereas libpq tries TLS
/// when the server refuses a plain connection.
async fn connect(options: PgConnectOptions) -> sqlx::Result<(PgConnection, PgConnectOptions)> {
    match options.connect().await {
        Err(sqlx::Error::Database(_)) if matches!(options.get_ssl_mode(), PgSslMode::Allow) => {
            let options = options.ssl_mode(PgSslMode::Prefer);
            Ok((options.connect().await?, options))
        }
        connection => Ok((connection?, options)),
    }
}

fn begin_with_settings() -> String {
    format!("{BEGIN}; {}", SETTINGS.replace("SET ", "SET LOCAL "))
}

async fn migrate(connection: &mut PgConnection) -> sqlx::Result<()> {
    // A wait for a table blocks everyone behind it, including the Python service, so it is kept short.
    let begin = begin_with_settings() + "; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '3s'";
    let mut transaction = connection.begin_with(AssertSqlSafe(begin)).await?;
    fetch(&mut transaction, &sql(LOCK).text("migration"), false).await?;
    let found = version(&mut transaction).await?.unwrap_or_default();
    for migration in POSTGRES.iter().skip(found as usize) {
        transaction.execute(*migration).await?;
    }
    transaction.commit().await
}

/// Returns `None` if the schema does not exist.
async fn version(connection: &mut PgConnection) -> sqlx::Result<Option<i64>> {
    // This reads the catalog's tables, because a cached lookup by name can miss what another replica just committed.
    let schema = sql("SELECT EXISTS (SELECT 1 FROM pg_class WHERE relnamespace = n.oid AND relname = 'store_format') \
        AS migrated FROM pg_namespace n WHERE nspname = 'hermes_crawler' AND has_schema_privilege(n.oid, 'USAGE')");
    let Some(schema) = fetch(connection, &schema, false).await?.pop() else { return Ok(None) };
    if !schema.get::<bool>("migrated")? {
        return Ok(Some(0));
    }
    let format = fetch(connection, &sql("SELECT version FROM store_format"), false).await?.pop();
    format.ok_or(sqlx::Error::RowNotFound)?.get("version")
}

async fn fetch(connection: &mut PgConnection, statement: &Statement, cache: bool) -> sqlx::Result<Vec<Row>> {
    let query = sqlx::query(AssertSqlSafe(statement.sql.clone())).persistent(cache);
    let query = statement.parameters.iter().fold(query, |query, value| match value {
        Value::Text(text) => query.bind(text),
        Value::Integer(integer) => query.bind(integer),
        Value::Bytes(bytes) => query.bind(bytes),
        Value::Time(time) => query.bind(time),
        Value::Integers(integers) => query.bind(integers),
        Value::Texts(texts) => query.bind(texts),
    });
    Ok(connection.fetch_all(query).await?.into_iter().map(Row::Postgres).collect())
}

fn no_schema(name: &str, options: &PgConnectOptions) -> Error {
    let role = options.get_username().replace('"', "\"\"");
    Error::Misconfigured(format!(
        "{name} has no schema hermes_crawler that the role may use, and hermes-crawler never creates it. If \
         DATABASE_URL is meant for another program, unset it. Otherwise run as an administrator: \
         CREATE SCHEMA hermes_crawler AUTHORIZATION \"{role}\";"
    ))
}

pub(super) fn error(name: &str, error: sqlx::Error) -> Error {
    let Some(cause) = error.as_database_error() else { return Error::unavailable(name, error) };
    let advice = match cause.code().as_deref() {
        Some("28000" | "28P01" | "3D000") => "Check the role, the password and the database in DATABASE_URL",
        Some("42501") => "The role in DATABASE_URL must own the schema hermes_crawler and its tables",
        _ => return Error::unavailable(name, cause.message()),
    };
    Error::Misconfigured(format!("{name} refused: {}. {advice}", cause.message()))
}

pub(super) fn is_disconnection(error: &sqlx::Error) -> bool {
    // Class 57P means that the server ended the session, and class 08 that the connection broke.
    let code = error.as_database_error().and_then(|cause| cause.code());
    matches!(error, sqlx::Error::Io(_)) || code.is_some_and(|code| code.starts_with("57P") || code.starts_with("08"))
}
