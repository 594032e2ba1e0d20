//! Writes log lines to standard error from a background thread.
//!
//! Some MCP clients connect the server's standard error to a pipe and never read it. A direct write would then block
//! every call. Here only the background thread blocks, and lines are dropped while the queue is full.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

const MAX_QUEUED_LINES: usize = 4096;
/// Lines that arrive within this interval are written together, so that each does not wake the thread.
const BATCH_INTERVAL: Duration = Duration::from_millis(2);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// The number of lines that are queued or being written.
static UNWRITTEN: AtomicUsize = AtomicUsize::new(0);
/// The number of lines that were dropped and not yet reported.
static DROPPED: AtomicUsize = AtomicUsize::new(0);

/// A writer that queues each write as one line.
#[derive(Clone)]
pub struct LogQueue(SyncSender<Vec<u8>>);

impl LogQueue {
    pub fn start() -> Self {
        let (sender, lines) = mpsc::sync_channel::<Vec<u8>>(MAX_QUEUED_LINES);
        thread::spawn(move || {
            while let Ok(first) = lines.recv() {
                let batch: Vec<Vec<u8>> = [first].into_iter().chain(lines.try_iter().take(MAX_QUEUED_LINES)).collect();
                let _ = io::stderr().write_all(&batch.concat());
                if UNWRITTEN.fetch_sub(batch.len(), Ordering::SeqCst) == batch.len()
                    && let count @ 1.. = DROPPED.swap(0, Ordering::SeqCst)
                {
                    tracing::warn!(count, "log lines were dropped because standard error was not being read");
                }
                thread::sleep(BATCH_INTERVAL);
            }
        });
        Self(sender)
    }
}

impl Write for LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        UNWRITTEN.fetch_add(1, Ordering::SeqCst);
        if self.0.try_send(line.to_vec()).is_err() {
            UNWRITTEN.fetch_sub(1, Ordering::SeqCst);
            DROPPED.fetch_add(1, Ordering::SeqCst);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Waits briefly for the queued lines to be written, and returns whether they were.
pub fn flush() -> bool {
    let deadline = Instant::now() + FLUSH_TIMEOUT;
    while UNWRITTEN.load(Ordering::SeqCst) > 0 {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}
