//! The browser tier's benchmarks, which drive a built server.

mod race;
mod soak;

use std::path::PathBuf;

use anyhow::{Context, Result};
use hermes_test_support::Product;

use crate::isolation::{is_isolated, run_again_isolated};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    benchmark: Benchmark,
    /// The server to measure
    #[arg(long, global = true, default_value = "target/release/hermes-crawler")]
    binary: PathBuf,
    /// The browser, for the server and for Playwright alike
    #[arg(long, global = true, default_value = "/usr/bin/chromium")]
    browser: PathBuf,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// Time a warm crawl of a Vue app, beside a bare navigation and Playwright. It needs node and npm
    Race {
        /// How many times each reads the app
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
        rounds: u16,
    },
    /// Crawl many pages, a third of them timed out or cancelled, and see what is left behind
    Soak {
        /// How many crawls
        #[arg(long, default_value_t = 300)]
        crawls: usize,
    },
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let binary = arguments.binary.canonicalize().context("no server to measure: run `cargo build --release`")?;
    if !is_isolated() {
        if let Benchmark::Race { .. } = arguments.benchmark {
            race::install_playwright()?;
        }
        return run_again_isolated();
    }
    let product = Product::new(binary).with("BROWSER_PATH", arguments.browser.display()).with("BROWSER_SANDBOX", "off");
    match arguments.benchmark {
        Benchmark::Race { rounds } => race::run(&product, &arguments.browser, rounds),
        Benchmark::Soak { crawls } => soak::run(&product, crawls),
    }
}
