//! Accepts and closes HTTP connections.
//!
//! Opening a connection needs no token, so anyone who can reach the port could use up the file descriptors. The number
//! of connections is therefore limited, and at the limit a new one replaces the one that has been idle longest. We do
//! not use `axum::serve`, because it has neither such a limit nor a timeout for request headers.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// This is also the keep-alive timeout, so it is longer than the 60 s idle timeout of common load balancers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// How long shutdown waits for responses to be written after the last call finishes.
const FINAL_WRITE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection is not replaced until it has been idle this long, which gives a new client time to send its request.
const MIN_IDLE: Duration = Duration::from_millis(500);
const MAX_CONNECTIONS: u64 = 4096;

/// Returns how many connections to allow. Half of the file descriptors are left for the store, the browser and fetches.
pub fn connection_limit() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(2 * MAX_CONNECTIONS);
    let current = current.unwrap_or(u64::MAX);
    let is_raised = current < wanted && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok();
    (if is_raised { wanted } else { current } / 2).min(MAX_CONNECTIONS) as usize
}

/// An open connection. Each request has its connection in its extensions.
pub struct Connection {
    /// `None` while a request that has arrived completely is being handled.
    idle_since: Mutex<Option<Instant>>,
    closed: CancellationToken,
}

/// Protects a connection from being replaced until this is dropped.
pub struct Busy(Arc<Connection>);

impl Connection {
    pub fn mark_busy(self: Arc<Self>) -> Busy {
        *self.idle_since() = None;
        Busy(self)
    }

    fn idle_since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.idle_since.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        *self.0.idle_since() = Some(Instant::now());
    }
}

/// Serves `routes` on at most `limit` connections, until `stopping` is cancelled and the `running` calls are answered.
pub async fn accept(
    mut listener: TcpListener,
    routes: Router,
    limit: usize,
    running: &TaskTracker,
    stopping: &CancellationToken,
) {
    let tasks = TaskTracker::new();
    let accept_forever = async {
        let mut open = Vec::new();
        loop {
            // `Listener::accept` retries after errors, such as running out of file descriptors.
            let (stream, peer) = Listener::accept(&mut listener).await;
            make_room(&mut open, limit).await;
            let connection =
                Arc::new(Connection { idle_since: Mutex::new(Some(Instant::now())), closed: CancellationToken::new() });
            open.push(Arc::clone(&connection));
            let closed = connection.closed.clone();
            let serving = serve_connection(stream, peer, connection, routes.clone(), stopping.clone());
            tasks.spawn(async move {
                let _mark_closed = closed.drop_guard_ref();
                closed.run_until_cancelled(serving).await;
            });
        }
    };
    stopping.run_until_cancelled(accept_forever).await;
    drop(listener);
    tasks.close();
    running.close();
    loop {
        running.wait().await;
        // A request that had just arrived may have started a new call in the meantime.
        if tokio::time::timeout(FINAL_WRITE_TIMEOUT, tasks.wait()).await.is_ok() || running.is_empty() {
            return;
        }
    }
}

/// Returns once fewer than `limit` connections are open, closing the longest idle one if necessary.
async fn make_room(open: &mut Vec<Arc<Connection>>, limit: usize) {
    while open.len() >= limit {
        open.retain(|connection| !connection.closed.is_cancelled());
        let idle = open.iter().filter_map(|connection| Some(((*connection.idle_since())?, connection)));
        match idle.min_by_key(|(since, _)| *since) {
            _ if open.len() < limit => return,
            Some((since, connection)) if since.elapsed() >= MIN_IDLE => connection.closed.cancel(),
            _ => tokio::time::sleep(MIN_IDLE / 10).await,
        }
    }
}

/// Serves one connection. Errors are ignored because they affect only this client.
async fn serve_connection(
    stream: TcpStream,
    peer: SocketAddr,
    connection: Arc<Connection>,
    routes: Router,
    stopping: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(Arc::clone(&connection));
        request.extensions_mut().insert(ConnectInfo(peer));
        routes.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    let mut serving = pin!(http.serve_connection(TokioIo::new(stream), service));
    if stopping.run_until_cancelled(serving.as_mut()).await.is_none() {
        serving.as_mut().graceful_shutdown();
        let _ = serving.await;
    }
}
