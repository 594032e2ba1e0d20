//! SQL statements with their parameters, in a form that both databases accept.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

/// A parameter. A null keeps its type, because PostgreSQL fixes the types of a prepared statement.
#[derive(Clone)]
pub(super) enum Value {
    Text(Option<String>),
    Integer(Option<i64>),
    Bytes(Option<Vec<u8>>),
    /// `timestamptz` in PostgreSQL, and microseconds since 1970 in SQLite.
    Time(DateTime<Utc>),
    /// `integer[]` in PostgreSQL, and that type's text form in SQLite. Read it with `CAST(… AS text)`.
    Integers(Option<Vec<i32>>),
    /// `text[]` in PostgreSQL, and a JSON array in SQLite. Read it with `SELECT value FROM unnest($1) AS value`.
    Texts(Vec<String>),
}

/// SQL in PostgreSQL's dialect, with `$1`-style parameters. `now_millis()` is the database's clock, which all
/// replicas share.
#[derive(Clone)]
pub(crate) struct Statement {
    pub(super) sql: Cow<'static, str>,
    pub(super) parameters: Vec<Value>,
}

/// Starts a statement. Build `sql` from constants only, and bind every value as a parameter.
pub(crate) fn sql(sql: impl Into<Cow<'static, str>>) -> Statement {
    Statement { sql: sql.into(), parameters: Vec::new() }
}

impl Statement {
    fn bind(mut self, value: Value) -> Statement {
        self.parameters.push(value);
        self
    }

    pub fn text<'a>(self, text: impl Into<Option<&'a str>>) -> Statement {
        self.bind(Value::Text(text.into().map(without_nul)))
    }

    pub fn texts<'a>(self, texts: impl IntoIterator<Item = &'a str>) -> Statement {
        self.bind(Value::Texts(texts.into_iter().map(without_nul).collect()))
    }

    pub fn integer(self, integer: impl Into<Option<i64>>) -> Statement {
        self.bind(Value::Integer(integer.into()))
    }

    pub fn integers(self, integers: Option<Vec<i32>>) -> Statement {
        self.bind(Value::Integers(integers))
    }

    pub fn bytes<'a>(self, bytes: impl Into<Option<&'a [u8]>>) -> Statement {
        self.bind(Value::Bytes(bytes.into().map(<[u8]>::to_vec)))
    }

    pub fn time(self, time: DateTime<Utc>) -> Statement {
        self.bind(Value::Time(time))
    }
}

fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}

/// What a batch of statements needs from the database.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    /// A write that is on the disk before it is acknowledged.
    Durable,
    /// A write that survives a crash of the process. In SQLite, a power cut may lose it.
    Transient,
}

/// Statements that run as one transaction.
pub(super) struct Batch {
    pub access: Access,
    pub statements: Vec<Statement>,
    /// Batches that name the same lock run one after another.
    pub lock: Option<String>,
}
