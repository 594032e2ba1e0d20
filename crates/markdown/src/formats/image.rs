//! Images, whose text is read by OCR.

use std::io::Cursor;

use ::image::imageops::FilterType;
use ::image::{DynamicImage, ImageDecoder, ImageError, ImageReader};

use super::context::{Bitmap, Context, NEEDS_TESSERACT, OCR_WARNING, OcrError, omit};
use super::pdf::recognized_html;
use crate::document::{Document, Error, OmittedKind};
use crate::options::Options;

const MAX_PIXELS: u64 = 60_000_000;
/// An image of up to this many pixels is probably a screenshot, whose letters are too small for OCR until it is enlarged.
const SMALL_IMAGE_PIXELS: u32 = 1_500_000;

pub(super) fn convert(bytes: &[u8], options: &Options, context: &Context) -> Result<Document, Error> {
    let unread = |error| {
        Error::Unreadable(match error {
            OcrError::NotInstalled => format!("the content is an image. {NEEDS_TESSERACT}"),
            OcrError::OutOfTime => "OCR of the image ran out of time; raise timeout_seconds".to_owned(),
            OcrError::Failed(cause) => format!("OCR of the image failed: {cause}"),
        })
    };
    let ocr = context.ocr().map_err(unread)?;
    let html = recognized_html(&ocr.recognize(&decode(bytes)?).map_err(unread)?);
    let html =
        html.ok_or_else(|| Error::Unreadable("the content is an image in which OCR found no legible text".to_owned()))?;
    let mut document = html.render(None, options)?;
    document.warnings.push(format!("the content is an image, {OCR_WARNING}"));
    if has_second_tiff_page(bytes) == Some(true) {
        omit(
            &mut document,
            OmittedKind::ScannedPages,
            None,
            "Only the first page of this TIFF file was read.".to_owned(),
        );
        document.incomplete = true;
    }
    Ok(document)
}

fn decode(bytes: &[u8]) -> Result<Bitmap, Error> {
    let too_large = || Error::TooLarge(format!("the image has more than {MAX_PIXELS} pixels"));
    let damaged = || Error::Unreadable("the image is cut short or damaged".to_owned());
    let failed = |error| if matches!(error, ImageError::Limits(_)) { too_large() } else { damaged() };
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|_| damaged())?;
    let mut decoder = reader.into_decoder().map_err(failed)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(too_large());
    }
    let orientation = decoder.orientation().map_err(failed)?;
    let rgba = DynamicImage::from_decoder(decoder).map_err(failed)?.into_rgba8();
    let grey = ::image::GrayImage::from_raw(width, height, Bitmap::from_rgba(width, height, &rgba).pixels)
        .ok_or_else(damaged)?;
    drop(rgba);
    let mut image = DynamicImage::from(grey);
    let scale = Bitmap::fitting_scale(
        width as f32,
        height as f32,
        if width * height <= SMALL_IMAGE_PIXELS { 2.0 } else { 1.0 },
    );
    if scale != 1.0 {
        let scaled = |side: u32| ((side as f32 * scale) as u32).max(1);
        image = image.resize_exact(scaled(width), scaled(height), FilterType::Triangle);
    }
    image.apply_orientation(orientation);
    Ok(Bitmap { width: image.width(), height: image.height(), pixels: image.into_bytes() })
}

/// Whether the first directory of a TIFF file links to another. Returns `None` for any other file.
fn has_second_tiff_page(bytes: &[u8]) -> Option<bool> {
    let is_big_endian = [b"II*\0", b"MM\0*"].iter().position(|signature| bytes.starts_with(*signature))? == 1;
    let number = |at: usize, length: usize| {
        let (digits, push) =
            (bytes.get(at..at + length)?.iter(), |number: usize, &byte: &u8| number << 8 | usize::from(byte));
        Some(if is_big_endian { digits.fold(0, push) } else { digits.rev().fold(0, push) })
    };
    let directory = number(4, 4)?;
    Some(number(directory + 2 + 12 * number(directory, 2)?, 4)? != 0)
}
