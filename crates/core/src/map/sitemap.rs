//! Reads a sitemap in any form that the protocol allows: XML, an index, a feed or a list of lines, gzipped or not.

use std::borrow::Cow;
use std::io::Read;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

const MAX_DEPTH: usize = 100;

/// A page, or another sitemap if the file is an index.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Entry {
    pub is_sitemap: bool,
    pub url: String,
    pub title: String,
    pub last_modified: String,
}

/// Returns the file as text, and whether that is all of it. A gzipped file is decompressed up to `limit` bytes.
pub(super) fn decompress(body: &[u8], limit: usize) -> (Cow<'_, str>, bool) {
    if !body.starts_with(b"\x1F\x8B") {
        return (String::from_utf8_lossy(body), true);
    }
    let mut bytes = Vec::new();
    let read = flate2::read::MultiGzDecoder::new(body).take(limit as u64).read_to_end(&mut bytes);
    let text = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    (text.into(), read.is_ok_and(|length| length < limit))
}

/// Calls `visit` with each entry, and returns whether the whole file was valid. Entries before an error are visited.
pub(super) fn read(text: &str, mut visit: impl FnMut(Entry)) -> bool {
    let text = text.trim_start_matches('\u{FEFF}').trim_start();
    if !text.starts_with('<') {
        let lines = text.lines().map(str::trim).filter(|line| line.starts_with("http") && !line.contains(' '));
        lines.for_each(|line| visit(Entry { url: line.to_owned(), ..Entry::default() }));
        return true;
    }
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    let mut entry = Entry::default();
    let mut value = String::new();
    // The current depth, and that of the entry being read.
    let (mut depth, mut entry_depth) = (0usize, None);
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                depth += 1;
                // The parser remembers every open element.
                if depth > MAX_DEPTH {
                    return false;
                }
                value.clear();
                match tag.local_name().as_ref() {
                    "html" if depth == 1 => return true,
                    name @ ("url" | "sitemap" | "item" | "entry") if entry_depth.is_none() => {
                        (entry, entry_depth) =
                            (Entry { is_sitemap: name == "sitemap", ..Entry::default() }, Some(depth));
                    }
                    _ => atom_link(&tag, &mut entry),
                }
            }
            Ok(Event::Empty(tag)) => atom_link(&tag, &mut entry),
            Ok(Event::Text(text)) => value.push_str(&text),
            Ok(Event::CData(text)) => value.push_str(&text),
            Ok(Event::GeneralRef(name)) => {
                let reference = format!("&{};", &*name);
                value.push_str(&quick_xml::escape::unescape(&reference).unwrap_or(Cow::Borrowed(&reference)));
            }
            Ok(Event::End(tag)) => {
                // An image or a video within an entry has a URL and a title of its own.
                let is_own = entry_depth.is_some_and(|entry_depth| depth == entry_depth + 1);
                let text = || value.trim().to_owned();
                match tag.local_name().as_ref() {
                    _ if entry_depth == Some(depth) => {
                        entry_depth = None;
                        Some(std::mem::take(&mut entry))
                            .filter(|entry| !entry.url.is_empty())
                            .into_iter()
                            .for_each(&mut visit);
                    }
                    "loc" | "link" if is_own && entry.url.is_empty() => entry.url = text(),
                    "lastmod" | "updated" if is_own => entry.last_modified = text(),
                    "title" if is_own || tag.name().as_ref() == "news:title" => entry.title = text(),
                    _ => {}
                }
                depth = depth.saturating_sub(1);
            }
            Ok(Event::Eof) => return depth == 0,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

fn atom_link(tag: &BytesStart, entry: &mut Entry) {
    let attribute = |name| Some(tag.try_get_attribute(name).ok()??.value.into_owned());
    if tag.name().as_ref() == "link"
        && attribute("rel").is_none_or(|rel| rel == "alternate")
        && let Some(href) = attribute("href")
    {
        entry.url = quick_xml::escape::unescape(&href).map_or_else(|_| href.clone(), Cow::into_owned);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(text: &str) -> (Vec<String>, bool) {
        let mut seen = Vec::new();
        let is_valid = read(text, |entry| seen.push(format!("{}|{}|{}", entry.url, entry.title, entry.last_modified)));
        (seen, is_valid)
    }

    #[test]
    fn entry_has_its_own_url_and_not_that_of_its_image() {
        let sitemap = "\u{FEFF}\n<?xml version='1.0'?><urlset><url><image:image><image:loc>/a.png</image:loc>\
            <image:title>A</image:title></image:image><xhtml:link rel='alternate' href='/de'/>\
            <loc>\n /a?b=1&amp;c=2&d=3 </loc><lastmod>2025-03-04</lastmod></url>\
            <url><loc><![CDATA[/b]]></loc><news:news><news:title>Ice &#38; fog</news:title></news:news></url></urlset>";
        assert_eq!(entries(sitemap), (vec!["/a?b=1&c=2&d=3||2025-03-04".to_owned(), "/b|Ice & fog|".to_owned()], true));
    }

    #[test]
    fn feeds_and_lists_of_lines_are_sitemaps_too() {
        assert_eq!(
            entries("<rss><channel><link>/</link><item><title>A</title><link>/a</link></item></channel></rss>").0,
            ["/a|A|"]
        );
        assert_eq!(entries("<feed><entry><link href='/a'/><link rel='edit' href='/e'/></entry></feed>").0, ["/a||"]);
        assert_eq!(entries("https://a.test/a\r\n\r\nnot found\n").0, ["https://a.test/a||"]);
    }

    #[test]
    fn truncated_file_keeps_its_complete_entries_and_a_page_has_none() {
        assert_eq!(entries("<urlset><url><loc>/a</loc></url><url><loc>/b"), (vec!["/a||".to_owned()], false));
        assert_eq!(entries("<!doctype html><html><p>Not found<br></html>"), (vec![], true));
    }
}
