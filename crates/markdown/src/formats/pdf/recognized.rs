//! Turns the output of OCR into a page of words, so that a scan gets the same layout analysis as any other page.

use super::geometry::{Rect, median, quantile};
use super::lines::{is_unspaced, visual_order};
use super::page::{Page, Word};

/// Below this median confidence, out of 100, the "words" are noise from a photograph or from text that is sideways.
const MIN_CONFIDENCE: f32 = 50.0;

struct Recognized<'a> {
    /// The numbers of its block, paragraph and line.
    line: [&'a str; 3],
    rect: Rect,
    confidence: f32,
    text: &'a str,
}

fn parse_word(row: &str, scale: f32) -> Option<Recognized<'_>> {
    let fields: Vec<&str> = row.split('\t').collect();
    let ["5", _, block, paragraph, line, _, left, top, width, height, confidence, text] = fields[..] else {
        return None;
    };
    let points = |pixels: &str| pixels.parse::<f32>().ok().map(|pixels| pixels / scale);
    let (left, top) = (points(left)?, points(top)?);
    let rect = Rect::between((left, top), (left + points(width)?, top + points(height)?));
    // A lone bar is the border of a table cell.
    let text = Some(text.trim()).filter(|text| !matches!(*text, "" | "|"))?;
    Some(Recognized { line: [block, paragraph, line], rect, confidence: confidence.parse().ok()?, text })
}

/// Parses Tesseract's TSV output for an image with `scale` pixels to the point. Returns `None` if it is unreliable.
pub(super) fn page(tsv: &str, scale: f32, height: f32) -> Option<Page> {
    let mut found: Vec<Recognized> = tsv.lines().filter_map(|row| parse_word(row, scale)).collect();
    // The boxes of Chinese words are imprecise, and must not change the order in which they were recognised.
    for index in 1..found.len() {
        if found[index].line == found[index - 1].line && found[index].text.starts_with(is_unspaced) {
            found[index].rect.left = found[index].rect.left.max(found[index - 1].rect.left + 1.0);
        }
    }
    if !found.is_empty() && median(found.iter().map(|word| word.confidence)) < MIN_CONFIDENCE {
        return None;
    }
    let lines = || found.chunk_by(|a, b| a.line == b.line);
    // A scan is rarely straight. Without this, the two ends of a table row would be on different lines.
    let slope = median(lines().filter(|line| line.len() >= 6).map(|line| {
        let (first, last) = (&line[..3], &line[line.len() - 3..]);
        let bottom = |words: &[Recognized]| words.iter().map(|word| word.rect.bottom).fold(f32::MAX, f32::min);
        (bottom(last) - bottom(first)) / (last[1].rect.centre().0 - first[1].rect.centre().0).max(1.0)
    }));
    // Capitals and digits are about 0.72 em tall, and Chinese characters about 0.9 em.
    let size_of = |line: &[Recognized]| {
        let baseline = median(line.iter().map(|word| word.rect.bottom - slope * word.rect.left));
        let top = quantile(line.iter().map(|word| word.rect.top - slope * word.rect.left), 0.25);
        (baseline - top).max(1.0) / if line[0].text.starts_with(is_unspaced) { 0.9 } else { 0.76 }
    };
    let usual = median(lines().flat_map(|line| std::iter::repeat_n(size_of(line), line.len())));
    let mut words = Vec::new();
    for line in lines() {
        let size = Some(size_of(line)).filter(|&size| size > 1.45 * usual).unwrap_or(usual);
        let baseline = quantile(line.iter().map(|word| word.rect.bottom - slope * word.rect.left), 0.3);
        for (index, word) in line.iter().enumerate() {
            // The boxes of neighbouring words can overlap, above all in Chinese.
            let next = line.get(index + 1).filter(|next| next.rect.left > word.rect.left);
            let right = next.map_or(word.rect.right, |next| word.rect.right.min(next.rect.left - 0.01 * size));
            let has_space_after = !word.text.ends_with(is_unspaced);
            let is_joined = !has_space_after && next.is_some_and(|next| next.rect.left - right < 1.2 * size);
            let right = next.filter(|_| is_joined).map_or(right, |next| next.rect.left);
            // Recognised boxes end at the ink, so they are widened to the advance that a font would have.
            let right = next.map_or(right, |next| right.max((right + 0.15 * size).min(next.rect.left - 0.2 * size)));
            words.push(Word {
                has_space_after,
                ..Word::new(visual_order(word.text), (word.rect.left, right), baseline, size)
            });
        }
    }
    Some(Page { words, height, ..Page::default() })
}
