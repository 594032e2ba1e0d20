//! Runs the real binary with its own folder and settings.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use tempfile::TempDir;

use crate::{Server, Transport};

/// One installation of the product. It may reach 127.0.0.1, where every `*.test` name points, and nothing else.
/// `internal.test` points at the [`Canary`](crate::Canary). Clones share the folder, and so the store.
#[derive(Clone)]
pub struct Product {
    binary: PathBuf,
    folder: Arc<TempDir>,
    env: BTreeMap<String, String>,
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    /// The exit code, or -1 after a signal.
    pub code: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Product {
    /// Creates an installation of `binary` in a new temporary folder.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let folder = Arc::new(TempDir::new().expect("a temporary folder"));
        let home = folder.path().display().to_string();
        Self { binary: binary.into(), folder, env: BTreeMap::new() }
            .with("PATH", std::env::var("PATH").unwrap_or_default())
            .with("DATA_DIR", format!("{home}/data"))
            .with("HOME", home)
            .with("ALLOW_PRIVATE_NETWORKS", "127.0.0.1/32")
            .with("HOST_OVERRIDES", "internal.test=127.0.0.2,*.test=127.0.0.1")
    }

    /// Returns the same installation with one more setting. An empty value unsets it.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut product = self.clone();
        product.env.insert(name.to_owned(), value.to_string());
        product
    }

    /// Returns its home folder, which contains `data`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Returns a command for the binary whose environment has only these settings.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env_clear().envs(&self.env).current_dir(self.folder());
        command
    }

    /// Runs a command and waits for it.
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_with_input(arguments, b"")
    }

    /// Runs a command with `input` on standard input, and waits for it.
    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Run {
        let mut command = self.command();
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the binary starts");
        let mut stdin = child.stdin.take().expect("standard input is a pipe");
        let output = std::thread::scope(|scope| {
            // A command that refuses its input need not read all of it.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().expect("the binary ends")
        });
        Run {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).expect("standard output is UTF-8"),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Starts a server on streamable HTTP.
    pub fn serve(&self) -> Server {
        self.serve_over(Transport::Http)
    }

    /// Starts a server that is ready for calls.
    pub fn serve_over(&self, transport: Transport) -> Server {
        Server::start(self, transport)
    }
}
