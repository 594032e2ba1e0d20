//! Repairs a feed that was built by joining unescaped strings, so that it is well-formed XML.

use std::collections::HashSet;

use quick_xml::escape::{escape, unescape};
use quick_xml::events::Event;

/// The elements that hold text or HTML. The parser would drop everything after a raw tag in one of them.
const TEXTS: [&str; 9] = [
    "title",
    "subtitle",
    "description",
    "summary",
    "content",
    "content:encoded",
    "dc:description",
    "media:description",
    "itunes:summary",
];
/// Tags that are markup even without an end tag.
const UNCLOSED: [&str; 10] = ["br", "hr", "img", "p", "li", "td", "tr", "wbr", "source", "input"];
const CDATA: &str = "<![CDATA[";

/// Escapes raw HTML in text elements, a bare `<`, and an `&` that is bare or starts an HTML entity. Also removes the
/// XML declaration, because the text is already decoded.
pub(super) fn repair(xml: &str) -> String {
    let xml = xml.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
    let mut rest = xml.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>")).map_or(xml, |(_, rest)| rest);
    let mut out = String::with_capacity(rest.len());
    while let Some(at) = rest.find(['&', '<']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some((element, length)) = escaped_text(rest) {
            out.push_str(&element);
            rest = &rest[length..];
            continue;
        }
        let length = if rest.starts_with(CDATA) { rest.find("]]>").unwrap_or(rest.len()) } else { 1 };
        let (mark, after) = rest.split_at(length);
        let entity = || after[..after.floor_char_boundary(12)].split_once(';').map_or("", |(name, _)| name);
        out.push_str(match mark {
            "&" if unescape(&format!("&{};", entity())).is_err() => "&amp;",
            "<" if !after.starts_with(['/', '!', '?']) && tag_name(after).is_none() => "&lt;",
            _ => mark,
        });
        rest = after;
    }
    out + rest
}

/// The name that follows a `<`, if that starts a tag.
fn tag_name(text: &str) -> Option<&str> {
    let (name, after) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && !":-_.".contains(c))?);
    let is_ended = after.starts_with(|c: char| c.is_whitespace() || c == '>') || after.starts_with("/>");
    (is_ended && name.starts_with(|c: char| c.is_alphabetic() || c == '_')).then_some(name)
}

/// If `xml` starts with a text element that has raw tags, returns the escaped element and its original length.
fn escaped_text(xml: &str) -> Option<(String, usize)> {
    let name = tag_name(xml.strip_prefix('<')?).filter(|name| TEXTS.contains(name))?;
    let start_tag = &xml[..xml[1..].find(['<', '>'])? + 2];
    if !start_tag.ends_with('>') || start_tag.ends_with("/>") {
        return None;
    }
    let (parts, length) = parts(&xml[start_tag.len()..], name)?;
    let raw = || parts.iter().step_by(2).flat_map(|part| part.split('<').skip(1));
    let has_tags = raw().any(|after| tag_name(after.trim_start_matches('/')).is_some() || after.starts_with("!--"));
    let is_xml = start_tag.contains("xhtml") || start_tag.contains("xml\"");
    if !has_tags || is_xml && is_well_formed(&xml[..start_tag.len() + length]) {
        return None;
    }
    let closed: HashSet<&str> = raw().filter_map(|after| tag_name(after.strip_prefix('/')?)).collect();
    // `Vec<T>` is text, and `<b>bold</b>` is not.
    let is_markup = |after: &str| {
        let is_known = |name: &str| closed.contains(name) || UNCLOSED.contains(&name.to_ascii_lowercase().as_str());
        after.starts_with("!--") || tag_name(after.trim_start_matches('/')).is_some_and(is_known)
    };
    let mut html = String::new();
    for (index, part) in parts.iter().enumerate() {
        let mut pieces = part.split('<');
        html.extend(pieces.next());
        html.extend(pieces.flat_map(|after| [if index % 2 == 1 || is_markup(after) { "<" } else { "&lt;" }, after]));
    }
    let base = start_tag.split_whitespace().find(|attribute| attribute.starts_with("xml:base="));
    let base = base.unwrap_or_default().trim_end_matches('>');
    Some((format!("<{name} type=\"html\" {base}>{}", escape(html)), start_tag.len() + length))
}

/// Returns the content before the end tag of `name`, and its length. The odd-numbered parts are CDATA sections.
fn parts<'a>(xml: &'a str, name: &str) -> Option<(Vec<&'a str>, usize)> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    loop {
        at += xml[at..].find('<')?;
        if let Some(inside) = xml[at..].strip_prefix(CDATA) {
            let inside = &inside[..inside.find("]]>")?];
            parts.extend([&xml[start..at], inside]);
            at += CDATA.len() + inside.len() + "]]>".len();
            start = at;
            continue;
        }
        let after = &xml[at + 1..];
        match after.strip_prefix('/').and_then(tag_name) {
            Some(closed) if closed == name => {
                parts.push(&xml[start..at]);
                return Some((parts, at));
            }
            // The element was left open, and what follows is not its text.
            Some("item" | "entry") => return None,
            _ if tag_name(after) == Some(name) => return None,
            _ => at += 1,
        }
    }
}

/// Whether every element after the first start tag is closed, in order.
fn is_well_formed(xml: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut depth = 0;
    loop {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth -= 1,
            Ok(Event::Eof) => return depth == 1,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}
