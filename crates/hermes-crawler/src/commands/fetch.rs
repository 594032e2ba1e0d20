//! `fetch`: URLs to standard output, or to files.

use std::path::{Path, PathBuf};
use std::pin::pin;

use futures_util::{StreamExt, stream};
use hermes_core::{Crawler, Outcome, ScrapedPage, Text, View};

use super::flags::{Flags, Offered};
use super::out_dir::{self, OutDir};
use super::{Stop, with_crawler};
use crate::tools::answer::{Answer, with_code};
use crate::tools::crawl::{CRAWL_URL, crawl_options, view};
use crate::tools::parameter::Parameter;
use crate::{settings, terminal};

const EXAMPLES: &str = "\
Examples:
  hermes-crawler fetch https://example.com
  hermes-crawler fetch --query \"refund policy\" example.com/terms
  hermes-crawler fetch --out-dir pages --no-images example.com/a example.com/b";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The addresses of the pages or documents to read
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// Print crawl_url's result for each URL, one to a line
    #[arg(long)]
    json: bool,
    /// Write each document, with any screenshot and saved images, to this folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags<Args>,
}

impl Offered for Args {
    const PARAMETERS: &'static [&'static Parameter] = CRAWL_URL.parameters;
}

pub async fn run(args: Args, caller: String) -> Result<(), Stop> {
    let options = crawl_options(&args.flags.0, caller).map_err(Flags::<Args>::usage)?;
    let view = view(&args.flags.0).map_err(Flags::<Args>::usage)?;
    let mut config = settings::config()?;
    if !args.json {
        // That limit protects a model's context. A person who asks for a document gets all of it.
        config.max_inline_bytes = usize::MAX;
    }
    let mut folder = args.out_dir.as_deref().map(|folder| OutDir::create(folder, &[])).transpose()?;
    let side_by_side = config.gates.global;

    with_crawler(config, async |crawler| {
        if let Err(error @ hermes_store::Error::Misconfigured(_)) = crawler.store().ready().await {
            return Err(error.into());
        }
        let bar = terminal::progress(args.urls.len(), "Fetching");
        // Each crawl is a task, so that it goes on while a slow reader holds up the output.
        let crawl = |url: &String| {
            let (crawler, url, options) = (crawler.clone(), url.clone(), options.clone());
            tokio_util::task::AbortOnDropHandle::new(tokio::spawn(async move {
                crawler.crawl_patiently(&url, &options).await
            }))
        };
        let mut outcomes =
            pin!(stream::iter(&args.urls).map(crawl).buffered(side_by_side).zip(stream::iter(&args.urls)));
        let mut all_done = true;
        while let Some((outcome, given)) = outcomes.next().await {
            let outcome = outcome.map_err(hermes_core::Failure::from)?;
            let output = Output { crawler, outcome: &outcome, view: &view, caller: &options.caller };
            let (data, mut notes) = output.prepare(args.json, folder.as_mut()).await?;
            if outcome.result.is_err() && Path::new(given).is_file() {
                notes.push(format!("for the saved file, run `hermes-crawler convert {given}`"));
            }
            bar.suspend(|| {
                notes.iter().for_each(|note| terminal::note(format!("{}: {note}", outcome.source_url)));
                terminal::print(&data)
            })?;
            bar.inc(1);
            all_done &= outcome.result.is_ok();
        }
        drop(bar);
        // A store that only the command line uses has no server to sweep it.
        if crawler.store().is_sqlite() {
            crawler.sweep().await;
        }
        if all_done { Ok(()) } else { Err(Stop::Reported) }
    })
    .await
}

struct Output<'a> {
    crawler: &'a Crawler,
    outcome: &'a Outcome,
    view: &'a View,
    caller: &'a str,
}

impl Output<'_> {
    /// Writes any files, and gives what goes to standard output and what to tell the user.
    async fn prepare(&self, json: bool, folder: Option<&mut OutDir>) -> Result<(String, Vec<String>), Stop> {
        let mut notes: Vec<_> = self.outcome.warnings.iter().map(|warning| format!("warning: {warning}")).collect();
        let mut data = String::new();
        match (&self.outcome.result, folder) {
            (Err(failure), _) => notes.push(with_code(failure)),
            (Ok(page), Some(folder)) => {
                let path = folder.reserve(&out_dir::stem_for_url(&self.outcome.source_url));
                out_dir::write(&path, self.text(page, &mut notes).await?.as_bytes())?;
                self.write_pictures(page, &path).await?;
                notes.push(format!("wrote {}", path.display()));
            }
            (Ok(page), None) => {
                if page.screenshot.is_some() || page.images.as_ref().is_some_and(|images| !images.is_empty()) {
                    notes.push("add --out-dir DIR to get the pictures as files".to_owned());
                }
                if !json {
                    data = self.text(page, &mut notes).await?;
                }
            }
        }
        if json {
            data = Answer::crawl(self.crawler, self.outcome, self.view).await.line();
        }
        if !data.is_empty() && !data.ends_with('\n') {
            data.push('\n');
        }
        Ok((data, notes))
    }

    async fn text(&self, page: &ScrapedPage, notes: &mut Vec<String>) -> Result<String, Stop> {
        if self.view.query.is_none() && self.view.max_chars.is_none() {
            return Ok(page.document.to_string());
        }
        Ok(match self.crawler.show(&page.document, self.view).await? {
            Text::Whole(document) => document.to_string(),
            Text::Opening { excerpt, next_offset, .. } => {
                notes.extend(next_offset.map(|_| "the document goes on past --max-chars".to_owned()));
                excerpt
            }
            Text::Passages { excerpt, passages, .. } => {
                notes.extend(passages.is_empty().then(|| "no passage matches the query".to_owned()));
                excerpt
            }
        })
    }

    async fn write_pictures(&self, page: &ScrapedPage, document: &Path) -> Result<(), Stop> {
        if let Some(jpeg) = &page.screenshot {
            out_dir::write(&document.with_extension("jpg"), jpeg)?;
        }
        for image in page.images.iter().flatten() {
            let file = self.crawler.job_file(&self.outcome.job_id, &image.name, self.caller).await?;
            out_dir::write(&document.with_extension(&image.name), &file.bytes)?;
        }
        Ok(())
    }
}
