//! Names and writes the files of `--out-dir`.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hermes_core::parse_url;
use sha2::{Digest, Sha256};

use super::error::CommandError;

pub struct OutDir {
    folder: PathBuf,
    /// In lower case, since some file systems make no difference.
    taken: HashSet<String>,
}

impl OutDir {
    /// Makes the folder. The names of any `inputs` that lie in it are never given out.
    pub fn create(folder: &Path, inputs: &[PathBuf]) -> Result<Self, CommandError> {
        let real = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        let real = real.map_err(|error| {
            CommandError::Usage(format!("--out-dir {} cannot be made a folder: {error}", folder.display()))
        })?;
        let inside =
            inputs.iter().filter_map(|input| input.canonicalize().ok()).filter(|input| input.parent() == Some(&real));
        let taken = inside.filter_map(|input| Some(input.file_name()?.to_string_lossy().to_lowercase())).collect();
        Ok(Self { folder: folder.to_owned(), taken })
    }

    /// Reserves `stem.md`, or `stem-2.md` and so on if this run has given that out.
    pub fn reserve(&mut self, stem: &str) -> PathBuf {
        let mut names = (1..).map(|n| if n == 1 { format!("{stem}.md") } else { format!("{stem}-{n}.md") });
        self.folder.join(names.find(|name| self.taken.insert(name.to_lowercase())).expect("the names never end"))
    }
}

/// Writes a file whole or not at all, so that a full disk leaves an earlier one as it was.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    attempt().map_err(|error| io::Error::other(format!("cannot write {}: {error}", path.display())))
}

/// A file name for a URL: its readable part, and a digest that tells apart URLs whose readable parts are alike.
pub fn stem_for_url(text: &str) -> String {
    let url = parse_url(text).map_or_else(|_| text.to_owned(), String::from);
    let readable =
        url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).split(['?', '#']).next().unwrap_or_default();
    let words: Vec<_> =
        readable.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|w| !w.is_empty()).collect();
    let slug: String = words.join("-").trim_start_matches(['.', '-']).chars().take(100).collect();
    let digest: String = Sha256::digest(&url)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{slug}-{digest}")
}
