//! Turns a capture into a document.
//!
//! Conversions run off the async threads, in three separate queues, so that a short page never waits for a long one:
//! short pages and long pages on threads, and files in child processes.

mod limits;
mod tesseract;
mod worker;

use std::num::NonZeroUsize;
use std::sync::Arc;

use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Document, Options, Shop};
use tokio::sync::Semaphore;

pub use self::limits::Limits;
pub use self::tesseract::{OcrLanguages, Tesseract};
pub use self::worker::{Worker, run_worker};
use crate::types::{Body, Capture, Content, Deadline, Failure, Plan};

/// Content of more bytes than this can take a second or more, and goes to the queue for long pages.
const LONG_BYTES: usize = 1 << 20;
/// A file's size does not show how long it takes. So there are more workers than cores, and a short file can run
/// beside long ones.
const WORKERS_PER_JOB: usize = 3;
const MAX_EXTRA_WORKERS: usize = 12;

/// Converts content without holding up the async threads.
pub struct Extractor {
    limits: Limits,
    worker: Worker,
    short_jobs: Arc<Semaphore>,
    long_jobs: Arc<Semaphore>,
    workers: Semaphore,
}

impl Extractor {
    /// An extractor that runs at most `jobs` conversions of short pages at once.
    pub fn new(limits: Limits, worker: Worker, jobs: usize) -> Self {
        let queue = || Arc::new(Semaphore::new(jobs));
        let workers = Semaphore::new((WORKERS_PER_JOB * jobs).min(MAX_EXTRA_WORKERS).max(jobs));
        Self { limits, worker, short_jobs: queue(), long_jobs: queue(), workers }
    }

    /// One job for each core, and at least two.
    pub fn default_jobs() -> usize {
        std::thread::available_parallelism().map_or(1, NonZeroUsize::get).max(2)
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    /// Converts the capture's body, which it takes. The capture's warnings move to the document.
    ///
    /// OCR and the reading of a PDF stop in time for `deadline`, and report the pages that they did not reach.
    pub(crate) async fn extract(
        &self,
        capture: &mut Capture,
        plan: &Plan,
        deadline: &Deadline,
    ) -> Result<Document, Failure> {
        let responses = capture.observed.responses.drain(..).map(|(_, body)| body).collect();
        let shop = Shop { responses, ..std::mem::take(&mut capture.shop) };
        let options = Options { shop, list_links: plan.options.keep_links, ..plan.options.content.clone() };
        let mut document = match std::mem::take(&mut capture.body) {
            Body::Page(page) => self.run_sized(capture.body_bytes, move || page.convert(&options)).await??,
            Body::File(format, mut content) => {
                // The fragment chooses a PDF's pages. It is the caller's, and a redirect does not change it.
                content.url.iter_mut().for_each(|url| url.set_fragment(plan.url.fragment()));
                self.convert_as(format, content, options, Some(deadline)).await?
            }
            Body::Empty | Body::NotModified => Document::default(),
        };
        document.incomplete |= capture.incomplete;
        document.warnings.append(&mut capture.warnings);
        Ok(document)
    }

    /// Converts content of any format.
    pub async fn convert(&self, content: Content, options: Options) -> Result<Document, Failure> {
        self.limits.admit(&content.bytes, content.bytes.len(), content.source())?;
        let format = formats::sniff(&content.bytes, content.source())?;
        self.convert_as(format, content, options, None).await
    }

    async fn convert_as(
        &self,
        format: Format,
        content: Content,
        options: Options,
        deadline: Option<&Deadline>,
    ) -> Result<Document, Failure> {
        if matches!(format, Format::Html | Format::Text | Format::Markdown | Format::Json) {
            let bytes = content.bytes.len();
            return Ok(self
                .run_sized(bytes, move || formats::convert(format, &content.bytes, content.source(), &options))
                .await??);
        }
        let _permit = self.workers.acquire().await.expect("the semaphore is never closed");
        self.worker.convert(format, content, &options, self.limits.markdown, deadline.map(Deadline::left)).await
    }

    /// Runs a short piece of CPU-bound work on a thread of its own. A panic there fails only this call.
    pub(crate) async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
        self.run_sized(0, work).await
    }

    /// Like [`Self::run`], for work on this many bytes of content.
    pub(crate) async fn run_sized<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let queue = if bytes > LONG_BYTES { &self.long_jobs } else { &self.short_jobs };
        let permit = Arc::clone(queue).acquire_owned().await.expect("the semaphore is never closed");
        // The thread holds the permit, because a cancelled call cannot stop work that has begun.
        let done = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        });
        Ok(done.await?)
    }
}
