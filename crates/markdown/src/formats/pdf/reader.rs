//! Reads the words of a PDF's pages, from their text or by OCR, within the limits on size and time.

use std::ops::RangeInclusive;
use std::time::Instant;

use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_syntax::{Pdf, page};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

use super::document::Pages;
use super::drawing::{Drawing, Glyph, Interpreter};
use super::page::Page;
use super::report::Report;
use super::{annotations, recognized, visibility, words};
use crate::formats::context::{Bitmap, Context, OcrError};
use crate::text::is_private_use;

/// The most pages that one call reads.
const MAX_PAGES: usize = 10_000;
/// The font caches are dropped after this many pages, because a merged file may have new fonts on each page.
const PAGES_PER_CACHE: usize = 200;
/// A scanner may stamp a page with its number or its own name, so a scan can have this many characters of real text.
const MAX_STAMP_GLYPHS: usize = 200;
const OCR_DPI: f32 = 300.0;

/// Reads the text of `range`. Returns the pages, and the number of the first page that was not reached, if any.
pub(super) fn read_text(
    pdf: &Pdf,
    range: RangeInclusive<usize>,
    context: &Context,
    report: &mut Report,
) -> (Pages, Option<usize>) {
    // Layout analysis and rendering need the rest of the time.
    let deadline = context.deadline.map(|deadline| deadline - deadline.saturating_duration_since(Instant::now()) / 2);
    let (mut pages, mut bytes, mut interpreter) = (Pages::new(), 0, Interpreter::default());
    for (index, number) in range.enumerate() {
        let is_late = index > 0 && deadline.is_some_and(|deadline| Instant::now() > deadline);
        if bytes - bytes / 8 > context.max_bytes || index == MAX_PAGES || is_late {
            return (pages, Some(number));
        }
        if index % PAGES_PER_CACHE == PAGES_PER_CACHE - 1 {
            interpreter = Interpreter::default();
        }
        let page = &pdf.pages()[number - 1];
        let mut drawing = interpreter.draw(page);
        if visibility::remove_hidden_glyphs(&mut drawing) {
            report.with_text_layer.push(number);
        }
        if drawing.is_incomplete {
            report.damaged.push(number);
        }
        if has_usable_text(&drawing, number, report) {
            let parts = words::pages(&drawing, &annotations::read(page));
            bytes += parts.iter().flat_map(|part| &part.words).map(|word| word.text.len() + 1).sum::<usize>();
            pages.insert(number, parts);
        }
    }
    (pages, None)
}

/// Records whether a page needs OCR, and returns false if its text is unreadable.
fn has_usable_text(drawing: &Drawing, number: usize, report: &mut Report) -> bool {
    let (mut total, mut unmapped, mut unknown) = (0, 0, 0);
    for glyph in &drawing.glyphs {
        let text = &drawing.text[glyph.text.clone()];
        total += usize::from(!text.trim().is_empty());
        unmapped += usize::from(!glyph.is_mapped);
        unknown += usize::from(!glyph.is_mapped && text == "\u{FFFD}" || text.starts_with(is_private_use));
    }
    let images = visibility::image_share(drawing);
    // Text that was converted to outlines is hundreds of small curves.
    let is_outlined =
        total < MAX_STAMP_GLYPHS / 2 && drawing.curves.iter().filter(|curve| curve.height() < 20.0).count() > 200;
    let in_margin = |glyph: &Glyph| !(0.12..0.88).contains(&(glyph.origin.1 / drawing.bounds.height()));
    let is_stamp = total < MAX_STAMP_GLYPHS && drawing.glyphs.iter().all(in_margin);
    let is_scan = total == 0 && images > 0.1 || is_stamp && images > 0.5;
    let is_garbled = 3 * unknown > total;
    if is_garbled || (is_scan || is_outlined) && report.with_text_layer.last() != Some(&number) {
        report.unread.push(number);
    } else if 50 * unmapped > total {
        report.partly_unmapped.push(number);
    }
    !is_garbled
}

/// Runs OCR on the unread pages, in order, until it fails or the time is up.
pub(super) fn read_scans(pdf: &Pdf, pages: &mut Pages, context: &Context, report: &mut Report) {
    for number in std::mem::take(&mut report.unread) {
        let found = match report.ocr_error {
            Some(_) => None,
            None => recognize(&pdf.pages()[number - 1], context)
                .map_err(|error| report.ocr_error = Some(error))
                .ok()
                .flatten(),
        };
        let Some(mut found) = found else {
            report.unread.push(number);
            continue;
        };
        // The page's own text is exact, so OCR adds only the words that are not part of it.
        let own = pages.remove(&number).into_iter().flatten().flat_map(|part| part.words).collect::<Vec<_>>();
        found
            .words
            .retain(|word| !own.iter().any(|own| own.rect.intersection(word.rect).area() > 0.3 * word.rect.area()));
        if !found.words.is_empty() {
            report.read_by_ocr.push(number);
        }
        found.words.extend(own);
        pages.insert(number, vec![found]);
    }
}

fn recognize<'a>(page: &'a page::Page<'a>, context: &Context) -> Result<Option<Page>, OcrError> {
    let ocr = context.ocr()?;
    let (width, height) = page.render_dimensions();
    let scale = Bitmap::fitting_scale(width, height, OCR_DPI / 72.0);
    if width * scale < 1.0 || height * scale < 1.0 {
        return Ok(None);
    }
    let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let pixmap =
        hayro::render(page, &RenderCache::new(), &InterpreterSettings::default(), &RenderSettings::default(), &size);
    let bitmap = Bitmap::from_rgba(pixmap.width().into(), pixmap.height().into(), pixmap.data_as_u8_slice());
    Ok(recognized::page(&ocr.recognize(&bitmap)?, scale, height))
}
