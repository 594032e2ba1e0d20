//! Scores Markdown as WCXB does: bag-of-words F1 for each page, then the mean.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hermes_markdown::training::words;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::corpus::CorpusPage;

#[derive(Default)]
struct Totals {
    pages: usize,
    precision: f64,
    recall: f64,
    f1: f64,
    half_lost: usize,
}

/// Totals for each corpus, and for each type of page in it.
#[derive(Default)]
pub struct Report(BTreeMap<(String, String), Totals>);

impl Report {
    pub fn add(&mut self, page: &CorpusPage, markdown: &str) {
        let mut wanted: HashMap<u64, usize> = HashMap::default();
        page.truth.iter().for_each(|&word| *wanted.entry(word).or_default() += 1);
        let (mut got, mut common) = (0, 0);
        for word in words(&rendered_text(markdown)) {
            got += 1;
            if let Some(count @ 1..) = wanted.get_mut(&word) {
                *count -= 1;
                common += 1;
            }
        }
        let ratio = |part: usize, whole: usize| {
            if got + page.truth.len() == 0 { 1.0 } else { part as f64 / whole.max(1) as f64 }
        };
        for kind in ["", &page.kind] {
            let totals = self.0.entry((page.corpus.clone(), kind.to_owned())).or_default();
            totals.pages += 1;
            totals.precision += ratio(common, got);
            totals.recall += ratio(common, page.truth.len());
            totals.f1 += ratio(2 * common, got + page.truth.len());
            totals.half_lost += usize::from(ratio(common, page.truth.len()) < 0.5);
        }
    }

    pub fn print(&self) {
        println!("{:26} pages     F1  precision  recall  half lost", "out of fold");
        for ((corpus, kind), totals) in &self.0 {
            let [f1, precision, recall, lost] =
                [totals.f1, totals.precision, totals.recall, 100.0 * totals.half_lost as f64]
                    .map(|sum| sum / totals.pages as f64);
            let name = if kind.is_empty() { corpus.clone() } else { format!("  {kind}") };
            println!("{name:26} {:5} {f1:.4} {precision:10.3} {recall:7.3} {lost:9.1}%", totals.pages);
        }
    }
}

fn rendered_text(markdown: &str) -> String {
    let (mut text, mut in_image) = (String::new(), false);
    for event in
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES)
    {
        match event {
            Event::Start(Tag::Image { .. }) => in_image = true,
            Event::End(TagEnd::Image) => in_image = false,
            Event::Text(part) | Event::Code(part) if !in_image => text.push_str(&part),
            _ => text.push(' '),
        }
    }
    text
}
