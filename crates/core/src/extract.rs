//! Turns a capture into a document. Conversions run off the async threads, a bounded number at once, and binary formats
//! run in a child process.

mod worker;

use std::num::NonZeroUsize;
use std::sync::Arc;

use hermes_markdown::formats::{self, Format, Start};
use hermes_markdown::{Document, Options, Provenance, Source};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::types::{Body, Capture, Content, Failure, FailureKind, Plan};

pub use worker::{Worker, run_worker};

/// How large content may be, in bytes after decompression.
#[derive(Clone, Copy)]
pub struct Limits {
    /// HTML, and every other text format.
    pub html: usize,
    /// PDF and office files.
    pub document: usize,
    /// The Markdown that comes out.
    pub markdown: usize,
}

impl Limits {
    /// Fails if content that starts with `start` may not be `length` bytes long, or cannot be read at all.
    pub fn admit(&self, start: &[u8], length: usize, source: Source<'_>) -> Result<(), Failure> {
        let (limit, setting) = match formats::sniff_start(start, source) {
            Start::Text => (self.html, "MAX_HTML_BYTES"),
            Start::Binary => (self.document, "MAX_DOCUMENT_BYTES"),
            Start::Unsupported(name) => return Err(hermes_markdown::Error::Unsupported(name).into()),
        };
        if length > limit {
            return Err(Failure::new(
                FailureKind::TooLarge,
                format!("the content is larger than {limit} bytes ({setting})"),
            ));
        }
        Ok(())
    }

    /// The document with its front matter, unless that is too long.
    pub fn finish(&self, document: &Document, provenance: &Provenance<'_>) -> Result<String, Failure> {
        let text = document.with_front_matter(provenance);
        if text.len() > self.markdown {
            let (length, limit) = (text.len(), self.markdown);
            let cause = format!("the Markdown is {length} bytes, more than {limit} (MAX_MARKDOWN_BYTES)");
            return Err(
                Failure::new(FailureKind::TooLarge, cause).noting("A selector can take just one part of a page")
            );
        }
        Ok(text)
    }
}

/// Converts content without holding up the async threads.
pub struct Extractor {
    limits: Limits,
    worker: Worker,
    jobs: Arc<Semaphore>,
}

impl Extractor {
    /// An extractor that runs at most `jobs` conversions at once.
    pub fn new(limits: Limits, worker: Worker, jobs: usize) -> Self {
        Self { limits, worker, jobs: Arc::new(Semaphore::new(jobs)) }
    }

    /// One job for each core, and two at least, so that one slow document does not stop every page.
    pub fn default_jobs() -> usize {
        std::thread::available_parallelism().map_or(1, NonZeroUsize::get).max(2)
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    /// Converts the capture's body, which it takes. The capture's warnings move to the document.
    pub(crate) async fn extract(&self, capture: &mut Capture, plan: &Plan) -> Result<Document, Failure> {
        let options = plan.options.content.clone();
        let mut document = match std::mem::take(&mut capture.body) {
            Body::Page(page) => self.run(move || page.convert(&options)).await??,
            Body::File(format, content) => self.convert_as(format, content, options).await?,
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
        self.convert_as(format, content, options).await
    }

    async fn convert_as(&self, format: Format, content: Content, options: Options) -> Result<Document, Failure> {
        if format.is_binary() {
            let _job = self.job().await;
            return self.worker.convert(format, content, &options).await;
        }
        Ok(self.run(move || formats::convert(format, &content.bytes, content.source(), &options)).await??)
    }

    /// Runs CPU-bound work on a thread of its own. A panic there fails this call only.
    pub(crate) async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
        let job = self.job().await;
        // The thread holds the permit, since a cancelled call cannot stop work that has begun.
        let done = tokio::task::spawn_blocking(move || {
            let _job = job;
            work()
        });
        Ok(done.await?)
    }

    async fn job(&self) -> OwnedSemaphorePermit {
        Arc::clone(&self.jobs).acquire_owned().await.expect("the semaphore is never closed")
    }
}
