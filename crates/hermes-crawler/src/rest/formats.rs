//! The formats that a request asks for.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::body::Body;
use super::error::RestError;
use crate::api::arguments::truncate;

/// A field of a document. A crawl stores these names, so they must not change.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Format {
    Markdown,
    Links,
    Html,
    RawHtml,
    #[serde(alias = "screenshot@fullPage")]
    Screenshot,
}

/// Parses `formats`, whose items are names or objects with a `type`. The default is Markdown.
pub fn requested(body: &Body) -> Result<Vec<Format>, RestError> {
    let parse = |item: &Value| {
        let name = item.get("type").unwrap_or(item);
        Format::deserialize(name).map_err(|_| {
            RestError::bad_request(format!(
                "This server does not offer the format {}. It runs no language model, and offers markdown, links, \
                 html, rawHtml and screenshot.",
                truncate(&name.to_string())
            ))
        })
    };
    let mut formats = Vec::new();
    for item in body.items("formats") {
        let format = parse(item)?;
        if !formats.contains(&format) {
            formats.push(format);
        }
    }
    Ok(if formats.is_empty() { vec![Format::Markdown] } else { formats })
}
