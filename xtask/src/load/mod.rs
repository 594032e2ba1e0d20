//! The load benchmark: sends requests to a built server over loopback, and prints its CPU use, latency and memory.
//!
//! Saved pages refer to real hosts, so the benchmark runs in a network namespace that has only loopback.

mod client;
mod pages;
mod scenarios;
pub mod usage;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use hermes_test_support::{Postgres, Product};

use crate::isolation::{is_isolated, run_again_isolated};
use scenarios::Bench;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of saved pages (`*.html` or `*.html.gz`), searched to any depth. Without one, pages are generated
    pages: Vec<PathBuf>,
    /// The server to measure
    #[arg(long, default_value = "target/release/hermes-crawler")]
    binary: PathBuf,
    /// Use a PostgreSQL server that the benchmark starts, instead of SQLite
    #[arg(long)]
    postgres: bool,
    /// Run only these scenarios
    #[arg(long, value_delimiter = ',')]
    only: Vec<Scenario>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scenario {
    /// The CPU time of a crawl, compared with that of `convert`
    Uncached,
    /// Cached results per second, compared with `/healthz`
    Cached,
    /// The latency of `/healthz` while large pages convert
    Health,
    /// Memory over 100,000 calls to 10,000 hosts
    Memory,
    /// The latency of a cached result when the database has a million rows
    Rows,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if !is_isolated() {
        return run_again_isolated();
    }
    let binary = arguments.binary.canonicalize().context("no server to measure: run `cargo build --release`")?;
    let pages = pages::load(&arguments.pages)?;
    println!("{} pages, {} KB on average", pages.len(), pages.iter().map(Vec::len).sum::<usize>() / pages.len() / 1000);
    let site = pages::serve(pages.clone());
    for scenario in Scenario::value_variants() {
        if !arguments.only.is_empty() && !arguments.only.contains(scenario) {
            continue;
        }
        let postgres = arguments.postgres.then(Postgres::start);
        let product = Product::new(&binary)
            .with("DATABASE_URL", postgres.as_ref().map(Postgres::url).unwrap_or_default())
            .with("CACHE_TTL_SECONDS", 7200)
            .with("MAX_STORE_BYTES", 1u64 << 40);
        let bench = Bench { server: product.serve(), product, postgres, site: &site, pages: &pages };
        match scenario {
            Scenario::Uncached => bench.uncached(),
            Scenario::Cached => bench.cached(),
            Scenario::Health => bench.health(),
            Scenario::Memory => bench.memory(),
            Scenario::Rows => bench.rows(),
        }?;
    }
    Ok(())
}
