//! Turns the text formats that sites keep in JSON into HTML.

use serde_json::Value;

use crate::html::Page;
use crate::html::dom::entities::{self, Context};
use crate::records::Byline;

/// The most nodes of a rich text tree that are read.
const MAX_NODES: usize = 50_000;

/// Recovered content.
pub(crate) struct Fragment {
    pub(crate) html: String,
    /// Set if the content is a post.
    pub(crate) byline: Option<Byline>,
}

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The text that a reader would see of some HTML.
pub(super) fn text(html: &str) -> String {
    Page::parse_str(html, None).map_or(String::new(), |page| page.visible_text(html.len()))
}

/// The HTML of a value that is HTML, Markdown, plain text, a tree of rich text nodes, or an object around one of those.
pub(super) fn html(value: &Value) -> Option<String> {
    let value = ["rendered", "html", "json", "value", "raw"].iter().find_map(|key| value.get(key)).unwrap_or(value);
    let html = match value {
        Value::String(text) => of_string(text),
        Value::Array(_) | Value::Object(_) => of_tree(value),
        _ => return None,
    };
    Some(html).filter(|html| !html.trim().is_empty())
}

fn of_string(text: &str) -> String {
    let has_tags = |text: &str| ["</p>", "<br", "</div>", "</li>", "</a>", "<p>"].iter().any(|tag| text.contains(tag));
    if has_tags(text) && !text.contains("```") {
        return text.to_owned();
    }
    let decoded = entities::decode(text, Context::Text);
    if text.contains("&lt;") && has_tags(&decoded) {
        return decoded.into_owned();
    }
    if ["\n#", "](", "```", "**", "\n- "].iter().any(|mark| text.contains(mark)) {
        let mut html = String::new();
        pulldown_cmark::html::push_html(
            &mut html,
            pulldown_cmark::Parser::new_ext(text, pulldown_cmark::Options::ENABLE_TABLES),
        );
        return html;
    }
    decoded
        .lines()
        .filter(|line| !line.trim().is_empty())
        .flat_map(|line| ["<p>".to_owned(), escape(line), "</p>".to_owned()])
        .collect()
}

/// Editors store a document as nodes that have a type, and either children or a text.
fn of_tree(root: &Value) -> String {
    enum Step<'a> {
        Enter(&'a Value),
        Close(&'static str),
    }
    let (mut html, mut steps) = (String::new(), vec![Step::Enter(root)]);
    for _ in 0..MAX_NODES {
        match steps.pop() {
            None => break,
            Some(Step::Close(tag)) => html.extend(["</", tag, ">"]),
            Some(Step::Enter(Value::Array(nodes))) => steps.extend(nodes.iter().rev().map(Step::Enter)),
            Some(Step::Enter(node)) => {
                let tag = tag_of(node);
                html.extend(["<", tag, ">"]);
                steps.push(Step::Close(tag));
                match ["children", "content", "blocks"]
                    .iter()
                    .find_map(|key| node.get(key).filter(|inner| inner.is_array()))
                {
                    Some(children) => steps.push(Step::Enter(children)),
                    None => html.push_str(&escape(
                        ["text", "value", "code"].iter().find_map(|key| node[key].as_str()).unwrap_or(""),
                    )),
                }
            }
        }
    }
    html
}

fn tag_of(node: &Value) -> &'static str {
    let kind = ["style", "nodeType", "type", "_type"].iter().find_map(|key| node[key].as_str()).unwrap_or("");
    match kind.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
        _ if node["listItem"].is_string() => "li",
        "paragraph" | "normal" | "block" | "p" | "unstyled" => "p",
        "h3" | "h4" | "heading3" | "heading4" => "h3",
        kind if kind.starts_with("head") || matches!(kind, "h1" | "h2") => "h2",
        "unorderedlist" | "bulletlist" | "list" => "ul",
        "orderedlist" => "ol",
        "listitem" => "li",
        "blockquote" | "quote" => "blockquote",
        "codeblock" | "code" => "pre",
        _ => "span",
    }
}
