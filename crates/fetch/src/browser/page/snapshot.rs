//! Takes a snapshot of a page: its HTML with frames and shadow roots written in place, and what its requests showed.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http::HeaderMap;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{sleep, timeout};
use url::Url;

use super::frames::MAX_CONTENT_FRAMES;
use super::isolated_world::{self, unless_gone};
use super::monitor::MAX_KEPT_RESPONSE_BYTES;
use super::navigation::{Head, too_large};
use super::readiness::{FULL_TEXT, POLL, SOME_TEXT};
use super::shadow_roots::expose_closed_roots;
use super::tab::Tab;
use super::traffic::FailedRequest;
use crate::browser::cdp::{CallError, Frame};
use crate::error::Error;

/// A page with less text than this that starts a download is only there to start it.
const DOWNLOAD_PAGE_TEXT: usize = 1000;

/// How many tries a snapshot gets on one document. A navigation during the snapshot does not use one up.
const SNAPSHOT_TRIES: usize = 20;

/// A frame that takes longer is left out. Its script may never yield.
const FRAME_SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(3);

const MAX_KEPT_RESPONSES: usize = 8;

/// What a tab shows.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The current URL, after any redirect or `history.pushState`.
    pub url: Url,
    /// The status of the last top-level response.
    pub status: u16,
    /// Its headers.
    pub headers: HeaderMap,
    /// The top-level URLs that were requested, in order.
    pub hops: Vec<Url>,
    /// The content.
    pub body: Body,
    /// What the browser saw that the content does not show.
    pub observed: Observed,
}

/// The content of a [`Snapshot`].
#[derive(Clone, Debug)]
pub enum Body {
    /// The rendered document, with shadow roots and frames written in place. `data-hermes-*` attributes give what
    /// only computed style shows: `hidden`, `struck`, `before`, `after`, `style` and `charset`. An `iframe` that is followed by
    /// its content has `data-hermes-inlined`. The page's own attributes of that form are removed.
    Html(String),
    /// A response that is not a page, decompressed. Audio, video and images are truncated.
    File(Bytes),
}

/// What only a browser can know of a page.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Scrolling would show more: the page has a virtual list, or was still growing when scrolling stopped.
    pub has_more: bool,
    /// A request for the page's own data that failed.
    pub failed_request: Option<FailedRequest>,
    /// The JSON that the page loaded by GET from its own site, largest first.
    pub data_urls: Vec<Url>,
    /// The URLs and bodies of the responses that [`TabOptions::keep_responses`](super::TabOptions) names, newest last.
    pub responses: Vec<(Url, String)>,
}

/// What `serialize.js` returns for one frame.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Serialized {
    /// `None` if the HTML is over the limit, or is not worth embedding.
    pieces: Option<Vec<String>>,
    text: usize,
    /// The part of the text that is outside menus, headers and footers.
    own_text: usize,
    has_unread_rows: bool,
    /// The scheme of an app that the page tried to open.
    app_scheme: Option<String>,
    origin: String,
    /// A data request that failed in the frame's process, or in that of a frame inside it.
    #[serde(skip)]
    failed_request: Option<FailedRequest>,
}

impl Tab {
    /// What the tab shows, once no navigation is pending. A tab that shows nothing gives an empty page.
    pub async fn snapshot(&self) -> Result<Snapshot, Error> {
        self.unless_page_fails(async {
            let mut tries = 0;
            loop {
                self.wait_until(|state| state.navigation.pending.is_none()).await;
                let generation = self.monitor.state.borrow().navigation.generation;
                let mut frames_left = MAX_CONTENT_FRAMES;
                let page = match self.url() {
                    Some(_) => self.serialize(&self.main, self.monitor.limits.text, &mut frames_left).await,
                    None => Ok(Serialized { pieces: Some(Vec::new()), ..Serialized::default() }),
                };
                let responses = self.kept_responses().await?;
                if self.monitor.state.borrow().navigation.generation != generation {
                    continue;
                }
                tries += 1;
                match if tries < SNAPSHOT_TRIES { unless_gone(page)? } else { Some(page?) } {
                    Some(page) => return self.assemble(page, responses),
                    None => sleep(POLL).await,
                }
            }
        })
        .await
    }

    /// Serializes a frame and the content frames inside it. The result has one piece.
    async fn serialize(&self, frame: &Frame, limit: usize, frames_left: &mut usize) -> Result<Serialized, CallError> {
        let has_pseudo_elements = expose_closed_roots(frame).await?.has_pseudo_elements;
        let options =
            json!({ "limit": limit, "isEmbedded": frame.id != self.main.id, "hasPseudoElements": has_pseudo_elements });
        let mut page: Serialized = frame.run(isolated_world::SNAPSHOT, options).await?;
        let Some(pieces) = page.pieces.take() else { return Ok(page) };
        if let Ok(origin) = Url::parse(&page.origin) {
            let state = self.monitor.state.borrow();
            page.failed_request = state.traffic(&frame.session).failed_request(&origin, page.own_text >= FULL_TEXT);
        }
        let mut room = limit.saturating_sub(pieces.iter().map(String::len).sum());
        let mut pieces = pieces.into_iter();
        let mut html = pieces.next().unwrap_or_default();
        // Each further piece starts with the end of an `iframe` tag.
        for (index, piece) in pieces.enumerate() {
            let embedded = self.serialize_child(frame, index, room, frames_left).await?;
            let content = embedded.pieces.unwrap_or_default().concat();
            let inlined = format!(" data-hermes-inlined></iframe><div>{content}</div>");
            match piece.strip_prefix("></iframe>").filter(|_| !content.is_empty() && inlined.len() <= room) {
                Some(rest) => {
                    room -= inlined.len();
                    page.text += embedded.text;
                    page.has_unread_rows |= embedded.has_unread_rows;
                    page.failed_request = page.failed_request.or(embedded.failed_request);
                    html.extend([&inlined, rest]);
                }
                None => html.push_str(&piece),
            }
        }
        Ok(Serialized { pieces: Some(vec![html]), ..page })
    }

    async fn serialize_child(
        &self,
        parent: &Frame,
        index: usize,
        limit: usize,
        frames_left: &mut usize,
    ) -> Result<Serialized, CallError> {
        let Some(left) = frames_left.checked_sub(1) else { return Ok(Serialized::default()) };
        *frames_left = left;
        let Some(child) = self.monitor.foreign_frame(parent, index).await? else { return Ok(Serialized::default()) };
        let serialized = timeout(FRAME_SNAPSHOT_TIMEOUT, Box::pin(self.serialize(&child, limit, frames_left))).await;
        Ok(serialized.map_or(Ok(None), unless_gone)?.unwrap_or_default())
    }

    async fn kept_responses(&self) -> Result<Vec<(Url, String)>, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Content {
            body: String,
            base64_encoded: bool,
        }

        let mut requests = self.monitor.state.borrow().traffic.matching(&self.monitor.keep_responses);
        let mut responses = Vec::new();
        for (id, url) in requests.split_off(requests.len().saturating_sub(MAX_KEPT_RESPONSES)) {
            let content = self.main.session.call("Network.getResponseBody", json!({ "requestId": id })).await;
            let Some(Content { mut body, base64_encoded }) = unless_gone(content)? else { continue };
            if base64_encoded {
                body = String::from_utf8_lossy(&BASE64_STANDARD.decode(&body).unwrap_or_default()).into_owned();
            }
            responses.extend((body.len() <= MAX_KEPT_RESPONSE_BYTES).then_some((url, body)));
        }
        Ok(responses)
    }

    fn assemble(&self, page: Serialized, responses: Vec<(Url, String)>) -> Result<Snapshot, Error> {
        let state = self.monitor.state.borrow();
        let hops = state.navigation.hops.clone();
        let is_wanted = |file: &Result<(Head, Bytes), Error>| match file {
            // A caller who clicks a link to a file wants the file. A 204 leaves the page as it is.
            Ok((head, bytes)) if state.last_acted_on.is_some() => !bytes.is_empty() || head.status >= 400,
            _ => state.last_acted_on.is_some() || page.text < DOWNLOAD_PAGE_TEXT,
        };
        if let Some((head, bytes)) = state.navigation.file.clone().filter(is_wanted).transpose()? {
            let body = if bytes.is_empty() { Body::Html(String::new()) } else { Body::File(bytes) };
            let Head { url, status, headers } = head;
            return Ok(Snapshot { url, status, headers, hops, body, observed: Observed::default() });
        }
        if let Some(scheme) = page.app_scheme.filter(|_| page.text < SOME_TEXT) {
            return Err(Error::NonWebRedirect(scheme));
        }

        let current = state.navigation.current.as_ref();
        let Head { url, status, headers } = current.map_or_else(|| blank(&hops), |current| current.head.clone());
        let limit = self.monitor.limits.text;
        let mut html = page.pieces.ok_or_else(|| too_large(&url, limit))?.pop().unwrap_or_default();
        if html.len() > limit {
            return Err(too_large(&url, limit));
        }
        if !html.is_empty() {
            html.insert_str(0, "<!doctype html>");
        }
        let observed = Observed {
            has_more: page.has_unread_rows || state.loads_more_on_scroll,
            failed_request: page.failed_request,
            data_urls: state.traffic.data_urls(&url),
            responses,
        };
        Ok(Snapshot { url, status, headers, hops, body: Body::Html(html), observed })
    }
}

/// The response to report for a page that is no longer on a web URL, such as `about:blank`.
fn blank(hops: &[Url]) -> Head {
    let url = hops.last().cloned().unwrap_or_else(|| Url::parse("about:blank").expect("a valid URL"));
    Head { url, status: 200, headers: HeaderMap::new() }
}
