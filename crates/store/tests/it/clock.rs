//! Rows that were written before the clock was set back.

use hermes_store::{LoginProgress, LoginRow, LoginStatus, ResultRow};

use crate::fixture::{Fixture, cooldown, in_seconds, result};

on_both_engines!(
    a_result_from_the_future_is_not_cached_and_expires_in_time,
    a_new_result_replaces_one_that_is_slightly_in_the_future,
    a_cooldown_or_tier_from_the_future_is_not_in_force,
    a_lease_or_login_from_the_future_has_expired,
);

const AHEAD: i64 = 8 * 3600;

fn written_in(seconds: i64, job_id: &str, cache_key: &str) -> ResultRow {
    let (fresh_at, expires_at) = (in_seconds(seconds), in_seconds(seconds + 3600));
    ResultRow { cache_key: cache_key.into(), fresh_at, expires_at, ..result(job_id) }
}

async fn a_result_from_the_future_is_not_cached_and_expires_in_time(fixture: Fixture) {
    let store = fixture.open();
    for key in ["read", "swept"] {
        store.put_result(&written_in(-10, &format!("cr_older_{key}"), key), Vec::new()).await.unwrap();
        store.put_result(&written_in(AHEAD, &format!("cr_{key}"), key), Vec::new()).await.unwrap();
    }
    assert_eq!(store.latest_success("read").await, Ok(None));
    store.sweep().await.unwrap();
    for key in ["read", "swept"] {
        assert!(store.latest_success(key).await.unwrap().unwrap().fresh_at < in_seconds(-86_400), "{key}");
        assert!(store.result(&format!("cr_{key}"), "local").await.unwrap().unwrap().expires_at <= in_seconds(3600));
    }
}

async fn a_new_result_replaces_one_that_is_slightly_in_the_future(fixture: Fixture) {
    let store = fixture.open();
    store.put_result(&written_in(4, "cr_old", "key"), Vec::new()).await.unwrap();
    store.put_result(&written_in(-1, "cr_new", "key"), Vec::new()).await.unwrap();
    assert_eq!(store.latest_success("key").await.unwrap().unwrap().job_id, "cr_new");
}

async fn a_cooldown_or_tier_from_the_future_is_not_in_force(fixture: Fixture) {
    let store = fixture.open();
    for host in ["a.test", "b.test"] {
        store.start_cooldown(&cooldown(host, AHEAD + 600)).await.unwrap();
    }
    fixture.execute("UPDATE challenge_cooldowns SET created_at = next_allowed_at").await;
    store.remember_tier("a.test", "stealth", in_seconds(AHEAD + 86_400)).await.unwrap();
    assert_eq!((store.cooldowns().await, store.remembered_tier("a.test").await), (Ok(vec![]), Ok(None)));

    let new = cooldown("a.test", 600);
    store.start_cooldown(&new).await.unwrap();
    assert_eq!(store.cooldowns_for("a.test", None).await, Ok(vec![new]));
    store.sweep().await.unwrap();
    assert_eq!((fixture.count("challenge_cooldowns").await, fixture.count("remembered_tiers").await), (1, 0));
}

async fn a_lease_or_login_from_the_future_has_expired(fixture: Fixture) {
    let store = fixture.open();
    let login = LoginRow {
        login_id: "lg_1".into(),
        caller: "local".into(),
        site: "shop".into(),
        domain: "shop.test".into(),
        expires_at: in_seconds(AHEAD + 300),
        progress: LoginProgress::default(),
        session_id: None,
    };
    let _watcher = store.open_login(&login, true, 1).await.unwrap();
    assert_eq!(store.login("lg_1").await.unwrap().unwrap().progress.status, LoginStatus::Expired);

    let expiry = in_seconds(AHEAD).timestamp_millis();
    let rows = format!("INSERT INTO leases VALUES ('host', 0, 'dead', {expiry}), ('host', -1, 'waiter', {expiry})");
    fixture.execute(&rows).await;
    assert!(store.try_lease("host", 1).await.unwrap().is_some());
}
