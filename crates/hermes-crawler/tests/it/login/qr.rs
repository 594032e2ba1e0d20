//! QR codes as sites draw them, and as phones read them.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// The code's rows, as `0`s and `1`s.
pub fn rows(payload: &str) -> Vec<String> {
    qrcode::QrCode::new(payload).unwrap().to_debug_str('1', '0').lines().map(str::to_owned).collect()
}

/// The code with no margin, as many sites draw it.
pub fn svg(payload: &str) -> String {
    let rows = rows(payload);
    let squares = rows
        .iter()
        .enumerate()
        .flat_map(|(y, row)| row.match_indices('1').map(move |(x, _)| format!("M{x} {y}h1v1h-1z")));
    let (side, path) = (rows.len(), squares.collect::<String>());
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {side}"><path d="{path}"/></svg>"#)
}

/// Like many phones, this reads only dark modules on a light ground.
fn scan(width: usize, height: usize, is_dark: impl Fn(usize, usize) -> bool) -> String {
    let mut image = rqrr::PreparedImage::prepare_from_bitmap(width, height, is_dark);
    image.detect_grids().first().expect("a code").decode().expect("a readable code").1
}

pub fn scan_png(png: &[u8]) -> String {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut shades = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut shades).unwrap();
    scan(frame.width as usize, frame.height as usize, |x, y| shades[y * frame.line_size + x] < 128)
}

/// The code in a tool's result.
pub fn scan_result(result: &Value) -> String {
    let encoded = result["qr_png_base64"].as_str().unwrap_or_else(|| panic!("no code in {result}"));
    scan_png(&BASE64_STANDARD.decode(encoded).unwrap())
}

/// Half blocks as a terminal shows them, in dark text or in light.
pub fn scan_text(text: &str, dark_text: bool) -> String {
    let lines: Vec<Vec<char>> = text.lines().map(|line| line.chars().collect()).collect();
    scan(4 * lines[0].len(), 8 * lines.len(), |x, y| {
        let inked = matches!((lines[y / 8][x / 4], y % 8 < 4), ('█', _) | ('▀', true) | ('▄', false));
        inked == dark_text
    })
}
