//! Extracts the links of a Markdown text, such as a site's `llms.txt`.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// Returns each link's URL as it is written, and its text.
pub fn links(markdown: &str) -> Vec<(String, String)> {
    let mut links = Vec::new();
    let mut open: Option<(String, String)> = None;
    for event in Parser::new(markdown) {
        match (event, &mut open) {
            (Event::Start(Tag::Link { dest_url, .. }), _) => open = Some((dest_url.into_string(), String::new())),
            (Event::Text(text) | Event::Code(text), Some((_, words))) => words.push_str(&text),
            (Event::SoftBreak | Event::HardBreak, Some((_, words))) => words.push(' '),
            (Event::End(TagEnd::Link), _) => links.extend(open.take()),
            _ => {}
        }
    }
    links
}
