//! The `fetch` command. It writes the Markdown of each URL to standard output or to a file.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use hermes_core::{Crawler, Outcome, ScrapeOptions, ScrapedPage, Text, Tier, View};
use hermes_markdown::{Selector, split_front_matter};

use super::error::CommandError;
use super::flags::{Flags, HasParameters};
use super::lifecycle::with_crawler;
use super::out_dir::{self, Destination, OutDir};
use super::terminal;
use crate::api::arguments::BadArgument;
use crate::api::crawl::{CRAWL_URL, single_url_options, view};
use crate::api::interact::with_actions;
use crate::api::parameter::Parameter;
use crate::api::result::{ToolResult, with_code};
use crate::rest::html;
use crate::settings::{self, values};

const EXAMPLES: &str = "\
Examples:
  hermes-crawler fetch https://example.com
  hermes-crawler fetch --query \"refund policy\" example.com/terms
  hermes-crawler fetch --action \"fill Search = rope\" --action \"press Enter\" example.com
  hermes-crawler fetch --out-dir pages --no-images example.com/a example.com/b";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The URLs of the pages or documents to read
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// Print crawl_url's result for each URL, one per line
    #[arg(long)]
    json: bool,
    /// Write each document, with any screenshot and saved images, to this folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Act on the page before reading it: `click TARGET`, `fill TARGET = TEXT`, `select TARGET = OPTION`, `press KEY`,
    /// `scroll` or `wait TARGET`. Repeat it for each step
    #[arg(long = "action", value_name = "STEP")]
    actions: Vec<String>,
    /// Print this instead of the Markdown
    #[arg(long, conflicts_with_all = ["json", "out_dir", "query", "max_chars", "since"])]
    format: Option<Format>,
    #[command(flatten)]
    flags: Flags<Args>,
    /// Leave out the elements that match this CSS selector
    #[arg(long, value_name = "SELECTOR")]
    exclude: Option<Selector>,
    /// Render in a browser, and wait this long after the page has loaded
    #[arg(long, value_name = "N", value_parser = values::seconds)]
    delay_seconds: Option<Duration>,
    /// Use a cached result only if it is younger than this
    #[arg(long, value_name = "N", value_parser = values::seconds)]
    max_age_seconds: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Links,
    Html,
    RawHtml,
}

impl Args {
    /// Returns the tool's options, with those that only the command line and the REST API offer.
    fn options(&self, caller: String) -> Result<ScrapeOptions, CommandError> {
        let mut options = single_url_options(&self.flags.0, caller).map_err(Flags::<Args>::usage)?;
        options.content.exclude = self.exclude.clone();
        options.delay = self.delay_seconds.unwrap_or_default();
        options.max_age = self.max_age_seconds;
        options.keep_links = self.format == Some(Format::Links);
        options.keep_html = self.format == Some(Format::RawHtml);
        if !options.delay.is_zero() && (options.delay >= options.timeout || options.pinned == Some(Tier::Http)) {
            let message =
                "--delay-seconds must be less than --timeout-seconds, and needs a browser, so not --mode http";
            return Err(CommandError::Usage(message.to_owned()));
        }
        Ok(options)
    }
}

impl HasParameters for Args {
    const PARAMETERS: &'static [&'static Parameter] = CRAWL_URL.parameters;
}

pub async fn run(args: Args, caller: String) -> Result<(), CommandError> {
    let options = args.options(caller)?;
    // An action can be performed only once, so each URL gets its own list.
    let options_for_one_url = |_| match &args.actions[..] {
        [] => Ok(options.clone()),
        steps => with_actions(options.clone(), steps),
    };
    let usage = |BadArgument(message)| Flags::<Args>::usage(BadArgument(message.replace("`actions`", "--action")));
    let calls: Vec<_> = args.urls.iter().map(options_for_one_url).collect::<Result<_, _>>().map_err(usage)?;
    let view = view(&args.flags.0).map_err(Flags::<Args>::usage)?;
    let mut config = settings::config()?;
    if !args.json {
        // The inline limit protects a model's context, so it applies only to `--json`.
        config.max_inline_bytes = usize::MAX;
    }
    let mut folder = args.out_dir.as_deref().map(|folder| OutDir::create(folder, &[])).transpose()?;
    let concurrency = config.slots.global;

    with_crawler(config, async |crawler| {
        if let Err(error @ hermes_store::Error::Misconfigured(_)) = crawler.store().ready().await {
            return Err(error.into());
        }
        let bar = terminal::progress(args.urls.len(), "Fetching");
        // Each crawl is its own task, so that it continues while a slow reader blocks the output.
        let crawl = |(url, options): (&String, ScrapeOptions)| {
            let (crawler, url) = (crawler.clone(), url.clone());
            tokio_util::task::AbortOnDropHandle::new(tokio::spawn(
                async move { crawler.crawl_queued(&url, &options).await },
            ))
        };
        let mut outcomes = pin!(
            stream::iter(args.urls.iter().zip(calls)).map(crawl).buffered(concurrency).zip(stream::iter(&args.urls))
        );
        let mut all_succeeded = true;
        while let Some((outcome, given)) = outcomes.next().await {
            let outcome = outcome.map_err(hermes_core::Failure::from)?;
            let output =
                Output { crawler, outcome: &outcome, view: &view, format: args.format, caller: &options.caller };
            let (data, mut notes) = output.prepare(args.json, folder.as_mut()).await?;
            if outcome.result.is_err() && Path::new(given).is_file() {
                notes.push(format!("for the saved file, run `hermes-crawler convert {given}`"));
            }
            bar.suspend(|| {
                notes.iter().for_each(|note| terminal::note(format!("{}: {note}", outcome.source_url)));
                terminal::print(&data)
            })?;
            bar.inc(1);
            all_succeeded &= outcome.result.is_ok();
        }
        drop(bar);
        // A store that only the command line uses has no server to clean it up.
        if crawler.store().is_sqlite() {
            crawler.sweep().await;
        }
        if all_succeeded { Ok(()) } else { Err(CommandError::Reported) }
    })
    .await
}

struct Output<'a> {
    crawler: &'a Crawler,
    outcome: &'a Outcome,
    view: &'a View,
    format: Option<Format>,
    caller: &'a str,
}

impl Output<'_> {
    /// Writes any files. Returns the text for standard output and the notes for standard error.
    async fn prepare(&self, json: bool, folder: Option<&mut OutDir>) -> Result<(String, Vec<String>), CommandError> {
        let mut notes: Vec<_> = self.outcome.warnings.iter().map(|warning| format!("warning: {warning}")).collect();
        let omitted = self.outcome.result.iter().flat_map(|page| &page.data.omitted);
        notes.extend(omitted.map(|entry| format!("omitted {}: {}", entry.kind.as_str(), entry.hint)));
        let mut data = String::new();
        match (&self.outcome.result, folder) {
            (Err(failure), _) => {
                notes.push(with_code(failure));
                let report = failure.actions.as_ref().filter(|report| report.failed_action.is_some());
                notes.extend(report.map(|report| format!("controls: {:?}", report.controls)));
            }
            // A diff must not replace the document that an earlier run wrote.
            (Ok(page), Some(folder)) if page.changes.is_none() => {
                let destination = folder.reserve(&out_dir::stem_for_url(&self.outcome.source_url));
                notes.extend(destination.notes());
                let mut text = self.text(page, &mut notes).await?;
                if self.format.is_none() && text != *page.document {
                    text = out_dir::as_partial(&page.document, &text);
                }
                destination.write_document(&text)?;
                self.write_images(page, &destination, &mut notes).await?;
                notes.push(format!("wrote {}", destination.path.display()));
            }
            (Ok(page), _) => {
                if page.screenshot.is_some() || page.images.as_ref().is_some_and(|images| !images.is_empty()) {
                    notes.push("add --out-dir DIR to get the images as files".to_owned());
                }
                if !json {
                    data = self.text(page, &mut notes).await?;
                }
            }
        }
        if json {
            data = ToolResult::crawl(self.crawler, self.outcome, self.view).await.to_json();
        }
        if !data.is_empty() && !data.ends_with('\n') {
            data.push('\n');
        }
        Ok((data, notes))
    }

    async fn text(&self, page: &ScrapedPage, notes: &mut Vec<String>) -> Result<String, CommandError> {
        match self.format {
            Some(Format::Links) => return Ok(page.data.links.iter().map(|link| format!("{link}\n")).collect()),
            Some(Format::Html) => return Ok(html::from_markdown(split_front_matter(&page.document).1)),
            Some(Format::RawHtml) => {
                notes.extend(page.raw_html.is_none().then(|| "this is not a web page, so it has no HTML".to_owned()));
                return Ok(page.raw_html.as_deref().unwrap_or_default().to_owned());
            }
            None => {}
        }
        if let Some(changes) = &page.changes {
            notes.push(format!(
                "{} (job {})",
                if changes.diff.is_some() { "changed" } else { "unchanged" },
                self.outcome.job_id
            ));
            return Ok(changes.diff.clone().unwrap_or_default());
        }
        if self.view.query.is_none() && self.view.max_chars.is_none() {
            return Ok(page.document.to_string());
        }
        Ok(match self.crawler.show(&page.document, self.view).await? {
            Text::Whole(document) => document.to_string(),
            Text::Opening { excerpt, next_offset, .. } => {
                notes.extend(next_offset.map(|_| "the document continues past --max-chars".to_owned()));
                excerpt
            }
            Text::Passages { excerpt, passages, .. } => {
                notes.extend(passages.is_empty().then(|| "no passage matches the query".to_owned()));
                excerpt
            }
        })
    }

    async fn write_images(
        &self,
        page: &ScrapedPage,
        destination: &Destination,
        notes: &mut Vec<String>,
    ) -> Result<(), CommandError> {
        let mut write = |extension: &str, bytes: &[u8]| match destination.write_image(extension, bytes) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                notes.push(error.to_string());
                Ok(())
            }
            written => written,
        };
        if let Some(jpeg) = &page.screenshot {
            write("jpg", jpeg)?;
        }
        for image in page.images.iter().flatten() {
            let file = self.crawler.job_file(&self.outcome.job_id, &image.name, self.caller).await?;
            write(&image.name, &file.bytes)?;
        }
        Ok(())
    }
}
