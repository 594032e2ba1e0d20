//! Times a warm crawl beside two baselines: a bare Chromium navigation, and Playwright's `goto` with `networkidle`.
//! They take turns, so that whatever else the machine is doing slows all of them.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use hermes_test_support::processes::descendants;
use hermes_test_support::{Product, Site, vue_shop};
use serde_json::{Value, json};

const PLAYWRIGHT: &str = "playwright-core@1.66.1";
const PLAYWRIGHT_FOLDER: &str = "target/tools/playwright";
const WARM_UP_ROUNDS: u16 = 3;
const API_LATENCY: Duration = Duration::from_millis(50);
/// Lets one side finish tidying up before the other is timed.
const PAUSE: Duration = Duration::from_secs(1);

pub fn install_playwright() -> Result<()> {
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", PLAYWRIGHT_FOLDER, PLAYWRIGHT]);
    ensure!(npm.status().context("the benchmark needs npm")?.success(), "npm could not install {PLAYWRIGHT}");
    Ok(())
}

/// A node script that reads each URL on its standard input in a browser.
struct Baseline {
    node: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Baseline {
    fn start(script: &str, arguments: &[String]) -> Result<Self> {
        let mut node = Command::new("node");
        node.args(["--eval", script, "--"]).args(arguments).current_dir(PLAYWRIGHT_FOLDER);
        let mut node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("the benchmark needs node")?;
        let answers = BufReader::new(node.stdout.take().context("no pipe from node")?).lines();
        Ok(Self { node, answers })
    }

    /// Returns the milliseconds with and without creating the context.
    fn read(&mut self, url: &str) -> Result<[f64; 2]> {
        writeln!(self.node.stdin.as_ref().context("no pipe to node")?, "{url}")?;
        let answer: Value = serde_json::from_str(&self.answers.next().context("a baseline has stopped")??)?;
        ensure!(answer["html"].to_string().contains(vue_shop::LAST_WORDS), "a baseline missed the end of the page");
        let millis = |name: &str| answer[name].as_f64().context("no time in the answer");
        Ok([millis("whole")?, millis("reading")?])
    }
}

/// The CPU time of these processes and of their children that have exited, in milliseconds.
fn cpu_millis(pids: &[u32]) -> f64 {
    let ticks = |pid: &u32| -> Option<f64> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|field| field.parse::<f64>().ok()).sum()
    };
    // Linux reports 100 ticks a second to programs, whatever its own rate is.
    pids.iter().filter_map(ticks).sum::<f64>() * 10.0
}

/// The flags of the server's browser, so that the bare navigation differs only in what the server adds to it.
fn flags_of_browser(server: u32, profile: &Path) -> Result<Vec<String>> {
    let browser = *descendants(server).first().context("the server has no browser")?;
    let line = fs::read_to_string(format!("/proc/{browser}/cmdline"))?.replace('\0', " ");
    let flags = line.trim_end().split(" --").skip(1).filter(|flag| !flag.starts_with("user-data-dir"));
    Ok(flags.map(|flag| format!("--{flag}")).chain([format!("--user-data-dir={}", profile.display())]).collect())
}

pub fn run(product: &Product, browser: &Path, rounds: u16) -> Result<()> {
    let site = Site::start();
    vue_shop::serve(&site, API_LATENCY);
    let url = site.url_on("127.0.0.1", "/");
    // Recycling the browser is not part of a warm crawl.
    let server = product.with("BROWSER_MAX_TASKS", 1_000_000).serve();
    let crawl = || -> Result<f64> {
        let began = Instant::now();
        let text = server.markdown(&url, json!({"mode": "browser", "force_refresh": true}));
        ensure!(text.contains(vue_shop::LAST_WORDS), "the crawl missed the end of the page");
        Ok(began.elapsed().as_secs_f64() * 1000.0)
    };
    println!("first crawl, with the browser's start: {:.0} ms", crawl()?);

    let mut arguments = vec![vue_shop::LAST_WORDS.to_owned(), browser.display().to_string()];
    let mut playwright = Baseline::start(include_str!("playwright.js"), &arguments[1..])?;
    arguments.extend(flags_of_browser(server.pid(), &product.folder().join("bare"))?);
    let mut bare = Baseline::start(include_str!("bare.js"), &arguments)?;
    // The server and Playwright count with their browsers. The script that drives the bare navigation does not.
    let drivers = [(server.pid(), true), (bare.node.id(), false), (playwright.node.id(), true)];
    let cpu = || {
        drivers.map(|(pid, counts)| cpu_millis(&descendants(pid)) + cpu_millis(&[pid]) * f64::from(u8::from(counts)))
    };

    let (mut timings, mut cpu_before) = (Vec::new(), [0.0; 3]);
    for round in 0..WARM_UP_ROUNDS + rounds {
        if round == WARM_UP_ROUNDS {
            (timings, cpu_before) = (Vec::new(), cpu());
        }
        let ours = [crawl()?, crawl()?];
        sleep(PAUSE);
        let bare = bare.read(&url)?;
        sleep(PAUSE);
        timings.push([ours, bare, playwright.read(&url)?].concat());
        sleep(PAUSE);
    }
    let cpu_after = cpu();
    for mut baseline in [bare, playwright] {
        baseline.node.wait()?;
    }

    let per_page = |driver: usize, pages: f64| (cpu_after[driver] - cpu_before[driver]) / pages / f64::from(rounds);
    let cpu = [per_page(0, 2.0), per_page(1, 1.0), per_page(2, 1.0)];
    println!("| {rounds} rounds, ms | median | 90th percentile | CPU |\n|---|---|---|---|");
    let names = [
        "`crawl_url`",
        "the same, straight after another",
        "a bare navigation in a fresh context",
        "the same, without creating the context",
        "Playwright: `newContext`, `newPage`, `goto` and `content()`",
        "the same, without creating the context",
    ];
    let mut medians = Vec::new();
    for (column, name) in names.into_iter().enumerate() {
        let mut times: Vec<f64> = timings.iter().map(|round| round[column]).collect();
        times.sort_by(f64::total_cmp);
        medians.push(times[times.len() / 2]);
        let cpu = if column % 2 == 0 { format!("{:.0}", cpu[column / 2]) } else { String::new() };
        println!("| {name} | {:.0} | {:.0} | {cpu} |", medians[column], times[times.len() * 9 / 10]);
    }
    println!(
        "\nagainst the bare navigation: {:.2} times the wall time ({:.2} straight after another), {:.2} times the CPU",
        medians[0] / medians[2],
        medians[1] / medians[2],
        cpu[0] / cpu[1]
    );
    Ok(())
}
