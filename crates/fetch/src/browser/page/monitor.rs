//! Handles the events of one page, its frames and its workers, and records the page's state.
//!
//! It runs even when no call is using the tab, because a paused request or an open dialog would stall the page.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;
use url::Url;

use super::download::{SizeLimits, read_body};
use super::isolated_world;
use super::navigation::{Head, MAX_URL_BYTES, Navigation};
use super::traffic::{Started, Traffic};
use crate::browser::cdp::{Event, Session};
use crate::browser::proxy::{self, PageProxy};
use crate::error::Error;

/// The response to every image request that is not sent. Failing the request would run the page's `onerror` handlers,
/// which often replace the image's URL with a placeholder's.
const BLANK_IMAGE: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200"/>"#;

pub(super) const MAX_KEPT_RESPONSE_BYTES: usize = 2 << 20;

/// A top-level request that waits for a decision. Dropping it cancels the request before it is sent.
pub struct Hop {
    /// Where the page is about to go.
    pub url: Url,
    /// The top-level URL requested before it.
    pub from: Url,
    /// The status that `from` answered with.
    pub from_status: u16,
    session: Session,
    paused: Option<String>,
}

impl Hop {
    /// Sends the request.
    pub fn allow(mut self) {
        if let Some(paused) = self.paused.take() {
            resume(&self.session, &paused);
        }
    }
}

impl Drop for Hop {
    fn drop(&mut self) {
        if let Some(paused) = self.paused.take() {
            abort(&self.session, &paused);
        }
    }
}

/// A frame that runs in a process of its own, and so has a session of its own.
pub(super) struct RemoteFrame {
    pub id: String,
    pub session: Session,
    pub parent: Session,
    traffic: Traffic,
}

#[derive(Default)]
pub(super) struct PageState {
    pub navigation: Navigation,
    pub traffic: Traffic,
    pub remote_frames: Vec<RemoteFrame>,
    pub crashed: bool,
    /// Whether the current document was still growing when scrolling stopped.
    pub loads_more_on_scroll: bool,
    /// The generation of the document on which the last action was performed.
    pub last_acted_on: Option<u64>,
    /// Whether top-level requests are cancelled.
    pub blocks_navigation: bool,
    pub reviewer: Option<mpsc::Sender<Hop>>,
    /// The request that was last given the proxy's password. If it asks again, another try would not help.
    authenticated: String,
}

impl PageState {
    /// The requests of the frames that run in `session`'s process.
    pub fn traffic(&self, session: &Session) -> &Traffic {
        let remote = self.remote_frames.iter().find(|frame| frame.session.id() == session.id());
        remote.map_or(&self.traffic, |frame| &frame.traffic)
    }

    fn traffic_mut(&mut self, session: &Session) -> &mut Traffic {
        let remote = self.remote_frames.iter_mut().find(|frame| frame.session.id() == session.id());
        remote.map_or(&mut self.traffic, |frame| &mut frame.traffic)
    }

    fn all_traffic(&mut self) -> impl Iterator<Item = &mut Traffic> {
        self.remote_frames.iter_mut().map(|frame| &mut frame.traffic).chain([&mut self.traffic])
    }

    pub fn forget_repeats(&mut self) {
        self.all_traffic().for_each(Traffic::forget_repeats);
    }
}

pub(super) struct Monitor {
    pub state: watch::Sender<PageState>,
    pub main_frame: String,
    pub proxy: Arc<PageProxy>,
    pub limits: SizeLimits,
    pub load_everything: bool,
    pub wait_for_images: bool,
    /// The parameters of `setUserAgentOverride`.
    pub user_agent: Value,
    pub locale: String,
    pub keep_responses: Vec<String>,
    pub stealth: bool,
    /// Whether a person uses the page, and so answers its dialogs.
    pub is_visible: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: String,
    network_id: Option<String>,
    frame_id: String,
    resource_type: String,
    request: Request,
    response_status_code: Option<u16>,
    response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<Header>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    url: String,
    #[serde(default)]
    url_fragment: String,
    #[serde(default)]
    post_data: String,
    method: String,
    headers: RequestHeaders,
}

#[derive(Deserialize)]
struct RequestHeaders {
    #[serde(rename = "Authorization", alias = "authorization")]
    authorization: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    mime_type: String,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

/// The fields that we read of the `Network` domain's events.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkEvent {
    request_id: String,
    request: Option<Request>,
    response: Option<Response>,
    #[serde(default, rename = "type")]
    kind: String,
    #[serde(default)]
    data_length: usize,
    #[serde(default)]
    error_text: String,
}

impl Monitor {
    /// Starts to monitor a page or a remote frame that has not run yet.
    pub fn attach(self: &Arc<Self>, session: &Session) {
        let monitor = Arc::clone(self);
        session.listen(move |session, event| {
            monitor.handle(session, event);
        });
        let mut patterns = vec![
            json!({ "resourceType": "Document" }),
            json!({ "resourceType": "Document", "requestStage": "Response" }),
        ];
        if !self.load_everything {
            patterns.extend(["Image", "Media", "Font"].map(|kind| json!({ "resourceType": kind })));
        }
        // `Runtime.enable` is never sent: a page can tell when it has been.
        session.send("Page.enable", json!({}));
        session.send("Fetch.enable", json!({ "patterns": patterns, "handleAuthRequests": true }));
        let (total, each) = if self.keep_responses.is_empty() { (1, 1) } else { (64 << 20, MAX_KEPT_RESPONSE_BYTES) };
        let buffers = json!({ "maxTotalBufferSize": total, "maxResourceBufferSize": each, "maxPostDataSize": 4096 });
        session.send("Network.enable", buffers);
        // A page that a service worker fetched would bypass hop review and the size limits.
        session.send("Network.setBypassServiceWorker", json!({ "bypass": true }));
        session.send("Emulation.setUserAgentOverride", self.user_agent.clone());
        session.send("Emulation.setLocaleOverride", json!({ "locale": self.locale }));
        let script = json!({ "source": include_str!("scripts/new_document.js"), "worldName": isolated_world::NAME });
        session.send("Page.addScriptToEvaluateOnNewDocument", script);
        if !self.stealth {
            let script = json!({ "source": include_str!("scripts/activity.js") });
            session.send("Page.addScriptToEvaluateOnNewDocument", script);
        }
        session.send(
            "Target.setAutoAttach",
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }),
        );
    }

    fn handle(self: &Arc<Self>, session: &Session, event: &Event) -> Option<()> {
        match event.method {
            "Fetch.requestPaused" => self.paused(session, event.params()?),
            "Fetch.authRequired" => self.authenticate(session, &event.params()?),
            "Network.requestWillBeSent"
            | "Network.responseReceived"
            | "Network.dataReceived"
            | "Network.loadingFinished"
            | "Network.loadingFailed" => {
                self.network_event(session, event.method, event.params()?);
            }
            "Page.frameNavigated" => self.navigated(&event.params::<Value>()?["frame"]),
            "Page.navigatedWithinDocument" => self.moved_within(&event.params()?),
            "Page.frameRequestedNavigation" => {
                let requested = event.params::<Value>()?;
                // A link into an app makes no request.
                let is_request = requested["url"].as_str().is_some_and(|url| url.starts_with("http"));
                if requested["frameId"] == self.main_frame && requested["disposition"] == "currentTab" && is_request {
                    self.state.send_modify(|state| state.navigation.announced = Some(Instant::now()));
                }
            }
            "Page.domContentEventFired" => self.state.send_modify(|state| state.navigation.is_parsed = true),
            "Network.webSocketCreated" => {
                self.state.send_modify(|state| state.traffic_mut(session).has_background_work = true);
            }
            "Page.javascriptDialogOpening" if !self.is_visible => {
                // Declining is the safe answer to any question but "leave this page?".
                let accept = event.params::<Dialog>().is_some_and(|dialog| dialog.kind == "beforeunload");
                session.send("Page.handleJavaScriptDialog", json!({ "accept": accept }));
            }
            "Target.attachedToTarget" => self.attached(session, &event.params()?)?,
            "Target.detachedFromTarget" => {
                let gone = event.params::<Value>()?;
                self.state
                    .send_modify(|state| state.remote_frames.retain(|frame| gone["sessionId"] != frame.session.id()));
            }
            "Inspector.targetCrashed" | "Inspector.detached" => self.state.send_modify(|state| {
                state.crashed |= !state.remote_frames.iter().any(|frame| frame.session.id() == session.id());
            }),
            _ => {}
        }
        Some(())
    }

    fn attached(self: &Arc<Self>, parent: &Session, attached: &Value) -> Option<()> {
        let session = parent.attached(attached["sessionId"].as_str()?);
        let id = attached["targetInfo"]["targetId"].as_str()?;
        if attached["targetInfo"]["type"] == "iframe" {
            self.attach(&session);
            let frame = RemoteFrame {
                id: id.into(),
                session: session.clone(),
                parent: parent.clone(),
                traffic: Traffic::default(),
            };
            self.state.send_modify(|state| state.remote_frames.push(frame));
        } else {
            session.send("Network.setUserAgentOverride", self.user_agent.clone());
            self.state.send_modify(|state| state.traffic_mut(parent).has_background_work = true);
        }
        session.send("Runtime.runIfWaitingForDebugger", json!({}));
        Some(())
    }

    fn authenticate(&self, session: &Session, asked: &Value) {
        let request = asked["requestId"].as_str().unwrap_or_default();
        let challenge = &asked["authChallenge"];
        let is_ours =
            challenge["source"] == "Proxy" && challenge["origin"] == format!("http://127.0.0.1:{}", self.proxy.port);
        let mut answer = json!({ "response": "CancelAuth" });
        self.state.send_modify(|state| {
            if is_ours && std::mem::replace(&mut state.authenticated, request.into()) != request {
                answer = json!({ "response": "ProvideCredentials", "username": proxy::USER, "password": self.proxy.password });
            }
        });
        session.send("Fetch.continueWithAuth", json!({ "requestId": request, "authChallengeResponse": answer }));
    }

    fn paused(self: &Arc<Self>, session: &Session, paused: Paused) {
        let id = &paused.request_id;
        match paused.resource_type.as_str() {
            "Image" => fulfill(session, id, 200, "image/svg+xml", BLANK_IMAGE.as_bytes()),
            "Media" | "Font" => abort(session, id),
            _ if paused.frame_id != self.main_frame || paused.response_error_reason.is_some() => resume(session, id),
            _ => match (
                Url::parse(&format!("{}{}", paused.request.url, paused.request.url_fragment)),
                paused.response_status_code,
            ) {
                (Ok(url), None) => self.top_request(session, paused, url),
                (Ok(url), Some(status)) => {
                    let head = Head { url, status, headers: header_map(&paused.response_headers) };
                    self.top_response(session, paused, head);
                }
                (Err(_), _) => abort(session, id),
            },
        }
    }

    fn top_request(&self, session: &Session, paused: Paused, url: Url) {
        self.state.send_modify(|state| {
            let (from, from_status) = (state.navigation.hops.last().cloned(), state.navigation.last_status);
            if state.blocks_navigation {
                state.navigation.announced = None;
                return abort(session, &paused.request_id);
            }
            if !state.navigation.requested(&paused.network_id.unwrap_or_default(), &url) {
                return abort(session, &paused.request_id);
            }
            match (&state.reviewer, from) {
                (Some(reviewer), Some(from)) => {
                    // If the channel is full, the hop is dropped, which cancels it.
                    let _ = reviewer.try_send(Hop {
                        url,
                        from,
                        from_status,
                        session: session.clone(),
                        paused: Some(paused.request_id),
                    });
                }
                _ => resume(session, &paused.request_id),
            }
        });
    }

    fn top_response(self: &Arc<Self>, session: &Session, paused: Paused, head: Head) {
        let (id, request) = (paused.request_id, paused.network_id.unwrap_or_default());
        self.state.send_modify(|state| state.navigation.last_status = head.status);
        if matches!(head.status, 301..=303 | 307 | 308)
            && let Some(location) = head.headers.get(http::header::LOCATION)
        {
            let target = head.url.join(&String::from_utf8_lossy(location.as_bytes()));
            let Some(target) = target.ok().filter(|url| !matches!(url.scheme(), "http" | "https")) else {
                return resume(session, &id);
            };
            let error = Error::NonWebRedirect(target.scheme().chars().take(40).collect());
            self.state.send_modify(|state| state.navigation.failure = Some(error));
            return abort(session, &id);
        }
        let mut force_download = false;
        self.state.send_modify(|state| {
            state.navigation.responded(&request, head.clone());
            force_download = std::mem::take(&mut state.navigation.force_download);
        });
        if head.is_page() && !force_download {
            return resume(session, &id);
        }
        let (monitor, session) = (Arc::clone(self), session.clone());
        tokio::spawn(async move {
            match read_body(&session, &id, &head, monitor.limits).await {
                Ok(body) if head.is_untyped_html(&body) => fulfill(&session, &id, head.status, "text/html", &body),
                body => {
                    let file: Result<_, Error> = body.map(|body| (head, body.into()));
                    monitor.state.send_modify(|state| state.navigation.downloaded(&request, file));
                    abort(&session, &id);
                }
            }
        });
    }

    fn network_event(&self, session: &Session, method: &str, event: NetworkEvent) {
        let NetworkEvent { request_id: id, request, response, kind, data_length, error_text } = event;
        self.state.send_modify(|state| match (method, request, response) {
            (_, Some(_), _) if matches!(&*kind, "Image" | "Font") && !self.wait_for_images => {}
            (_, Some(Request { url, post_data, method, headers, .. }), _) => {
                let has_authorization = headers.authorization.is_some();
                let started = Started { kind: &kind, method: &method, url: &url, body: &post_data, has_authorization };
                state.traffic_mut(session).began(id, &started);
            }
            (_, _, Some(response)) => state.traffic_mut(session).responded(&id, response.status, &response.mime_type),
            ("Network.dataReceived", ..) => {
                state.traffic_mut(session).received(&id, data_length);
                if state.navigation.received(&id, data_length, self.limits.text) {
                    session.send("Page.stopLoading", json!({}));
                }
            }
            _ => {
                // The request for a frame's document begins in its parent's process and ends in its own.
                state.all_traffic().for_each(|traffic| traffic.ended(&id));
                if method == "Network.loadingFailed" {
                    if error_text != "net::ERR_ABORTED" {
                        state.traffic_mut(session).broke(&id);
                    }
                    state.navigation.failed(&id, &error_text, |url| self.proxy.failure(url));
                }
            }
        });
    }

    fn navigated(&self, frame: &Value) {
        let text = |name: &str| frame[name].as_str().unwrap_or_default();
        if text("id") == self.main_frame {
            let url = web_url(&format!("{}{}", text("url"), text("urlFragment")));
            self.state.send_modify(|state| {
                // The id of a document's loader is that of its request.
                state.navigation.committed(text("loaderId"), url);
                state.traffic = Traffic::default();
                state.loads_more_on_scroll = false;
            });
        }
    }

    fn moved_within(&self, moved: &Value) {
        if moved["frameId"] == self.main_frame
            && let Some(url) = moved["url"].as_str().and_then(web_url)
        {
            self.state.send_modify(|state| {
                state.navigation.announced = None;
                if let Some(current) = &mut state.navigation.current
                    && url.as_str().len() <= MAX_URL_BYTES
                {
                    current.head.url = url;
                }
            });
        }
    }
}

#[derive(Deserialize)]
struct Dialog {
    #[serde(rename = "type")]
    kind: String,
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn header_map(headers: &[Header]) -> HeaderMap {
    let mut map = HeaderMap::new();
    for Header { name, value } in headers {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes()))
            && map.try_append(name, value).is_err()
        {
            break;
        }
    }
    map
}

fn resume(session: &Session, paused: &str) {
    session.send("Fetch.continueRequest", json!({ "requestId": paused }));
}

/// Cancels a request and leaves the page as it is. Any other reason would show an error page.
fn abort(session: &Session, paused: &str) {
    session.send("Fetch.failRequest", json!({ "requestId": paused, "errorReason": "Aborted" }));
}

pub(super) fn fulfill(session: &Session, paused: &str, status: u16, content_type: &str, body: &[u8]) {
    let answer = json!({
        "requestId": paused,
        "responseCode": status,
        "responsePhrase": "OK",
        "responseHeaders": [{ "name": "Content-Type", "value": content_type }],
        "body": BASE64_STANDARD.encode(body),
    });
    session.send("Fetch.fulfillRequest", answer);
}
