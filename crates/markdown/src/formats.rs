//! Format detection, and one reader for each format other than HTML.
//!
//! A reader of a structured format generates HTML, so that one renderer does all the Markdown escaping.

mod context;
mod delimited;
mod docx;
mod epub;
mod feed;
mod format;
mod grid;
mod html_builder;
mod image;
mod nesting;
mod notebook;
mod office;
mod package;
mod page_numbers;
mod pdf;
mod raised_text;
mod sniff;
mod symbols;
#[cfg(test)]
mod tests;
mod text;
mod truncated_xml;
mod xlsx;

use std::collections::HashSet;

pub use self::context::{Bitmap, Context, Ocr, OcrError};
pub use self::format::Format;
pub use self::html_builder::one_line;
pub use self::pdf::page_range;
pub use self::sniff::{Start, content_type_for_name, sniff, sniff_start};
use crate::document::{Document, Error, Source};
use crate::html::Page;
use crate::options::Options;

/// Converts a complete file, with no deadline and no OCR. The `scope` and `selector` options apply only to HTML.
pub fn convert(format: Format, bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    convert_with(format, bytes, source, options, &Context::default())
}

/// Like [`convert`], with the caller's limits and OCR engine.
pub fn convert_with(
    format: Format,
    bytes: &[u8],
    source: Source,
    options: &Options,
    context: &Context,
) -> Result<Document, Error> {
    let mut document = match format {
        Format::Html => return Page::parse(bytes, source)?.convert(options),
        Format::Text | Format::Markdown | Format::Json => text::convert(format, bytes, source),
        Format::Csv | Format::Tsv => delimited::convert(format, bytes, source, options)?,
        Format::Feed => feed::convert(bytes, source, options, context)?,
        Format::Notebook => notebook::convert(bytes, source, options)?,
        Format::Pdf => pdf::convert(bytes, source, options, context)?,
        Format::Docx => docx::convert(bytes, source, options)?,
        Format::Xlsx => xlsx::convert(bytes, source, options)?,
        Format::Office => office::convert(bytes, source, options)?,
        Format::Epub => epub::convert(bytes, options, context)?,
        Format::Image => image::convert(bytes, options, context)?,
    };
    for urls in [&mut document.images, &mut document.links] {
        let mut seen = HashSet::new();
        urls.retain(|url| seen.insert(url.clone()));
    }
    if document.body.trim().is_empty() {
        document.warnings.push("the file holds no text".to_owned());
    }
    if options.selector.is_some() {
        document.warnings.push("the selector was ignored, because the content is not HTML".to_owned());
    }
    Ok(document)
}
