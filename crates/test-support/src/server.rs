//! Starts the server and acts as its MCP client.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{HttpAnswer, Product, eventually, http_request};

const PROTOCOL: &str = "2025-06-18";

/// How a client reaches the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Lines of JSON on standard input and output.
    Stdio,
    /// `POST /mcp`.
    Http,
}

/// Returns a result's `status` and `error_code`. The code is empty if there is none.
pub fn outcome(result: &Value) -> (&str, &str) {
    (result["status"].as_str().unwrap_or_default(), result["error_code"].as_str().unwrap_or_default())
}

#[derive(Default)]
struct Inbox {
    waiting: HashMap<u64, mpsc::Sender<Value>>,
    unmatched: Vec<Value>,
    noise: Vec<String>,
}

/// A server process, which is stopped when this is dropped.
pub struct Server {
    child: Mutex<Child>,
    stdin: Mutex<Option<ChildStdin>>,
    inbox: Arc<Mutex<Inbox>>,
    port: Option<u16>,
    token: Mutex<Option<String>>,
    ids: AtomicU64,
    log: NamedTempFile,
    /// Keeps the temporary folder alive until the process has exited.
    _product: Product,
}

impl Server {
    pub(crate) fn start(product: &Product, transport: Transport) -> Self {
        let log = NamedTempFile::with_prefix_in("server-log", product.folder()).expect("a log file");
        let mut command = product.command();
        if transport == Transport::Http {
            command.env("MCP_TRANSPORT", "streamable-http").env("MCP_PORT", "0");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen().expect("the log file opens"));
        let mut child = command.spawn().expect("the binary starts");
        let inbox = Arc::<Mutex<Inbox>>::default();
        let (stdout, shared) = (child.stdout.take().expect("a pipe"), Arc::clone(&inbox));
        std::thread::spawn(move || read_output(stdout, &shared));
        let mut server = Self {
            stdin: Mutex::new(child.stdin.take()),
            child: Mutex::new(child),
            inbox,
            port: None,
            token: Mutex::default(),
            ids: AtomicU64::new(1),
            log,
            _product: product.clone(),
        };
        match transport {
            Transport::Http => server.port = Some(server.announced_port()),
            Transport::Stdio => drop(server.initialize()),
        }
        server
    }

    /// Reads the port from the log. The server binds port 0, so that parallel tests never race for a port.
    fn announced_port(&self) -> u16 {
        let find = || self.log().lines().find_map(|line| serde_json::from_str::<Value>(line).ok()?["port"].as_u64());
        eventually(|| find().is_some() || self.exit_code().is_some());
        find().unwrap_or_else(|| panic!("the server did not start:\n{}", self.log())) as u16
    }

    /// Performs the `initialize` handshake of older protocol revisions, and returns the server's result.
    pub fn initialize(&self) -> Value {
        let client = json!({"name": "tests", "version": "1"});
        let answer =
            self.rpc("initialize", json!({"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client}));
        let done = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        match self.port {
            Some(_) => assert_eq!(self.post(&done, &[]).expect("the server answers").status, 202),
            None => self.write_line(&done.to_string()),
        }
        answer["result"].clone()
    }

    /// Sends this bearer token from now on.
    pub fn use_token(&self, token: &str) {
        *self.token.lock().unwrap() = Some(format!("Bearer {token}"));
    }

    /// Sends a request, and returns the whole JSON-RPC response.
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        self.try_rpc(method, params).unwrap_or_else(|error| panic!("no answer to {method}: {error}\n{}", self.log()))
    }

    /// Like [`rpc`](Self::rpc), but returns an error if the server dies first.
    pub fn try_rpc(&self, method: &str, params: Value) -> io::Result<Value> {
        let id = self.ids.fetch_add(1, Ordering::Relaxed);
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        if self.port.is_none() {
            let (sender, receiver) = mpsc::channel();
            self.inbox.lock().unwrap().waiting.insert(id, sender);
            self.write_line(&message.to_string());
            return receiver.recv_timeout(Duration::from_secs(150)).map_err(io::Error::other);
        }
        let answer = self.post(&message, &[])?;
        let text = answer.text();
        let messages =
            text.lines().filter_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok());
        let (mut ours, others): (Vec<_>, Vec<_>) = messages.partition(|message| message["id"] == id);
        self.inbox.lock().unwrap().unmatched.extend(others);
        ours.pop().ok_or_else(|| io::Error::other(format!("HTTP {}: {text}", answer.status)))
    }

    /// Posts a message to `/mcp`. `headers` replace the usual ones of the same name.
    pub fn post(&self, message: &Value, headers: &[(&str, &str)]) -> io::Result<HttpAnswer> {
        let token = self.token.lock().unwrap().clone();
        let usual = [
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
            ("MCP-Protocol-Version", PROTOCOL),
        ];
        let usual = usual.into_iter().chain(token.as_deref().map(|token| ("Authorization", token)));
        let mut all: Vec<_> = usual.filter(|(name, _)| headers.iter().all(|(other, _)| other != name)).collect();
        all.extend(headers);
        http_request(self.port(), "/mcp", &all, Some(message.to_string().as_bytes()))
    }

    /// Sends a GET request to the server.
    pub fn get(&self, path: &str) -> HttpAnswer {
        http_request(self.port(), path, &[], None).expect("the server answers")
    }

    /// Calls a REST route, such as `POST /v2/scrape`, with the current token. Returns the status and the JSON response.
    pub fn rest(&self, route: &str, body: Value) -> (u16, Value) {
        let (method, path) = route.split_once(' ').expect("a method and a path");
        let token = self.token.lock().unwrap().clone();
        let headers: Vec<_> = token.iter().map(|token| ("Authorization", token.as_str())).collect();
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let answer =
            crate::client::send(self.port(), method, path, &headers, body.as_bytes()).expect("the server answers");
        (answer.status, serde_json::from_slice(&answer.body).unwrap_or_else(|_| panic!("{route}: {}", answer.text())))
    }

    /// Calls a tool, and returns the MCP result with its `content` and `isError`.
    pub fn call_raw(&self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.rpc("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(answer.get("error").is_none(), "{answer}");
        answer["result"].take()
    }

    /// Calls a tool with valid arguments, and returns the JSON object in its text block.
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        let result = self.call_raw(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        serde_json::from_str(result["content"][0]["text"].as_str().expect("a text block")).expect("JSON in the block")
    }

    /// Calls `crawl_url` with its defaults.
    pub fn crawl(&self, url: &str) -> Value {
        self.crawl_with(url, json!({}))
    }

    /// Calls `crawl_url` with further arguments.
    pub fn crawl_with(&self, url: &str, mut arguments: Value) -> Value {
        arguments["url"] = url.into();
        self.call("crawl_url", arguments)
    }

    /// Crawls a URL, asserts that it succeeded, and returns the document.
    pub fn markdown(&self, url: &str, arguments: Value) -> String {
        let result = self.crawl_with(url, arguments);
        assert_eq!(result["status"], "SUCCESS", "{result}");
        result["markdown"].as_str().expect("the document is inline").to_owned()
    }

    /// Writes one line to standard input.
    pub fn write_line(&self, line: &str) {
        let mut stdin = self.stdin.lock().unwrap();
        let written = stdin.as_mut().expect("standard input is open").write_all(format!("{line}\n").as_bytes());
        written.unwrap_or_else(|error| panic!("the server stopped reading: {error}\n{}", self.log()));
    }

    /// Closes standard input, as a client that quits does.
    pub fn close_stdin(&self) {
        self.stdin.lock().unwrap().take();
    }

    /// Returns the messages that are not responses to [`rpc`](Self::rpc), such as progress.
    pub fn notifications(&self) -> Vec<Value> {
        self.inbox.lock().unwrap().unmatched.clone()
    }

    /// Returns the lines of standard output that were not JSON-RPC.
    pub fn noise(&self) -> Vec<String> {
        self.inbox.lock().unwrap().noise.clone()
    }

    /// Returns standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }

    /// Returns the port of an HTTP server.
    pub fn port(&self) -> u16 {
        self.port.expect("the server speaks HTTP")
    }

    /// Returns the process id.
    pub fn pid(&self) -> u32 {
        self.child.lock().unwrap().id()
    }

    /// Returns the exit code once the process has exited, or -1 if a signal killed it.
    pub fn exit_code(&self) -> Option<i32> {
        self.child
            .lock()
            .unwrap()
            .try_wait()
            .expect("the process can be waited for")
            .map(|end| end.code().unwrap_or(-1))
    }

    /// Sends SIGTERM.
    pub fn terminate(&self) {
        if self.exit_code().is_none() {
            let mut kill = Command::new("sh");
            kill.args(["-c", r#"kill -TERM "$0""#, &self.pid().to_string()]).status().expect("sh runs");
        }
    }

    /// Sends SIGKILL, and waits for the process to exit.
    pub fn kill(&self) {
        let mut child = self.child.lock().unwrap();
        child.kill().and_then(|()| child.wait()).expect("the process can be killed");
    }
}

impl Drop for Server {
    /// A short grace period lets the server remove its browser's folder.
    fn drop(&mut self) {
        self.terminate();
        for _ in 0..200 {
            if self.exit_code().is_some() {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        self.kill();
    }
}

fn read_output(stdout: ChildStdout, inbox: &Mutex<Inbox>) {
    for line in BufReader::new(stdout).lines().map_while(Result::ok) {
        let mut inbox = inbox.lock().unwrap();
        match serde_json::from_str::<Value>(&line) {
            Ok(message) if message["jsonrpc"] == "2.0" => {
                match message["id"].as_u64().and_then(|id| inbox.waiting.remove(&id)) {
                    Some(waiter) => drop(waiter.send(message)),
                    None => inbox.unmatched.push(message),
                }
            }
            _ => inbox.noise.push(line),
        }
    }
    inbox.lock().unwrap().waiting.clear();
}
