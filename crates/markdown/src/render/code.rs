//! Writes code blocks.

use super::escape::longest_backticks;
use crate::html::dom::{Dom, NodeId};
use crate::html::structure::code::language;

pub(super) fn fenced(dom: &Dom, root: NodeId, code: &str) -> String {
    // Some renderers stop counting a fence's length at 255, so the code would close it.
    let backticks = longest_backticks(code);
    if backticks >= 255 {
        return format!("    {}", code.replace('\n', "\n    "));
    }
    let fence = "`".repeat(backticks.max(2) + 1);
    format!("{fence}{}\n{code}\n{fence}", language(dom, root).unwrap_or_default())
}
