//! Keeps a result within the size that its client accepts.
//!
//! A client that truncates a result breaks its JSON and hides that anything is missing. We return less instead, and say
//! so: page text gets a `next_offset`, and anything else that is shortened gets `truncated: true`.

use serde_json::{Map, Value, json};

use super::arguments::Arguments;
use super::parameter::{ParamType, Parameter};
use super::result::ToolResult;

type Object = Map<String, Value>;

/// The fields that hold page text, which `read_crawl_result` can continue.
const TEXT_FIELDS: [&str; 2] = ["markdown", "excerpt"];
/// The lists that say what happened and what is missing. They are shortened only as a last resort.
const STATUS_LISTS: [&str; 3] = ["results", "warnings", "omitted"];
/// What remains of a batch's result when even its fields do not fit.
const ESSENTIAL_FIELDS: [&str; 4] = ["status", "job_id", "source_url", "error_code"];
/// A string of up to this size is never shortened. This protects ids, codes and ordinary URLs.
const SHORT_STRING: usize = 200;
/// The usual length of an excerpt, used when a page was to be returned whole and does not fit.
const EXCERPT_CHARS: usize = 12_000;
/// Two renders are usually enough. Whatever is still too long after this many is left to `enforce`.
const MAX_RENDERS: usize = 8;

/// The most characters in a result's JSON, counted in UTF-16 code units as JavaScript clients count them.
#[derive(Clone, Copy)]
pub struct AnswerLimit(pub usize);

impl AnswerLimit {
    const NONE: Self = Self(usize::MAX);

    /// Removes the limit if `max_chars` is above it, or if `limit` asks for more items than its default.
    pub fn unless_more_is_requested(self, parameters: &[&Parameter], arguments: &Arguments) -> Self {
        let requests_more = |parameter: &&Parameter| {
            let usual = match (parameter.name, parameter.kind) {
                ("max_chars", _) => self.0,
                ("limit", ParamType::Number { default: Some(default), .. }) => default as usize,
                _ => return false,
            };
            arguments.number(parameter).is_ok_and(|requested| requested > Some(usual))
        };
        if parameters.iter().any(requests_more) { Self::NONE } else { self }
    }

    /// Returns the limit that leaves room for adding `warnings` afterwards.
    pub fn with_room_for(self, warnings: &[String]) -> Self {
        if warnings.is_empty() { self } else { Self(self.0.saturating_sub(size(&json!({"warnings": warnings})))) }
    }

    /// Builds a result with as much page text as fits.
    ///
    /// `render(None)` builds it as the caller asked. If that is too long, `render` is called again with a smaller and
    /// smaller `max_chars`. It must not fetch anything.
    pub async fn fit<F: Future<Output = ToolResult>>(self, render: impl Fn(Option<usize>) -> F) -> ToolResult {
        let mut result = render(None).await;
        let mut max_chars = usize::MAX;
        for _ in 0..MAX_RENDERS {
            if self.excess(&result.fields) == 0 {
                break;
            }
            let (text_chars, text_size) = measure_text(&mut result.fields);
            let (half, is_outline) = (Self(text_size + self.0 / 2), |name: &str, _: &Value| name == "outline");
            half.shorten(&mut result.fields, is_outline);
            let excess = self.excess(&result.fields);
            if excess == 0 || text_chars == 0 || max_chars == 1 {
                break;
            }
            // Escaping makes the text longer in JSON, so scale the budget by the ratio that this text has.
            let fitting = text_chars * text_size.saturating_sub(excess) / text_size;
            let was_whole =
                result.fields.get("markdown").is_some_and(Value::is_string) && !result.fields.contains_key("offset");
            max_chars = (fitting.min(max_chars) * 49 / 50).clamp(1, if was_whole { EXCERPT_CHARS } else { usize::MAX });
            result = render(Some(max_chars)).await;
        }
        result
    }

    /// Shortens whatever is longest in the result until it fits.
    pub fn enforce(self, mut result: ToolResult) -> ToolResult {
        let fields = &mut result.fields;
        if self.shorten(fields, |name, _| !STATUS_LISTS.contains(&name)) {
            return result;
        }
        let batch = fields.get_mut("results").and_then(Value::as_array_mut).into_iter().flatten();
        for item in batch.filter_map(Value::as_object_mut) {
            item.retain(|name, _| ESSENTIAL_FIELDS.contains(&name.as_str()));
            mark_truncated(item);
        }
        self.shorten(fields, |_, _| true);
        result
    }

    /// Returns by how many characters the object exceeds the limit.
    fn excess(self, object: &Object) -> usize {
        object_size(object).saturating_sub(self.0)
    }

    /// Shortens the largest of the `eligible` lists and strings until `root` fits, and returns whether it does.
    fn shorten(self, root: &mut Object, eligible: impl Fn(&str, &Value) -> bool) -> bool {
        let reducible_size = |name: &str, value: &Value| match value {
            _ if !eligible(name, value) => 0,
            Value::Array(items) if !items.is_empty() => size(value),
            Value::String(_) => Some(size(value)).filter(|&size| size > SHORT_STRING).unwrap_or(0),
            _ => 0,
        };
        loop {
            let excess = self.excess(root);
            if excess == 0 {
                return true;
            }
            let mut largest = 0;
            visit(root, &mut |object| {
                largest = object.iter().map(|(name, value)| reducible_size(name, value)).fold(largest, usize::max);
            });
            if largest == 0 {
                return false;
            }
            // Several values may share the excess, so remove at most half of the largest in one round.
            let target = largest.saturating_sub(excess).max(largest / 2).min(self.0);
            visit(root, &mut |object| {
                let too_long = object.iter().filter(|(name, value)| reducible_size(name, value) > target);
                for name in too_long.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
                    cut(object, &name, target);
                }
            });
        }
    }
}

/// The length of a value's compact JSON. Every result is measured, and this is several times faster than writing it.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => string_size(text),
        Value::Array(items) => 1 + items.len().max(1) + items.iter().map(size).sum::<usize>(),
        Value::Object(object) => object_size(object),
        _ => value.to_string().len(),
    }
}

fn object_size(object: &Object) -> usize {
    1 + object.len().max(1) + object.iter().map(|(name, value)| string_size(name) + 1 + size(value)).sum::<usize>()
}

fn string_size(text: &str) -> usize {
    let units = |byte: u8| {
        let has_short_escape = matches!(byte, b'"' | b'\\' | b'\x08'..=b'\n' | b'\x0C' | b'\r');
        let escape = if has_short_escape { 1 } else { 5 * u8::from(byte < b' ') };
        // A continuation byte adds nothing, and a character of four bytes is a surrogate pair.
        escape + u8::from(!(0x80..0xC0).contains(&byte)) + u8::from(byte >= 0xF0)
    };
    // The sum of a chunk fits in a byte, so the compiler can use vector instructions.
    let sum = |chunk: &[u8]| usize::from(chunk.iter().fold(0_u8, |sum, &byte| sum.wrapping_add(units(byte))));
    let (chunks, rest) = text.as_bytes().as_chunks::<32>();
    2 + chunks.iter().map(|chunk| sum(chunk)).sum::<usize>() + sum(rest)
}

/// Calls `action` on a result, on the objects in its fields, and on each result of a batch.
fn visit(object: &mut Object, action: &mut impl FnMut(&mut Object)) {
    action(object);
    for (name, value) in object {
        match value {
            Value::Object(inner) => visit(inner, action),
            Value::Array(items) if name == "results" => {
                items.iter_mut().filter_map(Value::as_object_mut).for_each(|item| visit(item, action));
            }
            _ => {}
        }
    }
}

/// Returns the number of characters of page text, and its size in JSON.
fn measure_text(root: &mut Object) -> (usize, usize) {
    let (mut chars, mut json_size) = (0, 0);
    visit(root, &mut |object| {
        for value in TEXT_FIELDS.iter().filter_map(|name| object.get(*name)) {
            if let Some(text) = value.as_str() {
                chars += text.chars().count();
                json_size += size(value);
            }
        }
    });
    (chars, json_size)
}

/// Shortens one list or string to at most `target` characters of JSON.
fn cut(object: &mut Object, name: &str, target: usize) {
    let first_offset = object.get("offset").and_then(Value::as_u64).filter(|_| !object.contains_key("markdown"));
    let mut next_offset = None;
    match &mut object[name] {
        Value::Array(items) => {
            let mut used = 1;
            let fits = |item: &&Value| {
                used += size(item) + 1;
                used <= target
            };
            let kept = items.iter().take_while(fits).count();
            items.truncate(kept);
            // `pages` is the list that `offset` and `next_offset` count.
            next_offset = first_offset.filter(|_| name == "pages").map(|offset| offset + kept as u64);
        }
        // Part of a URL or a QR code would be mistaken for the whole, and part of a page for all up to `next_offset`.
        value if name.ends_with("url") || name.contains("qr") || TEXT_FIELDS.contains(&name) => *value = Value::Null,
        Value::String(text) => {
            let mut used = "\"…\"".len();
            let fits = |c: &char| {
                used += if c.is_control() { 6 } else { c.len_utf16() + usize::from(matches!(c, '"' | '\\')) };
                used <= target.max(SHORT_STRING)
            };
            let start: String = text.chars().take_while(fits).collect();
            // End after a whole line or word where there is one, so that no number is cut.
            let end = start.rfind('\n').or(start.rfind(' ')).map_or(start.len(), |at| at + 1);
            *text = format!("{}…", &start[..end]);
        }
        _ => {}
    }
    if let Some(offset) = next_offset {
        object.insert("next_offset".to_owned(), offset.into());
    }
    mark_truncated(object);
}

fn mark_truncated(object: &mut Object) {
    object.shift_remove("truncated");
    object.shift_insert(object.len().min(1), "truncated".to_owned(), true.into());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enforce(limit: usize, result: Value) -> Value {
        let result = Value::Object(AnswerLimit(limit).enforce(ToolResult::new(result)).fields);
        assert!(size(&result) <= limit, "{result}");
        result
    }

    #[test]
    fn size_is_that_of_the_json_in_utf_16() {
        let text: String = ('\0'..='\u{100}').chain(['港', '🍎']).collect();
        let value = json!({"a\n": [text, "\u{1}".repeat(99), -1.5, null, true, [], {}], "": {"b": ""}});
        assert_eq!(size(&value), value.to_string().encode_utf16().count());
    }

    #[test]
    fn result_that_fits_is_unchanged() {
        let result = json!({"status": "SUCCESS", "title": "果".repeat(900)});
        assert_eq!(enforce(size(&result), result.clone()), result);
    }

    #[test]
    fn paged_list_continues_where_it_was_cut() {
        let pages: Vec<_> = (40..140).map(|n| json!({"url": format!("https://a.test/{n}")})).collect();
        let result = enforce(1000, json!({"status": "SUCCESS", "offset": 40, "next_offset": null, "pages": pages}));
        let kept = result["pages"].as_array().unwrap();
        assert!(kept.len() > 25 && kept[..] == pages[..kept.len()]);
        assert_eq!((&result["truncated"], &result["next_offset"]), (&json!(true), &json!(40 + kept.len())));
    }

    #[test]
    fn long_text_is_cut_after_a_line_and_a_long_url_is_removed() {
        let (diff, url) = ("+\"price\": 1250\n".repeat(500), format!("https://a.test/{}", "a".repeat(8000)));
        let result = enforce(1000, json!({"status": "SUCCESS", "final_url": url, "diff": diff, "warnings": ["one"]}));
        assert!(result["diff"].as_str().unwrap().ends_with("1250\n…") && result["final_url"].is_null());
        assert_eq!((&result["truncated"], &result["warnings"]), (&json!(true), &json!(["one"])));
    }

    #[test]
    fn batch_keeps_every_job_id_as_long_as_possible() {
        let item = |n: usize| json!({"status": "SUCCESS", "job_id": n, "title": "t".repeat(150), "cached": true});
        let batch = json!({"status": "SUCCESS", "results": (0..20).map(item).collect::<Value>()});
        assert_eq!(enforce(1500, batch.clone())["results"][19]["job_id"], 19);
        assert_eq!(enforce(500, batch)["truncated"], true);
    }

    #[test]
    fn any_limit_is_met() {
        for limit in (100..4000).step_by(37) {
            let text = "🍎\u{1}\"\\ ".repeat(limit / 3);
            let page =
                json!({"status": "FAILED", "error_message": text, "warnings": [text], "section": {"heading": text}});
            enforce(limit, json!({"status": "PARTIAL", "results": [page, page], "controls": [text, "a"]}));
        }
    }
}
