//! The tool `interact_with_page`.

use hermes_core::{Actions, ScrapeOptions, Tier};

use super::arguments::{Arguments, BadArgument};
use super::crawl::{CRAWL_URL, URL, page_result, single_url_options, view};
use super::parameter::{ParamType, Parameter};
use super::result::ToolResult;
use super::tool::{Call, Hints, Tool};

pub const ACTIONS: Parameter = Parameter {
    name: "actions",
    kind: ParamType::List(20),
    about: "Steps, in order: `click TARGET`, `fill TARGET = TEXT`, `select TARGET = OPTION`, `press KEY` (such as \
        Enter), `scroll`, `wait TARGET`. TARGET is a visible text, label or placeholder, or `css:SELECTOR`.",
};

/// `crawl_url`'s parameters, with `actions` after `url`.
const PARAMETERS: [&Parameter; CRAWL_URL.parameters.len() + 1] = {
    let mut parameters = [&ACTIONS; CRAWL_URL.parameters.len() + 1];
    parameters[0] = &URL;
    parameters.split_at_mut(2).1.copy_from_slice(CRAWL_URL.parameters.split_at(1).1);
    parameters
};

pub const INTERACT_WITH_PAGE: Tool = Tool {
    name: "interact_with_page",
    description: "Open a URL in a browser, act on it (click, fill, select, press a key), and return the final page as \
        crawl_url does. Use it for search boxes, tabs, filters and Next buttons. Each call starts fresh from `url`, so \
        pass all the steps. Actions can have effects on the site, and a second call repeats them. If a step fails, \
        `controls` lists the labels to choose from. It never fills passwords or solves captchas. To only read a \
        page use crawl_url, with `expand` for \"load more\" and endless lists.",
    parameters: &PARAMETERS,
    hints: Hints { read_only: false, destructive: true, idempotent: false, open_world: true },
    run: |call| Box::pin(interact_with_page(call)),
};

async fn interact_with_page(call: Call) -> Result<ToolResult, BadArgument> {
    let url = call.arguments.required_text(&URL)?;
    let options = with_actions(single_url_options(&call.arguments, call.caller.clone())?, &steps(&call.arguments)?)?;
    let view = view(&call.arguments)?;
    let outcome = call.crawler.crawl(&url, &options).await;
    Ok(page_result(&call, &outcome, &view).await)
}

/// Steps contain spaces and commas, so a string that is not a JSON array is split only at line ends.
fn steps(arguments: &Arguments) -> Result<Vec<String>, BadArgument> {
    let Some(text) = arguments.0.get(ACTIONS.name).and_then(|value| value.as_str()) else {
        return arguments.list(&ACTIONS);
    };
    let python_list = text.trim().strip_prefix("['").and_then(|rest| rest.strip_suffix("']"));
    let lines = python_list.map_or(text.to_owned(), |items| items.replace("', '", "\n").replace("','", "\n"));
    let lines = || lines.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
    Ok(serde_json::from_str(text).unwrap_or_else(|_| lines()))
}

/// Parses `steps` and adds them to `options`. An error never quotes a step, since it may hold text to fill in.
pub fn with_actions(options: ScrapeOptions, steps: &[String]) -> Result<ScrapeOptions, BadArgument> {
    if !matches!(ACTIONS.kind, ParamType::List(max) if (1..=max).contains(&steps.len())) {
        return Err(BadArgument::new(&ACTIONS, format!("takes {}", ACTIONS.expected())));
    }
    if options.pinned == Some(Tier::Http) {
        return Err(BadArgument::new(&ACTIONS, "needs a browser, so `mode` cannot be http"));
    }
    let parse = |(index, step): (usize, &String)| {
        step.parse().map_err(|why| BadArgument::new(&ACTIONS, format!("has an invalid step at index {index}: {why}")))
    };
    let actions = steps.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    Ok(ScrapeOptions { actions: Some(Actions::new(actions)), ..options })
}
