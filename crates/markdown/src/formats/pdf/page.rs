//! The words and rules of a page, which are all that layout analysis reads. They come from a PDF or from OCR.

use std::rc::Rc;

use super::geometry::{Rect, Rules};

#[derive(Default)]
pub(super) struct Page {
    /// The visible words, in the order in which they were drawn.
    pub words: Vec<Word>,
    pub rules: Rules,
    /// The bounds of curves and diagonal lines, which indicate a chart or a drawing.
    pub curves: Vec<Rect>,
    pub height: f32,
}

/// Characters in one style with no space between them. A word in several styles is several of these.
#[derive(Clone, Debug, Default)]
pub(super) struct Word {
    pub text: String,
    pub rect: Rect,
    pub baseline: f32,
    /// The font size in points.
    pub size: f32,
    pub is_bold: bool,
    pub is_monospace: bool,
    pub is_struck: bool,
    /// The text runs in another direction than the page's. It is then a whole phrase, with its spaces.
    pub is_rotated: bool,
    /// The file has a space character after the word. Many files only leave a gap.
    pub has_space_after: bool,
    pub link: Option<Rc<str>>,
    /// The marked-content identifier, by which a tagged PDF refers to the text.
    pub mcid: Option<i32>,
}

impl Word {
    pub fn new(text: String, (left, right): (f32, f32), baseline: f32, size: f32) -> Word {
        let rect = Rect { left, top: baseline - 0.75 * size, right, bottom: baseline + 0.2 * size };
        Word { text, rect, baseline, size, ..Word::default() }
    }

    /// The distance to a word on the right, as a multiple of the font size.
    pub fn gap_to(&self, next: &Word) -> f32 {
        (next.rect.left - self.rect.right) / self.size.max(next.size)
    }
}
