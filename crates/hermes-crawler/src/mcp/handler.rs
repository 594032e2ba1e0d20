//! Handles MCP requests for both transports.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::http::request::Parts;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::FutureExt;
use hermes_core::{Crawler, Failure, FailureKind};
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourceTemplatesResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::cancellation::CancellableCalls;
use super::clients::{self, DEFAULT_ANSWER_CHARS, MAX_DECLARED_CHARS};
use super::resources;
use crate::api::arguments::{Arguments, BadArgument, truncate};
use crate::api::limit::AnswerLimit;
use crate::api::result::ToolResult;
use crate::api::sessions::LIST_SESSIONS;
use crate::api::tool::{Call, Tool};
use crate::api::{Caller, INSTRUCTIONS, TOOLS};

type Context = RequestContext<RoleServer>;

#[derive(Clone)]
pub struct Handler {
    pub crawler: Crawler,
    /// The caller of a request that carries no token.
    pub default_caller: Arc<str>,
    /// Whether unrelated clients share `default_caller`. If so, only knowing its id gives access to a login or session.
    pub shared_caller: bool,
    pub structured_content: bool,
    pub max_answer_chars: Option<usize>,
    /// The running calls, which a graceful shutdown waits for.
    pub running: TaskTracker,
    pub cancellable: Arc<CancellableCalls>,
}

impl Handler {
    fn caller(&self, context: &Context) -> String {
        let request = context.extensions.get::<Parts>();
        let named = request.and_then(|request| request.extensions.get::<Caller>());
        named.map_or_else(|| self.default_caller.to_string(), |caller| caller.0.clone())
    }

    fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| !self.shared_caller || tool.name != LIST_SESSIONS.name)
    }

    fn describe(&self, tool: &Tool, context: &Context) -> model::Tool {
        let hints = ToolAnnotations::new()
            .read_only(tool.hints.read_only)
            .destructive(tool.hints.destructive)
            .idempotent(tool.hints.idempotent)
            .open_world(tool.hints.open_world);
        let mut described = model::Tool::new(tool.name, tool.description, tool.input_schema()).with_annotations(hints);
        if tool.has_long_answers() {
            let chars = self.fixed_answer_chars(context).unwrap_or(usize::MAX).min(MAX_DECLARED_CHARS);
            let meta = [("anthropic/maxResultSizeChars".to_owned(), chars.into())];
            described = described.with_meta(model::MetaObject(meta.into_iter().collect()));
        }
        if self.structured_content { described.with_raw_output_schema(Arc::new(output_schema())) } else { described }
    }

    /// Returns the limit that the operator has set, or else that of a known client. No argument can raise it.
    fn fixed_answer_chars(&self, context: &Context) -> Option<usize> {
        self.max_answer_chars.or_else(|| clients::answer_chars(&context.client_info()?.name))
    }

    async fn run(&self, tool: &Tool, arguments: Arguments, context: &Context) -> Result<ToolResult, BadArgument> {
        let limit = match self.fixed_answer_chars(context) {
            Some(chars) => AnswerLimit(chars),
            None => AnswerLimit(DEFAULT_ANSWER_CHARS).unless_more_is_requested(tool.parameters, &arguments),
        };
        let unknown = arguments.unknown_warnings(tool.parameters);
        let (progress, reports) = watch::channel((0, 0));
        let call = Call {
            crawler: self.crawler.clone(),
            caller: self.caller(context),
            shared_caller: self.shared_caller,
            arguments,
            limit: limit.with_room_for(&unknown),
            progress,
        };
        // `rmcp` sends no response if a handler panics.
        let work = AssertUnwindSafe((tool.run)(call)).catch_unwind();
        let (done, ()) = tokio::join!(work, forward_progress(reports, context));
        let panicked = |_| {
            Ok(ToolResult::failure(&Failure::new(FailureKind::Internal, "the call stopped unexpectedly"), json!({})))
        };
        match done.unwrap_or_else(panicked) {
            Ok(result) => Ok(limit.enforce(result.warn(&unknown))),
            // A required argument is often missing because its name was misspelt, so list the unknown ones too.
            Err(BadArgument(message)) => {
                Err(BadArgument([vec![message], unknown].concat().join(" ").chars().take(limit.0).collect()))
            }
        }
    }

    fn result(&self, output: ToolResult) -> CallToolResult {
        let mut content = vec![ContentBlock::text(output.to_json())];
        content
            .extend(output.images.iter().map(|p| ContentBlock::image(BASE64_STANDARD.encode(&p.bytes), p.mime_type)));
        let mut result = CallToolResult::success(content);
        result.structured_content = self.structured_content.then_some(Value::Object(output.fields));
        result
    }
}

/// The fields that every tool's results share. Each tool adds its own.
fn output_schema() -> model::JsonObject {
    let schema = json!({"type": "object", "properties": {
        "status": {"type": "string"},
        "warnings": {"type": "array", "items": {"type": "string"}},
        "error_code": {"type": "string"},
        "error_message": {"type": "string"},
        "retriable": {"type": "boolean"},
    }});
    ToolResult::new(schema).fields
}

async fn forward_progress(mut reports: watch::Receiver<(usize, usize)>, context: &Context) {
    let Some(token) = context.meta.get_progress_token() else { return };
    while reports.changed().await.is_ok() {
        let (done, total) = *reports.borrow_and_update();
        let mut report = ProgressNotificationParam::new(token.clone(), done as f64);
        report.total = Some(total as f64);
        // This fails only if the client has disconnected, which also cancels the call.
        let _ = context.peer.notify_progress(report).await;
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools().map(|tool| self.describe(tool, &context)).collect()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools().find(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(
                format!("There is no tool named `{}`.", truncate(&request.name)),
                None,
            ));
        };
        let _running = self.running.token();
        let arguments = Arguments(request.arguments.unwrap_or_default());
        let http_request = context.extensions.get::<Parts>();
        let registration = http_request.map(|parts| self.cancellable.register(parts, context.id.clone(), &context.ct));
        let cancelled = registration.as_ref().map_or(&context.ct, |call| &call.cancelled);
        let result = match cancelled.run_until_cancelled(self.run(tool, arguments, &context)).await {
            Some(Ok(output)) => self.result(output),
            Some(Err(BadArgument(message))) => CallToolResult::error(vec![ContentBlock::text(message)]),
            None => return Err(ErrorData::internal_error("The call was cancelled.", None)),
        };
        Ok(result.into())
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(resources::read(&self.crawler, &request.uri, &self.caller(&context)).await?.into())
    }
}
