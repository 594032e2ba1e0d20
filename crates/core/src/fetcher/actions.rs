//! Performs a call's actions on a page that has loaded, and checks after each one that the page may still be acted on.

use std::time::Duration;

use hermes_fetch::browser::ActionError;

use super::renderer::{RenderError, Renderer, Waited};
use crate::types::{ActionReport, Actions, Capture, Failure, FailureKind};

/// The time for listing the page's controls after an action has failed.
const CONTROLS_TIME: Duration = Duration::from_millis(500);

/// Returns the page after the last action, or the wall or error page at which the actions stopped.
pub(super) async fn perform(
    renderer: &Renderer<'_>,
    actions: &Actions,
    (mut capture, mut waited): (Capture, Waited),
) -> Result<(Capture, Waited), RenderError> {
    while capture.verdict.is_readable() && actions.started() < actions.total() {
        let time = renderer.wait_by.left().saturating_sub(CONTROLS_TIME);
        let out_of_time = || Failure::new(FailureKind::Timeout, "the time ran out before all the actions were done");
        if waited == Waited::OutOfTime || time.is_zero() {
            return Err(out_of_time().into());
        }
        let Some((index, action)) = actions.take_next() else { break };
        if let Err(error) =
            renderer.wait_by.bound(renderer.tab.perform(action, time)).await.ok_or_else(out_of_time)??
        {
            return Err(action_failed(renderer, index, error).await.into());
        }
        (capture, waited) = renderer.capture_after_action(index + 1 == actions.total()).await?;
    }
    Ok((capture, waited))
}

async fn action_failed(renderer: &Renderer<'_>, index: usize, error: ActionError) -> Failure {
    let controls = renderer.done_by.bound(renderer.tab.controls()).await.and_then(Result::ok).unwrap_or_default();
    let report = ActionReport { started: index + 1, failed_action: Some(index), controls };
    let cause = format!("the action at index {index} could not be done: {error}");
    Failure { actions: Some(Box::new(report)), ..Failure::new(FailureKind::ActionFailed, cause) }
}
