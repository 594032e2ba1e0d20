//! Reads the language that a code block declares, and marks such as `does_not_compile`.

use super::gutters::SEARCHED_NODES;
use crate::html::dom::{Dom, NodeId, Tag};

/// The languages that are recognised as a class of their own, with no prefix such as `language-`.
#[rustfmt::skip]
const BARE_NAMES: &[&str] = &[
    "bash", "cpp", "csharp", "css", "diff", "elixir", "erlang", "haskell", "html", "java", "javascript", "json", "julia",
    "kotlin", "lua", "mermaid", "perl", "php", "python", "ruby", "rust", "scala", "shell", "sql", "swift", "toml",
    "typescript", "xml", "yaml",
];
/// Classes that stand beside `highlight` and name the highlighter, not the language.
const HIGHLIGHTERS: &[&str] = &["hljs", "highlight", "highlightjs", "rouge", "pygments", "CodeRay", "prettyprint"];
/// Marks which warn that an example does not work as it stands. Only the first that a block has is kept.
const MARKS: &[&str] =
    &["does_not_compile", "compile_fail", "should_panic", "panics", "not_desired_behavior", "no_run", "ignore"];

/// What follows the opening fence: the language, and a mark if there is one.
pub(super) fn info_string(dom: &Dom, root: NodeId) -> String {
    let first_cell = dom.subtree(root).take(SEARCHED_NODES).find(|&node| dom.tag(node) == Tag::Td);
    let beside_gutter = first_cell.or(dom.child_elements(root).next().filter(|_| dom.tag(root) == Tag::Div));
    let inside = dom
        .subtree(beside_gutter.and_then(|gutter| dom.next_element(gutter)).unwrap_or(root))
        .take(SEARCHED_NODES)
        .filter(|&node| matches!(dom.tag(node), Tag::Code | Tag::Pre) || dom.has_class(node, "cm-content"));
    let around = dom.ancestors(root).take(3).take_while(|&node| matches!(dom.tag(node), Tag::Div | Tag::Figure));
    let nodes: Vec<NodeId> = inside.chain([root]).chain(around).collect();
    let is_name = |name: &String| {
        name.len() <= 24
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+#-_.".contains(&byte))
            && !matches!(name.as_str(), "none" | "default" | "undefined" | "plaintext" | "plain" | "auto")
    };
    let Some(name) = nodes.iter().find_map(|&node| declared(dom, node)).map(str::to_ascii_lowercase).filter(is_name)
    else {
        return String::new();
    };
    match MARKS.iter().find(|&mark| nodes.iter().any(|&node| class_parts(dom, node).any(|class| class == *mark))) {
        Some(mark) => format!("{name} {mark}"),
        None => name,
    }
}

/// Whether code starts as a Mermaid diagram does. A theme's script removes the block's class before it draws it.
pub(super) fn is_mermaid(code: &str) -> bool {
    let mut words = code.trim_start().lines().next().unwrap_or("").trim_end_matches(';').split_ascii_whitespace();
    match (words.next(), words.next(), words.next()) {
        (Some("graph" | "flowchart"), Some("LR" | "RL" | "TB" | "TD" | "BT"), None) => true,
        (Some(kind), None, _) => {
            matches!(kind, "sequenceDiagram" | "classDiagram" | "stateDiagram" | "stateDiagram-v2" | "erDiagram")
        }
        _ => false,
    }
}

fn class_parts(dom: &Dom, node: NodeId) -> impl Iterator<Item = &str> {
    let class = Some(dom.class(node)).filter(|class| class.len() < 1000).unwrap_or("");
    class.split([' ', ';', ',', '\n', '\t']).filter(|class| !class.is_empty())
}

pub(super) fn declared(dom: &Dom, node: NodeId) -> Option<&str> {
    let classes = || class_parts(dom, node);
    let prefixed = |prefix: &str| classes().find_map(|class| class.strip_prefix(prefix));
    let after = |marker: &str| classes().skip_while(|class| *class != marker).nth(1);
    let is_pre = dom.tag(node) == Tag::Pre;
    let found = ["language-", "lang-", "highlight-source-", "brush:", "lang:", "src-"]
        .into_iter()
        .find_map(|prefix| prefixed(prefix).filter(|name| !name.is_empty()))
        .or_else(|| {
            ["data-language", "data-lang", "data-code-language", "data-mode-id"]
                .into_iter()
                .find_map(|name| dom.attr(node, name))
        })
        .or_else(|| prefixed("highlight-").filter(|_| dom.has_class(node, "notranslate")))
        .or_else(|| prefixed("hl-").filter(|_| dom.has_class(node, "highlight")))
        .or_else(|| dom.attr(node, "lang").filter(|name| is_pre && !name.starts_with("en")))
        .or_else(|| ["brush:", "sourceCode", "syntaxhighlighter"].into_iter().find_map(after))
        .or_else(|| {
            classes().find(|class| !HIGHLIGHTERS.contains(class)).filter(|_| {
                classes().count() == 2
                    && classes().any(|class| class == "hljs" || (class == "highlight" && dom.tag(node) != Tag::Div))
            })
        })
        .or_else(|| {
            classes().find(|class| BARE_NAMES.contains(class) && (dom.tag(node) != Tag::Div || *class == "mermaid"))
        });
    found.filter(|name| !name.is_empty())
}
