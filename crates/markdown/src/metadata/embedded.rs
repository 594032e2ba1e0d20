//! Reads the data that a page embeds in its scripts, without running them.
//!
//! It finds JSON scripts, literals that are assigned or passed to a function, the argument of `JSON.parse`, and the
//! rows that Next.js streams through `self.__next_f`.

use serde_json::Value;

pub(crate) use super::literal::Title;
use super::literal::{Cursor, is_identifier};
use crate::html::Page;
use crate::html::dom::Tag;

/// The most script text that is read from one page.
const MAX_BYTES: usize = 8 << 20;
/// The most JSON values that are built for one page. Each takes about 100 bytes.
const MAX_VALUES: usize = 500_000;
const MAX_LITERALS: usize = 5000;
/// Shorter literals are options and counters.
const MIN_LITERAL_BYTES: usize = 16;
const NEXT_STREAM: &str = "self.__next_f.push(";

/// One object or array from a script.
#[derive(Debug)]
pub(crate) struct Data {
    /// The script's id, or the last part of the name that the value is assigned to. It can be empty.
    pub(crate) name: String,
    pub(crate) value: Value,
}

/// The data of every script except JSON-LD, in page order.
pub(crate) fn read(page: &Page) -> Vec<Data> {
    read_containing(page, &[""])
}

/// The data of the scripts whose source contains one of `needles`. Other scripts are not parsed.
pub(crate) fn read_containing(page: &Page, needles: &[&str]) -> Vec<Data> {
    read_scripts(page, needles, None)
}

/// Only the objects of those scripts that have the title, with all that they hold. This is several times faster.
pub(crate) fn read_titled(page: &Page, needles: &[&str], title: &Title) -> Vec<Data> {
    read_scripts(page, needles, Some(title))
}

fn read_scripts(page: &Page, needles: &[&str], title: Option<&Title>) -> Vec<Data> {
    let dom = &page.dom;
    let is_wanted = |source: &str| {
        needles.iter().any(|needle| memchr::memmem::find(source.as_bytes(), needle.as_bytes()).is_some())
    };
    let mut reader = Reader { found: Vec::new(), values_left: MAX_VALUES, title };
    let (mut bytes_left, mut stream) = (MAX_BYTES, Vec::new());
    for script in dom.all(Tag::Script) {
        let source = dom.raw_text(script).trim_start();
        let kind = dom.attr(script, "type").unwrap_or("").to_ascii_lowercase();
        let is_streamed = source.starts_with(NEXT_STREAM);
        if source.len() > bytes_left || kind.contains("ld+json") || !(is_streamed || is_wanted(source)) {
            continue;
        }
        bytes_left -= source.len();
        if is_streamed {
            stream.push(source);
        } else if kind.contains("json") || kind.contains("state") || source.starts_with("{\"") {
            reader.document(dom.attr(script, "id").unwrap_or(""), source.trim_start_matches("<!--"));
        } else if kind.is_empty() || kind.contains("script") || kind == "module" {
            reader.program(source);
        }
    }
    if stream.iter().any(|source| is_wanted(source)) {
        reader.next_stream(&stream, is_wanted);
    }
    reader.found
}

/// The data in a JSON or JSONP response, or in an attribute.
pub(crate) fn parse(text: &str) -> Option<Value> {
    let at = text.find(['{', '[']).filter(|_| text.len() <= MAX_BYTES)?;
    Cursor { source: text, at }.literal(&mut { MAX_VALUES })
}

/// Every object in `root` and below it, in document order.
pub(crate) fn objects(root: &Value) -> impl Iterator<Item = &Value> {
    let mut stack = vec![root];
    let values = std::iter::from_fn(move || {
        let value = stack.pop()?;
        match value {
            Value::Array(values) => stack.extend(values.iter().rev()),
            Value::Object(fields) => stack.extend(fields.values().rev()),
            _ => {}
        }
        Some(value)
    });
    values.filter(|value| value.is_object())
}

struct Reader<'a> {
    title: Option<&'a Title<'a>>,
    found: Vec<Data>,
    values_left: usize,
}

impl Reader<'_> {
    /// Reads what is wanted of the literal at the cursor, and returns whether it is valid.
    fn literal(&mut self, name: &str, cursor: &mut Cursor) -> bool {
        let Some(title) = self.title else { return self.whole_literal(name, cursor) };
        let Some(mut starts) = cursor.find_titled(title) else { return false };
        starts.sort_unstable();
        let mut inner = Cursor { source: cursor.source, at: 0 };
        for start in starts {
            if start >= inner.at {
                inner.at = start;
                self.whole_literal(name, &mut inner);
            }
        }
        true
    }

    fn whole_literal(&mut self, name: &str, cursor: &mut Cursor) -> bool {
        let start = cursor.at;
        let Some(value) = cursor.literal(&mut self.values_left) else { return false };
        if cursor.at - start >= MIN_LITERAL_BYTES && self.found.len() < MAX_LITERALS {
            self.found.push(Data { name: name.to_owned(), value });
        }
        true
    }

    fn document(&mut self, name: &str, source: &str) {
        let mut cursor = Cursor { source, at: 0 };
        if matches!(cursor.peek(), Some(b'{' | b'[')) {
            self.literal(name, &mut cursor);
        }
    }

    fn program(&mut self, source: &str) {
        let mut cursor = Cursor { source, at: 0 };
        let (mut previous, mut word, mut name) = (b';', "", "");
        // After an invalid literal the scan resumes inside it. This bound keeps the total work linear.
        let mut rescan_left = 2 * source.len();
        while let Some(next) = cursor.peek() {
            let start = cursor.at;
            let starts_value = b"=(,|:".contains(&previous) || (previous == b'r' && word == "return");
            if matches!(next, b'{' | b'[') && starts_value {
                if self.literal(name, &mut cursor) {
                    (previous, name) = (b'}', "");
                    continue;
                }
                let Some(left) = rescan_left.checked_sub(cursor.at - start) else { return };
                (rescan_left, cursor.at) = (left, start);
            }
            if previous == b'(' && word == "parse" && matches!(next, b'"' | b'\'' | b'`') {
                let Some(json) = cursor.string() else { return };
                self.document(name, &json);
            } else {
                cursor.skip_token(previous);
            }
            match next {
                b'=' => name = word,
                b';' => name = "",
                // The name of `window["state"]` is in a string.
                b'"' | b'\'' if previous == b'[' => word = source[start..cursor.at].trim_matches(['"', '\'']),
                _ if is_identifier(next) => word = &source[start..cursor.at],
                _ => {}
            }
            word = &word[..word.floor_char_boundary(100)];
            previous = next;
        }
    }

    /// Each script pushes one piece of a text, whose lines have the form `id:JSON`.
    fn next_stream(&mut self, scripts: &[&str], is_wanted: impl Fn(&str) -> bool) {
        let piece = |source: &&str| Cursor { source, at: source.find('"')? }.string();
        let text: String = scripts.iter().filter_map(piece).collect();
        for (_, json) in text.lines().filter(|line| is_wanted(line)).filter_map(|line| line.split_once(':')) {
            self.document("__next_f", json);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn data(html: &str) -> Vec<(String, Value)> {
        read(&Page::parse_str(html, None).unwrap()).into_iter().map(|data| (data.name, data.value)).collect()
    }

    #[test]
    fn data_is_found_however_a_script_holds_it() {
        let json = r#"{"name":"Oak skiff","price":12.5}"#;
        let quoted = serde_json::to_string(json).unwrap();
        let streamed = [
            r#"<script>self.__next_f.push([1,"5:{\"name\":\"Oak "])</script>"#,
            r#"<script>self.__next_f.push([1,"skiff\",\"price\":12.5}\n"])"#,
        ];
        for (script, name) in [
            (format!("<script id=state type=application/json>{json}"), "state"),
            (format!("<script type=application/json><!--{json}-->"), ""),
            (format!("<script>window.state = {json};"), "state"),
            (format!("<script>window['state']={json}"), "state"),
            (format!("<script>var quote = /[\"']/g, text = 'a = {{'; // it's\nvar state = {json}"), "state"),
            (format!("<script>state = JSON.parse({quoted})"), "state"),
            (format!("<script>(function(a,b){{var c=b.x||{{}};return b}})(window.path,{json})"), ""),
            (streamed.concat(), "__next_f"),
        ] {
            let wanted = (name.to_owned(), json!({"name": "Oak skiff", "price": 12.5}));
            assert_eq!(data(&format!("{script}</script>")), [wanted], "{script}");
        }
    }

    #[test]
    fn javascript_syntax_is_read_and_expressions_become_null() {
        let source = r"{a: 'it\'s \u6e2f\ud83e\udd80\x21', 60: .5, /* } */ on: !0, f: function (x) { return [x, '}']; },
            sum: 1 + 2, list: [1, undefined, -3,], text: 'a' + b, }";
        let wanted = json!({
            "a": "it's 港🦀!", "60": 0.5, "on": true, "f": null, "sum": null, "list": [1, null, -3], "text": null,
        });
        assert_eq!(parse(source), Some(wanted));
    }

    #[test]
    fn truncated_and_deeply_nested_scripts_give_no_data() {
        let source = r#"x = {"a": ['港\港', /港\//, `\u{1F980}`, {b: "\u12"}], c: 1}"#;
        for end in (0..source.len()).filter(|&end| source.is_char_boundary(end)) {
            assert_eq!(parse(&source[..end]), None);
            assert!(
                data(&format!("<script>{}</script>", &source[..end])).iter().all(|(_, value)| value["c"].is_null())
            );
        }
        assert_eq!(data(&format!("<script>x = {}</script>", "[{a:".repeat(100_000))), []);
    }
}
