//! The Chromium process: where it is installed, how it is started and stopped, and how it identifies itself.

mod chromium;
mod identity;
mod locate;
mod memory;
mod profile;

pub(super) use chromium::Chromium;
pub use identity::Identity;
