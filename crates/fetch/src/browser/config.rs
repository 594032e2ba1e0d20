//! The browser's settings.

use std::path::PathBuf;
use std::time::Duration;

use crate::locale::Locale;

/// How browsers are found, run and limited.
#[derive(Clone)]
pub struct BrowserConfig {
    /// The program. If it is `None`, an installed Chromium, Chrome or Edge is used.
    pub path: Option<PathBuf>,
    /// How many pages may be open at once, not counting long-lived ones.
    pub max_pages: usize,
    /// How many pages one browser opens before it is replaced.
    pub max_tasks: usize,
    /// How long a browser keeps running without a page.
    pub idle: Duration,
    /// Whether to use Chromium's sandbox. Chromium does not support it for root.
    pub sandbox: bool,
    /// The language that requests ask for.
    pub locale: Locale,
    /// The size limit of a decompressed page, and of its snapshot.
    pub max_html_bytes: usize,
    /// The size limit of a decompressed file that is not HTML.
    pub max_document_bytes: usize,
}

impl BrowserConfig {
    /// Whether the browser will run in its sandbox.
    pub fn is_sandboxed(&self) -> bool {
        self.sandbox && !rustix::process::geteuid().is_root()
    }
}
