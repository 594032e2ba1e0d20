//! Detects a format from the bytes, then the content type, then the file name. Servers often send a wrong content type.

use data_url::mime::Mime;
use infer::MatcherType;
use memchr::memmem;
use serde::de::IgnoredAny;

use super::format::Format;
use super::{delimited, notebook};
use crate::document::{Error, Source};
use crate::text::decode_text;

/// How many bytes of a text file are inspected.
const SAMPLE: usize = 8192;
/// The signature of a Microsoft compound file, which holds the legacy Office formats and encrypted modern ones.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
const ZIP: &[u8] = b"PK\x03\x04";
/// The elements that a page without a content type may start with. Text that starts otherwise is left as it is.
const HTML_STARTS: &str = "head body title meta link style script iframe main article section header nav div center font \
    h1 h2 h3 p pre blockquote table ul ol dl form figure img span a b br";
const RTF: &[u8] = b"{\\rtf";
const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// The kind of content that the first bytes of a body indicate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// Text of some kind.
    Text,
    /// Possibly a PDF, an Office file, a book or an image.
    Binary,
    /// An unsupported format, with its name. The rest of the body need not be downloaded.
    Unsupported(String),
}

/// The content type that a file name suggests, for a file that has no `Content-Type` header.
pub fn content_type_for_name(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "html" | "htm" | "xhtml" => "text/html",
        "txt" | "text" | "log" | "rst" => "text/plain",
        "md" | "markdown" | "mdx" => "text/markdown",
        // A template or a component may start with a tag, but is source code.
        "vue" | "svelte" | "astro" | "jsx" | "tsx" | "erb" | "hbs" | "j2" | "srt" | "vtt" => "text/x-source",
        "ipynb" | "json" | "jsonl" | "ndjson" => "application/json",
        "csv" => "text/csv",
        "tsv" | "tab" => "text/tab-separated-values",
        "xml" | "rss" | "atom" => "application/xml",
        "pdf" => "application/pdf",
        "docx" => DOCX,
        "xlsx" => XLSX,
        _ => return None,
    })
}

/// Classifies a body by its start, which should be at least 1 KiB.
pub fn sniff_start(start: &[u8], source: Source) -> Start {
    let content_type = media_type(source);
    let unsupported = |what: &str| Start::Unsupported(described(what, &content_type));
    if is_pdf(start) || [ZIP, COMPOUND_FILE, RTF].iter().any(|signature| start.starts_with(signature)) {
        return Start::Binary;
    }
    let sample = sample(start, source);
    let controls = sample.chars().filter(|c| matches!(c, '\0'..='\x08' | '\x0E'..='\x19' | '\x1C'..='\x1F')).count();
    match root(&sample).as_deref() {
        Some("html") => Start::Text,
        Some("svg") if content_type != "text/html" => unsupported("an SVG image"),
        _ if controls <= 1 || controls * 40 <= sample.chars().count() => Start::Text,
        _ if is_image(start) || format_of(&content_type).is_some_and(Format::is_binary) => Start::Binary,
        _ => unsupported(&binary_kind(start)),
    }
}

/// Detects the format of a complete body.
pub fn sniff(bytes: &[u8], source: Source) -> Result<Format, Error> {
    let content_type = media_type(source);
    let named = source.url.and_then(|url| content_type_for_name(url.path())).and_then(format_of);
    match sniff_start(bytes, source) {
        Start::Text => Ok(text_format(bytes, source, &content_type, named)),
        Start::Unsupported(what) => Err(Error::Unsupported(what)),
        Start::Binary if is_pdf(bytes) => Ok(Format::Pdf),
        Start::Binary if bytes.starts_with(RTF) => Ok(Format::Office),
        Start::Binary if bytes.starts_with(COMPOUND_FILE) => compound_format(bytes, &content_type),
        Start::Binary if is_image(bytes) => Ok(Format::Image),
        // If only the content type names a format, that format's reader runs and reports the file as damaged.
        Start::Binary => zipped_format(bytes, format_of(&content_type).or(named).filter(|format| format.is_binary()))
            .map_err(|what| Error::Unsupported(described(what, &content_type))),
    }
}

/// The lower-case media type without parameters, or an empty string. It is validated because error messages quote it.
fn media_type(source: Source) -> String {
    // A server that repeats the header produces a comma-separated list.
    let mime = source.content_type.and_then(|header| header.split(',').next()?.parse::<Mime>().ok());
    mime.map(|mime| format!("{}/{}", mime.type_, mime.subtype)).filter(|name| name.len() <= 100).unwrap_or_default()
}

/// Names binary data for an error message. Signatures such as `BM` also start ordinary text, so they never decide
/// whether data is binary.
fn binary_kind(start: &[u8]) -> String {
    let Some(kind) = infer::get(start) else { return "binary data".to_owned() };
    let noun = match kind.matcher_type() {
        MatcherType::Image => "an image",
        MatcherType::Video => "a video",
        MatcherType::Audio => "an audio file",
        MatcherType::Font => "a font",
        _ => "a file",
    };
    format!("{noun} in {} format", kind.extension().to_uppercase())
}

fn described(what: &str, content_type: &str) -> String {
    if content_type.is_empty() { what.to_owned() } else { format!("{what} ({content_type})") }
}

fn format_of(content_type: &str) -> Option<Format> {
    Some(match content_type {
        "text/html" | "application/xhtml+xml" => Format::Html,
        "text/markdown" | "text/x-markdown" => Format::Markdown,
        // Windows labels a CSV file as Excel's.
        "text/csv" | "application/csv" | "text/x-csv" | "text/comma-separated-values" | "application/vnd.ms-excel" => {
            Format::Csv
        }
        "text/tab-separated-values" | "text/tsv" => Format::Tsv,
        "application/pdf" | "application/x-pdf" => Format::Pdf,
        DOCX => Format::Docx,
        XLSX => Format::Xlsx,
        "application/epub+zip" => Format::Epub,
        _ if ["presentationml", "opendocument", "msword", "ms-powerpoint"]
            .iter()
            .any(|name| content_type.contains(name)) =>
        {
            Format::Office
        }
        _ if content_type.ends_with("json") => Format::Json,
        _ if content_type.starts_with("text/")
            || ["xml", "script", "yaml", "toml"].iter().any(|end| content_type.ends_with(end)) =>
        {
            Format::Text
        }
        _ => return None,
    })
}

/// PDF viewers accept the header anywhere in the first KiB, and server scripts sometimes print warnings before it. A
/// late header must be followed by the usual binary comment, which distinguishes it from a text that mentions PDFs.
fn is_pdf(bytes: &[u8]) -> bool {
    let Some(at) = memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-") else { return false };
    let after = &bytes[at..bytes.len().min(at + 24)];
    bytes[..at].trim_ascii().is_empty()
        || after.windows(3).any(|signature| matches!(signature, [b'\n' | b'\r', b'%', 0x80..=0xFF]))
}

fn is_image(start: &[u8]) -> bool {
    infer::get(start).is_some_and(|kind| matches!(kind.extension(), "png" | "jpg" | "gif" | "webp" | "tif" | "bmp"))
}

/// Detects the format of a compound file from its stream names.
fn compound_format(bytes: &[u8], content_type: &str) -> Result<Format, Error> {
    let has_stream =
        |name: &str| memmem::find(bytes, &name.bytes().flat_map(|letter| [letter, 0]).collect::<Vec<u8>>()).is_some();
    if has_stream("EncryptedPackage") {
        return Err(Error::Unreadable(
            "the Office file is encrypted, and needs a password; get a copy without one".to_owned(),
        ));
    }
    let is_office = ["WordDocument", "Workbook", "WORKBOOK", "Book", "PowerPoint Document"].into_iter().any(has_stream);
    if is_office || format_of(content_type) == Some(Format::Office) {
        return Ok(Format::Office);
    }
    Err(Error::Unsupported(described(
        "a Microsoft compound file that is not a Word, Excel or PowerPoint document",
        content_type,
    )))
}

/// Detects a zip-based format from its entry names. This runs in the server process, so it decompresses nothing.
fn zipped_format(bytes: &[u8], claimed: Option<Format>) -> Result<Format, &'static str> {
    let directory = memmem::rfind(bytes, b"PK\x05\x06")
        .and_then(|end| bytes.get(end + 16..)?.first_chunk())
        .and_then(|offset| bytes.get(u32::from_le_bytes(*offset) as usize..));
    // A truncated file has no central directory, but each entry still starts with its name.
    let (records, signature, name_at) = directory.map_or((bytes, ZIP, 30), |directory| (directory, b"PK\x01\x02", 46));
    for name in memmem::find_iter(records, signature).filter_map(|at| records.get(at + name_at..)) {
        match name {
            _ if name.starts_with(b"word/") => return Ok(Format::Docx),
            _ if name.starts_with(b"xl/workbook.bin") => return Ok(Format::Office),
            _ if name.starts_with(b"xl/workbook") => return Ok(Format::Xlsx),
            _ if name.starts_with(b"ppt/") || name.starts_with(b"content.xml") => return Ok(Format::Office),
            _ if name.starts_with(b"META-INF/container.xml") => return Ok(Format::Epub),
            _ => {}
        }
    }
    claimed.filter(|_| directory.is_none()).ok_or("a zip archive")
}

fn sample(bytes: &[u8], source: Source) -> String {
    decode_text(&bytes[..bytes.len().min(SAMPLE)], source).into_owned()
}

/// The lower-case local name of the first element, if the text starts with one.
fn root(text: &str) -> Option<String> {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}').strip_prefix('<')?;
        rest = match rest.as_bytes() {
            [b'!', b'-', b'-', ..] => rest.split_once("-->")?.1,
            [b'?', b'x', ..] => rest.split_once('>')?.1,
            _ => break,
        };
    }
    let mut words = rest.split(|c: char| c.is_whitespace() || c == '>' || c == '/');
    let name = words
        .next()
        .and_then(|first| if first.eq_ignore_ascii_case("!doctype") { words.next() } else { Some(first) })?;
    Some(name.rsplit(':').next()?.to_ascii_lowercase())
}

fn text_format(bytes: &[u8], source: Source, content_type: &str, named: Option<Format>) -> Format {
    let sample = sample(bytes, source);
    let named = named.filter(|format| !format.is_binary());
    let declared = match format_of(content_type).filter(|format| !format.is_binary()) {
        // Servers of raw files send every file as `text/plain`, so the extension is more specific.
        Some(Format::Text) if content_type == "text/plain" => {
            named.filter(|&format| format != Format::Html).or(Some(Format::Text))
        }
        declared => declared.or(named),
    };
    let has_tags = sample.split('<').skip(1).any(|tag| tag.starts_with(|c: char| c.is_ascii_alphabetic() || c == '!'));
    let json = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start();
    let is_json = || matches!(json.first(), Some(b'{' | b'[')) && serde_json::from_slice::<IgnoredAny>(json).is_ok();
    match (root(&sample).as_deref(), declared) {
        (Some("rss" | "feed"), _) => Format::Feed,
        (Some("rdf"), _) if sample.contains("purl.org/rss/") => Format::Feed,
        (Some("html"), declared) if declared != Some(Format::Markdown) => Format::Html,
        // Many sites export an HTML table under a spreadsheet's content type.
        (Some("table"), Some(Format::Csv)) => Format::Html,
        _ if notebook::is_notebook(json) => Format::Notebook,
        (_, None | Some(Format::Html | Format::Text)) if is_json() => Format::Json,
        (_, Some(Format::Html)) if !has_tags && !sample.trim().is_empty() => named.unwrap_or(Format::Html),
        (_, Some(declared)) => declared,
        (Some(_), None) if sample.trim_start().starts_with("<?xml") => Format::Text,
        (Some(name), None) if HTML_STARTS.split(' ').any(|known| known == name) => Format::Html,
        (Some(_), None) => Format::Text,
        (None, None) if delimited::is_table(&sample) => Format::Csv,
        (None, None) => Format::Text,
    }
}
