//! The `convert` command. It converts saved files to Markdown without using the network or the store.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use hermes_core::{Content, Extractor, Failure, Limits, parse_url};
use hermes_markdown::{Options, Provenance, Selector, formats};
use url::Url;

use super::error::CommandError;
use super::flags::{Flags, HasParameters};
use super::input::{self, STDIN};
use super::out_dir::OutDir;
use super::terminal;
use crate::api::crawl::{INCLUDE_COMMENTS, INCLUDE_IMAGES, INCLUDE_LINKS, SCOPE, SELECTOR, content_options};
use crate::api::parameter::Parameter;
use crate::api::result::with_code;
use crate::settings;

const EXAMPLES: &str = "\
Examples:
  hermes-crawler convert report.pdf
  hermes-crawler convert --url https://example.com/docs/ < saved.html
  hermes-crawler convert --out-dir markdown pages/*.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// HTML, text, PDF, Office, OpenDocument, EPUB, CSV, a notebook, a feed or an image. With no file, or -, read standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The URL that the content came from, used to make its links absolute
    #[arg(long, value_parser = |text: &str| parse_url(text).map_err(|failure| failure.to_string()))]
    url: Option<Url>,
    /// Write DIR/a.md for a.html, instead of printing
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// How many files to convert at once. Default: one for each core
    #[arg(long, value_name = "N", value_parser = settings::values::count)]
    jobs: Option<usize>,
    #[command(flatten)]
    flags: Flags<Args>,
    /// Leave out the elements that match this CSS selector
    #[arg(long, value_name = "SELECTOR")]
    exclude: Option<Selector>,
}

impl HasParameters for Args {
    const PARAMETERS: &'static [&'static Parameter] =
        &[&SCOPE, &SELECTOR, &INCLUDE_LINKS, &INCLUDE_IMAGES, &INCLUDE_COMMENTS];
}

struct Job {
    extractor: Extractor,
    limits: Limits,
    options: Options,
    url: Option<Url>,
}

pub async fn run(mut args: Args) -> Result<(), CommandError> {
    if args.files.is_empty() {
        if io::stdin().is_terminal() {
            return Err(CommandError::Usage("name a file to convert, or pipe one in".to_owned()));
        }
        args.files.push(STDIN.into());
    }
    let mut options = content_options(&args.flags.0).map_err(Flags::<Args>::usage)?;
    options.exclude = args.exclude;
    if let Some(url) = &args.url {
        options.shop = settings::known_sites()?.shop(url);
    }
    let (limits, jobs) = (settings::limits()?, args.jobs.unwrap_or_else(Extractor::default_jobs).min(1024));
    let job =
        Arc::new(Job { extractor: Extractor::new(limits, settings::worker()?, jobs), limits, options, url: args.url });
    let mut folder = args.out_dir.as_deref().map(|folder| OutDir::create(folder, &args.files)).transpose()?;

    let bar = terminal::progress(args.files.len(), "Converting");
    let start = |file: &PathBuf| tokio::spawn(Arc::clone(&job).convert(file.clone()));
    let mut results = pin!(stream::iter(&args.files).map(start).buffered(2 * jobs).zip(stream::iter(&args.files)));
    let mut all_succeeded = true;
    while let Some((result, file)) = results.next().await {
        let name = input::name(file);
        let report = |note: &str| bar.suspend(|| terminal::note(format!("{name}: {note}")));
        match result.map_err(Failure::from)? {
            Ok((text, warnings)) => {
                warnings.iter().for_each(|warning| report(&format!("warning: {warning}")));
                match folder.as_mut() {
                    None => bar.suspend(|| terminal::print(&text))?,
                    Some(folder) => all_succeeded &= save(folder, file, &text, report),
                }
            }
            Err(message) => {
                report(&message);
                all_succeeded = false;
            }
        }
        bar.inc(1);
    }
    if all_succeeded { Ok(()) } else { Err(CommandError::Reported) }
}

/// Writes a converted document into the folder, and returns whether that succeeded.
fn save(folder: &mut OutDir, file: &Path, text: &str, report: impl Fn(&str)) -> bool {
    let stem = file.file_stem().filter(|stem| *stem != STDIN).map_or("stdin".into(), |stem| stem.to_string_lossy());
    let destination = folder.reserve(&stem);
    destination.notes().for_each(|note| report(&note));
    let path = &destination.path;
    if path.file_stem().is_some_and(|given| given.to_string_lossy() != stem) {
        report(&format!("{stem}.md is already in use, so the output is {}", path.display()));
    }
    destination.write_document(text).inspect_err(|error| report(&error.to_string())).is_ok()
}

impl Job {
    /// Returns the document and its warnings, or an error message.
    async fn convert(self: Arc<Self>, file: PathBuf) -> Result<(String, Vec<String>), String> {
        let content_type = formats::content_type_for_name(&file.to_string_lossy());
        let limit = self.limits.html.max(self.limits.document);
        let bytes = input::read(file.clone(), limit).await.map_err(|error| unreadable(&file, &error))?;
        let content =
            Content { bytes: bytes.into(), url: self.url.clone(), content_type: content_type.map(str::to_owned) };
        let url = self.url.as_ref().map(Url::as_str);
        let finish = |mut document| {
            let text = self
                .limits
                .finish(&mut document, &Provenance { source_url: url, final_url: url, ..Provenance::default() })?;
            Ok((text, document.warnings))
        };
        let converted = self.extractor.convert(content, self.options.clone()).await.and_then(finish);
        converted.map_err(|failure| with_code(&failure))
    }
}

fn unreadable(file: &Path, error: &io::Error) -> String {
    if file.starts_with("http:") || file.starts_with("https:") {
        "this is a URL, not a file. Use `hermes-crawler fetch` to read it".to_owned()
    } else if error.kind() == io::ErrorKind::IsADirectory {
        format!("this is a folder. Name the files in it, as in {}", file.join("*.html").display())
    } else {
        format!("cannot be read: {error}")
    }
}
