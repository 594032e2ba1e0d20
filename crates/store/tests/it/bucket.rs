//! Result files outside the data folder.

use std::time::Duration;

use futures_util::FutureExt;
use hermes_store::{Error, ResultRow, Store};
use hermes_test_support::{Relay, S3};

use crate::fixture::{Fixture, document, eventually, in_seconds, result};

fn fixture_with(url: &str) -> Fixture {
    let mut fixture = Fixture::sqlite();
    fixture.config.result_store_url = Some(url.parse().unwrap());
    fixture
}

#[tokio::test]
async fn files_are_written_read_and_swept() {
    let s3 = S3::start();
    let mut fixture = fixture_with(&S3::url_at(s3.port()));
    fixture.config.result_ttl = Duration::ZERO;
    let store = fixture.open();
    eventually("the server answers", async || store.ready().await.is_ok()).await;
    let files = [document("old"), vec![("image-1.png".into(), vec![7; 2 << 20].into())]].concat();
    store.put_result(&ResultRow { expires_at: in_seconds(-1), ..result("cr_expired") }, files).await.unwrap();
    store.put_result(&result("cr_orphan"), document("orphan")).await.unwrap();
    store.put_result(&result("cr_live"), document("live")).await.unwrap();
    assert_eq!(store.file("cr_expired", "image-1.png").await.unwrap().unwrap().len(), 2 << 20);
    assert_eq!(store.file("cr_live", "image-1.png").await, Ok(None));

    fixture.execute("DELETE FROM crawl_results WHERE job_id = 'cr_orphan'").await;
    let swept = store.sweep().await.unwrap();
    assert_eq!((swept.expired, swept.orphans), (1, 1));
    assert_eq!(s3.keys(), ["team/results/cr_live/content.md"]);
    assert!(!fixture.folder_of("").exists());
}

#[tokio::test]
async fn errors_name_a_missing_or_unresponsive_bucket() {
    let s3 = S3::start();
    let relay = Relay::to(s3.port());
    let fixture = fixture_with(&S3::url_at(relay.port()));
    let store = fixture.open();
    eventually("the server answers", async || store.ready().await.is_ok()).await;
    let missing = fixture_with(&S3::url_at(s3.port()).replace(S3::BUCKET, "absent"));
    assert!(matches!(missing.open().ready().await, Err(Error::Misconfigured(text)) if text.contains("s3://absent")));

    relay.hang();
    let message = store.put_result(&result("cr_1"), document("lost")).await.unwrap_err().to_string();
    assert!(message.contains("s3://crawls") && !message.contains(S3::SECRET), "{message}");
    assert!(matches!(store.file("cr_1", "content.md").now_or_never(), Some(Err(_))));
    assert_eq!(store.result("cr_1", "local").await, Ok(None));
    relay.resume();
    eventually("it recovers", async || store.put_result(&result("cr_2"), document("kept")).await.is_ok()).await;
}

#[tokio::test]
async fn a_file_url_names_a_folder() {
    let shared = tempfile::tempdir().unwrap();
    let folder = shared.path().join("with space");
    let fixture = fixture_with(url::Url::from_file_path(&folder).unwrap().as_str());
    fixture.open().put_result(&result("cr_1"), document("shared")).await.unwrap();
    assert_eq!(std::fs::read(folder.join("results/cr_1/content.md")).unwrap(), b"shared");
}

#[test]
fn a_url_that_cannot_work_is_refused_at_once() {
    for url in [
        "gs://bucket",
        "file://relative/folder",
        "s3:///prefix",
        "s3://key:hunter2@b",
        "s3://b?colour=1",
        "s3://b?endpoint=b:9",
    ] {
        let message = Store::new(fixture_with(url).config).unwrap_err().to_string();
        assert!(message.starts_with("RESULT_STORE_URL") && !message.contains("hunter2"), "{message}");
    }
}
