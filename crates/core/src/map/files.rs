//! Guesses from a URL whether it is a page, or a file with no text to read.
//!
//! An extension is only a hint: `/wiki/Node.js` and `/wiki/File:Quay.png` are pages. The server's content type decides.

use url::Url;

const CODE: &str = "js mjs css map wasm";
const BINARY: &str = "png jpg jpeg gif webp avif svg ico bmp tif tiff woff woff2 ttf otf eot mp3 mp4 m4a wav ogg webm mov \
    avi zip gz tgz bz2 xz zst 7z rar tar exe msi dmg pkg deb rpm apk iso jar whl bin inv";
const DOCUMENTS: &str = "pdf doc docx xls xlsx ppt pptx odt ods odp rtf epub csv tsv json xml txt md";
/// Folders in which sites keep their files.
const ASSET_FOLDERS: &str = "static _static assets js css scripts styles dist img images _images media uploads fonts";
/// Folders in which a page is named after its subject, which may be a file.
const SUBJECT_FOLDERS: &str = "wiki blob tree tag tags topic topics package packages project projects";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Guess {
    Page,
    /// It ends like a file, but pages often have such names.
    Unsure,
    File,
}

pub(super) fn extension(url: &Url) -> &str {
    url.path().rsplit('/').next().and_then(|name| name.rsplit_once('.')).map_or("", |(_, extension)| extension)
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub(crate) fn guess_kind(url: &Url) -> Guess {
    let is_code = lists(CODE, extension(url));
    if !is_code && !lists(BINARY, extension(url)) {
        return Guess::Page;
    }
    let (folders, name) = url.path().rsplit_once('/').unwrap_or_default();
    let is_in = |names| folders.split('/').any(|folder| lists(names, folder));
    let has_namespace = name.contains(':') || name.to_ascii_uppercase().contains("%3A");
    let may_be_a_name = is_code && !is_in(ASSET_FOLDERS) && !name.contains(".min.");
    if has_namespace || may_be_a_name || is_in(SUBJECT_FOLDERS) { Guess::Unsure } else { Guess::File }
}

/// Whether the URL ends like a document, which is listed but has no links to follow.
pub(super) fn is_document(url: &Url) -> bool {
    lists(DOCUMENTS, extension(url))
}
