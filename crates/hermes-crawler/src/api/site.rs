//! The tools `crawl_site`, `read_site` and `cancel_site_crawl`.

use std::time::Duration;

use hermes_core::{
    Crawler, Failure, ScrapeOptions, SiteCrawl, SiteRequest, SiteStatus, Start, echo, glob_to_regex, path_regex,
};
use serde_json::{Value, json};

use super::arguments::{Arguments, BadArgument, truncate};
use super::parameter::{ParamType, Parameter, UNBOUNDED};
use super::result::ToolResult;
use super::tool::{Call, Hints, Tool};

/// The time limit of each page.
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_GLOBS: usize = 50;

const URL: Parameter =
    Parameter { name: "url", kind: ParamType::RequiredText, about: "The start page. The crawl stays in its folder." };
pub const MAX_PAGES: Parameter = Parameter {
    name: "max_pages",
    kind: ParamType::Number { min: 1, max: UNBOUNDED, default: Some(SiteRequest::DEFAULT_MAX_PAGES as u64) },
    about: "The most pages to read, nearest first.",
};
pub const MAX_DEPTH: Parameter = Parameter {
    name: "max_depth",
    kind: ParamType::Number { min: 0, max: UNBOUNDED, default: None },
    about: "Follow at most this many links, and skip sitemaps.",
};
pub const INCLUDE: Parameter = Parameter {
    name: "include",
    kind: ParamType::OptionalList(MAX_GLOBS),
    about: "Path globs to read instead of the folder, such as /api/*.",
};
pub const EXCLUDE: Parameter = Parameter {
    name: "exclude",
    kind: ParamType::OptionalList(MAX_GLOBS),
    about: "Path globs to skip. * matches / too.",
};
pub const SESSION_ID: Parameter =
    Parameter { name: "session_id", kind: ParamType::Text, about: "Crawl signed in with this session." };
pub const FORCE_REFRESH: Parameter =
    Parameter { name: "force_refresh", kind: ParamType::Bool(false), about: "Fetch every page again." };
const START_WAIT: Parameter = wait_seconds(30);
const READ_WAIT: Parameter = wait_seconds(0);
const SITE_ID: Parameter =
    Parameter { name: "site_id", kind: ParamType::RequiredText, about: "The id from crawl_site." };
pub const QUERY: Parameter =
    Parameter { name: "query", kind: ParamType::Text, about: "Return the site's best passages for this." };
pub const MAX_CHARS: Parameter = Parameter {
    name: "max_chars",
    kind: ParamType::Number { min: 1, max: UNBOUNDED, default: Some(8000) },
    about: "The most text in all passages.",
};
const OFFSET: Parameter = Parameter {
    name: "offset",
    kind: ParamType::Number { min: 0, max: UNBOUNDED, default: Some(0) },
    about: "The first page to list.",
};
const LIMIT: Parameter = Parameter {
    name: "limit",
    kind: ParamType::Number { min: 1, max: 5000, default: Some(100) },
    about: "The most pages to list.",
};

const fn wait_seconds(default: u64) -> Parameter {
    let kind = ParamType::Number { min: 0, max: 45, default: Some(default) };
    Parameter { name: "wait_seconds", kind, about: "How long to wait for the crawl to end." }
}

pub const CRAWL_SITE: Tool = Tool {
    name: "crawl_site",
    description: "Read a whole site or manual in the background, from its links and sitemaps. Returns a `site_id` and \
        counts, not text: then call read_site with `query`. RUNNING means that it continues. Use it when the answer could \
        be on any page. For known pages use crawl_url.",
    parameters: &[&URL, &MAX_PAGES, &MAX_DEPTH, &INCLUDE, &EXCLUDE, &START_WAIT, &SESSION_ID, &FORCE_REFRESH],
    hints: Hints::READS_WEB,
    run: |call| Box::pin(crawl_site(call)),
};

pub const READ_SITE: Tool = Tool {
    name: "read_site",
    description: "Search the pages of a site crawl with `query`, or list them without it. It works while the crawl runs, \
        and fetches nothing. To read more of a page, pass its `job_id` and `offset` to read_crawl_result.",
    parameters: &[&SITE_ID, &QUERY, &MAX_CHARS, &OFFSET, &LIMIT, &READ_WAIT],
    hints: Hints::READS_STORE,
    run: |call| Box::pin(read_site(call)),
};

pub const CANCEL_SITE_CRAWL: Tool = Tool {
    name: "cancel_site_crawl",
    description: "Stop a running site crawl when you have what you need. Its pages stay readable. A crawl that has ended \
        does not need this.",
    parameters: &[&SITE_ID],
    hints: Hints { read_only: false, ..Hints::READS_STORE },
    run: |call| Box::pin(cancel_site_crawl(call)),
};

pub fn site_request(
    url: String,
    arguments: &Arguments,
    caller: String,
    max_site_pages: usize,
) -> Result<SiteRequest, BadArgument> {
    let patterns = |parameter: &Parameter| {
        let convert = |glob: String| match glob_to_regex(&glob) {
            pattern if glob.len() <= 2048 && path_regex(&pattern).is_ok() => Ok(pattern),
            _ => Err(BadArgument::new(parameter, "has a glob that is too long")),
        };
        arguments
            .list(parameter)?
            .into_iter()
            .filter(|glob| !glob.trim().is_empty())
            .map(convert)
            .collect::<Result<Vec<_>, _>>()
    };
    let max_pages = arguments.number(&MAX_PAGES)?.unwrap_or_default();
    if max_pages > max_site_pages.max(SiteRequest::DEFAULT_MAX_PAGES) {
        return Err(BadArgument::new(&MAX_PAGES, format!("takes at most {max_site_pages} (MAX_SITE_PAGES)")));
    }
    let page = ScrapeOptions {
        session_id: arguments.text(&SESSION_ID)?,
        force_refresh: arguments.boolean(&FORCE_REFRESH)?,
        ..ScrapeOptions::new(caller, PAGE_TIMEOUT)
    };
    Ok(SiteRequest {
        max_pages,
        max_depth: arguments.number(&MAX_DEPTH)?.map(|depth| depth.try_into().unwrap_or(u32::MAX)),
        include: patterns(&INCLUDE)?,
        exclude: patterns(&EXCLUDE)?,
        ..SiteRequest::new(Start::Site(url), page)
    })
}

async fn crawl_site(call: Call) -> Result<ToolResult, BadArgument> {
    let url = call.arguments.required_text(&URL)?;
    let request = site_request(url.clone(), &call.arguments, call.caller.clone(), call.crawler.max_site_pages())?;
    let (seconds, max_pages) = (call.arguments.number(&START_WAIT)?, request.max_pages);
    let crawl = async { wait(&call, call.crawler.start_site_crawl(request).await?, seconds, max_pages).await };
    Ok(match crawl.await {
        Ok(crawl) => state(&crawl, json!({})),
        Err(failure) => ToolResult::failure(&failure, json!({"source_url": echo(&url)})),
    })
}

async fn read_site(call: Call) -> Result<ToolResult, BadArgument> {
    let Call { arguments, crawler, caller, limit: answer_limit, .. } = &call;
    let (site_id, query) = (arguments.required_text(&SITE_ID)?, arguments.text(&QUERY)?);
    let number = |parameter: &Parameter| arguments.number(parameter).map(Option::unwrap_or_default);
    let (max_chars, offset, limit) = (number(&MAX_CHARS)?, number(&OFFSET)?, number(&LIMIT)?);
    let seconds = arguments.number(&READ_WAIT)?;
    let read = async {
        let crawl = wait(&call, crawler.site_crawl(&site_id, caller).await?, seconds, usize::MAX).await?;
        match &query {
            Some(query) => passages(crawler, &crawl, query, max_chars.min(answer_limit.0)).await,
            None => pages(crawler, &crawl, offset, limit).await,
        }
    };
    Ok(read.await.unwrap_or_else(|failure| ToolResult::failure(&failure, json!({"site_id": truncate(&site_id)}))))
}

async fn cancel_site_crawl(call: Call) -> Result<ToolResult, BadArgument> {
    let site_id = call.arguments.required_text(&SITE_ID)?;
    Ok(match call.crawler.cancel_site_crawl(&site_id, &call.caller).await {
        Ok(crawl) => state(&crawl, json!({})),
        Err(failure) => ToolResult::failure(&failure, json!({"site_id": truncate(&site_id)})),
    })
}

async fn wait(call: &Call, crawl: SiteCrawl, seconds: Option<usize>, max_pages: usize) -> Result<SiteCrawl, Failure> {
    let report = |crawl: &SiteCrawl| {
        let finished = crawl.pages_read + crawl.pages_failed;
        call.progress
            .send_replace((finished, finished + crawl.pages_queued.min(max_pages.saturating_sub(crawl.pages_read))));
    };
    call.crawler.wait_for_site_crawl(crawl, Duration::from_secs(seconds.unwrap_or_default() as u64), report).await
}

/// Returns the crawl's status, then `paging`, then its counts and warnings.
fn state(crawl: &SiteCrawl, paging: Value) -> ToolResult {
    let subject = json!({"site_id": crawl.site_id});
    let result = match &crawl.status {
        SiteStatus::Failed(failure) => ToolResult::failure(failure, subject),
        status => ToolResult::new(json!({"status": status.name()})).and(subject),
    };
    result.and(paging).and(json!({
        "pages_read": crawl.pages_read,
        "pages_failed": crawl.pages_failed,
        "pages_queued": crawl.pages_queued,
        "warnings": crawl.warnings,
    }))
}

async fn pages(crawler: &Crawler, crawl: &SiteCrawl, offset: usize, limit: usize) -> Result<ToolResult, Failure> {
    let pages = crawler.site_pages(crawl, offset, limit).await?;
    let next_offset = Some(offset + pages.len()).filter(|&next| next < crawl.pages_read + crawl.pages_failed);
    let pages = pages.into_iter().map(|page| {
        json!({"url": page.url, "title": page.title, "job_id": page.job_id, "status": page.status, "error_code": page.error_code})
    });
    let result = state(crawl, json!({"offset": offset, "next_offset": next_offset}));
    Ok(result.and(json!({"untrusted_external_content": true, "pages": pages.collect::<Value>()})))
}

async fn passages(crawler: &Crawler, crawl: &SiteCrawl, query: &str, max_chars: usize) -> Result<ToolResult, Failure> {
    let found = crawler.search_site(crawl, query, max_chars).await?;
    let result = state(crawl, json!({})).warn(&found.warnings);
    Ok(result.and(json!({"untrusted_external_content": true, "passages": found.passages})))
}
