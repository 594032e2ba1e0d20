//! Names and writes the files of `--out-dir`.
//!
//! A command replaces only its own output. Each document that we write has a checksum in its front matter, so a file
//! that someone else wrote, or that the user has edited since, is recognised and left alone.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use hermes_core::parse_url;
use hermes_markdown::split_front_matter;
use sha2::{Digest, Sha256};

use super::error::CommandError;

/// The first two lines of every document. The checksum is written as the third.
const OPENING: &str = "---\nuntrusted_external_content: true\n";

/// The start of a file's name while it is being written.
pub const TEMPORARY_PREFIX: &str = ".hermes-crawler-";

pub struct OutDir {
    folder: PathBuf,
    /// The names that this run must not use again, in lower case because some file systems ignore case.
    taken: HashSet<String>,
}

/// The file that a document will be written to.
pub struct Destination {
    pub path: PathBuf,
    /// The existing files that would have had its name, and were left alone.
    left_alone: Vec<PathBuf>,
    replaces_own_output: bool,
}

impl OutDir {
    /// Creates the folder. The names of any `inputs` inside it are never used for output.
    pub fn create(folder: &Path, inputs: &[PathBuf]) -> Result<Self, CommandError> {
        let real = fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(|error| {
            CommandError::Usage(format!("--out-dir {} cannot be made a folder: {error}", folder.display()))
        })?;
        let inside =
            inputs.iter().filter_map(|input| input.canonicalize().ok()).filter(|input| input.parent() == Some(&real));
        let taken = inside.filter_map(|input| Some(input.file_name()?.to_string_lossy().to_lowercase())).collect();
        Ok(Self { folder: folder.to_owned(), taken })
    }

    /// Reserves the first of `stem.md`, `stem-2.md` and so on that is free or holds our output from an earlier run.
    pub fn reserve(&mut self, stem: &str) -> Destination {
        let mut left_alone = Vec::new();
        for number in 1.. {
            let name = if number == 1 { format!("{stem}.md") } else { format!("{stem}-{number}.md") };
            let path = self.folder.join(&name);
            if !self.taken.insert(name.to_lowercase()) {
                continue;
            }
            let exists = path.symlink_metadata().is_ok();
            if !exists || is_own_output(&path) {
                return Destination { path, left_alone, replaces_own_output: exists };
            }
            left_alone.push(path);
        }
        unreachable!("a folder has a finite number of files")
    }
}

impl Destination {
    /// Returns a note for each file that was left alone.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.left_alone.iter().map(|path| left_alone(path))
    }

    /// Writes the document with its checksum. Text without front matter, such as a query's passages, is given some.
    pub fn write_document(&self, text: &str) -> io::Result<()> {
        write(&self.path, with_checksum(text).as_bytes(), self.replaces_own_output)
    }

    /// Writes an image next to the document. It replaces a file only if the document replaced our earlier output.
    pub fn write_image(&self, extension: &str, bytes: &[u8]) -> io::Result<()> {
        write(&self.path.with_extension(extension), bytes, self.replaces_own_output)
    }
}

/// Returns the document with the line by which [`is_own_output`] recognises it.
pub fn with_checksum(text: &str) -> String {
    let rest = text.strip_prefix(OPENING).map_or_else(|| format!("---\n\n{text}"), str::to_owned);
    [OPENING, &checksum_line(&Sha256::digest(&rest)), &rest].concat()
}

/// Returns a part of `document` under the document's front matter, marked so that its file does not look whole.
pub fn as_partial(document: &str, excerpt: &str) -> String {
    const STATUS: &str = "status: PARTIAL\n";
    let front_matter = split_front_matter(document).0;
    let fields = front_matter.strip_prefix(OPENING).unwrap_or("---\n\n");
    let body = excerpt.strip_prefix(front_matter.trim_end()).map_or(excerpt, |body| body.trim_start_matches('\n'));
    [OPENING, STATUS, fields.strip_prefix(STATUS).unwrap_or(fields), body].concat()
}

fn left_alone(path: &Path) -> String {
    format!("{} was left alone, because hermes-crawler did not write it or it has been edited", path.display())
}

fn checksum_line(digest: &[u8]) -> String {
    format!("file_checksum: \"{}\"\n", hex(&digest[..8]))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether `path` is a regular file that `write_document` wrote and that has not changed since.
pub fn is_own_output(path: &Path) -> bool {
    let verify = || -> io::Result<bool> {
        let mut file = BufReader::new(File::open(path)?);
        let mut head = vec![0; OPENING.len() + checksum_line(&[0; 8]).len()];
        file.read_exact(&mut head)?;
        let Some(stored) = head.strip_prefix(OPENING.as_bytes()) else { return Ok(false) };
        let mut digest = Sha256::new();
        while let length @ 1.. = file.fill_buf()?.len() {
            digest.update(file.buffer());
            file.consume(length);
        }
        Ok(stored == checksum_line(&digest.finalize()).as_bytes())
    };
    path.symlink_metadata().is_ok_and(|file| file.is_file()) && verify().unwrap_or(false)
}

/// Writes a file atomically, so that a full disk leaves an earlier version intact. Unless `replace` is true, an
/// existing file is an error of the kind `AlreadyExists`.
pub fn write(path: &Path, bytes: &[u8], replace: bool) -> io::Result<()> {
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY_PREFIX).permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        let persisted = if replace { file.persist(path) } else { file.persist_noclobber(path) };
        persisted.map(drop).map_err(io::Error::from)
    };
    attempt().map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => io::Error::new(error.kind(), left_alone(path)),
        _ => io::Error::other(format!("cannot write {}: {error}", path.display())),
    })
}

/// Returns a file name for a URL: its readable part, and a short digest that distinguishes similar URLs.
pub fn stem_for_url(text: &str) -> String {
    let url = parse_url(text).map_or_else(|_| text.to_owned(), String::from);
    let readable =
        url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).split(['?', '#']).next().unwrap_or_default();
    let words: Vec<_> =
        readable.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|w| !w.is_empty()).collect();
    let slug: String = words.join("-").trim_start_matches(['.', '-']).chars().take(100).collect();
    format!("{slug}-{}", hex(&Sha256::digest(&url)[..4]))
}
