//! Result files in S3, or in a server that speaks its protocol.
//!
//! Credentials, region and endpoint come from the usual `AWS_*` variables, or from the URL's query, which takes precedence:
//! `s3://bucket/prefix?endpoint=http://minio:9000&region=eu-west-1`.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{BackoffConfig, GetResult, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::sync::OnceCell;
use url::Url;

use super::job::{JOB_PREFIX, Job};
use crate::error::Error;

const PARALLEL_UPLOADS: usize = 8;

pub(super) struct Bucket {
    pub name: String,
    builder: AmazonS3Builder,
    /// Built on first use, because that reads the system's certificates.
    client: OnceCell<AmazonS3>,
    results: Path,
    listed_to: Mutex<Option<Path>>,
}

impl Bucket {
    pub fn new(url: &Url) -> Result<Bucket, Error> {
        fn bad_url(problem: impl std::fmt::Display) -> Error {
            Error::bad_result_store_url(problem)
        }
        let bucket = url.host_str().filter(|name| !name.is_empty()).ok_or_else(|| bad_url("names no bucket"))?;
        if !url.username().is_empty() || url.password().is_some() || url.port().is_some() {
            return Err(bad_url(
                "has a user or a port. Use AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL for those",
            ));
        }
        let prefix =
            Path::from_url_path(url.path()).map_err(|error| bad_url(format_args!("has a bad path ({error})")))?;
        let backoff = BackoffConfig { init_backoff: Duration::from_millis(50), ..BackoffConfig::default() };
        let retry = RetryConfig { backoff, max_retries: 2, retry_timeout: Duration::from_secs(2) };
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
        for (name, value) in url.query_pairs() {
            let key = match name.parse().map_err(|_| bad_url(format_args!("has the unknown parameter {name:?}")))? {
                AmazonS3ConfigKey::Endpoint => AmazonS3ConfigKey::S3Endpoint,
                key => key,
            };
            builder = builder.with_config(key, value);
        }
        let endpoint = builder.get_config_value(&AmazonS3ConfigKey::S3Endpoint);
        if let Some(endpoint) = endpoint.or_else(|| builder.get_config_value(&AmazonS3ConfigKey::Endpoint)) {
            match Url::parse(&endpoint).as_ref().map(Url::scheme) {
                Ok("https") => {}
                Ok("http") => builder = builder.with_allow_http(true),
                _ => return Err(bad_url("has an endpoint (or AWS_ENDPOINT_URL) that is not an http or https URL")),
            }
        }
        let results = prefix.join("results");
        let name = format!("the result bucket s3://{bucket}/{results}");
        Ok(Bucket { name, builder, client: OnceCell::new(), results, listed_to: Mutex::default() })
    }

    /// Writes and deletes an object. Its name is unique, because some services allow one write a second to each key.
    pub async fn check(&self) -> Result<(), Error> {
        let name = format!("{:x}", RandomState::new().hash_one(SystemTime::now()));
        // With the prefix of a job, cleanup removes an object that a crash leaves behind.
        let job = Job { id: format!("{JOB_PREFIX}ready"), names: vec![name.clone()] };
        self.put(&job.id, vec![(name, "ready".into())]).await?;
        self.remove(&[job]).await
    }

    pub async fn put(&self, job_id: &str, files: Vec<(String, Bytes)>) -> Result<(), Error> {
        let client = self.client().await?;
        let uploads =
            stream::iter(files).map(Ok).try_for_each_concurrent(PARALLEL_UPLOADS, |(name, bytes)| async move {
                client.put(&self.path(job_id, &name), bytes.into()).await.map(drop)
            });
        uploads.await.map_err(|error| self.error(error))
    }

    pub async fn open(&self, job_id: &str, name: &str) -> Result<Option<GetResult>, Error> {
        match self.client().await?.get(&self.path(job_id, name)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            result => result.map(Some).map_err(|error| self.error(error)),
        }
    }

    pub async fn read(&self, object: GetResult) -> Result<Bytes, Error> {
        object.bytes().await.map_err(|error| self.error(error))
    }

    pub async fn remove(&self, jobs: &[Job]) -> Result<(), Error> {
        let mut paths = Vec::new();
        for job in jobs {
            paths.extend(job.names.iter().map(|name| self.path(&job.id, name)));
        }
        let mut removals = self.client().await?.delete_stream(stream::iter(paths).map(Ok).boxed());
        while let Some(removal) = removals.next().await {
            match removal {
                Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(self.error(error)),
            }
        }
        Ok(())
    }

    pub async fn next_older(&self, cutoff: SystemTime, limit: usize) -> Result<(Vec<Job>, bool), Error> {
        let client = self.client().await?;
        let offset = self.listed_to.lock().unwrap().clone();
        let listing = match offset {
            Some(offset) => client.list_with_offset(Some(&self.results), &offset),
            None => client.list(Some(&self.results)),
        };
        let objects: Vec<ObjectMeta> = listing.take(limit).try_collect().await.map_err(|error| self.error(error))?;
        let more = objects.len() == limit;
        *self.listed_to.lock().unwrap() = objects.last().filter(|_| more).map(|object| object.location.clone());
        let old = objects.iter().filter(|object| SystemTime::from(object.last_modified) < cutoff);
        Ok((old.filter_map(|object| self.job_of(&object.location)).collect(), more))
    }

    fn job_of(&self, path: &Path) -> Option<Job> {
        let parts: Vec<String> = path.prefix_match(&self.results)?.map(|part| part.as_ref().to_owned()).collect();
        let [id, name] = <[String; 2]>::try_from(parts).ok()?;
        id.starts_with(JOB_PREFIX).then(|| Job { id, names: vec![name] })
    }

    fn path(&self, job_id: &str, name: &str) -> Path {
        self.results.clone().join(job_id).join(name)
    }

    async fn client(&self) -> Result<&AmazonS3, Error> {
        let build = || async {
            // This fails only if a provider is already installed, and any provider will do.
            #[allow(deprecated, reason = "the provider with post-quantum key exchange is another large C library")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            let builder = self.builder.clone();
            let built = tokio::task::spawn_blocking(|| builder.build()).await;
            built.map_err(|error| Error::unavailable(&self.name, error))?.map_err(|error| {
                Error::Misconfigured(format!("{} cannot be used: {error}. Check the AWS_* variables", self.name))
            })
        };
        self.client.get_or_try_init(build).await
    }

    fn error(&self, error: object_store::Error) -> Error {
        use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
        // An error body can quote the signed request with its session token, so only the kind of error is reported.
        let problem = match error {
            NotFound { .. } => "does not exist. Create the bucket, or correct RESULT_STORE_URL",
            PermissionDenied { .. } | Unauthenticated { .. } => {
                "refused the credentials. Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and the bucket's policy"
            }
            error => {
                let cause =
                    std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
                let cause = cause.map(ToString::to_string).unwrap_or_default();
                return Error::unavailable(&self.name, cause.split('<').next().unwrap_or_default().trim_end());
            }
        };
        Error::Misconfigured(format!("{} {problem}", self.name))
    }
}
