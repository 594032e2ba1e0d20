//! Reads and writes result files in the configured folder or bucket, behind a circuit breaker.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use url::Url;

use super::bucket::Bucket;
use super::folder::{Flush, Folder};
use super::job::Job;
use crate::breaker::{Breaker, TIMEOUT};
use crate::error::Error;

/// A transfer that is slower than this times out.
const BYTES_PER_SECOND: u64 = 1 << 20;

#[derive(Clone)]
enum Backend {
    Folder(Arc<Folder>),
    Bucket(Arc<Bucket>),
}

impl Backend {
    async fn check(&self) -> Result<(), Error> {
        match self {
            Backend::Folder(folder) => folder.check().await,
            Backend::Bucket(bucket) => bucket.check().await,
        }
    }

    fn name(&self) -> &str {
        match self {
            Backend::Folder(folder) => &folder.name,
            Backend::Bucket(bucket) => &bucket.name,
        }
    }
}

pub(crate) struct Files {
    backend: Backend,
    breaker: Arc<Breaker>,
}

impl Files {
    pub fn new(url: Option<&Url>, data_dir: &Path) -> Result<Files, Error> {
        let backend = match url {
            None => Backend::Folder(Arc::new(Folder::new(data_dir, Flush::Later))),
            Some(url) if url.scheme() == "s3" => Backend::Bucket(Arc::new(Bucket::new(url)?)),
            Some(url) => {
                let path = url.to_file_path().ok().filter(|_| url.scheme() == "file");
                let path =
                    path.ok_or_else(|| Error::bad_result_store_url("names neither a local folder nor a bucket"))?;
                Backend::Folder(Arc::new(Folder::new(&path, Flush::Now)))
            }
        };
        let probed = backend.clone();
        let breaker = Breaker::new(backend.name(), move || {
            let backend = probed.clone();
            async move { backend.check().await }
        });
        Ok(Files { backend, breaker })
    }

    pub fn name(&self) -> &str {
        self.backend.name()
    }

    pub async fn check(&self) -> Result<(), Error> {
        self.breaker.call(TIMEOUT, Box::pin(self.backend.check())).await
    }

    pub async fn put(&self, job_id: &str, files: Vec<(String, Bytes)>) -> Result<(), Error> {
        if files.is_empty() {
            return Ok(());
        }
        if !is_plain(job_id) || !files.iter().all(|(name, _)| is_plain(name)) {
            return Err(Error::Misconfigured(format!("{} takes only plain file names", self.name())));
        }
        let limit = transfer_limit(files.iter().map(|(_, bytes)| bytes.len() as u64).sum());
        match &self.backend {
            Backend::Folder(folder) => self.breaker.call(limit, folder.put(job_id, files)).await,
            Backend::Bucket(bucket) => self.breaker.call(limit, Box::pin(bucket.put(job_id, files))).await,
        }
    }

    pub async fn get(&self, job_id: &str, name: &str) -> Result<Option<Bytes>, Error> {
        if !is_plain(job_id) || !is_plain(name) {
            return Ok(None);
        }
        match &self.backend {
            Backend::Folder(folder) => self.breaker.call(TIMEOUT, folder.get(job_id, name)).await,
            Backend::Bucket(bucket) => {
                let found = self.breaker.call(TIMEOUT, Box::pin(bucket.open(job_id, name))).await?;
                let Some(object) = found else { return Ok(None) };
                self.breaker.call(transfer_limit(object.meta.size), Box::pin(bucket.read(object))).await.map(Some)
            }
        }
    }

    pub async fn remove(&self, mut jobs: Vec<Job>) -> Result<(), Error> {
        jobs.retain(|job| is_plain(&job.id));
        // Small batches keep a slow disk within the timeout.
        for jobs in jobs.chunks(50) {
            match &self.backend {
                Backend::Folder(folder) => self.breaker.call(TIMEOUT, folder.remove(jobs.to_vec())).await?,
                Backend::Bucket(bucket) => self.breaker.call(TIMEOUT, Box::pin(bucket.remove(jobs))).await?,
            }
        }
        Ok(())
    }

    /// Continues a listing of all results for `limit` entries. Returns those that were written before `cutoff`, and
    /// whether more entries remain. After its last entry the listing starts again.
    pub async fn next_older(&self, cutoff: SystemTime, limit: usize) -> Result<(Vec<Job>, bool), Error> {
        match &self.backend {
            Backend::Folder(folder) => self.breaker.call(TIMEOUT, folder.next_older(cutoff, limit)).await,
            Backend::Bucket(bucket) => self.breaker.call(TIMEOUT, Box::pin(bucket.next_older(cutoff, limit))).await,
        }
    }
}

fn transfer_limit(bytes: u64) -> Duration {
    TIMEOUT + Duration::from_secs(bytes / BYTES_PER_SECOND)
}

/// Ids and names come from callers, so they must not be able to escape the folder.
fn is_plain(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=128).contains(&name.len()) && !name.starts_with('.') && name.bytes().all(allowed)
}
