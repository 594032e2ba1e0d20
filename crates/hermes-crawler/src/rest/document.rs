//! Converts a crawl's result to Firecrawl's document: the requested formats, `metadata` and `warning`.

use base64::prelude::{BASE64_STANDARD, Engine};
use hermes_core::{Failure, Outcome, ScrapedPage};
use hermes_markdown::{Omitted, OmittedKind, split_front_matter};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::formats::Format;
use super::html;
use crate::api::result::timestamp;

/// The front matter's fields that go into `metadata`, with their names there.
const METADATA_FIELDS: [(&str, &str); 6] = [
    ("description", "description"),
    ("content_language", "language"),
    ("author", "author"),
    ("published", "publishedTime"),
    ("next_url", "nextUrl"),
    ("product", "product"),
];

/// What to return of each page. A crawl stores this as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    pub formats: Vec<Format>,
    /// Warnings about the request's options.
    pub warnings: Vec<String>,
}

/// Builds the document on a blocking thread, because a page may have megabytes of text.
pub async fn build(outcome: Outcome, output: Output) -> Result<Value, Failure> {
    tokio::task::spawn_blocking(move || Ok(to_json(&outcome, outcome.result.as_ref().map_err(Failure::clone)?, output)))
        .await?
}

fn to_json(outcome: &Outcome, page: &ScrapedPage, output: Output) -> Value {
    let (front_matter, body) = split_front_matter(&page.document);
    let mut warnings: Vec<_> =
        page.partial.then(|| "PARTIAL: the text is probably incomplete.".to_owned()).into_iter().collect();
    warnings
        .extend(outcome.warnings.iter().cloned().chain(page.data.omitted.iter().map(describe)).chain(output.warnings));

    let mut document = json!({});
    for format in output.formats {
        let (name, value) = match format {
            Format::Markdown => ("markdown", Some(body.into())),
            Format::Html => ("html", Some(html::from_markdown(body).into())),
            Format::RawHtml => ("rawHtml", page.raw_html.as_deref().map(Value::from)),
            Format::Links => ("links", Some(json!(page.data.links))),
            Format::Screenshot => {
                let data_url = |jpeg| format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg)).into();
                ("screenshot", page.screenshot.as_ref().map(data_url))
            }
        };
        match value {
            Some(value) => document[name] = value,
            None => warnings.push(format!("This content has no {name}.")),
        }
    }
    document["metadata"] = metadata(outcome, page, front_matter);
    add_warning(&mut document, &warnings);
    document
}

fn metadata(outcome: &Outcome, page: &ScrapedPage, front_matter: &str) -> Value {
    let yaml = front_matter.trim_end().trim_end_matches("---");
    let front_matter: Map<String, Value> = serde_norway::from_str(yaml).unwrap_or_default();
    let mut metadata = json!({
        "sourceURL": outcome.source_url,
        "url": page.final_url,
        "statusCode": page.status_code,
        "scrapeId": outcome.job_id,
        "cacheState": if page.cached { "hit" } else { "miss" },
    });
    let declared = METADATA_FIELDS.iter().map(|(field, name)| (*name, front_matter.get(*field).cloned()));
    let cached_at = page.cached.then(|| timestamp(page.fetched_at).into());
    for (name, value) in
        [("title", page.title.clone().map(Value::from)), ("cachedAt", cached_at)].into_iter().chain(declared)
    {
        if let Some(value) = value.filter(|value| !value.is_null()) {
            metadata[name] = value;
        }
    }
    metadata
}

/// Describes omitted content. The usual hints name the tools' arguments, which this API does not have.
fn describe(omitted: &Omitted) -> String {
    let count = omitted.count.map(|count| format!(" ({count})")).unwrap_or_default();
    let hint = match (omitted.kind, &omitted.url) {
        (OmittedKind::Comments | OmittedKind::Text, _) => {
            "Set onlyMainContent to false to get the whole page.".to_owned()
        }
        (_, Some(url)) => format!("It is at {url}"),
        (OmittedKind::Loading, _) => "Set waitFor to wait for it.".to_owned(),
        (OmittedKind::More, _) => "The page has more items than were read.".to_owned(),
        (OmittedKind::Paywall, _) => "The rest is only for subscribers.".to_owned(),
        _ => omitted.hint.clone(),
    };
    format!("Omitted: {}{count}. {hint}", omitted.kind.as_str())
}

/// Sets `warning` to the warnings, one per line, if there are any.
pub fn add_warning(response: &mut Value, warnings: &[String]) {
    if !warnings.is_empty() {
        response["warning"] = warnings.join("\n").into();
    }
}
