//! The files of results, at `results/{job_id}/{name}` in a folder or a bucket.

mod bucket;
mod folder;
mod job;
mod storage;

pub(crate) use job::Job;
pub(crate) use storage::Files;
