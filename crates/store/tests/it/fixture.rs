//! A temporary store, and sample rows to put in it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytes::Bytes;
use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use hermes_store::{Checksums, Cooldown, ResultRow, SessionRow, Store, StoreConfig};
use hermes_test_support::Postgres;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, Row};
use tempfile::TempDir;

pub struct Fixture {
    pub config: StoreConfig,
    server: Option<Postgres>,
    _folder: TempDir,
}

impl Fixture {
    pub fn sqlite() -> Fixture {
        let folder = tempfile::tempdir().unwrap();
        Fixture { config: config(folder.path().join("data")), server: None, _folder: folder }
    }

    pub fn postgres() -> Fixture {
        Fixture::on(Postgres::start())
    }

    pub fn on(server: Postgres) -> Fixture {
        let mut fixture = Fixture::sqlite();
        fixture.config.database_url = Some(server.url().into());
        fixture.server = Some(server);
        fixture
    }

    pub fn server(&self) -> &Postgres {
        self.server.as_ref().unwrap()
    }

    /// Each call returns a store with connections of its own, as another process would have.
    pub fn open(&self) -> Store {
        Store::new(self.config.clone()).unwrap()
    }

    pub fn folder_of(&self, job_id: &str) -> PathBuf {
        self.config.data_dir.join("results").join(job_id)
    }

    /// Runs SQL directly on the database.
    pub async fn execute(&self, sql: &str) {
        match &self.server {
            Some(server) => drop(server.sql(&format!("SET search_path = hermes_crawler; {sql}"))),
            None => drop(self.sqlite_connection().await.execute(AssertSqlSafe(sql)).await.unwrap()),
        }
    }

    pub async fn count(&self, rows: &str) -> i64 {
        let select = format!("SELECT count(*) FROM {rows}");
        match &self.server {
            Some(server) => server.sql(&format!("SET search_path = hermes_crawler; {select}")).parse().unwrap(),
            None => self.sqlite_connection().await.fetch_one(AssertSqlSafe(select)).await.unwrap().get(0),
        }
    }

    pub async fn sqlite_connection(&self) -> SqliteConnection {
        SqliteConnectOptions::new().filename(self.config.data_dir.join("store.sqlite3")).connect().await.unwrap()
    }
}

pub fn config(data_dir: PathBuf) -> StoreConfig {
    let result_ttl = Duration::from_secs(3600);
    StoreConfig { data_dir, database_url: None, result_store_url: None, result_ttl, max_bytes: u64::MAX }
}

pub fn in_seconds(seconds: i64) -> DateTime<Utc> {
    (Utc::now() + TimeDelta::seconds(seconds)).trunc_subsecs(6)
}

pub fn result(job_id: &str) -> ResultRow {
    ResultRow {
        job_id: job_id.into(),
        caller: "local".into(),
        session_id: None,
        cache_key: "key".into(),
        source_url: "https://tides.test/".into(),
        final_url: Some("https://www.tides.test/潮".into()),
        title: Some("It's \"high\"; $1 --".into()),
        status: "SUCCESS".into(),
        fetch_mode: Some("http".into()),
        content_length: 5,
        status_code: Some(200),
        error_code: None,
        error_message: None,
        details: "{}".into(),
        created_at: in_seconds(0),
        fresh_at: in_seconds(0),
        expires_at: in_seconds(3600),
        checksums: Checksums::default(),
    }
}

pub fn document(text: &str) -> Vec<(String, Bytes)> {
    vec![("content.md".into(), Bytes::copy_from_slice(text.as_bytes()))]
}

pub fn session(session_id: &str) -> SessionRow {
    SessionRow {
        session_id: session_id.into(),
        caller: "local".into(),
        domain: "shop.test".into(),
        sealed: Some(vec![0, 255, 0, 1]),
        revision: 0,
        created_at: in_seconds(-5),
        last_used_at: in_seconds(-5),
        expires_at: in_seconds(3600),
    }
}

pub fn cooldown(host: &str, seconds: i64) -> Cooldown {
    let until = in_seconds(seconds);
    Cooldown { host: host.into(), session_id: None, url: None, tier: None, until, reason: "challenge".into() }
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < Duration::from_secs(40), "timed out until {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
