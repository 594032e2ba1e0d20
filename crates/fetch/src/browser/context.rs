//! A browser context: the cookies, storage, cache and proxy of one crawl, held in memory and disposed of on drop.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::cdp::{Frame, Session};
use super::config::BrowserConfig;
use super::process::Chromium;
use super::proxy::PageProxy;
use crate::{error::Error, guard::Guard};

/// A browser that takes longer to dispose of a context is considered unresponsive.
const DISPOSAL_TIMEOUT: Duration = Duration::from_secs(10);

/// How much a page may download in addition to its own document.
const SUBRESOURCE_BYTES: usize = 256 << 20;

pub(super) struct Context {
    pub id: String,
    pub browser: Session,
    pub proxy: Arc<PageProxy>,
    /// The pool's lease, which is released only after the page has closed. A spare context has none.
    pub lease: Option<Arc<dyn Send + Sync>>,
    chromium: Arc<Chromium>,
}

impl Context {
    /// Creates a context with one blank page, and returns it with the page's main frame.
    pub async fn with_page(
        chromium: Arc<Chromium>,
        guard: &Guard,
        config: &BrowserConfig,
    ) -> Result<(Self, Frame), Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            browser_context_id: String,
        }

        let budget = SUBRESOURCE_BYTES.saturating_add(config.max_document_bytes.max(config.max_html_bytes));
        let proxy = PageProxy::start(guard, budget).await;
        let proxy = proxy.map_err(|error| Error::BrowserUnavailable(format!("no port for its proxy: {error}")))?;
        let browser = chromium.session.clone();
        // The bypass list is not inherited, and without it loopback addresses skip the proxy.
        let settings =
            json!({ "proxyServer": format!("http://127.0.0.1:{}", proxy.port), "proxyBypassList": "<-loopback>" });
        let Created { browser_context_id: id } = browser.call("Target.createBrowserContext", settings).await?;
        let context = Self { id, browser, proxy: Arc::new(proxy), lease: None, chromium };
        let deny = json!({ "behavior": "deny", "browserContextId": context.id });
        context.browser.run("Browser.setDownloadBehavior", deny).await?;
        let page = context.new_page().await?;
        Ok((context, page))
    }

    /// Opens a blank page, and returns its main frame.
    pub async fn new_page(&self) -> Result<Frame, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            target_id: String,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Attached {
            session_id: String,
        }

        let blank = json!({ "url": "about:blank", "browserContextId": self.id });
        let Created { target_id: id } = self.browser.call("Target.createTarget", blank).await?;
        let attach = json!({ "targetId": id, "flatten": true });
        let Attached { session_id } = self.browser.call("Target.attachToTarget", attach).await?;
        Ok(Frame { id, session: self.browser.attached(&session_id) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        // The slot and the proxy's port are held until the page has closed.
        let held = (self.lease.take(), Arc::clone(&self.proxy));
        let chromium = Arc::clone(&self.chromium);
        let context = json!({ "browserContextId": self.id });
        runtime.spawn(async move {
            let disposal = chromium.session.run("Target.disposeBrowserContext", context);
            if !matches!(timeout(DISPOSAL_TIMEOUT, disposal).await, Ok(Ok(()))) {
                chromium.mark_unresponsive();
            }
            drop(held);
        });
    }
}
