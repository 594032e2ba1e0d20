//! Conversion errors.

use serde::{Deserialize, Serialize};

/// Why a conversion failed. Each message names the cause and never quotes the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// The input exceeds a limit on size, depth or work.
    #[error("{0}")]
    TooLarge(String),
    /// No element matches the given selector.
    #[error("no element matches the selector `{0}`")]
    SelectorNotFound(String),
    /// The input has a type that cannot be read. The string names the type.
    #[error("the content is {0}, which cannot be read as text")]
    Unsupported(String),
    /// The input has a known type, but it is truncated, is encrypted or has no text.
    #[error("{0}")]
    Unreadable(String),
}
