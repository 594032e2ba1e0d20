//! Tells what a body is, and converts those that are not HTML.
//!
//! Each format with structure is first written as HTML, so that one renderer does all the escaping.

mod delimited;
mod docx;
mod feed;
mod grid;
mod markup;
mod nesting;
mod package;
mod pdf;
mod sniff;
#[cfg(test)]
mod tests;
mod text;
mod xlsx;

pub use markup::one_line;
use serde::{Deserialize, Serialize};
pub use sniff::{Start, label_for_name, sniff, sniff_start};

use crate::document::{Document, Error, Source};
use crate::html::Page;
use crate::options::Options;

/// A kind of body that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// HTML or XHTML.
    Html,
    /// Any other text, such as source code or XML. It passes through.
    Text,
    /// Markdown, which passes through.
    Markdown,
    /// JSON, which passes through.
    Json,
    /// Values between commas, semicolons, tabs or bars.
    Csv,
    /// The same, where tabs are expected.
    Tsv,
    /// RSS or Atom.
    Feed,
    /// PDF.
    Pdf,
    /// A Word document.
    Docx,
    /// An Excel workbook.
    Xlsx,
}

impl Format {
    /// Whether a hostile file of this format could exhaust or abort the process that converts it.
    pub fn is_binary(self) -> bool {
        matches!(self, Format::Pdf | Format::Docx | Format::Xlsx)
    }
}

/// Converts a whole body. `scope` and `selector` apply to HTML alone.
pub fn convert(format: Format, bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let mut document = match format {
        Format::Html => return Page::parse(bytes, source)?.convert(options),
        Format::Text | Format::Markdown | Format::Json => text::convert(format, bytes, source),
        Format::Csv | Format::Tsv => delimited::convert(format, bytes, source, options)?,
        Format::Feed => feed::convert(bytes, source, options)?,
        Format::Pdf => pdf::convert(bytes, source, options)?,
        Format::Docx => docx::convert(bytes, source, options)?,
        Format::Xlsx => xlsx::convert(bytes, source, options)?,
    };
    if document.body.trim().is_empty() {
        document.warnings.push("the file holds no text".to_owned());
    }
    if options.selector.is_some() {
        document.warnings.push("the selector was ignored, because the content is not HTML".to_owned());
    }
    Ok(document)
}
