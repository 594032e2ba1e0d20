use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use hermes_test_support::pages::article;
use hermes_test_support::{Reply, Site, outcome};
use serde_json::json;

use super::text;
use crate::product;

/// Each test file, with text that its Markdown must contain.
const DOCUMENTS: [(&str, &str); 6] = [
    ("slides.pptx", "| North | 12.50 |"),
    ("letter.doc", "| North | Summer | 18.50 |"),
    ("report.pdf", "<!-- Page 2 -->\n\n## Fees\n\n| Berth | Length | Fee |"),
    ("letter.docx", "Refunds take nineteen days.\n"),
    ("ledger.xlsx", "| 4 Mar 2025 | 06:30 | 12.5% | £1,234.50 | 0007 |"),
    ("ledger.csv", "| 4 Mar 2025 | 06:30 | 12.5% | £1,234.50 | 0007 |"),
];

pub(super) fn path(name: &str) -> String {
    format!("{}/../markdown/tests/documents/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub(super) fn download(name: &str) -> Reply {
    Reply::typed("application/octet-stream", std::fs::read(path(name)).unwrap())
}

#[test]
fn download_without_a_content_type_or_name_is_read_at_every_tier() {
    let (site, server) = (Site::start(), product().serve());
    for mode in ["http", "browser", "stealth"] {
        for (index, (name, expected)) in DOCUMENTS.into_iter().enumerate() {
            let path = format!("/{mode}/{index}");
            site.serve(&path, download(name));
            let markdown = server.markdown(&site.url(&path), json!({"mode": mode}));
            assert!(markdown.contains(expected), "{name} at {mode}:\n{markdown}");
        }
    }
}

#[test]
fn feed_is_converted_at_either_tier() {
    let (site, server) = (Site::start(), product().serve());
    let feed = "<rss version='2.0'><channel><title>News</title><item><title>Ice</title><link>/ice</link></item></channel></rss>";
    site.serve("*", Reply::typed("text/xml", feed));
    for mode in ["auto", "browser"] {
        let markdown = server.markdown(&site.url(&format!("/{mode}")), json!({"mode": mode}));
        assert!(markdown.contains(&format!("## [Ice]({})", site.url("/ice"))), "{mode}:\n{markdown}");
    }
}

#[test]
fn convert_reads_documents_from_files_and_from_standard_input() {
    let product = product();
    for (name, expected) in DOCUMENTS {
        let piped = product.run_with_input(&["convert"], &std::fs::read(path(name)).unwrap());
        for run in [product.run(&["convert", &path(name)]), piped] {
            assert!(run.code == 0 && run.stdout.contains(expected), "{name}:\n{}{}", run.stdout, run.stderr);
        }
    }
}

#[test]
fn encrypted_or_truncated_file_fails_with_its_cause() {
    let (site, server) = (Site::start(), product().serve());
    let truncated = Reply::typed("application/pdf", &std::fs::read(path("report.pdf")).unwrap()[..300]);
    for (reply, cause) in [(download("locked.pdf"), "encrypted"), (truncated, "truncated")] {
        site.serve(&format!("/{cause}"), reply);
        let result = server.crawl(&site.url(&format!("/{cause}")));
        assert_eq!(outcome(&result), ("FAILED", "CONVERSION_FAILED"));
        assert!(cause == "truncated" || text(&result, "error_message").contains(cause), "{result}");
    }
}

/// Returns a PDF whose one page is two gibibytes of spaces, deflated twice.
fn bomb() -> Vec<u8> {
    // After a full flush, each mebibyte deflates to the same bytes, so one copy can be repeated.
    let mut once = ZlibEncoder::new(Vec::new(), Compression::best());
    let mut ends = Vec::new();
    for _ in 0..2 {
        once.write_all(&vec![b' '; 1 << 20]).and_then(|()| once.flush()).unwrap();
        ends.push(once.get_ref().len());
    }
    let (first, next) = once.get_ref().split_at(ends[0]);
    let mut twice = ZlibEncoder::new(Vec::new(), Compression::fast());
    twice.write_all(&[first, &next.repeat(2047)].concat()).unwrap();
    let stream = twice.finish().unwrap();
    let head = format!("<</Length {}/Filter[/FlateDecode/FlateDecode]>>stream\n", stream.len());
    let objects: [&[u8]; 4] = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R>>",
        &[head.as_bytes(), &stream, b"\nendstream"].concat(),
    ];
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), "xref\n0 5\n0000000000 65535 f \n".to_owned());
    for (object, number) in objects.into_iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let start = file.len();
    [file, format!("{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n").into_bytes()].concat()
}

#[test]
fn decompression_bomb_fails_only_its_own_call() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/bomb", Reply::typed("application/pdf", bomb())).serve("/", article(""));
    // Whether the parser's own limit, the limit on its memory or the deadline stops it depends on the machine.
    let result = server.crawl_with(&site.url("/bomb"), json!({"timeout_seconds": 10}));
    assert!(["CONVERSION_FAILED", "CONTENT_TOO_LARGE", "FETCH_TIMEOUT"].contains(&outcome(&result).1), "{result}");
    assert_eq!(text(&server.crawl(&site.url("/")), "status"), "SUCCESS");
}

#[test]
fn documents_and_pages_have_separate_size_limits() {
    let (site, product) = (Site::start(), product().with("MAX_HTML_BYTES", 5000).with("MAX_DOCUMENT_BYTES", 40_000));
    site.serve("/letter", download("letter.pdf")).serve("/report", download("report.pdf"));
    let server = product.serve();
    assert_eq!(text(&server.crawl(&site.url("/letter")), "status"), "SUCCESS");
    assert_eq!(outcome(&server.crawl(&site.url("/report"))), ("FAILED", "CONTENT_TOO_LARGE"));
}
