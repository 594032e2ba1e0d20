//! Tells a body's format from its bytes, then its label, then its name. Servers mislabel downloads all the time.

use memchr::memmem;
use serde::de::IgnoredAny;

use super::{Format, delimited, text};
use crate::document::{Error, Source};

/// How much of a text is looked at.
const SAMPLE: usize = 8192;
/// Microsoft's compound file, which holds the old Office formats and any encrypted new one.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
const ZIP: &[u8] = b"PK\x03\x04";
const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// Where a mark stands, the mark, and what it says the file is.
const SIGNATURES: &[(usize, &[u8], &str)] = &[
    (0, b"\x89PNG", "a PNG image"),
    (0, b"\xFF\xD8\xFF", "a JPEG image"),
    (0, b"GIF87a", "a GIF image"),
    (0, b"GIF89a", "a GIF image"),
    (8, b"WEBPVP8", "a WebP image"),
    (4, b"ftypavif", "an AVIF image"),
    (3, b"\x18ftyp", "a video or sound file"),
    (3, b"\x1Cftyp", "a video or sound file"),
    (2, b"\0\x20ftyp", "a video or sound file"),
    (0, b"\x1A\x45\xDF\xA3", "a video or sound file"),
    (0, b"OggS\0", "a video or sound file"),
    (0, b"ID3\x03", "a sound file"),
    (0, b"ID3\x04", "a sound file"),
    (0, b"\x1F\x8B", "a gzip archive"),
    (0, b"7z\xBC\xAF", "a 7z archive"),
    (0, b"Rar!\x1A", "a RAR archive"),
    (0, b"\x7FELF", "a program"),
    (0, b"{\\rtf", "an RTF document"),
];

/// What the start of a body says about the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// Text of some kind.
    Text,
    /// Possibly a PDF or an Office file.
    Binary,
    /// Nothing that can be read, so the rest need not be fetched. This names it.
    Unsupported(String),
}

/// The media type that a file's name suggests, to stand as the label of a file that has none.
pub fn label_for_name(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "html" | "htm" | "xhtml" => "text/html",
        "txt" | "text" | "log" | "rst" => "text/plain",
        "md" | "markdown" | "mdx" => "text/markdown",
        "json" | "jsonl" | "ndjson" => "application/json",
        "csv" => "text/csv",
        "tsv" | "tab" => "text/tab-separated-values",
        "xml" | "rss" | "atom" => "application/xml",
        "pdf" => "application/pdf",
        "docx" => DOCX,
        "xlsx" => XLSX,
        _ => return None,
    })
}

/// Judges a body by its first kibibyte or more.
pub fn sniff_start(start: &[u8], source: Source) -> Start {
    let label = label(source);
    let unsupported = |what: &str| Start::Unsupported(described(what, &label));
    if is_pdf(start) || start.starts_with(ZIP) || start.starts_with(COMPOUND_FILE) {
        return Start::Binary;
    }
    if let Some((.., what)) =
        SIGNATURES.iter().find(|(at, mark, _)| start.get(*at..).is_some_and(|rest| rest.starts_with(mark)))
    {
        return unsupported(what);
    }
    let sample = sample(start, source);
    let controls = sample.chars().filter(|c| matches!(c, '\0'..='\x08' | '\x0E'..='\x19' | '\x1C'..='\x1F')).count();
    match root(&sample).as_deref() {
        Some("html") => Start::Text,
        Some("svg") if label != "text/html" => unsupported("an SVG image"),
        _ if controls <= 1 || controls * 40 <= sample.chars().count() => Start::Text,
        _ if format_of(&label).is_some_and(Format::is_binary) => Start::Binary,
        _ => unsupported("binary data"),
    }
}

/// The format of a whole body.
pub fn sniff(bytes: &[u8], source: Source) -> Result<Format, Error> {
    let label = label(source);
    let named = source.url.and_then(|url| label_for_name(url.path())).and_then(format_of);
    match sniff_start(bytes, source) {
        Start::Text => Ok(text_format(bytes, source, &label, named)),
        Start::Unsupported(what) => Err(Error::Unsupported(what)),
        Start::Binary if is_pdf(bytes) => Ok(Format::Pdf),
        Start::Binary if bytes.starts_with(COMPOUND_FILE) => {
            let name: Vec<u8> = "EncryptedPackage".bytes().flat_map(|letter| [letter, 0]).collect();
            Err(if memmem::find(bytes, &name).is_some() {
                Error::Unreadable(
                    "the Office file is encrypted, and needs a password; get a copy without one".to_owned(),
                )
            } else {
                Error::Unsupported(described("a file in an old Office format, such as .doc or .xls", &label))
            })
        }
        // What only claims to be a document goes to that format's reader, whose error says that it is damaged.
        Start::Binary => zipped_format(bytes, format_of(&label).or(named).filter(|format| format.is_binary()))
            .map_err(|what| Error::Unsupported(described(what, &label))),
    }
}

/// The media type in lower case, or nothing unless it is one: it is the server's text, and goes into messages.
fn label(source: Source) -> String {
    let label = source.content_type.and_then(|label| label.split([';', ',']).next()).unwrap_or_default().trim();
    let sound = label.len() <= 100 && label.chars().all(|c| c.is_ascii_alphanumeric() || "/.+-_".contains(c));
    if sound { label.to_ascii_lowercase() } else { String::new() }
}

fn described(what: &str, label: &str) -> String {
    if label.is_empty() { what.to_owned() } else { format!("{what} ({label})") }
}

fn format_of(label: &str) -> Option<Format> {
    Some(match label {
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
        _ if label.ends_with("json") => Format::Json,
        _ if label.starts_with("text/") || ["xml", "script", "yaml", "toml"].iter().any(|end| label.ends_with(end)) => {
            Format::Text
        }
        _ => return None,
    })
}

/// Readers accept a header anywhere in the first kibibyte, and scripts that serve PDFs print warnings there. A text
/// about PDFs has no comment of binary bytes right after it.
fn is_pdf(bytes: &[u8]) -> bool {
    let Some(at) = memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-") else { return false };
    let after = &bytes[at..bytes.len().min(at + 24)];
    bytes[..at].trim_ascii().is_empty()
        || after.windows(3).any(|mark| matches!(mark, [b'\n' | b'\r', b'%', 0x80..=0xFF]))
}

/// Reads the names in a zip file without unpacking or trusting anything, since this runs in the caller's process.
fn zipped_format(bytes: &[u8], claimed: Option<Format>) -> Result<Format, &'static str> {
    let directory = memmem::rfind(bytes, b"PK\x05\x06")
        .and_then(|end| bytes.get(end + 16..)?.first_chunk())
        .and_then(|offset| bytes.get(u32::from_le_bytes(*offset) as usize..));
    // A torn file has lost its directory, but each entry still starts with its name.
    let (records, mark, name_at) = directory.map_or((bytes, ZIP, 30), |directory| (directory, b"PK\x01\x02", 46));
    for name in memmem::find_iter(records, mark).filter_map(|at| records.get(at + name_at..)) {
        match name {
            _ if name.starts_with(b"word/") => return Ok(Format::Docx),
            _ if name.starts_with(b"xl/workbook.bin") => return Err("a binary Excel workbook"),
            _ if name.starts_with(b"xl/workbook") => return Ok(Format::Xlsx),
            _ if name.starts_with(b"ppt/") => return Err("a PowerPoint presentation"),
            _ if name.starts_with(b"mimetype") => return Err("an OpenDocument or EPUB file"),
            _ => {}
        }
    }
    claimed.filter(|_| directory.is_none()).ok_or("a zip archive")
}

fn sample(bytes: &[u8], source: Source) -> String {
    text::decode(&bytes[..bytes.len().min(SAMPLE)], source).into_owned()
}

/// The name of the element that a text opens with, in lower case and without its prefix.
fn root(text: &str) -> Option<String> {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}').strip_prefix('<')?;
        rest = match rest.as_bytes() {
            [b'!', b'-', b'-', ..] => rest.split_once("-->")?.1,
            [b'?', ..] => rest.split_once('>')?.1,
            _ => break,
        };
    }
    let mut words = rest.split(|c: char| c.is_whitespace() || c == '>' || c == '/');
    let name = words
        .next()
        .and_then(|first| if first.eq_ignore_ascii_case("!doctype") { words.next() } else { Some(first) })?;
    Some(name.rsplit(':').next()?.to_ascii_lowercase())
}

fn text_format(bytes: &[u8], source: Source, label: &str, named: Option<Format>) -> Format {
    let sample = sample(bytes, source);
    let named = named.filter(|format| !format.is_binary());
    let declared = match format_of(label).filter(|format| !format.is_binary()) {
        // Hosts of raw files call them all plain text.
        Some(Format::Text) if label == "text/plain" => {
            named.filter(|&format| format != Format::Html).or(Some(Format::Text))
        }
        labelled => labelled.or(named),
    };
    let has_tags = sample.split('<').skip(1).any(|tag| tag.starts_with(|c: char| c.is_ascii_alphabetic() || c == '!'));
    let is_json = || {
        let json = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start();
        matches!(json.first(), Some(b'{' | b'[')) && serde_json::from_slice::<IgnoredAny>(json).is_ok()
    };
    match (root(&sample).as_deref(), declared) {
        (Some("rss" | "feed"), _) => Format::Feed,
        (Some("rdf"), _) if sample.contains("purl.org/rss/") => Format::Feed,
        (Some("html"), declared) if declared != Some(Format::Markdown) => Format::Html,
        // What many sites export as a spreadsheet.
        (Some("table"), Some(Format::Csv)) => Format::Html,
        (_, None | Some(Format::Html | Format::Text)) if is_json() => Format::Json,
        (_, Some(Format::Html)) if !has_tags && !sample.trim().is_empty() => named.unwrap_or(Format::Html),
        (_, Some(declared)) => declared,
        (Some(_), None) if sample.trim_start().starts_with("<?xml") => Format::Text,
        (Some(_), None) => Format::Html,
        (None, None) if delimited::is_table(&sample) => Format::Csv,
        (None, None) if has_tags && sample.contains("</") && !sample.starts_with("# ") => Format::Html,
        (None, None) => Format::Text,
    }
}
