//! Parsing a binary document in a child process.
//!
//! Parsers of PDF and zip files can abort, overflow the stack or take all memory, none of which a thread survives.
//! The child reads one line of JSON and then the file, and writes one JSON result.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use hermes_markdown::formats::{self, Format};
use hermes_markdown::{Document, Error, Options, Scope, Selector, Source};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Url;

use crate::types::{Content, Failure, FailureKind};

const MAX_MEMORY_BYTES: u64 = 1 << 30;
const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_ANSWER_BYTES: u64 = 256 << 20;

/// A program that calls [`run_worker`] when it is given `argument`.
#[derive(Clone)]
pub struct Worker {
    /// The program.
    pub program: PathBuf,
    /// Its one argument.
    pub argument: &'static str,
}

#[derive(Serialize, Deserialize)]
struct WorkerRequest {
    format: Format,
    url: Option<Url>,
    content_type: Option<String>,
    include_images: bool,
    include_links: bool,
    scope: Scope,
    selector: Option<String>,
}

impl Worker {
    pub(super) async fn convert(
        &self,
        format: Format,
        content: Content,
        options: &Options,
    ) -> Result<Document, Failure> {
        let request = WorkerRequest {
            format,
            url: content.url,
            content_type: content.content_type,
            include_images: options.include_images,
            include_links: options.include_links,
            scope: options.scope,
            selector: options.selector.as_ref().map(|selector| selector.as_str().to_owned()),
        };
        let mut command = tokio::process::Command::new(&self.program);
        // The PDF parser would start a thread for each core, and their stacks count against the limit on memory.
        command.arg(self.argument).env_clear().env("RAYON_NUM_THREADS", "2").kill_on_drop(true);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.map_err(|error| {
            Failure::new(FailureKind::Internal, format!("the document parser could not start ({error})"))
        })?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");

        let send = async move {
            stdin.write_all(&[serde_json::to_vec(&request)?, vec![b'\n']].concat()).await?;
            stdin.write_all(&content.bytes).await
        };
        let (mut answer, mut stdout) = (Vec::new(), stdout.take(MAX_ANSWER_BYTES));
        // A broken pipe means that the child has died, which the missing answer shows below.
        let exchange = async { tokio::join!(send, stdout.read_to_end(&mut answer)) };
        if tokio::time::timeout(MAX_TIME, exchange).await.is_err() {
            return Err(Failure::new(
                FailureKind::TooLarge,
                format!("the file takes more than {} s to read", MAX_TIME.as_secs()),
            ));
        }
        let _ = child.kill().await;
        match serde_json::from_slice::<Result<Document, Error>>(&answer) {
            Ok(converted) => Ok(converted?),
            Err(_) => Err(Failure::new(
                FailureKind::ConversionFailed,
                "the parser gave up on this file, which is damaged or needs more than 1 GiB of memory",
            )),
        }
    }
}

/// The child's side: limits itself, then converts the file on standard input.
pub fn run_worker() -> io::Result<()> {
    // The limit on CPU time ends a child whose parent was killed and can no longer end it.
    for (resource, most) in
        [(Resource::Data, MAX_MEMORY_BYTES), (Resource::Cpu, MAX_TIME.as_secs()), (Resource::Core, 0)]
    {
        let limit = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
        let set = setrlimit(resource, Rlimit { current: limit, maximum: limit });
        // macOS refuses a limit on data below what it has already reserved for the process.
        if cfg!(target_os = "linux") {
            set?;
        }
    }
    let (mut line, mut bytes, mut stdin) = (String::new(), Vec::new(), io::stdin().lock());
    stdin.read_line(&mut line)?;
    stdin.read_to_end(&mut bytes)?;
    let request: WorkerRequest = serde_json::from_str(&line)?;
    let selector = request.selector.map(|text| text.parse::<Selector>()).transpose();
    let options = Options {
        include_images: request.include_images,
        include_links: request.include_links,
        scope: request.scope,
        selector: selector.map_err(|error| io::Error::other(error.to_string()))?,
        ..Options::default()
    };
    let source = Source { url: request.url.as_ref(), content_type: request.content_type.as_deref() };
    io::stdout().write_all(&serde_json::to_vec(&formats::convert(request.format, &bytes, source, &options))?)?;
    io::stdout().flush()
}
