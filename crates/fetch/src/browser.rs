//! Loads pages in a real Chromium, which is driven over its DevTools pipe.
//!
//! [`Browsers`] opens [`Tab`]s. A tab loads a page, waits for it and takes a snapshot. The caller decides what the page
//! means and how long to wait: no call here has a deadline, and each can be cancelled by dropping it.
//!
//! Each module imports only from those below it:
//!
//! | module | job |
//! |---|---|
//! | `browsers` | the public handle, which opens tabs |
//! | `page` | one page: its events, its scripts, and what callers can ask of it |
//! | `pool` | starts, reuses and replaces browser processes, and limits open pages |
//! | `context` | the cookies, storage and proxy of one crawl |
//! | `process`, `proxy` | the Chromium process; the loopback proxy that sends a page's traffic through the guard |
//! | `cdp`, `config` | the DevTools protocol; the settings |

mod browsers;
mod cdp;
mod config;
mod context;
mod page;
mod pool;
mod process;
mod proxy;

pub use browsers::Browsers;
pub use config::BrowserConfig;
pub use page::{
    Action, ActionError, Body, Expansion, FailedRequest, Hop, Observed, OriginStorage, Settled, SiteState, Snapshot,
    Tab, TabOptions,
};
pub use pool::Stats;
pub use process::Identity;
