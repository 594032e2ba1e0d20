//! Scores passage search by how often the excerpt returned for a question contains its answer.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use hermes_markdown::{Options, Page, Provenance, Scope, Source, search};
use sha2::{Digest, Sha256};
use url::Url;

const QUESTIONS: &str = include_str!("passages/questions.tsv");
const BUDGETS: [usize; 3] = [2000, 4000, 8000];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that holds `wcxb-dev` and `mixed-dev`
    #[arg(required_unless_present = "locate")]
    corpus: Option<PathBuf>,
    /// Convert whole pages, and not only their main content
    #[arg(long)]
    whole_pages: bool,
    /// Print the hash and the length that identify these words in questions.tsv
    #[arg(long, value_name = "WORDS")]
    locate: Option<String>,
}

struct Question {
    page: &'static str,
    hash: &'static str,
    length: usize,
    text: &'static str,
}

impl Question {
    fn parse(line: &'static str) -> Option<Question> {
        let [page, hash, length, text] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
        Some(Question { page, hash, length: length.parse().ok()?, text })
    }

    fn is_answered_by(&self, markdown: &str) -> bool {
        letters(markdown).windows(self.length).any(|words| hash(words) == self.hash)
    }
}

/// Returns the letters and digits of some Markdown without its link URLs, so that formatting does not affect a match.
pub fn letters(markdown: &str) -> Vec<char> {
    let mut parts = markdown.split("](");
    let first = parts.next();
    let text = first.into_iter().chain(parts.map(|part| part.split_once(')').map_or(part, |(_, after)| after)));
    text.flat_map(str::chars).flat_map(char::to_lowercase).filter(|c| c.is_alphanumeric()).collect()
}

fn hash(letters: &[char]) -> String {
    let digest = Sha256::digest(letters.iter().collect::<String>());
    format!("{:016x}", digest.iter().take(8).fold(0u64, |number, &byte| number << 8 | u64::from(byte)))
}

fn unzipped(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Converts a page to the document that a crawl would store.
fn document(corpus: &Path, page: &str, scope: Scope) -> Result<String> {
    let (set, id) = page.split_once('/').context("a page is named SET/ID")?;
    let labels: serde_json::Value =
        serde_json::from_slice(&unzipped(&corpus.join(format!("{set}/ground-truth/{id}.json.gz")))?)?;
    let url = labels["url"].as_str().and_then(|url| Url::parse(url).ok());
    let html = unzipped(&corpus.join(format!("{set}/html/{id}.html.gz")))?;
    let page = Page::parse(&html, Source { url: url.as_ref(), content_type: None })?;
    Ok(page.convert(&Options { scope, ..Options::default() })?.with_front_matter(&Provenance::default()))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Some(corpus) = &arguments.corpus else {
        let words = letters(arguments.locate.as_deref().unwrap_or_default());
        println!("{}\t{}", hash(&words), words.len());
        return Ok(());
    };
    let lines = QUESTIONS.lines().filter(|line| !line.starts_with('#'));
    let questions: Vec<Question> = lines
        .map(|line| Question::parse(line).with_context(|| format!("bad question: {line}")))
        .collect::<Result<_>>()?;
    let mut documents = BTreeMap::new();
    for question in &questions {
        if !documents.contains_key(question.page) {
            let scope = if arguments.whole_pages { Scope::Page } else { Scope::Main };
            documents.insert(question.page, document(corpus, question.page, scope)?);
        }
    }
    let mut lengths: Vec<usize> = documents.values().map(|document| document.chars().count()).collect();
    lengths.sort_unstable();
    println!(
        "{} pages of {} to {} characters, median {}",
        lengths.len(),
        lengths[0],
        lengths[lengths.len() - 1],
        lengths[lengths.len() / 2]
    );
    let share = |found: &dyn Fn(&Question, &str) -> bool| {
        let answered: Vec<&Question> =
            questions.iter().filter(|question| found(question, &documents[question.page])).collect();
        let is_cjk = |question: &Question| question.page.starts_with("mixed");
        let cjk = (
            answered.iter().filter(|question| is_cjk(question)).count(),
            questions.iter().filter(|question| is_cjk(question)).count(),
        );
        let percent = 100.0 * answered.len() as f64 / questions.len() as f64;
        format!("{}/{} ({percent:.1}%), Chinese and Japanese {}/{}", answered.len(), questions.len(), cjk.0, cjk.1)
    };
    println!("in the whole document: {}", share(&|question, document| question.is_answered_by(document)));
    for budget in BUDGETS {
        let searched = share(&|question, document| {
            let found = question.is_answered_by(&search::search(document, question.text, budget, usize::MAX).excerpt);
            if !found && budget == BUDGETS[1] {
                let cause = if question.is_answered_by(document) { "missed" } else { "not in the document" };
                eprintln!("  {cause}: {} {}", question.page, question.text);
            }
            found
        });
        let opened =
            share(&|question, document| question.is_answered_by(search::opening(document, budget, usize::MAX).text));
        println!("within {budget}: search {searched}; the page's opening {opened}");
    }
    let start = Instant::now();
    for question in &questions {
        std::hint::black_box(search::search(&documents[question.page], question.text, BUDGETS[1], usize::MAX));
    }
    println!("{:.1?} a search", start.elapsed() / questions.len() as u32);
    Ok(())
}
