//! Whether browser crawls leak, above all those that end early. The browser is never recycled here, since that would
//! hide a leak inside it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::ops::Range;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use hermes_test_support::pages::app_shell;
use hermes_test_support::processes::descendants;
use hermes_test_support::{Product, Reply, Server, Site, at_once, eventually, vue_shop};
use serde_json::json;

const CALLERS: usize = 3;
const WARM_UP_CRAWLS: usize = 30;
const IDLE: Duration = Duration::from_secs(30);
/// Longer than Chromium keeps the process of a closed page.
const COOL_DOWN: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
struct Usage {
    processes: usize,
    open_files: usize,
    megabytes: f64,
}

impl Usage {
    /// Memory is the proportional set size, which counts a shared page once.
    fn of(pids: &[u32]) -> Self {
        let kilobytes = |pid: &u32| -> Option<f64> {
            let sums = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
            sums.lines().find_map(|line| line.strip_prefix("Pss:"))?.trim_end_matches("kB").trim().parse().ok()
        };
        Self {
            processes: pids.len(),
            open_files: pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().count(),
            megabytes: pids.iter().filter_map(kilobytes).fold(0.0, |sum, size| sum + size * 1024.0 / 1e6),
        }
    }

    /// Allocators keep some of what is freed, and a database pool may open another connection.
    fn is_back_at(self, start: Self) -> bool {
        self.processes <= start.processes
            && self.open_files <= start.open_files + start.open_files / 10 + 6
            && self.megabytes <= start.megabytes * 1.25 + 10.0
    }
}

pub fn run(product: &Product, crawls: usize) -> Result<()> {
    let site = Site::start();
    vue_shop::serve(&site, Duration::from_millis(50));
    site.serve("/hold", Reply::html("").after(Duration::from_secs(20)))
        .serve("/spins", app_shell("for (;;) {}"))
        .serve("/waits", app_shell("root.textContent = 'Loading…'; fetch('/hold')"));
    let temporary = product.folder().join("temporary");
    fs::create_dir(&temporary)?;
    let product = product.with("BROWSER_MAX_TASKS", 2 * (crawls + WARM_UP_CRAWLS)).with("TMPDIR", temporary.display());
    let server = product.with("BROWSER_IDLE_SECONDS", IDLE.as_secs()).serve();

    println!("| | server: open files | MB | browser: processes | open files | MB |\n|---|---|---|---|---|---|");
    let measure = |when: &str| {
        let (own, browser) = (Usage::of(&[server.pid()]), Usage::of(&descendants(server.pid())));
        let Usage { processes, open_files, megabytes } = browser;
        println!(
            "| {when} | {} | {:.0} | {processes} | {open_files} | {megabytes:.0} |",
            own.open_files, own.megabytes
        );
        (own, browser)
    };
    measure("at the start");
    crawl_all(&server, &site, 0..WARM_UP_CRAWLS);
    sleep(COOL_DOWN);
    let before = measure(&format!("after {WARM_UP_CRAWLS} crawls to warm up"));
    let outcomes = crawl_all(&server, &site, WARM_UP_CRAWLS..WARM_UP_CRAWLS + crawls);
    sleep(COOL_DOWN);
    let after = measure(&format!("after {crawls} more"));
    let is_closed =
        eventually(|| descendants(server.pid()).is_empty() && temporary.read_dir().into_iter().flatten().count() == 0);
    measure("once idle");
    println!("\n{outcomes:?}");

    ensure!(outcomes.keys().all(|outcome| ["SUCCESS", "TIMEOUT", "cancelled"].contains(&&**outcome)), "a crawl failed");
    ensure!(after.0.is_back_at(before.0), "the server has grown");
    ensure!(after.1.is_back_at(before.1), "the browser has grown");
    ensure!(is_closed, "the idle browser left a process or a file");
    Ok(())
}

/// Of every six crawls one times out and one is cancelled. Returns the count of each outcome.
fn crawl_all(server: &Server, site: &Site, numbers: Range<usize>) -> BTreeMap<String, usize> {
    let (numbers, outcomes) = (Mutex::new(numbers), Mutex::new(BTreeMap::new()));
    let next = || numbers.lock().unwrap().next();
    at_once(CALLERS, |_| {
        while let Some(n) = next() {
            let url = |path| site.url_on(&format!("host{n}.test"), path);
            let unresponsive = url(["/hold", "/spins", "/waits"][n / 6 % 3]);
            let mode = if n % 5 == 0 { "stealth" } else { "browser" };
            let status = match n % 6 {
                2 => server.crawl_with(&unresponsive, json!({"mode": mode, "timeout_seconds": 5}))["status"].take(),
                // From before the page exists to well after it has loaded.
                5 => cancel(server, &unresponsive, Duration::from_millis(20 << (n / 6 % 7))).into(),
                _ => server.crawl_with(&url("/"), json!({"mode": mode}))["status"].take(),
            };
            *outcomes.lock().unwrap().entry(status.as_str().unwrap_or_default().to_owned()).or_default() += 1;
        }
    });
    outcomes.into_inner().unwrap()
}

/// Starts a crawl, and hangs up on it.
fn cancel(server: &Server, url: &str, after: Duration) -> &'static str {
    let params = json!({"name": "crawl_url", "arguments": {"url": url, "mode": "browser"}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
    let head = "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n\
                Accept: application/json, text/event-stream";
    let mut connection = TcpStream::connect(("127.0.0.1", server.port())).expect("the server listens");
    write!(connection, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).expect("the server reads");
    connection.set_read_timeout(Some(after)).expect("the wait is not zero");
    let began = std::time::Instant::now();
    let mut start = [0; 12];
    let is_refused = connection.peek(&mut start).is_ok() && !start.ends_with(b"200");
    sleep(after.saturating_sub(began.elapsed()));
    if is_refused { "refused" } else { "cancelled" }
}
