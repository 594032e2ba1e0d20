//! Runs the detector over saved pages, offline, and counts its verdicts.
//!
//! Each argument is a corpus in WCXB's layout: `html/ID.html.gz` beside `ground-truth/ID.json.gz`, gzipped or not. Every
//! page is real content, so any challenge or login wall is a false alarm, and makes the exit code 1.

use std::{
    collections::BTreeMap,
    error::Error,
    fs,
    io::Read,
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

use hermes_core::{
    detect::{Observation, Policy, Verdict, detect},
    sites::Sites,
};
use hermes_fetch::HeaderMap;
use hermes_markdown::{Page, Source};
use url::Url;

type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Tally {
    verdicts: BTreeMap<String, usize>,
    pages: u32,
    false_alarms: usize,
    parsing: Duration,
    detecting: Duration,
}

fn main() -> ExitCode {
    let corpora: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let (mut tally, sites) = (Tally::default(), Sites::built_in());
    for corpus in &corpora {
        if let Err(error) = tally.add_corpus(corpus, &sites) {
            eprintln!("{}: {error}", corpus.display());
            return ExitCode::from(2);
        }
    }
    if tally.pages == 0 {
        eprintln!("usage: detect_corpus CORPUS...  (folders that hold html/ and ground-truth/)");
        return ExitCode::from(2);
    }
    for (verdict, count) in &tally.verdicts {
        println!("{count:6} {:5.1}%  {verdict}", 100.0 * *count as f64 / f64::from(tally.pages));
    }
    let Tally { pages, parsing, detecting, false_alarms, .. } = tally;
    println!(
        "{pages:6} pages, each parsed in {:.2?} and classified in {:.2?} on average",
        parsing / pages,
        detecting / pages
    );
    ExitCode::from(u8::from(false_alarms > 0))
}

impl Tally {
    fn add_corpus(&mut self, corpus: &Path, sites: &Sites) -> Fallible<()> {
        let mut names =
            fs::read_dir(corpus.join("html"))?.map(|entry| Ok(entry?.file_name())).collect::<Fallible<Vec<_>>>()?;
        names.sort();
        for name in names {
            let name = name.to_string_lossy();
            let Some(id) = name.trim_end_matches(".gz").strip_suffix(".html") else { continue };
            self.add_page(corpus, id, sites).map_err(|error| format!("page {id}: {error}"))?;
        }
        Ok(())
    }

    fn add_page(&mut self, corpus: &Path, id: &str, sites: &Sites) -> Fallible<()> {
        let label: serde_json::Value = serde_json::from_slice(&read(&corpus.join(format!("ground-truth/{id}.json")))?)?;
        let url =
            Url::parse(label["url"].as_str().unwrap_or_default()).or(Url::parse("https://unknown.example/page"))?;
        let html = read(&corpus.join(format!("html/{id}.html")))?;

        let began = Instant::now();
        let page = Page::parse(&html, Source { url: Some(&url), content_type: None })?;
        let parsed = Instant::now();
        let headers = &HeaderMap::new();
        let observation =
            Observation { asked: &url, url: &url, status: 200, headers, page: Some(&page), rendered: false };
        let verdict = detect(&observation, &Policy::default(), sites);
        self.detecting += parsed.elapsed();
        self.parsing += parsed - began;

        if verdict != Verdict::Content {
            let labelled = label["ground_truth"]["main_content"].as_str().map_or(0, str::len);
            let visible = page.visible_text(1 << 20).len();
            println!("{id}\t{verdict:?}\t{visible} bytes visible, {labelled} labelled\t{url}");
        }
        self.pages += 1;
        self.false_alarms += usize::from(matches!(verdict, Verdict::Challenge(_) | Verdict::LoginWall(_)));
        *self.verdicts.entry(format!("{verdict:?}")).or_default() += 1;
        Ok(())
    }
}

/// The file at `path`, or the unpacked one at `path.gz`.
fn read(path: &Path) -> Fallible<Vec<u8>> {
    let Ok(packed) = fs::File::open(path.with_added_extension("gz")) else { return Ok(fs::read(path)?) };
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes)?;
    Ok(bytes)
}
