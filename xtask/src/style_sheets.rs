//! Measures what linked style sheets cost at the HTTP tier: for a site's first page, which loads and parses them, and
//! for a later page, which finds them in the cache. The same page without sheets is the baseline.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use hermes_test_support::pages::{PARAGRAPH, article};
use hermes_test_support::{Product, Reply, Site};
use serde_json::json;

use crate::load::usage;

const SHEETS: usize = 3;
const RULES_PER_SHEET: usize = 1000;
const PARAGRAPHS: usize = 100;
const HIDDEN: &str = "The crates are sold out for this season.";

#[derive(clap::Args)]
pub struct Arguments {
    /// The server to measure
    #[arg(long, default_value = "target/release/hermes-crawler")]
    binary: PathBuf,
    /// How many pages are read in each case
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..))]
    pages: u16,
    /// How long the site takes to answer each request, in milliseconds
    #[arg(long, default_value_t = 0)]
    latency: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Case {
    NoSheets,
    FirstPage,
    LaterPage,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let binary = arguments.binary.canonicalize().context("no server to measure: run `cargo build --release`")?;
    let (pages, latency) = (usize::from(arguments.pages), Duration::from_millis(arguments.latency));
    let kilobytes = (0..SHEETS).map(|number| sheet(number).len()).sum::<usize>() / 1000;
    println!("{pages} pages a case, {SHEETS} sheets of {kilobytes} kB in all, {latency:?} of latency\n");
    println!("| case | median ms | server CPU ms a page | sheet requests a page |\n|---|---|---|---|");
    let cases = [("no sheets", Case::NoSheets), ("first page", Case::FirstPage), ("later page", Case::LaterPage)];
    for (name, case) in cases {
        let (site, server) = (site(case, latency), Product::new(&binary).serve());
        let read = |number: usize| -> Result<Duration> {
            let began = Instant::now();
            let markdown = server.markdown(&site.url(&format!("/{number}")), json!({"mode": "http"}));
            let took = began.elapsed();
            ensure!(case == Case::NoSheets || !markdown.contains(HIDDEN), "the sheets were not applied");
            Ok(took)
        };
        let sheet_requests = || (0..SHEETS).map(|number| site.hits(&format!("/{number}.css"))).sum::<usize>();
        // This page warms up the server, and is the first page for those that share its sheets.
        read(0)?;
        let (cpu_before, requests_before) = (usage::cpu_millis(server.pid())?, sheet_requests());
        let mut times = (1..=pages).map(read).collect::<Result<Vec<_>>>()?;
        let cpu = (usage::cpu_millis(server.pid())? - cpu_before) / pages as f64;
        let requests = (sheet_requests() - requests_before) as f64 / pages as f64;
        times.sort();
        println!("| {name} | {:.1} | {cpu:.1} | {requests:.1} |", times[pages / 2].as_secs_f64() * 1000.0);
    }
    Ok(())
}

fn site(case: Case, latency: Duration) -> Site {
    let site = Site::start();
    for number in 0..SHEETS {
        site.serve(&format!("/{number}.css"), Reply::typed("text/css", sheet(number)).after(latency));
    }
    let paragraph = |number: usize| {
        let class = format!("part-{}-{number}", number % SHEETS);
        format!(r#"<div class="card"><p class="{class}">Row {number}. {PARAGRAPH:.100}</p></div>"#)
    };
    let page =
        article(&format!(r#"<p class="gone">{HIDDEN}</p>{}"#, (0..PARAGRAPHS).map(paragraph).collect::<String>()));
    site.route("*", move |request| {
        // Sheets are cached by URL, so a query of its own makes every page a first page.
        let version = if case == Case::FirstPage { request.path.as_str() } else { "1" };
        let link = |number: usize| format!(r#"<link rel="stylesheet" href="/{number}.css?v={version}">"#);
        let links: String = (0..SHEETS).filter(|_| case != Case::NoSheets).map(link).collect();
        Reply::html(page.replace("</head>", &format!("{links}</head>"))).after(latency)
    });
    site
}

/// Returns a sheet in which, as in a framework's, most rules match nothing on the page.
fn sheet(number: usize) -> String {
    let rule = |index: usize| {
        let class = format!(".part-{number}-{index}");
        let look = "margin:0 auto 1rem;padding:.5rem 1rem;border:1px solid #ccc";
        match index % 4 {
            0 => format!("{class}{{display:flex;{look}}}"),
            1 => format!(".card>{class}:hover{{color:#06c;{look}}}"),
            2 => format!("@media (min-width:768px){{main {class}{{width:50%;{look}}}}}"),
            _ => format!("{class}::before{{content:'';{look}}}"),
        }
    };
    (0..RULES_PER_SHEET).map(rule).collect::<String>() + ".gone{display:none}"
}
