//! Gives the isolated world access to closed shadow roots. No script can find them, but the DevTools protocol can.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::isolated_world::{self, unless_gone};
use crate::browser::cdp::{CallError, Frame};

const MAX_CLOSED_ROOTS: usize = 2000;

/// A page's own text cannot contain this, because JSON escapes its quotes.
const CLOSED: &str = r#""shadowRootType":"closed""#;

/// The children stay unparsed, so that only the branches that lead to a closed root are read, without recursion.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node<'a> {
    backend_node_id: i64,
    shadow_root_type: Option<&'a str>,
    #[serde(borrow, default)]
    children: Vec<&'a RawValue>,
    #[serde(borrow, default)]
    shadow_roots: Vec<&'a RawValue>,
    #[serde(borrow)]
    content_document: Option<&'a RawValue>,
}

/// What the whole tree showed.
pub(super) struct Tree {
    pub has_closed_roots: bool,
    /// If this is false, the snapshot can skip its search for generated text.
    pub has_pseudo_elements: bool,
}

/// Adds the frame's closed shadow roots to `memory.closedRoots` in `dom.js`.
pub(super) async fn expose_closed_roots(frame: &Frame) -> Result<Tree, CallError> {
    #[derive(Deserialize)]
    struct Described {
        node: Box<RawValue>,
    }

    let describe = async {
        let document = frame.element(isolated_world::DOCUMENT, Value::Null).await?;
        frame.session.call("DOM.describeNode", json!({ "objectId": document, "depth": -1, "pierce": true })).await
    };
    let Some(Described { node }) = unless_gone(describe.await)? else {
        return Ok(Tree { has_closed_roots: false, has_pseudo_elements: true });
    };
    let roots = closed_roots(&node);
    if !roots.is_empty()
        && let Some(world) = unless_gone(frame.world().await)?
    {
        for exposed in join_all(roots.iter().map(|&root| expose(frame, world, root))).await {
            unless_gone(exposed)?;
        }
    }
    let has_pseudo_elements =
        [r#""pseudoType":"before""#, r#""pseudoType":"after""#].iter().any(|kind| node.get().contains(kind));
    Ok(Tree { has_closed_roots: !roots.is_empty(), has_pseudo_elements })
}

fn closed_roots(document: &RawValue) -> Vec<i64> {
    let (mut roots, mut stack) = (Vec::new(), vec![document]);
    while let Some(json) = stack.pop().filter(|_| roots.len() < MAX_CLOSED_ROOTS) {
        if json.get().contains(CLOSED)
            && let Ok(node) = serde_json::from_str::<Node>(json.get())
        {
            roots.extend((node.shadow_root_type == Some("closed")).then_some(node.backend_node_id));
            stack.extend(node.children.into_iter().rev().chain(node.shadow_roots).chain(node.content_document));
        }
    }
    roots
}

async fn expose(frame: &Frame, world: i64, root: i64) -> Result<(), CallError> {
    let node = json!({ "backendNodeId": root, "executionContextId": world });
    let resolved: Value = frame.session.call("DOM.resolveNode", node).await?;
    let register = "function () { ((globalThis[Symbol.for('memory')] ??= {}).closedRoots ??= new WeakMap()).set(this.host, this) }";
    let call = json!({ "objectId": resolved["object"]["objectId"], "functionDeclaration": register, "silent": true });
    frame.session.run("Runtime.callFunctionOn", call).await
}
