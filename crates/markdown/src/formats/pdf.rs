//! PDF, page by page, each after a `<!-- Page 1 -->` marker.
//!
//! `hayro` interprets each page, and `drawing` records what it paints. `visibility` removes the hidden glyphs, and
//! `words` joins the rest. A page whose structure is tagged, as Word and Chromium tag theirs, is then read by `tagged`,
//! and any other page by `layout`.

mod annotations;
mod block;
mod columns;
mod document;
mod drawing;
mod fonts;
mod geometry;
mod headers_footers;
mod layout;
mod lines;
mod objects;
mod page;
mod paragraphs;
mod reader;
mod recognized;
mod report;
mod segments;
mod tables;
mod tagged;
mod visibility;
mod words;

use std::ops::RangeInclusive;

use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use memchr::memmem;
use url::Url;

use self::block::Block;
use self::document::Pages;
use self::report::{Report, listed};
use super::context::{Context, omit, omit_rest};
use super::html_builder::{HtmlBuilder, metadata_text};
use crate::document::{Document, Error, Metadata, OmittedKind, Source};
use crate::options::Options;

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options, context: &Context) -> Result<Document, Error> {
    let start = memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").unwrap_or(0);
    let damaged = || Error::Unreadable("the PDF is cut short or damaged".to_owned());
    let pdf = Pdf::new(bytes[start..].to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => {
            Error::Unreadable("the PDF is encrypted, and needs a password; get a copy without one".to_owned())
        }
        LoadPdfError::Invalid => damaged(),
    })?;
    let count = Some(pdf.pages().len()).filter(|&count| count > 0).ok_or_else(damaged)?;
    let range = source.url.and_then(page_range).unwrap_or(1..=count);
    let (first, last) = (*range.start(), count.min(*range.end()));
    if first > count {
        return Err(Error::Unreadable(format!("the URL asks for page {first}, but the PDF's last page is {count}")));
    }

    let is_truncated = memmem::rfind(&bytes[bytes.len().saturating_sub(4096)..], b"%%EOF").is_none();
    let mut report = Report { is_truncated, ..Report::default() };
    let (mut pages, unreached) = reader::read_text(&pdf, first..=last, context, &mut report);
    reader::read_scans(&pdf, &mut pages, context, &mut report);
    let blocks = document::blocks(pages, Some(&pdf));
    let heading = blocks.values().take(1).flatten().find_map(|block| match block {
        Block::Heading(_, text) if first == 1 => metadata_text(&text.plain()),
        _ => None,
    });
    let mut document = Document { metadata: metadata(&pdf, heading), ..Document::default() };
    for (number, html) in document::html(&blocks) {
        let mut page = html.render(source.url, options)?;
        page.body.insert_str(0, &format!("<!-- Page {number} -->\n\n"));
        super::context::append(&mut document, page);
    }
    if let Some(next) = unreached {
        omit_rest(
            &mut document,
            format!("Only the start of this {count}-page PDF was read. Add #page={next}-{last} to the URL to read on."),
        );
    }
    if last - first + 1 < count {
        let hint = format!(
            "Only {} of {count} was asked for. Change or remove #page= in the URL to read the others.",
            listed(&Vec::from_iter(first..=last))
        );
        omit(&mut document, OmittedKind::Pages, Some(count - (last - first + 1)), hint);
    }
    report.finish(document)
}

/// The pages that a URL's fragment asks for, as in `#page=3`, `#page=3-5` or `#page=3-`.
pub fn page_range(url: &Url) -> Option<RangeInclusive<usize>> {
    let value = url.fragment()?.split(['&', '#']).find_map(|parameter| parameter.strip_prefix("page="))?;
    let (first, last) = value.split_once('-').unwrap_or((value, value));
    let (first, last): (usize, usize) =
        (first.parse().ok()?, if last.is_empty() { usize::MAX } else { last.parse().ok()? });
    Some(first.min(last).max(1)..=first.max(last).max(1))
}

/// Lays out the words that OCR found in an image. Returns `None` if it found no legible text.
pub(super) fn recognized_html(tsv: &str) -> Option<HtmlBuilder> {
    // At this scale, the text of a typical scan has its usual size in points. An image has no margins to remove.
    let page = recognized::page(tsv, 3.0, f32::MAX)?;
    let blocks = document::blocks(Pages::from([(1, vec![page])]), None);
    document::html(&blocks).next().map(|(_, html)| html)
}

fn metadata(pdf: &Pdf, first_heading: Option<String>) -> Metadata {
    let stated = |value: &Option<Box<[u8]>>| {
        let placeholders = ["untitled", "anonymous", "unspecified", "unknown"];
        metadata_text(&objects::decode(value.as_ref()?))
            .filter(|value| !placeholders.contains(&value.trim_matches(['(', ')']).to_lowercase().as_str()))
    };
    let (info, catalog) = (pdf.metadata(), pdf.xref().get::<Dict>(pdf.xref().root_id()));
    let day = info
        .creation_date
        .and_then(|date| chrono::NaiveDate::from_ymd_opt(date.year.into(), date.month.into(), date.day.into()));
    Metadata {
        title: stated(&info.title).or(first_heading),
        description: stated(&info.subject),
        author: stated(&info.author),
        published: day.map(|day| day.to_string()),
        language: catalog.and_then(|catalog| metadata_text(&objects::text(&catalog, "Lang")?)),
        ..Metadata::default()
    }
}
