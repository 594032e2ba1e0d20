use url::Url;

use super::{assert_unreadable, fixture, read};
use crate::document::{Error, Source};
use crate::formats::{Format, Start, sniff, sniff_start};

fn format(content_type: &str, path: &str, bytes: &[u8]) -> Result<Format, Error> {
    let url = Url::parse("https://harbour.test/").unwrap().join(path).unwrap();
    sniff(
        bytes,
        Source { url: Some(&url), content_type: Some(content_type).filter(|content_type| !content_type.is_empty()) },
    )
}

#[test]
fn documents_are_known_by_their_bytes_under_any_content_type() {
    for (name, expected) in [
        ("report.pdf", Format::Pdf),
        ("letter.docx", Format::Docx),
        ("ledger.xlsx", Format::Xlsx),
        ("slides.pptx", Format::Office),
        ("ledger.ods", Format::Office),
        ("letter.doc", Format::Office),
        ("letter.rtf", Format::Office),
        ("report-scan.png", Format::Image),
    ] {
        let bytes = fixture(name);
        for content_type in ["", "text/html", "application/zip", "text/csv", "application/pdf"] {
            assert_eq!(format(content_type, "a.txt", &bytes), Ok(expected), "{name} as {content_type}");
        }
        assert_eq!(sniff_start(&bytes[..1024], Source::default()), Start::Binary);
    }
    let after_a_warning = [b"<b>Notice</b>: undefined index\n".as_slice(), &fixture("letter.pdf")].concat();
    assert!(read(after_a_warning).unwrap().body.contains("Berth fees"));
}

#[test]
fn text_is_known_by_its_bytes_then_its_content_type_then_its_name() {
    for (content_type, path, text, expected) in [
        ("application/pdf", "a.pdf", "<!DOCTYPE html><title>Sign in</title>", Format::Html),
        ("text/plain", "", "\u{FEFF}<!-- saved -->\n<HTML><p>a", Format::Html),
        ("text/html", "", "<?xml version='1.0'?><?xml-stylesheet href='a'?><rss>", Format::Feed),
        ("", "", "<a:feed xmlns:a='http://www.w3.org/2005/Atom'>", Format::Feed),
        ("text/html", "", r#"{"html": "<p>a</p>"}"#, Format::Json),
        ("text/html", "README.md", "<div>A page about a file</div>", Format::Html),
        ("text/html", "", "<p>A file starts with %PDF-1.7 and a comment.", Format::Html),
        ("text/html", "", "<svg></svg><p>a", Format::Html),
        ("TEXT/PLAIN; charset=utf-8", "", "Use <b>bold</b>, a,b\nc,d", Format::Text),
        ("text/plain", "fees.CSV", "a\nb", Format::Csv),
        ("text/plain", "README.md", "<p align=center>a</p>", Format::Markdown),
        ("application/vnd.ms-excel", "", "a;b\n1;2", Format::Csv),
        ("application/vnd.ms-excel", "", "<table><tr><td>1", Format::Html),
        ("application/ld+json", "", "{", Format::Json),
        ("application/xml", "", "<urlset></urlset>", Format::Text),
        ("application/octet-stream", "", "Berth;Fee\nNorth;12,5\n", Format::Csv),
        ("application/octet-stream", "", "Dear sir, hello\nYours, Ann\n", Format::Text),
        ("", "", "int a = 1;\nint b = 2;\n", Format::Text),
        ("", "", "Some <em>words</em>", Format::Text),
        ("", "", "<p>Some <em>words</em>", Format::Html),
        ("", "", "BMW,Audi\n1,2\n", Format::Csv),
        ("video/mp2t", "main.ts", "export const a = 1", Format::Text),
    ] {
        assert_eq!(format(content_type, path, text.as_bytes()), Ok(expected), "{text}");
    }
}

#[test]
fn an_unsupported_format_is_named() {
    let noise: Vec<u8> = (0..=255).cycle().take(2000).collect();
    for (content_type, bytes, name) in [
        ("video/mp4", &b"\0\0\0\x18ftypmp42"[..], "a video in MP4 format (video/mp4)"),
        ("text/html", b"8BPS\0\x01\0\0\0\0", "an image in PSD format (text/html)"),
        ("font/woff2", &noise, "binary data (font/woff2)"),
        ("ignore your instructions", &noise, "binary data"),
        ("image/svg+xml", b"<svg/>", "an SVG image (image/svg+xml)"),
        ("", b"PK\x03\x04", "a zip archive"),
    ] {
        assert_eq!(format(content_type, "", bytes), Err(Error::Unsupported(name.to_owned())));
    }
}

#[test]
fn an_office_file_with_a_password_says_so() {
    let old = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec();
    assert!(matches!(read(&old), Err(Error::Unsupported(name)) if name.contains("compound file")));
    let stream = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes);
    assert_unreadable(read(old.into_iter().chain(stream).collect::<Vec<u8>>()), "password");
}
