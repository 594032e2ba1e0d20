//! The DevTools protocol over Chromium's pipe: JSON messages, each ended by a zero byte.
//!
//! Listeners run on the task that reads the pipe. So there is no queue of events that could grow, and a page that
//! produces too many events is slowed down by the pipe.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::{error::Error, sync::locked};

/// A longer message is skipped. Our own calls ask for less, but a page can put a `data:` URL of any size in an event.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// Why a call has no result.
#[derive(Debug)]
pub(super) enum CallError {
    /// The pipe has closed.
    Closed,
    /// The browser answered with an error, for example because a frame was removed during the call.
    Rejected(String),
}

impl From<CallError> for Error {
    fn from(failure: CallError) -> Self {
        Self::BrowserLost(match failure {
            CallError::Closed => "the browser has exited".into(),
            CallError::Rejected(reason) => format!("the browser refused a command: {reason}"),
        })
    }
}

/// An event that the browser sent.
pub(super) struct Event<'a> {
    pub method: &'a str,
    params: &'a RawValue,
}

impl Event<'_> {
    pub fn params<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).ok()
    }
}

type Listener = Arc<dyn Fn(&Session, &Event) + Send + Sync>;
type Reply = Result<Box<RawValue>, CallError>;

struct Connection {
    next_id: AtomicU64,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    waiting: Mutex<HashMap<u64, Waiter>>,
    listeners: Mutex<HashMap<String, Listener>>,
    closed: CancellationToken,
}

struct Waiter {
    session: Option<Arc<str>>,
    answer: oneshot::Sender<Reply>,
}

/// One frame of a page.
#[derive(Clone)]
pub(super) struct Frame {
    pub session: Session,
    pub id: String,
}

/// A DevTools session with the browser itself, or with one of its pages, frames or workers.
#[derive(Clone)]
pub(super) struct Session {
    connection: Arc<Connection>,
    id: Option<Arc<str>>,
}

impl Session {
    /// The session of the browser at the other end of a pipe.
    pub fn connect(
        from_browser: impl AsyncRead + Send + Unpin + 'static,
        to_browser: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        let (outgoing, queue) = mpsc::unbounded_channel();
        let connection = Arc::new(Connection {
            next_id: AtomicU64::new(1),
            outgoing,
            waiting: Mutex::default(),
            listeners: Mutex::default(),
            closed: CancellationToken::new(),
        });
        tokio::spawn(connection.closed.clone().run_until_cancelled_owned(write_messages(to_browser, queue)));
        let browser = Self { connection, id: None };
        tokio::spawn(browser.clone().read_messages(from_browser));
        browser
    }

    /// The session that the browser has given this id.
    pub fn attached(&self, id: &str) -> Self {
        Self { connection: Arc::clone(&self.connection), id: Some(id.into()) }
    }

    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    /// Cancelled when the pipe closes.
    pub fn closed(&self) -> &CancellationToken {
        &self.connection.closed
    }

    /// Sends this session's events to `listener`, which must not block, until it detaches or is forgotten.
    pub fn listen(&self, listener: impl Fn(&Session, &Event) + Send + Sync + 'static) {
        locked(&self.connection.listeners).insert(self.id().to_owned(), Arc::new(listener));
    }

    /// Drops the listener, and fails the calls that the browser will now never answer.
    pub fn forget(&self) {
        let listener = locked(&self.connection.listeners).remove(self.id());
        drop(listener);
        for (_, waiter) in locked(&self.connection.waiting).extract_if(|_, waiter| waiter.session == self.id) {
            let _ = waiter.answer.send(Err(CallError::Rejected("the page has closed".into())));
        }
    }

    /// Sends a command whose answer does not matter. Commands arrive in the order in which they were sent.
    pub fn send(&self, method: &str, params: Value) {
        self.write(self.connection.next_id.fetch_add(1, Ordering::Relaxed), method, params);
    }

    /// Sends a command and reads its result.
    pub async fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, CallError> {
        let id = self.connection.next_id.fetch_add(1, Ordering::Relaxed);
        let (answer, answered) = oneshot::channel();
        locked(&self.connection.waiting).insert(id, Waiter { session: self.id.clone(), answer });
        let _unregister = Registration { connection: &self.connection, id };
        self.write(id, method, params);
        let result =
            self.closed().run_until_cancelled(answered).await.and_then(Result::ok).ok_or(CallError::Closed)??;
        // serde's own message may quote the value, which can be a cookie or the page's text.
        serde_json::from_str(result.get())
            .map_err(|_| CallError::Rejected(format!("{method} gave an unreadable result")))
    }

    /// Sends a command and waits until it is done.
    pub async fn run(&self, method: &str, params: Value) -> Result<(), CallError> {
        self.call::<IgnoredAny>(method, params).await.map(drop)
    }

    fn write(&self, id: u64, method: &str, params: Value) {
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if let Some(session) = &self.id {
            message["sessionId"] = json!(**session);
        }
        let mut bytes = message.to_string().into_bytes();
        bytes.push(0);
        // This fails only once the pipe has closed, which callers learn from `closed`.
        let _ = self.connection.outgoing.send(bytes);
    }

    async fn read_messages(self, pipe: impl AsyncRead + Unpin) {
        let _close = self.closed().clone().drop_guard();
        let mut pipe = BufReader::with_capacity(64 << 10, pipe);
        loop {
            let mut message = Vec::new();
            let mut limited = (&mut pipe).take(MAX_MESSAGE_BYTES);
            match self.closed().run_until_cancelled(limited.read_until(0, &mut message)).await {
                Some(Ok(1..)) => self.dispatch(message.strip_suffix(&[0]).unwrap_or_default()),
                _ => break,
            }
        }
        let listeners = std::mem::take(&mut *locked(&self.connection.listeners));
        drop(listeners);
    }

    fn dispatch(&self, message: &[u8]) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Message<'a> {
            id: Option<u64>,
            result: Option<Box<RawValue>>,
            error: Option<ProtocolError>,
            method: Option<&'a str>,
            #[serde(borrow)]
            params: Option<&'a RawValue>,
            session_id: Option<&'a str>,
        }
        #[derive(Deserialize)]
        struct ProtocolError {
            message: String,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Detached {
            session_id: String,
        }

        let Ok(message) = serde_json::from_slice::<Message>(message) else { return };
        if let Some(waiter) = message.id.and_then(|id| locked(&self.connection.waiting).remove(&id)) {
            let reason = message.error.map(|error| error.message).unwrap_or_default();
            let _ = waiter.answer.send(message.result.ok_or(CallError::Rejected(reason)));
        } else if let (Some(method), Some(params)) = (message.method, message.params) {
            let event = Event { method, params };
            let session = message.session_id.map_or_else(|| self.clone(), |id| self.attached(id));
            let listener = locked(&self.connection.listeners).get(session.id()).cloned();
            if let Some(listener) = listener {
                listener(&session, &event);
            }
            if method == "Target.detachedFromTarget"
                && let Some(Detached { session_id }) = event.params()
            {
                self.attached(&session_id).forget();
            }
        }
    }
}

/// Unregisters a call when it ends or is cancelled.
struct Registration<'a> {
    connection: &'a Connection,
    id: u64,
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        locked(&self.connection.waiting).remove(&self.id);
    }
}

async fn write_messages(mut pipe: impl AsyncWrite + Unpin, mut queue: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(message) = queue.recv().await {
        if pipe.write_all(&message).await.is_err() {
            break;
        }
    }
}
