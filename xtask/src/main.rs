//! Development tasks: benchmarks and model training. Run `cargo xtask --help` to list them.

mod browser;
mod isolation;
mod load;
mod passages;
mod pdf;
mod sites;
mod style_sheets;
mod train;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Measure the browser tier of a built server
    Browser(browser::Arguments),
    /// Measure a built server under load
    Load(load::Arguments),
    /// Score passage search on questions about long pages
    Passages(passages::Arguments),
    /// Measure the conversion of PDFs beside pdftotext
    Pdf(pdf::Arguments),
    /// Measure site crawls and site search
    Sites(sites::Arguments),
    /// Measure what linked style sheets cost a first and a later page
    StyleSheets(style_sheets::Arguments),
    /// Train the model that chooses a page's main content
    Train(train::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Browser(arguments) => browser::run(&arguments),
        Task::Load(arguments) => load::run(&arguments),
        Task::Passages(arguments) => passages::run(&arguments),
        Task::Pdf(arguments) => pdf::run(&arguments),
        Task::Sites(arguments) => sites::run(&arguments),
        Task::StyleSheets(arguments) => style_sheets::run(&arguments),
        Task::Train(arguments) => train::run(&arguments),
    }
}
