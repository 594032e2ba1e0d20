use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;

use crate::fixture::{Fixture, eventually};

on_both_engines!(
    processes_that_start_together_share_the_slots,
    a_slot_is_freed_on_release_drop_close_and_expiry,
    a_lease_is_renewed_while_it_is_held,
    waiters_are_served_in_order,
);

async fn processes_that_start_together_share_the_slots(fixture: Fixture) {
    let stores: Vec<_> = (0..6).map(|_| fixture.open()).collect();
    for slots in [1, 3, 6] {
        let name = format!("host:{slots}");
        let leases = join_all(stores.iter().map(async |store| store.try_lease(&name, slots).await.unwrap())).await;
        assert_eq!(leases.iter().flatten().count(), slots as usize);
    }
}

async fn a_slot_is_freed_on_release_drop_close_and_expiry(fixture: Fixture) {
    let (store, other) = (fixture.open(), fixture.open());
    let lease = store.try_lease("released", 1).await.unwrap().unwrap();
    assert!(other.try_lease("released", 1).await.unwrap().is_none());
    lease.release().await;
    assert!(other.try_lease("released", 1).await.unwrap().is_some());

    drop(store.try_lease("dropped", 1).await);
    store.try_lease("cancelled", 1).now_or_never();
    let _still_held = store.try_lease("closed", 1).await;
    store.close().await;
    for name in ["dropped", "cancelled", "closed"] {
        assert!(other.try_lease(name, 1).await.unwrap().is_some(), "{name}");
    }

    fixture.execute("INSERT INTO leases VALUES ('dead', 0, 'a process that was killed', 1)").await;
    assert!(other.try_lease("dead", 1).await.unwrap().is_some());
}

async fn a_lease_is_renewed_while_it_is_held(fixture: Fixture) {
    let (store, other) = (fixture.open(), fixture.open());
    let _lease = store.try_lease("host", 1).await.unwrap().unwrap();
    fixture.execute("DELETE FROM leases").await;
    eventually("the holder writes its lease again", async || {
        let taken = other.try_lease("host", 1).await.unwrap().is_none();
        tokio::time::sleep(Duration::from_millis(300)).await;
        taken
    })
    .await;
}

async fn waiters_are_served_in_order(fixture: Fixture) {
    let busy = fixture.open();
    let first = busy.lease("host", 1).await.unwrap();
    assert!(!first.waited());
    let mut waiting = Vec::new();
    for count in 1..=3 {
        let store = fixture.open();
        waiting.push(tokio::spawn(async move { store.lease("host", 1).await.unwrap() }));
        eventually("it joins the queue", async || fixture.count("leases WHERE slot < 0").await == count).await;
    }
    waiting.remove(1).abort();
    first.release().await;
    assert!(busy.try_lease("host", 1).await.unwrap().is_none(), "the queue was bypassed");
    for waiter in waiting {
        let lease = tokio::time::timeout(Duration::from_secs(40), waiter).await.unwrap().unwrap();
        assert!(lease.waited());
        lease.release().await;
    }
    eventually("nothing is left", async || fixture.count("leases").await == 0).await;
}
