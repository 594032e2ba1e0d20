//! A login in a visible browser, in which the user signs in by any method or solves a captcha.

use std::sync::Arc;
use std::time::Duration;

use hermes_fetch::browser::{Browsers, Tab, TabOptions};
use hermes_store::{SessionRow, Store};
use tokio::time::timeout;
use url::Url;

use crate::sessions::{Scope, Sessions};
use crate::sites::Sites;
use crate::types::{Failure, FailureKind, host_of};

/// If the page takes longer to answer, the user can wait for it in the window.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(20);

/// An open browser window. It closes when this is dropped.
pub struct LoginWindow {
    tab: Tab,
    scope: Scope,
    sessions: Arc<Sessions>,
    store: Store,
}

impl LoginWindow {
    pub(super) async fn open(
        url: &Url,
        browsers: Browsers,
        sites: &Sites,
        sessions: Arc<Sessions>,
        store: Store,
    ) -> Result<Self, Failure> {
        // These are checked first, so that nobody signs in for a session that cannot be stored.
        store.ready().await?;
        sessions.check_key().await?;
        let scope = match sites.for_host(host_of(url)) {
            Some(site) => Scope::new(&site.domains),
            None => Scope::new([url.domain().and_then(psl::domain_str).unwrap_or(host_of(url))]),
        };
        let tab = browsers.open(TabOptions { stealth: true, long_lived: true, ..TabOptions::default() }).await?;
        timeout(RESPONSE_TIMEOUT, tab.go_to(url)).await.unwrap_or(Ok(()))?;
        Ok(Self { tab, scope, sessions, store })
    }

    /// The domain that the session will be for.
    pub fn domain(&self) -> &str {
        self.scope.main_domain()
    }

    /// Stores the site's cookies and local storage, as they are now, as a session of `caller`.
    pub async fn save(&self, caller: &str) -> Result<SessionRow, Failure> {
        let failed = |cause: &str| Failure::new(FailureKind::LoginInitFailed, cause);
        let state = timeout(RESPONSE_TIMEOUT, self.tab.site_state(|host| self.scope.covers(host))).await;
        let state = state.ok().and_then(Result::ok);
        let state = self.scope.confine(state.ok_or_else(|| failed("the browser was closed before Enter was pressed"))?);
        if state.cookies.is_empty() && state.local_storage.is_empty() {
            return Err(failed(&format!("{} has set no cookie, so there is no session to store", self.domain())));
        }
        let row = self.sessions.create(caller, &self.scope, &state).await?;
        self.store.put_session(&row).await?;
        Ok(row)
    }
}
