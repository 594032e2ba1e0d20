//! The `map` command. It prints a site's URLs, one per line.

use super::error::CommandError;
use super::flags::{Flags, HasParameters};
use super::lifecycle::with_crawler;
use super::terminal;
use crate::api::map::{MAP_SITE, map_options, map_result};
use crate::api::parameter::Parameter;
use crate::settings;

const EXAMPLES: &str = "\
Examples:
  hermes-crawler map example.com
  hermes-crawler map --query \"refund policy\" --limit 5 example.com
  hermes-crawler map --limit 20 example.com/docs | xargs hermes-crawler fetch --out-dir docs";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The site's URL. Pages under its path are listed first
    url: String,
    /// Print map_site's result, with titles and dates
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags<Args>,
}

impl HasParameters for Args {
    const PARAMETERS: &'static [&'static Parameter] = MAP_SITE.parameters;
}

pub async fn run(args: Args, caller: String) -> Result<(), CommandError> {
    let options = map_options(&args.flags.0, caller).map_err(Flags::<Args>::usage)?;
    with_crawler(settings::config()?, async |crawler| {
        let spinner = terminal::progress(1, "Mapping");
        let map = crawler.map_site(&args.url, &options).await;
        drop(spinner);
        if args.json {
            terminal::print(&(map_result(&args.url, &map).to_json() + "\n"))?;
        }
        let map = map?;
        if !args.json {
            terminal::print(&map.pages.iter().flat_map(|page| [&page.url, "\n"]).collect::<String>())?;
        }
        map.warnings.iter().for_each(|warning| terminal::note(format!("warning: {warning}")));
        if map.truncated {
            terminal::note(format!("the site has more pages than these {}; see --limit and --query", map.pages.len()));
        }
        Ok(())
    })
    .await
}
