//! Paths into JSON, as site definitions write them. The syntax is a subset of JSONPath.

use std::borrow::Cow;
use std::str::FromStr;

use serde_json::Value;

use crate::metadata::embedded;

/// The most values that one step of a path yields.
const MAX_MATCHES: usize = 2000;

#[derive(Clone, Debug)]
pub(super) struct Path {
    /// Whether it starts at the current item (`@`) and not at the root (`$`).
    is_relative: bool,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Step {
    /// `.name`, `['name']` or `[0]`.
    Child(String),
    /// `..name`.
    Descendant(String),
    /// `.*` or `[*]`.
    All,
    /// `[?@.name=='value']`.
    Filter(String, String),
    /// `[@.name]`, the child whose key is in this field of the current item.
    Lookup(String),
    /// `~`, the key under which the value is stored.
    Key,
}

/// A value that a path found.
#[derive(Clone, Copy)]
pub(super) struct Match<'a> {
    pub(super) value: &'a Value,
    key: &'a str,
    /// Whether the path asked for the key and not for the value.
    is_key: bool,
}

impl<'a> Match<'a> {
    fn root(value: &'a Value) -> Self {
        Match { value, key: "", is_key: false }
    }

    /// The text of a key, a string, a number or a boolean.
    pub(super) fn text(&self) -> Option<Cow<'a, str>> {
        match self.value {
            _ if self.is_key => Some(self.key.into()),
            Value::String(text) => Some(text.into()),
            Value::Number(_) | Value::Bool(_) => Some(self.value.to_string().into()),
            _ => None,
        }
    }
}

impl FromStr for Path {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Path, Self::Err> {
        let mut rest = text.strip_prefix(['$', '@']).ok_or("it must start with $ or @")?;
        let unquoted = |text: &str| text.trim().trim_matches(['\'', '"']).to_owned();
        let mut steps = Vec::new();
        while !rest.is_empty() {
            if rest == "~" {
                steps.push(Step::Key);
                break;
            } else if let Some(bracket) = rest.strip_prefix('[') {
                let inside;
                (inside, rest) = bracket.split_once(']').ok_or("a [ is not closed")?;
                steps.push(if let Some(filter) = inside.strip_prefix('?') {
                    let filter =
                        filter.trim_matches(['(', ')', ' ']).strip_prefix("@.").and_then(|it| it.split_once("=="));
                    let (key, value) = filter.ok_or("a filter has the form [?@.name=='value']")?;
                    Step::Filter(unquoted(key), unquoted(value))
                } else if let Some(key) = inside.strip_prefix("@.") {
                    Step::Lookup(unquoted(key))
                } else if inside == "*" {
                    Step::All
                } else if inside.starts_with(['\'', '"']) || inside.parse::<usize>().is_ok() {
                    Step::Child(unquoted(inside))
                } else {
                    return Err("brackets hold *, an index, a quoted key, @.name or a filter");
                });
            } else {
                let (is_descendant, named) = match rest.strip_prefix("..") {
                    Some(named) => (true, named),
                    None => (false, rest.strip_prefix('.').ok_or("each step starts with . or [")?),
                };
                let name;
                (name, rest) = named.split_at(named.find(['.', '[', '~']).unwrap_or(named.len()));
                steps.push(match name {
                    "" => return Err("a name must follow each dot"),
                    _ if name.contains([' ', ']']) => {
                        return Err("a key with a space or a bracket is written as ['key']");
                    }
                    "*" if !is_descendant => Step::All,
                    _ if is_descendant => Step::Descendant(name.to_owned()),
                    _ => Step::Child(name.to_owned()),
                });
            }
        }
        Ok(Path { is_relative: text.starts_with('@'), steps })
    }
}

impl Path {
    /// The values at this path, in the first root that has any. `item` is the value that `@` stands for.
    pub(super) fn find<'a>(&self, roots: &[&'a Value], item: Option<Match<'a>>) -> Vec<Match<'a>> {
        if self.is_relative {
            return item.map(|start| self.follow(start, roots, item)).unwrap_or_default();
        }
        let mut in_each = roots.iter().map(|root| self.follow(Match::root(root), roots, item));
        in_each.find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn follow<'a>(&self, start: Match<'a>, roots: &[&'a Value], item: Option<Match<'a>>) -> Vec<Match<'a>> {
        let mut found = vec![start];
        for step in &self.steps {
            let mut next = Vec::new();
            for current in found {
                let value = resolve(current.value, roots);
                match step {
                    Step::Child(key) => next.extend(child(value, key)),
                    Step::Descendant(key) => {
                        next.extend(embedded::objects(value).filter_map(|object| child(object, key)))
                    }
                    Step::All => next.extend(children(value)),
                    Step::Filter(key, wanted) => next.extend(children(value).filter(|it| {
                        child(it.value, key).and_then(|it| it.text()).is_some_and(|text| text == *wanted)
                    })),
                    Step::Lookup(key) => {
                        next.extend(item.and_then(|item| child(value, &child(item.value, key)?.text()?)))
                    }
                    Step::Key => next.push(Match { is_key: true, ..current }),
                }
                if next.len() >= MAX_MATCHES {
                    next.truncate(MAX_MATCHES);
                    break;
                }
            }
            found = next;
        }
        found
    }
}

fn child<'a>(value: &'a Value, key: &str) -> Option<Match<'a>> {
    match value {
        Value::Object(fields) => fields.get_key_value(key).map(|(key, value)| Match { value, key, is_key: false }),
        _ => value.get(key.parse::<usize>().ok()?).map(Match::root),
    }
}

fn children(value: &Value) -> impl Iterator<Item = Match<'_>> {
    let fields = value.as_object().into_iter().flatten().map(|(key, value)| Match { value, key, is_key: false });
    fields.chain(value.as_array().into_iter().flatten().map(Match::root))
}

/// Follows `{"$ref": "$.a.b[0]"}`, which some serialisers write for an object that they have already written.
fn resolve<'a>(value: &'a Value, roots: &[&'a Value]) -> &'a Value {
    let Some(path) = value.get("$ref").and_then(Value::as_str).and_then(|path| path.strip_prefix('$')) else {
        return value;
    };
    let pointer = path.replace(['.', '['], "/").replace(']', "");
    roots.iter().find_map(|root| root.pointer(&pointer)).unwrap_or(value)
}
