//! Measures how time and memory grow with a page's size. It converts every tenth page of a corpus, once unchanged and
//! once repeated ten times.

use std::hint::black_box;
use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;
use hermes_bench::{files_of_corpus, hermes, read};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() -> Result<()> {
    let pages: Vec<_> = files_of_corpus()?.iter().step_by(10).map(|file| read(file)).collect::<Result<_>>()?;
    // Load the model before measuring.
    hermes("<p>Tide", None);
    println!("The mean of {} pages\n", pages.len());
    println!("| copies | HTML | CPU | peak heap | no result |\n|---|---|---|---|---|");
    for copies in [1, 10] {
        let (mut bytes, mut time, mut heap, mut failures) = (0, Duration::ZERO, 0, 0);
        for (html, url) in &pages {
            let html = html.repeat(copies);
            HEAP.reset_peak_usage();
            let (start, held) = (ThreadTime::now(), HEAP.current_usage());
            failures += usize::from(black_box(hermes(&html, url.as_ref())).is_none());
            time += start.elapsed();
            heap += HEAP.peak_usage() - held;
            bytes += html.len();
        }
        let [bytes, heap] = [bytes, heap].map(|sum| sum as f64 / pages.len() as f64 / 1e6);
        println!("| {copies} | {bytes:.2} MB | {:.1?} | {heap:.1} MB | {failures} |", time / pages.len() as u32);
    }
    Ok(())
}
