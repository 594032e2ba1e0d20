//! Why a conversion gave no document.

use serde::{Deserialize, Serialize};

/// Why a conversion gave no document. Each message names the cause, and quotes no text of the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// The input is past a limit of size, depth or work.
    #[error("{0}")]
    TooLarge(String),
    /// No element matches the selector, which this holds.
    #[error("no element matches the selector `{0}`")]
    SelectorNotFound(String),
    /// The input is of a type that cannot be read, which this names.
    #[error("the content is {0}, which cannot be read as text")]
    Unsupported(String),
    /// The input is of a known type, but is torn, encrypted or without text.
    #[error("{0}")]
    Unreadable(String),
}
