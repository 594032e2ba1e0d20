//! A row from either database.

use chrono::{DateTime, Utc};
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Decode, Postgres, Row as _, Sqlite, Type};

/// sqlx's own `AnyRow` cannot be used, because it has no times.
pub(crate) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub fn get<'a, T>(&'a self, column: &str) -> sqlx::Result<T>
    where
        T: Decode<'a, Sqlite> + Type<Sqlite> + Decode<'a, Postgres> + Type<Postgres>,
    {
        match self {
            Row::Sqlite(row) => row.try_get(column),
            Row::Postgres(row) => row.try_get(column),
        }
    }

    /// Reads text that the Python service may have left null, which is read as empty.
    pub fn text(&self, column: &str) -> sqlx::Result<String> {
        self.get(column).map(Option::unwrap_or_default)
    }

    /// Reads an integer of any width. Returns `None` for a null, and for a value that does not fit in `T`.
    pub fn integer<T: TryFrom<i64>>(&self, column: &str) -> sqlx::Result<Option<T>> {
        let integer: Option<i64> = match self {
            Row::Sqlite(row) => row.try_get(column),
            Row::Postgres(row) => row.try_get_unchecked(column),
        }?;
        Ok(integer.and_then(|integer| integer.try_into().ok()))
    }

    /// Reads a time. A null is read as the start of 1970.
    pub fn time(&self, column: &str) -> sqlx::Result<DateTime<Utc>> {
        let time = match self {
            Row::Sqlite(_) => self.integer(column)?.and_then(DateTime::from_timestamp_micros),
            Row::Postgres(row) => row.try_get(column)?,
        };
        Ok(time.unwrap_or_default())
    }
}
