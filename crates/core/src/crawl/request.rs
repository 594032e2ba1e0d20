//! What a caller asks of a site crawl. It is stored as JSON, so that any process can continue the crawl.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::types::ScrapeOptions;

const MAX_COMPILED_BYTES: usize = 1 << 20;

/// Where a site crawl starts.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// The URL of a page, whose links and sitemaps are followed.
    Site(String),
    /// A fixed list of URLs on any hosts. No link is followed, and pages with equal content are not merged.
    List(Vec<String>),
}

/// The arguments of a site crawl.
#[derive(Clone, Serialize, Deserialize)]
pub struct SiteRequest {
    /// Where it starts.
    pub start: Start,
    /// The most pages to read. Failures and duplicates do not count. A list is always read whole.
    pub max_pages: usize,
    /// The most links between the start page and any other. If this is set, sitemaps are not read.
    pub max_depth: Option<u32>,
    /// Regular expressions. If there are any, a page's path must match one, and it need not be in the start page's folder.
    pub include: Vec<String>,
    /// Regular expressions that a page's path must not match.
    pub exclude: Vec<String>,
    /// Whether sitemaps are read.
    pub use_sitemaps: bool,
    /// How each page is scraped, and for which caller.
    pub page: ScrapeOptions,
    /// Any text. It is part of the crawl's identity, and is returned with its state.
    pub label: String,
    /// Whether a command runs the crawl. Only the same command resumes it.
    pub is_command: bool,
    /// Whether an equal crawl that has finished is returned for as long as it is stored, and not only while it is fresh.
    #[serde(skip)]
    pub accepts_stale: bool,
}

impl SiteRequest {
    /// The number of pages that are read unless the caller asks for another.
    pub const DEFAULT_MAX_PAGES: usize = 100;

    /// Returns a request with the default limits.
    pub fn new(start: Start, page: ScrapeOptions) -> Self {
        Self {
            start,
            max_pages: Self::DEFAULT_MAX_PAGES,
            max_depth: None,
            include: Vec::new(),
            exclude: Vec::new(),
            use_sitemaps: true,
            page,
            label: String::new(),
            is_command: false,
            accepts_stale: false,
        }
    }

    pub(super) fn is_list(&self) -> bool {
        matches!(self.start, Start::List(_))
    }

    /// The most URLs that are fetched. This ends a crawl that finds only errors and duplicates.
    pub(super) fn max_fetches(&self) -> u64 {
        self.max_pages as u64 * 3 + 100
    }
}

/// Compiles a regular expression for `include` or `exclude`. The error says what is wrong with it.
pub fn path_regex(pattern: &str) -> Result<Regex, String> {
    let regex = RegexBuilder::new(pattern).size_limit(MAX_COMPILED_BYTES).build();
    regex.map_err(|error| error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned())
}

/// Converts a glob on a path, in which `*` matches `/` too, to a regular expression.
///
/// Models also write whole URLs, and paths without their first slash, so both are accepted.
pub fn glob_to_regex(glob: &str) -> String {
    let glob = glob.trim();
    let path = glob.split_once("://").map_or(glob, |(_, rest)| rest.find('/').map_or("/", |at| &rest[at..]));
    let literal = |text: &str| text.split('?').map(regex::escape).collect::<Vec<_>>().join(".");
    let pattern = path.replace("/**/", "/*").split('*').map(literal).collect::<Vec<_>>().join(".*");
    format!("^{}{pattern}$", if path.starts_with(['/', '*']) { "" } else { "/" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_the_whole_path() {
        for (glob, path, matches) in [
            ("/api/*", "/api/v2/keys", true),
            ("/api/*", "/old/api/keys", false),
            ("*/internal/*", "/api/internal/keys", true),
            ("api/**/*.html", "/api/a.html", true),
            ("https://a.test/c++/v?/*", "/c++/v2/x", true),
            ("*.pdf", "/a.pdf.html", false),
        ] {
            assert_eq!(path_regex(&glob_to_regex(glob)).unwrap().is_match(path), matches, "{glob} {path}");
        }
    }
}
