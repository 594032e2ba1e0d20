//! The limits and the OCR engine that a caller gives to the readers, and how they report what they leave out.

use std::time::Instant;

use crate::document::{Document, Omitted, OmittedKind};

pub(super) const NEEDS_TESSERACT: &str = "Reading it needs OCR: install tesseract on the server, or set TESSERACT_PATH";
pub(super) const OCR_WARNING: &str = "read by OCR, which can misread letters and digits";

/// What one conversion may use.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// A reader may stop once it has this much Markdown. The caller makes the exact cut.
    pub max_bytes: usize,
    /// When the result is due. A PDF's remaining pages are then reported as omitted.
    pub deadline: Option<Instant>,
    /// Reads scanned pages and images.
    pub ocr: Option<&'a dyn Ocr>,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Context { max_bytes: 16 << 20, deadline: None, ocr: None }
    }
}

impl Context<'_> {
    pub(super) fn ocr(&self) -> Result<&dyn Ocr, OcrError> {
        let ocr = self.ocr.ok_or(OcrError::NotInstalled)?;
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(OcrError::OutOfTime)
        } else {
            Ok(ocr)
        }
    }
}

/// An OCR engine. This crate does no I/O, so the caller runs the program.
pub trait Ocr {
    /// Returns the words of an image with their positions, in Tesseract's TSV format.
    fn recognize(&self, image: &Bitmap) -> Result<String, OcrError>;
}

/// Why OCR gave no result.
#[derive(Debug)]
pub enum OcrError {
    /// There is no OCR program.
    NotInstalled,
    /// The deadline passed.
    OutOfTime,
    /// The program failed, for this reason.
    Failed(String),
}

/// A decoded greyscale image.
pub struct Bitmap {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// One byte for each pixel, row by row.
    pub pixels: Vec<u8>,
}

impl Bitmap {
    const MAX_PIXELS: f32 = 16e6;
    /// Tesseract refuses a side of more than 32,767 pixels.
    const MAX_SIDE: f32 = 30_000.0;

    /// The largest scale up to `wanted` at which an image stays within the limits for OCR.
    pub(super) fn fitting_scale(width: f32, height: f32, wanted: f32) -> f32 {
        wanted.min((Self::MAX_PIXELS / (width * height)).sqrt()).min(Self::MAX_SIDE / width.max(height))
    }

    /// Converts RGBA pixels, shown on a white background.
    pub(super) fn from_rgba(width: u32, height: u32, rgba: &[u8]) -> Bitmap {
        let grey = |pixel: &[u8; 4]| {
            let [red, green, blue, alpha] = pixel.map(u32::from);
            (255 - (255 - (77 * red + 150 * green + 29 * blue) / 256) * alpha / 255) as u8
        };
        Bitmap { width, height, pixels: rgba.as_chunks().0.iter().map(grey).collect() }
    }
}

/// Appends a page, an entry or a chapter that was rendered separately.
pub(super) fn append(document: &mut Document, part: Document) {
    if !document.body.is_empty() && !part.body.is_empty() {
        document.body.push('\n');
    }
    document.body.push_str(&part.body);
    document.images.extend(part.images);
    document.links.extend(part.links);
    if part.incomplete {
        omit_rest(document, REST_HINT.to_owned());
    }
}

pub(super) const REST_HINT: &str = "The file is too long, so only its start was read.";

pub(super) fn omit(document: &mut Document, kind: OmittedKind, count: Option<usize>, hint: String) {
    document.omitted.push(Omitted { kind, count: count.map(|count| count as u64), url: None, hint });
}

/// Reports that the end of a document is missing, unless that is already reported.
pub(super) fn omit_rest(document: &mut Document, hint: String) {
    if document.omitted.iter().all(|omitted| omitted.kind != OmittedKind::Rest) {
        document.warnings.push(hint.clone());
        omit(document, OmittedKind::Rest, None, hint);
    }
    document.incomplete = true;
}
