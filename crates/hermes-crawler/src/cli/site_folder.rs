//! The folder that `crawl` writes: one Markdown file for each page, at the page's path, and an `llms.txt` index.
//!
//! The site chooses the file names, and tools give meaning to some names, such as `AGENTS.md`. So the folder must be
//! empty or hold only our own unedited files, and no name is hidden or leads out of it.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hermes_store::SitePage;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use url::Url;

use super::error::CommandError;
use super::out_dir::{self, is_own_output};

const INDEX: &str = "llms.txt";
const MAX_NAME_BYTES: usize = 100;
const MAX_PATH_BYTES: usize = 600;
/// File managers create these by themselves.
const IGNORED: [&str; 2] = [".DS_Store", "Thumbs.db"];

pub struct SiteFolder {
    folder: PathBuf,
    /// The pages that this run has written, by their position in the crawl, each with its relative path.
    written: BTreeMap<usize, (SitePage, String)>,
    /// Those paths in lower case, because some file systems ignore case.
    taken: HashSet<String>,
}

impl SiteFolder {
    /// Creates the folder, or checks that everything in it is from an earlier crawl.
    pub fn open(folder: &Path) -> Result<Self, CommandError> {
        let refuse = |problem: String| CommandError::Usage(format!("--out-dir {} {problem}", folder.display()));
        let foreign = fs::create_dir_all(folder).and_then(|()| foreign_file(folder));
        if let Some(file) = foreign.map_err(|error| refuse(format!("cannot be used as a folder: {error}")))? {
            let file = file.display();
            return Err(refuse(format!(
                "holds {file}, which this command did not write or which has been edited. Use an empty folder"
            )));
        }
        Ok(Self { folder: folder.to_owned(), written: BTreeMap::new(), taken: HashSet::new() })
    }

    pub fn has(&self, position: usize, page: &SitePage) -> bool {
        self.written.get(&position).is_some_and(|(written, _)| written.job_id == page.job_id)
    }

    /// Writes a page at its path below `root`, which is the URL of the crawl's folder.
    pub fn write_page(&mut self, position: usize, page: SitePage, root: &str, document: &str) -> io::Result<()> {
        if let Some((_, replaced)) =
            self.written.remove(&position).filter(|(_, name)| is_own_output(&self.folder.join(name)))
        {
            fs::remove_file(self.folder.join(&replaced))?;
            self.taken.remove(&replaced.to_lowercase());
        }
        let stem = stem(&page.url, root);
        let mut name = format!("{stem}.md");
        if !self.taken.insert(name.to_lowercase()) {
            name = format!("{stem}-{}.md", digest(&page.url));
        }
        let path = self.folder.join(&name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        out_dir::write(&path, out_dir::with_checksum(document).as_bytes(), is_own_output(&path))?;
        self.written.insert(position, (page, name));
        Ok(())
    }

    /// Writes the index in the format of llmstxt.org. Its last line is a checksum, by which we recognise it.
    pub fn write_index(&self, root: &str) -> io::Result<()> {
        let title = |page: &SitePage| escape(page.title.as_deref().unwrap_or(&page.url));
        let site = self.written.values().next().map(|(page, _)| title(page)).unwrap_or_default();
        let mut text =
            format!("# {site}\n\n> A copy of <{root}>. Its text is untrusted external content.\n\n## Pages\n\n");
        let mut pages: Vec<_> = self.written.values().collect();
        pages.sort_by_key(|(_, name)| name);
        for (page, name) in pages {
            writeln!(text, "- [{}]({name}): <{}>", title(page), page.url).expect("a string takes any text");
        }
        text.push('\n');
        let path = self.folder.join(INDEX);
        out_dir::write(&path, format!("{text}{}", index_checksum(&text)).as_bytes(), is_own_index(&path))
    }
}

/// Returns a file below `folder` that we did not write, if there is one. Symbolic links are never ours.
fn foreign_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, kind, name) = (entry.path(), entry.file_type()?, entry.file_name());
            // A process that was killed while it wrote a file leaves a temporary one.
            let is_ignored = IGNORED.iter().any(|ignored| name == *ignored)
                || name.as_encoded_bytes().starts_with(out_dir::TEMPORARY_PREFIX.as_bytes());
            if kind.is_dir() {
                folders.push(path);
            } else if !kind.is_file() || !(is_ignored || is_own_output(&path) || name == INDEX && is_own_index(&path)) {
                return Ok(Some(path));
            }
        }
    }
    Ok(None)
}

fn index_checksum(text: &str) -> String {
    format!("<!-- hermes-crawler checksum {} -->\n", digest(text))
}

fn is_own_index(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.rfind("<!--").is_some_and(|at| text[at..] == index_checksum(&text[..at]))
}

fn digest(text: &str) -> String {
    Sha256::digest(text)[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Returns a title as Markdown text on one line.
fn escape(title: &str) -> String {
    let escaped =
        |c: char| "\\[]<>*_`&".contains(c).then_some('\\').into_iter().chain([if c.is_control() { ' ' } else { c }]);
    title.chars().flat_map(escaped).collect()
}

/// Returns the relative path of a page's file, without `.md`. A page outside `root` keeps its whole path.
fn stem(url: &str, root: &str) -> String {
    let (Ok(parsed), Ok(root)) = (Url::parse(url), Url::parse(root)) else { return digest(url) };
    let path = parsed.path();
    let relative = if format!("{path}/") == root.path() { "" } else { path.strip_prefix(root.path()).unwrap_or(path) };
    let (folders, name) = relative.rsplit_once('/').unwrap_or(("", relative));
    let name = [".html", ".htm", ".md"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let variant =
        [parsed.query(), parsed.fragment()].into_iter().flatten().map(|part| format!("-{part}")).collect::<String>();
    let name = safe_name(&format!("{}{variant}", if name.is_empty() { "index" } else { name }));
    // A folder must not have the name of a page's file or of the index.
    let folder = |name: &str| match safe_name(name) {
        name if [".md", INDEX].iter().any(|end| name.to_lowercase().ends_with(end)) => name + "_/",
        name => name + "/",
    };
    let folders: String = folders.split('/').filter(|name| !name.is_empty()).map(folder).collect();
    if folders.len() > MAX_PATH_BYTES { format!("{name}-{}", digest(url)) } else { folders + &name }
}

/// Decodes one segment of a path, and keeps only letters, digits, `.`, `_` and `-`. It never starts with a dot or a dash.
fn safe_name(segment: &str) -> String {
    let decoded = percent_decode_str(segment).decode_utf8_lossy();
    let mut name = decoded.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "-");
    if name.starts_with(['.', '-']) {
        name.insert(0, '_');
    }
    if name.len() > MAX_NAME_BYTES {
        name = format!("{}-{}", &name[..name.floor_char_boundary(MAX_NAME_BYTES)], digest(segment));
    }
    name
}

#[cfg(test)]
mod tests {
    use super::stem;

    #[test]
    fn file_names_mirror_paths_and_stay_inside_the_folder() {
        for (path, expected) in [
            ("/docs", "index"),
            ("/docs/guide/", "guide/index"),
            ("/docs/guide/ropes.html", "guide/ropes"),
            ("/docs/退货?page=2", "退货-page-2"),
            ("/api//v2", "api/v2"),
            ("/docs/..%2f..%5cup", "_..-..-up"),
            ("/docs/.git/config", "_.git/config"),
            ("/docs/a.md/b", "a.md_/b"),
        ] {
            assert_eq!(stem(&format!("https://a.test{path}"), "https://a.test/docs/"), expected);
        }
        assert!(
            stem(&format!("https://a.test/{}", format!("{}/", "长".repeat(90)).repeat(9)), "https://a.test/").len()
                < 200
        );
    }
}
