//! Result files on a local or shared disk. Only their owner can read them, because a page may have been fetched
//! with a session.

use std::fs::{self, DirBuilder, OpenOptions, ReadDir};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use bytes::Bytes;
use tokio::sync::Semaphore;

use super::job::{JOB_PREFIX, Job};
use crate::error::Error;

/// A disk that hangs blocks every thread that uses it, so their number is limited.
const THREADS: usize = 8;

/// When a file reaches the disk.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flush {
    /// For a shared folder. A network disk may report that it is full only on a flush.
    Now,
    /// For the data folder. A flush costs a fifth of a conversion, and only protects a page against a power cut.
    Later,
}

pub(super) struct Folder {
    pub name: String,
    flush: Flush,
    results: PathBuf,
    permits: Arc<Semaphore>,
    walk: Mutex<Option<ReadDir>>,
}

impl Folder {
    pub fn new(root: &Path, flush: Flush) -> Folder {
        let results = root.join("results");
        let name = format!("the result folder {}", results.display());
        Folder { name, flush, results, permits: Arc::new(Semaphore::new(THREADS)), walk: Mutex::default() }
    }

    pub async fn check(self: &Arc<Self>) -> Result<(), Error> {
        self.run_blocking(|folder| {
            create_folder(&folder.results)?;
            let path = folder.results.join(".ready");
            let written = write(&path, b"ready", folder.flush);
            written.and(unless_missing(fs::remove_file(path)).map(drop))
        })
        .await
    }

    /// No temporary name is needed: nothing reads a file until its row exists, and the row is written afterwards.
    pub async fn put(self: &Arc<Self>, job_id: &str, files: Vec<(String, Bytes)>) -> Result<(), Error> {
        let job = self.results.join(job_id);
        self.run_blocking(move |folder| {
            create_folder(&job)?;
            let written = files.iter().try_for_each(|(name, bytes)| write(&job.join(name), bytes, folder.flush));
            if written.is_err() {
                // On a full disk, a partial file would take up space that the next result needs.
                let _ = fs::remove_dir_all(&job);
            }
            written
        })
        .await
    }

    pub async fn get(self: &Arc<Self>, job_id: &str, name: &str) -> Result<Option<Bytes>, Error> {
        let path = self.results.join(job_id).join(name);
        self.run_blocking(move |_| unless_missing(fs::read(path).map(Bytes::from))).await
    }

    pub async fn remove(self: &Arc<Self>, jobs: Vec<Job>) -> Result<(), Error> {
        self.run_blocking(move |folder| {
            let remove = |job: &Job| unless_missing(fs::remove_dir_all(folder.results.join(&job.id))).map(drop);
            // Continue after an error, so that one bad folder does not keep the others.
            jobs.iter().map(remove).reduce(Result::and).unwrap_or(Ok(()))
        })
        .await
    }

    pub async fn next_older(self: &Arc<Self>, cutoff: SystemTime, limit: usize) -> Result<(Vec<Job>, bool), Error> {
        self.run_blocking(move |folder| {
            let mut saved = folder.walk.lock().unwrap();
            let walk = match saved.take() {
                None => unless_missing(fs::read_dir(&folder.results))?,
                walk => walk,
            };
            let Some(mut walk) = walk else { return Ok((Vec::new(), false)) };
            let entries = walk.by_ref().take(limit).collect::<io::Result<Vec<_>>>()?;
            *saved = (entries.len() == limit).then_some(walk);
            let old = entries.iter().filter_map(|entry| {
                let id = entry.file_name().into_string().ok().filter(|id| id.starts_with(JOB_PREFIX))?;
                let metadata = entry.metadata().ok()?;
                (metadata.is_dir() && metadata.modified().ok()? < cutoff).then(|| Job { id, names: Vec::new() })
            });
            Ok((old.collect(), saved.is_some()))
        })
        .await
    }

    async fn run_blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Folder) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let permit = self.permits.clone().acquire_owned().await;
        let folder = self.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work(&folder)
        });
        task.await.unwrap_or_else(|error| Err(error.into())).map_err(|error| Error::unavailable(&self.name, error))
    }
}

fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

fn write(path: &Path, bytes: &[u8], flush: Flush) -> io::Result<()> {
    let mut file = OpenOptions::new().mode(0o600).write(true).create(true).truncate(true).open(path)?;
    file.write_all(bytes)?;
    if flush == Flush::Now { file.sync_data() } else { Ok(()) }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
