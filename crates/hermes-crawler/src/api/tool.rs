//! The definition of a tool, and the context of one call.

use futures_util::future::BoxFuture;
use hermes_core::Crawler;
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::arguments::{Arguments, BadArgument};
use super::limit::AnswerLimit;
use super::parameter::Parameter;
use super::result::ToolResult;

pub struct Tool {
    pub name: &'static str,
    /// Tells a model what the tool does, when to use it and when not to.
    pub description: &'static str,
    pub parameters: &'static [&'static Parameter],
    pub hints: Hints,
    pub run: fn(Call) -> BoxFuture<'static, Result<ToolResult, BadArgument>>,
}

/// MCP's tool annotations. A client uses them to decide whether to ask its user for approval.
#[derive(Clone, Copy)]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
    pub open_world: bool,
}

impl Hints {
    pub const READS_WEB: Self = Self { read_only: true, destructive: false, idempotent: true, open_world: true };
    pub const READS_STORE: Self = Self { open_world: false, ..Self::READS_WEB };
}

/// One call of a tool.
pub struct Call {
    pub crawler: Crawler,
    pub caller: String,
    /// Whether unrelated clients share this caller name, as on a public server without tokens.
    pub shared_caller: bool,
    pub arguments: Arguments,
    /// The limit on the result's size. The server enforces it on every tool by truncating lists and long strings. A tool
    /// that returns page text should also call [`AnswerLimit::fit`], so that the text can be continued.
    pub limit: AnswerLimit,
    /// Receives the number of finished items and the total.
    pub progress: watch::Sender<(usize, usize)>,
}

impl Tool {
    /// Whether the caller chooses how much the tool returns.
    pub fn has_long_answers(&self) -> bool {
        self.parameters.iter().any(|parameter| matches!(parameter.name, "max_chars" | "limit"))
    }

    pub fn input_schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self.parameters.iter().map(|p| (p.name.to_owned(), p.schema())).collect();
        let required: Vec<_> = self.parameters.iter().filter(|p| p.is_required()).map(|p| p.name).collect();
        let mut schema =
            Map::from_iter([("type".to_owned(), json!("object")), ("properties".to_owned(), properties.into())]);
        if !required.is_empty() {
            schema.insert("required".to_owned(), required.into());
        }
        schema
    }
}
