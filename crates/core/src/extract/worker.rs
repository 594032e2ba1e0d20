//! Converts a file in a child process.
//!
//! A parser can abort, overflow its stack, take all memory or run for minutes. A thread cannot survive the first three
//! or be stopped in the last, and a process can. The child reads one line of JSON and then the file, and writes one
//! JSON result.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hermes_markdown::formats::{self, Context, Format, Ocr};
use hermes_markdown::{Document, Error, Options, Selector, Source};
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, nice, setrlimit};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;
use url::Url;

use super::tesseract::{Engine, Tesseract};
use crate::types::{Content, Failure, FailureKind};

const MAX_MEMORY_BYTES: u64 = 1 << 30;
const MAX_TIME: Duration = Duration::from_secs(90);
/// The share of its time in which the child reads pages. It needs the rest to write what it has read.
const READING_SHARE: f32 = 0.85;
const MAX_ANSWER_BYTES: u64 = 256 << 20;
/// The child runs at a lower priority, so that long documents do not slow the server's web pages.
const NICENESS: i32 = 3;

/// A program that calls [`run_worker`] when it is given `argument`.
#[derive(Clone)]
pub struct Worker {
    /// The program.
    pub program: PathBuf,
    /// Its one argument.
    pub argument: &'static str,
    /// The OCR program that the worker runs, if there is one.
    pub tesseract: Option<Tesseract>,
}

#[derive(Serialize, Deserialize)]
struct WorkerRequest {
    format: Format,
    url: Option<Url>,
    content_type: Option<String>,
    include_images: bool,
    include_links: bool,
    selector: Option<String>,
    max_bytes: usize,
    time: Duration,
    tesseract: Option<Tesseract>,
}

/// Kills a child and the OCR program that it may be running, when the conversion ends or its call is dropped.
struct ProcessGroup(Child);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // The child has not been waited for, so its id still names its own group.
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Worker {
    /// Converts `content`. A PDF that takes longer than `time` is returned with the pages that were reached.
    pub(super) async fn convert(
        &self,
        format: Format,
        content: Content,
        options: &Options,
        max_bytes: usize,
        time: Option<Duration>,
    ) -> Result<Document, Failure> {
        let request = WorkerRequest {
            format,
            url: content.url,
            content_type: content.content_type,
            include_images: options.include_images,
            include_links: options.include_links,
            selector: options.selector.as_ref().map(|selector| selector.as_str().to_owned()),
            max_bytes,
            time: time.map_or(MAX_TIME, |time| time.min(MAX_TIME)).mul_f32(READING_SHARE),
            tesseract: self.tesseract.clone(),
        };
        let mut command = tokio::process::Command::new(&self.program);
        command.arg(self.argument).env_clear().process_group(0);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let failed =
            |error| Failure::new(FailureKind::Internal, format!("the document parser could not start ({error})"));
        let mut child = ProcessGroup(spawned.map_err(failed)?);
        let (mut stdin, stdout) = child.0.stdin.take().zip(child.0.stdout.take()).expect("both are pipes");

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
        let _ = child.0.kill().await;
        match serde_json::from_slice::<Result<Document, Error>>(&answer) {
            Ok(converted) => Ok(converted?),
            Err(_) => Err(Failure::new(
                FailureKind::ConversionFailed,
                "the parser stopped on this file, which is damaged or needs more than 1 GiB of memory",
            )),
        }
    }
}

/// The child's side: limits its own resources, then converts the file on standard input.
pub fn run_worker() -> io::Result<()> {
    let started = Instant::now();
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
    let _ = nice(NICENESS);
    let (mut line, mut bytes, mut stdin) = (String::new(), Vec::new(), io::stdin().lock());
    stdin.read_line(&mut line)?;
    stdin.read_to_end(&mut bytes)?;
    let request: WorkerRequest = serde_json::from_str(&line)?;
    let selector = request.selector.map(|text| text.parse::<Selector>()).transpose();
    let options = Options {
        include_images: request.include_images,
        include_links: request.include_links,
        selector: selector.map_err(|error| io::Error::other(error.to_string()))?,
        ..Options::default()
    };
    let deadline = started + request.time;
    let engine = request.tesseract.map(|tesseract| Engine::new(tesseract, deadline));
    let ocr = engine.as_ref().map(|engine| engine as &dyn Ocr);
    let context = Context { max_bytes: request.max_bytes, deadline: Some(deadline), ocr };
    let source = Source { url: request.url.as_ref(), content_type: request.content_type.as_deref() };
    io::stdout().write_all(&serde_json::to_vec(&formats::convert_with(
        request.format,
        &bytes,
        source,
        &options,
        &context,
    ))?)?;
    io::stdout().flush()
}
