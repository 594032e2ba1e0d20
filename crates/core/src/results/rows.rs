//! Converts between an outcome and its row and files in the store.

use std::time::Duration;

use bytes::Bytes;
use chrono::Utc;
use hermes_store::{Checksums, ResultRow, Store};

use super::details::Details;
use crate::types::{Failure, FailureKind, ImageFile, Outcome, ResultKey, ScrapedPage, Tier};

/// The name of a result's document.
pub const DOCUMENT_FILE: &str = "content.md";
const SCREENSHOT_FILE: &str = "screenshot.jpg";
const HTML_FILE: &str = "page.html";

pub(super) async fn write(
    store: &Store,
    outcome: &Outcome,
    key: &ResultKey,
    images: Vec<ImageFile>,
    ttl: Duration,
) -> Result<(), Failure> {
    let (page, failure) = (outcome.result.as_ref().ok(), outcome.result.as_ref().err());
    let mut files: Vec<_> = images.into_iter().map(|file| (file.image.name, file.bytes)).collect();
    if let Some(page) = page {
        files.push((DOCUMENT_FILE.to_owned(), Bytes::copy_from_slice(page.document.as_bytes())));
        files.extend(page.screenshot.clone().map(|image| (SCREENSHOT_FILE.to_owned(), image)));
        files.extend(page.raw_html.iter().map(|html| (HTML_FILE.to_owned(), Bytes::copy_from_slice(html.as_bytes()))));
    }
    let details = Details {
        pinned: key.pinned,
        warnings: outcome.warnings.clone(),
        failure: failure.cloned(),
        validators: page.map(|page| page.validators.clone()).unwrap_or_default(),
        images: page.and_then(|page| page.images.clone()),
        screenshot: page.is_some_and(|page| page.screenshot.is_some()),
        raw_html: page.is_some_and(|page| page.raw_html.is_some()),
        no_store: page.is_some_and(|page| page.no_store),
        data: page.map(|page| page.data.clone()).unwrap_or_default(),
        data_urls: page.map(|page| page.data_urls.clone()).unwrap_or_default(),
    };
    let now = Utc::now();
    let row = ResultRow {
        job_id: outcome.job_id.clone(),
        caller: key.caller.clone(),
        session_id: key.session_id.clone(),
        cache_key: key.cache_key.clone(),
        source_url: outcome.source_url.clone(),
        final_url: page.map(|page| page.final_url.clone()),
        title: page.and_then(|page| page.title.clone()),
        status: outcome.status().to_owned(),
        fetch_mode: page.map(|page| page.tier.name().to_owned()),
        content_length: page.map_or(0, |page| page.document.len() as u64),
        status_code: page.map(|page| page.status_code).or(failure.and_then(|failure| failure.status_code)),
        error_code: failure.map(|failure| failure.kind.code().to_owned()),
        error_message: failure.map(Failure::to_string),
        details: serde_json::to_string(&details).expect("details are plain data"),
        created_at: page.map_or(now, |page| page.fetched_at),
        fresh_at: now,
        expires_at: now + ttl,
        checksums: Checksums::default(),
    };
    Ok(store.put_result(&row, files).await?)
}

/// The outcome that a row holds, or `None` if one of its files is missing or damaged.
pub(super) async fn read(store: &Store, row: ResultRow) -> Result<Option<Outcome>, Failure> {
    let details = Details::of(&row);
    read_with(store, row, details).await
}

/// The same as [`read`], for a row whose details are already parsed.
pub(super) async fn read_with(store: &Store, row: ResultRow, details: Details) -> Result<Option<Outcome>, Failure> {
    let result = if let Some(failure) = details.failure {
        Err(failure)
    } else {
        let Some(bytes) = store.result_file(&row, DOCUMENT_FILE).await? else { return Ok(None) };
        // An older row has no checksum. After a power cut its file may be short, or end in zeros.
        let is_whole = |text: &&str| text.len() as u64 == row.content_length && !text.ends_with('\0');
        let whole = std::str::from_utf8(&bytes).ok().filter(is_whole);
        let (Some(document), Some(tier)) = (whole, row.fetch_mode.as_deref().and_then(Tier::named)) else {
            return Ok(None);
        };
        let screenshot = if details.screenshot { store.result_file(&row, SCREENSHOT_FILE).await? } else { None };
        let raw_html = if details.raw_html { store.result_file(&row, HTML_FILE).await? } else { None };
        if (details.screenshot, details.raw_html) != (screenshot.is_some(), raw_html.is_some()) {
            return Ok(None);
        }
        Ok(ScrapedPage {
            partial: row.status != "SUCCESS",
            cached: true,
            title: row.title,
            final_url: row.final_url.unwrap_or_else(|| row.source_url.clone()),
            tier,
            status_code: row.status_code.unwrap_or(200),
            fetched_at: row.created_at,
            document: document.into(),
            screenshot,
            raw_html: raw_html.map(|html| String::from_utf8_lossy(&html).into()),
            images: details.images,
            validators: details.validators,
            no_store: details.no_store,
            data: details.data,
            changes: None,
            data_urls: details.data_urls,
        })
    };
    Ok(Some(Outcome { job_id: row.job_id, source_url: row.source_url, warnings: details.warnings, result }))
}

/// The files of a job's saved images.
pub(super) async fn read_images(store: &Store, job_id: &str, page: &ScrapedPage) -> Result<Vec<ImageFile>, Failure> {
    let mut files = Vec::new();
    for image in page.images.iter().flatten() {
        let bytes = store.file(job_id, &image.name).await?.ok_or_else(missing_file)?;
        files.push(ImageFile { image: image.clone(), bytes });
    }
    Ok(files)
}

pub(super) fn missing_file() -> Failure {
    Failure::new(FailureKind::JobNotFound, "the job's file is missing from the store, or damaged")
}
