//! The tool `read_crawl_result`.

use hermes_core::{Failure, Outcome, Text, View};
use serde_json::json;

use super::arguments::{BadArgument, truncate};
use super::crawl::QUERY;
use super::parameter::{ParamType, Parameter, UNBOUNDED};
use super::result::ToolResult;
use super::tool::{Call, Hints, Tool};

const PIECE_CHARS: usize = 50_000;

const JOB_ID: Parameter = Parameter { name: "job_id", kind: ParamType::RequiredText, about: "From a crawl result." };
const OFFSET: Parameter = Parameter {
    name: "offset",
    kind: ParamType::Number { min: 0, max: UNBOUNDED, default: Some(0) },
    about: "Where to start, in characters: a `next_offset`, or an outline entry's `offset`.",
};
const MAX_CHARS: Parameter = Parameter {
    name: "max_chars",
    kind: ParamType::Number { min: 1, max: UNBOUNDED, default: None },
    about: "The most text to return. Default 50000, or 8000 with query.",
};

pub const READ_CRAWL_RESULT: Tool = Tool {
    name: "read_crawl_result",
    description: "Read a stored crawl result without fetching the page again. Pass `offset` to continue or to jump to \
        an `outline` section, or `query` to search it. Stop when `has_more` is false. For a new URL use crawl_url.",
    parameters: &[&JOB_ID, &OFFSET, &MAX_CHARS, &QUERY],
    hints: Hints::READS_STORE,
    run: |call| Box::pin(read_crawl_result(call)),
};

async fn read_crawl_result(call: Call) -> Result<ToolResult, BadArgument> {
    let job_id = call.arguments.required_text(&JOB_ID)?;
    let offset = call.arguments.number(&OFFSET)?.unwrap_or_default();
    let view = View { query: call.arguments.text(&QUERY)?, max_chars: call.arguments.number(&MAX_CHARS)?, others: 0 };
    let outcome = match call.crawler.job(&job_id, &call.caller).await {
        Ok(outcome) => outcome,
        Err(failure) => {
            return Ok(ToolResult::failure(&failure, json!({"job_id": truncate(&job_id), "source_url": null})));
        }
    };
    let (call, outcome, view) = (&call, &outcome, &view);
    let render = |max_chars: Option<usize>| async move {
        let view = View { max_chars: max_chars.or(view.max_chars), ..view.clone() };
        read(call, outcome, offset, &view).await.unwrap_or_else(|failure| {
            ToolResult::failure(&failure, json!({"job_id": outcome.job_id, "source_url": outcome.source_url}))
        })
    };
    Ok(call.limit.fit(render).await)
}

async fn read(call: &Call, outcome: &Outcome, offset: usize, view: &View) -> Result<ToolResult, Failure> {
    let document = &outcome.result.as_ref().map_err(Failure::clone)?.document;
    let found = if view.query.is_some() { Some(call.crawler.show(document, view).await?) } else { None };
    let (offset, next_offset, text) = match found {
        Some(Text::Passages { excerpt, passages, .. }) => (0, None, json!({"passages": passages, "markdown": excerpt})),
        _ => {
            let piece = call.crawler.piece(document, offset, view.max_chars.unwrap_or(PIECE_CHARS));
            (offset, piece.next_offset, json!({"markdown": piece.text}))
        }
    };
    let paging = json!({
        "status": outcome.status(),
        "job_id": outcome.job_id,
        "offset": offset,
        "next_offset": next_offset,
        "has_more": next_offset.is_some(),
        "warnings": outcome.warnings,
        "untrusted_external_content": true,
    });
    Ok(ToolResult::new(paging).and(text))
}
