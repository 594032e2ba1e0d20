//! Word documents, as they read with tracked changes accepted. Hidden text, comments, and page headers and footers are
//! left out.

mod blocks;
mod math;
mod numbering;
mod runs;
mod styles;
mod symbols;

use std::collections::HashMap;

use roxmltree::Node;

use self::numbering::Numbering;
use self::styles::Styles;
use super::markup::HtmlBuilder;
use super::package::{Package, Relationships, Xml};
use crate::document::{Document, Error, Source};
use crate::options::Options;

/// What reading the parts of one document shares.
struct Reader {
    styles: Styles,
    numbering: Numbering,
    /// Those of the part being read.
    links: Relationships,
    include_images: bool,
    /// The number that each footnote or endnote is shown with, by its kind and id.
    notes: HashMap<(&'static str, String), usize>,
    has_changes: bool,
    has_comments: bool,
    first_heading: Option<String>,
}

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
        notes: HashMap::new(),
        has_changes: false,
        has_comments: false,
        first_heading: None,
    };
    let mut markup = HtmlBuilder::default();
    let mut imports = false;
    package.required(&main, |root| {
        for body in root.all("body") {
            imports |= body.child("altChunk").is_some();
            reader.blocks(body, &mut markup);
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
    markup.tags(if notes.is_empty() { "" } else { "<hr>" });
    for (_, note) in &notes {
        markup.append(note);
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
    Ok(Document { metadata, warnings, incomplete: imports, ..markup.render(source.url, options)? })
}

impl Reader {
    /// A note and its number, if text that is shown refers to it.
    fn note(&mut self, kind: &'static str, note: Node) -> Option<(usize, HtmlBuilder)> {
        let number = *self.notes.get(&(kind, note.attr("id")?.to_owned()))?;
        let mut markup = HtmlBuilder::default();
        markup.tags(&format!("<p><sup>{number}</sup> "));
        for paragraph in note.descendants().filter(|node| node.name() == "p") {
            markup.append(&self.inline(paragraph).markup).tags(" ");
        }
        markup.tags("</p>");
        Some((number, markup))
    }

    /// The children of an element, seen through the wrappers that Word puts around content, without what is deleted.
    fn content<'a, 'input>(&mut self, parent: Node<'a, 'input>) -> Vec<Node<'a, 'input>> {
        let mut content = Vec::new();
        for child in parent.children().filter(Node::is_element) {
            self.has_changes |= matches!(child.name(), "ins" | "del" | "moveFrom" | "moveTo");
            match child.name() {
                "del" | "moveFrom" => {}
                "ins" | "moveTo" | "sdt" | "sdtContent" | "customXml" | "smartTag" | "dir" | "bdo" => {
                    content.extend(self.content(child))
                }
                // The other choices say the same for older programs.
                "AlternateContent" => {
                    content.extend(child.first_element_child().into_iter().flat_map(|choice| self.content(choice)))
                }
                _ => content.push(child),
            }
        }
        content
    }
}
