//! EPUB books: the chapters in the order of the spine.
//!
//! Chapters are HTML, so the HTML reader converts them. `anydoc` drops their superscripts, and skips a chapter that is
//! not well-formed XML.

use std::collections::{HashMap, HashSet};

use memchr::memmem;
use roxmltree::Node;
use url::Url;

use super::context::{Context, REST_HINT, append, omit_rest};
use super::html_builder::{metadata_text, render};
use super::package::{Package, Xml, resolve};
use crate::document::{Document, Error, Metadata, Source};
use crate::html::Page;
use crate::options::Options;

pub(super) fn convert(bytes: &[u8], options: &Options, context: &Context) -> Result<Document, Error> {
    let mut package = Package::open(bytes, "EPUB")?;
    let manifest = package.required("META-INF/container.xml", |root| {
        Some(root.child("rootfiles")?.child("rootfile")?.attr("full-path")?.to_owned())
    })?;
    let manifest = manifest.unwrap_or_default();
    let folder = manifest.rsplit_once('/').map_or("", |(folder, _)| folder);
    let (metadata, chapters) = package.required(&manifest, |root| (metadata(root), spine(root, folder)))?;
    let encrypted = package.optional(Some("META-INF/encryption.xml"), |root| {
        root.descendants().filter_map(|node| node.attr("URI")).map(|path| part_name("", path)).collect::<HashSet<_>>()
    })?;
    if encrypted.is_some_and(|encrypted| chapters.iter().any(|chapter| encrypted.contains(chapter))) {
        return Err(Error::Unreadable("the EPUB is encrypted with DRM; get a copy without it".to_owned()));
    }

    let mut document = Document { metadata, ..Document::default() };
    let mut missing = 0;
    for chapter in &chapters {
        if document.body.len() > context.max_bytes {
            omit_rest(&mut document, REST_HINT.to_owned());
            break;
        }
        let Some(mut html) = package.bytes(chapter)? else {
            missing += 1;
            continue;
        };
        // A chapter's `title` usually repeats the book's, and would become a heading in each chapter.
        if let (Some(start), Some(end)) = (memmem::find(&html, b"<title"), memmem::find(&html, b"</title>")) {
            html.drain(start..end.max(start));
        }
        // Relative links and images point into the file. Against this base they do not resolve, and leave their text.
        let base = Url::parse("about:blank").ok();
        let source = Source { url: base.as_ref(), content_type: Some("application/xhtml+xml") };
        append(&mut document, render(Page::parse(&html, source)?, options)?);
    }
    if missing > 0 {
        document
            .warnings
            .push(format!("the EPUB is damaged: {missing} of its {} chapters are missing", chapters.len()));
        document.incomplete = true;
    }
    Ok(document)
}

fn part_name(folder: &str, url: &str) -> String {
    resolve(folder, &percent_encoding::percent_decode_str(url).decode_utf8_lossy())
}

/// The names of the chapters in reading order, each once.
fn spine(root: Node, folder: &str) -> Vec<String> {
    let items = root.all("manifest").flat_map(|manifest| manifest.all("item"));
    let items = items.filter(|item| item.attr("media-type").is_none_or(|media_type| !media_type.starts_with("image/")));
    let mut urls: HashMap<&str, &str> = items.filter_map(|item| item.attr("id").zip(item.attr("href"))).collect();
    let references = root.all("spine").flat_map(|spine| spine.all("itemref"));
    references.filter_map(|reference| urls.remove(reference.attr("idref")?)).map(|url| part_name(folder, url)).collect()
}

fn metadata(root: Node) -> Metadata {
    let property = |name| root.child("metadata")?.child(name)?.text().and_then(metadata_text);
    let day = property("date").and_then(|date| date.get(..10)?.parse::<chrono::NaiveDate>().ok());
    Metadata {
        title: property("title"),
        description: property("description"),
        author: property("creator"),
        published: day.map(|day| day.to_string()),
        language: property("language"),
        ..Metadata::default()
    }
}
