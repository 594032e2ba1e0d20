//! The `crawl` command. It writes a site as a folder of Markdown files, and searches it.

use std::path::PathBuf;
use std::time::Duration;

use hermes_core::{Crawler, SiteCrawl, SiteRequest, SiteStatus};

use super::error::CommandError;
use super::flags::{Flags, HasParameters};
use super::lifecycle::with_crawler;
use super::site_folder::SiteFolder;
use super::terminal;
use crate::api::parameter::Parameter;
use crate::api::result::with_code;
use crate::api::site::{
    EXCLUDE, FORCE_REFRESH, INCLUDE, MAX_CHARS, MAX_DEPTH, MAX_PAGES, QUERY, SESSION_ID, site_request,
};
use crate::settings;

const EXAMPLES: &str = "\
Examples:
  hermes-crawler crawl https://example.com/docs/ --out-dir docs --max-pages 2000
  hermes-crawler crawl https://example.com/docs/ --max-pages 2000 --query \"how do refunds work?\"
  hermes-crawler crawl example.com --out-dir site --include '/api/*' --exclude '*/v1/*'

Run the same command again to resume an interrupted crawl.";
/// How often new pages are written while the crawl runs.
const WRITE_INTERVAL: Duration = Duration::from_millis(500);
const PAGES_PER_READ: usize = 500;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The start page. The crawl stays in its folder
    url: String,
    /// Write each page to a file in this folder, with an llms.txt index
    #[arg(long, value_name = "DIR", required_unless_present = "query")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags<Args>,
}

impl HasParameters for Args {
    const PARAMETERS: &'static [&'static Parameter] =
        &[&MAX_PAGES, &MAX_DEPTH, &INCLUDE, &EXCLUDE, &QUERY, &MAX_CHARS, &SESSION_ID, &FORCE_REFRESH];
}

pub async fn run(args: Args, caller: String) -> Result<(), CommandError> {
    let (config, arguments, usage) = (settings::config()?, &args.flags.0, Flags::<Args>::usage);
    let request = site_request(args.url.clone(), arguments, caller, config.max_site_pages).map_err(usage)?;
    let (query, max_chars) = (arguments.text(&QUERY).map_err(usage)?, arguments.number(&MAX_CHARS).map_err(usage)?);
    let request = SiteRequest { is_command: true, accepts_stale: query.is_some(), ..request };
    let mut folder = args.out_dir.as_deref().map(SiteFolder::open).transpose()?;
    with_crawler(config, async |crawler| {
        crawler.sweep().await;
        let caller = request.page.caller.clone();
        let crawl = crawl(crawler, request, folder.as_mut()).await?;
        if let SiteStatus::Failed(failure) = crawl.status {
            return Err(failure.into());
        }
        let mut is_complete = crawl.is_complete;
        if let Some(folder) = &mut folder {
            // A page may have been replaced by its canonical form since it was written, so all are listed again.
            is_complete &= write_pages(crawler, &crawl, &caller, folder, 0, true).await?;
            folder.write_index(crawl.root.as_deref().unwrap_or_default())?;
        }
        crawl.warnings.iter().for_each(|warning| terminal::note(format!("warning: {warning}")));
        terminal::note(format!(
            "{} pages read, {} failed, {} not tried",
            crawl.pages_read, crawl.pages_failed, crawl.pages_queued
        ));
        if let Some(query) = &query {
            print_passages(crawler, &crawl, query, max_chars.unwrap_or_default()).await?;
        }
        if is_complete { Ok(()) } else { Err(CommandError::Reported) }
    })
    .await
}

/// Runs the crawl to its end with a progress bar, and writes each page soon after it is read.
async fn crawl(
    crawler: &Crawler,
    request: SiteRequest,
    mut folder: Option<&mut SiteFolder>,
) -> Result<SiteCrawl, CommandError> {
    let (max_pages, caller) = (request.max_pages, request.page.caller.clone());
    let bar = terminal::progress(max_pages, "Crawling");
    let show = |crawl: &SiteCrawl| {
        bar.set_length(max_pages.min(crawl.pages_read + crawl.pages_queued) as u64);
        bar.set_position(crawl.pages_read as u64);
    };
    let (mut crawl, mut written) = (crawler.start_site_crawl(request).await?, 0);
    while matches!(crawl.status, SiteStatus::Running) {
        if let Some(folder) = &mut folder {
            write_pages(crawler, &crawl, &caller, folder, written, false).await?;
            written = crawl.pages_read + crawl.pages_failed;
        }
        crawl = crawler.wait_for_site_crawl(crawl, WRITE_INTERVAL, show).await?;
    }
    Ok(crawl)
}

/// Writes the pages from `offset` on that are not in the folder yet, and returns whether each could be read from the store.
async fn write_pages(
    crawler: &Crawler,
    crawl: &SiteCrawl,
    caller: &str,
    folder: &mut SiteFolder,
    offset: usize,
    reports_errors: bool,
) -> Result<bool, CommandError> {
    let mut is_complete = true;
    let report = |url: &str, error: &str| reports_errors.then(|| terminal::note(format!("{url}: {error}")));
    for offset in (offset..crawl.pages_read + crawl.pages_failed).step_by(PAGES_PER_READ) {
        for (position, page) in (offset..).zip(crawler.site_pages(crawl, offset, PAGES_PER_READ).await?) {
            if page.status == "PARTIAL" {
                report(&page.url, "PARTIAL");
            }
            if let Some(code) = &page.error_code {
                report(&page.url, code);
            } else if !folder.has(position, &page) {
                match crawler.job(&page.job_id, caller).await.and_then(|job| job.result) {
                    Ok(read) => {
                        folder.write_page(position, page, crawl.root.as_deref().unwrap_or_default(), &read.document)?
                    }
                    Err(failure) => {
                        is_complete = false;
                        report(&page.url, &with_code(&failure));
                    }
                }
            }
        }
    }
    Ok(is_complete)
}

async fn print_passages(
    crawler: &Crawler,
    crawl: &SiteCrawl,
    query: &str,
    max_chars: usize,
) -> Result<(), CommandError> {
    let found = crawler.search_site(crawl, query, max_chars).await?;
    found.warnings.iter().for_each(|warning| terminal::note(format!("warning: {warning}")));
    if found.passages.is_empty() {
        terminal::note("no passage matches the query");
    }
    for passage in found.passages {
        let heading = Some(passage.heading).filter(|heading| !heading.is_empty()).or(passage.title).unwrap_or_default();
        terminal::print(&format!("## {heading}\n\n<{}>\n\n{}\n\n", passage.url, passage.text))?;
    }
    Ok(())
}
