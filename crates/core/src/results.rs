//! Outcomes in the store: writing them, and reading them back.

use bytes::Bytes;
use chrono::Utc;
use hermes_store::ResultRow;
use serde::{Deserialize, Serialize};

use crate::crawler::Crawler;
use crate::failure::{Failure, Kind};
use crate::id::is_id;
use crate::outcome::{Outcome, SavedImage, ScrapedPage, Validators};
use crate::request::Tier;

/// The name of a result's document.
pub const DOCUMENT_FILE: &str = "content.md";
const SCREENSHOT_FILE: &str = "screenshot.jpg";

/// Whose result it is, and which calls it answers.
#[derive(Clone, Default)]
pub(crate) struct Filing {
    pub caller: String,
    pub session_id: Option<String>,
    pub cache_key: String,
    pub pinned: Option<Tier>,
}

/// What a row holds beyond its columns, as JSON. This is a stored format: fields are only ever added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    pub pinned: Option<Tier>,
    warnings: Vec<String>,
    pub failure: Option<Failure>,
    pub validators: Validators,
    images: Option<Vec<SavedImage>>,
    screenshot: bool,
}

impl Details {
    pub fn of(row: &ResultRow) -> Self {
        serde_json::from_str(&row.details).unwrap_or_default()
    }
}

/// One of a result's files.
pub struct ResultFile {
    /// Its type.
    pub mime_type: String,
    /// Its content.
    pub bytes: Bytes,
}

impl Crawler {
    /// Stores an outcome, with the files of its saved images.
    pub(crate) async fn save(
        &self,
        outcome: &Outcome,
        filing: &Filing,
        mut files: Vec<(String, Bytes)>,
    ) -> Result<(), Failure> {
        let (page, failure) = (outcome.result.as_ref().ok(), outcome.result.as_ref().err());
        if let Some(page) = page {
            files.push((DOCUMENT_FILE.to_owned(), Bytes::copy_from_slice(page.document.as_bytes())));
            files.extend(page.screenshot.clone().map(|picture| (SCREENSHOT_FILE.to_owned(), picture)));
        }
        let details = Details {
            pinned: filing.pinned,
            warnings: outcome.warnings.clone(),
            failure: failure.cloned(),
            validators: page.map(|page| page.validators.clone()).unwrap_or_default(),
            images: page.and_then(|page| page.images.clone()),
            screenshot: page.is_some_and(|page| page.screenshot.is_some()),
        };
        let now = Utc::now();
        let row = ResultRow {
            job_id: outcome.job_id.clone(),
            caller: filing.caller.clone(),
            session_id: filing.session_id.clone(),
            cache_key: filing.cache_key.clone(),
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
            expires_at: now + self.config.store.result_ttl,
        };
        Ok(self.store.put_result(&row, files).await?)
    }

    /// The outcome that a row stands for, or `None` if its files have gone.
    pub(crate) async fn restore(&self, row: ResultRow) -> Result<Option<Outcome>, Failure> {
        let details = Details::of(&row);
        let result = if let Some(failure) = details.failure {
            Err(failure)
        } else {
            let Some(bytes) = self.store.file(&row.job_id, DOCUMENT_FILE).await? else { return Ok(None) };
            // After a power cut a file may be short, or have its length but end in zeros.
            let is_whole = |text: &&str| text.len() as u64 == row.content_length && !text.ends_with('\0');
            let whole = std::str::from_utf8(&bytes).ok().filter(is_whole);
            let (Some(document), Some(tier)) = (whole, row.fetch_mode.as_deref().and_then(Tier::named)) else {
                return Ok(None);
            };
            let screenshot =
                if details.screenshot { self.store.file(&row.job_id, SCREENSHOT_FILE).await? } else { None };
            if details.screenshot && screenshot.is_none() {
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
                images: details.images,
                validators: details.validators,
            })
        };
        Ok(Some(Outcome { job_id: row.job_id, source_url: row.source_url, warnings: details.warnings, result }))
    }

    /// A job of this caller's, as it ended.
    pub async fn job(&self, job_id: &str, caller: &str) -> Result<Outcome, Failure> {
        self.restore(self.row(job_id, caller).await?).await?.ok_or_else(file_gone)
    }

    /// A job's document, or one of its saved images.
    pub async fn job_file(&self, job_id: &str, name: &str, caller: &str) -> Result<ResultFile, Failure> {
        if name == DOCUMENT_FILE {
            let page = self.job(job_id, caller).await?.result?;
            let bytes = Bytes::copy_from_slice(page.document.as_bytes());
            return Ok(ResultFile { mime_type: "text/markdown".to_owned(), bytes });
        }
        let images = Details::of(&self.row(job_id, caller).await?).images.unwrap_or_default();
        let Some(image) = images.into_iter().find(|image| image.name == name) else {
            return Err(Failure::new(Kind::JobNotFound, "the job has no file of this name"));
        };
        let bytes = self.store.file(job_id, &image.name).await?.ok_or_else(file_gone)?;
        Ok(ResultFile { mime_type: image.mime_type, bytes })
    }

    async fn row(&self, job_id: &str, caller: &str) -> Result<ResultRow, Failure> {
        let row = if is_id(job_id) { self.store.result(job_id, caller).await? } else { None };
        row.ok_or_else(|| Failure::new(Kind::JobNotFound, "no stored result has this job_id"))
    }
}

fn file_gone() -> Failure {
    Failure::new(Kind::JobNotFound, "the job's file is missing from the store, or damaged")
}
