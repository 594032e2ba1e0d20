//! The tools `list_sessions` and `end_session`.

use hermes_store::SessionRow;
use serde_json::{Value, json};

use super::arguments::{BadArgument, truncate};
use super::parameter::{ParamType, Parameter};
use super::result::{ToolResult, timestamp};
use super::tool::{Call, Hints, Tool};

const SESSION_ID: Parameter =
    Parameter { name: "session_id", kind: ParamType::RequiredText, about: "The session to end." };

pub const LIST_SESSIONS: Tool = Tool {
    name: "list_sessions",
    description: "List your signed-in sessions. Call it before begin_login, because the site may already have one.",
    parameters: &[],
    hints: Hints::READS_STORE,
    run: |call| Box::pin(list_sessions(call)),
};

pub const END_SESSION: Tool = Tool {
    name: "end_session",
    description: "Delete a session and the results fetched with it. Use only when the user asks to sign out.",
    parameters: &[&SESSION_ID],
    hints: Hints { read_only: false, destructive: true, ..Hints::READS_STORE },
    run: |call| Box::pin(end_session(call)),
};

async fn list_sessions(call: Call) -> Result<ToolResult, BadArgument> {
    Ok(match call.crawler.sessions(&call.caller).await {
        Ok(sessions) => {
            ToolResult::new(json!({"status": "SUCCESS", "sessions": sessions.iter().map(entry).collect::<Value>()}))
        }
        Err(failure) => ToolResult::failure(&failure, json!({})),
    })
}

async fn end_session(call: Call) -> Result<ToolResult, BadArgument> {
    let session_id = call.arguments.required_text(&SESSION_ID)?;
    let subject = json!({"session_id": truncate(&session_id)});
    Ok(match call.crawler.end_session(&session_id, &call.caller).await {
        Ok(()) => ToolResult::new(json!({"status": "SUCCESS"})).and(subject),
        Err(failure) => ToolResult::failure(&failure, subject),
    })
}

fn entry(session: &SessionRow) -> Value {
    json!({
        "session_id": session.session_id,
        "domain": session.domain,
        "created_at": timestamp(session.created_at),
        "last_used_at": timestamp(session.last_used_at),
        "expires_at": timestamp(session.expires_at),
    })
}
