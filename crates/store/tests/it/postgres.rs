//! PostgreSQL's setup errors, TLS modes and outages.

use futures_util::FutureExt;
use hermes_store::Error;
use hermes_test_support::{Postgres, Relay};

use crate::fixture::{Fixture, document, eventually, result};

async fn readiness_error(fixture: &mut Fixture, url: String) -> String {
    fixture.config.database_url = Some(url.into());
    let message = fixture.open().ready().await.unwrap_err().to_string();
    assert!(message.contains("PostgreSQL") && !message.contains(Postgres::PASSWORD), "{message}");
    message
}

#[tokio::test]
async fn the_schema_is_never_created_and_the_advice_works() {
    let mut fixture = Fixture::on(Postgres::without_schema());
    fixture.server().sql(&format!("ALTER ROLE {} SUPERUSER", Postgres::ROLE));
    let store = fixture.open();
    let Err(Error::Misconfigured(message)) = store.ready().await else { panic!("it was ready") };
    let ours = "SELECT count(*) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')";
    assert_eq!(fixture.server().sql(ours), "0");
    fixture.server().sql(&message[message.find("CREATE SCHEMA").unwrap()..]);
    assert_eq!(store.ready().await, Ok(()));

    let url = fixture.server().url();
    assert!(readiness_error(&mut fixture, url.replace(Postgres::PASSWORD, "wrong")).await.contains("DATABASE_URL"));
    assert!(readiness_error(&mut fixture, url.replace("/shared", "/absent")).await.contains("DATABASE_URL"));
    fixture.execute("UPDATE store_format SET version = 99").await;
    assert!(readiness_error(&mut fixture, url).await.contains("Upgrade"));
}

#[tokio::test]
async fn tls_is_used_and_verified() {
    let mut fixture = Fixture::postgres();
    let (url, authority) = (fixture.server().url(), fixture.server().require_tls());
    let trusting = |mode| format!("sslmode={mode}&sslrootcert={}", authority.display());
    for query in ["", "ssl=true", "sslmode=allow", &trusting("require"), &trusting("verify-full")] {
        fixture.config.database_url =
            Some(format!("{}?{query}", url.replace("postgresql", "postgresql+asyncpg")).into());
        assert_eq!(fixture.open().ready().await, Ok(()), "{query}");
    }
    let other_root = authority.with_file_name("data/server.crt");
    let other_root = format!("sslmode=require&sslrootcert={}", other_root.display());
    for query in ["sslmode=verify-full", "sslrootcert=system", &other_root] {
        assert!(readiness_error(&mut fixture, format!("{url}?{query}")).await.contains("certificate"), "{query}");
    }
    assert!(readiness_error(&mut fixture, format!("{url}?sslmode=disable")).await.contains("encryption"));
}

#[tokio::test]
async fn a_crash_loses_nothing_and_the_first_call_after_it_works() {
    let fixture = Fixture::postgres();
    let (store, idle) = (fixture.open(), fixture.open());
    store.put_result(&result("cr_before"), document("kept")).await.unwrap();
    idle.ready().await.unwrap();
    fixture.server().crash();
    assert!(matches!(store.put_result(&result("cr_during"), document("lost")).await, Err(Error::Unavailable(_))));
    assert!(!fixture.folder_of("cr_during").exists());
    fixture.server().resume();
    assert!(idle.result("cr_before", "local").await.unwrap().is_some());
    eventually("it recovers", async || store.ready().await.is_ok()).await;
}

#[tokio::test]
async fn calls_fail_at_once_after_the_first_timeout() {
    let mut fixture = Fixture::postgres();
    let relay = Relay::to(fixture.server().port());
    fixture.config.database_url = Some(Postgres::url_at(relay.port()).into());
    let store = fixture.open();
    store.put_result(&result("cr_before"), document("kept")).await.unwrap();
    relay.hang();
    assert!(store.rule_for("shop.test").await.unwrap_err().to_string().contains("no answer"));
    assert!(matches!(store.latest_success("key").now_or_never(), Some(Err(Error::Unavailable(_)))));
    assert!(matches!(store.forget_tier("shop.test").now_or_never(), Some(Err(Error::Unavailable(_)))));
    relay.resume();
    eventually("it recovers", async || matches!(store.result("cr_before", "local").await, Ok(Some(_)))).await;
}

#[tokio::test]
async fn a_read_only_database_still_serves_the_cache() {
    let fixture = Fixture::postgres();
    let store = fixture.open();
    store.put_result(&result("cr_before"), document("kept")).await.unwrap();
    let set_read_only = |value| {
        fixture.server().sql(&format!("ALTER ROLE {} SET default_transaction_read_only = {value}", Postgres::ROLE));
        fixture.server().sql(
            "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE application_name = 'hermes-crawler'",
        );
    };
    set_read_only("on");
    assert!(store.ready().await.unwrap_err().to_string().contains("read-only"));
    eventually("it reads", async || matches!(store.latest_success("key").await, Ok(Some(_)))).await;
    set_read_only("off");
    eventually("it writes", async || store.ready().await.is_ok()).await;
}
