//! Format detection, and one reader for each format other than HTML.
//!
//! A reader of a structured format generates HTML, so that one renderer does all the Markdown escaping.

mod delimited;
mod docx;
mod feed;
mod format;
mod grid;
mod html_builder;
mod nesting;
mod package;
mod pdf;
mod sniff;
#[cfg(test)]
mod tests;
mod text;
mod xlsx;

pub use format::Format;
pub use html_builder::one_line;
pub use sniff::{Start, label_for_name, sniff, sniff_start};

use crate::document::{Document, Error, Source};
use crate::html::Page;
use crate::options::Options;

/// Converts a complete file. The `scope` and `selector` options apply only to HTML.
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
