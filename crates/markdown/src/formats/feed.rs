//! RSS and Atom: each entry under its linked title, with its date, authors and text.

mod repair;

use chrono::SecondsFormat;
use feed_rs::model::{Entry, Feed, Link, Person, Text};
use quick_xml::events::Event;
use url::Url;

use self::repair::repair;
use super::context::{Context, append, omit_rest};
use super::html_builder::{HtmlBuilder, metadata_text, render};
use super::truncated_xml::close_after_last;
use crate::document::{Document, Error, Metadata, Source};
use crate::html::Page;
use crate::options::Options;
use crate::text::decode_text;

/// Limits the recursion of `feed-rs`.
const MAX_DEPTH: usize = 100;
/// `feed-rs` copies the base URL for each element. This limits the total of those copies.
const MAX_BASE_BYTES: usize = 100 << 20;
const MAX_ENTRIES: usize = 5000;

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options, context: &Context) -> Result<Document, Error> {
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
    for (index, entry) in feed.entries.iter().enumerate() {
        if index == MAX_ENTRIES || document.body.len() > context.max_bytes {
            omit_rest(
                &mut document,
                format!("Only the start of this feed of {} entries was read.", feed.entries.len()),
            );
            break;
        }
        let url = entry_url(entry);
        let base = entry.base.as_deref().or(url).and_then(|url| Url::parse(url).ok());
        append(&mut document, heading(entry, url).render(source.url, options)?);
        if let Some(html) = content(entry) {
            append(&mut document, render(Page::parse_str(&demoted(&html), base.as_ref().or(source.url))?, options)?);
        }
    }
    if is_truncated {
        document
            .warnings
            .push("the feed is cut short or damaged, so only the entries before the damage are here".to_owned());
        document.incomplete = true;
    }
    Ok(document)
}

/// Parses a feed, and says whether it was truncated. A truncated feed is closed after its last complete entry.
fn parse(xml: &str, url: Option<&Url>) -> Result<(Feed, bool), Error> {
    let mut reader = quick_xml::Reader::from_str(xml);
    // The length of the base URL in each open element.
    let mut bases = vec![url.map_or(0, |url| url.as_str().len())];
    let mut base_bytes = 0;
    let whole = loop {
        match reader.read_event() {
            Ok(ref event @ (Event::Start(ref element) | Event::Empty(ref element))) => {
                let own = element.try_get_attribute("xml:base").ok().flatten().map_or(0, |base| base.value.len());
                let base = own + bases.last().unwrap_or(&0);
                base_bytes += base;
                bases.extend(matches!(event, Event::Start(_)).then_some(base));
            }
            Ok(Event::End(_)) if bases.pop().is_some() && bases.len() == 1 => break true,
            Ok(Event::Eof) | Err(_) => break false,
            Ok(_) => {}
        }
        if bases.len() > MAX_DEPTH {
            return Err(Error::TooLarge(format!("the feed nests more than {MAX_DEPTH} elements")));
        } else if base_bytes > MAX_BASE_BYTES {
            return Err(Error::TooLarge("the feed's base URL is too long to repeat in all its links".to_owned()));
        }
    };
    let is_entry = |name: &str, ancestors: &[&str]| matches!(name, "item" | "entry") && ancestors.len() <= 2;
    let closed = if whole { None } else { close_after_last(xml, usize::MAX, is_entry) };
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
