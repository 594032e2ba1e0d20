//! Limits the memory of a browser's pages.
//!
//! V8's heap limit does not cover typed arrays, canvases or frames in other processes. So this watches the renderer
//! processes, and kills the largest when it is over the limit, or when all of them together are over the limit for
//! the pages that are open. It reads `/proc`, so on macOS only the heap limit applies.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpgid, kill_process};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::browser::cdp::Session;
use crate::sync::locked;

/// The documented limit is 1.5 GiB. The difference is what a page can allocate between two checks.
const PAGE_MEMORY_BYTES: u64 = 1200 << 20;

const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// The list of processes is read from the browser once in this many checks.
const CHECKS_PER_LISTING: u32 = 5;

/// A crash this soon after a kill was caused by it.
const CRASH_DELAY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(in crate::browser) struct MemoryWatch {
    open_pages: AtomicUsize,
    page_opened: Notify,
    last_kill: Mutex<Option<Instant>>,
}

impl MemoryWatch {
    pub fn page_opened(&self) {
        self.open_pages.fetch_add(1, Ordering::Relaxed);
        self.page_opened.notify_one();
    }

    pub fn page_closed(&self) {
        self.open_pages.fetch_sub(1, Ordering::Relaxed);
    }

    pub(super) fn has_just_killed(&self) -> bool {
        locked(&self.last_kill).is_some_and(|time| time.elapsed() < CRASH_DELAY)
    }

    /// Watches the browser whose process group is `group`. It sleeps while no page is open, and never returns.
    pub(super) async fn run(self: Arc<Self>, browser: Session, group: Pid) {
        loop {
            if self.open_pages.load(Ordering::Relaxed) == 0 {
                self.page_opened.notified().await;
            }
            sleep(CHECK_INTERVAL).await;
            let renderers = renderers(&browser, group).await;
            for _ in 0..CHECKS_PER_LISTING {
                self.check(&renderers, group);
                sleep(CHECK_INTERVAL).await;
            }
        }
    }

    fn check(&self, renderers: &[Pid], group: Pid) {
        let sizes = renderers.iter().filter_map(|&pid| Some((resident_bytes(pid)?, pid)));
        let sizes: Vec<_> = sizes.collect();
        let total: u64 = sizes.iter().map(|(bytes, _)| bytes).sum();
        let pages = self.open_pages.load(Ordering::Relaxed).max(1) as u64;
        if let Some(&(bytes, pid)) = sizes.iter().max_by_key(|(bytes, _)| bytes)
            && (bytes > PAGE_MEMORY_BYTES || total > PAGE_MEMORY_BYTES * pages)
            && is_in_group(pid, group)
        {
            tracing::warn!(megabytes = bytes >> 20, "a browser page passed its memory limit and was closed");
            *locked(&self.last_kill) = Some(Instant::now());
            // An error means that the process has already exited.
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// A wrapper can start the browser in another PID namespace, where the same number is a different process.
fn is_in_group(pid: Pid, group: Pid) -> bool {
    getpgid(Some(pid)).is_ok_and(|found| found == group)
}

async fn renderers(browser: &Session, group: Pid) -> Vec<Pid> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Processes {
        process_info: Vec<Process>,
    }
    #[derive(Deserialize)]
    struct Process {
        r#type: String,
        id: i32,
    }

    let processes: Processes = browser.call("SystemInfo.getProcessInfo", json!({})).await.unwrap_or_default();
    let renderers = processes.process_info.into_iter().filter(|process| process.r#type == "renderer");
    renderers.filter_map(|process| Pid::from_raw(process.id)).filter(|&pid| is_in_group(pid, group)).collect()
}

/// The memory that a process has allocated, without the program's own files, which all renderers share.
fn resident_bytes(pid: Pid) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", pid.as_raw_nonzero())).ok()?;
    let kilobytes = |line: &str| {
        let value = ["RssAnon:", "RssShmem:", "VmSwap:"].iter().find_map(|field| line.strip_prefix(field))?;
        value.trim_end_matches("kB").trim().parse::<u64>().ok()
    };
    Some(status.lines().filter_map(kilobytes).sum::<u64>() << 10)
}
