//! The tool `map_site`.

use hermes_core::{Failure, MapOptions, SiteMap};
use serde_json::json;

use super::arguments::{Arguments, BadArgument};
use super::parameter::{ParamType, Parameter};
use super::result::ToolResult;
use super::tool::{Call, Hints, Tool};

/// The most pages that one map lists.
pub const MAX_PAGES: usize = 5000;

const URL: Parameter = Parameter {
    name: "url",
    kind: ParamType::RequiredText,
    about: "The site's URL. Pages under its path are listed first.",
};
const QUERY: Parameter = Parameter {
    name: "query",
    kind: ParamType::Text,
    about: "List first the pages or API symbols that match these words.",
};
const LIMIT: Parameter = Parameter {
    name: "limit",
    kind: ParamType::Number { min: 1, max: MAX_PAGES as u64, default: Some(200) },
    about: "The most pages to list.",
};

pub const MAP_SITE: Tool = Tool {
    name: "map_site",
    description: "List a site's pages from its sitemaps and links, without their text. Use it to find the \
        right page, with `query`, then call crawl_url. To search page text, use crawl_site.",
    parameters: &[&URL, &QUERY, &LIMIT],
    hints: Hints::READS_WEB,
    run: |call| Box::pin(map_site(call)),
};

async fn map_site(call: Call) -> Result<ToolResult, BadArgument> {
    let url = call.arguments.required_text(&URL)?;
    let options = map_options(&call.arguments, call.caller)?;
    Ok(map_result(&url, &call.crawler.map_site(&url, &options).await))
}

pub fn map_options(arguments: &Arguments, caller: String) -> Result<MapOptions, BadArgument> {
    Ok(MapOptions { caller, query: arguments.text(&QUERY)?, limit: arguments.number(&LIMIT)?.unwrap_or_default() })
}

pub fn map_result(url: &str, map: &Result<SiteMap, Failure>) -> ToolResult {
    let source_url = hermes_core::echo(url);
    match map {
        Ok(SiteMap { pages, truncated, warnings }) => ToolResult::new(json!({
            "status": "SUCCESS",
            "truncated": truncated,
            "source_url": source_url,
            "warnings": warnings,
            "untrusted_external_content": true,
            "urls": pages,
        })),
        Err(failure) => ToolResult::failure(failure, json!({"source_url": source_url})),
    }
}
