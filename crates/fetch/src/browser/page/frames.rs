//! Finds the frames of other origins that hold a page's content. `frames.js` decides which ones do.

use serde_json::{Value, json};

use super::isolated_world::{self, unless_gone};
use super::monitor::Monitor;
use crate::browser::cdp::{CallError, Frame};

/// How many frames of other origins are read in one page, at all depths together.
pub(super) const MAX_CONTENT_FRAMES: usize = 8;

impl Monitor {
    /// The content frames inside `top`, outer ones first.
    pub(super) async fn content_frames(&self, top: &Frame) -> Result<Vec<Frame>, CallError> {
        let mut frames = vec![top.clone()];
        let mut next = 0;
        while let Some(parent) = frames.get(next).cloned() {
            let count = unless_gone(parent.run(isolated_world::LIST_CONTENT_FRAMES, Value::Null).await)?.unwrap_or(0);
            for index in 0..usize::min(count, MAX_CONTENT_FRAMES + 1 - frames.len()) {
                frames.extend(self.foreign_frame(&parent, index).await?);
            }
            next += 1;
        }
        Ok(frames.split_off(1))
    }

    /// The frame at `index` in the list that the last script in `parent` made.
    pub(super) async fn foreign_frame(&self, parent: &Frame, index: usize) -> Result<Option<Frame>, CallError> {
        let describe = async {
            let element = parent.element(isolated_world::FOREIGN_FRAME, json!(index)).await?;
            parent.session.call::<Value>("DOM.describeNode", json!({ "objectId": element })).await
        };
        let described = unless_gone(describe.await)?.unwrap_or_default();
        let Some(id) = described["node"]["frameId"].as_str() else { return Ok(None) };
        let state = self.state.borrow();
        let remote = state.remote_frames.iter().find(|frame| frame.id == id);
        Ok(Some(Frame { session: remote.map_or(&parent.session, |frame| &frame.session).clone(), id: id.into() }))
    }
}
