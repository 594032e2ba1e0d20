//! Removes the glyphs that a reader cannot see, and those that are printed twice to look bold.

use foldhash::HashMap;

use super::drawing::{Colour, Drawing, Glyph, Shape};
use super::geometry::Rect;

const WHITE: Colour = [255; 3];
/// Colours that differ by less than this in every channel look the same.
const MIN_CONTRAST: u8 = 10;
/// Smaller text, in points, cannot be read.
const MIN_FONT_SIZE: f32 = 1.0;
/// The page is indexed in this many horizontal strips.
const STRIPS: usize = 128;
/// The most shapes that are indexed in one strip. Text in a fuller strip is assumed to be visible.
const MAX_SHAPES_PER_STRIP: usize = 1000;

/// Finds the shapes at a point.
pub(super) struct ShapeIndex<'a> {
    shapes: &'a [Shape],
    strips: Vec<Vec<usize>>,
    height: f32,
}

impl<'a> ShapeIndex<'a> {
    pub fn new(shapes: &'a [Shape], page: Rect) -> Self {
        let mut index = ShapeIndex { shapes, strips: vec![Vec::new(); STRIPS], height: page.height() };
        for (number, shape) in shapes.iter().enumerate() {
            let strips = index.strip(shape.rect.top)..=index.strip(shape.rect.bottom);
            index.strips[strips]
                .iter_mut()
                .filter(|strip| strip.len() < MAX_SHAPES_PER_STRIP)
                .for_each(|strip| strip.push(number));
        }
        index
    }

    fn strip(&self, y: f32) -> usize {
        ((y / self.height * STRIPS as f32) as usize).min(STRIPS - 1)
    }

    /// The shapes at a point with their numbers, from the topmost down.
    fn at(&self, point: (f32, f32)) -> impl Iterator<Item = (usize, &'a Shape)> {
        let shapes = self.strips[self.strip(point.1)].iter().rev().map(|&number| (number, &self.shapes[number]));
        shapes.filter(move |(_, shape)| shape.rect.contains(point))
    }

    /// The edges of filled rectangles at which the colour changes. They separate table cells as lines do.
    pub fn colour_edges(&self) -> Vec<Rect> {
        let colour = |point| self.at(point).next().map_or(Some(WHITE), |(_, shape)| shape.colour);
        let mut edges = Vec::new();
        for shape in self.shapes.iter().filter(|shape| shape.colour.is_some() && shape.is_opaque).take(5000) {
            let (Rect { left, top, right, bottom }, (x, y)) = (shape.rect, shape.rect.centre());
            for side in [left, right].into_iter().filter(|side| colour((side - 0.3, y)) != colour((side + 0.3, y))) {
                edges.push(Rect::between((side, top), (side, bottom)));
            }
            for side in [top, bottom].into_iter().filter(|side| colour((x, side - 0.3)) != colour((x, side + 0.3))) {
                edges.push(Rect::between((left, side), (right, side)));
            }
        }
        edges
    }

    fn covers(&self, glyph: &Glyph) -> Option<&'a Shape> {
        if glyph.shapes_below == self.shapes.len() {
            return None;
        }
        let above = self.at(glyph.centre()).take_while(|(number, _)| *number >= glyph.shapes_below);
        let hides = |shape: &&Shape| {
            shape.is_opaque
                && shape.rect.contains(glyph.point(0.25, 0.1))
                && shape.rect.contains(glyph.point(0.75, 0.55))
        };
        above.map(|(_, shape)| shape).find(hides)
    }

    fn has_contrast(&self, glyph: &Glyph) -> bool {
        let Some(ink) = glyph.colour else { return true };
        let differs = |other: Colour| ink.iter().zip(other).any(|(a, b)| a.abs_diff(b) >= MIN_CONTRAST);
        for (_, shape) in self.at(glyph.centre()).filter(|(number, _)| *number < glyph.shapes_below) {
            if shape.colour.is_none_or(differs) {
                return true;
            } else if shape.is_opaque {
                return false;
            }
        }
        differs(WHITE)
    }

    fn is_crowded(&self, glyph: &Glyph) -> bool {
        self.strips[self.strip(glyph.centre().1)].len() == MAX_SHAPES_PER_STRIP
    }
}

/// The share of the page that images cover.
pub(super) fn image_share(drawing: &Drawing) -> f32 {
    drawing.shapes.iter().filter(|shape| shape.is_image).map(|shape| shape.rect.area()).sum::<f32>()
        / drawing.bounds.area()
}

/// Removes the hidden glyphs. Returns true if the page is a scan whose invisible text layer was kept.
pub(super) fn remove_hidden_glyphs(drawing: &mut Drawing) -> bool {
    #[derive(PartialEq)]
    enum Visibility {
        Visible,
        Hidden,
        /// Invisible text on an image, or any text under one. OCR programs write either.
        TextLayer,
    }
    let index = ShapeIndex::new(&drawing.shapes, drawing.bounds);
    let visibility = |glyph: &Glyph| match index.covers(glyph) {
        _ if glyph.size < MIN_FONT_SIZE => Visibility::Hidden,
        Some(shape) if shape.is_image => Visibility::TextLayer,
        Some(_) => Visibility::Hidden,
        None if !glyph.is_invisible && (index.has_contrast(glyph) || index.is_crowded(glyph)) => Visibility::Visible,
        None if index.at(glyph.centre()).any(|(_, shape)| shape.is_image) => Visibility::TextLayer,
        None => Visibility::Hidden,
    };
    let all: Vec<Visibility> = drawing.glyphs.iter().map(visibility).collect();
    let count = |wanted: Visibility| all.iter().filter(|&visibility| *visibility == wanted).count();
    let is_scan = image_share(drawing) > 0.25 && count(Visibility::TextLayer) > 2 * count(Visibility::Visible);
    let mut all = all.into_iter();
    drawing.glyphs.retain(|_| match all.next() {
        Some(Visibility::TextLayer) => is_scan,
        visibility => visibility == Some(Visibility::Visible),
    });
    remove_overprinting(drawing);
    is_scan
}

/// Keeps the first of several equal glyphs at nearly the same position.
fn remove_overprinting(drawing: &mut Drawing) {
    const ROWS: usize = 300;
    let mut seen: HashMap<(char, i16, i16), (f32, f32)> = HashMap::default();
    // A glyph can repeat another only where the text goes back to the left, so the other rows need no search.
    let row =
        |glyph: &Glyph| (glyph.origin.1 / drawing.bounds.height() * ROWS as f32).clamp(0.0, ROWS as f32) as usize + 1;
    let (mut ends, mut goes_back) = ([f32::MIN; ROWS + 3], [false; ROWS + 3]);
    for glyph in &drawing.glyphs {
        let near = row(glyph) - 1..=row(glyph) + 1;
        if ends[near.clone()].iter().any(|&end| glyph.origin.0 <= end + 0.12 * glyph.size) {
            goes_back[near].fill(true);
        }
        ends[row(glyph)] = ends[row(glyph)].max(glyph.origin.0);
    }
    let text = &drawing.text;
    drawing.glyphs.retain(|glyph| {
        let letter = goes_back[row(glyph)].then(|| text[glyph.text.clone()].chars().next()).flatten();
        let (Some(letter), (x, y)) = (letter, glyph.origin) else { return true };
        // A cell is narrower than the glyph, so that the two letters of `ll` are in different cells, and both stay.
        let side = (0.9 * glyph.advance).max(0.2);
        let tolerance = (0.45 * side).min(0.12 * glyph.size);
        let cell = |at: f32| (at / side) as i16;
        let cells = |at: f32| cell(at - tolerance)..=cell(at + tolerance);
        let is_near = |other: &(f32, f32)| (other.0 - x).abs() <= tolerance && (other.1 - y).abs() <= tolerance;
        let is_repeat =
            cells(x).any(|column| cells(y).any(|row| seen.get(&(letter, column, row)).is_some_and(is_near)));
        if !is_repeat {
            seen.insert((letter, cell(x), cell(y)), (x, y));
        }
        !is_repeat
    });
}
