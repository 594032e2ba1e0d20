//! Scores Markdown as WCXB does: bag-of-words F1 for each page, then the mean.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hermes_markdown::Document;
use hermes_markdown::training::words;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::corpus::CorpusPage;

/// A longer heading in a forum thread is not taken for the heading of a post.
const MAX_POST_HEADING_WORDS: usize = 30;

/// The scores of one page.
#[derive(Clone, Copy)]
pub struct Score {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl Score {
    pub fn new(page: &CorpusPage, document: &Document) -> Score {
        let (text, headings) = rendered_words(&document.body);
        if !page.snippets.is_empty() {
            // Snippets can measure only recall.
            let is_kept = |snippet: &&Vec<u64>| text.windows(snippet.len()).any(|window| window == *snippet);
            let recall = page.snippets.iter().filter(is_kept).count() as f64 / page.snippets.len() as f64;
            return Score { precision: f64::NAN, recall, f1: f64::NAN };
        }
        if text.is_empty() && page.truth.is_empty() {
            return Score { precision: 1.0, recall: 1.0, f1: 1.0 };
        }
        let mut surplus: HashMap<u64, i32> = HashMap::default();
        text.iter().for_each(|&word| *surplus.entry(word).or_default() += 1);
        page.truth.iter().for_each(|&word| *surplus.entry(word).or_default() -= 1);
        let common = text.len() as f64 - surplus.values().map(|&count| f64::from(count.max(0))).sum::<f64>();
        // The labels of a thread often leave out the authors, so the words of a post's heading are not counted as extra.
        let mut returned = text.len() as f64;
        for word in headings.iter().filter(|_| page.kind == "forum") {
            if let Some(count @ 1..) = surplus.get_mut(word) {
                *count -= 1;
                returned -= 1.0;
            }
        }
        let wanted = page.truth.len() as f64;
        Score {
            precision: common / returned.max(1.0),
            recall: common / wanted.max(1.0),
            f1: 2.0 * common / (returned + wanted).max(1.0),
        }
    }
}

/// The scores for each corpus, and for each type of page in it.
#[derive(Default)]
pub struct Report(BTreeMap<(String, String), Vec<Score>>);

impl Report {
    pub fn add(&mut self, page: &CorpusPage, score: Score) {
        for kind in ["", &page.kind] {
            self.0.entry((page.corpus.clone(), kind.to_owned())).or_default().push(score);
        }
    }

    pub fn print(&self) {
        println!("{:26} pages     F1  precision  recall  half lost", "out of fold");
        for ((corpus, kind), scores) in &self.0 {
            let mean = |value: fn(&Score) -> f64| scores.iter().map(value).sum::<f64>() / scores.len() as f64;
            let name = if kind.is_empty() { corpus.clone() } else { format!("  {kind}") };
            println!(
                "{name:26} {:5} {:.4} {:10.3} {:7.3} {:9.1}%",
                scores.len(),
                mean(|score| score.f1),
                mean(|score| score.precision),
                mean(|score| score.recall),
                mean(|score| if score.recall < 0.5 { 100.0 } else { 0.0 }),
            );
        }
    }
}

/// Returns the words that a reader sees, and those of them that are in short headings below the title.
fn rendered_words(markdown: &str) -> (Vec<u64>, Vec<u64>) {
    let (mut text, mut headings) = (String::new(), Vec::new());
    let (mut in_image, mut heading_start) = (false, 0);
    for event in
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES)
    {
        match event {
            Event::Start(Tag::Image { .. }) => in_image = true,
            Event::End(TagEnd::Image) => in_image = false,
            Event::Text(part) | Event::Code(part) if !in_image => text.push_str(&part),
            Event::Start(Tag::Heading { .. }) => {
                text.push(' ');
                heading_start = text.len();
            }
            Event::End(TagEnd::Heading(level)) => {
                let heading: Vec<u64> = words(&text[heading_start..]).collect();
                if level != HeadingLevel::H1 && heading.len() <= MAX_POST_HEADING_WORDS {
                    headings.extend(heading);
                }
                text.push(' ');
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link) => {}
            _ => text.push(' '),
        }
    }
    (words(&text).collect(), headings)
}
