//! The measurements. Each has a fresh server and a fresh store.

use std::fs;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hermes_test_support::{Postgres, Product, Server, Site, at_once};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Executor};

use super::client::{Client, Outcome};
use super::usage;

/// Fewer than the default `MAX_CONCURRENCY`, so that crawls do not queue.
const CRAWLERS: usize = 4;
const READERS: usize = 16;
/// The number of distinct pages that the cached requests ask for.
const CACHED_PAGES: usize = 400;

pub struct Bench<'a> {
    pub server: Server,
    pub product: Product,
    pub postgres: Option<Postgres>,
    pub site: &'a Site,
    pub pages: &'a [Vec<u8>],
}

/// The cost of a series of calls.
struct Measurement {
    per_second: f64,
    /// The server's CPU time per call.
    cpu_millis: f64,
    latencies: Latencies,
}

struct Latencies(Vec<Duration>);

impl std::fmt::Display for Latencies {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut sorted = self.0.clone();
        sorted.sort();
        let [median, high, maximum] = [50, 99, 100].map(|percent| sorted[(sorted.len() - 1) * percent / 100]);
        write!(formatter, "median {median:.2?}, 99th percentile {high:.2?}, maximum {maximum:.2?}")
    }
}

impl std::fmt::Display for Measurement {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.0} a second, {:.3} ms of CPU each; {}", self.per_second, self.cpu_millis, self.latencies)
    }
}

impl Bench<'_> {
    pub fn uncached(&self) -> Result<()> {
        let convert = self.convert_cpu_millis()?;
        let failed = AtomicUsize::new(0);
        let crawls = self.drive(CRAWLERS, 0..self.pages.len(), |client, n| {
            failed.fetch_add(usize::from(client.crawl(&self.url(n))? == Outcome::Failed), Ordering::Relaxed);
            Ok(())
        })?;
        println!("convert: {convert:.3} ms of CPU a page");
        println!("uncached crawls: {crawls}; {} gave no document", failed.into_inner());
        println!("uncached crawl / convert: {:.2}", crawls.cpu_millis / convert);
        Ok(())
    }

    /// Converts all pages in one process, so that the start-up time is counted only once.
    fn convert_cpu_millis(&self) -> Result<f64> {
        let names: Vec<String> = (0..self.pages.len()).map(|n| format!("{n}.html")).collect();
        for (name, page) in names.iter().zip(self.pages) {
            fs::write(self.product.folder().join(name), page)?;
        }
        let before = usage::children_cpu_millis()?;
        let run = self.product.command().args(["convert", "--out-dir", "converted"]).args(&names).output()?;
        ensure!(matches!(run.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&run.stderr));
        Ok((usage::children_cpu_millis()? - before) / names.len() as f64)
    }

    pub fn cached(&self) -> Result<()> {
        let urls = self.fill_cache()?;
        let bytes = AtomicUsize::new(0);
        let results = self.drive(READERS, 0..30_000, |client, n| {
            crawl_cached(client, &urls, n)?;
            bytes.fetch_add(client.response_bytes(), Ordering::Relaxed);
            Ok(())
        })?;
        println!("cached results of {} KB on average: {results}", bytes.into_inner() / 30_000 / 1000);
        println!("/healthz, the same way: {}", self.drive(READERS, 0..30_000, |client, _| client.health())?);
        Ok(())
    }

    pub fn health(&self) -> Result<()> {
        let mut client = Client::connect(self.server.port())?;
        let mut poll = |should_continue: &dyn Fn(usize) -> bool| {
            let mut latencies = Vec::new();
            while should_continue(latencies.len()) {
                thread::sleep(Duration::from_millis(5));
                let start = Instant::now();
                client.health()?;
                latencies.push(start.elapsed());
            }
            anyhow::Ok(Latencies(latencies))
        };
        println!("/healthz, idle: {}", poll(&|count| count < 400)?);
        thread::scope(|scope| {
            let crawls = scope.spawn(|| {
                self.drive(CRAWLERS, 0..60, |client, n| {
                    let outcome = client.crawl(&self.site.url_on(&format!("large{n}.test"), "/large"))?;
                    ensure!(outcome == Outcome::Converted, "the large page was not converted");
                    Ok(())
                })
            });
            println!("/healthz, while 6 MB pages convert: {}", poll(&|count| count == 0 || !crawls.is_finished())?);
            println!("those pages: {}", crawls.join().expect("the crawls do not panic")?);
            Ok(())
        })
    }

    /// One call in ten is the first to a new host, and the others repeat earlier hosts.
    pub fn memory(&self) -> Result<()> {
        let report = |when: &str| {
            let pid = self.server.pid();
            println!(
                "memory {when}: {:.1} MB, {} open files",
                usage::resident_megabytes(pid)?,
                usage::open_files(pid)?
            );
            anyhow::Ok(())
        };
        thread::sleep(Duration::from_secs(1));
        report("idle")?;
        for step in 1..=10 {
            self.drive(CRAWLERS, (step - 1) * 10_000..step * 10_000, |client, n| {
                let host = if n % 10 == 0 { n / 10 } else { n * 7919 % (n / 10 + 1) };
                client.crawl(&self.url(host)).map(drop)
            })?;
            report(&format!("after {step}0,000 calls to {step},000 hosts"))?;
        }
        thread::sleep(Duration::from_secs(20));
        report("20 s later")
    }

    pub fn rows(&self) -> Result<()> {
        let urls = self.fill_cache()?;
        let measure = || self.drive(1, 0..20_000, |client, n| crawl_cached(client, &urls, n));
        println!("cached results, one at a time, among {CACHED_PAGES} rows: {}", measure()?);
        self.add_a_million_rows()?;
        println!("the same among a million rows: {}", measure()?);
        Ok(())
    }

    /// Copies a real row under random keys, which scatter the cached pages' entries across the index.
    fn add_a_million_rows(&self) -> Result<()> {
        let insert = |random: &str| {
            let copied = "caller, source_url, final_url, title, status, fetch_mode, content_length, details, \
                created_at, fresh_at, expires_at, file_names, stored_bytes";
            format!(
                "WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 1000000) \
                 INSERT INTO crawl_results (job_id, cache_key, {copied}) SELECT 'cr_' || {random}, {random} || {random}, \
                 {copied} FROM (SELECT * FROM crawl_results WHERE status = 'SUCCESS' LIMIT 1) AS template, counted"
            )
        };
        if let Some(postgres) = &self.postgres {
            postgres.sql(&format!("SET search_path = hermes_crawler; {}", insert("md5(random()::text)")));
            postgres.sql("VACUUM ANALYZE hermes_crawler.crawl_results");
            return Ok(());
        }
        let options = SqliteConnectOptions::new().filename(self.product.folder().join("data/store.sqlite3"));
        let insert = insert("lower(hex(randomblob(16)))");
        let script = format!("PRAGMA cache_size = -1000000; {insert}; PRAGMA wal_checkpoint(TRUNCATE)");
        let run = async { options.connect().await?.execute(AssertSqlSafe(script)).await };
        tokio::runtime::Runtime::new()?.block_on(run)?;
        Ok(())
    }

    /// Crawls pages from across the whole set, and returns the URLs that are then served from the cache.
    fn fill_cache(&self) -> Result<Vec<String>> {
        let mut client = Client::connect(self.server.port())?;
        let mut urls = Vec::new();
        for url in (0..CACHED_PAGES).map(|n| self.url(n * self.pages.len().div_ceil(CACHED_PAGES))) {
            if client.crawl(&url)? == Outcome::Converted && client.crawl(&url)? == Outcome::Cached {
                urls.push(url);
            }
        }
        ensure!(!urls.is_empty(), "no page was cached");
        Ok(urls)
    }

    /// Gives each page its own host, so that each crawl includes the cost of a new connection.
    fn url(&self, n: usize) -> String {
        self.site.url_on(&format!("host{n}.test"), &format!("/{n}"))
    }

    /// Makes each of `calls` once, from `clients` connections.
    fn drive(
        &self,
        clients: usize,
        calls: Range<usize>,
        call: impl Fn(&mut Client, usize) -> Result<()> + Sync,
    ) -> Result<Measurement> {
        let next = AtomicUsize::new(calls.start);
        let (cpu, start) = (usage::cpu_millis(self.server.pid())?, Instant::now());
        let latencies = at_once(clients, |_| {
            let mut client = Client::connect(self.server.port())?;
            let ours = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|n| *n < calls.end);
            let timed = ours.map(|n| {
                let start = Instant::now();
                call(&mut client, n).map(|()| start.elapsed())
            });
            timed.collect::<Result<Vec<_>>>()
        });
        let count = calls.len() as f64;
        Ok(Measurement {
            per_second: count / start.elapsed().as_secs_f64(),
            cpu_millis: (usage::cpu_millis(self.server.pid())? - cpu) / count,
            latencies: Latencies(latencies.into_iter().collect::<Result<Vec<_>>>()?.concat()),
        })
    }
}

fn crawl_cached(client: &mut Client, urls: &[String], n: usize) -> Result<()> {
    ensure!(client.crawl(&urls[n % urls.len()])? == Outcome::Cached, "a result did not come from the cache");
    Ok(())
}
