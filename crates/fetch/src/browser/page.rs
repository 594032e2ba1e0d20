//! One page in the browser.
//!
//! `monitor` handles the page's events and records them in `navigation` and `traffic`. `tab` is the caller's handle.
//! `settle`, `snapshot`, `expand`, `interact` and `screenshot` add methods to it, and read the page with the scripts
//! that `isolated_world` lists.

mod action;
mod download;
mod expand;
mod frames;
mod interact;
mod isolated_world;
mod monitor;
mod navigation;
mod readiness;
mod request_kinds;
mod screenshot;
mod settle;
mod shadow_roots;
mod site_state;
mod snapshot;
mod tab;
mod traffic;

pub use action::Action;
pub use expand::Expansion;
pub use interact::ActionError;
pub use monitor::Hop;
pub use readiness::Settled;
pub use site_state::{OriginStorage, SiteState};
pub use snapshot::{Body, Observed, Snapshot};
pub use tab::{Tab, TabOptions};
pub use traffic::FailedRequest;
