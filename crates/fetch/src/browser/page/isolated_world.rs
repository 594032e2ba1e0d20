//! Runs our scripts in an isolated world, which shares a page's document but none of its JavaScript. A page that
//! redefines `getComputedStyle` or `JSON.stringify` changes nothing there, and cannot see that we ran.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::browser::cdp::{CallError, Frame};

pub(super) const NAME: &str = "reader";

/// A script that defines `main`. Each is run after `dom.js`.
#[derive(Clone, Copy)]
pub(super) struct Script(&'static str);

pub(super) const FIND: Script = Script(include_str!("scripts/find.js"));
pub(super) const MATCHES: Script = Script("const main = selector => matching(selector).next().done === false;");
pub(super) const PROBE: Script = Script(include_str!("scripts/probe.js"));
pub(super) const SCROLL: Script = Script(include_str!("scripts/scroll.js"));
pub(super) const SNAPSHOT: Script =
    Script(concat!(include_str!("scripts/visibility.js"), include_str!("scripts/snapshot.js")));
pub(super) const STORAGE: Script = Script(include_str!("scripts/storage.js"));

impl Frame {
    /// What the script's `main` returns for `argument`.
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

    async fn evaluate<T: DeserializeOwned>(
        &self,
        script: Script,
        argument: Value,
        by_value: bool,
    ) -> Result<T, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct World {
            execution_context_id: i64,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Evaluated<T> {
            result: T,
            exception_details: Option<serde::de::IgnoredAny>,
        }

        // A frame gives the same world each time for the same name.
        let world: World =
            self.session.call("Page.createIsolatedWorld", json!({ "frameId": self.id, "worldName": NAME })).await?;
        let call = json!({
            "functionDeclaration": format!("function (argument) {{\n{}{}\nreturn main(argument) }}", include_str!("scripts/dom.js"), script.0),
            "arguments": [{ "value": argument }],
            "executionContextId": world.execution_context_id,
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
