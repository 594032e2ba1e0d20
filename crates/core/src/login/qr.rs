//! QR codes: decoding them from an image, and drawing them again.
//!
//! A code that is drawn from its payload is sharp, has a margin, takes a few hundred bytes, and can show nothing but
//! what was checked.

use std::io::Cursor;

use qrcode::{Color, EcLevel, QrCode};

/// The margin that the standard asks for, in modules.
const PNG_MARGIN: usize = 4;
/// A smaller one, which phones still read, lets the code of a usual login fit in 24 lines.
const TEXT_MARGIN: usize = 2;
/// One byte of a one-bit PNG.
const MODULE_PIXELS: usize = 8;

/// A QR code in an image.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct DetectedQr {
    pub payload: String,
    /// Its middle, in pixels.
    pub centre: (i32, i32),
    /// The length of its side.
    pub size: i32,
}

/// A greyscale image.
pub(super) struct GreyImage {
    width: usize,
    height: usize,
    shades: Vec<u8>,
}

impl GreyImage {
    pub fn from_png(png: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let mut pixels = vec![0; reader.output_buffer_size()?];
        let frame = reader.next_frame(&mut pixels).ok()?;
        let shade = |pixel: &[u8]| match *pixel {
            [red, green, blue, ..] => {
                ((77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue)) >> 8) as u8
            }
            _ => pixel[0],
        };
        let shades = pixels[..frame.buffer_size()].chunks_exact(frame.color_type.samples()).map(shade).collect();
        Some(Self { width: frame.width as usize, height: frame.height as usize, shades })
    }

    /// The codes that can be read, largest first. Each zoom and polarity is tried until one finds a `wanted` code.
    pub fn codes(&self, wanted: impl Fn(&DetectedQr) -> bool) -> Vec<DetectedQr> {
        // The reader needs about three pixels to a module, and dark modules on a light ground.
        let ways = [(1, false), (2, false), (1, true), (2, true)];
        let mut found = ways.into_iter().map(|(zoom, inverted)| {
            let mut codes = self.read(zoom, inverted);
            codes.retain(&wanted);
            codes.sort_by_key(|code| -code.size);
            codes
        });
        found.find(|codes| !codes.is_empty()).unwrap_or_default()
    }

    /// Whether it has the many sharp edges of a code of some kind, unlike a blank, a spinner or a broken image.
    pub fn is_patterned(&self) -> bool {
        let edges = |row: &[u8]| row.windows(2).filter(|pair| (pair[0] < 128) != (pair[1] < 128)).count();
        self.shades.chunks(self.width).filter(|row| edges(row) >= 8).count() * 2 > self.height
    }

    fn read(&self, zoom: usize, inverted: bool) -> Vec<DetectedQr> {
        let shade = |x: usize, y: usize| {
            // With a zoom of 2, every other pixel lies between two of the image's.
            let (left, top) = (x / zoom, y / zoom);
            let (right, bottom) = (x.div_ceil(zoom).min(self.width - 1), y.div_ceil(zoom).min(self.height - 1));
            let at = |x: usize, y: usize| u16::from(self.shades[y * self.width + x]);
            let mean = ((at(left, top) + at(right, top) + at(left, bottom) + at(right, bottom)) / 4) as u8;
            if inverted { !mean } else { mean }
        };
        let mut prepared = rqrr::PreparedImage::prepare_from_greyscale(self.width * zoom, self.height * zoom, shade);
        let spot = |grid: rqrr::Grid<_>| {
            let [one, _, opposite, _] = grid.bounds;
            let zoom = zoom as i32;
            Some(DetectedQr {
                payload: grid.decode().ok()?.1,
                centre: ((one.x + opposite.x) / 2 / zoom, (one.y + opposite.y) / 2 / zoom),
                size: (one.x - opposite.x).abs().max((one.y - opposite.y).abs()) / zoom,
            })
        };
        prepared.detect_grids().into_iter().filter_map(spot).collect()
    }
}

/// What a text code is printed on. Block characters take the colour of the text, so the two need opposite drawings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// Dark text on a light ground.
    Light,
    /// Light text on a dark ground.
    Dark,
}

/// A code, ready to be drawn.
pub struct Drawing {
    side: usize,
    modules: Vec<Color>,
}

impl Drawing {
    /// None if the payload is too long for a code.
    pub fn of(payload: &str) -> Option<Self> {
        // A screen needs little error correction, and the lowest level gives the fewest modules.
        let code = QrCode::with_error_correction_level(payload, EcLevel::L).ok()?;
        Some(Self { side: code.width(), modules: code.into_colors() })
    }

    /// A black and white PNG.
    pub fn png(&self) -> Vec<u8> {
        let side = self.side + 2 * PNG_MARGIN;
        let byte = |x, y| if self.is_dark(x, y, PNG_MARGIN) { 0x00 } else { 0xFF };
        let rows = (0..side * MODULE_PIXELS).flat_map(|y| (0..side).map(move |x| byte(x, y / MODULE_PIXELS)));

        let (mut png, pixels) = (Vec::new(), (side * MODULE_PIXELS) as u32);
        let mut encoder = png::Encoder::new(&mut png, pixels, pixels);
        encoder.set_depth(png::BitDepth::One);
        encoder.set_compression(png::Compression::High);
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header().expect("the header is valid");
        writer.write_image_data(&rows.collect::<Vec<_>>()).and(writer.finish()).expect("the rows fit the header");
        png
    }

    /// Lines of half blocks, two modules to a character.
    pub fn text(&self, background: Background) -> String {
        let side = self.side + 2 * TEXT_MARGIN;
        let inked = |x, y| self.is_dark(x, y, TEXT_MARGIN) == (background == Background::Light);
        let character = |x, y| match (inked(x, y), inked(x, y + 1)) {
            (true, true) => '█',
            (true, false) => '▀',
            (false, true) => '▄',
            (false, false) => ' ',
        };
        let lines = (0..side).step_by(2).map(|y| (0..side).map(|x| character(x, y)).collect::<String>());
        lines.collect::<Vec<_>>().join("\n")
    }

    fn is_dark(&self, x: usize, y: usize, margin: usize) -> bool {
        let inside = |at: usize| at.checked_sub(margin).filter(|&at| at < self.side);
        inside(x).zip(inside(y)).is_some_and(|(x, y)| self.modules[y * self.side + x] == Color::Dark)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAYLOAD: &str =
        "https://login.m.shop.test/qrcodeCheck.htm?lgToken=0f1e2d3c4b5a69788796a5b4c3d2e1f0&open=Notification";

    fn image(width: usize, height: usize, shade: impl Fn(usize, usize) -> u8) -> GreyImage {
        GreyImage { width, height, shades: (0..width * height).map(|at| shade(at % width, at / width)).collect() }
    }

    fn payloads(codes: Vec<DetectedQr>) -> Vec<String> {
        codes.into_iter().map(|code| code.payload).collect()
    }

    #[test]
    fn the_png_is_small_and_holds_the_payload() {
        for payload in [PAYLOAD, "https://shop.test/扫码?k=1", "7"] {
            let png = Drawing::of(payload).unwrap().png();
            assert!(png.len() < 800, "{} bytes", png.len());
            assert_eq!(payloads(GreyImage::from_png(&png).unwrap().codes(|_| true)), [payload]);
        }
    }

    #[test]
    fn text_scans_on_its_background_without_a_reader_that_inverts() {
        for (background, ink, ground) in [(Background::Light, 0, 255), (Background::Dark, 220, 20)] {
            let text = Drawing::of(PAYLOAD).unwrap().text(background);
            let lines: Vec<Vec<char>> = text.lines().map(|line| line.chars().collect()).collect();
            assert!(lines.len() < 24);
            let screen = image(6 * (lines[0].len() + 10), 12 * (lines.len() + 4), |x, y| {
                let cell = lines.get((y / 12).wrapping_sub(2)).and_then(|line| line.get((x / 6).wrapping_sub(5)));
                match (cell, y % 12 < 6) {
                    (Some('█'), _) | (Some('▀'), true) | (Some('▄'), false) => ink,
                    _ => ground,
                }
            });
            assert_eq!(payloads(screen.read(1, false)), [PAYLOAD], "{background:?}");
        }
    }

    #[test]
    fn small_pale_and_inverted_codes_are_read() {
        let code = Drawing::of(PAYLOAD).unwrap();
        for (tenths_of_a_pixel, dark, light) in [(20, 0, 255), (27, 0, 255), (40, 150, 240), (40, 235, 25)] {
            let module = |at: usize| at * 10 / tenths_of_a_pixel;
            let shown = image(240, 240, |x, y| if code.is_dark(module(x), module(y), 6) { dark } else { light });
            assert_eq!(payloads(shown.codes(|_| true)), [PAYLOAD], "{tenths_of_a_pixel} {dark} {light}");
        }
    }

    #[test]
    fn the_largest_of_several_codes_comes_first() {
        let [small, large] = ["https://shop.test/app", PAYLOAD].map(|payload| Drawing::of(payload).unwrap());
        let page = image(500, 260, |x, y| {
            let dark = if x < 200 { small.is_dark(x / 4, y / 4, 4) } else { large.is_dark((x - 200) / 5, y / 5, 4) };
            if dark { 0 } else { 255 }
        });
        assert_eq!(payloads(page.codes(|_| true)), [PAYLOAD, "https://shop.test/app"]);
        assert_eq!(payloads(page.codes(|code| code.centre.0 < 200)), ["https://shop.test/app"]);
    }

    #[test]
    fn a_placeholder_is_not_taken_for_a_code_of_another_kind() {
        assert!(GreyImage::from_png(&Drawing::of(PAYLOAD).unwrap().png()).unwrap().is_patterned());
        let ring = image(200, 200, |x, y| {
            if (3600..4900).contains(&(x.abs_diff(100).pow(2) + y.abs_diff(100).pow(2))) { 0 } else { 255 }
        });
        assert!(!ring.is_patterned() && ring.codes(|_| true).is_empty());
        assert!(GreyImage::from_png(b"not an image").is_none());
    }
}
