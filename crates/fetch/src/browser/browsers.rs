//! The public handle to the browser pool.

use std::path::PathBuf;
use std::sync::Arc;

use super::config::BrowserConfig;
use super::page::{Tab, TabOptions};
use super::pool::{Pool, Stats};
use super::process::Chromium;
use crate::{error::Error, guard::Guard};

/// The pool of browser pages. Clones share it.
#[derive(Clone)]
pub struct Browsers(Arc<Pool>);

impl Browsers {
    /// Creates a pool. No browser starts until the first page is opened.
    pub fn new(config: BrowserConfig, guard: Guard) -> Self {
        Self(Arc::new(Pool::new(config, guard)))
    }

    /// Creates a second pool with the same settings and guard, whose pages open in windows for a person to use. It is
    /// shut down together with this one.
    pub fn with_windows(&self) -> Self {
        Self(Arc::new(self.0.with_windows()))
    }

    /// Waits for a page slot, and opens a blank page that shares nothing with any other page.
    pub async fn open(&self, options: TabOptions) -> Result<Tab, Error> {
        let pool = Arc::clone(&self.0);
        let slot = if options.long_lived { None } else { Some(pool.slot().await?) };
        // This runs on its own task, so that a cancelled call does not leave a half-created page behind.
        let opening = tokio::spawn(async move {
            match Tab::open(pool.lease(slot.clone()).await?, &options).await {
                // A browser that died while it was idle is only noticed now.
                Err(Error::BrowserLost(_)) => Tab::open(pool.lease(slot).await?, &options).await,
                opened => opened,
            }
        });
        opening.await.map_err(|error| Error::BrowserLost(error.to_string()))?
    }

    /// Tests the browser by opening a page. Returns its path, and its name and version.
    pub async fn version(&self) -> Result<(PathBuf, String), Error> {
        let lease = self.0.lease(None).await?;
        let Chromium { path, identity, .. } = &*lease.browser;
        let found = (path.clone(), format!("{} {}", identity.brand, identity.version));
        Tab::open(lease, &TabOptions::default()).await?.snapshot().await?;
        Ok(found)
    }

    /// The pool's current counters.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }

    /// Closes every browser, and returns once their processes and folders are gone.
    pub async fn shut_down(&self) {
        self.0.shut_down().await;
    }
}
