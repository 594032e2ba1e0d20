//! The text of shared and inline strings.

use std::rc::Rc;

use roxmltree::Node;

use crate::formats::package::Xml;

/// Joins a string's runs, without the phonetic readings that Japanese workbooks store beside them.
pub(super) fn string(item: Node) -> Rc<str> {
    let mut text = String::new();
    for run in std::iter::once(item).chain(item.all("r")) {
        let raised = run.child("rPr").and_then(|properties| properties.value("vertAlign")) == Some("superscript");
        let part = run.child("t").and_then(|part| part.text()).unwrap_or_default();
        // Otherwise 10 to the power of 3 would read as 103.
        if raised && part.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            text.push('^');
        }
        text.push_str(part);
    }
    unescaped(&text).trim().into()
}

/// Decodes escapes such as `_x000D_`, which stand for characters that XML cannot hold.
pub(super) fn unescaped(text: &str) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("_x") {
        out.push_str(before);
        let digits = after.get(..5).and_then(|code| code.strip_suffix('_'));
        match digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?)) {
            Some(c) => {
                out.push(c);
                rest = &after[5..];
            }
            None => {
                out.push_str("_x");
                rest = after;
            }
        }
    }
    out + rest
}
