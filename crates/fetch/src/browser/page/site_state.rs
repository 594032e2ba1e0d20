//! Saves and restores a context's cookies and local storage. They pass only through memory and the pipe.

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::isolated_world::{self, unless_gone};
use super::monitor::fulfill;
use crate::browser::cdp::CallError;
use crate::browser::cdp::Frame;
use crate::browser::context::Context;
use crate::browser::process::Identity;
use crate::cookie::{Cookie, SameSite};
use crate::error::Error;

/// This declares an icon. Otherwise the browser would request one from the site, perhaps after interception has ended.
const EMPTY_PAGE: &[u8] = br#"<link rel="icon" href="data:,">"#;

/// What makes a browser signed in to a site.
#[derive(Clone, Debug, Default)]
pub struct SiteState {
    /// The cookies.
    pub cookies: Vec<Cookie>,
    /// The local storage of each origin.
    pub local_storage: Vec<OriginStorage>,
    /// The browser that signed in. None for imported cookies.
    pub identity: Option<Identity>,
}

/// The local storage of one origin.
#[derive(Clone, Debug)]
pub struct OriginStorage {
    /// Such as `https://www.shop.example`.
    pub origin: String,
    /// Keys and values, by key.
    pub items: Vec<(String, SecretString)>,
}

/// What `storage.js` returns.
#[derive(Deserialize)]
pub(super) struct Stored {
    pub origin: String,
    pub items: Vec<(String, String)>,
}

impl Context {
    /// The cookies of every site, sorted by domain, path and name.
    pub(super) async fn cookies(&self) -> Result<Vec<Cookie>, Error> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<BrowserCookie>,
        }

        let context = json!({ "browserContextId": self.id });
        let Jar { cookies } = self.browser.call("Storage.getCookies", context).await?;
        // A partitioned cookie belongs to one embedding site, and would be sent more widely if it were kept without it.
        let mut cookies: Vec<_> =
            cookies.into_iter().filter(|cookie| !cookie.is_embedded()).map(Cookie::from).collect();
        cookies.sort_by(|a, b| (&a.domain, &a.path, &a.name).cmp(&(&b.domain, &b.path, &b.name)));
        Ok(cookies)
    }

    /// Reads the local storage of `origin` without contacting it.
    pub(super) async fn local_storage(&self, origin: &str) -> Result<Option<Stored>, Error> {
        Ok(unless_gone(StoragePage::open(self).await?.exchange(origin, json!([])).await)?)
    }

    pub(super) async fn restore(&self, cookies: &[Cookie], local_storage: &[OriginStorage]) -> Result<(), Error> {
        // One at a time, since a single cookie that the browser does not accept fails a whole list.
        let setting = cookies.iter().map(|cookie| {
            let one = json!({ "browserContextId": self.id, "cookies": [cookie_params(cookie)] });
            self.browser.run("Storage.setCookies", one)
        });
        for set in futures_util::future::join_all(setting).await {
            unless_gone(set)?;
        }

        let is_web = |origin| Url::parse(origin).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let wanted: Vec<_> =
            local_storage.iter().filter(|storage| !storage.items.is_empty() && is_web(&storage.origin)).collect();
        if !wanted.is_empty() {
            let storage_page = StoragePage::open(self).await?;
            for OriginStorage { origin, items } in wanted {
                let items: Vec<_> = items.iter().map(|(key, value)| [key.as_str(), value.expose_secret()]).collect();
                unless_gone(storage_page.exchange(origin, json!(items)).await)?;
            }
        }
        Ok(())
    }
}

/// A page whose every request is answered with an empty document. Local storage is accessible only from a document of
/// its origin, and this provides one without contacting the site.
struct StoragePage<'a> {
    context: &'a Context,
    page: Frame,
}

impl<'a> StoragePage<'a> {
    async fn open(context: &'a Context) -> Result<Self, Error> {
        let storage_page = Self { context, page: context.new_page().await? };
        let session = &storage_page.page.session;
        session.listen(|session, event| {
            if event.method == "Fetch.requestPaused"
                && let Some(paused) = event.params::<Value>()
            {
                fulfill(session, paused["requestId"].as_str().unwrap_or_default(), 200, "text/html", EMPTY_PAGE);
            }
        });
        session.send("Network.enable", json!({}));
        session.send("Network.setBypassServiceWorker", json!({ "bypass": true }));
        session.run("Fetch.enable", json!({})).await?;
        Ok(storage_page)
    }

    /// Stores `items` for `origin`, and reads all that it then has.
    async fn exchange(&self, origin: &str, items: Value) -> Result<Stored, CallError> {
        let navigated: Value = self.page.session.call("Page.navigate", json!({ "url": origin })).await?;
        if navigated["errorText"].is_string() {
            return Err(CallError::Rejected("the origin cannot be opened".into()));
        }
        self.page.run(isolated_world::STORAGE, items).await
    }
}

impl Drop for StoragePage<'_> {
    fn drop(&mut self) {
        self.page.session.forget();
        self.context.browser.send("Target.closeTarget", json!({ "targetId": self.page.id }));
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BrowserCookie {
    name: String,
    value: String,
    /// With a leading dot, unless the cookie is for this host alone.
    domain: String,
    path: String,
    secure: bool,
    http_only: bool,
    same_site: Option<String>,
    session: bool,
    expires: Option<f64>,
    #[serde(default)]
    partition_key: Value,
}

impl BrowserCookie {
    fn is_embedded(&self) -> bool {
        self.partition_key["hasCrossSiteAncestor"] == true
    }
}

impl From<BrowserCookie> for Cookie {
    fn from(cookie: BrowserCookie) -> Self {
        Self {
            name: cookie.name,
            value: cookie.value.into(),
            host_only: !cookie.domain.starts_with('.'),
            domain: cookie.domain.trim_start_matches('.').into(),
            path: cookie.path,
            secure: cookie.secure,
            http_only: cookie.http_only,
            same_site: match cookie.same_site.as_deref() {
                Some("Strict") => Some(SameSite::Strict),
                Some("Lax") => Some(SameSite::Lax),
                Some("None") => Some(SameSite::None),
                _ => None,
            },
            expires: cookie.expires.filter(|_| !cookie.session).map(|seconds| seconds as i64),
        }
    }
}

fn cookie_params(cookie: &Cookie) -> Value {
    let mut params = json!({
        "name": cookie.name,
        "value": cookie.value.expose_secret(),
        "domain": format!("{}{}", if cookie.host_only { "" } else { "." }, cookie.domain),
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
    });
    match cookie.same_site {
        Some(SameSite::Strict) => params["sameSite"] = json!("Strict"),
        Some(SameSite::Lax) => params["sameSite"] = json!("Lax"),
        // Exports write "None" for "not set", and the browser drops a cookie that says it without being secure.
        Some(SameSite::None) if cookie.secure => params["sameSite"] = json!("None"),
        Some(SameSite::None) | None => {}
    }
    if let Some(expires) = cookie.expires {
        params["expires"] = json!(expires);
    }
    params
}
