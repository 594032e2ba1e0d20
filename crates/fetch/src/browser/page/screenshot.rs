//! Takes screenshots of a page, and of one element in any of its frames.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};

use super::isolated_world::{self, unless_gone};
use super::tab::Tab;
use crate::browser::cdp::Frame;
use crate::browser::cdp::{CallError, Session};
use crate::error::Error;

/// Vision models shrink an image whose longer side is more than this.
const MODEL_PIXELS: f64 = 1568.0;
const MAX_PAGE_PIXELS: f64 = 4000.0;
const MAX_FRAMES: usize = 64;

/// A QR code cannot be read without a margin.
const MARGIN: f64 = 16.0;

/// In CSS pixels.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Area {
    pub x: f64,
    pub y: f64,
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    css_content_size: Area,
    css_layout_viewport: Viewport,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewport {
    page_x: f64,
    page_y: f64,
    client_width: f64,
    client_height: f64,
}

impl Tab {
    /// A JPEG of the top of the page, of a size that a vision model takes as it is.
    pub async fn screenshot(&self) -> Result<Bytes, Error> {
        self.unless_page_fails(async { Ok(self.top(MODEL_PIXELS, json!({ "format": "jpeg", "quality": 75 })).await?) })
            .await
    }

    /// A PNG of the page, down to 4,000 pixels. Frames of other origins may be blank outside the first screen. None
    /// if the page went away meanwhile.
    pub async fn page_png(&self) -> Result<Option<Bytes>, Error> {
        let png = async { Ok(unless_gone(self.top(MAX_PAGE_PIXELS, json!({ "format": "png" })).await)?) };
        self.unless_page_fails(png).await
    }

    /// Whether `selector` matches a visible element in any frame. It is false while the page is being replaced.
    pub async fn is_visible(&self, selector: &str) -> Result<bool, Error> {
        self.unless_page_fails(async { Ok(unless_gone(self.find(selector).await)?.flatten().is_some()) }).await
    }

    /// A PNG, at twice its size and with a margin, of the first visible element that `selector` matches in any frame.
    pub async fn element_png(&self, selector: &str) -> Result<Option<Bytes>, Error> {
        let png = async {
            let Some(element) = self.find(selector).await? else { return Ok(None) };
            let handle = json!({ "objectId": element.handle });
            element.session.run("DOM.scrollIntoViewIfNeeded", handle.clone()).await?;
            let mut area = content_box(&element.session, handle).await?;
            let (left, top) = self.origin_of(&element.session).await?;
            let viewport = self.layout().await?.css_layout_viewport;
            area.x = (area.x + left + viewport.page_x - MARGIN).max(0.0).round();
            area.y = (area.y + top + viewport.page_y - MARGIN).max(0.0).round();
            area.width = (area.width + 2.0 * MARGIN).min(viewport.client_width).round();
            area.height = (area.height + 2.0 * MARGIN).min(viewport.client_height).round();
            self.capture(area, 2.0, json!({ "format": "png" })).await.map(Some)
        };
        self.unless_page_fails(async { Ok(unless_gone(png.await)?.flatten()) }).await
    }

    async fn top(&self, max_height: f64, mut format: Value) -> Result<Bytes, CallError> {
        let Layout { css_content_size: content, css_layout_viewport: viewport } = self.layout().await?;
        let height = content.height.min(max_height).max(viewport.client_height);
        format["captureBeyondViewport"] = json!(height > viewport.client_height);
        self.capture(Area { x: 0.0, y: 0.0, width: viewport.client_width, height }, 1.0, format).await
    }

    async fn layout(&self) -> Result<Layout, CallError> {
        self.main.session.call("Page.getLayoutMetrics", json!({})).await
    }

    async fn capture(&self, area: Area, scale: f64, mut params: Value) -> Result<Bytes, CallError> {
        #[derive(Deserialize)]
        struct Captured {
            data: String,
        }

        params["clip"] =
            json!({ "x": area.x, "y": area.y, "width": area.width, "height": area.height, "scale": scale });
        let Captured { data } = self.main.session.call("Page.captureScreenshot", params).await?;
        BASE64_STANDARD.decode(data).map(Bytes::from).map_err(|error| CallError::Rejected(error.to_string()))
    }

    async fn find(&self, selector: &str) -> Result<Option<Element>, CallError> {
        for frame in self.frames().await? {
            if let Some(handle) = unless_gone(frame.element(isolated_world::FIND, json!(selector)).await)?.flatten() {
                let element = Element { session: frame.session.clone(), handle };
                if frame.id == self.main.id || unless_gone(self.check_frame_is_visible(&frame).await)?.is_some() {
                    return Ok(Some(element));
                }
            }
        }
        Ok(None)
    }

    /// Fails if the frame is hidden. A document cannot tell that from the inside, so this asks for the frame's box.
    async fn check_frame_is_visible(&self, frame: &Frame) -> Result<(), CallError> {
        let parent = self.parent_of(&frame.session).filter(|parent| parent.id == frame.id);
        let owner = frame_box(parent.as_ref().unwrap_or(frame)).await?;
        (owner.width > 1.0 && owner.height > 1.0)
            .then_some(())
            .ok_or(CallError::Rejected("the frame has no size".into()))
    }

    async fn frames(&self) -> Result<Vec<Frame>, CallError> {
        let mut sessions = vec![self.main.session.clone()];
        sessions.extend(self.monitor.state.borrow().remote_frames.iter().map(|frame| frame.session.clone()));
        let mut frames = Vec::new();
        for session in sessions.into_iter().take(MAX_FRAMES) {
            let Some(tree) = unless_gone(session.call::<Value>("Page.getFrameTree", json!({})).await)? else {
                continue;
            };
            let mut trees = vec![&tree["frameTree"]];
            while let Some(tree) = trees.pop() {
                frames.extend(tree["frame"]["id"].as_str().map(|id| Frame { session: session.clone(), id: id.into() }));
                trees.extend(tree["childFrames"].as_array().into_iter().flatten().rev());
            }
        }
        frames.truncate(MAX_FRAMES);
        Ok(frames)
    }

    /// The remote frame that has this session, as its parent's session knows it.
    fn parent_of(&self, session: &Session) -> Option<Frame> {
        let state = self.monitor.state.borrow();
        let frame = state.remote_frames.iter().find(|frame| frame.session.id() == session.id())?;
        Some(Frame { session: frame.parent.clone(), id: frame.id.clone() })
    }

    /// Where a session's coordinates begin in the top viewport.
    async fn origin_of(&self, session: &Session) -> Result<(f64, f64), CallError> {
        let (mut left, mut top) = (0.0, 0.0);
        let mut parent = self.parent_of(session);
        while let Some(frame) = parent {
            let owner = frame_box(&frame).await?;
            (left, top) = (left + owner.x, top + owner.y);
            parent = self.parent_of(&frame.session);
        }
        Ok((left, top))
    }
}

/// A handle that keeps an element alive in the browser until it is dropped.
struct Element {
    session: Session,
    handle: String,
}

impl Drop for Element {
    fn drop(&mut self) {
        self.session.send("Runtime.releaseObject", json!({ "objectId": self.handle }));
    }
}

/// The box of the `iframe` element that holds a frame.
pub(super) async fn frame_box(frame: &Frame) -> Result<Area, CallError> {
    let owner: Value = frame.session.call("DOM.getFrameOwner", json!({ "frameId": frame.id })).await?;
    content_box(&frame.session, json!({ "backendNodeId": owner["backendNodeId"] })).await
}

async fn content_box(session: &Session, node: Value) -> Result<Area, CallError> {
    #[derive(Deserialize)]
    struct Boxes {
        model: Model,
    }
    #[derive(Deserialize)]
    struct Model {
        content: [f64; 8],
    }

    let [x1, y1, x2, y2, x3, y3, x4, y4] = session.call::<Boxes>("DOM.getBoxModel", node).await?.model.content;
    let (x, y) = (x1.min(x2).min(x3).min(x4), y1.min(y2).min(y3).min(y4));
    Ok(Area { x, y, width: x1.max(x2).max(x3).max(x4) - x, height: y1.max(y2).max(y3).max(y4) - y })
}
