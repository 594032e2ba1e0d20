//! One interface to SQLite and PostgreSQL, so that each query is written once.

mod database;
mod migrations;
mod postgres;
mod postgres_url;
mod row;
mod sqlite;
mod sqlite_pool;
mod statement;

pub(crate) use database::Database;
pub(crate) use row::Row;
pub(crate) use statement::{Statement, sql};
