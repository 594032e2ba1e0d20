//! Measures how fast a built binary converts PDFs, beside Poppler's `pdftotext -layout`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::load::usage::children_cpu_millis;

#[derive(clap::Args)]
pub struct Arguments {
    /// The PDF files to convert
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The binary to measure
    #[arg(long, default_value = "target/release/hermes-crawler")]
    binary: PathBuf,
    /// How many times each program converts each file. The fastest round counts
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

/// Makes the command that converts one file.
type MakeCommand<'a> = &'a dyn Fn(&Path) -> Command;

pub fn run(arguments: &Arguments) -> Result<()> {
    let pages = arguments.files.iter().map(|file| page_count(file)).sum::<Result<usize>>()?;
    let ours = |file: &Path| {
        let mut command = Command::new(&arguments.binary);
        // OCR is off, since `pdftotext` has none, and the limit is high enough for every page to be read.
        command
            .arg("convert")
            .arg(file)
            .env("PATH", "")
            .env_remove("TESSERACT_PATH")
            .env("MAX_MARKDOWN_BYTES", "20MiB");
        command
    };
    let poppler = |file: &Path| {
        let mut command = Command::new("pdftotext");
        command.arg("-layout").arg(file).arg("-");
        command
    };
    let programs: [(&str, MakeCommand); 2] = [("hermes-crawler convert", &ours), ("pdftotext -layout", &poppler)];
    let mut best = [(f64::MAX, f64::MAX); 2];
    for _ in 0..arguments.rounds.max(1) {
        for ((name, command), (cpu, wall)) in programs.iter().zip(&mut best) {
            let (cpu_before, started) = (children_cpu_millis()?, Instant::now());
            for file in &arguments.files {
                let status = command(file).stdout(Stdio::null()).stderr(Stdio::null()).status();
                ensure!(
                    status.with_context(|| format!("{name} did not start"))?.success(),
                    "{name} failed on {}",
                    file.display()
                );
            }
            *cpu = cpu.min((children_cpu_millis()? - cpu_before) / 1000.0);
            *wall = wall.min(started.elapsed().as_secs_f64());
        }
    }
    println!("{} files, {pages} pages, one process for each file\n", arguments.files.len());
    println!("| program | CPU | pages per CPU second | pages per second |\n|---|---|---|---|");
    for ((name, _), (cpu, wall)) in programs.iter().zip(best) {
        println!("| `{name}` | {cpu:.2} s | {:.0} | {:.0} |", pages as f64 / cpu, pages as f64 / wall);
    }
    Ok(())
}

fn page_count(file: &Path) -> Result<usize> {
    let info =
        Command::new("pdfinfo").arg(file).output().context("pdfinfo did not start; install poppler-utils")?.stdout;
    let info = String::from_utf8_lossy(&info);
    let count = info.lines().find_map(|line| line.strip_prefix("Pages:")?.trim().parse().ok());
    count.with_context(|| format!("pdfinfo cannot read {}", file.display()))
}
