//! The ways in which a command can fail.

use std::io;

use hermes_core::Failure;

use crate::api::result::with_code;
use crate::settings::BadSettings;

/// Why a command stopped.
pub enum CommandError {
    /// The usage or a setting is invalid. The exit code is 2.
    Usage(String),
    /// The work failed. The exit code is 1.
    Failed(String),
    /// Some of the work failed and the errors have been printed. The exit code is 1.
    Reported,
    /// The reader closed standard output, as `head` does. The exit code is 0.
    PipeClosed,
}

impl From<BadSettings> for CommandError {
    fn from(error: BadSettings) -> Self {
        Self::Usage(error.0.join("\nerror: "))
    }
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::PipeClosed } else { Self::Failed(error.to_string()) }
    }
}

impl From<Failure> for CommandError {
    fn from(failure: Failure) -> Self {
        Self::Failed(with_code(&failure))
    }
}

impl From<hermes_store::Error> for CommandError {
    fn from(error: hermes_store::Error) -> Self {
        match error {
            hermes_store::Error::Misconfigured(message) => Self::Usage(message),
            hermes_store::Error::Unavailable(_) => Failure::from(error).into(),
        }
    }
}
