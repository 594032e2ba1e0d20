//! The JSON of tool results. Status and paging fields come first and page text comes last, so that the model can still
//! continue reading if its client truncates a long result.

use chrono::{DateTime, SecondsFormat, Utc};
use hermes_core::{
    ActionReport, Changes, Crawler, DOCUMENT_FILE, Failure, NamedSection, Outcome, ScrapedPage, Text, Tier, View,
};
use serde_json::{Map, Value, json};

/// The most characters of a diff, unless `max_chars` says otherwise.
const DIFF_CHARS: usize = 30_000;

/// A tool's result: one JSON object, followed by any images.
pub struct ToolResult {
    pub fields: Map<String, Value>,
    pub images: Vec<Image>,
}

pub struct Image {
    pub mime_type: &'static str,
    pub bytes: Vec<u8>,
}

impl ToolResult {
    /// Creates a result from a JSON object.
    pub fn new(object: Value) -> Self {
        Self { fields: Map::new(), images: Vec::new() }.and(object)
    }

    /// Appends the fields of a JSON object.
    pub fn and(mut self, object: Value) -> Self {
        let Value::Object(fields) = object else { unreachable!("a result is a JSON object") };
        self.fields.extend(fields);
        self
    }

    /// Creates a failure. `subject` holds the ids and the URL that it concerns, and is placed after the status.
    pub fn failure(failure: &Failure, subject: Value) -> Self {
        let mut result = Self::new(json!({"status": failure.kind.status()})).and(subject).and(json!({
            "error_code": failure.kind.code(),
            "error_message": failure.to_string(),
            "retriable": failure.retriable(),
            "retry_after_seconds": failure.retry_after_seconds,
        }));
        let optional = [
            ("status_code", failure.status_code.map(Value::from)),
            ("attempts", (!failure.attempts.is_empty()).then(|| json!(failure.attempts))),
            ("evidence", failure.evidence.as_ref().map(|evidence| json!(evidence))),
            ("untrusted_external_content", failure.error_body.as_ref().map(|_| Value::Bool(true))),
            ("error_body", failure.error_body.as_deref().map(Value::from)),
        ];
        result.fields.extend(optional.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        if let Some(ActionReport { failed_action: Some(index), controls, .. }) = failure.actions.as_deref() {
            result =
                result.and(json!({"failed_action": index, "untrusted_external_content": true, "controls": controls}));
        }
        result
    }

    /// Adds to `warnings`, which stays ahead of any page text.
    pub fn warn(mut self, warnings: &[String]) -> Self {
        match self.fields.get_mut("warnings").and_then(Value::as_array_mut) {
            Some(list) => list.extend(warnings.iter().cloned().map(Value::from)),
            None if warnings.is_empty() => {}
            None => drop(self.fields.shift_insert(self.fields.len().min(1), "warnings".to_owned(), json!(warnings))),
        }
        self
    }

    /// Creates a crawl's result, with the part of its document that `view` selects.
    pub async fn crawl(crawler: &Crawler, outcome: &Outcome, view: &View) -> Self {
        let failed = |failure: &Failure| {
            Self::failure(failure, json!({"job_id": outcome.job_id, "source_url": outcome.source_url}))
                .warn(&outcome.warnings)
        };
        match &outcome.result {
            Ok(page @ ScrapedPage { changes: Some(changes), .. }) => Self::changes(outcome, page, changes, view),
            Ok(page) => match crawler.show_page(page, &outcome.source_url, view).await {
                Ok((text, section)) => Self::page(outcome, page, text, section),
                Err(failure) => failed(&failure),
            },
            Err(failure) => failed(failure),
        }
    }

    /// Creates a page's result from the text and the section that it carries.
    pub fn page(outcome: &Outcome, page: &ScrapedPage, text: Text, section: Option<NamedSection>) -> Self {
        let warning = match &text {
            Text::Opening { excerpt, .. } if excerpt.is_empty() && section.is_none() => Some(
                "The excerpt is empty because the front matter does not fit. Call read_crawl_result, or raise max_chars",
            ),
            Text::Passages { passages, has_matches: true, .. } if passages.is_empty() => Some(
                "This page has passages that match, but max_chars left no room for them. Call read_crawl_result with the query",
            ),
            _ => None,
        };
        let (paging, text) = match text {
            Text::Whole(document) => (json!({}), json!({"markdown": *document})),
            Text::Opening { excerpt, next_offset, outline } => {
                (json!({"next_offset": next_offset}), json!({"outline": outline, "markdown": null, "excerpt": excerpt}))
            }
            Text::Passages { excerpt, passages, outline, .. } => {
                (json!({}), json!({"passages": passages, "outline": outline, "markdown": null, "excerpt": excerpt}))
            }
        };
        let mut result = Self::page_without_text(outcome, page, paging);
        result = result.warn(warning.map(str::to_owned).as_slice());
        result.fields.extend(section.map(|section| ("section".to_owned(), json!(section))));
        result.and(text)
    }

    /// Creates the result of a call with `since`, which has a diff in place of the page's text.
    fn changes(outcome: &Outcome, page: &ScrapedPage, changes: &Changes, view: &View) -> Self {
        let result = Self::page_without_text(outcome, page, json!({"changed": changes.diff.is_some()}));
        let result = result.and(json!({"markdown": null}));
        let Some(diff) = &changes.diff else { return result };
        let Some((end, _)) = diff.char_indices().nth(view.max_chars.unwrap_or(DIFF_CHARS)) else {
            return result.and(json!({"diff": diff}));
        };
        let whole_lines = &diff[..diff[..end].rfind('\n').map_or(0, |line_end| line_end + 1)];
        let warning = "The diff was cut. Raise max_chars, or call read_crawl_result to read the new page";
        result.warn(&[warning.to_owned()]).and(json!({"truncated": true, "diff": whole_lines}))
    }

    /// Creates the fields that every page has. `first` is placed right after the status and the job's id.
    fn page_without_text(outcome: &Outcome, page: &ScrapedPage, first: Value) -> Self {
        let job_id = &outcome.job_id;
        let mut result = Self::new(json!({"status": outcome.status(), "job_id": job_id})).and(first).and(json!({
            "next_url": page.data.next_url,
            "omitted": page.data.omitted,
            "content_hash": page.content_hash(),
            "content_length": page.document.len(),
            "cached": page.cached,
            "fetched_at": timestamp(page.fetched_at),
            "fetch_mode": page.tier.name(),
            "source_url": outcome.source_url,
            "final_url": page.final_url,
            "resource_uri": resource_uri(job_id, DOCUMENT_FILE),
            "warnings": outcome.warnings,
            "untrusted_external_content": true,
            "title": page.title,
        }));
        if !page.data.pages.is_empty() {
            result.fields.insert("pages".to_owned(), json!(page.data.pages));
        }
        if page.tier != Tier::Http {
            result.fields.insert("data_urls".to_owned(), json!(page.data_urls));
        }
        if let Some(images) = &page.images {
            let images = images.iter().map(|image| {
                let uri = resource_uri(job_id, &image.name);
                json!({"url": image.url, "resource_uri": uri, "mime_type": image.mime_type, "bytes": image.bytes})
            });
            result.fields.insert("images".to_owned(), images.collect());
        }
        result
            .images
            .extend(page.screenshot.iter().map(|jpeg| Image { mime_type: "image/jpeg", bytes: jpeg.to_vec() }));
        result
    }

    /// Serialises the object as one compact line.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.fields).expect("a JSON object serialises")
    }
}

/// The prefix of every stored file's URI.
pub const RESOURCE_PREFIX: &str = "crawl://results/";

pub fn resource_uri(job_id: &str, name: &str) -> String {
    format!("{RESOURCE_PREFIX}{job_id}/{name}")
}

pub fn timestamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Formats a failure as one line that starts with its error code.
pub fn with_code(failure: &Failure) -> String {
    format!("{}: {failure}", failure.kind.code())
}
