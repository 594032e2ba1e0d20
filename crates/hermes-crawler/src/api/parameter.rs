//! A tool parameter. Its JSON schema, its command-line flag and its parsing are all derived from this one definition.

use serde_json::{Value, json};

pub struct Parameter {
    pub name: &'static str,
    pub kind: ParamType,
    /// What the parameter does. `description` adds the range and the default.
    pub about: &'static str,
}

#[derive(Clone, Copy)]
pub enum ParamType {
    RequiredText,
    Text,
    /// A boolean, with its default.
    Bool(bool),
    Number {
        min: u64,
        max: u64,
        default: Option<u64>,
    },
    /// One of these words. The first is the default.
    Choice(&'static [&'static str]),
    /// A required array of at least one and at most this many strings.
    List(usize),
    /// An optional array of at most this many strings.
    OptionalList(usize),
}

/// The largest integer that every JSON parser represents exactly. As a `max`, it means that there is no limit.
pub const UNBOUNDED: u64 = (1 << 53) - 1;

impl Parameter {
    pub fn is_required(&self) -> bool {
        matches!(self.kind, ParamType::RequiredText | ParamType::List(_))
    }

    /// Returns `about`, followed by the range and the default.
    pub fn description(&self) -> String {
        let default = |default: Option<u64>| default.map(|n| format!(" Default {n}.")).unwrap_or_default();
        let detail = match self.kind {
            ParamType::RequiredText | ParamType::Text | ParamType::OptionalList(_) => String::new(),
            ParamType::Bool(default) => format!(" Default {default}."),
            ParamType::Number { max: UNBOUNDED, default: value, .. } => default(value),
            ParamType::Number { min, max, default: value } => format!(" {min} to {max}.{}", default(value)),
            ParamType::Choice(choices) => format!(" Default {}.", choices[0]),
            ParamType::List(max) => format!(" 1 to {max}."),
        };
        format!("{}{detail}", self.about)
    }

    /// Describes the valid values, for error messages.
    pub fn expected(&self) -> String {
        match self.kind {
            ParamType::RequiredText | ParamType::Text => "a string".to_owned(),
            ParamType::Bool(_) => "true or false".to_owned(),
            ParamType::Number { min, max: UNBOUNDED, .. } => format!("a whole number, {min} or more"),
            ParamType::Number { min, max, .. } => format!("a whole number from {min} to {max}"),
            ParamType::Choice(choices) => format!("one of {}", choices.join(", ")),
            ParamType::OptionalList(max) => format!("an array of at most {max} strings"),
            ParamType::List(max) => format!("an array of 1 to {max} strings"),
        }
    }

    /// Returns a flat JSON schema, because some model providers reject `$ref`, `anyOf` and range keywords.
    pub fn schema(&self) -> Value {
        let mut schema = match self.kind {
            ParamType::RequiredText | ParamType::Text => json!({"type": "string"}),
            ParamType::Bool(_) => json!({"type": "boolean"}),
            ParamType::Number { .. } => json!({"type": "integer"}),
            ParamType::Choice(choices) => json!({"type": "string", "enum": choices}),
            ParamType::List(_) | ParamType::OptionalList(_) => json!({"type": "array", "items": {"type": "string"}}),
        };
        schema["description"] = self.description().into();
        schema
    }
}
