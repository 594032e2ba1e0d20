//! How browsers are limited, recycled, replaced and closed.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use hermes_test_support::pages::{app_shell, article, titled_article};
use hermes_test_support::processes::{command_line, descendants, is_running, signal};
use hermes_test_support::{Reply, Server, Site, at_once, eventually, outcome};
use serde_json::{Value, json};

use crate::product;

fn render(server: &Server, url: &str) -> Value {
    server.crawl_with(url, json!({"mode": "browser"}))
}

fn profiles(folder: &Path) -> usize {
    let names = fs::read_dir(folder).unwrap().flatten().map(|entry| entry.file_name());
    names.filter(|name| name.to_string_lossy().starts_with("hermes-browser-")).count()
}

#[test]
fn pages_are_bounded_and_browsers_recycled_without_failing_a_call() {
    let (site, product) = (Site::start(), product());
    site.route("*", |request| Reply::html(titled_article(&request.path, "")).after(Duration::from_secs(2)));
    let limits = product.with("MAX_BROWSER_PAGES", 2).with("BROWSER_MAX_TASKS", 3).with("BROWSER_IDLE_SECONDS", 5);
    let server = limits.with("TMPDIR", product.folder().display()).serve();
    render(&server, &site.url("/warm"));
    let first = descendants(server.pid());

    let titles =
        at_once(4, |n| render(&server, &site.url_on(&format!("row{n}.test"), &format!("/{n}")))["title"].clone());
    assert_eq!(titles, ["/0", "/1", "/2", "/3"]);
    assert!(site.peak() <= 2 && !first.is_empty());
    assert!(server.get("/metrics").text().contains("restarts_total 1"));
    assert!(eventually(|| !first.iter().any(|&pid| is_running(pid))));
    assert!(eventually(|| descendants(server.pid()).is_empty() && profiles(product.folder()) == 0));
}

#[test]
fn a_browser_that_dies_idle_or_in_mid_call_is_replaced() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("*", article("")).route("/slow", |request| {
        Reply::html(article("")).after(Duration::from_secs(if request.earlier == 0 { 100 } else { 0 }))
    });
    render(&server, &site.url("/first"));
    signal("KILL", &descendants(server.pid()));
    std::thread::scope(|scope| {
        let call = scope.spawn(|| render(&server, &site.url("/slow")));
        assert!(eventually(|| site.hits("/slow") == 1));
        signal("KILL", &descendants(server.pid()));
        assert_eq!(outcome(&call.join().unwrap()), ("SUCCESS", ""));
    });
}

#[test]
fn a_page_that_crashes_is_tried_again_and_leaves_no_dump_of_its_memory() {
    let (site, product) = (Site::start(), product());
    let server = product.with("TMPDIR", product.folder().display()).serve();
    site.route("/", |request| app_shell(if request.earlier == 0 { "fetch('/running')" } else { "show('')" }).into());
    std::thread::scope(|scope| {
        let call = scope.spawn(|| server.crawl_with(&site.url("/"), json!({"wait_for": "main"})));
        assert!(eventually(|| site.hits("/running") == 1));
        let mut renderers = descendants(server.pid());
        renderers.retain(|&pid| command_line(pid).is_some_and(|line| line.contains("--type=renderer")));
        signal("ABRT", &renderers);
        assert_eq!(outcome(&call.join().unwrap()), ("SUCCESS", ""));
    });
    let dumps = Command::new("find").arg(product.folder()).args(["-name", "*.dmp"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&dumps.stdout), "");
}

#[test]
fn unresponsive_page_releases_its_slot() {
    let (site, server) = (Site::start(), product().with("MAX_BROWSER_PAGES", 1).serve());
    site.serve("/spins", app_shell("setInterval(() => { for (;;) {} })"))
        .serve("/nags", app_shell("onbeforeunload = () => 'Stay?'; for (;;) alert(1)"))
        .serve("/fine", article(""));
    for path in ["/spins", "/nags"] {
        let result = server.crawl_with(&site.url(path), json!({"mode": "browser", "timeout_seconds": 6}));
        assert_eq!(outcome(&result), ("TIMEOUT", "FETCH_TIMEOUT"), "{result}");
    }
    assert_eq!(outcome(&render(&server, &site.url("/fine"))), ("SUCCESS", ""));
}

#[test]
fn killed_server_leaves_no_browser_and_its_folder_is_removed_later() {
    let (site, product) = (Site::start(), product());
    // This path is too long for a socket, and the home folder does not exist.
    let temporary = product.folder().join("long".repeat(30));
    fs::create_dir(&temporary).unwrap();
    let product = product.with("TMPDIR", temporary.display()).with("HOME", "/nonexistent");
    site.serve("*", article(""));
    let server = product.serve();
    assert_eq!(outcome(&render(&server, &site.url("/"))), ("SUCCESS", ""));
    let browser = descendants(server.pid());
    server.kill();
    assert!(eventually(|| !browser.iter().any(|&pid| is_running(pid))));
    assert_eq!(profiles(&temporary), 1);

    assert_eq!(product.run(&["fetch", "--mode", "browser", &site.url_on("other.test", "/")]).code, 0);
    assert_eq!(profiles(&temporary), 0);
}
