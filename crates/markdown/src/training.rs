//! The interface for `cargo xtask train`. The trainer calls the feature code that ships, so that the model is trained
//! on exactly the features that it receives later.

pub use crate::content::block_tree::BlockTree;
pub use crate::content::explain::Explanation;
pub use crate::content::forest::{Forest, TREE_DEPTH, Tree, probability};
pub use crate::content::lexicon::{LEXICON_VIEWS, Lexicon};
pub use crate::content::matrix::Matrix;
pub use crate::content::model::{Model, Stage};
pub use crate::content::network::{HIDDEN_UNITS, Input, Network, squash};
pub use crate::content::scoring::feature_hash;
use crate::content::{self, context, explain, features};
use crate::convert::find_records;
use crate::document::{Document, Error};
use crate::html::Page;
use crate::metadata;
use crate::options::Options;

/// A page split into blocks, ready to be labelled.
pub struct Example {
    /// The page's blocks and the elements that hold them.
    pub tree: BlockTree,
    /// The words of each block, hashed by [`words`].
    pub words: Vec<Vec<u64>>,
    /// Training scores every block.
    scored: Vec<usize>,
    features: Matrix,
}

impl Example {
    /// Returns `None` for a page that is converted without the model, because it has no text or too many blocks.
    pub fn new(page: &Page) -> Option<Example> {
        let reading = metadata::read(page);
        let tree = BlockTree::build(page, reading.headline, &find_records(page, &reading))?;
        let words = tree.block_words(page);
        let scored: Vec<usize> = (0..words.len()).collect();
        Some(Example { words, features: features::describe(page, &tree, &reading, &scored), scored, tree })
    }

    /// Returns the input of the first stage.
    pub fn first_input(&self, lexicon_scores: &[[f32; LEXICON_VIEWS]]) -> Matrix {
        context::with_lexicon(&self.tree, &self.features, lexicon_scores, &self.scored)
    }

    /// Returns the blocks that the second stage scores, and its input for them.
    pub fn second_input(&self, first_input: &Matrix, first_logits: &[f32]) -> (Vec<usize>, Matrix) {
        context::with_first_pass(&self.tree, first_input, &self.scored, first_logits)
    }
}

/// Returns the hash of each word in lower case. Each Chinese or Japanese character counts as a word.
pub fn words(text: &str) -> impl Iterator<Item = u64> {
    crate::text::words(text)
}

/// What was decided about a page.
pub struct PageExplanation {
    /// The decision about each block, in the order of [`Example::words`].
    pub blocks: Vec<Explanation>,
    /// Whether the result reports that much text was left out.
    pub omits_text: bool,
    /// Whether the page was recognised as documentation.
    pub is_documentation: bool,
}

/// Describes how the main content of a page is chosen with the given model.
pub fn explain(page: &Page, model: &Model) -> PageExplanation {
    let reading = metadata::read(page);
    let records = find_records(page, &reading);
    let choice = content::choose(page, &reading, &[], &records, Some(model));
    let blocks = explain::explain(page, &reading, &records, model, &choice.keep);
    PageExplanation { blocks, omits_text: choice.omits_text, is_documentation: records.is_documentation }
}

/// Converts a page with the given model instead of the built-in one.
pub fn convert(page: &Page, options: &Options, model: &Model) -> Result<Document, Error> {
    page.convert_with(options, Some(model))
}
