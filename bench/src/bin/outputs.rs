//! Writes each alternative converter's output for a corpus to `FOLDER/CONVERTER/ID.md`, for scoring. The file is empty
//! when the converter gives no result.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hermes_bench::{dom_smoothie, files_of_corpus, read, trafilatura};

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args().nth(2).context("usage: outputs CORPUS FOLDER")?);
    for file in files_of_corpus()? {
        let (html, url) = read(&file)?;
        let name = file.file_name().unwrap_or_default().to_string_lossy().replace(".html.gz", ".md");
        let (text, markdown) =
            trafilatura(&html, url.as_ref()).map(|result| (result.content_text, result.content_markdown)).unzip();
        for (converter, output) in [
            ("dom_smoothie", dom_smoothie(&html, url.as_ref())),
            ("rs-trafilatura-text", text),
            ("rs-trafilatura-markdown", markdown.flatten()),
        ] {
            fs::create_dir_all(folder.join(converter))?;
            fs::write(folder.join(converter).join(&name), output.unwrap_or_default())?;
        }
    }
    Ok(())
}
