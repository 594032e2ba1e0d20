//! Tests of OCR with the real `tesseract`, and of documents that are too long or too slow.

use std::os::unix::fs::PermissionsExt;

use hermes_test_support::pages::{article, prose};
use hermes_test_support::{Product, Reply, Site, Transport, at_once, eventually, outcome, processes};
use serde_json::json;

use super::documents::{download, path};
use super::{column, text};
use crate::product;

#[test]
fn scanned_page_is_read_in_its_place() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/partly", download("partly-scanned.pdf"));
    let result = server.crawl_with(&site.url("/partly"), json!({"timeout_seconds": 90}));
    let (_, scan) = text(&result, "markdown").split_once("<!-- Page 2 -->").unwrap_or_else(|| panic!("{result}"));
    assert!(scan.contains("Berth fees") && scan.contains("18.50"), "{scan}");
    assert!(
        text(&result, "status") == "SUCCESS" && result["warnings"].to_string().contains("page 2: read by OCR"),
        "{result}"
    );
}

#[test]
fn image_is_read_in_the_language_of_the_locale_with_its_table() {
    let run = product().with("LOCALE", "zh-CN").run(&["convert", &path("report-scan.png")]);
    assert!(
        run.stderr.contains("OCR") && run.stdout.contains("港口办公室在黎明时分开门"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert!(run.stdout.contains("| Berth | Length | Fee |") && run.stdout.contains("| 18.50 |"), "{}", run.stdout);
}

#[test]
fn text_that_claims_to_be_an_image_opens_no_local_file() {
    let (site, server) = (Site::start(), product().serve());
    let list = format!("{}\n", path("report-scan.png"));
    site.serve("/plain", Reply::typed("image/png", &list));
    site.serve("/signed", Reply::typed("image/png", [b"\x89PNG\r\n\x1A\n\0\0\0\r\n", list.as_bytes()].concat()));
    assert!(!server.crawl(&site.url("/plain")).to_string().contains("Pontoon"));
    assert!(text(&server.crawl(&site.url("/signed")), "error_message").contains("damaged"));
}

#[test]
fn without_tesseract_scans_are_reported_as_missing() {
    let (site, product) = (Site::start(), product().with("PATH", "/nonexistent"));
    let server = product.serve();
    for name in ["scanned.pdf", "report-scan.png"] {
        site.serve(&format!("/{name}"), download(name));
        let result = server.crawl(&site.url(&format!("/{name}")));
        assert!(
            outcome(&result) == ("FAILED", "CONVERSION_FAILED") && text(&result, "error_message").contains("tesseract"),
            "{result}"
        );
    }
    site.serve("/partly", download("partly-scanned.pdf"));
    let partly = server.crawl(&site.url("/partly"));
    assert_eq!((text(&partly, "status"), column(&partly, "omitted", "kind")), ("PARTIAL", vec!["scanned_pages"]));
}

#[test]
fn doctor_reports_tesseract_and_a_missing_language() {
    let product = product().with("BROWSER_PATH", "/nonexistent").with("HOST_OVERRIDES", "example.com=127.0.0.1");
    let ocr = |product: Product| {
        product.run(&["doctor"]).stdout.lines().find(|line| line.contains(" OCR ")).unwrap().to_owned()
    };
    assert!(ocr(product.with("LOCALE", "zh-CN")).contains("chi_sim+eng"));
    assert!(ocr(product.with("LOCALE", "cy-GB")).starts_with("warning"));
    assert!(ocr(product.with("PATH", "/nonexistent")).contains("tesseract is not on PATH"));
    assert!(ocr(product.with("TESSERACT_PATH", "/nonexistent")).starts_with("FAILED"));
}

/// Returns an installation whose OCR program never finishes an image.
fn with_stuck_ocr() -> Product {
    let product = product();
    let program = product.folder().join("stuck-tesseract");
    std::fs::write(
        &program,
        "#!/bin/sh\n[ \"$1\" = --list-langs ] && printf 'List:\\neng\\n' && exit\nexec /bin/sleep 100\n",
    )
    .unwrap();
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    product.with("TESSERACT_PATH", program.display())
}

#[test]
fn pages_that_ocr_does_not_reach_in_time_are_omitted_and_short_pages_do_not_wait() {
    let (site, server) = (Site::start(), with_stuck_ocr().serve());
    site.serve("/partly", download("partly-scanned.pdf")).serve("/", article(""));
    let results = at_once(3, |index| {
        if index < 2 {
            return server
                .crawl_with(&site.url_on(&format!("library{index}.test"), "/partly"), json!({"timeout_seconds": 12}));
        }
        assert!(eventually(|| site.hits("/partly") == 2));
        server.crawl_with(&site.url("/"), json!({"timeout_seconds": 5}))
    });
    for result in &results[..2] {
        assert_eq!((text(result, "status"), column(result, "omitted", "kind")), ("PARTIAL", vec!["scanned_pages"]));
        assert!(text(result, "markdown").contains("Berth fees") && result["omitted"].to_string().contains("#page=2-"));
    }
    assert_eq!(text(&results[2], "status"), "SUCCESS");
}

#[test]
fn cancelled_call_ends_its_worker_and_its_ocr() {
    let (site, server) = (Site::start(), with_stuck_ocr().serve_over(Transport::Stdio));
    site.serve("/scan", download("report-scan.png"));
    let parameters = json!({"name": "crawl_url", "arguments": {"url": site.url("/scan")}});
    server
        .write_line(&json!({"jsonrpc": "2.0", "id": "scan", "method": "tools/call", "params": parameters}).to_string());
    let is_ocr = |pid: &u32| processes::command_line(*pid).is_some_and(|line| line.contains("sleep"));
    assert!(eventually(|| processes::descendants(server.pid()).iter().any(is_ocr)));
    let children = processes::descendants(server.pid());
    server.write_line(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "scan"}}).to_string(),
    );
    assert!(eventually(|| !children.iter().any(|&pid| processes::is_running(pid))));
}

#[test]
fn page_fragment_reads_only_those_pages_and_is_cached_separately() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/tides.pdf", download("tides.pdf")).serve("/moved", Reply::redirect("/tides.pdf"));
    for (url, wanted) in [
        ("/tides.pdf", vec![1, 2, 3]),
        ("/tides.pdf#page=2", vec![2]),
        ("/moved#page=2-3", vec![2, 3]),
        ("/tides.pdf", vec![1, 2, 3]),
    ] {
        let result = server.crawl(&site.url(url));
        let pages: Vec<u32> =
            (1..=3).filter(|page| text(&result, "markdown").contains(&format!("<!-- Page {page} -->"))).collect();
        assert_eq!(column(&result, "omitted", "kind"), if wanted.len() < 3 { vec!["pages"] } else { vec![] });
        assert_eq!(
            (pages, text(&result, "status"), result["warnings"].to_string()),
            (wanted, "SUCCESS", "[]".to_owned())
        );
    }
}

#[test]
fn web_page_or_file_past_the_limit_is_cut_there() {
    let (site, server) = (Site::start(), product().with("MAX_MARKDOWN_BYTES", 20_000).serve());
    let table: String = (0..5000).map(|row| format!("{row},1250.75\n")).collect();
    site.serve("/page", article(&prose(200))).serve("/table", Reply::typed("text/csv", format!("Entry,Fee\n{table}")));
    for path in ["/page", "/table"] {
        let result = server.crawl(&site.url(path));
        assert_eq!((text(&result, "status"), column(&result, "omitted", "kind")), ("PARTIAL", vec!["rest"]));
        assert!((18_000..=20_000).contains(&text(&result, "markdown").len()), "{path}");
    }
}
