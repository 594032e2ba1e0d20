//! Reads a corpus in WCXB's layout, and calls each of the converters that are compared.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hermes_markdown::{Options, Page, Provenance};
use url::Url;

/// Lists the pages of the corpus in the first command-line argument, in order.
pub fn files_of_corpus() -> Result<Vec<PathBuf>> {
    let folder = Path::new(&std::env::args().nth(1).context("the first argument must be a corpus folder")?).join("html");
    let entries = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
    let mut files: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    ensure!(!files.is_empty(), "{} has no pages", folder.display());
    files.sort();
    Ok(files)
}

/// Returns a page's HTML and its URL.
pub fn read(file: &Path) -> Result<(String, Option<Url>)> {
    let name = file.file_name().unwrap_or_default().to_string_lossy().replace(".html", ".json");
    let label: serde_json::Value = serde_json::from_str(&gunzip(&file.with_file_name("../ground-truth").join(name))?)?;
    Ok((gunzip(file)?, label["url"].as_str().and_then(|url| Url::parse(url).ok())))
}

fn gunzip(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file).and_then(|file| flate2::read::GzDecoder::new(file).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", file.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Converts a page with the default options, and returns the size of its Markdown.
pub fn hermes(html: &str, url: Option<&Url>) -> Option<usize> {
    let document = Page::parse_str(html, url).ok()?.convert(&Options::default()).ok()?;
    Some(document.with_front_matter(&Provenance::default()).len())
}

/// Returns dom_smoothie's Markdown.
pub fn dom_smoothie(html: &str, url: Option<&Url>) -> Option<String> {
    let config = dom_smoothie::Config { text_mode: dom_smoothie::TextMode::Markdown, ..Default::default() };
    let mut reader = dom_smoothie::Readability::new(html, url.map(Url::as_str), Some(config)).ok()?;
    Some(reader.parse().ok()?.text_content.into())
}

/// Returns rs-trafilatura's result, with both plain text and Markdown.
pub fn trafilatura(html: &str, url: Option<&Url>) -> Option<rs_trafilatura::ExtractResult> {
    let options = rs_trafilatura::Options { url: url.map(Url::to_string), output_markdown: true, ..Default::default() };
    rs_trafilatura::extract_with_options(html, &options).ok()
}
