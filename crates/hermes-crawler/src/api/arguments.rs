//! Parses arguments leniently, because models send numbers and booleans inside strings, use any letter case, and send
//! `null` or `""` for an argument that they mean to omit.

use serde_json::{Map, Value};

use super::parameter::{ParamType, Parameter};

const MAX_TEXT_BYTES: usize = 8192;

/// An invalid argument. The message names it and says what it takes.
#[derive(Debug)]
pub struct BadArgument(pub String);

impl BadArgument {
    pub fn new(parameter: &Parameter, why: impl std::fmt::Display) -> Self {
        Self(format!("The argument `{}` {why}.", parameter.name))
    }
}

/// The arguments of one call.
pub struct Arguments(pub Map<String, Value>);

impl Arguments {
    /// Returns a warning for each argument that is not in `parameters`.
    pub fn unknown_warnings(&self, parameters: &[&Parameter]) -> Vec<String> {
        let unknown = self.0.keys().filter(|name| parameters.iter().all(|parameter| parameter.name != *name));
        unknown.take(20).map(|name| format!("The unknown argument `{}` was ignored.", truncate(name))).collect()
    }

    fn given(&self, parameter: &Parameter) -> Option<&Value> {
        self.0
            .get(parameter.name)
            .filter(|value| !value.is_null() && value.as_str().is_none_or(|s| !s.trim().is_empty()))
    }

    /// Returns a string, number or boolean argument as text.
    fn scalar(&self, parameter: &Parameter) -> Result<Option<String>, BadArgument> {
        match self.given(parameter) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.trim().to_owned())),
            Some(value @ (Value::Number(_) | Value::Bool(_))) => Ok(Some(value.to_string())),
            Some(_) => Err(wrong_type(parameter)),
        }
    }

    /// Returns a URL or an id. There is no length limit here, because an overlong one is reported as a failed call.
    pub fn required_text(&self, parameter: &Parameter) -> Result<String, BadArgument> {
        self.scalar(parameter)?.ok_or_else(|| missing(parameter))
    }

    pub fn text(&self, parameter: &Parameter) -> Result<Option<String>, BadArgument> {
        match self.scalar(parameter)? {
            Some(text) if text.len() > MAX_TEXT_BYTES => Err(BadArgument::new(parameter, "takes at most 8 KiB")),
            text => Ok(text),
        }
    }

    pub fn boolean(&self, parameter: &Parameter) -> Result<bool, BadArgument> {
        match self.scalar(parameter)?.map(|text| text.to_ascii_lowercase()).as_deref() {
            None => Ok(matches!(parameter.kind, ParamType::Bool(true))),
            Some("true" | "yes" | "on" | "1") => Ok(true),
            Some("false" | "no" | "off" | "0") => Ok(false),
            Some(_) => Err(wrong_type(parameter)),
        }
    }

    /// Returns the number, or the parameter's default if it has one.
    pub fn number(&self, parameter: &Parameter) -> Result<Option<usize>, BadArgument> {
        let ParamType::Number { min, max, default } = parameter.kind else { unreachable!("the parameter is a number") };
        let Some(text) = self.scalar(parameter)? else { return Ok(default.map(|n| n as usize)) };
        let number = text.parse::<f64>().ok().filter(|n| n.fract() == 0.0 && (min as f64..=max as f64).contains(n));
        number.map(|n| Some(n as usize)).ok_or_else(|| wrong_type(parameter))
    }

    pub fn choice(&self, parameter: &Parameter) -> Result<&'static str, BadArgument> {
        let ParamType::Choice(choices) = parameter.kind else { unreachable!("the parameter is a choice") };
        let Some(text) = self.scalar(parameter)? else { return Ok(choices[0]) };
        choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(&text)).ok_or_else(|| wrong_type(parameter))
    }

    pub fn list(&self, parameter: &Parameter) -> Result<Vec<String>, BadArgument> {
        let (min, max) = match parameter.kind {
            ParamType::List(max) => (1, max),
            ParamType::OptionalList(max) => (0, max),
            _ => unreachable!("the parameter is a list"),
        };
        let items = match self.given(parameter) {
            None if min == 0 => Some(Vec::new()),
            None => return Err(missing(parameter)),
            Some(Value::String(text)) => Some(parse_list(text)),
            Some(array) => serde_json::from_value(array.clone()).ok(),
        };
        items.filter(|items: &Vec<String>| (min..=max).contains(&items.len())).ok_or_else(|| wrong_type(parameter))
    }
}

/// Parses a JSON or Python list, or URLs separated by spaces or commas. A comma inside a URL is kept.
fn parse_list(text: &str) -> Vec<String> {
    serde_json::from_str(text).unwrap_or_else(|_| {
        let text = text.trim();
        let inner = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        let spaced = inner.replace(",http", " http").replace("','", " ");
        let items = spaced.split_whitespace().map(|item| item.trim_matches([',', '\'', '"']));
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    })
}

fn wrong_type(parameter: &Parameter) -> BadArgument {
    BadArgument::new(parameter, format!("takes {}", parameter.expected()))
}

fn missing(parameter: &Parameter) -> BadArgument {
    BadArgument::new(parameter, format!("is required, and takes {}", parameter.expected()))
}

/// Truncates a caller's text so that it can be quoted in a result.
pub fn truncate(text: &str) -> String {
    text.chars().take(80).collect()
}

#[cfg(test)]
mod tests {
    use super::parse_list;

    #[test]
    fn list_inside_a_string_is_parsed_in_its_common_forms() {
        let (a, b) = ("https://a.test/x,y", "https://b.test/");
        for text in [format!(r#"["{a}", "{b}"]"#), format!("['{a}','{b}']"), format!("{a},{b}"), format!("{a},\n{b}")] {
            assert_eq!(parse_list(&text), [a, b], "{text}");
        }
    }
}
