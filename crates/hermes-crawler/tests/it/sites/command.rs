//! The `crawl` command.

use std::fs;
use std::process::Stdio;

use hermes_test_support::{Site, eventually};

use super::{manual, page, publish};
use crate::product;

#[test]
fn command_writes_a_folder_and_searches_it() {
    let (site, product) = (Site::start(), product());
    publish(
        &site,
        "/docs/",
        &["/docs/guide", "/docs/guide/ropes.html", "/docs/..%2f..%2fup", "/docs/old/a", "/docs/draft"],
    );
    site.serve("/docs/guide", page("/docs/guide", &["/docs/gone"], "", "<p>Refunds take nineteen days.</p>"));
    let (url, out) = (site.url("/docs/"), product.folder().join("out"));
    let command = ["crawl", &url, "--out-dir", out.to_str().unwrap(), "--exclude", "*/old/*", "--exclude", "*/draft"];
    let run = product.run(&command);
    assert!(
        run.code == 0 && run.stderr.contains("/docs/gone: HTTP_ERROR") && run.stderr.contains("4 pages read"),
        "{}",
        run.stderr
    );
    let index = fs::read_to_string(out.join("llms.txt")).unwrap();
    for name in ["index.md", "guide.md", "guide/ropes.md", "_..-..-up.md"] {
        assert!(index.contains(&format!("]({name})")) && out.join(name).is_file(), "{name}: {index}");
    }
    let run = product.run(&[&command[..], &["--query", "refund"]].concat());
    assert!(run.code == 0 && run.stdout.contains("nineteen days") && site.hits("/docs/guide") == 1, "{}", run.stderr);

    fs::write(out.join("guide/notes.md"), "mine").unwrap();
    let run = product.run(&command);
    assert!(run.code == 2 && run.stderr.contains("guide/notes.md"), "{}", run.stderr);
    assert_eq!(product.run(&["crawl", &url]).code, 2);
    assert_eq!(product.run(&["crawl", &site.url("/docs/gone"), "--query", "refund"]).code, 1);
}

#[test]
fn only_the_same_command_resumes_its_crawl() {
    let (site, product) = (Site::start(), product().with("MAX_PER_DOMAIN", 2));
    let (chapters, url, out) = (manual(&site, 14, 300), site.url("/docs/"), product.folder().join("out"));
    let command = ["crawl", &url, "--out-dir", out.to_str().unwrap(), "--force-refresh"];
    let requests = || chapters.iter().map(|path| site.hits(path)).sum::<usize>();
    let mut first = product.command().args(command).stderr(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| out.join("0.md").exists()));
    first.kill().unwrap();
    first.wait().unwrap();

    let (server, before) = (product.serve(), requests());
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(requests(), before, "a server must not resume it");
    drop(server);
    assert_eq!(product.run(&command).code, 0);
    assert!((0..14).all(|n| out.join(format!("{n}.md")).exists()) && requests() <= 14 + 2);
}
