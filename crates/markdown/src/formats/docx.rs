//! Word documents, read with tracked changes accepted. Hidden text and comments are left out.

mod blocks;
mod math;
mod numbering;
mod reader;
mod runs;
mod sections;
mod styles;
mod visibility;

use self::numbering::Numbering;
use self::reader::Reader;
use self::sections::Margins;
use self::styles::{Fill, Styles};
use self::visibility::page_fill;
use super::html_builder::HtmlBuilder;
use super::package::{Package, Xml};
use crate::document::{Document, Error, Source};
use crate::options::Options;

const MAX_MARGIN_PARTS: usize = 1000;

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let mut package = Package::open(bytes, "DOCX")?;
    let main = package.main_part()?;
    let links = package.relationships(&main)?;
    let note_parts = [("footnote", "footnotes"), ("endnote", "endnotes")]
        .map(|(kind, part)| (kind, links.of_kind(part).map(str::to_owned)));
    let mut reader = Reader {
        styles: package.optional(links.of_kind("styles"), Styles::read)?.unwrap_or_default(),
        numbering: package.optional(links.of_kind("numbering"), Numbering::read)?.unwrap_or_default(),
        links,
        include_images: options.include_images,
        ..Reader::default()
    };
    let mut margins = Margins::default();
    let settings = package.optional(reader.links.of_kind("settings"), |root| root.switch("evenAndOddHeaders"))?;
    margins.has_even_pages = settings.flatten() == Some(true);
    let links = std::mem::take(&mut reader.links);
    let mut has_backdrop = false;
    for part in links.all_of_kind("header").chain(links.all_of_kind("footer")).take(MAX_MARGIN_PARTS) {
        reader.links = package.relationships(part)?;
        let blocks = package.optional(Some(part), |root| {
            reader.page_fill = page_fill(root).unwrap_or_default();
            has_backdrop |= reader.page_fill == Fill::Unknown;
            reader.margin_blocks(root)
        })?;
        margins.parts.insert(part.to_owned(), blocks.unwrap_or_default());
    }
    reader.links = links;
    let mut html = HtmlBuilder::default();
    let mut imports = false;
    package.beginning(&main, |root| {
        reader.page_fill = if has_backdrop { Fill::Unknown } else { page_fill(root).unwrap_or_default() };
        for body in root.all("body") {
            imports |= body.child("altChunk").is_some();
            reader.body(body, &mut margins, &mut html);
        }
    })?;
    if package.is_truncated {
        html.truncate();
    }
    let mut notes = Vec::new();
    for (kind, part) in note_parts {
        let Some(part) = part else { continue };
        reader.links = package.relationships(&part)?;
        package
            .optional(Some(&part), |root| notes.extend(root.all(kind).filter_map(|note| reader.note(kind, note))))?;
    }
    notes.sort_by_key(|(number, _)| *number);
    html.tags(if notes.is_empty() { "" } else { "<hr>" });
    for (_, note) in &notes {
        html.append(note);
    }
    let warnings = [
        (reader.has_changes, "the document has tracked changes, and is shown with all of them accepted"),
        (reader.has_comments, "the document has comments, which are left out"),
        (imports, "the document embeds another file for Word to import, whose text is missing here"),
    ];
    let mut document = Document { metadata: package.metadata(), ..html.render(source.url, options)? };
    document.metadata.title = document.metadata.title.take().or(reader.first_heading);
    document
        .warnings
        .extend(warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned()));
    document.incomplete |= imports;
    Ok(document)
}
