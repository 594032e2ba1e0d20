//! The data folder, and what can go wrong with it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use futures_util::FutureExt;
use hermes_store::{Error, Store};
use sqlx::{Connection, Executor, Row};

use crate::fixture::{Fixture, config, document, eventually, result};

#[tokio::test]
async fn only_the_owner_can_read_it() {
    let fixture = Fixture::sqlite();
    let store = fixture.open();
    assert!(!fixture.config.data_dir.exists());
    store.put_result(&result("cr_1"), document("private")).await.unwrap();
    for name in
        ["", "store.sqlite3", "store.sqlite3-wal", "store.sqlite3-shm", "results/cr_1", "results/cr_1/content.md"]
    {
        assert_eq!(fixture.config.data_dir.join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[tokio::test]
async fn a_held_write_lock_times_out_once_and_does_not_block_readers() {
    let fixture = Fixture::sqlite();
    let store = fixture.open();
    store.put_result(&result("cr_1"), document("kept")).await.unwrap();
    let mut blocker = fixture.sqlite_connection().await;
    blocker.execute("BEGIN IMMEDIATE").await.unwrap();
    assert!(matches!(store.try_lease("host", 1).await, Err(Error::Unavailable(_))));
    assert!(matches!(store.forget_tier("shop.test").now_or_never(), Some(Err(_))));
    assert!(store.latest_success("key").await.unwrap().is_some());
    drop(blocker);
    eventually("it recovers", async || store.ready().await.is_ok()).await;
}

#[tokio::test]
async fn a_folder_that_is_removed_or_unusable_is_made_again() {
    let fixture = Fixture::sqlite();
    let store = fixture.open();
    store.put_result(&result("cr_before"), document("gone")).await.unwrap();
    fs::remove_dir_all(&fixture.config.data_dir).unwrap();
    fs::write(&fixture.config.data_dir, "a file in the folder's place").unwrap();
    assert!(store.ready().await.unwrap_err().to_string().contains(fixture.config.data_dir.to_str().unwrap()));
    fs::remove_file(&fixture.config.data_dir).unwrap();
    store.put_result(&result("cr_after"), document("kept")).await.unwrap();
    assert!(fixture.open().result("cr_after", "local").await.unwrap().is_some());
}

#[tokio::test]
async fn a_damaged_or_newer_database_is_left_as_it_is() {
    let fixture = Fixture::sqlite();
    let store = fixture.open();
    store.ready().await.unwrap();
    store.close().await;
    fixture.execute("UPDATE store_format SET version = 99").await;
    assert!(matches!(fixture.open().ready().await, Err(Error::Misconfigured(text)) if text.contains("Upgrade")));
    let (path, garbage) = (fixture.config.data_dir.join("store.sqlite3"), "not a database".repeat(500));
    fs::write(&path, &garbage).unwrap();
    assert!(matches!(fixture.open().ready().await, Err(Error::Misconfigured(text)) if text.contains("damaged")));
    assert_eq!(fs::read_to_string(path).unwrap(), garbage);
}

#[tokio::test]
async fn a_damaged_table_or_index_is_not_ready_until_the_file_is_replaced() {
    for name in ["crawl_results", "results_by_key"] {
        let fixture = Fixture::sqlite();
        let store = fixture.open();
        store.put_result(&result("cr_1"), document("kept")).await.unwrap();
        store.close().await;
        let mut connection = fixture.sqlite_connection().await;
        let select = sqlx::query("SELECT rootpage FROM sqlite_schema WHERE name = $1").bind(name);
        let page: u32 = connection.fetch_one(select).await.unwrap().get(0);
        connection.close().await.unwrap();
        let path = fixture.config.data_dir.join("store.sqlite3");
        let mut bytes = fs::read(&path).unwrap();
        bytes[(page as usize - 1) * 4096..][..4096].fill(0xFF);
        fs::write(&path, bytes).unwrap();

        let store = fixture.open();
        assert_eq!(store.ready().await.is_err(), name == "crawl_results");
        assert!(store.put_result(&result("cr_2"), document("lost")).await.is_err());
        assert!(matches!(store.ready().await, Err(Error::Misconfigured(text)) if text.contains("damaged")), "{name}");
        store.close().await;
        fs::remove_dir_all(&fixture.config.data_dir).unwrap();
        eventually("it recovers", async || store.ready().await.is_ok()).await;
    }
}

/// The test runs its own executable as each of the writers.
#[tokio::test]
async fn writers_killed_on_a_fresh_folder_lose_nothing_acknowledged() {
    const FOLDER: &str = "HERMES_TEST_WRITER_FOLDER";
    if let Some(folder) = std::env::var_os(FOLDER) {
        let store = Store::new(config(folder.into())).unwrap();
        for n in 0..5000 {
            let id = format!("cr_{}_{n}", std::process::id());
            store.put_result(&result(&id), document(&id.repeat(999))).await.unwrap();
            println!("\nstored {id}");
        }
        return;
    }
    let fixture = Fixture::sqlite();
    let mut writer = Command::new(std::env::current_exe().unwrap());
    writer.args(["writers_killed_on_a_fresh_folder", "--nocapture"]).env(FOLDER, &fixture.config.data_dir);
    let writers: Vec<_> = (0..6).map(|_| writer.stdout(Stdio::piped()).spawn().unwrap()).collect();
    let mut acknowledged = Vec::new();
    for mut writer in writers {
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map_while(Result::ok);
        let mut ids = lines.filter_map(|line| line.strip_prefix("stored ").map(str::to_owned));
        assert_eq!(ids.by_ref().take(10).map(|id| acknowledged.push(id)).count(), 10, "a writer failed");
        writer.kill().unwrap();
        writer.wait().unwrap();
        acknowledged.extend(ids);
    }
    let store = fixture.open();
    for id in acknowledged {
        assert!(store.result(&id, "local").await.unwrap().is_some());
        assert_eq!(store.file(&id, "content.md").await, Ok(Some(id.repeat(999).into())));
    }
}
