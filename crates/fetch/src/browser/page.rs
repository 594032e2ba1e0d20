//! One page in the browser.
//!
//! `monitor` handles the page's events and records them in `navigation` and `traffic`. `tab` is the caller's handle,
//! and `settle` and `screenshot` add methods to it. All of them read the page with the scripts of `isolated_world`.

mod download;
mod isolated_world;
mod monitor;
mod navigation;
mod screenshot;
mod settle;
mod site_state;
mod tab;
mod traffic;

pub use monitor::Hop;
pub use settle::Settled;
pub use site_state::{OriginStorage, SiteState};
pub use tab::{Body, Snapshot, Tab, TabOptions};
