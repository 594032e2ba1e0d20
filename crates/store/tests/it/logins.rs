use futures_util::future::join_all;
use hermes_store::{LoginProgress, LoginRow, LoginStatus, Opened, Store};

use crate::fixture::{Fixture, in_seconds, session};

on_both_engines!(
    open_logins_are_limited_per_caller_and_in_total,
    a_login_ends_once,
    a_login_ends_when_it_expires_or_loses_its_watcher,
);

fn login(login_id: &str, caller: &str) -> LoginRow {
    LoginRow {
        login_id: login_id.into(),
        caller: caller.into(),
        site: "shop".into(),
        domain: "shop.test".into(),
        expires_at: in_seconds(300),
        progress: LoginProgress::default(),
        session_id: None,
    }
}

fn showing(status: LoginStatus) -> LoginProgress {
    let qr_payload = Some("https://shop.test/scan".into());
    LoginProgress { status, qr_payload, qr_png: Some(vec![0x89, 0]), ..LoginProgress::default() }
}

async fn status(store: &Store, login_id: &str) -> Option<LoginStatus> {
    store.login(login_id).await.unwrap().map(|login| login.progress.status)
}

async fn open_logins_are_limited_per_caller_and_in_total(fixture: Fixture) {
    let open = async |id: &str, caller, reuse| fixture.open().open_login(&login(id, caller), reuse, 2).await.unwrap();
    let ids = ["lg_0", "lg_1", "lg_2", "lg_3"];
    let racing = join_all(ids.map(|id| open(id, "first", true))).await;
    let winner = ids[racing.iter().position(|opened| matches!(opened, Opened::New(_))).unwrap()];
    let joined = racing.iter().filter(|opened| matches!(opened, Opened::Existing(row) if row.login_id == winner));
    assert_eq!(joined.count(), 3);

    let unshared = open("lg_unshared", "first", false).await;
    assert!(matches!(unshared, Opened::New(_)));
    assert!(matches!(open("lg_over", "second", true).await, Opened::Full));

    let store = fixture.open();
    store.update_login("lg_unshared", &showing(LoginStatus::Failed)).await.unwrap();
    store
        .update_login(winner, &LoginProgress { domain_mismatch: true, ..showing(LoginStatus::QrReady) })
        .await
        .unwrap();
    assert!(matches!(open("lg_again", "first", true).await, Opened::New(_)));
    assert_eq!(status(&store, winner).await, Some(LoginStatus::Cancelled));
}

async fn a_login_ends_once(fixture: Fixture) {
    let (watcher, other) = (fixture.open(), fixture.open());
    let _cancelled = watcher.open_login(&login("lg_1", "local"), true, 2).await.unwrap();
    assert_eq!(watcher.update_login("lg_1", &showing(LoginStatus::QrReady)).await, Ok(true));
    assert_eq!(other.login("lg_1").await.unwrap().unwrap().progress, showing(LoginStatus::QrReady));
    assert_eq!(other.update_login("lg_1", &showing(LoginStatus::Cancelled)).await, Ok(true));
    assert_eq!(watcher.update_login("lg_1", &showing(LoginStatus::Scanned)).await, Ok(false));
    assert_eq!(watcher.complete_login("lg_1", &session("s1")).await, Ok(false));
    assert_eq!(other.sessions("local").await, Ok(vec![]));
    let ended = LoginProgress { status: LoginStatus::Cancelled, ..LoginProgress::default() };
    assert_eq!(other.login("lg_1").await.unwrap().unwrap().progress, ended);

    let (opened, made) = (watcher.open_login(&login("lg_2", "local"), true, 2).await, session("s2"));
    assert_eq!(watcher.complete_login("lg_2", &made).await, Ok(true));
    drop(opened);
    assert_eq!(other.update_login("lg_2", &ended).await, Ok(false));
    let done = other.login("lg_2").await.unwrap().unwrap();
    assert_eq!((done.progress.status, done.session_id.as_deref()), (LoginStatus::Success, Some("s2")));
    assert_eq!(other.sessions("local").await, Ok(vec![made]));
}

async fn a_login_ends_when_it_expires_or_loses_its_watcher(fixture: Fixture) {
    let (watcher, other) = (fixture.open(), fixture.open());
    let mut held = Vec::new();
    for (id, seconds) in [("lg_forgotten", -601), ("lg_late", -1), ("lg_orphaned", 300)] {
        let row = LoginRow { expires_at: in_seconds(seconds), ..login(id, "local") };
        held.push(watcher.open_login(&row, true, 1).await.unwrap());
    }
    assert_eq!(status(&other, "lg_forgotten").await, None);
    assert_eq!(status(&other, "lg_late").await, Some(LoginStatus::Expired));
    assert_eq!(status(&other, "lg_orphaned").await, Some(LoginStatus::Starting));
    watcher.close().await;
    assert_eq!(status(&other, "lg_orphaned").await, Some(LoginStatus::Failed));
    assert_eq!(other.sweep().await.unwrap().other_rows, 1);
}
