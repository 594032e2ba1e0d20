//! MCP on standard input and output.

use std::io;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio_util::sync::CancellationToken;

use super::handler::Handler;

/// Serves until the client closes standard input, or until `stopping` is cancelled and the running calls finish.
pub async fn serve(handler: Handler, stopping: CancellationToken) -> io::Result<()> {
    let running = handler.running.clone();
    let service = match stopping.run_until_cancelled(handler.serve(rmcp::transport::stdio())).await {
        Some(Ok(service)) => service,
        None | Some(Err(ServerInitializeError::ConnectionClosed(_))) => return Ok(()),
        // The library's error would quote the client's message, which may contain secrets.
        Some(Err(_)) => return Err(io::Error::other("the client's first message was not a valid MCP request")),
    };
    let end = service.cancellation_token();
    let drain = async {
        stopping.cancelled().await;
        running.close();
        running.wait().await;
        end.cancel();
        std::future::pending().await
    };
    tokio::select! {
        ended = service.waiting() => ended.map(drop).map_err(io::Error::other),
        never = drain => never,
    }
}
