//! The site crawl benchmark: speed beside Scrapy, memory on a large site, and the speed and quality of search.
//!
//! A manual's pages name real hosts, so it first moves into a network namespace that has only loopback.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use hermes_test_support::pages::document;
use hermes_test_support::{Postgres, Product, Reply, Server, Site};
use serde_json::{Value, json};

use crate::isolation::{is_isolated, run_again_isolated};
use crate::load::usage;
use crate::passages::letters;

const QUESTION_SETS: [&str; 2] = [include_str!("sites/questions.tsv"), include_str!("sites/more-questions.tsv")];
const LATENCY: Duration = Duration::from_millis(80);
/// A spider that follows every link with as many requests at once as we use, and converts nothing.
const SPIDER: &str = "
import sys, scrapy
from scrapy.crawler import CrawlerProcess
class Spider(scrapy.Spider):
    name, start_urls = 'site', [sys.argv[1]]
    def parse(self, response):
        yield from response.follow_all(css='a')
process = CrawlerProcess({'CONCURRENT_REQUESTS': 4, 'CONCURRENT_REQUESTS_PER_DOMAIN': 4, 'DOWNLOAD_DELAY': 0, 'LOG_ENABLED': False, 'TELNETCONSOLE_ENABLED': False})
process.crawl(Spider)
process.start()
";

#[derive(clap::Args)]
pub struct Arguments {
    /// The server to measure
    #[arg(long, default_value = "target/release/hermes-crawler")]
    binary: PathBuf,
    /// Store the rows in a PostgreSQL that the benchmark starts, instead of SQLite
    #[arg(long)]
    postgres: bool,
    /// Run only these trials
    #[arg(long, value_delimiter = ',')]
    only: Vec<Trial>,
    /// A Python interpreter that has Scrapy, to run it on the site of the latency trial
    #[arg(long, value_name = "PYTHON")]
    scrapy: Option<PathBuf>,
    /// The number of pages in the trial of a large site
    #[arg(long, default_value_t = 100_000)]
    pages: usize,
    /// Python 3.11's manual, from Debian's python3-doc
    #[arg(long, default_value = "/usr/share/doc/python3-doc/html")]
    manual: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Trial {
    /// 200 pages that each take 80 ms to answer
    Latency,
    /// Memory and time per page over a large site
    Large,
    /// The time of a search of 10,000 pages
    Search,
    /// How often the passages for a question about a manual contain its answer
    Questions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if !is_isolated() {
        return run_again_isolated();
    }
    let binary = arguments.binary.canonicalize().context("no server to measure: run `cargo build --release`")?;
    for trial in
        Trial::value_variants().iter().filter(|trial| arguments.only.is_empty() || arguments.only.contains(trial))
    {
        let postgres = arguments.postgres.then(Postgres::start);
        let product =
            Product::new(&binary).with("DATABASE_URL", postgres.as_ref().map(Postgres::url).unwrap_or_default());
        let server = product.serve();
        match trial {
            Trial::Latency => latency(&server, arguments.scrapy.as_deref()),
            Trial::Large => large(&server, arguments.pages),
            Trial::Search => search(&server),
            Trial::Questions => questions(&server, &arguments.manual),
        }?;
    }
    Ok(())
}

/// Returns the word of this rank in a made-up vocabulary.
fn word(rank: usize) -> String {
    let syllable = |n: usize| [b"bdfgklmnprtvz"[n % 13] as char, b"aiou"[n / 13 % 4] as char];
    [rank, rank / 52, rank / 52 / 52].into_iter().flat_map(syllable).collect()
}

/// Serves a tree of pages with 400 words each, whose frequencies follow Zipf's law over 50,000 words.
fn generated_site(pages: usize, latency: Duration) -> Site {
    let site = Site::start();
    site.route("*", move |request| {
        let Some(number) = request.path.strip_prefix("/docs/").and_then(|name| name.parse::<usize>().ok()) else {
            return Reply::html("").status(404).after(latency);
        };
        let mut state = number as u64;
        let mut words = |count| {
            let mut next = |_| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
                word(50_000f64.powf((state >> 40) as f64 / f64::from(1 << 24)) as usize)
            };
            (0..count).map(&mut next).collect::<Vec<_>>().join(" ")
        };
        let links = (0..20).chain(number * 10 + 1..=number * 10 + 10).filter(|&other| other < pages);
        let links: String = links.map(|other| format!("<li><a href=/docs/{other}>Page {other}</a></li>")).collect();
        let mut section = |_| {
            format!("<h2>{}</h2><p>{}, {}.</p><p>{}, {}.</p>", words(4), words(24), words(24), words(24), words(24))
        };
        let sections: String = (0..4).map(&mut section).collect();
        let body =
            format!("<nav><ul>{links}</ul></nav><main><article><h1>Page {number}</h1>{sections}</article></main>");
        Reply::html(document(&format!("Page {number}"), "", &body)).after(latency)
    });
    site
}

/// Crawls to the end, and calls `sample` with the number of pages read about four times a second.
fn crawl(server: &Server, url: &str, pages: usize, mut sample: impl FnMut(usize) -> Result<()>) -> Result<Value> {
    let mut state = server.call("crawl_site", json!({"url": url, "max_pages": pages, "wait_seconds": 0}));
    while state["status"] == "RUNNING" {
        std::thread::sleep(Duration::from_millis(250));
        state = server.call("read_site", json!({"site_id": state["site_id"], "limit": 1}));
        sample(state["pages_read"].as_u64().unwrap_or_default() as usize)?;
    }
    ensure!(state["status"] == "SUCCESS", "the crawl did not succeed: {state}");
    Ok(state)
}

fn latency(server: &Server, scrapy: Option<&Path>) -> Result<()> {
    let (site, began) = (generated_site(200, LATENCY), Instant::now());
    let done = server.call("crawl_site", json!({"url": site.url("/docs/0"), "max_pages": 200}));
    ensure!(done["pages_read"] == 200, "the crawl did not succeed: {done}");
    println!(
        "200 pages at 80 ms: {:.2?}, {:.0} ms of CPU, {} at once",
        began.elapsed(),
        usage::cpu_millis(server.pid())?,
        site.peak()
    );
    if let Some(python) = scrapy {
        let (site, began, cpu_before) = (generated_site(200, LATENCY), Instant::now(), usage::children_cpu_millis()?);
        Command::new(python).args(["-c", SPIDER, &site.url_on("127.0.0.1", "/docs/0")]).status()?;
        ensure!(site.requests().len() >= 200, "Scrapy did not crawl the site");
        println!(
            "Scrapy: {:.2?}, {:.0} ms of CPU, {} at once",
            began.elapsed(),
            usage::children_cpu_millis()? - cpu_before,
            site.peak()
        );
    }
    Ok(())
}

fn large(server: &Server, pages: usize) -> Result<()> {
    let site = generated_site(pages, Duration::ZERO);
    let (mut last, mut peak) = ((0, Instant::now(), usage::cpu_millis(server.pid())?), 0.0f64);
    let mut marks = [1000]
        .into_iter()
        .chain((1..=10).map(|tenth| pages * tenth / 10))
        .chain([pages.saturating_sub(1000)])
        .collect::<Vec<_>>();
    marks.sort_unstable();
    crawl(server, &site.url("/docs/0"), pages, |read| {
        peak = peak.max(usage::resident_megabytes(server.pid())?);
        if marks.iter().any(|&mark| last.0 < mark && mark <= read) {
            let (count, cpu) = ((read - last.0) as f64, usage::cpu_millis(server.pid())?);
            let millis = last.1.elapsed().as_secs_f64() * 1000.0 / count;
            println!(
                "pages {} to {read}: {millis:.2} ms a page, {:.2} ms of CPU; at most {peak:.0} MB",
                last.0,
                (cpu - last.2) / count
            );
            last = (read, Instant::now(), cpu);
        }
        Ok(())
    })
    .map(drop)
}

/// Runs the queries, prints their times, and returns the text of the passages of each.
fn ask(server: &Server, crawl: &Value, queries: &[String]) -> Result<Vec<String>> {
    let (mut times, mut answers, cpu_before) = (Vec::new(), Vec::new(), usage::cpu_millis(server.pid())?);
    for query in queries {
        let began = Instant::now();
        let result = server.call("read_site", json!({"site_id": crawl["site_id"], "query": query}));
        times.push(began.elapsed());
        let passages = result["passages"].as_array().with_context(|| format!("the search failed: {result}"))?;
        let text =
            |passage: &Value| ["heading", "text"].map(|name| passage[name].as_str().unwrap_or_default()).join("\n");
        answers.push(passages.iter().map(text).collect::<Vec<_>>().join("\n"));
    }
    times.sort();
    let (median, most, cpu) =
        (times[times.len() / 2], times[times.len() - 1], usage::cpu_millis(server.pid())? - cpu_before);
    println!(
        "a search of {} pages: median {median:.1?}, most {most:.1?}, {:.1} ms of CPU",
        crawl["pages_read"],
        cpu / times.len() as f64
    );
    Ok(answers)
}

fn search(server: &Server) -> Result<()> {
    let site = generated_site(10_000, Duration::ZERO);
    let done = crawl(server, &site.url("/docs/0"), 10_000, |_| Ok(()))?;
    // Each query has a word that is on every page, and two that are rarer.
    let queries: Vec<String> = (1..=50).map(|n| [n % 5 + 1, n * 4, n * n * 7].map(word).join(" ")).collect();
    ensure!(ask(server, &done, &queries)?.iter().all(|answer| !answer.is_empty()), "a search found nothing");
    Ok(())
}

fn questions(server: &Server, manual: &Path) -> Result<()> {
    let (site, folder) = (Site::start(), manual.canonicalize().context("no manual: install python3-doc")?);
    site.route("*", move |request| match fs::read(folder.join(request.path.trim_start_matches('/'))) {
        Ok(bytes) if request.path.ends_with(".html") => Reply::html(bytes),
        Ok(bytes) => Reply::typed(if request.path.ends_with(".css") { "text/css" } else { "text/plain" }, bytes),
        Err(_) => Reply::html("").status(404),
    });
    let done = crawl(server, &site.url("/index.html"), 2000, |_| Ok(()))?;
    QUESTION_SETS.into_iter().try_for_each(|questions| count_answers(server, &done, questions))
}

fn count_answers(server: &Server, done: &Value, questions: &str) -> Result<()> {
    let (queries, expected): (Vec<String>, Vec<&str>) = questions
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .map(|(query, words)| (query.to_owned(), words))
        .unzip();
    let mut answered = 0;
    for ((query, words), answer) in queries.iter().zip(expected).zip(ask(server, done, &queries)?) {
        let words = letters(words);
        match letters(&answer).windows(words.len()).any(|window| window == words) {
            true => answered += 1,
            false => println!("not answered: {query}"),
        }
    }
    println!("answered within 8,000 characters: {answered} of {}", queries.len());
    Ok(())
}
