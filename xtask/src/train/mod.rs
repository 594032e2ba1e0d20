//! Trains the model that chooses a page's main content. The same corpora give the same bytes.
//!
//! Each stage is trained on the scores of the stage before it. A stage scores its own training pages too well, so the
//! scores for a page come from a copy of that stage that was trained without the page's fold.

mod boost;
mod corpus;
mod labelled;
mod labels;
mod lexicon;
mod random;
mod report;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hermes_markdown::training::{self, Explanation, Forest, Lexicon, Matrix, Model};
use hermes_markdown::{Options, Provenance};

use boost::Samples;
use corpus::CorpusPage;
use labelled::{FOLDS, Labelled, fold_of};
use random::Random;
use report::{Report, Score};

/// The number of trees in each forest, and its learning rate.
const FIRST_FOREST: (usize, f32) = (70, 0.15);
const SECOND_FOREST: (usize, f32) = (150, 0.06);
/// A block with a lower weight is sampled in proportion to its weight, and then gets this weight.
const SAMPLE_WEIGHT: f32 = 0.008;
/// One page in this many has its word scores set to zero, because the lexicon knows no words of most languages.
const UNKNOWN_LANGUAGE_PERIOD: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders that hold `html/ID.html.gz` and `ground-truth/ID.json.gz`
    #[arg(required = true)]
    corpora: Vec<PathBuf>,
    /// Where to write the model
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/markdown/src/content/model.bin"))]
    model: PathBuf,
    /// Also convert each page with a model trained without its site, write DIR/CORPUS/ID.md, and print the scores
    #[arg(long, value_name = "DIR")]
    out_of_fold: Option<PathBuf>,
    /// Train nothing, and use the models that an earlier run saved in DIR. This measures a change to the rules quickly
    #[arg(long, requires = "out_of_fold")]
    reuse_folds: bool,
}

/// A set of folds, one bit each, that is left out of training.
type HeldOut = u8;

struct Trainer<'a> {
    pages: &'a [Labelled<'a>],
    lexicons: BTreeMap<HeldOut, Lexicon>,
    first_forests: BTreeMap<HeldOut, Forest>,
}

impl<'a> Trainer<'a> {
    fn training_pages(&self, held_out: HeldOut) -> impl Iterator<Item = &'a Labelled<'a>> + use<'a> {
        self.pages.iter().filter(move |page| held_out & 1 << page.fold == 0)
    }

    fn lexicon(&mut self, held_out: HeldOut) -> &Lexicon {
        let pages: Vec<_> = self.training_pages(held_out).collect();
        self.lexicons.entry(held_out).or_insert_with(|| lexicon::learn(&pages))
    }

    /// Computes the first forest's input for each training page, passes it through `finish`, and samples the rows.
    fn samples(&mut self, held_out: HeldOut, finish: impl Fn(&mut Self, &Labelled, Matrix) -> Matrix) -> Samples {
        let (mut samples, mut random) = (Samples::default(), Random::default());
        for (index, page) in self.training_pages(held_out).enumerate() {
            let mut scores = self.lexicon(held_out | 1 << page.fold).score(&page.example.tree);
            if index % UNKNOWN_LANGUAGE_PERIOD == 0 {
                scores.iter_mut().for_each(|[_, _, words]| *words = 0.0);
            }
            let rows = finish(self, page, page.example.first_input(&scores));
            for (block, (&label, &weight)) in page.labels.iter().zip(&page.weights).enumerate() {
                if random.fraction() * SAMPLE_WEIGHT < weight {
                    samples.push(rows.row(block), label, weight.max(SAMPLE_WEIGHT));
                }
            }
            samples.end_page();
        }
        samples
    }

    fn first_forest(&mut self, held_out: HeldOut) -> &Forest {
        if !self.first_forests.contains_key(&held_out) {
            let samples = self.samples(held_out, |_, _, rows| rows);
            self.first_forests.insert(held_out, boost::learn(&samples, FIRST_FOREST.0, FIRST_FOREST.1));
        }
        &self.first_forests[&held_out]
    }

    fn model(&mut self, held_out: HeldOut) -> Model {
        let samples = self.samples(held_out, |trainer, page, rows| {
            page.example.second_input(&rows, &trainer.first_forest(held_out | 1 << page.fold).score(&rows))
        });
        let second = boost::learn(&samples, SECOND_FOREST.0, SECOND_FOREST.1);
        Model { lexicon: self.lexicon(held_out).clone(), first: self.first_forest(held_out).clone(), second }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let corpora: Vec<Vec<CorpusPage>> =
        arguments.corpora.iter().map(|folder| corpus::read(folder)).collect::<Result<_>>()?;
    let largest = corpora.iter().map(Vec::len).max().unwrap_or(0);
    let mut pages = Vec::new();
    for corpus in &corpora {
        // A small corpus covers kinds of page that the largest one lacks, so its pages get more weight.
        let corpus_weight = (largest as f32 / corpus.len() as f32).powf(0.4);
        pages.extend(corpus.iter().filter_map(|source| Labelled::new(source, corpus_weight)));
    }
    ensure!((0..FOLDS).all(|fold| pages.iter().any(|page| page.fold == fold)), "too few sites to fill {FOLDS} folds");
    eprintln!("training on {} pages", pages.len());
    let mut trainer = Trainer { pages: &pages, lexicons: BTreeMap::new(), first_forests: BTreeMap::new() };
    if let Some(folder) = &arguments.out_of_fold {
        let mut report = Report::default();
        for fold in 0..FOLDS {
            eprintln!("fold {} of {FOLDS}", fold + 1);
            let file = folder.join(format!("fold-{fold}.bin"));
            if !arguments.reuse_folds {
                write(&file, &trainer.model(1 << fold).to_bytes(training::feature_hash()))?;
            }
            let bytes = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            let model = Model::from_bytes(&bytes, training::feature_hash())?;
            for source in corpora.iter().flatten().filter(|source| fold_of(source) == fold) {
                let labelled = pages.iter().find(|page| std::ptr::eq(page.source, source));
                report.add(source, evaluate(source, labelled, &model, &folder.join(&source.corpus))?);
            }
        }
        report.print();
    }
    if arguments.reuse_folds {
        return Ok(());
    }
    write(&arguments.model, &trainer.model(0).to_bytes(training::feature_hash()))
}

/// Converts a page to `ID.md` and scores it. `ID.tsv` gets the page's scores and then a line for each block.
fn evaluate(source: &CorpusPage, labelled: Option<&Labelled>, model: &Model, folder: &Path) -> Result<Score> {
    let document = training::convert(&source.page, &Options::default(), model)?;
    let score = Score::new(source, &document);
    let Score { precision, recall, f1 } = score;
    let mut table = format!("{}\t{f1:.3}\t{precision:.3}\t{recall:.3}\t{}\n", source.kind, source.truth.len());
    table.push_str("label\twords\tprobability\tkept\ttext\tpath\n");
    for (index, block) in training::explain(&source.page, model).into_iter().enumerate() {
        let Explanation { probability, is_kept, path, text } = block;
        let (label, words) =
            labelled.map_or((f32::NAN, 0), |page| (page.labels[index], page.example.words[index].len()));
        writeln!(table, "{label:.2}\t{words}\t{probability:.3}\t{}\t{text}\t{path}", u8::from(is_kept))?;
    }
    write(&folder.join(format!("{}.tsv", source.id)), table.as_bytes())?;
    write(&folder.join(format!("{}.md", source.id)), document.with_front_matter(&Provenance::default()).as_bytes())?;
    Ok(score)
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, bytes));
    written.with_context(|| format!("cannot write {}", file.display()))
}
