//! Times the converter, the alternatives and a bare parse over a corpus in WCXB's layout, on one thread.
//!
//! The converters take turns on each page, so that other load on the machine affects them equally.

use std::hint::black_box;
use std::panic::catch_unwind;
use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;
use hermes_bench::{dom_smoothie, files_of_corpus, hermes, read, trafilatura};
use hermes_markdown::Page;
use url::Url;

/// Takes a page and its URL, and returns the size of the output.
type Converter = fn(&str, Option<&Url>) -> Option<usize>;

const CONVERTERS: [(&str, Converter); 5] = [
    ("html5ever, parsing only", |html, _| Some(scraper::Html::parse_document(html).tree.nodes().count())),
    ("hermes, parsing only", |html, url| {
        Some(black_box(Page::parse_str(html, url).ok()?).title().map_or(0, |title| title.len()))
    }),
    ("hermes", hermes),
    ("dom_smoothie", |html, url| Some(dom_smoothie(html, url)?.len())),
    ("rs-trafilatura", |html, url| Some(trafilatura(html, url)?.content_markdown?.len())),
];

fn main() -> Result<()> {
    let mut times: [Vec<Duration>; CONVERTERS.len()] = Default::default();
    let mut failures = [0; CONVERTERS.len()];
    let mut bytes = 0;
    for file in files_of_corpus()? {
        let (html, url) = read(&file)?;
        bytes += html.len();
        for (index, (_, converter)) in CONVERTERS.iter().enumerate() {
            let start = ThreadTime::now();
            let output = catch_unwind(|| black_box(converter(&html, url.as_ref())));
            times[index].push(start.elapsed());
            failures[index] += usize::from(!matches!(output, Ok(Some(_))));
        }
    }
    let pages = times[0].len();
    println!("{pages} pages, {} MB\n", bytes / 1_000_000);
    println!("| | CPU | against the bare parse | median page | slowest page | no result |\n|---|---|---|---|---|---|");
    let bare = times[0].iter().sum::<Duration>().as_secs_f64();
    for (((name, _), mut times), failures) in CONVERTERS.into_iter().zip(times).zip(failures) {
        times.sort();
        let total = times.iter().sum::<Duration>().as_secs_f64();
        println!(
            "| {name} | {total:.2} s | {:.2} | {:.1?} | {:.0?} | {failures} |",
            total / bare,
            times[pages / 2],
            times[pages - 1]
        );
    }
    Ok(())
}
