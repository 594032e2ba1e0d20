use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use hermes_store::{ResultRow, SessionRow, Swept};

use crate::fixture::{Fixture, cooldown, document, in_seconds, result, session};

on_both_engines!(
    expired_rows_and_files_are_removed,
    oldest_results_are_evicted_past_the_size_limit,
    only_old_result_files_without_rows_are_removed
);

async fn expired_rows_and_files_are_removed(fixture: Fixture) {
    let store = fixture.open();
    store.put_result(&result("cr_live"), document("live")).await.unwrap();
    for n in 0..260 {
        let files = if n % 100 == 0 { document("old") } else { Vec::new() };
        store.put_result(&ResultRow { expires_at: in_seconds(-1), ..result(&format!("cr_{n}")) }, files).await.unwrap();
    }
    store.start_cooldown(&cooldown("over.test", -1)).await.unwrap();
    store.start_cooldown(&cooldown("running.test", 600)).await.unwrap();
    store.remember_tier("over.test", "browser", in_seconds(-1)).await.unwrap();
    for (id, seconds) in [("live", 600), ("expired", -1), ("forgotten", -40 * 86400)] {
        store.put_session(&SessionRow { expires_at: in_seconds(seconds), ..session(id) }).await.unwrap();
    }
    fixture.execute("INSERT INTO leases VALUES ('dead', 0, 'a process that was killed', 1)").await;

    assert_eq!(store.sweep().await, Ok(Swept { expired: 260, other_rows: 6, ..Swept::default() }));
    assert_eq!(store.sweep().await, Ok(Swept::default()));
    assert!(fixture.folder_of("cr_live").exists() && !fixture.folder_of("cr_200").exists());
    assert_eq!((store.cooldowns().await.unwrap().len(), store.sessions("local").await.unwrap().len()), (1, 1));
    assert_eq!(store.session("expired", "local").await.unwrap().unwrap().sealed, None);
    assert_eq!(store.session("forgotten", "local").await, Ok(None));
}

async fn oldest_results_are_evicted_past_the_size_limit(mut fixture: Fixture) {
    fixture.config.max_bytes = 35_000;
    let (store, other) = (fixture.open(), fixture.open());
    for n in 0..8 {
        store.put_result(&result(&format!("cr_{n}")), document(&"x".repeat(10_000))).await.unwrap();
    }
    let (one, two) = tokio::join!(store.sweep(), other.sweep());
    assert_eq!(one.unwrap().evicted + two.unwrap().evicted, 5);
    for n in 0..8 {
        let id = format!("cr_{n}");
        assert_eq!(
            (store.result(&id, "local").await.unwrap().is_some(), fixture.folder_of(&id).exists()),
            (n > 4, n > 4)
        );
    }
}

async fn only_old_result_files_without_rows_are_removed(fixture: Fixture) {
    let store = fixture.open();
    store.put_result(&result("cr_renewed"), document("kept")).await.unwrap();
    let orphans = (0..1100).map(|n| format!("cr_{n}"));
    for name in orphans.chain(["cr_renewed".into(), "holiday-photos".into()]) {
        fs::create_dir_all(fixture.folder_of(&name)).unwrap();
        let long_ago = SystemTime::now() - Duration::from_secs(7200);
        File::open(fixture.folder_of(&name)).unwrap().set_modified(long_ago).unwrap();
    }
    fs::create_dir(fixture.folder_of("cr_being_written")).unwrap();
    assert_eq!(store.sweep().await.unwrap().orphans, 1100);
    assert!(["cr_renewed", "holiday-photos", "cr_being_written"].iter().all(|name| fixture.folder_of(name).exists()));
}
