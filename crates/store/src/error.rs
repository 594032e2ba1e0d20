//! The store's error type.

use std::fmt::Display;

/// Why a call failed. The message names the database or the folder, and never contains a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The same call may work later.
    #[error("{0}")]
    Unavailable(String),
    /// An operator must fix something, and the message says what.
    #[error("{0}")]
    Misconfigured(String),
}

impl Error {
    pub(crate) fn unavailable(name: &str, cause: impl Display) -> Error {
        Error::Unavailable(format!("{name} is unavailable: {cause}"))
    }

    pub(crate) fn bad_result_store_url(problem: impl Display) -> Error {
        Error::Misconfigured(format!("RESULT_STORE_URL {problem}. Write file:///absolute/folder or s3://bucket/prefix"))
    }
}
