//! Reports the pages of a PDF that are missing from its Markdown, or that may be wrong in it.

use crate::document::{Document, Error, OmittedKind};
use crate::formats::context::{NEEDS_TESSERACT, OCR_WARNING, OcrError, omit};

/// Page numbers, by what happened to the page.
#[derive(Default)]
pub(super) struct Report {
    /// Scans and pages whose fonts have no character mapping, which OCR has not read.
    pub unread: Vec<usize>,
    /// Why OCR stopped or was not run.
    pub ocr_error: Option<OcrError>,
    pub read_by_ocr: Vec<usize>,
    pub with_text_layer: Vec<usize>,
    pub partly_unmapped: Vec<usize>,
    pub damaged: Vec<usize>,
    /// The file does not end with its end marker.
    pub is_truncated: bool,
}

impl Report {
    /// Adds the warnings to `document`, or fails if no page could be read.
    pub fn finish(self, mut document: Document) -> Result<Document, Error> {
        let reason = match &self.ocr_error {
            Some(OcrError::NotInstalled) => NEEDS_TESSERACT.to_owned(),
            Some(OcrError::OutOfTime) => {
                let first = self.unread.first().unwrap_or(&1);
                format!(
                    "OCR ran out of time. Add #page={first}-{} to the URL to read on, or raise timeout_seconds",
                    first + 9
                )
            }
            Some(OcrError::Failed(cause)) => format!("OCR failed: {cause}"),
            None => "OCR found no legible text".to_owned(),
        };
        if document.body.is_empty() {
            return Err(Error::Unreadable(match self {
                _ if self.is_truncated || !self.damaged.is_empty() => "the PDF is cut short or damaged".to_owned(),
                _ if self.unread.is_empty() => "the PDF has no visible text".to_owned(),
                _ => format!("the PDF is a scan, or its fonts do not say which letters they draw. {reason}"),
            }));
        }
        let problems = [
            (&self.unread, "a scan or an image, whose text is missing here", true),
            (&self.damaged, "damaged or too complex, so some text is missing", true),
            (
                &self.partly_unmapped,
                "some letters may be wrong or missing, because a font does not say which it draws",
                true,
            ),
            (
                &self.with_text_layer,
                "a scan, read from the text that OCR left in the file, which may have mistakes",
                false,
            ),
            (&self.read_by_ocr, OCR_WARNING, false),
        ];
        for (pages, problem, is_missing) in problems.into_iter().filter(|(pages, ..)| !pages.is_empty()) {
            document.warnings.push(format!("{}: {problem}", listed(pages)));
            document.incomplete |= is_missing;
        }
        if !self.unread.is_empty() {
            let hint = format!("The text of {} is missing. {reason}.", listed(&self.unread));
            omit(&mut document, OmittedKind::ScannedPages, Some(self.unread.len()), hint);
        }
        if self.is_truncated {
            document.warnings.push("the PDF is cut short, so some of its text may be missing".to_owned());
            document.incomplete = true;
        }
        Ok(document)
    }
}

/// `page 2`, or `pages 2-4, 9`.
pub(super) fn listed(pages: &[usize]) -> String {
    const MAX_RANGES: usize = 12;
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let mut ranges: Vec<String> = pages.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    if ranges.len() > MAX_RANGES {
        ranges.splice(MAX_RANGES.., ["and more".to_owned()]);
    }
    format!("page{} {}", if pages.len() == 1 { "" } else { "s" }, ranges.join(", "))
}
