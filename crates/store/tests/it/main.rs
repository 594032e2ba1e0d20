//! The store's tests. Those declared with `on_both_engines!` run on SQLite and on PostgreSQL.

/// Declares `sqlite::$test` and `postgres::$test` for each `async fn $test(fixture: Fixture)`.
macro_rules! on_both_engines {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(crate::fixture::Fixture::sqlite()).await
            })*
        }
        mod postgres {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(crate::fixture::Fixture::postgres()).await
            })*
        }
    };
}

mod bucket;
mod cleanup;
mod clock;
mod fixture;
mod frontier;
mod leases;
mod logins;
mod pgbouncer;
mod postgres;
mod python_migration;
mod rows;
mod sqlite;
