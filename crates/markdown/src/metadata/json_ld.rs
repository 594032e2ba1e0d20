//! Reads schema.org items from JSON-LD, and tolerates the syntax errors that sites commonly make.

use foldhash::HashMap;
use serde_json::Value;

use super::embedded;
use super::field::clean;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::html::dom::entities::{self, Context};

/// Parsed JSON takes about thirty times the memory of its text.
const MAX_BYTES: usize = 2 << 20;
const MAX_ITEMS: usize = 500;

pub(crate) fn read(page: &Page) -> Vec<Value> {
    let dom = &page.dom;
    let is_json_ld =
        |kind: &str| kind.trim().get(..19).is_some_and(|kind| kind.eq_ignore_ascii_case("application/ld+json"));
    let mut budget = MAX_BYTES;
    let mut values = Vec::new();
    for script in dom.all(Tag::Script).filter(|&script| dom.attr(script, "type").is_some_and(is_json_ld)) {
        let text = dom.raw_text(script);
        let Some(rest) = budget.checked_sub(text.len()) else { continue };
        budget = rest;
        match serde_json::from_str(text) {
            Ok(value) => values.push(value),
            Err(_) => {
                values.extend(serde_json::Deserializer::from_str(&repair(text)).into_iter().map_while(Result::ok))
            }
        }
    }
    values
}

/// Repairs the errors that templates make: wrappers, comments, stray commas, raw line breaks and quotes in strings.
fn repair(text: &str) -> String {
    let text = if text.contains('"') { text.into() } else { entities::decode(text, Context::Text) };
    let text = text.replace("<![CDATA[", "").replace("]]>", "");
    let mut rest = text.trim_start_matches(|c| c != '{' && c != '[');
    let (mut out, mut in_string) = (String::with_capacity(rest.len()), false);
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match (in_string, c) {
            (true, '\\') if rest.starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't', 'u']) => {
                out.extend(["\\", &rest[..1]]);
                rest = &rest[1..];
            }
            (true, '\\') => {}
            (true, '"')
                if !rest.trim_start().starts_with([',', ':', '}', ']', '/']) && !rest.starts_with(['\n', '\r']) =>
            {
                out.push_str("\\\"")
            }
            (_, '"') => {
                in_string = !in_string;
                if in_string && out.ends_with('"') {
                    out.push(',');
                }
                out.push(c);
            }
            (true, _) => out.push(if c.is_control() { ' ' } else { c }),
            (false, '/') if rest.starts_with('/') => rest = rest.split_once('\n').map_or("", |(_, after)| after),
            (false, '/') if rest.starts_with('*') => rest = rest.split_once("*/").map_or("", |(_, after)| after),
            (false, ',' | '}' | ']') => {
                if out.ends_with(',') {
                    out.pop();
                } else if out.ends_with(':') {
                    out.push_str("null");
                }
                out.push(c);
            }
            (false, _) if c.is_whitespace() || c == ';' => {}
            (false, _) => out.push(c),
        }
    }
    out
}

/// The items that a page declares at its top level. Items in lists and carousels describe other pages.
pub(crate) struct Items<'a> {
    pub(crate) all: Vec<&'a Value>,
    by_id: HashMap<&'a str, &'a Value>,
}

impl<'a> Items<'a> {
    pub(crate) fn gather(roots: impl Iterator<Item = &'a Value>) -> Items<'a> {
        let mut all: Vec<&Value> = roots.flat_map(each).take(MAX_ITEMS).collect();
        let (top_level, mut next) = (all.len(), 0);
        while let Some(&item) = all.get(next).filter(|_| all.len() < MAX_ITEMS) {
            let subject = Some(&item["object"]).filter(|_| is_a(item, &["BuyAction"]));
            all.extend(
                [&item["@graph"], &item["mainEntity"]].into_iter().chain(subject).flat_map(each).take(MAX_ITEMS),
            );
            next += 1;
        }
        // An item with an id may be defined anywhere, even inside another item. Those at the top level take precedence.
        let nested = all[..top_level].iter().flat_map(|item| embedded::objects(item)).take(10 * MAX_ITEMS);
        let described = nested.chain(all.iter().copied()).filter(|item| item.is_object() && !is_reference(item));
        let by_id = described.filter_map(|item| Some((item["@id"].as_str()?, item))).collect();
        Items { all, by_id }
    }

    /// The values of a property, with references followed.
    pub(crate) fn values(&self, property: &'a Value) -> impl Iterator<Item = &'a Value> {
        each(property).map(|value| {
            let id = value["@id"].as_str().filter(|_| is_reference(value)).or(value.as_str());
            id.and_then(|id| self.by_id.get(id).copied()).unwrap_or(value)
        })
    }

    /// The item for the page's article, post or question, or else the `WebPage` item.
    pub(crate) fn work(&self) -> Option<&'a Value> {
        let find = |kinds: &[&str]| self.all.iter().copied().find(|item| is_a(item, kinds));
        find(&["Article", "Posting", "Recipe", "Report", "HowTo", "Review"])
            .or_else(|| find(&["QAPage"]).and(find(&["Question"])))
            .or_else(|| find(&["Page"]))
    }
}

fn is_reference(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| fields.keys().all(|key| key.starts_with('@')))
}

/// The values of a property, which may hold one value or a list.
pub(crate) fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .take(MAX_ITEMS)
        .filter(|value| !value.is_null())
}

/// Whether a type of the item ends with one of `kinds`, as `schema:NewsArticle` does with `Article`.
pub(crate) fn is_a(item: &Value, kinds: &[&str]) -> bool {
    each(&item["@type"]).take(8).filter_map(Value::as_str).any(|name| {
        let ends_with = |kind: &&str| {
            name.get(name.len().saturating_sub(kind.len())..).is_some_and(|end| end.eq_ignore_ascii_case(kind))
        };
        kinds.iter().any(ends_with)
    })
}

/// A property as text. For a nested item, this is its name.
pub(crate) fn text(property: &Value) -> Option<String> {
    let value = each(property).next()?;
    match each(value.get("name").or(value.get("@value")).unwrap_or(value)).next()? {
        Value::String(text) => clean(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
