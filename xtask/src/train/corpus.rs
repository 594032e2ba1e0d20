//! Reads corpora in WCXB's layout: `html/ID.html.gz` beside `ground-truth/ID.json.gz`.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hermes_markdown::{Page, Source, training};
use serde_json::Value;
use url::Url;

pub struct CorpusPage {
    pub id: String,
    /// The name of the corpus's folder.
    pub corpus: String,
    /// The labelled page type. It is used only to report scores, never as a feature.
    pub kind: String,
    /// The registered domain, by which folds are grouped.
    pub site: String,
    pub page: Page,
    /// The words of the labelled content.
    pub truth: Vec<u64>,
    /// The words of each snippet that must be kept, in a corpus that labels snippets instead of the whole content.
    pub snippets: Vec<Vec<u64>>,
}

pub fn read(folder: &Path) -> Result<Vec<CorpusPage>> {
    let labels = folder.join("ground-truth");
    let entries = fs::read_dir(&labels).with_context(|| format!("cannot list {}", labels.display()))?;
    let mut files: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.sort();
    let read = |file: &PathBuf| read_page(folder, file).with_context(|| format!("cannot use {}", file.display()));
    let mut pages: Vec<CorpusPage> = files.iter().map(read).collect::<Result<_>>()?;
    if pages.iter().any(|page| !page.truth.is_empty()) {
        pages.iter_mut().for_each(|page| page.snippets.clear());
    }
    Ok(pages)
}

fn read_page(folder: &Path, file: &Path) -> Result<CorpusPage> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let id = name(file).split('.').next().unwrap_or_default().to_owned();
    let label: Value = serde_json::from_slice(&contents(file)?)?;
    let url = label["url"].as_str().and_then(|url| Url::parse(url).ok());
    let html = contents(&folder.join("html").join(format!("{id}.html.gz")))?;
    let kind = &label["_internal"]["page_type"];
    let words = |text: &Value| training::words(text.as_str().unwrap_or("")).collect::<Vec<u64>>();
    let snippets = label["ground_truth"]["with"].as_array().into_iter().flatten().map(words);
    Ok(CorpusPage {
        corpus: name(folder),
        kind: kind["primary"].as_str().or(kind.as_str()).unwrap_or("unknown").replace("category", "collection"),
        site: url.as_ref().and_then(|url| psl::domain_str(url.domain()?)).unwrap_or(&id).to_owned(),
        page: Page::parse(&html, Source { url: url.as_ref(), content_type: None })?,
        truth: words(&label["ground_truth"]["main_content"]),
        snippets: snippets.filter(|snippet| !snippet.is_empty()).collect(),
        id,
    })
}

/// Reads a file, and decompresses it if its name ends in `.gz`.
fn contents(file: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    if file.extension().is_none_or(|extension| extension != "gz") {
        return Ok(bytes);
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut plain)?;
    Ok(plain)
}
