//! A corpus page with a label and a weight for each block.

use hermes_markdown::training::Example;

use super::corpus::CorpusPage;
use super::labels;
use super::random::Random;

pub const FOLDS: usize = 5;
/// A block's weight is its size divided by a blend of the content's size and this share of the whole page's size.
/// The blend stops a page with little content and much boilerplate from dominating the loss.
const PAGE_SIZE_SHARE: f32 = 0.1;

/// Assigns folds by site, so that no site has pages in two folds.
pub fn fold_of(source: &CorpusPage) -> usize {
    (source.site.bytes().fold(0, |hash, byte| Random(hash ^ u64::from(byte)).next()) % FOLDS as u64) as usize
}

pub struct Labelled<'a> {
    pub source: &'a CorpusPage,
    pub fold: usize,
    pub example: Example,
    pub labels: Vec<f32>,
    /// An estimate of how much each block affects its page's F1.
    pub weights: Vec<f32>,
}

impl<'a> Labelled<'a> {
    /// Returns `None` if most of the labelled content is not in the page, as when it was saved before its scripts ran.
    pub fn new(source: &'a CorpusPage, corpus_weight: f32) -> Option<Self> {
        source.truth.first()?;
        let example = Example::new(&source.page)?;
        let labels = labels::align(&example.words, &source.truth);
        let sizes = || example.words.iter().map(|words| words.len() as f32);
        let found: f32 = sizes().zip(&labels).map(|(size, label)| size * label).sum();
        let scale = (1.0 - PAGE_SIZE_SHARE) * source.truth.len() as f32 + PAGE_SIZE_SHARE * sizes().sum::<f32>();
        let weights = sizes().map(|size| (corpus_weight * (size + 1.0) / scale).min(0.3)).collect();
        (found > 0.4 * source.truth.len() as f32).then_some(Labelled {
            source,
            fold: fold_of(source),
            example,
            labels,
            weights,
        })
    }
}
