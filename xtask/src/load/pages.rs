//! The pages to crawl, and the site that serves them.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use hermes_test_support::{Reply, Site, pages};

pub fn load(folders: &[PathBuf]) -> Result<Arc<[Vec<u8>]>> {
    if folders.is_empty() {
        return Ok((0..500).map(|n| pages::article(&pages::prose(n % 100)).into_bytes()).collect());
    }
    let mut found = Vec::new();
    for folder in folders {
        collect(folder, &mut found).with_context(|| format!("cannot read the pages in {}", folder.display()))?;
    }
    ensure!(!found.is_empty(), "the folders hold no *.html or *.html.gz");
    Ok(found.into())
}

fn collect(folder: &Path, found: &mut Vec<Vec<u8>>) -> Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let name = path.to_string_lossy();
        if path.is_dir() {
            collect(&path, found)?;
        } else if name.ends_with(".html") {
            found.push(fs::read(&path)?);
        } else if name.ends_with(".html.gz") {
            let mut page = Vec::new();
            GzDecoder::new(fs::File::open(&path)?).read_to_end(&mut page)?;
            found.push(page);
        }
    }
    Ok(())
}

/// Serves page N, modulo the number of pages, at `/N`. `/large` is 6 MB of small elements, most of which are not content.
pub fn serve(pages: Arc<[Vec<u8>]>) -> Site {
    let site = Site::start();
    let menu = r#"<li class="entry"><a href="/shelf"><span>Shelf</span></a></li>"#.repeat(80_000);
    site.serve("/large", pages::article(&format!("{}<nav><ul>{menu}</ul></nav>", pages::prose(3000))));
    site.route("*", move |request| Reply::html(&pages[request.path[1..].parse().unwrap_or(0) % pages.len()]));
    site
}
