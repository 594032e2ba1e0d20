//! Trains the model that chooses a page's main content. The same corpora give the same bytes.

mod boost;
mod corpus;
mod labelled;
mod labels;
mod lexicon;
mod network;
mod random;
mod report;
mod samples;
mod trainer;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hermes_markdown::training::{self, Explanation, Model, PageExplanation};
use hermes_markdown::{Options, Provenance};

use corpus::CorpusPage;
use labelled::{FOLDS, Labelled, fold_of};
use report::{Report, Score};
use trainer::Trainer;

/// A corpus's pages are weighted by the size of the largest corpus over its own size, raised to this power.
const CORPUS_WEIGHT_EXPONENT: f32 = 0.4;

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

pub fn run(arguments: &Arguments) -> Result<()> {
    let corpora: Vec<Vec<CorpusPage>> =
        arguments.corpora.iter().map(|folder| corpus::read(folder)).collect::<Result<_>>()?;
    let largest = corpora.iter().map(Vec::len).max().unwrap_or(0);
    let mut pages = Vec::new();
    for corpus in &corpora {
        // A small corpus covers kinds of page that the largest one lacks, so its pages get more weight.
        let corpus_weight = (largest as f32 / corpus.len() as f32).powf(CORPUS_WEIGHT_EXPONENT);
        pages.extend(corpus.iter().filter_map(|source| Labelled::new(source, corpus_weight)));
    }
    ensure!((0..FOLDS).all(|fold| pages.iter().any(|page| page.fold == fold)), "too few sites to fill {FOLDS} folds");
    eprintln!("training on {} pages", pages.len());
    let mut trainer = Trainer::new(&pages);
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
    let PageExplanation { blocks, omits_text, is_documentation } = training::explain(&source.page, model);
    let mut table = format!(
        "{}\t{f1:.4}\t{precision:.3}\t{recall:.3}\t{}\t{omits_text}\t{is_documentation}\n",
        source.kind,
        source.truth.len()
    );
    table.push_str("label\twords\tprobability\tkept\trecord\ttext\tpath\n");
    for (index, block) in blocks.into_iter().enumerate() {
        let Explanation { probability, is_kept, record, path, text } = block;
        let (label, words) =
            labelled.map_or((f32::NAN, 0), |page| (page.labels[index], page.example.words[index].len()));
        writeln!(table, "{label:.2}\t{words}\t{probability:.3}\t{}\t{record}\t{text}\t{path}", u8::from(is_kept))?;
    }
    write(&folder.join(format!("{}.tsv", source.id)), table.as_bytes())?;
    write(&folder.join(format!("{}.md", source.id)), document.with_front_matter(&Provenance::default()).as_bytes())?;
    Ok(score)
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, bytes));
    written.with_context(|| format!("cannot write {}", file.display()))
}
