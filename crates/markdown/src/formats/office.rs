//! PowerPoint, OpenDocument, RTF and the legacy Office formats, which `anydoc` parses.

mod binary;
mod effect;
mod excel;
mod powerpoint97;
mod rewrite;
mod word97;
mod writer;

use std::cell::Cell;

use anydoc::ConvertError;
use anydoc::model::{Block, inlines_to_plain_text};

use self::writer::Writer;
use super::html_builder::metadata_text;
use super::package::Package;
use crate::document::{Document, Error, Source};
use crate::options::Options;

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let damaged = || Error::Unreadable("the Office file is cut short or damaged".to_owned());
    let format = anydoc::Format::from_bytes(bytes).ok_or_else(damaged)?;
    let word97 = (format == anydoc::Format::Doc).then(|| word97::prepare(bytes)).flatten();
    let (rewritten, margins, has_plain_scripts) = match word97 {
        Some(prepared) => (Some(prepared.file), prepared.margins, prepared.has_plain_scripts),
        None => (rewrite::file(bytes, format), Vec::new(), false),
    };
    // The worker process has no other logger. Where one is already set, skipped parts go unreported.
    if log::set_logger(&SkippedParts).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    HAS_SKIPPED.set(false);
    let parsed = anydoc::to_document(rewritten.as_deref().unwrap_or(bytes), format).map_err(|error| match error {
        ConvertError::Encrypted => {
            Error::Unreadable("the Office file is encrypted, and needs a password; get a copy without one".to_owned())
        }
        ConvertError::ResourceLimit { limit, .. } => {
            Error::TooLarge(format!("the Office file exceeds a limit of its parser ({limit})"))
        }
        ConvertError::Unsupported(_) => Error::Unsupported("an Office file in an obsolete format".to_owned()),
        _ => damaged(),
    })?;
    let is_spreadsheet = matches!(format, anydoc::Format::Excel | anydoc::Format::Ods);
    let html = Writer::new(is_spreadsheet, options.include_images).document(&margins, &parsed);
    let mut document = html.render(source.url, options)?;
    document.metadata = Package::open(bytes, "Office").map(|mut package| package.metadata()).unwrap_or_default();
    document.metadata.title = document.metadata.title.take().or_else(|| match parsed.blocks.first()? {
        Block::Heading { content, .. } if !is_spreadsheet => metadata_text(&inlines_to_plain_text(content)),
        _ => None,
    });
    if has_plain_scripts {
        document
            .warnings
            .push("some superscripts or subscripts are written as ordinary digits, so 10⁴ may read as 104".to_owned());
    }
    if format == anydoc::Format::Ppt && powerpoint97::has_table(bytes) {
        document
            .warnings
            .push("the cells of tables are given as paragraphs, without their rows and columns".to_owned());
    }
    if HAS_SKIPPED.get() {
        document.warnings.push("the file is damaged, so some of its text may be missing".to_owned());
        document.incomplete = true;
    }
    Ok(document)
}

thread_local! {
    static HAS_SKIPPED: Cell<bool> = const { Cell::new(false) };
}

/// `anydoc` skips a damaged slide or sheet and says so only in its log. This logger records that it did.
struct SkippedParts;

impl log::Log for SkippedParts {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::Level::Warn && metadata.target().starts_with("anydoc")
    }

    fn log(&self, record: &log::Record) {
        let is_loss = |message: String| {
            ["skipping", "recover", "workbook stream ends"].iter().any(|start| message.contains(start))
                && !message.contains("image")
        };
        if self.enabled(record.metadata()) && is_loss(record.args().to_string()) {
            HAS_SKIPPED.set(true);
        }
    }

    fn flush(&self) {}
}
