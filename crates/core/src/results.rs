//! Stored results: saving an outcome, reading it back, and serving it from the cache.

mod cache;
mod changes;
mod details;
mod rows;
mod view;

use std::time::Duration;

use bytes::Bytes;
use chrono::{DateTime, SubsecRound, Utc};
use hermes_markdown::{Provenance, replace_front_matter_fields};
use hermes_store::{ResultRow, Store};

pub(crate) use self::cache::{Cached, answers_fragment, cache_key};
use self::details::Details;
pub use self::rows::DOCUMENT_FILE;
pub(crate) use self::view::Viewer;
pub use self::view::{NamedSection, Text, View};
use crate::extract::{Extractor, Limits};
use crate::types::{
    Changes, Deadline, Extracted, Failure, FailureKind, ImageFile, Outcome, PageData, Plan, ResultKey, ScrapedPage,
    is_id, new_id, normalised, parse_url,
};

/// One of a result's files.
pub struct ResultFile {
    /// Its type.
    pub mime_type: String,
    /// Its content.
    pub bytes: Bytes,
}

/// The settings of [`Results`].
pub(crate) struct ResultsConfig {
    pub cache_ttl: Duration,
    pub result_ttl: Duration,
    pub max_inline_bytes: usize,
    pub limits: Limits,
}

pub(crate) struct Results {
    store: Store,
    config: ResultsConfig,
}

impl Results {
    pub fn new(config: ResultsConfig, store: Store) -> Self {
        Self { store, config }
    }

    /// Stores a document as a new job.
    ///
    /// If the store fails, a page that fits in the answer is still returned, with a warning. A longer one is a failure,
    /// because the caller could not read it to its end.
    pub async fn save(&self, plan: &Plan, mut extracted: Extracted, deadline: &Deadline) -> Outcome {
        let images = std::mem::take(&mut extracted.images);
        let mut outcome = match self.new_outcome(plan, extracted, &images) {
            Ok(outcome) => outcome,
            Err(failure) => return self.save_failure(&plan.source_url, &plan.key, failure, deadline).await,
        };
        let saved = deadline.bound(rows::write(&self.store, &outcome, &plan.key, images, self.config.result_ttl)).await;
        let too_slow = || Err(Failure::new(FailureKind::StoreUnavailable, "the store did not answer in time"));
        let Err(failure) = saved.unwrap_or_else(too_slow) else { return outcome };
        match &mut outcome.result {
            Ok(page) if page.document.len() < self.config.max_inline_bytes => {
                page.images.iter_mut().for_each(Vec::clear);
                let cause = failure.cause;
                outcome
                    .warnings
                    .push(format!("This result was not stored, so its job_id cannot be read again: {cause}"));
            }
            _ => outcome.result = Err(failure.noting("The page is too long to be returned without it")),
        }
        outcome
    }

    fn new_outcome(&self, plan: &Plan, extracted: Extracted, images: &[ImageFile]) -> Result<Outcome, Failure> {
        let Extracted { capture, mut document, pages, site_links, .. } = extracted;
        let (job_id, fetched_at) = (new_id("cr"), Utc::now().trunc_subsecs(3));
        let provenance = Provenance {
            job_id: Some(&job_id),
            source_url: Some(&plan.source_url),
            final_url: Some(capture.url.as_str()),
            fetched_at: Some(fetched_at),
            fetch_mode: Some(capture.tier.name()),
            status_code: Some(capture.status),
        };
        let text = self.config.limits.finish(&mut document, &provenance)?;
        let page = ScrapedPage {
            partial: document.incomplete,
            cached: false,
            title: document.metadata.title,
            final_url: capture.url.into(),
            tier: capture.tier,
            status_code: capture.status,
            fetched_at,
            document: text.into(),
            screenshot: capture.screenshot,
            raw_html: capture.raw_html.map(Into::into),
            images: plan.options.save_images.then(|| images.iter().map(|file| file.image.clone()).collect()),
            data_urls: capture.observed.data_urls.into_iter().map(String::from).collect(),
            validators: capture.validators,
            no_store: capture.no_store,
            data: PageData {
                omitted: document.omitted,
                next_url: document.next_url,
                pages,
                site_links,
                links: document.links,
                anchors: serde_json::value::to_raw_value(&document.anchors).ok(),
            },
            changes: None,
        };
        Ok(Outcome { job_id, source_url: plan.source_url.clone(), warnings: document.warnings, result: Ok(page) })
    }

    /// Stores a failure as a new job. The answer holds the whole failure, so nothing is lost if the store fails.
    pub async fn save_failure(
        &self,
        source_url: &str,
        key: &ResultKey,
        failure: Failure,
        deadline: &Deadline,
    ) -> Outcome {
        let is_gone = matches!(failure.status_code, Some(404 | 410));
        let outcome = Outcome::failed(source_url.to_owned(), failure);
        let saving = async {
            if is_gone {
                cache::invalidate(&self.store, &key.cache_key, self.config.cache_ttl).await;
            }
            _ = rows::write(&self.store, &outcome, key, Vec::new(), self.config.result_ttl).await;
        };
        deadline.bound(saving).await;
        outcome
    }

    /// Returns a cached success that answers the plan as it is.
    pub async fn fresh(&self, plan: &Plan) -> Option<Outcome> {
        match cache::look_up(&self.store, plan, false, self.config.cache_ttl, self.config.result_ttl).await {
            Cached::Fresh(outcome) => Some(outcome),
            Cached::Stale(_) | Cached::Miss => None,
        }
    }

    /// Looks for a cached success that answers the plan, perhaps after revalidation.
    pub async fn cached(&self, plan: &Plan) -> Cached {
        cache::look_up(&self.store, plan, true, self.config.cache_ttl, self.config.result_ttl).await
    }

    /// The result of another process's fetch for the same request, if that ended after `since`.
    pub async fn concurrent_result(&self, plan: &Plan, since: DateTime<Utc>) -> Option<Outcome> {
        cache::concurrent_result(&self.store, plan, since).await
    }

    /// Makes a stale result fresh again, after the site has said that the page has not changed.
    pub async fn renew(&self, outcome: Outcome) -> Outcome {
        let now = Utc::now();
        // If this fails, the next call revalidates again.
        _ = self.store.renew_result(&outcome.job_id, now, now + self.config.result_ttl).await;
        outcome
    }

    /// Makes a cached or shared outcome name the URL that this plan asked for.
    ///
    /// Two URLs that differ in tracking parameters or fragment share a cache entry. The front matter holds the URL, and
    /// offsets into a job must match its stored text, so the other URL gets a copy of the job.
    pub async fn for_source_url(&self, outcome: Outcome, plan: &Plan) -> Outcome {
        let source_url = plan.source_url.clone();
        let Some(page) = outcome.result.as_ref().ok().filter(|_| outcome.source_url != source_url) else {
            return Outcome { source_url, ..outcome };
        };
        let job_id = new_id("cr");
        let was_redirected = parse_url(&outcome.source_url).is_ok_and(|url| url.as_str() != page.final_url);
        let final_url = if was_redirected { page.final_url.clone() } else { plan.url.to_string() };
        let fields = [("job_id", &job_id), ("source_url", &source_url), ("final_url", &final_url)];
        let document = replace_front_matter_fields(&page.document, &fields.map(|(key, value)| (key, value.as_str())));
        let result = Ok(ScrapedPage { document: document.into(), final_url, ..page.clone() });
        let mut copy = Outcome { job_id, source_url, warnings: outcome.warnings.clone(), result };

        let saving = async {
            let images = rows::read_images(&self.store, &outcome.job_id, page).await?;
            // The copy has no cache key, so it does not keep the cache entry fresh.
            let key = ResultKey { cache_key: String::new(), ..plan.key.clone() };
            rows::write(&self.store, &copy, &key, images, self.config.result_ttl).await
        };
        if let Err(Failure { cause, .. }) = saving.await {
            copy.warnings.push(format!("This result was not stored, so its job_id cannot be read again: {cause}"));
        }
        copy
    }

    /// Compares the outcome's page with the earlier job `since`. If that job is unusable, it adds a warning instead.
    pub async fn compare(&self, outcome: &mut Outcome, since: &str, plan: &Plan, extractor: &Extractor) {
        let Ok(page) = &mut outcome.result else { return };
        let comparing = async {
            let earlier = self.job(since, &plan.key.caller).await.map_err(|failure| failure.cause)?;
            let earlier_page = earlier.result.map_err(|_| "that job failed")?;
            let is_same_url = |text: &&str| parse_url(text).is_ok_and(|url| normalised(&url) == normalised(&plan.url));
            [earlier.source_url.as_str(), &earlier_page.final_url]
                .into_iter()
                .find(is_same_url)
                .ok_or("that job read another URL")?;
            if earlier_page.data.pages.len() > plan.options.max_pages {
                return Err(format!(
                    "that job read {} pages, so pass the same max_pages",
                    earlier_page.data.pages.len()
                ));
            }
            let now = page.document.clone();
            extractor.run(move || changes::diff(&earlier_page.document, &now)).await.map_err(|failure| failure.cause)
        };
        let compared: Result<_, String> = comparing.await;
        match compared {
            Ok(diff) => page.changes = Some(Changes { diff }),
            Err(cause) => outcome.warnings.push(format!("`since` was ignored, so this is the whole page: {cause}.")),
        }
    }

    /// One of the caller's jobs.
    pub async fn job(&self, job_id: &str, caller: &str) -> Result<Outcome, Failure> {
        rows::read(&self.store, self.row(job_id, caller).await?).await?.ok_or_else(rows::missing_file)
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
            return Err(Failure::new(FailureKind::JobNotFound, "the job has no file of this name"));
        };
        let bytes = self.store.file(job_id, &image.name).await?.ok_or_else(rows::missing_file)?;
        Ok(ResultFile { mime_type: image.mime_type, bytes })
    }

    async fn row(&self, job_id: &str, caller: &str) -> Result<ResultRow, Failure> {
        let row = if is_id(job_id) { self.store.result(job_id, caller).await? } else { None };
        row.ok_or_else(|| Failure::new(FailureKind::JobNotFound, "no stored result has this job_id"))
    }
}
