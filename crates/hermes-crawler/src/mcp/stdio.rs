//! MCP on standard input and output.

use std::io;

use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, RoleServer, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::handler::Handler;

/// Serves until the client closes standard input, or until `stopping` is cancelled and the running calls finish.
pub async fn serve(handler: Handler, stopping: CancellationToken) -> io::Result<()> {
    let running = handler.running.clone();
    let service = match stopping.run_until_cancelled(handler.serve(StdioTransport::start())).await {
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

/// The library's transport, with a parse error for each line that is not JSON. The library ignores such a line, which
/// leaves its client waiting forever.
struct StdioTransport {
    inner: AsyncRwTransport<RoleServer, DuplexStream, Stdout>,
    invalid_lines: mpsc::Receiver<()>,
    /// The parse error that is being written. It is a task because the library may cancel `receive` at any time.
    reply: Option<JoinHandle<io::Result<()>>>,
}

impl StdioTransport {
    fn start() -> Self {
        let ((writer, reader), (sender, invalid_lines)) = (tokio::io::duplex(64 << 10), mpsc::channel(1));
        tokio::spawn(filter_lines(writer, sender));
        Self { inner: AsyncRwTransport::new(reader, tokio::io::stdout()), invalid_lines, reply: None }
    }
}

/// Copies the JSON lines of standard input to `valid`, and sends a message to `invalid` for each other line.
async fn filter_lines(mut valid: DuplexStream, invalid: mpsc::Sender<()>) -> io::Result<()> {
    let mut stdin = BufReader::new(tokio::io::stdin());
    let mut continues_long_line = false;
    loop {
        let mut line = Vec::new();
        if (&mut stdin).take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        // An overlong line is forwarded in parts, and the library rejects it.
        let is_cut = line.len() == DEFAULT_MAX_LINE_LENGTH && !line.ends_with(b"\n");
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if is_cut || continues_long_line || json.is_empty() || serde_json::from_slice::<Value>(json).is_ok() {
            valid.write_all(&line).await?;
        } else {
            invalid.send(()).await.map_err(io::Error::other)?;
        }
        continues_long_line = is_cut;
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            if let Some(reply) = &mut self.reply {
                // If standard output is closed, the next response fails in the same way and ends the service.
                let _ = reply.await;
                self.reply = None;
            }
            tokio::select! {
                biased;
                Some(()) = self.invalid_lines.recv() => {}
                message = self.inner.receive() => {
                    // At the end of the input, first answer an invalid line that arrived just before it.
                    if message.is_some() || self.invalid_lines.try_recv().is_err() {
                        return message;
                    }
                }
            }
            let error = ErrorData::parse_error("The line is not valid JSON. Send one JSON-RPC message per line.", None);
            self.reply = Some(tokio::spawn(self.inner.send(TxJsonRpcMessage::<RoleServer>::error(error, None))));
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}
