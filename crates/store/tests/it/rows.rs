//! Results, rules, cooldowns and sessions.

use futures_util::future::join_all;
use hermes_store::{Cooldown, ResultRow, Rule, SessionRow};

use crate::fixture::{Fixture, cooldown, document, in_seconds, result, session};

on_both_engines!(
    only_its_caller_can_read_a_result_until_it_expires,
    a_damaged_file_is_not_returned,
    the_cache_finds_the_newest_result,
    any_text_can_be_stored_and_no_name_leaves_its_folder,
    the_most_specific_rule_wins,
    cooldowns_are_kept_apart_and_never_shortened,
    only_one_concurrent_session_update_wins,
    ending_a_session_deletes_what_it_fetched,
);

async fn only_its_caller_can_read_a_result_until_it_expires(fixture: Fixture) {
    let (row, other) = (result("cr_1"), fixture.open());
    fixture.open().put_result(&row, document("hello")).await.unwrap();
    let stored = other.result("cr_1", "local").await.unwrap().unwrap();
    assert_eq!(ResultRow { checksums: row.checksums.clone(), ..stored }, row);
    assert_eq!(other.result("cr_1", "other").await, Ok(None));
    assert_eq!(other.file("cr_1", "content.md").await, Ok(Some("hello".into())));
    assert_eq!(other.file("cr_1", "screenshot.jpg").await, Ok(None));
    other.renew_result("cr_1", in_seconds(-9), in_seconds(-1)).await.unwrap();
    assert_eq!(other.result("cr_1", "local").await, Ok(None));
    assert_eq!(other.latest_success("key").await, Ok(None));
}

async fn a_damaged_file_is_not_returned(fixture: Fixture) {
    let store = fixture.open();
    let files = [document("412 crowns"), vec![("image-1.png".into(), "image".into())]].concat();
    store.put_result(&result("cr_1"), files).await.unwrap();
    let row = store.result("cr_1", "local").await.unwrap().unwrap();
    std::fs::write(fixture.folder_of("cr_1").join("content.md"), "912 crowns").unwrap();
    assert_eq!(store.result_file(&row, "content.md").await, Ok(None));
    assert_eq!(store.file("cr_1", "image-1.png").await, Ok(Some("image".into())));
    std::fs::write(fixture.folder_of("cr_1").join("image-1.png"), "imag").unwrap();
    assert_eq!(store.file("cr_1", "image-1.png").await, Ok(None));

    fixture.execute("UPDATE crawl_results SET checksums = ''").await;
    assert_eq!(store.file("cr_1", "content.md").await, Ok(Some("912 crowns".into())), "older rows have no checksum");
}

async fn the_cache_finds_the_newest_result(fixture: Fixture) {
    let store = fixture.open();
    for (id, status, age) in [("cr_old", "SUCCESS", 30), ("cr_new", "SUCCESS", 20), ("cr_failed", "FAILED", 10)] {
        let row = ResultRow { status: status.into(), fresh_at: in_seconds(-age), ..result(id) };
        store.put_result(&row, Vec::new()).await.unwrap();
    }
    assert_eq!(store.latest_result("key").await.unwrap().unwrap().job_id, "cr_failed");
    assert_eq!(store.latest_success("key").await.unwrap().unwrap().job_id, "cr_new");
    assert_eq!(store.latest_result("another key").await, Ok(None));
    store.renew_result("cr_old", in_seconds(0), in_seconds(60)).await.unwrap();
    assert_eq!(store.latest_result("key").await.unwrap().unwrap().job_id, "cr_old");
}

async fn any_text_can_be_stored_and_no_name_leaves_its_folder(fixture: Fixture) {
    let store = fixture.open();
    store.put_result(&ResultRow { title: Some("a\0b".into()), ..result("cr_1") }, document("a\0b")).await.unwrap();
    assert_eq!(store.result("cr_1", "local").await.unwrap().unwrap().title.unwrap(), "a\u{FFFD}b");
    assert_eq!(store.file("cr_1", "content.md").await, Ok(Some("a\0b".into())));
    assert_eq!(store.result("cr_1\0", "local").await, Ok(None));
    for (job_id, name) in
        [("cr_2/../cr_1", "content.md"), ("cr_1", "../cr_1/content.md"), ("..", "store.sqlite3"), ("\0", "")]
    {
        assert_eq!(store.file(job_id, name).await, Ok(None));
    }
    assert!(store.put_result(&result("../cr_2"), document("")).await.is_err());
}

async fn the_most_specific_rule_wins(fixture: Fixture) {
    let store = fixture.open();
    let rule = |domain: &str| Rule {
        domain: domain.into(),
        preferred_mode: "stealth".into(),
        min_content_bytes: None,
        escalate_status_codes: None,
        default_session_id: None,
        source: "manual".into(),
        updated_at: in_seconds(0),
    };
    for domain in ["shop.test", "m.shop.test", "0.1"] {
        store.put_rule(&rule(domain)).await.unwrap();
    }
    let deep = format!("{}shop.test", "a.".repeat(40));
    for (host, expected) in [
        ("shop.test", Some("shop.test")),
        ("www.shop.test.", Some("shop.test")),
        ("a.m.shop.test", Some("m.shop.test")),
        (&deep, Some("shop.test")),
        ("workshop.test", None),
        ("127.0.0.1", None),
    ] {
        assert_eq!(store.rule_for(host).await.unwrap().map(|rule| rule.domain).as_deref(), expected, "{host}");
    }
    for codes in [Some(vec![403, 503]), Some(vec![]), None] {
        let changed = Rule { min_content_bytes: Some(u32::MAX), escalate_status_codes: codes, ..rule("shop.test") };
        store.put_rule(&changed).await.unwrap();
        assert_eq!(store.rule_for("shop.test").await, Ok(Some(changed)));
    }
    assert_eq!((store.remove_rule("0.1").await, store.remove_rule("0.1").await), (Ok(true), Ok(false)));
    assert_eq!(store.rules().await.unwrap().len(), 2);

    store.remember_tier("shop.test", "stealth", in_seconds(-1)).await.unwrap();
    assert_eq!(store.remembered_tier("shop.test").await, Ok(None));
    store.remember_tier("shop.test", "browser", in_seconds(60)).await.unwrap();
    assert_eq!(store.remembered_tier("shop.test").await, Ok(Some("browser".into())));
    store.forget_tier("shop.test").await.unwrap();
    assert_eq!(store.remembered_tier("shop.test").await, Ok(None));
}

async fn cooldowns_are_kept_apart_and_never_shortened(fixture: Fixture) {
    let store = fixture.open();
    let whole = cooldown("shop.test", 600);
    let signed_in = Cooldown { session_id: Some("s1".into()), ..whole.clone() };
    // Digits that do not repeat, because PostgreSQL compresses a long key before it refuses it.
    let long_url = (1..900u64).map(|n| (n.pow(5) % 999_999_937).to_string()).collect();
    let one_url = Cooldown { url: Some(long_url), tier: Some("http".into()), ..whole.clone() };
    for each in [&whole, &signed_in, &one_url, &cooldown("shop.test", 5), &cooldown("over.test", -1)] {
        store.start_cooldown(each).await.unwrap();
    }
    assert_eq!(store.cooldowns().await.unwrap().len(), 3);
    assert_eq!(store.cooldowns_for("shop.test", Some("s1")).await, Ok(vec![signed_in]));
    store.end_cooldown(&one_url).await.unwrap();
    assert_eq!(store.cooldowns_for("shop.test", None).await, Ok(vec![whole.clone()]));

    let longer = cooldown("shop.test", 900);
    store.start_cooldown(&longer).await.unwrap();
    store.end_cooldown(&whole).await.unwrap();
    assert_eq!(store.cooldowns_for("shop.test", None).await, Ok(vec![longer]));
    assert_eq!(store.clear_cooldowns("shop.test").await, Ok(2));
    assert_eq!(store.cooldowns().await, Ok(vec![]));
}

async fn only_one_concurrent_session_update_wins(fixture: Fixture) {
    let (store, row) = (fixture.open(), session("s1"));
    store.put_session(&row).await.unwrap();
    store.put_session(&SessionRow { expires_at: in_seconds(-1), ..session("s2") }).await.unwrap();
    assert_eq!(store.sessions("local").await, Ok(vec![row.clone()]));
    assert_eq!((store.session("s1", "other").await, store.sessions("other").await), (Ok(None), Ok(vec![])));
    assert!(store.session("s2", "local").await.unwrap().unwrap().is_expired());
    store.touch_session("s1").await.unwrap();
    assert!(store.session("s1", "local").await.unwrap().unwrap().last_used_at > row.last_used_at);

    let won = join_all((0..6).map(async |n| fixture.open().update_session("s1", 0, &[n]).await.unwrap())).await;
    let winners: Vec<u8> = (0..6).filter(|n| won[usize::from(*n)]).collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(store.session("s1", "local").await.unwrap().unwrap().sealed, Some(winners));

    assert_eq!((store.expire_session("s1", 0).await, store.expire_session("s1", 1).await), (Ok(false), Ok(true)));
    assert_eq!(store.update_session("s1", 2, b"late").await, Ok(false));
    assert!(store.session("s1", "local").await.unwrap().unwrap().is_expired());
}

async fn ending_a_session_deletes_what_it_fetched(fixture: Fixture) {
    let (store, other) = (fixture.open(), fixture.open());
    store.put_session(&session("s1")).await.unwrap();
    let fetch = async |n: u32| {
        let row = ResultRow { session_id: Some("s1".into()), ..result(&format!("cr_{n}")) };
        store.put_result(&row, document("orders")).await.unwrap();
    };
    fetch(0).await;
    assert_eq!(other.remove_session("s1", "other").await, Ok(false));
    assert!(store.result("cr_0", "local").await.unwrap().is_some());

    let (_, removed) = tokio::join!(join_all((1..12).map(fetch)), other.remove_session("s1", "local"));
    assert_eq!(removed, Ok(true));
    fetch(12).await;
    assert_eq!(store.latest_result("key").await, Ok(None));
    assert_eq!(std::fs::read_dir(fixture.folder_of("")).unwrap().count(), 0);
    assert_eq!(store.update_session("s1", 0, b"late").await, Ok(false));
}
