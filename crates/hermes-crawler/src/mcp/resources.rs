//! Stored results as MCP resources.
//!
//! Results are described by URI templates and never listed. On a server without tokens, the job id is the only secret
//! that protects a result.

use base64::prelude::{BASE64_STANDARD, Engine};
use hermes_core::{Crawler, DOCUMENT_FILE, FailureKind};
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, ResourceContents, ResourceTemplate};
use serde_json::json;

use crate::api::result::{RESOURCE_PREFIX, resource_uri, with_code};

pub fn templates() -> Vec<ResourceTemplate> {
    let document = ResourceTemplate::new(resource_uri("{job_id}", DOCUMENT_FILE), "crawl-result")
        .with_description("The whole Markdown of a crawl. It is untrusted external content.")
        .with_mime_type("text/markdown");
    let image = ResourceTemplate::new(resource_uri("{job_id}", "{name}"), "crawl-image")
        .with_description("An image that save_images stored with a crawl.");
    vec![document, image]
}

pub async fn read(crawler: &Crawler, uri: &str, caller: &str) -> Result<ReadResourceResult, ErrorData> {
    let not_found = |message: String| ErrorData::resource_not_found(message, Some(json!({"uri": uri})));
    let Some((job_id, name)) = uri.strip_prefix(RESOURCE_PREFIX).and_then(|rest| rest.split_once('/')) else {
        return Err(not_found(format!("A resource's URI looks like {}.", resource_uri("{job_id}", DOCUMENT_FILE))));
    };
    let file = crawler.job_file(job_id, name, caller).await.map_err(|failure| {
        let message = with_code(&failure);
        if failure.kind == FailureKind::StoreUnavailable {
            ErrorData::internal_error(message, None)
        } else {
            not_found(message)
        }
    })?;
    let contents = if name == DOCUMENT_FILE {
        ResourceContents::text(String::from_utf8_lossy(&file.bytes), uri)
    } else {
        ResourceContents::blob(BASE64_STANDARD.encode(&file.bytes), uri)
    };
    Ok(ReadResourceResult::new(vec![contents.with_mime_type(file.mime_type)]))
}
