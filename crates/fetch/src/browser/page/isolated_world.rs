//! Runs our scripts in an isolated world, which shares a page's document but none of its JavaScript. A page that
//! redefines `getComputedStyle` or `JSON.stringify` changes nothing there, and cannot see that we ran.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::browser::cdp::{CallError, Frame};

pub(super) const NAME: &str = "reader";

/// A JavaScript function, and the source files that it needs in addition to `dom.js`.
#[derive(Clone, Copy)]
pub(super) struct Script {
    function: &'static str,
    source: &'static str,
}

macro_rules! script {
    ($function:literal $(, $file:literal)*) => {
        Script {
            function: $function,
            source: concat!(include_str!("scripts/dom.js") $(, include_str!(concat!("scripts/", $file, ".js")))*),
        }
    };
}

pub(super) const DOCUMENT: Script = Script { function: "(() => document)", source: "" };
pub(super) const FIND: Script = script!("findVisible", "find");
pub(super) const MATCHES: Script = script!("hasMatch");
pub(super) const STORAGE: Script = script!("exchangeStorage", "storage");
pub(super) const PROBE: Script = script!("probe", "probe");
pub(super) const SCROLL_DOWN: Script = script!("scrollForLazyContent", "scroll");
pub(super) const SCROLL_ONE_SCREEN: Script = script!("scrollOneScreen", "scroll");
pub(super) const SCROLL_BACK: Script = script!("scrollBack", "scroll");
pub(super) const FIND_VIRTUAL_LISTS: Script = script!("findVirtualLists", "scroll", "virtual_lists");
pub(super) const LIST_CONTENT_FRAMES: Script = script!("listContentFrames", "frames");
pub(super) const FOREIGN_FRAME: Script = script!("foreignFrame", "frames");
pub(super) const SNAPSHOT: Script =
    script!("snapshot", "scroll", "virtual_lists", "frames", "visibility", "markers", "serialize");
pub(super) const EXPAND_STEP: Script =
    script!("expandStep", "probe", "scroll", "virtual_lists", "frames", "visibility", "markers", "serialize", "expand");
pub(super) const FINISH_EXPANSION: Script = Script { function: "finishExpansion", ..EXPAND_STEP };
pub(super) const PREPARE_ACTION: Script = script!("prepareAction", "frames", "actions");
pub(super) const CHECK_FOCUS: Script = Script { function: "checkFocus", ..PREPARE_ACTION };
pub(super) const LIST_CONTROLS: Script = Script { function: "listControls", ..PREPARE_ACTION };

impl Frame {
    /// What the script's function returns for `argument`.
    pub(super) async fn run<T: DeserializeOwned>(&self, script: Script, argument: Value) -> Result<T, CallError> {
        #[derive(Deserialize)]
        struct Plain<T> {
            value: T,
        }
        Ok(self.evaluate::<Plain<T>>(script, argument, true).await?.value)
    }

    /// A handle to the element that the script returns, if it returns one. The caller releases it.
    pub(super) async fn element(&self, script: Script, argument: Value) -> Result<Option<String>, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Handle {
            object_id: Option<String>,
        }
        Ok(self.evaluate::<Handle>(script, argument, false).await?.object_id)
    }

    /// The id of the isolated world's execution context. A document has one world for each name.
    pub(super) async fn world(&self) -> Result<i64, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct World {
            execution_context_id: i64,
        }

        let world = json!({ "frameId": self.id, "worldName": NAME });
        Ok(self.session.call::<World>("Page.createIsolatedWorld", world).await?.execution_context_id)
    }

    async fn evaluate<T: DeserializeOwned>(
        &self,
        Script { function, source }: Script,
        argument: Value,
        by_value: bool,
    ) -> Result<T, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Evaluated<T> {
            result: T,
            exception_details: Option<serde::de::IgnoredAny>,
        }

        let call = json!({
            "functionDeclaration": format!("function (argument) {{\n{source}\nreturn {function}(argument) }}"),
            "arguments": [{ "value": argument }],
            "executionContextId": self.world().await?,
            "returnByValue": by_value,
            "awaitPromise": true,
            "silent": true,
        });
        let evaluated: Evaluated<T> = self.session.call("Runtime.callFunctionOn", call).await?;
        match evaluated.exception_details {
            None => Ok(evaluated.result),
            Some(_) => Err(CallError::Rejected("a script failed in the page".into())),
        }
    }
}

/// Turns a rejected command into `None`. It means that the frame was removed or replaced during the call.
pub(super) fn unless_gone<T>(result: Result<T, CallError>) -> Result<Option<T>, CallError> {
    match result {
        Err(CallError::Rejected(_)) => Ok(None),
        other => other.map(Some),
    }
}
