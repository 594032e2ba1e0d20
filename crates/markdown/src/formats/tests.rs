//! The files under `tests/documents` were made by LibreOffice, Chromium and qpdf; `make.sh` there says how.

mod office;
mod other_formats;
mod pdf;
mod pdf_files;
mod pdf_tables;
mod pdf_text;
mod sniffing;
mod texts;

use url::Url;

use crate::document::{Document, Error, OmittedKind, Source};
use crate::formats::{convert, sniff};
use crate::options::Options;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/documents/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read_as(content_type: &str, bytes: impl AsRef<[u8]>) -> Result<Document, Error> {
    let url = Url::parse("https://harbour.test/download").unwrap();
    let source = Source { url: Some(&url), content_type: Some(content_type) };
    convert(sniff(bytes.as_ref(), source)?, bytes.as_ref(), source, &Options::default())
}

/// Converts what only its bytes identify.
fn read(bytes: impl AsRef<[u8]>) -> Result<Document, Error> {
    read_as("application/octet-stream", bytes)
}

/// The Markdown as a reader's renderer takes it, so that tests do not depend on how it is escaped or padded.
fn rendered(document: &Document) -> String {
    use pulldown_cmark::{Options, Parser, html};
    let mut out = String::new();
    html::push_html(&mut out, Parser::new_ext(&document.body, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH));
    out.replace('\n', "")
}

/// The rows of a document's tables, with ` ¦ ` between their cells.
fn rows(document: &Document) -> Vec<String> {
    let html = rendered(document).replace("<th>", "<td>").replace("</th>", "</td>");
    let row = |row: &str| row.split("</td></tr>").next().unwrap().replace("</td><td>", " ¦ ");
    html.split("<tr><td>").skip(1).map(row).collect()
}

#[track_caller]
fn assert_shows(document: &Document, parts: &[&str]) {
    let html = rendered(document);
    for part in parts {
        assert!(html.contains(part), "{part}\nis not in\n{html}\n\n{}", document.body);
    }
}

#[track_caller]
fn assert_truncated(result: Result<Document, Error>) -> Document {
    let document = result.unwrap();
    assert!(
        document.incomplete && document.omitted.iter().map(|omitted| omitted.kind).eq([OmittedKind::Rest]),
        "{:?}",
        document.warnings
    );
    document
}

#[track_caller]
fn assert_unreadable(result: Result<Document, Error>, cause: &str) {
    assert!(matches!(&result, Err(Error::Unreadable(message)) if message.contains(cause)), "{result:?}");
}
