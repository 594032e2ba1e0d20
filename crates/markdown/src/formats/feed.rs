//! RSS and Atom: each entry under its linked title, with its date, authors and text.

mod repair;

use chrono::SecondsFormat;
use feed_rs::model::{Entry, Feed, Link, Person, Text};
use quick_xml::events::Event;
use url::Url;

use self::repair::repair;
use super::html_builder::{HtmlBuilder, metadata_text, render};
use crate::document::{Document, Error, Metadata, Source};
use crate::html::Page;
use crate::options::Options;
use crate::text::decode_text;

/// Limits the recursion of `feed-rs`.
const MAX_DEPTH: usize = 100;
const MAX_ENTRIES: usize = 5000;

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let (feed, is_truncated) = parse(&repair(&decode_text(bytes, source)), source.url)?;
    let metadata = Metadata {
        title: feed.title.as_ref().and_then(plain_text),
        description: feed.description.as_ref().and_then(plain_text),
        author: names(&feed.authors),
        published: feed.published.or(feed.updated).map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true)),
        language: feed.language.as_deref().and_then(metadata_text),
        product: None,
    };
    let mut head = HtmlBuilder::default();
    for (name, text) in [("h1", &metadata.title), ("p", &metadata.description)] {
        head.element(name, text.as_deref().unwrap_or_default());
    }
    let mut document = Document { metadata, ..head.render(source.url, options)? };
    // Each text is rendered alone, so that a tag left open in one entry cannot hide or enclose the next.
    for entry in feed.entries.iter().take(MAX_ENTRIES) {
        let url = entry_url(entry);
        let base = entry.base.as_deref().or(url).and_then(|url| Url::parse(url).ok());
        append(&mut document, heading(entry, url).render(source.url, options)?);
        if let Some(html) = content(entry) {
            append(&mut document, render(Page::parse_str(&demoted(&html), base.as_ref().or(source.url))?, options)?);
        }
    }
    let mut seen = std::collections::HashSet::new();
    document.images.retain(|image| seen.insert(image.clone()));
    if is_truncated {
        document
            .warnings
            .push("the feed is cut short or damaged, so only the entries before the damage are here".to_owned());
    }
    if feed.entries.len() > MAX_ENTRIES {
        document.warnings.push(format!("only the first {MAX_ENTRIES} of {} entries are here", feed.entries.len()));
    }
    document.incomplete = !document.warnings.is_empty();
    Ok(document)
}

fn append(document: &mut Document, part: Document) {
    if !document.body.is_empty() && !part.body.is_empty() {
        document.body.push('\n');
    }
    document.body.push_str(&part.body);
    document.images.extend(part.images);
}

/// Parses a feed, and says whether it was truncated. A truncated feed is closed after its last complete entry.
fn parse(xml: &str, url: Option<&Url>) -> Result<(Feed, bool), Error> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut open: Vec<&str> = Vec::new();
    let mut last_entry: Option<(usize, Vec<&str>)> = None;
    let whole = loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(_)) if open.len() == MAX_DEPTH => {
                return Err(Error::TooLarge(format!("the feed nests more than {MAX_DEPTH} elements")));
            }
            Ok(Event::Start(_)) => {
                open.extend(xml.get(start + 1..).and_then(|tag| tag.split(['>', ' ', '\t', '\r', '\n']).next()))
            }
            Ok(Event::End(_)) => match open.pop() {
                _ if open.is_empty() => break true,
                Some("item" | "entry") if open.len() <= 2 => {
                    last_entry = Some((reader.buffer_position() as usize, open.clone()))
                }
                _ => {}
            },
            Ok(Event::Eof) | Err(_) => break false,
            Ok(_) => {}
        }
    };
    let closed = last_entry
        .filter(|_| !whole)
        .map(|(end, open)| open.iter().rev().fold(xml[..end].to_owned(), |xml, name| format!("{xml}</{name}>")));
    let parser = feed_rs::parser::Builder::new().base_uri(url).id_generator(|_, _, _| String::new()).build();
    let feed =
        parser.parse(closed.as_deref().unwrap_or(xml).as_bytes()).ok().filter(|feed| whole || !feed.entries.is_empty());
    let feed =
        feed.ok_or_else(|| Error::Unreadable("the feed is cut short, or is not valid RSS or Atom".to_owned()))?;
    Ok((feed, !whole))
}

fn is_html(media_type: &impl ToString) -> bool {
    media_type.to_string().contains("html")
}

/// A title as plain text. RSS does not say whether a title is HTML: `Vec<T>` is not, and `Q&amp;A` is.
fn plain_text(text: &Text) -> Option<String> {
    let content = &text.content;
    let html = match content.contains(['&', '<']) {
        false => return metadata_text(content),
        true if is_html(&text.content_type) || content.contains("</") => content.clone(),
        true => content.replace('<', "&lt;"),
    };
    metadata_text(&Page::parse_str(&html, None).ok()?.visible_text(2000))
}

fn names(people: &[Person]) -> Option<String> {
    let names: Vec<&str> =
        people.iter().filter_map(|person| person.name.as_deref().or(person.email.as_deref())).collect();
    metadata_text(&names.join(", "))
}

fn entry_url(entry: &Entry) -> Option<&str> {
    let is_page = |link: &&Link| link.target.is_none() && link.rel.as_deref().is_none_or(|rel| rel == "alternate");
    let permalink = Some(entry.id.as_str()).filter(|id| id.starts_with("http"));
    entry.links.iter().find(is_page).map(|link| link.href.trim()).or(permalink)
}

fn heading(entry: &Entry, url: Option<&str>) -> HtmlBuilder {
    let mut html = HtmlBuilder::default();
    let title = entry.title.as_ref().and_then(plain_text);
    html.tags("<h2>").link(title.as_deref().unwrap_or("Untitled"), url).tags("</h2>");
    let time = entry.published.or(entry.updated).map(|time| time.format("%Y-%m-%d %H:%M UTC").to_string());
    html.element("p", &time.into_iter().chain(names(&entry.authors)).collect::<Vec<_>>().join(" · "));
    let media =
        entry.media.iter().flat_map(|media| &media.content).filter_map(|file| Some(file.url.as_ref()?.as_str()));
    let enclosures =
        entry.links.iter().filter(|link| link.rel.as_deref() == Some("enclosure")).map(|link| link.href.as_str());
    if let Some(file) = media.chain(enclosures).next() {
        html.tags("<p>").link("Attached file", Some(file)).tags("</p>");
    }
    html
}

/// The entry's full text, else its summary, else the description of its video or episode.
fn content(entry: &Entry) -> Option<String> {
    let full = entry.content.iter().filter_map(|content| Some((content.body.as_ref()?, &content.content_type)));
    let short = entry.summary.iter().chain(entry.media.iter().filter_map(|media| media.description.as_ref()));
    let (text, media_type) =
        full.chain(short.map(|text| (&text.content, &text.content_type))).find(|(text, _)| !text.trim().is_empty())?;
    Some(if is_html(media_type) { text.clone() } else { quick_xml::escape::escape(text.trim()).replace('\n', "<br>") })
}

/// Lowers an entry's own headings below the level of its title.
fn demoted(html: &str) -> String {
    let Some(top) = (1..=2).find(|level| html.contains(&format!("<h{level}"))) else { return html.to_owned() };
    (top..=5).rev().fold(html.to_owned(), |html, level| {
        let to = (level + 3 - top).min(6);
        html.replace(&format!("<h{level}"), &format!("<h{to}")).replace(&format!("</h{level}"), &format!("</h{to}"))
    })
}
