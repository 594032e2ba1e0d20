//! Trains the stages of the model in order.
//!
//! Each stage is trained on the scores of the stage before it. A stage scores its own training pages too well, so the
//! scores for a page come from a copy of that stage that was trained without the page's fold.

use std::collections::BTreeMap;
use std::thread;

use hermes_markdown::training::{Lexicon, Matrix, Model, Stage};

use super::labelled::Labelled;
use super::random::Random;
use super::samples::Samples;
use super::{boost, lexicon, network};

const FIRST_STAGE: StageSize = StageSize { trees: 60, tree_rate: 0.17, epochs: 6 };
const SECOND_STAGE: StageSize = StageSize { trees: 120, tree_rate: 0.075, epochs: 8 };
/// A block with a lower weight is sampled in proportion to its weight, and then gets this weight.
const SAMPLE_WEIGHT: f32 = 0.008;
/// One page in this many has its word scores set to zero, because the lexicon knows no words of most languages.
const UNKNOWN_LANGUAGE_PERIOD: usize = 5;

struct StageSize {
    trees: usize,
    tree_rate: f32,
    /// The number of passes that the network makes over the samples.
    epochs: usize,
}

impl StageSize {
    fn learn(&self, samples: &Samples) -> Stage {
        thread::scope(|scope| {
            let network = scope.spawn(|| network::learn(samples, self.epochs));
            let forest = boost::learn(samples, self.trees, self.tree_rate);
            Stage { forest, network: network.join().expect("training does not panic") }
        })
    }
}

/// A set of folds, one bit each, that is left out of training.
type HeldOut = u8;

/// Trains models, and keeps the earlier stages so that several models can share them.
pub struct Trainer<'a> {
    pages: &'a [Labelled<'a>],
    lexicons: BTreeMap<HeldOut, Lexicon>,
    first_stages: BTreeMap<HeldOut, Stage>,
}

impl<'a> Trainer<'a> {
    pub fn new(pages: &'a [Labelled<'a>]) -> Self {
        Trainer { pages, lexicons: BTreeMap::new(), first_stages: BTreeMap::new() }
    }

    pub fn model(&mut self, held_out: HeldOut) -> Model {
        let samples = self.samples(held_out, |trainer, page, input| {
            let logits = trainer.first_stage(held_out | 1 << page.fold).score(&input);
            page.example.second_input(&input, &logits)
        });
        let second = SECOND_STAGE.learn(&samples);
        Model { lexicon: self.lexicon(held_out).clone(), first: self.first_stage(held_out).clone(), second }
    }

    fn first_stage(&mut self, held_out: HeldOut) -> &Stage {
        if !self.first_stages.contains_key(&held_out) {
            let samples = self.samples(held_out, |_, page, input| ((0..page.labels.len()).collect(), input));
            self.first_stages.insert(held_out, FIRST_STAGE.learn(&samples));
        }
        &self.first_stages[&held_out]
    }

    fn lexicon(&mut self, held_out: HeldOut) -> &Lexicon {
        let pages = self.training_pages(held_out);
        self.lexicons.entry(held_out).or_insert_with(|| lexicon::learn(&pages.collect::<Vec<_>>()))
    }

    fn training_pages(&self, held_out: HeldOut) -> impl Iterator<Item = &'a Labelled<'a>> + use<'a> {
        self.pages.iter().filter(move |page| held_out & 1 << page.fold == 0)
    }

    /// Computes the first stage's input for each training page, passes it through `finish`, and samples the rows.
    /// `finish` returns the blocks to train on, and a row for each.
    fn samples(
        &mut self,
        held_out: HeldOut,
        finish: impl Fn(&mut Self, &Labelled, Matrix) -> (Vec<usize>, Matrix),
    ) -> Samples {
        let (mut samples, mut random) = (Samples::default(), Random::default());
        for (index, page) in self.training_pages(held_out).enumerate() {
            let mut scores = self.lexicon(held_out | 1 << page.fold).score(&page.example.tree);
            if index % UNKNOWN_LANGUAGE_PERIOD == 0 {
                scores.iter_mut().for_each(|[_, _, words]| *words = 0.0);
            }
            let (blocks, input) = finish(self, page, page.example.first_input(&scores));
            for (row, block) in blocks.into_iter().enumerate() {
                let (label, weight) = (page.labels[block], page.weights[block]);
                if random.fraction() * SAMPLE_WEIGHT < weight {
                    samples.push(input.row(row), label, weight.max(SAMPLE_WEIGHT));
                }
            }
            samples.end_page();
        }
        samples
    }
}
