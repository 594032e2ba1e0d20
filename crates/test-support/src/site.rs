//! A scriptable web site on loopback.
//!
//! It writes HTTP/1.1 by hand because many tests need what a proper server refuses to send: a truncated body, a
//! closed connection, or raw bytes in a header.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::Reply;

/// A request that the site received.
#[derive(Clone, Debug)]
pub struct Request {
    /// The path, as it was sent, without the query.
    pub path: String,
    /// The path and the query.
    pub target: String,
    /// The headers, in their order and letter case.
    pub headers: Vec<(String, String)>,
    /// How many requests for this path came before it.
    pub earlier: usize,
}

impl Request {
    /// Returns the first header with this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    routes: Mutex<HashMap<String, Handler>>,
    requests: Mutex<Vec<Request>>,
    hits: Mutex<HashMap<String, usize>>,
    waiting: AtomicUsize,
    peak: AtomicUsize,
    closed: AtomicBool,
}

/// Answers on 127.0.0.1 for every name. A path without a route gets the route `*`, or a 404.
pub struct Site {
    port: u16,
    state: Arc<State>,
}

impl Site {
    /// Starts a site with no routes.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback accepts a listener");
        let port = listener.local_addr().expect("the listener is bound").port();
        let state = Arc::new(State::default());
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.closed.load(SeqCst)) {
                let state = Arc::clone(&shared);
                // Clients hang up on purpose in many tests, so an error only ends that connection.
                thread::spawn(move || serve_connection(stream, &state));
            }
        });
        Self { port, state }
    }

    /// Answers `path` with the same reply every time.
    pub fn serve(&self, path: &str, reply: impl Into<Reply>) -> &Self {
        let reply = reply.into();
        self.route(path, move |_| reply.clone())
    }

    /// Answers `path` by calling `handler` for each request.
    pub fn route(&self, path: &str, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> &Self {
        self.state.routes.lock().unwrap().insert(path.to_owned(), Arc::new(handler));
        self
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The URL of `path` on `www.orchard.test`.
    pub fn url(&self, path: &str) -> String {
        self.url_on("www.orchard.test", path)
    }

    /// The URL of `path` on another host.
    pub fn url_on(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}{path}", self.port)
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    /// How many requests `path` has had.
    pub fn hits(&self, path: &str) -> usize {
        self.state.hits.lock().unwrap().get(path).copied().unwrap_or(0)
    }

    /// How many requests are inside a reply's delay now.
    pub fn waiting(&self) -> usize {
        self.state.waiting.load(SeqCst)
    }

    /// The most requests that were inside a reply's delay at once.
    pub fn peak(&self) -> usize {
        self.state.peak.load(SeqCst)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.state.closed.store(true, SeqCst);
        // Wakes the thread that waits in `accept`.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve_connection(mut stream: TcpStream, state: &State) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream.try_clone()?);
    while let Some(mut request) = read_request(&mut reader)? {
        {
            let mut hits = state.hits.lock().unwrap();
            let count = hits.entry(request.path.clone()).or_default();
            request.earlier = *count;
            *count += 1;
            state.requests.lock().unwrap().push(request.clone());
        }
        let handler = {
            let routes = state.routes.lock().unwrap();
            let by_convention = matches!(request.path.as_str(), "/favicon.ico" | "/robots.txt");
            routes.get(&request.path).or(routes.get("*").filter(|_| !by_convention)).cloned()
        };
        let reply = handler.map_or_else(|| Reply::html("<h1>No such page</h1>").status(404), |handle| handle(&request));
        if !reply.delay.is_zero() {
            state.peak.fetch_max(state.waiting.fetch_add(1, SeqCst) + 1, SeqCst);
            thread::sleep(reply.delay);
            state.waiting.fetch_sub(1, SeqCst);
        }
        if !reply.write_to(&mut stream)? {
            break;
        }
    }
    Ok(())
}

fn read_request(reader: &mut BufReader<TcpStream>) -> io::Result<Option<Request>> {
    // A TLS ClientHello is not an HTTP request. Closing the connection tells the client at once that this is not an HTTPS server.
    if !reader.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
        return Ok(None);
    }
    let mut line = String::new();
    reader.read_line(&mut line)?;
    let Some(target) = line.split(' ').nth(1) else { return Ok(None) };
    let path = target.split('?').next().unwrap_or(target);
    let request = Request { path: path.into(), target: target.into(), headers: read_headers(reader)?, earlier: 0 };
    let length = request.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    io::copy(&mut reader.take(length), &mut io::sink())?;
    Ok(Some(request))
}

/// Reads header lines up to and including the empty one.
pub(crate) fn read_headers(reader: &mut impl BufRead) -> io::Result<Vec<(String, String)>> {
    let mut headers = Vec::new();
    for line in reader.lines() {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        headers.push((name.to_owned(), value.trim().to_owned()));
    }
    Ok(headers)
}
