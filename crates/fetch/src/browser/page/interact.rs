//! Performs actions on a page. `actions.js` finds the target, and this sends real input events to it.

use std::time::Duration;

use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::action::{Action, Key, Step};
use super::isolated_world::{self, Script, unless_gone};
use super::readiness::{POLL, Settled};
use super::screenshot::frame_box;
use super::settle::After;
use super::shadow_roots::expose_closed_roots;
use super::tab::Tab;
use crate::browser::cdp::{CallError, Frame};
use crate::error::Error;

/// How long a target may take to appear, become enabled or be uncovered, after the page has settled.
const TARGET_TIMEOUT: Duration = Duration::from_secs(2);

/// How long `wait` waits for its target.
const WAIT_TIMEOUT: Duration = Duration::from_secs(30);

const MAX_CONTROLS: usize = 40;

/// Why an action could not be done. The text never quotes the action or the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ActionError {
    #[error("nothing visible matches its target")]
    NotFound,
    #[error("its target is part of several different labels, so write one of them in full")]
    Ambiguous,
    #[error("its CSS selector is not valid")]
    BadSelector,
    #[error("its target is disabled")]
    Disabled,
    #[error("another element covers its target, such as a dialog that must be closed first")]
    Covered,
    #[error("its target is not a field that takes text")]
    NotEditable,
    #[error("its field does not accept that value (write dates as 2026-03-31, and times as 14:30)")]
    BadValue,
    #[error("its list has no such option")]
    NoOption,
    #[error("password and file fields are never filled")]
    SecretField,
    #[error("its target is a captcha, an advert or a whole frame, which are never acted on")]
    Forbidden,
}

/// What is left to do once `actions.js` has found the target.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Next {
    Done,
    Click,
    Type,
}

#[derive(Deserialize)]
struct Prepared {
    next: Option<Next>,
    point: Option<(f64, f64)>,
    problem: Option<ActionError>,
}

/// The page failed, or only the action did.
enum Failure {
    Page(CallError),
    Action(ActionError),
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Self::Page(error)
    }
}

impl Tab {
    /// Performs one action, and looks for its target for at most `time`. Call [`Tab::settle_after_action`] next.
    pub async fn perform(&self, Action(step): Action, time: Duration) -> Result<Result<(), ActionError>, Error> {
        self.monitor.state.send_modify(|state| {
            state.forget_repeats();
            state.last_acted_on = Some(state.navigation.generation);
            state.navigation.file = None;
        });
        self.unless_page_fails(async {
            match self.perform_step(step, time).await {
                Ok(()) => Ok(Ok(())),
                Err(Failure::Action(error)) => Ok(Err(error)),
                Err(Failure::Page(error)) => Err(error.into()),
            }
        })
        .await
    }

    /// Waits until the page has finished reacting to an action. It is scrolled only if the action loaded a new page.
    pub async fn settle_after_action(&self) -> Result<Settled, Error> {
        let is_new_page = {
            let state = self.monitor.state.borrow();
            state.last_acted_on != Some(state.navigation.generation)
        };
        self.unless_page_fails(self.settle_page(if is_new_page { After::Load } else { After::Input })).await
    }

    /// The labels of up to 40 visible controls, each of which works as an action's target.
    pub async fn controls(&self) -> Result<Vec<String>, Error> {
        self.unless_page_fails(async {
            let mut controls = Vec::new();
            for frame in self.interactive_frames().await? {
                let labels = frame.run::<Vec<String>>(isolated_world::LIST_CONTROLS, Value::Null).await;
                controls.extend(unless_gone(labels)?.unwrap_or_default());
            }
            controls.truncate(MAX_CONTROLS);
            Ok(controls)
        })
        .await
    }

    async fn perform_step(&self, step: Step, time: Duration) -> Result<(), Failure> {
        let prepare = |kind: &str, target: &str, text: &str, timeout: Duration| {
            let argument = json!({ "kind": kind, "target": target, "text": text });
            self.prepare_input(isolated_world::PREPARE_ACTION, argument, timeout.min(time))
        };
        match step {
            Step::Click(target) => drop(prepare("click", &target, "", TARGET_TIMEOUT).await?),
            Step::Wait(target) => drop(prepare("wait", &target, "", WAIT_TIMEOUT).await?),
            Step::Select(target, option) => {
                // A list that is not a `select` has been opened by a click, and its option takes another.
                if prepare("select", &target, &option, TARGET_TIMEOUT).await? == Next::Click {
                    prepare("option", &option, "", TARGET_TIMEOUT).await.map_err(|failure| match failure {
                        Failure::Action(ActionError::NotFound) => Failure::Action(ActionError::NoOption),
                        other => other,
                    })?;
                }
            }
            Step::Fill(target, text) => {
                if prepare("fill", &target, text.expose_secret(), TARGET_TIMEOUT).await? == Next::Type {
                    self.type_text(text.expose_secret()).await?;
                }
            }
            Step::Press(key) => {
                self.prepare_input(isolated_world::CHECK_FOCUS, Value::Null, Duration::ZERO).await?;
                self.press(&key).await?;
            }
            Step::Scroll => {
                for frame in self.interactive_frames().await? {
                    if unless_gone(frame.run(isolated_world::SCROLL_ONE_SCREEN, Value::Null).await)? == Some(true) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    async fn interactive_frames(&self) -> Result<Vec<Frame>, CallError> {
        let mut frames = self.monitor.content_frames(&self.main).await?;
        frames.insert(0, self.main.clone());
        for frame in &frames {
            expose_closed_roots(frame).await?;
        }
        Ok(frames)
    }

    /// Runs `script` in each frame until it finds its target, and clicks there if it asks for a click.
    async fn prepare_input(&self, script: Script, argument: Value, timeout: Duration) -> Result<Next, Failure> {
        let deadline = Instant::now() + timeout;
        loop {
            let mut error = ActionError::NotFound;
            for frame in self.interactive_frames().await? {
                let prepared = match frame.run::<Prepared>(script, argument.clone()).await {
                    // Choosing an option can replace the page before the script returns. It must not be chosen again.
                    Err(CallError::Rejected(_)) if argument["kind"] == "select" => return Ok(Next::Done),
                    prepared => unless_gone(prepared)?,
                };
                match prepared {
                    Some(Prepared { next: Some(next), point, .. }) => {
                        if let Some(point) = point {
                            self.click(&frame, point).await?;
                        }
                        return Ok(next);
                    }
                    Some(Prepared {
                        problem: Some(problem @ (ActionError::SecretField | ActionError::Forbidden)),
                        ..
                    }) => {
                        return Err(Failure::Action(problem));
                    }
                    Some(Prepared { problem: Some(problem), .. }) if error == ActionError::NotFound => error = problem,
                    _ => {}
                }
            }
            let may_change = matches!(
                error,
                ActionError::NotFound | ActionError::Disabled | ActionError::Covered | ActionError::NoOption
            );
            if !may_change || Instant::now() + POLL * 4 >= deadline {
                return Err(Failure::Action(error));
            }
            sleep(POLL * 4).await;
        }
    }

    /// Clicks at a point of `frame`'s viewport.
    async fn click(&self, frame: &Frame, (mut x, mut y): (f64, f64)) -> Result<(), CallError> {
        let has_own_session = self.monitor.state.borrow().remote_frames.iter().any(|remote| remote.id == frame.id);
        if frame.id != self.main.id && !has_own_session {
            let area = frame_box(frame).await?;
            (x, y) = (x + area.x, y + area.y);
        }
        for (kind, button, buttons) in
            [("mouseMoved", "none", 0), ("mousePressed", "left", 1), ("mouseReleased", "left", 0)]
        {
            let count = u8::from(button == "left");
            let event =
                json!({ "type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": count });
            unless_gone(frame.session.run("Input.dispatchMouseEvent", event).await)?;
        }
        Ok(())
    }

    /// Replaces the selected text of the focused field.
    async fn type_text(&self, text: &str) -> Result<(), CallError> {
        let key = |name| Key::named(name).expect("the key is in the table");
        if text.is_empty() {
            return self.press(&key("Delete")).await;
        }
        unless_gone(self.main.session.run("Input.insertText", json!({ "text": text })).await)?;
        // Some search boxes react only to `keyup`, which inserted text does not cause.
        self.send_key("keyUp", &key("End")).await
    }

    async fn press(&self, key: &Key) -> Result<(), CallError> {
        self.send_key(if key.text.is_empty() { "rawKeyDown" } else { "keyDown" }, key).await?;
        self.send_key("keyUp", key).await
    }

    async fn send_key(&self, kind: &str, key: &Key) -> Result<(), CallError> {
        const SHIFT: u8 = 8;
        let event = json!({
            "type": kind,
            "key": key.key,
            "code": key.code,
            "windowsVirtualKeyCode": key.key_code,
            "text": if kind == "keyDown" { key.text.as_str() } else { "" },
            "modifiers": if key.shift { SHIFT } else { 0 },
        });
        unless_gone(self.main.session.run("Input.dispatchKeyEvent", event).await).map(drop)
    }
}
