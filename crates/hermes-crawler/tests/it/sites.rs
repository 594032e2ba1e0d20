//! Site crawls: `crawl_site`, `read_site`, `cancel_site_crawl` and the `crawl` command.

/// Declares `sqlite::$test` and `postgres::$test` for each `fn $test(product: Product, site: Site)`.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(crate::product(), super::Site::start())
            })*
        }
        mod postgres {
            $(#[test]
            fn $test() {
                let postgres = hermes_test_support::Postgres::start();
                super::$test(crate::product().with("DATABASE_URL", postgres.url()), super::Site::start())
            })*
        }
    };
}

mod command;
mod durability;
mod politeness;
mod scope;
mod search;

use hermes_test_support::pages::document;
use hermes_test_support::{Reply, Server, Site, eventually};
use serde_json::{Value, json};

/// Returns paragraphs that are the same for one seed and unlike those of any other.
fn prose(seed: &str) -> String {
    const WORDS: [&str; 11] =
        ["apple", "pear", "ladder", "crate", "barn", "frost", "blossom", "press", "wasp", "graft", "row"];
    let mut state = seed.bytes().fold(7u64, |state, byte| state.wrapping_mul(131).wrapping_add(byte.into()));
    let mut word = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        WORDS[(state >> 33) as usize % WORDS.len()]
    };
    let mut sentence =
        || format!("The {} {} lies by the {} {}, near a {} {}. ", word(), word(), word(), word(), word(), word());
    (0..8).map(|_| format!("<p>{}</p>", (0..6).map(|_| sentence()).collect::<String>())).collect()
}

/// Returns an article for `path`. As on real sites, its links are in the navigation and not in the main content.
fn page(path: &str, links: &[&str], head: &str, extra: &str) -> String {
    let links: String = links.iter().map(|link| format!("<li><a href='{link}'>More</a></li>")).collect();
    let body = format!(
        "<nav><ul>{links}</ul></nav><main><article><h1>About {path}</h1>{}{extra}</article></main>",
        prose(path)
    );
    document(&format!("About {path}"), head, &body)
}

/// Serves `path` with these links, and each local link as a page with none. Later calls replace earlier pages.
fn publish(site: &Site, path: &str, links: &[&str]) {
    for link in links.iter().filter(|link| link.starts_with('/')) {
        site.serve(link, page(link, &[], "", ""));
    }
    site.serve(path, page(path, links, "", ""));
}

/// Serves `/docs/` with links to `count` chapters that each take `millis` to answer, and returns their paths.
fn manual(site: &Site, count: usize, millis: u64) -> Vec<String> {
    let chapters: Vec<String> = (0..count).map(|n| format!("/docs/{n}")).collect();
    site.serve("/docs/", page("/docs/", &chapters.iter().map(String::as_str).collect::<Vec<_>>(), "", ""));
    for path in &chapters {
        site.serve(path, Reply::html(page(path, &[], "", "")).after(std::time::Duration::from_millis(millis)));
    }
    chapters
}

fn start(server: &Server, url: &str, mut arguments: Value) -> Value {
    (arguments["url"], arguments["wait_seconds"]) = (url.into(), 0.into());
    server.call("crawl_site", arguments)
}

fn state(server: &Server, crawl: &Value) -> Value {
    server.call("read_site", json!({"site_id": crawl["site_id"], "limit": 500}))
}

fn finish(server: &Server, crawl: &Value) -> Value {
    assert!(eventually(|| state(server, crawl)["status"] != "RUNNING"), "{}", state(server, crawl));
    state(server, crawl)
}

/// Runs a crawl to its end, and returns its list.
fn crawl(server: &Server, url: &str, arguments: Value) -> Value {
    finish(server, &start(server, url, arguments))
}

fn wait_for_pages(server: &Server, crawl: &Value, count: u64) {
    assert!(eventually(|| state(server, crawl)["pages_read"].as_u64() >= Some(count)), "{}", state(server, crawl));
}

/// Returns the sorted paths of the pages that were read.
fn paths(crawl: &Value) -> Vec<&str> {
    let read = crawl["pages"].as_array().unwrap().iter().filter(|page| page["error_code"].is_null());
    let mut paths: Vec<&str> =
        read.map(|page| page["url"].as_str().unwrap()).map(|url| &url[8 + url[8..].find('/').unwrap()..]).collect();
    paths.sort_unstable();
    paths
}

fn summary(crawl: &Value) -> (&str, [u64; 3]) {
    (
        crawl["status"].as_str().unwrap(),
        ["pages_read", "pages_failed", "pages_queued"].map(|name| crawl[name].as_u64().unwrap()),
    )
}
