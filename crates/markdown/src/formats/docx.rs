//! Word documents, read with tracked changes accepted. Hidden text, comments, and page headers and footers are
//! left out.

mod blocks;
mod math;
mod numbering;
mod reader;
mod runs;
mod styles;
mod symbols;

use self::numbering::Numbering;
use self::reader::Reader;
use self::styles::Styles;
use super::html_builder::HtmlBuilder;
use super::package::{Package, Xml};
use crate::document::{Document, Error, Source};
use crate::options::Options;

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
    let mut html = HtmlBuilder::default();
    let mut imports = false;
    package.required(&main, |root| {
        for body in root.all("body") {
            imports |= body.child("altChunk").is_some();
            reader.blocks(body, &mut html);
        }
    })?;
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
    let warnings =
        warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned()).collect();
    let mut metadata = package.metadata();
    metadata.title = metadata.title.or(reader.first_heading);
    Ok(Document { metadata, warnings, incomplete: imports, ..html.render(source.url, options)? })
}
