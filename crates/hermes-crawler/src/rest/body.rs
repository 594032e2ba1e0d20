//! Reads a request's JSON body. Unknown fields are ignored, because the SDKs send many defaults.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use serde_json::{Map, Value};

use super::error::RestError;
use crate::api::arguments::Arguments;
use crate::api::parameter::{ParamType, Parameter, UNBOUNDED};

/// A JSON object of options. Its values are parsed as leniently as a tool's arguments.
pub struct Body(Arguments);

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = RestError;

    async fn from_request(request: Request, state: &S) -> Result<Self, RestError> {
        let bytes =
            Bytes::from_request(request, state).await.map_err(|error| RestError::bad_request(error.body_text()))?;
        let fields = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        let fields = fields.map_err(|error| {
            let place = format!("line {} column {}", error.line(), error.column());
            RestError::bad_request(format!("The body must be a JSON object. It is invalid at {place}."))
        })?;
        Ok(Self(Arguments(fields)))
    }
}

fn parameter(name: &'static str, kind: ParamType) -> Parameter {
    Parameter { name, kind, about: "" }
}

impl Body {
    /// Returns a field, unless it is missing, null, false or empty.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.0.get(name).filter(|value| match value {
            Value::Null | Value::Bool(false) => false,
            Value::String(text) => !text.trim().is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            Value::Bool(true) | Value::Number(_) => true,
        })
    }

    pub fn url(&self) -> Result<String, RestError> {
        Ok(self.0.required_text(&parameter("url", ParamType::RequiredText))?)
    }

    pub fn text(&self, name: &'static str) -> Result<Option<String>, RestError> {
        Ok(self.0.text(&parameter(name, ParamType::Text))?)
    }

    pub fn boolean(&self, name: &'static str, default: bool) -> Result<bool, RestError> {
        Ok(self.0.boolean(&parameter(name, ParamType::Bool(default)))?)
    }

    pub fn number(&self, name: &'static str, min: u64) -> Result<Option<usize>, RestError> {
        Ok(self.0.number(&parameter(name, ParamType::Number { min, max: UNBOUNDED, default: None }))?)
    }

    pub fn milliseconds(&self, name: &'static str) -> Result<Option<Duration>, RestError> {
        Ok(self.number(name, 0)?.map(|millis| Duration::from_millis(millis as u64)))
    }

    /// Returns the items of an array. A single value counts as an array of one.
    pub fn items(&self, name: &str) -> &[Value] {
        self.get(name).map_or(&[], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
    }

    /// Returns an array of strings, without the empty ones that a form's blank field produces.
    pub fn strings(&self, name: &str) -> Result<Vec<String>, RestError> {
        let strings: Option<Vec<_>> = self.items(name).iter().map(Value::as_str).collect();
        let strings = strings.ok_or_else(|| RestError::bad_request(format!("`{name}` takes an array of strings.")))?;
        Ok(strings.into_iter().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned).collect())
    }

    /// Returns a nested object of options.
    pub fn object(&self, name: &str) -> Result<Self, RestError> {
        let fields = self.get(name).map_or(Some(Map::new()), |value| value.as_object().cloned());
        Ok(Self(Arguments(fields.ok_or_else(|| RestError::bad_request(format!("`{name}` takes an object.")))?)))
    }

    /// Fails if one of these options is set. Ignoring them would return something other than what was asked for.
    pub fn refuse(&self, options: &[(&str, &str)]) -> Result<(), RestError> {
        match options.iter().find(|(name, _)| self.get(name).is_some()) {
            Some((name, why)) => Err(RestError::bad_request(format!("This server does not offer `{name}`. {why}"))),
            None => Ok(()),
        }
    }

    /// Returns a warning that names each of these options that is set.
    pub fn ignored(&self, options: &[&str]) -> Option<String> {
        let set: Vec<_> =
            options.iter().filter(|name| self.get(name).is_some()).map(|name| format!("`{name}`")).collect();
        (!set.is_empty()).then(|| format!("This server ignored {}.", set.join(", ")))
    }
}
