//! PDF, page by page, each after a `<!-- Page 1 -->` marker.
//!
//! `pdf-inspector` finds the text. A page whose structure is tagged, as Word and Chromium tag theirs, is read by its
//! tags; for any other, the structure is the library's guess.

mod cells;
mod columns;
mod fonts;
mod headers_footers;
mod items;
mod layout;
mod lines;
mod links;
mod long_tables;
mod page;
mod recovery;
mod tagged;

use std::borrow::Cow;
use std::collections::BTreeMap;

use pdf_inspector::types::ItemType;
use pdf_inspector::{PdfError, PdfOptions, PdfProcessResult, TextItem};

use self::headers_footers::Boilerplate;
use self::items::{Items, is_text};
use self::page::Block;
use super::html_builder::metadata_text;
use crate::document::{Document, Error, Metadata, Source};
use crate::options::Options;

const MAX_PAGES: usize = 3000;
/// An image of this many square points, a quarter of a sheet of A4, on a page without text is a scan.
const SCAN_AREA: f32 = 125_000.0;

/// The numbers of the pages that could not be read as they look.
#[derive(Default)]
struct PageProblems {
    scanned: Vec<u32>,
    garbled: Vec<u32>,
    partly_garbled: Vec<u32>,
    recognised: Vec<u32>,
}

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let start = memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").unwrap_or(0);
    let mut bytes = Cow::Borrowed(&bytes[start..]);
    let is_truncated = memchr::memmem::rfind(&bytes[bytes.len().saturating_sub(4096)..], b"%%EOF").is_none();
    // The library repairs some files that do not load here. Those are read without tags.
    let mut file = lopdf::Document::load_mem(&bytes).ok();
    if file.as_ref().is_some_and(|file| file.get_pages().len() > MAX_PAGES) {
        return Err(Error::TooLarge(format!("the PDF has more than {MAX_PAGES} pages")));
    }
    let mut problems = PageProblems::default();
    let mut guess = analyse(&bytes)?;
    if let Some(file) = &mut file {
        let layered = flagged(&guess, pdf_inspector::OCR_REASON_INVISIBLE_TEXT_LAYER).next().is_some();
        problems.recognised = if layered { fonts::reveal_recognised_text(file) } else { Vec::new() };
        let mut repaired = Vec::new();
        if (fonts::map_standard_encodings(file) || !problems.recognised.is_empty())
            && file.save_to(&mut repaired).is_ok()
        {
            guess = analyse(&repaired)?;
            bytes = Cow::Owned(repaired);
        }
    }
    let mut items = Items::new();
    for item in pdf_inspector::extract_text_with_positions_mem(&bytes).map_err(load_error)? {
        items.entry(item.page).or_default().push(item);
    }
    let boilerplate = Boilerplate::find(&items, file.as_ref());
    let mut pages = layout::pages(guess.markdown.as_deref(), &items, &boilerplate);
    pages.extend(file.iter().flat_map(|file| tagged::pages(file, &items, &boilerplate)));

    let mut document = Document { metadata: metadata(&guess, file.as_ref(), &pages), ..Document::default() };
    for number in 1..=guess.page_count {
        let items = items.get(&number).map_or(&[][..], Vec::as_slice);
        if problems.check(number, items, &guess)
            && let Some(blocks) = pages.get(&number)
        {
            let text = page::html(blocks, links::of(items)).render(source.url, options)?.body;
            let gap = if document.body.is_empty() { "" } else { "\n" };
            document.body.push_str(&format!("{gap}<!-- Page {number} -->\n\n{text}"));
        }
    }
    problems.report(document, is_truncated || guess.page_count == 0)
}

fn analyse(bytes: &[u8]) -> Result<PdfProcessResult, Error> {
    pdf_inspector::process_pdf_mem_with_options(bytes, PdfOptions::new().markdown(layout::options()))
        .map_err(load_error)
}

fn load_error(error: PdfError) -> Error {
    Error::Unreadable(match error {
        PdfError::Encrypted => "the PDF is encrypted, and needs a password; get a copy without one".to_owned(),
        _ => "the PDF is cut short or damaged".to_owned(),
    })
}

fn flagged<'a>(guess: &'a PdfProcessResult, reason: &'a str) -> impl Iterator<Item = u32> + 'a {
    guess
        .ocr_reasons_by_page
        .iter()
        .filter(move |page| page.reasons.iter().any(|given| given == reason))
        .map(|page| page.page)
}

impl PageProblems {
    /// Notes what is wrong with a page, and says whether its text is fit to show.
    fn check(&mut self, number: u32, items: &[TextItem], guess: &PdfProcessResult) -> bool {
        let is = |reason| flagged(guess, reason).any(|page| page == number);
        let letters = || {
            items.iter().filter(|item| is_text(item)).flat_map(|item| item.text.chars()).filter(|c| !c.is_whitespace())
        };
        let total = letters().count();
        let unknown = letters().filter(|&c| c == char::REPLACEMENT_CHARACTER || c.is_control()).count();
        let private = letters().filter(|c| ('\u{E000}'..='\u{F8FF}').contains(c)).count();
        let pictured: f32 = items
            .iter()
            .filter(|item| matches!(item.item_type, ItemType::Image))
            .map(|item| item.width * item.height)
            .sum();
        let suspect = is(pdf_inspector::OCR_REASON_SUSPECTED_GARBLED_TEXT);
        // A scanner may stamp a page with its number or its own name.
        let scanned = (total == 0 && (pictured > SCAN_AREA || is(pdf_inspector::OCR_REASON_VECTOR_TEXT)))
            || (total < 60 && pictured > 0.0 && is(pdf_inspector::OCR_REASON_SCANNED));
        if scanned {
            self.scanned.push(number);
        } else if (unknown + private) * 3 > total || (suspect && guess.markdown.is_none()) {
            self.garbled.push(number);
            return false;
        } else if suspect || unknown * 50 > total {
            self.partly_garbled.push(number);
        }
        total > 0
    }

    fn report(self, mut document: Document, is_truncated: bool) -> Result<Document, Error> {
        if document.body.is_empty() {
            let cause = match self {
                _ if is_truncated => "the PDF is cut short or damaged",
                _ if !self.garbled.is_empty() => {
                    "the PDF's fonts do not say which letters they draw, so it needs OCR to be read"
                }
                _ if !self.scanned.is_empty() => {
                    "the PDF is a scan, with pictures of text and no text, so it needs OCR to be read"
                }
                _ => "the PDF has no text: it is blank, or a scan or drawing that needs OCR to be read",
            };
            return Err(Error::Unreadable(cause.to_owned()));
        }
        let mut warn = |pages: &[u32], fault: &str| {
            if !pages.is_empty() {
                document.warnings.push(format!("{}: {fault}", listed(pages)));
            }
            !pages.is_empty()
        };
        let missing = warn(&self.scanned, "a scan or a picture, whose text needs OCR and is missing here")
            | warn(&self.garbled, "left out, because the fonts do not say which letters they draw")
            | warn(
                &self.partly_garbled,
                "some letters may be wrong or missing, because a font does not say which it draws",
            );
        warn(&self.recognised, "a scan, read from the text that OCR left in the file, which may have mistakes");
        if is_truncated {
            document.warnings.push("the PDF is cut short, so some of its text may be missing".to_owned());
        }
        document.incomplete = missing || is_truncated;
        Ok(document)
    }
}

/// `page 2`, or `pages 2-4, 9`.
fn listed(pages: &[u32]) -> String {
    const MAX_RANGES: usize = 12;
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let mut ranges: Vec<String> = pages.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    if ranges.len() > MAX_RANGES {
        ranges.splice(MAX_RANGES.., ["and more".to_owned()]);
    }
    format!("page{} {}", if pages.len() == 1 { "" } else { "s" }, ranges.join(", "))
}

fn metadata(guess: &PdfProcessResult, file: Option<&lopdf::Document>, pages: &BTreeMap<u32, Vec<Block>>) -> Metadata {
    let stated = |value: &Option<String>| {
        let placeholders = ["untitled", "anonymous", "unspecified", "unknown"];
        metadata_text(value.as_ref()?)
            .filter(|value| !placeholders.contains(&value.trim_matches(['(', ')']).to_lowercase().as_str()))
    };
    let first_heading = pages.values().take(1).flatten().find_map(|block| match block {
        Block::Heading(1, text) => metadata_text(text),
        _ => None,
    });
    let day = guess.creation_date.as_ref().and_then(|date| date.trim_start_matches("D:").get(..8));
    let language = file.and_then(|file| file.catalog().ok()?.get(b"Lang").and_then(lopdf::decode_text_string).ok());
    Metadata {
        title: stated(&guess.title).or(first_heading),
        description: stated(&guess.subject),
        author: stated(&guess.author),
        published: day.and_then(|day| chrono::NaiveDate::parse_from_str(day, "%Y%m%d").ok()).map(|day| day.to_string()),
        language: stated(&language),
        product: None,
    }
}
