//! The tools `crawl_url` and `crawl_urls`.

use std::time::Duration;

use hermes_core::{Crawler, Outcome, ScrapeOptions, Tier, View, fair_shares};
use hermes_markdown::{Options, Scope, Selector};
use serde_json::{Value, json};

use super::arguments::{Arguments, BadArgument};
use super::parameter::{ParamType, Parameter, UNBOUNDED};
use super::result::ToolResult;
use super::tool::{Call, Hints, Tool};

pub const URL: Parameter = Parameter { name: "url", kind: ParamType::RequiredText, about: "The http or https URL." };
const URLS: Parameter = Parameter { name: "urls", kind: ParamType::List(20), about: "The http or https URLs." };
pub const QUERY: Parameter = Parameter {
    name: "query",
    kind: ParamType::Text,
    about: "Return only the passages that best match these words. Use the page's language.",
};
const MAX_CHARS: Parameter = Parameter {
    name: "max_chars",
    kind: ParamType::Number { min: 1, max: UNBOUNDED, default: None },
    about: "The most text to return. Default: the whole page, or 8000 with query.",
};
const BUDGET: Parameter = Parameter {
    name: "max_chars",
    kind: ParamType::Number { min: 1, max: UNBOUNDED, default: Some(30_000) },
    about: "The most text for all pages together.",
};
const MODE: Parameter = Parameter {
    name: "mode",
    kind: ParamType::Choice(&["auto", "http", "browser", "stealth"]),
    about: "auto uses a browser only if needed. The others force one tier.",
};
pub const SCOPE: Parameter = Parameter {
    name: "scope",
    kind: ParamType::Choice(&["main", "page"]),
    about: "Main content only, or the whole page with navigation.",
};
pub const SELECTOR: Parameter =
    Parameter { name: "selector", kind: ParamType::Text, about: "CSS selector: convert only the elements that match." };
pub const INCLUDE_LINKS: Parameter =
    Parameter { name: "include_links", kind: ParamType::Bool(true), about: "Keep link URLs." };
pub const INCLUDE_IMAGES: Parameter =
    Parameter { name: "include_images", kind: ParamType::Bool(true), about: "Keep image links." };
pub const INCLUDE_COMMENTS: Parameter =
    Parameter { name: "include_comments", kind: ParamType::Bool(false), about: "Add reader comments and reviews." };
const MAX_PAGES: Parameter = Parameter {
    name: "max_pages",
    kind: ParamType::Number { min: 1, max: 20, default: Some(1) },
    about: "Follow `next_url` and join this many pages.",
};
const SINCE: Parameter = Parameter {
    name: "since",
    kind: ParamType::Text,
    about: "An earlier job_id of this URL and options: return only `changed` and a `diff`.",
};
const FORCE_REFRESH: Parameter =
    Parameter { name: "force_refresh", kind: ParamType::Bool(false), about: "Skip the cache." };
const TIMEOUT: Parameter = Parameter {
    name: "timeout_seconds",
    kind: ParamType::Number { min: 5, max: 90, default: Some(60) },
    about: "Timeout for the whole call.",
};
const SESSION_ID: Parameter =
    Parameter { name: "session_id", kind: ParamType::Text, about: "Crawl signed in with this session." };
const WAIT_FOR: Parameter =
    Parameter { name: "wait_for", kind: ParamType::Text, about: "CSS selector: render in a browser until it matches." };
const SCREENSHOT: Parameter =
    Parameter { name: "screenshot", kind: ParamType::Bool(false), about: "Add a screenshot." };
const EXPAND: Parameter = Parameter {
    name: "expand",
    kind: ParamType::Bool(false),
    about: "Scroll to the end and press \"load more\" buttons, to read all of a long list. It is slower.",
};
const SAVE_IMAGES: Parameter =
    Parameter { name: "save_images", kind: ParamType::Bool(false), about: "Store up to 20 images as resources." };

/// Lists a crawl tool's parameters: its URL parameter, its `max_chars`, the options that the tools share, and its own.
macro_rules! crawl_parameters {
    ($url:expr, $max_chars:expr $(, $own:expr)*) => {
        &[
            &$url,
            &QUERY,
            &$max_chars,
            &MODE,
            &SCOPE,
            &SELECTOR,
            &INCLUDE_LINKS,
            &INCLUDE_IMAGES,
            &INCLUDE_COMMENTS,
            &MAX_PAGES,
            &FORCE_REFRESH,
            &TIMEOUT,
            &SESSION_ID,
            &WAIT_FOR,
            &EXPAND,
            &SCREENSHOT,
            &SAVE_IMAGES,
            $(&$own,)*
        ]
    };
}

pub const CRAWL_URL: Tool = Tool {
    name: "crawl_url",
    description: "Read one public web page or file (PDF, Office, CSV, feed, image) as Markdown, with its title and \
        any product price. Usually `url` is enough: pages that need JavaScript are rendered. A long page returns \
        `markdown: null` with an `excerpt`, `next_offset` and `outline`: continue with read_crawl_result. `omitted` \
        lists what was left out and how to get it. It does not search the web. For several URLs use crawl_urls.",
    parameters: crawl_parameters!(URL, MAX_CHARS, SINCE),
    hints: Hints::READS_WEB,
    run: |call| Box::pin(crawl_url(call)),
};

pub const CRAWL_URLS: Tool = Tool {
    name: "crawl_urls",
    description: "Read up to 20 URLs concurrently with the same options. Returns `results` in order, each like a \
        crawl_url result with its own `status`. Use it to compare pages. For one page use crawl_url.",
    parameters: crawl_parameters!(URLS, BUDGET),
    hints: Hints::READS_WEB,
    run: |call| Box::pin(crawl_urls(call)),
};

async fn crawl_url(call: Call) -> Result<ToolResult, BadArgument> {
    let url = call.arguments.required_text(&URL)?;
    let (options, view) = (single_url_options(&call.arguments, call.caller.clone())?, view(&call.arguments)?);
    let outcome = call.crawler.crawl(&url, &options).await;
    Ok(page_result(&call, &outcome, &view).await)
}

/// Returns one page's result, with as much of its text as `view` asks for and the client accepts.
pub async fn page_result(call: &Call, outcome: &Outcome, view: &View) -> ToolResult {
    let render = |max_chars: Option<usize>| async move {
        let view = View { max_chars: max_chars.or(view.max_chars), ..view.clone() };
        ToolResult::crawl(&call.crawler, outcome, &view).await
    };
    call.limit.fit(render).await
}

async fn crawl_urls(call: Call) -> Result<ToolResult, BadArgument> {
    let urls = call.arguments.list(&URLS)?;
    let options = crawl_options(&call.arguments, call.caller.clone())?;
    let (query, budget) = (call.arguments.text(&QUERY)?, call.arguments.number(&BUDGET)?.unwrap_or_default());
    let report = |done| {
        call.progress.send_replace((done, urls.len()));
    };
    let outcomes = call.crawler.crawl_all(&urls, &options, report).await;
    let render = |max_chars: Option<usize>| batch_result(&call.crawler, &outcomes, &query, max_chars.unwrap_or(budget));
    Ok(call.limit.fit(render).await)
}

async fn batch_result(crawler: &Crawler, outcomes: &[Outcome], query: &Option<String>, budget: usize) -> ToolResult {
    let documents = outcomes.iter().filter_map(|outcome| Some(outcome.result.as_ref().ok()?.document.clone()));
    // If the joint search fails, each page is searched in its own share of the budget, and reports its own failure.
    let mut found = match query {
        Some(query) => crawler.search(documents.collect(), query, budget).await.unwrap_or_default().into_iter(),
        None => Vec::new().into_iter(),
    };
    let (mut results, mut images) = (Vec::new(), Vec::new());
    for (outcome, share) in outcomes.iter().zip(fair_shares(outcomes, budget)) {
        let result = match outcome.result.as_ref().ok().and_then(|page| Some((page, found.next()?))) {
            Some((page, text)) => {
                let section = crawler.section(page, &outcome.source_url).await.ok().flatten();
                ToolResult::page(outcome, page, text, section)
            }
            None => {
                let view = View { query: query.clone(), max_chars: Some(share), others: outcomes.len() - 1 };
                ToolResult::crawl(crawler, outcome, &view).await
            }
        };
        results.push(Value::Object(result.fields));
        images.extend(result.images);
    }
    let status = if outcomes.iter().all(|outcome| outcome.status() == "SUCCESS") {
        "SUCCESS"
    } else if outcomes.iter().any(|outcome| outcome.result.is_ok()) {
        "PARTIAL"
    } else {
        "FAILED"
    };
    let result = ToolResult::new(json!({"status": status, "untrusted_external_content": true, "results": results}));
    ToolResult { images, ..result }
}

/// The options of `crawl_url`, which has `since` as well as the shared ones.
pub fn single_url_options(arguments: &Arguments, caller: String) -> Result<ScrapeOptions, BadArgument> {
    Ok(ScrapeOptions { since: arguments.text(&SINCE)?, ..crawl_options(arguments, caller)? })
}

pub fn crawl_options(arguments: &Arguments, caller: String) -> Result<ScrapeOptions, BadArgument> {
    let options = ScrapeOptions {
        pinned: Tier::named(arguments.choice(&MODE)?),
        force_refresh: arguments.boolean(&FORCE_REFRESH)?,
        session_id: arguments.text(&SESSION_ID)?,
        content: content_options(arguments)?,
        wait_for: selector(arguments, &WAIT_FOR)?,
        screenshot: arguments.boolean(&SCREENSHOT)?,
        save_images: arguments.boolean(&SAVE_IMAGES)?,
        expand: arguments.boolean(&EXPAND)?,
        max_pages: arguments.number(&MAX_PAGES)?.unwrap_or_default(),
        ..ScrapeOptions::new(caller, Duration::from_secs(arguments.number(&TIMEOUT)?.unwrap_or_default() as u64))
    };
    if options.needs_browser() && options.pinned == Some(Tier::Http) {
        return Err(BadArgument::new(
            &MODE,
            "takes auto, browser or stealth when `wait_for`, `expand` or `screenshot` is given",
        ));
    }
    Ok(options)
}

pub fn content_options(arguments: &Arguments) -> Result<Options, BadArgument> {
    Ok(Options {
        include_images: arguments.boolean(&INCLUDE_IMAGES)?,
        include_links: arguments.boolean(&INCLUDE_LINKS)?,
        scope: if arguments.choice(&SCOPE)? == "page" { Scope::Page } else { Scope::Main },
        selector: selector(arguments, &SELECTOR)?,
        include_comments: arguments.boolean(&INCLUDE_COMMENTS)?,
        ..Options::default()
    })
}

pub fn view(arguments: &Arguments) -> Result<View, BadArgument> {
    Ok(View { query: arguments.text(&QUERY)?, max_chars: arguments.number(&MAX_CHARS)?, others: 0 })
}

fn selector(arguments: &Arguments, parameter: &Parameter) -> Result<Option<Selector>, BadArgument> {
    let parsed = arguments.text(parameter)?.map(|text| text.parse()).transpose();
    parsed.map_err(|why| BadArgument::new(parameter, format!("takes a CSS selector, such as `#price` ({why})")))
}
