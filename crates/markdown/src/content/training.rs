//! What `cargo xtask train` needs, so that the model learns from the very features that it is later given.

pub use super::block_tree::Outline;
pub use super::features::Rows;
pub use super::model::{Forest, LEXICON_VIEWS, Lexicon, Model, TREE_DEPTH, Tree, probability};
use super::{block_tree, context, features};
use crate::document::{Document, Error};
use crate::html::Page;
use crate::metadata;
use crate::options::Options;

/// A page, ready to be labelled and learned from.
pub struct Example {
    /// Its blocks and their tree.
    pub outline: Outline,
    /// The words of each block, by [`words`].
    pub words: Vec<Vec<u64>>,
    plain: Rows,
}

impl Example {
    /// `None` for a page that the model would not be asked about.
    pub fn new(page: &Page) -> Option<Example> {
        let reading = metadata::read(page);
        let outline = super::outline(page, &reading)?;
        let words = outline.blocks.iter().map(|block| block_tree::visible_texts(page, block).flat_map(words).collect());
        Some(Example { words: words.collect(), plain: features::describe(page, &outline, &reading), outline })
    }

    /// Every token that a lexicon could weigh, with repeats.
    pub fn tokens(&self) -> &[u32] {
        &self.outline.tokens
    }

    /// The input of the first forest.
    pub fn first_rows(&self, lexicon_scores: &[[f32; LEXICON_VIEWS]]) -> Rows {
        context::with_lexicon(&self.outline, &self.plain, lexicon_scores)
    }

    /// The input of the second forest.
    pub fn second_rows(&self, first_rows: &Rows, first_logits: &[f32]) -> Rows {
        context::with_first_pass(&self.outline, first_rows, first_logits)
    }
}

/// The hash of each word in lower case. Chinese and Japanese count by the character.
pub fn words(text: &str) -> impl Iterator<Item = u64> {
    crate::text::words(text)
}

/// Converts a page with another model in place of the built-in one.
pub fn convert(page: &Page, options: &Options, model: &Model) -> Result<Document, Error> {
    page.convert_with(options, Some(model))
}
