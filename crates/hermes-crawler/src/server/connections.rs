//! Accepts and closes HTTP connections.
//!
//! `axum::serve` has no timeout for request headers. A client that sends half of them, which needs no token, would keep
//! a socket open forever and block shutdown.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// This is also the keep-alive timeout, so it is longer than the 60 s idle timeout of common load balancers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// How long shutdown waits for responses to be written after the last call finishes.
const FINAL_WRITE_TIMEOUT: Duration = Duration::from_secs(5);

/// Serves `routes` until `stopping` is cancelled and the `running` calls have been answered.
pub async fn accept(mut listener: TcpListener, routes: Router, running: &TaskTracker, stopping: &CancellationToken) {
    let connections = TaskTracker::new();
    // `Listener::accept` retries after errors, such as running out of file descriptors.
    while let Some((stream, _)) = stopping.run_until_cancelled(Listener::accept(&mut listener)).await {
        connections.spawn(serve_connection(stream, routes.clone(), stopping.clone()));
    }
    drop(listener);
    connections.close();
    running.close();
    loop {
        running.wait().await;
        // A request that had just arrived may have started a new call in the meantime.
        if tokio::time::timeout(FINAL_WRITE_TIMEOUT, connections.wait()).await.is_ok() || running.is_empty() {
            return;
        }
    }
}

/// Serves one connection. Errors are ignored because they affect only this client.
async fn serve_connection(stream: TcpStream, routes: Router, stopping: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
